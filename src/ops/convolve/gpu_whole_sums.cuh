// Exact sums with whole weights in the GPU's memory that turn out to be too large for f32.
#pragma once

#include "core/lanes/cuda.cuh"
#include "ops/filter/target.h"

namespace pixact::gpu {

/// Sums of 16-bit samples fit i32 if the weights' magnitudes add up to no more than this.
inline constexpr float kMostWeightInI32 = 32767;

/// What an exact sum becomes in f64, as a value that needs no more rounding.
static __device__ __noinline__ float finished_in_f64(double sum,
                                                     const filtering::Rounding<double>& rounding) {
  double value = sum / rounding.divisor;
  if (rounding.offset != 0) value += rounding.offset;
  if (rounding.is_to_integers()) value = rounding.truncates ? trunc(value) : rint(value);
  return static_cast<float>(value);
}

template <class Number>
LANE_FN Number plus_product(Number sum, Number weight, Number sample) {
  if constexpr (kIsFloat<Number>) {
    return fused(weight, sample, sum);
  } else {
    return sum + weight * sample;
  }
}

}  // namespace pixact::gpu
