// Gradients on the CPU, a row of a strip at a time.
#include "ops/convolve/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/convolve/cpu_gradient.cpp"
#include <hwy/foreach_target.h>

#include "ops/convolve/cpu_rows.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using namespace number_rows;

using V = Lanes<float>;
constexpr Tag<float> kTag;
constexpr double kNanosecondsPerSample = 1;

/// Puts one channel's slopes into xs and ys, where they are the steepest so far.
template <int kRadius>
HWY_NOINLINE void find_slopes(const DifferenceWeights weights, const Strips<float>& strips,
                              int channel, int count, float* xs, float* ys) {
  const float* rows[2 * kRadius + 1];
  for (int i = 0; i <= 2 * kRadius; ++i) {
    rows[i] = strips.row(i) + channel * strips.pitch() + kRadius;
  }
  for (std::ptrdiff_t x = 0; x < count; x += kLanes<float>) {
    Slope<V> slope = slope_of<kRadius, V>(weights, [&](int dx, int dy) HWY_ATTR {
      return hn::LoadU(kTag, rows[kRadius + dy] + x + dx);
    });
    if (channel > 0) slope = steeper({hn::Load(kTag, xs + x), hn::Load(kTag, ys + x)}, slope);
    hn::Store(slope.x, kTag, xs + x);
    hn::Store(slope.y, kTag, ys + x);
  }
}

/// Writes a measure of the slopes to a row of a target, by way of `room` unless it holds floats.
template <class Measure>
HWY_NOINLINE void measure_slopes(const float* xs, const float* ys, const Target& target, int y,
                                 int first, int count, float* room, const Lookahead next_row,
                                 const Measure measure) {
  constexpr int kBlock = 4 * kLanes<float>;
  const bool is_direct =
      target.type == SampleType::f32 && target.rounding.keeps_values() && count >= kBlock;
  const int last = std::max(count - kBlock, 0);
  float* results = is_direct ? reinterpret_cast<float*>(target.image.row(y)) + first : room;
  for (int next = 0; next < count; next += kBlock) {
    const std::ptrdiff_t block = std::min(next, last);
    next_row.fetch(block, kBlock);
    for (std::ptrdiff_t x = block; x < block + kBlock; x += kLanes<float>) {
      hn::StoreU(measure(Slope<V>{hn::LoadU(kTag, xs + x), hn::LoadU(kTag, ys + x)}), kTag,
                 results + x);
    }
  }
  if (!is_direct) store_row(target, y, first, count, room);
}

}  // namespace

void find_gradient_rows(const Gradient& plan) {
  const Stencil& stencil = plan.stencil;
  auto* const find = stencil.window.width == 3 ? find_slopes<1> : find_slopes<2>;
  parallel_rows(stencil, kNanosecondsPerSample, [&](int top, int bottom) {
    Strips<float> strips(stencil, 1, stencil.channels);
    Buffer<float> room(3 * strips.pitch());
    float* xs = room.data();
    float* ys = xs + strips.pitch();
    float* results = ys + strips.pitch();
    strips.walk_in_any_order(top, bottom, [&](int y, int first, int count) {
      for (int c = 0; c < stencil.channels; ++c) find(plan.weights, strips, c, count, xs, ys);
      if (plan.x.is_wanted()) store_row(plan.x, y, first, count, xs);
      if (plan.y.is_wanted()) store_row(plan.y, y, first, count, ys);
      const auto write = [&](const Target& target, const auto& measure) HWY_ATTR {
        if (!target.is_wanted()) return;
        measure_slopes(xs, ys, target, y, first, count, results,
                       {stencil, target, y + 1, first, 1, stencil.channels}, measure);
      };
      write(plan.magnitude,
            [norm = plan.norm](const Slope<V>& slope) HWY_ATTR { return slope.length(norm); });
      write(plan.angle, [](const Slope<V>& slope) HWY_ATTR { return slope.angle(); });
    });
  });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(find_gradient_rows);

void convolving::gradient_on_cpu(const Gradient& plan) {
  HWY_DYNAMIC_DISPATCH(find_gradient_rows)(plan);
}

}  // namespace pixact
#endif
