// The types and functions that are common enough for a loop of their own on the CPU.
#include <pixact/logic.h>

#include <cmath>

#include "ops/pointwise/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/pointwise/cpu_single_pass.cpp"
#include <hwy/foreach_target.h>

#include "ops/pointwise/cpu_blocks.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::blocks {
namespace {

using pointwise::Plan;
using std::int16_t;
using std::uint16_t;
using std::uint8_t;

template <class T>
bool is_type(SampleType type) {
  return visit_type(type, []<class Given>() { return std::is_same_v<Given, T>; });
}

/// The loop for one pair of types, if the plan has those and one of the functions.
template <class In, class Out, Op... kOps>
bool choose(const Plan& plan, BlockMap<float>& map) {
  return is_type<In>(plan.source_type) && is_type<Out>(plan.destination_type) &&
         ((plan.op == kOps && (map = map_block<kOps, float, In, Out>) != nullptr) || ...);
}

/// Marks the floats where `relation(a, b)` holds, or with kSwaps `relation(b, a)`.
template <Relation kRelation, bool kSwaps = false>
HWY_NOINLINE void compare_block(const Block block, const Recipe<float>& recipe) {
  const Tag<float> d;
  const Tag<std::int16_t> shorts;
  const Tag<std::int8_t> bytes;
  for (int first = 0, phase = block.phase; first < block.count; first += kBlockStep) {
    const float* a = static_cast<const float*>(block.a) + first;
    const float* b = block.b != nullptr ? static_cast<const float*>(block.b) + first
                                        : recipe.patterns[0] + phase;
    auto* to = static_cast<std::int8_t*>(block.to) + first;
    prefetch_ahead(a);
    if (block.b != nullptr) prefetch_ahead(b);
    prefetch_ahead(to);
    const auto marks = [&](int i) HWY_ATTR {
      const auto left = hn::LoadU(d, (kSwaps ? b : a) + i);
      const auto right = hn::LoadU(d, (kSwaps ? a : b) + i);
      const auto holds = kRelation == Relation::less         ? hn::Lt(left, right)
                         : kRelation == Relation::less_equal ? hn::Le(left, right)
                         : kRelation == Relation::equal      ? hn::Eq(left, right)
                                                             : hn::Not(hn::Eq(left, right));
      return hn::BitCast(Tag<std::int32_t>{}, hn::VecFromMask(d, holds));
    };
    const auto short_marks = [&](int i) HWY_ATTR {
      return hn::OrderedDemote2To(shorts, marks(i), marks(i + kLanes<float>));
    };
    LANE_UNROLL
    for (int i = 0; i < kBlockStep; i += kLanes<std::int8_t>) {
      hn::StoreU(hn::OrderedDemote2To(bytes, short_marks(i), short_marks(i + kLanes<std::int16_t>)),
                 bytes, to + i);
    }
    phase = phase + kBlockStep == kPatternSamples ? 0 : phase + kBlockStep;
  }
}

/// The factors are the marks for less, equal and greater.
BlockMap<float> comparer_for(const Plan& plan) {
  using enum Relation;
  const auto marks = [&](int k) { return plan.numbers.factors[k] != 0; };
  if (marks(0) == marks(2)) return marks(1) ? compare_block<equal> : compare_block<not_equal>;
  if (marks(0)) return marks(1) ? compare_block<less_equal> : compare_block<less>;
  return marks(1) ? compare_block<less_equal, true> : compare_block<less, true>;
}

/// Whether the plan multiplies two images of u8 and then shifts, as NPP's scale factors do, by so
/// little that 16 bits hold the product with its rounding.
bool is_shifted_product(const Plan& plan) {
  constexpr int kLongestShift = 9;
  const double shift = -std::logb(plan.finish.scale);
  return plan.op == Op::multiply && plan.b.data != nullptr && is_type<uint8_t>(plan.source_type) &&
         is_type<uint8_t>(plan.destination_type) && plan.finish.rounding == Rounding::nearest &&
         plan.finish.offset == 0 && shift >= 0 && shift <= kLongestShift &&
         std::ldexp(plan.finish.scale, static_cast<int>(shift)) == 1;
}

/// Floats would give the same exact results, half as many at a time.
HWY_NOINLINE void multiply_and_shift(const Block block, const Recipe<float>& recipe) {
  using Shorts = Lanes<uint16_t>;
  const Tag<uint8_t> bytes;
  const int shift = -std::ilogb(recipe.finish.scale);
  const auto low_byte = splat<Shorts>(0xff);
  const auto under_half = splat<Shorts>(((1 << shift) - 1) / 2);
  const auto breaks_ties = splat<Shorts>(shift > 0 ? 1 : 0);
  const auto rounded = [&](Shorts product) HWY_ATTR {
    const Shorts is_odd = hn::ShiftRightSame(product, shift) & breaks_ties;
    return hn::Min(hn::ShiftRightSame(product + under_half + is_odd, shift), low_byte);
  };
  for (int first = 0; first < block.count; first += kBlockStep) {
    const auto* a = static_cast<const uint8_t*>(block.a) + first;
    const auto* b = static_cast<const uint8_t*>(block.b) + first;
    auto* to = static_cast<uint8_t*>(block.to) + first;
    for (const uint8_t* samples : {a, b, static_cast<const uint8_t*>(to)}) prefetch_ahead(samples);
    LANE_UNROLL
    for (int i = 0; i < kBlockStep; i += kLanes<uint8_t>) {
      const Shorts left = hn::BitCast(Tag<uint16_t>{}, hn::LoadU(bytes, a + i));
      const Shorts right = hn::BitCast(Tag<uint16_t>{}, hn::LoadU(bytes, b + i));
      const Shorts even = rounded((left & low_byte) * (right & low_byte));
      const Shorts odd = rounded(shift_right<8>(left) * shift_right<8>(right));
      hn::StoreU(hn::BitCast(bytes, even | shift_left<8>(odd)), bytes, to + i);
    }
  }
}

template <class In, class... Outs>
bool choose_cast(const Plan& plan, BlockMap<float>& map) {
  return (choose<In, Outs, Op::cast>(plan, map) || ...);
}

}  // namespace

BlockMap<float> single_pass_for(const Plan& plan) {
  using enum Op;
  if (plan.op == compare && plan.source_type == SampleType::f32) return comparer_for(plan);
  if (is_shifted_product(plan)) return multiply_and_shift;
  BlockMap<float> map = nullptr;
  if constexpr (kHasExactInstructions) {  // Without them, arithmetic takes all the time.
    if (!finishes_in_one_pass(plan.finish)) return nullptr;
    choose_cast<uint8_t, uint8_t, uint16_t, float>(plan, map) ||
        choose_cast<uint16_t, uint8_t, uint16_t, float>(plan, map) ||
        choose_cast<int16_t, uint8_t, float>(plan, map) ||
        choose_cast<float, uint8_t, uint16_t, int16_t, float>(plan, map) ||
        choose<uint8_t, uint8_t, add, subtract, multiply, divide, blend, premultiply, composite>(
            plan, map) ||
        choose<uint16_t, uint16_t, multiply, divide, blend>(plan, map);
  }
  return map;
}

}  // namespace pixact::HWY_NAMESPACE::blocks
HWY_AFTER_NAMESPACE();
