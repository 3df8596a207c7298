// Exact sums with whole weights in the GPU's memory that turn out to be too large for f32.
#pragma once

#include <cstdint>

#include "core/lanes/cuda.cuh"
#include "ops/filter/target.h"

namespace pixact::gpu {

/// Whether sums of 16-bit samples may be in i32, given the total of the weights' magnitudes. They
/// may wrap around, so long as they span less than 2^32.
LANE_FN bool suits_i32(float total, const filtering::Rounding<double>& rounding) {
  return total <= 65536 && static_cast<float>(rounding.divisor) == rounding.divisor;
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
  template <class Number, int kCount>
  LANE_FN I32Finisher(const filtering::Rounding<double>& rounding, const Number (&weights)[kCount],
                      SampleType source)
      : rounding_(rounding), reciprocal_(1 / rounding.divisor) {
    if constexpr (!kIsFloat<Number>) {
      const int lowest = source == SampleType::i16 ? -32768 : 0;
      int total = 0;
      int negative = 0;
#pragma unroll
      for (const int weight : weights) total += weight, negative += min(weight, 0);
      const std::int64_t least = std::int64_t{lowest} * total + std::int64_t{65535} * negative;
      least_ = static_cast<double>(least);
      wrapped_least_ = static_cast<unsigned>(least);
    }
  }

  /// With a divisor of 24 bits, no quotient is near enough to a tie for one correction to miss it.
  LANE_FN float operator()(int whole) const {
    const double sum = least_ + (static_cast<unsigned>(whole) - wrapped_least_);
    const double estimate = sum * reciprocal_;
    const double remainder = fused(-rounding_.divisor, estimate, sum);
    return finished_quotient(fused(remainder, reciprocal_, estimate), rounding_);
  }

 private:
  const filtering::Rounding<double>& rounding_;
  double reciprocal_;
  double least_ = 0;  // That any sum can be.
  unsigned wrapped_least_ = 0;
};

template <class Number>
LANE_FN Number plus_product(Number sum, Number weight, Number sample) {
  if constexpr (kIsFloat<Number>) {
    return fused(weight, sample, sum);
  } else {
    return static_cast<Number>(0U + sum + 1U * weight * sample);  // It may wrap around.
  }
}

}  // namespace pixact::gpu
