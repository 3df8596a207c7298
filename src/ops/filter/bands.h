// The filters that the GPU runs in bands.
#pragma once

#include "core/series.h"
#include "ops/filter/target.h"

namespace pixact::filtering {

/// Runs a box or a separable filter if it is a small square, and its type is a common one.
bool try_bands_on_gpu(const Plan& plan, Stream stream);

/// Correlates 8-bit samples with weights in host memory, if they are few, whole and small.
bool try_byte_kernel_on_gpu(const Stencil& stencil, const Target& target, const Series& weights,
                            Stream stream);

}  // namespace pixact::filtering
