// Medians on the GPU: the choice of kernels, and sorting networks in strips for small windows.
#include <algorithm>
#include <limits>
#include <utility>

#include "ops/rank/gpu_padded.cuh"
#include "ops/rank/gpu_slide.cuh"
#include "ops/rank/network.h"

namespace pixact::gpu::ranks {
namespace {

#include "ops/rank/medians.inc"

/// These take so little work that their rows should stay in registers.
template <class Key>
__global__ void __launch_bounds__(kStripThreads, sizeof(Key) == 2 || sizeof(Key) == 4 ? 4 : 3)
    medians_of_3x3(const __grid_constant__ StripJob job, int rows) {
  constexpr int kSide = 3;
  constexpr int kRows = kStripRows + kSide - 1;
  const auto fold = [&](const Word<Key>* words, ThreadKeys<Key>& medians) {
    const SharedRows<Key, kRows> shared_rows(job);
    shared_rows.publish([&](int row) { return words[row]; });
    Word<Key> columns[kSide][kRows];
#pragma unroll
    for (int x = 0; x < kSide; ++x) {
      shared_rows.read((job.skipped + x * job.stencil.channels) * sizeof(Key),
                       [&](int row, Word<Key> word) { columns[x][row] = word; });
    }
    const auto load = [&](int x, int y) { return Keys<Key>(columns[x][y]); };
    SortedRows<Keys<Key>, kSide> sorted;
    sorted.start(load);
#pragma unroll
    for (int y = 0; y < kStripRows; y += 2) {
      sorted.emit_medians(y, load, [&](int row, Keys<Key> keys) { medians[row] = keys; });
    }
  };
  slide_down<Key, kSide>(job, rows, [] {}, fold);
}

constexpr int kMostRows = 20;
/// A constant, so that a tap's rows differ only in the instructions' offsets.
template <class Key>
constexpr int kPitch = (kStripThreads + 1) * kWordBytes<Key>;

/// The keys under the windows of the block's rows, in shared memory, and after them its medians.
template <class Key>
class SharedStrip {
 public:
  /// Every thread of the block calls it.
  LANE_FN SharedStrip(const StripJob& job, int rows)
      : results_(job), rows_(rows), key_rows_(rows + job.stencil.window.height - 1) {
    const SourceColumn<Key> source(job);
    constexpr int kBatch = 12;
#pragma unroll 1
    for (int y = 0; y < key_rows_; y += kBatch) {
      Word<Key> words[kBatch];
      source.load(block_row() * rows + y, words);
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if (y + i < key_rows_) aligned_word<Key>(row(y + i)) = words[i];
      }
    }
    __syncthreads();
    // Spare threads work on the last results, since their warps need them for the stores.
    spare_bytes_ = max(static_cast<int>(threadIdx.x) - job.words + 1, 0) * kWordBytes<Key>;
  }

  [[nodiscard]] LANE_FN bool is_warp_idle() const { return results_.is_warp_idle(); }

  [[nodiscard]] LANE_FN Keys<Key> keys_at(int y, int bytes_on) const {
    return Keys<Key>(word_at<Key>(row(y) - spare_bytes_, bytes_on));
  }

  LANE_FN void keep_medians(int y, Keys<Key> medians) const {
    aligned_word<Key>(row(key_rows_ + y)) = medians.word();
  }

  LANE_FN void store_medians() const {
    const int top = block_row() * rows_;
#pragma unroll 1
    for (int y = 0; y < rows_; y += kStripRows) {
      Keys<Key> medians[kStripRows];
#pragma unroll
      for (int i = 0; i < kStripRows; ++i) {
        if (y + i < rows_) medians[i] = Keys<Key>(aligned_word<Key>(row(key_rows_ + y + i)));
      }
      results_.store(top + y, medians, top + rows_);
    }
  }

 private:
  static LANE_FN std::byte* row(int y) {
    extern __shared__ uint4 shared[];
    return reinterpret_cast<std::byte*>(shared) + threadIdx.x * kWordBytes<Key> + y * kPitch<Key>;
  }

  ResultColumn<Key> results_;
  int rows_;
  int key_rows_;
  int spare_bytes_;
};

template <class Key, int kSide>
__global__ void __launch_bounds__(kStripThreads)
    medians_of_squares(const __grid_constant__ StripJob job, int rows) {
  const SharedStrip<Key> strip(job, rows);
  if (strip.is_warp_idle()) return;
  slide_medians<Keys<Key>, kSide>(
      rows,
      [&](int x, int y) {
        return strip.keys_at(y, (job.skipped + x * job.stencil.channels) * sizeof(Key));
      },
      [&](int y, Keys<Key> medians) { strip.keep_medians(y, medians); });
  strip.store_medians();
}

/// Where a window's keys are in shared memory. So many of the spare wires take the lowest key that
/// the median comes out on the middle wire.
template <int kWires>
struct Wiring {
  int first;
  int count;
  int offsets[kWires];
};

template <class Key, int kWires>
__global__ void __launch_bounds__(kStripThreads)
    medians_of_few(const __grid_constant__ StripJob job, int rows,
                   const __grid_constant__ Wiring<kWires> wiring) {
  const SharedStrip<Key> strip(job, rows);
  if (strip.is_warp_idle()) return;
#pragma unroll 1
  for (int y = 0; y < rows; ++y) {
    Keys<Key> wires[kWires];
#pragma unroll
    for (int i = 0; i < kWires; ++i) {
      if (i < wiring.first) wires[i] = Keys<Key>(0);
      if (static_cast<unsigned>(i - wiring.first) < wiring.count) {
        wires[i] = strip.keys_at(y, wiring.offsets[i]);
      }
    }
    run_network<Sorting<kWires>>(wires);
    strip.keep_medians(y, wires[kWires / 2]);
  }
  strip.store_medians();
}

template <class Key>
class Networks {
 public:
  Networks(const Plan& plan, Stream stream)
      : plan_(plan), job_(StripJob::with_halo(plan, kStripThreads)), stream_(stream) {}

  bool try_to_run() {
    if (!job_.fits()) return false;
    if (plan_.is_square(3)) {
      const int rows = sliding_rows(job_);
      launch(medians_of_3x3<Key>, job_.shape(height(), rows, kStripRows * 3 / 2), stream_, job_,
             rows);
      return true;
    }
    if (!choose_rows()) return false;
    if (plan_.is_square(5)) return run(medians_of_squares<Key, 5>);
    if constexpr (sizeof(Key) < 8) {  // Such wide keys are too rare to pay for the code.
      if (plan_.is_square(7)) return run(medians_of_squares<Key, 7>);
      return try_few<9>() || try_few<25>();
    }
    return false;
  }

 private:
  [[nodiscard]] int height() const { return plan_.stencil.destination.height; }
  [[nodiscard]] int shared_bytes(int rows) const {
    return (2 * rows + plan_.stencil.window.height - 1) * kPitch<Key>;
  }

  /// Finds the height of a block that leaves the busiest multiprocessor the least work, if any
  /// fits.
  bool choose_rows() {
    constexpr int kMostSharedBytes = 48 << 10;
    constexpr int kStartInRows = 4;
    constexpr int kBusyThreads = 128;  // A warp for each of a multiprocessor's schedulers.
    const int at_once = current_device().multiprocessors * divide_up(kBusyThreads, job_.threads);
    std::int64_t least_work = std::numeric_limits<std::int64_t>::max();
    for (int rows = 2; rows <= kMostRows && shared_bytes(rows) <= kMostSharedBytes; rows += 2) {
      const std::int64_t blocks = std::int64_t{job_.strips} * divide_up(height(), rows);
      const std::int64_t work = divide_up(blocks, at_once) * (rows + kStartInRows);
      if (work < least_work) least_work = work, rows_ = rows;
    }
    return rows_ > 0;
  }

  template <class Kernel, class... More>
  bool run(Kernel* kernel, const More&... more) const {
    LaunchShape shape = job_.shape(height(), rows_);
    shape.shared_bytes = shared_bytes(rows_);
    launch(kernel, shape, stream_, job_, rows_, more...);
    return true;
  }

  template <int kWires>
  [[nodiscard]] bool try_few() const {
    const Stencil& stencil = plan_.stencil;
    if (stencil.area() > kWires) return false;
    Wiring<kWires> wiring{kWires / 2 - plan_.median_rank(), stencil.area()};
    for (int i = 0; i < wiring.count; ++i) {
      const int sample = job_.skipped + i % stencil.window.width * stencil.channels;
      wiring.offsets[wiring.first + i] =
          i / stencil.window.width * kPitch<Key> + sample * sizeof(Key);
    }
    return run(medians_of_few<Key, kWires>, wiring);
  }

  const Plan& plan_;
  StripJob job_;
  Stream stream_;
  int rows_ = 0;
};

}  // namespace
}  // namespace pixact::gpu::ranks

void pixact::ranking::median_on_gpu(const Plan& plan, Stream stream) {
  using namespace gpu::ranks;
  constexpr int kLongestSorted = 17;  // Of bytes: the histograms are quicker past it.
  const SampleType type = plan.stencil.type;
  const auto [width, height] = plan.stencil.window;
  if (visit_bits(type, [&]<class Key>() { return Networks<Key>(plan, stream).try_to_run(); }))
    return;
  sample_bytes(type) == 1 && std::max(width, height) > kLongestSorted
      ? medians_from_histograms(plan, stream)
      : medians_from_sorted_tiles(plan, stream);
}
