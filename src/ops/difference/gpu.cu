// A picture of a difference on the GPU, a thread for each pixel.
#include "core/cuda/launch.cuh"
#include "core/lanes/cuda.cuh"
#include "ops/difference/plan.h"

namespace pixact::gpu {
namespace {

constexpr int kThreads = 256;

template <class T>
__global__ void __launch_bounds__(kThreads) draw_pixels(const differing::Plan plan) {
  const int x = blockIdx.x * kThreads + threadIdx.x;
  const int y = block_row();
  await_previous_kernel();
  if (x >= plan.picture.width || y >= plan.picture.height) return;
  const std::int64_t pixel = std::int64_t{x} * plan.channels;
  const T* first = reinterpret_cast<const T*>(plan.first.row(y)) + pixel;
  const T* second = reinterpret_cast<const T*>(plan.second.row(y)) + pixel;
  int level = 0;
  if (plan.mask.data == nullptr || plan.mask.row(y)[x] != std::byte{0}) {
    for (int c = 0; c < plan.channels; ++c) {
      level = max(level, differing::level_of(to_real(first[c]), to_real(second[c]), plan.gain));
    }
  }
  plan.picture.row(y)[x] = static_cast<std::byte>(level);
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::differing {

void run_on_gpu(const Plan& plan, Stream stream) {
  const gpu::LaunchShape shape{
      gpu::grid_of(divide_up(plan.picture.width, gpu::kThreads), plan.picture.height),
      gpu::kThreads};
  visit_type(plan.type, [&]<class T>() { gpu::launch(gpu::draw_pixels<T>, shape, stream, plan); });
}

}  // namespace pixact::differing
