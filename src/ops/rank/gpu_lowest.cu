// Minima and maxima on the GPU under large elements: the choice of kernels, and one that covers a
// footprint with taps in tiles of shared memory.
#include <pixact/morphology.h>

#include "ops/rank/gpu_padded.cuh"
#include "ops/rank/gpu_strip.cuh"
#include "ops/rank/gpu_tile.cuh"

namespace pixact::gpu::ranks {
namespace {

static_assert(kMaxElementSide < 1 << TapList::kLevels);
constexpr int kListingThreads = 1024;

/// One block. A footprint may be the result of earlier work on the stream, so the host cannot do
/// it.
__global__ void list_taps(Element element, Size window, bool leaves_rectangles, TapList* list) {
  __shared__ int next[TapList::kLevels];
  if (threadIdx.x < TapList::kLevels) next[threadIdx.x] = 0;
  await_previous_kernel();
  bool is_left = leaves_rectangles;
  for (int i = threadIdx.x; is_left && i < window.width * window.height; i += kListingThreads) {
    is_left = element.covers(window, {i % window.width, i / window.width});
  }
  is_left = __syncthreads_and(is_left) != 0;
  if (threadIdx.x == 0) list->is_left_to_strips = is_left;
  if (is_left) return;

  for (int y = threadIdx.x; y < window.height; y += kListingThreads) {
    element.for_each_tap(window, y, [&](const Tap& tap) { atomicAdd(&next[tap.level], 1); });
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    int count = 0;
    for (int level = 0; level < TapList::kLevels; ++level) {
      list->starts[level] = count;
      count += std::exchange(next[level], count);
    }
    list->starts[TapList::kLevels] = count;
  }
  __syncthreads();
  for (int y = threadIdx.x; y < window.height; y += kListingThreads) {
    element.for_each_tap(
        window, y, [&](const Tap& tap) { list->taps()[atomicAdd(&next[tap.level], 1)] = tap; });
  }
}

template <class Key>
using ThreadRows = Keys<Key>[kThreadRows];

/// Takes a word from each of this thread's rows, `rows_down` lower.
template <class Key>
LANE_FN void take_column(const KeyTile<Key>& tile, int buffer, int x, int rows_down,
                         ThreadRows<Key>& lowest) {
#pragma unroll
  for (int i = 0; i < kThreadRows; ++i) {
    lowest[i].take(word_at<Key>(tile.row(tile.top + i + rows_down, buffer), x));
  }
}

/// Makes the other buffer's entries cover longer runs than this one's, in the first `rows` rows.
template <class Key>
LANE_FN void fold_across(const KeyTile<Key>& tile, int buffer, Cover cover, int rows) {
  const int end = tile.end - (cover.length - 1) * tile.pixel_bytes;
  for (int x = (tile.begin & -kWordBytes<Key>)+tile.x; x < end;
       x += kRowThreads * kWordBytes<Key>) {
    for (int top = tile.top; top < rows; top += kTileRows) {
      ThreadRows<Key> lowest;
      cover.for_each_start([&](int start) {
#pragma unroll
        for (int i = 0; i < kThreadRows; ++i) {
          lowest[i].take(
              word_at<Key>(tile.row(min(top + i, rows - 1), buffer), x + start * tile.pixel_bytes));
        }
      });
#pragma unroll
      for (int i = 0; i < kThreadRows; ++i) {
        if (top + i < rows) aligned_word<Key>(tile.row(top + i, 1 - buffer) + x) = lowest[i].word();
      }
    }
  }
  __syncthreads();
}

template <class Key>
LANE_FN void take_taps(const KeyTile<Key>& tile, int height, const TapList& list,
                       ThreadRows<Key>& lowest) {
  for (int level = 0;; ++level) {
    const int end = list.starts[level + 1];
    for (int i = list.starts[level]; tile.has_results() && i < end; ++i) {
      const Tap& tap = list.taps()[i];
      take_column(tile, level % 2, tile.begin + tile.x + tap.x * tile.pixel_bytes, tap.y, lowest);
    }
    if (end == list.starts[TapList::kLevels]) return;
    fold_across(tile, level % 2, {1 << level, 2 << level}, kTileRows + height - 1);
  }
}

template <class Key>
__global__ void __launch_bounds__(kTileThreads)
    lowest_in_tiles(const __grid_constant__ TileJob<Key> job, const TapList* taps) {
  extern __shared__ uint4 shared[];
  const KeyTile<Key> tile(job, reinterpret_cast<std::byte*>(shared));
  await_previous_kernel();
  if (tile.is_empty() || taps->is_left_to_strips) return;
  tile.load();
  ThreadRows<Key> lowest;
  take_taps(tile, job.stencil.window.height, *taps, lowest);
  tile.store([&](int i) { return lowest[i].word(); });
}

}  // namespace
}  // namespace pixact::gpu::ranks

void pixact::ranking::lowest_on_gpu(const Plan& plan, Stream stream) {
  using namespace gpu;
  using namespace gpu::ranks;
  const Element& element = plan.element;
  const bool may_be_tall_rectangle = !element.has_known_gaps && suits_tall_strips(plan);
  if (element.is_rectangle()) {
    return may_be_tall_rectangle ? lowest_in_tall_strips(plan, nullptr, stream)
                                 : lowest_in_passes(plan, nullptr, stream);
  }
  const Scratch list(sizeof(TapList) + sizeof(Tap) * plan.stencil.area(), Memory::device, stream);
  auto* taps = static_cast<TapList*>(list.data());
  launch(list_taps, {1, kListingThreads}, stream, element, plan.stencil.window,
         may_be_tall_rectangle, taps);
  if (may_be_tall_rectangle) lowest_in_tall_strips(plan, taps, stream);
  visit_bits(plan.stencil.type, [&]<class Key>() {
    const TileJob<Key> job(plan);
    if (!job.fits()) return lowest_in_passes(plan, taps, stream);
    launch(lowest_in_tiles<Key>, job.shape(), stream, job, taps);
  });
}
