/// Rank filters: each destination sample is one of the source's samples in a window around it.
///
/// **Windows.** A window of n pixels starts n / 2 pixels, rounded down, before its own pixel. A
/// side may have up to 8191 pixels, and may be longer than the image.
///
/// **Values.** Samples are only compared and copied, so every type is exact. -0 is below +0. A
/// minimum or a maximum is NaN if its window holds one. A median counts NaN as above infinity.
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

namespace pixact {

/// The most pixels in a median's window, which 255x255 is within.
inline constexpr int kMaxMedianArea = 65535;

/// Replaces each sample with the median of a window around it.
///
/// Of an even number of samples it takes the upper of the middle two. The window may have up to
/// 65535 pixels. The work for an 8-bit sample depends little on its size.
///
/// @param source The image to filter.
/// @param destination The result.
/// @param window The window's size.
/// @without extent
/// @types u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64
/// @example --window 5x5
PIXACT_OPERATION void median_filter(ConstView source, View destination, Size window,
                                    const FilterOptions& options = {}, Stream stream = {});

/// Like `median_filter`, but of an even number of samples it takes the mean of the middle two, as
/// `combine` computes it. Integers are rounded toward zero.
PIXACT_API void mean_median_filter(ConstView source, View destination, Size window,
                                   const FilterOptions& options = {}, Stream stream = {});

/// Replaces each sample with the lowest of a window around it.
///
/// @param source The image to filter.
/// @param destination The result.
/// @param window The window's size.
/// @without extent
/// @types u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64
/// @example --window 7x4
PIXACT_OPERATION void minimum_filter(ConstView source, View destination, Size window,
                                     const FilterOptions& options = {}, Stream stream = {});

/// Replaces each sample with the highest of a window around it.
///
/// @param source The image to filter.
/// @param destination The result.
/// @param window The window's size.
/// @without extent
/// @types u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64
/// @example --window 40x90
PIXACT_OPERATION void maximum_filter(ConstView source, View destination, Size window,
                                     const FilterOptions& options = {}, Stream stream = {});

}  // namespace pixact
