// Comparing and clamping in lanes of the samples' own type. Include it after
// <hwy/foreach_target.h>.
#if defined(PIXACT_OPS_POINTWISE_CPU_LIMITS_H) == defined(HWY_TARGET_TOGGLE)  // Once a target.
#ifdef PIXACT_OPS_POINTWISE_CPU_LIMITS_H
#undef PIXACT_OPS_POINTWISE_CPU_LIMITS_H
#else
#define PIXACT_OPS_POINTWISE_CPU_LIMITS_H
#endif

#include <pixact/logic.h>

#include <cmath>

#include "ops/pointwise/cpu_blocks.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::blocks {

/// A vector of marks, each 0 or -1, for the samples from `i` on.
template <class Mark, Relation kRelation, class T>
LANE_FN Lanes<Mark> marks_of(const T* left, const T* right, int i) {
  const Tag<Mark> marks;
  if constexpr (sizeof(Mark) == sizeof(T)) {
    const auto a = hn::LoadU(Tag<T>{}, left + i);
    const auto b = hn::LoadU(Tag<T>{}, right + i);
    const auto holds = kRelation == Relation::less         ? hn::Lt(a, b)
                       : kRelation == Relation::less_equal ? hn::Le(a, b)
                                                           : hn::Eq(a, b);
    return hn::BitCast(marks, hn::VecFromMask(Tag<T>{}, holds));
  } else {
    using Wide = hwy::MakeWide<Mark>;
    const auto first = marks_of<Wide, kRelation>(left, right, i);
    const auto second = marks_of<Wide, kRelation>(left, right, i + kLanes<Wide>);
    if constexpr (sizeof(Wide) == 8) {  // Nothing packs these.
      return hn::ConcatEven(marks, hn::BitCast(marks, second), hn::BitCast(marks, first));
    } else {
      return hn::OrderedDemote2To(marks, first, second);
    }
  }
}

/// The factors are the marks for less, equal and greater. The other relations swap the operands or
/// invert the marks.
template <class T, Relation kRelation>
HWY_NOINLINE void compare_block(const Block block, const Recipe<T>& recipe) {
  using Mark = std::int8_t;
  const bool marks_greater = recipe.numbers.factors[2] != 0;
  const auto inversion =
      hn::Set(Tag<Mark>{}, marks_greater && kRelation == Relation::equal ? -1 : 0);
  for_each_step<T, Mark>(
      block, recipe, [&](const T* a, const T* b, const T* constants, Mark* to) HWY_ATTR {
        if (block.b == nullptr) b = constants;
        if (marks_greater) std::swap(a, b);
        LANE_UNROLL
        for (int i = 0; i < kBlockStep; i += kLanes<Mark>) {
          hn::StoreU(marks_of<Mark, kRelation>(a, b, i) ^ inversion, Tag<Mark>{}, to + i);
        }
      });
}

/// Whether a plan replaces samples with the limits that they pass.
inline bool is_clamp(const pointwise::Plan& plan) {
  const auto& [low, below, high, above] = plan.numbers.constants;
  const auto is_same = [](double a, double b) {
    return a == b && std::signbit(a) == std::signbit(b);
  };
  return plan.op == Op::replace && std::ranges::equal(low, below, is_same) &&
         std::ranges::equal(high, above, is_same) &&
         std::ranges::equal(low, high, std::less_equal{});
}

template <class T>
HWY_NOINLINE void clamp_block(const Block block, const Recipe<T>& recipe) {
  const Tag<T> d;
  for_each_step<T, T>(block, recipe, [&](const T* a, const T*, const T* constants, T* to) HWY_ATTR {
    LANE_UNROLL
    for (int i = 0; i < kBlockStep; i += kLanes<T>) {
      const auto low = hn::Load(d, constants + i);
      const auto high = hn::Load(d, constants + 2 * kPatternSamples + i);
      hn::StoreU(hn::Max(low, hn::Min(high, hn::LoadU(d, a + i))), d, to + i);
    }
  });
}

/// The loop for a plan whose source and constants are of type T, or null.
template <class T>
BlockMap<T> limiter_for(const pointwise::Plan& plan) {
  using enum Relation;
  // Only x86 gives the second operand for a NaN and for equal zeros, as a clamp must.
  if ((HWY_ARCH_X86 || !kIsFloat<T>) && is_clamp(plan)) return clamp_block<T>;
  if (plan.op != Op::compare) return nullptr;
  const auto marks = [&](int k) { return plan.numbers.factors[k] != 0; };
  if (marks(0) == marks(2)) return compare_block<T, equal>;
  return marks(1) ? compare_block<T, less_equal> : compare_block<T, less>;
}

}  // namespace pixact::HWY_NAMESPACE::blocks
HWY_AFTER_NAMESPACE();

#endif
