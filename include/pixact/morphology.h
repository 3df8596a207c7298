/// Morphology: the lowest or highest samples under a structuring element, and their combinations.
///
/// **Elements.** An element is a set of offsets d in a window, whose pixel n / 2, rounded down, is
/// the offset 0 on each axis. Each offset has a height h(d), which is 0 unless `heights` is given.
/// A rectangle's sides may have up to 8191 pixels, and any other element's up to 1023.
///
/// **Values.** Without heights, samples are only compared and copied. Integer sums and differences
/// saturate. -0 is below +0, and a NaN under the element gives NaN. Eroding with an empty footprint
/// gives the type's highest value, and dilating its lowest. Each step of an opening or a closing
/// has the border around its own input.
///
/// Source and destination have the same size, type and channel count, and may overlap. Nothing
/// outside the views is read or written, so the border starts at the source view's edge.
/// `Border::keep` acts as `replicate`.
/// @channelwise
#pragma once

#include <pixact/api.h>
#include <pixact/filter.h>
#include <pixact/gpu.h>
#include <pixact/view.h>

#include <cstdint>
#include <optional>

namespace pixact {

/// The longest side of an element that is not a flat rectangle.
inline constexpr int kMaxElementSide = 1023;

/// Which pixels of a window make up a structuring element. All but a rectangle need odd sides.
enum class ElementShape : std::int32_t {
  rectangle,  ///< All of them.
  ellipse,    ///< Those in the ellipse through the middle pixel of each side: a disc, if square.
  diamond,    ///< Those in the rhombus through the middle pixel of each side.
  cross,      ///< The middle row and the middle column.
};

/// Conventions in which other libraries differ, for layers that stand in for them.
/// @internal
struct MorphologyConventions {
  /// A second step sees the first one's result, of the destination's size, as a whole image.
  FilterConventions region{};
  /// The window's pixel that is the offset 0. It may lie outside.
  std::optional<Point> anchor{};
  /// Both erosion and dilation compare source(p + d) + h(d).
  bool shares_element = false;
  /// Differences of 8- and 16-bit integers wrap around.
  bool wraps = false;
};

/// The structuring element, and how edges and channels are treated.
struct MorphologyOptions {
  /// The element's size. By default that of the footprint or the heights, or else 3x3.
  Size window{};
  /// The element's pixels, if there is no footprint.
  ElementShape element = ElementShape::rectangle;
  /// Any element: one channel of u8, in which non-zero counts. It may be in host memory even if
  /// the images are on a GPU.
  ConstView footprint{};
  /// A height for each pixel of the window: one channel of i32, f32 or f64, in the images' memory
  /// or the host's. For f32, f64, and 8- and 16-bit integers, which round them to nearest.
  ConstView heights{};
  /// What lies outside the source.
  Border border = Border::reflect;
  /// The value outside the source with the constant border: one number, or one for each channel.
  Values fill = 0;
  /// Channels of the destination that are left untouched.
  ChannelSet keep_channels = 0;
  /// @internal
  MorphologyConventions conventions{};
};

/// Shrinks bright shapes: each pixel p becomes the lowest source(p + d) - h(d) of the element.
///
/// @param source The image to read.
/// @param destination The result.
/// @types u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64
/// @example --window 7x5 --element ellipse
PIXACT_OPERATION void erode(ConstView source, View destination,
                            const MorphologyOptions& options = {}, Stream stream = {});

/// Grows bright shapes: each pixel p becomes the highest source(p - d) + h(d) of the element.
///
/// A single bright pixel so becomes a copy of the element, the right way round.
///
/// @param source The image to read.
/// @param destination The result.
/// @types u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64
/// @example --window 3x3
PIXACT_OPERATION void dilate(ConstView source, View destination,
                             const MorphologyOptions& options = {}, Stream stream = {});

/// Removes bright details that the element does not fit in: erodes, and then dilates.
///
/// @param source The image to read.
/// @param destination The result.
/// @types u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64
/// @example --window 5x9
PIXACT_OPERATION void opening(ConstView source, View destination,
                              const MorphologyOptions& options = {}, Stream stream = {});

/// Fills dark gaps that the element does not fit in: dilates, and then erodes.
///
/// @param source The image to read.
/// @param destination The result.
/// @types u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64
/// @example --window 5x5 --element diamond
PIXACT_OPERATION void closing(ConstView source, View destination,
                              const MorphologyOptions& options = {}, Stream stream = {});

/// Outlines shapes: the dilation less the erosion.
///
/// @param source The image to read.
/// @param destination The result.
/// @types u8 i8 u16 i16 u32 i32 f16 f32 f64
/// @example --window 3x3 --element cross
/// @keeps_alpha
PIXACT_OPERATION void morphological_gradient(ConstView source, View destination,
                                             const MorphologyOptions& options = {},
                                             Stream stream = {});

/// Keeps the bright details that the element does not fit in: the source less its opening.
///
/// @param source The image to read.
/// @param destination The result.
/// @types u8 i8 u16 i16 u32 i32 f16 f32 f64
/// @example --window 15x15
/// @keeps_alpha
PIXACT_OPERATION void top_hat(ConstView source, View destination,
                              const MorphologyOptions& options = {}, Stream stream = {});

/// Keeps the dark details that the element does not fit in: the closing less the source.
///
/// @param source The image to read.
/// @param destination The result.
/// @types u8 i8 u16 i16 u32 i32 f16 f32 f64
/// @example --window 9x9
/// @keeps_alpha
PIXACT_OPERATION void black_hat(ConstView source, View destination,
                                const MorphologyOptions& options = {}, Stream stream = {});

}  // namespace pixact
