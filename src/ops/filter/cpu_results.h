// Writing a filter's results on the CPU. Include it after <hwy/foreach_target.h>.
#if defined(PIXACT_OPS_FILTER_CPU_RESULTS_H) == defined(HWY_TARGET_TOGGLE)  // Once for each target.
#ifdef PIXACT_OPS_FILTER_CPU_RESULTS_H
#undef PIXACT_OPS_FILTER_CPU_RESULTS_H
#else
#define PIXACT_OPS_FILTER_CPU_RESULTS_H
#endif

#include "core/lanes/cpu_rounding.h"
#include "ops/filter/cpu_rows.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::filter_rows {

/// Rounds values that are in the range of T.
template <class T, class V>
LANE_FN void store_block(const V (&values)[kBlockVectors], T* samples) {
  if constexpr (!kIsFloat<T> && std::is_same_v<Scalar<V>, float>) {
    store_rounded(values, samples);
  } else if constexpr (!kIsFloat<T> && sizeof(T) == 2) {
    const auto ints = [&](int v) HWY_ATTR {
      return hn::OrderedTruncate2To(Tag<std::uint32_t>{}, round_to<T>(values[v]),
                                    round_to<T>(values[v + 1]));
    };
    hn::StoreU(hn::OrderedDemote2To(Tag<T>{}, hn::BitCast(Tag<std::int32_t>{}, ints(0)),
                                    hn::BitCast(Tag<std::int32_t>{}, ints(2))),
               Tag<T>{}, samples);
  } else {
    LANE_UNROLL
    for (int v = 0; v < kBlockVectors; ++v) {
      store_pixels<sizeof(T), 1>({round_to<T>(values[v])},
                                 reinterpret_cast<std::byte*>(samples + v * kLanes<Scalar<V>>));
    }
  }
}

/// Writes `count` samples of row y, from `first` on. `sums_at(i, sums)` gives a block of sums, from
/// that of sample `first + i` on.
template <class T, class Real, class SumsAt>
LANE_FN void write_results(const Stencil& stencil, const Finish<Real> finish, int y, int first,
                           int count, const SumsAt& sums_at) {
  constexpr int kBlock = kBlockVectors * kLanes<Real>;
  T* row = reinterpret_cast<T*>(stencil.destination.row(y));
  const bool only_rounds = finish.divisor == 1 && !finish.may_overshoot && !finish.truncates;
  const auto write_block = [&](std::ptrdiff_t i, T* samples) HWY_ATTR {
    Lanes<Real> sums[kBlockVectors];
    sums_at(i, sums);
    if (!only_rounds) finish_sums<T>(sums, finish);
    store_block(sums, samples);
  };
  std::ptrdiff_t i = 0;
  if (stencil.keep_channels == 0) {
    for (; i + kBlock <= count; i += kBlock) write_block(i, row + first + i);
  }
  for (; i < count; i += kBlock) {
    T spare[kBlock];
    write_block(i, spare);
    merge_samples(stencil, spare, std::min<int>(kBlock, count - i), row, first + i);
  }
}

}  // namespace pixact::HWY_NAMESPACE::filter_rows
HWY_AFTER_NAMESPACE();

#endif
