// Moving the channels of small pixels in one pass on the CPU.
#pragma once

#include "ops/channels/plan.h"

namespace pixact::channels {

/// Returns false, having done nothing, unless the plan moves interleaved pixels of up to 16 bytes
/// to one plane, and keeps at most alpha.
bool shuffle_on_cpu(const Plan& plan);

}  // namespace pixact::channels
