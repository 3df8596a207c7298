// Casting a vector of one channel into its plane. Include it after <hwy/foreach_target.h>.
#if defined(PIXACT_OPS_POINTWISE_CPU_CAST_H) == defined(HWY_TARGET_TOGGLE)  // Once a target.
#ifdef PIXACT_OPS_POINTWISE_CPU_CAST_H
#undef PIXACT_OPS_POINTWISE_CPU_CAST_H
#else
#define PIXACT_OPS_POINTWISE_CPU_CAST_H
#endif

#include "ops/pointwise/cpu_blocks.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {

/// One channel's operands, for `compute`.
struct ChannelOperands {
  Lanes<float> samples;
  const pointwise::Numbers<float>& numbers;
  int channel;

  [[nodiscard]] LANE_FN Lanes<float> a() const { return samples; }
  [[nodiscard]] LANE_FN Lanes<float> constant(int k) const {
    return splat<Lanes<float>>(numbers.constants[k][channel]);
  }
};

/// `Out` is a float type.
template <class Out>
LANE_FN void store_cast(const ChannelOperands& in, std::byte* to) {
  const Lanes<std::uint32_t> words[]{
      round_to<Out>(blocks::compute<pointwise::Op::cast, Lanes<float>>(in))};
  store_pixels<sizeof(Out)>(words, to);
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
