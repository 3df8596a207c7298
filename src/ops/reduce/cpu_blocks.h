// How the CPU's threads share an image: they tally blocks of it, and the tallies are then merged.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ops/reduce/pieces.h"

namespace pixact::reducing {

inline constexpr double kNanosecondsPerByte = 0.02;

template <class Tally>
using Tallies = std::array<Tally, kMaxGroups>;

/// How a group's items are shared out.
struct Blocks {
  std::int64_t items;
  int tile;
  std::int64_t items_per_block;

  Blocks(const Plan& plan, int tile_items)
      : items(plan.row_items() * plan.first.height),
        tile(tile_items),
        items_per_block(tile * tiles_per_block(divide_up(items, tile))) {}

  [[nodiscard]] std::int64_t count() const { return divide_up(items, items_per_block); }
  [[nodiscard]] std::int64_t begin(std::int64_t block) const { return block * items_per_block; }
  [[nodiscard]] std::int64_t end(std::int64_t block) const {
    return std::min(begin(block + 1), items);
  }
};

inline double nanoseconds_per_block(const Plan& plan, const Blocks& blocks) {
  return kNanosecondsPerByte * blocks.items_per_block * plan.groups * sample_bytes(plan.type);
}

template <class Tally>
Tally total_of(const std::vector<Tallies<Tally>>& tallies, int group) {
  Tally total;
  for (const Tallies<Tally>& each : tallies) total = merge(total, each[group], false);
  return total;
}

// The parts of `run_on_cpu` and of pieces.h that follow tree.h.
void add_floats_on_cpu(const Plan& plan);
void tally_floats_on_cpu(const Plan& plan, PieceTally& tally);
void finish_floats_on_cpu(const Plan& plan, std::span<const PieceTally> tallies,
                          std::int64_t pieces_per_block);

}  // namespace pixact::reducing
