// The colour arithmetic under CUDA.
#pragma once

#include <bit>
#include <type_traits>

#include "core/lanes/words.cuh"
#include "ops/colour/plan.h"

namespace pixact::gpu::colour_kernel {

LANE_FN std::uint32_t pack_bytes(float a, float b, float c, float d) {
#if __CUDA_ARCH__ >= 860
  // Here one instruction rounds, saturates and packs two.
  const auto whole = [](float x) { return __float2int_rn(x); };
#else
  // Scaling to the smallest subnormal rounds to a whole number and leaves it in the bits. A
  // negative one reads as an integer far below 0.
  const auto whole = [](float x) { return __float_as_int(x * 0x1p-149F); };
#endif
  return saturate_bytes(whole(a), whole(b), whole(c), whole(d));
}

/// The same for i8. Subnormals round to whole numbers, which raised by 128 saturate as u8 does.
LANE_FN std::uint32_t pack_signed_bytes(const float (&samples)[4]) {
  const auto raised = [&](int i) {
    return __float_as_int(fused(samples[i], 0x1p-149F, 0x1p-142F));
  };
  return saturate_bytes(raised(0), raised(1), raised(2), raised(3)) ^ 0x80808080;
}

LANE_FN std::uint32_t pack_shorts(float a, float b, float highest) {
  const auto whole = [&](float x) {
    return round_to<std::uint16_t>(at_most(at_least(x, 0.F), highest));
  };
  return join_halves(whole(a), whole(b));
}

LANE_FN float unpack_byte(std::uint32_t word, int byte) {
  return sample_in<std::uint8_t>(word, byte);
}

LANE_FN float look_up(const float* table, float index) {
  return table[round_to<std::uint8_t>(index) & 0xff];
}

#include "ops/colour/math.inc"

// It needs the arithmetic.
#include "ops/colour/groups.inc"

}  // namespace pixact::gpu::colour_kernel
