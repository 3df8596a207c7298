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

template <class Key, int kSide>
HWY_NOINLINE HWY_FLATTEN void run_square_network(const Plan& plan, const Band<Key> band) {
  if constexpr (kSide == 3) {
    return sweep(plan, band, [](const auto& load, const auto& emit) HWY_ATTR {
      slide_medians<Lanes<Key>, kSide>(kSweepRows, load, emit);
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

/// Whether the processor's order of some f32 samples is that of their keys: none is NaN or -0.
bool are_plain_floats(const std::uint32_t* samples, int count) {
  const Tag<std::uint32_t> d;
  const Tag<float> floats;
  auto odd_ones = hn::FirstN(d, 0);
  for (int next = 0; next < count; next += kLanes<float>) {
    const auto bits = hn::LoadU(d, samples + std::min(next, count - kLanes<float>));
    const auto is_nan = hn::RebindMask(d, hn::IsNaN(hn::BitCast(floats, bits)));
    odd_ones = hn::Or(odd_ones, hn::Or(is_nan, bits == hn::Set(d, 0x80000000)));
  }
  return hn::AllFalse(d, odd_ones);
}

/// Making keys would be half the work of a 3x3 median of f32. So this compares the samples
/// themselves, and then, with the rows in the cache, returns whether that was right.
HWY_NOINLINE HWY_FLATTEN bool try_3x3_as_floats(const Band<std::uint32_t>& band, int channels) {
  sweep_in_order(band, {}, channels, {}, [](const auto& load, const auto& emit) HWY_ATTR {
    slide_medians<Lanes<float>, 3>(
        kSweepRows, [&](int x, int y) HWY_ATTR { return hn::BitCast(Tag<float>{}, load(x, y)); },
        [&](int y, Lanes<float> median)
            HWY_ATTR { emit(y, hn::BitCast(Tag<std::uint32_t>{}, median)); });
  });
  for (int y = 0; y < band.height + 2; ++y) {
    if (!are_plain_floats(band.windows[y], band.count + 2 * channels)) return false;
  }
  return true;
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
