// Box filters of any size on the GPU, in two passes whose cost does not depend on the window.
//
// In each pass a warp walks along 32 neighbouring lines and writes their windows' sums transposed.
// So the first pass sums down the source's columns, and the second across its rows. Floats are
// summed as cpu_blocks.inc describes.
#include "core/cuda/launch.cuh"
#include "core/cuda/tile_border.cuh"
#include "core/scratch.h"
#include "ops/filter/gpu_math.cuh"

namespace pixact::gpu::stencils {
namespace {

constexpr int kWarps = 2;
constexpr int kGroup = kWarpSize;  // The steps of a line that are loaded together.
constexpr int kUsualSegment = 2 * kGroup;

template <class T>
using ColumnSum = std::conditional_t<kIsFloat<T>, RealFor<T>, std::int32_t>;
template <class T>
using MeanReal = std::conditional_t<kIsFloat<T>, RealFor<T>, double>;

/// How a pass is shared out: each warp takes a segment of 32 lines.
struct Walk {
  int lines;
  int windows;  ///< On each line.
  int length;   ///< Of a window.
  int segment;  ///< In windows. For floats it is whole blocks.
  int layers;
  double* tails = nullptr;  ///< For floats, the sum that enters each group from its end.

  Walk(int line_count, int window_count, int window_length, int layer_count, bool is_float)
      : lines(line_count),
        windows(window_count),
        length(window_length),
        segment(is_float ? std::max(kUsualSegment / length, 1) * length
                         : round_up(std::max(kUsualSegment, length / 2), kGroup)),
        layers(layer_count) {}

  [[nodiscard]] LaunchShape shape() const {
    return {grid_of(std::int64_t{divide_up(lines, kWarpSize)} * layers,
                    divide_up(divide_up(windows, segment), kWarps)),
            dim3(kWarpSize, kWarps)};
  }

  [[nodiscard]] PIXACT_HOST_DEVICE int tails_in_segment() const {
    return divide_up(min(segment, windows), kGroup);
  }
  [[nodiscard]] std::size_t tail_count() const {
    return std::size_t{1} * round_up(lines, kWarpSize) * layers * divide_up(windows, segment) *
           tails_in_segment();
  }
};

/// A warp's segment of its lines. `load(step, numbers)` reads a group from that step of the segment
/// on, `put(i, sum)` takes a group's window i, and `flush(step)` follows the group's last.
template <class Total, class Load, class Put, class Flush>
LANE_FN void sum_integers(int length, int count, const Load& load, const Put& put,
                          const Flush& flush) {
  const int lag = length - 1;
  int entering[kGroup];
  int leaving[kGroup];
  Total sum = 0;
  for (int start = 0; start < lag; start += kGroup) {
    load(start, entering);
#pragma unroll
    for (int i = 0; i < kGroup; ++i) sum += entering[i] & -int{start + i < lag};
  }
  for (int start = 0; start < count; start += kGroup) {
    load(start + lag, entering);
    load(start, leaving);
#pragma unroll
    for (int i = 0; i < kGroup; ++i) {
      sum += entering[i];
      put(i, sum);
      sum -= leaving[i];
    }
    flush(start);
  }
}

/// The same for floats. A sweep from the segment's end leaves the tail that enters each group, so
/// that the group can work its own tails out again in registers.
template <class Real, class Load, class Put, class Flush>
LANE_FN void sum_floats(int length, int count, double* tails, const Load& load, const Put& put,
                        const Flush& flush) {
  // A bit for each of a group's steps that starts a block.
  const auto block_starts = [&](int start) {
    return __ballot_sync(kAllLanes, (start + threadIdx.x) % length == 0);
  };
  const auto replace_with_tails = [&](int start, double tail, Real(&numbers)[kGroup]) {
    const unsigned block_ends = block_starts(start + 1);
#pragma unroll
    for (int i = kGroup - 1; i >= 0; --i) {
      tail = ((block_ends >> i & 1) != 0 ? 0 : tail) + numbers[i];
      numbers[i] = static_cast<Real>(tail);
    }
    return tail;
  };
  Real firsts[kGroup];
  Real lasts[kGroup];
  double tail = 0;
#pragma unroll 1
  for (int start = (round_up(count, length) - 1) & -kGroup; start > 0; start -= kGroup) {
    if (start < count) tails[start / kGroup * kWarpSize] = tail;
    load(start, firsts);
    tail = replace_with_tails(start, tail, firsts);
  }
  double head = 0;
#pragma unroll 1
  for (int start = 0; start < count; start += kGroup) {
    if (start > 0) tail = tails[start / kGroup * kWarpSize];
    load(start, firsts);
    load(start + length - 1, lasts);
    replace_with_tails(start, tail, firsts);
    const unsigned has_no_head = block_starts(start);
#pragma unroll
    for (int i = 0; i < kGroup; ++i) {
      head = (has_no_head >> i & 1) != 0 ? 0 : head + lasts[i];
      put(i, firsts[i] + static_cast<Real>(head));
    }
    flush(start);
  }
}

/// A line of numbers with a border. Neighbouring lanes have neighbouring lines.
template <class T, class Sum>
struct Line {
  const std::byte* numbers;
  std::int64_t stride;
  int size;
  int first;  ///< Where the first window starts.
  Border border;
  Sum fill;

  LANE_FN void load(int step, Sum (&group)[kGroup]) const {
    const int start = first + step;
    if (start >= 0 && start + kGroup <= size) {
      const std::byte* from = numbers + start * stride;
#pragma unroll
      for (int i = 0; i < kGroup; ++i, from += stride) group[i] = number_at(from);
      return;
    }
    const int own = quick_border_index(start + threadIdx.x, size, border);
#pragma unroll
    for (int i = 0; i < kGroup; ++i) {
      const int place = __shfl_sync(kAllLanes, own, i);
      const Sum number = number_at(numbers + max(place, 0) * stride);
      group[i] = place == kFillIndex ? fill : number;
    }
  }

  static LANE_FN Sum number_at(const void* place) {
    if constexpr (kIsFloat<T>) {
      return to_real(*static_cast<const T*>(place));
    } else {
      return *static_cast<const T*>(place);
    }
  }
};

/// Sums this warp's segment of the lines from `first_line` on, and calls `store(line, window, sum)`
/// with neighbouring windows in neighbouring lanes.
template <class Total, class T, class Sum, class Store>
LANE_FN void walk_lines(const Walk& walk, int first_line, const Line<T, Sum>& line,
                        const Store& store) {
  __shared__ Total squares[kWarps][kGroup][kWarpSize + 1];
  auto& square = squares[threadIdx.y];
  const int lane = threadIdx.x;
  const int segment = block_row() * kWarps + threadIdx.y;
  const int first = segment * walk.segment;
  const int count = min(walk.segment, walk.windows - first);
  if (count <= 0) return;
  const int lines = min(kWarpSize, walk.lines - first_line);

  const auto load = [&](int step, Sum(&group)[kGroup]) { line.load(first + step, group); };
  const auto put = [&](int i, Total sum) { square[i][lane] = sum; };
  const auto flush = [&](int start) {
    __syncwarp();
    if (start + lane < count) {
#pragma unroll 8
      for (int j = 0; j < lines; ++j) store(first_line + j, first + start + lane, square[lane][j]);
    }
    __syncwarp();
  };
  if constexpr (std::is_integral_v<Total>) {
    sum_integers<Total>(walk.length, count, load, put, flush);
  } else {
    const std::int64_t warp = std::int64_t{segment} * gridDim.x + blockIdx.x;
    double* tails = walk.tails + warp * walk.tails_in_segment() * kWarpSize + lane;
    sum_floats<Total>(walk.length, count, tails, load, put, flush);
  }
}

template <class T>
LANE_FN ColumnSum<T> fill_of(const Stencil& stencil, int channel) {
  const T fill = stencil.fill.sample<T>(channel);
  return Line<T, ColumnSum<T>>::number_at(&fill);
}

/// The sums from a column of the source to the next. Columns start on a line of the cache.
PIXACT_HOST_DEVICE std::int64_t column_pitch(const Stencil& stencil) {
  return round_up(stencil.destination.height, kWarpSize);
}

/// `columns` gets, for each sample of a source row, a sum for each row of the destination.
template <class T>
__global__ void __launch_bounds__(kWarps* kWarpSize)
    sum_down(const __grid_constant__ Stencil stencil, Walk walk, ColumnSum<T>* columns) {
  using Sum = ColumnSum<T>;
  const int first_line = blockIdx.x * kWarpSize;
  const int own = min(first_line + threadIdx.x, walk.lines - 1);
  const ConstPlane& source = stencil.source;
  await_previous_kernel();
  const Line<T, Sum> line{source.data + own * sizeof(T),
                          source.stride,
                          source.height,
                          stencil.corner.y,
                          stencil.border,
                          fill_of<T>(stencil, own % stencil.channels)};
  walk_lines<Sum>(walk, first_line, line,
                  [&](int x, int y, Sum sum) { columns[x * column_pitch(stencil) + y] = sum; });
}

template <class T>
__global__ void __launch_bounds__(kWarps* kWarpSize)
    sum_across(const __grid_constant__ Stencil stencil, Walk walk, const ColumnSum<T>* columns,
               Finish<MeanReal<T>> finish) {
  using Sum = ColumnSum<T>;
  using Total = std::conditional_t<kIsFloat<T>, RealFor<T>, std::int64_t>;
  const int channel = blockIdx.x % stencil.channels;
  const int first_line = blockIdx.x / stencil.channels * kWarpSize;
  const int own = min(first_line + threadIdx.x, walk.lines - 1);
  const std::int64_t pitch = column_pitch(stencil);
  await_previous_kernel();
  if (has_channel(stencil.keep_channels, channel)) return;
  const Line<Sum, Sum> line{reinterpret_cast<const std::byte*>(columns + channel * pitch + own),
                            pitch * stencil.channels * int{sizeof(Sum)},
                            stencil.source.width,
                            stencil.corner.x,
                            stencil.border,
                            fill_of<T>(stencil, channel) * stencil.window.height};
  walk_lines<Total>(walk, first_line, line, [&](int y, int x, Total sum) {
    auto* row = reinterpret_cast<Bits<sizeof(T)>*>(stencil.destination.row(y));
    row[x * stencil.channels + channel] = finished_sample<T>(static_cast<MeanReal<T>>(sum), finish);
  });
}

template <class T>
void run_passes(const Plan& plan, Stream stream) {
  using Sum = ColumnSum<T>;
  const Stencil& stencil = plan.stencil;
  const auto [width, height] = Size{stencil.destination.width, stencil.destination.height};
  Walk down(stencil.source_samples(), height, stencil.window.height, 1, kIsFloat<T>);
  Walk across(height, width, stencil.window.width, stencil.channels, kIsFloat<T>);
  const std::size_t column_count = down.lines * column_pitch(stencil);
  const std::size_t tail_count = kIsFloat<T> ? std::max(down.tail_count(), across.tail_count()) : 0;
  const Scratch scratch(column_count * sizeof(Sum) + tail_count * sizeof(double), Memory::device,
                        stream);
  auto* columns = static_cast<Sum*>(scratch.data());
  down.tails = across.tails = reinterpret_cast<double*>(columns + column_count);
  launch(sum_down<T>, down.shape(), stream, stencil, down, columns);
  launch(sum_across<T>, across.shape(), stream, stencil, across, columns,
         plan.finish.as<MeanReal<T>>());
}

}  // namespace
}  // namespace pixact::gpu::stencils

void pixact::filtering::box_on_gpu(const Plan& plan, Stream stream) {
  visit_filtered_type(plan.stencil.type,
                      [&]<class T>() { gpu::stencils::run_passes<T>(plan, stream); });
}
