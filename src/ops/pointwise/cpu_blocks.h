// The CPU's steps over a block of samples: widening, computing and storing, apart or in one pass.
// Counts are multiples of kBlockStep.
#if defined(PIXACT_OPS_POINTWISE_CPU_BLOCKS_H) == defined(HWY_TARGET_TOGGLE)  // Once a target.
#ifdef PIXACT_OPS_POINTWISE_CPU_BLOCKS_H
#undef PIXACT_OPS_POINTWISE_CPU_BLOCKS_H
#else
#define PIXACT_OPS_POINTWISE_CPU_BLOCKS_H
#endif

#include <algorithm>
#include <numbers>

#include "core/lanes/cpu_rounding.h"
#include "core/lanes/words.h"
#include "ops/pointwise/plan.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::blocks {

using pointwise::Op;

inline constexpr int kBlockStep = 64;  // Every vector divides it.
inline constexpr int kBlockSamples = 768;
inline constexpr int kPatternSamples = 3 * kBlockStep;  // Every period of constants divides it.

template <class V>
LANE_FN V from_bits(Words<V> words) {
  return hn::BitCast(hn::DFromV<V>{}, words);
}
template <class V>
LANE_FN V square_root(V x) {
  return hn::Sqrt(x);
}
template <class V>
LANE_FN auto is_number(V x) {
  return hn::Eq(x, x);
}
template <class V>
LANE_FN V modest_quotient(V a, V b) {
  return a / b;
}

#include "ops/pointwise/math.inc"

/// A vector of samples, in lanes that are at least as wide.
template <class Work, class In>
LANE_FN Lanes<Work> load_as(const In* samples) {
  const Tag<Work> d;
  if constexpr (std::is_same_v<In, Work>) {
    return hn::LoadU(d, samples);
  } else if constexpr (sizeof(In) == sizeof(Work)) {
    return hn::ConvertTo(d, hn::LoadU(Tag<In>{}, samples));
  } else if constexpr (sizeof(In) == 4) {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<In, Tag<Work>>{}, samples));
  } else if constexpr (std::is_same_v<In, Half>) {
    const auto bits = hn::LoadU(hn::Rebind<std::uint16_t, Tag<Work>>{}, &samples->bits);
    return sample_in<In>(hn::PromoteTo(Tag<std::uint32_t>{}, bits), 0);
  } else if constexpr (sizeof(Work) == 8) {
    const auto narrow = hn::LoadU(hn::Rebind<In, Tag<Work>>{}, samples);
    return hn::PromoteTo(d, hn::PromoteTo(hn::Rebind<std::int32_t, Tag<Work>>{}, narrow));
  } else {
    const auto narrow = hn::LoadU(hn::Rebind<In, Tag<Work>>{}, samples);
    return hn::ConvertTo(d, hn::PromoteTo(Tag<std::int32_t>{}, narrow));
  }
}

template <class In, class Real>
HWY_NOINLINE void widen(const void* from, int count, Real* HWY_RESTRICT to) {
  const auto* samples = static_cast<const In*>(from);
  if constexpr (sizeof(In) == 8) {
    std::copy_n(samples, count, to);
  } else if constexpr (std::is_same_v<In, Half> && sizeof(Real) == 8) {
    HWY_ALIGN float floats[kBlockSamples];
    widen<In>(from, count, floats);
    widen<float>(floats, count, to);
  } else {
    for (int i = 0; i < count; i += kLanes<Real>) {
      hn::StoreU(load_as<Real>(samples + i), Tag<Real>{}, to + i);
    }
  }
}

template <class Out, class Real>
HWY_NOINLINE void store(const Real* from, int count, const pointwise::Finish<Real> finish,
                        std::byte* to) {
  constexpr bool kThroughFloat = sizeof(Real) == 8 && kIsFloat<Out> && sizeof(Out) < 8;
  const Tag<Real> d;
  [[maybe_unused]] HWY_ALIGN float floats[kBlockSamples];
  for (int i = 0; i < count; i += kLanes<Real>) {
    auto value = scaled<Out>(hn::LoadU(d, from + i), finish);
    if (!kIsFloat<Out> && finish.rounding != Rounding::nearest) {
      value = made_whole(value, finish.rounding);
    }
    if constexpr (kThroughFloat) {
      const hn::Rebind<float, Tag<Real>> narrow;
      if (sizeof(Out) == 2) value = at_half_precision(value);
      hn::Store(hn::DemoteTo(narrow, value), narrow, floats + i);
    } else if constexpr (sizeof(Out) == 8 && !kIsFloat<Out>) {
      HWY_ALIGN double each[kLanes<Real>];
      hn::Store(value, d, each);
      Out* out = reinterpret_cast<Out*>(to) + i;
      for (const double number : each) *out++ = pointwise::to_long_integer<Out>(number);
    } else {
      const Words<Lanes<Real>> words[] = {saturate_to<Out>(value)};
      store_pixels<sizeof(Out)>(words, to + i * sizeof(Out));
    }
  }
  if constexpr (kThroughFloat) store<Out, float>(floats, count, {}, to);
}

/// What all blocks of a plan share.
template <class Work>
struct Recipe {
  HWY_ALIGN Work patterns[pointwise::kConstants][kPatternSamples];  ///< Each sample's constants.
  pointwise::Numbers<Work> numbers;
  pointwise::Finish<Work> finish;
  int last_channel;
};

/// A block's images, each from the block's first sample on. `b` may be null.
struct Block {
  const void* a;
  const void* b;
  void* to;
  int count;
  int phase;  ///< The first sample's place in the patterns.
};

template <class Work>
struct Operands {
  using V = Lanes<Work>;

  V first;
  V second;
  const Work* constants;  ///< In the first pattern.
  const pointwise::Numbers<Work>& numbers;
  V first_alpha;
  V second_alpha;

  [[nodiscard]] LANE_FN V a() const { return first; }
  [[nodiscard]] LANE_FN V b() const { return second; }
  [[nodiscard]] LANE_FN V constant(int k) const {
    return hn::Load(Tag<Work>{}, constants + k * kPatternSamples);
  }
  [[nodiscard]] LANE_FN V factor(int k) const { return splat<V>(numbers.factors[k]); }
  [[nodiscard]] LANE_FN V alpha_of_a() const { return first_alpha; }
  [[nodiscard]] LANE_FN V alpha_of_b() const { return second_alpha; }
};

/// The alpha of each lane's pixel, in the vector that starts at sample `i`.
template <class Work, class In>
LANE_FN Lanes<Work> alpha_in(const In* samples, int i, int last_channel) {
  if (last_channel == 1) return hn::DupOdd(load_as<Work>(samples + i));
  if constexpr (kLanes<Work> < 4) {
    return splat<Lanes<Work>>(samples[i | 3]);
  } else {
    return hn::Per4LaneBlockShuffle<3, 3, 3, 3>(load_as<Work>(samples + i));
  }
}

/// In lanes of the samples' own integer type, which hold more, sums saturate by themselves.
template <Op kOp, class Work>
LANE_FN Lanes<Work> compute_vector(const Operands<Work>& in) {
  if constexpr (!kIsFloat<Work> && kOp == Op::add) {
    return hn::SaturatedAdd(in.a(), in.b());
  } else if constexpr (!kIsFloat<Work> && kOp == Op::subtract) {
    return hn::SaturatedSub(in.a(), in.b());
  } else if constexpr (!kIsFloat<Work> && kOp == Op::abs_difference) {
    return hn::SaturatedSub(hn::Max(in.a(), in.b()), hn::Min(in.a(), in.b()));
  } else {
    return compute<kOp, Lanes<Work>>(in);
  }
}

/// Whether `map_block` can take the last steps of results that become integers.
inline bool finishes_in_one_pass(const pointwise::Finish<double>& finish) {
  return finish.for_nan == 0 && finish.rounding != Rounding::half_away;
}

/// Floats that become integers are made several vectors at a time, and packed into whole vectors.
template <class Work, class Out>
inline constexpr int kTogether = kIsFloat<Work> && !kIsFloat<Out> ? sizeof(Work) : 1;

/// Brings a number into the range of an int, as far as `store_rounded` needs that to saturate it.
LANE_FN Lanes<float> bounded(Lanes<float> value) {
  const auto limit = splat<Lanes<float>>(0x1p16F);
  // On x86 a NaN passes, and becomes the lowest int, as does whatever is below that.
  return HWY_ARCH_X86 ? hn::Min(limit, value) : at_most(at_least(value, hn::Neg(limit)), limit);
}

/// Results of the type that they were computed in are stored as they are, and so is a cast to f32.
template <Op kOp, class Work, class Out, int kCount>
LANE_FN void store_vectors(Lanes<Work> (&values)[kCount], const pointwise::Finish<Work>& finish,
                           Out* to) {
  if constexpr (kCount == 1 && sizeof(Out) < sizeof(Work)) {
    const hn::Rebind<Out, Tag<Work>> narrow;
    hn::StoreU(hn::DemoteTo(narrow, values[0]), narrow, to);
  } else if constexpr (kCount == 1) {
    store_pixels<sizeof(Out)>({bits_of(values[0])}, reinterpret_cast<std::byte*>(to));
  } else {
    // Saturating makes NaN the lowest value, which for an unsigned type is the right one.
    using Target = std::conditional_t<std::is_signed_v<Out>, Out, Work>;
    if constexpr (kOp != Op::cast || std::is_signed_v<Out>) {
      LANE_UNROLL
      for (auto& value : values) value = scaled<Target>(value, finish);
    }
    if (finish.rounding == Rounding::toward_zero) {
      LANE_UNROLL
      for (auto& value : values) value = hn::Trunc(value);
    }
    Lanes<float> small[4];
    LANE_UNROLL
    for (int v = 0; v < 4; ++v) {
      if constexpr (sizeof(Work) == 4) {
        small[v] = bounded(values[v]);
      } else {  // Whole numbers that f32 would round saturate.
        const hn::Half<Tag<float>> half;
        small[v] =
            bounded(hn::Combine(Tag<float>{}, hn::DemoteTo(half, hn::Round(values[2 * v + 1])),
                                hn::DemoteTo(half, hn::Round(values[2 * v]))));
      }
    }
    store_rounded(small, to);
  }
}

/// Asks for the samples that are needed a little later. The processor's own guesses stop at the end
/// of each page.
template <class T>
LANE_FN void prefetch_ahead(const T* samples) {
  constexpr int kAheadBytes = 4 << 10;
  LANE_UNROLL
  for (std::size_t byte = 0; byte < kBlockStep * sizeof(T); byte += kCacheLineBytes) {
    __builtin_prefetch(reinterpret_cast<const std::byte*>(samples) + byte + kAheadBytes);
  }
}

/// Calls `body(a, b, constants, to)` for each kBlockStep samples. An absent `b` is `a`.
template <class In, class Out, class Work, class Body>
LANE_FN void for_each_step(const Block& block, const Recipe<Work>& recipe, const Body& body) {
  const bool has_other = block.b != nullptr;
  for (int first = 0, phase = block.phase; first < block.count; first += kBlockStep) {
    const In* a = static_cast<const In*>(block.a) + first;
    const In* b = has_other ? static_cast<const In*>(block.b) + first : a;
    Out* to = static_cast<Out*>(block.to) + first;
    prefetch_ahead(a);
    if (has_other) prefetch_ahead(b);
    prefetch_ahead(to);
    body(a, b, recipe.patterns[0] + phase, to);
    phase = phase + kBlockStep == kPatternSamples ? 0 : phase + kBlockStep;
  }
}

/// Loads, computes and stores in one pass.
template <Op kOp, class Work, class In = Work, class Out = Work>
HWY_NOINLINE HWY_FLATTEN void map_block(const Block block, const Recipe<Work>& recipe) {
  constexpr int kVectors = kTogether<Work, Out>;
  const pointwise::Numbers<Work> numbers = recipe.numbers;  // Copies, which stores cannot alias.
  const pointwise::Finish<Work> finish = recipe.finish;
  const int last_channel = recipe.last_channel;
  const bool has_other = block.b != nullptr;
  const auto map_step = [&](const In* a, const In* b, const Work* constants, Out* to) HWY_ATTR {
#pragma GCC unroll 2
    for (int done = 0; done < kBlockStep; done += kVectors * kLanes<Work>) {
      Lanes<Work> values[kVectors];
      LANE_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const int i = done + v * kLanes<Work>;
        const auto own = load_as<Work>(a + i);
        const auto other = has_other ? load_as<Work>(b + i) : hn::Load(Tag<Work>{}, constants + i);
        Operands<Work> in{own, other, constants + i, numbers, own, other};
        if constexpr (pointwise::has_alpha(kOp)) {
          in.first_alpha = alpha_in<Work>(a, i, last_channel);
          in.second_alpha = alpha_in<Work>(b, i, last_channel);
        }
        values[v] = compute_vector<kOp>(in);
      }
      store_vectors<kOp, Work>(values, finish, to + done);
    }
  };
  for_each_step<In, Out>(block, recipe, map_step);
}

template <class Work>
using BlockMap = void (*)(Block, const Recipe<Work>&);

/// The single pass for a plan that is computed in Real, or null. Only common types have one.
template <class Real>
BlockMap<Real> single_pass_for(const pointwise::Plan& plan);
template <>
BlockMap<float> single_pass_for(const pointwise::Plan& plan);
template <>
BlockMap<double> single_pass_for(const pointwise::Plan& plan);

/// The loop for a plan that changes a common integer type to another, and no more; or null.
BlockMap<float> integer_cast_for(const pointwise::Plan& plan);

/// Stands for `map_block` where the function is exp or log.
template <Op kOp, class Real>
void map_exp_or_log(Block block, const Recipe<Real>& recipe);

}  // namespace pixact::HWY_NAMESPACE::blocks
HWY_AFTER_NAMESPACE();

#endif
