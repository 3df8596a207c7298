#include <pixact/colour_cut.h>
#include <pixact/yuv.h>

#include <cstring>

#include "ops/colour_reference.h"

namespace pixact::test {
namespace {

using enum SampleType;
using enum ColourMatrix;
using enum ColourRange;
using Triple = std::array<double, 3>;

/// The formulas of ITU-R BT.601, BT.709, BT.2020 and BT.2100, step by step.
struct Standard {
  ColourMatrix matrix;
  ColourRange range;
  int bits = 8;
  double kr = matrix == bt601 ? 0.299 : matrix == bt709 ? 0.2126 : 0.2627;
  double kb = matrix == bt601 ? 0.114 : matrix == bt709 ? 0.0722 : 0.0593;
  double unit = 1 << (bits - 8);
  double black = range == full ? 0 : 16 * unit;
  double luma_span = range == full ? 256 * unit - 1 : 219 * unit;
  double chroma_span = range == full ? 256 * unit - 1 : 224 * unit;

  [[nodiscard]] Triple encode(double r, double g, double b) const {
    const double y = kr * r + (1 - kr - kb) * g + kb * b;
    return {black + luma_span * y, 128 * unit + chroma_span * (b - y) / (2 * (1 - kb)),
            128 * unit + chroma_span * (r - y) / (2 * (1 - kr))};
  }

  [[nodiscard]] Triple decode(double luma, double cb, double cr) const {
    const double y = (luma - black) / luma_span;
    const double r = y + 2 * (1 - kr) * (cr - 128 * unit) / chroma_span;
    const double b = y + 2 * (1 - kb) * (cb - 128 * unit) / chroma_span;
    return {r, (y - kr * r - kb * b) / (1 - kr - kb), b};
  }
};

/// All 2^24 triples of bytes, interleaved and as planes, and room for results.
struct Cube {
  static constexpr int kSide = 4096;
  Image pixels{{kSide, kSide}, u8, 3};
  Image planes{{kSide, 3 * kSide}, u8};

  Cube() {
    for (int i = 0; i < 3 * kSide * kSide; ++i) {
      const auto sample = static_cast<std::uint8_t>(i / 3 >> (16 - i % 3 * 8));
      pixels.view().row<std::uint8_t>(0)[i] = sample;
      planes.view().row<std::uint8_t>(i % 3 * kSide)[i / 3] = sample;
    }
  }

  template <class ViewType>
  static ViewType plane(ViewType planes, int index) {
    return planes.region({0, index * kSide, kSide, kSide});
  }

  /// Runs on the CPU, and expects the same bits of the GPU.
  static Image run(const Image& source, const Shape& shape,
                   const std::function<void(ConstView, View)>& call) {
    Image result(shape);
    call(source, result);
    if (has_gpu()) {
      Image on_gpu(shape, Memory::device);
      call(clone(source, Memory::device), on_gpu);
      const Image back = clone(on_gpu, Memory::host);
      EXPECT_EQ(0, std::memcmp(back.view().data, result.view().data,
                               result.view().row_bytes() * result.height()));
    }
    return result;
  }

  /// The largest distance from an affine formula of the triple, over samples `step` apart.
  template <class Formula>
  static double worst_error(const std::uint8_t* samples, int step, const Formula& formula) {
    double worst = 0;
    for (int line = 0; line < 1 << 16; ++line) {
      const double start = formula(line >> 8, line & 255, 0);
      const double slope = formula(line >> 8, line & 255, 1) - start;
      for (int last = 0; last < 256; ++last, samples += step) {
        const double error = std::abs(*samples - std::clamp(start + slope * last, 0.0, 255.0));
        if (error > worst) worst = error;
      }
    }
    return worst;
  }
};

TEST(Yuv, AllColoursRoundTheStandardsFormulas) {
  constexpr double kRounded = 0.5001;
  const Cube cube;
  for (const ColourMatrix matrix : {bt601, bt709, bt2020}) {
    for (const ColourRange range : {limited, full}) {
      const Standard standard{matrix, range};
      const Image yuv =
          Cube::run(cube.pixels, cube.planes.view().shape(), [&](ConstView in, View out) {
            rgb_to_yuv(in, Cube::plane(out, 0), Cube::plane(out, 1), Cube::plane(out, 2), matrix,
                       range);
          });
      const Image rgb =
          Cube::run(cube.planes, cube.pixels.view().shape(), [&](ConstView in, View out) {
            yuv_to_rgb(Cube::plane(in, 0), Cube::plane(in, 1), Cube::plane(in, 2), out, matrix,
                       range);
          });
      for (int c = 0; c < 3; ++c) {
        const auto encoded = [&](int r, int g, int b) {
          return standard.encode(r / 255.0, g / 255.0, b / 255.0)[c];
        };
        const auto decoded = [&](int y, int cb, int cr) {
          return 255 * standard.decode(y, cb, cr)[c];
        };
        EXPECT_LE(Cube::worst_error(yuv.view().row<std::uint8_t>(c * Cube::kSide), 1, encoded),
                  kRounded);
        EXPECT_LE(Cube::worst_error(rgb.view().row<std::uint8_t>(0) + c, 3, decoded), kRounded);
      }
    }
    const Image grey = Cube::run(cube.pixels, {cube.pixels.size(), u8, 1},
                                 [&](ConstView in, View out) { to_grey(in, out, {matrix}); });
    const auto luma = [&](int r, int g, int b) {
      return Standard{matrix, full}.encode(r / 255.0, g / 255.0, b / 255.0)[0];
    };
    EXPECT_LE(Cube::worst_error(grey.view().row<std::uint8_t>(0), 1, luma), kRounded);
  }
}

TEST(Yuv, AllColoursHaveTheSameHsvWhetherInterleavedOrInPlanes) {
  const Cube cube;
  const ConstView planes = cube.planes;
  const ConstColourView planar{
      cube.pixels.size(),
      Packing::planar,
      {Cube::plane(planes, 0), Cube::plane(planes, 1), Cube::plane(planes, 2)}};
  Image expected(cube.pixels.view().shape());
  for (const double bias : {0.0, 0x1p-10 - 0.5}) {
    const SpaceConversion conversion{.space = ColourSpace::hsv, .bias = bias};
    convert_space(planar, interleaved_colours(expected.view()), conversion);
    const Image hsv = Cube::run(cube.pixels, expected.view().shape(), [&](ConstView in, View out) {
      convert_space(interleaved_colours(in), interleaved_colours(out), conversion);
    });
    EXPECT_EQ(0, std::memcmp(hsv.view().data, expected.view().data, 3 << 24));
  }
}

struct FrameCase {
  Format frame;
  Format rgb;
  Standard standard;
  Size size;
  SampleType frame_type = standard.bits > 8 ? u16 : u8;
  double place =
      frame_type == u16 && frame.packing != Packing::planar ? 1 << (16 - standard.bits) : 1;
  YuvOptions options{
      .order = rgb.swapped ? ChannelOrder::bgr : ChannelOrder::rgb,
      .bits = standard.bits,
      .cr_first = frame.swapped,
      .pair_order = frame.packing == Packing::uyvy ? PairOrder::uyvy : PairOrder::yuyv};

  void encode(const Frame& f) const {
    const ColourMatrix matrix = standard.matrix;
    const ColourRange range = standard.range;
    if (frame.is_packed()) return rgb_to_yuyv(f.in[0], f.out[0], matrix, range, options, f.stream);
    if (f.out.size() == 2) {
      return rgb_to_nv12(f.in[0], f.out[0], f.out[1], matrix, range, options, f.stream);
    }
    rgb_to_yuv(f.in[0], f.out[0], f.out[1], f.out[2], matrix, range, options, f.stream);
  }

  void decode(const Frame& f) const {
    const ColourMatrix matrix = standard.matrix;
    const ColourRange range = standard.range;
    if (frame.is_packed()) return yuyv_to_rgb(f.in[0], f.out[0], matrix, range, options, f.stream);
    if (f.in.size() == 2) {
      return nv12_to_rgb(f.in[0], f.in[1], f.out[0], matrix, range, options, f.stream);
    }
    yuv_to_rgb(f.in[0], f.in[1], f.in[2], f.out[0], matrix, range, options, f.stream);
  }

  void check(SampleType rgb_type, Random& random) const {
    const double white = range_of(rgb_type).highest;
    const std::vector<Image> source = rgb.noise_of(size, rgb_type, random);
    const std::vector<Image> before = frame.noise_of(size, frame_type, random);
    const std::vector<Image> planes =
        run_everywhere({views_of(source), views_of(before), [&](const Frame& f) { encode(f); }});
    const auto level = [&](int x, int y, int c) { return frame.at(planes, x, y, c) / place; };
    const Painter encoded = [&](int x, int y, int c) {
      const auto at = [&](int i) { return rgb.at(source, x, y, i) / white; };
      return standard.encode(at(0), at(1), at(2))[c];
    };
    const Image levels = paint(size, f32, 3, level);
    EXPECT_TRUE(same_bits(levels, paint(size, f32, 3, [&](int x, int y, int c) {
                            return std::floor(level(x, y, c));
                          })));
    EXPECT_TRUE(rounds(
        levels, [&](int x, int y, int c) { return frame.mean(size, encoded, x, y, c); },
        0.5 + standard.unit * 1e-4));

    const std::vector<Image> back =
        run_everywhere({views_of(planes), views_of(source), [&](const Frame& f) { decode(f); }});
    const Painter decoded = [&](int x, int y, int c) {
      return white *
             (c == 3 ? 1 : standard.decode(level(x, y, 0), level(x, y, 1), level(x, y, 2))[c]);
    };
    EXPECT_TRUE(rounds(rgb.expanded(size, back), decoded, white * 4e-7));
  }
};

TEST(Yuv, EveryFormatFollowsTheStandards) {
  using enum Packing;
  Random random;
  for (Format frame : {Format{planar},
                       {planar, 3, 2, 1},
                       {planar, 3, 2, 2},
                       {semi_planar, 3, 2, 1},
                       {semi_planar, 3, 2, 2},
                       {yuyv, 3, 2, 1},
                       {uyvy, 3, 2, 1}}) {
    for (int index = 0; index < case_count(16); ++index) {
      frame.swapped = frame.packing != planar && random.one_in(2);
      const int bits = std::array{8, 8, 10, 16}[index / 2 % 4];
      const FrameCase each{
          frame,
          {interleaved, 3 + index % 2, 1, 1, random.one_in(2)},
          {random.pick({bt601, bt709, bt2020}), random.pick({limited, full}), bits},
          {random.between(1, 200), random.between(1, 6)}};
      SCOPED_TRACE(testing::Message()
                   << "packing " << static_cast<int>(frame.packing) << ", " << bits << " bits, "
                   << each.size.width << "x" << each.size.height);
      each.check(bits > 8 && index / 8 % 2 == 1 ? u16 : u8, random);
    }
  }
}

/// Whether a cut conversion gives part of what the ordinary one gives on whole frames, in which
/// each odd row's last chroma sample repeats the one before.
void expect_cut_is_part(const Format& from, const Format& to, Size size, SampleType type,
                        Random& random) {
  const auto cut = [&](const Format& format, const std::vector<Image>& planes) {
    std::vector<ConstView> views = views_of(planes);
    if (format.is_packed()) views[0].width = size.width, views[0].channels = 2;
    for (std::size_t i = 1; i < views.size(); ++i) {
      views[i] = views[i].region({0, 0, size.width / 2, size.height / format.block_height});
    }
    return views;
  };
  std::vector<Image> source = from.noise_of(size, type, random);
  for (int y = 0; from.is_packed() && size.width % 2 == 1 && y < size.height; ++y) {
    const View pairs = source[0];
    const int half = pairs.pixel_bytes() / 2;
    std::memcpy(pairs.at(pairs.width - 1, y) + half, pairs.at(pairs.width - 2, y) + half, half);
  }
  const std::vector<Image> before = to.noise_of(size, type, random);
  const std::vector<Image> whole =
      run_everywhere({views_of(source), views_of(before), [&](const Frame& f) {
                        mix_colours(from.view(size, f.in), to.view(size, f.out), {}, f.stream);
                      }});
  const std::vector<Image> parts =
      run_everywhere({cut(from, source), cut(to, before), [&](const Frame& f) {
                        mix_cut_colours(from.view(size, f.in), to.view(size, f.out), {}, f.stream);
                      }});
  for (std::size_t i = 0; i < parts.size(); ++i)
    EXPECT_TRUE(same_bits(parts[i], cut(to, whole)[i]));
}

TEST(Yuv, EveryCutFrameIsPartOfTheWholeOne) {
  using enum Packing;
  Random random;
  for (const int width : {2, 3, 9, 33, 65, 131, 257}) {
    const Size size{width, random.pick({2, 3, 5})};
    SCOPED_TRACE(testing::Message() << size.width << "x" << size.height);
    for (const SampleType type : {u8, u16}) {
      const Format packed{random.pick({yuyv, uyvy}), 3, 2, 1, random.one_in(2)};
      expect_cut_is_part(packed, {interleaved}, size, type, random);
      expect_cut_is_part({interleaved}, packed, size, type, random);
      expect_cut_is_part({semi_planar, 3, 2, 2}, {planar, 3, 2, 2}, size, type, random);
    }
  }
}

TEST(Yuv, KnownColoursHaveTheirPublishedValues) {
  const Image red = paint({3, 3}, u8, 3, [](int, int, int c) { return c == 0 ? 255 : 0; });
  Image luma({3, 3}, u8);
  Image cb({2, 2}, u8);
  Image cr({2, 2}, u8);
  rgb_to_yuv(red, luma, cb, cr, bt601, limited);
  EXPECT_EQ(samples_of(luma), std::vector(9, 81.0));
  EXPECT_EQ(samples_of(cb), std::vector(4, 90.0));
  EXPECT_EQ(samples_of(cr), std::vector(4, 240.0));

  const auto decoded = [](double y, double u, double v, ColourMatrix matrix, ColourRange range) {
    Image rgb({1, 1}, u8, 3);
    yuv_to_rgb(flat({1, 1}, u8, 1, y), flat({1, 1}, u8, 1, u), flat({1, 1}, u8, 1, v), rgb, matrix,
               range);
    return samples_of(rgb);
  };
  EXPECT_EQ(decoded(16, 128, 128, bt709, limited), std::vector(3, 0.0));
  EXPECT_EQ(decoded(126, 128, 128, bt601, limited), std::vector(3, 128.0));
  EXPECT_EQ(decoded(235, 128, 128, bt2020, limited), std::vector(3, 255.0));
  EXPECT_EQ(decoded(100, 90, 200, bt709, full), (std::vector<double>{213, 73, 29}));
}

TEST(Yuv, BadArgumentsAreNamed) {
  Image rgb({5, 5}, u8, 3);
  Image luma({5, 5}, u8);
  Image half({3, 3}, u8);
  Image short_half({2, 2}, u8);
  Image deep({3, 3}, u16);
  Image pairs({2, 5}, u8, 4);
  EXPECT_TRUE(fails([&] { yuv_to_rgb(luma, short_half, short_half, rgb, bt601, full); },
                    "cb is 2x2, but the chroma of a 5x5 image is 3x3"));
  EXPECT_TRUE(fails([&] { yuv_to_rgb(luma, half, luma, rgb, bt601, full); }, "cr is 5x5"));
  EXPECT_TRUE(
      fails([&] { yuv_to_rgb(luma, half, deep, rgb, bt601, full); }, "cr has 1 channel(s) of u16"));
  EXPECT_TRUE(fails([&] { rgb_to_yuv(rgb, luma, half, half, bt601, full); }, "cr overlaps cb"));
  EXPECT_TRUE(fails([&] { nv12_to_rgb(luma, half, rgb, bt601, full); }, "chroma has 1 channel"));
  EXPECT_TRUE(fails([&] { yuyv_to_rgb(pairs, rgb, bt601, full); }, "pairs is 2x5; it must be 3x5"));
  EXPECT_TRUE(fails([&] { yuv_to_rgb(luma, half, half, rgb, bt601, ColourRange{2}); }, "range"));
  EXPECT_TRUE(
      fails([&] { yuv_to_rgb(luma, half, half, rgb, bt601, full, {.bits = 10}); }, "bits is 10"));
}

}  // namespace
}  // namespace pixact::test
