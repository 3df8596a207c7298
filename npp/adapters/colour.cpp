#include "adapters/colour.h"

#include <pixact/bayer.h>
#include <pixact/colour_cut.h>
#include <pixact/copy.h>

#include <algorithm>
#include <cstdint>

namespace pixact::npp {
namespace {

/// Added before rounding to nearest, it truncates as NPP does, and spares whole numbers that float
/// arithmetic has left a little short. Signed samples round to nearest instead.
double truncation_bias(SampleType type) {
  return type == SampleType::u8 ? 0x1p-10 - 0.5 : type == SampleType::u16 ? 0x1p-6 - 0.5 : 0;
}

/// It copies alpha.
ColourMix mix_of(const ColourRows& rows, double bias) {
  ColourMix mix;
  for (int c = 0; c < 3; ++c) {
    mix.rows[c] = {rows[c][0], rows[c][1], rows[c][2], 0, rows[c][3] + bias};
  }
  return mix;
}

ColourRows rows_of(Twist twist) {
  require_pointer(twist, "the twist");
  ColourRows rows{};
  for (int c = 0; c < 3; ++c) std::ranges::copy(twist[c], rows[c].begin());
  return rows;
}

void set_alpha(ColourMix& mix, double alpha) { mix.rows[3] = {0, 0, 0, 0, alpha}; }

/// The part of a region that is whole blocks of chroma in both images.
NppiSize whole_blocks(NppiSize size, Arrangements sides) {
  const Subsampling coarser = std::max(sides.from.subsampling, sides.to.subsampling);
  if (coarser != Subsampling::yuv444) size.width &= -2;
  if (coarser == Subsampling::yuv420) size.height &= -2;
  return size;
}

/// Converts a part of the region, and warns if that is not all.
NppStatus mix_part(Call& call, const SourceFrame& source, const DestinationFrame& destination,
                   NppiSize size, NppiSize part, Arrangements sides, const ColourMix& mix) {
  const ConstColourView from = read_frame(call, source, part, sides.from);
  mix_colours(from, write_frame(call, destination, part, sides.to), mix, call.stream);
  const bool is_all = part.width == size.width && part.height == size.height;
  return is_all || size.width == 0 || size.height == 0 ? NPP_SUCCESS : NPP_DOUBLE_SIZE_WARNING;
}

/// Between interleaved pixels and packed ones, whose odd rows end in half a pair.
NppStatus mix_odd_packed(Call& call, const SourceFrame& source, const DestinationFrame& destination,
                         NppiSize size, Arrangements sides, const ColourMix& mix) {
  require(size.width > 1 || !sides.from.is_subsampled(), NPP_SIZE_ERROR, "the source",
          "has a single pixel, and so half its chroma");
  const auto arranged = [](auto view, Arrangement arrangement) {
    view.swapped = arrangement.swapped;
    if (arrangement.is_subsampled()) {
      view.packing = arrangement.chroma_first ? Packing::uyvy : Packing::yuyv;
    }
    return view;
  };
  const ConstColourView from = arranged(read_frame(call, source, size, kPlain), sides.from);
  mix_cut_colours(from, arranged(write_frame(call, destination, size, kPlain), sides.to), mix,
                  call.stream);
  return NPP_SUCCESS;
}

/// NPP's families differ in how much of an odd region they convert, and callers size their planes
/// to suit. docs/npp/colour.md has the table.
NppStatus mix_region(Call& call, const SourceFrame& source, const DestinationFrame& destination,
                     NppiSize size, Arrangements sides, const ColourMix& mix) {
  const Format& from = call.source;
  const Format& to = call.destination;
  const bool is_packed = (sides.from.is_subsampled() || sides.to.is_subsampled()) &&
                         from.planes == 1 && to.planes == 1;
  if (is_packed && size.width % 2 == 1 && size.height > 0) {
    return mix_odd_packed(call, source, destination, size, sides, mix);
  }
  if (sides.to.is_subsampled() || (from.planes == 1 && to.planes > 1)) {
    return mix_part(call, source, destination, size, whole_blocks(size, sides), sides, mix);
  }
  if (!sides.from.is_subsampled() || from.planes < 3 || to.used_channels == 4) {
    return mix_part(call, source, destination, size, size, sides, mix);
  }
  return mix_part(call, source, destination, size, {size.width, size.height & -2}, sides, mix);
}

ColourMix truncating(const ColourRows& rows) {
  ColourMix mix = mix_of(rows, truncation_bias(SampleType::u8));
  mix.chroma = ColourMix::Chroma::truncated_mean;
  return mix;
}

SpaceConversion conversion_of(ColourSpace space, bool to_rgb) {
  return {.space = space,
          .to_rgb = to_rgb,
          .transfer = space == kLinear ? Transfer::bt709 : Transfer::linear,
          .bias = truncation_bias(SampleType::u8),
          .has_toe = false};
}

}  // namespace

NppStatus convert_colours(Call call, SourceFrame source, DestinationFrame destination,
                          NppiSize size, Arrangements sides, const ColourRows& rows) {
  ColourMix mix = truncating(rows);
  if (call.source.channels < 4) set_alpha(mix, call.destination.used_channels == 4 ? 255 : 0);
  return mix_region(call, source, destination, size, sides, mix);
}

NppStatus convert_colours_with_alpha(Call call, SourceFrame source, DestinationFrame destination,
                                     NppiSize size, Npp8u alpha, Arrangements sides,
                                     const ColourRows& rows) {
  ColourMix mix = truncating(rows);
  set_alpha(mix, alpha);
  return mix_region(call, source, destination, size, sides, mix);
}

NppStatus resample_chroma(Call call, SourceFrame source, DestinationFrame destination,
                          NppiSize size, Arrangements sides) {
  mix_part(call, source, destination, size, whole_blocks(size, sides), sides,
           {.chroma = ColourMix::Chroma::top_left});
  return NPP_SUCCESS;
}

NppStatus split_nv12(Call call, SourceFrame source, DestinationFrame destination, NppiSize size) {
  if (size.width % 2 == 0 && size.height % 2 == 0) {
    return resample_chroma(call, source, destination, size, {k420, k420});
  }
  // This function alone copies the luma of an odd row or column.
  const NppiSize blocks = whole_blocks(size, {k420, k420});
  ConstColourView from = read_frame(call, source, blocks, k420);
  ColourView to = write_frame(call, destination, blocks, k420);
  const SampleType type = call.source.type;
  from.planes[0] = call.read_plane("the source", {source.data(0), source.step(0)}, size, type);
  to.planes[0] =
      call.write_plane("the destination", {destination.data(0), destination.step(0)}, size, type);
  from.size = to.size = {size.width, size.height};
  if (to.planes[1].empty()) {
    copy(from.planes[0], to.planes[0], {}, call.stream);
  } else {
    mix_cut_colours(from, to, {.chroma = ColourMix::Chroma::top_left}, call.stream);
  }
  return NPP_SUCCESS;
}

NppStatus rgb_to_grey(Call call, Source source, Destination destination, NppiSize size) {
  const ConstView from = call.read(source, size)[0];
  to_grey(from, call.write(destination, size)[0], {}, call.stream);
  return NPP_SUCCESS;
}

NppStatus weigh_to_grey(Call call, Source source, Destination destination, NppiSize size,
                        const Npp32f* weights) {
  require_pointer(weights, "the coefficients");
  ColourMix mix;
  std::copy_n(weights, call.source.used_channels, mix.rows[0].begin());
  return mix_part(call, {source.data, source.step}, {destination.data, destination.step}, size,
                  size, {}, mix);
}

NppStatus twist_colours(Call call, SourceFrame source, DestinationFrame destination, NppiSize size,
                        Twist twist) {
  return mix_part(call, source, destination, size, size, {},
                  mix_of(rows_of(twist), truncation_bias(call.source.type)));
}

NppStatus twist_colours_in_place(Call call, DestinationFrame image, NppiSize size, Twist twist) {
  const ColourView view = write_frame(call, image, size, kPlain);
  mix_colours(as_source(view), view, mix_of(rows_of(twist), truncation_bias(call.source.type)),
              call.stream);
  return NPP_SUCCESS;
}

NppStatus twist_four(Call call, Source source, Destination destination, NppiSize size, Twist twist,
                     const Npp32f* offsets) {
  require_pointer(twist, "the twist");
  require_pointer(offsets, "the constants");
  ColourMix mix;
  for (int c = 0; c < 4; ++c) {
    std::ranges::copy(twist[c], mix.rows[c].begin());
    mix.rows[c][4] = offsets[c] + truncation_bias(call.source.type);
  }
  return mix_part(call, {source.data, source.step}, {destination.data, destination.step}, size,
                  size, {}, mix);
}

NppStatus twist_four_in_place(Call call, Destination image, NppiSize size, Twist twist,
                              const Npp32f* offsets) {
  return twist_four(call, {static_cast<const void*>(image.data[0]), image.step}, image, size, twist,
                    offsets);
}

NppStatus twist_frame_with_alpha(Call call, SourceFrame source, DestinationFrame destination,
                                 NppiSize size, Twist twist, int alpha, Arrangements sides) {
  ColourRows rows = rows_of(twist);
  // Towards RGB, the last column is added to the samples before the matrix acts.
  if (sides.from.is_subsampled()) rows = around({-rows[0][3], -rows[1][3], -rows[2][3]}, rows);
  ColourMix mix = mix_of(rows, 0);
  set_alpha(mix, alpha);
  return mix_region(call, source, destination, size, sides, mix);
}

NppStatus twist_frame(Call call, SourceFrame source, DestinationFrame destination, NppiSize size,
                      Twist twist, Arrangements sides) {
  return twist_frame_with_alpha(call, source, destination, size, twist, 0xffff, sides);
}

NppStatus change_space(Call call, SourceFrame source, DestinationFrame destination, NppiSize size,
                       Arrangement rgb, bool to_rgb, ColourSpace space) {
  const ConstColourView from = read_frame(call, source, size, to_rgb ? kPlain : rgb);
  convert_space(from, write_frame(call, destination, size, to_rgb ? rgb : kPlain),
                conversion_of(space, to_rgb), call.stream);
  return NPP_SUCCESS;
}

NppStatus change_gamma_in_place(Call call, DestinationFrame image, NppiSize size, bool to_rgb) {
  const ColourView view = write_frame(call, image, size, kPlain);
  convert_space(as_source(view), view, conversion_of(kLinear, to_rgb), call.stream);
  return NPP_SUCCESS;
}

NppStatus demosaic_to_rgba(Call call, Source source, NppiSize size, NppiRect region,
                           Destination destination, NppiBayerGridPosition grid,
                           NppiInterpolationMode mode, Npp32u alpha) {
  const ConstView from = call.read(source, size)[0];
  require(size.width >= 2 && size.height >= 2 && region.width > 0 && region.height > 0,
          NPP_SIZE_ERROR, "the source", "is smaller than 2x2, or has an empty region");
  require(region.x >= 0 && region.y >= 0 && region.width <= size.width - region.x &&
              region.height <= size.height - region.y,
          NPP_OUT_OFF_RANGE_ERROR, "the source", "has a region that reaches outside it");
  const View to = call.write(destination, NppiSize{region.width, region.height})[0];
  require(static_cast<unsigned>(grid) <= NPPI_BAYER_GRBG, NPP_BAD_ARGUMENT_ERROR, "the grid",
          "is unknown");
  require(mode == NPPI_INTER_UNDEFINED, NPP_BAD_ARGUMENT_ERROR, "the interpolation", "must be 0");
  using enum BayerPattern;
  constexpr BayerPattern kPatterns[]{bggr, rggb, gbrg, grbg};
  demosaic(
      from, to, kPatterns[grid],
      {.method = DemosaicMethod::directional,
       .conventions = {.truncates = true, .alpha = alpha, .origin = Point{region.x, region.y}}},
      call.stream);
  return NPP_SUCCESS;
}

NppStatus demosaic_to_rgb(Call call, Source source, NppiSize size, NppiRect region,
                          Destination destination, NppiBayerGridPosition grid,
                          NppiInterpolationMode mode) {
  return demosaic_to_rgba(call, source, size, region, destination, grid, mode, 0);
}

}  // namespace pixact::npp
