/// Filling and copying.
#pragma once

#include <pixact/api.h>
#include <pixact/gpu.h>
#include <pixact/image.h>
#include <pixact/view.h>

namespace pixact {

/// Which samples are written. The others keep their values.
struct Selection {
  /// One channel of u8, the size of the destination; pixels where it is 0 are left untouched.
  ConstView mask{};
  /// Channels that are left untouched.
  ChannelSet keep_channels = 0;
};

/// Sets pixels to a value.
///
/// For an integer type the value is rounded to nearest, ties to even, and must then lie in the
/// type's range.
///
/// @param destination The image to change.
/// @param value One number, or one for each channel.
/// @types u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64
/// @example --value 77
PIXACT_OPERATION void fill(View destination, const Values& value, const Selection& selection = {},
                           Stream stream = {});

/// Copies pixels, bit for bit, within or between kinds of memory.
///
/// A copy between ordinary host memory and a GPU waits for the stream, so the host memory can be
/// used as soon as it returns, and takes no selection.
///
/// @param source The image to read.
/// @param destination An image of the same size, type and channel count.
/// @types u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64
/// @example
PIXACT_OPERATION void copy(ConstView source, View destination, const Selection& selection = {},
                           Stream stream = {});

/// Returns a copy of an image in the given memory.
[[nodiscard]] PIXACT_API Image clone(ConstView source, Memory memory, int gpu = kCurrentGpu,
                                     Stream stream = {});

}  // namespace pixact
