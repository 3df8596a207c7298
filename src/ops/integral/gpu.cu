// Integral images, and the deviation in a window, on the GPU.
#include "core/scratch.h"
#include "ops/integral/deviation.h"
#include "ops/integral/gpu_tiles.cuh"

namespace pixact::gpu {
namespace {

template <class T, class Sum>
void integrate_integers(const Plan& plan, Stream stream) {
  const int layers = plan.table_count * plan.channels;
  const int bands = divide_up(plan.source.height, kBandHeight);
  const int tiles = divide_up(plan.source.width, kTileWidth);
  const std::size_t all_tiles = std::size_t{1} * layers * bands * tiles;
  const Scratch scratch(all_tiles * (kTileWidth + kBandHeight) * sizeof(Sum), Memory::device,
                        stream);
  auto* above = static_cast<Sum*>(scratch.data());
  const auto address_bits = reinterpret_cast<std::intptr_t>(plan.source.data) | plan.source.stride;
  const Margins<Sum> margins{above, above + all_tiles * kTileWidth, bands, tiles,
                             plan.channels == 1 && address_bits % (kQuad * sizeof(T)) == 0};
  launch(sum_bands<T, Sum>, {grid_of(layers, bands), kBandHeight * kWarpSize}, stream, plan,
         margins);
  launch(add_bands<Sum>, {dim3(tiles * kQuad, layers), kWarpSize * kWarpSize}, stream, margins);
  launch(write_tiles<T, Sum>,
         {grid_of(divide_up(std::int64_t{tiles} * plan.channels, kWritingWarps),
                  bands * plan.table_count),
          kWritingWarps * kWarpSize},
         stream, plan, margins);
}

// Floats must be added one after another. A block takes several rows of one channel: all of its
// threads move a piece of them to and from shared memory, and one thread adds up each row.
constexpr int kThreads = 256;
constexpr int kRowsPerBlock = 8;

template <class T>
__global__ void __launch_bounds__(kThreads)
    scan_float_rows(const ConstPlane source, const int channels, const Table table) {
  __shared__ double piece[kRowsPerBlock][kThreads + 1];
  const int top = block_row() * kRowsPerBlock;
  const int rows = min(kRowsPerBlock, source.height - top);
  const auto sums_of = [&](int row) {
    return reinterpret_cast<double*>(table.plane.row(top + row + 1)) + blockIdx.x;
  };
  await_previous_kernel();
  if (rows <= 0) return;
  if (threadIdx.x < rows) *sums_of(threadIdx.x) = 0;
  T loaded[kRowsPerBlock];
  const auto load = [&](std::int64_t x) {
#pragma unroll
    for (int row = 0; row < kRowsPerBlock; ++row) {
      const T* samples = reinterpret_cast<const T*>(source.row(top + row)) + blockIdx.x;
      loaded[row] = x < source.width && row < rows ? samples[x * channels] : 0;
    }
  };
  load(threadIdx.x);
  double sum = 0;
  for (std::int64_t left = 0; left < source.width; left += kThreads) {
    const std::int64_t x = left + threadIdx.x;
#pragma unroll
    for (int row = 0; row < kRowsPerBlock; ++row) {
      const double value = loaded[row];
      piece[row][threadIdx.x] = table.squared ? value * value : value;
    }
    load(x + kThreads);
    __syncthreads();
    if (threadIdx.x < rows) {
#pragma unroll 64
      for (int i = 0; i < kThreads; ++i) piece[threadIdx.x][i] = sum += piece[threadIdx.x][i];
    }
    __syncthreads();
    for (int row = 0; x < source.width && row < rows; ++row)
      sums_of(row)[(x + 1) * channels] = piece[row][threadIdx.x];
  }
}

/// A block takes 32 columns. Its warps take turns to add a batch of rows, so that one adds while
/// the others wait for memory. Wide tables are quicker if the warps also keep in step.
template <bool kInStep>
__global__ void __launch_bounds__(kThreads)
    scan_float_columns(const Table table, const std::int64_t samples) {
  constexpr int kBatch = 32;
  constexpr int kWarps = kThreads / kWarpSize;
  __shared__ double sums[kWarpSize];
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  const std::int64_t sample = std::int64_t{blockIdx.x} * kWarpSize + lane;
  const std::int64_t stride = table.plane.stride;
  std::byte* top = table.plane.row(1 + warp * kBatch) + sample * sizeof(double);
  int rows_left = sample < samples ? table.plane.height - 1 - warp * kBatch : 0;
  double batch[kBatch]{};
  const auto for_each_entry = [&](const auto& visit) {
    std::byte* entry = top;
#pragma unroll
    for (int i = 0; i < kBatch; ++i, entry += stride) {
      if (i < rows_left) visit(batch[i], *reinterpret_cast<double*>(entry));
    }
  };
  const auto load = [&] { for_each_entry([](double& own, double entry) { own = entry; }); };
  await_previous_kernel();
  load();
  if (warp == 0) sums[lane] = table.offset;
  if (warp == 0 && sample < samples)
    reinterpret_cast<double*>(table.plane.data)[sample] = table.offset;
  const auto add = [&] {
    double sum = sums[lane];
#pragma unroll
    for (double& each : batch) each = sum += each;
    sums[lane] = sum;
  };
  const auto move_on = [&] {
    for_each_entry([](double own, double& entry) { entry = own; });
    top += kWarps * kBatch * stride;
    rows_left -= kWarps * kBatch;
    load();
  };
  const int turns = divide_up(table.plane.height - 1, kBatch);
  if constexpr (kInStep) {
    for (int turn = 0; turn < turns; ++turn) {
      if (turn % kWarps == warp) add();
      __syncthreads();
      if (turn % kWarps == warp) move_on();
    }
  } else {
    // Each warp meets the one before it at a barrier of its own, so that no other is held up.
    const auto meet_at = [](int later) { __barrier_sync_count(later % kWarps, 2 * kWarpSize); };
    for (int turn = warp; turn < turns; turn += kWarps) {
      if (turn > 0) meet_at(warp);
      add();
      if (turn + 1 < turns) meet_at(warp + 1);
      move_on();
    }
  }
}

void integrate_floats(const Plan& plan, const Table& table, Stream stream) {
  launch(plan.type == SampleType::f32 ? scan_float_rows<float> : scan_float_rows<double>,
         {grid_of(plan.channels, divide_up(plan.source.height, kRowsPerBlock)), kThreads}, stream,
         plan.source, plan.channels, table);
  const std::int64_t samples = std::int64_t{table.plane.width} * plan.channels;
  constexpr int kWide = 2048;
  launch(samples > kWide ? scan_float_columns<true> : scan_float_columns<false>,
         {dim3(divide_up(samples, kWarpSize)), kThreads}, stream, table, samples);
}

// A thread takes windows that stand on top of each other, so each row that it reads serves two.
constexpr int kStackedWindows = 4;

__global__ void __launch_bounds__(kThreads)
    write_deviations(const __grid_constant__ DeviationPlan plan, const int rows_between) {
  const int top =
      block_row() / rows_between * rows_between * kStackedWindows + block_row() % rows_between;
  const std::int64_t sample = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  await_previous_kernel();
  if (top >= plan.destination.height || sample >= plan.row_samples) return;
  const auto sum_windows = [&](const TableToRead& table, double (&sums)[kStackedWindows]) {
    visit_table(table.type, [&]<class Entry>() {
      Difference<Entry> above[kStackedWindows + 1];
#pragma unroll
      for (int i = 0; i <= kStackedWindows; ++i) {
        const int y = min(top + i * plan.window_height, table.plane.height - 1);
        above[i] = sum_above(reinterpret_cast<const Entry*>(table.plane.row(y)), sample,
                             plan.window_samples);
      }
#pragma unroll
      for (int i = 0; i < kStackedWindows; ++i)
        sums[i] = sum_between(above[i], above[i + 1], table.is_signed);
    });
  };
  double sums[kStackedWindows];
  double squares[kStackedWindows];
  sum_windows(plan.sums, sums);
  sum_windows(plan.squares, squares);
  visit_table(plan.type, [&]<class Entry>() {
#pragma unroll
    for (int i = 0; i < kStackedWindows; ++i) {
      const int y = top + i * plan.window_height;
      if (y >= plan.destination.height) break;
      reinterpret_cast<Entry*>(plan.destination.row(y))[sample] =
          deviation_of<Entry>(sums[i], squares[i], plan);
    }
  });
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::integrating {

void run_on_gpu(const Plan& plan, Stream stream) {
  if (is_float(plan.type)) {
    for (int i = 0; i < plan.table_count; ++i) gpu::integrate_floats(plan, plan.tables[i], stream);
    return;
  }
  const bool wide = plan.tables[0].wide || plan.tables[1].wide;
  visit_integer_source(plan.type, [&]<class T>() {
    return wide ? gpu::integrate_integers<T, std::uint64_t>
                : gpu::integrate_integers<T, std::uint32_t>;
  })(plan, stream);
}

void run_on_gpu(const DeviationPlan& plan, Stream stream) {
  const int rows_between = std::min(plan.window_height, plan.destination.height);
  const int rows =
      divide_up(plan.destination.height, gpu::kStackedWindows * rows_between) * rows_between;
  gpu::launch(gpu::write_deviations,
              {gpu::grid_of(divide_up(plan.row_samples, gpu::kThreads), rows), gpu::kThreads},
              stream, plan, rows_between);
}

}  // namespace pixact::integrating
