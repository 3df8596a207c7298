// Resizing on the GPU: the kernel for two taps, and the choice between it and the other ways.
#include <span>

#include "ops/resize/gpu.h"
#include "ops/resize/gpu_pixels.cuh"

namespace pixact::gpu::resize_passes {
namespace {

using resizing::PlaneShifts;

/// Several planes take a layer of the grid each.
template <class T>
__global__ void __launch_bounds__(kPatchWidth, kPatchesPerProcessor)
    resize_patches(const __grid_constant__ Plan plan, const __grid_constant__ PlaneShifts planes,
                   int patch_rows) {
  __shared__ TwoTaps<T> rows[kMaxPatchRows];
  const bool is_alone = planes.count == 1;
  Column column(plan.destination, blockIdx.x, is_alone ? block_row() : blockIdx.y, patch_rows);
  column.shift = planes.each[is_alone ? 0 : blockIdx.z];
  const TwoTaps<T> across = prepare_two_taps(plan, column, rows);
  prefetch_two_taps(plan, column, across, rows);
  await_previous_kernel();
  with_channels<1, 3, 4, 2>(plan.channels, [&]<int kChannels>() {
    blend_two_taps<T, kChannels>(plan, column, across, rows);
  });
}

constexpr int kPlaneRows = 16;

/// For planes of 16 bits, whose loads are too narrow to keep memory busy in `resize_patches`. A
/// block makes its patch of each plane in turn, with one set of weights and twice the loads in
/// flight.
template <class T>
__global__ void __launch_bounds__(kPatchWidth, kPatchesPerProcessor)
    resize_short_planes(const __grid_constant__ Plan plan,
                        const __grid_constant__ PlaneShifts planes) {
  __shared__ TwoTaps<T> rows[kMaxPatchRows];
  Column column(plan.destination, blockIdx.x, blockIdx.y, kPlaneRows);
  const TwoTaps<T> across = prepare_two_taps(plan, column, rows);
  const int top = min(rows[0].places[0], rows[0].places[1]);
  const int bottom = max(rows[column.rows - 1].places[0], rows[column.rows - 1].places[1]);
#pragma unroll 1
  for (int plane = 0; plane < planes.count; ++plane) {
    column.shift = planes.each[plane];
    const std::byte* line = plan.source.data + column.shift.source + across.places[0] * sizeof(T);
#pragma unroll 1
    for (int y = top + threadIdx.x % kWarpSize; y <= bottom; y += kWarpSize) {
      prefetch(down_by(line, y, plan.source.stride));
    }
    if (plane == 0) await_previous_kernel();
    blend_two_taps<T, 1, 8>(plan, column, across, rows);
  }
}

/// Runs that kernel if it reads every row that it fetches, and one plane fills the GPU.
bool try_short_planes(const Plan& plan, const PlaneShifts& planes, Stream stream) {
  const dim3 grid(divide_up(plan.destination.width, kPatchWidth),
                  divide_up(plan.destination.height, kPlaneRows));
  const bool is_signed = plan.type == SampleType::i16;
  if ((plan.type != SampleType::u16 && !is_signed) || plan.channels != 1 || planes.count == 1 ||
      plan.rows.shrink() > 2 ||
      std::int64_t{grid.x} * grid.y < kPatchesPerProcessor * current_device().multiprocessors) {
    return false;
  }
  launch(is_signed ? resize_short_planes<std::int16_t> : resize_short_planes<std::uint16_t>,
         {grid, kPatchWidth}, stream, plan, planes);
  return true;
}

/// Whether tiles are the faster: they read bytes a word at a time, and blend each column once.
bool is_dense(const Plan& plan) {
  constexpr std::int64_t kManySamples = 3 << 20;
  return plan.type == SampleType::u8 && plan.channels % 2 == 1 && plan.columns.shrink() <= 2 &&
         plan.source.stride % 4 == 0 &&
         std::int64_t{plan.destination.width} * plan.destination.height * plan.channels >=
             kManySamples;
}

bool suits_patches(const Plan& plan) {
  if (plan.channels > 4 || plan.type == SampleType::i32) return false;
  const std::int64_t places = misalignment(plan.source.data) | plan.source.stride |
                              misalignment(plan.destination.data) | plan.destination.stride;
  return has_two_taps(plan) &&
         (plan.keep_channels == 0 || is_alpha_alone(plan.keep_channels, plan.channels)) &&
         places % pixel_alignment(sample_bytes(plan.type), plan.channels) == 0 && !is_dense(plan);
}

/// These blocks start quickly, so those that wait longest for memory can be very short.
int most_rows(const Plan& plan, double source_bytes) {
  if (source_bytes >= 36) return 2;
  if (source_bytes >= (plan.type == SampleType::u8 ? 9 : 18)) return 4;
  // More blocks of those kernels fit a processor, so shorter ones fill a wave.
  return sample_bytes(plan.type) == 2 ? 24 : kMaxPatchRows;
}

int rows_for(const Plan& plan, int planes) {
  const Size size{plan.destination.width, plan.destination.height};
  const int pixel_bytes = plan.channels * sample_bytes(plan.type);
  const int granule =
      pixel_bytes > 4 || plan.channels == 3 ? 2 : 4;  // Rows that are made together.
  const double source_bytes = pixel_bytes * plan.columns.shrink();
  return std::min(std::max(most_rows(plan, source_bytes), granule),
                  patch_rows(size, plan.channels, source_bytes, granule, planes));
}

void resize_in_patches(const Plan& plan, const PlaneShifts& planes, Stream stream) {
  const int rows = rows_for(plan, planes.count);
  dim3 grid = grid_of(divide_up(plan.destination.width, kPatchWidth),
                      divide_up(plan.destination.height, rows));
  grid.z *= planes.count;
  resizing::visit_blended(plan.type, [&]<class T>() {
    if constexpr (!std::is_same_v<T, std::int32_t>) {
      launch(resize_patches<T>, {grid, kPatchWidth}, stream, plan, planes, rows);
    }
  });
}

}  // namespace
}  // namespace pixact::gpu::resize_passes

namespace pixact::resizing {

bool run_together_on_gpu(const Plan& plan, const PlaneShifts& planes, Stream stream) {
  using namespace gpu::resize_passes;
  constexpr int kMaxGridRows = 65'535;
  if (plan.destination.height > kMaxGridRows) return false;
  for (const PlaneShift& shift : std::span(planes.each, planes.count)) {
    Plan own = plan;
    own.source.data += shift.source;
    own.destination.data += shift.destination;
    if (!suits_patches(own)) return false;
  }
  if (!try_short_planes(plan, planes, stream)) resize_in_patches(plan, planes, stream);
  return true;
}

void run_on_gpu(const Plan& plan, Stream stream) {
  using namespace gpu::resize_passes;
  if (suits_patches(plan)) return resize_in_patches(plan, {}, stream);
  if (!resize_in_tiles(plan, stream)) resize_in_steps(plan, stream);
}

}  // namespace pixact::resizing
