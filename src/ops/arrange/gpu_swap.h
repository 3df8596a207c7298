// Mirroring in place on the GPU.
#pragma once

#include "ops/arrange/plan.h"

namespace pixact::arrange {

/// For a plan of the kind `swap`, whose maps are the identity or run backwards.
void swap_on_gpu(const Plan& plan, Stream stream);

}  // namespace pixact::arrange
