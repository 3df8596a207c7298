// Tone curves on the GPU: a table for integers, and a search for each float.
#include "core/scratch.h"
#include "ops/lut/curve.h"
#include "ops/lut/gpu_lookup.cuh"

namespace pixact::gpu {
namespace {

using namespace lookup;

constexpr int kThreads = 256;
constexpr int kByteValues = 256;
/// From this size on, a launch that makes the tables costs less than making them in each block.
constexpr std::int64_t kBytesForTwoLaunches = 16 << 20;

/// Each block makes the tables. It fetches the points first, since every step of a search in global
/// memory would queue behind the pixels.
struct ByteCurves {
  static constexpr int kMostLevels = kByteValues + 1;

  Curves curves;

  /// Where a channel's levels or values wait in shared memory.
  static __device__ Series fetched(Series series, int place) {
    __shared__ double all[2 * kMaxOwnChannels][kMostLevels];
    return {reinterpret_cast<const std::byte*>(all[place]), series.count, sizeof(double),
            series.type};
  }

  __device__ void fetch(const Plan& plan) const {
#pragma unroll 1
    for (int place = 0; place < 2 * plan.used_channels; ++place) {
      const Series& from = (place % 2 == 0 ? curves.levels : curves.values).own[place / 2];
      auto* to = const_cast<std::byte*>(fetched(from, place).data);
#pragma unroll 1
      for (int k = threadIdx.x; k < from.count; k += blockDim.x) {
        __pipeline_memcpy_async(to + k * sizeof(double), from.data + k * from.step,
                                from.type == SampleType::f64 ? 8 : 4);
      }
    }
  }

  __device__ void stage(const Plan& plan, std::uint8_t* staged) const {
    await_block_load();
#pragma unroll 1
    for (int i = threadIdx.x; i < plan.used_channels * kByteValues; i += blockDim.x) {
      const int c = i / kByteValues;
      const Curve curve{fetched(curves.levels.own[c], 2 * c),
                        fetched(curves.values.own[c], 2 * c + 1), curves.options};
      staged[i] = curves.entry(curve, i % kByteValues);
    }
  }
};

__global__ void tabulate(const __grid_constant__ Curves curves, std::byte* tables,
                         int entry_bytes) {
  await_previous_kernel();
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  const std::uint64_t bits = curves.entry(curves[blockIdx.y], index);
  std::byte* entry =
      tables + (std::int64_t{blockIdx.y} * gridDim.x * blockDim.x + index) * entry_bytes;
  for (int i = 0; i < entry_bytes; ++i) entry[i] = static_cast<std::byte>(bits >> 8 * i);
}

/// For curves whose pieces do not fit in shared memory.
__device__ __noinline__ float follow_unstaged(float x, const Curves& curves, int channel) {
  const Curve curve = curves[channel];
  std::array sample{x};
  follow_curve(
      sample, curve.levels.count, curve.options,
      [&](int k) { return threshold_for(curve.levels[k]); }, [&](int k) { return curve.piece(k); });
  return sample[0];
}

/// Each channel has `pitch` pieces and thresholds in shared memory, if they are staged.
template <bool kStages>
__global__ void __launch_bounds__(kMostLookupThreads)
    follow_floats(const __grid_constant__ Plan plan, const __grid_constant__ Curves curves,
                  const int pitch) {
  constexpr int kCount = kChunkBytes / sizeof(float);
  extern __shared__ Piece pieces[];
  float* thresholds = reinterpret_cast<float*>(pieces + plan.used_channels * pitch);
  Plane destination = plan.destination;
  destination.width *= plan.channels;
  await_previous_kernel();
  for (int i = threadIdx.x; kStages && i < plan.used_channels * pitch; i += blockDim.x) {
    const Curve curve = curves[i / pitch];
    if (i % pitch >= curve.levels.count) continue;
    pieces[i] = curve.piece(i % pitch);
    thresholds[i] = threshold_for(pieces[i].level);
  }

  const auto follow = [&](auto& some, int channel) {
    if constexpr (kStages) {
      follow_curve(
          some, curves.levels.own[channel].count, curves.options,
          [own = thresholds + channel * pitch](int k) { return own[k]; },
          [own = pieces + channel * pitch](int k) -> const Piece& { return own[k]; });
    } else {
      for (float& x : some) x = follow_unstaged(x, curves, channel);
    }
  };
  const auto load = [&](const Chunk& chunk) {
    prefetch_alpha<float>(chunk, plan);
    return load_samples<std::uint32_t, kCount>(plan.source.row(chunk.y), destination.width, chunk);
  };
  const auto use = [&](const Chunk& chunk, Samples<std::uint32_t, kCount> samples) {
    auto floats = std::bit_cast<std::array<float, kCount>>(samples);
    if (plan.channels == 1) {
      follow(floats, 0);
    } else {
      for_each_sample<kCount, kCount>(
          chunk, plan.channels, [&](int channel) { return min(channel, plan.used_channels - 1); },
          [&](int i, int channel) {
            std::array one{floats[i]};
            follow(one, channel);
            floats[i] = one[0];
          });
    }
    store_results(std::bit_cast<decltype(samples)>(floats), samples, chunk, plan);
  };
  for_each_chunk<float>(destination, blockIdx.x, gridDim.x, load, [] { __syncthreads(); }, use);
}

void launch_floats(const Plan& plan, const Curves& curves, Stream stream) {
  const int pitch = curves.most_levels();
  const std::size_t bytes = (sizeof(Piece) + sizeof(float)) * pitch * plan.used_channels;
  if (plan.channels > kMaxOwnChannels || std::cmp_greater(bytes, most_shared_bytes())) {
    return launch(follow_floats<false>, lookup_shape(plan, 0), stream, plan, curves, 0);
  }
  allow_shared_bytes(follow_floats<true>, bytes);
  launch(follow_floats<true>, lookup_shape(plan, bytes, plan.channels == 1), stream, plan, curves,
         pitch);
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::lookup {

void run_on_gpu(const Plan& plan, const Curves& curves, Stream stream) {
  using namespace gpu;
  if (curves.source_type == SampleType::f32) return launch_floats(plan, curves, stream);
  if (plan.index_bytes == 1 && plan.entry_bytes == 1 && plan.channels <= kMaxOwnChannels &&
      curves.most_levels() <= ByteCurves::kMostLevels &&
      destination_bytes(plan) < kBytesForTwoLaunches) {
    return launch_lookup<std::uint8_t, std::uint8_t>(plan, ByteCurves{curves}, stream);
  }
  const Scratch tables(plan.table_bytes(), Memory::device, stream);
  launch(tabulate, {dim3(plan.entries / kThreads, plan.used_channels), kThreads}, stream, curves,
         static_cast<std::byte*>(tables.data()), plan.entry_bytes);
  Plan tabulated = plan;
  tabulated.place_tables(tables.data());
  run_on_gpu(tabulated, stream);
}

}  // namespace pixact::lookup
