#include "core/cuda/launch.cuh"
#include "ops/histogram/doubles.h"

namespace pixact::gpu {
namespace {

using namespace counting;

constexpr int kThreads = 256;

__global__ void number_samples(const __grid_constant__ Plan doubles, Plane numbers) {
  await_previous_kernel();
  const std::int64_t i = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  const int y = block_row();
  if (i >= std::int64_t{numbers.width} * doubles.channels || y >= numbers.height) return;
  const Bins& bins = doubles.bins_of(static_cast<int>(i) % doubles.channels);
  float& number = reinterpret_cast<float*>(numbers.row(y))[i];
  if (bins.count == 0) {
    number = kNoBin;
    return;
  }
  const double low = bins.edge(0);
  const double high = bins.edge(bins.count);
  number = bin_number(reinterpret_cast<const double*>(doubles.source.row(y))[i], bins, low, high,
                      bins.count / (high - low), [&](int k) { return bins.edge(k); });
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::counting {

void number_on_gpu(const Plan& doubles, const Plane& numbers, Stream stream) {
  const std::int64_t samples = std::int64_t{numbers.width} * doubles.channels;
  if (samples == 0 || numbers.height == 0) return;
  const dim3 grid = gpu::grid_of(divide_up(samples, gpu::kThreads), numbers.height);
  gpu::launch(gpu::number_samples, {grid, gpu::kThreads}, stream, doubles, numbers);
}

}  // namespace pixact::counting
