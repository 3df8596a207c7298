// Launching kernels.
#pragma once

#include <cuda_runtime.h>
#include <pixact/gpu.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/cuda/device.h"
#include "core/cuda/launch.h"
#include "core/portable.h"

namespace pixact::gpu {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kAllLanes = 0xffffffff;

/// A grid of at least `columns` by `rows` blocks, past CUDA's limit of 65,535 rows. A kernel finds
/// its row with `block_row`, and skips rows past the end.
inline dim3 grid_of(std::int64_t columns, int rows) {
  const int layers = divide_up(rows, 65'535);
  return dim3(columns, divide_up(rows, layers), layers);
}

__device__ __forceinline__ int block_row() { return blockIdx.z * gridDim.y + blockIdx.y; }

/// Every thread of a kernel calls this before it touches global memory or returns.
///
/// From sm_90 on, a kernel starts while the one before it on the stream is finishing, which hides
/// its launch and its set-up. It must not read through `__ldg` or `__restrict__` pointers, because
/// the compiler may move such loads above this call.
__device__ __forceinline__ void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Queues a kernel, or throws.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), const LaunchShape& shape, Stream stream,
            const std::type_identity_t<Parameters>&... arguments) {
  const void* const addresses[] = {&arguments...};
  launch_kernel(reinterpret_cast<const void*>(kernel), shape, stream, addresses);
}

}  // namespace pixact::gpu
