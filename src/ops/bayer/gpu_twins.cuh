// A lane type for math.inc that holds two small integers in a word, which halves the instructions.
#pragma once

#include <cuda_fp16.h>

#include <bit>
#include <cstdint>

#include "core/lanes/words.cuh"

namespace pixact::gpu {

/// Two integers from 0 to 2047. Their bits are also those of two f16 numbers in proportion to them,
/// for which every GPU has paired instructions. So a difference has a sign bit, and is good only
/// for `magnitude`. After a shift only the low byte of each is right.
struct Twins {
  std::uint32_t bits;

  Twins() = default;
  LANE_FN Twins(int both) : bits(both * 0x10001) {}

  static LANE_FN Twins from_bits(std::uint32_t bits) { return std::bit_cast<Twins>(bits); }
  static LANE_FN Twins from_halves(__half2_raw halves) {
    return from_bits(halves.x | halves.y << 16);
  }
  LANE_FN __half2 halves() const {
    return __halves2half2(__ushort_as_half(bits), __ushort_as_half(bits >> 16));
  }
};

struct TwinMask {
  std::uint32_t bits;
};

LANE_FN Twins operator+(Twins a, Twins b) { return Twins::from_bits(a.bits + b.bits); }
LANE_FN Twins operator-(Twins a, Twins b) {
  return Twins::from_halves(__hsub2(a.halves(), b.halves()));
}
LANE_FN Twins operator>>(Twins a, int bits) { return Twins::from_bits(a.bits >> bits); }
LANE_FN TwinMask operator<(Twins a, Twins b) { return {__hlt2_mask(a.halves(), b.halves())}; }

LANE_FN Twins magnitude(Twins a) { return Twins::from_halves(__habs2(a.halves())); }

LANE_FN Twins select(TwinMask mask, Twins yes, Twins no) {
  return Twins::from_bits((yes.bits & mask.bits) | (no.bits & ~mask.bits));
}

}  // namespace pixact::gpu
