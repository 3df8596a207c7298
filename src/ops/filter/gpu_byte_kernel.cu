// Small kernels of small whole weights on 8-bit samples, four products to an instruction.
//
// A lane takes a run of samples, whatever their channels, as words. Shifting those by a pixel gives
// each column of the windows. Sums of integers may be taken in any order, so each row is added to
// all the windows that hold it as it arrives.
#include <cmath>

#include "core/lanes/words.cuh"
#include "ops/filter/bands.h"
#include "ops/filter/gpu_band_writer.cuh"

namespace pixact::gpu::bands {
namespace {

constexpr int kWords = 5;
constexpr int kRun = 4 * kWords;
constexpr int kLongestSide = 5;

/// A row of the kernel as signed bytes.
struct RowWeights {
  std::uint32_t first_four;
  std::uint32_t fifth[4];  ///< In each place of a word.
};

struct Job {
  Stencil stencil;
  BandLayout layout;
  BandTarget target;
  RowWeights weights[kLongestSide];
  std::uint32_t signs;  ///< Makes signed samples unsigned, and `start` makes up for that.
  int start;
  float scale, bias;  ///< A sum is multiplied, added to, and rounded to nearest.
};

/// Adds the products of unsigned samples and signed weights.
__device__ __forceinline__ int dot(std::uint32_t samples, std::uint32_t weights, int sum) {
  asm("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(sum) : "r"(samples), "r"(weights), "r"(sum));
  return sum;
}

/// The bytes from the start of a word, in shared memory.
__device__ __forceinline__ int skew_of(const std::byte* place) {
  return __cvta_generic_to_shared(place) % 4;
}

/// One row of a lane's windows.
template <int kSide>
class WindowRow {
 public:
  __device__ __forceinline__ WindowRow(const Job& job, const std::byte* first) {
    const int skew = skew_of(first);
    const auto* words = reinterpret_cast<const std::uint32_t*>(first - skew);
#pragma unroll
    for (int i = 0; i < kWords + kSide - 1; ++i) {
      columns_[0][i] = __funnelshift_r(words[i], words[i + 1], 8 * skew) ^ job.signs;
    }
#pragma unroll
    for (int x = 1; x < kSide; ++x) {
#pragma unroll
      for (int i = 0; i < kWords + kSide - 1 - x; ++i) {
        columns_[x][i] =
            __funnelshift_rc(columns_[x - 1][i], columns_[x - 1][i + 1], 8 * job.stencil.channels);
      }
    }
  }

  /// Adds the products in window i to a sum.
  __device__ __forceinline__ int add(int i, const RowWeights& weights, int sum) const {
    const auto pairs = [&](int x) {
      return __byte_perm(columns_[x][i / 4], columns_[x + 1][i / 4], i % 4 < 2 ? 0x5140 : 0x7362);
    };
    if constexpr (kSide == 3) {
      const int selector = (i % 2 == 0 ? 0x410 : 0x432) + i % 4 * 0x100;
      return dot(__byte_perm(pairs(0), columns_[2][i / 4], selector), weights.first_four, sum);
    } else {
      sum = dot(__byte_perm(pairs(0), pairs(2), i % 2 == 0 ? 0x5410 : 0x7632), weights.first_four,
                sum);
      return dot(columns_[4][i / 4], weights.fifth[i % 4], sum);
    }
  }

 private:
  std::uint32_t columns_[kSide][kWords + kSide - 1];
};

/// Places each lane's words one after another, from an address of any alignment on.
template <int kCount>
__device__ __forceinline__ void put_words(const std::uint32_t (&words)[kCount], std::byte* first) {
  const int skew = skew_of(first);
  auto* to = reinterpret_cast<std::uint32_t*>(first - skew) + threadIdx.x * kCount;
  const std::uint32_t before = __shfl_up_sync(kAllLanes, words[kCount - 1], 1);
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    to[i] = __funnelshift_l(i == 0 ? before : words[i - 1], words[i], 8 * skew);
  }
  if (threadIdx.x == kWarpSize - 1) to[kCount] = __funnelshift_l(words[kCount - 1], 0, 8 * skew);
}

__device__ __forceinline__ void put_bytes(const Job& job, const int (&sums)[kRun], std::byte* row) {
  std::uint32_t words[kWords];
  const auto pack = [&](const auto& result) {
#pragma unroll
    for (int i = 0; i < kRun; i += 4) {
      words[i / 4] = saturate_bytes(result(sums[i]), result(sums[i + 1]), result(sums[i + 2]),
                                    result(sums[i + 3]));
    }
  };
  if (job.scale == 1) {
    pack([](int sum) { return sum; });
  } else {
    pack([&](int sum) { return __float2int_rn(fused<float>(sum, job.scale, job.bias)); });
  }
  put_words(words, row);
}

__device__ __forceinline__ void put_shorts(const int (&sums)[kRun], std::byte* row) {
  std::uint32_t words[2 * kWords];
#pragma unroll
  for (int i = 0; i < kRun; i += 2) words[i / 2] = join_halves(sums[i], sums[i + 1]);
  put_words(words, row);
}

template <int kSide>
__global__ void __launch_bounds__(kWarpSize, 16) correlate_bytes(const __grid_constant__ Job job) {
  extern __shared__ uint4 shared[];
  const Band<std::uint8_t> band(job.stencil, job.layout, reinterpret_cast<std::byte*>(shared));
  const BandWriter writer(job.target, band.place, reinterpret_cast<std::byte*>(shared));
  await_previous_kernel();
  if (band.place.height <= 0) return;
  band.start();

  int sums[kSide][kRun]{};  // Those at index i hold i + 1 rows.
#pragma unroll 1
  for (int y = 1 - kSide; y < band.place.height; ++y) {
    band.await_row(y + kSide - 1);
    const WindowRow<kSide> row(job, band.at(0, y + kSide - 1));
#pragma unroll
    for (int step = 0; step < kSide * kRun; ++step) {
      const int tap = kSide - 1 - step % kSide;
      const int i = step / kSide;
      sums[tap][i] = row.add(i, job.weights[tap], tap == 0 ? job.start : sums[tap - 1][i]);
    }
    if (y < 0) continue;
    writer.write_with<kRun>(y, [&](std::byte* first) {
      job.target.bytes == 1 ? put_bytes(job, sums[kSide - 1], first)
                            : put_shorts(sums[kSide - 1], first);
    });
  }
}

/// Sets the scale and the bias, if any give the results of an exact division.
bool choose_scale(const Target& target, double total_weight, Job& job) {
  constexpr int kLargestDivisor = 4096;  // Quotients stay far from ties, next to the scale's error.
  const auto [divisor, offset, lowest, highest, truncates] = target.rounding;
  job.scale = 1;
  if (target.type == SampleType::i16) {
    return target.rounding.keeps_values() && total_weight * UINT8_MAX <= INT16_MAX;
  }
  if (target.type != SampleType::u8) return false;
  if (target.rounding.keeps_values()) return true;
  if (divisor < 2 || divisor > kLargestDivisor || divisor != std::trunc(divisor)) return false;
  job.scale = static_cast<float>(1 / divisor);
  const bool is_exact = std::has_single_bit(static_cast<unsigned>(divisor));
  const bool has_exact_offset =
      is_exact && std::abs(offset) <= UINT8_MAX && offset * divisor == std::trunc(offset * divisor);
  job.bias = static_cast<float>(offset + (truncates ? 0.5 / divisor - 0.5 : 0));
  const bool has_ties = !truncates && std::fmod(divisor, 2) == 0;
  return has_exact_offset || (offset == 0 && !has_ties);
}

}  // namespace
}  // namespace pixact::gpu::bands

bool pixact::filtering::try_byte_kernel_on_gpu(const Stencil& stencil, const Target& target,
                                               const Series& weights, Stream stream) {
  using namespace gpu;
  using namespace gpu::bands;
  const auto [width, height] = stencil.window;
  if (sample_bytes(stencil.type) != 1 || stencil.channels > 4 ||
      std::max(width, height) > kLongestSide) {
    return false;
  }
  const int side = std::max(width, height) <= 3 ? 3 : kLongestSide;
  Stencil square = stencil;
  square.window = {side, side};
  const std::optional<BandLayout> layout =
      lay_out_bands(square, target.type, {kRun, 1}, usual_band_rows(square));
  if (!layout) return false;

  Job job{square, *layout, BandTarget(target)};
  const bool is_signed = stencil.type == SampleType::i8;
  job.signs = is_signed ? 0x80808080 : 0;
  double total = 0;
  for (int i = 0; i < weights.count; ++i) {
    const double weight = weights[i];
    if (weight != std::trunc(weight) || std::abs(weight) > INT8_MAX) return false;
    const std::uint32_t byte = static_cast<int>(weight) & UINT8_MAX;
    RowWeights& row = job.weights[i / width];
    if (i % width < 4) row.first_four |= byte << i % width * 8;
    for (int place = 0; place < 4 && i % width == 4; ++place) row.fifth[place] = byte << place * 8;
    if (is_signed) job.start += static_cast<int>(weight) * INT8_MIN;
    total += std::abs(weight);
  }
  if (!choose_scale(target, total, job)) return false;
  auto* kernel = side == 3 ? correlate_bytes<3> : correlate_bytes<kLongestSide>;
  launch(kernel, layout->shape(square), stream, job);
  return true;
}
