// Small boxes of u8 on the GPU, with two 16-bit sums in each register.
//
// A thread makes 16 samples of 4 rows. It keeps a running sum of those columns and of a few on each
// side, and adds them across with weights of 0 and 1, which stand for any width and channel count.
#include "core/cuda/prefetch.cuh"
#include "core/cuda/residency.cuh"
#include "ops/filter/gpu_tile.cuh"

namespace pixact::gpu::stencils {
namespace {

constexpr int kTileWidth = 480;  // Divides the widths of video.
constexpr int kThreadRows = kTileRows / (kTileThreads / kWarpSize);
constexpr int kOwnWords = kChunkBytes / 4;
constexpr int kFarthestTap = 8;  // In samples.

struct ByteBoxJob {
  Stencil stencil;
  TileLayout layout;
  bool stores_directly;
  /// A mean is the top byte of sum * multiplier + addend.
  std::uint32_t multiplier;
  std::uint32_t addend;
  std::uint32_t weights[2 * kFarthestTap + 1];  ///< The middle one is the own sample's.
};

using Bytes = Samples<std::uint8_t, kChunkBytes>;

/// A word's even or odd samples, one in each half.
__device__ __forceinline__ std::uint32_t pair_in(std::uint32_t word, int odd) {
  return __byte_perm(word, 0, odd == 0 ? 0x4240 : 0x4341);
}

__device__ __forceinline__ std::uint32_t means_of(const ByteBoxJob& job, std::uint32_t sums) {
  return __byte_perm((sums & 0xffff) * job.multiplier + job.addend,
                     (sums >> 16) * job.multiplier + job.addend, 0x0703);
}

/// The sums of a chunk's columns, and of kReach columns on each side.
template <int kReach>
class PackedColumns {
 public:
  template <bool kLeaves = false>
  __device__ __forceinline__ void add(const std::uint8_t* chunk) {
    Samples<std::uint8_t, kReach> before;
    Samples<std::uint8_t, kReach> after;
    Bytes own;
    before.load(chunk - kReach);
    own.load(chunk);
    after.load(chunk + kChunkBytes);
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      const std::uint32_t word = i < kSideWords ? before.words[i]
                                 : i < kSideWords + kOwnWords
                                     ? own.words[i - kSideWords]
                                     : after.words[i - kSideWords - kOwnWords];
#pragma unroll
      for (int odd = 0; odd < 2; ++odd) {
        sums_[i][odd] += kLeaves ? -pair_in(word, odd) : pair_in(word, odd);
      }
    }
  }

  __device__ __forceinline__ Bytes results(const ByteBoxJob& job) const {
    Bytes result;
#pragma unroll
    for (int word = 0; word < kOwnWords; ++word) {
      std::uint32_t pairs[2];
#pragma unroll
      for (int odd = 0; odd < 2; ++odd) {
        std::uint32_t sums = 0;
#pragma unroll
        for (int tap = -kReach; tap <= kReach; ++tap) {
          sums += job.weights[kFarthestTap + tap] * pair_at(kReach + 4 * word + odd + tap);
        }
        pairs[odd] = means_of(job, sums);
      }
      result.words[word] = __byte_perm(pairs[0], pairs[1], 0x6240);
    }
    return result;
  }

 private:
  static constexpr int kSideWords = kReach / 4;
  static constexpr int kWords = kOwnWords + 2 * kSideWords;

  /// The sums of columns x and x + 2.
  __device__ __forceinline__ std::uint32_t pair_at(int x) const {
    const std::uint32_t first = sums_[x / 4][x % 2];
    return x % 4 < 2 ? first : __byte_perm(first, sums_[x / 4 + 1][x % 2], 0x5432);
  }

  std::uint32_t sums_[kWords][2]{};  // Each word's even columns, and its odd ones.
};

/// Asks for the source under a tile's own pixels, which may arrive while the last kernel finishes.
__device__ __forceinline__ void prefetch_tile(const Stencil& stencil,
                                              const StencilTile<std::uint8_t>& tile) {
  constexpr int kLineBytes = 128;
  constexpr int kLines = divide_up(kTileWidth, kLineBytes);
  const int x = stencil.corner.x * stencil.channels + stencil.lead() + tile.left +
                threadIdx.x % kLines * kLineBytes;
  const int y = stencil.corner.y + stencil.window.height / 2 + tile.top + threadIdx.x / kLines;
  if (threadIdx.x < kLines * kTileRows && static_cast<unsigned>(x) < stencil.source_samples() &&
      static_cast<unsigned>(y) < stencil.source.height) {
    prefetch(stencil.source.row(y) + x);
  }
}

template <int kReach>
__global__ void __launch_bounds__(kTileThreads, blocks_up_to(5, kTileThreads))
    box_bytes(const __grid_constant__ ByteBoxJob job) {
  extern __shared__ uint4 shared[];
  const StencilTile<std::uint8_t> tile(job.stencil, job.layout,
                                       reinterpret_cast<std::byte*>(shared));
  const int x = threadIdx.x % kWarpSize * kChunkBytes;
  const int top = threadIdx.x / kWarpSize * kThreadRows;
  const int taps = job.stencil.window.height;
  prefetch_tile(job.stencil, tile);
  await_previous_kernel();
  if (tile.height <= 0) return;
  tile.load();

  Bytes results[kThreadRows];
  if (x < tile.width) {
    PackedColumns<kReach> columns;
#pragma unroll 2
    for (int y = top; y < top + taps - 1; ++y) columns.add(tile.row(y) + x);
#pragma unroll
    for (int i = 0; i < kThreadRows; ++i) {
      if (i > 0) columns.template add<true>(tile.row(top + i - 1) + x);
      columns.add(tile.row(top + i + taps - 1) + x);
      results[i] = columns.results(job);
      if (job.stores_directly && top + i < tile.height) {
        results[i].store(job.stencil.destination.row(tile.top + top + i) + tile.left + x);
      }
    }
  }
  if (job.stores_directly) return;
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kThreadRows; ++i) {
    if (x < tile.width) results[i].store(tile.row(top + i + taps / 2) + x);
  }
  __syncthreads();
  tile.store();
}

}  // namespace
}  // namespace pixact::gpu::stencils

bool pixact::filtering::try_byte_box_on_gpu(const Plan& plan, Stream stream) {
  using namespace gpu;
  using namespace gpu::stencils;
  constexpr int kTallestWindow = 11;  // Past it, the general tiles are quicker.
  const Stencil& stencil = plan.stencil;
  const std::optional<int> bias = small_byte_box_bias(plan);
  const bool suits_dot_products =
      std::max(stencil.window.width, stencil.window.height) <= 3 && stencil.channels <= 4;
  if (!bias || suits_dot_products || stencil.lead() > kFarthestTap ||
      stencil.window.height > kTallestWindow) {
    return false;
  }
  // Exact, because the product's excess is below sum * area, and that is below 2^24.
  const std::uint32_t multiplier = divide_up(1 << 24, stencil.area());
  ByteBoxJob job{stencil,
                 {stencil, kTileWidth},
                 has_whole_aligned_pieces(stencil, kChunkBytes),
                 multiplier,
                 *bias * multiplier};
  for (int tap = 0; tap <= stencil.halo(); tap += stencil.channels) {
    job.weights[kFarthestTap - stencil.lead() + tap] = 1;
  }
  auto* kernel = box_bytes<kFarthestTap>;
  if (stencil.lead() <= kFarthestTap / 2) kernel = box_bytes<kFarthestTap / 2>;
  launch(kernel, job.layout.shape(stencil, job.layout.bytes(stencil)), stream, job);
  return true;
}
