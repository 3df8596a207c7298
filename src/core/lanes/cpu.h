// The lane layer on Highway; common.inc describes it. Include it after <hwy/foreach_target.h>.
#if defined(PIXACT_CORE_LANES_CPU_H) == defined(HWY_TARGET_TOGGLE)  // Once for each target.
#ifdef PIXACT_CORE_LANES_CPU_H
#undef PIXACT_CORE_LANES_CPU_H
#else
#define PIXACT_CORE_LANES_CPU_H
#endif

#include <hwy/highway.h>

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/sample.h"

#define LANE_FN HWY_INLINE HWY_FLATTEN
#define LANE_UNROLL _Pragma("GCC unroll 64")

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Lanes = hn::Vec<Tag<T>>;
template <class T>
inline constexpr int kLanes = hn::MaxLanes(Tag<T>{});
template <class V>
using Scalar = hn::TFromV<V>;
template <class V>
using Words = hn::Vec<hn::RebindToUnsigned<hn::DFromV<V>>>;

template <class V>
LANE_FN V splat(Scalar<V> x) {
  return hn::Set(hn::DFromV<V>{}, x);
}

/// Where the processor has no instruction for them, Highway's multiply-add rounds twice, and its
/// f16 conversions lose infinities and NaNs. Processors have both or neither.
inline constexpr bool kHasExactInstructions = HWY_NATIVE_FMA;

/// Applies a scalar function to each lane.
template <class Result, class Function, class... Vectors>
HWY_NOINLINE Result by_lane(Function function, Vectors... vectors) {
  const hn::DFromV<Result> d;
  HWY_ALIGN Scalar<Result> results[hn::MaxLanes(d)];
  for (std::size_t i = 0; i < hn::MaxLanes(d); ++i) {
    results[i] = function(hn::ExtractLane(vectors, i)...);
  }
  return hn::Load(d, results);
}

template <class V>
LANE_FN V fused(V a, V b, V c) {
  if constexpr (kHasExactInstructions) {
    return hn::MulAdd(a, b, c);
  } else {
    return by_lane<V>([](auto x, auto y, auto z) { return std::fma(x, y, z); }, a, b, c);
  }
}

template <class Mask, class V>
LANE_FN V select(Mask mask, V yes, V no) {
  return hn::IfThenElse(mask, yes, no);
}

template <class Mask>
LANE_FN Mask both(Mask a, Mask b) {
  return hn::And(a, b);
}

template <class V>
LANE_FN V at_least(V x, V low) {
  // x86 returns the second operand if either is NaN.
  return HWY_ARCH_X86 ? hn::Max(x, low) : select(x > low, x, low);
}

template <class V>
LANE_FN V at_most(V x, V high) {
  return hn::Min(x, high);
}

template <class V>
LANE_FN V round_down(V x) {
  return hn::Floor(x);
}

template <class V>
LANE_FN V round_down_small(V x) {
  return hn::Floor(x);
}

template <class V>
LANE_FN V reciprocal_near_one(V x) {
  return splat<V>(1) / x;
}

template <class V>
LANE_FN Words<V> bits_of(V x) {
  return hn::BitCast(hn::DFromV<Words<V>>{}, x);
}

LANE_FN Lanes<std::uint32_t> half_bits_of(Lanes<float> x) {
  if constexpr (!kHasExactInstructions) {
    return by_lane<Lanes<std::uint32_t>>(
        [](float lane) { return std::bit_cast<std::uint16_t>(static_cast<_Float16>(lane)); }, x);
  }
  const hn::Rebind<hwy::float16_t, Tag<float>> halves;
  const hn::Rebind<std::uint16_t, Tag<float>> shorts;
  return hn::PromoteTo(Tag<std::uint32_t>{}, hn::BitCast(shorts, hn::DemoteTo(halves, x)));
}

/// `n` holds an integer up to 2^15 in its low half. The weights are negated so that 2^15 fits i16.
LANE_FN Lanes<std::int16_t> byte_weights(Lanes<std::uint32_t> n) {
  const Tag<std::int16_t> shorts;
  const auto sign_bit = hn::BitCast(shorts, splat<decltype(n)>(0x8000));
  return hn::OddEven(hn::Neg(hn::BitCast(shorts, hn::ShiftLeft<16>(n))),
                     hn::Xor(hn::BitCast(shorts, n), sign_bit));
}

/// `pair` holds a sample in each half.
LANE_FN Lanes<float> weigh_bytes(Lanes<std::uint32_t> pair, Lanes<std::int16_t> weights) {
  const Tag<std::int32_t> ints;
  const auto sum = hn::WidenMulPairwiseAdd(ints, hn::BitCast(Tag<std::int16_t>{}, pair), weights);
  return hn::BitCast(Tag<float>{}, hn::BitCast(ints, splat<Lanes<float>>(0x1p23F)) - sum);
}

#include "core/lanes/common.inc"

// The rest is for the CPU alone.

inline constexpr int kCacheLineBytes = 64;

/// Makes the compiler hold `x` in a register, and forget how it was made.
template <class V>
LANE_FN V pinned(V x) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm("" : "+v"(x.raw));
#endif
  return x;
}

/// `select(mask, 0, x)`, without the blend that takes Intel's AVX2 three steps.
template <class Mask, class V>
LANE_FN V zero_where(Mask mask, V x) {
  return hn::IfThenZeroElse(mask, x);
}

/// The sample of type T that starts `byte` bytes into each word.
template <class T, class Word>
LANE_FN Lanes<RealFor<T>> sample_in(Word words, int byte) {
  const Tag<RealFor<T>> reals;
  constexpr int kSpareBits = 8 * (sizeof(RealFor<T>) - sizeof(T));
  if constexpr (kSpareBits == 0) {
    return hn::BitCast(reals, words);
  } else if constexpr (std::is_same_v<T, Half> && !kHasExactInstructions) {
    return by_lane<Lanes<float>>(
        [](std::uint32_t word) {
          return std::bit_cast<_Float16>(static_cast<std::uint16_t>(word));
        },
        hn::ShiftRightSame(words, 8 * byte));
  } else if constexpr (std::is_same_v<T, Half> || sizeof(T) == 4) {
    using Narrow = std::conditional_t<sizeof(T) == 4, T, hwy::float16_t>;
    const hn::Rebind<Bits<sizeof(T)>, decltype(reals)> narrow_bits;
    const auto bits = hn::TruncateTo(narrow_bits, hn::ShiftRightSame(words, 8 * byte));
    return hn::PromoteTo(reals, hn::BitCast(hn::Rebind<Narrow, decltype(reals)>{}, bits));
  } else {
    const hn::RebindToSigned<decltype(reals)> ints;
    if constexpr (std::is_signed_v<T>) {
      const auto at_top = hn::BitCast(ints, hn::ShiftLeftSame(words, kSpareBits - 8 * byte));
      return hn::ConvertTo(reals, hn::ShiftRight<kSpareBits>(at_top));
    } else {
      auto bits = byte == 0 ? words : hn::ShiftRightSame(words, 8 * byte);
      if (8 * byte != kSpareBits) bits = hn::And(bits, splat<Word>(std::numeric_limits<T>::max()));
      return hn::ConvertTo(reals, hn::BitCast(ints, bits));
    }
  }
}

/// Interleaves one word of each channel, as `round_to` makes them, and stores the pixels.
template <int kSampleBytes, int kChannels, class Word>
LANE_FN void store_pixels(const Word (&channels)[kChannels], std::byte* pixels) {
  using Sample = Bits<kSampleBytes>;
  const hn::Rebind<Sample, hn::DFromV<Word>> d;
  hn::Vec<decltype(d)> narrow[kChannels];
  LANE_UNROLL
  for (int c = 0; c < kChannels; ++c) {
    if constexpr (kSampleBytes == sizeof(Scalar<Word>)) {
      narrow[c] = channels[c];
    } else {
      narrow[c] = hn::TruncateTo(d, channels[c]);
    }
  }
  auto* samples = reinterpret_cast<Sample*>(pixels);
  if constexpr (kChannels == 1) {
    hn::StoreU(narrow[0], d, samples);
  } else if constexpr (kChannels == 2) {
    hn::StoreInterleaved2(narrow[0], narrow[1], d, samples);
  } else if constexpr (kChannels == 3) {
    hn::StoreInterleaved3(narrow[0], narrow[1], narrow[2], d, samples);
  } else {
    hn::StoreInterleaved4(narrow[0], narrow[1], narrow[2], narrow[3], d, samples);
  }
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
