// One pass of a rank filter whose arguments have been checked, as the back ends take it.
#pragma once

#include <pixact/rank.h>

#include "ops/filter/plan.h"
#include "ops/rank/element.h"
#include "ops/rank/order.h"

namespace pixact::ranking {

using filtering::Column;
using filtering::Stencil;

struct Plan {
  Stencil stencil;
  Order order;
  Element element;  ///< A median's is a rectangle.

  /// How many of a window's keys come before its median.
  [[nodiscard]] PIXACT_HOST_DEVICE int median_rank() const {
    return stencil.window.width * stencil.window.height / 2;
  }
  [[nodiscard]] bool is_square(int side) const { return stencil.window == Size{side, side}; }
};

/// Each result is the sample with the lowest key under the element.
void lowest_on_cpu(const Plan& plan);
void lowest_on_gpu(const Plan& plan, Stream stream);  ///< For an element without heights.
void heights_on_gpu(const Plan& plan, Stream stream);

/// The same, for a short one without heights. With `has_known_gaps`, the host reads its footprint.
bool try_short_element_on_gpu(const Plan& plan, Stream stream);

void median_on_cpu(const Plan& plan);
void median_on_gpu(const Plan& plan, Stream stream);

/// Runs a median if its window is small enough for a sorting network.
bool try_median_network_on_cpu(const Plan& plan);

/// A difference of integers, of one or two bytes, that wraps around. The result may be an operand.
struct WrappingDifference {
  ConstPlane minuend;
  ConstPlane subtrahend;
  Plane result;
  SampleType type;
  int channels;
  ChannelSet keep_channels;

  template <class T>
  PIXACT_HOST_DEVICE void work_out(int sample, int y) const {
    if (keep_channels != 0 && has_channel(keep_channels, sample % channels)) return;
    reinterpret_cast<T*>(result.row(y))[sample] =
        reinterpret_cast<const T*>(minuend.row(y))[sample] -
        reinterpret_cast<const T*>(subtrahend.row(y))[sample];
  }
};

void subtract_on_cpu(const WrappingDifference& difference);
void subtract_on_gpu(const WrappingDifference& difference, Stream stream);

}  // namespace pixact::ranking
