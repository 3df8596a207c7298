#include <pixact/colour.h>

#include <limits>

#include "ops/colour_reference.h"

namespace pixact::test {
namespace {

using enum SampleType;
using enum Packing;

constexpr Format kFormats[]{{interleaved, 1},       {interleaved, 2},  {interleaved, 3},
                            {interleaved, 4},       {planar, 3},       {planar, 4},
                            {planar, 3, 2, 1},      {planar, 3, 2, 2}, {semi_planar, 3, 2, 1},
                            {semi_planar, 3, 2, 2}, {yuyv, 3, 2, 1},   {uyvy, 3, 2, 1}};

struct MixCase {
  Size size;
  Format from;
  Format to;
  std::vector<Image> source;
  std::vector<Image> before;
  ColourMix mix;
  bool keeps_alpha = false;

  MixCase(Size area, Format in, SampleType in_type, Format out, SampleType out_type, Random& random)
      : size(area),
        from(in),
        to(out),
        source(in.noise_of(area, in_type, random)),
        before(out.noise_of(area, out_type, random)) {
    for (Format* format : {&from, &to}) {
      format->swapped = format->packing != planar && format->channels >= 3 && random.one_in(2);
    }
    keeps_alpha = to.packing == interleaved && to.channels == 4 && random.one_in(3);
  }

  void choose_matrix(Random& random) {
    const int side = random.one_in(4) ? 4 : 3;
    const double gain = range_of(before[0].type()).highest / range_of(source[0].type()).highest;
    for (int row = 0; row < side; ++row) {
      for (int c = 0; c < side; ++c) mix.rows[row][c] = gain * random.real(-0.5, 0.9);
      mix.rows[row][4] = random.real(-20, 20);
    }
    if (random.one_in(3)) mix.rows[3] = {0, 0, 0, 0, 99};
  }

  [[nodiscard]] Trial trial() const {
    return {views_of(source), views_of(before), [this](const Frame& f) {
              ColourView destination = to.view(size, f.out);
              destination.keeps_alpha = keeps_alpha;
              mix_colours(from.view(size, f.in), destination, mix, f.stream);
            }};
  }

  void check() const {
    SCOPED_TRACE(testing::Message()
                 << size.width << "x" << size.height << ", " << name_of(source[0].type())
                 << " packing " << static_cast<int>(from.packing) << "x" << from.channels << " to "
                 << static_cast<int>(to.packing) << "x" << to.channels);
    const Painter mixed = [&](int x, int y, int c) {
      if (c == 3 && keeps_alpha) return to.at(before, x, y, c);
      double sum = mix.rows[c][4];
      for (int i = 0; i < 4; ++i) sum += mix.rows[c][i] * from.at(source, x, y, i);
      return sum;
    };
    const Painter exact = [&](int x, int y, int c) {
      if (c == 0 || mix.chroma == ColourMix::Chroma::mean) return to.mean(size, mixed, x, y, c);
      return mixed(x - x % to.block_width, y - y % to.block_height, c);
    };
    EXPECT_TRUE(rounds(to.expanded(size, run_everywhere(trial())), exact,
                       range_of(before[0].type()).highest * 0x1p-20));
  }
};

Size some_size(Random& random) {
  return {random.one_in(3) ? random.pick({64, 128, 256, 257}) : random.between(1, 150),
          random.between(1, 5)};
}

TEST(Colour, EveryPairOfPackingsMixesAsDefined) {
  Random random;
  for (const SampleType type : {u8, u16}) {
    for (const Format& from : kFormats) {
      for (const Format& to : kFormats) {
        MixCase each(some_size(random), from, type, to, type, random);
        if (random.one_in(4)) each.mix.chroma = ColourMix::Chroma::top_left;
        each.choose_matrix(random);
        each.check();
      }
    }
  }
}

TEST(Colour, EveryOtherTypeMixesAsDefined) {
  Random random;
  const auto check = [&](Format from, SampleType in, Format to, SampleType out) {
    MixCase each(some_size(random), from, in, to, out, random);
    each.choose_matrix(random);
    each.check();
  };
  for (int index = 0; index < std::ssize(kFormats); ++index) {
    const Format format = kFormats[index];
    for (const SampleType type : {i8, i16, f16, f32}) {
      if (index < 6) check(format, type, kFormats[(index + 1) % 6], type);
    }
    if (format.packing == interleaved) continue;
    check(format, u16, kFormats[2 + index % 2], u8);
    check(kFormats[2 + index % 2], u8, format, u16);
  }
}

TEST(Colour, EveryRearrangementKeepsItsSamples) {
  Random random;
  for (const Format& from : std::span(kFormats).subspan(6)) {
    for (const Format& to : std::span(kFormats).subspan(6)) {
      MixCase each(some_size(random), from, u8, to, u8, random);
      each.to.swapped = false;
      each.check();
    }
  }
}

TEST(Colour, ChromaSplitsAndMergesAtEveryWidth) {
  Random random;
  for (const Format& from : std::span(kFormats).subspan(6)) {
    for (const Format& to : std::span(kFormats).subspan(6)) {
      if ((from.packing == semi_planar) == (to.packing == semi_planar)) continue;
      for (const int width : {63, 128, 129, 387}) {
        MixCase each({width, random.between(1, 5)}, from, u8, to, u8, random);
        each.to.swapped = false;
        each.check();
      }
    }
  }
}

TEST(Colour, LongRowsAndManyRowsMixAsDefined) {
  Random random;
  for (const Size size : {Size{33'001, 3}, Size{2'051, 301}, Size{1, 530'001}}) {
    MixCase each(size, kFormats[2], u8, kFormats[9], u8, random);
    each.choose_matrix(random);
    each.check();
  }
}

TEST(Colour, MixesAreRobust) {
  Random random;
  for (const int index : {2, 3, 9}) {
    MixCase each({301, 21}, kFormats[index], u8, kFormats[index == 9 ? 2 : index], u8, random);
    each.choose_matrix(random);
    expect_robust(each.trial());
  }
}

TEST(Colour, HugeWeightsSaturate) {
  const Image source = flat({70, 1}, u8, 3, 9);
  const Image result = result_of(
      {{source}, {source}, [](const Frame& f) {
         colour_twist(f.in[0], f.out[0], {1e30, 0, 0, 0, 0, -1e30, 0, 0, 0, 0, 0.5, 0}, f.stream);
       }});
  EXPECT_EQ(samples_of(result.view().region({69, 0, 1, 1})), (std::vector<double>{255, 0, 4}));
}

using Triple = std::array<double, 3>;

double light_of(double x, Transfer transfer) {
  if (transfer == Transfer::srgb)
    return x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4);
  if (transfer == Transfer::bt709)
    return x < 0.081 ? x / 4.5 : std::pow((x + 0.099) / 1.099, 1 / 0.45);
  return x;
}

Triple hue_space_of(Triple rgb, ColourSpace space) {
  const auto [least, most] = std::ranges::minmax(rgb);
  const auto top = std::ranges::max_element(rgb) - rgb.begin();
  const double chroma = most - least;
  const double lightness = (most + least) / 2;
  if (chroma == 0) return space == ColourSpace::hsv ? Triple{0, 0, most} : Triple{0, most, 0};
  const double hue =
      std::fmod(6 + 2 * top + (rgb[(top + 1) % 3] - rgb[(top + 2) % 3]) / chroma, 6) / 6;
  if (space == ColourSpace::hsv) return {hue, chroma / most, most};
  return {hue, lightness, chroma / (1 - std::abs(2 * lightness - 1))};
}

/// From RGB between 0 and 1, to the values that f32 holds.
Triple space_of(Triple rgb, ColourSpace space, Transfer transfer) {
  if (space == ColourSpace::hsv || space == ColourSpace::hls) return hue_space_of(rgb, space);
  for (double& x : rgb) x = light_of(x, transfer);
  if (space == ColourSpace::linear) return rgb;
  const auto xyz_of = [](Triple c) {
    return Triple{0.412453 * c[0] + 0.357580 * c[1] + 0.180423 * c[2],
                  0.212671 * c[0] + 0.715160 * c[1] + 0.072169 * c[2],
                  0.019334 * c[0] + 0.119193 * c[1] + 0.950227 * c[2]};
  };
  const Triple xyz = xyz_of(rgb);
  const Triple white = xyz_of({1, 1, 1});
  if (space == ColourSpace::xyz) return xyz;
  const auto f = [&](int c) {
    const double t = xyz[c] / white[c];
    return t > 216.0 / 24389 ? std::cbrt(t) : (24389.0 / 27 * t + 16) / 116;
  };
  const double lightness = 116 * f(1) - 16;
  if (space == ColourSpace::lab) return {lightness, 500 * (f(0) - f(1)), 200 * (f(1) - f(2))};
  if (xyz[1] == 0) return {};
  const auto share = [](Triple c, int i) { return c[i] / (c[0] + 15 * c[1] + 3 * c[2]); };
  return {lightness, 13 * lightness * 4 * (share(xyz, 0) - share(white, 0)),
          13 * lightness * 9 * (share(xyz, 1) - share(white, 1))};
}

/// The values that an integer's 0 and white stand for.
Range span_of(ColourSpace space, int c) {
  if (space == ColourSpace::lab) return c == 0 ? Range{0, 100} : Range{-128, 127};
  if (space == ColourSpace::luv)
    return std::array<Range, 3>{{{0, 100}, {-134, 220}, {-140, 122}}}[c];
  return {0, 1};
}

double white_of(SampleType type) { return type == f32 ? 1 : range_of(type).highest; }

/// Noise, dark noise, and colours whose channels tie or are at an end.
Image some_colours(SampleType type, int channels, Random& random) {
  return paint({random.between(200, 300), 5}, type, channels, [&](int, int y, int) {
    const double level = y == 0 ? random.pick({0.0, 0.2, 1.0}) : random.real(0, y == 1 ? 0.1 : 1);
    return type == f32 ? level : std::round(level * white_of(type));
  });
}

Trial converting(const Image& source, bool is_from_rgb, ColourSpace space, RgbOptions options) {
  return {{source}, {source}, [=](const Frame& f) {
            (is_from_rgb ? from_rgb : to_rgb)(f.in[0], f.out[0], space, options, f.stream);
          }};
}

void check_space(ColourSpace space, SampleType type, RgbOptions options, Random& random) {
  const Image source = some_colours(type, random.between(3, 4), random);
  const double white = white_of(type);
  const bool swaps = options.order == ChannelOrder::bgr;
  const Image result = result_of(converting(source, true, space, options));
  const Painter exact = [&](int x, int y, int c) {
    if (c == 3) return sample_at(source, x, y, c);
    Triple rgb;
    for (int i = 0; i < 3; ++i) rgb[i] = sample_at(source, x, y, swaps ? 2 - i : i) / white;
    const double value =
        space_of(rgb, space, options.transfer)[swaps && space == ColourSpace::linear ? 2 - c : c];
    const Range span = span_of(space, c);
    return type == f32 ? value : (value - span.lowest) / (span.highest - span.lowest) * white;
  };
  EXPECT_TRUE(rounds(result, exact, 2e-6 * (type == f32 ? span_of(space, 0).highest : white)));

  // The way back is checked in f32 by the round trip, and in integers against f32.
  const Image back = result_of(converting(result, false, space, options));
  if (type == f32) {
    // BT.709's two pieces miss each other by 0.00025.
    EXPECT_TRUE(rounds(
        back, [&](int x, int y, int c) { return sample_at(source, x, y, c); },
        options.transfer == Transfer::bt709 ? 3e-4 : 2e-5));
    return;
  }
  Image real = paint(source.size(), f32, source.channels(), [&](int x, int y, int c) {
    const Range span = c == 3 ? Range{0, 1} : span_of(space, c);
    return span.lowest + sample_at(result, x, y, c) / white * (span.highest - span.lowest);
  });
  to_rgb(real, real, space, options);
  EXPECT_TRUE(rounds(
      back, [&](int x, int y, int c) { return sample_at(real, x, y, c) * white; }, 2e-5 * white));
}

TEST(Colour, EverySpaceFollowsItsFormula) {
  Random random;
  using enum ColourSpace;
  for (const ColourSpace space : {hsv, hls, linear, xyz, lab, luv}) {
    for (const SampleType type : {u8, u16, f32}) {
      for (const Transfer transfer : {Transfer::srgb, Transfer::bt709, Transfer::linear}) {
        SCOPED_TRACE(testing::Message() << "space " << static_cast<int>(space) << ", transfer "
                                        << static_cast<int>(transfer) << ", " << name_of(type));
        check_space(space, type, {transfer, random.pick({ChannelOrder::rgb, ChannelOrder::bgr})},
                    random);
      }
    }
  }
}

TEST(Colour, AnySamplesGiveTheSameBitsEverywhere) {
  Random random;
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Image wild = paint({997, 3}, f32, 3, [&](int, int, int) {
    return random.pick({0.0, -0.0, 1e-42, -3.0, 0.5, 1.0, 70.0, 1e30, kInfinity, -kInfinity,
                        std::nan(""), random.real(-2, 2)});
  });
  const Image bytes = noise({997, 9}, u8, 3, random);
  for (int space = 0; space <= static_cast<int>(ColourSpace::luv); ++space) {
    for (const bool is_from_rgb : {true, false}) {
      const Image result = result_of(converting(wild, is_from_rgb, ColourSpace{space}, {}));
      EXPECT_TRUE(std::ranges::none_of(samples_of(result), [](double x) { return std::isnan(x); }));
      run_everywhere(converting(bytes, is_from_rgb, ColourSpace{space}, {}));
    }
  }
  expect_robust(converting(bytes, true, ColourSpace::lab, {}));
}

TEST(Colour, EveryGammaIsAPower) {
  Random random;
  for (const SampleType type : {u8, u16, f32}) {
    for (const double exponent : {1.0 / 64, 0.45, 1.0, 2.2}) {
      const Image source = some_colours(type, random.pick({1, 3, 4}), random);
      const double white = white_of(type);
      const Image result = result_of({{source}, {source}, [&](const Frame& f) {
                                        adjust_gamma(f.in[0], f.out[0], exponent, f.stream);
                                      }});
      const Painter exact = [&](int x, int y, int c) {
        return white * std::pow(sample_at(source, x, y, c) / white, c == 3 ? 1 : exponent);
      };
      EXPECT_TRUE(rounds(result, exact, 1e-6 * white)) << exponent;
    }
  }
}

TEST(Colour, BadArgumentsAreNamed) {
  Image rgb = flat({4, 4}, u8, 3, 1);
  Image grey = flat({4, 4}, u8, 1, 1);
  Image small = flat({3, 4}, u8, 1, 1);
  Image deep = flat({4, 4}, u16, 1, 1);
  Image wide = flat({4, 4}, f64, 3, 1);
  EXPECT_TRUE(fails([&] { to_grey(flat({4, 4}, u8, 5, 1), grey); }, "source has 5 channels"));
  EXPECT_TRUE(fails([&] { to_grey(rgb, rgb); }, "destination has 3 channels"));
  EXPECT_TRUE(fails([&] { to_grey(rgb, small); }, "destination is 3x4"));
  EXPECT_TRUE(fails([&] { to_grey(rgb, deep); }, "destination is u16"));
  EXPECT_TRUE(fails([&] { to_grey(rgb, grey, {ColourMatrix{7}}); }, "matrix"));
  EXPECT_TRUE(fails([&] { colour_twist(rgb, rgb, {1, 2, 3}); }, "matrix has 3"));
  const Values not_numbers(std::vector(12, std::nan("")));
  EXPECT_TRUE(fails([&] { colour_twist(rgb, rgb, not_numbers); }, "matrix holds"));
  EXPECT_TRUE(fails([&] { from_rgb(rgb, rgb, ColourSpace{-1}); }, "space"));
  EXPECT_TRUE(fails([&] { to_rgb(wide, wide, ColourSpace::hsv); }, "f64", ErrorCode::unsupported));
  EXPECT_TRUE(fails([&] { adjust_gamma(rgb, rgb, 0); }, "exponent"));
  EXPECT_TRUE(same_bits(rgb, flat({4, 4}, u8, 3, 1)));
}

}  // namespace
}  // namespace pixact::test
