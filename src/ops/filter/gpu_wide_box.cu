// Boxes of integers with long sides.
//
// A block takes one channel of a strip of columns, and a slab of rows. Its threads keep running
// sums down the columns, and each window is the difference of two running totals across those. An
// earlier kernel sums each slab, so that starting a tall window costs little. Sums may wrap around,
// which leaves a window's right.
#include "core/cuda/warp_sum.cuh"
#include "core/scratch.h"
#include "ops/filter/gpu_math.cuh"
#include "ops/filter/wide_box.h"

namespace pixact::gpu::stencils {
namespace {

constexpr int kMostThreads = 512;
constexpr int kColumns = 4;  // A thread's.
constexpr int kMostColumns = kMostThreads * kColumns;
constexpr int kResidentBlocks = 2;
constexpr int kRowsAtOnce = 4;
constexpr int kShortestSide = 33;  // Tiles are quicker below it.

/// How the image is shared out.
struct Cut {
  int strip_width;
  int slab_rows;  ///< At most a warp's lanes.
  int slab_count;
};

struct alignas(16) Sums {
  unsigned of[kColumns];

  __device__ __forceinline__ void operator+=(const Sums& other) {
#pragma unroll
    for (int i = 0; i < kColumns; ++i) of[i] += other.of[i];
  }
  __device__ __forceinline__ void operator-=(const Sums& other) {
#pragma unroll
    for (int i = 0; i < kColumns; ++i) of[i] -= other.of[i];
  }
};

/// Reads a thread's columns, borders included.
template <class T>
class ColumnReader {
 public:
  __device__ __forceinline__ ColumnReader(const Stencil& stencil, int strip_width)
      : channel(blockIdx.x % stencil.channels),
        left(blockIdx.x / stencil.channels * strip_width),
        stencil_(stencil) {
#pragma unroll
    for (int i = 0; i < kColumns; ++i)
      columns_[i] = stencil.column_at(left + threadIdx.x * kColumns + i, channel).index;
    await_previous_kernel();
    fill_ = stencil.fill.sample<T>(channel);
  }

  /// `row` comes from Stencil::row_at.
  __device__ __forceinline__ Sums operator()(int row) const {
    const T* samples = reinterpret_cast<const T*>(stencil_.source.row(max(row, 0)));
    Sums sums;
#pragma unroll
    for (int i = 0; i < kColumns; ++i) {
      const int sample = samples[static_cast<unsigned>(max(columns_[i], 0))];
      sums.of[i] = (columns_[i] | row) < 0 ? fill_ : sample;
    }
    return sums;
  }

  const int channel;
  const int left;

 private:
  const Stencil& stencil_;
  int columns_[kColumns];
  int fill_;
};

/// Lane i holds the source's row at `top + i`.
struct RowList {
  int own;

  __device__ __forceinline__ RowList(const Stencil& stencil, int top)
      : own(stencil.row_at(top + threadIdx.x % kWarpSize)) {}
  __device__ __forceinline__ int operator[](int i) const { return __shfl_sync(kAllLanes, own, i); }
};

__device__ __forceinline__ std::int64_t place_of_slab(int slab) {
  return (std::int64_t{slab} * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
}

template <class T>
__global__ void __launch_bounds__(kMostThreads)
    sum_slabs(const __grid_constant__ Stencil stencil, const Cut cut, Sums* slabs) {
  const RowList rows(stencil, block_row() * cut.slab_rows);
  const ColumnReader<T> read(stencil, cut.strip_width);
  if (block_row() >= cut.slab_count) return;
  Sums sums{};
#pragma unroll 4
  for (int i = 0; i < cut.slab_rows; ++i) sums += read(rows[i]);
  slabs[place_of_slab(block_row())] = sums;
}

/// For each row, the total of all columns before each column. It ends in a barrier.
__device__ __forceinline__ void total_across(const Sums (&rows)[kRowsAtOnce],
                                             Sums (&before)[kRowsAtOnce][kMostThreads]) {
  __shared__ unsigned of_warps[kRowsAtOnce][kMostThreads / kWarpSize];
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  unsigned in_warp[kRowsAtOnce];
#pragma unroll
  for (int r = 0; r < kRowsAtOnce; ++r) {
    const unsigned own = rows[r].of[0] + rows[r].of[1] + rows[r].of[2] + rows[r].of[3];
    in_warp[r] = sum_through_lane(own) - own;
    if (lane == kWarpSize - 1) of_warps[r][warp] = in_warp[r] + own;
  }
  __syncthreads();
#pragma unroll
  for (int r = 0; r < kRowsAtOnce; ++r) {
    const unsigned earlier = sum_through_lane(lane < warp ? of_warps[r][lane] : 0);
    Sums totals{in_warp[r] + __shfl_sync(kAllLanes, earlier, kWarpSize - 1)};
#pragma unroll
    for (int i = 1; i < kColumns; ++i) totals.of[i] = totals.of[i - 1] + rows[r].of[i - 1];
    before[r][threadIdx.x] = totals;
  }
  __syncthreads();
}

template <class T, class Real>
__global__ void __launch_bounds__(kMostThreads, kResidentBlocks)
    write_means(const __grid_constant__ Stencil stencil, const Cut cut, const Sums* slabs,
                const __grid_constant__ Finish<Real> finish) {
  __shared__ Sums before[kRowsAtOnce][kMostThreads];
  const int top = block_row() * cut.slab_rows;
  const int lag = stencil.window.height - 1;
  const int whole_slabs = lag / cut.slab_rows;
  const RowList leaving(stencil, top);
  const RowList after_slabs(stencil, top + whole_slabs * cut.slab_rows);
  const RowList entering(stencil, top + lag);
  const ColumnReader<T> read(stencil, cut.strip_width);
  const int height = min(cut.slab_rows, stencil.destination.height - top);
  const int width = min(cut.strip_width, stencil.destination.width - read.left);
  if (height <= 0 || has_channel(stencil.keep_channels, read.channel)) return;

  Sums sums{};
#pragma unroll 8
  for (int i = 0; i < whole_slabs; ++i) sums += slabs[place_of_slab(block_row() + i)];
#pragma unroll 4
  for (int i = 0; i < lag - whole_slabs * cut.slab_rows; ++i) sums += read(after_slabs[i]);

  unsigned xs[kColumns];
#pragma unroll
  for (int i = 0; i < kColumns; ++i) xs[i] = min(threadIdx.x + i * blockDim.x, width - 1);
  for (int y = 0; y < height; y += kRowsAtOnce) {
    Sums rows[kRowsAtOnce];
#pragma unroll
    for (int r = 0; r < kRowsAtOnce; ++r) {
      sums += read(entering[y + r]);
      rows[r] = sums;
      sums -= read(leaving[y + r]);
    }
    total_across(rows, before);
#pragma unroll
    for (int r = 0; r < kRowsAtOnce; ++r) {
      const auto* totals = reinterpret_cast<const unsigned*>(before[r]);
      auto* to = reinterpret_cast<Bits<sizeof(T)>*>(stencil.destination.row(top + y + r)) +
                 read.left * stencil.channels + read.channel;
      if (y + r >= height) return;
      Real means[kColumns];
#pragma unroll
      for (int i = 0; i < kColumns; ++i) {
        means[i] = static_cast<Real>(
            static_cast<int>(totals[xs[i] + stencil.window.width] - totals[xs[i]]));
      }
      finish_sums<T>(means, finish);
#pragma unroll
      for (int i = 0; i < kColumns; ++i) {
        if (threadIdx.x + i * blockDim.x < width)
          to[xs[i] * stencil.channels] = round_to<T>(means[i]);
      }
    }
  }
}

/// The fewest that let all blocks run at once.
int slab_rows_for(int height, std::int64_t layers, int threads) {
  const int resident =
      current_device().multiprocessors * (kResidentBlocks * kMostThreads / threads);
  const auto slabs = static_cast<int>(std::max<std::int64_t>(resident / layers, 1));
  return std::clamp(round_up(divide_up(height, slabs), kRowsAtOnce), 2 * kRowsAtOnce, kWarpSize);
}

template <class T>
void run_wide_box(const Plan& plan, Stream stream) {
  const Stencil& stencil = plan.stencil;
  const int strips = divide_up(stencil.destination.width, kMostColumns - stencil.window.width);
  const int strip_width = divide_up(stencil.destination.width, strips);
  const unsigned threads =
      round_up(divide_up(strip_width + stencil.window.width, kColumns), kWarpSize);
  const std::int64_t layers = std::int64_t{strips} * stencil.channels;
  const int slab_rows = slab_rows_for(stencil.destination.height, layers, threads);
  const int slabs_down = divide_up(stencil.destination.height, slab_rows);
  const Cut cut{strip_width, slab_rows, slabs_down + (stencil.window.height - 1) / slab_rows};
  const Scratch scratch(layers * threads * cut.slab_count * sizeof(Sums), Memory::device, stream);
  auto* slabs = static_cast<Sums*>(scratch.data());
  launch(sum_slabs<T>, {grid_of(layers, cut.slab_count), threads}, stream, stencil, cut, slabs);
  const LaunchShape shape{grid_of(layers, slabs_down), threads};
  if constexpr (sizeof(T) == 1) {
    if (has_exact_float_means(stencil)) {
      return launch(write_means<T, float>, shape, stream, stencil, cut, slabs,
                    plan.finish.as<float>());
    }
  }
  launch(write_means<T, double>, shape, stream, stencil, cut, slabs, plan.finish.as<double>());
}

}  // namespace
}  // namespace pixact::gpu::stencils

bool pixact::filtering::try_wide_box_on_gpu(const Plan& plan, Stream stream) {
  using namespace gpu::stencils;
  const Size window = plan.stencil.window;
  if (!plan.across.empty() || !has_small_integer_sums(plan.stencil) ||
      std::max(window.width, window.height) < kShortestSide || window.width > kMostColumns / 2) {
    return false;
  }
  visit_filtered_type(plan.stencil.type, [&]<class T>() {
    if constexpr (!kIsFloat<T>) run_wide_box<T>(plan, stream);
  });
  return true;
}
