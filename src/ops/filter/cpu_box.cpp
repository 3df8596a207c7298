// Box filters on the CPU, at a cost for each pixel that does not depend on the window.
//
// Integers keep a running sum of each column, and a window is the difference of two running totals
// along the row. Floats, and integers whose sums pass 32 bits, are added in blocks
// (cpu_blocks.inc).
#include <algorithm>
#include <vector>

#include "core/threads.h"
#include "ops/filter/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/filter/cpu_box.cpp"
#include <hwy/foreach_target.h>

#include "core/lanes/cpu_transpose.h"
#include "ops/filter/cpu_results.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using namespace filter_rows;

constexpr double kNanosecondsPerSample = 0.4;

/// Doubles windows of kLength. `before` holds those of the vector before, and then this one's.
template <int kLength, class V>
LANE_FN void lengthen(V& windows, V& before) {
  constexpr hn::DFromV<V> kTag;
  constexpr int kStep = hn::MaxLanes(kTag);
  const V own = windows;
  if constexpr (2 * kLength == kStep) {
    windows += hn::ConcatLowerUpper(kTag, own, before);
  } else if constexpr (kLength < kStep) {
    const auto earlier = hn::IndicesFromVec(kTag, hn::Iota(kTag, kStep - kLength));
    windows += hn::TwoTablesLookupLanes(kTag, before, own, earlier);
  }
  before = own;
}

/// `accumulate_row` for one channel, where each total is the one a vector before plus a window of
/// a vector's length. Loads make the windows of four, and shifts the longer ones.
void accumulate_samples(const std::int32_t* numbers, int count, std::int32_t* totals) {
  constexpr Tag<std::int32_t> kTag;
  constexpr int kStep = kLanes<std::int32_t>;
  static_assert(kStep >= 4 && kStep <= 16);
  auto fours_before = hn::Zero(kTag);
  auto eights_before = hn::Zero(kTag);
  auto total = hn::Zero(kTag);
  const auto take = [&](const std::int32_t* own, std::int32_t* to) HWY_ATTR {
    auto windows = (hn::LoadU(kTag, own) + hn::LoadU(kTag, own - 1)) +
                   (hn::LoadU(kTag, own - 2) + hn::LoadU(kTag, own - 3));
    lengthen<4>(windows, fours_before);
    lengthen<8>(windows, eights_before);
    hn::Store(total += windows, kTag, to);
  };
  std::int32_t first[3 + kStep]{};
  std::copy_n(numbers, kStep, first + 3);
  take(first + 3, totals);
  for (std::ptrdiff_t i = kStep; i < count; i += kStep) take(numbers + i, totals + i);
}

/// Sets each total to its number plus the total one pixel before. Totals wrap around. It takes four
/// channels at a time. With fewer, the next pixel replaces what spills into it.
void accumulate_row(const std::int32_t* numbers, int count, int channels, std::int32_t* totals) {
  if (channels == 1) return accumulate_samples(numbers, count, totals);
  constexpr int kTogether = 4;
  const hn::FixedTag<std::int32_t, kTogether> d;
  for (int channel = 0; channel < channels; channel += kTogether) {
    auto total = hn::Zero(d);
    std::ptrdiff_t i = std::clamp(channels - kTogether, 0, channel);
#pragma GCC unroll 2
    for (; i + channels < count; i += 2 * channels) {  // Two pixels wait for one addition.
      const auto first = hn::LoadU(d, numbers + i);
      const auto pair = pinned(first + hn::LoadU(d, numbers + i + channels));
      hn::StoreU(total + first, d, totals + i);
      hn::StoreU(total += pair, d, totals + i + channels);
    }
    if (i < count) hn::StoreU(total + hn::LoadU(d, numbers + i), d, totals + i);
  }
}

/// Whether adding each of a window's columns is quicker than running totals.
bool is_narrow(const Stencil& stencil) { return stencil.window.width <= 7; }

/// Takes the sums of columns if the window `is_narrow`, and otherwise their totals.
template <class T, class Real>
void write_windows(const Plan& plan, int y, const std::int32_t* numbers) {
  const Stencil& stencil = plan.stencil;
  const std::ptrdiff_t channels = stencil.channels;
  const std::ptrdiff_t halo = stencil.halo();
  const bool adds_columns = is_narrow(stencil);
  // The means of an odd number of bytes lie so far from ties that a product rounds as they do.
  constexpr int kLargestRoughArea = 1 << 13;
  Finish<Real> finish = plan.finish.as<Real>();
  const bool only_multiplies = sizeof(T) == 1 && !finish.truncates &&
                               finish.divisor == stencil.area() && stencil.area() % 2 == 1 &&
                               stencil.area() < kLargestRoughArea;
  if (only_multiplies) finish.divisor = 1;
  const auto factor = splat<Lanes<Real>>(only_multiplies ? finish.reciprocal : 1);
  const auto sums_at = [=](std::ptrdiff_t x, Lanes<Real>(&sums)[kBlockVectors]) HWY_ATTR {
    const hn::Rebind<std::int32_t, Tag<Real>> integers;
    const auto load = [&](std::ptrdiff_t tap, int v) HWY_ATTR {
      return hn::LoadU(integers, numbers + x + tap + v * kLanes<Real>);
    };
    hn::Vec<decltype(integers)> exact[kBlockVectors];
    LANE_UNROLL
    for (int v = 0; v < kBlockVectors; ++v) exact[v] = load(halo, v);
    if (adds_columns) {
      for (std::ptrdiff_t tap = 0; tap < halo; tap += channels) {
        LANE_UNROLL
        for (int v = 0; v < kBlockVectors; ++v) exact[v] += load(tap, v);
      }
    } else {
      LANE_UNROLL
      for (int v = 0; v < kBlockVectors; ++v) exact[v] -= load(-channels, v);
    }
    LANE_UNROLL
    for (int v = 0; v < kBlockVectors; ++v) {
      if constexpr (std::is_same_v<Real, float>) {
        sums[v] = hn::ConvertTo(Tag<Real>{}, exact[v]);
        if (sizeof(T) == 1) sums[v] *= factor;
      } else {
        sums[v] = hn::PromoteTo(Tag<Real>{}, exact[v]);
      }
    }
  };
  write_results<T>(stencil, finish, y, 0, stencil.row_samples(), sums_at);
}

using WriteRow = void (*)(const Plan& plan, int y, const std::int32_t* numbers);

template <class T>
void run_sums(const Plan& plan, const SourceRows<T>& rows, int top, int bottom, WriteRow write) {
  const Stencil& stencil = plan.stencil;
  ColumnSums<std::int32_t> columns(stencil, std::type_identity<T>{});
  const int before = round_up(stencil.channels, kSlack);
  Buffer<std::int32_t> room(before + columns.count() + kSlack);
  std::int32_t* totals = room.data() + before;
  for (int y = top; y < bottom; ++y) {
    columns.move_to(rows, y, y == top);
    const std::int32_t* sums = columns.with_border();
    if (!is_narrow(stencil)) accumulate_row(sums, columns.count(), stencil.channels, totals);
    write(plan, y, is_narrow(stencil) ? sums : totals);
  }
}

#include "ops/filter/cpu_blocks.inc"

}  // namespace

void filter_with_box(const Plan& plan) {
  const Stencil& stencil = plan.stencil;
  visit_filtered_type(stencil.type, [&]<class T>() {
    const SourceRows<T> rows(stencil);
    parallel_bands(stencil, kNanosecondsPerSample, [&](int top, int bottom) {
      if constexpr (!kIsFloat<T>) {
        if (has_small_integer_sums(stencil)) {
          return run_sums(
              plan, rows, top, bottom,
              has_exact_float_means(stencil) ? write_windows<T, float> : write_windows<T, double>);
        }
      }
      BlockSums<T>(plan, rows, top, bottom).run();
    });
  });
}

void sum_integer_box(const Stencil& stencil) {
  const Plan plan{stencil, {}, {}, {}};
  visit_filtered_type(stencil.type, [&]<class T>() {
    if constexpr (!kIsFloat<T>) {
      const SourceRows<T> rows(stencil);
      parallel_bands(stencil, kNanosecondsPerSample, [&](int top, int bottom) {
        run_sums(plan, rows, top, bottom, write_windows<float, float>);
      });
    }
  });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(filter_with_box);
HWY_EXPORT(sum_integer_box);

void filtering::box_on_cpu(const Plan& plan) { HWY_DYNAMIC_DISPATCH(filter_with_box)(plan); }

void filtering::integer_sums_on_cpu(const Stencil& stencil) {
  HWY_DYNAMIC_DISPATCH(sum_integer_box)(stencil);
}

}  // namespace pixact
#endif
