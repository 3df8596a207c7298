#include "core/cuda/runtime_kernel.h"

#include <cuda.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>

#include "core/cuda/device.h"
#include "core/cuda/kernel_room.h"
#include "core/cuda/outside_capture.h"
#include "core/fail.h"
#include "core/platform.h"
#include "core/portable.h"

namespace pixact::gpu {

struct RuntimeKernel::Text {
  std::string name;
  std::string source;
  std::span<const Header> headers;

  bool operator==(const Text& other) const {
    return this == &other ||
           (headers.data() == other.headers.data() && name == other.name && source == other.source);
  }
};

namespace {

constexpr std::size_t kKeptKernels = 128;  // For each context.
constexpr std::size_t kKeptContexts = 64;
constexpr int kMaxGridRows = 65'535;

/// A driver function that throws if it fails.
template <class Function, class... Arguments>
void call_driver(const char* name, const char* what, Arguments... arguments) {
  static void* const driver = platform::open_library("libcuda.so.1");
  static auto* const function = reinterpret_cast<Function*>(platform::find_symbol(driver, name));
  if (function == nullptr) fail(ErrorCode::no_gpu, "the NVIDIA driver lacks {}", name);
  // The runtime's error numbers are the driver's.
  check(static_cast<cudaError_t>(function(arguments...)), what);
}

// The functions that are used have different types, so each gets its own instance of the template.
#define PIXACT_CALL_DRIVER(function, what, ...) \
  call_driver<decltype(function)>(#function, what, __VA_ARGS__)

struct Loaded {
  std::shared_ptr<const RuntimeKernel::Text> text;
  std::mutex loading;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  /// A graph may launch it at any later time, so it is never unloaded.
  std::atomic<bool> was_captured = false;
};

/// Both lists have the latest first.
struct Context {
  unsigned long long id;  // Unlike its address, never given to another context.
  std::list<std::shared_ptr<Loaded>> kernels;
};

template <class List, class Predicate>
bool bring_to_front(List& list, Predicate is_wanted) {
  const auto found = std::ranges::find_if(list, is_wanted);
  if (found == list.end()) return false;
  list.splice(list.begin(), list, found);
  return true;
}

/// Unloads the oldest kernel that nothing can launch any more.
void make_room(Context& context) {
  const auto idle =
      std::find_if(context.kernels.rbegin(), context.kernels.rend(),
                   [](auto& kernel) { return kernel.use_count() == 1 && !kernel->was_captured; });
  if (idle == context.kernels.rend()) return;
  if ((*idle)->module != nullptr) {
    check(cudaDeviceSynchronize(), "finish the GPU's work");
    PIXACT_CALL_DRIVER(cuModuleUnload, "unload a kernel", (*idle)->module);
  }
  context.kernels.erase(std::next(idle).base());
}

std::shared_ptr<Loaded> entry_for(const std::shared_ptr<const RuntimeKernel::Text>& text,
                                  bool may_wait) {
  static std::list<Context> contexts;
  static std::mutex mutex;
  unsigned long long id = 0;
  PIXACT_CALL_DRIVER(cuCtxGetId, "identify the CUDA context", CUcontext{}, &id);

  const std::scoped_lock lock(mutex);
  if (!bring_to_front(contexts, [&](const Context& context) { return context.id == id; })) {
    // The oldest may have been destroyed, and its modules with it, so they are only forgotten.
    if (contexts.size() == kKeptContexts) contexts.pop_back();
    contexts.push_front({id, {}});
  }
  auto& kernels = contexts.front().kernels;
  if (!bring_to_front(kernels, [&](const auto& kernel) { return *kernel->text == *text; })) {
    if (kernels.size() >= kKeptKernels && may_wait) make_room(contexts.front());
    kernels.push_front(std::make_shared<Loaded>());
  }
  kernels.front()->text = text;  // The next comparison is then of addresses.
  return kernels.front();
}

CUfunction function_of(Loaded& kernel, const RuntimeKernel::Text& text) {
  const std::scoped_lock lock(kernel.loading);
  if (kernel.function != nullptr) return kernel.function;
  const OutsideCapture outside_capture;
  if (kernel.module == nullptr) {
    const GpuInfo card = gpu_info();
    const std::string code =
        compile(text.source, text.headers, 10 * card.compute_major + card.compute_minor);
    check(room_for_a_kernel(), "load a kernel");
    PIXACT_CALL_DRIVER(cuModuleLoadData, "load a kernel", &kernel.module, code.c_str());
  }
  PIXACT_CALL_DRIVER(cuModuleGetFunction, "find a kernel", &kernel.function, kernel.module,
                     text.name.c_str());
  return kernel.function;
}

}  // namespace

RuntimeKernel::RuntimeKernel(std::string name, std::string source, std::span<const Header> headers)
    : text_(std::make_shared<Text>(std::move(name), std::move(source), headers)) {}

void RuntimeKernel::launch(const Grid& grid, std::span<const void* const> arguments,
                           Stream stream) const {
  cudaStreamCaptureStatus capture{};
  check(cudaStreamIsCapturing(stream.handle, &capture), "query the stream");
  const bool is_captured = capture != cudaStreamCaptureStatusNone;
  const std::shared_ptr<Loaded> kernel = entry_for(text_, !is_captured);
  if (is_captured) kernel->was_captured = true;
  const int layers = divide_up(grid.rows, kMaxGridRows);
  CUlaunchAttribute overlap{};
  overlap.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  overlap.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig config{static_cast<unsigned>(grid.columns),
                              static_cast<unsigned>(divide_up(grid.rows, layers)),
                              static_cast<unsigned>(layers),
                              static_cast<unsigned>(grid.block_width),
                              static_cast<unsigned>(grid.block_height),
                              1,
                              grid.shared_bytes,
                              stream.handle,
                              &overlap,
                              grid.awaits_previous_kernel && current_device().overlaps_launches};
  PIXACT_CALL_DRIVER(cuLaunchKernelEx, "launch a kernel", &config, function_of(*kernel, *text_),
                     const_cast<void**>(arguments.data()), nullptr);
}

}  // namespace pixact::gpu
