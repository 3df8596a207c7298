// A picture of a difference on the CPU, in loops that the compiler vectorises for each target.
#include <algorithm>
#include <array>

#include "core/rows.h"
#include "core/sample.h"
#include "ops/difference/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/difference/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

constexpr int kRunSamples = 4096;
static_assert(kMaxChannels <= kRunSamples);

template <class T>
void find_levels(const std::byte* first, const std::byte* second, int count, double gain,
                 std::uint8_t* HWY_RESTRICT levels) {
  using Number = std::conditional_t<std::is_same_v<T, Half>, _Float16, T>;
  for (int i = 0; i < count; ++i) {
    levels[i] =
        differing::level_of(static_cast<double>(reinterpret_cast<const Number*>(first)[i]),
                            static_cast<double>(reinterpret_cast<const Number*>(second)[i]), gain);
  }
}

HWY_INLINE void keep_highest(const std::uint8_t* levels, std::ptrdiff_t channels, int count,
                             std::uint8_t* HWY_RESTRICT pixels) {
  for (int x = 0; x < count; ++x) {
    std::uint8_t highest = 0;
    for (int c = 0; c < channels; ++c) highest = std::max(highest, levels[x * channels + c]);
    pixels[x] = highest;
  }
}

}  // namespace

void draw_differences(const differing::Plan& plan) {
  const auto find = visit_type(plan.type, []<class T>() { return &find_levels<T>; });
  const int channels = plan.channels;
  const std::int64_t pixel_bytes = std::int64_t{channels} * sample_bytes(plan.type);
  parallel_runs(plan.picture, kRunSamples / channels, 0.5 * channels, [&](int x, int y, int count) {
    auto* pixels = reinterpret_cast<std::uint8_t*>(plan.picture.row(y)) + x;
    std::array<std::uint8_t, kRunSamples> levels;
    find(plan.first.row(y) + x * pixel_bytes, plan.second.row(y) + x * pixel_bytes,
         count * channels, plan.gain, channels == 1 ? pixels : levels.data());
    if (channels == 3) {  // The loop is vectorised only where its channel count is a constant.
      keep_highest(levels.data(), 3, count, pixels);
    } else if (channels == 4) {
      keep_highest(levels.data(), 4, count, pixels);
    } else if (channels > 1) {
      keep_highest(levels.data(), channels, count, pixels);
    }
    if (plan.mask.data == nullptr) return;
    const std::byte* mask = plan.mask.row(y) + x;
    for (int i = 0; i < count; ++i) pixels[i] &= mask[i] == std::byte{0} ? 0 : 255;
  });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(draw_differences);

void differing::run_on_cpu(const Plan& plan) { HWY_DYNAMIC_DISPATCH(draw_differences)(plan); }

}  // namespace pixact
#endif
