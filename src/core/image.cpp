#include <pixact/image.h>

#include <cstdint>
#include <new>

#include "core/check.h"
#include "core/cuda/runtime.h"
#include "core/cuda/spares.h"
#include "core/platform.h"

namespace pixact {
namespace {

// As cudaMalloc's, which programs expect of nppiMalloc on a machine with no GPU too.
constexpr std::align_val_t kHostAlignment{256};

void* allocate_pixels(std::size_t bytes, Memory memory, int gpu) {
  if constexpr (kHasCuda) {
    if (memory == Memory::device) {
      const gpu::Scope scope(gpu);
      return gpu::allocate_image(bytes);
    }
  }
  return allocate(bytes, memory, gpu);
}

}  // namespace

void* allocate(std::size_t bytes, Memory memory, int gpu) {
  check_enum("memory", memory, Memory::device);
  if (memory != Memory::host) return gpu::allocate(bytes, memory, gpu);
  // Rounding a larger size up to the alignment could wrap around to a small one.
  void* data = bytes > PTRDIFF_MAX ? nullptr : ::operator new(bytes, kHostAlignment, std::nothrow);
  if (data == nullptr) {
    fail(ErrorCode::out_of_memory, "could not allocate {} bytes of host memory", bytes);
  }
  platform::prefer_huge_pages(data, bytes);
  return data;
}

void deallocate(void* data, Memory memory) noexcept {
  if (data == nullptr) return;
  if (memory != Memory::host) return gpu::deallocate(data, memory);
  ::operator delete(data, kHostAlignment);
}

Image::Image(Size size, SampleType type, int channels, Memory memory, int gpu) {
  check_shape("the image", size, type, channels);
  View view{nullptr, size.width, size.height, 0, type, channels, memory, gpu};
  view.stride = view.row_bytes();
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(view.stride, size.height, &bytes)) {
    fail(ErrorCode::out_of_memory, "a {}x{} image of {} channels is larger than any memory",
         size.width, size.height, channels);
  }
  view.data = allocate_pixels(bytes, memory, gpu);
  view_ = view;
}

}  // namespace pixact
