// Kernels that are compiled while the program runs. For builds with CUDA.
#pragma once

#include <pixact/gpu.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "core/cuda/nvrtc.h"

namespace pixact::gpu {

/// The source of an `extern "C"` kernel.
///
/// Its first launch in a CUDA context compiles and loads it. Each context keeps the kernels that it
/// used last, by their text, so equal kernels share their code. All of it is thread-safe.
class PIXACT_API RuntimeKernel {
 public:
  /// Counts of blocks, and of threads in a block. The kernel finds its row as `block_row` in
  /// launch.cuh does, and skips rows past the end.
  struct Grid {
    int columns = 1;
    int rows = 1;
    int block_width = 1;
    int block_height = 1;
    unsigned shared_bytes = 0;
    /// Whether the kernel does what `await_previous_kernel` does, and so may start early.
    bool awaits_previous_kernel = false;
  };

  /// The headers must last as long as the process, as embedded ones do.
  RuntimeKernel(std::string name, std::string source, std::span<const Header> headers);

  /// Queues the kernel, inside a Scope. `arguments` holds the address of each of its parameters.
  void launch(const Grid& grid, std::span<const void* const> arguments, Stream stream) const;

  struct Text;

 private:
  std::shared_ptr<const Text> text_;
};

}  // namespace pixact::gpu
