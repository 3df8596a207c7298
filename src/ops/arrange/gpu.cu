// Moving pixels on the GPU. A thread makes one aligned word of the destination in each of several
// rows. It builds the word from units: the largest pieces, up to the word, that always stay whole.
// Its rows are a multiple of 4 apart, so the word starts at the same byte in all of them.
#include <algorithm>
#include <bit>

#include "core/cuda/launch.cuh"
#include "core/cuda/prefetch.cuh"
#include "core/cuda/settled.cuh"
#include "core/cuda/tile.cuh"
#include "core/cuda/tile_border.cuh"
#include "core/kept_alpha.h"
#include "ops/arrange/gpu_swap.h"

namespace pixact::gpu {
namespace {

using arrange::Plan;
using Word = std::uint32_t;

constexpr int kWordBytes = sizeof(Word);
constexpr int kThreads = 256;
constexpr int kRowsAtOnce = 8;  // For each thread of a gather.
constexpr int kMaxTileBytes = 34 << 10;

__device__ __forceinline__ int byte_in_word(const void* address) {
  return misalignment(address) % kWordBytes;
}

/// The units of the word that starts at byte `x` of a run of `width` pixels, or just before it.
template <class Unit>
struct WordUnits {
  static constexpr int kCount = kWordBytes / sizeof(Unit);
  static constexpr int kBits = 8 * sizeof(Unit);

  int pixel[kCount];
  int byte[kCount];     // In the pixel.
  bool chosen[kCount];  // In the run, and not kept.
  bool all_chosen = true;

  template <class Offset>
  __device__ __forceinline__ WordUnits(const Plan& plan, Offset x, int width) {
    int at = (x + kWordBytes * plan.pixel_bytes) / plan.pixel_bytes - kWordBytes;
    int within = x - Offset{at} * plan.pixel_bytes;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      pixel[i] = min(max(at, 0), width - 1);
      byte[i] = within;
      chosen[i] = pixel[i] == at &&
                  !has_channel(plan.keep_channels, within >> (__ffs(plan.sample_bytes) - 1));
      all_chosen &= chosen[i];
      within += sizeof(Unit);
      if (within == plan.pixel_bytes) within = 0, ++at;
    }
  }

  __device__ __forceinline__ void store(Word word, std::byte* to) const {
    if (all_chosen) {
      *reinterpret_cast<Word*>(to) = word;
      return;
    }
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (chosen[i]) reinterpret_cast<Unit*>(to)[i] = word >> i * kBits;
    }
  }
};

template <class Unit>
__device__ __forceinline__ Word unit_at(const std::byte* address) {
  return *reinterpret_cast<const Unit*>(address);
}

__device__ __forceinline__ int source_index(const arrange::IndexMap& map, int index) {
  return quick_border_index(arrange::nearest_index(map.grid, index), map.size, map.border);
}

struct GatherShape {
  std::int64_t column_step;  ///< Bytes from one source column to the next.
  std::int64_t row_step;
  int rows;  ///< For each thread: a multiple of kRowsAtOnce, up to one for each lane.
};

/// With kKeepsAlpha, the plan keeps nothing, and each pixel's last sample gets its old value back.
template <class Unit, bool kKeepsAlpha = false>
__global__ void __launch_bounds__(kThreads, 4)
    gather_words(const __grid_constant__ Plan plan, const GatherShape shape) {
  using Units = WordUnits<Unit>;
  const int top = block_row() * kWordBytes * shape.rows + threadIdx.y;
  const std::int64_t x = (std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x) * kWordBytes -
                         byte_in_word(plan.destination.row(top));
  const Units units(plan, x, plan.destination.width);
  const int last_row = plan.destination.height - 1;
  const int rows = min(shape.rows, (last_row - top + kWordBytes) / kWordBytes);
  const int lanes_row =
      source_index(plan.rows, min(top + threadIdx.x % kWarpSize * kWordBytes, last_row));

  const std::int64_t lanes_offset = max(lanes_row, 0) * shape.row_step;
  const unsigned filled_rows = __ballot_sync(kAllLanes, lanes_row == kFillIndex);

  const std::byte* from[Units::kCount];
  Word fill = 0;
  Word filled = 0;  // The bits of the units whose columns lie outside the source.
#pragma unroll
  for (int i = 0; i < Units::kCount; ++i) {
    const int column = source_index(plan.columns, units.pixel[i]);
    from[i] = settled(plan.source.data + max(column, 0) * shape.column_step + units.byte[i]);
    if (plan.columns.border != Border::constant) continue;
    fill |= unit_at<Unit>(plan.fill + units.byte[i]) << i * Units::kBits;
    if (column == kFillIndex) filled |= Word{static_cast<Unit>(~0U)} << i * Units::kBits;
  }
  std::byte* to = plan.destination.row(top) + x;
  const std::int64_t to_step = kWordBytes * plan.destination.stride;
  const int lane = threadIdx.x % kWarpSize;
  if constexpr (kKeepsAlpha) {
    prefetch(from[0] + __shfl_sync(kAllLanes, lanes_offset, lane % kRowsAtOnce));
    if (lane < rows) prefetch(to + lane * to_step);
  } else if (lane < rows) {
    prefetch(from[0] + lanes_offset);
  }
  await_previous_kernel();

  const bool has_alpha =
      kKeepsAlpha && units.all_chosen && units.byte[0] + kWordBytes == plan.pixel_bytes;
  const Word kept = has_alpha ? ~Word{0} << (32 - 8 * plan.sample_bytes) : 0;
#pragma unroll 1
  for (int first = 0; first < rows; first += kRowsAtOnce) {
    Word words[kRowsAtOnce] = {};
    Word old[kRowsAtOnce] = {};
#pragma unroll
    for (int r = 0; r < kRowsAtOnce; ++r) {
      const std::int64_t offset = __shfl_sync(kAllLanes, lanes_offset, first + r);
#pragma unroll
      for (int i = 0; i < Units::kCount; ++i) {
        words[r] += unit_at<Unit>(from[i] + offset) << i * Units::kBits;
      }
      if (has_alpha && first + r < rows) old[r] = unit_at<Word>(to + r * to_step);
    }
#pragma unroll
    for (int r = 0; r < kRowsAtOnce; ++r, to = settled(to + to_step)) {
      if (first + r >= rows) continue;
      const bool is_filled = (filled_rows >> (first + r) & 1) != 0;
      const Word word = is_filled ? fill : (words[r] & ~filled) | (fill & filled);
      units.store((word & ~kept) | (old[r] & kept), to);
    }
  }
}

/// A tile of the destination, whose source is staged in shared memory.
struct TransposedTile {
  Size size;
  int pitch;  // Words; a multiple of the number of banks.
  int pixel_bytes;

  /// The word at which a source row starts. The skew puts a destination row's words in all banks.
  PIXACT_HOST_DEVICE int start_of(int row) const {
    return row * pitch + row * pixel_bytes / kWordBytes;
  }
  [[nodiscard]] int shared_bytes() const { return start_of(size.width) * kWordBytes; }
};

/// Copies the words that cover `rows` runs of `bytes`, each from byte `x` of a source row.
__device__ __forceinline__ void stage_words(const Plan& plan, const TransposedTile& tile, int top,
                                            int rows, std::int64_t x, int bytes, Word* shared) {
  constexpr int kWarps = kThreads / kWarpSize;
  const std::int64_t row_bytes = std::int64_t{plan.source.width} * plan.pixel_bytes;
  const auto is_in_row = [&](int start) {
    return x + start >= 0 && x + start + kWordBytes <= row_bytes;
  };
  const int first_row = threadIdx.x / kWarpSize;
  const std::byte* run = plan.source.row(top + first_row) + x;
  for (int word = threadIdx.x % kWarpSize; word * kWordBytes - byte_in_word(run) < bytes;
       word += kWarpSize) {
    const int start = word * kWordBytes - byte_in_word(run);
    if (!is_in_row(start)) continue;
    const std::byte* from = run + start;
    Word* to = shared + tile.start_of(first_row) + word;
    for (int row = first_row; row < rows; row += kWarps) {
      __pipeline_memcpy_async(to, from, kWordBytes);
      from += kWarps * plan.source.stride;
      to += tile.start_of(kWarps);
    }
  }

  // A run's first or last word may overhang the row. Each has a thread, so that none waits for
  // another.
  const int row = threadIdx.x / 2;
  const bool is_last = threadIdx.x % 2 == 1;
  run = plan.source.row(top + row) + x;
  const int word = is_last ? (byte_in_word(run) + bytes - 1) / kWordBytes : 0;
  const int start = word * kWordBytes - byte_in_word(run);
  if (row < rows && (word > 0 || !is_last) && !is_in_row(start)) {
    Word part = 0;
#pragma unroll
    for (int i = 0; i < kWordBytes; ++i) {
      if (start + i >= 0 && start + i < bytes)
        part |= unit_at<std::uint8_t>(run + start + i) << 8 * i;
    }
    shared[tile.start_of(row) + word] = part;
  }
  await_block_load();
}

template <class Unit>
__global__ void __launch_bounds__(kThreads)
    transpose_tiles(const __grid_constant__ Plan plan, const TransposedTile tile) {
  extern __shared__ Word staged[];
  constexpr int kWarps = kThreads / kWarpSize;
  const int left = blockIdx.x * tile.size.width;
  const int top = block_row() * tile.size.height;
  const int width = min(tile.size.width, plan.destination.width - left);
  const int height = min(tile.size.height, plan.destination.height - top);
  const std::int64_t source_x = std::int64_t{top} * plan.pixel_bytes;
  await_previous_kernel();
  if (height <= 0) return;
  stage_words(plan, tile, left, width, source_x, height * plan.pixel_bytes, staged);

  const int first_row = threadIdx.x / kWarpSize;
  std::byte* run = plan.destination.row(top + first_row) + std::int64_t{left} * plan.pixel_bytes;
  for (int x = threadIdx.x % kWarpSize * kWordBytes - byte_in_word(run);
       x < width * plan.pixel_bytes; x += kWarpSize * kWordBytes) {
    const WordUnits<Unit> units(plan, x, width);
    int offsets[units.kCount];
#pragma unroll
    for (int i = 0; i < units.kCount; ++i) {
      offsets[i] = tile.start_of(units.pixel[i]) * kWordBytes + units.byte[i] +
                   byte_in_word(plan.source.row(left + units.pixel[i]) + source_x);
    }
    std::byte* to = run + x;
#pragma unroll 4
    for (int row = first_row; row < height; row += kWarps) {
      const std::byte* column = reinterpret_cast<const std::byte*>(staged) + row * plan.pixel_bytes;
      Word word = 0;
#pragma unroll
      for (int i = 0; i < units.kCount; ++i) {
        word += unit_at<Unit>(column + offsets[i]) << i * units.kBits;
      }
      units.store(word, to);
      to += kWarps * plan.destination.stride;
    }
  }
}

/// Its rows are whole rounds of a warp's words. It has no height if the pixels are too large.
TransposedTile tile_for(const Plan& plan) {
  const int bytes = plan.pixel_bytes;
  const int width = kWarpSize * kWordBytes / std::min(bytes & -bytes, kWordBytes);
  // The rows of 40 pixels of three bytes nearly fill a pitch.
  const int tallest = bytes <= 2 ? 128 : bytes == 3 ? 40 : bytes <= 8 ? 64 : 32;
  const int slack = (misalignment(plan.source.data) | plan.source.stride) % kWordBytes != 0 ? 1 : 0;
  for (int height = tallest; height >= 8; height /= 2) {
    const int pitch = round_up(height * bytes / kWordBytes + slack, kWarpSize);
    const TransposedTile tile{{width, height}, pitch, bytes};
    const std::int64_t tiles = std::int64_t{divide_up(plan.destination.width, width)} *
                               divide_up(plan.destination.height, height);
    const bool fills_gpu = tiles >= current_device().multiprocessors || height <= 32;
    if (tile.shared_bytes() <= kMaxTileBytes && fills_gpu) return tile;
  }
  return {};
}

template <class Unit, bool kKeepsAlpha = false>
void launch_with(const Plan& plan, Stream stream) {
  const Plane& destination = plan.destination;
  GatherShape shape{plan.pixel_bytes, plan.source.stride, kRowsAtOnce};
  if (plan.kind == Plan::Kind::transpose) {
    if (const TransposedTile tile = tile_for(plan); tile.size.height > 0) {
      const dim3 grid = grid_of(divide_up(destination.width, tile.size.width),
                                divide_up(destination.height, tile.size.height));
      return launch(transpose_tiles<Unit>, {grid, kThreads, std::size_t(tile.shared_bytes())},
                    stream, plan, tile);
    }
    std::swap(shape.column_step, shape.row_step);
  }
  const int block_rows = destination.height == 1 ? 1 : kWordBytes;
  const dim3 block(kThreads / block_rows, block_rows);
  const int slack = (misalignment(destination.data) | destination.stride) % kWordBytes != 0 ? 3 : 0;
  const std::int64_t bytes = std::int64_t{destination.width} * plan.pixel_bytes + slack;
  const std::int64_t across = divide_up(bytes, block.x * kWordBytes);
  const auto bands = [&] { return divide_up(destination.height, kWordBytes * shape.rows); };
  // Small units make a thread's set-up costly, so it serves more rows where there are enough.
  if (sizeof(Unit) < kWordBytes && across * bands() > 16 * current_device().multiprocessors)
    shape.rows *= 2;

  launch(gather_words<Unit, kKeepsAlpha>, {grid_of(across, bands()), block}, stream, plan, shape);
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::arrange {

void run_on_gpu(const Plan& plan, Stream stream) {
  if (plan.kind == Plan::Kind::swap) return swap_on_gpu(plan, stream);
  const std::int64_t rows = gpu::misalignment(plan.source.data) | plan.source.stride |
                            gpu::misalignment(plan.destination.data) | plan.destination.stride;
  if (plan.kind == Plan::Kind::gather && rows % 4 == 0 && plan.sample_bytes < 4 &&
      is_alpha_alone(plan.keep_channels, plan.pixel_bytes / plan.sample_bytes)) {
    Plan whole_pixels = plan;
    whole_pixels.keep_channels = 0;
    return gpu::launch_with<std::uint32_t, true>(whole_pixels, stream);
  }
  const std::int64_t boundaries =
      rows | (plan.keep_channels == 0 ? plan.pixel_bytes : plan.sample_bytes);
  if (boundaries % 4 == 0) return gpu::launch_with<std::uint32_t>(plan, stream);
  if (boundaries % 2 == 0) return gpu::launch_with<std::uint16_t>(plan, stream);
  gpu::launch_with<std::uint8_t>(plan, stream);
}

}  // namespace pixact::arrange
