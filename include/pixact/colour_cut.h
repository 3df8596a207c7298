// Subsampled images of odd size as NPP has them, for the layer that stands in for it. Their chroma
// is cut at the image's edge, and not rounded up.
#pragma once

#include <pixact/api.h>
#include <pixact/colour_view.h>
#include <pixact/gpu.h>

namespace pixact {

/// Like `mix_colours`, between one of these pairs:
///
/// - An interleaved image, and a packed one whose plane has two channels for each pixel. The last
///   pixel of an odd row has only its first chroma sample. In a source, which must be wider than
///   one pixel, it borrows the second from the pair before it.
/// - Two images in planes with the same subsampling, whose chroma planes are rounded down. An odd
///   column or row has only luma, and counts its chroma as 0.
PIXACT_API void mix_cut_colours(const ConstColourView& source, const ColourView& destination,
                                const ColourMix& mix, Stream stream);

}  // namespace pixact
