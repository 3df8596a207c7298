// A batch of resizes whose lists are in the GPU's memory. Each block reads its entry and makes its
// own plan, so the host never waits. The results have the bits of a call for each image.
#include <pixact/resize_regions.h>

#include <cstdio>

#include "ops/resize/choose_axis.h"
#include "ops/resize/gpu_pixels.cuh"
#include "ops/resize/gpu_tile.cuh"
#include "ops/resize/gpu_windows.cuh"
#include "ops/resize/listed.h"

namespace pixact::gpu::resize_passes {
namespace {

using resizing::FilterChoice;
using namespace stretching;

struct Batch {
  ListedResizes list;
  FilterChoice choice;
  ChannelSet keep_channels;
  bool is_nearest;
};

template <class T>
__device__ __forceinline__ T entry_of(const Listed<T>& listed, int index) {
  if (listed.first == nullptr) return listed.value;
  return *reinterpret_cast<const T*>(static_cast<const std::byte*>(listed.first) +
                                     std::int64_t{index} * listed.entry_bytes);
}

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

  /// Null if it has none.
  __device__ __forceinline__ const char* fault(int sample_bytes, int channels) const {
    if (data == nullptr) return "an image is a null pointer";
    if (!meets(region, size)) return "a region covers none of its image";
    if (max(size.width, size.height) > kMaxSide) return "a side has more than 2^28 pixels";
    if (abs(stride) < std::int64_t{size.width} * channels * sample_bytes) {
      return "a step is too small for its rows";
    }
    const int alignment = pixel_alignment(sample_bytes, channels);
    const bool is_aligned = ((misalignment(data) | stride) & (alignment - 1)) == 0;
    return is_aligned ? nullptr : "a pointer or a step is not aligned for its pixels";
  }

  template <class Byte>
  __device__ __forceinline__ BasicPlane<Byte> part(Span columns, Span rows, int pixel_bytes) const {
    return {data + rows.begin * stride + columns.begin * pixel_bytes, stride, columns.size(),
            rows.size()};
  }
};

/// Returns the entry's fault, or null once it has made the plan.
__device__ __forceinline__ const char* plan_entry(const Batch& batch, int index, int sample_bytes,
                                                  Plan& plan) {
  const ListedImage from(batch.list.sources, index);
  const ListedImage to(batch.list.destinations, index);
  const int channels = batch.list.channels;
  if (const char* fault = from.fault(sample_bytes, channels)) return fault;
  if (const char* fault = to.fault(sample_bytes, channels)) return fault;

  const bool by_area = !batch.is_nearest && batch.choice.filter == resizing::Filter::area;
  const Stretch x = stretch_between(columns_of(from.region), from.size.width, columns_of(to.region),
                                    to.size.width, by_area, true);
  const Stretch y = stretch_between(rows_of(from.region), from.size.height, rows_of(to.region),
                                    to.size.height, by_area, true);
  const auto axis_along = [&](const Stretch& stretch) {
    // A spacing is slow to find, and seldom saves another filter a tap.
    const resizing::Grid grid = stretch.local_grid();
    return axis_of(stretch.read.size(), grid, batch.choice,
                   by_area ? resizing::spacing_of(grid) : 0);
  };
  plan = {to.part<std::byte>(x.written, y.written, channels * sample_bytes),
          from.part<const std::byte>(x.read, y.read, channels * sample_bytes),
          batch.list.type,
          channels,
          batch.keep_channels,
          axis_along(x),
          axis_along(y)};
  const bool is_too_wide = by_area && max(plan.columns.taps, plan.rows.taps) > resizing::kMaxTaps;
  return is_too_wide ? "it shrinks a side by more than 65,535" : nullptr;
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

/// A row of the grid takes an image, and its blocks take turns at the patches.
template <class T>
__global__ void __launch_bounds__(kPatchWidth, kPatchesPerProcessor)
    resize_entries(const __grid_constant__ Batch batch, const TileShape shape) {
  __shared__ alignas(Plan) std::byte plan_bytes[sizeof(Plan)];
  auto& plan = reinterpret_cast<Plan&>(plan_bytes);
  const int index = block_row();
  await_previous_kernel();
  if (index >= batch.list.count) return;

  const char* fault = threadIdx.x == 0 ? plan_entry(batch, index, sizeof(T), plan) : nullptr;
  if (fault != nullptr && blockIdx.x == 0) {
    printf("pixact: entry %d of a batch was not resized, because %s\n", index, fault);
  }
  if (__syncthreads_or(fault != nullptr) != 0 || plan.destination.width == 0) return;

  const unsigned patches_across = divide_up(plan.destination.width, kPatchWidth);
#pragma unroll 1
  for (unsigned across = blockIdx.x, down = 0;; across += gridDim.x) {
    down += across / patches_across;
    across %= patches_across;
    if (static_cast<int>(down) * shape.rows >= plan.destination.height) return;
    make_patch<T>(batch, plan, shape, across, down);
  }
}

template <class T>
void launch_entries(const Batch& batch, Stream stream) {
  using resizing::Filter;
  constexpr int kWidestTable = 23;  // Taps.
  constexpr int kLongestSide = 1 << 14;
  const Filter filter = batch.is_nearest ? Filter::linear : batch.choice.filter;
  const int taps = filter == Filter::area ? kWidestTable : 2 * radius_of(filter);
  const Size largest{std::clamp(batch.list.largest.width, 1, kLongestSide),
                     std::clamp(batch.list.largest.height, 1, kLongestSide)};
  const int rows = patch_rows(largest, batch.list.channels, batch.list.channels * sizeof(T),
                              taps == 2 ? 4 : 1, batch.list.count);
  const TileShape shape{kPatchWidth, rows, kPatchWidth, taps | 1, 1};
  const int patches = divide_up(largest.width, kPatchWidth) * divide_up(largest.height, rows);
  launch(resize_entries<T>,
         {grid_of(patches, batch.list.count), kPatchWidth,
          static_cast<std::size_t>(shape.table_bytes<float>())},
         stream, batch, shape);
}

}  // namespace
}  // namespace pixact::gpu::resize_passes

namespace pixact::resizing {

void run_on_gpu(const stretching::ListedResizes& list, const ResizeOptions& options,
                Stream stream) {
  using namespace gpu::resize_passes;
  const Batch batch{list, FilterChoice(options), options.keep_channels,
                    options.interpolation == Resampling::nearest};
  if (list.type == SampleType::u8) return launch_entries<std::uint8_t>(batch, stream);
  if (list.type == SampleType::f16) return launch_entries<Half>(batch, stream);
  launch_entries<float>(batch, stream);
}

}  // namespace pixact::resizing
