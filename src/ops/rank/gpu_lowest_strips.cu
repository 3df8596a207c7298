// Minima and maxima on the GPU in strips, under short elements and under rectangles: down the
// columns in registers, and then across through shared memory.
#include <optional>

#include "core/cuda/prefetch.cuh"
#include "ops/rank/gpu_padded.cuh"
#include "ops/rank/gpu_slide.cuh"

namespace pixact::gpu::ranks {
namespace {

constexpr int kTallestShort = 9;
constexpr int kWidestOutline = kWarpSize;
constexpr int kMostShortThreads = 512;

/// A short element's footprint, with a bit for each column. A rectangle's columns go on for ever.
struct Outline {
  std::uint32_t rows[kTallestShort];
};

/// The commonest heights, at any width.
template <class Key, int kHeight>
__global__ void __launch_bounds__(kMostShortThreads, 2)
    lowest_under_flat(const __grid_constant__ StripJob job, int rows) {
  slide_down<Key, kHeight>(
      job, rows, [] {},
      [&](const Word<Key>* words, ThreadKeys<Key>& lowest) {
#pragma unroll
        for (int i = 0; i < kStripRows; i += 2) {
          Keys<Key> shared_rows(words[i + 1]);
#pragma unroll
          for (int y = 2; y < kHeight; ++y) shared_rows.take(words[i + y]);
          lowest[i] = lower(shared_rows, Keys<Key>(words[i]));
          lowest[i + 1] = lower(shared_rows, Keys<Key>(words[i + kHeight]));
        }
        SharedRows<Key>(job).fold_across(lowest, 0, job.stencil.window.width);
      });
}

template <int kTallest>
LANE_FN void read_outline(const Element& element, Size window, Outline& outline) {
  if (element.footprint.data == nullptr || element.has_known_gaps) return;
  bool is_covered[kTallest];
#pragma unroll
  for (int y = 0; y < kTallest; ++y) {
    is_covered[y] =
        element.covers(window, {min(lane(), window.width - 1), min(y, window.height - 1)});
  }
#pragma unroll
  for (int y = 0; y < kTallest; ++y) outline.rows[y] &= __ballot_sync(kAllLanes, is_covered[y]);
}

/// Each run of equal columns of the element is done down, and then across.
template <class Key>
__global__ void __launch_bounds__(kMostShortThreads)
    lowest_by_runs(const __grid_constant__ StripJob job, int rows,
                   const __grid_constant__ Element element, Outline outline) {
  const Size window = job.stencil.window;
  std::uint32_t run_ends = 0;
  const auto prepare = [&] {
    read_outline<kTallestShort>(element, window, outline);
    for (const std::uint32_t row : outline.rows)
      run_ends |= row ^ static_cast<std::int32_t>(row) >> 1;
  };
  const auto fold = [&](const Word<Key>* words, ThreadKeys<Key>& lowest) {
    for (int x = 0, length = 0; x < window.width; x += length) {
      length = run_ends >> x == 0 ? window.width - x : __ffs(run_ends >> x);
      ThreadKeys<Key> columns;
#pragma unroll
      for (int y = 0; y < kTallestShort; ++y) {
        if ((outline.rows[y] >> x & 1) == 0) continue;
#pragma unroll
        for (int i = 0; i < kStripRows; ++i) columns[i].take(words[y + i]);
      }
      SharedRows<Key>(job).fold_across(columns, x, length);
#pragma unroll
      for (int i = 0; i < kStripRows; ++i) lowest[i].take(columns[i]);
    }
  };
  slide_down<Key, kTallestShort>(job, rows, prepare, fold);
}

/// For the smallest elements.
template <class Key, int kTallest>
__global__ void __launch_bounds__(kStripThreads, 4)
    lowest_by_pixels(const __grid_constant__ StripJob job, int rows,
                     const __grid_constant__ Element element, Outline outline) {
  constexpr int kRows = kStripRows + kTallest - 1;
  const Size window = job.stencil.window;
  const auto prepare = [&] { read_outline<kTallest>(element, window, outline); };
  const auto fold = [&](const Word<Key>* words, ThreadKeys<Key>& lowest) {
    const SharedRows<Key, kRows> shared_rows(job);
    shared_rows.publish([&](int row) { return words[row]; });
#pragma unroll 1
    for (int x = 0; x < window.width; ++x) {
      Keys<Key> column[kRows];
      shared_rows.read((job.skipped + x * job.stencil.channels) * sizeof(Key),
                       [&](int row, Word<Key> word) { column[row] = Keys<Key>(word); });
#pragma unroll
      for (int y = 0; y < kTallest; ++y) {
        if ((outline.rows[y] >> x & 1) == 0) continue;
#pragma unroll
        for (int i = 0; i < kStripRows; ++i) lowest[i].take(column[y + i]);
      }
    }
  };
  slide_down<Key, kTallest>(job, rows, prepare, fold);
}

/// A block's shared memory holds kStripRows words for each thread.
template <class Key>
constexpr int kMostTallThreads = sizeof(Key) < 8 ? 1024 : 512;

/// Windows that are taller than this take their middle rows from a table.
constexpr int kTallestWithoutTable = 32;
constexpr int kEntriesAtOnce = 8;

/// Asks for kStripRows rows of the block's columns, which may arrive while the last kernel
/// finishes.
template <class Key>
LANE_FN void prefetch_strip(const StripJob& job, int top) {
  const Stencil& stencil = job.stencil;
  const unsigned x = stencil.corner.x * stencil.channels + strip_word(job) * kWordKeys<Key>;
  const unsigned y = stencil.corner.y + top + lane() % kStripRows;
  if (x < stencil.source_samples() && y < stencil.source.height)
    prefetch(stencil.source.row(y) + x * sizeof(Key));
}

/// Row y of the table is the lowest of the kStripRows rows that follow block y's own.
template <class Key>
__global__ void list_segments(const __grid_constant__ StripJob job, const TapList* taps,
                              Plane table) {
  prefetch_strip<Key>(job, (block_row() + 1) * kStripRows);
  const SourceColumn<Key> source(job);
  if (block_row() >= table.height || (taps != nullptr && !taps->is_left_to_strips)) return;
  Word<Key> words[kStripRows];
  source.load((block_row() + 1) * kStripRows, words);
  Keys<Key> lowest;
  for (const Word<Key> word : words) lowest.take(word);
  if (source.is_needed)
    aligned_word<Key>(table.row(block_row()) + source.byte_in_row()) = lowest.word();
}

/// A block's windows are the tail of its own rows, the rows that they all share, and the head of
/// the rows after those. `segments` covers the first of the shared rows with entries of `table`.
template <class Key>
__global__ void __launch_bounds__(kMostTallThreads<Key>)
    lowest_under_tall(const __grid_constant__ StripJob job, const TapList* taps, Plane table,
                      Cover segments) {
  const int height = job.stencil.window.height;
  const int top = block_row() * kStripRows;
  if (segments.length == 0) prefetch_strip<Key>(job, top + height / 2);
  const SourceColumn<Key> source(job);
  if (top >= job.stencil.destination.height || (taps != nullptr && !taps->is_left_to_strips))
    return;

  Word<Key> tails[kStripRows];
  Word<Key> heads[kStripRows - 1];
  source.start_load(top, tails);
  source.start_load(top + height, heads);
  Keys<Key> tail;
  if (segments.length > 0 && source.is_needed) {
    std::byte* entries = table.row(block_row()) + source.byte_in_row();
    segments.for_each_batched_start<kEntriesAtOnce>(
        [&](int start) { tail.take(aligned_word<Key>(entries + start * table.stride)); });
  }
#pragma unroll 1
  for (int y = (segments.length + 1) * kStripRows; y < height; y += kStripRows) {
    Word<Key> words[kStripRows];
    source.load(top + y, words);
#pragma unroll
    for (int i = 0; i < kStripRows; ++i) {
      if (y + i < height) tail.take(words[i]);
    }
  }
  source.finish_load(top, tails);
  source.finish_load(top + height, heads);
  ThreadKeys<Key> columns;
#pragma unroll
  for (int i = kStripRows - 1; i >= 0; --i) {
    tail.take(tails[i]);
    columns[i] = tail;
  }
  Keys<Key> head;
#pragma unroll
  for (int i = 1; i < kStripRows; ++i) {
    head.take(heads[i - 1]);
    columns[i].take(head);
  }

  SharedRows<Key>(job).fold_across(columns, 0, job.stencil.window.width);
  ResultColumn<Key>(job).store(top, columns);
}

StripJob tall_job(const Plan& plan) {
  return visit_bits(plan.stencil.type,
                    [&]<class Key>() { return StripJob::with_halo(plan, kMostTallThreads<Key>); });
}

template <class Key>
void run_tall(const Plan& plan, const TapList* taps, Stream stream) {
  constexpr int kMostEntries = 2 * kEntriesAtOnce;
  const Stencil& stencil = plan.stencil;
  const StripJob job = tall_job(plan);
  const int height = stencil.destination.height;
  Cover segments{1, 0};
  std::optional<Table> table;
  if (stencil.window.height > kTallestWithoutTable) {
    segments.length = stencil.window.height / kStripRows - 1;
    const int rows = divide_up(height, kStripRows) + segments.length - 1;
    table.emplace(KeyImage({job.samples, rows}, stencil.type, stream), stencil.type, stream);
    const StripJob listing = StripJob::without_halo(plan, job.samples, job.skipped);
    launch(list_segments<Key>, listing.shape(rows, 1), stream, listing, taps, table->plane());
    while (kMostEntries * segments.span < segments.length) segments.span *= Table::kTapsInPass;
    table->lengthen_to(segments.span, kDown);
  }
  launch(lowest_under_tall<Key>, job.shape(height, kStripRows, kStripRows), stream, job, taps,
         table ? table->plane() : Plane{}, segments);
}

/// All of the window's pixels, but for the gaps that the host can see.
Outline outline_of(const Element& element, Size window) {
  Outline outline{};
  for (int y = 0; y < window.height; ++y) {
    outline.rows[y] = ~0U;
    for (int x = 0; element.has_known_gaps && x < window.width; ++x) {
      if (!element.covers(window, {x, y})) outline.rows[y] &= ~(1U << x);
    }
  }
  return outline;
}

}  // namespace

bool suits_tall_strips(const Plan& plan) {
  return plan.stencil.window.height >= kStripRows && tall_job(plan).fits();
}

void lowest_in_tall_strips(const Plan& plan, const TapList* taps, Stream stream) {
  visit_bits(plan.stencil.type, [&]<class Key>() { run_tall<Key>(plan, taps, stream); });
}

}  // namespace pixact::gpu::ranks

bool pixact::ranking::try_short_element_on_gpu(const Plan& plan, Stream stream) {
  using namespace gpu;
  using namespace gpu::ranks;
  const Element& element = plan.element;
  const Size window = plan.stencil.window;
  if (element.is_rectangle() ? window.height >= kStripRows
                             : window.height > kTallestShort || window.width > kWidestOutline) {
    return false;
  }
  const bool is_wide = sample_bytes(plan.stencil.type) == 8;  // Too rare to pay for special code.
  const bool is_flat =
      element.is_rectangle() && (window.height == 3 || window.height == 5) && !is_wide;
  const bool is_tiny = !is_flat && window.height <= 3 && window.width <= 3 && !is_wide;
  const StripJob job = StripJob::with_halo(plan, is_tiny ? kStripThreads : kMostShortThreads);
  if (!job.fits()) return false;

  const int rows = sliding_rows(job);
  const LaunchShape shape =
      job.shape(plan.stencil.destination.height, rows, is_tiny ? 2 * kStripRows : kStripRows);
  visit_bits(plan.stencil.type, [&]<class Key>() {
    auto* kernel = lowest_by_runs<Key>;
    if constexpr (sizeof(Key) < 8) {
      if (is_flat) {
        return launch(window.height == 3 ? lowest_under_flat<Key, 3> : lowest_under_flat<Key, 5>,
                      shape, stream, job, rows);
      }
      if (is_tiny) kernel = lowest_by_pixels<Key, 3>;
    }
    launch(kernel, shape, stream, job, rows, element, outline_of(element, window));
  });
  return true;
}
