// The two passes of a resize on the GPU, for a warp and for a thread.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/cuda/launch.cuh"
#include "core/cuda/prefetch.cuh"
#include "core/cuda/settled.cuh"
#include "core/cuda/tile.cuh"
#include "core/lanes/cuda.cuh"
#include "ops/resize/plan.h"

#define RESIZE_PRAGMA(text) _Pragma(#text)
#define RESIZE_UNROLL(count) RESIZE_PRAGMA(unroll count)

namespace pixact::gpu::resize_passes {

#include "ops/resize/math.inc"

using resizing::Axis;
using resizing::Plan;
using resizing::Window;

/// A sample between the passes.
template <class T>
using Kept = std::conditional_t<kAnchored<T>, RealFor<T>, std::uint16_t>;

/// The types that have code of their own for short filters and for unaligned rows.
template <class T>
inline constexpr bool kIsTuned = std::is_same_v<RealFor<T>, float>;

/// The samples of a row that a warp blends at once: a strip.
inline constexpr int kStripBytes = 1024;
template <class T>
inline constexpr int kStripSamples = kStripBytes / sizeof(Kept<T>);

// u8 samples and their kept values are not converted. Their bits are read as subnormal floats,
// which are 2^-149 times the integer and cost the GPU nothing. Powers of two in the weights and the
// scales make up for that, so every rounding is the CPU's.
template <class T>
inline constexpr RealFor<T> kWeightFactor = kAnchored<T> ? 1 : 0x1p100F;
template <class T>
inline constexpr RealFor<T> kRowScaleFactor = kAnchored<T> ? 1 : 0x1p49F;
template <class T>
inline constexpr RealFor<T> kColumnScaleFactor = kAnchored<T> ? 1 : 0x1p42F;

/// Taps as the slots of math.inc.
template <class T, class Taps>
struct Slotted {
  static constexpr int kUnroll = Taps::kUnroll;

  const Taps& taps;
  int anchor;

  LANE_FN void load(int slot, auto& samples) const { taps.load(tap_of(slot), samples); }
  LANE_FN RealFor<T> weight(int slot, int sum) const { return taps.weight(tap_of(slot), sum); }
  LANE_FN int tap_of(int slot) const { return tap_in<T>(slot + kFirstSummed<T>, anchor); }
};

/// Loads the anchors and sums the taps. A short sum skips the anchor, which has no weight.
template <class T, int kTaps, int kCount, class Taps>
LANE_FN void sum_window(const Taps& taps, int count, int anchor, RealFor<T> (&anchors)[kCount],
                        RealFor<T> (&sums)[kCount]) {
  if constexpr (kAnchored<T> && kTaps > 0) {
    sum_slots<T, kTaps>(Slotted<T, Taps>{taps, anchor}, count, anchors, sums);
  } else {
    if (kAnchored<T>) taps.load(anchor, anchors);
    sum_taps<T, kTaps>(taps, count, anchors, sums);
  }
}

template <class T>
LANE_FN RealFor<T> real_of(T sample) {
  if constexpr (kAnchored<T>) {
    return to_real(sample);
  } else {
    return __uint_as_float(sample);
  }
}

/// One of the samples in a word.
template <class T>
LANE_FN float real_in(std::uint32_t word, int index) {
  if constexpr (kAnchored<T>) {
    return sample_in<T>(word, index * sizeof(T));
  } else {
    return __uint_as_float(__byte_perm(word, 0, 0x4440 + index));
  }
}

/// What the first pass keeps of a sum.
template <class T>
LANE_FN Kept<T> kept_of(RealFor<T> sum, RealFor<T> anchor, const auto& window) {
  const auto value = finish_rows<T>(sum, anchor, window.scale * kRowScaleFactor<T>, window.gain);
  if constexpr (kAnchored<T>) {
    return value;
  } else {
    return static_cast<std::uint16_t>(bits_of(value));
  }
}

template <class T>
LANE_FN RealFor<T> real_of_kept(Kept<T> kept) {
  if constexpr (kAnchored<T>) {
    return kept;
  } else {
    return __uint_as_float(kept);
  }
}

/// What the second pass makes of a sum, before it is rounded to a sample.
template <class T>
LANE_FN RealFor<T> result_of(RealFor<T> sum, RealFor<T> anchor, const auto& window) {
  return finish_columns<T>(sum, anchor, window.scale * kColumnScaleFactor<T>, window.gain);
}

/// `saturate_to`, which for 8- and 16-bit integers is a single instruction.
template <class T>
LANE_FN Words<RealFor<T>> to_sample(RealFor<T> value) {
  if constexpr (std::is_same_v<T, std::uint8_t>) {
    std::uint32_t sample;
    asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(sample) : "f"(value));
    return sample;
  } else if constexpr (std::is_same_v<T, std::uint16_t>) {
    std::uint32_t sample;
    asm("cvt.rni.sat.u16.f32 %0, %1;" : "=r"(sample) : "f"(value));
    return sample;
  } else if constexpr (std::is_same_v<T, std::int16_t>) {
    std::uint32_t sample;
    asm("cvt.rni.sat.s16.f32 %0, %1;" : "=r"(sample) : "f"(value));
    return sample;
  } else {
    return saturate_to<T>(value);
  }
}

template <class T>
struct Weights {
  RealFor<T>* data;
  int step = 1;

  /// Writes those of a pixel's weights whose taps are `first_tap` and then every `every`.
  __device__ __forceinline__ void write(const Axis& axis, int pixel, int first, int first_tap,
                                        int every) const {
#pragma unroll 1
    for (int tap = first_tap; tap < axis.taps; tap += every) {
      data[std::int64_t{tap} * step] =
          resizing::weight_of<RealFor<T>>(axis, pixel, first + tap) * kWeightFactor<T>;
    }
  }
  __device__ __forceinline__ Window<RealFor<T>> close(const Axis& axis, int pixel,
                                                      int first) const {
    return resizing::close_window(axis, pixel, first, kAnchored<T>, data, step, kWeightFactor<T>);
  }
};

/// The widest load of a strip: a word of small samples, and a chunk of others.
template <class T>
inline constexpr int kUnitBytes = sizeof(T) < 4 ? 4 : kChunkBytes;

template <class T, int kCount>
struct alignas(kCount * sizeof(T)) Several {
  T samples[kCount];
};

/// How a warp reads a strip: a lane loads every 32nd unit.
enum class Reads {
  whole,    ///< It is made of aligned units in every row.
  shifted,  ///< It is not, but the rows hold all of the aligned words that it touches.
  samples,  ///< It lies at an edge of the image, which may be narrower than a strip.
};

/// The taps of the first pass. kLoads is about how many words or samples a lane may have in flight.
template <class T, Reads kReads, int kLoads>
struct RowTaps {
  static constexpr bool kInWords = kReads != Reads::samples && sizeof(T) < 4;
  using Unit =
      std::conditional_t<kInWords, std::uint32_t,
                         Several<T, kReads == Reads::whole ? kUnitBytes<T> / sizeof(T) : 1>>;
  static constexpr int kPerUnit = sizeof(Unit) / sizeof(T);
  static constexpr int kCount = kStripSamples<T> / kWarpSize;
  static constexpr int kUnits = kCount / kPerUnit;
  static constexpr int kUnroll = std::max(kLoads / (kInWords ? kUnits : kCount), 1);

  const std::byte* top;  // The lane's first unit.
  std::int64_t stride;
  int last;  // From there to the last sample of a row.
  const RealFor<T>* weights;

  LANE_FN bool holds(int unit) const {
    return kReads != Reads::samples || unit * kWarpSize <= last;
  }

  LANE_FN Unit unit_at(const std::byte* first, int index) const {
    if constexpr (kReads == Reads::shifted && kInWords) {
      const int shift = misalignment(first) % 4;
      const Unit* words = reinterpret_cast<const Unit*>(first - shift) + index * kWarpSize;
      return __funnelshift_r(words[0], words[1], 8 * shift);
    } else {
      return holds(index) ? reinterpret_cast<const Unit*>(first)[index * kWarpSize] : Unit{};
    }
  }

  LANE_FN void load(int tap, RealFor<T> (&samples)[kCount]) const {
#pragma unroll
    for (int i = 0; i < kUnits; ++i) {
      const Unit unit = unit_at(top + tap * stride, i);
#pragma unroll
      for (int j = 0; j < kPerUnit; ++j) samples[i * kPerUnit + j] = sample_of(unit, j);
    }
  }
  LANE_FN RealFor<T> weight(int tap, int /*sample*/) const { return weights[tap]; }

  static LANE_FN RealFor<T> sample_of(Unit unit, int index) {
    if constexpr (kInWords) {
      return real_in<T>(unit, index);
    } else {
      return real_of(unit.samples[index]);
    }
  }
};

/// The samples of the source's rows that a warp blends.
struct Strip {
  std::int64_t first;
  int samples;
  Reads reads;
};

/// The strip that starts at a sample, or as little before it as keeps it inside the image.
template <class T>
__device__ __forceinline__ Strip strip_from(const Plan& plan, std::int64_t first) {
  constexpr int kWordSamples = divide_up<int>(4, sizeof(T));
  const std::int64_t last = std::int64_t{plan.source.width} * plan.channels - kStripSamples<T>;
  if (last < 0) return {0, plan.source.width * plan.channels, Reads::samples};
  first = min(first, last);
  const bool is_aligned =
      (misalignment(plan.source.data + first * sizeof(T)) | plan.source.stride) % kUnitBytes<T> ==
      0;
  const bool is_inside = sizeof(T) >= 4 || (first >= kWordSamples && first + kWordSamples <= last);
  return {first, kStripSamples<T>,
          is_aligned  ? Reads::whole
          : is_inside ? Reads::shifted
                      : Reads::samples};
}

/// Asks for `rows` rows of a strip.
template <class T>
__device__ __forceinline__ void prefetch_strip(const Plan& plan, const Strip& strip, int top,
                                               int rows) {
  constexpr int kLineBytes = 128;
  constexpr int kLines = kStripSamples<T> * sizeof(T) / kLineBytes;
  const unsigned lane = threadIdx.x % kWarpSize;
  const int x = lane % kLines * kLineBytes + kLineBytes / 2;
  if (x >= strip.samples * static_cast<int>(sizeof(T))) return;
  int y = top + lane / kLines;
  const std::byte* line = plan.source.row(y) + strip.first * sizeof(T) + x;
#pragma unroll 1
  for (const int end = min(top + rows, plan.source.height); y < end; y += kWarpSize / kLines) {
    prefetch(line);
    line += kWarpSize / kLines * plan.source.stride;
  }
}

template <class T, Reads kReads, int kTaps>
__device__ __forceinline__ void blend_row(const Plan& plan, const Strip& strip,
                                          const Window<RealFor<T>> window,
                                          const RealFor<T>* weights, Kept<T>* kept) {
  using Real = RealFor<T>;
  using Taps = RowTaps<T, kReads, kTaps == kManyTaps ? 32 : 16>;
  const int lane = threadIdx.x % kWarpSize;
  const Taps taps{
      plan.source.row(window.first) + strip.first * sizeof(T) + lane * sizeof(typename Taps::Unit),
      plan.source.stride, strip.samples - 1 - lane, weights};
  Real anchors[Taps::kCount] = {};
  Real sums[Taps::kCount];
  sum_window<T, kTaps>(taps, plan.rows.taps, window.anchor, anchors, sums);

  using Piece = Several<Kept<T>, Taps::kPerUnit>;
#pragma unroll
  for (int i = 0; i < Taps::kUnits; ++i) {
    Piece piece;
#pragma unroll
    for (int j = 0; j < Taps::kPerUnit; ++j) {
      const int at = i * Taps::kPerUnit + j;
      piece.samples[j] = kept_of<T>(sums[at], anchors[at], window);
    }
    if (taps.holds(i)) reinterpret_cast<Piece*>(kept)[i * kWarpSize + lane] = piece;
  }
}

/// A warp blends the source's rows into kRows rows of a strip, kStripBytes apart. The weights of
/// those rows are `pitch` apart.
template <class T, int kTaps, int kRows>
__device__ __forceinline__ void blend_rows(const Plan& plan, const Strip& strip,
                                           const Window<RealFor<T>>* windows,
                                           const RealFor<T>* weights, int pitch, Kept<T>* kept) {
  const auto blend_each = [&]<Reads kReads>() {
    // Two taps are too few loads to hide the wait for them, so those rows are blended together.
    constexpr int kTogether = kTaps != 2                 ? 1
                              : kReads == Reads::whole   ? kRows
                              : kReads == Reads::shifted ? kRows / 2
                                                         : 1;
#pragma unroll 1
    for (int first = 0; first < kRows; first += kTogether) {
      Window<RealFor<T>> own[kTogether];
#pragma unroll
      for (int i = 0; i < kTogether; ++i) own[i] = windows[first + i];
#pragma unroll
      for (int i = 0; i < kTogether; ++i) {
        blend_row<T, kReads, kTaps>(plan, strip, own[i], weights + (first + i) * pitch,
                                    kept + (first + i) * kStripSamples<T>);
      }
    }
  };
  if (strip.reads == Reads::whole) return blend_each.template operator()<Reads::whole>();
  if constexpr (kIsTuned<T>) {
    if (strip.reads == Reads::shifted) return blend_each.template operator()<Reads::shifted>();
  }
  blend_each.template operator()<Reads::samples>();
}

/// The taps of the second pass, in kRows rows that are kStripBytes apart.
template <class T, int kRows>
struct ColumnTaps {
  static constexpr int kUnroll = kRows == 1 ? 16 : 2;

  const Kept<T>* first;
  int channels;
  Weights<T> weights;

  LANE_FN void load(int tap, RealFor<T> (&samples)[kRows]) const {
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      samples[row] = real_of_kept<T>(first[tap * channels + row * kStripSamples<T>]);
    }
  }
  LANE_FN RealFor<T> weight(int tap, int /*row*/) const {
    return weights.data[std::int64_t{tap} * weights.step];
  }
};

/// A thread makes sample `x` of each of kRows runs of the destination.
template <class T, int kTaps, int kRows>
__device__ __forceinline__ void blend_columns(const Plan& plan, const ColumnTaps<T, kRows>& taps,
                                              const Window<RealFor<T>> window,
                                              std::byte* const (&runs)[kRows], int x, bool writes) {
  RealFor<T> anchors[kRows] = {};
  RealFor<T> sums[kRows];
  sum_window<T, kTaps>(taps, plan.columns.taps, window.anchor, anchors, sums);
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    const auto sample = to_sample<T>(result_of<T>(sums[row], anchors[row], window));
    if (writes) reinterpret_cast<Bits<sizeof(T)>*>(runs[row])[x] = sample;
  }
}

}  // namespace pixact::gpu::resize_passes
