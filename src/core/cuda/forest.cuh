// A union-find in global or shared memory, which all threads of a kernel walk and change at once.
#pragma once

#include <cstdint>

namespace pixact::gpu {

/// A node is an index below 2^31, and a root is its own parent. A node with the flag is a root for
/// good, so its entry, which all threads would want, is never read.
///
/// Whatever an entry has held is an ancestor of its node, so a thread may act on a stale one.
struct Forest {
  static constexpr std::uint32_t kFlag = 1U << 31;

  std::uint32_t* parents;

  __device__ std::uint32_t parent_of(std::uint32_t node) const {
    return (node & kFlag) != 0 ? node : *static_cast<volatile std::uint32_t*>(parents + node);
  }

  /// Replaces nodes with their roots, with their loads in flight together. It points each node on
  /// the way at its grandparent, but never replaces what another thread has stored meanwhile.
  template <int kCount>
  __device__ void find_roots(std::uint32_t (&nodes)[kCount]) const {
    std::uint32_t children[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) nodes[i] = parent_of(children[i] = nodes[i]);
    for (bool has_moved = true; has_moved;) {
      std::uint32_t next[kCount];
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        next[i] = nodes[i] == children[i] ? nodes[i] : parent_of(nodes[i]);
      }
      has_moved = false;
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        if (next[i] != nodes[i]) {
          atomicCAS(parents + children[i], nodes[i], next[i]);
          has_moved = true;
        }
        children[i] = nodes[i];
        nodes[i] = next[i];
      }
    }
  }

  __device__ std::uint32_t root_of(std::uint32_t node) const {
    std::uint32_t nodes[]{node};
    find_roots(nodes);
    return nodes[0];
  }

  /// A root with the flag becomes that of both, or else the smaller. Two flagged roots must be
  /// equal.
  __device__ void unite(std::uint32_t a, std::uint32_t b) const {
    for (;;) {
      std::uint32_t roots[]{a, b};
      find_roots(roots);
      a = max(static_cast<int>(roots[0]), static_cast<int>(roots[1]));
      b = min(static_cast<int>(roots[0]), static_cast<int>(roots[1]));
      if (a == b || atomicCAS(parents + a, a, b) == a) return;
    }
  }
};

}  // namespace pixact::gpu
