// The back end of a batch whose lists only the GPU can read.
#pragma once

#include <pixact/resize_regions.h>

namespace pixact::resizing {

stretching::Verdict run_on_gpu(const stretching::ListedResizes& list, const ResizeOptions& options,
                               Stream stream);

}  // namespace pixact::resizing
