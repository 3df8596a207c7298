// Mirroring in place on the GPU: two halves of an image trade their pixels.
#include <algorithm>

#include "core/cuda/picking.cuh"
#include "core/kept_alpha.h"
#include "ops/arrange/gpu_swap.h"

namespace pixact::gpu {
namespace {

constexpr int kRunBytes = 4 << 10;  // Of each half.
constexpr int kThreads = 256;

struct Halves {
  Plane first;
  Plane second;  ///< Row y trades with row y of the first.
  bool reverses;
  int units;  ///< In a pixel.
  ChannelSet kept_units;
};

/// For pixels of up to four units. A kept one gets its own value back.
template <class Unit>
__global__ void __launch_bounds__(kPickingThreads)
    swap_runs(const Halves halves, const int run_pixels, const int room) {
  std::byte* shared = staging_memory();
  const int y = block_row();
  const int left = blockIdx.x * run_pixels;
  const int pixels = min(run_pixels, halves.first.width - left);
  const int step = halves.units * sizeof(Unit);
  const int other_left = halves.reverses ? halves.first.width - left - pixels : left;
  std::byte* first = halves.first.row(y) + std::int64_t{left} * step;
  std::byte* second = halves.second.row(y) + std::int64_t{other_left} * step;
  await_previous_kernel();
  if (y >= halves.first.height) return;
  const int first_start = stage_run(first, pixels * step, shared, 0);
  const int second_start = stage_run(second, pixels * step, shared, room);
  await_block_load();

  const auto write = [&](std::byte* run, int own, int other) {
    const Pick moved =
        halves.reverses ? Pick{other + (pixels - 1) * step, -step} : Pick{other, step};
    write_picked<Unit>(run, pixels, halves.units, shared, [&](int unit) {
      const Pick pick = has_channel(halves.kept_units, unit) ? Pick{own, step} : moved;
      return Pick{pick.first + unit * static_cast<int>(sizeof(Unit)), pick.step};
    });
  };
  write(first, first_start, second_start);
  write(second, second_start, first_start);
}

/// For any pixels. A thread trades one unit.
template <class Unit>
__global__ void __launch_bounds__(kThreads) swap_units(const Halves halves) {
  const int y = block_row();
  const std::int64_t index = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  const std::int64_t pixel = index / halves.units;
  const int unit = index % halves.units;
  await_previous_kernel();
  if (y >= halves.first.height || pixel >= halves.first.width) return;
  if (has_channel(halves.kept_units, unit)) return;
  const std::int64_t other = halves.reverses ? halves.first.width - 1 - pixel : pixel;
  Unit* first = reinterpret_cast<Unit*>(halves.first.row(y)) + index;
  Unit* second = reinterpret_cast<Unit*>(halves.second.row(y)) + other * halves.units + unit;
  const Unit old = *first;
  *first = *second;
  *second = old;
}

template <class Unit>
void launch_swap(const arrange::Plan& plan, Stream stream) {
  const Plane& first = plan.destination;
  Plane second{const_cast<std::byte*>(plan.source.data), plan.source.stride};
  if (plan.rows.grid.step < 0) second = {second.row(first.height - 1), -second.stride};
  const int units = plan.pixel_bytes / sizeof(Unit);
  const Halves halves{first, second, plan.columns.grid.step < 0, units, plan.keep_channels};
  if (units > 4 || (plan.keep_channels != 0 && !is_alpha_alone(plan.keep_channels, units))) {
    const std::int64_t across = divide_up(std::int64_t{first.width} * units, kThreads);
    return launch(swap_units<Unit>, {grid_of(across, first.height), kThreads}, stream, halves);
  }
  const int pixels = run_pixels(first.width, first.height, plan.pixel_bytes, kRunBytes);
  const int room = staged_bytes(pixels * plan.pixel_bytes);
  const dim3 grid = grid_of(divide_up(first.width, pixels), first.height);
  launch(swap_runs<Unit>, {grid, kPickingThreads, std::size_t{2} * room}, stream, halves, pixels,
         room);
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::arrange {

void swap_on_gpu(const Plan& plan, Stream stream) {
  // Where channels are kept, a unit is a sample.
  const std::int64_t boundaries = gpu::misalignment(plan.source.data) | plan.source.stride |
                                  gpu::misalignment(plan.destination.data) |
                                  (plan.keep_channels == 0 ? plan.pixel_bytes : plan.sample_bytes);
  if (boundaries % 8 == 0) return gpu::launch_swap<std::uint64_t>(plan, stream);
  if (boundaries % 4 == 0) return gpu::launch_swap<std::uint32_t>(plan, stream);
  if (boundaries % 2 == 0) return gpu::launch_swap<std::uint16_t>(plan, stream);
  gpu::launch_swap<std::uint8_t>(plan, stream);
}

}  // namespace pixact::arrange
