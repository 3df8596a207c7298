// Which samples make each pixel along one axis, and with what weights. Both back ends run this
// code, and it uses only exactly rounded operations.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "core/portable.h"
#include "ops/arrange/plan.h"

namespace pixact::resizing {

using arrange::Grid;

enum class Filter { linear, catmull_rom, lagrange, lanczos, tabulated_lanczos, area };

/// What becomes of the part of a filter that lies outside the source.
enum class Edge {
  replicate,  ///< It weighs the edge sample. Only for filters that are not widened.
  drop,       ///< The other weights grow to make up for it.
  fade,       ///< It weighs zeros.
};

/// How far a filter reaches on each side, in its own units.
PIXACT_HOST_DEVICE constexpr int radius_of(Filter filter) {
  return filter == Filter::linear ? 1 : filter <= Filter::lagrange ? 2 : 3;
}

/// Lengths are multiplied by the grid's divisor, which makes them whole numbers.
struct Axis {
  Grid grid;
  int size;  ///< Of the source.
  int taps;  ///< The samples in each window; those that the filter misses have the weight 0.
  Filter filter;
  Edge edge;
  double unit;   ///< Of the filter: a source pixel, or a destination pixel if it is widened.
  double reach;  ///< A sample this far from a pixel has no weight.
  int period;    ///< The pixels after which the weights repeat; 0 if they do not.

  [[nodiscard]] double shrink() const { return grid.step / grid.divisor; }
};

/// The samples of one pixel, all inside the source. math.inc says how they are blended.
template <class Real>
struct alignas(16) Window {
  int first;
  int anchor;  ///< The tap nearest to the pixel.
  Real scale;  ///< Makes the weights sum to `gain`.
  Real gain;   ///< 1, unless the edge fades.
};

/// sin(pi * x) for a small x that is not negative. Exactly 0 at whole numbers.
template <class Real>
PIXACT_HOST_DEVICE Real sin_pi(Real x) {
  const int half_turns = static_cast<int>(x + Real{0.5});
  const Real angle = (x - half_turns) * std::numbers::pi_v<Real>;
  const Real square = angle * angle;
  Real series = 1;
#ifdef __CUDA_ARCH__
#pragma unroll
#elif !defined(__CUDACC__)
#pragma GCC unroll 16
#endif
  for (int n = sizeof(Real) == 4 ? 10 : 20; n > 0; n -= 2) {
    series = 1 - series * (square * (Real{1} / (n * (n + 1))));
  }
  return (half_turns % 2 == 0 ? angle : -angle) * series;
}

template <class Real>
PIXACT_HOST_DEVICE Real lanczos_at(Real t) {
  constexpr auto kPeak = static_cast<Real>(std::numbers::pi * std::numbers::pi / 3);
  if (t < static_cast<Real>(1e-9)) return 1;
  return sin_pi(t) * sin_pi(t * static_cast<Real>(1.0 / 3)) / (kPeak * t * t);
}

/// The filter's value at a distance from its centre.
template <class Real>
PIXACT_HOST_DEVICE Real filter_at(const Axis& axis, double distance) {
  distance = std::abs(distance);
  if (distance >= axis.reach) return 0;
  if (axis.filter == Filter::area) {
    const double covered = std::min(axis.reach - distance, axis.grid.divisor);
    return std::min(static_cast<Real>(covered) / static_cast<Real>(axis.grid.step), Real{1});
  }
  const Real t = static_cast<Real>(distance) / static_cast<Real>(axis.unit);
  switch (axis.filter) {
    case Filter::linear:
      return 1 - t;
    case Filter::catmull_rom:
      return (t < 1 ? (3 * t - 2) * t - 2 : (t - 2) * (2 - t)) * (t - 1) / 2;
    case Filter::lagrange:
      return (t < 1 ? (t + 1) / 2 : (3 - t) * static_cast<Real>(1.0 / 6)) * (t - 1) * (t - 2);
    case Filter::lanczos:
      return lanczos_at(t);
    default:
      const Real entry = std::floor(t * 100);
      const Real before = lanczos_at(entry / 100);
      return before + (lanczos_at((entry + 1) / 100) - before) * (t * 100 - entry);
  }
}

PIXACT_HOST_DEVICE int first_tap(const Axis& axis, int pixel) {
  const double before = (arrange::numerator_of(axis.grid, pixel) - axis.reach) / axis.grid.divisor;
  return static_cast<int>(std::clamp<double>(std::floor(before) + 1, 0, axis.size - axis.taps));
}

/// The weight that a pixel gives to a sample, before scaling.
template <class Real>
PIXACT_HOST_DEVICE Real weight_of(const Axis& axis, int pixel, int sample) {
  const double centre = arrange::numerator_of(axis.grid, pixel);
  if (axis.edge != Edge::replicate || (sample > 0 && sample < axis.size - 1)) {
    return filter_at<Real>(axis, sample * axis.grid.divisor - centre);
  }
  // An edge sample also stands for those beyond it. A pixel lies less than two outside.
  const int beyond = radius_of(axis.filter) + 1;
  const int last = sample == axis.size - 1 ? sample + beyond : sample;
  Real weight = 0;
  for (int i = sample == 0 ? -beyond : sample; i <= last; ++i) {
    weight += filter_at<Real>(axis, i * axis.grid.divisor - centre);
  }
  return weight;
}

PIXACT_HOST_DEVICE int anchor_of(const Axis& axis, int pixel, int first) {
  return std::clamp(arrange::nearest_index(axis.grid, pixel) - first, 0, axis.taps - 1);
}

/// The window whose weights, the anchor's included, have that sum.
template <class Real>
PIXACT_HOST_DEVICE Window<Real> window_with(const Axis& axis, int first, int anchor, Real sum) {
  // Rounding must not fade a pixel that lies wholly inside.
  const bool fades = axis.edge == Edge::fade && sum < static_cast<Real>(0.99999);
  return {first, anchor, fades ? 1 : 1 / sum, fades ? sum : 1};
}

/// Completes a window whose weights have been written, `step` apart and times `magnified`, a power
/// of two. An anchored blend gives its anchor no weight.
template <class Real>
PIXACT_HOST_DEVICE Window<Real> close_window(const Axis& axis, int pixel, int first, bool anchored,
                                             Real* weights, std::int64_t step, Real magnified = 1) {
  double total = 0;
  for (int tap = 0; tap < axis.taps; ++tap) total += weights[tap * step];
  const int anchor = anchored ? anchor_of(axis, pixel, first) : 0;
  if (anchored) weights[anchor * step] = 0;
  return window_with(axis, first, anchor, static_cast<Real>(total) * (1 / magnified));
}

}  // namespace pixact::resizing
