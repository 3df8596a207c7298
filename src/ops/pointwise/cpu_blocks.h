// The CPU's steps over a block of samples: widening, computing and storing. Counts are multiples of
// kBlockStep.
#if defined(PIXACT_OPS_POINTWISE_CPU_BLOCKS_H) == defined(HWY_TARGET_TOGGLE)  // Once a target.
#ifdef PIXACT_OPS_POINTWISE_CPU_BLOCKS_H
#undef PIXACT_OPS_POINTWISE_CPU_BLOCKS_H
#else
#define PIXACT_OPS_POINTWISE_CPU_BLOCKS_H
#endif

#include <algorithm>
#include <numbers>

#include "core/lanes/words.h"
#include "ops/pointwise/plan.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::blocks {

using pointwise::Op;

inline constexpr int kBlockStep = 64;  // Every vector divides it.
inline constexpr int kBlockSamples = 768;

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

#include "ops/pointwise/math.inc"

template <class In, class Real>
HWY_NOINLINE void widen(const void* from, int count, Real* HWY_RESTRICT to) {
  const Tag<Real> d;
  const auto* samples = static_cast<const In*>(from);
  if constexpr (sizeof(In) == 8) {
    std::copy_n(samples, count, to);
  } else if constexpr (sizeof(In) == 4) {
    for (int i = 0; i < count; i += kLanes<Real>) {
      hn::StoreU(hn::PromoteTo(d, hn::LoadU(hn::Rebind<In, Tag<Real>>{}, samples + i)), d, to + i);
    }
  } else if constexpr (sizeof(Real) == 8) {
    HWY_ALIGN float floats[kBlockSamples];
    widen<In>(from, count, floats);
    widen<float>(floats, count, to);
  } else {
    using Narrow = Bits<sizeof(In)>;
    for (int i = 0; i < count; i += kLanes<Real>) {
      const auto bits =
          hn::LoadU(hn::Rebind<Narrow, Tag<Real>>{}, static_cast<const Narrow*>(from) + i);
      hn::StoreU(sample_in<In>(hn::PromoteTo(Tag<std::uint32_t>{}, bits), 0), d, to + i);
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

/// Stores the 16-bit lanes of a comparison as bytes.
template <class Work>
HWY_NOINLINE void store_mask(const Work* from, int count, std::byte* to) {
  for (int i = 0; i < count; i += kLanes<Work>) {
    const Words<Lanes<Work>> words[] = {bits_of(hn::Load(Tag<Work>{}, from + i))};
    store_pixels<1>(words, to + i);
  }
}

/// A block's operands, each from the block's first sample on.
template <class Work>
struct Block {
  const Work* a;
  const Work* b;
  const Work* constants[pointwise::kConstants];
  int last_channel;
};

template <class Work>
struct Operands {
  const Block<Work>& block;
  const pointwise::Numbers<Work>& numbers;
  int i;

  [[nodiscard]] LANE_FN auto at(const Work* samples) const {
    return hn::LoadU(Tag<Work>{}, samples + i);
  }
  [[nodiscard]] LANE_FN auto a() const { return at(block.a); }
  [[nodiscard]] LANE_FN auto b() const { return at(block.b); }
  [[nodiscard]] LANE_FN auto constant(int k) const { return at(block.constants[k]); }
  [[nodiscard]] LANE_FN auto factor(int k) const { return splat<Lanes<Work>>(numbers.factors[k]); }
  [[nodiscard]] LANE_FN auto alpha_of_a() const { return alpha_in(block.a); }
  [[nodiscard]] LANE_FN auto alpha_of_b() const { return alpha_in(block.b); }

  [[nodiscard]] LANE_FN auto alpha_in(const Work* samples) const {
    if (block.last_channel == 1) return hn::DupOdd(at(samples));
    if constexpr (kLanes<Work> < 4) {
      return splat<Lanes<Work>>(samples[i | 3]);
    } else {
      return hn::Per4LaneBlockShuffle<3, 3, 3, 3>(at(samples));
    }
  }
};

/// In lanes of the samples' own integer type, which hold more, sums saturate by themselves.
template <Op kOp, class Work>
HWY_NOINLINE void compute_block(const Block<Work>& shared_block,
                                const pointwise::Numbers<Work>& shared_numbers, int count,
                                Work* to) {
  const Block<Work> block = shared_block;  // Copies, which the stores cannot alias.
  const pointwise::Numbers<Work> numbers = shared_numbers;
  for (int i = 0; i < count; i += kLanes<Work>) {
    const Operands<Work> in{block, numbers, i};
    Lanes<Work> result;
    if constexpr (!kIsFloat<Work> && kOp == Op::add) {
      result = hn::SaturatedAdd(in.a(), in.b());
    } else if constexpr (!kIsFloat<Work> && kOp == Op::subtract) {
      result = hn::SaturatedSub(in.a(), in.b());
    } else if constexpr (!kIsFloat<Work> && kOp == Op::abs_difference) {
      result = hn::SaturatedSub(hn::Max(in.a(), in.b()), hn::Min(in.a(), in.b()));
    } else {
      result = compute<kOp, Lanes<Work>>(in);
    }
    hn::StoreU(result, Tag<Work>{}, to + i);
  }
}

}  // namespace pixact::HWY_NAMESPACE::blocks
HWY_AFTER_NAMESPACE();

#endif
