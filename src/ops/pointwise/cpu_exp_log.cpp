// exp and log on the CPU. Ordinary numbers skip the steps for extremes, several vectors at a time.
#include <limits>

#include "ops/pointwise/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/pointwise/cpu_exp_log.cpp"
#include <hwy/foreach_target.h>

#include "ops/pointwise/cpu_blocks.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::blocks {
namespace {

constexpr int kAtOnce = 4;  // Vectors.

/// Whether every number has a normal exponential, or is positive and normal for a logarithm. Bits
/// are compared, which puts NaN above every number.
template <Op kOp, class V>
LANE_FN bool are_ordinary(const V (&values)[kAtOnce]) {
  using Real = Scalar<V>;
  using Limits = std::numeric_limits<Real>;
  const auto lowest = bits_of(splat<V>(kOp == Op::exp ? 0 : Limits::min()));
  const auto highest =
      bits_of(splat<V>(kOp == Op::exp ? 0.68 * FloatFacts<Real>::kBias : Limits::max()));
  auto farthest = splat<Words<V>>(0);
  LANE_UNROLL
  for (const V x : values) {
    farthest = hn::Max(farthest, bits_of(kOp == Op::exp ? magnitude(x) : x) - lowest);
  }
  return hn::AllTrue(hn::DFromV<Words<V>>{}, farthest <= highest - lowest);
}

template <Op kOp, class V>
LANE_FN V of_ordinary(V x, [[maybe_unused]] V limit) {
  if constexpr (kOp == Op::log) {
    return positive_logarithm<false>(x);
  } else {
    using Real = Scalar<V>;
    V n;
    const auto reduced = bits_of(reduced_exponential(x, n));
    const auto exponent =
        shift_left<FloatFacts<Real>::kFractionBits>(bits_of(n + splat<V>(kRounder<Real>)));
    return at_most(from_bits<V>(reduced + exponent), limit);
  }
}

template <Op kOp, class Real>
LANE_FN void map_extremes(const Real* from, const pointwise::Numbers<Real>& numbers, Real* to) {
#pragma GCC unroll 1
  for (int i = 0; i < kAtOnce * kLanes<Real>; i += kLanes<Real>) {
    const auto x = hn::LoadU(Tag<Real>{}, from + i);
    hn::StoreU(compute_vector<kOp, Real>({x, x, nullptr, numbers, x, x}), Tag<Real>{}, to + i);
  }
}

}  // namespace

template <Op kOp, class Real>
HWY_FLATTEN void map_exp_or_log(const Block block, const Recipe<Real>& recipe) {
  const Tag<Real> d;
  const auto limit = splat<Lanes<Real>>(recipe.numbers.factors[0]);
  const auto map_step = [&](const Real* from, const Real*, const Real*, Real* to) HWY_ATTR {
#pragma GCC unroll 1
    for (int i = 0; i < kBlockStep; i += kAtOnce * kLanes<Real>) {
      Lanes<Real> values[kAtOnce];
      LANE_UNROLL
      for (int v = 0; v < kAtOnce; ++v) values[v] = hn::LoadU(d, from + i + v * kLanes<Real>);
      if (!kHasExactInstructions || !are_ordinary<kOp>(values)) [[unlikely]] {
        map_extremes<kOp>(from + i, recipe.numbers, to + i);
        continue;
      }
      LANE_UNROLL
      for (auto& value : values) value = of_ordinary<kOp>(value, limit);
      LANE_UNROLL
      for (int v = 0; v < kAtOnce; ++v) hn::StoreU(values[v], d, to + i + v * kLanes<Real>);
    }
  };
  for_each_step<Real, Real>(block, recipe, map_step);
}

template void map_exp_or_log<Op::exp>(Block, const Recipe<float>&);
template void map_exp_or_log<Op::exp>(Block, const Recipe<double>&);
template void map_exp_or_log<Op::log>(Block, const Recipe<float>&);
template void map_exp_or_log<Op::log>(Block, const Recipe<double>&);

}  // namespace pixact::HWY_NAMESPACE::blocks
HWY_AFTER_NAMESPACE();
