// Correlation on the GPU, with any kernel.
//
// A thread sums a quad of windows in each of several rows, sliding down one column of weights at a
// time. A kernel whose tile would not fit shared memory is taken in pieces, in the same order.
#include <optional>
#include <vector>

#include "ops/convolve/gpu_taps.cuh"
#include "ops/convolve/gpu_tile.cuh"

namespace pixact::gpu::real_tiles {
namespace {

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpSize;
constexpr int kTileRows = 32;
/// A piece of one column this tall fits shared memory, with sums in f32 and in f64.
constexpr int kTallestPieceInF32 = 32;
constexpr int kTallestPieceInF64 = 24;
constexpr int kFewWeights = 81;

/// The rows of a thread. Sums in f64 take the tile in several bands, to need no more registers.
template <class Real>
constexpr int kRun = sizeof(Real) == sizeof(float) ? kTileRows / kWarps : 4;

struct Job {
  Correlation plan;
  Size piece;  ///< Of the kernel. It has one column, unless it has the kernel's height.
  double few[kFewWeights];  ///< The weights, if the plan points at none.

  [[nodiscard]] PIXACT_HOST_DEVICE int pitch() const {
    return pitch_for(kTileWidth + (piece.width - 1) * plan.stencil.channels);
  }
  /// The weights of a piece come first in shared memory.
  [[nodiscard]] PIXACT_HOST_DEVICE int weight_room() const {
    return round_up(piece.width * piece.height, kQuad);
  }
  template <class Real>
  [[nodiscard]] std::size_t bytes_in() const {
    return (weight_room() + std::size_t{1} * pitch() * (kWarps * kRun<Real> + piece.height - 1)) *
           sizeof(Real);
  }
  [[nodiscard]] std::size_t shared_bytes() const {
    return std::max(plan.most_weight_in_f32 == kNeverF32 ? 0 : bytes_in<float>(),
                    plan.most_weight_in_f32 == kAlwaysF32 ? 0 : bytes_in<double>());
  }
};

/// Makes the block's columns of the rows from `top` on.
template <class Real>
__device__ __forceinline__ void correlate_rows(const Job& job, const Series& weights, int top,
                                               Real* shared) {
  constexpr int kRows = kRun<Real>;
  const Stencil& stencil = job.plan.stencil;
  const int lane = threadIdx.x % kWarpSize;
  const int own_row = threadIdx.x / kWarpSize * kRows;
  const int left = blockIdx.x * kTileWidth;
  const int width = min(kTileWidth, stencil.row_samples() - left);
  const int height = min(kWarps * kRows, stencil.destination.height - top);
  const int pitch = job.pitch();
  RealTile<Real, kThreads> tile(stencil, shared + job.weight_room(), pitch);
  Real sums[kRows * kQuad]{};
  for (int x = 0; x < stencil.window.width; x += job.piece.width) {
    const int columns = min(job.piece.width, stencil.window.width - x);
    for (int y = 0; y < stencil.window.height; y += job.piece.height) {
      const int rows = min(job.piece.height, stencil.window.height - y);
      __syncthreads();
      for (int i = threadIdx.x; i < columns * rows; i += kThreads) {
        shared[i] =
            static_cast<Real>(weights[(y + i % rows) * stencil.window.width + x + i / rows]);
      }
      tile.load({left + x * stencil.channels, top + y, width + (columns - 1) * stencil.channels,
                 height + rows - 1});
      for (int column = 0; column < columns; ++column) {
        const Real* next[kQuad];
#pragma unroll
        for (int i = 0; i < kQuad; ++i) {
          next[i] = tile.at(column * stencil.channels + i, own_row) + lane;
        }
        add_taps<kRows, kQuad>(shared + column * rows, rows, sums, [&](Real(&quad)[kQuad]) {
#pragma unroll
          for (int i = 0; i < kQuad; ++i) {
            quad[i] = *next[i];
            next[i] += pitch;
          }
        });
      }
    }
  }
  store_quads(job.plan.target, left + lane * kQuad, top + own_row, sums);
}

/// Only whole weights leave it open, and their total is exact in any order.
__device__ __forceinline__ bool sums_in_f64(const Series& weights, double most_weight_in_f32) {
  if (most_weight_in_f32 == kAlwaysF32) return false;
  if (most_weight_in_f32 == kNeverF32) return true;
  double total = 0;
#pragma unroll 1
  for (int i = threadIdx.x % kWarpSize; i < weights.count; i += kWarpSize) {
    total += fabs(weights[i]);
  }
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    total += __shfl_xor_sync(kAllLanes, total, distance);
  }
  return total > most_weight_in_f32;
}

__global__ void __launch_bounds__(kThreads, 4) correlate_tiles(const __grid_constant__ Job job) {
  extern __shared__ double2 shared[];
  const int top = block_row() * kTileRows;
  const int bottom = min(top + kTileRows, job.plan.stencil.destination.height);
  await_previous_kernel();
  if (top >= bottom) return;
  Series weights = job.plan.weights;
  if (weights.data == nullptr) weights.data = reinterpret_cast<const std::byte*>(job.few);
  if (!sums_in_f64(weights, job.plan.most_weight_in_f32)) {
    return correlate_rows(job, weights, top, reinterpret_cast<float*>(shared));
  }
  for (int y = top; y < bottom; y += kWarps * kRun<double>) {
    correlate_rows(job, weights, y, reinterpret_cast<double*>(shared));
  }
}

}  // namespace
}  // namespace pixact::gpu::real_tiles

void pixact::convolving::correlate_on_gpu(const Correlation& plan, Stream stream) {
  using namespace gpu;
  using namespace gpu::real_tiles;
  if (try_walks_on_gpu(plan, stream) || try_bands_on_gpu(plan, stream)) return;
  const Stencil& stencil = plan.stencil;
  Job job{plan, stencil.window, {}};
  const int tallest =
      plan.most_weight_in_f32 == kAlwaysF32 ? kTallestPieceInF32 : kTallestPieceInF64;
  if (job.piece.height > tallest) job.piece = {1, tallest};
  while (job.shared_bytes() > kMostSharedBytes) job.piece.width = divide_up(job.piece.width, 2);

  std::optional<Scratch> placed;
  if (plan.weights_are_on_host) {
    const std::span weights(reinterpret_cast<const double*>(plan.weights.data), plan.weights.count);
    if (weights.size() <= kFewWeights) {
      std::ranges::copy(weights, job.few);
    } else {
      placed.emplace(upload(weights, stream));
    }
    job.plan.weights.data = placed ? static_cast<const std::byte*>(placed->data()) : nullptr;
  }
  const dim3 grid = grid_of(divide_up(stencil.row_samples(), kTileWidth),
                            divide_up(stencil.destination.height, kTileRows));
  launch(correlate_tiles, {grid, kThreads, job.shared_bytes()}, stream, job);
}
