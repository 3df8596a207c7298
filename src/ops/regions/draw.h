// The pixels of boundaries and previews, for both back ends.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "ops/label/bits.h"
#include "ops/regions/plan.h"

namespace pixact::regions {

/// A row of the drawing, with the rows of labels that it needs.
template <class Label>
struct DrawnRow {
  PIXACT_HOST_DEVICE DrawnRow(const Drawing& drawing, int y)
      : above(reinterpret_cast<const Label*>(drawing.source.row(y - (y > 0)))),
        labels(reinterpret_cast<const Label*>(drawing.source.row(y))),
        below(reinterpret_cast<const Label*>(
            drawing.source.row(y + (y + 1 < drawing.source.height)))),
        pixels(reinterpret_cast<std::uint8_t*>(drawing.destination.row(y))),
        inverse(drawing.invert ? 255 : 0) {}

  const Label* above;
  const Label* labels;
  const Label* below;
  std::uint8_t* pixels;
  std::uint8_t inverse;
};

/// Each `draw` takes a column, and those on either side of it within the image.
template <class Label>
struct DrawBoundaries : DrawnRow<Label> {
  using DrawnRow<Label>::DrawnRow;

  PIXACT_HOST_DEVICE void draw(std::ptrdiff_t left, std::ptrdiff_t x, std::ptrdiff_t right) const {
    const Label label = this->labels[x];
    const auto differences_in = [&](const Label* row) -> Label {
      return (label ^ row[left]) | (label ^ row[x]) | (label ^ row[right]);
    };
    const Label differences =
        differences_in(this->above) | differences_in(this->labels) | differences_in(this->below);
    this->pixels[x] = (differences != 0 ? 255 : 0) ^ this->inverse;
  }
};

template <class Label>
struct DrawColours : DrawnRow<Label> {
  using DrawnRow<Label>::DrawnRow;

  PIXACT_HOST_DEVICE void draw(std::ptrdiff_t /*left*/, std::ptrdiff_t x,
                               std::ptrdiff_t /*right*/) const {
    constexpr int kSector = 256;  // A sixth of the circle of hues.
    // Steps of 2^32 times the golden ratio, and times the square root of 2, spread most evenly.
    const Label label = this->labels[x];
    const int hue = (static_cast<uint32_t>(label) * 0x9e3779b9U >> 16) * 6 * kSector >> 16;
    const int darkest = static_cast<uint32_t>(label) * 0x6a09e667U >> 25;
    const std::uint8_t is_drawn = label == 0 ? 0 : 255;
    for (int channel = 0; channel < 3; ++channel) {
      const int from_opposite = ::abs(::abs(hue - 2 * channel * kSector) - 3 * kSector);
      const unsigned level = std::min(std::max(from_opposite - kSector, 0), +kSector);
      this->pixels[3 * x + channel] = (darkest + (255 - darkest) * level / kSector) & is_drawn;
    }
  }
};

/// Calls `function.template operator()<Draw>()` for the drawing's kind and type.
template <class Function>
void visit_drawing(const Drawing& drawing, const Function& function) {
  labelling::visit_size(sample_bytes(drawing.type), [&]<class Label>() {
    if (drawing.kind == Drawing::Kind::boundaries) {
      function.template operator()<DrawBoundaries<Label>>();
    } else {
      function.template operator()<DrawColours<Label>>();
    }
  });
}

}  // namespace pixact::regions
