// Taking luma out of pixels and putting it back, on the GPU.
#include <limits>

#include "core/cuda/chunks.cuh"
#include "core/cuda/segment.cuh"
#include "ops/equalize/plan.h"

namespace pixact::gpu {
namespace {

using namespace equalizing;

constexpr int kThreads = 256;

/// A thread's pixels.
template <class T>
constexpr int kPixels = 8 / sizeof(T);

template <int kChannels, class Pixels>
__device__ __forceinline__ int luma_of(const Pixels& pixels, int i) {
  if constexpr (kChannels == 2) return pixels[2 * i];
  unsigned sum = 1 << (kLumaShift - 1);
#pragma unroll
  for (int c = 0; c < 3 && kChannels > 2; ++c) sum += luma_weight(c) * pixels[kChannels * i + c];
  return sum >> kLumaShift;
}

/// Stores the pixels of a warp that lies wholly inside its row. On their own, threads would have
/// to store a misaligned row sample by sample.
template <class Pixels>
__device__ __forceinline__ void store_together(const Pixels& pixels, std::byte* own) {
  constexpr int kBytes = kWarpSize * Pixels::kBytes;
  __shared__ alignas(kChunkBytes) std::byte segments[kThreads / kWarpSize][kBytes + kSegmentSlack];
  std::byte* segment = segments[threadIdx.x / kWarpSize];
  pixels.store(segment + warp_lane() * Pixels::kBytes);
  __syncwarp();
  store_segment(segment, kBytes, own - warp_lane() * Pixels::kBytes);
}

template <class T, int kChannels, bool kReplaces>
__global__ void __launch_bounds__(kThreads) move_luma(const LumaPlan plan) {
  constexpr int kSamples = kPixels<T> * kChannels;
  await_previous_kernel();
  const int x = (blockIdx.x * blockDim.x + threadIdx.x) * kPixels<T>;
  const int y = block_row();
  const int width = plan.source.width;
  if (x >= width || y >= plan.source.height) return;
  const Chunk in_luma = chunk_at<kPixels<T>>(x, y, width);
  const Chunk in_image = chunk_at<kSamples>(x * kChannels, y, width * kChannels);
  auto pixels = load_samples<T, kSamples>(plan.source.row(y), width * kChannels, in_image);
  if constexpr (kReplaces) {
    const auto luma = load_samples<T, kPixels<T>>(plan.luma.row(y), width, in_luma);
#pragma unroll
    for (int i = 0; i < kPixels<T>; ++i) {
      const int change = static_cast<int>(luma[i]) - luma_of<kChannels>(pixels, i);
#pragma unroll
      for (int c = 0; c < colour_channels(kChannels); ++c) {
        const int sample = static_cast<int>(pixels[i * kChannels + c]) + change;
        pixels.set(i * kChannels + c, min(max(sample, 0), int{std::numeric_limits<T>::max()}));
      }
    }
    std::byte* to = plan.destination.row(y) + std::int64_t{x} * kChannels * sizeof(T);
    const bool warp_is_inside = width - x >= (kWarpSize - warp_lane()) * kPixels<T>;
    if (warp_is_inside && misalignment(to) % pixels.kAlignment != 0)
      return store_together(pixels, to);
    store_samples(pixels, in_image, plan.destination.row(y));
  } else {
    Samples<T, kPixels<T>> luma{};
#pragma unroll
    for (int i = 0; i < kPixels<T>; ++i) luma.set(i, luma_of<kChannels>(pixels, i));
    store_samples(luma, in_luma, plan.luma.row(y));
  }
}

template <bool kReplaces>
void launch_luma(const LumaPlan& plan, Stream stream) {
  visit_pixels(plan, [&]<class T, int kChannels>() {
    const dim3 grid =
        grid_of(divide_up(plan.source.width, kThreads * kPixels<T>), plan.source.height);
    launch(move_luma<T, kChannels, kReplaces>, {grid, kThreads}, stream, plan);
  });
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::equalizing {

void extract_luma(const LumaPlan& plan, Stream stream) { gpu::launch_luma<false>(plan, stream); }
void replace_luma(const LumaPlan& plan, Stream stream) { gpu::launch_luma<true>(plan, stream); }

}  // namespace pixact::equalizing
