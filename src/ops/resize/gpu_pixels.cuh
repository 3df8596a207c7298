// Resizing with a thread for each column of pixels, which reads its windows straight from the
// source. With two taps that takes the fewest instructions, and it reads no unused column.
#pragma once

#include <bit>

#include "core/kept_alpha.h"
#include "core/lanes/words.cuh"
#include "ops/resize/gpu.h"
#include "ops/resize/gpu_passes.cuh"
#include "ops/resize/planes.h"

namespace pixact::gpu::resize_passes {

using resizing::PlaneShift;

/// A block's threads, and the pixels across its patch of the destination.
inline constexpr int kPatchWidth = 128;
inline constexpr int kMaxPatchRows = kWarpSize;

inline constexpr int kPatchesPerProcessor = 8;

/// The rows of a patch, a multiple of `granule`. Tall patches share the cost of the weights, and
/// fill whole waves of blocks. Where a pixel stands for many bytes of a source row they wait for
/// memory, which short ones hide better.
inline int patch_rows(Size destination, int channels, double source_bytes, int granule,
                      int images = 1) {
  constexpr int kShortPatch = 8;
  constexpr int kManyBytes = 9;
  const std::int64_t all_rows =
      std::int64_t{divide_up(destination.width, kPatchWidth)} * destination.height * images;
  std::int64_t rows = divide_up(all_rows, kPatchesPerProcessor * current_device().multiprocessors);
  if (channels > 1 && rows > kShortPatch) {
    rows = std::max<std::int64_t>(divide_up(rows, 2), kShortPatch);
  }
  const int most = source_bytes >= kManyBytes ? kShortPatch : kMaxPatchRows;
  return round_up<int>(std::min<std::int64_t>(rows, most), granule);
}

/// What a pixel's address must be a multiple of. Pixels whose size is a power of two move whole.
PIXACT_HOST_DEVICE constexpr int pixel_alignment(int sample_bytes, int channels) {
  return channels == 3 ? sample_bytes : std::min(sample_bytes * channels, int{kChunkBytes});
}

/// Calls `visit<kChannels>()` for one of the counts.
template <int... kCounts, class Visit>
LANE_FN void with_channels(int channels, const Visit& visit) {
  (void)((channels == kCounts && (visit.template operator()<kCounts>(), true)) || ...);
}

template <class T, int kChannels>
struct alignas(pixel_alignment(sizeof(T), kChannels)) Pixel {
  static constexpr bool kIsPacked = kChannels % 2 == 0 && sizeof(T) < 4;
  static constexpr int kPerUnit = kIsPacked ? std::min<int>(4 / sizeof(T), kChannels) : 1;
  using Unit = Bits<kPerUnit * sizeof(T)>;

  Unit units[kChannels / kPerUnit];

  static LANE_FN Pixel at(const std::byte* address) {
    return *reinterpret_cast<const Pixel*>(address);
  }

  static LANE_FN Pixel of(const RealFor<T> (&values)[kChannels]) {
    Pixel pixel;
#pragma unroll
    for (int c = 0; c < kChannels; c += kPerUnit) {
      Unit& unit = pixel.units[c / kPerUnit];
      if constexpr (kPerUnit == 1) {
        unit = to_sample<T>(values[c]);
      } else if constexpr (kPerUnit == 4) {
        unit = saturate_bytes(__float2int_rn(values[0]), __float2int_rn(values[1]),
                              __float2int_rn(values[2]), __float2int_rn(values[3]));
      } else {
        unit = __byte_perm(to_sample<T>(values[c]), to_sample<T>(values[c + 1]),
                           sizeof(T) == 1 ? 0x40 : 0x5410);
      }
    }
    return pixel;
  }

  LANE_FN void unpack(RealFor<T> (&samples)[kChannels]) const {
#pragma unroll
    for (int c = 0; c < kChannels; ++c) {
      if constexpr (kIsPacked) {
        samples[c] = real_in<T>(units[c / kPerUnit], c % kPerUnit);
      } else {
        samples[c] = real_of(std::bit_cast<T>(units[c]));
      }
    }
  }

  LANE_FN void take_alpha_of(const Pixel& other) {
    constexpr auto kColours = static_cast<Unit>((Unit{1} << 8 * sizeof(T) * (kPerUnit - 1)) - 1);
    constexpr int kLast = kChannels / kPerUnit - 1;
    units[kLast] = (units[kLast] & kColours) | (other.units[kLast] & ~kColours);
  }
};

/// A thread's column of a block's patch. Threads past the image repeat its last, and write nothing.
struct Column {
  int x;
  int top;
  int rows;
  bool is_inside;
  PlaneShift shift{};

  __device__ __forceinline__ Column(const Plane& destination, int across, int down, int patch_rows)
      : x(min(across * kPatchWidth + static_cast<int>(threadIdx.x), destination.width - 1)),
        top(down * patch_rows),
        rows(min(patch_rows, destination.height - top)),
        is_inside(across * kPatchWidth + static_cast<int>(threadIdx.x) < destination.width) {}

  /// Rows past the patch repeat its last.
  __device__ __forceinline__ int y_of(int row) const { return top + min(row, rows - 1); }

  /// Writes `make(row)` to each row, and makes kTogether rows before
  /// it stores one, so that their loads are in flight together.
  template <class T, int kChannels, int kTogether, class Make>
  __device__ __forceinline__ void fill(const Plan& plan, const Make& make) const {
    using Own = Pixel<T, kChannels>;
    const std::int64_t stride = plan.destination.stride;
    const bool keeps_alpha = is_alpha_alone(plan.keep_channels, kChannels);
    std::byte* to =
        settled(plan.destination.row(top) + shift.destination + std::int64_t{x} * sizeof(Own));
#pragma unroll 1
    for (int first = 0; first < rows; first += kTogether) {
      Own old[kTogether] = {};
      Own pixels[kTogether];
#pragma unroll
      for (int i = 0; i < kTogether; ++i) {
        if (keeps_alpha && is_inside && first + i < rows) old[i] = Own::at(to + i * stride);
        pixels[i] = make(first + i);
      }
#pragma unroll
      for (int i = 0; i < kTogether; ++i, to += stride) {
        if (keeps_alpha) pixels[i].take_alpha_of(old[i]);
        if (is_inside && (i == 0 || first + i < rows)) *reinterpret_cast<Own*>(to) = pixels[i];
      }
    }
  }
};

/// A window of two taps, by slot (math.inc).
template <class T>
struct alignas(16) TwoTaps {
  int places[2];  ///< Rows or columns of the source.
  RealFor<T> weights[2];
  RealFor<T> scale;
  RealFor<T> gain;
};

/// The filter is `linear` or `area`.
template <class T>
__device__ __forceinline__ TwoTaps<T> two_taps_of(Axis axis, int pixel) {
  using resizing::Filter;
  // Told so, the compiler drops the other filters and unrolls the loops.
  axis.filter = axis.filter == Filter::area ? Filter::area : Filter::linear;
  axis.taps = 2;
  const int first = resizing::first_tap(axis, pixel);
  RealFor<T> weights[2];
#pragma unroll
  for (int tap = 0; tap < 2; ++tap) {
    weights[tap] = resizing::weight_of<RealFor<T>>(axis, pixel, first + tap);
  }
  const int anchor = kAnchored<T> ? resizing::anchor_of(axis, pixel, first) : 0;
  // One addition rounds the same whether or not it passes through a double.
  const auto window = window_with(axis, first, anchor, weights[0] + weights[1]);
  return {
      {first + anchor, first + 1 - anchor},
      {weights[0] * kWeightFactor<T>, (anchor == 0 ? weights[1] : weights[0]) * kWeightFactor<T>},
      window.scale,
      window.gain};
}

PIXACT_HOST_DEVICE bool has_two_taps(const Plan& plan) {
  using resizing::Filter;
  return (plan.rows.filter == Filter::linear || plan.rows.filter == Filter::area) &&
         can_pad_taps(plan, 2) && plan.source.stride == static_cast<int>(plan.source.stride);
}

/// One instruction, where nvcc would take three.
LANE_FN const std::byte* down_by(const std::byte* top, int rows, int stride) {
  std::int64_t offset;
  asm("mul.wide.s32 %0, %1, %2;" : "=l"(offset) : "r"(rows), "r"(stride));
  return top + offset;
}

/// Two slots that are in registers.
template <class T, int kCount>
struct HeldSlots {
  const TwoTaps<T>& taps;
  RealFor<T> values[2][kCount];

  LANE_FN void load(int tap, RealFor<T> (&samples)[kCount]) const {
#pragma unroll
    for (int i = 0; i < kCount; ++i) samples[i] = values[tap + kFirstSummed<T>][i];
  }
  LANE_FN RealFor<T> weight(int tap, int /*sum*/) const {
    return taps.weights[tap + kFirstSummed<T>];
  }
};

/// `columns` are the addresses of the window's two columns in the source's first row.
template <class T, int kChannels>
LANE_FN Pixel<T, kChannels> blend_four(const std::byte* const (&columns)[2], int stride,
                                       const TwoTaps<T>& across, const TwoTaps<T> down) {
  using Own = Pixel<T, kChannels>;
  RealFor<T> anchors[kChannels];
  RealFor<T> sums[kChannels];
  HeldSlots<T, kChannels> kept{across};
#pragma unroll
  for (int side = 0; side < 2; ++side) {
    HeldSlots<T, kChannels> column{down};
    Own::at(down_by(columns[side], down.places[0], stride)).unpack(column.values[0]);
    Own::at(down_by(columns[side], down.places[1], stride)).unpack(column.values[1]);
    sum_slots<T, 2>(column, 2, anchors, sums);
#pragma unroll
    for (int c = 0; c < kChannels; ++c) {
      kept.values[side][c] = real_of_kept<T>(kept_of<T>(sums[c], anchors[c], down));
    }
  }
  sum_slots<T, 2>(kept, 2, anchors, sums);
#pragma unroll
  for (int c = 0; c < kChannels; ++c) sums[c] = result_of<T>(sums[c], anchors[c], across);
  return Own::of(sums);
}

/// The whole block calls this. It fills the rows' table, and returns the window of its column.
template <class T>
__device__ __forceinline__ TwoTaps<T> prepare_two_taps(const Plan& plan, const Column& column,
                                                       TwoTaps<T> (&rows)[kMaxPatchRows]) {
  if (threadIdx.x < kMaxPatchRows) {
    rows[threadIdx.x] = two_taps_of<T>(plan.rows, column.y_of(threadIdx.x));
  }
  const TwoTaps<T> across = two_taps_of<T>(plan.columns, column.x);
  __syncthreads();
  return across;
}

/// Narrow samples have too few bytes in flight. So each lane asks for the source of one row, and a
/// warp for about all that it reads. The tall patches of one channel take two rows a lane.
template <class T>
__device__ __forceinline__ void prefetch_two_taps(const Plan& plan, const Column& column,
                                                  const TwoTaps<T>& across,
                                                  const TwoTaps<T> (&rows)[kMaxPatchRows]) {
  if (sizeof(T) > 2 || (sizeof(T) == 1 && plan.channels != 3)) return;
  const std::byte* line = plan.source.data + column.shift.source +
                          std::int64_t{across.places[0]} * plan.channels * sizeof(T);
  const auto ask_for = [&](int row) {
    prefetch(down_by(line, rows[row].places[0], plan.source.stride));
    prefetch(down_by(line, rows[row].places[1], plan.source.stride));
  };
  const int row = threadIdx.x % kWarpSize % max(column.rows, 1);
  const int half = max(column.rows, 0) / 2;
  ask_for(row);
  if (sizeof(T) == 2 && plan.channels == 1) ask_for(row < half ? row + half : row - half);
}

/// The rows that a thread makes together, as far as its registers allow.
template <class T, int kChannels>
PIXACT_HOST_DEVICE constexpr int rows_together() {
  constexpr int kRegisters =
      kChannels == 3 ? 3 * sizeof(RealFor<T>) / 4 : divide_up<int>(sizeof(Pixel<T, kChannels>), 4);
  return kRegisters == 1 ? 4 : kRegisters <= 3 ? 2 : 1;
}

template <class T, int kChannels, int kTogether = rows_together<T, kChannels>()>
__device__ __forceinline__ void blend_two_taps(const Plan& plan, const Column& column,
                                               const TwoTaps<T>& across,
                                               const TwoTaps<T> (&rows)[kMaxPatchRows]) {
  constexpr int kBytes = sizeof(Pixel<T, kChannels>);
  const std::byte* const source = plan.source.data + column.shift.source;
  const std::byte* const first = settled(source + std::int64_t{across.places[0]} * kBytes);
  const std::byte* const columns[] = {
      first,
      kAnchored<T> ? settled(source + std::int64_t{across.places[1]} * kBytes) : first + kBytes};
  column.fill<T, kChannels, kTogether>(plan, [&](int row) {
    return blend_four<T, kChannels>(columns, plan.source.stride, across, rows[row]);
  });
}

}  // namespace pixact::gpu::resize_passes
