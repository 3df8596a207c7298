// The types and functions that are common enough for a loop of their own on the CPU.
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
template <class In, class Out, Op... kOps, class Real>
bool choose(const Plan& plan, BlockMap<Real>& map) {
  return is_type<In>(plan.source_type) && is_type<Out>(plan.destination_type) &&
         ((plan.op == kOps && (map = map_block<kOps, Real, In, Out>) != nullptr) || ...);
}

/// An operation with alpha on four channels of u8. A lane takes a whole pixel, so its weights are
/// worked out once.
template <Op kOp>
HWY_NOINLINE HWY_FLATTEN void map_pixels(const Block block, const Recipe<float>& recipe) {
  const pointwise::Numbers<float> numbers = recipe.numbers;
  const Tag<uint8_t> bytes;
  const Tag<std::uint32_t> words;
  const auto map_step = [&](const uint8_t* a, const uint8_t* b, const float*,
                            uint8_t* to) HWY_ATTR {
    LANE_UNROLL
    for (int i = 0; i < kBlockStep; i += kLanes<uint8_t>) {
      const auto top = hn::BitCast(words, hn::LoadU(bytes, a + i));
      const auto bottom = hn::BitCast(words, hn::LoadU(bytes, b + i));
      const auto channel = [&](int c) HWY_ATTR {
        return Operands<float>{unpack_byte(top, c), unpack_byte(bottom, c), nullptr, numbers,
                               unpack_byte(top, 3), unpack_byte(bottom, 3)};
      };
      Lanes<float> pixel[4];
      if constexpr (kOp == Op::premultiply) {
        LANE_UNROLL
        for (int c = 0; c < 4; ++c) pixel[c] = c < 3 ? premultiplied(channel(c)) : channel(c).a();
      } else {
        const Overlay<Lanes<float>> overlay(channel(3));
        LANE_UNROLL
        for (int c = 0; c < 4; ++c) {
          pixel[c] = c < 3 ? bounded(overlay.colour(channel(c))) : overlay.opacity(channel(c));
        }
      }
      hn::StoreU(hn::BitCast(bytes, bytes_by_lane(pixel)), bytes, to + i);
    }
  };
  for_each_step<uint8_t, uint8_t>(block, recipe, map_step);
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
  const auto map_step = [&](const uint8_t* a, const uint8_t* b, const float*,
                            uint8_t* to) HWY_ATTR {
    LANE_UNROLL
    for (int i = 0; i < kBlockStep; i += kLanes<uint8_t>) {
      const Shorts left = hn::BitCast(Tag<uint16_t>{}, hn::LoadU(bytes, a + i));
      const Shorts right = hn::BitCast(Tag<uint16_t>{}, hn::LoadU(bytes, b + i));
      const Shorts even = rounded((left & low_byte) * (right & low_byte));
      const Shorts odd = rounded(shift_right<8>(left) * shift_right<8>(right));
      hn::StoreU(hn::BitCast(bytes, even | shift_left<8>(odd)), bytes, to + i);
    }
  };
  for_each_step<uint8_t, uint8_t>(block, recipe, map_step);
}

template <class In, class... Outs, class Real>
bool choose_cast(const Plan& plan, BlockMap<Real>& map) {
  return (choose<In, Outs, Op::cast>(plan, map) || ...);
}

/// A vector of integers, saturated.
template <class Out, class In>
LANE_FN Lanes<Out> load_saturated(const In* samples) {
  const Tag<Out> d;
  if constexpr (sizeof(Out) > sizeof(In)) {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<In, Tag<Out>>{}, samples));
  } else if constexpr (sizeof(Out) == sizeof(In)) {
    const auto own = hn::LoadU(Tag<In>{}, samples);
    return hn::BitCast(d, std::is_signed_v<In> ? hn::Max(own, hn::Zero(Tag<In>{}))
                                               : hn::Min(own, splat<Lanes<In>>(INT16_MAX)));
  } else if constexpr (2 * sizeof(Out) == sizeof(In)) {
    return hn::OrderedDemote2To(d, hn::LoadU(Tag<In>{}, samples),
                                hn::LoadU(Tag<In>{}, samples + kLanes<In>));
  } else {
    return hn::OrderedDemote2To(d, load_saturated<int16_t>(samples),
                                load_saturated<int16_t>(samples + kLanes<int16_t>));
  }
}

template <class In, class Out>
HWY_NOINLINE void cast_integers(const Block block, const Recipe<float>& recipe) {
  for_each_step<In, Out>(block, recipe, [](const In* a, const In*, const float*, Out* to) HWY_ATTR {
    LANE_UNROLL
    for (int i = 0; i < kBlockStep; i += kLanes<Out>) {
      hn::StoreU(load_saturated<Out>(a + i), Tag<Out>{}, to + i);
    }
  });
}

template <class T>
constexpr bool kIsCommonInteger =
    hwy::IsSameEither<T, uint8_t, uint16_t>() || hwy::IsSameEither<T, int16_t, std::int32_t>();

}  // namespace

BlockMap<float> integer_cast_for(const Plan& plan) {
  const auto& constants = plan.numbers.constants;
  BlockMap<float> map = nullptr;
  if (plan.op == Op::cast && plan.period == 1 && constants[1][0] == 1 && constants[2][0] == 0) {
    visit_type(plan.source_type, [&]<class In>() {
      visit_type(plan.destination_type, [&]<class Out>() {
        if constexpr (kIsCommonInteger<In> && kIsCommonInteger<Out> && !std::is_same_v<In, Out>) {
          map = cast_integers<In, Out>;
        }
      });
    });
  }
  return map;
}

template <>
BlockMap<float> single_pass_for(const Plan& plan) {
  using enum Op;
  if (is_shifted_product(plan)) return multiply_and_shift;
  BlockMap<float> map = nullptr;
  if constexpr (kHasExactInstructions) {  // Without them, arithmetic takes all the time.
    if (!finishes_in_one_pass(plan.finish)) return nullptr;
    if (pointwise::has_alpha(plan.op) && plan.period == 4 && is_type<uint8_t>(plan.source_type)) {
      return plan.op == premultiply ? map_pixels<premultiply> : map_pixels<composite>;
    }
    choose_cast<uint8_t, uint8_t, uint16_t, float>(plan, map) ||
        choose_cast<uint16_t, uint8_t, uint16_t, float>(plan, map) ||
        choose_cast<int16_t, uint8_t, float>(plan, map) ||
        choose_cast<float, uint8_t, uint16_t, int16_t, float>(plan, map) ||
        choose<uint8_t, uint8_t, add, subtract, multiply, divide, blend>(plan, map) ||
        choose<uint16_t, uint16_t, multiply, divide, blend>(plan, map) ||
        choose<int16_t, int16_t, multiply, divide, blend>(plan, map);
  }
  return map;
}

template <>
BlockMap<double> single_pass_for([[maybe_unused]] const Plan& plan) {
  BlockMap<double> map = nullptr;
  if constexpr (kHasExactInstructions) {
    if (!finishes_in_one_pass(plan.finish)) return nullptr;
    choose_cast<std::int32_t, uint8_t, uint16_t, int16_t, float, double>(plan, map) ||
        choose_cast<double, uint8_t, uint16_t, int16_t, float>(plan, map) ||
        choose_cast<uint8_t, double>(plan, map) || choose_cast<uint16_t, double>(plan, map) ||
        choose_cast<int16_t, double>(plan, map) || choose_cast<float, double>(plan, map);
  }
  return map;
}

}  // namespace pixact::HWY_NAMESPACE::blocks
HWY_AFTER_NAMESPACE();
