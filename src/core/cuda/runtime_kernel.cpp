#include "core/cuda/runtime_kernel.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>

#include "core/cuda/device.h"
#include "core/cuda/driver_call.h"
#include "core/cuda/kernel_room.h"
#include "core/cuda/launch.h"
#include "core/cuda/outside_capture.h"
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
  ContextId id;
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
  const ContextId id = current_context_id();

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
  const LaunchShape shape{dim3(grid.columns, divide_up(grid.rows, layers), layers),
                          dim3(grid.block_width, grid.block_height), grid.shared_bytes};
  launch_function(function_of(*kernel, *text_), shape,
                  grid.awaits_previous_kernel && current_device().overlaps_launches, stream,
                  arguments.data());
}

}  // namespace pixact::gpu
