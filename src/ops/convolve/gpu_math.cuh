// The arithmetic of convolutions, gradients and bilateral filters under CUDA.
#pragma once

#include <numbers>

#include "core/lanes/words.cuh"
#include "ops/convolve/plan.h"
#include "ops/filter/gpu_math.cuh"

namespace pixact::gpu::convolution_math {

using namespace convolving;
using stencils::toward_zero;

LANE_FN float square_root(float x) { return __fsqrt_rn(x); }
LANE_FN float quotient(float a, float b) { return a / b; }

#include "ops/convolve/math.inc"

}  // namespace pixact::gpu::convolution_math
