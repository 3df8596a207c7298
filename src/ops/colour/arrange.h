// From views of colour images to the plan that the back ends take.
#pragma once

#include <pixact/colour_view.h>

#include <array>
#include <string_view>

#include "ops/colour/plan.h"

namespace pixact::colour {

/// What errors call each plane.
using Names = std::array<std::string_view, kMaxPlanes>;
inline constexpr Names kSourceNames{"source", "source plane 1", "source plane 2", "source plane 3"};
inline constexpr Names kDestinationNames{"destination", "destination plane 1",
                                         "destination plane 2", "destination plane 3"};

/// What becomes of the chroma at the odd edges of a subsampled image.
enum class Edges { rounded_up, cut };

/// An image that has been checked, and what its planes' shapes say.
template <class Void>
struct Arranged {
  BasicColourView<Void> view;
  Names names;
  Layout layout;
  int plane_count;
  int channels;
  bool halves_height;
  Edges edges;

  [[nodiscard]] SampleType type() const { return view.planes[0].type; }
};

template <class Void>
Arranged<Void> arrange(const BasicColourView<Void>& view, const Names& names,
                       Edges edges = Edges::rounded_up);

/// Checks the two images against each other, applies the mix, and reports errors under their names.
void mix(const Arranged<const void>& source, const Arranged<void>& destination,
         const ColourMix& mix, Stream stream);

/// The same for steps whose scalings suit the images' type.
void change_space(const Arranged<const void>& source, const Arranged<void>& destination,
                  SpaceSteps steps, Stream stream);

/// Checks that an image has three or four channels.
void check_is_colour(std::string_view name, int channels);

/// Kr, Kg and Kb.
std::array<double, 3> luma_weights(ColourMatrix matrix);

/// The sample that stands for white, in u8, u16 or a float type.
inline double white_of(SampleType type) {
  return is_float(type) ? 1 : type == SampleType::u8 ? 255 : 65535;
}

}  // namespace pixact::colour
