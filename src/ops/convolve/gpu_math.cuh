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

/// The same for what comes from integer samples, which is never tiny or huge. So it takes the steps
/// of nvcc's correctly rounded root and division without the tests that put a branch in each.
namespace pixact::gpu::whole_math {

using namespace convolving;
using stencils::toward_zero;

/// Of a whole number.
LANE_FN float square_root(float x) {
  float inverse;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(at_least(x, 1.F)));
  const float estimate = x * inverse;
  return fused(fused(-estimate, estimate, x), inverse * 0.5F, estimate);
}

LANE_FN float quotient(float a, float b) {
  const float inverse = reciprocal(b);
  const float estimate = a * inverse;
  return fused(fused(-estimate, b, a), inverse, estimate);
}

#include "ops/convolve/math.inc"

}  // namespace pixact::gpu::whole_math
