// The device memory of `Image`s. CUDA takes far longer to allocate and free an image than most
// operations take on it, so a few freed ones are kept for the next of the same size. For files that
// are built only with CUDA; the functions must be called inside a Scope.
#pragma once

#include <cstddef>

namespace pixact::gpu {

/// Kept memory of just this size, or else new.
void* allocate_image(std::size_t bytes);

/// Keeps an image's memory, having waited for the GPU as freeing it would. If this returns false
/// the caller must free it.
bool keep_spare(void* data);

/// Frees what the current context has kept, and returns whether there was any.
bool free_spares();

}  // namespace pixact::gpu
