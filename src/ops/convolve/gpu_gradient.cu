// Gradients on the GPU. A thread takes a quad of pixels in each of two rows.
#include "ops/convolve/gpu_tile.cuh"

namespace pixact::gpu::real_tiles {
namespace {

constexpr int kThreads = 256;
constexpr int kThreadRows = 2;
constexpr int kTileRows = kThreads / kWarpSize * kThreadRows;
constexpr int kPixels = kThreadRows * kQuad;

PIXACT_HOST_DEVICE int pitch_of(const Stencil& stencil) {
  return pitch_for(kTileWidth * stencil.channels + stencil.halo());
}

template <int kRadius>
__global__ void __launch_bounds__(kThreads, kRadius == 1 ? 4 : 2)
    gradient_tiles(const __grid_constant__ Gradient plan) {
  extern __shared__ double2 shared[];
  const Stencil& stencil = plan.stencil;
  const int channels = stencil.channels;
  const int lane = threadIdx.x % kWarpSize;
  const int own_row = threadIdx.x / kWarpSize * kThreadRows;
  const int left = blockIdx.x * kTileWidth;
  const int top = block_row() * kTileRows;
  const int width = min(kTileWidth, stencil.destination.width - left);
  const int height = min(kTileRows, stencil.destination.height - top);
  await_previous_kernel();
  if (height <= 0) return;
  RealTile<float, kThreads> tile(stencil, reinterpret_cast<float*>(shared), pitch_of(stencil));
  tile.load({left * channels, top, width * channels + stencil.halo(), height + 2 * kRadius});

  Slope<float> slopes[kPixels]{};
#pragma unroll 1
  for (int c = 0; c < channels; ++c) {
#pragma unroll
    for (int i = 0; i < kPixels; ++i) {
      const Slope<float> slope = slope_of<kRadius, float>(plan.weights, [&](int dx, int dy) {
        return tile.at((i % kQuad + kRadius + dx) * channels + c,
                       own_row + i / kQuad + kRadius + dy)[lane * channels];
      });
      slopes[i] = c == 0 ? slope : steeper(slopes[i], slope);
    }
  }

  const auto store = [&](const Target& target, const auto& measure) {
    if (!target.is_wanted()) return;
    float values[kPixels];
#pragma unroll
    for (int i = 0; i < kPixels; ++i) values[i] = measure(slopes[i]);
    store_quads(target, left + lane * kQuad, top + own_row, values);
  };
  store(plan.x, [](const Slope<float>& slope) { return slope.x; });
  store(plan.y, [](const Slope<float>& slope) { return slope.y; });
  store(plan.magnitude, [&](const Slope<float>& slope) { return slope.length(plan.norm); });
  store(plan.angle, [](const Slope<float>& slope) { return slope.angle(); });
}

}  // namespace
}  // namespace pixact::gpu::real_tiles

void pixact::convolving::gradient_on_gpu(const Gradient& plan, Stream stream) {
  using namespace gpu;
  using namespace gpu::real_tiles;
  if (try_walks_on_gpu(plan, stream)) return;
  const Stencil& stencil = plan.stencil;
  const LaunchShape shape{
      grid_of(divide_up(stencil.destination.width, kTileWidth),
              divide_up(stencil.destination.height, kTileRows)),
      kThreads, sizeof(float) * pitch_of(stencil) * (kTileRows + stencil.window.height - 1)};
  launch(stencil.window.width == 3 ? gradient_tiles<1> : gradient_tiles<2>, shape, stream, plan);
}
