// The windows and weights of a whole resize, laid out for the CPU's loops.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/threads.h"
#include "ops/resize/plan.h"

namespace pixact::resizing {

/// The destination samples of a row that the second pass blends together: a run.
inline constexpr int kSamplesAtOnce = 4;

template <class Real>
struct AxisTable {
  std::vector<Window<Real>> windows;
  std::vector<Real> weights;  ///< By pixel, then by tap.

  [[gnu::noinline]] AxisTable(const Axis& axis, int pixels, bool anchored)
      : windows(pixels), weights(std::int64_t{pixels} * axis.taps) {
    const bool repeats = axis.period > 0 && axis.period < pixels / 4;
    const double tap_nanoseconds = repeats ? 1 : 10;
    const double advance = axis.period * axis.grid.step / axis.grid.divisor;
    parallel_for(pixels, tap_nanoseconds * axis.taps, [&](int begin, int end) {
      for (int pixel = begin; pixel < end; ++pixel) {
        Real* own = &weights[std::int64_t{pixel} * axis.taps];
        if (axis.period > 0 && pixel - axis.period >= begin && repeat(axis, pixel, advance, own))
          continue;
        const int first = first_tap(axis, pixel);
        for (int tap = 0; tap < axis.taps; ++tap)
          own[tap] = weight_of<Real>(axis, pixel, first + tap);
        windows[pixel] = close_window(axis, pixel, first, anchored, own, 1);
      }
    });
  }

 private:
  /// Copies the window of one period before, `advance` samples back, unless either touches an edge.
  bool repeat(const Axis& axis, int pixel, double advance, Real* own) {
    const Window<Real>& before = windows[pixel - axis.period];
    const double first = before.first + advance;
    if (before.first == 0 || first + axis.taps >= axis.size) return false;
    windows[pixel] = {static_cast<int>(first), before.anchor, before.scale, before.gain};
    const Real* earlier = own - std::int64_t{axis.period} * axis.taps;
    if (axis.taps == 2) {  // Spares the commonest filter a call.
      std::copy_n(earlier, 2, own);
    } else {
      std::copy_n(earlier, axis.taps, own);
    }
    return true;
  }
};

template <class Real>
struct Tables {
  /// The windows of a run, counted in samples. The last run repeats its last sample.
  struct Run {
    std::int64_t low;  ///< The source samples that this and the rest of its pixels need.
    std::int64_t high;
    std::int64_t first[kSamplesAtOnce];
    int anchor[kSamplesAtOnce];
    Real scale[kSamplesAtOnce];
    Real gain[kSamplesAtOnce];
  };

  AxisTable<Real> rows;
  std::vector<Run> runs;
  std::vector<Real> run_weights;  ///< By run, then by tap, then by sample.
  std::int64_t widest_span = 0;   ///< From a run's `low` to its `high`.

  [[gnu::noinline]] Tables(const Plan& plan, bool anchored)
      : rows(plan.rows, plan.destination.height, anchored),
        runs(divide_up(std::int64_t{plan.destination.width} * plan.channels, kSamplesAtOnce)),
        run_weights(runs.size() * plan.columns.taps * kSamplesAtOnce) {
    const AxisTable<Real> columns(plan.columns, plan.destination.width, anchored);
    const std::int64_t taps = plan.columns.taps;
    const std::int64_t channels = plan.channels;
    Real* weights = run_weights.data();
    int pixel = 0;
    int channel = 0;
    for (Run& run : runs) {
      run.low = columns.windows[pixel].first * channels;
      for (int i = 0; i < kSamplesAtOnce; ++i) {
        const Window<Real>& window = columns.windows[pixel];
        run.high = (window.first + taps) * channels;
        run.first[i] = window.first * channels + channel;
        run.anchor[i] = window.anchor;
        run.scale[i] = window.scale;
        run.gain[i] = window.gain;
        for (int tap = 0; tap < taps; ++tap) {
          weights[tap * kSamplesAtOnce + i] = columns.weights[pixel * taps + tap];
        }
        if (channel + 1 < channels) {
          ++channel;
        } else if (pixel + 1 < plan.destination.width) {
          channel = 0, ++pixel;
        }
      }
      weights += taps * kSamplesAtOnce;
      widest_span = std::max(widest_span, run.high - run.low);
    }
  }
};

}  // namespace pixact::resizing
