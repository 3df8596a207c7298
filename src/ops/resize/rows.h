// Resizing on the CPU a few rows at a time, for threads and for pipelines.
#pragma once

#include <functional>

#include "ops/resize/plan.h"

namespace pixact::resizing {

/// A multiple of this many rows wastes no lanes.
inline constexpr int kBandRows = 16;

/// Makes the destination's rows from `top` on. `source` holds the source's from `first` on, as far
/// as they are needed. Any number of threads may call it at once.
using RowMaker =
    std::function<void(const ConstPlane& source, int first, const Plane& destination, int top)>;

/// Works out the weights once. Of the plan's planes only the sizes count.
RowMaker prepare_on_cpu(const Plan& plan);

/// The same for common plans, which these are quicker at, and which they make at most four rows
/// at a time. Empty for the others.
RowMaker prepare_for_halves(const Plan& plan);
RowMaker prepare_for_permutes(const Plan& plan);
RowMaker prepare_for_bytes(const Plan& plan);

}  // namespace pixact::resizing
