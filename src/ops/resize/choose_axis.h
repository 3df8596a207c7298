// From a grid and the options to the filter along one axis. A batch does this on the GPU.
#pragma once

#include <pixact/resize.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "ops/resize/axis.h"

namespace pixact::resizing {

inline constexpr int kMaxTaps = 1 << 16;

/// What the options say about both axes.
struct FilterChoice {
  Filter filter;
  Edge edge;
  bool widens;

  explicit FilterChoice(const ResizeOptions& options) : widens(options.antialias) {
    using enum Resampling;
    const ResizeConventions& conventions = options.conventions;
    const Resampling kind = options.interpolation;
    filter = kind == linear  ? Filter::linear
             : kind == cubic ? (conventions.lagrange ? Filter::lagrange : Filter::catmull_rom)
             : kind == lanczos
                 ? (conventions.tabulated ? Filter::tabulated_lanczos : Filter::lanczos)
                 : Filter::area;
    const bool by_area = filter == Filter::area;
    edge = by_area && conventions.fade_edges ? Edge::fade
           : by_area || widens               ? Edge::drop
                                             : Edge::replicate;
  }
};

/// The greatest length that divides both kinds of pixel; 0 unless the grid is of whole numbers.
PIXACT_HOST_DEVICE std::int64_t spacing_of(const Grid& grid) {
  const auto is_whole = [](double x) { return x == std::floor(x) && std::abs(x) < 0x1p50; };
  if (!is_whole(grid.step) || !is_whole(grid.divisor) || !is_whole(grid.start)) return 0;
  auto common = static_cast<std::int64_t>(grid.step);
  for (auto rest = static_cast<std::int64_t>(grid.divisor); rest != 0;) {  // std::gcd is host code.
    common = std::exchange(rest, common % rest);
  }
  return common;
}

/// The most samples that lie within reach of one pixel. With a spacing the pixels have only some
/// phases, which often saves a tap: halving by area takes 2 and not 3.
PIXACT_HOST_DEVICE double most_taps(const Grid& grid, std::int64_t spacing, double reach) {
  if (spacing == 0 || reach != std::floor(reach)) return std::ceil(2 * reach / grid.divisor);
  const double start = grid.start - reach;
  const std::int64_t first_phase = (std::llround(start) % spacing + spacing) % spacing;
  return std::ceil((2 * reach - static_cast<double>(spacing - first_phase)) / grid.divisor);
}

/// The caller checks its taps against kMaxTaps.
PIXACT_HOST_DEVICE Axis axis_of(int size, const Grid& grid, const FilterChoice& choice,
                                std::int64_t spacing) {
  const double unit = choice.widens ? std::max(grid.step, grid.divisor) : grid.divisor;
  const double reach = choice.filter == Filter::area ? (grid.step + grid.divisor) / 2
                                                     : radius_of(choice.filter) * unit;
  const int taps = static_cast<int>(std::clamp<double>(most_taps(grid, spacing, reach), 1, size));
  const double period = spacing == 0 ? 0 : grid.divisor / static_cast<double>(spacing);
  return {grid,        size, taps,  choice.filter,
          choice.edge, unit, reach, period <= kMaxSide ? static_cast<int>(period) : 0};
}

/// Whether the result of blending rows would be far larger than both images, so that columns are
/// blended first.
PIXACT_HOST_DEVICE bool is_lopsided(Size source, Size destination) {
  const auto area = [](Size size) { return std::int64_t{size.width} * size.height; };
  return area({source.width, destination.height}) > 16 * (area(source) + area(destination));
}

}  // namespace pixact::resizing
