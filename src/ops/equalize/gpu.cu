// Equalisation on the GPU.
#include <bit>

#include "core/cuda/warp_sum.cuh"
#include "core/lanes/cuda.cuh"
#include "core/scratch.h"
#include "ops/equalize/plan.h"
#include "ops/histogram/plan.h"
#include "ops/lut/gpu_lookup.cuh"

namespace pixact::gpu {
namespace {

#include "ops/equalize/math.inc"

using namespace equalizing;

constexpr int kThreads = 256;
constexpr int kBlendColumns = 4;  // A thread's pixels.
constexpr int kBlendRows = 8;

/// The threads that make a table of T.
template <class T>
constexpr int kTableThreads = sizeof(T) == 1 ? 256 : 1024;

/// The consecutive levels that each of those threads takes at a time.
template <class T>
constexpr int kTableRun = sizeof(T) == 1 ? 1 : 4;

template <class Count>
struct RunningSum {
  Count before;  ///< Of the threads before this one.
  Count total;
};

template <int kBlockThreads, class Count>
__device__ __forceinline__ RunningSum<Count> running_sum(Count x) {
  __shared__ Count warp_sums[kBlockThreads / kWarpSize];
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  const Count in_warp = sum_through_lane(x);
  if (lane == kWarpSize - 1) warp_sums[warp] = in_warp;
  __syncthreads();
  const Count of_warp = lane < kBlockThreads / kWarpSize ? warp_sums[lane] : 0;
  __syncthreads();
  const Count of_warps = sum_through_lane(of_warp);
  return {in_warp - x + __shfl_sync(kAllLanes, of_warps - of_warp, warp),
          __shfl_sync(kAllLanes, of_warps, kWarpSize - 1)};
}

/// A block makes a stretch of a table, which is a whole number of runs for each thread. It first
/// sums all counts.
template <class T, class Count>
__device__ void make_table(const Plan& plan, const Count* counts, int begin, int end, T* table) {
  constexpr int kLevels = 1 << 8 * sizeof(T);
  constexpr int kRun = kTableRun<T>;
  constexpr int kStep = kTableThreads<T> * kRun;
  const auto clipped = [&](Count count) { return std::min(count, static_cast<Count>(plan.clip)); };
  const auto run_at = [&](int start) {
    Samples<Count, kRun> run;
    run.load(counts + start + threadIdx.x * kRun);
    return run;
  };
  __shared__ int darkest;
  if (threadIdx.x == 0) darkest = kLevels - 1;
  Count before = 0;
  Count all = 0;
  int first = kLevels;
#pragma unroll 8
  for (int start = kLevels - kStep; start >= 0; start -= kStep) {
    const auto run = run_at(start);
#pragma unroll
    for (int i = kRun - 1; i >= 0; --i) {
      all += clipped(run[i]);
      if (start < begin) before += clipped(run[i]);
      if (run[i] > 0) first = start + threadIdx.x * kRun + i;
    }
  }
  const RunningSum<Count> whole = running_sum<kTableThreads<T>>(all);
  if (!plan.is_adaptive && first < kLevels) atomicMin(&darkest, first);
  __syncthreads();
  const Tone tone(plan, whole.total, counts[darkest]);
  if constexpr (kLevels == kStep) {
    table[threadIdx.x] = tone(threadIdx.x, whole.before + all);
  } else {
    before = running_sum<kTableThreads<T>>(before).total;
    for (int start = begin; start < end; start += kStep) {
      const auto run = run_at(start);
      Count own = 0;
#pragma unroll
      for (int i = 0; i < kRun; ++i) own += clipped(run[i]);
      const RunningSum<Count> sums = running_sum<kTableThreads<T>>(own);
      const int level = start + threadIdx.x * kRun;
      Count sum = before + sums.before;
      Samples<T, kRun> entries{};
#pragma unroll
      for (int i = 0; i < kRun; ++i) entries.set(i, tone(level + i, sum += clipped(run[i])));
      entries.store(table + level);
      before += sums.total;
    }
  }
}

/// The grid's columns are tiles, and its rows share a table.
template <class T, class Count>
__global__ void __launch_bounds__(kTableThreads<T>)
    make_tables(const __grid_constant__ Plan plan, const Count* counts, T* tables) {
  await_previous_kernel();
  const int first = blockIdx.x * plan.levels;
  const int stretch = plan.levels / gridDim.y;
  make_table(plan, counts + first, blockIdx.y * stretch, (blockIdx.y + 1) * stretch,
             tables + first);
}

struct EqualizingTable {
  Plan plan;
  const std::uint64_t* counts;

  __device__ void fetch(const lookup::Plan& /*lookup*/) const {}

  __device__ void stage(const lookup::Plan& /*lookup*/, std::uint8_t* staged) const {
    static_assert(kTableThreads<std::uint8_t> == kLookupThreads);
    make_table(plan, counts, 0, plan.levels, staged);
  }
};

/// Counts the tiles' pixels outside the image: first those beside it, and then those below.
template <class T>
__global__ void count_padding(const __grid_constant__ Plan plan, std::int64_t pixels,
                              std::uint32_t* counts) {
  await_previous_kernel();
  const std::int64_t index = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index >= pixels) return;
  const int width = plan.tile.width * plan.tiles.width;
  const int extra = width - plan.source.width;
  const std::int64_t below = index - std::int64_t{extra} * plan.source.height;
  const int x = below < 0 ? plan.source.width + index % extra : below % width;
  const int y = below < 0 ? index / extra : plan.source.height + below / width;
  const int tile = y / plan.tile.height * plan.tiles.width + x / plan.tile.width;
  atomicAdd(&counts[tile * plan.levels + plan.level_at<T>(x, y)], 1);
}

/// A thread takes a few columns of a few rows, so that it finds each column's tiles once.
template <class T>
__global__ void __launch_bounds__(kThreads)
    blend_tables(const ConstPlane source, const Plane destination, const T* tables,
                 const Size tiles, const float2 tiles_per_pixel) {
  constexpr int kLevels = 1 << 8 * sizeof(T);
  const int x = (blockIdx.x * blockDim.x + threadIdx.x) * kBlendColumns;
  const int top = (block_row() * blockDim.y + threadIdx.y) * kBlendRows;
  Neighbours columns[kBlendColumns];
#pragma unroll
  for (int i = 0; i < kBlendColumns; ++i) {
    columns[i] = Neighbours::of(x + i, tiles_per_pixel.x, tiles.width);
  }
  await_previous_kernel();
  if (x >= source.width) return;

  Samples<T, kBlendColumns> levels[kBlendRows];
  const Chunk chunk = chunk_at<kBlendColumns>(x, 0, source.width);
#pragma unroll
  for (int r = 0; r < kBlendRows; ++r) {
    if (top + r >= source.height) break;
    levels[r] = load_samples<T, kBlendColumns>(source.row(top + r), source.width, chunk);
  }
#pragma unroll
  for (int r = 0; r < kBlendRows; ++r) {
    if (top + r >= source.height) break;
    const Neighbours rows = Neighbours::of(top + r, tiles_per_pixel.y, tiles.height);
    const T* above = tables + rows.before * tiles.width * kLevels;
    const T* below = tables + rows.after * tiles.width * kLevels;
    Samples<T, kBlendColumns> results{};
#pragma unroll
    for (int i = 0; i < kBlendColumns; ++i) {
      const unsigned left = columns[i].before * kLevels + levels[r][i];
      const unsigned right = columns[i].after * kLevels + levels[r][i];
      results.set(i,
                  blend_tiles<T>(to_real(above[left]), to_real(above[right]), to_real(below[left]),
                                 to_real(below[right]), columns[i].weight, rows.weight));
    }
    store_samples(results, chunk, destination.row(top + r));
  }
}

/// The tiles' histograms, and room for their tables.
template <class T, class Count>
class Counted {
 public:
  Counted(const Plan& plan, Stream stream)
      : entries_(std::size_t{1} * plan.tile_count() * plan.levels),
        memory_(entries_ * (sizeof(Count) + sizeof(T)), Memory::device, stream) {
    run_on_gpu(
        counting::plan_for_levels(plan.source, plan.tile, plan.tiles, counts(), sizeof(Count)),
        stream);
  }

  [[nodiscard]] Count* counts() const { return static_cast<Count*>(memory_.data()); }

  const T* launch_tables(const Plan& plan, Stream stream) const {
    T* tables = reinterpret_cast<T*>(counts() + entries_);
    const int stretches = std::clamp(current_device().multiprocessors / plan.tile_count(), 1,
                                     plan.levels / (kTableThreads<T> * kTableRun<T>));
    const dim3 grid(plan.tile_count(), std::bit_floor<unsigned>(stretches));
    launch(make_tables<T, Count>, {grid, kTableThreads<T>}, stream, plan, counts(), tables);
    return tables;
  }

 private:
  std::size_t entries_;
  Scratch memory_;
};

template <class T>
void launch_adaptive(const Plan& plan, Stream stream) {
  const Counted<T, std::uint32_t> counted(plan, stream);
  const std::int64_t padding =
      plan.tile_pixels() * plan.tile_count() - std::int64_t{plan.source.width} * plan.source.height;
  if (padding > 0) {
    launch(count_padding<T>, {dim3(divide_up(padding, kThreads)), kThreads}, stream, plan, padding,
           counted.counts());
  }
  const T* tables = counted.launch_tables(plan, stream);
  const dim3 block(kWarpSize, kThreads / kWarpSize);
  const dim3 grid = grid_of(divide_up(plan.source.width, kWarpSize * kBlendColumns),
                            divide_up(plan.source.height, block.y * kBlendRows));
  launch(blend_tables<T>, {grid, block}, stream, plane_of(plan.source), plane_of(plan.destination),
         tables, plan.tiles, {1.F / plan.tile.width, 1.F / plan.tile.height});
}

template <class T>
void launch_equalizing(const Plan& plan, Stream stream) {
  if (plan.is_adaptive) return launch_adaptive<T>(plan, stream);
  const Counted<T, std::uint64_t> counted(plan, stream);
  lookup::Plan lookup = lookup::plan_for_levels(plan.source, plan.destination);
  if constexpr (sizeof(T) == 1) {
    launch_lookup<T, T>(lookup, EqualizingTable{plan, counted.counts()}, stream);
  } else {
    lookup.place_tables(counted.launch_tables(plan, stream));
    run_on_gpu(lookup, stream);
  }
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::equalizing {

void equalize_grey(const Plan& plan, Stream stream) {
  if (plan.source.type == SampleType::u8) return gpu::launch_equalizing<std::uint8_t>(plan, stream);
  gpu::launch_equalizing<std::uint16_t>(plan, stream);
}

}  // namespace pixact::equalizing
