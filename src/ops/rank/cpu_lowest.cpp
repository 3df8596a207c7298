// Minima and maxima on the CPU, under rectangles and under any other element.
#include <algorithm>
#include <array>
#include <vector>

#include "core/threads.h"
#include "ops/rank/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/rank/cpu_lowest.cpp"
#include <hwy/foreach_target.h>

#include "ops/rank/cpu_bands.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::key_rows {
namespace {

constexpr double kNanosecondsPerByte = 0.01;  // For each row that is read.
constexpr int kStripBytes = 4096;

/// The commonest footprint: the middle row and column of 3x3 pixels.
template <class Key>
HWY_NOINLINE HWY_FLATTEN void sweep_cross(const Plan& plan, const Band<Key>& band) {
  sweep(plan, band, [](const auto& load, const auto& emit) HWY_ATTR {
    Lanes<Key> middles[kSweepRows + 2];
    LANE_UNROLL
    for (int y = 0; y < kSweepRows + 2; ++y) {
      middles[y] = load(1, y);
      if (y < 2) continue;
      const Lanes<Key> column = lower(middles[y - 2], lower(middles[y - 1], middles[y]));
      emit(y - 2, lower(column, lower(load(0, y - 1), load(2, y - 1))));
    }
  });
}

/// For a 3x3 window.
bool is_cross(const ConstPlane& footprint) {
  for (int i = 0; i < 9; ++i) {
    if ((footprint.row(i / 3)[i % 3] != std::byte{}) != (i / 3 == 1 || i % 3 == 1)) return false;
  }
  return true;
}

#include "ops/rank/cpu_rectangles.inc"

/// Lowers a row of keys to those of another row's samples plus a number. It works on whole vectors.
template <class Key>
void lower_to_sums(const Order order, const Key* keys, double addend, int count, Key* lowest) {
  const Tag<Key> d;
  const auto lower_to = [&](const auto& sums_of) HWY_ATTR {
    for (int x = 0; x < count; x += kLanes<Key>) {
      hn::Store(lower(hn::Load(d, lowest + x), sums_of(hn::LoadU(d, keys + x))), d, lowest + x);
    }
  };
  if constexpr (sizeof(Key) <= 2) {
    const KeyShift<Key> shift(order, addend);
    lower_to([&](Lanes<Key> key) HWY_ATTR {
      return hn::SaturatedSub(hn::SaturatedAdd(key, hn::Set(d, shift.up)), hn::Set(d, shift.down));
    });
  } else {
    const Tag<FloatWithKey<Key>> floats;
    lower_to([&](Lanes<Key> key) HWY_ATTR {
      const auto sums = hn::BitCast(floats, samples_of(order, key)) + hn::Set(floats, addend);
      return keys_of(order, hn::BitCast(d, sums));
    });
  }
}

/// Any other element reads its taps from the tables of the window's rows, which go round a ring.
template <class Key>
void cover_strip(const Plan& plan, const SourceRows<Key>& source, std::span<const Tap> taps,
                 const Strip& strip, int top, int bottom) {
  const int height = plan.stencil.window.height;
  const int channels = plan.stencil.channels;
  int levels = 1;
  for (const Tap& tap : taps) levels = std::max(levels, tap.level + 1);
  const std::size_t pitch = round_up(strip.count, filter_rows::kSlack) + kLanes<Key>;
  Buffer<Key> ring(pitch * levels * height);
  Buffer<Key> sums(pitch);
  Buffer<Key> spare(pitch);
  const auto table = [&](int slot, int level) {
    return ring.data() + pitch * (slot * levels + level);
  };
  const auto enter = [&](int y) {
    const int slot = y % height;
    strip.load(plan, source[y], table(slot, 0));
    for (int level = 1; level < levels; ++level) {
      const Key* below = table(slot, level - 1);
      const int step = channels << (level - 1);
      lowest_of<Key>(plan.order, {}, rows_of(below, below + step),
                     strip.count + channels - 2 * step, {table(slot, level)});
    }
  };

  for (int y = top; y < top + height - 1; ++y) enter(y);
  std::vector<const Key*> rows(taps.size());
  for (int y = top; y < bottom; ++y) {
    enter(y + height - 1);
    const int first_slot = y % height;
    std::ranges::transform(taps, rows.begin(), [&](const Tap& tap) {
      const int slot = first_slot + tap.y;
      return table(slot < height ? slot : slot - height, tap.level) + tap.x * channels;
    });
    if (!plan.element.has_heights()) {
      write_lowest(plan, rows, y, strip.first, strip.results, spare.data());
      continue;
    }
    std::fill_n(sums.data(), strip.results, kHighestKey<Key>);
    for (std::size_t i = 0; i < taps.size(); ++i) {
      lower_to_sums(plan.order, rows[i], taps[i].addend, strip.results, sums.data());
    }
    write_lowest(plan, rows_of(sums.data()), y, strip.first, strip.results, spare.data());
  }
}

template <class Key>
void filter_by_lowest(const Plan& plan) {
  const Stencil& stencil = plan.stencil;
  const Element& element = plan.element;
  if (plan.is_square(3) && !element.is_rectangle() && !element.has_heights() &&
      is_cross(element.footprint)) {
    return run_bands<Key>(plan, true, 6 * kNanosecondsPerByte * sizeof(Key),
                          [&](const Band<Key>& band) { sweep_cross(plan, band); });
  }
  const SourceRows<Key> source(stencil);
  if (element.is_rectangle()) return cover_rectangles(plan, source);
  std::vector<Tap> taps;
  for (int y = 0; y < stencil.window.height; ++y) {
    plan.element.for_each_tap(stencil.window, y, [&](const Tap& tap) { taps.push_back(tap); });
  }
  std::vector<Strip> strips;
  add_strips(stencil, 0, stencil.row_samples(),
             std::max<int>(kStripBytes / sizeof(Key), 2 * stencil.halo()), strips);
  parallel_bands(stencil, kNanosecondsPerByte * sizeof(Key) * (taps.size() + 4.0),
                 [&](int top, int bottom) {
                   for (const Strip& strip : strips)
                     cover_strip(plan, source, taps, strip, top, bottom);
                 });
}

}  // namespace
}  // namespace pixact::HWY_NAMESPACE::key_rows

namespace pixact::HWY_NAMESPACE {

void take_lowest(const ranking::Plan& plan) {
  visit_bits(plan.stencil.type, [&]<class Key>() { key_rows::filter_by_lowest<Key>(plan); });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(take_lowest);

void ranking::lowest_on_cpu(const Plan& plan) { HWY_DYNAMIC_DISPATCH(take_lowest)(plan); }

void ranking::subtract_on_cpu(const WrappingDifference& difference) {
  constexpr double kNanosecondsPerSample = 0.1;
  const int samples = difference.result.width * difference.channels;
  const auto subtract = [&]<class T>(T /*type*/) {
    parallel_for(difference.result.height, kNanosecondsPerSample * samples,
                 [&](std::int64_t begin, std::int64_t end) {
                   // Copies that no store can alias let the compiler use vectors.
                   const WrappingDifference own = difference;
                   const int count = samples;
                   for (auto y = begin; y < end; ++y) {
                     for (int x = 0; x < count; ++x) own.work_out<T>(x, static_cast<int>(y));
                   }
                 });
  };
  sample_bytes(difference.type) == 1 ? subtract(std::uint8_t{}) : subtract(std::uint16_t{});
}

}  // namespace pixact
#endif
