// Between samples and lanes, for resizes and colours on the CPU. Include it after core/lanes/cpu.h.
#if defined(PIXACT_OPS_RESIZE_CPU_SAMPLES_H) == defined(HWY_TARGET_TOGGLE)  // Once a target.
#ifdef PIXACT_OPS_RESIZE_CPU_SAMPLES_H
#undef PIXACT_OPS_RESIZE_CPU_SAMPLES_H
#else
#define PIXACT_OPS_RESIZE_CPU_SAMPLES_H
#endif

#include <hwy/highway.h>

#include <array>

#include "core/lanes/cpu.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {

template <class T>
LANE_FN Lanes<RealFor<T>> load_samples(const std::byte* from) {
  const Tag<RealFor<T>> reals;
  if constexpr (std::is_same_v<T, Half>) {
    const hn::Rebind<std::uint16_t, decltype(reals)> halves;
    const auto bits = hn::LoadU(halves, reinterpret_cast<const std::uint16_t*>(from));
    return sample_in<T>(hn::PromoteTo(Tag<std::uint32_t>{}, bits), 0);
  } else {
    const auto samples =
        hn::LoadU(hn::Rebind<T, decltype(reals)>{}, reinterpret_cast<const T*>(from));
    if constexpr (kIsFloat<T>) {
      return samples;
    } else if constexpr (sizeof(T) == 4) {
      return hn::PromoteTo(reals, samples);
    } else {
      return hn::ConvertTo(reals, hn::PromoteTo(Tag<std::int32_t>{}, samples));
    }
  }
}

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

/// The same, with a word for each lane.
LANE_FN Lanes<std::uint32_t> bytes_by_lane(const Lanes<float> (&small)[4]) {
  const auto order = hn::Dup128VecFromValues(Tag<std::uint8_t>{}, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6,
                                             10, 14, 3, 7, 11, 15);
  return hn::BitCast(Tag<std::uint32_t>{}, hn::TableLookupBytes(bytes_by_block(small), order));
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
