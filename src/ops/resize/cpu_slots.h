// The windows along a row, spread over the lanes of its vectors. Include it after core/lanes/cpu.h.
#if defined(PIXACT_OPS_RESIZE_CPU_SLOTS_H) == defined(HWY_TARGET_TOGGLE)  // Once a target.
#ifdef PIXACT_OPS_RESIZE_CPU_SLOTS_H
#undef PIXACT_OPS_RESIZE_CPU_SLOTS_H
#else
#define PIXACT_OPS_RESIZE_CPU_SLOTS_H
#endif

#include <vector>

#include "core/lanes/cpu.h"
#include "ops/resize/cpu_tables.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {

/// One slot (math.inc) of a vector of the destination.
struct Slot {
  HWY_ALIGN std::int32_t
      picks[kLanes<float>];  ///< Samples of the source row, until they are placed.
  float weights[kLanes<float>];
};

struct Scales {
  HWY_ALIGN float lanes[kLanes<float>];
};

struct SlotTable {
  int taps;
  int pixel_lanes;  ///< A lane past the pixel's channels repeats the last.
  int samples;      ///< In lanes. Those past the row repeat its last.
  std::vector<Scales> scales;
  std::vector<Slot> slots;  ///< By vector, then by slot.

  /// It has a multiple of `together` vectors.
  SlotTable(const resizing::Plan& plan, const resizing::AxisTable<float>& pixels, bool anchored,
            int lanes_of_pixel, int together)
      : taps(plan.columns.taps),
        pixel_lanes(lanes_of_pixel),
        samples(plan.destination.width * pixel_lanes),
        scales(round_up(divide_up(samples, kLanes<float>), together)),
        slots(scales.size() * taps) {
    for (int vector = 0; vector < std::ssize(scales); ++vector) {
      fill(vector, pixels, plan.channels, anchored);
    }
  }

 private:
  using Ints = Lanes<std::int32_t>;

  LANE_FN void fill(int vector, const resizing::AxisTable<float>& pixels, int channels,
                    bool anchored) {
    const Tag<std::int32_t> d;
    const Tag<float> reals;
    const int first_pixel = std::min(vector * kLanes<float>, samples - 1) / pixel_lanes;
    const Ints lane = hn::Min(hn::Iota(d, vector * kLanes<float>), hn::Set(d, samples - 1)) -
                      hn::Set(d, first_pixel * pixel_lanes);
    const Ints pixel = hn::ShiftRight<8>(lane * hn::Set(d, divide_up(256, pixel_lanes)));
    const Ints channel = hn::Min(lane - pixel * hn::Set(d, pixel_lanes), hn::Set(d, channels - 1));

    const resizing::Window<float>& window = pixels.windows[first_pixel];
    const Ints offset = pixel * hn::Set(d, sizeof window);
    const Ints first = hn::GatherOffset(d, &window.first, offset);
    const Ints anchor = anchored ? hn::GatherOffset(d, &window.anchor, offset) : hn::Zero(d);
    hn::Store(hn::GatherOffset(reals, &window.scale, offset), reals, scales[vector].lanes);
    const float* weights = &pixels.weights[std::size_t{1} * first_pixel * taps];
    for (int slot = 0; slot < taps; ++slot) {
      const Ints place = hn::Set(d, slot);
      const Ints tap = slot == 0 ? anchor : select(place > anchor, place, hn::Set(d, slot - 1));
      Slot& own = slots[std::size_t{1} * vector * taps + slot];
      hn::Store((first + tap) * hn::Set(d, channels) + channel, d, own.picks);
      hn::Store(hn::GatherIndex(reals, weights, pixel * hn::Set(d, taps) + tap), reals,
                own.weights);
    }
  }
};

/// Fills each block of 16 bytes from the samples at its own start. The starts lie `step` apart.
template <class D>
LANE_FN hn::Vec<D> load_blocks(D d, const hn::TFromD<D>* row, const std::int32_t* starts,
                               int step) {
  constexpr int kBlocks = hn::MaxLanes(D{}) * sizeof(*row) / 16;
  if constexpr (kBlocks <= 1) {
    return hn::LoadU(d, row + starts[0]);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, row, starts + kBlocks / 2 * step, step),
                       load_blocks(half, row, starts, step));
  }
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
