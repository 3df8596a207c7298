// Table lookup on the GPU.
#include "ops/lut/gpu_lookup.cuh"

namespace pixact::gpu {
namespace {

using lookup::Plan;

struct GivenTables {
  __device__ void fetch(const Plan& /*plan*/) const {}

  template <class Entry>
  __device__ void stage(const Plan& plan, Entry* staged) const {
    for (int c = 0; c < plan.used_channels; ++c, staged += plan.entries) {
      const Series& table = plan.tables.own[c];
      const int bytes = plan.entries * sizeof(Entry);
      if (table.step == sizeof(Entry) && (misalignment(table.data) | bytes) % kChunkBytes == 0) {
        for (int i = threadIdx.x * kChunkBytes; i < bytes; i += blockDim.x * kChunkBytes) {
          __pipeline_memcpy_async(reinterpret_cast<std::byte*>(staged) + i, table.data + i,
                                  kChunkBytes);
        }
      } else {
#pragma unroll 4
        for (int i = threadIdx.x; i < plan.entries; i += blockDim.x) staged[i] = table.at<Entry>(i);
      }
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
  }
};

/// Bytes through a palette of three bytes. A chunk of the destination spans six pixels.
__global__ void __launch_bounds__(kLookupThreads)
    look_up_colours(const __grid_constant__ Plan plan) {
  constexpr int kIndices = 8;
  __shared__ std::uint32_t colours[kLookupThreads];
  Plane destination = plan.destination;
  destination.width *= 3;
  await_previous_kernel();
  const auto* entry = reinterpret_cast<const std::uint8_t*>(plan.tables.own[0].data) +
                      3 * (threadIdx.x & (plan.entries - 1));
  const uchar3 colour{entry[0], entry[1], entry[2]};

  const auto load = [&](const Chunk& chunk) {
    const int first = (chunk.first + 3 * kIndices) / 3 - kIndices;
    return load_samples<std::uint8_t, kIndices>(
        plan.source.row(chunk.y), plan.source.width,
        chunk_at<kIndices>(first, chunk.y, plan.source.width));
  };
  const auto stage = [&] {
    colours[threadIdx.x] = colour.x | colour.y << 8 | colour.z << 16;
    __syncthreads();
  };
  const auto use = [&](const Chunk& chunk, const Samples<std::uint8_t, kIndices>& indices) {
    std::uint32_t pixels[6];
#pragma unroll
    for (int i = 0; i < 6; ++i) pixels[i] = colours[indices[i]];
    const std::uint32_t packed[]{__byte_perm(pixels[0], pixels[1], 0x4210),
                                 __byte_perm(pixels[1], pixels[2], 0x5421),
                                 __byte_perm(pixels[2], pixels[3], 0x6542),
                                 __byte_perm(pixels[4], pixels[5], 0x4210), pixels[5] >> 8};
    const int shift = 8 * first_channel<kChunkBytes>(chunk, 3);
    Samples<std::uint8_t, kChunkBytes> bytes;
#pragma unroll
    for (int i = 0; i < 4; ++i) bytes.words[i] = __funnelshift_r(packed[i], packed[i + 1], shift);
    store_samples(bytes, chunk, destination.row(chunk.y));
  };
  for_each_chunk<std::uint8_t>(destination, blockIdx.x, gridDim.x, load, stage, use);
}

/// Each multiprocessor reads all of the tables, which pays only if it then has enough to do.
bool staging_pays(const Plan& plan) {
  constexpr std::int64_t kAlwaysBytes = 8 << 10;
  const std::int64_t bytes = staged_bytes(plan);
  const std::int64_t share = destination_bytes(plan) / current_device().multiprocessors;
  return plan.channels <= kMaxOwnChannels &&
         (bytes <= kAlwaysBytes || (bytes <= 4 * share && bytes <= most_shared_bytes()));
}

template <class Index, class Entry>
void launch_given(const Plan& plan, Stream stream) {
  if (staging_pays(plan)) return launch_lookup<Index, Entry>(plan, GivenTables{}, stream);
  launch_lookup<Index, Entry>(plan, UnstagedTables{}, stream);
}

template <class Index>
auto* launcher_for(int entry_bytes) {
  return entry_bytes == 1   ? launch_given<Index, std::uint8_t>
         : entry_bytes == 2 ? launch_given<Index, std::uint16_t>
         : entry_bytes == 4 ? launch_given<Index, std::uint32_t>
                            : launch_given<Index, std::uint64_t>;
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::lookup {

void run_on_gpu(const Plan& plan, Stream stream) {
  using namespace gpu;
  if (plan.index_bytes == 2) return launcher_for<std::uint16_t>(plan.entry_bytes)(plan, stream);
  if (plan.is_palette && plan.channels == 3 && plan.entry_bytes == 1) {
    return launch(look_up_colours, lookup_shape(plan, 0, true), stream, plan);
  }
  launcher_for<std::uint8_t>(plan.entry_bytes)(plan, stream);
}

}  // namespace pixact::lookup
