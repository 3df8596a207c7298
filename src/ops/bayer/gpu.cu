// Demosaicing on the GPU. A lane takes 8 bytes of a pair of rows, and reads the samples around them
// through the cache. Its warp sends the results out through shared memory.
#include <limits>

#include "core/cuda/prefetch.cuh"
#include "core/cuda/segment.cuh"
#include "core/lanes/words.cuh"
#include "ops/bayer/gpu_twins.cuh"
#include "ops/bayer/plan.h"

namespace pixact::gpu {
namespace {

#include "ops/bayer/math.inc"

using bayer::kRadius;
using bayer::kWindowRows;
using bayer::Plan;

constexpr int kWarps = 4;
constexpr int kLaneBytes = 8;
constexpr int kSegmentBytes = kWarpSize * kLaneBytes;
constexpr int kResultBytes = 4 * kSegmentBytes + kSegmentSlack;  // A row of four channels.

template <class T>
inline constexpr int kLanePixels = kLaneBytes / sizeof(T);
template <class T>
using Wide = std::conditional_t<sizeof(T) == 4, std::int64_t, int>;

/// Right for an index within kRadius of the image, and in range for any.
LANE_FN unsigned mirrored(int index, int size) {
  const int last = size - 1;
  return min(abs(last - abs(last - abs(index))), last);
}

/// The samples around a lane's quads.
template <class T>
struct Window {
  static constexpr int kWords = (kLanePixels<T> + 2 * kRadius) * sizeof(T) / 4;
  std::uint32_t words[kWindowRows][kWords];

  /// (x, y) is the first quad's top-left sample.
  LANE_FN Window(const ConstPlane& source, int x, int y) {
    constexpr int kOverread = 4 / sizeof(T) - 1;  // In samples.
    const std::byte* own = source.row(y - kRadius) + x * sizeof(T);
    const int after = source.width - x - kLanePixels<T>;
    const bool has_rows = y >= kRadius && y + 2 + kRadius <= source.height;
    if constexpr (sizeof(T) == 1) {
      const bool is_aligned = (misalignment(own) | source.stride) % kLaneBytes == 0;
      if (has_rows && is_aligned && (x == 0 || x >= 4) && (after == 0 || after >= 4)) {
        read_aligned(own, source.stride, x == 0, after == 0);
        return;
      }
    }
    if (has_rows && min(x, after) >= kRadius + kOverread) {
      read_shifted(own - kRadius * sizeof(T), source.stride);
    } else {
      read_mirrored(source, x, y);
    }
  }

  /// For bytes. At an edge of the image, the lane's own samples are mirrored.
  LANE_FN void read_aligned(const std::byte* own, std::int64_t stride, bool is_first,
                            bool is_last) {
    LANE_UNROLL
    for (int row = 0; row < kWindowRows; ++row, own += stride) {
      const auto* from = reinterpret_cast<const std::uint32_t*>(own);
      const uint2 middle = *reinterpret_cast<const uint2*>(own);
      words[row][0] = __byte_perm(is_first ? 0 : from[-1], middle.x, is_first ? 0x5456 : 0x5432);
      words[row][1] = __byte_perm(middle.x, middle.y, 0x5432);
      words[row][2] = __byte_perm(middle.y, is_last ? 0 : from[2], is_last ? 0x1232 : 0x5432);
    }
  }

  LANE_FN void read_shifted(const std::byte* first, std::int64_t stride) {
    LANE_UNROLL
    for (int row = 0; row < kWindowRows; ++row, first += stride) {
      const int shift = sizeof(T) == 4 ? 0 : misalignment(first) % 4;
      const auto* from = reinterpret_cast<const std::uint32_t*>(first - shift);
      const std::uint32_t last = from[shift == 0 ? kWords - 1 : kWords];
      LANE_UNROLL
      for (int i = 0; i < kWords; ++i) {
        words[row][i] = __funnelshift_r(from[i], i + 1 < kWords ? from[i + 1] : last, 8 * shift);
      }
    }
  }

  LANE_FN void read_mirrored(const ConstPlane& source, int x, int y) {
    LANE_UNROLL
    for (int row = 0; row < kWindowRows; ++row) {
      const auto* samples =
          reinterpret_cast<const T*>(source.row(mirrored(y + row - kRadius, source.height)));
      LANE_UNROLL
      for (int i = 0; i < kLanePixels<T> + 2 * kRadius; ++i) {
        const int byte = i * sizeof(T);
        const std::uint32_t sample = samples[mirrored(x + i - kRadius, source.width)];
        words[row][byte / 4] =
            (byte % 4 == 0 ? 0 : words[row][byte / 4]) + (sample << byte % 4 * 8);
      }
    }
  }

  LANE_FN Wide<T> at(int x, int y) const {
    const int byte = (x + kRadius) * sizeof(T);
    const std::uint32_t word = words[y + kRadius][byte / 4];
    if constexpr (sizeof(T) == 4) return word;
    return __byte_perm(word, 0, sizeof(T) == 1 ? 0x4440 + byte % 4 : 0x4410 + 0x11 * (byte % 4));
  }
};

/// A window of bytes that gives each sample with the one two to its right.
struct TwinWindow {
  const Window<std::uint8_t>& window;

  LANE_FN Twins at(int x, int y) const {
    const int byte = x + kRadius;
    const std::uint32_t* words = window.words[y + kRadius] + byte / 4;
    const std::uint32_t word = byte % 4 < 2 ? words[0] : __funnelshift_r(words[0], words[1], 16);
    return Twins::from_bits(__byte_perm(word, 0, byte % 2 == 0 ? 0x4240 : 0x4341));
  }
};

/// Each two of `pixels` make four.
template <class T, int kChannels, bool kSwaps>
LANE_FN void stage_pixels(const Twins (&pixels)[kLanePixels<T> / 2][3], T alpha,
                          std::byte* segment) {
  const auto sample = [&](int index) {
    const int c = index % kChannels;
    return (c == 3 ? Twins(alpha) : pixels[index / kChannels][kSwaps ? 2 - c : c]).bits;
  };
  const auto two_samples = [&](int first, int index) {
    const int at = 2 * (first + index % kChannels);
    return __byte_perm(sample(at), sample(at + 1), 0x6240);
  };
  WordRun<kLaneBytes * kChannels> run;
  LANE_UNROLL
  for (int i = 0; i < 2 * kChannels; ++i) {
    const int first = i / kChannels * kChannels;
    const int half = 2 * (i - first);
    run.words[i] =
        __byte_perm(two_samples(first, half), two_samples(first, half + 1),
                    (half < kChannels ? 0x10 : 0x32) | (half + 1 < kChannels ? 0x5400 : 0x7600));
  }
  reinterpret_cast<decltype(run)*>(segment)[warp_lane()] = run;
}

template <class T, int kChannels, bool kSwaps>
LANE_FN void stage_pixels(const Wide<T> (&pixels)[kLanePixels<T>][3], T alpha, std::byte* segment) {
  const auto sample = [&](int index) -> Wide<T> {
    const int c = index % kChannels;
    return c == 3 ? alpha : pixels[index / kChannels][kSwaps ? 2 - c : c];
  };
  WordRun<kLaneBytes * kChannels> run;
  LANE_UNROLL
  for (int i = 0; i < kLaneBytes * kChannels / 4; ++i) {
    if constexpr (sizeof(T) == 1) {
      run.words[i] =
          saturate_bytes(sample(4 * i), sample(4 * i + 1), sample(4 * i + 2), sample(4 * i + 3));
    } else if constexpr (sizeof(T) == 2) {
      run.words[i] = join_halves(sample(2 * i), sample(2 * i + 1));
    } else {
      run.words[i] = sample(i);
    }
  }
  reinterpret_cast<decltype(run)*>(segment)[warp_lane()] = run;
}

template <class T, class Pixels>
LANE_FN void stage_row(const Plan& plan, const Pixels& pixels, std::byte* segment) {
  if (plan.channels == 3) {
    if (plan.swaps) return stage_pixels<T, 3, true>(pixels, 0, segment);
    return stage_pixels<T, 3, false>(pixels, 0, segment);
  }
  if (plan.swaps) return stage_pixels<T, 4, true>(pixels, plan.alpha, segment);
  stage_pixels<T, 4, false>(pixels, plan.alpha, segment);
}

template <class T, DemosaicMethod kMethod, int kRow>
LANE_FN void convert_row(const Plan& plan, const Window<T>& window, std::byte* segment) {
  if constexpr (sizeof(T) == 1 && kMethod != DemosaicMethod::malvar) {
    Twins pixels[kLanePixels<T> / 2][3];
    LANE_UNROLL
    for (int i = 0; i < kLanePixels<T> / 2; i += 2) {
      demosaic_pair<kMethod, kRow>(TwinWindow{window}, 2 * i, plan.truncates, pixels[i],
                                   pixels[i + 1]);
    }
    stage_row<T>(plan, pixels, segment);
  } else {
    Wide<T> pixels[kLanePixels<T>][3];
    LANE_UNROLL
    for (int x = 0; x < kLanePixels<T>; x += 2) {
      demosaic_pair<kMethod, kRow>(window, x, plan.truncates, pixels[x], pixels[x + 1]);
    }
    if constexpr (kMethod == DemosaicMethod::malvar && sizeof(T) > 1) {  // Packing bytes saturates.
      LANE_UNROLL
      for (int i = 0; i < 3 * kLanePixels<T>; ++i) {
        pixels[i / 3][i % 3] =
            clamp_integer(pixels[i / 3][i % 3], 0, std::numeric_limits<T>::max());
      }
    }
    stage_row<T>(plan, pixels, segment);
  }
}

/// Asks for a warp's segment of two rows, counted in the destination.
template <class T>
LANE_FN void prefetch_rows(const Plan& plan, int x, int y) {
  const int column = x + warp_lane() / 2 * 2 * kLanePixels<T>;
  const int row = y + warp_lane() % 2;
  if (column < plan.destination.width && row >= 0 && row < plan.destination.height) {
    prefetch(plan.source.row(plan.origin.y + row) + (plan.origin.x + column) * sizeof(T));
  }
}

template <class T, DemosaicMethod kMethod>
LANE_FN void convert_rows(const Plan& plan, const Window<T>& window,
                          std::byte (&results)[2][kResultBytes]) {
  convert_row<T, kMethod, 0>(plan, window, results[0]);
  convert_row<T, kMethod, 1>(plan, window, results[1]);
}

/// `wave_rows` is about how many rows the GPU works on at once. A warp asks for those a wave ahead.
template <class T>
__global__ void __launch_bounds__(kWarps* kWarpSize)
    demosaic_rows(const __grid_constant__ Plan plan, int wave_rows) {
  __shared__ alignas(kChunkBytes) std::byte results[kWarps][2][kResultBytes];
  constexpr int kSegmentWidth = kSegmentBytes / sizeof(T);
  const int warp = uniform_warp();
  const int x = blockIdx.x * kSegmentWidth;
  const int y = plan.first_row + 2 * (block_row() * kWarps + warp);
  const int width = min(kSegmentWidth, plan.destination.width - x);
  if (y < wave_rows) prefetch_rows<T>(plan, x, y);
  prefetch_rows<T>(plan, x, y + wave_rows);
  await_previous_kernel();
  if (y >= plan.destination.height) return;

  if (const int own = warp_lane() * kLanePixels<T>; own < width) {
    using enum DemosaicMethod;
    const Window<T> window(plan.source, plan.origin.x + x + own, plan.origin.y + y);
    if (plan.method == malvar) {
      convert_rows<T, malvar>(plan, window, results[warp]);
    } else if (plan.method == bilinear) {
      convert_rows<T, bilinear>(plan, window, results[warp]);
    } else {
      convert_rows<T, directional>(plan, window, results[warp]);
    }
  }
  __syncwarp();
  const int pixel_bytes = plan.channels * sizeof(T);
  std::byte* global = plan.destination.row(y) + std::int64_t{x} * pixel_bytes;
  if (y >= 0) store_segment(results[warp][0], width * pixel_bytes, global);
  if (y + 1 < plan.destination.height) {
    store_segment(results[warp][1], width * pixel_bytes, global + plan.destination.stride);
  }
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::bayer {

void run_on_gpu(const Plan& plan, Stream stream) {
  using namespace gpu;
  const dim3 grid =
      grid_of(divide_up(plan.destination.width * sample_bytes(plan.type), kSegmentBytes),
              divide_up(plan.destination.height - plan.first_row, 2 * kWarps));
  constexpr int kResidentWarps = 32;
  const int wave_rows =
      2 * divide_up<int>(kResidentWarps * current_device().multiprocessors, grid.x);
  visit_samples(plan.type, [&]<class T>() {
    launch(demosaic_rows<T>, {grid, kWarps * kWarpSize}, stream, plan, wave_rows);
  });
}

}  // namespace pixact::bayer
