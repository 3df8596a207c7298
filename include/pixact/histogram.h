/// Histograms.
#pragma once

#include <pixact/api.h>
#include <pixact/gpu.h>
#include <pixact/view.h>

#include <span>
#include <vector>

namespace pixact {

inline constexpr int kMaxBins = 1 << 24;

/// The bins of a histogram, and the pixels that are counted.
struct HistogramOptions {
  /// The number of even bins; by default 65536 for a whole 16-bit range, and otherwise 256.
  int bins = 0;
  /// The low and high end of the even bins; by default an integer type's whole range, or 0 to 1.
  Values range{};
  /// Two or more edges in rising order, in place of even bins.
  Values edges{};
  /// Whether a sample on the last edge is left out, as in OpenCV and NPP.
  bool exclude_high = false;
  /// One channel of u8, the size of the source; pixels where it is 0 are not counted.
  ConstView mask{};
};

/// A row of i64 with a pixel for each bin. Throws if the options are wrong.
[[nodiscard]] PIXACT_API Shape histogram_shape(const ConstView& source,
                                               const HistogramOptions& options = {});

/// The edges of those bins, one more than there are bins.
[[nodiscard]] PIXACT_API std::vector<double> histogram_edges(const ConstView& source,
                                                             const HistogramOptions& options = {});

/// Counts the samples of each channel that fall in each bin.
///
/// Bin k holds the samples x with edge[k] <= x < edge[k + 1], compared exactly, and the last bin
/// also those on its upper edge. Other samples, and NaNs, are not counted. Even bins have the edges
/// low + k * (high - low) / bins, computed in double. An integer type's whole range runs from its
/// lowest value to one past its highest. There are at most 2^24 bins.
///
/// @param source The image to read.
/// @param counts One row with a pixel for each bin and the source's channels: i64 or u64, or i32 or
/// u32 if that can hold the number of pixels.
/// @result counts histogram_shape(source, options)
/// @rows counts
/// @types u8 i8 u16 i16 f32 f64
/// @command histogram
/// @example --bins 37 --range -100,400 --mask u8
PIXACT_OPERATION void histogram(ConstView source, View counts, const HistogramOptions& options = {},
                                Stream stream = {});

/// The histogram of one channel.
struct ChannelHistogram {
  View counts{};  ///< One row of one channel, with a pixel for each bin.
  /// One row of i32, f32 or f64 in rising order, a pixel longer than `counts`. On a GPU their order
  /// is not checked, and the counts mean nothing if it is wrong.
  ConstView edges{};
  double low = 0;  ///< Without `edges`, the ends of the even bins.
  double high = 0;
};

/// Like `histogram` with `exclude_high`, for up to four leading channels that each have bins and
/// counts of their own. Edges stay in the image's memory, so a kernel may have just written them.
PIXACT_API void histogram_channels(ConstView source, std::span<const ChannelHistogram> channels,
                                   Stream stream = {});

}  // namespace pixact
