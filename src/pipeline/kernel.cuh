// The frame of a fused kernel, which NVRTC compiles. gpu.cpp writes a chain of steps as a type.
//
// A step has the sample type `T` and the `kChannels` of its result, and two functions:
//
//   at(arguments, spot)        one pixel, for which it asks the step before it
//   prepare(arguments, spot)   fills a tile's tables in shared memory. The first two rows of a
//                              block call it with the spots on the tile's diagonal. It reads no
//                              image, since the kernel before may still be running.
//
// A step derives from the one before, and so inherits what it does not change. Its last template
// parameters say where its arguments start.
#pragma once

#include "core/lanes/words.cuh"
#include "pipeline/arguments.h"

namespace pixact::gpu::chained {

using namespace pipeline;

template <int kCount>
struct alignas(kArgumentAlignment) Bytes {
  std::byte bytes[kCount];
};

struct Arguments {
  const std::byte* of_all;
  const std::byte* of_image;

  template <class T>
  LANE_FN const T& shared(int offset) const {
    return *reinterpret_cast<const T*>(of_all + offset);
  }
  template <class T>
  LANE_FN const T& own(int offset) const {
    return *reinterpret_cast<const T*>(of_image + offset);
  }
};

/// A pixel of a step's result, and the place in its tile of the target's pixel that needs it.
struct Spot {
  int x;
  int y;
  int column;
  int row;

  LANE_FN Spot moved_to(int new_x, int new_y) const { return {new_x, new_y, column, row}; }
};

/// Coordinates are never negative, and saying so spares their sign extensions.
template <class Byte>
LANE_FN Byte* row_of(Byte* data, std::int64_t stride, unsigned y) {
  return data + y * stride;
}

/// Older GPUs convert between integers and floats at an eighth of the rate at which they add.
inline constexpr bool kConvertsBytesQuickly = __CUDA_ARCH__ >= 860;

template <class T, int kChannels>
struct Pixel {
  using Sample = Bits<sizeof(T)>;
  using Word = Bits<sizeof(T) == 8 ? 8 : 4>;
  static constexpr unsigned kBytes = kChannels * sizeof(T);
  static constexpr bool kIsNarrowInteger = sizeof(T) < 4 && !kIsFloat<T>;

  /// Each holds a sample in its low bits. A narrow integer's is the float that `round_to` makes.
  Word words[kChannels];

  static LANE_FN Word word_of(Sample sample) {
    if constexpr (kIsNarrowInteger) {
      return bits_of(kRounder<float>) + static_cast<T>(sample);
    } else {
      return sample;
    }
  }

  /// `saturate_to`, which for u8 takes one instruction instead of three.
  static LANE_FN Word saturated(RealFor<T> value) {
    if constexpr (std::is_same_v<T, std::uint8_t> && kConvertsBytesQuickly) {
      Word byte;
      asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(byte) : "f"(value));
      return bits_of(kRounder<float>) + byte;
    } else {
      return saturate_to<T>(value);
    }
  }

  static LANE_FN Pixel load(const std::byte* from) {
    const auto* samples = reinterpret_cast<const Sample*>(from);
    Pixel pixel;
    LANE_UNROLL
    for (int c = 0; c < kChannels; ++c) pixel.words[c] = word_of(samples[c]);
    return pixel;
  }

  /// A thread keeps its column, so that part of the address is worked out once.
  template <bool kInRuns = false>
  static LANE_FN Pixel load(const std::byte* data, std::int64_t stride, unsigned x, int y) {
    if constexpr (kInRuns && sizeof(T) < 4) return load_from_words(row_of(data, stride, y), x);
    return load(row_of(data + std::size_t{x} * kBytes, stride, y));
  }

  /// The pixels of a run ask for the same words, which the compiler then loads once.
  static LANE_FN Pixel load_from_words(const std::byte* row, unsigned x) {
    constexpr unsigned kGroup = kBytes % 2 == 0 ? 2 : 4;  // So many pixels are whole words.
    const auto* group = reinterpret_cast<const std::uint32_t*>(row) +
                        std::size_t{x / kGroup} * (kGroup * kBytes / 4);
    Pixel pixel;
    LANE_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      const unsigned byte = x % kGroup * kBytes + c * sizeof(T);
      pixel.words[c] = word_of(static_cast<Sample>(group[byte / 4] >> 8 * (byte % 4)));
    }
    return pixel;
  }

  static LANE_FN Pixel load(const ConstPlane& image, Spot spot) {
    return load(image.data, image.stride, spot.x, spot.y);
  }

  template <class Number>
  LANE_FN Number as(int channel) const {
    if constexpr (kIsNarrowInteger && kIsFloat<Number> && kConvertsBytesQuickly) {
      // The subtraction cancels the addition that made the word.
      float real;
      asm("cvt.rn.f32.s32 %0, %1;" : "=f"(real) : "r"(words[channel] - bits_of(kRounder<float>)));
      return real;
    } else if constexpr (kIsNarrowInteger && kIsFloat<Number>) {
      return float_from(words[channel]) - kRounder<float>;
    } else if constexpr (std::is_same_v<T, Half>) {
      return sample_in<T>(words[channel], 0);
    } else {
      return std::bit_cast<T>(static_cast<Sample>(words[channel]));
    }
  }
};

template <class Step>
using PixelOf = Pixel<typename Step::T, Step::kChannels>;

/// What the first step of a chain starts from.
template <class Sample, int kCount>
struct Source {
  using T = Sample;
  static constexpr int kChannels = kCount;
  static constexpr bool kHasTables = false;
  /// How many pixels a thread makes before it stores them, so that their loads overlap.
  static constexpr int kAtOnce = kTileSide / kBlockRows;

  static LANE_FN void prepare(const Arguments& /*arguments*/, Spot /*spot*/) {}
};

template <class T, int kChannels, bool kInRuns, int kOwn>
struct Load : Source<T, kChannels> {
  static LANE_FN Pixel<T, kChannels> at(const Arguments& arguments, Spot spot) {
    const auto& image = arguments.own<ConstPlane>(kOwn);
    return Pixel<T, kChannels>::template load<kInRuns>(image.data, image.stride, spot.x, spot.y);
  }
};

/// Gives the luma and the two chroma samples of a video frame. kPlanar stands for any subsampling.
template <class T, unsigned kLayout, bool kInRuns, int kOwn>
struct LoadFrame : Source<T, 3> {
  static LANE_FN Pixel<T, 3> at(const Arguments& arguments, Spot spot) {
    const auto& frame = arguments.own<FrameArguments>(kOwn);
    const auto sample = [&](int plane, int y, unsigned index) {
      return Pixel<T, 1>::template load<kInRuns>(frame.data[plane], frame.strides[plane], index, y)
          .words[0];
    };
    const int x = spot.x;
    const int y = spot.y;
    const int chroma_y = y >> frame.y_shift;
    if constexpr (kLayout == colour::kPlanar) {
      const int chroma_x = x >> frame.x_shift;
      const auto chroma = [&](int plane) {  // Its rows need not be whole words.
        return Pixel<T, 1>::load(frame.data[plane], frame.strides[plane], chroma_x, chroma_y);
      };
      return {{sample(0, y, x), chroma(1).words[0], chroma(2).words[0]}};
    } else if constexpr (kLayout == colour::kSemiPlanar) {
      const auto chroma =
          Pixel<T, 2>::template load<kInRuns>(frame.data[1], frame.strides[1], x >> 1, chroma_y);
      return {{sample(0, y, x), chroma.words[0], chroma.words[1]}};
    } else {
      constexpr int kLuma = kLayout == colour::kYuyv ? 0 : 1;
      const int pair = 2 * (x & ~1);
      return {{sample(0, y, 2 * x + kLuma), sample(0, y, pair + 1 - kLuma),
               sample(0, y, pair + 3 - kLuma)}};
    }
  }
};

/// That of core/cuda/launch.cuh, which NVRTC cannot read.
LANE_FN void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Makes a tile of one image. Threads past the image's edge make its last pixels again, so that no
/// load waits for a branch.
template <class Chain, bool kIsPlanar, int kPlaneStride, int kTarget>
LANE_FN void make_tile(const Arguments& arguments, int left, int top) {
  using Sample = typename PixelOf<Chain>::Sample;
  const auto& target = arguments.own<Plane>(kTarget);
  if (left >= target.width || top >= target.height) return await_previous_kernel();
  const int column = threadIdx.x;
  const auto spot_in = [&](int row) {
    return Spot{min(left + column, target.width - 1), min(top + row, target.height - 1), column,
                row};
  };
  if constexpr (Chain::kHasTables) {
    if (threadIdx.y < 2) Chain::prepare(arguments, spot_in(column));
    __syncthreads();
  }
  await_previous_kernel();
  const int x = left + column;
  if (x >= target.width) return;

  const auto step =
      kIsPlanar ? arguments.shared<std::int64_t>(kPlaneStride) : std::int64_t{sizeof(Sample)};
  const std::int64_t offset =
      std::int64_t{x} * int{sizeof(Sample) * (kIsPlanar ? 1 : Chain::kChannels)};
  const int rows = min(kTileSide, target.height - top);
#pragma unroll 1
  for (int first = threadIdx.y; first < rows; first += Chain::kAtOnce * kBlockRows) {
    PixelOf<Chain> pixels[Chain::kAtOnce];
    LANE_UNROLL
    for (int i = 0; i < Chain::kAtOnce; ++i) {
      pixels[i] = Chain::at(arguments, spot_in(first + i * kBlockRows));
    }
    LANE_UNROLL
    for (int i = 0; i < Chain::kAtOnce; ++i) {
      const int row = first + i * kBlockRows;
      if (row >= rows) break;
      std::byte* to = row_of(target.data + offset, target.stride, top + row);
      LANE_UNROLL
      for (int c = 0; c < Chain::kChannels; ++c) {
        *reinterpret_cast<Sample*>(to + c * step) = pixels[i].words[c];
      }
    }
  }
}

/// Samples that are stored together.
template <class Sample, int kCount>
struct alignas(std::min<int>(kRunPixels * sizeof(Sample), kRunAlignment)) Run {
  Sample samples[kCount];
};

/// Makes a tile that is kRunPixels times as wide, for a chain that moves no pixels.
template <class Chain, bool kIsPlanar, int kPlaneStride, int kTarget>
LANE_FN void make_runs(const Arguments& arguments, int left, int top) {
  constexpr int kPlanes = kIsPlanar ? Chain::kChannels : 1;
  constexpr int kPerPixel = Chain::kChannels / kPlanes;
  constexpr int kAtOnce = 2;
  using Samples = Run<typename PixelOf<Chain>::Sample, kRunPixels * kPerPixel>;
  const auto& target = arguments.own<Plane>(kTarget);
  const auto plane_stride = arguments.shared<std::int64_t>(kPlaneStride);
  const unsigned run = left + threadIdx.x;
  await_previous_kernel();
  if (run >= target.width / kRunPixels) return;
  const int end = min(top + kTileSide, target.height);
#pragma unroll 1
  for (int first = top + threadIdx.y; first < end; first += kAtOnce * kBlockRows) {
    Samples made[kAtOnce][kPlanes];
    LANE_UNROLL
    for (int i = 0; i < kAtOnce * kRunPixels; ++i) {
      const int x = run * kRunPixels + i % kRunPixels;
      __builtin_assume(x >= 0);
      const int y = min(first + i / kRunPixels * kBlockRows, end - 1);
      const PixelOf<Chain> pixel = Chain::at(arguments, {x, y});
      LANE_UNROLL
      for (int c = 0; c < Chain::kChannels; ++c) {
        made[i / kRunPixels][c / kPerPixel].samples[i % kRunPixels * kPerPixel + c % kPerPixel] =
            pixel.words[c];
      }
    }
    LANE_UNROLL
    for (int i = 0; i < kAtOnce * kPlanes; ++i) {
      const int y = first + i / kPlanes * kBlockRows;
      std::byte* row = row_of(target.data + i % kPlanes * plane_stride, target.stride, y);
      if (y < end) reinterpret_cast<Samples*>(row)[run] = made[i / kPlanes][i % kPlanes];
    }
  }
}

/// The grid has `tile_rows` rows of blocks for each image.
template <class Chain, bool kInRuns, bool kIsPlanar, int kPlaneStride, int kTarget, int kShared,
          int kOwn>
LANE_FN void make_images(const Bytes<kShared>& shared, const Bytes<kOwn>* own, unsigned count,
                         unsigned tile_rows) {
  const unsigned block_row = blockIdx.z * gridDim.y + blockIdx.y;
  const unsigned image = block_row / tile_rows;
  if (image >= count) return await_previous_kernel();
  const Arguments arguments{shared.bytes, own[image].bytes};
  const int left = blockIdx.x * kTileSide;
  const int top = (block_row - image * tile_rows) * kTileSide;
  if constexpr (kInRuns) {
    make_runs<Chain, kIsPlanar, kPlaneStride, kTarget>(arguments, left, top);
  } else {
    make_tile<Chain, kIsPlanar, kPlaneStride, kTarget>(arguments, left, top);
  }
}

template <int kOwn, int kCapacity>
struct Images {
  Bytes<kOwn> each[kCapacity];
};

}  // namespace pixact::gpu::chained
