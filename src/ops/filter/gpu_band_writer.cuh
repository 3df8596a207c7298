// A band's rows of results. They pass through shared memory, and leave as aligned chunks.
#pragma once

#include "ops/filter/gpu_band.cuh"
#include "ops/filter/gpu_math.cuh"
#include "ops/filter/target.h"

namespace pixact::gpu::bands {

/// A Target as a band's kernel takes it.
struct BandTarget {
  explicit BandTarget(const Target& target)
      : image(target.image),
        type(target.type),
        bytes(sample_bytes(target.type)),
        offsets(target.channels * bytes),
        rounding(target.rounding.as<float>()),
        reciprocal(1 / rounding.divisor) {
    for (int lane = 0; lane < kWarpSize && target.keep_channels != 0; ++lane) {
      if (has_channel(target.keep_channels, lane % target.channels)) kept_lanes |= 1U << lane;
    }
  }

  Plane image;
  SampleType type;
  int bytes;
  unsigned kept_lanes = 0;  ///< A bit for each sample that is kept, of the first 32 of a row.
  PixelOffsets offsets;
  Rounding<float> rounding;
  float reciprocal;  ///< Of the divisor.
};

/// A sample in the low bits. It saturates, and a NaN becomes the lowest.
template <class T, bool kTruncates>
__device__ __forceinline__ std::uint32_t saturated(float value) {
  constexpr float kLowest = std::numeric_limits<T>::lowest();
  std::uint32_t sample;
  if constexpr (std::is_same_v<T, std::uint8_t> && kTruncates) {
    asm("cvt.rzi.sat.u8.f32 %0, %1;" : "=r"(sample) : "f"(value));
  } else if constexpr (std::is_same_v<T, std::uint8_t>) {
    asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(sample) : "f"(value));
  } else if constexpr (std::is_same_v<T, std::uint16_t> && kTruncates) {
    asm("cvt.rzi.sat.u16.f32 %0, %1;" : "=r"(sample) : "f"(value));
  } else if constexpr (std::is_same_v<T, std::uint16_t>) {
    asm("cvt.rni.sat.u16.f32 %0, %1;" : "=r"(sample) : "f"(value));
  } else if constexpr (std::is_same_v<T, std::int16_t> && kTruncates) {
    asm("cvt.rzi.sat.s16.f32 %0, %1;" : "=r"(sample) : "f"(at_least(value, kLowest)));
  } else if constexpr (std::is_same_v<T, std::int16_t>) {
    asm("cvt.rni.sat.s16.f32 %0, %1;" : "=r"(sample) : "f"(at_least(value, kLowest)));
  } else if constexpr (kTruncates) {
    asm("cvt.rzi.sat.s8.f32 %0, %1;" : "=r"(sample) : "f"(at_least(value, kLowest)));
  } else {
    asm("cvt.rni.sat.s8.f32 %0, %1;" : "=r"(sample) : "f"(at_least(value, kLowest)));
  }
  return sample;
}

class BandWriter {
 public:
  __device__ BandWriter(const BandTarget& target, const BandPlace& place, std::byte* shared)
      : target_(target),
        place_(place),
        shared_(shared),
        corner_(target.image.row(place.top) + std::int64_t{place.left} * target.bytes) {
    // A line that is written in part is read first, and the writes of narrow samples wait for that.
    if (target.kept_lanes != 0 && target.bytes < 4 &&
        static_cast<int>(threadIdx.x) < place.height) {
      prefetch_row(corner_ + threadIdx.x * target.image.stride, place.width * target.bytes);
    }
  }

  /// Finishes each lane's run of sums of Samples, and writes them to the band's row y. Sums of
  /// integers are divided as in `mean_of`.
  template <class Sample, int kRun>
  __device__ __forceinline__ void write(int y, float (&sums)[kRun]) const {
    const Rounding<float>& rounding = target_.rounding;
    if (rounding.divisor != 1) {
      const Finish<float> finish{.divisor = rounding.divisor, .reciprocal = target_.reciprocal};
#pragma unroll
      for (float& sum : sums) sum = stencils::mean_of<Sample>(sum, finish);
    }
    if (rounding.offset != 0) {
#pragma unroll
      for (float& sum : sums) sum += rounding.offset;
    }
    write_values(y, sums);
  }

  /// The same for values that need only be rounded.
  template <int kRun>
  __device__ __forceinline__ void write_values(int y, const float (&values)[kRun]) const {
    write_with<kRun>(y, [&](std::byte* row) {
      if (target_.type == SampleType::f32)
        return put<float>(values, row, [](float x) { return x; });
      if (target_.type == SampleType::u8) return put_integers<std::uint8_t>(values, row);
      if (target_.type == SampleType::i16) return put_integers<std::int16_t>(values, row);
      if (target_.type == SampleType::u16) return put_integers<std::uint16_t>(values, row);
      put_integers<std::int8_t>(values, row);
    });
  }

  /// `put_row(first)` places the samples in shared memory, with the alignment of the image's row.
  template <int kRun, class PutRow>
  __device__ __forceinline__ void write_with(int y, const PutRow& put_row) const {
    std::byte* to = corner_ + static_cast<unsigned>(y) * target_.image.stride;
    const int first = misalignment(to);
    __syncwarp();
    put_row(shared_ + first);
    __syncwarp();
    if (target_.kept_lanes == 0) {
      store_bytes(to - first, first, first + place_.width * target_.bytes);
    } else if (target_.bytes == 1) {
      store_channels<std::uint8_t, kRun>(shared_ + first, to);
    } else if (target_.bytes == 2) {
      store_channels<std::uint16_t, kRun>(shared_ + first, to);
    } else {
      store_channels<std::uint32_t, kRun>(shared_ + first, to);
    }
  }

 private:
  template <class T, int kRun, class Convert>
  __device__ __forceinline__ void put(const float (&values)[kRun], std::byte* row,
                                      const Convert& convert) const {
    std::byte* run = row + place_.own * sizeof(T);
#pragma unroll
    for (int i = 0; i < kRun; ++i) target_.offsets.pixel<T>(run, i) = convert(values[i]);
  }

  template <class T, int kRun>
  __device__ __forceinline__ void put_integers(const float (&values)[kRun], std::byte* row) const {
    if (target_.rounding.truncates) {
      put<T>(values, row, [](float value) { return saturated<T, true>(value); });
    } else {
      put<T>(values, row, [](float value) { return saturated<T, false>(value); });
    }
  }

  /// Copies the bytes from `begin` to `end` of the row in shared memory. `to` is aligned.
  __device__ __forceinline__ void store_bytes(std::byte* to, int begin, int end) const {
    constexpr int kStep = kWarpSize * kChunkBytes;
    const int lane = threadIdx.x;
    const int own = (lane + (begin != 0)) * kChunkBytes;
    const auto copy = [&](int offset) {
      if (own + offset + kChunkBytes > end) return;
      *reinterpret_cast<uint4*>(to + own + offset) =
          *reinterpret_cast<const uint4*>(shared_ + own + offset);
    };
    copy(0);
#pragma unroll 1
    for (int offset = kStep; offset < end; offset += kStep) copy(offset);
    if (((begin | end) & (kChunkBytes - 1)) == 0) return;
    // Half of the lanes take the first chunk, and the others the last. They may copy bytes again.
    const int i = lane < kChunkBytes ? begin + lane : end - kWarpSize + lane;
    if (i >= begin && i < end) to[i] = shared_[i];
  }

  /// Copies the samples of the channels that are not kept.
  template <class Sample, int kRun>
  __device__ __forceinline__ void store_channels(const std::byte* from, std::byte* to) const {
    const int lane = threadIdx.x;
    const int count = (target_.kept_lanes >> lane & 1) != 0 ? 0 : place_.width - lane;
#pragma unroll
    for (int x = 0; x < kRun * kWarpSize; x += kWarpSize) {
      const Sample sample = (reinterpret_cast<const Sample*>(from) + lane)[x];
      if (x < count) (reinterpret_cast<Sample*>(to) + lane)[x] = sample;
    }
  }

  const BandTarget& target_;
  const BandPlace& place_;
  std::byte* shared_;
  std::byte* corner_;
};

}  // namespace pixact::gpu::bands
