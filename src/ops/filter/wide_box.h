// Boxes of integers with long sides, on the GPU.
#pragma once

#include "ops/filter/plan.h"

namespace pixact::filtering {

/// Runs a box if it is one of those. Its time hardly depends on the window.
bool try_wide_box_on_gpu(const Plan& plan, Stream stream);

}  // namespace pixact::filtering
