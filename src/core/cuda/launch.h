// The host's side of a launch. For files that are built only with CUDA.
#pragma once

#include <cuda_runtime_api.h>
#include <pixact/gpu.h>

#include <cstddef>

namespace pixact::gpu {

struct LaunchShape {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
};

/// Queues a function of the current context, or throws. With `overlaps` it may start while the
/// kernel before it is finishing.
void launch_function(cudaFunction_t function, const LaunchShape& shape, bool overlaps,
                     Stream stream, const void* const* arguments);

/// The same for a kernel that is compiled in.
void launch_kernel(const void* kernel, const LaunchShape& shape, Stream stream,
                   const void* const* arguments);

}  // namespace pixact::gpu
