// A sum over an image that no one process holds, with the bits of a single call: each piece is
// tallied where it lies, and the tallies are put together. The Python package uses it for dask.
//
// Pieces of integers may have any shape. A piece of floats is a run of samples in raster order.
// Runs have one length, a power of two from `kTile` up to `block_items`, but for a shorter last.
#pragma once

#include <pixact/api.h>
#include <pixact/view.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "ops/reduce/plan.h"
#include "ops/reduce/tally.h"
#include "ops/reduce/tree.h"

namespace pixact::reducing {

/// The samples in each block of tree.h, for a group of so many.
inline std::int64_t block_items(std::int64_t items) {
  return kTile * tiles_per_block(divide_up(items, kTile));
}

struct PieceTally {
  /// `Columns` without its alignment, which GCC does not give to a temporary that receives a
  /// result.
  using PlainColumns = std::array<double, kWindow>;

  Sums<Int128> integers;
  Sums<double> reals;  ///< Without the sums, which are still in columns.
  PlainColumns sum{};
  PlainColumns squares{};
};
static_assert(alignof(PieceTally) <= alignof(std::max_align_t));

/// A pass over all channels together: any statistic up to `psnr`.
struct Pass {
  Statistic statistic{};
  SampleType type{};
  SampleType result_type = SampleType::f64;  ///< Or i64, for a sum or product that it holds.
  double peak = 0;
  bool relative = false;
  /// The results of the pass before, for `relative` and `recentred_deviation`.
  std::array<double, 2> results{};
};

/// The views are in host memory, and have passed the statistic's checks. `second` and `mask` may be
/// absent.
[[nodiscard]] PIXACT_API PieceTally tally_piece(Pass pass, ConstView source, ConstView second,
                                                ConstView mask);

/// Returns the bytes of the results. For floats the tallies are in order.
[[nodiscard]] PIXACT_API std::array<double, 2> finish_pieces(Pass pass,
                                                             std::span<const PieceTally> tallies,
                                                             std::int64_t pieces_per_block);

void tally_piece_on_cpu(const Plan& plan, PieceTally& tally);
void finish_pieces_on_cpu(const Plan& plan, std::span<const PieceTally> tallies,
                          std::int64_t pieces_per_block);

}  // namespace pixact::reducing
