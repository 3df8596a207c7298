// Fill and copy on the GPU.
#include <utility>

#include "ops/copy/gpu.cuh"

namespace pixact::gpu::copies {
namespace {

/// Reads 16 bytes from any address, and up to 3 more on either side.
__device__ __forceinline__ uint4 load_chunk(const std::byte* from) {
  const int shift = misalignment(from) % 4;
  const auto* words = reinterpret_cast<const std::uint32_t*>(from - shift);
  const uint4 first{words[0], words[1], words[2], words[3]};
  const std::uint32_t last = shift != 0 ? words[4] : 0;
  return {__funnelshift_r(first.x, first.y, 8 * shift),
          __funnelshift_r(first.y, first.z, 8 * shift),
          __funnelshift_r(first.z, first.w, 8 * shift), __funnelshift_r(first.w, last, 8 * shift)};
}

/// Writes every byte. A thread takes one aligned chunk of the destination, wherever the row starts.
template <bool kFill>
__global__ void __launch_bounds__(kThreads)
    write_rows(const Plane destination, const ConstPlane source, const std::int64_t row_bytes,
               const __grid_constant__ Pattern pattern) {
  await_previous_kernel();
  const int y = block_row() * blockDim.y + threadIdx.y;
  if (y >= destination.height) return;
  std::byte* row = destination.row(y);
  const std::int64_t x =
      (std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x) * kChunkBytes - misalignment(row);
  if (x >= row_bytes) return;
  const std::byte* from = kFill
                              ? pattern.bytes + (x + kChunkBytes * pattern.period) % pattern.period
                              : source.row(y) + x;
  const int overread = kFill || misalignment(from) % 4 == 0 ? 0 : 3;
  if (x >= overread && x + kChunkBytes + overread <= row_bytes) {
    *reinterpret_cast<uint4*>(row + x) = !kFill && misalignment(from) == 0
                                             ? *reinterpret_cast<const uint4*>(from)
                                             : load_chunk(from);
    return;
  }
  std::byte bytes[kChunkBytes];
  const int first = x < 0 ? -x : 0;
  const int end = x + kChunkBytes > row_bytes ? row_bytes - x : kChunkBytes;
#pragma unroll
  for (int i = 0; i < kChunkBytes; ++i) {
    if (i >= first && i < end) bytes[i] = from[i];
  }
#pragma unroll
  for (int i = 0; i < kChunkBytes; ++i) {
    if (i >= first && i < end) row[x + i] = bytes[i];
  }
}

void launch_dense(Plan plan, std::span<const std::byte> pixel, Stream stream) {
  std::int64_t row_bytes = std::int64_t{plan.destination.width} * plan.pixel_bytes();
  LaunchShape shape =
      cover(divide_up(row_bytes + kChunkBytes - 1, kChunkBytes), plan.destination.height);
  if (plan.destination.height == 1 || (plan.destination.stride == row_bytes &&
                                       (!pixel.empty() || plan.source.stride == row_bytes))) {
    row_bytes *= std::exchange(plan.destination.height, 1);
    shape = {dim3(divide_up(row_bytes + kChunkBytes - 1, kChunkBytes * kThreads)), kThreads};
  }
  launch(pixel.empty() ? write_rows<false> : write_rows<true>, shape, stream, plan.destination,
         plan.source, row_bytes, pattern_of(pixel));
}

}  // namespace
}  // namespace pixact::gpu::copies

namespace pixact::copying {

void run_on_gpu(const Plan& plan, std::span<const std::byte> pixel, Stream stream) {
  if (plan.is_dense() && pixel.size() <= gpu::copies::kMaxPatternBytes) {
    gpu::copies::launch_dense(plan, pixel, stream);
  } else {
    gpu::copies::launch_selected(plan, pixel, stream);
  }
}

}  // namespace pixact::copying
