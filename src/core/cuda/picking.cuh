// Rearranging the samples of a run of pixels. A block stages the run in shared memory, and each
// thread picks the samples of aligned words of the result from it. No byte outside a run is
// touched.
#pragma once

#include <algorithm>
#include <cstddef>

#include "core/cuda/settled.cuh"
#include "core/cuda/tile.cuh"
#include "core/sample.h"

namespace pixact::gpu {

/// Whole warps, whose words hold whole pixels of up to four channels.
inline constexpr int kPickingThreads = 96;

template <class T>
using PickedWord = Bits<std::max<int>(sizeof(T), 4)>;

/// A staged byte keeps its place in a line. Otherwise copies fetch some sectors twice.
inline constexpr int kLineBytes = 128;

/// The block's dynamic shared memory.
__device__ __forceinline__ std::byte* staging_memory() {
  extern __shared__ __align__(kLineBytes) std::byte staged_lines[];
  return staged_lines;
}

/// The shared memory that a run of so many bytes takes.
inline int staged_bytes(int bytes) { return round_up(bytes, kLineBytes) + kLineBytes; }

/// The pixels in a block's run, of an image whose widest pixels have so many bytes. Longer runs
/// share a thread's set-up, but a small image needs the threads.
inline int run_pixels(int width, int height, int pixel_bytes, int most_bytes) {
  constexpr int kBlocksToFill = 8;  // For each multiprocessor.
  constexpr int kLeastBytes = 1 << 10;
  const std::int64_t share = std::int64_t{width} * height * pixel_bytes /
                             (kBlocksToFill * current_device().multiprocessors);
  const int longest = std::clamp<std::int64_t>(share, kLeastBytes, most_bytes) / pixel_bytes;
  return round_up(divide_up(width, divide_up(width, longest)), 32);  // Whole sectors.
}

/// Starts to copy a run to the room at that offset; `await_block_load` finishes. Returns the offset
/// of its first byte.
__device__ __forceinline__ int stage_run(const std::byte* run, int bytes, std::byte* shared,
                                         int room) {
  const int start = room + reinterpret_cast<std::uintptr_t>(run) % kLineBytes;
  const int head = min(-misalignment(run) & (kChunkBytes - 1), bytes);
  const int tail = head + ((bytes - head) & -kChunkBytes);
#pragma unroll 1
  for (int x = head + threadIdx.x * kChunkBytes; x < tail; x += kPickingThreads * kChunkBytes) {
    __pipeline_memcpy_async(shared + start + x, run + x, kChunkBytes);
  }
  const int loose = threadIdx.x < head ? threadIdx.x : threadIdx.x - head + tail;
  if (loose < bytes) shared[start + loose] = run[loose];
  return start;
}

/// Where a channel of the result comes from, in bytes of shared memory.
struct Pick {
  int first;
  int step;  ///< From one pixel to the next.
};

/// Writes a run of pixels of 1 to 4 channels, each from `pick_of(channel)`. A thread's words all
/// start with the same channel, so its picks are worked out once.
template <class T, class PickOf>
__device__ __forceinline__ void write_picked(std::byte* run, int pixels, int channels,
                                             const std::byte* shared, const PickOf& pick_of) {
  using Word = PickedWord<T>;
  constexpr int kCount = sizeof(Word) / sizeof(T);
  constexpr int kRound = kPickingThreads * kCount;
  const auto pixel_of = [&](int sample) {
    return channels == 3 ? static_cast<int>(sample / 3U) : sample >> channels / 2;
  };
  const auto sample_at = [&](int offset) { return *reinterpret_cast<const T*>(shared + offset); };
  const int samples = pixels * channels;
  const int head = min(static_cast<int>(-misalignment(run) % sizeof(Word) / sizeof(T)), samples);
  const int words = static_cast<unsigned>(samples - head) / kCount;

  int offsets[kCount];
  int steps[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    const int sample = head + threadIdx.x * kCount + i;
    const int pixel = pixel_of(sample);
    const Pick pick = pick_of(sample - pixel * channels);
    offsets[i] = pick.first + pixel * pick.step;
    steps[i] = pixel_of(kRound) * pick.step;
  }
  Word* to = settled(reinterpret_cast<Word*>(run + head * sizeof(T)) + threadIdx.x);
#pragma unroll 4
  for (int w = threadIdx.x; w < words; w += kPickingThreads, to += kPickingThreads) {
    Word word = 0;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      word += Word{sample_at(offsets[i])} << 8 * sizeof(T) * i;
      offsets[i] += steps[i];
    }
    *to = word;
  }

  const int loose = threadIdx.x < head ? threadIdx.x : threadIdx.x + words * kCount;
  if (kCount > 1 && loose < samples) {
    const int pixel = pixel_of(loose);
    const Pick pick = pick_of(loose - pixel * channels);
    reinterpret_cast<T*>(run)[loose] = sample_at(pick.first + pixel * pick.step);
  }
}

}  // namespace pixact::gpu
