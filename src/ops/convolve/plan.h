// Convolutions, gradients and bilateral filters whose arguments have been checked.
//
// Their back ends turn the source's samples into reals, work on those, and turn the results into
// samples. Only the first and the last step know a sample type, so pairs of types multiply nothing.
#pragma once

#include <pixact/bilateral.h>
#include <pixact/derivatives.h>

#include <cstdint>
#include <limits>

#include "core/series.h"
#include "ops/filter/plan.h"
#include "ops/filter/target.h"

namespace pixact::convolving {

using filtering::Rounding;
using filtering::Stencil;
using filtering::Target;

/// The most channels that are compared with each other.
inline constexpr int kMostJointChannels = 4;

/// Values of `Correlation::most_weight_in_f32` that leave the weights no say.
inline constexpr double kAlwaysF32 = std::numeric_limits<double>::infinity();
inline constexpr double kNeverF32 = -1;

/// Each sum takes the window's columns in turn, from the top down, and skips weights of 0.
struct Correlation {
  Stencil stencil;
  Target target;
  Series weights;  ///< Row by row, as they lie on the window.
  bool weights_are_on_host;
  /// The sums are in f64 if the weights' magnitudes add up to more than this.
  double most_weight_in_f32;
};

/// The weights of the differences between pixels 1 and 2 to each side, on each line of a window.
struct DifferenceWeights {
  static constexpr int kMostRadius = 2;
  float x[2 * kMostRadius + 1][kMostRadius];
  float y[2 * kMostRadius + 1][kMostRadius];
};

struct Gradient {
  Stencil stencil;
  DifferenceWeights weights;
  NormKind norm;
  Target x, y, magnitude, angle;
};

/// A neighbour's weight is 2 to the power of minus its cost. Neighbours are added in raster order.
struct Bilateral {
  Stencil stencil;
  Target target;
  int joint_channels;  ///< All the channels, or 1 if each is on its own.
  int step;
  float value_cost;  ///< For each unit of squared difference.
  float space_cost;  ///< For each unit of squared distance.
  /// The farthest neighbour to each side, by its row's distance; a multiple of the step.
  std::uint8_t reaches[kMaxBilateralRadius + 1];

  [[nodiscard]] PIXACT_HOST_DEVICE int radius() const { return stencil.window.width / 2; }
  /// The samples between the columns of a window, if joint channels count as one.
  [[nodiscard]] PIXACT_HOST_DEVICE int spacing() const { return stencil.channels / joint_channels; }

  [[nodiscard]] bool is_square_of_single_channels(int reach) const {
    return joint_channels == 1 && step == 1 && radius() == reach && reaches[reach] == reach;
  }

  [[nodiscard]] PIXACT_HOST_DEVICE float cost_at(int dx, int dy) const {
    return static_cast<float>(dx * dx + dy * dy) * space_cost;
  }

  /// Calls `visit(dx, cost)` for the neighbours in a row, other than the pixel itself.
  template <class Visit>
  PIXACT_HOST_DEVICE void for_each_neighbour(int dy, const Visit& visit) const {
    const int reach = reaches[dy < 0 ? -dy : dy];
    for (int dx = -reach; dx <= reach; dx += step) {
      if ((dx | dy) != 0) visit(dx, cost_at(dx, dy));
    }
  }
};

/// Like `visit_type`, for the types whose samples a Number holds: f32 or f64, or i16 for 8 bits.
template <class Number, class Function>
PIXACT_HOST_DEVICE void visit_type_within(SampleType type, const Function& function) {
  if (type == SampleType::u8) return function(std::uint8_t{});
  if (type == SampleType::i8) return function(std::int8_t{});
  if constexpr (sizeof(Number) >= sizeof(float)) {
    if (type == SampleType::u16) return function(std::uint16_t{});
    if (type == SampleType::i16) return function(std::int16_t{});
    if (type == SampleType::f16) return function(Half{});
    if (type == SampleType::f32) return function(float{});
  }
  if constexpr (sizeof(Number) == sizeof(double)) {
    if (type == SampleType::i32) return function(std::int32_t{});
    if (type == SampleType::f64) return function(double{});
  }
}

void correlate_on_cpu(const Correlation& plan);
void correlate_on_gpu(const Correlation& plan, Stream stream);
void gradient_on_cpu(const Gradient& plan);
void gradient_on_gpu(const Gradient& plan, Stream stream);
void bilateral_on_cpu(const Bilateral& plan);
void bilateral_on_gpu(const Bilateral& plan, Stream stream);

/// Whether sums in f32 may be divided as in `mean_of`. For integers that is a product, which needs
/// the weights whole and the divisor moderate.
bool divides_by_product(const Correlation& plan);

/// These run a plan if its window is small, its types are common, and it compares no channels.
bool try_walks_on_gpu(const Correlation& plan, Stream stream);
bool try_walks_on_gpu(const Gradient& plan, Stream stream);
bool try_walks_on_gpu(const Bilateral& plan, Stream stream);
bool try_bands_on_gpu(const Correlation& plan, Stream stream);
bool try_bands_on_gpu(const Bilateral& plan, Stream stream);

}  // namespace pixact::convolving
