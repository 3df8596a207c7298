// The linker sends each call that may load a compiled-in kernel through here (src/CMakeLists.txt).
#include "core/cuda/kernel_room.h"

#include <mutex>
#include <set>
#include <tuple>

#include "core/cuda/driver.h"
#include "core/cuda/outside_capture.h"
#include "core/cuda/spares.h"

namespace pixact::gpu {
namespace {

constexpr std::size_t kRoomBytes = 16 << 20;

/// Asking for the free memory is slow, so this stops once the call has succeeded in the context.
template <class Call>
cudaError_t when_there_is_room(const void* kernel, const Call& call) {
  using Use = std::tuple<const void*, driver::Context>;
  static auto* const known = new std::set<Use>;  // Never destroyed, since threads may outlive it.
  static std::mutex mutex;
  const Use use{kernel, driver::current_context()};
  std::unique_lock lock(mutex);
  const bool is_known = known->contains(use);
  lock.unlock();
  if (is_known) return call();

  cudaError_t error = room_for_a_kernel();
  if (error == cudaSuccess) error = call();
  lock.lock();
  if (error == cudaSuccess) known->insert(use);
  return error;
}

}  // namespace

cudaError_t room_for_a_kernel() {
  const OutsideCapture outside_capture;
  std::size_t free = 0;
  std::size_t total = 0;
  const cudaError_t error = cudaMemGetInfo(&free, &total);
  if (error != cudaSuccess || free >= kRoomBytes) return error;
  return free_spares() ? room_for_a_kernel() : cudaErrorMemoryAllocation;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names.
extern "C" {

decltype(cudaGetFuncBySymbol) __real_cudaGetFuncBySymbol;
decltype(cudaFuncGetAttributes) __real_cudaFuncGetAttributes;
decltype(cudaFuncSetAttribute) __real_cudaFuncSetAttribute;

cudaError_t __wrap_cudaGetFuncBySymbol(cudaFunction_t* function, const void* kernel) {
  return when_there_is_room(kernel, [&] { return __real_cudaGetFuncBySymbol(function, kernel); });
}

cudaError_t __wrap_cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return when_there_is_room(kernel,
                            [&] { return __real_cudaFuncGetAttributes(attributes, kernel); });
}

cudaError_t __wrap_cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute name, int value) {
  return when_there_is_room(kernel,
                            [&] { return __real_cudaFuncSetAttribute(kernel, name, value); });
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace pixact::gpu
