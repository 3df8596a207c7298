#include "core/cuda/runtime.h"

#include <cuda_runtime_api.h>

#include <cstdint>
#include <format>
#include <limits>
#include <map>
#include <mutex>

#include "core/cuda/device.h"
#include "core/cuda/spares.h"
#include "core/fail.h"

namespace pixact {

int gpu_count() {
  if (driver::lost_to_fork()) {
    fail(ErrorCode::no_gpu,
         "CUDA cannot be used in a process forked after CUDA had started; use the CPU here, or "
         "start the process with spawn or exec");
  }
  static const int count = driver::start(CUDART_VERSION);
  return count;
}

namespace {

GpuInfo query_gpu(int index) {
  cudaDeviceProp card{};
  gpu::check(cudaGetDeviceProperties(&card, index), "query the GPU");
  return {.index = index,
          .name = card.name,
          .compute_major = card.major,
          .compute_minor = card.minor,
          .memory_bytes = card.totalGlobalMem,
          .multiprocessors = card.multiProcessorCount,
          .max_threads_per_multiprocessor = card.maxThreadsPerMultiProcessor,
          .max_threads_per_block = card.maxThreadsPerBlock,
          .shared_bytes_per_block = card.sharedMemPerBlock};
}

/// Tries an allocation again if it failed while freed images were being kept.
template <class Allocate>
cudaError_t at_the_cost_of_spares(const Allocate& allocate) {
  const cudaError_t error = allocate();
  if (error != cudaErrorMemoryAllocation || !gpu::free_spares()) return error;
  cudaGetLastError();
  return allocate();
}

}  // namespace

GpuInfo gpu_info(int gpu) {
  // CUDA's query is slow, and NPP programs ask once a frame.
  static std::map<int, GpuInfo> known;
  static std::mutex mutex;
  const gpu::Scope scope(gpu);
  const int index = driver::current_gpu();
  {
    const std::scoped_lock lock(mutex);
    if (const auto found = known.find(index); found != known.end()) return found->second;
  }
  const GpuInfo info = query_gpu(index);  // Unlocked, since reporting a failure may ask again.
  const std::scoped_lock lock(mutex);
  return known.try_emplace(index, info).first->second;
}

unsigned stream_flags(Stream stream) {
  const gpu::Scope scope(kCurrentGpu);
  unsigned flags = 0;
  gpu::check(cudaStreamGetFlags(stream.handle, &flags), "query the stream");
  return flags;
}

void synchronize(Stream stream, int gpu) {
  const gpu::Scope scope(gpu);
  gpu::check(cudaStreamSynchronize(stream.handle), "finish the stream's work");
}

OwnedStream::OwnedStream(int gpu) {
  const gpu::Scope scope(gpu);
  gpu::check(cudaStreamCreateWithFlags(&stream_.handle, cudaStreamNonBlocking), "create a stream");
}

OwnedStream::~OwnedStream() {
  if (!driver::lost_to_fork()) cudaStreamDestroy(stream_.handle);
}

namespace gpu {

Scope::Scope(int gpu) {
  const int count = gpu_count();
  if (count == 0) fail(ErrorCode::no_gpu, "no NVIDIA GPU, or no driver for one, was found");
  if (gpu < kCurrentGpu || gpu >= count) {
    fail(ErrorCode::no_gpu, "there is no GPU {}: the last is GPU {}", gpu, count - 1);
  }
  const driver::Context context = driver::current_context();
  if (context != nullptr && (gpu == kCurrentGpu || gpu == driver::current_gpu())) return;
  check(cudaSetDevice(gpu == kCurrentGpu ? 0 : gpu), "start the GPU");
  // With no context CUDA's default is GPU 0, so staying there changes nothing for the caller.
  if (context != nullptr || gpu > 0) displaced_ = context;
}

void* allocate(std::size_t bytes, Memory memory, int gpu) {
  const Scope scope(gpu);
  void* data = nullptr;
  const bool pinned = memory == Memory::pinned;
  const cudaError_t error =
      pinned ? cudaHostAlloc(&data, bytes, cudaHostAllocPortable | cudaHostAllocMapped)
             : at_the_cost_of_spares([&] { return cudaMalloc(&data, bytes); });
  if (error != cudaSuccess) {
    fail_with(
        error,
        std::format("allocate {} bytes of {} memory", bytes, pinned ? "pinned" : "GPU").c_str());
  }
  return data;
}

void deallocate(void* data, Memory memory) noexcept {
  if (driver::lost_to_fork()) return;
  try {
    // On a thread that has no context CUDA would start one on GPU 0, wherever the memory is.
    const Scope scope(locate(data).gpu);
    if (memory == Memory::pinned) {
      cudaFreeHost(data);
    } else if (!keep_spare(data)) {
      cudaFree(data);
    }
  } catch (const std::exception&) {
    return;  // CUDA has shut down, and the memory has gone with it.
  }
}

void* borrow(std::size_t bytes, Stream stream) {
  cudaMemPool_t pool = current_device().scratch_pool;
  if (pool == nullptr) {
    fail(ErrorCode::unsupported, "this call needs scratch memory, and the GPU has no memory pools");
  }
  void* data = nullptr;
  check(at_the_cost_of_spares(
            [&] { return cudaMallocFromPoolAsync(&data, bytes, pool, stream.handle); }),
        "allocate GPU scratch memory");
  return data;
}

void give_back(void* data, Stream stream) noexcept { cudaFreeAsync(data, stream.handle); }

void transfer(const ConstView& source, const View& destination, Stream stream) {
  const std::int64_t row_bytes = source.row_bytes();
  const auto copy_run = [&](int y, std::int64_t bytes) {
    check(cudaMemcpyAsync(destination.at(0, y), source.at(0, y), bytes, cudaMemcpyDefault,
                          stream.handle),
          "copy an image");
  };
  // CUDA takes only pitches that are positive and fit in 31 bits.
  const auto is_pitch = [](std::int64_t stride) {
    return stride > 0 && stride <= std::numeric_limits<std::int32_t>::max();
  };
  if (source.height == 1 || (source.stride == row_bytes && destination.stride == row_bytes)) {
    copy_run(0, row_bytes * source.height);
  } else if (is_pitch(source.stride) && is_pitch(destination.stride)) {
    check(cudaMemcpy2DAsync(destination.data, destination.stride, source.data, source.stride,
                            row_bytes, source.height, cudaMemcpyDefault, stream.handle),
          "copy an image");
  } else {
    for (int y = 0; y < source.height; ++y) copy_run(y, row_bytes);
  }
}

}  // namespace gpu
}  // namespace pixact
