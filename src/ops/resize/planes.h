// The same resize of several planes, which the GPU can do in one launch.
#pragma once

#include <cstdint>

#include "ops/resize/plan.h"

namespace pixact::resizing {

/// In bytes, from the plan's planes to another pair.
struct PlaneShift {
  std::int64_t source;
  std::int64_t destination;
};

struct PlaneShifts {
  static constexpr int kMost = 4;

  int count = 1;
  PlaneShift each[kMost] = {};
};

/// False, with nothing queued, if the planes are better resized one by one.
bool run_together_on_gpu(const Plan& plan, const PlaneShifts& planes, Stream stream);

}  // namespace pixact::resizing
