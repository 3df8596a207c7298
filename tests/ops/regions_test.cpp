#include <pixact/regions.h>

#include <limits>
#include <set>

#include "harness/trial.h"
#include "ops/label_reference.h"

namespace pixact::test {
namespace {

using enum SampleType;

constexpr std::array kLabelTypes{u8, u16, u32, i32, u64, i64};
constexpr std::array kIntensityTypes{u8, i8, u16, i16, u32, i32, f32, f64};
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The regions of a pattern, with labels wrapped to fit the type.
Image labels_of(const Pattern& pattern, Size size, SampleType type, Random& random) {
  const Labelled regions = flood_fill(draw_pattern(pattern, size, u8, random), {4});
  return paint(size, type, 1, [&](int x, int y, int) {
    return std::fmod(sample_at(regions.labels, x, y), range_of(type).highest + 1);
  });
}

/// Floats are multiples of 2^-12, so the reference's sums in double are exact.
Image intensities(Size size, SampleType type, int channels, Random& random) {
  if (!is_float(type)) return noise(size, type, channels, random);
  return paint(size, type, channels,
               [&](int, int, int) { return random.between(-8'000'000, 8'000'000) / 4096.0; });
}

std::vector<double> reference_row(const std::vector<Point>& pixels, const ConstView& intensity) {
  const auto summarise = [&](const auto& value_of) {
    std::array summary{0.0, kNan, kNan, kNan};  // The sum, the mean, the minimum and the maximum.
    for (const Point pixel : pixels) {
      const double value = value_of(pixel);
      summary = {summary[0] + value, (summary[0] + value) / pixels.size(),
                 std::fmin(summary[2], value), std::fmax(summary[3], value)};
    }
    return summary;
  };
  std::vector<double> row{0, 0, 0, 0, 0, 0, kNan, kNan};
  if (!pixels.empty()) {
    const auto x = summarise([](Point pixel) { return pixel.x; });
    const auto y = summarise([](Point pixel) { return pixel.y; });
    row = {1.0 * pixels.size(), x[2], y[2], x[3] - x[2] + 1, y[3] - y[2] + 1,
           1.0 * pixels[0].x,   x[1], y[1]};
  }
  for (int c = 0; !intensity.empty() && c < intensity.channels; ++c) {
    const auto samples = summarise([&](Point p) { return sample_at(intensity, p.x, p.y, c); });
    row.insert(row.end(), samples.begin(), samples.end());
  }
  return row;
}

Image reference_table(const ConstView& labels, int count, const RegionStatsOptions& options) {
  std::vector<std::vector<Point>> pixels(count + 1);
  for (int y = 0; y < labels.height; ++y) {
    for (int x = 0; x < labels.width; ++x) {
      const double label = sample_at(labels, x, y);
      if (label >= 0 && label <= count) pixels[label].push_back({x, y});
    }
  }
  Image table(region_table_shape(count, options));
  for (int row = 0; row < table.height(); ++row) {
    std::ranges::copy(reference_row(pixels[row + !options.background], options.intensity),
                      table.view().row<double>(row));
  }
  return table;
}

Trial measuring(const ConstView& labels, int count, const ConstView& before,
                const RegionStatsOptions& options) {
  Trial trial{{labels}, {before}, [=](const Frame& f) {
                const ConstView intensity = f.in.size() > 1 ? f.in[1] : ConstView{};
                region_stats(f.in[0], count, f.out[0], {intensity, options.background}, f.stream);
              }};
  if (!options.intensity.empty()) trial.inputs.push_back(options.intensity);
  return trial;
}

Image measure(const ConstView& labels, int count, const RegionStatsOptions& options) {
  Image before(region_table_shape(count, options));
  fill(before, -7);
  return result_of(measuring(labels, count, before, options));
}

void check_stats(const ConstView& labels, int count, const RegionStatsOptions& options) {
  SCOPED_TRACE(testing::Message() << name_of(labels.type) << " labels, intensities of "
                                  << name_of(options.intensity.type));
  EXPECT_TRUE(same_bits(measure(labels, count, options), reference_table(labels, count, options)));
}

TEST(RegionStats, EveryTypeMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(8); ++i) {
    const Size size{random.between(129, 150), random.between(30, 135)};
    const Image labels = labels_of(kPatterns[i % 4], size, kLabelTypes[i % 6], random);
    const Image intensity = intensities(size, kIntensityTypes[i % 8], i % 3 + 1, random);
    check_stats(labels, random.pick({40, 3000}), {intensity, random.one_in(2)});
  }
}

TEST(RegionStats, PatternsOfManyTilesAndStripsMatchTheReference) {
  Random random;
  for (const Pattern& pattern : kPatterns) {
    SCOPED_TRACE(pattern.name);
    const Size size{random.between(380, 400), random.between(380, 400)};
    const Image labels = labels_of(pattern, size, random.pick({u16, i32}), random);
    const Image intensity = intensities(size, random.pick(kIntensityTypes), 1, random);
    check_stats(labels, 20'000, {intensity, random.one_in(2)});
  }
  check_stats(noise({400, 400}, u16, 1, random), 65'535, {});
  check_stats(picture({3, 1}, i32, {-1, 1, 2}), 1, {});
}

TEST(RegionStats, AMillionRegionsAreMeasured) {
  const Image labels =
      paint({2048, 512}, i32, 1, [](int x, int y, int) { return y * 2048 + x + 1; });
  for (const Memory memory : {Memory::host, Memory::device}) {
    if (memory == Memory::device && !has_gpu()) continue;
    Image table(region_table_shape(1 << 20), memory);
    region_stats(clone(labels, memory), 1 << 20, table);
    const Image result = clone(table, Memory::host);
    for (int i = 0; i < 1 << 20; ++i) {
      const double x = i % 2048;
      const double y = i >> 11;
      const std::span row(result.view().row<double>(i), 8);
      ASSERT_TRUE(std::ranges::equal(row, std::array<double, 8>{1, x, y, 1, 1, x, x, y})) << i;
    }
  }
}

TEST(RegionStats, SumsOfOneHugeRegionDoNotWrap) {
  const Size size{2000, 1200};
  Image labels(size, u8);
  fill(labels, 1);
  for (const SampleType type : {u16, u32, i32}) {
    const double value = type == i32 ? range_of(type).lowest : range_of(type).highest;
    Image intensity(size, type);
    fill(intensity, value);
    EXPECT_EQ(samples_of(measure(labels, 1, {intensity})),
              (std::vector<double>{24e5, 0, 0, 2000, 1200, 0, 999.5, 599.5, 24e5 * value,
                                   24e5 * value / 24e5, value, value}));
  }
}

TEST(RegionStats, FloatSumsAreRoundedOnce) {
  const std::vector<std::array<double, 5>> cases{
      // Three samples, their sum and their maximum.
      {1e20, 1, -1e20, 1, 1e20},
      {0x1p53, 1, 0x1p-30, 0x1p53 + 2, 0x1p53},
      {0x1p53, 1, 0, 0x1p53, 0x1p53},
      {-0x1p53, -1, -0x1p-30, -0x1p53 - 2, -0x1p-30},
      {5e-324, 5e-324, 0, 1e-323, 5e-324},
      {1e308, 1e308, -1e308, 1e308, 1e308},
      {1e308, 1e308, 0, kInfinity, 1e308},
      {kInfinity, 1, 2, kInfinity, kInfinity},
      {kInfinity, -kInfinity, 2, kNan, kInfinity},
      {1, kNan, 2, kNan, kNan},
      {1, -kNan, 2, kNan, kNan},
  };
  const int count = static_cast<int>(cases.size());
  const Image labels = paint({3, count}, u8, 1, [](int, int y, int) { return y + 1; });
  Image samples({3, count}, f64);
  for (int y = 0; y < count; ++y) std::copy_n(cases[y].data(), 3, samples.view().row<double>(y));
  const Image table = measure(labels, count, {samples});
  for (int y = 0; y < count; ++y) {
    for (const auto& [column, place] :
         {std::pair{RegionColumn::sum, 3}, {RegionColumn::maximum, 4}}) {
      const double actual = sample_at(table, static_cast<int>(column), y);
      const double expected = cases[y][place];
      EXPECT_TRUE(actual == expected || (std::isnan(actual) && std::isnan(expected)))
          << "case " << y << " gave " << actual;
    }
  }
}

Trial removing(const ConstView& labels, int count, const ConstView& kept_count,
               const RemoveRegionsOptions& options) {
  return {{labels}, {labels, kept_count}, [=](const Frame& f) {
            remove_regions(f.in[0], count, f.out[0], f.out[1], options, f.stream);
          }};
}

TEST(RemoveRegions, EveryTypeMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(6); ++i) {
    const SampleType type = kLabelTypes[i % 6];
    const Size size{random.between(129, 300), random.between(129, 200)};
    const Image labels = labels_of(kPatterns[i % 4], size, type, random);
    const int count = random.pick({0, 200, 20'000, 20'000});
    const RemoveRegionsOptions options{random.between(0, 3), random.pick({3, 200}), i % 4 == 1};

    const Image table = reference_table(labels, count, {.background = true});
    std::vector<double> renumbered(count + 1);
    double kept = 0;
    for (int label = 1; label <= count; ++label) {
      const double area = sample_at(table, 0, label);
      if (area == 0 || area < options.min_area || area > options.max_area) continue;
      ++kept;
      renumbered[label] = options.keep_labels ? label : kept;
    }
    const std::vector<Image> results =
        run_everywhere(removing(labels, count, flat({1, 1}, u32, 1, 77), options));
    EXPECT_TRUE(same_bits(results[0], paint(size, type, 1, [&](int x, int y, int) {
                            const double label = sample_at(labels, x, y);
                            return label <= count ? renumbered[label] : label;
                          })));
    EXPECT_EQ(sample_at(results[1], 0, 0), kept);
  }
}

TEST(Regions, AreRobust) {
  Random random;
  const Image labels = labels_of(kPatterns[0], {140, 50}, i32, random);
  const Image intensity = intensities(labels.size(), f32, 1, random);
  expect_robust(measuring(labels, 60, flat({12, 60}, f64, 1, 0), {intensity}));
  expect_robust(removing(labels, 900, flat({1, 1}, u32, 1, 0), {3}));
}

TEST(Regions, AThresholdIsNotRounded) {
  const auto marks = [](SampleType type, double sample, double threshold) {
    const Image source = flat({1, 1}, type, 1, sample);
    const Image before = flat({1, 1}, u8, 1, 7);
    const Image mask = result_of({{source}, {before}, [&](const Frame& f) {
                                    binarize(f.in[0], f.out[0], threshold, {}, f.stream);
                                  }});
    return sample_at(mask, 0, 0) == 255;
  };
  for (const SampleType type : kIntensityTypes) {
    EXPECT_TRUE(marks(type, 100, std::nextafter(100.0, 0.0)));
    EXPECT_FALSE(marks(type, 100, std::nextafter(100.0, 200.0)));
    EXPECT_TRUE(marks(type, 0, -1e-300));
    EXPECT_TRUE(marks(type, 0, -1e300));
    EXPECT_FALSE(marks(type, 100, 1e300));
  }
}

TEST(Regions, EveryMaskMatchesItsDefinition) {
  Random random;
  for (int i = 0; i < case_count(16); ++i) {
    const Size size{random.pick({1, 2, 70, 131}), random.between(1, 9)};
    const MaskOptions options{i % 3 == 0};
    const Image before = flat(size, u8, 1, 7);
    const Image source = noise(size, kIntensityTypes[i % 8], 1, random);
    const double threshold = sample_at(source, 0, 0);
    const Image mask = result_of({{source}, {before}, [&](const Frame& f) {
                                    binarize(f.in[0], f.out[0], threshold, options, f.stream);
                                  }});
    EXPECT_TRUE(same_bits(mask, paint(size, u8, 1, [&](int x, int y, int) {
                            return 255 * ((sample_at(source, x, y) > threshold) != options.invert);
                          })));

    const Image labels = labels_of(kPatterns[3], size, kLabelTypes[i % 6], random);
    const Image edges = result_of({{labels}, {before}, [&](const Frame& f) {
                                     region_boundaries(f.in[0], f.out[0], options, f.stream);
                                   }});
    const Painter expected = [&](int x, int y, int) {
      std::set<double> around;
      for (int n = 0; n < 9; ++n) {
        around.insert(sample_at(labels, std::clamp(x + n % 3 - 1, 0, size.width - 1),
                                std::clamp(y + n / 3 - 1, 0, size.height - 1)));
      }
      return 255 * ((around.size() > 1) != options.invert);
    };
    EXPECT_TRUE(same_bits(edges, paint(size, u8, 1, expected)));
  }
}

TEST(Regions, EveryLabelGetsABrightColourOfItsOwn) {
  for (const SampleType type : kLabelTypes) {
    const Image labels = paint({256, 1}, type, 1, [](int x, int, int) { return x; });
    const Image before = flat({256, 1}, u8, 3, 7);
    const std::vector<double> samples = samples_of(result_of(
        {{labels}, {before}, [](const Frame& f) { paint_labels(f.in[0], f.out[0], f.stream); }}));
    std::set<std::array<double, 3>> colours;
    for (int x = 0; x < 256; ++x) {
      const std::array colour{samples[3 * x], samples[3 * x + 1], samples[3 * x + 2]};
      EXPECT_EQ(std::ranges::max(colour), x == 0 ? 0 : 255);
      colours.insert(colour);
    }
    EXPECT_EQ(colours.size(), 256);
  }
}

TEST(Regions, BadArgumentsAreNamed) {
  Image labels = flat({4, 3}, i32, 1, 1);
  Image table({8, 2}, f64);
  Image wide({12, 2}, f64);
  Image count({1, 1}, u32);
  Image mask({4, 3}, u8);
  EXPECT_TRUE(fails([&] { region_stats(Image({4, 3}, f32), 2, table); }, "labels has"));
  EXPECT_TRUE(fails([&] { region_stats(labels, -1, table); }, "count is -1"));
  EXPECT_TRUE(fails([&] { region_stats(labels, 3, table); }, "it must be 8x3"));
  EXPECT_TRUE(fails([&] { region_stats(labels, 2, wide, {count}); }, "intensity is 1x1"));
  EXPECT_TRUE(fails([&] { region_stats(labels, 2, wide, {Image({4, 3}, i64)}); }, "is i64"));
  EXPECT_TRUE(fails([&] { remove_regions(labels, 2, mask, count); }, "kept is"));
  EXPECT_TRUE(fails([&] { remove_regions(labels, 2, labels, count, {5, 4}); }, "min_area is 5"));
  EXPECT_TRUE(fails([&] { binarize(labels, mask, kNan); }, "threshold is NaN"));
  EXPECT_TRUE(fails([&] { paint_labels(labels, mask); }, "with 3 of u8"));
}

}  // namespace
}  // namespace pixact::test
