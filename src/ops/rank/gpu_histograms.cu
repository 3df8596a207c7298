// The medians of 8-bit keys on the GPU, at a cost that depends little on the window.
//
// A warp goes down a few columns of one channel, and each lane keeps a histogram. Those of the
// first lanes add up to the first window's. Each later lane's holds what its window has more or
// less than the one before, which is one column in and one out. A running sum across the warp so
// gives each lane its window's counts: first of the keys' high digits, and then of the low digits
// under each high digit that some median has.
#include <algorithm>

#include "core/cuda/warp_sum.cuh"
#include "ops/rank/gpu_padded.cuh"

namespace pixact::gpu::ranks {
namespace {

constexpr int kDigits = 16;
/// A word holds two counts. Borrows between them cancel in any sum that is a window's.
constexpr int kTallyWords = kDigits / 2;
constexpr int kHighTally = kDigits;  // After those of the low digits.
/// The lanes that share the first window. With fewer, their updates would collide more often.
constexpr int kFirstLanes = 8;
constexpr int kWarpResults = kWarpSize - kFirstLanes + 1;

class Histograms {
 public:
  using Words = unsigned[(kDigits + 1) * kTallyWords][kWarpSize];  // A bank for each lane.

  LANE_FN explicit Histograms(Words& words) : words_(words) {
    for (auto& word : words) word[threadIdx.x] = 0;
    __syncwarp();
  }

  LANE_FN void count(int lane, unsigned key, unsigned change) const {
    const unsigned high = key / kDigits;
    atomicAdd(&words_[key / 2][lane], change << key % 2 * 16);
    atomicAdd(&words_[kHighTally * kTallyWords + high / 2][lane], change << high % 2 * 16);
  }

  /// The key that has `rank` keys before it in this lane's window, if it `has_window`.
  [[nodiscard]] LANE_FN int key_at(int rank, bool has_window) const {
    __syncwarp();
    const Find high = find(kHighTally, rank);
    int key = 0;
    for (unsigned waiting = __ballot_sync(kAllLanes, has_window); waiting != 0;) {
      const int digit = __shfl_sync(kAllLanes, high.digit, __ffs(waiting) - 1);
      const Find low = find(digit, high.rank);
      if (digit == high.digit) key = digit * kDigits + low.digit;
      waiting &= __ballot_sync(kAllLanes, digit != high.digit);
    }
    __syncwarp();
    return key;
  }

 private:
  struct Find {
    int digit;
    int rank;  ///< Among the keys with that digit.
  };

  [[nodiscard]] LANE_FN Find find(int tally, int rank) const {
    unsigned pairs[kTallyWords];
#pragma unroll
    for (int i = 0; i < kTallyWords; ++i)
      pairs[i] = sum_through_lane(words_[tally * kTallyWords + i][threadIdx.x]);

    Find found{0, rank};
    const auto passes = [&](int count, int digits) {
      if (found.rank < count) return false;
      found = {found.digit + digits, found.rank - count};
      return true;
    };
#pragma unroll
    for (int half = kTallyWords / 2; half > 0; half /= 2) {
      unsigned sums = 0;
#pragma unroll
      for (int i = 0; i < half; ++i) sums += pairs[i];
      const bool is_upper = passes((sums & 0xffff) + (sums >> 16), 2 * half);
#pragma unroll
      for (int i = 0; i < half; ++i) pairs[i] = is_upper ? pairs[half + i] : pairs[i];
    }
    passes(pairs[0] & 0xffff, 1);
    return found;
  }

  Words& words_;
};

/// A block is a warp. It reads kLoads keys of the first window's row for each lane at a time.
template <int kLoads>
__global__ void __launch_bounds__(kWarpSize)
    slide_histograms(const __grid_constant__ Plan plan, Plane keys, int rows) {
  __shared__ Histograms::Words words;
  const Histograms histograms(words);
  const Stencil& stencil = plan.stencil;
  const int lane = threadIdx.x;
  const int channels = stencil.channels;
  const int first = blockIdx.x / channels * kWarpResults * channels + blockIdx.x % channels;
  const int own = (lane - kFirstLanes + 1) * channels;  // From the first window to this lane's.
  const bool has_window = own >= 0 && first + own < stencil.row_samples();
  const int width = stencil.window.width * channels;
  const int top = block_row() * rows;
  const int bottom = min(top + rows, stencil.destination.height);
  await_previous_kernel();
  if (top >= bottom || is_kept(stencil, first)) return;

  const auto change_row = [&](int y, int change) {
    const auto* row = reinterpret_cast<const std::uint8_t*>(keys.row(y)) + first;
    const bool has_columns = has_window && own > 0;
    const unsigned entering = has_columns ? row[own - channels + width] : 0;
    const unsigned leaving = has_columns ? row[own - channels] : 0;
#pragma unroll 1
    for (int x = lane * channels; x < width; x += kLoads * kWarpSize * channels) {
      const auto sample = [&](int i) { return x + i * kWarpSize * channels; };
      unsigned share[kLoads];
#pragma unroll
      for (int i = 0; i < kLoads; ++i) share[i] = sample(i) < width ? row[sample(i)] : 0;
#pragma unroll
      for (int i = 0; i < kLoads; ++i) {
        if (sample(i) < width) histograms.count(lane % kFirstLanes, share[i], change);
      }
    }
    if (entering == leaving) return;
    histograms.count(lane, entering, change);
    histograms.count(lane, leaving, -change);
  };
  for (int y = top - stencil.window.height + 1; y < bottom; ++y) {
    change_row(y + stencil.window.height - 1, 1);
    if (y < top) continue;
    const int median = histograms.key_at(plan.median_rank(), has_window);
    if (has_window) write_key<std::uint8_t>(stencil, plan.order, first + own, y, median);
    change_row(y, -1);
  }
}

/// Bands that fill the GPU a whole number of times, and are tall enough to repay their first
/// window.
int band_rows(const Stencil& stencil, int strips) {
  constexpr int kResidentWarps = 12;  // As an H100's shared memory allows.
  constexpr int kFewestRows = 4;
  const int height = stencil.destination.height;
  const int bands_at_once = std::max(1, kResidentWarps * current_device().multiprocessors / strips);
  const int waves = std::max(1, height / bands_at_once / std::max(32, 2 * stencil.window.height));
  return std::max(kFewestRows, divide_up(height, waves * bands_at_once));
}

}  // namespace

void medians_from_histograms(const Plan& plan, Stream stream) {
  const Stencil& stencil = plan.stencil;
  const KeyImage keys = padded_keys(plan, stream);
  const int strips = divide_up(stencil.destination.width, kWarpResults) * stencil.channels;
  const int rows = band_rows(stencil, strips);
  const int loads = divide_up(stencil.window.width, kWarpSize);
  launch(loads == 1   ? slide_histograms<1>
         : loads == 2 ? slide_histograms<2>
         : loads <= 4 ? slide_histograms<4>
                      : slide_histograms<8>,
         {grid_of(strips, divide_up(stencil.destination.height, rows)), kWarpSize}, stream, plan,
         keys.plane, rows);
}

}  // namespace pixact::gpu::ranks
