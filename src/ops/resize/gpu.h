// The ways to resize on the GPU that gpu.cu chooses between, beside its own. All give the same
// bits.
#pragma once

#include <algorithm>

#include "ops/resize/plan.h"

namespace pixact::gpu::resize_passes {

/// Whether both axes can be given that many taps. The new ones have no weight, so no result
/// changes.
PIXACT_HOST_DEVICE bool can_pad_taps(const resizing::Plan& plan, int taps) {
  return std::max(plan.columns.taps, plan.rows.taps) <= taps &&
         taps <= std::min(plan.columns.size, plan.rows.size);
}

/// Both passes in one kernel, through shared memory. False if the filter is too wide for that.
bool resize_in_tiles(const resizing::Plan& plan, Stream stream);

/// A kernel for each pass, which takes any filter.
void resize_in_steps(const resizing::Plan& plan, Stream stream);

}  // namespace pixact::gpu::resize_passes
