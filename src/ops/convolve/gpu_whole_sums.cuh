// Exact sums with whole weights in the GPU's memory that turn out to be too large for f32.
#pragma once

#include "core/lanes/cuda.cuh"
#include "ops/filter/target.h"

namespace pixact::gpu {

/// Whether sums of 16-bit samples may be in i32, given the total of the weights' magnitudes.
LANE_FN bool suits_i32(float total, const filtering::Rounding<double>& rounding) {
  return total <= 32767 && static_cast<float>(rounding.divisor) == rounding.divisor;
}

/// What a quotient becomes, as a value that needs no more rounding.
LANE_FN float finished_quotient(double value, const filtering::Rounding<double>& rounding) {
  if (rounding.offset != 0) value += rounding.offset;
  if (rounding.is_to_integers()) value = rounding.truncates ? trunc(value) : rint(value);
  return static_cast<float>(value);
}

/// Finishes sums for which `suits_i32` holds.
class I32Finisher {
 public:
  LANE_FN explicit I32Finisher(const filtering::Rounding<double>& rounding)
      : rounding_(rounding), reciprocal_(1 / rounding.divisor) {}

  /// With a divisor of 24 bits, no quotient is near enough to a tie for one correction to miss it.
  LANE_FN float operator()(int whole) const {
    const double sum = whole;
    const double estimate = sum * reciprocal_;
    const double remainder = fused(-rounding_.divisor, estimate, sum);
    return finished_quotient(fused(remainder, reciprocal_, estimate), rounding_);
  }

 private:
  const filtering::Rounding<double>& rounding_;
  double reciprocal_;
};

template <class Number>
LANE_FN Number plus_product(Number sum, Number weight, Number sample) {
  if constexpr (kIsFloat<Number>) {
    return fused(weight, sample, sum);
  } else {
    return sum + weight * sample;
  }
}

}  // namespace pixact::gpu
