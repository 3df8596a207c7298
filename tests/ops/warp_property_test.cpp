// Seeded random warps, held against the reference on every back end.
#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/trial.h"
#include "ops/warp_reference.h"

namespace pixact::test {
namespace {

using enum SampleType;
using enum Interpolation;
using enum Border;

constexpr std::array kTypes{u8, u16, i16, i32, f16, f32, f64};
constexpr std::array kInterpolations{nearest, linear, cubic, lanczos};
constexpr std::array kBorders{constant, replicate, reflect, mirror, wrap, keep};

/// Takes the destination's centre near the source's. `tilt` is how much the divisor varies.
Homography random_map(Size from, Size to, double shrink, double tilt, Random& random) {
  const Affine turn = rotation(random.one_in(4) ? 90 * random.between(0, 3) : random.real(0, 360));
  const double stretch = shrink * random.real(0.8, 1.25) * (random.one_in(8) ? -1 : 1);
  const double g = random.real(-tilt, tilt) / from.width;
  const double h = random.real(-tilt, tilt) / from.height;
  const double x = to.width * random.real(0.4, 0.6);
  const double y = to.height * random.real(0.4, 0.6);
  Homography m{turn[0] * stretch + x * g, turn[1] * stretch + x * h, x,  //
               turn[3] * shrink + y * g,  turn[4] * shrink + y * h,  y, g, h, 1};
  for (int row = 0; row < 9; row += 3) {
    m[row + 2] -= m[row] * from.width / 2 + m[row + 1] * from.height / 2;
  }
  return m;
}

struct Case {
  Image source;
  Image before;
  WarpOptions options;

  Case(Size source_size, Size size, SampleType type, int channels, Interpolation interpolation,
       Random& random)
      : source(noise(source_size, type, channels, random)),
        before(noise(size, type, channels, random)),
        options{.interpolation = interpolation,
                .border = random.pick(kBorders),
                .fill = Values(samples_of(noise({1, 1}, type, channels, random))),
                .inverse = true} {}

  static Case any(Size source_size, Size size, Random& random) {
    const SampleType type = random.pick(kTypes);
    const int channels = random.pick({1, 1, 2, 3, 3, 4, 4, 5, 9});
    Case made(source_size, size, type, channels, random.pick(kInterpolations), random);
    if (random.one_in(5)) made.options.keep_channels = random.between(0, (1 << channels) - 1);
    if (random.one_in(4)) {
      const auto inset = [&](int side) {
        return random.real(-1, random.one_in(2) ? 0 : side / 3.0);
      };
      const auto [width, height] = source_size;
      const WarpConventions::Window window{inset(width), inset(height), width - 1 - inset(width),
                                           height - 1 - inset(height)};
      made.options.conventions = {WarpConventions::Cubic{random.between(0, 3)}, window,
                                  random.one_in(2)};
    }
    return made;
  }

  [[nodiscard]] testing::Message describe() const {
    testing::Message text;
    text << source.width() << "x" << source.height() << " to " << before.width() << "x"
         << before.height() << ", " << source.channels() << " of " << name_of(source.type())
         << ", interpolation " << static_cast<int>(options.interpolation) << ", border "
         << static_cast<int>(options.border) << ", keeping " << options.keep_channels;
    return text;
  }

  [[nodiscard]] Trial trial(const Homography& matrix) const {
    return {{source}, {before}, [matrix, options = options](const Frame& f) {
              warp_perspective(f.in[0], f.out[0], matrix, options, f.stream);
            }};
  }

  [[nodiscard]] Trial trial(const Image& map_x, const Image& map_y) const {
    WarpOptions forward = options;
    forward.inverse = false;
    return {{source, map_x, map_y}, {before}, [forward](const Frame& f) {
              remap(f.in[0], f.out[0], f.in[1], f.in[2], forward, f.stream);
            }};
  }

  void check(const Homography& matrix) const {
    SCOPED_TRACE(describe());
    EXPECT_TRUE(matches_reference(result_of(trial(matrix)), source, before,
                                  points_of(matrix, source.type(), options), options));
  }

  void check(double shrink, double tilt, Random& random) const {
    check(random_map(before.size(), source.size(), shrink, tilt, random));
  }
};

Size random_size(int low, int high, Random& random) {
  return {random.between(low, high), random.between(low, high)};
}

TEST(WarpProperties, EveryKernelMatchesTheReference) {
  Random random;
  for (const SampleType type : kTypes) {
    for (int channels = 1; channels <= 4; ++channels) {
      for (const Interpolation interpolation : kInterpolations) {
        // Big enough for tiles that lie inside the source, and tiles that cross its edge.
        Case({190, 170}, {197, 70}, type, channels, interpolation, random).check(0.9, 0.1, random);
      }
    }
  }
}

TEST(WarpProperties, EveryLinearKernelMatchesTheReferenceUnderAnAffineMap) {
  Random random;
  for (const SampleType type : kTypes) {
    for (int channels = 1; channels <= 4; ++channels) {
      Case({190, 170}, {196, 70}, type, channels, linear, random).check(0.6, 0, random);
    }
  }
}

TEST(WarpProperties, EverySmallSizeMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(280); ++i) {
    const int side = i / 4 % 70 + 1;
    Size from = random_size(1, i % 3 == 0 ? 5 : 30, random);
    Size to = random_size(1, 30, random);
    *std::array{&from.width, &from.height, &to.width, &to.height}[i % 4] = side;
    Case::any(from, to, random).check(random.real(0.3, 1.5), random.pick({0.0, 0.3}), random);
  }
}

TEST(WarpProperties, ScalesFromASeventeenthToSeventeenMatchTheReference) {
  Random random;
  for (int i = 0; i < case_count(66); ++i) {
    const double shrink = std::pow(17, (i % 33 - 16) / 16.0);
    const Size size{random.pick({63, 64, 65, 127, 129}), random.pick({15, 31, 33, 65})};
    const int side = std::min(static_cast<int>(130 * shrink) + 40, 500);
    Case::any({side, side}, size, random).check(shrink, random.pick({0.0, 0.2}), random);
  }
}

TEST(WarpProperties, HorizonsMatchTheReference) {
  Random random;
  for (int i = 0; i < case_count(30); ++i) {
    Case::any(random_size(20, 90, random), random_size(40, 140, random), random)
        .check(0.7, 6, random);
  }
}

TEST(WarpProperties, CoordinatesStayAccurateFarFromTheOrigin) {
  Random random;
  for (int i = 0; i < case_count(30); ++i) {
    Case far = Case::any({150, 150}, {140, 70}, random);
    const auto far_point = [&] {
      return Point{random.between(-1'000'000, 1'000'000), random.between(-1'000'000, 1'000'000)};
    };
    const Point from = far.options.destination_origin = far_point();
    const Point to = far.options.source_origin = far_point();
    Homography m = random_map({140, 70}, {150, 150}, random.real(0.5, 1.5), 0, random);
    m[2] += to.x - m[0] * from.x - m[1] * from.y;
    m[5] += to.y - m[3] * from.x - m[4] * from.y;
    far.check(m);
  }
}

TEST(WarpProperties, EveryTypeKeepsAlphaInWholeTiles) {
  Random random;
  for (const SampleType type : kTypes) {
    Case zoom({90, 90}, {136, 72}, type, 4, random.pick({nearest, linear, cubic}), random);
    zoom.options.keep_channels = 1U << 3;
    zoom.check(0.3, 0.1, random);
  }
}

TEST(WarpProperties, LargeImagesAgreeEverywhere) {
  Random random;
  const Size size{1283, 1021};  // Enough for many threads, and for the GPU's tallest tiles.
  for (const auto& [type, channels, interpolation] : {std::tuple{u8, 1, linear},
                                                      {u8, 3, linear},
                                                      {u8, 4, nearest},
                                                      {u8, 1, cubic},
                                                      {u16, 1, linear},
                                                      {f32, 1, linear}}) {
    const Case large(size, size, type, channels, interpolation, random);
    SCOPED_TRACE(large.describe());
    const Homography matrix = random_map(size, size, 1, 0.2, random);
    const Image result = result_of(large.trial(matrix));
    const Rect band{0, 500, size.width, 8};
    WarpOptions options = large.options;
    options.destination_origin = {band.x, band.y};
    EXPECT_TRUE(matches_reference(result.view().region(band), large.source,
                                  large.before.view().region(band),
                                  points_of(matrix, type, options), options));
  }
}

TEST(WarpProperties, EveryTileOfATallImageIsMade) {
  Random random;
  const Size size{68, 70'003};  // So many tiles that a GPU block makes several.
  const Case tall({120, 3000}, size, u8, 3, linear, random);
  const Homography matrix{0.9, 0.0005, 20, 0.1, 0.05, -200, 0, 0, 1};
  const Image result = result_of(tall.trial(matrix));
  const Rect band{0, 50'000, size.width, 40};
  WarpOptions options = tall.options;
  options.destination_origin = {band.x, band.y};
  EXPECT_TRUE(matches_reference(result.view().region(band), tall.source,
                                tall.before.view().region(band), points_of(matrix, u8, options),
                                options));
}

TEST(WarpProperties, APieceEqualsThatPartOfTheWhole) {
  Random random;
  for (int i = 0; i < case_count(40); ++i) {
    const Case whole = Case::any({230, 220}, {200, 150}, random);
    SCOPED_TRACE(whole.describe());
    const Homography matrix = random_map({200, 150}, {230, 220}, 0.7, 0.3, random);
    Image expected = clone(whole.before, Memory::host);
    warp_perspective(whole.source, expected, matrix, whole.options);

    const Rect part{random.between(0, 99), random.between(0, 79), random.between(1, 100),
                    random.between(1, 70)};
    Point low{230, 220};
    Point high{0, 0};
    const Quad corners = corners_of(part);
    for (int k = 0; k < 8; k += 2) {
      const auto [x, y] = map_point(matrix, corners[k], corners[k + 1]);
      low = {std::min<int>(low.x, x - 4), std::min<int>(low.y, y - 4)};
      high = {std::max<int>(high.x, x + 5), std::max<int>(high.y, y + 5)};
    }
    const bool inside = low.x >= 0 && low.y >= 0 && high.x <= 230 && high.y <= 220;
    const Rect needed =
        inside ? Rect{low.x, low.y, high.x - low.x, high.y - low.y} : Rect{0, 0, 230, 220};
    WarpOptions options = whole.options;
    options.source_origin = {needed.x, needed.y};
    options.destination_origin = {part.x, part.y};
    const Image piece = result_of(
        {{whole.source.view().region(needed)},
         {whole.before.view().region(part)},
         [&](const Frame& f) { warp_perspective(f.in[0], f.out[0], matrix, options, f.stream); }});
    EXPECT_TRUE(same_bits(piece, expected.view().region(part)));
  }
}

TEST(WarpProperties, EachChannelEqualsThatChannelAlone) {
  Random random;
  for (int i = 0; i < case_count(20); ++i) {
    const Case all = Case::any({150, 140}, {90, 70}, random);
    const Homography matrix = random_map({90, 70}, {150, 140}, 1.2, 0.2, random);
    const int c = random.between(0, all.source.channels() - 1);
    const auto channel_of = [c](const Image& image) {
      return paint(image.size(), image.type(), 1,
                   [&](int x, int y, int) { return sample_at(image, x, y, c); });
    };
    WarpOptions options = all.options;
    options.fill = options.fill[c];
    options.keep_channels = options.keep_channels >> c & 1;
    Image alone = channel_of(all.before);
    warp_perspective(channel_of(all.source), alone, matrix, options);
    EXPECT_TRUE(same_bits(channel_of(result_of(all.trial(matrix))), alone)) << all.describe();
  }
}

TEST(WarpProperties, RemapMatchesTheReference) {
  Random random;
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (int i = 0; i < case_count(120); ++i) {
    Case mapped = Case::any(random_size(1, 90, random), random_size(1, 100, random), random);
    SCOPED_TRACE(mapped.describe());
    const Point origin =
        mapped.options.source_origin = {random.between(-9, 9), random.between(-9, 9)};
    const SampleType map_type = random.pick({f32, f64});
    const bool stays_inside = random.one_in(3);
    const auto make_map = [&](int first, int size) {
      return paint(mapped.before.size(), map_type, 1, [&](int, int, int) {
        if (stays_inside) return first + size * random.real(0.3, 0.7);
        if (random.one_in(50))
          return random.pick({kInfinity, -kInfinity, std::nan(""), 1e9, -1e30});
        return first + (random.one_in(4) ? random.between(-8, 2 * size + 8) / 2.0
                                         : random.real(-4, size + 4));
      });
    };
    const Image map_x = make_map(origin.x, mapped.source.width());
    const Image map_y = make_map(origin.y, mapped.source.height());
    const auto point_at = [&](int x, int y) {
      const auto near = [](double at) {
        return std::isfinite(at) ? std::clamp(at, -0x1p30, 0x1p30) : at;
      };
      return SourcePoint{near(sample_at(map_x, x, y)) - origin.x,
                         near(sample_at(map_y, x, y)) - origin.y, 0};
    };
    EXPECT_TRUE(matches_reference(result_of(mapped.trial(map_x, map_y)), mapped.source,
                                  mapped.before, point_at, mapped.options));
  }
}

TEST(WarpProperties, SurvivesTheSlowTrials) {
  Random random;
  const Size size{300, 200};
  for (const auto& [type, channels] : {std::pair{u8, 3}, {f32, 1}}) {
    const Case turned(size, size, type, channels, linear, random);
    expect_robust(turned.trial(random_map(size, size, 0.8, 0.1, random)));
  }
  Case subnormal(size, size, f32, 1, cubic, random);
  subnormal.source = paint(size, f32, 1, [&](int, int, int) { return random.real(0, 1e-39); });
  const auto map = [&] {
    return paint(size, f32, 1, [&](int, int, int) { return random.real(-5, 205); });
  };
  expect_robust(subnormal.trial(map(), map()));
}

}  // namespace
}  // namespace pixact::test
