// Statistics on the GPU, in one launch. A block has a thread for each column of a window and each
// group. It folds its threads' tallies, and the last block to finish folds the blocks'.
#include <algorithm>

#include "core/cuda/last_block.cuh"
#include "ops/reduce/gpu_extremes.cuh"
#include "ops/reduce/gpu_lines.cuh"
#include "ops/reduce/gpu_windows.cuh"

namespace pixact::gpu {
namespace {

constexpr int kMaxThreads = kWindow * kMaxGroups;
static_assert(kFoldedColumns == kWarpSize);

struct Merge {
  bool corner_of_ties;
  template <class Tally>
  __device__ __forceinline__ Tally operator()(const Tally& a, const Tally& b) const {
    return merge(a, b, corner_of_ties);
  }
};

template <class Tally>
__device__ __forceinline__ Tally fold_warp(Tally tally, Merge add) {
#pragma unroll 1
  for (int bit = 1; bit < kWarpSize; bit *= 2) tally = add(tally, shuffle_xor(tally, bit));
  return tally;
}

#if __CUDA_ARCH__ >= 800
/// `lower_of` all lanes' extremes, one word at a time.
__device__ __forceinline__ Extreme lowest_in_warp(const Extreme& own, bool corner_of_ties) {
  bool is_lowest = true;
  const auto narrow_down = [&](unsigned word) {
    const unsigned lowest = __reduce_min_sync(kAllLanes, is_lowest ? word : ~0U);
    is_lowest &= word == lowest;
    return lowest;
  };
  const std::uint64_t upper = narrow_down(static_cast<unsigned>(own.rank >> 32));
  const std::uint64_t rank = upper << 32 | narrow_down(static_cast<unsigned>(own.rank));
  const auto y = static_cast<int>(narrow_down(own.y));
  if (corner_of_ties) is_lowest = own.rank == rank;
  return {rank, static_cast<int>(narrow_down(own.x)), y};
}

__device__ __forceinline__ Extremes fold_warp(const Extremes& own, Merge add) {
  return {lowest_in_warp(own.minimum, add.corner_of_ties),
          lowest_in_warp(own.maximum, add.corner_of_ties)};
}
#endif

/// Step 2 of tree.h, for the tallies of one window. Warp g leaves with the total of group g.
template <class Tally>
__device__ __forceinline__ Tally fold(const Tally* tallies, int groups, Merge add) {
  const int group = threadIdx.x / kWarpSize;
  const int lane = threadIdx.x % kWarpSize;
  const auto of_lane = [&](int i) { return tallies[(i * kWarpSize + lane) * groups + group]; };
  return fold_warp(pairwise<kWindow / kWarpSize>(of_lane, add), add);
}

/// Takes each thread's tally from shared memory. It is out of line, so that all measures with one
/// kind of tally share it.
template <class Tally>
__device__ __noinline__ void finish_together(const Plan& plan, Tally* blocks,
                                             BlockCounter counter) {
  Tally* tallies = shared_array<Tally>();
  const int groups = plan.groups;
  const Merge add{plan.corner_of_ties};
  const int warp = threadIdx.x / kWarpSize;
  const bool folds = threadIdx.y == 0 && warp < groups;
  const bool leads = folds && threadIdx.x % kWarpSize == 0;
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (int slices = 1; slices < blockDim.y; slices *= 2) {
    if ((threadIdx.y & (2 * slices - 1)) == 0)
      tallies[thread] = add(tallies[thread], tallies[thread + slices * blockDim.x]);
    __syncthreads();
  }
  // Both folds are one loop, so that the last block finds the code in its cache.
#pragma unroll 1
  for (bool is_last = false;; is_last = true) {
    const Tally tally = folds ? fold(tallies, groups, add) : Tally{};
    if (is_last) {
      if (leads && warp < plan.written) finish(plan, warp, tally);
      return;
    }
    if (leads) blocks[blockIdx.x * groups + warp] = tally;
    if (!is_last_block(counter)) return;

    // Step 3. Only integers, whose order is free, ever take a second round.
    Tally pair;
#pragma unroll 1
    for (int block = threadIdx.x / groups * 2; threadIdx.y == 0 && block < gridDim.x;
         block += kMaxBlocks) {
      const Tally* first = blocks + block * groups + threadIdx.x % groups;
      const bool has_second = block + 1 < gridDim.x;
      const Tally loaded[]{load_result(first), load_result(has_second ? first + groups : first)};
      pair = add(pair, has_second ? add(loaded[0], loaded[1]) : loaded[0]);
    }
    tallies[thread] = pair;
    __syncthreads();
  }
}

template <class Walk>
__global__ void __launch_bounds__(kMaxThreads, 2)
    reduce(const __grid_constant__ Plan plan, const __grid_constant__ typename Walk::Share share,
           typename Walk::Tally* blocks, const BlockCounter counter) {
  // The last block needs the plan when all else is over, and must not wait for it then.
  __shared__ std::uint64_t near_plan[sizeof(Plan) / sizeof(std::uint64_t)];
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  if (thread < std::size(near_plan))
    near_plan[thread] = reinterpret_cast<const std::uint64_t*>(&plan)[thread];
  Walk walk(plan, share);
  // Memory would lie idle while the kernel before this one folds its results.
  walk.prefetch_start();
  await_previous_kernel();
  if (std::is_same_v<typename Walk::Share, Windows> && has_nothing_to_do(plan)) return;
  shared_array<typename Walk::Tally>()[thread] = walk.tally();
  __syncthreads();
  finish_together(reinterpret_cast<const Plan&>(near_plan), blocks, counter);
}

template <class Walk>
void launch_walk(const Plan& plan, const typename Walk::Share& share, Stream stream) {
  using Tally = Walk::Tally;
  const BlockResults results(sizeof(Tally) * share.blocks * plan.groups, stream);
  const dim3 threads(kWindow * plan.groups, slices_of(plan));
  launch(reduce<Walk>, {dim3(share.blocks), threads, threads.x * threads.y * Walk::kSharedBytes},
         stream, plan, share, results.data<Tally>(), results.counter());
}

template <class Measure>
void launch_lines(const Plan& plan, Stream stream) {
  launch_walk<LineWalk<Measure>>(plan, lines_of(plan, LineWalk<Measure>::kLanes), stream);
}

template <class Terms>
void launch_windows(const Plan& plan, Stream stream) {
  launch_walk<WindowWalk<Terms>>(plan, windows_of(plan), stream);
}

template <class T>
void launch_statistic(const Plan& plan, Stream stream) {
  using enum Statistic;
  using Key = Bits<sizeof(T)>;
  if (plan.statistic == count) return launch_lines<Count<Key>>(plan, stream);
  if (plan.statistic == extremes) return launch_lines<Range<Key>>(plan, stream);
  if (plan.statistic == places) return launch_lines<Places<Key>>(plan, stream);
  const bool is_moment = plan.statistic <= recentred_deviation;
  if constexpr (kIsFloat<T>) {
    if (is_moment) return launch_windows<FloatMoments<T>>(plan, stream);
    if (plan.statistic == dot) return launch_windows<FloatTotal<T, true>>(plan, stream);
    if (plan.statistic == inf) return launch_lines<LargestGap<T>>(plan, stream);
    launch_windows<FloatTotal<T, false>>(plan, stream);
  } else if constexpr (sizeof(T) < 8) {
    if (is_moment) return launch_lines<Moments<T>>(plan, stream);
    if (plan.statistic == dot) return launch_lines<Products<T>>(plan, stream);
    launch_lines<Gaps<T>>(plan, stream);
  }
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::reducing {

void run_on_gpu(const Plan& plan, Stream stream) {
  if (plan.relative) run_on_gpu(plan.divisor(), stream);
  visit_type(plan.type, [&]<class T>() { gpu::launch_statistic<T>(simplify(plan), stream); });
}

}  // namespace pixact::reducing
