// Sampling straight from global memory, which suits any points: those of maps, of strong shrinks
// and near horizons.
#pragma once

#include "core/cuda/launch.cuh"
#include "core/cuda/residency.cuh"
#include "ops/warp/gpu_window.cuh"

namespace pixact::gpu {

/// A pixel's first tap, in the source view, and its fractions.
template <class F>
struct Spot {
  Point tap;
  typename F::Real fraction_x;
  typename F::Real fraction_y;
  bool sampled;
};

/// Finds the spots of points that are counted from `base`.
template <class F, class Coordinate>
class Locator {
 public:
  PIXACT_HOST_DEVICE Locator(const warp::Plan& plan, Point base)
      : reach_x_(warp::reach_from<Coordinate>(plan.reach_x, base.x)),
        reach_y_(warp::reach_from<Coordinate>(plan.reach_y, base.y)),
        shift_{base.x - plan.source_origin.x - warp::centre_tap(F::kTaps),
               base.y - plan.source_origin.y - warp::centre_tap(F::kTaps)} {}

  LANE_FN Spot<F> operator()(Coordinates<Coordinate> point) const {
    const bool sampled = both(clip(reach_x_, point.x), clip(reach_y_, point.y));
    const auto x = split<F::kTaps == 1>(point.x, round_down(point.x));
    const auto y = split<F::kTaps == 1>(point.y, round_down(point.y));
    return {{static_cast<int>(x.index) + shift_.x, static_cast<int>(y.index) + shift_.y},
            static_cast<typename F::Real>(x.fraction),
            static_cast<typename F::Real>(y.fraction),
            sampled};
  }

 private:
  warp::Reach<Coordinate> reach_x_;
  warp::Reach<Coordinate> reach_y_;
  Point shift_;
};

/// Makes the pixels of a row from `pixel` on, kApart columns apart, as far as they lie in the
/// destination. Wide pixels are quick only `in_units`, since a load for each sample would cost more
/// than all else.
template <class F, int kApart, int kCount>
LANE_FN void sample_directly(const warp::Plan& plan, const typename F::Filter& filter,
                             Spot<F> (&spots)[kCount], Point pixel, bool in_units) {
  constexpr bool kWide = F::kUnitBytes == 16;
  using Window = PlainWindow<F, std::int64_t, kWide ? F::kUnitBytes : sizeof(typename F::T)>;
  const int usable_width = plan.pixel_step == F::kPixelBytes ? plan.source.width : 0;
  const unsigned columns = max(usable_width - 2 * Window::kMargin - F::kTaps + 1, 0);
  const unsigned rows = max(plan.source.height - F::kTaps + 1, 0);
  std::byte* to = plan.destination.row(pixel.y) + std::int64_t{pixel.x} * plan.pixel_step;

  bool all_plain = both(pixel.x >= 0, pixel.x + (kCount - 1) * kApart < plan.destination.width);
  if (kWide) all_plain &= in_units;
  LANE_UNROLL
  for (const Spot<F>& spot : spots) {
    all_plain &= spot.sampled & (static_cast<unsigned>(spot.tap.x - Window::kMargin) < columns) &
                 (static_cast<unsigned>(spot.tap.y) < rows);
  }
  if (all_plain) {
    const int skew = Window::kMargin > 0 ? misalignment(plan.source.data) % 4 : 0;
    Pixel<F> pixels[kCount];
    LANE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const Spot<F>& spot = spots[i];
      const Window window{
          plan.source.data - skew,
          spot.tap.y * plan.source.stride + std::int64_t{spot.tap.x} * F::kPixelBytes + skew,
          plan.source.stride};
      pixels[i] = sample_window<F>(filter, window, spot.fraction_x, spot.fraction_y);
    }
    LANE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      std::byte* at = to + i * kApart * F::kPixelBytes;
      if (F::kUnitBytes > sizeof(typename F::T) && in_units && plan.keep_channels == 0) {
        pixels[i].store(at);
      } else {
        pixels[i].store_except(plan.keep_channels, at);
      }
    }
    return;
  }
#pragma unroll 1
  for (int i = 0; i < kCount; ++i, pixel.x += kApart, to += kApart * plan.pixel_step) {
    const Spot<F> spot = spots[0];
    LANE_UNROLL
    for (int k = 1; k < kCount; ++k) spots[k - 1] = spots[k];  // Registers cannot be indexed.
    if (static_cast<unsigned>(pixel.x) >= plan.destination.width) continue;
    if (spot.sampled) {
      sample_window<F>(filter, BorderWindow<F>(plan, spot.tap), spot.fraction_x, spot.fraction_y)
          .store_except(plan.keep_channels, to);
    } else if (plan.border != Border::keep) {
      Pixel<F>::load(plan.fill).store_except(plan.keep_channels, to);
    }
  }
}

template <class F>
struct RemapTuning {
  static constexpr int kColumns = 32;
  static constexpr int kRows = 4;
  static constexpr int kAtOnce = pixels_at_once<F>(48, 4);
  static constexpr int kFullBlocks = blocks_up_to(12, kColumns* kRows);
  static constexpr int kMinBlocks = F::kInDouble || F::kTaps > 2 ? 3
                                    : F::kChannels > 1           ? 8
                                                                 : kFullBlocks;
};

template <class F>
__global__ void __launch_bounds__(RemapTuning<F>::kColumns* RemapTuning<F>::kRows,
                                  RemapTuning<F>::kMinBlocks)
    remap_pixels(const __grid_constant__ warp::Plan plan,
                 const __grid_constant__ Locator<F, typename F::Real> locate,
                 const __grid_constant__ typename F::Filter filter, const bool in_units) {
  constexpr int kApart = RemapTuning<F>::kColumns;
  constexpr int kAtOnce = RemapTuning<F>::kAtOnce;
  const Point pixel{static_cast<int>(blockIdx.x * kAtOnce * kApart + threadIdx.x),
                    static_cast<int>(block_row() * blockDim.y + threadIdx.y)};
  await_previous_kernel();
  if (pixel.y >= plan.destination.height) return;

  Spot<F> spots[kAtOnce];
  const auto read_maps = [&]<class Stored, class Coordinate>(const Locator<F, Coordinate>& locator,
                                                             Stored) {
    const auto* xs = reinterpret_cast<const Stored*>(plan.map_x.row(pixel.y)) + pixel.x;
    const auto* ys = reinterpret_cast<const Stored*>(plan.map_y.row(pixel.y)) + pixel.x;
    Coordinates<Coordinate> points[kAtOnce] = {};
    LANE_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      if (pixel.x + i * kApart < plan.destination.width)
        points[i] = {xs[i * kApart], ys[i * kApart]};
    }
    LANE_UNROLL
    for (int i = 0; i < kAtOnce; ++i) spots[i] = locator(points[i]);
  };
  if (plan.points == warp::Points::from_f32_maps) {
    read_maps(locate, float{});
  } else {
    read_maps(Locator<F, double>(plan, {}), double{});
  }
  sample_directly<F, kApart>(plan, filter, spots, pixel, in_units);
}

}  // namespace pixact::gpu
