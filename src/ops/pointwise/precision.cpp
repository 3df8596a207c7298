#include "ops/pointwise/precision.h"

#include <algorithm>
#include <cmath>

namespace pixact::pointwise {

bool floats_agree(const Plan& plan) {
  if (!needs_many_bits(plan.op) || sample_bytes(plan.source_type) != 2) return false;
  const auto is_sample = [](double number) {
    return std::abs(number) <= 65535 && number == std::floor(number);
  };
  int exponent = 0;
  const bool only_shifts = std::frexp(plan.finish.scale, &exponent) == 0.5 &&
                           plan.finish.offset == 0 && std::abs(exponent) < 64;
  if (!only_shifts || !std::ranges::all_of(plan.numbers.constants[0], is_sample)) return false;

  // Results are scaled by 2^shift. Rounding turns at multiples of 1/2, and f32 is off by a share of
  // at most 2^-24.
  const int shift = exponent - 1;
  switch (plan.op) {
    case Op::multiply:
    case Op::square:  // Products are exact up to 2^24, and larger ones saturate.
      return shift >= -8;
    case Op::divide:  // A quotient hits such a multiple, or misses it by 2^-(17 + shift) of itself.
      return shift <= 6;
    case Op::sqrt:  // Likewise, by 2^-(19 + 2 shift).
      return shift <= 2;
    default:  // The tests try every sample.
      return shift >= -4 && shift <= 0 && plan.numbers.factors[0] >= 0x1p24;
  }
}

}  // namespace pixact::pointwise
