// Boundaries and previews on the GPU.
#include "core/cuda/launch.cuh"
#include "ops/regions/draw.h"

namespace pixact::regions {
namespace {

constexpr int kThreads = 128;
constexpr int kRowsPerThread = 4;

template <class Draw>
__global__ void draw_pixels(const Drawing drawing) {
  const int x = blockIdx.x * kThreads + threadIdx.x;
  const int top = gpu::block_row() * kRowsPerThread;
  gpu::await_previous_kernel();
  if (x >= drawing.source.width) return;
  const int bottom = min(top + kRowsPerThread, drawing.source.height);
#pragma unroll 1
  for (int y = top; y < bottom; ++y)
    Draw(drawing, y).draw(x - (x > 0), x, x + (x + 1 < drawing.source.width));
}

}  // namespace

void draw_on_gpu(const Drawing& drawing, Stream stream) {
  const dim3 grid = gpu::grid_of(divide_up(drawing.source.width, kThreads),
                                 divide_up(drawing.source.height, kRowsPerThread));
  visit_drawing(drawing, [&]<class Draw>() {
    gpu::launch(draw_pixels<Draw>, {grid, kThreads}, stream, drawing);
  });
}

}  // namespace pixact::regions
