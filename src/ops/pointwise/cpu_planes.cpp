#include <algorithm>

#include "ops/pointwise/planes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/pointwise/cpu_planes.cpp"
#include <hwy/foreach_target.h>

#include "ops/pointwise/cpu_cast.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

constexpr int kChannels = 3;
constexpr int kPixels = kLanes<std::uint8_t>;
constexpr int kPrefetchBytes = 1024;

template <class Out>
void cast_rows(const pointwise::Numbers<float> numbers, const ConstPlane source, const Plane first,
               std::int64_t plane_stride) {
  const Tag<std::uint8_t> bytes;
  for (int y = 0; y < source.height; ++y) {
    const auto* pixels = reinterpret_cast<const std::uint8_t*>(source.row(y));
    for (int next = 0; next < source.width; next += kPixels) {
      const std::int64_t x = std::min(next, source.width - kPixels);  // The last may overlap.
      Lanes<std::uint8_t> channels[kChannels];
      hn::LoadInterleaved3(bytes, pixels + kChannels * x, channels[0], channels[1], channels[2]);
      LANE_UNROLL
      for (int c = 0; c < kChannels; ++c) {
        HWY_ALIGN std::uint8_t samples[kPixels];
        hn::Store(channels[c], bytes, samples);
        std::byte* to = first.row(y) + c * plane_stride + x * sizeof(Out);
        LANE_UNROLL
        for (int i = 0; i < kPixels; i += kLanes<float>) {
          if (i * sizeof(Out) % kCacheLineBytes == 0) {
            __builtin_prefetch(to + i * sizeof(Out) + kPrefetchBytes, 1);
          }
          store_cast<Out>({blocks::load_as<float>(samples + i), numbers, c}, to + i * sizeof(Out));
        }
      }
    }
  }
}

}  // namespace

void cast_bytes_to_planes(const pointwise::Plan& plan, const ConstPlane& source, const Plane& first,
                          std::int64_t plane_stride) {
  const auto cast = plan.destination_type == SampleType::f32 ? cast_rows<float> : cast_rows<Half>;
  cast(pointwise::numbers_as<float>(plan.numbers), source, first, plane_stride);
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(cast_bytes_to_planes);

bool pointwise::cast_to_planes(const Plan& plan, const ConstView& source, const Plane& first,
                               std::int64_t plane_stride) {
  using enum SampleType;
  constexpr int kWidestVector = 64;
  const bool suits = plan.op == Op::cast && source.type == u8 && source.channels == 3 &&
                     source.width >= kWidestVector &&
                     (plan.destination_type == f32 || plan.destination_type == f16);
  if (suits)
    HWY_DYNAMIC_DISPATCH(cast_bytes_to_planes)(plan, plane_of(source), first, plane_stride);
  return suits;
}

}  // namespace pixact
#endif
