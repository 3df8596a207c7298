#include "adapters/rank.h"

#include <algorithm>

#include "support/scratch.h"

namespace pixact::npp {
namespace {

/// Pixels along one axis, counted from the region's first.
struct Reach {
  int first;
  int count;
};

/// What the masks cover, cut to NPP's margins around the region, but never to nothing.
Reach reach_of(int region, int mask, int anchor, int margin_before, int margin_after) {
  const int last_covered = region - 1 + mask - 1 - anchor;
  const int first = std::clamp(-margin_before, -anchor, last_covered);
  return {first, std::clamp(region - 1 + margin_after, first, last_covered) - first + 1};
}

/// Without a border, NPP takes the margins that it reads from the anchor's x alone, and repeats
/// their ends. With a centred anchor they hold all that a square covers, and pixact reads all that
/// any other mask does.
void read_npps_margins(FilterImages& images, Size window, NppiPoint anchor) {
  const ConstView& source = images.source;
  if (!images.options.conventions.reads_around || source.empty()) return;
  if (anchor.x == window.width / 2 && anchor.y == window.height / 2) {
    return images.fit_to_allocation(window, anchor);
  }
  const int before = window.width - anchor.x;
  const Reach x = reach_of(source.width, window.width, anchor.x, before, anchor.x);
  const Reach y = reach_of(source.height, window.height, anchor.y, before, window.height - before);
  images.read_only({x.first, y.first, x.count, y.count}, images.covered_by(window, anchor));
}

}  // namespace

void run_rank_filter(RankFilter filter, FilterImages& images, NppiSize mask, NppiPoint anchor) {
  const Size window = window_of(mask);
  images.move_windows(anchor, {window.width / 2, window.height / 2});
  images.fit_to_allocation(window, anchor);
  filter(images.source, images.destination, window, images.options, images.call.stream);
}

void run_morphology(Morphology operation, FilterImages& images, StructuringElement element,
                    bool has_heights) {
  const Size window = window_of(element.size);
  require(std::max(window.width, window.height) <= kMaxElementSide, NPP_MASK_SIZE_ERROR, "the mask",
          "has a side above 1023");
  images.move_windows(element.anchor,
                      element.anchor);  // Only checks it: both steps need the anchor.
  read_npps_margins(images, window, element.anchor);
  MorphologyOptions options{.border = images.options.border,
                            .keep_channels = images.options.keep_channels,
                            .conventions = {.region = images.options.conventions,
                                            .anchor = Point{element.anchor.x, element.anchor.y},
                                            .shares_element = true,
                                            .wraps = true}};
  const SampleType height_type = is_float(images.source.type) ? SampleType::f32 : SampleType::i32;
  const SampleType type = has_heights ? height_type : SampleType::u8;
  (has_heights ? options.heights : options.footprint) = images.call.read_plane(
      "the mask", {element.mask, window.width * sample_bytes(type)}, element.size, type);
  operation(images.source, images.destination, options, images.call.stream);
}

NppStatus morph_scratch_size(Call /*call*/, NppiSize size, int* bytes) {
  return report_scratch_size(size, bytes);
}

void filter_median(FilterImages& images, NppiSize mask, NppiPoint anchor, Npp8u* /*buffer*/) {
  const Size window = window_of(mask);
  require(window.width * window.height <= kMaxMedianArea, NPP_MASK_SIZE_ERROR, "the mask",
          "has more than 65535 pixels");
  run_rank_filter(mean_median_filter, images, mask, anchor);
}

NppStatus filter_median_with_border(Call call, SourceInImage source, Destination destination,
                                    NppiSize size, NppiSize mask, NppiPoint anchor, Npp8u* buffer,
                                    NppiBorderType border) {
  const bool mirrors = border == NPP_BORDER_MIRROR;
  FilterImages images = with_border(call, source, mirrors ? NPP_BORDER_REPLICATE : border);
  images.destination = call.write(destination, size)[0];
  if (mirrors) images.options.border = Border::mirror;
  filter_median(images, mask, anchor, buffer);
  return NPP_SUCCESS;
}

NppStatus median_scratch_size(Call /*call*/, NppiSize size, NppiSize /*mask*/, Npp32u* bytes) {
  return report_scratch_size(size, bytes);
}

NppStatus median_border_scratch_size(Call /*call*/, NppiSize size, NppiSize /*mask*/, Npp32u* bytes,
                                     NppiBorderType /*border*/) {
  return report_scratch_size(size, bytes);
}

}  // namespace pixact::npp
