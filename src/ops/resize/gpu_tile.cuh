// A block's tile of the destination, and the windows and weights that it works out for itself, so
// that a call is a single launch.
#pragma once

#include <bit>

#include "ops/resize/gpu_passes.cuh"

namespace pixact::gpu::resize_passes {

/// The size of the tiles, and of their tables.
struct TileShape {
  int samples;  ///< Across.
  int rows;
  int pixels;          ///< The most that its samples belong to.
  int pitch;           ///< From one window's weights to the next; odd, to spread them over banks.
  double per_channel;  ///< 1 / channels.
  int sharing_bits;    ///< 2 to this many threads work out one window's weights together.

  template <class Real>
  [[nodiscard]] PIXACT_HOST_DEVICE int table_bytes() const {
    return (rows + pixels) * (sizeof(Window<Real>) + pitch * sizeof(Real));
  }

  /// Gives a share of the weights to the threads that would otherwise be idle.
  void share_windows(int threads) {
    const unsigned sharers = std::clamp(threads / (rows + pixels), 1, std::min(pitch, kWarpSize));
    sharing_bits = std::bit_width(sharers) - 1;
  }

  [[nodiscard]] dim3 grid(Size destination, int channels) const {
    return grid_of(divide_up(std::int64_t{destination.width} * channels, samples),
                   divide_up(destination.height, rows));
  }
};

/// A tile, cut to the destination. Its samples and rows count from its own corner.
struct Tile {
  std::int64_t left;  ///< In samples.
  int top;
  int samples;
  int rows;
  int first_pixel;
  int first_channel;
  float per_channel;

  __device__ __forceinline__ Tile(const Plane& destination, int channels, const TileShape& shape,
                                  int column, int row)
      : left(std::int64_t{column} * shape.samples),
        top(row * shape.rows),
        samples(
            min(std::int64_t{shape.samples}, std::int64_t{destination.width} * channels - left)),
        rows(min(shape.rows, destination.height - top)),
        first_pixel(static_cast<int>((left + 0.5) * shape.per_channel)),
        first_channel(left - std::int64_t{first_pixel} * channels),
        per_channel(static_cast<float>(shape.per_channel)) {}

  /// Exact for a tile's counts.
  __device__ __forceinline__ int pixel_of(int sample) const {
    return static_cast<int>((first_channel + sample + 0.5F) * per_channel);
  }
};

/// In shared memory: an entry for each of a shape's rows, and then for each of its pixels. Rows
/// past the image repeat its last.
template <class T>
struct Tables {
  Window<RealFor<T>>* windows;
  RealFor<T>* weights;
  int pitch;

  __device__ __forceinline__ Tables(void* shared, const TileShape& shape)
      : windows(static_cast<Window<RealFor<T>>*>(shared)),
        weights(reinterpret_cast<RealFor<T>*>(windows + shape.rows + shape.pixels)),
        pitch(shape.pitch) {}

  __device__ __forceinline__ RealFor<T>* weights_of(int entry) const {
    return weights + entry * pitch;
  }

  /// The whole block calls this.
  __device__ __forceinline__ void fill(const Plan& plan, const TileShape& shape,
                                       const Tile& tile) const {
    const int entries = shape.rows + tile.pixel_of(tile.samples - 1) + 1;
    const int sharers = 1 << shape.sharing_bits;
    const int first_tap = threadIdx.x & (sharers - 1);
    const unsigned together = kAllLanes >> (kWarpSize - sharers)
                                               << (threadIdx.x % kWarpSize - first_tap);
#pragma unroll 1
    for (int i = threadIdx.x >> shape.sharing_bits; i < entries;
         i += blockDim.x >> shape.sharing_bits) {
      const bool is_row = i < shape.rows;
      const Axis& axis = is_row ? plan.rows : plan.columns;
      const int pixel =
          is_row ? tile.top + min(i, tile.rows - 1) : tile.first_pixel + i - shape.rows;
      const int first = resizing::first_tap(axis, pixel);
      const Weights<T> own{weights_of(i)};
      own.write(axis, pixel, first, first_tap, sharers);
      if (sharers > 1) __syncwarp(together);
      if (first_tap == 0) windows[i] = own.close(axis, pixel, first);
    }
    __syncthreads();
  }
};

}  // namespace pixact::gpu::resize_passes
