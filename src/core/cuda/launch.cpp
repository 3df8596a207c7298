#include "core/cuda/launch.h"

#include <array>
#include <cstdint>

#include "core/cuda/driver_call.h"
#include "core/cuda/outside_capture.h"

namespace pixact::gpu {

void launch_function(cudaFunction_t function, const LaunchShape& shape, bool overlaps,
                     Stream stream, const void* const* arguments) {
  CUlaunchAttribute overlap{};
  overlap.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  overlap.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig config{.gridDimX = shape.grid.x,
                              .gridDimY = shape.grid.y,
                              .gridDimZ = shape.grid.z,
                              .blockDimX = shape.block.x,
                              .blockDimY = shape.block.y,
                              .blockDimZ = shape.block.z,
                              .sharedMemBytes = static_cast<unsigned>(shape.shared_bytes),
                              .hStream = stream.handle,
                              .attrs = &overlap,
                              .numAttrs = overlaps ? 1U : 0U};
  PIXACT_CALL_DRIVER(cuLaunchKernelEx, "launch a kernel", &config, function,
                     const_cast<void**>(arguments), nullptr);
}

void launch_kernel(const void* kernel, const LaunchShape& shape, Stream stream,
                   const void* const* arguments) {
  // A small image's whole cost is its launch, and the runtime's search for the function is a part
  // of that. So each thread remembers the latest kernels.
  struct Recent {
    const void* kernel;
    ContextId context;
    cudaFunction_t function;
    bool overlaps;
  };
  constexpr std::size_t kRecent = 61;  // A prime, since the addresses are aligned.
  thread_local std::array<Recent, kRecent> recents{};

  const ContextId context = current_context_id();
  Recent& recent = recents[reinterpret_cast<std::uintptr_t>(kernel) % kRecent];
  if (recent.kernel != kernel || recent.context != context) {
    const bool overlaps = current_device().overlaps_launches;
    const OutsideCapture outside_capture;
    cudaFunction_t function = nullptr;
    check(cudaGetFuncBySymbol(&function, kernel), "load a kernel");
    recent = {kernel, context, function, overlaps};
  }
  launch_function(recent.function, shape, recent.overlaps, stream, arguments);
}

}  // namespace pixact::gpu
