// Keeping an address in registers.
#pragma once

namespace pixact::gpu {

/// Hides how a global address was made. nvcc would otherwise work it out afresh for every use.
template <class T>
__device__ __forceinline__ T* settled(T* address) {
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
  return address;
}

/// The same for an address in shared memory.
template <class T>
__device__ __forceinline__ T* settled_shared(T* address) {
  auto offset = static_cast<unsigned>(__cvta_generic_to_shared(address));
  asm volatile("" : "+r"(offset));
  return static_cast<T*>(__cvta_shared_to_generic(offset));
}

}  // namespace pixact::gpu
