// Halving u8 with equal weights, as `area` and `linear` without antialiasing do. No step of
// math.inc then rounds but the last, so this is the mean of four samples, with ties going to even.
#include <algorithm>
#include <cmath>
#include <optional>

#include "ops/resize/rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/resize/cpu_halves.cpp"
#include <hwy/foreach_target.h>

#include "core/lanes/words.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using Bytes = Lanes<std::uint8_t>;
using Sums = Lanes<std::uint16_t>;

constexpr int kPixels = kLanes<std::uint8_t>;

template <int kChannels>
LANE_FN void load_channels(const std::uint8_t* pixels, Bytes (&channels)[kChannels]) {
  const Tag<std::uint8_t> d;
  if constexpr (kChannels == 1) {
    channels[0] = hn::LoadU(d, pixels);
  } else if constexpr (kChannels == 3) {
    hn::LoadInterleaved3(d, pixels, channels[0], channels[1], channels[2]);
  } else {
    hn::LoadInterleaved4(d, pixels, channels[0], channels[1], channels[2], channels[3]);
  }
}

/// The means of a vector of source pixels and of those below them.
template <int kChannels>
LANE_FN void take_means(const std::uint8_t* upper, std::int64_t stride, Sums (&means)[kChannels]) {
  Bytes above[kChannels];
  Bytes below[kChannels];
  load_channels(upper, above);
  load_channels(upper + stride, below);
  const Sums one = splat<Sums>(1);
  LANE_UNROLL
  for (int c = 0; c < kChannels; ++c) {
    const Sums sum = hn::SumsOf2(above[c]) + hn::SumsOf2(below[c]);
    means[c] = shift_right<2>(sum + one + (shift_right<2>(sum) & one));
  }
}

template <int kChannels>
void halve_rows(const ConstPlane source, const Plane destination) {
  const Tag<std::uint8_t> d;
  const Tag<std::int16_t> shorts;
  for (int y = 0; y < destination.height; ++y) {
    for (int next = 0; next < destination.width; next += kPixels) {
      const std::int64_t x = std::min(next, destination.width - kPixels);  // The last may overlap.
      const auto* from =
          reinterpret_cast<const std::uint8_t*>(source.row(2 * y)) + 2 * x * kChannels;
      LANE_UNROLL
      for (int byte = 0; byte < 2 * kPixels * kChannels; byte += kCacheLineBytes) {
        __builtin_prefetch(from + 2 * source.stride + byte, 0, 2);
        __builtin_prefetch(from + 3 * source.stride + byte, 0, 2);
      }
      Sums left[kChannels];
      Sums right[kChannels];
      take_means(from, source.stride, left);
      take_means(from + kPixels * kChannels, source.stride, right);
      Bytes means[kChannels];
      LANE_UNROLL
      for (int c = 0; c < kChannels; ++c) {
        means[c] =
            hn::OrderedDemote2To(d, hn::BitCast(shorts, left[c]), hn::BitCast(shorts, right[c]));
      }
      store_pixels<1>(means, destination.row(y) + x * kChannels);
    }
  }
}

}  // namespace

void halve_bytes(const ConstPlane& source, const Plane& destination, int channels) {
  (channels == 1   ? halve_rows<1>
   : channels == 3 ? halve_rows<3>
                   : halve_rows<4>)(source, destination);
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(halve_bytes);

namespace {

/// The first pixel's first sample, if each pixel lies between two samples of its own.
std::optional<int> start_of_pairs(const resizing::Axis& axis, int pixels) {
  using enum resizing::Filter;
  const resizing::Grid& grid = axis.grid;
  const double first = std::floor(grid.start / grid.divisor);
  const bool halves = axis.period == 1 && grid.step == 2 * grid.divisor &&
                      grid.start == (first + 0.5) * grid.divisor;
  const bool weighs_two =
      axis.filter == area || (axis.filter == linear && axis.unit == grid.divisor);
  if (!halves || !weighs_two || first < 0 || first + 2.0 * pixels > axis.size) return std::nullopt;
  return static_cast<int>(first);
}

}  // namespace

resizing::RowMaker resizing::prepare_for_halves(const Plan& plan) {
  constexpr int kWidestVector = 64;
  const int channels = plan.channels;
  const std::optional left = start_of_pairs(plan.columns, plan.destination.width);
  const std::optional above = start_of_pairs(plan.rows, plan.destination.height);
  if (!left || !above || plan.type != SampleType::u8 || channels == 2 || channels > 4 ||
      plan.keep_channels != 0 || plan.destination.width < kWidestVector) {
    return {};
  }
  return [x = *left, y = *above, channels](const ConstPlane& source, int first,
                                           const Plane& destination, int top) {
    const ConstPlane part{source.row(y + 2 * top - first) + std::int64_t{x} * channels,
                          source.stride, 2 * destination.width, 2 * destination.height};
    HWY_DYNAMIC_DISPATCH(halve_bytes)(part, destination, channels);
  };
}

}  // namespace pixact
#endif
