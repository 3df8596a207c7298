// A picture of a difference: its plan, and the arithmetic that both back ends use.
#pragma once

#include <pixact/gpu.h>

#include <cmath>

#include "core/portable.h"

namespace pixact::differing {

struct Plan {
  ConstPlane first;
  ConstPlane second;
  ConstPlane mask;  ///< May be null.
  Plane picture;
  SampleType type;
  int channels;
  double gain;
};

/// A pixel has the highest level of its samples.
PIXACT_HOST_DEVICE int level_of(double first, double second, double gain) {
  const double scaled = std::fabs(first - second) * gain;
  return static_cast<int>(std::ceil(scaled < 255 ? scaled : 255));
}

void run_on_cpu(const Plan& plan);
void run_on_gpu(const Plan& plan, Stream stream);

}  // namespace pixact::differing
