#include <pixact/filter.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/trial.h"
#include "ops/stencil_reference.h"

namespace pixact::test {
namespace {

using enum SampleType;
using Weights = std::vector<double>;
using Filter = std::function<void(const Frame&, const FilterOptions&)>;

constexpr std::array kTypes{u8, u16, i16, f16, f32, f64};

Weights bell(double sigma, int side) {
  Weights weights;
  for (int d = -side / 2; d <= side / 2; ++d)
    weights.push_back(std::exp(-d * d / 2.0 / sigma / sigma));
  return weights;
}

/// A random image, and random options for it.
struct Subject {
  Subject(Size size, SampleType type, int channels, Random& random)
      : source(noise(size, type, channels, random)), before(flat(size, type, channels, 7)) {
    options.border = Border{random.between(0, 5)};
    std::vector<double> fill(random.one_in(2) ? 1 : channels);
    for (double& value : fill) value = random.between(0, 200);
    options.fill = Values(fill);
    if (random.one_in(5)) options.keep_channels = 1 << random.between(0, std::min(channels, 9) - 1);
  }

  /// Makes the destination a region of another size, which may reach outside the source.
  void shift(Random& random) {
    options.conventions.offset = {random.between(-40, 40), random.between(-9, 9)};
    before =
        flat({random.between(1, 70), random.between(1, 9)}, source.type(), source.channels(), 7);
  }

  [[nodiscard]] Trial trial(const Filter& filter) const {
    return {{source}, {before}, [=, this](const Frame& f) { filter(f, options); }};
  }

  /// The weighted means, in raster order.
  [[nodiscard]] std::vector<double> means(const Weights& across, const Weights& down) const {
    const Point offset = options.conventions.offset.value_or(Point{});
    const int channels = source.channels();
    const int columns = std::ssize(across);
    const int rows = std::ssize(down);
    const double total =
        std::reduce(across.begin(), across.end()) * std::reduce(down.begin(), down.end());
    const std::vector<double> samples = samples_of(source);
    std::vector<double> result;
    for (int y = 0; y < before.height(); ++y) {
      std::vector<double> sums((before.width() + columns - 1) * std::size_t{1} * channels);
      for (int j = 0; j < rows; ++j) {
        const int row = fold(offset.y + y + j - rows / 2, source.height(), options.border);
        for (int i = 0; i < std::ssize(sums); ++i) {
          const int x = fold(offset.x + i / channels - columns / 2, source.width(), options.border);
          sums[i] +=
              down[j] * (x < 0 || row < 0
                             ? options.fill[i % channels]
                             : samples[(row * source.width() + x) * channels + i % channels]);
        }
      }
      for (int i = 0; i < before.width() * channels; ++i) {
        double sum = 0;
        for (int k = 0; k < columns; ++k) sum += across[k] * sums[i + k * channels];
        result.push_back(sum / total);
      }
    }
    return result;
  }

  /// `error` is what the sums may be off by, in units of their precision at the type's range.
  void expect(const Filter& filter, const std::vector<double>& exact, double error) const {
    const SampleType type = source.type();
    SCOPED_TRACE(testing::Message()
                 << source.width() << "x" << source.height() << " " << name_of(type) << "x"
                 << source.channels() << ", border " << int(options.border));
    const std::vector<double> actual = samples_of(result_of(trial(filter)));
    const auto [lowest, highest] = range_of(type);
    const double room = error * highest * (type == f64 ? 0x1p-53 : 0x1p-24);
    const auto sample_for = [&](double value) {
      if (is_float(type)) return value;
      const auto bias = options.conventions.truncate_after;
      return std::clamp(bias ? std::trunc(value + *bias) : std::nearbyint(value), lowest, highest);
    };
    for (int i = 0; i < std::ssize(actual); ++i) {
      const int channel = i % source.channels();
      if (channel < 32 && (options.keep_channels >> channel & 1) != 0) {
        ASSERT_EQ(actual[i], 7) << "sample " << i;
        continue;
      }
      const double spread = room + (type == f16 ? std::abs(exact[i]) * 0x1p-11 : 0);
      ASSERT_GE(actual[i], sample_for(exact[i] - spread)) << "sample " << i;
      ASSERT_LE(actual[i], sample_for(exact[i] + spread)) << "sample " << i;
    }
  }

  Image source;
  Image before;
  FilterOptions options;
};

Filter box(Size window) {
  return [=](const Frame& f, const FilterOptions& options) {
    box_filter(f.in[0], f.out[0], window, options, f.stream);
  };
}

Filter gaussian(double sigma) {
  return [=](const Frame& f, const FilterOptions& options) {
    gaussian_filter(f.in[0], f.out[0], sigma, options, f.stream);
  };
}

Filter unsharp(double amount, double sigma) {
  return [=](const Frame& f, const FilterOptions& o) {
    sharpen(f.in[0], f.out[0], {amount, sigma, o.border, o.fill, o.keep_channels, o.conventions},
            f.stream);
  };
}

void check_box(const Subject& subject, Size window) {
  SCOPED_TRACE(testing::Message() << "window " << window.width << "x" << window.height);
  subject.expect(box(window), subject.means(Weights(window.width, 1), Weights(window.height, 1)),
                 is_float(subject.source.type()) ? 8 : 0);
}

void check_gaussian(const Subject& subject, double sigma) {
  SCOPED_TRACE(testing::Message() << "sigma " << sigma);
  const int side = 2 * static_cast<int>(std::lround(4 * sigma)) + 1;
  const Size window = subject.options.extent == Size{} ? Size{side, side} : subject.options.extent;
  subject.expect(gaussian(sigma),
                 subject.means(bell(sigma, window.width), bell(sigma, window.height)), 16);
}

void check_sharpen(const Subject& subject, double amount, double sigma) {
  SCOPED_TRACE(testing::Message() << "amount " << amount << ", sigma " << sigma);
  const Weights weights =
      sigma == 0 ? Weights(3, 1) : bell(sigma, 2 * static_cast<int>(std::lround(4 * sigma)) + 1);
  const std::vector<double> own = subject.means({1}, {1});
  std::vector<double> exact = subject.means(weights, weights);
  for (std::size_t i = 0; i < own.size(); ++i) {
    const double blurred = sigma == 0 ? (9 * exact[i] - own[i]) / 8 : exact[i];
    exact[i] = own[i] + amount * (own[i] - blurred);
  }
  subject.expect(unsharp(amount, sigma), exact, 16 * (1 + amount));
}

Subject small_subject(int number, Random& random) {
  Subject subject({random.between(1, 70), random.between(1, 40)}, kTypes[number % 6],
                  random.pick({1, 1, 2, 3, 4, 6}), random);
  if (random.one_in(4)) subject.shift(random);
  return subject;
}

TEST(BoxFilter, EveryTypeAndWindowMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(54); ++i) {
    Subject subject = small_subject(i, random);
    if (random.one_in(3)) subject.options.conventions.truncate_after = 0;
    const int longest = std::array{7, 31, 150}[i / 6 % 3];
    check_box(subject, {random.between(1, longest), random.between(1, longest)});
  }
}

TEST(BoxFilter, EveryStripOfALongWindowMatchesTheReference) {
  Random random;
  for (const SampleType type : {u8, u16, i16}) {
    for (const Size window : {Size{33, 2}, Size{1024, 1}, Size{2, 49}}) {
      check_box(Subject({2300, 18}, type, random.pick({1, 2}), random), window);
    }
  }
}

TEST(BoxFilter, EverySmallWindowOfBytesMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(51); ++i) {
    Subject subject(
        {random.pick({8, 16, 64, 264, 1040, random.between(1, 600)}), random.between(1, 50)}, u8,
        random.pick({1, 1, 3, 4}), random);
    if (random.one_in(3)) subject.options.conventions.truncate_after = 0;
    check_box(subject, {1 + i % 17, random.pick({1, 2, 3, 5, 9, 15})});
  }
}

TEST(Filters, EverySmallSquareMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(36); ++i) {
    const int channels = random.pick({1, 2, 3, 4, 4, 7});
    const int side = i / 6 % 2 == 0 ? 3 : 5;
    Subject subject({random.between(1, 900 / channels), random.between(1, 9)}, kTypes[i % 6],
                    channels, random);
    if (random.one_in(3)) subject.options.conventions.truncate_after = 0;
    if (i / 12 % 3 == 0) check_box(subject, {side, side});
    if (i / 12 % 3 == 1) check_gaussian(subject, side / 8.0 - 0.1);
    if (i / 12 % 3 == 2) check_sharpen(subject, 1.5, side == 3 ? 0 : 0.5);
  }
}

TEST(Filters, EveryAlignedSquareOfBytesMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(36); ++i) {
    const int channels = std::array{1, 3, 4}[i % 3];
    const int side = i / 3 % 2 == 0 ? 3 : 5;
    Subject subject({random.pick({16, 160, 480, 496}), random.between(1, 19)}, u8, channels,
                    random);
    subject.options.keep_channels = channels == 4 && random.one_in(2) ? 0b1000 : 0;
    if (random.one_in(3)) subject.options.conventions.truncate_after = 0;
    if (subject.source.width() > 32 && random.one_in(3)) {
      subject.options.conventions.offset = {16, random.between(-3, 3)};
      subject.before = flat({subject.source.width() - 32, 9}, u8, channels, 7);
    }
    if (i / 6 % 3 == 0) check_box(subject, {side, side});
    if (i / 6 % 3 == 1) check_gaussian(subject, side / 8.0 - 0.1);
    if (i / 6 % 3 == 2) check_sharpen(subject, 1.5, side == 3 ? 0 : 0.5);
  }
}

TEST(BoxFilter, EveryGroupOfSlabsMatchesTheReference) {
  Random random;
  for (const Size window : {Size{3, 33}, Size{26, 70}, Size{5, 200}, Size{40, 2}}) {
    for (const SampleType type : {u8, i16, f32}) {
      Subject subject({random.between(1, 40), 150}, type, random.between(1, 4), random);
      if (subject.source.channels() == 4) subject.options.keep_channels = 0b1000;
      check_box(subject, window);
    }
  }
}

TEST(BoxFilter, DividesFloatsOfEveryMagnitudeExactly) {
  Random random;
  for (const SampleType type : {f32, f64}) {
    const auto [lowest, highest] = type == f32 ? std::pair{-149, 127} : std::pair{-1074, 1023};
    // A window holds one sample that is not zero.
    const Image image = paint({600, 20}, type, 1, [&](int x, int y, int) {
      const int exponent = random.pick({lowest + 9, highest, random.between(lowest, highest)});
      return x % 5 + y % 5 != 0 ? 0 : x == 5 ? -INFINITY : std::ldexp(random.real(-1, 1), exponent);
    });
    for (const int side : {3, 5}) {
      const Image wanted = paint(image.size(), type, 1, [&](int x, int y, int) {
        const Point own{(x + 2) / 5 * 5, (y + 2) / 5 * 5};
        const bool is_near = std::max(std::abs(own.x - x), std::abs(own.y - y)) <= side / 2;
        const double sum =
            is_near && own.x < 600 && own.y < 20 ? sample_at(image, own.x, own.y) + 0 : 0;
        return type == f32 ? static_cast<float>(sum) / static_cast<float>(side * side)
                           : sum / (side * side);
      });
      const auto filter = [&](const Frame& f) { box({side, side})(f, {Border::constant}); };
      EXPECT_TRUE(same_bits(result_of({{image}, {image}, filter}), wanted)) << name_of(type);
    }
  }
}

TEST(GaussianFilter, EveryTypeAndSigmaMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(36); ++i) {
    Subject subject = small_subject(i, random);
    if (i % 5 == 0) subject.options.extent = {2 * random.between(0, 9) + 1, random.pick({1, 3, 9})};
    check_gaussian(subject, std::array{1.0, 4.0, 14.0}[i / 6 % 3] * random.real(0.9, 1.2));
  }
}

TEST(Sharpen, EveryTypeMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(24); ++i) {
    check_sharpen(small_subject(i, random), random.real(0, 3),
                  std::array{0.0, 0.0, 1.3, 13.0}[i / 6 % 4]);
  }
}

TEST(Sharpen, EveryDefaultOnBytesIsExact) {
  Random random;
  for (int i = 0; i < case_count(10); ++i) {
    Subject subject({random.pick({16, 496, 77}), random.between(1, 40)}, u8, i % 5 + 1, random);
    if (i % 2 == 1) subject.options.conventions.truncate_after = 3.0 / 8;
    std::vector<double> exact = subject.means({1, 1, 1}, {1, 1, 1});
    const std::vector<double> own = subject.means({1}, {1});
    for (std::size_t k = 0; k < own.size(); ++k)
      exact[k] = (17 * own[k] - std::round(9 * exact[k])) / 8;
    subject.expect(unsharp(1, 0), exact, 0);
  }
}

TEST(Filters, SeveralTilesAndStripsMatchTheReference) {
  Random random;
  for (const auto& [size, type, channels] : {std::tuple{Size{1024, 70}, u8, 1},
                                             {{531, 67}, u8, 3},
                                             {{800, 35}, u16, 1},
                                             {{496, 40}, f32, 1},
                                             {{9, 300}, i16, 4},
                                             {{30, 9}, u8, 37}}) {
    const Subject subject(size, type, channels, random);
    for (const Size window : {Size{5, 5}, Size{16, 14}, Size{61, 33}, Size{130, 3}}) {
      check_box(subject, window);
    }
    for (const double sigma : {0.6, 7.0}) check_gaussian(subject, sigma);
    check_sharpen(subject, 1, 0);
  }
}

TEST(BoxFilter, DividesEverySumOfBytesExactly) {
  for (const int width : {1, 3, 4, 7, 15, 17}) {
    for (const int height : {2, 3, 7, 15}) {
      // Each step to the right adds 1 to the window's sum.
      const int area = width * height;
      const Image image = paint({255 * area + width, height}, u8, 1, [&](int x, int y, int) {
        return std::min((x + y * width) / area, 255);
      });
      const Image before = flat({255 * area + 1, 1}, u8, 1, 0);
      const bool truncates = (width + height) % 3 == 0;
      FilterOptions options{.conventions = {Point{width / 2, height / 2}}};
      if (truncates) options.conventions.truncate_after = 0;
      const Image wanted = paint(before.size(), u8, 1, [&](int sum, int, int) {
        return truncates ? std::trunc(1.0 * sum / area) : std::nearbyint(1.0 * sum / area);
      });
      const Trial trial{
          {image}, {before}, [&](const Frame& f) { box({width, height})(f, options); }};
      EXPECT_TRUE(same_bits(result_of(trial), wanted)) << width << "x" << height;
    }
  }
}

TEST(BoxFilter, RoundsTheMeansOfLargeWindowsNextToTies) {
  for (const Size window : {Size{255, 257}, Size{254, 258}, Size{256, 256}, Size{300, 301}}) {
    // Each step to the right adds 1 to the window's sum, which starts just below a tie.
    constexpr int kSteps = 8;
    const int area = window.width * window.height;
    for (const int level : {200, 253}) {
      const int first = level * area + area / 2 - kSteps / 2;
      const Image image =
          paint({window.width + kSteps, window.height}, u8, 1,
                [&](int x, int y, int) { return (first + x + y * window.width) / area; });
      const Image wanted = paint({kSteps, 1}, u8, 1, [&](int x, int, int) {
        return std::nearbyint(1.0 * (first + x) / area);
      });
      const FilterOptions options{.conventions = {Point{window.width / 2, window.height / 2}}};
      const Image before = flat({kSteps, 1}, u8, 1, 0);
      const Trial trial{{image}, {before}, [&](const Frame& f) { box(window)(f, options); }};
      EXPECT_TRUE(same_bits(result_of(trial), wanted)) << window.width << ", " << level;
    }
  }
}

TEST(BoxFilter, HugeSumsStayExact) {
  Random random;
  for (const SampleType type : {u8, u16, i16}) {
    check_box(Subject({9, 5}, type, 1, random), {700, 401});
    for (const double value : {range_of(type).lowest, range_of(type).highest}) {
      const Image image = flat({5, 3}, type, 1, value);
      for (const int side : {15, 127, 181, 2900, kMaxWindowSide}) {
        const Trial trial{{image}, {image}, [&](const Frame& f) { box({side, side})(f, {}); }};
        EXPECT_TRUE(same_bits(result_of(trial), image)) << name_of(type) << ", " << side;
      }
    }
  }
}

TEST(BoxFilter, TheErrorOfFloatsDoesNotGrowWithTheWindow) {
  Random random;
  for (const Size window : {Size{112, 4}, Size{115, 115}, Size{3, 900}, Size{4000, 40}}) {
    Subject subject({5, 3}, f32, 2, random);
    subject.options.border = Border::replicate;
    check_box(subject, window);
  }
}

TEST(BoxFilter, RoundsToNearest) {
  Image image = picture({3, 3}, u8, {1, 1, 1, 1, 0, 1, 1, 1, 1});
  box_filter(image, image, {3, 3});
  EXPECT_EQ(sample_at(image, 1, 1), 1);
}

TEST(Filters, AnOutlierDisturbsOnlyItsWindows) {
  for (const double outlier : {double{NAN}, double{INFINITY}, 1e30}) {
    const Image image = paint({120, 110}, f32, 1,
                              [&](int x, int y, int) { return x == 50 && y == 45 ? outlier : 1; });
    for (const int side : {3, 41}) {
      const Image result =
          result_of({{image}, {image}, [&](const Frame& f) { box({side, side})(f, {}); }});
      EXPECT_EQ(std::ranges::count(samples_of(result), 1), 120 * 110 - side * side);
    }
  }
}

TEST(GaussianFilter, KeepsEachFlatLevelEvenWhenTruncating) {
  for (const SampleType type : {u8, u16, i16}) {
    // Each channel is a flat image of its own.
    const auto [lowest, highest] = range_of(type);
    const Image levels = paint(
        {1, 1}, type, 256, [&](int, int, int c) { return lowest + c * (highest - lowest) / 255; });
    for (int side = 3; side <= 15; side += 2) {
      Image result(levels.size(), type, 256);
      gaussian_filter(levels, result, (side + 2) / 5.0,
                      {.extent = {side, side}, .conventions = {.truncate_after = 0}});
      EXPECT_TRUE(same_bits(result, levels)) << name_of(type) << ", " << side;
    }
  }
}

TEST(GaussianFilter, CopiesWithNoSigma) {
  Random random;
  const Subject subject({20, 9}, f32, 2, random);
  Image result(subject.source.size(), f32, 2);
  gaussian_filter(subject.source, result, 0, {.extent = {3, 5}});
  EXPECT_TRUE(same_bits(result, subject.source));
}

TEST(Filters, SurviveTheSlowTrials) {
  Random random;
  Subject bytes({96, 40}, u8, 1, random);
  Subject floats({50, 40}, f32, 5, random);
  bytes.options.keep_channels = floats.options.keep_channels = 0;
  floats.options = {Border::constant, {1, 2, 3, 4, 5}};
  expect_robust(bytes.trial(box({5, 5})));
  expect_robust(bytes.trial(gaussian(2)));
  expect_robust(floats.trial(box({40, 35})));
  expect_robust(floats.trial(gaussian(13)));
}

TEST(Filters, RefuseBadArguments) {
  Image image = flat({8, 8}, u8, 1, 0);
  Image other = flat({8, 7}, u8, 1, 0);
  Image wide = flat({8, 8}, i32, 1, 0);
  EXPECT_TRUE(fails([&] { box_filter(image, image, {0, 3}); }, "window is 0x3"));
  EXPECT_TRUE(fails([&] { box_filter(image, image, {3, 8192}); }, "between 1 and 8191"));
  EXPECT_TRUE(fails([&] { box_filter(image, other, {3, 3}); }, "destination is 8x7"));
  EXPECT_TRUE(fails([&] { box_filter(image, image, {3, 3}, {.fill = 256}); }, "fill"));
  EXPECT_TRUE(fails([&] { box_filter(wide, wide, {3, 3}); }, "i32", ErrorCode::unsupported));
  for (const double sigma : {-1.0, double{NAN}, 1001.0}) {
    EXPECT_TRUE(fails([&] { gaussian_filter(image, image, sigma); }, "sigma is"));
  }
  EXPECT_TRUE(fails([&] { gaussian_filter(image, image, 1, {.extent = {4, 3}}); }, "must be odd"));
  EXPECT_TRUE(fails([&] { sharpen(image, image, {.amount = -1}); }, "amount is -1"));
}

}  // namespace
}  // namespace pixact::test
