// Squares of 3 and 5 on aligned images of u8, in registers alone.
//
// A lane takes a chunk of 16 samples in a few rows. It sums down its own columns, and gets those
// beside them from its neighbours. The first and the last lane of a warp are there only for that.
#include "core/cuda/chunks.cuh"
#include "core/cuda/prefetch.cuh"
#include "core/cuda/tile_border.cuh"
#include "core/kept_alpha.h"
#include "core/lanes/words.cuh"
#include "ops/filter/bands.h"

namespace pixact::gpu::stencils {
namespace {

using namespace filtering;

constexpr int kLongestSide = 5;
constexpr int kRun = kChunkBytes;
constexpr int kWords = kRun / 4;
constexpr int kWarpWidth = (kWarpSize - 2) * kRun;  // Divides the widths of video.
constexpr int kRows = 4;                            // Of a lane's results.
constexpr int kWarps = 2;

using Bytes = Samples<std::uint8_t, kRun>;

/// The bits of a sample are those of the float sample * 2^-149, so it needs no conversion. These
/// powers of 2 on the weights make up for that, and change no rounding.
constexpr float kFirstScale = 0x1p100F;
constexpr float kSecondScale = 0x1p49F;

struct Job {
  Stencil stencil;
  /// A box's mean is the top byte of sum * multiplier + addend.
  std::uint32_t multiplier, addend;
  Finish<float> finish;
  float down[kLongestSide];    ///< Times kFirstScale.
  float across[kLongestSide];  ///< Times kSecondScale.
};

/// A lane's columns of the source. Beside the destination's rows, only kLead of them are needed.
template <int kSide, int kChannels>
class ChunkColumn {
 public:
  static constexpr int kLead = kSide / 2 * kChannels;
  static constexpr int kHeight = kRows + kSide - 1;

  /// `x` counts samples of the destination. It reads no global memory.
  LANE_FN ChunkColumn(const Stencil& stencil, int x)
      : stencil_(stencil),
        first_(stencil.corner.x * kChannels + kLead + min(max(x, 0), stencil.row_samples() - kRun)),
        is_beside_(x < 0 || x == stencil.row_samples()) {
    const int first_pixel =
        stencil.corner.x + (x < 0 ? 0 : stencil.destination.width + kLead / kChannels);
#pragma unroll
    for (int i = 0; i < kLead / kChannels; ++i) {
      const int pixel =
          is_beside_ ? quick_border_index(first_pixel + i, stencil.source.width, stencil.border)
                     : 0;
#pragma unroll
      for (int c = 0; c < kChannels; ++c) beside_[i * kChannels + c] = pixel * kChannels + c;
    }
  }

  /// Awaits the previous kernel, and reads the rows from `top` on, which counts from the corner.
  LANE_FN void load(int top, Bytes (&rows)[kHeight]) const {
    const ConstPlane& source = stencil_.source;
    const std::int64_t own_offset =
        source.stride * quick_border_index(stencil_.corner.y + top + threadIdx.x % kHeight,
                                           source.height, stencil_.border);
    prefetch(source.data + own_offset + first_);
    const std::byte* from[kHeight];
#pragma unroll
    for (int y = 0; y < kHeight; ++y) from[y] = source.data + __shfl_sync(kAllLanes, own_offset, y);
    await_previous_kernel();
#pragma unroll
    for (int y = 0; y < kHeight; ++y) {
      if (!is_beside_) rows[y].load(from[y] + first_);
    }
    if (!is_beside_) return;
    // The lane after it takes the end of its chunk, and the lane before it the start.
#pragma unroll
    for (int i = 0; i < kHeight * kLead; ++i) {
      const auto sample = static_cast<std::uint32_t>(from[i / kLead][beside_[i % kLead]]);
      rows[i / kLead].set(i % kLead, sample);
      rows[i / kLead].set(kRun - kLead + i % kLead, sample);
    }
  }

 private:
  const Stencil& stencil_;
  unsigned first_;  // Like the next, in a row of the source.
  unsigned beside_[kLead];
  bool is_beside_;
};

/// Puts kSide of the neighbouring lanes' numbers on each side of a lane's own.
template <int kSide, class Number, int kCount>
LANE_FN void widen(const Number (&own)[kCount], Number (&wide)[kCount + 2 * kSide]) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) wide[kSide + i] = own[i];
#pragma unroll
  for (int i = 0; i < kSide; ++i) {
    wide[i] = __shfl_up_sync(kAllLanes, own[kCount - kSide + i], 1);
    wide[kSide + kCount + i] = __shfl_down_sync(kAllLanes, own[i], 1);
  }
}

/// Running sums of 16 bits. Each word of samples makes two words: its even ones, and its odd ones.
template <int kSide, int kChannels>
class BoxSums {
 public:
  /// Takes the next row. Earlier ones stand before it.
  LANE_FN void add(const Job& /*job*/, const Bytes* rows, int y) {
    const Bytes entering = rows[y];
    const Bytes leaving = y >= kSide ? rows[y - kSide] : Bytes{};
#pragma unroll
    for (int i = 0; i < 2 * kWords; ++i) pairs_[i] += pair_in(entering, i) - pair_in(leaving, i);
  }

  [[nodiscard]] LANE_FN Bytes results(const Job& job, const Bytes& /*own*/) const {
    constexpr int kLead = kSide / 2 * kChannels;
    constexpr int kLeadWords = divide_up(kLead, 4);
    std::uint32_t wide[2 * (kWords + 2 * kLeadWords)];
    widen<2 * kLeadWords>(pairs_, wide);
    const auto sums_from = [&](int first) {  // Of two windows, two samples apart.
      std::uint32_t sums = 0;
#pragma unroll
      for (int tap = 0; tap < kSide; ++tap) {
        const int x = 4 * kLeadWords - kLead + first + tap * kChannels;
        const int i = x / 4 * 2 + x % 2;
        sums += x % 4 < 2 ? wide[i] : __byte_perm(wide[i], wide[i + 2], 0x5432);
      }
      return sums;
    };
    const auto means_of = [&](std::uint32_t sums) {
      return __byte_perm((sums & 0xffff) * job.multiplier + job.addend,
                         (sums >> 16) * job.multiplier + job.addend, 0x0703);
    };
    Bytes means;
#pragma unroll
    for (int x = 0; x < kRun; x += 4)
      means.words[x / 4] = __byte_perm(means_of(sums_from(x)), means_of(sums_from(x + 1)), 0x6240);
    return means;
  }

 private:
  static LANE_FN std::uint32_t pair_in(const Bytes& bytes, int i) {
    return __byte_perm(bytes.words[i / 2], 0, i % 2 == 0 ? 0x4240 : 0x4341);
  }

  std::uint32_t pairs_[2 * kWords]{};
};

/// The unfinished weighted sums of each column.
template <int kSide, int kChannels>
class WeightedSums {
 public:
  LANE_FN void add(const Job& job, const Bytes* rows, int y) {
#pragma unroll
    for (int x = 0; x < kRun; ++x) {
      const float sample = sample_of(rows[y], x);
#pragma unroll
      for (int tap = kSide - 1; tap >= 0; --tap)
        columns_[tap][x] = fused(job.down[tap], sample, tap == 0 ? 0 : columns_[tap - 1][x]);
    }
  }

  [[nodiscard]] LANE_FN Bytes results(const Job& job, const Bytes& own) const {
    constexpr int kLead = kSide / 2 * kChannels;
    float wide[kRun + 2 * kLead];
    widen<kLead>(columns_[kSide - 1], wide);
    float sums[kRun]{};
#pragma unroll
    for (int i = 0; i < kSide * kRun; ++i) {
      float& sum = sums[i % kRun];
      sum = fused(job.across[i / kRun], wide[i % kRun + i / kRun * kChannels], sum);
    }
    const Finish<float>& finish = job.finish;
    if (finish.centre != 0) {
#pragma unroll
      for (int x = 0; x < kRun; ++x) {
        const float sample = sample_in<std::uint8_t>(own.words[x / 4], x % 4);
        sums[x] = fused(finish.centre, sample, sums[x]) + finish.bias;
      }
    }
    return finish.truncates ? pack(sums, [](float sum) { return __float2int_rz(sum); })
                            : pack(sums, [](float sum) { return __float2int_rn(sum); });
  }

 private:
  static LANE_FN float sample_of(const Bytes& bytes, int x) { return __uint_as_float(bytes[x]); }

  template <class Round>
  static LANE_FN Bytes pack(const float (&sums)[kRun], const Round& round) {
    Bytes bytes;
#pragma unroll
    for (int x = 0; x < kRun; x += 4) {
      bytes.words[x / 4] = saturate_bytes(round(sums[x]), round(sums[x + 1]), round(sums[x + 2]),
                                          round(sums[x + 3]));
    }
    return bytes;
  }

  float columns_[kSide][kRun]{};  // Those at index i have i + 1 taps.
};

template <template <int, int> class Sums, int kSide, int kChannels>
__global__ void __launch_bounds__(kWarps* kWarpSize)
    filter_chunks(const __grid_constant__ Job job) {
  const Stencil& stencil = job.stencil;
  const int x = blockIdx.x * kWarpWidth + (threadIdx.x - 1) * kRun;
  const int top = (block_row() * kWarps + threadIdx.y) * kRows;
  const bool has_results = threadIdx.x - 1 < kWarpSize - 2 && x < stencil.row_samples();
  const int count = has_results ? stencil.destination.height - top : 0;
  const ChunkColumn<kSide, kChannels> column(stencil, x);
  Bytes rows[kRows + kSide - 1]{};
  column.load(top, rows);

  std::byte* to = stencil.destination.row(top) + x;
  const bool keeps_alpha = kChannels == 4 && stencil.keep_channels != 0;
  Bytes old[kRows];
#pragma unroll
  for (int y = 0; y < kRows; ++y) {
    if (keeps_alpha && y < count) old[y].load(to + y * stencil.destination.stride);
  }
  Sums<kSide, kChannels> sums;
#pragma unroll
  for (int y = 1 - kSide; y < kRows; ++y) {
    sums.add(job, rows, y + kSide - 1);
    if (y < 0) continue;
    Bytes results = sums.results(job, rows[y + kSide / 2]);
#pragma unroll
    for (int i = 0; keeps_alpha && i < kWords; ++i)
      results.words[i] = __byte_perm(results.words[i], old[y].words[i], 0x7210);
    if (y < count) results.store(to);
    to += stencil.destination.stride;
  }
}

template <template <int, int> class Sums, int kSide>
void launch_chunks(const Job& job, Stream stream) {
  const Stencil& stencil = job.stencil;
  auto* kernel = stencil.channels == 1   ? filter_chunks<Sums, kSide, 1>
                 : stencil.channels == 3 ? filter_chunks<Sums, kSide, 3>
                                         : filter_chunks<Sums, kSide, 4>;
  launch(kernel,
         {grid_of(divide_up(stencil.row_samples(), kWarpWidth),
                  divide_up(stencil.destination.height, kWarps * kRows)),
          dim3(kWarpSize, kWarps)},
         stream, job);
}

bool suits_chunks(const Stencil& stencil) {
  const auto [width, height] = stencil.window;
  const int channels = stencil.channels;
  const int start = stencil.corner.x * channels + stencil.lead();
  return stencil.type == SampleType::u8 && width == height &&
         (width == 3 || width == kLongestSide) &&
         (channels == 1 || channels == 3 || channels == 4) && stencil.border != Border::constant &&
         (stencil.keep_channels == 0 || is_alpha_alone(stencil.keep_channels, channels)) &&
         has_aligned_rows(stencil) && start >= 0 &&
         start + stencil.row_samples() <= stencil.source_samples();
}

/// Whether the scales make no weight overflow, and no sum subnormal.
bool can_scale(double weight) {
  return weight == 0 || (std::abs(weight) >= 0x1p-60 && std::abs(weight) <= 0x1p20);
}

}  // namespace
}  // namespace pixact::gpu::stencils

bool pixact::filtering::try_byte_chunks_on_gpu(const Plan& plan, Stream stream) {
  using namespace gpu::stencils;
  const Stencil& stencil = plan.stencil;
  if (!suits_chunks(stencil)) return false;
  const bool is_tiny = stencil.window.width == 3;
  Job job{.stencil = stencil, .finish = plan.finish.as<float>()};
  if (const std::optional<int> bias = small_byte_box_bias(plan)) {
    // Exact, because the product's excess is below sum * area, and that is below 2^24.
    job.multiplier = divide_up(1 << 24, stencil.area());
    job.addend = *bias * job.multiplier;
    is_tiny ? launch_chunks<BoxSums, 3>(job, stream)
            : launch_chunks<BoxSums, kLongestSide>(job, stream);
    return true;
  }
  const bool has_lone_bias = plan.finish.bias != 0 && plan.finish.centre == 0;
  if (plan.across.empty() || plan.finish.divisor != 1 || has_lone_bias ||
      !std::ranges::all_of(plan.across, can_scale) || !std::ranges::all_of(plan.down, can_scale)) {
    return false;
  }
  for (int i = 0; i < stencil.window.width; ++i) {
    job.down[i] = static_cast<float>(plan.down[i]) * kFirstScale;
    job.across[i] = static_cast<float>(plan.across[i]) * kSecondScale;
  }
  is_tiny ? launch_chunks<WeightedSums, 3>(job, stream)
          : launch_chunks<WeightedSums, kLongestSide>(job, stream);
  return true;
}
