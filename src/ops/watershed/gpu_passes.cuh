// Joining basins on the GPU, by Boruvka's algorithm: in each round, every region without a marker
// joins the one beyond its lowest pass. A round visits only the pixels that still lie on a border.
#pragma once

#include "core/cuda/forest.cuh"
#include "core/cuda/launch.cuh"
#include "ops/watershed/plan.h"

namespace pixact::flooding {

using gpu::kAllLanes;
using gpu::kWarpSize;

inline constexpr int kThreads = 256;
inline constexpr int kWarps = kThreads / kWarpSize;
inline constexpr std::uint32_t kNoPass = ~0U;
static_assert(kMarked == gpu::Forest::kFlag);

/// A patch is a warp's share of the image, with a column for each lane.
inline constexpr int kPatchRows = 8;
inline constexpr int kPatchPixels = kPatchRows * kWarpSize;

/// A pixel of a patch that may be a pass.
struct alignas(2) Candidate {
  std::uint8_t pixel;
  std::uint8_t neighbours;  ///< Those that are earlier, and may lie in a region that it can join.
};

/// Rewrites a patch's candidates from the first.
struct CandidateWriter {
  Candidate* list;
  int count = 0;

  /// The whole warp calls this. Candidates without neighbours are dropped.
  __device__ void add(Candidate candidate) {
    const unsigned kept = __ballot_sync(kAllLanes, candidate.neighbours != 0);
    const unsigned lanes_before = (1U << threadIdx.x % kWarpSize) - 1;
    if (candidate.neighbours != 0) list[count + __popc(kept & lanes_before)] = candidate;
    count += __popc(kept);
  }
};

struct Flood {
  gpu::Forest regions;
  Size size;
  int patches_across;
  int patches;
  // The rest is null if pixels only descend.
  Level* levels = nullptr;
  std::uint32_t* passes = nullptr;  ///< For each root, the later pixel of its lowest pass.
  Candidate* candidates = nullptr;
  int* candidate_counts = nullptr;
  int* live_rounds = nullptr;  ///< The last round that has found a pass, from 1.

  __device__ Candidate* candidates_of(int patch) const {
    return candidates + std::size_t{kPatchPixels} * patch;
  }

  __device__ std::uint32_t node_of(int patch, Candidate candidate) const {
    const std::uint32_t x = patch % patches_across * kWarpSize + candidate.pixel % kWarpSize;
    const std::uint32_t y = patch / patches_across * kPatchRows + candidate.pixel / kWarpSize;
    return y * size.width + x;
  }

  /// The node of the first of some of a pixel's neighbours.
  __device__ std::uint32_t first_neighbour(std::uint32_t node, unsigned neighbours) const {
    const int bit = __ffs(neighbours) - 1;
    const Point step = step_to(bit + (bit >= kOwnPlace));
    return node + step.y * size.width + step.x;
  }

  /// Keeps the earlier of this pass and the one that the region has.
  __device__ void offer(std::uint32_t root, std::uint32_t node, Level level) const {
    if ((root & kMarked) != 0) return;
    std::uint32_t held = *static_cast<volatile std::uint32_t*>(passes + root);
    while (held == kNoPass || level < levels[held] + (node < held ? 1 : 0)) {
      const std::uint32_t found = atomicCAS(passes + root, held, node);
      if (found == held) return;
      held = found;
    }
  }

  /// Offers a pixel to each region for which it is a pass, and points it and its neighbours at
  /// their roots. Returns the neighbours in those regions.
  __device__ unsigned offer_around(std::uint32_t node, unsigned neighbours) const {
    const Level level = levels[node];
    const std::uint32_t own = regions.parents[node] = regions.root_of(node);
    for (unsigned rest = neighbours; rest != 0; rest &= rest - 1) {
      const std::uint32_t neighbour = first_neighbour(node, rest);
      const std::uint32_t other = regions.root_of(neighbour);
      if (other == own || (other & own & kMarked) != 0) {
        neighbours ^= rest & -rest;
      } else {
        regions.parents[neighbour] = other;
        offer(other, node, level);
      }
    }
    if (neighbours != 0) offer(own, node, level);
    return neighbours;
  }

  __device__ bool has_chosen(std::uint32_t root, std::uint32_t node) const {
    return (root & kMarked) == 0 && passes[root] == node;
  }

  /// Joins the regions whose lowest pass is this pixel. Two that have chosen each other have chosen
  /// the same pixel, and the neighbour's stays a root.
  ///
  /// The pixel is no root, but a neighbour may be one that another thread is joining. Its new
  /// parent serves as well, since the choices make no cycles.
  __device__ void join_at(std::uint32_t node, unsigned neighbours) const {
    const std::uint32_t own = regions.parent_of(node);
    if (has_chosen(own, node)) {
      const std::uint32_t first = regions.parent_of(first_neighbour(node, neighbours));
      if (has_chosen(first, node)) passes[first] = kNoPass;
      regions.parents[own] = first;
    }
    for (; neighbours != 0; neighbours &= neighbours - 1) {
      const std::uint32_t other = regions.parent_of(first_neighbour(node, neighbours));
      if (other != own && has_chosen(other, node)) regions.parents[other] = own;
    }
  }

  /// Calls `visit(patch, count)` for each of this warp's patches that has candidates.
  template <class Visit>
  __device__ void for_own_patches(const Visit& visit) const {
    for (int patch = blockIdx.x * kWarps + threadIdx.x / kWarpSize; patch < patches;
         patch += gridDim.x * kWarps) {
      if (const int count = candidate_counts[patch]; count > 0) visit(patch, count);
    }
  }
};

static __global__ void __launch_bounds__(kThreads) find_passes(const Flood flood, const int round) {
  gpu::await_previous_kernel();
  if (*flood.live_rounds < round - 1) return;
  const int lane = threadIdx.x % kWarpSize;
  bool has_found = false;
  flood.for_own_patches([&](int patch, int count) {
    CandidateWriter writer{flood.candidates_of(patch)};
    for (int i = lane; i < round_up(count, kWarpSize); i += kWarpSize) {
      Candidate candidate{};
      if (i < count) {
        candidate = writer.list[i];
        candidate.neighbours =
            flood.offer_around(flood.node_of(patch, candidate), candidate.neighbours);
      }
      __syncwarp();
      writer.add(candidate);
    }
    if (lane == 0) flood.candidate_counts[patch] = writer.count;
    has_found |= writer.count > 0;
  });
  if (__syncthreads_or(has_found) && threadIdx.x == 0) atomicMax(flood.live_rounds, round);
}

static __global__ void __launch_bounds__(kThreads)
    join_regions(const Flood flood, const int round) {
  gpu::await_previous_kernel();
  if (*flood.live_rounds < round) return;
  flood.for_own_patches([&](int patch, int count) {
    for (int i = threadIdx.x % kWarpSize; i < count; i += kWarpSize) {
      const Candidate candidate = flood.candidates_of(patch)[i];
      flood.join_at(flood.node_of(patch, candidate), candidate.neighbours);
    }
  });
}

}  // namespace pixact::flooding
