// Integral images of integers on the GPU, in tiles of 128x16 pixels. A warp takes a tile of one
// channel, and each of its threads four columns.
//
//   1. `sum_bands` finds each row's sum left of each tile, and each band's own last row of sums.
//   2. `add_bands` turns those last rows into the row of sums above each band.
//   3. `write_tiles` has what lies left of and above each tile, and writes the table once.
#pragma once

#include "core/cuda/launch.cuh"
#include "core/cuda/warp_sum.cuh"
#include "core/sample.h"
#include "ops/integral/plan.h"

namespace pixact::gpu {

using namespace integrating;

inline constexpr int kQuad = 4;
inline constexpr int kTileWidth = kQuad * kWarpSize;
inline constexpr int kBandHeight = 16;

/// A layer is one channel of one table.
template <class Sum>
struct Margins {
  Sum* above;  ///< By layer, band and column.
  Sum* left;   ///< By layer, band, tile and row.
  int bands;
  int tiles;
  bool aligned;  ///< Whether a thread can load its four samples as one.

  __device__ __forceinline__ Sum* above_of(int layer, int band, int tile) const {
    return above + index_of(layer, band, tile) * kTileWidth;
  }
  __device__ __forceinline__ Sum* left_of(int layer, int band, int tile) const {
    return left + index_of(layer, band, tile) * kBandHeight;
  }
  __device__ __forceinline__ std::int64_t index_of(int layer, int band, int tile) const {
    return (std::int64_t{layer} * bands + band) * tiles + tile;
  }
};

template <class Sum>
struct alignas(16) Quad {
  Sum at[kQuad];
};

template <class Sum>
__device__ __forceinline__ Sum sum_warp(Sum value) {
  for (int bit = 1; bit < kWarpSize; bit *= 2) value += __shfl_xor_sync(kAllLanes, value, bit);
  return value;
}

#if __CUDA_ARCH__ >= 800
__device__ __forceinline__ std::uint32_t sum_warp(std::uint32_t value) {
  return __reduce_add_sync(kAllLanes, value);
}
#endif

/// A thread's samples of a tile, with zeros outside the image.
template <class T, class Sum>
class TileColumns {
 public:
  /// Wide enough for the sum of a whole tile.
  using Local = std::conditional_t<sizeof(T) == 1, std::uint32_t, Sum>;

  __device__ __forceinline__ TileColumns(const Plan& plan, bool aligned, int layer, int band,
                                         int tile)
      : squared_(plan.tables[layer / plan.channels].squared) {
    const int x = tile * kTileWidth + threadIdx.x % kWarpSize * kQuad;
    const int columns = plan.source.width - x;
    const int rows = plan.source.height - band * kBandHeight;
    const std::byte* first = plan.source.row(band * kBandHeight) +
                             (std::int64_t{x} * plan.channels + layer % plan.channels) * sizeof(T);
    if (aligned && columns >= kQuad) {
#pragma unroll
      for (int row = 0; row < kBandHeight; ++row) {
        if (row < rows)
          quads_[row] = *reinterpret_cast<const Word*>(first + row * plan.source.stride);
      }
      return;
    }
#pragma unroll 1
    for (int i = 0; i < min(columns, kQuad); ++i, first += plan.channels * sizeof(T)) {
#pragma unroll
      for (int row = 0; row < kBandHeight; ++row) {
        const auto* sample =
            reinterpret_cast<const Bits<sizeof(T)>*>(first + row * plan.source.stride);
        quads_[row] |= Word{row < rows ? *sample : Bits<sizeof(T)>{}} << 8 * sizeof(T) * i;
      }
    }
  }

  /// The sum of a row's terms up to column i, added to `sum`.
  __device__ __forceinline__ Local sum_to(int row, int i, Local sum = 0) const {
    if constexpr (sizeof(T) == 1) {
      const std::uint32_t factors = squared_ ? quads_[row] : 0x01010101;
      return __dp4a(quads_[row], factors & 0xffffffff >> 8 * (kQuad - 1 - i), sum);
    } else {
#pragma unroll
      for (int column = 0; column <= i; ++column) {
        const auto value = static_cast<T>(quads_[row] >> 8 * sizeof(T) * column);
        sum += squared_ ? static_cast<std::uint32_t>(value) * static_cast<std::uint32_t>(value)
                        : static_cast<Local>(value);
      }
      return sum;
    }
  }

 private:
  using Word = Bits<kQuad * sizeof(T)>;
  Word quads_[kBandHeight]{};
  bool squared_;
};

/// Starts a tile of one channel on its way to the second-level cache.
template <class T>
__device__ __forceinline__ void prefetch_tile(const Plan& plan, int band, int tile) {
  const int lane = threadIdx.x % kWarpSize;
  const int x = tile * kTileWidth + lane / kBandHeight * (kTileWidth / 2);
  const int y = band * kBandHeight + lane % kBandHeight;
  if (plan.channels > 1 || x >= plan.source.width || y >= plan.source.height) return;
  asm volatile("prefetch.global.L2 [%0];" ::"l"(plan.source.row(y) + x * sizeof(T)));
}

/// A block goes along a band, with a warp for each of 16 tiles. Warp r also keeps row r's sums.
template <class T, class Sum>
__global__ void __launch_bounds__(kBandHeight* kWarpSize, sizeof(T) == 1 ? 2 : 1)
    sum_bands(const __grid_constant__ Plan plan, const Margins<Sum> margins) {
  using Local = TileColumns<T, Sum>::Local;
  constexpr int kWarps = kBandHeight;
  __shared__ Local row_sums[kBandHeight][kWarps];
  __shared__ Local tile_sums[kWarps];
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  const int layer = blockIdx.x;
  const int band = block_row();
  await_previous_kernel();
  if (band >= margins.bands) return;
  Sum row_so_far = 0;
  Sum band_so_far = 0;
  for (int first = 0; first < margins.tiles; first += kWarps) {
    const TileColumns<T, Sum> columns(plan, margins.aligned, layer, band, first + warp);
    prefetch_tile<T>(plan, band, first + warp + kWarps);
    Local own[kQuad]{};
#pragma unroll
    for (int row = 0; row < kBandHeight; ++row) {
#pragma unroll
      for (int i = 0; i < kQuad; ++i) own[i] = columns.sum_to(row, i, own[i]);
      const Local row_sum = sum_warp(columns.sum_to(row, kQuad - 1));
      if (lane == 0) row_sums[row][warp] = row_sum;
    }
    const Local to_lane = sum_through_lane(own[kQuad - 1]);
    if (lane == kWarpSize - 1) tile_sums[warp] = to_lane;
    __syncthreads();

    const Local row_sum = row_sums[warp][lane % kWarps];
    const Local row_to_tile = sum_through_lane(row_sum);
    if (lane < kWarps && first + lane < margins.tiles) {
      margins.left_of(layer, band, first + lane)[warp] = row_so_far + (row_to_tile - row_sum);
    }
    row_so_far += __shfl_sync(kAllLanes, row_to_tile, kWarps - 1);

    const Local tile_sum = lane < kWarps ? tile_sums[lane] : 0;
    const Sum before =
        band_so_far + sum_warp(lane < warp ? tile_sum : 0) + (to_lane - own[kQuad - 1]);
    band_so_far += sum_warp(tile_sum);
    if (first + warp < margins.tiles) {
      reinterpret_cast<Quad<Sum>*>(margins.above_of(layer, band, first + warp))[lane] = {
          {before + own[0], before + own[1], before + own[2], before + own[3]}};
    }
    __syncthreads();
  }
}

/// A block takes 32 columns of a layer, and each of its 32 warps some of the bands.
template <class Sum>
__global__ void __launch_bounds__(kWarpSize* kWarpSize) add_bands(const Margins<Sum> margins) {
  constexpr int kBatch = 8;
  __shared__ Sum totals[kWarpSize][kWarpSize + 1];
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  const int share = divide_up(margins.bands, kWarpSize);
  const int count = min(share, margins.bands - warp * share);
  const std::int64_t pitch = std::int64_t{margins.tiles} * kTileWidth;
  Sum* column = margins.above_of(blockIdx.y, warp * share, 0) + blockIdx.x * kWarpSize + lane;
  Sum batch[kBatch];
  const auto load = [&](int first) {
#pragma unroll
    for (int i = 0; i < kBatch; ++i) batch[i] = first + i < count ? column[(first + i) * pitch] : 0;
  };
  await_previous_kernel();
  Sum sum = 0;
  for (int first = 0; first < count; first += kBatch) {
    load(first);
    for (const Sum each : batch) sum += each;
  }
  totals[warp][lane] = sum;
  __syncthreads();
  sum = totals[lane][warp];
  totals[lane][warp] = sum_through_lane(sum) - sum;
  __syncthreads();
  sum = totals[warp][lane];
  for (int first = 0; first < count; first += kBatch) {
    if (count > kBatch) load(first);
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (first + i < count) column[(first + i) * pitch] = sum;
      sum += batch[i];
    }
  }
}

inline constexpr int kWritingWarps = 4;

template <class T, class Sum>
__global__ void __launch_bounds__(kWritingWarps* kWarpSize, sizeof(T) == 1 ? 8 : 4)
    write_tiles(const __grid_constant__ Plan plan, const Margins<Sum> margins) {
  __shared__ Quad<Sum> rows[kWritingWarps][kWarpSize];
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  // A pixel's channels are written at about the same time, so they reach memory together.
  const std::uint64_t index = std::uint64_t{blockIdx.x} * kWritingWarps + warp;
  const int tile = static_cast<int>(index / plan.channels);
  const int channel = static_cast<int>(index % plan.channels);
  const int band = block_row() / plan.table_count;
  const Table& table = plan.tables[block_row() % plan.table_count];
  const int layer = block_row() % plan.table_count * plan.channels + channel;
  await_previous_kernel();
  if (tile >= margins.tiles || band >= margins.bands) return;

  const TileColumns<T, Sum> columns(plan, margins.aligned, layer, band, tile);
  Quad<Sum> sums = reinterpret_cast<const Quad<Sum>*>(margins.above_of(layer, band, tile))[lane];
  const Sum left = margins.left_of(layer, band, tile)[lane % kBandHeight];
  const int width = plan.source.width - tile * kTileWidth;
  visit_table(table.type, [&]<class Entry>() {
    auto* corner = reinterpret_cast<Entry*>(table.plane.row(band * kBandHeight)) + channel;
    auto* first = reinterpret_cast<std::byte*>(corner + (std::int64_t{tile} * kTileWidth + 1) *
                                                            plan.channels);
    // The warp swaps its sums about, so that neighbouring threads store neighbouring pixels.
    const auto write = [&](int row) {
      __syncwarp();
      rows[warp][lane] = sums;
      __syncwarp();
      auto* entries = reinterpret_cast<Entry*>(first + row * table.plane.stride);
      // Each store fills whole cache lines, but one, which takes both ends of the row.
      const int shift = reinterpret_cast<std::uintptr_t>(entries) / sizeof(Entry) % kWarpSize;
#pragma unroll
      for (int i = 0; i < kQuad; ++i) {
        const int x = (i * kWarpSize + lane - shift) & (kTileWidth - 1);
        const Sum sum = reinterpret_cast<const Sum*>(rows[warp])[x];
        if (x < width) entries[x * plan.channels] = entry_of<Entry>(sum, table);
      }
    };
    const int height = min(kBandHeight, plan.source.height - band * kBandHeight);
    if (band == 0) write(0);
    if (tile == 0 && lane <= height && (lane > 0 || band == 0)) {
      *reinterpret_cast<Entry*>(reinterpret_cast<std::byte*>(corner) + lane * table.plane.stride) =
          entry_of<Entry>(Sum{0}, table);
    }
#pragma unroll
    for (int row = 0; row < kBandHeight; ++row) {
      if (row == height) break;
      const auto own = columns.sum_to(row, kQuad - 1);
      const Sum before = __shfl_sync(kAllLanes, left, row) + (sum_through_lane(own) - own);
#pragma unroll
      for (int i = 0; i < kQuad; ++i) sums.at[i] += before + columns.sum_to(row, i);
      write(row + 1);
    }
  });
}

}  // namespace pixact::gpu
