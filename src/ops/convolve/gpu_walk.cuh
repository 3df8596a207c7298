// Small windows that a thread keeps in registers while it walks down the image.
//
// Types and sizes are constants here, and nothing is staged in shared memory, so a walk takes few
// instructions beside its arithmetic. Images that it does not suit go to bands or tiles.
#pragma once

#include <numeric>
#include <utility>

#include "core/cuda/launch.cuh"
#include "core/cuda/prefetch.cuh"
#include "core/lanes/words.cuh"
#include "ops/convolve/plan.h"

namespace pixact::gpu::walks {

using namespace convolving;

inline constexpr int kThreads = 128;

inline bool can_walk(const Stencil& stencil) {
  return stencil.border != Border::constant && std::in_range<std::uint32_t>(stencil.source.stride);
}

/// How an image is shared out.
struct Layout {
  /// `threads` walk side by side. Their blocks fill the GPU a whole number of times.
  Layout(const Stencil& stencil, int threads, int resident_blocks, int most_rows) {
    const int height = stencil.destination.height;
    const int across = divide_up(threads, kThreads);
    const int down = std::max(resident_blocks * current_device().multiprocessors / across, 1);
    rows = divide_up(height, down * divide_up(height, down * most_rows));
    shape = {grid_of(across, divide_up(height, rows)), kThreads};
  }

  int rows;
  LaunchShape shape;
};

LANE_FN int lane() { return threadIdx.x % kWarpSize; }

/// The rows of a warp's walk. With its windows, it covers at most a row for each lane.
class Path {
 public:
  LANE_FN Path(const Stencil& stencil, int rows)
      : top(block_row() * rows),
        height(min(rows, stencil.destination.height - top)),
        lanes_row(stencil.row_at(top + min(lane(), height + stencil.window.height - 2))) {}

  /// The source's row that is y below the first window's top, or any row past the last window.
  LANE_FN unsigned source_row(int y) const { return __shfl_sync(kAllLanes, lanes_row, y); }

  const int top;
  const int height;
  const unsigned lanes_row;  ///< In the source.
};

/// Asks the L2 cache for a warp's kSamples of each row of a path, kLead rows before they are
/// loaded.
template <class T, int kSamples, int kLead>
class Prefetcher {
 public:
  /// `first` is the warp's first sample in the destination. It may come before
  /// `await_previous_kernel`.
  LANE_FN Prefetcher(const Stencil& stencil, const Path& path, int first) {
    const int x = first + stencil.corner.x * stencil.channels + stencil.lead();
    const bool exists = x >= 0 && x <= stencil.source_samples() - kSamples &&
                        lane() < path.height + stencil.window.height - 1;
    due_ = exists ? lane() - kLead : kNever;
    samples_ = reinterpret_cast<const T*>(stencil.source.row(path.lanes_row)) + x;
    ask_at(-kLead, kLead);
  }

  /// For those that are due while the walk makes `count` rows from y on.
  LANE_FN void ask_at(int y, int count) const {
    constexpr int kLineSamples = 128 / sizeof(T);
    if ((kLead >= kWarpSize && y >= 0) || static_cast<unsigned>(due_ - y) >= count) return;
#pragma unroll
    for (int x = 0; x < kSamples; x += kLineSamples) prefetch(samples_ + x);
  }

 private:
  static constexpr int kNever = 4 * kWarpSize;

  const T* samples_;
  int due_;
};

/// For a thread that takes one sample, whose steps are too short to wait for memory in.
template <class T>
using SamplePrefetcher = Prefetcher<T, kWarpSize, kWarpSize>;

/// A lane's value, in a register that the warp shares where the GPU has those. Products that take
/// such a register have one operand less to collect.
LANE_FN float shared_from(float value, int from_lane) {
#if __CUDA_ARCH__ >= 800
  return float_from(__reduce_or_sync(kAllLanes, lane() == from_lane ? bits_of(value) : 0));
#else
  return __shfl_sync(kAllLanes, value, from_lane);
#endif
}

LANE_FN int shared_from(int value, int from_lane) {
  return static_cast<int>(bits_of(shared_from(float_from(value), from_lane)));
}

LANE_FN double shared_from(double value, int from_lane) {
  const auto half = [&](int bits) { return bits_of(shared_from(float_from(bits), from_lane)); };
  return __hiloint2double(half(__double2hiint(value)), half(__double2loint(value)));
}

/// How a thread walks. Several rows at a step give a single sample's sums something to overlap.
template <int kRowsAtOnce, int kStepsAhead>
struct Gait {
  static constexpr int kRows = kRowsAtOnce;
  static constexpr int kAhead = kStepsAhead;  ///< How early rows are loaded.
};

/// Calls `make_rows(window, rows)` at each step of the path. `window(x, y, i)` is a sample, from
/// the corner of the run's window i in the step's first row, and `rows` rows are left. The whole
/// warp calls it.
template <class Real, int kHeight, class Gait, class Reader, class MakeRows>
LANE_FN void walk(const Reader& reader, const Path& path, const auto& prefetcher,
                  const MakeRows& make_rows) {
  constexpr int kRows = Gait::kRows;
  constexpr int kRing = kHeight - 1 + kRows;
  constexpr int kComing = Gait::kAhead * kRows;
  // After this many rows, each register has its first role again.
  constexpr int kPeriod = std::lcm(kRing, kComing);
  Real ring[kRing][Reader::kCount];
  const auto convert = [&](const typename Reader::Row& row, int place) {
#pragma unroll
    for (int i = 0; i < Reader::kCount; ++i) {
      if constexpr (kIsFloat<Real>) {
        ring[place][i] = row[i];
      } else {
        ring[place][i] = row.whole(i);
      }
    }
  };
  typename Reader::Row first[kHeight];
  typename Reader::Row coming[kComing];
#pragma unroll
  for (int y = 0; y < kHeight - 1; ++y) reader.load(path.source_row(y), first[y]);
#pragma unroll
  for (int y = 0; y < kComing; ++y) reader.load(path.source_row(y + kHeight - 1), coming[y]);
#pragma unroll
  for (int y = 0; y < kHeight - 1; ++y) convert(first[y], y);
#pragma unroll 1
  for (int top = 0;; top += kPeriod) {
    prefetcher.ask_at(top, kPeriod);
#pragma unroll
    for (int step = 0; step < kPeriod; step += kRows) {
#pragma unroll
      for (int y = step; y < step + kRows; ++y) {
        convert(coming[y % kComing], (y + kHeight - 1) % kRing);
        reader.load(path.source_row(top + y + kComing + kHeight - 1), coming[y % kComing]);
      }
      const auto window = [&](int x, int y, int i = 0) {
        return ring[(step + y) % kRing][x * Reader::kSpacing + i];
      };
      make_rows(window, path.height - top - step);
      if (top + step + kRows >= path.height) return;
    }
  }
}

}  // namespace pixact::gpu::walks
