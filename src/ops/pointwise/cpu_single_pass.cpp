// The types and functions that are common enough for a loop of their own on the CPU.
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

template <class In, class... Outs>
bool choose_cast(const Plan& plan, BlockMap<float>& map) {
  return (choose<In, Outs, Op::cast>(plan, map) || ...);
}

}  // namespace

BlockMap<float> single_pass_for([[maybe_unused]] const Plan& plan) {
  using enum Op;
  BlockMap<float> map = nullptr;
  if constexpr (kHasExactInstructions) {  // Without them, arithmetic takes all the time.
    if (!finishes_in_one_pass(plan.finish)) return nullptr;
    choose_cast<uint8_t, uint8_t, uint16_t, float>(plan, map) ||
        choose_cast<uint16_t, uint8_t, uint16_t, float>(plan, map) ||
        choose_cast<int16_t, uint8_t, float>(plan, map) ||
        choose_cast<float, uint8_t, uint16_t, int16_t, float>(plan, map) ||
        choose<uint8_t, uint8_t, add, subtract, multiply, divide, blend, premultiply, composite>(
            plan, map) ||
        choose<uint16_t, uint16_t, multiply, divide, blend>(plan, map) ||
        choose<float, uint8_t, compare>(plan, map);
  }
  return map;
}

}  // namespace pixact::HWY_NAMESPACE::blocks
HWY_AFTER_NAMESPACE();
