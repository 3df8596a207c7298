// Picking the samples of a slot from a row of floats. Include it after core/lanes/cpu.h.
#if defined(PIXACT_OPS_RESIZE_CPU_LOOKUPS_H) == defined(HWY_TARGET_TOGGLE)  // Once a target.
#ifdef PIXACT_OPS_RESIZE_CPU_LOOKUPS_H
#undef PIXACT_OPS_RESIZE_CPU_LOOKUPS_H
#else
#define PIXACT_OPS_RESIZE_CPU_LOOKUPS_H
#endif

#include <algorithm>
#include <array>
#include <optional>

#include "ops/resize/cpu_slots.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::lookups {

using V = Lanes<float>;

inline constexpr int kSamples = kLanes<float>;
inline constexpr int kBlockLanes = 4;
/// Permuting two vectors is one instruction only in AVX-512.
inline constexpr bool kPermutesFreely = kSamples >= 16;

/// How the samples of a slot get into their lanes. Each part of the vector has a start of its own
/// in the row, and picks from the vectors that follow it.
struct Lookup {
  int parts;
  int vectors;  ///< With 0, each part is the samples at its start.

  constexpr bool operator==(const Lookup&) const = default;
};

/// For pixels of three or four channels, each in a block of lanes.
inline constexpr Lookup kByPixels{kSamples / kBlockLanes, 0};
/// From the quickest on.
inline constexpr std::array kLookups = kPermutesFreely
                                           ? std::array<Lookup, 3>{{{1, 1}, {1, 2}, {2, 2}}}
                                           : std::array<Lookup, 3>{{{1, 1}, {2, 1}, {kSamples, 0}}};

/// The least of each of the vector's parts, in all of its lanes.
LANE_FN Lanes<std::int32_t> least_of_parts(Lanes<std::int32_t> picks, int parts) {
  const Tag<std::int32_t> d;
  for (int apart = 1; apart * parts < kSamples; apart *= 2) {
    const auto partners = hn::IndicesFromVec(d, hn::Iota(d, 0) ^ hn::Set(d, apart));
    picks = hn::Min(picks, hn::TableLookupLanes(picks, partners));
  }
  return picks;
}

/// The quickest way to make every slot, if there is one.
inline std::optional<Lookup> lookup_for(const SlotTable& table) {
  const Tag<std::int32_t> d;
  for (const Lookup lookup : kLookups) {
    const auto is_in_reach = [&](const Slot& slot) HWY_ATTR {
      const auto picks = hn::Load(d, slot.picks);
      return hn::AllTrue(d, picks - least_of_parts(picks, lookup.parts) <
                                hn::Set(d, std::max(lookup.vectors * kSamples, 1)));
    };
    if (std::ranges::all_of(table.slots, is_in_reach)) return lookup;
  }
  return {};
}

/// Makes kParts neighbouring parts of a vector. Its other lanes mean nothing.
template <Lookup kHow, int kParts = kHow.parts, class Picks>
LANE_FN V look_up(const float* row, const int* starts, const Picks picks) {
  const Tag<float> d;
  if constexpr (kHow == kByPixels) {
    return load_blocks(d, row, starts, 1);
  } else if constexpr (kParts > 1) {
    const V first = look_up<kHow, kParts / 2>(row, starts, picks);
    const V second = look_up<kHow, kParts / 2>(row, starts + kParts / 2, picks);
    if constexpr (kParts == kHow.parts) {
      return hn::ConcatUpperLower(d, second, first);
    } else {
      const Tag<hwy::FloatFromSize<sizeof(V) / kHow.parts * kParts / 2>> parts;
      return hn::BitCast(d, hn::OddEven(hn::BitCast(parts, second), hn::BitCast(parts, first)));
    }
  } else if constexpr (kHow.vectors == 0) {
    return splat<V>(row[*starts]);
  } else if constexpr (kHow.vectors == 1) {
    return hn::TableLookupLanes(hn::LoadU(d, row + *starts), picks);
  } else {
    return hn::TwoTablesLookupLanes(d, hn::LoadU(d, row + *starts),
                                    hn::LoadU(d, row + *starts + kSamples), picks);
  }
}

}  // namespace pixact::HWY_NAMESPACE::lookups
HWY_AFTER_NAMESPACE();

#endif
