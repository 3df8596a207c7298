#include "ops/colour/arrange.h"

#include <pixact/lut.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/call.h"
#include "core/check.h"
#include "ops/recorder.h"

namespace pixact::colour {
namespace {

void check_plane(std::string_view name, const ConstView& plane, const Shape& wanted) {
  require(plane.type == wanted.type && plane.channels == wanted.channels,
          "{} has {} channel(s) of {}; it must have {} of {}", name, plane.channels,
          name_of(plane.type), wanted.channels, name_of(wanted.type));
  require(plane.size() == wanted.size, "{} is {}x{}; it must be {}x{}", name, plane.width,
          plane.height, wanted.size.width, wanted.size.height);
}

Subsampling subsampling_of(std::string_view name, Size chroma, Size luma, bool may_be_whole,
                           Edges edges) {
  using enum Subsampling;
  const auto size_of = [&](Subsampling subsampling) {
    if (edges == Edges::rounded_up || subsampling == yuv444) return chroma_size(luma, subsampling);
    return Size{luma.width / 2, subsampling == yuv420 ? luma.height / 2 : luma.height};
  };
  for (const Subsampling subsampling : {yuv444, yuv422, yuv420}) {
    if (subsampling == yuv444 && !may_be_whole) continue;
    if (chroma == size_of(subsampling)) return subsampling;
  }
  const Size half = size_of(yuv420);
  fail(ErrorCode::invalid_argument,
       "{} is {}x{}, but the chroma of a {}x{} image is {}x{} (4:2:0) or {}x{} (4:2:2){}", name,
       chroma.width, chroma.height, luma.width, luma.height, half.width, half.height, half.width,
       luma.height, may_be_whole ? ", or has its size (4:4:4)" : "");
}

template <class Void>
auto side_of(const Arranged<Void>& image) {
  Side<typename BasicView<Void>::Byte> side{
      {}, image.plane_count, image.layout, image.type(), image.view.swapped};
  for (int index = 0; index < image.plane_count; ++index) {
    const BasicView<Void>& plane = image.view.planes[index];
    const bool is_halved = (image.layout & kHalved) != 0 && (index > 0 || plane.channels == 4);
    side.planes[index] = {plane.at(0, 0), plane_of(plane).stride, plane.row_bytes(),
                          plane.pixel_bytes() * (is_halved ? 1 : 2),
                          index > 0 && image.halves_height ? 1 : 0};
  }
  return side;
}

/// A kernel reads a pixel before it writes it, so an image can be converted where it lies.
bool coincide(const Arranged<const void>& source, const Arranged<void>& destination) {
  const auto same = [](const ConstView& a, const ConstView& b) {
    return a.data == b.data && a.stride == b.stride && a.shape() == b.shape() &&
           a.memory == b.memory;
  };
  return std::ranges::equal(source.view.planes, destination.view.planes, same);
}

template <class Transform>
void run(Arranged<const void> source, Arranged<void> destination, Plan plan, const Transform& how,
         Stream stream) {
  const Size size = source.view.size;
  require(size == destination.view.size, "{} is {}x{}, but {} is {}x{}", source.names[0],
          size.width, size.height, destination.names[0], destination.view.size.width,
          destination.view.size.height);
  if (size.width == 0 || size.height == 0) return;

  auto& in = source.view.planes;
  auto& out = destination.view.planes;
  const bool in_place = coincide(source, destination);
  if (in_place) in = {};
  const Names& from = source.names;
  const Names& to = destination.names;
  Call call({{from[0], &in[0]}, {from[1], &in[1]}, {from[2], &in[2]}, {from[3], &in[3]}},
            {{to[0], &out[0]}, {to[1], &out[1]}, {to[2], &out[2]}, {to[3], &out[3]}}, stream);
  if (in_place) std::ranges::copy(out, in.begin());

  plan.source = side_of(source);
  plan.destination = side_of(destination);
  plan.width = size.width;
  plan.height = size.height;
  plan.keeps_alpha = destination.view.keeps_alpha && destination.layout == kInterleaved4;
  plan.ends_in_luma = source.edges == Edges::cut && source.halves_height && size.height % 2 == 1;
  if (Recorder* recorder = Recorder::current()) return recorder->take(plan, how);
  call.run([&] { run_on_cpu(plan, how); }, [&](auto on) { run_on_gpu(plan, how, on); });
}

void check_types_of_mix(const Arranged<const void>& source, const Arranged<void>& destination) {
  using enum SampleType;
  const SampleType type = source.type();
  if (!(sample_bytes(type) <= 2 || type == f32)) {
    fail(ErrorCode::unsupported, "{} is {}; it must be u8, i8, u16, i16, f16 or f32",
         source.names[0], name_of(type));
  }
  const auto is_deeper_frame = [](const auto& frame, const auto& rgb) {
    return frame.type() == u16 && (frame.layout & kInterleaved) == 0 && rgb.type() == u8 &&
           (rgb.layout & kRgb) != 0;
  };
  require(type == destination.type() || is_deeper_frame(source, destination) ||
              is_deeper_frame(destination, source),
          "{} is {}, but {} is {}", source.names[0], name_of(type), destination.names[0],
          name_of(destination.type()));
}

/// Whether a curve alone is better applied by `lut`, which on the CPU is far faster than gathering.
bool suits_a_table(const Arranged<const void>& source, const Arranged<void>& destination) {
  const ConstView& from = source.view.planes[0];
  const View& to = destination.view.planes[0];
  return from.type == SampleType::u8 && from.shape() == to.shape() && from.memory == Memory::host &&
         to.memory == Memory::host && (source.layout & (kInterleaved1 | kInterleaved3)) != 0 &&
         source.layout == destination.layout && !source.view.swapped && !destination.view.swapped;
}

/// The channel that trades places with the third in a swapped image.
int swapped_channel(Layout layout) { return (layout & kRgb) != 0 ? 0 : 1; }

}  // namespace

template <class Void>
Arranged<Void> arrange(const BasicColourView<Void>& view, const Names& names, Edges edges) {
  check_enum("the packing", view.packing, Packing::uyvy);
  const auto& planes = view.planes;
  for (int index = 0; index < kMaxPlanes; ++index) check_view(names[index], planes[index]);
  const SampleType type = planes[0].type;
  check_shape(names[0], view.size, type, 1);
  Arranged<Void> image{view, names, kPlanar, 1, 3, false, edges};
  if (view.packing == Packing::interleaved) {
    image.channels = planes[0].channels;
    require(image.channels <= 4, "{} has {} channels; it must have 1 to 4", names[0],
            image.channels);
    check_plane(names[0], planes[0], {view.size, type, image.channels});
    image.layout = Layout{kInterleaved1 << (image.channels - 1)};
  } else if (view.packing >= Packing::yuyv) {
    const Shape pairs{chroma_size(view.size, Subsampling::yuv422), type, 4};
    check_plane(names[0], planes[0], edges == Edges::cut ? Shape{view.size, type, 2} : pairs);
    image.layout = view.packing == Packing::yuyv ? kYuyv : kUyvy;
  } else {
    const bool is_planar = view.packing == Packing::planar;
    check_plane(names[0], planes[0], {view.size, type, 1});
    const Subsampling subsampling =
        subsampling_of(names[1], planes[1].size(), view.size, is_planar, edges);
    image.halves_height = subsampling == Subsampling::yuv420;
    if (subsampling != Subsampling::yuv444) image.layout = is_planar ? kPlanarHalved : kSemiPlanar;
    if (image.layout == kPlanar && !planes[3].empty()) image.channels = 4;
    image.plane_count = is_planar ? image.channels : 2;
    for (int index = 1; index < image.plane_count; ++index) {
      check_plane(names[index], planes[index], {planes[1].size(), type, is_planar ? 1 : 2});
    }
  }
  for (int index = image.plane_count; index < kMaxPlanes; ++index) {
    require(planes[index].empty(), "{} is given, but the packing has no use for it", names[index]);
  }
  require(!view.swapped || (image.layout & (kRgb | kSemiPlanar | kPacked)) != 0,
          "{} has no channels to swap; give planes in the order that is wanted", names[0]);
  if ((image.layout & kHalved) != 0 && type != SampleType::u8 && type != SampleType::u16) {
    fail(ErrorCode::unsupported, "{} is {}; it must be u8 or u16", names[0], name_of(type));
  }
  return image;
}

template Arranged<void> arrange(const ColourView&, const Names&, Edges);
template Arranged<const void> arrange(const ConstColourView&, const Names&, Edges);

void mix(const Arranged<const void>& source, const Arranged<void>& destination,
         const ColourMix& mix, Stream stream) {
  check_types_of_mix(source, destination);
  check_enum("the chroma filter", mix.chroma, ColourMix::Chroma::top_left);
  require(mix.bits >= 1 && mix.bits <= 16 && mix.shift >= 0 && mix.shift <= 16 - mix.bits,
          "{} bits shifted by {} do not fit u16", mix.bits, mix.shift);
  Matrix<true> matrix{};
  const int rows =
      destination.view.keeps_alpha ? std::min(3, destination.channels) : destination.channels;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < 5; ++column) {
      if (column >= source.channels && column < 4) continue;
      const double number = mix.rows[row][column];
      // Within this limit no sum of integer samples overflows, so none is NaN.
      require(is_float(destination.type()) || std::abs(number) <= 0x1p100,
              "matrix holds {}; for integer samples its numbers must lie within 2^100 of 0",
              number);
      matrix.rows[row][column] = static_cast<float>(number);
    }
  }
  if (destination.view.swapped) {
    std::swap(matrix.rows[swapped_channel(destination.layout)], matrix.rows[2]);
  }

  const float (&alpha)[5] = matrix.rows[3];
  const bool copies_alpha = alpha[3] == 1 && alpha[4] == 0;
  matrix.mixes_alpha = alpha[3] != 0 && !copies_alpha;
  for (int c = 0; c < 3; ++c) matrix.mixes_alpha |= alpha[c] != 0 || matrix.rows[c][3] != 0;
  Plan plan{};
  plan.replaces_alpha = !matrix.mixes_alpha && !copies_alpha;
  plan.alpha = plan.replaces_alpha ? alpha[4] : 0;
  plan.chroma = mix.chroma;
  plan.highest = static_cast<float>((1 << mix.bits) - 1);
  plan.shift = mix.shift;
  run(source, destination, plan, matrix, stream);
}

void change_space(const Arranged<const void>& source, const Arranged<void>& destination,
                  SpaceSteps steps, Stream stream) {
  const SampleType type = source.type();
  if (type != SampleType::u8 && type != SampleType::u16 && type != SampleType::f32) {
    fail(ErrorCode::unsupported, "source is {}; it must be u8, u16 or f32", name_of(type));
  }
  require(type == destination.type(), "source is {}, but destination is {}", name_of(type),
          name_of(destination.type()));
  require(((source.layout | destination.layout) & kHalved) == 0,
          "source and destination must not be subsampled");
  steps.swaps_output = destination.view.swapped;
  Plan plan{};
  plan.alpha = static_cast<float>(white_of(type));
  plan.highest = 65535;
  if (steps.space == ColourSpace::linear && suits_a_table(source, destination)) {
    std::array<std::uint8_t, 256> entries;
    std::iota(entries.begin(), entries.end(), 0);
    const View table{entries.data(), 256, 1, 256};
    run(arrange(interleaved_colours(ConstView(table)), kSourceNames),
        arrange(interleaved_colours(table), kDestinationNames), plan, steps, stream);
    return lut(source.view.planes[0], table, destination.view.planes[0], {}, stream);
  }
  run(source, destination, plan, steps, stream);
}

void check_is_colour(std::string_view name, int channels) {
  require(channels == 3 || channels == 4, "{} has {} channel(s); it must have 3, or 4 with alpha",
          name, channels);
}

std::array<double, 3> luma_weights(ColourMatrix matrix) {
  check_enum("matrix", matrix, ColourMatrix::bt2020);
  constexpr std::array<double, 3> kWeights[]{
      {0.299, 0.587, 0.114}, {0.2126, 0.7152, 0.0722}, {0.2627, 0.6780, 0.0593}};
  return kWeights[static_cast<int>(matrix)];
}

}  // namespace pixact::colour
