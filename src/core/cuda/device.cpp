#include "core/cuda/device.h"

#include <pixact/gpu.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "core/cuda/driver.h"
#include "core/cuda/outside_capture.h"
#include "core/fail.h"

namespace pixact::gpu {
namespace {

// What the scratch pool may hold on to between calls. The rest returns to the system.
constexpr std::uint64_t kScratchKeptBytes = std::uint64_t{256} << 20;

/// A pool belongs to a GPU, not to a context, so it serves and outlives any context of the caller.
cudaMemPool_t create_scratch_pool(int gpu) {
  int supported = 0;
  check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, gpu), "query the GPU");
  if (supported == 0) return nullptr;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, gpu};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
  std::uint64_t kept = kScratchKeptBytes;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept),
        "bound the memory pool");
  return pool;
}

Device describe(int gpu) {
  const OutsideCapture outside_capture;
  Device device;
  device.overlaps_launches = compiled_architecture() >= 90;
  check(cudaDeviceGetAttribute(&device.multiprocessors, cudaDevAttrMultiProcessorCount, gpu),
        "query the GPU");
  device.scratch_pool = create_scratch_pool(gpu);
  return device;
}

}  // namespace

void fail_with(cudaError_t error, const char* what) {
  cudaGetLastError();  // Clears the error, so that the next call starts afresh.
  const char* cause = cudaGetErrorString(error);
  if (error == cudaErrorMemoryAllocation) {
    fail(ErrorCode::out_of_memory, "could not {}: {}", what, cause);
  }
  if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction ||
      error == cudaErrorUnsupportedPtxVersion) {
    const GpuInfo card = gpu_info();
    fail(ErrorCode::no_gpu_code,
         "this build of pixact has no code for the {0} (sm_{1}{2}): it was built for {3}. Rebuild "
         "it with -DCMAKE_CUDA_ARCHITECTURES={1}{2} ({4})",
         card.name, card.compute_major, card.compute_minor, gpu_architectures(), cause);
  }
  fail(ErrorCode::cuda, "could not {}: {} ({})", what, cause, cudaGetErrorName(error));
}

const Device& current_device() {
  struct Slot {
    std::atomic<bool> ready = false;
    Device device;
  };
  static std::vector<Slot> slots(gpu_count());
  static std::mutex mutex;

  const int gpu = driver::current_gpu();
  Slot& slot = slots.at(gpu);
  if (!slot.ready.load(std::memory_order_acquire)) {
    const std::scoped_lock lock(mutex);
    if (!slot.ready) slot.device = describe(gpu);
    slot.ready.store(true, std::memory_order_release);
  }
  return slot.device;
}

}  // namespace pixact::gpu
