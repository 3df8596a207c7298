// A rectangle of the source and its border as reals in shared memory, and reals back to samples.
//
// A thread makes four neighbouring results, so that it can store them as one word. A tile's row is
// therefore dealt out to four quarters, which puts a warp's loads in different banks.
#pragma once

#include <bit>

#include "ops/convolve/gpu_math.cuh"
#include "ops/filter/gpu_tile.cuh"

namespace pixact::gpu::real_tiles {

using namespace convolving;
using namespace convolution_math;
using stencils::bordered_sample;

inline constexpr int kQuad = 4;
/// The results in a row of a block: samples, or pixels if their channels are compared.
inline constexpr int kTileWidth = kQuad * kWarpSize;
/// The samples that a thread loads together.
inline constexpr int kChunk = 2 * kQuad;
/// Every GPU grants this much unasked.
inline constexpr int kMostSharedBytes = 47 << 10;

/// For rows of this many samples, wherever in a chunk they start.
PIXACT_HOST_DEVICE int pitch_for(int samples) { return round_up(samples + kChunk - 1, kChunk); }

template <class T, class Word>
LANE_FN RealFor<T> real_from(Word bits) {
  return to_real(std::bit_cast<T>(static_cast<Bits<sizeof(T)>>(bits)));
}

/// For a block of kThreads threads in one dimension.
template <class Real, int kThreads>
class RealTile {
 public:
  __device__ RealTile(const Stencil& stencil, Real* shared, int pitch)
      : stencil_(stencil), shared_(shared), pitch_(pitch) {}

  /// Replaces the tile with a rectangle of samples, which counts from the stencil's corner. Every
  /// thread of the block calls it; it is a barrier before and after.
  __device__ __forceinline__ void load(const Rect& part) {
    __syncthreads();
    visit_type_within<Real>(stencil_.type, [&]<class T>(T /*sample*/) { load_as<T>(part); });
    __syncthreads();
  }

  /// Where sample x of the rectangle's row y is. The one kQuad samples further on is next to it.
  [[nodiscard]] __device__ const Real* at(int x, int y) const { return place(x + skew_, y); }

 private:
  __device__ Real* place(unsigned column, int y) const {
    return shared_ + y * pitch_ + column % kQuad * (pitch_ / kQuad) + column / kQuad;
  }

  /// The tile's columns start at a chunk that is aligned in the source's first row.
  template <class T>
  __device__ __forceinline__ void load_as(const Rect& part) {
    const int start = stencil_.corner.x * stencil_.channels + part.x;
    skew_ = (reinterpret_cast<std::uintptr_t>(stencil_.source.data) / sizeof(T) + start) % kChunk;
    const int origin = start - skew_;
    const int end = skew_ + part.width;
    // The whole chunks that lie in the source's rows.
    const int inner_begin = round_up(min(max(-origin, 0), end), kChunk);
    const int inner_end =
        max(inner_begin, min(end + kChunk - 1, stencil_.source_samples() - origin) & -kChunk);
    load_chunks<T>(origin, part.y, {inner_begin, 0, inner_end - inner_begin, part.height});

    const int before = max(min(inner_begin, end) - skew_, 0);
    const int after = max(inner_end, skew_);
    const int columns = before + max(end - after, 0);
    for (int i = threadIdx.x; i < columns * part.height; i += kThreads) {
      const int y = i / columns;
      const int x = i % columns < before ? skew_ + i % columns : after + i % columns - before;
      *place(x, y) =
          real_from<T>(bordered_sample<Bits<sizeof(T)>>(stencil_, part.x + x - skew_, part.y + y));
    }
  }

  template <class T>
  __device__ __forceinline__ void load_chunks(int origin, int top, const Rect& inner) const {
    using Sample = Bits<sizeof(T)>;
    constexpr int kInFlight = sizeof(T) == 1 ? 3 : sizeof(T) == 8 ? 1 : 2;
    const unsigned per_row = inner.width / kChunk;
    const unsigned count = per_row * inner.height;
#pragma unroll 1
    for (unsigned first = threadIdx.x; first < count; first += kInFlight * kThreads) {
      Samples<Sample, kChunk> chunks[kInFlight];
      Point places[kInFlight];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const unsigned index = first + i * kThreads;
        if (index >= count) break;
        places[i] = {inner.x + static_cast<int>(index % per_row) * kChunk,
                     static_cast<int>(index / per_row)};
        const int row = stencil_.row_at(top + places[i].y);
        const Chunk chunk{row, origin + places[i].x, kAllSamples<kChunk>};
        chunks[i] = row == kFillIndex
                        ? fill_chunk<Sample>(stencil_, chunk.first)
                        : load_samples<Sample, kChunk>(stencil_.source.row(row),
                                                       stencil_.source_samples(), chunk);
      }
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        if (first + i * kThreads < count) put_chunk<T>(chunks[i], places[i]);
      }
    }
  }

  template <class Sample>
  static __device__ __noinline__ Samples<Sample, kChunk> fill_chunk(const Stencil& stencil,
                                                                    int first) {
    Samples<Sample, kChunk> samples{};
#pragma unroll
    for (int i = 0; i < kChunk; ++i) {
      samples.set(i, stencil.fill.sample<Sample>((first + i) % stencil.channels));
    }
    return samples;
  }

  template <class T>
  __device__ __forceinline__ void put_chunk(const Samples<Bits<sizeof(T)>, kChunk>& samples,
                                            Point where) const {
    struct alignas(2 * sizeof(Real)) Pair {
      Real first, second;
    };
    const auto real = [&](int i) -> Real {
      if constexpr (sizeof(T) < 4) {
        return sample_in<T>(samples.words[i * sizeof(T) / 4], i * sizeof(T) % 4);
      } else {
        return real_from<T>(samples[i]);
      }
    };
    Real* to = shared_ + where.y * pitch_ + where.x / kQuad;
#pragma unroll
    for (int i = 0; i < kQuad; ++i) {
      *reinterpret_cast<Pair*>(to + i * (pitch_ / kQuad)) = {real(i), real(i + kQuad)};
    }
  }

  const Stencil& stencil_;
  Real* shared_;
  int pitch_;
  int skew_ = 0;
};

/// Which of the four samples from x on are in the row and not kept.
__device__ __forceinline__ unsigned written_samples(const Target& target, int x) {
  unsigned written = chunk_at<kQuad>(x, 0, target.image.width * target.channels).valid;
  if (target.keep_channels == 0) return written;
  for (int i = 0, channel = x % target.channels; i < kQuad; ++i) {
    if (has_channel(target.keep_channels, channel)) written &= ~(1U << i);
    if (++channel == target.channels) channel = 0;
  }
  return written;
}

/// Finishes and writes four samples from x on, in each of some rows from `top` on.
template <class Real, int kCount>
__device__ __forceinline__ void store_quads(const Target& target, int x, int top,
                                            Real (&values)[kCount]) {
  const unsigned written = written_samples(target, x);
  if (written == 0) return;
  finish_values(values, target.rounding.as<Real>());
  const auto store_as = [&]<class T>(T /*sample*/) {
#pragma unroll
    for (int row = 0; row < kCount / kQuad; ++row) {
      if (top + row >= target.image.height) return;
      Samples<Bits<sizeof(T)>, kQuad> samples{};
#pragma unroll
      for (int i = 0; i < kQuad; ++i) {
        using Narrowed = std::conditional_t<kIsFloat<T>, RealFor<T>, Real>;
        samples.set(i, round_to<T>(static_cast<Narrowed>(values[row * kQuad + i])));
      }
      store_samples(samples, {0, x, written}, target.image.row(top + row));
    }
  };
  // Signed and unsigned integers are stored alike.
  const SampleType type = target.type == SampleType::i8    ? SampleType::u8
                          : target.type == SampleType::i16 ? SampleType::u16
                                                           : target.type;
  visit_type_within<Real>(type, [&]<class T>(T sample) {
    if constexpr (!std::is_same_v<T, std::int8_t> && !std::is_same_v<T, std::int16_t>) {
      store_as(sample);
    }
  });
}

}  // namespace pixact::gpu::real_tiles
