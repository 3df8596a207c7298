// How a GPU thread reads the taps of one pixel, and blends them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/cuda/tile_border.cuh"
#include "core/lanes/cuda.cuh"
#include "ops/warp/patch.h"

namespace pixact::gpu {

#include "ops/warp/math.inc"

/// What a kernel is compiled for.
template <class T_, int kChannels_, int kTaps_>
struct Format {
  using T = T_;
  using Real = warp::FractionFor<T, kTaps_>;
  using Filter = warp::Filter<Real, kTaps_>;
  static constexpr int kChannels = kChannels_;
  static constexpr int kTaps = kTaps_;
  static constexpr bool kInDouble = sizeof(Real) == 8;
  static constexpr int kPixelBytes = kChannels * sizeof(T);
  /// The most bytes of an aligned pixel that one instruction moves.
  static constexpr int kUnitBytes = kChannels == 3 ? sizeof(T) : std::min(kPixelBytes, 16);
};

/// Holds `kBytes` bytes, and moves in units of `kUnitBytes`.
template <int kBytes, int kUnitBytes>
struct Units {
  using Unit = std::conditional_t<kUnitBytes == 16, uint4, Bits<kUnitBytes>>;
  Unit units[kBytes / kUnitBytes];
};

template <class F>
struct Pixel {
  using Sample = Bits<sizeof(typename F::T)>;
  /// Each holds a sample in its low bits.
  Bits<sizeof(Sample) <= 4 && !F::kInDouble ? 4 : 8> channels[F::kChannels];

  static LANE_FN Pixel load(const std::byte* from) {
    Pixel pixel;
    LANE_UNROLL
    for (int c = 0; c < F::kChannels; ++c)
      pixel.channels[c] = reinterpret_cast<const Sample*>(from)[c];
    return pixel;
  }

  /// `to` is aligned to F::kUnitBytes.
  LANE_FN void store(std::byte* to) const {
    Sample samples[F::kChannels];
    LANE_UNROLL
    for (int c = 0; c < F::kChannels; ++c) samples[c] = channels[c];
    Units<F::kPixelBytes, F::kUnitBytes> units;
    std::memcpy(&units, samples, sizeof units);
    *reinterpret_cast<decltype(units)*>(to) = units;
  }

  /// A plan never keeps all of its channels.
  LANE_FN void store_except(ChannelSet keep_channels, std::byte* to) const {
    LANE_UNROLL
    for (int c = 0; c < F::kChannels; ++c) {
      if (F::kChannels == 1 || !has_channel(keep_channels, c))
        reinterpret_cast<Sample*>(to)[c] = channels[c];
    }
  }
};

/// A row of taps, sample by sample.
template <class F>
struct SampleRow {
  static constexpr int kExponent = 0;
  typename F::T samples[F::kTaps * F::kChannels];

  LANE_FN auto at(int tap, int channel) const { return samples[tap * F::kChannels + channel]; }
  LANE_FN auto sample(int tap, int channel) const { return to_real(at(tap, channel)); }
  LANE_FN BytePair pair(int channel) const {
    return {at(0, channel) + 256U * at(1, channel), false};
  }
};

/// A row of 8- or 16-bit taps, packed into words.
template <class F>
struct WordRow {
  static constexpr int kWords = divide_up(F::kTaps * F::kPixelBytes, 4);
  /// The low 24 bits of a float are linear in its value, so an unsigned sample that is placed at
  /// their top needs no conversion.
  static constexpr int kExponent =
      F::kTaps > 2 && std::is_unsigned_v<typename F::T> ? -125 - 8 * int{sizeof(typename F::T)} : 0;
  std::uint32_t words[kWords];

  LANE_FN float sample(int tap, int channel) const {
    const int byte = (tap * F::kChannels + channel) * sizeof(typename F::T);
    if constexpr (kExponent == 0) {
      return sample_in<typename F::T>(words[byte / 4], byte % 4);
    } else {
      const int selector =
          sizeof(typename F::T) == 1 ? 0x4044 + byte % 4 * 0x100 : 0x4104 + byte % 4 * 0x110;
      return __uint_as_float(__byte_perm(words[byte / 4], 0, selector));
    }
  }
  /// One shuffle serves two channels.
  LANE_FN BytePair pair(int channel) const {
    const int selector = 0x1100 + 0x1111 * (channel & ~1) + 0x1010 * F::kChannels;
    return {__byte_perm(words[0], words[kWords - 1], selector), channel % 2 == 1};
  }
};

/// The word that starts `offset % 4` bytes into two words.
LANE_FN std::uint32_t word_at(std::uint32_t offset, std::uint32_t low, std::uint32_t high) {
  std::uint32_t word;
  asm("prmt.b32.f4e %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(offset));
  return word;
}

/// A window whose taps are all in memory, global or shared, and aligned to kAlignment bytes.
///
/// Narrow samples are read as the aligned words that cover a row, where that takes fewer loads.
/// Those reach up to kMargin pixels past the window on both sides.
template <class F, class Stride, int kAlignment>
struct PlainWindow {
  static constexpr int kRowBytes = F::kTaps * F::kPixelBytes;
  static constexpr int kCoveringWords = divide_up(kRowBytes + 4 - std::min(kAlignment, 4), 4);
  static constexpr bool kByWords =
      F::kTaps > 1 && sizeof(typename F::T) < 4 && kCoveringWords < F::kTaps* F::kChannels;
  static constexpr int kMargin = kByWords && kAlignment < 4 ? divide_up(6, F::kPixelBytes) : 0;

  const std::byte* base;  ///< Aligned to a word, if kMargin is above 0.
  Stride first_tap;
  Stride stride;

  LANE_FN auto row(int r) const {
    const Stride offset = first_tap + r * stride;
    const std::byte* first = base + offset;
    std::conditional_t<kByWords, WordRow<F>, SampleRow<F>> row;
    if constexpr (kMargin > 0) {
      const auto* aligned = reinterpret_cast<const std::uint32_t*>(base + (offset & ~3));
      LANE_UNROLL
      for (int i = 0; i < WordRow<F>::kWords; ++i) {
        row.words[i] = word_at(offset, aligned[i], i + 1 < kCoveringWords ? aligned[i + 1] : 0);
      }
    } else if constexpr (kAlignment > sizeof(typename F::T)) {
      const auto units = *reinterpret_cast<const Units<kRowBytes, kAlignment>*>(first);
      std::memcpy(&row, &units, kRowBytes);
    } else {
      LANE_UNROLL
      for (int i = 0; i < F::kTaps * F::kChannels; ++i) {
        if constexpr (!kByWords) row.samples[i] = reinterpret_cast<const typename F::T*>(first)[i];
      }
    }
    return row;
  }
};

/// A window that may reach outside the source.
template <class F>
class BorderWindow {
  using T = typename F::T;

 public:
  LANE_FN BorderWindow(const warp::Plan& plan, Point first_tap) : plan_(plan) {
    LANE_UNROLL
    for (int k = 0; k < F::kTaps; ++k) {
      columns_[k] = quick_border_index(first_tap.x + k, plan.source.width, plan.border);
      rows_[k] = quick_border_index(first_tap.y + k, plan.source.height, plan.border);
    }
  }

  LANE_FN SampleRow<F> row(int r) const {
    SampleRow<F> row;
    const std::byte* pixels = plan_.source.row(rows_[r]);
    LANE_UNROLL
    for (int k = 0; k < F::kTaps; ++k) {
      const auto* tap =
          reinterpret_cast<const T*>(pixels + std::int64_t{columns_[k]} * plan_.pixel_step);
      const bool is_fill = (rows_[r] | columns_[k]) == kFillIndex;
      LANE_UNROLL
      for (int c = 0; c < F::kChannels; ++c) {
        T& sample = row.samples[k * F::kChannels + c];
        sample = reinterpret_cast<const T*>(plan_.fill)[c];
        if (!is_fill) sample = tap[c];
      }
    }
    return row;
  }

 private:
  const warp::Plan& plan_;
  int columns_[F::kTaps];
  int rows_[F::kTaps];
};

template <class F, class Window>
LANE_FN Pixel<F> sample_window(const typename F::Filter& filter, const Window& window,
                               typename F::Real fraction_x, typename F::Real fraction_y) {
  Pixel<F> pixel;
  if constexpr (F::kTaps == 1) {
    const auto row = window.row(0);
    LANE_UNROLL
    for (int c = 0; c < F::kChannels; ++c) pixel.channels[c] = row.at(0, c);
  } else {
    interpolate<typename F::T, F::kTaps>(filter, window, fraction_x, fraction_y, pixel.channels);
  }
  return pixel;
}

/// How many pixels a thread keeps in flight, at about `samples` loaded samples in all.
template <class F>
constexpr int pixels_at_once(unsigned samples, int most) {
  return std::clamp<int>(std::bit_floor(samples / (F::kTaps * F::kTaps * F::kChannels)), 1, most);
}

}  // namespace pixact::gpu
