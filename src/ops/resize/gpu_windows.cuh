// Both passes for one pixel with any filter, straight from the source. Batches use it, since the
// host does not know their scales and so cannot lay out tiles.
#pragma once

#include "ops/resize/gpu_pixels.cuh"
#include "ops/resize/gpu_tile.cuh"

namespace pixact::gpu::resize_passes {

/// One axis of a pixel's window. `weights[tap]` gives a weight.
template <class Weigh>
struct Line {
  Window<float> window;
  Weigh weights;
  int step;  ///< Bytes from one tap to the next.
  int taps;

  LANE_FN auto* tap_from(auto* start, int tap) const { return start + std::int64_t{tap} * step; }
};

/// Taps whose samples `read(tap, samples)` gives.
template <class Weigh, class Read, int kUnrolled>
struct ReadTaps {
  static constexpr int kUnroll = kUnrolled;

  const Weigh& weights;
  const Read& read;

  LANE_FN void load(int tap, auto& samples) const { read(tap, samples); }
  LANE_FN float weight(int tap, int /*channel*/) const { return weights[tap]; }
};

template <class T, int kTaps, int kUnroll, class Weigh, class Read, int kChannels>
LANE_FN void sum_line(const Line<Weigh>& line, const Read& read, float (&anchors)[kChannels],
                      float (&sums)[kChannels]) {
  sum_window<T, kTaps>(ReadTaps<Weigh, Read, kUnroll>{line.weights, read}, line.taps,
                       line.window.anchor, anchors, sums);
}

/// The pixel whose window starts at `corner`. The first pass runs along `inner`.
template <class T, int kChannels, int kTaps, class Weigh>
LANE_FN Pixel<T, kChannels> blend_window(const std::byte* corner, const Line<Weigh>& inner,
                                         const Line<Weigh>& outer) {
  using Own = Pixel<T, kChannels>;
  const auto read_kept = [&](int along_outer, float (&kept)[kChannels]) {
    const std::byte* start = outer.tap_from(corner, along_outer);
    const auto read = [&](int tap, float (&samples)[kChannels]) {
      Own::at(inner.tap_from(start, tap)).unpack(samples);
    };
    float anchors[kChannels] = {};
    sum_line<T, kTaps, kTaps == kManyTaps ? 1 : 4>(inner, read, anchors, kept);
#pragma unroll
    for (int c = 0; c < kChannels; ++c) {
      kept[c] = real_of_kept<T>(kept_of<T>(kept[c], anchors[c], inner.window));
    }
  };
  float anchors[kChannels] = {};
  float sums[kChannels];
  sum_line<T, kTaps, 1>(outer, read_kept, anchors, sums);
#pragma unroll
  for (int c = 0; c < kChannels; ++c) sums[c] = result_of<T>(sums[c], anchors[c], outer.window);
  return Own::of(sums);
}

/// `entry` is the column's in the tables. A stride must fit an int.
template <class T, int kChannels, int kTaps>
__device__ __forceinline__ void blend_tabled(const Plan& plan, const Column& column,
                                             const Tables<T>& tables, int entry) {
  const auto line_of = [&](int index, int step, int taps) {
    return Line<const float*>{tables.windows[index], tables.weights_of(index), step, taps};
  };
  const auto across = line_of(entry, sizeof(Pixel<T, kChannels>), plan.columns.taps);
  const std::byte* source = settled(across.tap_from(plan.source.data, across.window.first));
  const int stride = plan.source.stride;
  const int row_taps = plan.rows.taps;
  column.fill<T, kChannels, 1>(plan, [&](int row) {
    const auto down = line_of(row, stride, row_taps);
    return blend_window<T, kChannels, kTaps>(settled(down.tap_from(source, down.window.first)),
                                             down, across);
  });
}

static __device__ __noinline__ float plain_weight(const Axis& axis, int pixel, int sample) {
  return resizing::weight_of<float>(axis, pixel, sample);
}

/// Weights that are worked out at each use, for filters that are too wide for the tables.
template <class T>
struct FreshWeights {
  const Axis* axis;
  int pixel;
  int first;
  int anchor = -1;

  __device__ __forceinline__ float operator[](int tap) const {
    return tap == anchor ? 0 : plain_weight(*axis, pixel, first + tap) * kWeightFactor<T>;
  }
};

template <class T>
__device__ __noinline__ Line<FreshWeights<T>> fresh_line(const Axis& axis, int pixel, int step) {
  FreshWeights<T> weights{&axis, pixel, resizing::first_tap(axis, pixel)};
  double total = 0;
#pragma unroll 1
  for (int tap = 0; tap < axis.taps; ++tap) total += weights[tap];
  if (kAnchored<T>) weights.anchor = resizing::anchor_of(axis, pixel, weights.first);
  const float sum = static_cast<float>(total) * (1 / kWeightFactor<T>);
  return {window_with(axis, weights.first, weights.anchor, sum), weights, step, axis.taps};
}

/// A channel at a time, with either pass first.
template <class T>
__device__ __noinline__ void blend_afresh(const Plan& plan, const Column column,
                                          bool columns_first) {
  if (!column.is_inside) return;
  const auto across = fresh_line<T>(plan.columns, column.x, plan.channels * sizeof(T));
#pragma unroll 1
  for (int y = column.top; y < column.top + column.rows; ++y) {
    const auto down = fresh_line<T>(plan.rows, y, plan.source.stride);
    const std::byte* corner =
        down.tap_from(across.tap_from(plan.source.data, across.window.first), down.window.first);
    auto* to = reinterpret_cast<Pixel<T, 1>*>(across.tap_from(plan.destination.row(y), column.x));
#pragma unroll 1
    for (int c = 0; c < plan.channels; ++c) {
      if (has_channel(plan.keep_channels, c)) continue;
      to[c] = blend_window<T, 1, kManyTaps>(corner + c * sizeof(T), columns_first ? across : down,
                                            columns_first ? down : across);
    }
  }
}

}  // namespace pixact::gpu::resize_passes
