#include "adapters/filter.h"

#include <algorithm>
#include <array>

#include "support/failure.h"
#include "support/scratch.h"

namespace pixact::npp {

void filter_box(FilterImages& images, NppiSize mask, NppiPoint anchor) {
  const Size window = window_of(mask);
  images.move_windows(anchor, {window.width / 2, window.height / 2});
  images.fit_to_allocation(window, anchor);
  box_filter(images.source, images.destination, window, images.options, images.call.stream);
}

void filter_gauss(FilterImages& images, NppiMaskSize mask) {
  constexpr std::array kMasks{NPP_MASK_SIZE_3_X_3,  NPP_MASK_SIZE_5_X_5,   NPP_MASK_SIZE_7_X_7,
                              NPP_MASK_SIZE_9_X_9,  NPP_MASK_SIZE_11_X_11, NPP_MASK_SIZE_13_X_13,
                              NPP_MASK_SIZE_15_X_15};
  const auto* found = std::ranges::find(kMasks, mask);
  require(found != kMasks.end(), NPP_MASK_SIZE_ERROR, "the mask", "is not a square");
  const int side = 3 + 2 * static_cast<int>(found - kMasks.begin());
  images.options.extent = {side, side};
  images.fit_to_allocation(side);
  gaussian_filter(images.source, images.destination, (side + 2) / 5.0, images.options,
                  images.call.stream);
}

void filter_sharpen(FilterImages& images) {
  images.fit_to_allocation(3);
  SharpenOptions options{.border = images.options.border,
                         .keep_channels = images.options.keep_channels,
                         .conventions = images.options.conventions};
  options.conventions.truncate_after = 3.0 / 8;  // NPP adds 3 before it divides by 8.
  sharpen(images.source, images.destination, options, images.call.stream);
}

NppStatus filter_box_with_buffer(Call call, SourceInImage source, Destination destination,
                                 NppiSize size, NppiSize mask, NppiPoint anchor,
                                 NppiBorderType border, const Npp8u* buffer) {
  require_pointer(buffer, "the buffer");
  return FilterForms<filter_box>::bordered(call, source, destination, size, mask, anchor, border);
}

NppStatus box_scratch_size(NppiSize size, int /*channels*/, int* bytes) {
  return report_scratch_size(size, bytes);
}

}  // namespace pixact::npp
