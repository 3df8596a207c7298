/// Watershed segmentation: growing regions from markers as water rises in a landscape.
#pragma once

#include <pixact/api.h>
#include <pixact/gpu.h>
#include <pixact/view.h>

#include <cstdint>

namespace pixact {

/// Where water may flow.
struct WatershedOptions {
  /// 4 joins pixels that share an edge, and 8 also those that share a corner.
  int connectivity = 8;
  /// One channel of u8. Its pixels that are 0 are never flooded, and get the label 0.
  ConstView mask{};
};

/// Gives each pixel the label of the marker whose water reaches it first.
///
/// Pixels are flooded in order of height. Of equal heights, the one with the smaller distance to a
/// marker comes first, in whole pixels up to 65535, so that markers share a plateau; and then the
/// first in raster order. NaN is higher than any number.
///
/// A pixel that is flooded joins the region of the earliest of its flooded neighbours, and then
/// those of the others in raster order, except that two regions that hold markers never join. A
/// basin without a marker thus goes whole to the region that it first touches. The regions are the
/// trees of a minimum spanning forest. One that no marker reaches gets the label 0.
///
/// A side may have up to 2^20 pixels, and the image up to 2^31.
///
/// @param source The heights, such as a gradient's size or a negated distance.
/// @param markers One channel of integers: a label on the pixels that start a region, and else 0.
/// @param labels An image of the markers' size and type.
/// @result labels {source.size(), markers.type, 1}
/// @types u8 i8 u16 i16 u32 i32 f32
/// @channels 1
/// @example --markers u8
PIXACT_OPERATION void watershed(ConstView source, ConstView markers, View labels,
                                const WatershedOptions& options = {}, Stream stream = {});

/// How `level_basins` works and draws.
/// @internal
struct BasinStyle {
  /// What becomes of a pixel whose floor differs from that of the pixel to its left or above it.
  enum class Outline : std::int32_t {
    none,
    black,
    white,
    contrast,  ///< Black on the brighter half of the range, and white on the darker.
    only,      ///< Black, and all other pixels white.
  };

  int connectivity = 8;
  Outline outline = Outline::none;
};

/// NPP's watershed, which has no markers, on one channel of u8 or u16 and in place.
///
/// Each pixel takes the height of its floor: the pixel at which it comes to rest if it keeps moving
/// to the first of its lowest neighbours while that is lower.
///
/// Unless `labels` is empty, it receives the segments. A pixel lies in that of its floor, and a
/// floor in that of each neighbour whose floor is as high. A segment's label is the raster index of
/// its first floor, moved up by a pixel and with 8-connectivity also left, within the image.
PIXACT_API void level_basins(View image, View labels, const BasinStyle& style, Stream stream = {});

}  // namespace pixact
