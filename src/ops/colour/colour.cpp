// The entry points of grey, twists, colour spaces and gamma.
#include <pixact/colour_cut.h>

#include <algorithm>
#include <limits>

#include "core/check.h"
#include "core/platform.h"
#include "ops/colour/arrange.h"

namespace pixact {
namespace {

using colour::arrange;
using colour::Curve;
using colour::kDestinationNames;
using colour::kSourceNames;
using colour::Scaling;

Curve curve_of(Transfer transfer, bool to_light) {
  if (transfer == Transfer::linear) return {};
  const bool is_srgb = transfer == Transfer::srgb;
  const float slope = is_srgb ? 12.92F : 4.5F;
  const float lift = is_srgb ? 0.055F : 0.099F;
  if (to_light) {
    return {.applies = true,
            .knee = is_srgb ? 0.04045F : 0.081F,
            .slope = 1 / slope,
            .scale = 1 / (1 + lift),
            .shift = lift / (1 + lift),
            .exponent = is_srgb ? 2.4F : 1 / 0.45F};
  }
  return {.applies = true,
          .knee = is_srgb ? 0.0031308F : 0.018F,
          .slope = slope,
          .exponent = is_srgb ? 1 / 2.4F : 0.45F,
          .gain = 1 + lift,
          .offset = -lift};
}

/// A sample is a channel's value times the scale, plus the offset.
struct Encoding {
  std::array<double, 3> scale;
  std::array<double, 3> offset{};

  [[nodiscard]] Scaling forward(double bias) const {
    Scaling scaling{};
    for (int c = 0; c < 3; ++c) {
      scaling.scale[c] = static_cast<float>(scale[c]);
      scaling.offset[c] = static_cast<float>(offset[c] + bias);
    }
    return scaling;
  }

  [[nodiscard]] Scaling backward() const {
    Scaling scaling{};
    for (int c = 0; c < 3; ++c) {
      scaling.scale[c] = static_cast<float>(1 / scale[c]);
      scaling.offset[c] = static_cast<float>(0 - offset[c] / scale[c]);
    }
    return scaling;
  }
};

Encoding evenly(double scale) { return {{scale, scale, scale}}; }

Encoding encoding_of(ColourSpace space, SampleType type) {
  const double white = colour::white_of(type);
  if (is_float(type)) return evenly(1);
  switch (space) {
    case ColourSpace::hsv:
      return {{white, white, 1}};
    case ColourSpace::hls:
      return {{white, 1, white}};
    case ColourSpace::lab:
      return {{white / 100, white / 255, white / 255}, {0, 128 * white / 255, 128 * white / 255}};
    case ColourSpace::luv:
      return {{white / 100, white / 354, white / 262}, {0, 134 * white / 354, 140 * white / 262}};
    default:
      return evenly(white);
  }
}

colour::SpaceSteps steps_of(const SpaceConversion& conversion, SampleType type) {
  const auto [space, to_rgb, transfer, bias, has_toe] = conversion;
  const double white = colour::white_of(type);
  const bool has_hue = space == ColourSpace::hsv || space == ColourSpace::hls;
  const Encoding rgb = evenly(has_hue ? 1 : white);
  const Encoding other = encoding_of(space, type);
  colour::SpaceSteps steps{};
  steps.input = (to_rgb ? other : rgb).backward();
  steps.output = (to_rgb ? rgb : other).forward(bias);
  // A curve that stands alone comes first, where u8 has a table for it.
  Curve& curve = to_rgb && space != ColourSpace::linear ? steps.after : steps.before;
  if (!has_hue) curve = curve_of(transfer, !to_rgb);
  steps.space = space;
  steps.to_rgb = to_rgb;
  steps.white = static_cast<float>(white);
  steps.toe = has_toe || (to_rgb && space == ColourSpace::luv) ? 6.F / 29 : -0x1p20F;
  return steps;
}

void convert_rgb(ConstView source, View destination, ColourSpace space, bool to_rgb,
                 const RgbOptions& options, Stream stream) {
  check_enum("order", options.order, ChannelOrder::bgr);
  check_view("source", source);
  check_view("destination", destination);
  colour::check_is_colour("source", source.channels);
  check_same_pixels("source", source, destination);
  // Linear RGB is RGB too, and has the same order.
  const auto order_of = [&](bool is_rgb) {
    return is_rgb || space == ColourSpace::linear ? options.order : ChannelOrder::rgb;
  };
  convert_space(interleaved_colours(source, order_of(!to_rgb)),
                interleaved_colours(destination, order_of(to_rgb)),
                {space, to_rgb, options.transfer}, stream);
}

}  // namespace

void mix_colours(const ConstColourView& source, const ColourView& destination, const ColourMix& mix,
                 Stream stream) {
  const platform::ExactArithmetic arithmetic;
  const auto from = arrange(source, kSourceNames);
  colour::mix(from, arrange(destination, kDestinationNames), mix, stream);
}

void mix_cut_colours(const ConstColourView& source, const ColourView& destination,
                     const ColourMix& mix, Stream stream) {
  using namespace colour;
  const platform::ExactArithmetic arithmetic;
  const auto from = arrange(source, kSourceNames, Edges::cut);
  const auto to = arrange(destination, kDestinationNames, Edges::cut);
  const LayoutSet layouts = from.layout | to.layout;
  const bool are_alike_planes =
      (layouts & ~(kPlanarHalved | kSemiPlanar)) == 0 && from.halves_height == to.halves_height;
  require(are_alike_planes || ((layouts & kPacked) != 0 && (layouts & kInterleaved) != 0),
          "images whose chroma is cut must be one packed and one interleaved, or both in planes "
          "with the same subsampling");
  require((from.layout & kPacked) == 0 || source.size.width != 1,
          "source is a single pixel wide, and so has half its chroma");
  colour::mix(from, to, mix, stream);
}

void to_grey(ConstView source, View destination, const GreyOptions& options, Stream stream) {
  check_enum("order", options.order, ChannelOrder::bgr);
  require(destination.channels == 1, "destination has {} channels; it must have 1",
          destination.channels);
  const std::array weights = colour::luma_weights(options.matrix);
  ColourMix mix;
  if (source.channels < 3) {
    return mix_colours(interleaved_colours(source), interleaved_colours(destination), mix, stream);
  }
  std::ranges::copy(weights, mix.rows[0].begin());
  mix_colours(interleaved_colours(source, options.order), interleaved_colours(destination), mix,
              stream);
}

void colour_twist(ConstView source, View destination, const Values& matrix, Stream stream) {
  require(matrix.size() == 12 || matrix.size() == 20,
          "matrix has {} number(s); it must have 3 rows of 4, or 4 rows of 5", matrix.size());
  const int side = matrix.size() == 12 ? 3 : 4;
  ColourMix mix;
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column <= side; ++column) {
      mix.rows[row][column == side ? 4 : column] = matrix[row * (side + 1) + column];
    }
  }
  mix_colours(interleaved_colours(source), interleaved_colours(destination), mix, stream);
}

void convert_space(const ConstColourView& source, const ColourView& destination,
                   const SpaceConversion& conversion, Stream stream) {
  const platform::ExactArithmetic arithmetic;
  check_enum("space", conversion.space, ColourSpace::luv);
  check_enum("transfer", conversion.transfer, Transfer::linear);
  require(conversion.bias >= -1 && conversion.bias <= 1, "bias is {}; it must be from -1 to 1",
          conversion.bias);
  const auto from = arrange(source, kSourceNames);
  const auto to = arrange(destination, kDestinationNames);
  colour::check_is_colour("source", from.channels);
  colour::check_is_colour("destination", to.channels);
  colour::change_space(from, to, steps_of(conversion, from.type()), stream);
}

void from_rgb(ConstView source, View destination, ColourSpace space, const RgbOptions& options,
              Stream stream) {
  convert_rgb(source, destination, space, false, options, stream);
}

void to_rgb(ConstView source, View destination, ColourSpace space, const RgbOptions& options,
            Stream stream) {
  convert_rgb(source, destination, space, true, options, stream);
}

void adjust_gamma(ConstView source, View destination, double exponent, Stream stream) {
  const platform::ExactArithmetic arithmetic;
  require(exponent >= 1.0 / 64 && exponent <= 64, "exponent is {}; it must be from 1/64 to 64",
          exponent);
  const auto from = arrange(interleaved_colours(source), kSourceNames);
  const auto to = arrange(interleaved_colours(destination), kDestinationNames);
  require(source.channels != 2, "source has 2 channels; it must have 1, 3 or 4");
  check_same_pixels("source", source, destination);
  colour::SpaceSteps steps = steps_of({ColourSpace::linear}, source.type);
  steps.before = {.applies = true,
                  .knee = std::numeric_limits<float>::min(),
                  .exponent = static_cast<float>(exponent)};
  colour::change_space(from, to, steps, stream);
}

}  // namespace pixact
