#include "core/cuda/driver.h"

#include <pixact/allocation.h>
#include <pixact/gpu.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <type_traits>

#include "core/fail.h"
#include "core/platform.h"

namespace pixact::driver {
namespace {

// Values of the driver's ABI.
constexpr int kSuccess = 0;
constexpr int kStubLibrary = 34;
constexpr int kNoDevice = 100;
constexpr int kPointerMemoryType = 2;
constexpr int kPointerIsManaged = 8;
constexpr int kPointerDeviceOrdinal = 9;
constexpr int kPointerRangeStart = 11;
constexpr int kPointerRangeSize = 12;
constexpr unsigned kHostMemoryType = 1;

struct Api {
  int (*init)(unsigned flags);
  int (*driver_version)(int* version);
  int (*device_count)(int* count);
  int (*error_string)(int result, const char** text);
  int (*get_context)(Context* context);
  int (*set_context)(Context context);
  int (*context_device)(int* device);
  int (*pointer_attributes)(unsigned count, const int* names, void** values, std::uint64_t address);
};

/// Null where there is no driver.
const Api* api() {
  static const Api* const loaded = []() -> const Api* {
    void* library = platform::open_library("libcuda.so.1");
    if (library == nullptr) return nullptr;
    const auto bind = [library](auto& function, const char* name) {
      function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(
          platform::find_symbol(library, name));
      if (function == nullptr) fail(ErrorCode::no_gpu, "the NVIDIA driver lacks {}", name);
    };
    static Api table;
    bind(table.init, "cuInit");
    bind(table.driver_version, "cuDriverGetVersion");
    bind(table.device_count, "cuDeviceGetCount");
    bind(table.error_string, "cuGetErrorString");
    bind(table.get_context, "cuCtxGetCurrent");
    bind(table.set_context, "cuCtxSetCurrent");
    bind(table.context_device, "cuCtxGetDevice");
    bind(table.pointer_attributes, "cuPointerGetAttributes");
    return &table;
  }();
  return loaded;
}

constexpr int kNeverStarted = -1;
std::atomic<int> started_in_generation = kNeverStarted;

void check(int result, const char* what) {
  if (result == kSuccess) return;
  const char* text = nullptr;
  api()->error_string(result, &text);
  fail(ErrorCode::no_gpu, "the NVIDIA driver could not {}: {} (code {})", what,
       text != nullptr ? text : "unknown error", result);
}

}  // namespace

int start(int needed_version) {
  if (api() == nullptr) return 0;
  const int result = api()->init(0);
  if (result == kNoDevice || result == kStubLibrary) return 0;
  check(result, "start");
  started_in_generation = platform::fork_generation();

  int version = 0;
  check(api()->driver_version(&version), "tell its version");
  // A driver runs every runtime of its own major version.
  if (version / 1000 < needed_version / 1000) {
    fail(
        ErrorCode::no_gpu,
        "the NVIDIA driver is too old: it supports CUDA {}.{}, and this build of pixact needs {}.0",
        version / 1000, version % 1000 / 10, needed_version / 1000);
  }
  int count = 0;
  check(api()->device_count(&count), "count its GPUs");
  return count;
}

bool lost_to_fork() {
  const int generation = started_in_generation;
  return generation != kNeverStarted && generation != platform::fork_generation();
}

Context current_context() {
  Context context = nullptr;
  check(api()->get_context(&context), "name the current context");
  return context;
}

void set_current_context(Context context) { api()->set_context(context); }

int current_gpu() {
  int gpu = 0;
  check(api()->context_device(&gpu), "name the current GPU");
  return gpu;
}

}  // namespace pixact::driver

namespace pixact {

Location locate(const void* address) {
  using namespace driver;
  if (api() == nullptr) return {};
  unsigned type = 0;
  unsigned managed = 0;
  int gpu = kCurrentGpu;
  constexpr std::array kNames{kPointerMemoryType, kPointerIsManaged, kPointerDeviceOrdinal};
  std::array<void*, kNames.size()> values{&type, &managed, &gpu};
  // Fails until something starts the driver, and leaves the type 0 for memory it does not know.
  const int result = api()->pointer_attributes(kNames.size(), kNames.data(), values.data(),
                                               reinterpret_cast<std::uintptr_t>(address));
  if (result != kSuccess || type == 0) return {};
  if (managed != 0) return {Memory::device, kCurrentGpu};
  if (type == kHostMemoryType) return {Memory::pinned, kCurrentGpu};
  return {Memory::device, gpu};
}

std::optional<Allocation> allocation_of(const void* address) {
  using namespace driver;
  if (api() == nullptr) return std::nullopt;
  std::uintptr_t start = 0;
  std::size_t size = 0;
  constexpr std::array kNames{kPointerRangeStart, kPointerRangeSize};
  std::array<void*, kNames.size()> values{&start, &size};
  const int result = api()->pointer_attributes(kNames.size(), kNames.data(), values.data(),
                                               reinterpret_cast<std::uintptr_t>(address));
  if (result != kSuccess || size == 0) return std::nullopt;
  return Allocation{start, start + size};
}

}  // namespace pixact
