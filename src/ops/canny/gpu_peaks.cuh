// Finding the peaks of a tile with one warp. Each lane walks down a column, keeps the latest rows
// in registers, and gets those of other columns from the lanes beside it.
#pragma once

#include "core/cuda/launch.cuh"
#include "core/cuda/prefetch.cuh"
#include "core/cuda/tile_border.cuh"
#include "core/lanes/cuda.cuh"
#include "ops/canny/plan.h"

namespace pixact::gpu {

/// The root of 0 would take a slow path.
LANE_FN float whole_root(float x) { return floorf(__fsqrt_rn(x < 0.5F ? 0.5F : x)); }
LANE_FN float absolute(float x) { return fabsf(x); }

#include "ops/canny/math.inc"

/// A tile has up to a row for each lane, and a column for each but those that only serve the
/// others.
inline constexpr int kTileRows = kWarpSize;
constexpr __host__ __device__ int tile_columns(int radius) { return kWarpSize - 2 * (radius + 1); }

/// The rows that a lane starts to load before it needs them. It divides those of a tile's
/// strengths.
inline constexpr int kRowsInFlight = 2;

/// Each lane holds a row of the tile, in which bit i + 1 stands for column i.
struct TilePeaks {
  std::uint32_t above_low = 0;
  std::uint32_t above_high = 0;
};

/// The latest samples of one channel of a lane's column.
template <int kRadius>
struct OwnColumn {
  float samples[2 * kRadius + 1] = {};

  LANE_FN void push(float sample) {
    LANE_UNROLL
    for (int i = 0; i < 2 * kRadius; ++i) samples[i] = samples[i + 1];
    samples[2 * kRadius] = sample;
  }

  [[nodiscard]] LANE_FN float at(int /*dx*/, int dy) const { return samples[dy + kRadius]; }
};

/// The columns of the warp's windows, each computed by one lane.
struct SharedColumns {
  Gradient<float> own;
};

template <int kRadius>
LANE_FN Gradient<float> column_of(const SharedColumns& columns, int dx,
                                  const edging::Rules& /*rules*/) {
  const auto from_beside = [&](float value) {
    return dx < 0   ? __shfl_up_sync(kAllLanes, value, -dx)
           : dx > 0 ? __shfl_down_sync(kAllLanes, value, dx)
                    : value;
  };
  return {from_beside(columns.own.x), from_beside(columns.own.y)};
}

/// The strengths of the three rows and columns around a pixel.
struct Neighbourhood {
  float rows[3][3] = {};

  LANE_FN void push(float left, float own, float right) {
    LANE_UNROLL
    for (int i = 0; i < 6; ++i) rows[i / 3][i % 3] = rows[i / 3 + 1][i % 3];
    rows[2][0] = left;
    rows[2][1] = own;
    rows[2][2] = right;
  }

  LANE_FN void repeat_upwards() {
    LANE_UNROLL
    for (int i = 0; i < 3; ++i) rows[1][i] = rows[2][i];
  }

  [[nodiscard]] LANE_FN float at(int dx, int dy) const { return rows[dy + 1][dx + 1]; }
};

/// Where a sample is read. One that the border fills is read from the image's edge, and replaced.
LANE_FN int read_index(int index, int size, Border border) {
  return quick_border_index(index, size, border == Border::constant ? Border::replicate : border);
}

/// The byte offsets of the source's rows, from the first that a block's tiles need.
template <int kRadius>
struct RowOffsets {
  static constexpr int kCount = kTileRows + 2 * (kRadius + 1) + kRowsInFlight;

  std::int64_t offsets[kCount];

  /// The whole block calls this.
  LANE_FN void fill(const edging::Plan& plan, int top) {
    if (threadIdx.x < kCount) {
      const int y = plan.offset.y + top - (kRadius + 1) + threadIdx.x;
      offsets[threadIdx.x] = read_index(y, plan.source.height, plan.border) * plan.source.stride;
    }
    __syncthreads();
  }
};

/// `kChannels` is 1, or the most that the plan may have. Rows are counted from the tile's first.
/// Only a tile with `kIsOuter` may reach the rim of the result or of the source.
template <class T, int kRadius, int kChannels, bool kIsOuter>
class PeakFinder {
 public:
  LANE_FN PeakFinder(const edging::Plan& plan, const RowOffsets<kRadius>& rows, Point corner)
      : plan_(plan),
        rows_(rows),
        top_(corner.y),
        lane_(threadIdx.x % kWarpSize),
        x_(corner.x + lane_ - kReach) {
    const int x = plan.offset.x + x_;
    const int column = kIsOuter ? read_index(x, plan.source.width, plan.border) : x;
    const int channels = kChannels == 1 ? 1 : plan.channels;
    column_ = plan.source.data + std::int64_t{column} * channels * sizeof(T);
  }

  LANE_FN TilePeaks find(int rows) {
    Pixel first[2 * kRadius];
    Pixel loading[kRowsInFlight];
    LANE_UNROLL
    for (int i = 0; i < 2 * kRadius; ++i) first[i] = load(i - kReach);
    LANE_UNROLL
    for (int i = 0; i < kRowsInFlight; ++i) loading[i] = load(kRadius - 1 + i);
    LANE_UNROLL
    for (int i = 0; i < 2 * kRadius; ++i) push(first[i], i - kReach);

#pragma unroll 1
    for (int group = -1; group <= rows; group += kRowsInFlight) {
      LANE_UNROLL
      for (int i = 0; i < kRowsInFlight; ++i) {
        const int row = group + i;
        push(loading[i], row + kRadius);
        loading[i] = load(row + kRadius + kRowsInFlight);
        const Gradient<float> previous = gradient_;
        measure(row);
        mark(row - 1, previous);
      }
    }
    constexpr std::uint32_t kOwn = ((1U << tile_columns(kRadius)) - 1) << 1;
    const std::uint32_t own = lane_ < rows ? kOwn : 0;
    return {peaks_.above_low >> kRadius & own, peaks_.above_high >> kRadius & own};
  }

 private:
  static constexpr int kReach = kRadius + 1;

  struct Pixel {
    std::conditional_t<kIsFloat<T>, float, int> samples[kChannels];
  };

  LANE_FN bool has_channel(int channel) const { return channel == 0 || channel < plan_.channels; }

  LANE_FN Pixel load(int row) const {
    const T* samples = reinterpret_cast<const T*>(column_ + rows_.offsets[row + kReach]);
    Pixel pixel{};
    LANE_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      if (has_channel(c)) pixel.samples[c] = samples[c];
      // Left to itself, nvcc packs the sample into 16 bits, for which it waits here.
      if constexpr (!kIsFloat<T>) asm("" : "+r"(pixel.samples[c]));
    }
    return pixel;
  }

  LANE_FN void push(const Pixel& pixel, int row) {
    const bool is_fill =
        kIsOuter && plan_.border == Border::constant &&
        (static_cast<unsigned>(plan_.offset.x + x_) >= plan_.source.width ||
         static_cast<unsigned>(plan_.offset.y + top_ + row) >= plan_.source.height);
    LANE_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      columns_[c].push(is_fill ? plan_.fill[c] : static_cast<float>(pixel.samples[c]));
    }
  }

  /// Finds the gradient of the row in the middle of the columns, and adds its strengths.
  LANE_FN void measure(int row) {
    const edging::Rules& rules = plan_.rules;
    LANE_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      if (!has_channel(c)) break;
      const SharedColumns shared{column_of<kRadius>(columns_[c], 0, rules)};
      const Gradient<float> own = gradient_of<kRadius>(shared, rules);
      gradient_ = c == 0 ? own : stronger_of(gradient_, own, rules);
    }
    const bool repeats = kIsOuter && rules.npp_peaks;
    const int y = top_ + row;
    float strength = strength_of(gradient_, rules);
    if constexpr (kIsOuter) {
      if (static_cast<unsigned>(x_) >= plan_.edges.width) strength = 0;
      if (static_cast<unsigned>(y) >= plan_.edges.height) {
        strength = repeats ? strengths_.at(0, 1) : 0;
      }
    }
    const int left = repeats && x_ == 0 ? lane_ : lane_ - 1;
    const int right = repeats && x_ == plan_.edges.width - 1 ? lane_ : lane_ + 1;
    strengths_.push(__shfl_sync(kAllLanes, strength, left), strength,
                    __shfl_sync(kAllLanes, strength, right));
    if (repeats && y == 0) strengths_.repeat_upwards();
  }

  /// Notes the peaks of the row in the middle of the strengths, if it is one of the tile's.
  LANE_FN void mark(int row, const Gradient<float>& gradient) {
    const edging::Rules& rules = plan_.rules;
    const float strength = strengths_.at(0, 0);
    const std::uint32_t above_low = __ballot_sync(kAllLanes, strength > rules.low);
    if (above_low == 0) return;
    const std::uint32_t above_high = __ballot_sync(kAllLanes, strength > rules.high);
    const std::uint32_t peaks =
        __ballot_sync(kAllLanes, is_peak(strengths_, direction_of(gradient), rules));
    if (row == lane_) peaks_ = {peaks & above_low, peaks & above_high};
  }

  const edging::Plan& plan_;
  const RowOffsets<kRadius>& rows_;
  int top_;
  int lane_;
  int x_;
  const std::byte* column_;  ///< In the source's first row.
  OwnColumn<kRadius> columns_[kChannels];
  Gradient<float> gradient_{};
  Neighbourhood strengths_;
  TilePeaks peaks_;
};

/// Asks for the rows at once, since the walk waits for only a few at a time.
template <class T, int kRadius>
LANE_FN void prefetch_tile(const edging::Plan& plan, const RowOffsets<kRadius>& rows,
                           Point corner) {
  const int x = min(plan.offset.x + corner.x + kWarpSize / 2, plan.source.width - 1);
  const std::int64_t row = rows.offsets[threadIdx.x % kWarpSize + 2 * (kRadius + 1)];
  prefetch(plan.source.data + row + std::int64_t{x} * plan.channels * sizeof(T));
}

template <class T, int kRadius, int kChannels>
LANE_FN TilePeaks find_peaks(const edging::Plan& plan, const RowOffsets<kRadius>& rows,
                             Point corner, int row_count) {
  constexpr int kReach = kRadius + 1;
  const int right = min(plan.edges.width, plan.source.width - plan.offset.x);
  const int bottom = min(plan.edges.height, plan.source.height - plan.offset.y);
  const bool is_inner = corner.x > 0 && corner.x + tile_columns(kRadius) + kReach <= right &&
                        corner.y > 0 && corner.y + row_count + kReach <= bottom;
  if constexpr (kChannels == 1) {
    // The vote tells the compiler that the warp stays together.
    if (__all_sync(kAllLanes, is_inner)) {
      return PeakFinder<T, kRadius, kChannels, false>(plan, rows, corner).find(row_count);
    }
  }
  return PeakFinder<T, kRadius, kChannels, true>(plan, rows, corner).find(row_count);
}

}  // namespace pixact::gpu
