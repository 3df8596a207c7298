#include "adapters/filter_forms.h"

#include <pixact/allocation.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "support/failure.h"

namespace pixact::npp {
namespace {

constexpr int kFarthestAnchor = 1 << 20;

FilterOptions options_of(const Call& call, Point offset, bool reads_around) {
  return {.border = Border::replicate,
          .keep_channels = call.destination.kept_samples(),
          .conventions = {offset, reads_around, 0}};
}

/// Unlike `View::region`, this may reach outside the view.
ConstView view_of(ConstView region, const Rect& pixels) {
  region.data = region.at(pixels.x, pixels.y);
  region.width = pixels.width;
  region.height = pixels.height;
  return region;
}

/// Cuts the margins of `reach` around a region to the region's allocation, where that is known.
Rect within_allocation(const ConstView& region, const Rect& reach) {
  if (region.memory == Memory::host) return reach;
  const std::optional<Allocation> allocation = allocation_of(region.data);
  if (!allocation) return reach;
  const auto exists = [&](int x, int y) {
    const auto address = reinterpret_cast<std::uintptr_t>(region.at(x, y));
    return address >= allocation->begin && address + region.pixel_bytes() <= allocation->end;
  };
  // Pinned memory may be registered in pieces, and then one of them says nothing of the margins.
  if (!exists(region.width - 1, region.height - 1)) return reach;

  int top = reach.y;
  int bottom = reach.y + reach.height - 1;
  while (top < 0 && !exists(0, top)) ++top;
  while (bottom >= region.height && !exists(region.width - 1, bottom)) --bottom;
  bottom = std::max(bottom, std::min(top, 0));
  top = std::min(top, bottom);

  const auto column_exists = [&](int x) { return exists(x, top) && exists(x, bottom); };
  int left = reach.x;
  int right = reach.x + reach.width - 1;
  while (left < 0 && !column_exists(left)) ++left;
  while (right >= region.width && !column_exists(right)) --right;
  right = std::max(right, std::min(left, 0));
  left = std::min(left, right);
  return {left, top, right - left + 1, bottom - top + 1};
}

}  // namespace

void FilterImages::move_windows(NppiPoint from, NppiPoint to) {
  require(std::min({from.x, from.y, to.x, to.y}) >= -kFarthestAnchor &&
              std::max({from.x, from.y, to.x, to.y}) <= kFarthestAnchor,
          NPP_ANCHOR_ERROR, "the anchor", "is more than 2^20 pixels from the mask");
  const Point offset = options.conventions.offset.value_or(Point{});
  options.conventions.offset = {offset.x + to.x - from.x, offset.y + to.y - from.y};
}

Rect FilterImages::covered_by(Size window, NppiPoint before) const {
  return {-before.x, -before.y, source.width + window.width - 1, source.height + window.height - 1};
}

void FilterImages::fit_to_allocation(Size window, NppiPoint before) {
  const Rect covered = covered_by(window, before);
  read_only(covered, covered);
}

void FilterImages::read_only(Rect part, Rect covered) {
  if (!options.conventions.reads_around || source.empty()) return;
  part = within_allocation(source, part);
  // Margins that the step has no room for lie in other rows, and no view can describe them.
  const bool wraps = view_of(source, part).row_bytes() > std::abs(source.stride);
  if (part == covered && !(wraps && may_overlap(view_of(source, part), destination))) return;
  if (wraps) {
    part.x = std::clamp(0, part.x, part.x + part.width - source.width);
    part.width = source.width;
  }
  source = view_of(source, part);
  const Point offset = options.conventions.offset.value_or(Point{});
  options.conventions.offset = {offset.x - part.x, offset.y - part.y};
  options.conventions.reads_around = false;
}

FilterImages without_border(Call& call, Source source, Destination destination, NppiSize size) {
  return {call, call.read(source, size)[0], call.write(destination, size)[0],
          options_of(call, {}, true)};
}

FilterImages with_border(Call& call, const SourceInImage& source, NppiBorderType border) {
  ConstView from = call.read({source.data, source.step}, source.size)[0];
  const auto [x, y] = source.offset;
  require(!from.empty(), NPP_SIZE_ERROR, "the source", "is empty");
  require(x >= 0 && y >= 0 && x < from.width && y < from.height, NPP_OUT_OFF_RANGE_ERROR,
          "the offset", "lies outside the source");
  require(border == NPP_BORDER_REPLICATE, NPP_NOT_SUPPORTED_MODE_ERROR, "the border",
          "is not NPP_BORDER_REPLICATE");
  from.data = from.at(-x, -y);
  return {call, from, {}, options_of(call, {x, y}, false)};
}

Size window_of(NppiSize mask) {
  require(
      std::min(mask.width, mask.height) >= 1 && std::max(mask.width, mask.height) <= kMaxWindowSide,
      NPP_MASK_SIZE_ERROR, "the mask", "has a side below 1 or above 8191");
  return {mask.width, mask.height};
}

}  // namespace pixact::npp
