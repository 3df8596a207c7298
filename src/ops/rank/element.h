// A structuring element, and the taps that cover it.
//
// A table of level k holds the lowest of each 2^k pixels in a row, and is made from the level below
// in one step. Two overlapping entries then cover a run of any length, so an element costs in
// proportion to its runs, not its area.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/portable.h"
#include "core/series.h"
#include "ops/rank/order.h"

namespace pixact::ranking {

/// An entry of a table, at a place in the window.
struct Tap {
  int x;
  int y;
  int level;
  double addend;  ///< For the sample. Only a tap of level 0 has one.
};

/// Its planes have the window's size, and are in the images' memory.
struct Element {
  ConstPlane footprint{};  ///< Without one, every pixel counts.
  ConstPlane heights{};
  SampleType height_type = SampleType::f64;
  bool is_reflected = false;
  bool subtracts_heights = false;
  bool has_known_gaps = false;  ///< Whether the host has seen that the footprint is no rectangle.

  [[nodiscard]] PIXACT_HOST_DEVICE bool has_heights() const { return heights.data != nullptr; }
  [[nodiscard]] bool is_rectangle() const { return footprint.data == nullptr && !has_heights(); }

  /// Whether a pixel of the window is under the element.
  [[nodiscard]] PIXACT_HOST_DEVICE bool covers(Size window, Point pixel) const {
    const auto [x, y] = place_of(window, pixel);
    return footprint.data == nullptr || footprint.row(y)[x] != std::byte{};
  }

  [[nodiscard]] PIXACT_HOST_DEVICE double addend_at(Size window, Point pixel) const {
    if (!has_heights()) return 0;
    const auto [x, y] = place_of(window, pixel);
    const double height =
        Series{heights.row(y), heights.width, sample_bytes(height_type), height_type}[x];
    return subtracts_heights ? -height : height;
  }

  /// Calls `use(tap)` for taps that cover row y of the window, at most one for each pixel.
  template <class Use>
  PIXACT_HOST_DEVICE void for_each_tap(Size window, int y, const Use& use) const {
    constexpr int kLongestPlainRun = 3;  // A table would cost more than it saves.
    for (int begin = 0, end = 0; begin < window.width; begin = ++end) {
      while (end < window.width && covers(window, {end, y})) ++end;
      if (has_heights() || end - begin <= kLongestPlainRun) {
        for (int x = begin; x < end; ++x) use(Tap{x, y, 0, addend_at(window, {x, y})});
        continue;
      }
      int level = 0;
      while (2 << level <= end - begin) ++level;
      use(Tap{begin, y, level, 0});
      if (end - begin > 1 << level) use(Tap{end - (1 << level), y, level, 0});
    }
  }

 private:
  [[nodiscard]] PIXACT_HOST_DEVICE Point place_of(Size window, Point pixel) const {
    return is_reflected ? Point{window.width - 1 - pixel.x, window.height - 1 - pixel.y} : pixel;
  }
};

/// What adding to an integer sample does to its key: it goes up or down, and saturates.
template <class Key>
struct KeyShift {
  PIXACT_HOST_DEVICE KeyShift(const Order& order, double addend) {
    const double amount = std::rint(order.is_falling() ? -addend : addend);
    const double highest = kHighestKey<Key>;
    up = static_cast<Key>(std::fmin(std::fmax(amount, 0.0), highest));
    down = static_cast<Key>(std::fmin(std::fmax(-amount, 0.0), highest));
  }

  Key up;
  Key down;
};

/// Heights go with integers of up to 16 bits, and with floats of more.
template <class Key>
using FloatWithKey = std::conditional_t<sizeof(Key) == 8, double, float>;

}  // namespace pixact::ranking
