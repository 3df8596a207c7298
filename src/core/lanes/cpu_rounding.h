// Rounding vectors of floats to narrow integers. Include it after <hwy/foreach_target.h>.
#if defined(PIXACT_CORE_LANES_CPU_ROUNDING_H) == defined(HWY_TARGET_TOGGLE)  // Once a target.
#ifdef PIXACT_CORE_LANES_CPU_ROUNDING_H
#undef PIXACT_CORE_LANES_CPU_ROUNDING_H
#else
#define PIXACT_CORE_LANES_CPU_ROUNDING_H
#endif

#include <array>

#include "core/lanes/cpu.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {

/// Only x86 has, and needs, a quicker conversion for numbers that cannot overflow.
LANE_FN Lanes<std::int32_t> nearest_integers(Lanes<float> small) {
#if HWY_ARCH_X86
  return hn::NearestIntInRange(Tag<std::int32_t>{}, small);
#else
  return hn::NearestInt(small);
#endif
}

/// Rounds as `saturate_to` does. Each 16 bytes hold four lanes of one vector after another.
LANE_FN Lanes<std::uint8_t> bytes_by_block(const Lanes<float> (&small)[4]) {
  const Tag<std::int16_t> shorts;
  return hn::ReorderDemote2To(
      Tag<std::uint8_t>{},
      hn::ReorderDemote2To(shorts, nearest_integers(small[0]), nearest_integers(small[1])),
      hn::ReorderDemote2To(shorts, nearest_integers(small[2]), nearest_integers(small[3])));
}

/// The same, with one vector after another.
LANE_FN Lanes<std::uint8_t> bytes_by_vector(const Lanes<float> (&small)[4]) {
  static constexpr auto kOrder = [] {
    std::array<std::uint32_t, kLanes<float>> order{};
    for (int i = 0; i < kLanes<float>; ++i) order[i % 4 * (kLanes<float> / 4) + i / 4] = i;
    return order;
  }();
  const Tag<std::uint32_t> words;
  return hn::BitCast(Tag<std::uint8_t>{},
                     hn::TableLookupLanes(hn::BitCast(words, bytes_by_block(small)),
                                          hn::SetTableIndices(words, kOrder.data())));
}

/// Like `bytes_by_block`, with a word for each lane.
LANE_FN Lanes<std::uint32_t> bytes_by_lane(const Lanes<float> (&small)[4]) {
  const auto order = hn::Dup128VecFromValues(Tag<std::uint8_t>{}, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6,
                                             10, 14, 3, 7, 11, 15);
  return hn::BitCast(Tag<std::uint32_t>{}, hn::TableLookupBytes(bytes_by_block(small), order));
}

/// The opposite, for one of the four.
LANE_FN Lanes<float> unpack_byte(Lanes<std::uint32_t> words, int byte) {
  if (!kHasExactInstructions || byte == 0 || byte == 3) return sample_in<std::uint8_t>(words, byte);
  // One shuffle does the work of a shift and a mask.
  const Tag<std::int32_t> ints;
  constexpr std::int32_t kZeros = -0x7F7F8000;  // 0x80 in each of the three high bytes.
  const auto picks = hn::Dup128VecFromValues(ints, kZeros + byte, kZeros + byte + 4,
                                             kZeros + byte + 8, kZeros + byte + 12);
  return hn::ConvertTo(Tag<float>{}, hn::TableLookupBytesOr0(words, picks));
}

/// Rounds and saturates to u8 or 16 bits, and stores one vector after another.
template <class T>
LANE_FN void store_rounded(const Lanes<float> (&small)[4], T* samples) {
  if constexpr (sizeof(T) == 1) {
    hn::StoreU(bytes_by_vector(small), Tag<T>{}, samples);
  } else {
    LANE_UNROLL
    for (int v = 0; v < 4; v += 2) {
      hn::StoreU(hn::OrderedDemote2To(Tag<T>{}, nearest_integers(small[v]),
                                      nearest_integers(small[v + 1])),
                 Tag<T>{}, samples + v * kLanes<float>);
    }
  }
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
