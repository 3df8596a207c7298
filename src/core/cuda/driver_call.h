// Calls of the driver that have no counterpart in the runtime, or a slower one. For files that are
// built only with CUDA.
#pragma once

#include <cuda.h>

#include "core/cuda/device.h"
#include "core/fail.h"
#include "core/platform.h"

namespace pixact::gpu {

/// A driver function that throws if it fails.
template <class Function, class... Arguments>
void call_driver(const char* name, const char* what, Arguments... arguments) {
  static auto* const function = reinterpret_cast<Function*>(
      platform::find_symbol(platform::open_library("libcuda.so.1"), name));
  if (function == nullptr) fail(ErrorCode::no_gpu, "the NVIDIA driver lacks {}", name);
  // The runtime's error numbers are the driver's.
  check(static_cast<cudaError_t>(function(arguments...)), what);
}

// The functions that are used have different types, so each gets its own instance of the template.
#define PIXACT_CALL_DRIVER(function, what, ...) \
  call_driver<decltype(function)>(#function, what, __VA_ARGS__)

/// Unlike a context's address, its id is never given to another.
using ContextId = unsigned long long;

inline ContextId current_context_id() {
  const auto ask = [] {
    ContextId id = 0;
    PIXACT_CALL_DRIVER(cuCtxGetId, "identify the CUDA context", CUcontext{}, &id);
    return id;
  };
  try {
    return ask();
  } catch (const Error&) {
    // After cudaDeviceReset the context is unusable until a call of the runtime starts it again.
    check(cudaFree(nullptr), "start the GPU");
    return ask();
  }
}

}  // namespace pixact::gpu
