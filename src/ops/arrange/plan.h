// A move of pixels whose arguments have been checked, as the back ends take it. Mirroring, padding
// and the nearest resize all pick a source column for each column and a source row for each row.
#pragma once

#include <pixact/gpu.h>
#include <pixact/resize.h>

#include <cmath>
#include <cstddef>

#include "core/border.h"
#include "core/portable.h"

namespace pixact::arrange {

using Grid = ResizeConventions::Grid;

/// A grid's coordinate times its divisor, which is exact where the grid holds whole numbers.
PIXACT_HOST_DEVICE double numerator_of(const Grid& grid, int index) {
  return index * grid.step + grid.start;
}

PIXACT_HOST_DEVICE int nearest_index(const Grid& grid, int index) {
  const double numerator = numerator_of(grid, index) + grid.divisor / 2;
  return static_cast<int>(std::floor(grid.divisor == 1 ? numerator : numerator / grid.divisor));
}

/// From an index of the destination to one of the source, or to kFillIndex.
struct IndexMap {
  Grid grid;
  int size = 0;  ///< Of the source.
  Border border = Border::replicate;

  PIXACT_HOST_DEVICE int operator()(int index) const {
    return border_index(nearest_index(grid, index), size, border);
  }
};

inline constexpr int kMaxFillBytes = 32;

struct Plan {
  enum class Kind {
    gather,     ///< Follows the maps.
    swap,       ///< Also writes the destination's old pixels to the source.
    transpose,  ///< The maps are the identity, but `columns` picks rows and `rows` columns.
  };

  Kind kind;
  Plane destination;
  ConstPlane source;
  int sample_bytes;
  int pixel_bytes;
  ChannelSet keep_channels;
  IndexMap columns;
  IndexMap rows;
  alignas(4) std::byte fill[kMaxFillBytes];  ///< For a constant border.
};

/// Moves pixels between views that have passed their checks.
void gather(ConstView source, View destination, const Grid& columns, const Grid& rows,
            ChannelSet keep_channels, Stream stream);

void run_on_cpu(const Plan& plan);
void run_on_gpu(const Plan& plan, Stream stream);

}  // namespace pixact::arrange
