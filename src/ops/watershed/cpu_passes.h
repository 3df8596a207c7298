// The forest of a watershed on the CPU, and the passes at which its basins join.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "ops/watershed/plan.h"

namespace pixact::flooding {

/// Set in the root of a strip's region that other strips can reach.
inline constexpr std::uint32_t kOnRim = 1U << 30;

/// A union-find whose roots may carry `kFlags`. Threads may look for roots at once, since all that
/// they store is a root.
template <std::uint32_t kFlags>
struct Forest {
  std::uint32_t* parents;

  [[nodiscard]] std::uint32_t parent_of(std::uint32_t node) const {
    return std::atomic_ref(parents[node & ~kFlags]).load(std::memory_order_relaxed);
  }
  void set_parent(std::uint32_t node, std::uint32_t parent) const {
    std::atomic_ref(parents[node & ~kFlags]).store(parent, std::memory_order_relaxed);
  }

  void prefetch(std::uint32_t node) const { __builtin_prefetch(parents + (node & ~kFlags)); }

  /// Also points the node, and all on its way, at the root.
  std::uint32_t root_of(std::uint32_t node) const {
    std::uint32_t parent = parent_of(node);
    std::uint32_t root = parent_of(parent);
    if (parent_of(root) == root) {  // Most walks are short, and this way do not branch on how.
      set_parent(node, root);
      return root;
    }
    for (std::uint32_t next; (next = parent_of(root)) != root;) root = next;
    for (; parent != root; node = std::exchange(parent, parent_of(parent))) set_parent(node, root);
    return root;
  }

  /// The smaller root, which has no flag, becomes that of both. Threads may unite at once, but not
  /// while one calls `root_of`.
  void unite(std::uint32_t a, std::uint32_t b) const {
    const auto climb = [&](std::uint32_t node) {
      for (std::uint32_t parent; (parent = parent_of(node)) != node; node = parent) {
        if (const std::uint32_t next = parent_of(parent); next != parent) set_parent(node, next);
      }
      return node;
    };
    while ((a = climb(a)) != (b = climb(b))) {
      std::uint32_t late = std::max(a, b);
      if (std::atomic_ref(parents[late]).compare_exchange_weak(late, std::min(a, b))) return;
    }
  }
};

using ImageForest = Forest<kMarked>;
using StripForest = Forest<kMarked | kOnRim>;

/// Where a pixel of one basin meets an earlier one of another.
struct Pass {
  Level level;
  std::uint64_t basins;  ///< A root in each half.

  [[nodiscard]] std::uint32_t first() const { return basins >> 32; }
  [[nodiscard]] std::uint32_t second() const { return static_cast<std::uint32_t>(basins); }
};

/// Collects passes in raster order. Only the lowest between two basins matters, so it drops most
/// of the others.
class PassList {
 public:
  void make_room(std::size_t more) {
    if (count_ + more > passes_.size()) passes_.resize(2 * (count_ + more));
  }

  /// It does not branch, since no outcome can be predicted.
  void add(Level level, std::uint32_t a, std::uint32_t b) {
    const std::uint64_t pair = std::uint64_t{std::min(a, b)} << 32 | std::max(a, b);
    std::uint32_t& recent = recent_[pair * 0x9e3779b97f4a7c15 >> (64 - kRecentBits)];
    const std::uint32_t index = recent;
    Pass& other = passes_[index];
    const bool is_known = other.basins == pair;
    const bool is_lower = level < other.level;
    other.level |= kDropped * (is_known & is_lower);
    passes_[count_] = {level, pair};
    const std::size_t is_kept = !is_known | is_lower;
    recent = index + (count_ - index) * is_kept;
    count_ += is_kept;
  }

  /// Leaves the list empty. The passes last until it is next used.
  [[nodiscard]] std::span<Pass> take() {
    std::size_t kept = 1;
    for (std::size_t i = 1; i < count_; ++i) {
      passes_[kept] = passes_[i];
      kept += passes_[i].level < kDropped;
    }
    recent_.fill(0);
    count_ = 1;
    return {passes_.data() + 1, kept - 1};
  }

 private:
  static constexpr int kRecentBits = 12;
  static constexpr Level kDropped = Level{1} << 63;

  std::array<std::uint32_t, 1 << kRecentBits> recent_{};  ///< Indices, by a hash of the basins.
  std::vector<Pass> passes_{Pass{}};                      ///< The first matches no pair.
  std::size_t count_ = 1;
};

/// Joins basins at their passes, lowest first, as in Kruskal's algorithm. It keeps its memory.
class Joiner {
 public:
  /// Joins each of a strip's regions that has no flag, and leaves each basin's parent a root.
  /// Returns the passes between the others, with `offset` added to their nodes.
  std::vector<Pass> join_within(StripForest forest, std::span<Pass> passes, std::uint32_t offset);

  /// Takes what the strips have returned, from the top.
  void join_across(ImageForest forest, std::span<Pass> passes);

 private:
  /// Keeps equal levels in order.
  std::span<Pass> sort(std::span<Pass> passes);

  std::vector<Pass> spare_;
  PassList open_;
};

/// A strip's root, as a node of the image.
inline std::uint32_t in_image(std::uint32_t root, std::uint32_t offset) {
  return (root & ~kOnRim) + offset;
}

}  // namespace pixact::flooding
