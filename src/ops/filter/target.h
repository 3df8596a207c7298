// An image of results whose type need not be the source's.
#pragma once

#include <limits>
#include <optional>

#include "ops/filter/plan.h"

namespace pixact::filtering {

/// How a real becomes a sample.
template <class Real>
struct Rounding {
  Real divisor = 1;
  Real offset = 0;
  Real lowest = 0;  ///< Of an integer type.
  Real highest = 0;
  bool truncates = false;

  [[nodiscard]] PIXACT_HOST_DEVICE bool is_to_integers() const { return highest != 0; }
  [[nodiscard]] PIXACT_HOST_DEVICE bool keeps_values() const { return divisor == 1 && offset == 0; }

  template <class Other>
  [[nodiscard]] PIXACT_HOST_DEVICE Rounding<Other> as() const {
    return {Other(divisor), Other(offset), Other(lowest), Other(highest), truncates};
  }
};

/// An image of results. It stands in for the stencil's destination, which gives only their size.
struct Target {
  Plane image;
  SampleType type = SampleType::f32;
  int channels = 1;
  ChannelSet keep_channels = 0;
  Rounding<double> rounding;

  [[nodiscard]] PIXACT_HOST_DEVICE bool is_wanted() const { return image.width != 0; }
};

/// To nearest, unless there is a number to add before truncating.
inline Rounding<double> rounding_for(SampleType type, std::optional<double> truncate_after) {
  return visit_type(type, [&]<class T>() -> Rounding<double> {
    if constexpr (kIsFloat<T>) {
      return {};
    } else {
      return {1, truncate_after.value_or(0), static_cast<double>(std::numeric_limits<T>::min()),
              static_cast<double>(std::numeric_limits<T>::max()), truncate_after.has_value()};
    }
  });
}

}  // namespace pixact::filtering
