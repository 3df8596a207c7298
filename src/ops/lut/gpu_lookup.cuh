// The lookup kernel. It is a template over where its tables come from, so that small ones can be
// computed by each block while its first pixels are on their way.
#pragma once

#include "core/cuda/chunks.cuh"
#include "core/cuda/prefetch.cuh"
#include "ops/lut/plan.h"

namespace pixact::gpu {

inline constexpr int kLookupThreads = 256;
inline constexpr int kMostLookupThreads = 1024;

/// Stands for tables that are read where they are.
struct UnstagedTables {};

/// Writes the samples of a chunk that are in the plan's used channels.
template <class Entry, int kCount>
__device__ __noinline__ void store_used_channels(Samples<Entry, kCount> samples, Chunk chunk,
                                                 const lookup::Plan& plan) {
  for_each_sample<kCount, kCount>(
      chunk, plan.channels, [](int channel) { return channel; },
      [&](int i, int channel) {
        if (channel >= plan.used_channels) chunk.valid &= ~(1U << i);
      });
  scatter_samples(samples, chunk.valid,
                  reinterpret_cast<Entry*>(plan.destination.row(chunk.y)) + chunk.first);
}

/// Asks for what `store_results` will read.
template <class Entry>
__device__ __forceinline__ void prefetch_alpha(const Chunk& chunk, const lookup::Plan& plan) {
  if (plan.used_channels < plan.channels && chunk.is_aligned &&
      plan.source.data != plan.destination.data) {
    prefetch(reinterpret_cast<Entry*>(plan.destination.row(chunk.y)) + chunk.first);
  }
}

/// Writes what a chunk of `sources` has become. A kept alpha gets its old value back, which in
/// place is the source's.
template <class Entry, class Index, int kCount>
__device__ __forceinline__ void store_results(Samples<Entry, kCount> results,
                                              const Samples<Index, kCount>& sources,
                                              const Chunk& chunk, const lookup::Plan& plan) {
  std::byte* row = plan.destination.row(chunk.y);
  if (plan.used_channels < plan.channels) {
    const bool has_pixels = kCount >= 4 && chunk.is_aligned && chunk.first % 4 == 0;
    if (plan.channels != 4 || plan.used_channels != 3 || !has_pixels) {
      return store_used_channels(results, chunk, plan);
    }
    Samples<Entry, kCount> old;
    if constexpr (sizeof(Index) == sizeof(Entry)) old = sources;
    if (sizeof(Index) != sizeof(Entry) || plan.source.data != plan.destination.data) {
      old.load(reinterpret_cast<Entry*>(row) + chunk.first);
    }
#pragma unroll
    for (int alpha = 3; alpha < kCount; alpha += 4) results.set(alpha, old[alpha]);
  }
  store_samples(results, chunk, row);
}

template <class Entry, class Index, int kCount>
__device__ __noinline__ Samples<Entry, kCount> look_up_in_place(Samples<Index, kCount> indices,
                                                                Chunk chunk,
                                                                const lookup::Plan& plan) {
  Samples<Entry, kCount> entries{};
  for_each_sample<kCount, kCount>(
      chunk, plan.channels,
      [&](int channel) { return plan.tables[min(channel, plan.used_channels - 1)]; },
      [&](int i, const Series& table) { entries.set(i, table.at<Entry>(indices[i])); });
  return entries;
}

/// A block calls `tables.fetch(plan)` before it asks for pixels, and then `tables.stage(plan,
/// shared)`, which puts the tables of up to four channels one after another. A thread makes aligned
/// chunks of the destination.
template <class Index, class Entry, class Tables>
__global__ void __launch_bounds__(kMostLookupThreads)
    look_up(const __grid_constant__ lookup::Plan plan, const __grid_constant__ Tables tables) {
  constexpr int kCount = kChunkBytes / sizeof(Entry);
  constexpr bool kStages = !std::is_same_v<Tables, UnstagedTables>;
  extern __shared__ uint4 shared_tables[];
  Entry* staged = reinterpret_cast<Entry*>(shared_tables);
  Plane destination = plan.destination;
  destination.width *= plan.channels;
  const unsigned index_mask = (plan.entries - 1) * (sizeof(Index) == 1 ? 0x1010101U : 0x10001U);
  await_previous_kernel();
  if constexpr (kStages) tables.fetch(plan);

  const auto load = [&](const Chunk& chunk) {
    prefetch_alpha<Entry>(chunk, plan);
    return load_samples<Index, kCount>(plan.source.row(chunk.y), destination.width, chunk,
                                       plan.is_palette ? plan.channels : 1);
  };
  const auto stage = [&] {
    if constexpr (kStages) {
      tables.stage(plan, staged);
      __syncthreads();
    }
  };
  const auto use = [&](const Chunk& chunk, const Samples<Index, kCount>& sources) {
    Samples<Index, kCount> indices = sources;
    for (std::uint32_t& word : indices.words) word &= index_mask;
    Samples<Entry, kCount> entries{};
    if constexpr (kStages) {
      const auto table_of = [&](int channel) { return staged + channel * plan.entries; };
      const auto each = [&](int i, const Entry* table) { entries.set(i, table[indices[i]]); };
      if (plan.channels == 1) {
        for_each_sample<kCount, 1>(chunk, 1, table_of, each);
      } else if (plan.channels == 3) {
        for_each_sample<kCount, 3>(chunk, 3, table_of, each);
      } else {
        for_each_sample<kCount, 4>(chunk, plan.channels, table_of, each);
      }
    } else if (plan.channels == 1) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) entries.set(i, plan.tables.own[0].at<Entry>(indices[i]));
    } else {
      entries = look_up_in_place<Entry>(indices, chunk, plan);
    }
    store_results(entries, sources, chunk, plan);
  };
  for_each_chunk<Entry>(destination, blockIdx.x, gridDim.x, load, stage, use);
}

/// Kept channels have room too, since they are looked up like the rest.
inline std::size_t staged_bytes(const lookup::Plan& plan) {
  return plan.table_bytes() / plan.used_channels * plan.channels;
}

inline std::int64_t destination_bytes(const lookup::Plan& plan) {
  return std::int64_t{plan.destination.width} * plan.destination.height * plan.channels *
         plan.entry_bytes;
}

/// Enough blocks to fill the GPU once, since each sets up its tables. Where that is quick, more
/// blocks share the work more evenly.
inline LaunchShape lookup_shape(const lookup::Plan& plan, std::size_t shared_bytes,
                                bool sets_up_quickly = false) {
  const bool is_small = shared_bytes <= (sets_up_quickly ? 4 << 10 : kLookupThreads);
  const int threads = is_small ? kLookupThreads : kMostLookupThreads;
  const std::int64_t rounds = divide_up(destination_bytes(plan), threads * kChunkBytes);
  std::int64_t blocks = current_device().multiprocessors * (kMostLookupThreads / threads);
  if (is_small && sets_up_quickly) {
    constexpr int kMostWaves = 32;
    blocks =
        std::clamp<std::int64_t>(divide_up(rounds, kChunksInFlight), blocks, kMostWaves * blocks);
  }
  return {dim3(std::min(rounds, blocks)), dim3(threads), shared_bytes};
}

template <class Index, class Entry, class Tables>
void launch_lookup(const lookup::Plan& plan, const Tables& tables, Stream stream) {
  const std::size_t shared = std::is_same_v<Tables, UnstagedTables> ? 0 : staged_bytes(plan);
  allow_shared_bytes(look_up<Index, Entry, Tables>, shared);
  constexpr bool kAreGiven = std::is_empty_v<Tables>;  // The others are computed.
  launch(look_up<Index, Entry, Tables>, lookup_shape(plan, shared, kAreGiven), stream, plan,
         tables);
}

}  // namespace pixact::gpu
