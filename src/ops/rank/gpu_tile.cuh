// A stencil's tile as keys in shared memory. A thread makes one word of each of a few rows.
#pragma once

#include "ops/filter/gpu_tile.cuh"
#include "ops/rank/gpu_words.cuh"

namespace pixact::gpu::ranks {

using stencils::kTileRows;
using stencils::kTileThreads;

inline constexpr int kRowThreads = 64;
inline constexpr int kThreadRows = kTileRows * kRowThreads / kTileThreads;
/// It divides the widths of video, and leaves threads for the columns of a small window's halo.
inline constexpr int kTileWords = 60;
inline constexpr int kMostSharedBytes = 48 << 10;

template <class Key>
struct TileJob {
  explicit TileJob(const Plan& plan)
      : stencil(plan.stencil),
        order(plan.order),
        layout(stencil, kTileWords * kWordKeys<Key>),
        stores_directly(stencils::has_whole_aligned_pieces(stencil, kWordBytes<Key>)) {}

  /// Whether the two buffers fit a block's shared memory.
  [[nodiscard]] bool fits() const {
    return std::int64_t{layout.pitch} * stencil.window.height < kMostSharedBytes &&
           2 * layout.bytes(stencil) <= kMostSharedBytes;
  }
  [[nodiscard]] LaunchShape shape() const {
    return layout.shape(stencil, 2 * layout.bytes(stencil));
  }

  Stencil stencil;
  Order order;
  stencils::TileLayout layout;
  bool stores_directly;
};

/// Columns count in bytes from the tile's first own sample, and rows from its first window's first.
template <class Key>
class KeyTile {
 public:
  __device__ KeyTile(const TileJob<Key>& job, std::byte* shared)
      : job_(job),
        tile_(job.stencil, job.layout, shared),
        shared_(shared),
        x(threadIdx.x % kRowThreads * kWordBytes<Key>),
        top(threadIdx.x / kRowThreads * kThreadRows),
        pixel_bytes(job.stencil.channels * sizeof(Key)),
        begin(-job.stencil.lead() * int{sizeof(Key)}),
        end(begin + (tile_.width + job.stencil.halo()) * int{sizeof(Key)}) {}

  [[nodiscard]] __device__ bool is_empty() const { return tile_.height <= 0; }
  [[nodiscard]] __device__ bool has_results() const { return x < tile_.width * int{sizeof(Key)}; }

  /// The tile's own rows, or those of a second buffer of its layout.
  [[nodiscard]] __device__ std::byte* row(int y, int buffer = 0) const {
    return shared_ + buffer * job_.layout.bytes(job_.stencil) + job_.layout.row_offset(y) +
           job_.layout.margin * sizeof(Key);
  }

  /// Every thread of the block calls it.
  __device__ void load() const {
    tile_.load();
    if (job_.order.keeps_samples()) return;
    const int bytes = job_.layout.bytes(job_.stencil);
    for (int i = threadIdx.x * kChunkBytes; i < bytes; i += kTileThreads * kChunkBytes) {
      struct alignas(kChunkBytes) Words {
        Word<Key> at[kChunkBytes / kWordBytes<Key>];
      };
      Words words = *reinterpret_cast<Words*>(shared_ + i);
      for (Word<Key>& word : words.at) word = keys_of<Key>(job_.order, word);
      *reinterpret_cast<Words*>(shared_ + i) = words;
    }
    __syncthreads();
  }

  /// Every thread of the block calls it. `keys_at(i)` is the result in this thread's row i.
  template <class KeysAt>
  LANE_FN void store(const KeysAt& keys_at) const {
    const Stencil& stencil = job_.stencil;
    if (!job_.stores_directly) __syncthreads();
#pragma unroll
    for (int i = 0; i < kThreadRows; ++i) {
      if (!has_results() || top + i >= tile_.height) continue;
      const Word<Key> samples = samples_of<Key>(job_.order, keys_at(i));
      if (job_.stores_directly) {
        aligned_word<Key>(stencil.destination.row(tile_.top + top + i) + tile_.left * sizeof(Key) +
                          x) = samples;
      } else {
        aligned_word<Key>(row(top + i + stencil.window.height / 2) + x) = samples;
      }
    }
    if (job_.stores_directly) return;
    __syncthreads();
    tile_.store();
  }

 private:
  const TileJob<Key>& job_;
  stencils::StencilTile<Key> tile_;
  std::byte* shared_;

 public:
  const int x;  ///< This thread's results.
  const int top;
  const int pixel_bytes;
  const int begin;  ///< The columns under the tile's windows.
  const int end;
};

}  // namespace pixact::gpu::ranks
