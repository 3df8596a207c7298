// Between samples and lanes, for resizes on the CPU. Include it after core/lanes/cpu.h.
#if defined(PIXACT_OPS_RESIZE_CPU_SAMPLES_H) == defined(HWY_TARGET_TOGGLE)  // Once a target.
#ifdef PIXACT_OPS_RESIZE_CPU_SAMPLES_H
#undef PIXACT_OPS_RESIZE_CPU_SAMPLES_H
#else
#define PIXACT_OPS_RESIZE_CPU_SAMPLES_H
#endif

#include <hwy/highway.h>

#include "core/lanes/cpu_rounding.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {

template <class T>
LANE_FN Lanes<RealFor<T>> load_samples(const std::byte* from) {
  const Tag<RealFor<T>> reals;
  if constexpr (std::is_same_v<T, Half>) {
    const hn::Rebind<std::uint16_t, decltype(reals)> halves;
    const auto bits = hn::LoadU(halves, reinterpret_cast<const std::uint16_t*>(from));
    return sample_in<T>(hn::PromoteTo(Tag<std::uint32_t>{}, bits), 0);
  } else {
    const auto samples =
        hn::LoadU(hn::Rebind<T, decltype(reals)>{}, reinterpret_cast<const T*>(from));
    if constexpr (kIsFloat<T>) {
      return samples;
    } else if constexpr (sizeof(T) == 4) {
      return hn::PromoteTo(reals, samples);
    } else {
      return hn::ConvertTo(reals, hn::PromoteTo(Tag<std::int32_t>{}, samples));
    }
  }
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
