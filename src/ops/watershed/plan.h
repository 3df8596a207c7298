// A watershed whose arguments have been checked, and the order in which both back ends flood it.
//
// Each pixel first points at the earliest of itself and its neighbours, which makes a tree of each
// basin. Then basins join at their passes. A node is a pixel's raster index.
#pragma once

#include <pixact/watershed.h>

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/portable.h"

namespace pixact::flooding {

struct Plan {
  ConstPlane heights;
  SampleType type;
  ConstPlane mask;  ///< May be null.
  /// To the nearest marker, as u16. If it is null, pixels move only to lower ones, and each that
  /// cannot is a floor, whose entry in `markers` labels its basin.
  ConstPlane distances;
  ConstPlane markers;
  int marker_bytes;
  Plane labels;
  Plane segments{};  ///< Those of `level_basins`, if they are wanted.
  bool diagonals;

  [[nodiscard]] PIXACT_HOST_DEVICE bool only_descends() const { return distances.data == nullptr; }
};

/// Set in the root of a region that holds a marker, which is that marker's pixel.
inline constexpr std::uint32_t kMarked = 1U << 31;

/// Pixels are flooded in order of level, and then of node. From the top, a level holds a bit that
/// makes it an ordinary double, the height, the distance to a marker, and room for a rank.
using Level = std::uint64_t;
inline constexpr int kRankBits = 4;
inline constexpr int kDistanceBits = 16;
inline constexpr Level kNeverFlooded = Level{0x7fe} << 52 | 1 << kRankBits;

/// An unsigned number in the order of the heights.
template <class T>
PIXACT_HOST_DEVICE std::uint32_t order_of(T height) {
  if constexpr (std::is_same_v<T, float>) {
    constexpr std::uint32_t kSign = 1U << 31;
    constexpr std::uint32_t kInfinity = 0x7f800000;
    const auto bits = std::bit_cast<std::uint32_t>(height);
    const std::uint32_t size = bits & ~kSign;
    return size > kInfinity ? ~0U : bits == size ? kSign + size : kSign - size;
  } else {
    return static_cast<std::uint32_t>(std::int64_t{height} - std::numeric_limits<T>::lowest());
  }
}

template <class T>
PIXACT_HOST_DEVICE Level level_of(T height, std::uint16_t distance) {
  return Level{1} << 62 | (Level{order_of(height)} << kDistanceBits | distance) << kRankBits;
}

PIXACT_HOST_DEVICE bool is_marker(Level level) {
  return static_cast<std::uint16_t>(level >> kRankBits) == 0;
}

/// The 3x3 pixels around one are its places, in raster order.
inline constexpr int kPlaces = 9;
inline constexpr int kOwnPlace = 4;

PIXACT_HOST_DEVICE constexpr Point step_to(int place) { return {place % 3 - 1, place / 3 - 1}; }

PIXACT_HOST_DEVICE constexpr bool is_neighbour(int place, bool diagonals) {
  return place != kOwnPlace && (diagonals || place % 2 == 1);
}

/// The bit of a place in a byte of neighbours.
PIXACT_HOST_DEVICE constexpr int bit_of(int place) { return place - (place > kOwnPlace); }

/// Added to the levels around a pixel, ranks settle their ties. Rank 0 wins them all.
PIXACT_HOST_DEVICE constexpr Level rank_of(int place, bool only_descends) {
  return place == kOwnPlace && only_descends ? 0 : place + 1;
}

/// The place of the least of the ranked levels, or -1 for rank 0.
PIXACT_HOST_DEVICE int least_place(Level least) {
  return static_cast<int>(least % (1 << kRankBits)) - 1;
}

/// A pixel's first parent, given the least of the ranked levels around it.
PIXACT_HOST_DEVICE std::uint32_t first_parent(std::uint32_t node, Level own, Level least,
                                              int width) {
  const int place = least_place(least);
  const Point step = step_to(place);
  const bool stays = own == kNeverFlooded || place < 0;
  const std::uint32_t downhill = stays ? node : node + step.y * width + step.x;
  return is_marker(own) ? node | kMarked : downhill;
}

/// Returns `function.template operator()<T>()` for the heights' type.
template <class Function>
constexpr decltype(auto) visit_heights(SampleType type, const Function& function) {
  using enum SampleType;
  if (type == u8) return function.template operator()<std::uint8_t>();
  if (type == i8) return function.template operator()<std::int8_t>();
  if (type == u16) return function.template operator()<std::uint16_t>();
  if (type == i16) return function.template operator()<std::int16_t>();
  if (type == u32) return function.template operator()<std::uint32_t>();
  if (type == i32) return function.template operator()<std::int32_t>();
  return function.template operator()<float>();
}

template <class Label>
PIXACT_HOST_DEVICE Label label_of_root(const Plan& plan, std::uint32_t root) {
  if ((root & kMarked) == 0 && !plan.only_descends()) return 0;
  const ConstPlane& markers = plan.markers;
  const std::uint32_t node = root & ~kMarked;
  return reinterpret_cast<const Label*>(markers.row(node / markers.width))[node % markers.width];
}

/// Calls `unite(a, b)` for the nodes that a pixel joins into one segment, once `plan.labels` holds
/// the floors' heights. It skips those that other pixels join.
template <class T, class Unite>
PIXACT_HOST_DEVICE void join_floor(const Plan& plan, Point pixel, const Unite& unite) {
  const auto at = [](const auto& plane, int x, int y) {
    return reinterpret_cast<const T*>(plane.row(y))[x];
  };
  const T own = at(plan.heights, pixel.x, pixel.y);
  if (at(plan.labels, pixel.x, pixel.y) != own) return;

  // Each of these has a bit for each place.
  constexpr unsigned kAboveLeft = 1 << 0;
  constexpr unsigned kAbove = 1 << 1;
  constexpr unsigned kEarlier = (1 << kOwnPlace) - 1;
  constexpr unsigned kSides = 0b010'101'010;
  unsigned as_low = 0;  // Their floors are as high as this one.
  unsigned floors = 0;
  const int width = plan.heights.width;
  for (int dy = -1; dy <= 1; ++dy) {
    const bool has_row = static_cast<unsigned>(pixel.y + dy) < unsigned(plan.heights.height);
    for (int dx = -1; dx <= 1; ++dx) {
      const bool exists = has_row & (static_cast<unsigned>(pixel.x + dx) < unsigned(width));
      const Point other{pixel.x + dx * exists, pixel.y + dy * exists};
      const int place = kOwnPlace + 3 * dy + dx;
      as_low |= unsigned(exists & (at(plan.labels, other.x, other.y) == own)) << place;
      floors |= unsigned{at(plan.heights, other.x, other.y) == own} << place;
    }
  }
  const unsigned slopes = as_low & ~floors;
  floors &= as_low & kEarlier;
  if ((floors & kAbove) != 0 && (plan.diagonals || (floors & kAboveLeft) != 0)) floors = kAbove;
  const std::uint32_t node = std::uint32_t{1} * pixel.y * width + pixel.x;
  unsigned rest = (floors | slopes) & (plan.diagonals ? ~0U : kSides);
  for (int place = 0; rest != 0; ++place, rest >>= 1) {
    const Point step = step_to(place);
    if (rest % 2 != 0) unite(node, node + step.y * width + step.x);
  }
}

/// The label of the segment whose first floor is `root`. Floors side by side share a segment, so
/// no two segments share a label.
PIXACT_HOST_DEVICE std::uint32_t segment_label(const Plan& plan, std::uint32_t root) {
  const std::uint32_t width = plan.heights.width;
  return root - (root >= width ? width : 0) - (plan.diagonals && root % width > 0 ? 1 : 0);
}

/// The outlines of `level_basins`.
struct Outlining {
  ConstPlane floors;
  Plane picture;
  int sample_bytes;
  BasinStyle::Outline outline;

  template <class T>
  PIXACT_HOST_DEVICE void draw(int x, int y) const {
    using enum BasinStyle::Outline;
    constexpr T kWhite = std::numeric_limits<T>::max();
    const T* row = reinterpret_cast<const T*>(floors.row(y));
    const T* above = reinterpret_cast<const T*>(floors.row(y - (y > 0)));
    const T own = row[x];
    const bool is_outline = ((own != row[x - (x > 0)]) | (own != above[x])) & (outline != none);
    const bool is_white = (outline == white) | ((outline == contrast) & (own <= kWhite / 2));
    const T ink = is_white ? kWhite : 0;
    reinterpret_cast<T*>(picture.row(y))[x] = is_outline ? ink : outline == only ? kWhite : own;
  }
};

void run_on_cpu(const Plan& plan);
void run_on_gpu(const Plan& plan, Stream stream);
void outline_on_cpu(const Outlining& outlining);
void outline_on_gpu(const Outlining& outlining, Stream stream);

}  // namespace pixact::flooding
