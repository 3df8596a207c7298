// A set of numbers in GPU memory that knows the rank of each.
#pragma once

#include <cstdint>
#include <cuda/atomic>

#include "core/cuda/launch.cuh"
#include "core/cuda/warp_sum.cuh"
#include "ops/label/bits.h"

namespace pixact::labelling {

inline constexpr int kBlockThreads = 512;

/// As many as fit. On an H100 that holds all the tiles of a 4K image at once.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
inline constexpr int kBlocksPerMultiprocessor = 4;
#else
inline constexpr int kBlocksPerMultiprocessor = 2;
#endif

struct PrefixSum {
  std::uint32_t before;
  std::uint32_t total;
};

/// Sums over the block's threads. Two calls need a barrier between them.
__device__ __forceinline__ PrefixSum block_prefix_sum(std::uint32_t value) {
  constexpr int kWarps = kBlockThreads / gpu::kWarpSize;
  __shared__ std::uint32_t warp_totals[kWarps];
  const unsigned warp = threadIdx.x / gpu::kWarpSize;
  const std::uint32_t in_warp = gpu::sum_through_lane(value);
  if (threadIdx.x % gpu::kWarpSize == gpu::kWarpSize - 1) warp_totals[warp] = in_warp;
  __syncthreads();
  const std::uint32_t warp_total = warp_totals[threadIdx.x % kWarps];
  const std::uint32_t in_block = gpu::sum_through_lane(warp_total);
  return {__shfl_sync(gpu::kAllLanes, in_block - warp_total, warp) + in_warp - value,
          __shfl_sync(gpu::kAllLanes, in_block, kWarps - 1)};
}

struct RankedBits {
  RankedWord* words;  ///< Their ranks start afresh with each block of `kBlockThreads`.
  /// How many blocks are ranked, which an earlier kernel must clear; then the members before each.
  std::uint32_t* blocks;

  __device__ void start() const { blocks[0] = 0; }

  __device__ RankedWord word(std::uint32_t index) const {
    const RankedWord stored = words[index];
    return {stored.bits, stored.before + blocks[1 + index / kBlockThreads]};
  }

  /// Stores and ranks a word for each thread. The last block to finish ranks the blocks, and writes
  /// the number of members.
  __device__ void rank(std::uint32_t bits, std::uint32_t word_count, int block, int block_count,
                       std::uint32_t* members) const {
    const PrefixSum sum = block_prefix_sum(count_bits(bits));
    const std::uint32_t index = block * kBlockThreads + threadIdx.x;
    if (index < word_count) words[index] = {bits, sum.before};

    bool is_last = false;
    if (threadIdx.x == 0) {
      blocks[1 + block] = sum.total;
      const cuda::atomic_ref<std::uint32_t, cuda::thread_scope_device> ranked(blocks[0]);
      is_last = ranked.fetch_add(1, cuda::memory_order_acq_rel) == block_count - 1;
    }
    if (!__syncthreads_or(is_last)) return;
    std::uint32_t before = 0;
    for (int first = 0; first < block_count; first += kBlockThreads) {
      const int other = first + threadIdx.x;
      const PrefixSum among = block_prefix_sum(other < block_count ? blocks[1 + other] : 0);
      if (other < block_count) blocks[1 + other] = before + among.before;
      before += among.total;
      __syncthreads();
    }
    if (threadIdx.x == 0) *members = before;
  }
};

}  // namespace pixact::labelling
