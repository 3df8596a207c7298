// The histogram kernels. Each block counts in shared memory, and then adds to the result.
//
// A counter has up to 32 copies, side by side. With 32, each lane of a warp stays in its own bank,
// so that noise and a flat image take the same time.
#pragma once

#include "core/cuda/chunks.cuh"
#include "core/cuda/first_block.cuh"
#include "core/cuda/prefetch.cuh"
#include "ops/histogram/plan.h"

namespace pixact::gpu {
namespace {

using namespace counting;

constexpr int kThreads = 1024;
constexpr int kCounterBytes = sizeof(unsigned);

/// Who clears the result before blocks add to it.
enum class Clearing {
  earlier_kernel,
  first_block,
  nobody,  ///< Each count comes from one block, which stores it.
};

/// Finds an integer's bin by one multiplication.
struct Divider {
  int low;
  unsigned span;        ///< Of all bins; 0 for a channel that is not counted.
  unsigned reciprocal;  ///< Of a bin's width, times 2^31 and rounded up.
};

/// A slot is a bin of a channel. If they do not all fit in shared memory, each row of the grid
/// reads the whole image and counts one window of them. If that would take too many, there is no
/// window and they are counted in place.
struct Layout {
  int blocks_per_tile;
  int slots_per_channel;
  int window_slots;
  int copies;
  int slot_bytes;
  Clearing clearing;
  unsigned stream_counter;
  Divider dividers[kMaxOwnChannels];
};

extern __shared__ uint4 shared_memory[];

__device__ unsigned* first_counter() { return reinterpret_cast<unsigned*>(shared_memory); }

/// The shared address of the thread's copy of a slot.
__device__ unsigned counter_address(const Layout& layout, int slot) {
  return __cvta_generic_to_shared(first_counter() + (threadIdx.x & (layout.copies - 1))) +
         slot * layout.slot_bytes;
}

__device__ void add_to_counter(unsigned address, unsigned amount) {
  atomicAdd(static_cast<unsigned*>(__cvta_shared_to_generic(address)), amount);
}

__device__ void clear_counters(const Layout& layout) {
  const int vectors = divide_up(layout.window_slots * layout.copies, 4);
#pragma unroll 1
  for (int i = threadIdx.x; i < vectors; i += kThreads) shared_memory[i] = {};
}

__device__ unsigned total_of(const Layout& layout, int slot) {
  const unsigned* copies = first_counter() + slot * layout.copies;
  if (layout.copies < 4) return copies[0] + (layout.copies == 2 ? copies[1] : 0);
  unsigned sum = 0;
#pragma unroll 4
  for (int i = 0; i < layout.copies; i += 4) {
    const uint4 four =
        *reinterpret_cast<const uint4*>(copies + ((4 * slot + i) & (layout.copies - 1)));
    sum += four.x + four.y + four.z + four.w;
  }
  return sum;
}

__device__ void store_count(const Plan& plan, int tile, int channel, int bin, unsigned count) {
  void* total = plan.count_of(tile, channel, bin);
  if (plan.count_bytes == 4) {
    *static_cast<unsigned*>(total) = count;
  } else {
    *static_cast<unsigned long long*>(total) = count;
  }
}

__device__ void add_count(const Plan& plan, int tile, int channel, int bin, unsigned count) {
  if (count == 0) return;
  void* total = plan.count_of(tile, channel, bin);
  if (plan.count_bytes == 4) {
    atomicAdd(static_cast<unsigned*>(total), count);
  } else {
    atomicAdd(static_cast<unsigned long long*>(total), count);
  }
}

/// A bin's number runs on through the tiles.
__device__ void clear_channel(const Plan& plan, int channel, int first, int step) {
  const int bins = plan.bins_of(channel).count * plan.tile_count;
#pragma unroll 1
  for (int bin = first; bin < bins; bin += step) store_count(plan, 0, channel, bin, 0);
}

__global__ void clear_counts(const __grid_constant__ Plan plan) {
  await_previous_kernel();
  clear_channel(plan, blockIdx.y, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
}

__device__ bool is_first_block() { return blockIdx.x == 0 && blockIdx.y == 0; }

__device__ void clear_if_first(const Plan& plan, const Layout& layout) {
  if (layout.clearing != Clearing::first_block || !is_first_block()) return;
#pragma unroll 1
  for (int c = 0; c < plan.channels; ++c) clear_channel(plan, c, threadIdx.x, kThreads);
  __syncthreads();
  if (threadIdx.x == kThreads - 1) announce_first_block(layout.stream_counter);
}

/// Ends in a barrier.
__device__ void await_clearing(const Layout& layout) {
  if (layout.clearing == Clearing::first_block && !is_first_block() &&
      threadIdx.x == kThreads - 1) {
    await_first_block(layout.stream_counter);
  }
  __syncthreads();
}

/// The block's tile, with its width in samples, and its number among that tile's blocks.
struct Share {
  int tile = 0;
  int block = blockIdx.x;
  ConstPlane source;

  __device__ Share(const Plan& plan, const Layout& layout) : source(plan.source) {
    if (plan.tile_count > 1) {
      tile = blockIdx.x / layout.blocks_per_tile;
      block = blockIdx.x % layout.blocks_per_tile;
      source = plan.source_of(tile);
    }
    source.width *= plan.channels;
  }
};

/// Asks for the tile's first rows, since memory would lie idle while the kernel before this one
/// adds up its results.
template <class T>
__device__ void prefetch_start(const Share& share) {
  constexpr unsigned kLineBytes = 128;
  constexpr unsigned kLinesPerBlock = 256;
  const unsigned lines = share.source.width * sizeof(T) / kLineBytes;
  const unsigned line = share.block * kLinesPerBlock + threadIdx.x;
  if (lines > 0 && threadIdx.x < kLinesPerBlock && line / lines < share.source.height)
    prefetch(share.source.row(line / lines) + line % lines * kLineBytes);
}

template <int kCount>
__device__ __noinline__ unsigned unmasked_samples(const Plan& plan, Chunk chunk) {
  const auto flags = gather_samples<std::uint8_t, kCount>(
      reinterpret_cast<const std::uint8_t*>(plan.mask.row(chunk.y)), chunk, plan.channels);
  unsigned chosen = 0;
#pragma unroll
  for (int i = 0; i < kCount; ++i) chosen |= flags[i] != 0 ? 1U << i : 0;
  return chosen;
}

/// Calls `count(bits, channel)` for each sample that is to be counted, in a loop that takes any
/// chunk.
template <class T, int kCount, class Count>
__device__ __forceinline__ void count_one_by_one(const Plan& plan, const Chunk& chunk,
                                                 Samples<T, kCount> samples, Count count) {
  int channel = first_channel<kCount>(chunk, plan.channels);
  const unsigned chosen =
      plan.mask.data == nullptr ? chunk.valid : unmasked_samples<kCount>(plan, chunk);
#pragma unroll 1
  for (int i = 0; i < kCount; ++i) {
    if ((chosen >> i & 1) != 0) count(samples[0], channel);
    if (++channel == plan.channels) channel = 0;
    samples.drop_first();
  }
}

__device__ __noinline__ int compute_bin(float x, const Bins& bins) { return bin_of(x, bins); }

/// Adds the counts of each value to the result. Values that share a bin are summed first, since
/// additions to one global address take turns.
__device__ void add_values(const Plan& plan, const Layout& layout, int tile,
                           const int* bin_of_value, unsigned* folded) {
#pragma unroll 1
  for (int slot = threadIdx.x; slot < layout.window_slots; slot += kThreads) {
    const int bin = bin_of_value[slot];
    if (bin == kNoBin) continue;
    const bool folds = plan.bins[slot / kByteValues].count < kByteValues;
    atomicAdd(&folded[folds ? slot / kByteValues * kByteValues + bin : slot],
              total_of(layout, slot));
  }
  await_clearing(layout);
#pragma unroll 1
  for (int slot = threadIdx.x; slot < layout.window_slots; slot += kThreads) {
    const bool folds = plan.bins[slot / kByteValues].count < kByteValues;
    add_count(plan, tile, slot / kByteValues, folds ? slot % kByteValues : bin_of_value[slot],
              folded[slot]);
  }
}

/// Counts each value of up to four channels of bytes, and only then puts the values in bins. The
/// channels repeat after kPeriod samples; with 0 nothing is assumed.
template <int kPeriod, bool kMasked>
__global__ void __launch_bounds__(kThreads)
    count_bytes(const __grid_constant__ Plan plan, const __grid_constant__ Layout layout) {
  using Bytes = Samples<std::uint8_t, kChunkBytes>;
  __shared__ int bin_of_value[kMaxOwnChannels * kByteValues];
  __shared__ unsigned folded[kMaxOwnChannels * kByteValues];
  const Share share(plan, layout);
  prefetch_start<std::uint8_t>(share);
  const unsigned counters = counter_address(layout, 0);
  clear_counters(layout);
  await_previous_kernel();
  clear_if_first(plan, layout);

  const auto prepare = [&] {
#pragma unroll 1
    for (int slot = threadIdx.x; slot < layout.window_slots; slot += kThreads) {
      const Bins& bins = plan.bins[slot / kByteValues];
      const int value = ((slot % kByteValues) ^ plan.sign_bit()) - plan.sign_bit();
      bin_of_value[slot] = bins.shift == kNoShift
                               ? compute_bin(value, bins)
                               : shifted_bin(value, bins.whole_low, bins.shift, bins.count);
      folded[slot] = 0;
    }
    __syncthreads();
  };
  struct Loaded {
    Bytes samples;
    Bytes flags;
  };
  const auto load = [&](const Chunk& chunk) {
    Loaded loaded{
        load_aligned_samples<std::uint8_t, kChunkBytes>(share.source.row(chunk.y), chunk)};
    if (kMasked && chunk.is_aligned) {
      loaded.flags =
          load_samples<std::uint8_t, kChunkBytes>(plan.mask.row(chunk.y), plan.mask.width, chunk);
    }
    return loaded;
  };
  const auto first_of = [&](int channel) {
    return counters + channel * kByteValues * layout.slot_bytes;
  };
  const auto use = [&](const Chunk& chunk, const Loaded& loaded) {
    if (kPeriod == 0 || !chunk.is_aligned) {
      return count_one_by_one(plan, chunk, loaded.samples, [&](unsigned value, int channel) {
        add_to_counter(first_of(channel) + value * layout.slot_bytes, 1);
      });
    }
    for_each_sample<kChunkBytes, kPeriod>(
        chunk, plan.channels, first_of, [&](int i, unsigned first) {
          // One instruction picks the byte, scales it and adds it.
          const unsigned address = __dp4a(loaded.samples.words[i / 4],
                                          unsigned{1} * layout.slot_bytes << i % 4 * 8, first);
          add_to_counter(address, kMasked ? min(loaded.flags[i], 1U) : 1);
        });
  };
  for_each_chunk<std::uint8_t>(share.source, share.block, layout.blocks_per_tile, load, prepare,
                               use);
  __syncthreads();
  add_values(plan, layout, share.tile, bin_of_value, folded);
}

__device__ __noinline__ int search_staged(float x, int count, const float* thresholds) {
  return search_bin(x, count, [&](int k) { return thresholds[k]; });
}

/// How a kernel finds bins: by a `Divider`, between thresholds in shared memory, or from scratch.
enum class Locating { divide, thresholds, compute };

/// What that takes for one channel.
struct BinFinder {
  int channel;
  unsigned first_slot;  ///< Counted from the block's window.
  Divider divider;
  Guess guess;
  const float* thresholds;
};

/// Adds the block's window to the result.
__device__ void add_window(const Plan& plan, const Layout& layout, int tile) {
  const int bins = layout.slots_per_channel;
  const int begin = blockIdx.y * layout.window_slots;
  const int end = begin + layout.window_slots;
#pragma unroll 1
  for (int c = begin / bins; c < plan.channels && c * bins < end; ++c) {
    const int last = min(plan.bins_of(c).count, end - c * bins);
#pragma unroll 1
    for (int bin = max(begin - c * bins, 0) + threadIdx.x; bin < last; bin += kThreads) {
      const unsigned total = total_of(layout, c * bins + bin - begin);
      if (layout.clearing == Clearing::nobody) {
        store_count(plan, tile, c, bin, total);
      } else {
        add_count(plan, tile, c, bin, total);
      }
    }
  }
}

/// Finds each sample's bin. T holds the bits of an integer, or with 4 bytes of a float. kPeriod is
/// as for `count_bytes`.
template <class T, Locating kLocating, int kPeriod>
__global__ void __launch_bounds__(kThreads)
    count_bins(const __grid_constant__ Plan plan, const __grid_constant__ Layout layout) {
  constexpr int kCount = kChunkBytes / sizeof(T);
  constexpr bool kStages = kLocating == Locating::thresholds;
  __shared__ Guess guesses[kMaxOwnChannels];
  const int bins = layout.slots_per_channel;
  float* thresholds =
      reinterpret_cast<float*>(first_counter() + round_up(layout.window_slots * layout.copies, 4));
  const Share share(plan, layout);
  prefetch_start<T>(share);
  const unsigned counters = counter_address(layout, 0);
  clear_counters(layout);
  await_previous_kernel();
  clear_if_first(plan, layout);

  const auto prepare = [&] {
#pragma unroll 1
    for (int c = 0; kStages && c < min(plan.channels, kMaxOwnChannels); ++c) {
      if (threadIdx.x == kThreads - 1) {
        guesses[c] = plan.bins[c].count > 0 ? Guess::of(plan.bins[c]) : Guess{};
      }
#pragma unroll 1
      for (int k = threadIdx.x; k <= plan.bins[c].count; k += kThreads) {
        thresholds[c * (bins + 1) + k] = plan.bins[c].threshold(k);
      }
    }
    __syncthreads();
  };
  const int sign = plan.sign_bit();
  const auto finder_of = [&](int channel) {
    const int own = min(channel, kMaxOwnChannels - 1);
    BinFinder finder{.channel = channel,
                     .first_slot = channel * bins - blockIdx.y * layout.window_slots};
    if (kLocating == Locating::divide) finder.divider = layout.dividers[own];
    if (kStages) finder.guess = guesses[own], finder.thresholds = thresholds + own * (bins + 1);
    return finder;
  };
  const auto count = [&](unsigned bits, const BinFinder& finder) {
    const int value = static_cast<int>(bits ^ sign) - sign;
    [[maybe_unused]] const float x =
        sizeof(T) == 4 ? __uint_as_float(bits) : static_cast<float>(value);
    int bin = kNoBin;
    bool is_inside = true;
    if constexpr (kLocating == Locating::divide) {
      const unsigned past_low = value - finder.divider.low;
      is_inside = past_low < finder.divider.span;
      bin = __umulhi(2 * past_low, finder.divider.reciprocal);
    } else if constexpr (kLocating == Locating::compute) {
      bin = compute_bin(x, plan.bins_of(finder.channel));
      if (bin == kNoBin) return;
      if (layout.window_slots == 0) return add_count(plan, share.tile, finder.channel, bin, 1);
    } else {
      if (!(x >= finder.guess.low) | (x >= finder.guess.high)) return;
      const float* own = finder.thresholds;
      bin = finder.guess(x);
      if (!((x >= own[bin]) & (x < own[bin + 1]))) bin = search_staged(x, finder.guess.count, own);
      if (bin == kNoBin) return;
    }
    const unsigned slot = finder.first_slot + bin;
    if (is_inside & (slot < layout.window_slots))
      add_to_counter(counters + slot * layout.slot_bytes, 1);
  };
  const auto load = [&](const Chunk& chunk) {
    return load_aligned_samples<T, kCount>(share.source.row(chunk.y), chunk);
  };
  const auto use = [&](const Chunk& chunk, const Samples<T, kCount>& samples) {
    if (kPeriod == 0 || !chunk.is_aligned) {
      return count_one_by_one(plan, chunk, samples,
                              [&](unsigned bits, int c) { count(bits, finder_of(c)); });
    }
    for_each_sample<kCount, kPeriod>(chunk, plan.channels, finder_of,
                                     [&](int i, const BinFinder& own) { count(samples[i], own); });
  };
  for_each_chunk<T>(share.source, share.block, layout.blocks_per_tile, load, prepare, use);
  await_clearing(layout);
  add_window(plan, layout, share.tile);
}

}  // namespace
}  // namespace pixact::gpu
