// The medians of small windows on the CPU, a vector at a time, from sorting networks.
#include <algorithm>
#include <atomic>
#include <ranges>
#include <utility>
#include <vector>

#include "core/threads.h"
#include "ops/rank/network.h"
#include "ops/rank/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/rank/cpu_networks.cpp"
#include <hwy/foreach_target.h>

#include "ops/rank/cpu_bands.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::key_rows {
namespace {

#include "ops/rank/medians.inc"

constexpr double kNanosecondsPerWindowByte = 0.03;

/// Past this area, the algorithms of cpu_median.cpp are quicker than a network built at run time.
template <class Key>
constexpr int kLargestArea = sizeof(Key) == 1   ? 36
                             : sizeof(Key) == 2 ? 81
                             : sizeof(Key) == 4 ? 49
                                                : 25;

static_assert(kLargestArea<std::uint16_t> <= kTallestBandWindow);

/// For 3x3 windows, which take fewer steps than in `slide_medians`. Each row is sorted, and the
/// median is that of the highest low, the middle middle and the lowest high.
template <class V, class Load, class Emit>
LANE_FN void sweep_medians(const Load& load, const Emit& emit) {
  using Columns = std::make_integer_sequence<int, 3>;
  V rows[kSweepRows + 2][3];
  sort_row(load, 0, rows[0], Columns{});
  sort_row(load, 1, rows[1], Columns{});
  LANE_UNROLL
  for (int y = 0; y < kSweepRows; y += 2) {
    sort_row(load, y + 2, rows[y + 2], Columns{});
    const V low = higher(rows[y + 1][0], rows[y + 2][0]);
    const V high = lower(rows[y + 1][2], rows[y + 2][2]);
    V middles[]{rows[y + 1][1], rows[y + 2][1]};
    exchange<0, 1>(middles);
    const auto median_with = [&](const V* row) HWY_ATTR {
      V ends[]{higher(low, row[0]), lower(high, row[2])};
      exchange<0, 1>(ends);
      return higher(ends[0], lower(ends[1], higher(middles[0], lower(middles[1], row[1]))));
    };
    emit(y, median_with(rows[y]));
    sort_row(load, y + 3, rows[y + 3], Columns{});
    emit(y + 1, median_with(rows[y + 3]));
  }
}

template <class Key, int kSide>
HWY_NOINLINE HWY_FLATTEN void run_square_network(const Plan& plan, const Band<Key> band) {
  if constexpr (kSide == 3) {
    return sweep(plan, band, [](const auto& load, const auto& emit) HWY_ATTR {
      sweep_medians<Lanes<Key>>(load, emit);
    });
  }
  const Tag<Key> d;
  const Order order = plan.order;
  const std::ptrdiff_t channels = plan.stencil.channels;
  for (int next = 0; next < band.count; next += kLanes<Key>) {
    const std::ptrdiff_t x = std::min(next, band.count - kLanes<Key>);
    slide_medians<Lanes<Key>, kSide>(
        band.height,
        [&](int column, int y) HWY_ATTR {
          if (column == 0) fetch_ahead(band.windows[y] + x);
          return hn::LoadU(d, band.windows[y] + x + column * channels);
        },
        [&](int y, Lanes<Key> median) HWY_ATTR {
          fetch_ahead(band.results[y] + x);
          hn::StoreU(samples_of(order, median), d, band.results[y] + x);
        });
  }
}

/// Watches for f32 samples whose order in the processor is not that of their keys: NaN and -0.
/// Infinities of both signs raise a false alarm.
class FloatWatch {
 public:
  LANE_FN void see(Lanes<std::uint32_t> bits) {
    sums_ += hn::BitCast(Tag<float>{}, bits);
    lowest_ = hn::Min(lowest_, hn::BitCast(Tag<std::int32_t>{}, bits));
  }

  /// Sees at least a vector of samples.
  LANE_FN void see(const std::uint32_t* samples, int count) {
    const int last = count - kLanes<float>;
    for (int x = 0; x < count; x += kLanes<float>)
      see(hn::LoadU(Tag<std::uint32_t>{}, samples + std::min(x, last)));
  }

  [[nodiscard]] LANE_FN bool saw_none() const {
    const Tag<std::int32_t> ints;
    return hn::AllFalse(Tag<float>{}, hn::IsNaN(sums_)) &&
           hn::AllFalse(ints, lowest_ == hn::Set(ints, INT32_MIN));
  }

  LANE_FN FloatWatch() : sums_(splat<Lanes<float>>(0)), lowest_(splat<Lanes<std::int32_t>>(0)) {}

 private:
  Lanes<float> sums_;
  Lanes<std::int32_t> lowest_;
};

/// Making keys would be half the work of a 3x3 median of f32. So this compares the samples
/// themselves, and returns whether that was right.
HWY_NOINLINE HWY_FLATTEN bool try_3x3_as_floats(const Band<std::uint32_t>& band, int channels) {
  FloatWatch watch;
  sweep_in_order(band, {}, channels, {}, [&](const auto& load, const auto& emit) HWY_ATTR {
    sweep_medians<Lanes<float>>(
        [&](int x, int y) HWY_ATTR {
          const Lanes<std::uint32_t> bits = load(x, y);
          if (x == 0 && y >= 2) watch.see(bits);
          return hn::BitCast(Tag<float>{}, bits);
        },
        [&](int y, Lanes<float> median)
            HWY_ATTR { emit(y, hn::BitCast(Tag<std::uint32_t>{}, median)); });
  });
  // That leaves the first two rows and the last two pixels.
  for (int y = 0; y < band.height + 2; ++y) {
    const int first = y < 2 ? 0 : band.count - kLanes<float>;
    watch.see(band.windows[y] + first, band.count + 2 * channels - first);
  }
  return watch.saw_none();
}

/// The steps of a sort that the median's wire depends on.
std::vector<Exchange> median_network(int area) {
  std::vector<Exchange> all;
  for_each_sorting_step(0, area, [&](Exchange step) { all.push_back(step); });
  std::vector<bool> matters(area);
  matters[area / 2] = true;
  std::vector<Exchange> steps;
  for (const Exchange step : std::views::reverse(all)) {
    if (!matters[step.low] && !matters[step.high]) continue;
    matters[step.low] = matters[step.high] = true;
    steps.push_back(step);
  }
  std::ranges::reverse(steps);
  return steps;
}

template <class Key>
HWY_NOINLINE void run_any_network(const Plan& plan, std::span<const Exchange> steps,
                                  const Band<Key> band) {
  constexpr int kVectors = 4;
  const Tag<Key> d;
  const Size window = plan.stencil.window;
  const int channels = plan.stencil.channels;
  Lanes<Key> wires[kLargestArea<Key>][kVectors];
  for (int y = 0; y < band.height; ++y) {
    for (int next = 0; next < band.count; next += kVectors * kLanes<Key>) {
      int x[kVectors];
      for (int v = 0; v < kVectors; ++v)
        x[v] = std::min(next + v * kLanes<Key>, band.count - kLanes<Key>);
      for (int row = 0, wire = 0; row < window.height; ++row) {
        for (int column = 0; column < window.width; ++column, ++wire) {
          const Key* keys = band.windows[y + row] + column * channels;
          LANE_UNROLL
          for (int v = 0; v < kVectors; ++v) wires[wire][v] = hn::LoadU(d, keys + x[v]);
        }
      }
      for (const auto [low, high] : steps) {
        LANE_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          const Lanes<Key> a = wires[low][v];
          const Lanes<Key> b = wires[high][v];
          wires[low][v] = lower(a, b);
          wires[high][v] = higher_beside(a, b, lower(a, b));
        }
      }
      for (int v = 0; v < kVectors; ++v) {
        hn::StoreU(samples_of(plan.order, wires[plan.median_rank()][v]), d, band.results[y] + x[v]);
      }
    }
  }
}

template <class Key>
bool try_networks(const Plan& plan) {
  const Stencil& stencil = plan.stencil;
  void (*square)(const Plan&, Band<Key>) = nullptr;
  if (plan.is_square(3)) square = run_square_network<Key, 3>;
  if (plan.is_square(5)) square = run_square_network<Key, 5>;
  // The wider the keys, the less a large network gains for its code.
  if constexpr (sizeof(Key) <= 4) {
    if (plan.is_square(7)) square = run_square_network<Key, 7>;
  }
  if constexpr (sizeof(Key) <= 2 && HWY_TARGET != HWY_SSE2) {
    if (plan.is_square(9)) square = run_square_network<Key, 9>;
  }
  if (square == nullptr && stencil.area() > kLargestArea<Key>) return false;
  const auto steps = square == nullptr ? median_network(stencil.area()) : std::vector<Exchange>{};
  std::atomic<bool> tries_floats = plan.is_square(3) && stencil.type == SampleType::f32;
  const auto network = [&](const Band<Key>& band) {
    if constexpr (sizeof(Key) == sizeof(float)) {
      if (band.order.has_floats() && tries_floats) {
        if (try_3x3_as_floats(band, stencil.channels)) return;
        tries_floats = false;
      }
    }
    square != nullptr ? square(plan, band) : run_any_network(plan, steps, band);
  };

  run_bands<Key>(plan, plan.is_square(3), kNanosecondsPerWindowByte * sizeof(Key) * stencil.area(),
                 network);
  return true;
}

}  // namespace
}  // namespace pixact::HWY_NAMESPACE::key_rows

namespace pixact::HWY_NAMESPACE {

bool try_median_network(const ranking::Plan& plan) {
  return visit_bits(plan.stencil.type,
                    [&]<class Key>() { return key_rows::try_networks<Key>(plan); });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(try_median_network);

bool ranking::try_median_network_on_cpu(const Plan& plan) {
  return HWY_DYNAMIC_DISPATCH(try_median_network)(plan);
}

}  // namespace pixact
#endif
