// A batch of resizes whose lists are in the GPU's memory. Each block reads its entry and makes its
// own plan, so the host waits only for one block's verdict on the entries. The results have the
// bits of a call for each image.
#include <pixact/resize_regions.h>

#include <atomic>
#include <bit>
#include <chrono>

#include "core/cuda/mailbox.h"
#include "core/cuda/outside_capture.h"
#include "ops/resize/choose_axis.h"
#include "ops/resize/gpu_pixels.cuh"
#include "ops/resize/gpu_tile.cuh"
#include "ops/resize/gpu_windows.cuh"
#include "ops/resize/listed.h"

// The system call behind `assert`, which NDEBUG would remove.
extern "C" __device__ void __assertfail(const char* message, const char* file, unsigned line,
                                        const char* function, std::size_t char_bytes);

namespace pixact::gpu::resize_passes {
namespace {

using resizing::FilterChoice;
using namespace stretching;

struct Batch {
  ListedResizes list;
  FilterChoice choice;
  ChannelSet keep_channels;
  bool is_nearest;
  std::uint64_t* verdict = nullptr;  ///< Where the host awaits it; null in a graph.

  [[nodiscard]] __device__ __forceinline__ bool goes_by_area() const {
    return !is_nearest && choice.filter == resizing::Filter::area;
  }
};

template <class T>
__device__ __forceinline__ T entry_of(const Listed<T>& listed, int index) {
  if (listed.first == nullptr) return listed.value;
  return *reinterpret_cast<const T*>(static_cast<const std::byte*>(listed.first) +
                                     std::int64_t{index} * listed.entry_bytes);
}

constexpr unsigned kPlanners = 0b11;  // The lanes that make a block's plan.

struct ListedImage {
  std::byte* data;
  std::int64_t stride;
  Size size;
  Rect region;

  __device__ __forceinline__ ListedImage(const ListedImages& images, int index)
      : data(static_cast<std::byte*>(entry_of(images.data, index))),
        stride(entry_of(images.stride, index)),
        size(entry_of(images.size, index)),
        region(entry_of(images.region, index)) {}

  __device__ __forceinline__ EntryFault fault(int sample_bytes, int channels) const {
    using enum EntryFault;
    const int spare_bits = pixel_alignment(sample_bytes, channels) - 1;
    if (data == nullptr) return null_pointer;
    if (abs(stride) < std::int64_t{size.width} * channels * sample_bytes) return short_step;
    if (max(size.width, size.height) > kMaxSide) return long_side;
    if ((stride & spare_bits) != 0) return misaligned_step;
    return (misalignment(data) & spare_bits) != 0 ? misaligned_pointer : none;
  }

  __device__ __forceinline__ Span span(bool is_down) const {
    return is_down ? rows_of(region) : columns_of(region);
  }
  __device__ __forceinline__ int side(bool is_down) const {
    return is_down ? size.height : size.width;
  }

  /// Two lanes call this, one for each axis, and the first gets the result.
  template <class Byte>
  __device__ __forceinline__ BasicPlane<Byte> part(Span own, int pixel_bytes) const {
    const Span rows{__shfl_sync(kPlanners, own.begin, 1), __shfl_sync(kPlanners, own.end, 1)};
    return {data + rows.begin * stride + own.begin * pixel_bytes, stride, own.size(), rows.size()};
  }
};

__device__ __forceinline__ EntryFault fault_of(const Batch& batch, const ListedImage& from,
                                               const ListedImage& to, int sample_bytes) {
  using enum EntryFault;
  if (!meets(to.region, to.size)) return nothing_to_write;
  if (!meets(from.region, from.size)) return nothing_to_read;
  const int channels = batch.list.channels;
  if (const EntryFault fault = from.fault(sample_bytes, channels); fault != none) return fault;
  if (const EntryFault fault = to.fault(sample_bytes, channels); fault != none) return fault;
  const auto is_extreme = [](int samples, int before, int after) {
    return samples > resizing::kMaxTaps && before > std::int64_t{resizing::kMaxTaps - 1} * after;
  };
  const bool is_too_wide = is_extreme(from.size.width, from.region.width, to.region.width) ||
                           is_extreme(from.size.height, from.region.height, to.region.height);
  return batch.goes_by_area() && is_too_wide ? extreme_shrink : none;
}

/// A whole block checks every entry, and tells the host. A graph has no caller left to tell, so it
/// fails an assertion whose line number is the entry's.
__device__ __noinline__ void give_verdict(const Batch& batch, int sample_bytes) {
  __shared__ unsigned long long first;  // The bits of a Verdict, which sort by entry.
  const int count = batch.list.count;
  const auto bits_of = [](Verdict verdict) { return std::bit_cast<unsigned long long>(verdict); };
  if (threadIdx.x == 0) first = bits_of({EntryFault::none, count});
  __syncthreads();
#pragma unroll 1
  for (int entry = threadIdx.x; entry < count; entry += kPatchWidth) {
    const EntryFault fault = fault_of(batch, {batch.list.sources, entry},
                                      {batch.list.destinations, entry}, sample_bytes);
    const bool is_allowed = batch.verdict == nullptr && fault == EntryFault::nothing_to_write;
    if (fault != EntryFault::none && !is_allowed) atomicMin(&first, bits_of({fault, entry}));
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  const auto verdict = std::bit_cast<Verdict>(first);
  if (batch.verdict != nullptr) {
    *static_cast<volatile std::uint64_t*>(batch.verdict) = first;
  } else if (verdict.fault != EntryFault::none) {
    __assertfail(describe(verdict.fault), "pixact: entry", verdict.entry, "a batch of resizes", 1);
  }
}

/// The planners call this, and work out an axis each. False if the entry has a fault.
__device__ __forceinline__ bool plan_entry(const Batch& batch, int index, int sample_bytes,
                                           Plan& plan) {
  const ListedImage from(batch.list.sources, index);
  const ListedImage to(batch.list.destinations, index);
  if (fault_of(batch, from, to, sample_bytes) != EntryFault::none) return false;

  const int channels = batch.list.channels;
  const bool by_area = batch.goes_by_area();
  const bool is_down = threadIdx.x == 1;
  const Stretch stretch = stretch_between(from.span(is_down), from.side(is_down), to.span(is_down),
                                          to.side(is_down), by_area, true);
  // A spacing is slow to find, and seldom saves another filter a tap.
  const resizing::Grid grid = stretch.local_grid();
  (is_down ? plan.rows : plan.columns) =
      axis_of(stretch.read.size(), grid, batch.choice, by_area ? resizing::spacing_of(grid) : 0);
  const auto destination = to.part<std::byte>(stretch.written, channels * sample_bytes);
  const auto source = from.part<const std::byte>(stretch.read, channels * sample_bytes);
  if (is_down) return true;
  plan.destination = destination;
  plan.source = source;
  plan.type = batch.list.type;
  plan.channels = channels;
  plan.keep_channels = batch.keep_channels;
  return true;
}

template <class T, int kChannels>
__device__ __forceinline__ void move_nearest(const Plan& plan, const Column& column) {
  using Own = Pixel<T, kChannels>;
  const auto nearest = [](const Axis& axis, int pixel) {
    return std::clamp(arrange::nearest_index(axis.grid, pixel), 0, axis.size - 1);
  };
  const std::byte* source = plan.source.data + nearest(plan.columns, column.x) * sizeof(Own);
  const int lanes_row = nearest(plan.rows, column.y_of(threadIdx.x % kWarpSize));
  const int stride = plan.source.stride;
  column.fill<T, kChannels, 4>(plan, [&](int row) {
    return Own::at(source + std::int64_t{__shfl_sync(kAllLanes, lanes_row, row)} * stride);
  });
}

/// The whole block calls this.
template <class T>
__device__ __forceinline__ void make_patch(const Batch& batch, const Plan& plan,
                                           const TileShape& shape, int across, int down) {
  const Column column(plan.destination, across, down, shape.rows);
  const auto with_pixels = [&](const auto& visit) { with_channels<1, 3, 4>(plan.channels, visit); };
  if (batch.is_nearest) {
    return with_pixels([&]<int kChannels>() { move_nearest<T, kChannels>(plan, column); });
  }
  const bool columns_first = resizing::is_lopsided(
      {plan.source.width, plan.source.height}, {plan.destination.width, plan.destination.height});
  if (columns_first || max(plan.columns.taps, plan.rows.taps) > shape.pitch) {
    return blend_afresh<T>(plan, column, columns_first);
  }
  if (has_two_taps(plan)) {
    __shared__ TwoTaps<T> rows[kMaxPatchRows];
    const TwoTaps<T> own = prepare_two_taps(plan, column, rows);
    prefetch_two_taps(plan, column, own, rows);
    with_pixels([&]<int kChannels>() { blend_two_taps<T, kChannels>(plan, column, own, rows); });
  } else {
    extern __shared__ uint4 shared[];
    const Tables<T> tables(shared, shape);
    tables.fill(plan, shape, Tile(plan.destination, 1, shape, across, down));
    const int entry = shape.rows + column.x % kPatchWidth;
    with_pixels([&]<int kChannels>() {
      if (plan.columns.taps == 4 && plan.rows.taps == 4) {
        blend_tabled<T, kChannels, 4>(plan, column, tables, entry);
      } else {
        blend_tabled<T, kChannels, kFewTaps>(plan, column, tables, entry);
      }
    });
  }
  __syncthreads();
}

/// The grid's first row gives the verdict. Each other takes an image, and its blocks take turns at
/// the patches.
template <class T>
__global__ void __launch_bounds__(kPatchWidth, kPatchesPerProcessor)
    resize_entries(const __grid_constant__ Batch batch, const TileShape shape) {
  __shared__ alignas(Plan) std::byte plan_bytes[sizeof(Plan)];
  auto& plan = reinterpret_cast<Plan&>(plan_bytes);
  const int index = block_row() - 1;
  await_previous_kernel();
  if (index < 0 && blockIdx.x == 0) give_verdict(batch, sizeof(T));
  if (index < 0 || index >= batch.list.count) return;

  const bool has_fault = threadIdx.x < 2 && !plan_entry(batch, index, sizeof(T), plan);
  if (__syncthreads_or(has_fault) != 0 || plan.destination.width == 0) return;

  const unsigned patches_across = divide_up(plan.destination.width, kPatchWidth);
#pragma unroll 1
  for (unsigned across = blockIdx.x, down = 0;; across += gridDim.x) {
    down += across / patches_across;
    across %= patches_across;
    if (static_cast<int>(down) * shape.rows >= plan.destination.height) return;
    make_patch<T>(batch, plan, shape, across, down);
  }
}

void launch_entries(const Batch& batch, Stream stream) {
  using resizing::Filter;
  constexpr int kWidestTable = 23;  // Taps.
  constexpr int kLongestSide = 1 << 14;
  const Filter filter = batch.is_nearest ? Filter::linear : batch.choice.filter;
  const int taps = filter == Filter::area ? kWidestTable : 2 * radius_of(filter);
  const Size largest{std::clamp(batch.list.largest.width, 1, kLongestSide),
                     std::clamp(batch.list.largest.height, 1, kLongestSide)};
  // Only two taps wait for memory more than for their weights.
  const int source_bytes = taps == 2 ? batch.list.channels * sample_bytes(batch.list.type) : 1;
  const int rows =
      patch_rows(largest, batch.list.channels, source_bytes, taps == 2 ? 4 : 1, batch.list.count);
  const TileShape shape{kPatchWidth, rows, kPatchWidth, taps | 1, 1};
  const int patches = divide_up(largest.width, kPatchWidth) * divide_up(largest.height, rows);
  const auto kernel = batch.list.type == SampleType::u8    ? resize_entries<std::uint8_t>
                      : batch.list.type == SampleType::f16 ? resize_entries<Half>
                                                           : resize_entries<float>;
  launch(kernel,
         {grid_of(patches, 1 + batch.list.count), kPatchWidth,
          static_cast<std::size_t>(shape.table_bytes<float>())},
         stream, batch, shape);
}

/// Polls for the verdict, so that the caller can queue more work while the kernel runs. Behind much
/// earlier work that gains little, and after a failure no verdict comes, so it then waits for the
/// stream.
Verdict launch_and_await_verdict(Batch batch, Stream stream) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kPatience{1};
  constexpr std::uint64_t kPending = ~std::uint64_t{0};
  const OutsideCapture relaxed;  // Another stream may be being captured.
  const Mailbox mailbox(sizeof(Verdict));
  const std::atomic_ref bits(*reinterpret_cast<std::uint64_t*>(mailbox.on_host()));
  bits = kPending;
  batch.verdict = reinterpret_cast<std::uint64_t*>(mailbox.on_gpu());
  launch_entries(batch, stream);
  for (const auto deadline = Clock::now() + kPatience; bits == kPending;) {
    if (Clock::now() > deadline) synchronize(stream);
  }
  return std::bit_cast<Verdict>(bits.load());
}

}  // namespace
}  // namespace pixact::gpu::resize_passes

namespace pixact::resizing {

stretching::Verdict run_on_gpu(const stretching::ListedResizes& list, const ResizeOptions& options,
                               Stream stream) {
  using namespace gpu::resize_passes;
  const Batch batch{list, FilterChoice(options), options.keep_channels,
                    options.interpolation == Resampling::nearest};
  cudaStreamCaptureStatus capture{};
  gpu::check(cudaStreamIsCapturing(stream.handle, &capture), "query the stream");
  if (capture == cudaStreamCaptureStatusNone) return launch_and_await_verdict(batch, stream);
  launch_entries(batch, stream);
  return {};
}

}  // namespace pixact::resizing
