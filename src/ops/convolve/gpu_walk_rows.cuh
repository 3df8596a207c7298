// How a walk reads its rows, and writes its results.
#pragma once

#include <bit>

#include "ops/convolve/gpu_walk.cuh"
#include "ops/filter/gpu_band_writer.cuh"

namespace pixact::gpu::walks {

/// The address `count` steps on, in one instruction. The compiler splits a `mad.wide` into three.
LANE_FN const std::byte* advanced(const std::byte* first, unsigned count, unsigned step) {
  const std::byte* address;
  asm("{ .reg .u32 low, high; mov.b64 {low, high}, %3; mad.lo.cc.u32 low, %1, %2, low;"
      "madc.hi.u32 high, %1, %2, high; mov.b64 %0, {low, high}; }"
      : "=l"(address)
      : "r"(count), "r"(step), "l"(first));
  __builtin_assume(__isGlobal(address));
  return address;
}

/// Reads the rows of one sample's window, with any channels and alignment, borders included.
template <class T, int kWidth>
class SampleReader {
 public:
  static constexpr int kRun = 1;
  static constexpr int kSpacing = 1;
  static constexpr int kCount = kWidth;

  struct Row {
    std::conditional_t<kIsFloat<T>, T, int> samples[kWidth];

    LANE_FN RealFor<T> operator[](int i) const {
      if constexpr (kIsFloat<T>) {
        return to_real(samples[i]);
      } else {
        return static_cast<RealFor<T>>(samples[i]);
      }
    }
  };

  /// `sample` counts in a row of the destination.
  LANE_FN SampleReader(const Stencil& stencil, unsigned sample)
      : SampleReader(stencil, sample / stencil.channels, sample % stencil.channels) {}

  LANE_FN SampleReader(const Stencil& stencil, int pixel, int own_channel)
      : channel(own_channel), source_(stencil.source) {
#pragma unroll
    for (int x = 0; x < kWidth; ++x) columns_[x] = stencil.column_at(pixel + x, channel).index;
  }

  LANE_FN void load(unsigned source_row, Row& row) const {
    const std::byte* first = advanced(source_.data, source_row, source_.stride);
#pragma unroll
    for (int x = 0; x < kWidth; ++x) {
      row.samples[x] = *reinterpret_cast<const T*>(
          sizeof(T) == 1 ? first + columns_[x] : advanced(first, columns_[x], sizeof(T)));
    }
  }

  const int channel;

 private:
  const ConstPlane& source_;
  unsigned columns_[kWidth];
};

/// The samples of a run.
inline constexpr int kRunSamples = 8;

template <int kBytes>
struct alignas(kBytes) AlignedWords {
  std::uint32_t words[kBytes / 4];
};

/// Like `sample_in`. The slow conversion, which runs beside the sums, is one instruction where it
/// can pick its sample from the word.
template <class T>
LANE_FN float real_in(std::uint32_t word, int byte) {
  if (byte != 0 && !std::is_same_v<T, std::uint16_t>) return sample_in<T>(word, byte);
  float real;
  if constexpr (std::is_same_v<T, std::uint8_t>) {
    asm("cvt.rn.f32.u8 %0, %1;" : "=f"(real) : "r"(word));
  } else if constexpr (std::is_same_v<T, std::uint16_t>) {
    asm("cvt.rn.f32.u16 %0, %1;" : "=f"(real) : "r"(word >> 8 * byte));
  } else {
    static_assert(std::is_same_v<T, std::int16_t>);
    asm("cvt.rn.f32.s16 %0, %1;" : "=f"(real) : "r"(word));
  }
  return real;
}

/// Reads the rows of the windows of an aligned run of 8- or 16-bit samples. The runs to each side
/// must lie in the source too.
template <class T, int kWidth, int kChannels>
class RunReader {
  static constexpr int kLead = kWidth / 2 * kChannels;
  static constexpr int kRunBytes = kRunSamples * sizeof(T);
  static constexpr int kSideBytes = std::max<int>(std::bit_ceil(kLead * sizeof(T)), 4);
  static_assert(kLead <= kRunSamples);

 public:
  static constexpr int kRun = kRunSamples;
  static constexpr int kSpacing = kChannels;
  static constexpr int kCount = kRun + 2 * kLead;

  struct Row {
    AlignedWords<kRunBytes> own;
    AlignedWords<kSideBytes> before, after;

    LANE_FN float operator[](int i) const {
      return real_in<T>(word_at(byte_of(i)), byte_of(i) & 3);
    }
    LANE_FN int whole(int i) const {
      return static_cast<T>(word_at(byte_of(i)) >> 8 * (byte_of(i) & 3));
    }

    static LANE_FN int byte_of(int i) { return (i - kLead) * static_cast<int>(sizeof(T)); }
    LANE_FN std::uint32_t word_at(int byte) const {
      return byte < 0           ? before.words[(byte + kSideBytes) / 4]
             : byte < kRunBytes ? own.words[byte / 4]
                                : after.words[(byte - kRunBytes) / 4];
    }
  };

  LANE_FN RunReader(const Stencil& stencil, int first)
      : stride_(stencil.source.stride),
        column_(stencil.source.data + (stencil.corner.x * kChannels + kLead + first) * sizeof(T)) {}

  LANE_FN void load(unsigned source_row, Row& row) const {
    const std::byte* own = advanced(column_, source_row, stride_);
    row.own = *reinterpret_cast<const AlignedWords<kRunBytes>*>(own);
    if constexpr (kLead > 0) {
      row.before = *reinterpret_cast<const AlignedWords<kSideBytes>*>(own - kSideBytes);
      row.after = *reinterpret_cast<const AlignedWords<kSideBytes>*>(own + kRunBytes);
    }
  }

 private:
  unsigned stride_;
  const std::byte* column_;
};

/// The sample that a value becomes. It saturates, and a NaN becomes the lowest.
template <class T, bool kTruncates, class Real>
LANE_FN Bits<sizeof(T)> sample_for(Real value) {
  if constexpr (kIsFloat<T>) {
    return round_to<T>(value);
  } else if constexpr (std::is_same_v<Real, float>) {
    return bands::saturated<T, kTruncates>(value);
  } else {
    return clamp_integer(kTruncates ? __double2int_rz(value) : __double2int_rn(value),
                         std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  }
}

/// Writes a column of samples, or of runs of them, from the top down.
template <class T>
class ColumnWriter {
 public:
  LANE_FN ColumnWriter(const Plane& image, const Path& path, unsigned sample, bool is_written)
      : image_(image), next_(image.row(path.top) + sample * sizeof(T)), is_written_(is_written) {}

  template <class Real, int kRun>
  LANE_FN void write(const Real (&values)[kRun], bool truncates, bool exists = true) {
    const auto samples = !kIsFloat<T> && truncates ? pack<true>(values) : pack<false>(values);
    __builtin_assume(__isGlobal(next_));
    if (is_written_ && exists)
      *reinterpret_cast<std::remove_const_t<decltype(samples)>*>(next_) = samples;
    next_ += image_.stride;
  }

 private:
  template <bool kTruncates, class Real>
  static LANE_FN Bits<sizeof(T)> pack(const Real (&values)[1]) {
    return sample_for<T, kTruncates>(values[0]);
  }

  template <bool kTruncates>
  static LANE_FN auto pack(const float (&values)[kRunSamples]) {
    AlignedWords<kRunSamples * sizeof(T)> run;
    const auto whole = [&](int i) {
      return kTruncates ? __float2int_rz(values[i]) : __float2int_rn(values[i]);
    };
#pragma unroll
    for (int i = 0; i < kRunSamples; i += 4 / sizeof(T)) {
      if constexpr (std::is_same_v<T, std::uint8_t>) {
        run.words[i / 4] = saturate_bytes(whole(i), whole(i + 1), whole(i + 2), whole(i + 3));
      } else {
        run.words[i / 2] = join_halves(bands::saturated<T, kTruncates>(values[i]),
                                       bands::saturated<T, kTruncates>(values[i + 1]));
      }
    }
    return run;
  }

  const Plane& image_;
  std::byte* next_;
  bool is_written_;
};

}  // namespace pixact::gpu::walks
