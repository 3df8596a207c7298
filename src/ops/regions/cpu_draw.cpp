// Boundaries and previews on the CPU, in loops that the compiler vectorises for each target.
#include "core/threads.h"
#include "ops/regions/draw.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/regions/cpu_draw.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

template <class Draw>
void draw_rows(const regions::Drawing& drawing, int top, int bottom) {
  const std::ptrdiff_t last = drawing.source.width - 1;
  for (int y = top; y < bottom; ++y) {
    const Draw row(drawing, y);
    row.draw(0, 0, last > 0);
    for (std::ptrdiff_t x = 1; x < last; ++x) row.draw(x - 1, x, x + 1);
    if (last > 0) row.draw(last - 1, last, last);
  }
}

}  // namespace

void draw_regions(const regions::Drawing& drawing) {
  constexpr double kNanosecondsPerPixel = 0.5;
  void (*draw)(const regions::Drawing&, int, int) = nullptr;
  visit_drawing(drawing, [&]<class Draw>() { draw = draw_rows<Draw>; });
  parallel_for(drawing.source.height, kNanosecondsPerPixel * drawing.source.width,
               [&](std::int64_t top, std::int64_t bottom) { draw(drawing, top, bottom); });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(draw_regions);

void regions::draw_on_cpu(const Drawing& drawing) { HWY_DYNAMIC_DISPATCH(draw_regions)(drawing); }

}  // namespace pixact
#endif
