// Resizing on the GPU with filters that are too wide for a tile: a kernel for each step, with
// scratch memory between them.
#include "core/scratch.h"
#include "ops/resize/gpu.h"
#include "ops/resize/gpu_passes.cuh"

namespace pixact::gpu::resize_passes {
namespace {

constexpr int kThreads = 128;
constexpr int kWarps = kThreads / kWarpSize;

/// The scratch memory of a resize in steps.
template <class T>
struct Steps {
  Window<RealFor<T>>* windows;  ///< The rows', then the columns'.
  RealFor<T>* row_weights;      ///< By row, then by tap.
  RealFor<T>* column_weights;   ///< By tap, then by column.
  Kept<T>* kept;
  std::int64_t pitch;  ///< Samples in a row of `kept`.
};

/// A warp makes one window.
template <class T>
__global__ void __launch_bounds__(kThreads)
    make_windows(const __grid_constant__ Plan plan, const Steps<T> steps) {
  const int index = blockIdx.x * kWarps + threadIdx.x / kWarpSize;
  const bool is_row = index < plan.destination.height;
  const int pixel = is_row ? index : index - plan.destination.height;
  await_previous_kernel();
  if (!is_row && pixel >= plan.destination.width) return;
  const Axis& axis = is_row ? plan.rows : plan.columns;
  const Weights<T> own = is_row ? Weights<T>{steps.row_weights + std::int64_t{pixel} * axis.taps}
                                : Weights<T>{steps.column_weights + pixel, plan.destination.width};
  const int first = resizing::first_tap(axis, pixel);
  own.write(axis, pixel, first, threadIdx.x % kWarpSize, kWarpSize);
  __syncwarp();
  if (threadIdx.x % kWarpSize == 0) steps.windows[index] = own.close(axis, pixel, first);
}

/// A warp makes one row of a strip.
template <class T>
__global__ void __launch_bounds__(kThreads)
    blend_all_rows(const __grid_constant__ Plan plan, const Steps<T> steps) {
  const int y = block_row() * kWarps + threadIdx.x / kWarpSize;
  // The last strip may overlap the one before it, and writes the same values there.
  Strip strip = strip_from<T>(plan, std::int64_t{blockIdx.x} * kStripSamples<T>);
  if (strip.first * sizeof(T) % kUnitBytes<T> != 0)
    strip.reads = Reads::samples;  // Units are stored whole.
  await_previous_kernel();
  if (y >= plan.destination.height) return;
  blend_rows<T, kManyTaps, 1>(plan, strip, steps.windows + y,
                              steps.row_weights + std::int64_t{y} * plan.rows.taps, 0,
                              steps.kept + y * steps.pitch + strip.first);
}

/// A thread makes one sample.
template <class T>
__global__ void __launch_bounds__(kThreads)
    blend_all_columns(const __grid_constant__ Plan plan, const Steps<T> steps) {
  const int y = block_row() * kWarps + threadIdx.x / kWarpSize;
  const std::int64_t sample = std::int64_t{blockIdx.x} * kWarpSize + threadIdx.x % kWarpSize;
  const std::int64_t pixel = sample / plan.channels;
  const int channel = sample - pixel * plan.channels;
  await_previous_kernel();
  if (y >= plan.destination.height || pixel >= plan.destination.width) return;

  const Window<RealFor<T>> window = steps.windows[plan.destination.height + pixel];
  const ColumnTaps<T, 1> taps{
      steps.kept + y * steps.pitch + std::int64_t{window.first} * plan.channels + channel,
      plan.channels,
      {steps.column_weights + pixel, plan.destination.width}};
  blend_columns<T, kManyTaps>(plan, taps, window, {plan.destination.row(y) + sample * sizeof(T)}, 0,
                              !has_channel(plan.keep_channels, channel));
}

template <class T>
void launch_steps(const Plan& plan, Stream stream) {
  using Real = RealFor<T>;
  const std::int64_t width = plan.destination.width;
  const std::int64_t height = plan.destination.height;
  const std::int64_t source_samples = std::int64_t{plan.source.width} * plan.channels;
  Steps<T> steps{.pitch = round_up(source_samples, kChunkBytes / sizeof(Kept<T>))};
  const Scratch scratch((width + height) * sizeof(Window<Real>) +
                            steps.pitch * height * sizeof(Kept<T>) +
                            (width * plan.columns.taps + height * plan.rows.taps) * sizeof(Real),
                        Memory::device, stream);
  steps.windows = static_cast<Window<Real>*>(scratch.data());
  steps.kept = reinterpret_cast<Kept<T>*>(steps.windows + width + height);
  steps.row_weights = reinterpret_cast<Real*>(steps.kept + steps.pitch * height);
  steps.column_weights = steps.row_weights + height * plan.rows.taps;

  const int bands = divide_up(plan.destination.height, kWarps);
  launch(make_windows<T>, {dim3(divide_up(width + height, kWarps)), kThreads}, stream, plan, steps);
  launch(blend_all_rows<T>, {grid_of(divide_up(source_samples, kStripSamples<T>), bands), kThreads},
         stream, plan, steps);
  launch(blend_all_columns<T>,
         {grid_of(divide_up(width * plan.channels, kWarpSize), bands), kThreads}, stream, plan,
         steps);
}

}  // namespace

void resize_in_steps(const Plan& plan, Stream stream) {
  resizing::visit_blended(plan.type, [&]<class T>() { launch_steps<T>(plan, stream); });
}

}  // namespace pixact::gpu::resize_passes
