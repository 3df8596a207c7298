// Moving channels on the GPU.
#include <algorithm>
#include <cstddef>

#include "core/cuda/column.cuh"
#include "core/cuda/picking.cuh"
#include "ops/channels/reach.h"

namespace pixact::gpu {
namespace {

using channels::kMaxPlanes;
using channels::Plan;

constexpr int kAlpha = 3;
constexpr int kRunBytes = 8 << 10;

/// The start of a block's shared memory. The staged runs follow.
struct alignas(kLineBytes) Heading {
  std::uint64_t value;
  Pick picks[kMaxPlanes];
};

struct Runs {
  int pixels;
  int room;  ///< The shared memory for each plane of the source.
  int channels_read;
};

/// For pixels of up to four channels that are stored whole. A block reads its whole run before it
/// writes, so it can work in place.
template <class T>
__global__ void __launch_bounds__(kPickingThreads)
    route_runs(const __grid_constant__ Plan plan, const Runs runs) {
  std::byte* shared = staging_memory();
  auto& heading = *reinterpret_cast<Heading*>(shared);
  const int y = block_row();
  const std::int64_t left = blockIdx.x * runs.pixels;
  const int pixels = min(runs.pixels, plan.destination.planes[0].width - static_cast<int>(left));
  const int step = plan.source.channels * sizeof(T);
  await_previous_kernel();
  if (y >= plan.destination.planes[0].height) return;

  const int route = threadIdx.x < kMaxPlanes ? plan.routes[threadIdx.x] : channels::kValue;
  const bool is_planar = plan.source.plane_count > 1;
  Pick pick{offsetof(Heading, value), 0};
#pragma unroll 1
  for (int p = 0; p < plan.source.plane_count; ++p) {
    const int start = stage_run(plan.source.planes[p].row(y) + left * step,
                                (pixels - 1) * step + runs.channels_read * sizeof(T), shared,
                                sizeof(Heading) + p * runs.room);
    if (is_planar ? route == p : route >= 0) {
      pick = {start + (is_planar ? 0 : route * static_cast<int>(sizeof(T))), step};
    }
  }
  if (plan.routes[kAlpha] == channels::kKeep) {
    constexpr int kStep = kMaxPlanes * sizeof(T);
    const int start = stage_run(plan.destination.planes[0].row(y) + left * kStep, pixels * kStep,
                                shared, sizeof(Heading) + runs.room);
    if (route == channels::kKeep) pick = {start + kAlpha * static_cast<int>(sizeof(T)), kStep};
  }
  if (threadIdx.x < kMaxPlanes) heading.picks[threadIdx.x] = pick;
  if (threadIdx.x == 0) heading.value = plan.value;
  await_block_load();

#pragma unroll 1
  for (int p = 0; p < plan.destination.plane_count; ++p) {
    const int count = plan.destination.channels;
    write_picked<T>(plan.destination.planes[p].row(y) + left * count * sizeof(T), pixels, count,
                    shared, [&](int channel) { return heading.picks[p + channel]; });
  }
}

constexpr int kThreads = 128;

/// The channels of the destination that are not kept.
struct Written {
  unsigned count = 0;
  std::uint8_t channels[channels::kMaxRoutes];
};

/// For any plan from one plane to another. A thread moves one sample in each of several rows.
template <class T>
__global__ void __launch_bounds__(kThreads)
    route_samples(const __grid_constant__ Plan plan, const __grid_constant__ Written written) {
  const ConstPlane& source = plan.source.planes[0];
  const Plane& destination = plan.destination.planes[0];
  const unsigned index = blockIdx.x * kThreads + threadIdx.x;
  const unsigned pixel = index / written.count;
  const int channel = written.channels[index % written.count];
  const int route = plan.routes[channel];
  const std::int64_t from_x = (pixel * plan.source.channels + route) * sizeof(T);
  const std::int64_t to_x = (pixel * plan.destination.channels + channel) * sizeof(T);
  await_previous_kernel();
  if (pixel >= destination.width) return;

  for_each_band<kColumnRows<T>>(
      block_row() * kColumnRows<T>, destination.height, [&]<int kRows>(int y) {
        T samples[kRows];
        walk_column<kRows>(source.row(y) + from_x, source.stride, [&](int r, auto* from) {
          samples[r] = route >= 0 ? *reinterpret_cast<const T*>(from) : static_cast<T>(plan.value);
        });
        walk_column<kRows>(destination.row(y) + to_x, destination.stride,
                           [&](int r, auto* to) { *reinterpret_cast<T*>(to) = samples[r]; });
      });
}

template <class T>
void launch_runs(const Plan& plan, Stream stream) {
  const Plane& first = plan.destination.planes[0];
  const int widest = std::max(plan.source.plane_count * plan.source.channels, plan.route_count());
  const int pixels = run_pixels(first.width, first.height, widest * sizeof(T), kRunBytes);
  const Runs runs{pixels, staged_bytes(pixels * plan.source.channels * sizeof(T)),
                  channels_read(plan)};
  const std::size_t shared_bytes =
      sizeof(Heading) + plan.source.plane_count * runs.room +
      (kept_channels(plan) != 0 ? staged_bytes(pixels * kMaxPlanes * sizeof(T)) : 0);
  launch(route_runs<T>,
         {grid_of(divide_up(first.width, pixels), first.height), kPickingThreads, shared_bytes},
         stream, plan, runs);
}

template <class T>
void launch_samples(const Plan& plan, Stream stream) {
  Written written;
  for (int c = 0; c < plan.route_count(); ++c) {
    if (plan.routes[c] != channels::kKeep) written.channels[written.count++] = c;
  }
  if (written.count == 0) return;
  const Plane& destination = plan.destination.planes[0];
  const dim3 grid = grid_of(divide_up(destination.width * written.count, kThreads),
                            divide_up(destination.height, kColumnRows<T>));
  launch(route_samples<T>, {grid, kThreads}, stream, plan, written);
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::channels {

void run_on_gpu(const Plan& plan, Stream stream) {
  visit_bits(plan.type, [&]<class T>() {
    const bool suits_runs = stores_whole_pixels(plan) && plan.source.channels <= kMaxPlanes &&
                            plan.destination.channels <= kMaxPlanes;
    suits_runs ? gpu::launch_runs<T>(plan, stream) : gpu::launch_samples<T>(plan, stream);
  });
}

}  // namespace pixact::channels
