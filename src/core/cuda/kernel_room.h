// CUDA loads a kernel when it is first used. If the GPU's memory is full at that moment, every
// later use of that kernel fails too, with "unknown error", however much has been freed. So a first
// use is refused, without asking CUDA, unless there is room.
#pragma once

#include <cuda_runtime_api.h>

namespace pixact::gpu {

/// `cudaErrorMemoryAllocation` if a kernel might not fit on the current GPU.
cudaError_t room_for_a_kernel();

}  // namespace pixact::gpu
