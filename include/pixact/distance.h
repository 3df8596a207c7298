/// The exact Euclidean distance transform.
///
/// A site is a pixel whose sample is 0, as in SciPy and OpenCV. Distances run between the centres
/// of pixels, and nothing outside the image is a site. They are found in integers and rounded once.
///
/// Of several nearest sites the leftmost counts, and of those the highest. In an image without a
/// site, distances are infinite or their type's largest value, and every site is (-1, -1). A side
/// may have up to 2^20 pixels.
#pragma once

#include <pixact/api.h>
#include <pixact/gpu.h>
#include <pixact/view.h>

#include <cstdint>

namespace pixact {

/// The longest side of a distance transform.
inline constexpr int kMaxDistanceSide = 1 << 20;

/// How distances are written.
enum class DistanceFormat : std::int32_t {
  float32,  ///< As f32.
  float64,  ///< As f64.
  whole,    ///< As u16, rounded down and saturated.
  squared,  ///< Their squares as u32, saturated.
};

[[nodiscard]] constexpr SampleType distance_type(DistanceFormat format) {
  return format == DistanceFormat::float32   ? SampleType::f32
         : format == DistanceFormat::float64 ? SampleType::f64
         : format == DistanceFormat::whole   ? SampleType::u16
                                             : SampleType::u32;
}

/// Conventions in which other libraries differ, for layers that stand in for them.
/// @internal
struct DistanceConventions {
  /// The range of a site's sample. Both ends fit the source's type.
  double lowest_site = 0;
  double highest_site = 0;
  /// Receives each pixel's position less its site's, as two i16, or their sizes as two u16.
  View offsets{};
  /// Of two nearest sites in one column, the lower counts.
  bool prefers_lower = false;
};

/// Which pixels are sites, and how distances are written.
struct DistanceOptions {
  /// The type and the rounding of the distances.
  DistanceFormat format = DistanceFormat::float32;
  /// Makes sites of the pixels that are not 0.
  bool invert = false;
  /// @internal
  DistanceConventions conventions{};
};

/// Finds each pixel's distance to the nearest pixel that is 0.
///
/// @param source One channel. A boolean mask is u8.
/// @param distances One channel of the format's type, the size of the source.
/// @result distances {source.size(), distance_type(options.format), 1}
/// @types u8 i8 u16 i16 u32 i32 u64 i64 f32 f64
/// @channels 1
/// @example
PIXACT_OPERATION void distance_transform(ConstView source, View distances,
                                         const DistanceOptions& options = {}, Stream stream = {});

/// Finds each pixel's nearest pixel that is 0, and the distance to it.
///
/// From C and C++, either result may be an empty view, and `sites` may be i16 if no side passes
/// 32767.
///
/// @param source One channel. A boolean mask is u8.
/// @param sites Two channels of i32, the size of the source: the x and the y of the site.
/// @param distances As from `distance_transform`.
/// @result sites {source.size(), SampleType::i32, 2}
/// @result distances {source.size(), distance_type(options.format), 1}
/// @types u8 i8 u16 i16 u32 i32 u64 i64 f32 f64
/// @channels 1
/// @example
PIXACT_OPERATION void nearest_sites(ConstView source, View sites, View distances,
                                    const DistanceOptions& options = {}, Stream stream = {});

}  // namespace pixact
