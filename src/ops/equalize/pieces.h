// Equalising an image that lies in pieces, on the CPU, with the bits of a single call. It is
// exported for pixact.dask, and is not part of the public API.
#pragma once

#include <pixact/api.h>
#include <pixact/view.h>

namespace pixact::equalizing {

/// A row of i64 with a pixel for each level.
PIXACT_API Shape shape_of_counts(const ConstView& piece);

/// Counts the levels of a piece's luma. The pieces' counts add up to the whole's.
PIXACT_API void count_piece(ConstView piece, View counts);

PIXACT_API void equalize_piece(ConstView piece, Size whole, ConstView counts_of_whole,
                               View destination);

}  // namespace pixact::equalizing
