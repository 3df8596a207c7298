// The order in which floats are added, which both back ends follow.
//
// Number a group's samples in raster order, with zeros for those that the mask leaves out. They are
// added in a balanced binary tree: each level adds the sums whose numbers differ in one bit. The
// levels take the bits in an order that suits vectors and warps:
//
//   1. The samples lie in windows of 128. A block adds its windows pairwise, column by column.
//   2. It folds the 128 columns into one sum: by bits 5 and 6 of their numbers, then by bits 0
//   to 4.
//   3. The sums of up to 256 blocks are added in pairs, which are folded likewise.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <span>

#include "core/portable.h"

namespace pixact::reducing {

inline constexpr int kWindow = 128;
inline constexpr int kFoldedColumns = 32;  ///< What is left of a window after bits 5 and 6.
inline constexpr int kTileWindows = 16;
inline constexpr int kTile = kTileWindows * kWindow;
inline constexpr int kFewestTiles = 4;  ///< In a block.
inline constexpr int kMaxBlocks = 2 * kWindow;

/// The least power of two that makes few enough blocks.
inline std::int64_t tiles_per_block(std::int64_t tiles) {
  return std::bit_ceil<std::uint64_t>(
      std::max<std::int64_t>(divide_up(tiles, kMaxBlocks), kFewestTiles));
}

/// Adds `term(first)` and those after it, neighbours first.
template <int kCount, class Term, class Add = std::plus<>>
PIXACT_HOST_DEVICE auto pairwise(const Term& term, const Add& add = {}, int first = 0) {
  if constexpr (kCount == 1) {
    return term(first);
  } else {
    const auto left = pairwise<kCount / 2>(term, add, first);
    return add(left, pairwise<kCount / 2>(term, add, first + kCount / 2));
  }
}

/// The same sum, of terms that come one by one. It holds a subtotal for each set bit of the count.
template <class Sum>
class PairwiseSum {
 public:
  PIXACT_HOST_DEVICE PairwiseSum() {}  // NOLINT(modernize-use-equals-default): clears no subtotals.

  /// For a term that is added in place: the caller adds it to each of these but the last, in turn,
  /// and leaves the sum in the last.
  [[nodiscard]] std::span<Sum> make_room() {
    return {subtotals_, std::size_t{1} + std::countr_one(count_++)};
  }

  PIXACT_HOST_DEVICE void add(const Sum& next) {
    Sum term = next;
    int level = 0;
    for (std::uint32_t bits = count_++; bits % 2 == 1; bits /= 2) term = subtotals_[level++] + term;
    subtotals_[level] = term;
  }

  [[nodiscard]] PIXACT_HOST_DEVICE bool empty() const { return count_ == 0; }

  /// Returns the total, and starts afresh.
  [[nodiscard]] PIXACT_HOST_DEVICE Sum take() {
    Sum sum{};
    for (int level = 0; count_ != 0; ++level, count_ /= 2) {
      if (count_ % 2 == 1) sum = subtotals_[level] + sum;
    }
    return sum;
  }

 private:
  static constexpr int kLevels = 26;  // Enough for 2^45 samples, which no memory holds.
  union {
    Sum subtotals_[kLevels];
  };
  std::uint32_t count_ = 0;
};

/// A sum for each column of a window, as the CPU holds them.
struct alignas(64) Columns {
  double sums[kWindow];

  friend PIXACT_HOST_DEVICE Columns operator+(const Columns& a, const Columns& b) {
    Columns result;
    for (int i = 0; i < kWindow; ++i) result.sums[i] = a.sums[i] + b.sums[i];
    return result;
  }
};

}  // namespace pixact::reducing
