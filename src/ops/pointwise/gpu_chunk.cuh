// The GPU's steps over a chunk of samples: widening, computing and narrowing. Each branches once
// for the chunk, so that types and functions add up instead of multiplying.
#pragma once

#include <bit>
#include <numbers>

#include "core/cuda/chunks.cuh"
#include "core/lanes/words.cuh"
#include "ops/pointwise/plan.h"

namespace pixact::gpu::of_chunks {

using pointwise::Op;

#include "ops/pointwise/gpu_math.inc"

/// With its size, this makes a sample type.
enum class Kind : std::uint8_t { unsigned_integer, signed_integer, floating };

template <class T>
inline constexpr Kind kKindOf = kIsFloat<T>           ? Kind::floating
                                : std::is_signed_v<T> ? Kind::signed_integer
                                                      : Kind::unsigned_integer;

/// What every chunk of a launch goes through.
template <class Work>
struct Recipe {
  pointwise::Numbers<Work> numbers;
  pointwise::Finish<Work> finish;
  Op op;
  int period;  ///< Of the constants: 1 to 4.
  Kind source;
  Kind destination;
  bool has_other;
  bool scales;
  bool replaces_nan;          ///< Converting a NaN of f32 gives 0 by itself.
  bool has_low;               ///< Whether any sample can be below `replace`'s low threshold...
  bool has_high;              ///< ...or above its high one.
  bool has_modest_constants;  ///< Each is 0, or from 2^-60 to 2^60 in size.
};

template <int kCount, class Body>
LANE_FN void for_each(const Body& body) {
  LANE_UNROLL
  for (int i = 0; i < kCount; ++i) body(i);
}

/// Calls `function.template operator()<T>()` for a sample type of those that Work serves.
template <class Word, class Work, class Function>
LANE_FN void visit_kind(Kind kind, const Function& function) {
  using Signed = std::make_signed_t<Word>;
  using Float = std::conditional_t<sizeof(Word) == 2, Half,
                                   std::conditional_t<sizeof(Word) == 4, float, double>>;
  if constexpr (!kIsFloat<Work>) {
    function.template operator()<std::conditional_t<std::is_signed_v<Work>, Signed, Word>>();
  } else if constexpr (sizeof(Word) == 4 && sizeof(Work) == 4) {
    function.template operator()<float>();
  } else {
    if (kind == Kind::unsigned_integer) return function.template operator()<Word>();
    if constexpr (sizeof(Word) > 1) {
      if (kind == Kind::floating) return function.template operator()<Float>();
    }
    function.template operator()<Signed>();
  }
}

template <class Word, int kCount, class Work>
LANE_FN void widen(const Samples<Word, kCount>& samples, Kind kind, Work (&values)[kCount]) {
  visit_kind<Word, Work>(kind, [&]<class T>() {
    for_each<kCount>([&](int i) {
      if constexpr (sizeof(T) < 4 && kIsFloat<Work>) {
        values[i] = sample_in<T>(samples.words[i * sizeof(T) / 4], i * sizeof(T) % 4);
      } else {
        values[i] = std::bit_cast<T>(static_cast<Word>(samples[i]));
      }
    });
  });
}

/// Rounds to nearest and saturates, to T or to int if that is wider.
template <class T, class Real>
LANE_FN auto nearest(Real value) {
  if constexpr (sizeof(Real) == 4) {
    return __float2int_rn(value);
  } else if constexpr (sizeof(T) == 8 && std::is_signed_v<T>) {
    return __double2ll_rn(value);
  } else if constexpr (sizeof(T) == 8) {
    return __double2ull_rn(value);
  } else if constexpr (std::is_same_v<T, std::uint32_t>) {
    return __double2uint_rn(value);
  } else {
    return __double2int_rn(value);
  }
}

/// Two samples of u16 or i16, the first in the low half.
template <class T>
LANE_FN std::uint32_t saturate_pair(int first, int second) {
  std::uint32_t word;
#if __CUDA_ARCH__ >= 720
  if constexpr (std::is_signed_v<T>) {
    asm("cvt.pack.sat.s16.s32 %0, %1, %2;" : "=r"(word) : "r"(second), "r"(first));
  } else {
    asm("cvt.pack.sat.u16.s32 %0, %1, %2;" : "=r"(word) : "r"(second), "r"(first));
  }
#else
  using Limits = std::numeric_limits<T>;
  word = __byte_perm(clamp_integer(first, Limits::lowest(), Limits::max()),
                     clamp_integer(second, Limits::lowest(), Limits::max()), 0x5410);
#endif
  return word;
}

template <class T, class Word, int kCount, class Work>
LANE_FN void narrow_to(const Work (&values)[kCount], Samples<Word, kCount>& samples) {
  using Limits = std::numeric_limits<T>;
  for_each<kCount>([&](int i) {
    const auto whole = [&](int offset) { return nearest<T>(values[i + offset]); };
    if constexpr (kIsFloat<T> || !kIsFloat<Work>) {
      samples.set(i, narrowed<T>(values[i]));
    } else if constexpr (sizeof(T) >= 4) {
      samples.set(i, static_cast<Word>(whole(0)));
    } else if constexpr (sizeof(T) == 2) {
      if (i % 2 == 0) samples.words[i / 2] = saturate_pair<T>(whole(0), whole(1));
    } else if constexpr (std::is_same_v<T, std::uint8_t>) {
      if (i % 4 == 0) samples.words[i / 4] = saturate_bytes(whole(0), whole(1), whole(2), whole(3));
    } else {
      samples.set(i, clamp_integer(whole(0), Limits::lowest(), Limits::max()));
    }
  });
}

template <class Word, int kCount, class Work>
LANE_FN Samples<Word, kCount> narrow(const Work (&values)[kCount], Kind kind) {
  Samples<Word, kCount> samples{};
  visit_kind<Word, Work>(kind, [&]<class T>() { narrow_to<T>(values, samples); });
  return samples;
}

template <int kCount, class Real>
LANE_FN void finish(const Recipe<Real>& recipe, Real (&values)[kCount]) {
  if (recipe.replaces_nan) {
    for_each<kCount>([&](int i) { values[i] = scaled<int>(values[i], recipe.finish); });
  } else if (recipe.scales) {
    for_each<kCount>([&](int i) { values[i] = scaled<Real>(values[i], recipe.finish); });
  }
  if (recipe.finish.rounding == Rounding::nearest) return;
  if (recipe.finish.rounding == Rounding::toward_zero) {
    for_each<kCount>([&](int i) { values[i] = trunc(values[i]); });
  } else {
    for_each<kCount>([&](int i) { values[i] = made_whole(values[i], Rounding::half_away); });
  }
}

/// a / b, where each is 0, not finite, or modest. nvcc's own division takes a slow detour for 0.
template <class Real>
LANE_FN Real quotient(Real a, Real b) {
  const Real refined = modest_quotient(a, b);
  return magnitude(refined) > 0 ? refined : a * rough_reciprocal(b);
}

/// `compute`, but for shifts: the GPU's own treat counts past 32 as the definition does.
template <Op kOp, class Work, class Operands>
LANE_FN Work compute_sample(const Operands& in) {
  if constexpr (kOp == Op::shift_left) {
    return __funnelshift_lc(0, in.a(), in.b());
  } else if constexpr (kOp == Op::shift_right) {
    return __funnelshift_rc(in.a(), std::is_signed_v<Work> ? in.a() >> 31 : 0, in.b());
  } else {
    return compute<kOp, Work>(in);
  }
}

template <class Work>
struct Operands {
  const pointwise::Numbers<Work>& numbers;
  Work first;
  Work second;
  int channel;

  LANE_FN Work a() const { return first; }
  LANE_FN Work b() const { return second; }
  LANE_FN Work factor(int k) const { return numbers.factors[k]; }
  LANE_FN Work constant(int k) const { return numbers.constants[k][channel]; }
};

/// For `replace`. A threshold that is known to be infinite costs nothing.
template <class Work, bool kHasLow, bool kHasHigh>
struct Thresholds : Operands<Work> {
  LANE_FN Work constant(int k) const {
    constexpr Work kInfinity = std::numeric_limits<Work>::infinity();
    if (k == 0 && !kHasLow) return -kInfinity;
    return k == 2 && !kHasHigh ? kInfinity : Operands<Work>::constant(k);
  }
};

/// For `compare`, where no operand is NaN. That spares a test.
template <class Work>
struct Ordered : Operands<Work> {
  LANE_FN Work factor(int k) const { return this->numbers.factors[min(k, 2)]; }
};

/// What the samples of a pixel have in common is the same expression for each, and is computed
/// once.
template <class Work>
struct AlphaOperands {
  struct {
    bool weighs_colours;
    bool divides_colours;
  } numbers;
  const Work* factors;
  const Work* as;
  const Work* bs;
  int i;
  int alpha;  ///< The place of the pixel's alpha.

  LANE_FN Work a() const { return as[i]; }
  LANE_FN Work b() const { return bs[i]; }
  LANE_FN Work factor(int k) const { return factors[k]; }
  LANE_FN Work constant(int /*k*/) const { return i == alpha ? 1 : 0; }
  LANE_FN Work alpha_of_a() const { return as[alpha]; }
  LANE_FN Work alpha_of_b() const { return bs[alpha]; }
};

/// Calls `body(i, channel)` for each sample of the chunk that starts at sample `first` of its row.
template <int kCount, class Body>
LANE_FN void for_each_channel(int period, int first, const Body& body) {
  if (period == 1) {
    for_each<kCount>([&](int i) { body(i, 0); });
  } else if (period == 3) {
    const int phase = static_cast<unsigned>(first + 3 * kCount) % 3;
    const int channels[] = {phase, phase == 2 ? 0 : phase + 1, phase == 0 ? 2 : phase - 1};
    for_each<kCount>([&](int i) { body(i, channels[i % 3]); });
  } else {
    for_each<kCount>([&](int i) { body(i, (first + i % 4) & 3); });
  }
}

/// The chunk starts with a pixel.
template <Op kOp, int kCount, class Work>
LANE_FN void compute_pixels(const Recipe<Work>& recipe, const Work (&as)[kCount],
                            const Work (&bs)[kCount], Work (&results)[kCount]) {
  const auto each_sample = [&](int channels, bool divides) {
    for_each<kCount>([&](int i) {
      const AlphaOperands<Work> in{{recipe.numbers.weighs_colours, divides},
                                   recipe.numbers.factors,
                                   as,
                                   bs,
                                   i,
                                   i | (channels - 1)};
      results[i] = compute<kOp, Work>(in);
    });
  };
  const auto each_pixel = [&](bool divides) {
    recipe.period == 2 ? each_sample(2, divides) : each_sample(4, divides);
  };
  kOp == Op::composite&& recipe.numbers.divides_colours ? each_pixel(true) : each_pixel(false);
}

template <int kCount, class Work>
LANE_FN void replace_chunk(const Recipe<Work>& recipe, int first, const Work (&as)[kCount],
                           Work (&results)[kCount]) {
  const auto replace = [&]<bool kHasLow, bool kHasHigh>() {
    for_each_channel<kCount>(recipe.period, first, [&](int i, int channel) {
      const Thresholds<Work, kHasLow, kHasHigh> in{{recipe.numbers, as[i], 0, channel}};
      results[i] = compute<Op::replace, Work>(in);
    });
  };
  if constexpr (kCount == 8) {  // Bytes are looked up, and wider samples wait for memory.
    if (!recipe.has_low) return replace.template operator()<false, true>();
    if (!recipe.has_high) return replace.template operator()<true, false>();
  }
  replace.template operator()<true, true>();
}

template <Op kOp, class Word, int kCount, class Work>
LANE_FN void compute_chunk(const Recipe<Work>& recipe, int first, const Work (&as)[kCount],
                           const Samples<Word, kCount>& other, Work (&results)[kCount]) {
  const auto& numbers = recipe.numbers;
  const auto apply = [&](int i, auto b, int channel) {
    results[i] = compute_sample<kOp, Work>(Operands<decltype(b)>{numbers, as[i], b, channel});
  };
  const auto with_constants = [&](const auto& body) {
    for_each_channel<kCount>(recipe.period, first,
                             [&](int i, int channel) { body(i, numbers.constants[0][channel]); });
  };
  Work bs[kCount] = {};
  const auto with_other = [&](const auto& body) {
    widen(other, recipe.source, bs);
    for_each<kCount>([&](int i) { body(i, bs[i]); });
  };

  const auto with_either = [&](const auto& body) {
    recipe.has_other ? with_other(body) : with_constants(body);
  };

  if constexpr (kOp == Op::cast) {
    for_each_channel<kCount>(recipe.period, first, [&](int i, int c) { apply(i, Work{}, c); });
  } else if constexpr (kOp == Op::replace) {
    replace_chunk(recipe, first, as, results);
  } else if constexpr (pointwise::has_alpha(kOp)) {
    if (kOp == Op::composite) widen(other, recipe.source, bs);
    compute_pixels<kOp>(recipe, as, bs, results);
  } else if constexpr (kOp == Op::log && sizeof(Word) < sizeof(Work)) {
    for_each<kCount>([&](int i) { results[i] = logarithm<false>(as[i]); });
  } else if constexpr (kOp >= Op::abs && kOp <= Op::log) {
    for_each<kCount>([&](int i) { apply(i, Work{}, 0); });
  } else if constexpr (kOp == Op::blend) {
    with_other([&](int i, Work b) { apply(i, b, 0); });
  } else if constexpr (kOp == Op::divide) {
    if constexpr (sizeof(Word) < sizeof(Work)) {  // Such samples are modest.
      if (recipe.has_modest_constants) {
        return with_either([&](int i, Work b) { results[i] = quotient(as[i], b); });
      }
    }
    with_either([&](int i, Work b) { bs[i] = b; });
    for_each<kCount>([&](int i) { apply(i, bs[i], 0); });
  } else {
    if constexpr (kOp == Op::compare && sizeof(Word) == 1) {
      if (recipe.has_modest_constants) {
        return with_either([&](int i, Work b) {
          results[i] = compute<kOp, Work>(Ordered<Work>{{numbers, as[i], b, 0}});
        });
      }
    }
    with_either([&](int i, Work b) { apply(i, b, 0); });
  }
}

}  // namespace pixact::gpu::of_chunks
