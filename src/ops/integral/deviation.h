// The deviation in a window, from two integral images: its plan and its arithmetic.
#pragma once

#include <pixact/gpu.h>

#include <climits>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "ops/integral/plan.h"

namespace pixact::integrating {

struct TableToRead {
  ConstPlane plane;
  SampleType type;
  bool is_signed;  ///< Whether the sum over a window may be negative, which says how it wraps.
};

struct DeviationPlan {
  TableToRead sums;
  TableToRead squares;
  Plane destination;
  SampleType type;
  std::int64_t row_samples;
  std::int64_t window_samples;  ///< From the window's left edge to its right.
  int window_height;
  double pixels;  ///< In the window.
  double scale;
  bool truncate;
};

/// Integers wrap around, which leaves the sum in a window right.
template <class Entry>
using Difference = std::conditional_t<std::is_integral_v<Entry>, Entry, double>;

/// The sum of all that lies above a row, from sample i across a window's width.
template <class Entry>
PIXACT_HOST_DEVICE Difference<Entry> sum_above(const Entry* row, std::int64_t i,
                                               std::int64_t window_samples) {
  return Difference<Entry>{row[i + window_samples]} - Difference<Entry>{row[i]};
}

template <class Sum>
PIXACT_HOST_DEVICE double sum_between(Sum above_top, Sum above_bottom, bool is_signed) {
  const Sum sum = above_bottom - above_top;
  if constexpr (std::is_integral_v<Sum>) {
    if (is_signed) return static_cast<double>(static_cast<std::make_signed_t<Sum>>(sum));
  }
  return static_cast<double>(sum);
}

/// A sample of the destination; std::uint32_t stands for i32.
template <class Entry>
PIXACT_HOST_DEVICE Entry deviation_of(double sum, double squares, const DeviationPlan& plan) {
  const double spread = plan.pixels * squares - sum * sum;
  // A GPU leaves its quick way for the root of 0 and for its quotient, and flat windows are common.
  const double factor = spread > 0 ? 1 : spread < 0 ? 0 : spread;
  const double deviation = std::sqrt(spread > 0 ? spread : 1) / plan.pixels * factor;
  if constexpr (std::is_integral_v<Entry>) {
    const double scaled = (plan.truncate ? std::floor(deviation) : deviation) * plan.scale;
    return static_cast<std::int32_t>(std::rint(scaled < INT_MAX ? scaled : INT_MAX));
  } else {
    return static_cast<Entry>(deviation * plan.scale);
  }
}

void run_on_cpu(const DeviationPlan& plan);
void run_on_gpu(const DeviationPlan& plan, Stream stream);

}  // namespace pixact::integrating
