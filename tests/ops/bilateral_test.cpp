#include <pixact/bilateral.h>

#include <cmath>

#include "ops/stencil_reference.h"

namespace pixact::test {
namespace {

using enum SampleType;

Trial trial_of(const Image& image, const Image& before, double sigma_value, double sigma_space,
               const BilateralOptions& options = {}) {
  return {{image}, {before}, [=](const Frame& f) {
            bilateral_filter(f.in[0], f.out[0], sigma_value, sigma_space, options, f.stream);
          }};
}

void check(const Bordered& subject, double sigma_space, BilateralOptions options, Random& random) {
  const SampleType type = subject.image.type();
  const int channels = subject.image.channels();
  const double range = range_of(type).highest - range_of(type).lowest;
  const double sigma_value = range * random.real(0.02, 0.6);
  options.border = subject.border, options.fill = subject.fill;
  options.conventions = subject.conventions;
  const int radius = options.radius > 0 ? options.radius : int(std::ceil(2 * sigma_space));
  const Image before = flat(subject.size, type, channels, 7);
  const Image result =
      result_of(trial_of(subject.image, before, sigma_value, sigma_space, options));
  for (int i = 0; const double actual : samples_of(result)) {
    const int channel = i % channels;
    const int x = i / channels % subject.size.width;
    const int y = i++ / channels / subject.size.width;
    double sum = 0;
    double total = 0;
    for (int dy = -radius; dy <= radius; ++dy) {
      for (int dx = -radius; dx <= radius; ++dx) {
        const int distance = dx * dx + dy * dy;
        if (dx % options.step != 0 || dy % options.step != 0) continue;
        if (!options.square && distance > radius * radius) continue;
        double difference = 0;
        for (int c = 0; c < channels; ++c) {
          if (options.separate_channels && c != channel) continue;
          difference += std::pow(subject.at(x + dx, y + dy, c) - subject.at(x, y, c), 2);
        }
        const double weight = std::exp(-distance / (2 * sigma_space * sigma_space) -
                                       difference / (2 * sigma_value * sigma_value));
        sum += weight * subject.at(x + dx, y + dy, channel);
        total += weight;
      }
    }
    ASSERT_TRUE(subject.gives(actual, type, sum / total, 16 * range * 0x1p-24))
        << "at " << x << ", " << y << " with radius " << radius;
  }
}

TEST(BilateralFilter, EveryTypeAndWindowMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(24); ++i) {
    const Size size{random.between(1, 50), random.between(1, 12)};
    const SampleType type = std::array{u8, i8, u16, i16, f16, f32}[i % 6];
    const int radius = random.between(0, 3);
    check({noise(size, type, 1 + i / 6 % 4, random), random}, random.real(0.3, 1.5),
          {radius, random.one_in(2), random.between(1, std::max(radius, 1)), random.one_in(3)},
          random);
  }
}

TEST(BilateralFilter, EveryPieceOfAWideWindowCounts) {
  Random random;
  check({noise({5, 3}, f32, 4, random), random}, 40, {.radius = 64, .step = 16}, random);
  check({noise({5, 3}, u16, 1, random), random}, 20, {.radius = 45, .square = true, .step = 11},
        random);
}

TEST(BilateralFilter, SeveralTilesAndStripsMatchTheReference) {
  Random random;
  check({noise({270, 19}, u8, 1, random), random}, 1, {}, random);
  check({noise({2900, 2}, u8, 3, random), random}, 1, {.radius = 1}, random);
}

TEST(BilateralFilter, EverySmallSquareMatchesTheReference) {
  Random random;
  for (const auto& [type, radius] : {std::pair{u8, 2}, {u8, 3}, {u8, 4}, {u16, 2}, {f32, 2}}) {
    for (const Size size : {Size{7, 1200}, Size{random.between(200, 300), 2}}) {
      Bordered subject(noise(size, type, random.between(1, 3), random), random);
      subject.border = random.pick({Border::replicate, Border::mirror, Border::wrap});
      check(subject, 1.5, {.radius = radius, .square = true, .separate_channels = true}, random);
    }
  }
}

TEST(BilateralFilter, SmoothAndRoughAreasWithOutliersAgreeEverywhere) {
  Random random;
  const BilateralOptions square{.radius = 2, .square = true, .separate_channels = true};
  for (const SampleType type : {u8, u16, f32}) {
    const Image image = paint({901, 160}, type, 3, [&](int x, int y, int) {
      const int most = (x + 3 * y) % 400 < 300 ? 63 : 255;
      return type == f32 && random.one_in(50) ? random.pick({double{NAN}, double{INFINITY}, -0.0})
                                              : random.between(0, most);
    });
    result_of(trial_of(image, image, 20, 2, square));
  }
}

TEST(BilateralFilter, KeepsFlatAreasAndTheStepBetweenThem) {
  const Image step = paint({30, 9}, u16, 1, [](int x, int, int) { return x < 11 ? 65535 : 3; });
  const BilateralOptions truncating{.conventions = {.truncate_after = 0}};
  EXPECT_TRUE(same_bits(result_of(trial_of(step, step, 100, 2, truncating)), step));
}

TEST(BilateralFilter, EveryOutlierStaysAndSpreadsNowhere) {
  for (const double outlier : {double{NAN}, double{INFINITY}, -3e38}) {
    const Image image = paint({9, 9}, f32, 2, [&](int x, int y, int c) {
      return x == 4 && y == 4 && c == 1 ? outlier : 1;
    });
    EXPECT_TRUE(same_bits(result_of(trial_of(image, image, 10, 1)), image));
  }
}

TEST(BilateralFilter, SurvivesTheSlowTrials) {
  Random random;
  const Image image = noise({50, 20}, u8, 3, random);
  expect_robust(trial_of(image, image, 40, 1));
}

TEST(BilateralFilter, RefusesBadArguments) {
  Image image = flat({8, 8}, u8, 1, 0);
  Image other = flat({8, 8}, u16, 1, 0);
  Image wide = flat({8, 8}, f64, 1, 0);
  for (const double sigma : {0.0, -1.0, double{NAN}, double{INFINITY}}) {
    EXPECT_TRUE(fails([&] { bilateral_filter(image, image, sigma, 1); }, "sigma_value is"));
    EXPECT_TRUE(fails([&] { bilateral_filter(image, image, 1, sigma); }, "sigma_space is"));
  }
  EXPECT_TRUE(fails([&] { bilateral_filter(image, image, 1, 75); }, "give a radius"));
  EXPECT_TRUE(fails([&] { bilateral_filter(image, image, 1, 1, {.radius = 65}); }, "radius is 65"));
  EXPECT_TRUE(fails([&] { bilateral_filter(image, image, 1, 1, {.step = 0}); }, "step is 0"));
  EXPECT_TRUE(fails([&] { bilateral_filter(image, other, 1, 1); }, "u16"));
  EXPECT_TRUE(fails([&] { bilateral_filter(wide, wide, 1, 1); }, "f64", ErrorCode::unsupported));
}

}  // namespace
}  // namespace pixact::test
