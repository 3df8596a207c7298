// The bilateral filter on the GPU. A thread takes a quad of pixels. A window whose tile would not
// fit shared memory is taken a few rows at a time.
#include <array>

#include "ops/convolve/gpu_tile.cuh"

namespace pixact::gpu::real_tiles {
namespace {

constexpr int kThreads = 256;
constexpr int kTileRows = kThreads / kWarpSize;

PIXACT_HOST_DEVICE int pitch_of(const Bilateral& plan) {
  return pitch_for(kTileWidth * plan.joint_channels + plan.stencil.halo());
}

/// A tile holds `piece_rows` rows of the windows.
template <int kChannels>
__global__ void __launch_bounds__(kThreads, 2)
    bilateral_tiles(const __grid_constant__ Bilateral plan, int piece_rows) {
  extern __shared__ double2 shared[];
  const Stencil& stencil = plan.stencil;
  const int radius = plan.radius();
  const int lane = threadIdx.x % kWarpSize;
  const int own_row = threadIdx.x / kWarpSize;
  const int left = blockIdx.x * kTileWidth * kChannels;
  const int top = block_row() * kTileRows;
  const int width = min(kTileWidth * kChannels, stencil.row_samples() - left);
  const int height = min(kTileRows, stencil.destination.height - top);
  await_previous_kernel();
  if (height <= 0) return;

  RealTile<float, kThreads> tile(stencil, reinterpret_cast<float*>(shared), pitch_of(plan));
  float pixels[kQuad][kChannels]{};
  BilateralSums<float, kChannels> sums[kQuad]{};
  // The rows of the windows that the tile holds.
  int first = 0;
  int end = 0;
  // The first round starts the means from the windows' middle row, and the others add a row each.
  for (int round = -1; round * plan.step <= 2 * radius; ++round) {
    const int row = round < 0 ? radius : round * plan.step;
    if (row < first || row >= end) {
      first = row / piece_rows * piece_rows;
      end = min(first + piece_rows, stencil.window.height);
      tile.load({left, top + first, width + stencil.halo(), height + end - first - 1});
    }
    const auto read = [&](int i, int dx, int c) {
      return tile.at(i * kChannels + (radius + dx) * stencil.channels + c,
                     own_row + row - first)[lane * kChannels];
    };
    if (round < 0) {
#pragma unroll
      for (int i = 0; i < kQuad; ++i) {
        sums[i].start();
#pragma unroll
        for (int c = 0; c < kChannels; ++c) pixels[i][c] = read(i, 0, c);
      }
      continue;
    }
    plan.for_each_neighbour(row - radius, [&](int dx, float cost) {
#pragma unroll
      for (int i = 0; i < kQuad; ++i) {
        float differences[kChannels];
#pragma unroll
        for (int c = 0; c < kChannels; ++c) differences[c] = read(i, dx, c) - pixels[i][c];
        sums[i].add_at_cost(cost_of(differences, cost, plan.value_cost), differences);
      }
    });
  }

#pragma unroll
  for (int quad = 0; quad < kChannels; ++quad) {
    float means[kQuad];
#pragma unroll
    for (int i = 0; i < kQuad; ++i) {
      const int pixel = (quad * kQuad + i) / kChannels;
      const int channel = (quad * kQuad + i) % kChannels;
      means[i] = sums[pixel].mean(pixels[pixel][channel], channel);
    }
    store_quads(plan.target, left + (lane * kChannels + quad) * kQuad, top + own_row, means);
  }
}

}  // namespace
}  // namespace pixact::gpu::real_tiles

void pixact::convolving::bilateral_on_gpu(const Bilateral& plan, Stream stream) {
  using namespace gpu;
  using namespace gpu::real_tiles;
  if (try_walks_on_gpu(plan, stream) || try_bands_on_gpu(plan, stream)) return;
  const Stencil& stencil = plan.stencil;
  const std::size_t row_bytes = sizeof(float) * pitch_of(plan);
  const int piece_rows =
      std::min<int>(stencil.window.height, kMostSharedBytes / row_bytes - (kTileRows - 1));
  const LaunchShape shape{
      grid_of(divide_up(stencil.row_samples(), kTileWidth * plan.joint_channels),
              divide_up(stencil.destination.height, kTileRows)),
      kThreads, row_bytes * (kTileRows + piece_rows - 1)};
  const std::array kernels{bilateral_tiles<1>, bilateral_tiles<2>, bilateral_tiles<3>,
                           bilateral_tiles<4>};
  launch(kernels[plan.joint_channels - 1], shape, stream, plan, piece_rows);
}
