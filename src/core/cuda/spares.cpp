#include "core/cuda/spares.h"

#include <pixact/allocation.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <unordered_map>
#include <vector>

#include "core/cuda/driver_call.h"
#include "core/cuda/outside_capture.h"
#include "core/cuda/runtime.h"

namespace pixact::gpu {
namespace {

constexpr std::size_t kKeptBytes = std::size_t{256} << 20;  // For each context.
constexpr std::size_t kKeptImages = 64;

struct Block {
  void* data = nullptr;
  std::size_t bytes = 0;
};

struct Images {
  std::unordered_map<void*, std::size_t> bytes_in_use;
  std::vector<Block> spares;  // The oldest first.
};

std::mutex mutex;

/// A context that is destroyed takes its memory with it, and its entry is never looked at again.
Images& images_of(ContextId context) {
  // Never destroyed, since images may outlive it.
  static auto* const contexts = new std::unordered_map<ContextId, Images>;
  return (*contexts)[context];
}

/// Gives `use` the current context's images, under the lock.
template <class Use>
auto with_images(const Use& use) {
  const ContextId context = current_context_id();
  const std::scoped_lock lock(mutex);
  return use(images_of(context));
}

/// Takes out all but the latest spares that fit the limits.
std::vector<Block> surplus(std::vector<Block>& spares, std::size_t kept_bytes) {
  std::size_t bytes = 0;
  std::size_t count = 0;
  const auto first_kept = std::find_if(spares.rbegin(), spares.rend(), [&](const Block& block) {
                            return (bytes += block.bytes) > kept_bytes || ++count >= kKeptImages;
                          }).base();
  std::vector<Block> taken(spares.begin(), first_kept);
  spares.erase(spares.begin(), first_kept);
  return taken;
}

bool trim_to(std::size_t kept_bytes) {
  const std::vector<Block> blocks =
      with_images([&](Images& images) { return surplus(images.spares, kept_bytes); });
  const OutsideCapture outside_capture;
  for (const Block& block : blocks) cudaFree(block.data);
  return !blocks.empty();
}

void* take_spare(std::size_t bytes) {
  return with_images([&](Images& images) -> void* {
    const auto found = std::ranges::find(images.spares, bytes, &Block::bytes);
    if (found == images.spares.end()) return nullptr;
    void* data = found->data;
    images.spares.erase(found);
    return data;
  });
}

}  // namespace

void* allocate_image(std::size_t bytes) {
  void* data = take_spare(bytes);
  if (data == nullptr) data = allocate(bytes, Memory::device, kCurrentGpu);
  try {
    if (data != nullptr && bytes <= kKeptBytes) {
      with_images([&](Images& images) { images.bytes_in_use[data] = bytes; });
    }
  } catch (const std::bad_alloc&) {
    return data;  // It will be freed instead of kept.
  }
  return data;
}

bool keep_spare(void* data) try {
  const auto noted = with_images([&](Images& images) { return images.bytes_in_use.extract(data); });
  if (noted.empty()) return false;
  // The image may have been freed in another context, and its address used again.
  const std::optional<Allocation> whole = allocation_of(data);
  if (!whole || whole->end - whole->begin < noted.mapped()) return false;
  if (cudaDeviceSynchronize() != cudaSuccess) return false;
  trim_to(kKeptBytes - noted.mapped());
  with_images([&](Images& images) { images.spares.push_back({data, noted.mapped()}); });
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

bool free_spares() { return trim_to(0); }

}  // namespace pixact::gpu
