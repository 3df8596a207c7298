// What the entry points of the rank filters and of morphology share: one pass over an image.
#pragma once

#include <pixact/rank.h>

#include <cstdint>
#include <functional>

#include "ops/rank/element.h"

namespace pixact::ranking {

/// Of an even number of samples, the `median` is the upper of the middle two.
enum class Pick : std::uint8_t { lowest, lower_median, median, highest };

struct Pass {
  Pick pick;
  Size window;
  Point anchor{window.width / 2, window.height / 2};  ///< The window's own pixel.
  /// The element's images, in host memory or the source's, and how they are used.
  ConstView footprint{};
  ConstView heights{};
  bool is_reflected = false;
  bool subtracts_heights = false;
};

void check_images(const ConstView& source, const ConstView& destination, Size window,
                  const FilterOptions& options);

/// For arguments that have been checked.
void run_pass(ConstView source, View destination, Pass pass, FilterOptions options, Stream stream);

/// Calls `body` with room for an image like the destination. By then the views do not overlap.
void with_spare(ConstView& source, View& destination, Stream stream,
                const std::function<void(const View&)>& body);

}  // namespace pixact::ranking
