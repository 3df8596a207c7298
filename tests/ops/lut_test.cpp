#include <pixact/lut.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/trial.h"

namespace pixact::test {
namespace {

using enum SampleType;
using enum CurveInterpolation;

constexpr std::array kIndexTypes{u8, i8, u16, i16};

int entries_of(SampleType type) { return 1 << 8 * sample_bytes(type); }

Image all_values(SampleType type) {
  return paint({256, entries_of(type) / 256}, type, 1,
               [&](int x, int y, int) { return range_of(type).lowest + 256 * y + x; });
}

Image reference(const ConstView& source, const ConstView& table, int bits = 0) {
  const int mask = (bits == 0 ? entries_of(source.type) : 1 << bits) - 1;
  return paint(source.size(), table.type, std::max(source.channels, table.channels),
               [&](int x, int y, int c) {
                 const auto index = static_cast<int>(sample_at(source, x, y, c % source.channels));
                 return sample_at(table, index & mask, 0, c % table.channels);
               });
}

Image looked_up(const ConstView& source, const ConstView& table, int bits = 0) {
  Image before(source.size(), table.type, std::max(source.channels, table.channels));
  fill(before, 77);
  return result_of({{source, table}, {before}, [=](const Frame& f) {
                      lut(f.in[0], f.in[1], f.out[0], {bits}, f.stream);
                    }});
}

void check_random_case(Size size, Random& random) {
  const int channels = random.pick({1, 2, 3, 3, 4, 4, 40});
  const bool is_palette = random.one_in(3);
  const SampleType type = random.pick(kIndexTypes);
  const int bits = sample_bytes(type) == 2 ? random.between(1, 11) : random.pick({0, 0, 0, 5});
  const Image source =
      noise(size, type, is_palette ? 1 : std::min(channels, size.width < 99 ? 40 : 4), random);
  const Image table = noise(
      {(bits == 0 ? 256 : 1 << bits) + random.between(0, 1), 1},
      random.one_in(2) ? u8 : random.pick(kAllTypes),
      is_palette ? std::min(channels, 5) : random.pick({1, source.channels(), source.channels()}),
      random);
  EXPECT_TRUE(same_bits(looked_up(source, table, bits), reference(source, table, bits)))
      << size.width << "x" << size.height << ", " << source.channels() << " of " << name_of(type)
      << " to " << table.channels() << " of " << name_of(table.type()) << ", bits " << bits;
}

TEST(Lut, EveryWidthMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(210); ++i)
    check_random_case({i % 140 + 1, random.between(1, 5)}, random);
}

TEST(Lut, LargeImagesMatchTheReference) {
  Random random;
  for (const Size size : {Size{70'001, 2}, Size{1, 70'001}, Size{513, 255}}) {
    for (int i = 0; i < 2; ++i) check_random_case(size, random);
  }
  const Image source = noise({2001, 1203}, u16, 1, random);  // Enough to stage the table on a GPU.
  const Image table = noise({65536, 1}, u16, 1, random);
  EXPECT_TRUE(same_bits(looked_up(source, table), reference(source, table)));
}

TEST(Lut, AllIndicesReachAllTypesSinglyAndChained) {
  Random random;
  for (const SampleType type : kIndexTypes) {
    const Image indices = all_values(type);
    const Image first = noise({entries_of(type), 1}, sample_bytes(type) == 1 ? i16 : i8, 1, random);
    const Image between = looked_up(indices, first);
    for (const SampleType entry : kAllTypes) {
      const Image table = noise({65536, 1}, entry, 1, random);
      EXPECT_TRUE(same_bits(looked_up(indices, table), reference(indices, table)));
      EXPECT_TRUE(
          same_bits(looked_up(between, table), reference(reference(indices, first), table)));
    }
  }
}

TEST(Lut, EveryChannelMayHaveItsOwnTableOrNone) {
  Random random;
  for (int i = 0; i < 24; ++i) {
    const SampleType type = i % 2 == 0 ? u8 : u16;
    const int channels = 2 + i / 2 % 3;
    const Image source = noise({random.between(60, 140), 3}, type, channels, random);
    const Image before = noise(source.size(), type, channels, random);
    std::vector<Image> tables(random.between(channels - 1, channels));
    Trial trial{{source}, {before}, [](const Frame& f) {
                  lut_channels(f.in[0], std::span(f.in).subspan(1), f.out[0], {8}, f.stream);
                }};
    for (Image& table : tables) trial.inputs.push_back(table = noise({256, 1}, type, 1, random));
    EXPECT_TRUE(same_bits(
        result_of(trial), paint(source.size(), type, channels, [&](int x, int y, int c) {
          if (c >= std::ssize(tables)) return sample_at(before, x, y, c);
          return sample_at(tables[c], static_cast<int>(sample_at(source, x, y, c)) % 256, 0);
        })));
  }
}

TEST(Lut, EveryAlphaIsKeptInPlaceAndApart) {
  Random random;
  for (const SampleType type : {u8, u16}) {
    const Image source = noise({random.between(60, 140), 3}, type, 4, random);
    const Image table = noise({128, 1}, type, 1, random);
    for (const bool in_place : {false, true}) {
      const Image before =
          in_place ? clone(source, Memory::host) : noise(source.size(), type, 4, random);
      const Image result = result_of({{source, table}, {before}, [=](const Frame& f) {
                                        const ConstView tables[]{f.in[1], f.in[1], f.in[1]};
                                        lut_channels(in_place ? ConstView(f.out[0]) : f.in[0],
                                                     tables, f.out[0], {7}, f.stream);
                                      }});
      EXPECT_TRUE(same_bits(result, paint(source.size(), type, 4, [&](int x, int y, int c) {
                              if (c == 3) return sample_at(before, x, y, c);
                              return sample_at(
                                  table, static_cast<int>(sample_at(source, x, y, c)) % 128, 0);
                            })));
    }
  }
}

/// The spline in its textbook form, with the second derivatives found by iteration.
double curve_at(double x, const std::vector<double>& levels, std::span<const double> values,
                const CurveOptions& options) {
  const std::size_t last = levels.size() - 1;
  if (x < levels[0]) return options.keep_outside ? x : values[0];
  if (x >= levels[last]) return options.keep_outside ? x : values[last];
  const std::size_t k = std::ranges::upper_bound(levels, x) - levels.begin() - 1;
  if (options.interpolation == step) return values[k];
  long double h[3];
  long double slopes[3];
  for (std::size_t i = 0; i < 3; ++i) {
    const std::size_t from = k + i >= 1 && k + i <= last ? k + i - 1 : k;
    h[i] = levels[from + 1] - levels[from];
    slopes[i] = (static_cast<long double>(values[from + 1]) - values[from]) / h[i];
  }
  long double start = 0;
  long double end = 0;
  for (int round = 0; options.interpolation == cubic && round < 40; ++round) {
    start = (6 * (slopes[1] - slopes[0]) - h[1] * end) / (2 * (h[0] + h[1]));
    end = (6 * (slopes[2] - slopes[1]) - h[1] * start) / (2 * (h[1] + h[2]));
  }
  const long double b = (x - levels[k]) / h[1];
  const long double a = 1 - b;
  return static_cast<double>(a * values[k] + b * values[k + 1] +
                             ((a * a * a - a) * start + (b * b * b - b) * end) * h[1] * h[1] / 6);
}

Image curved(const ConstView& source, SampleType type, const Values& levels, const Values& values,
             const CurveOptions& options = {}) {
  return result_of(
      {{source}, {flat(source.size(), type, source.channels, 77)}, [&](const Frame& f) {
         curve(f.in[0], f.out[0], levels, values, options, f.stream);
       }});
}

TEST(Curve, EveryKindIsWithinRoundingOfTheReference) {
  Random random;
  for (int i = 0; i < case_count(45); ++i) {
    const SampleType type = random.pick({u8, u8, i8, u8, i8, f32, f32, u16, i16});
    const SampleType result_type =
        type == f32 || random.one_in(2) ? type : random.pick({u8, i16, u32, i32, f32, f64});
    const Image source = noise({random.between(1, 70), 4}, type,
                               random.pick({1, 1, 3, sample_bytes(type) == 2 ? 2 : 5}), random);
    const auto [lowest, highest] = range_of(type);
    const Range range = range_of(result_type);
    std::vector<double> levels(random.pick({2, 3, 4, 9}));
    for (std::size_t k = 0; k < levels.size(); ++k) {
      levels[k] =
          std::floor(lowest + (k + random.real(0, 0.9)) * (highest - lowest) / levels.size());
    }
    std::vector<double> values(levels.size() * random.pick({1, source.channels()}));
    for (double& value : values) value = random.real(range.lowest - 30, range.highest + 30);
    const CurveOptions options{CurveInterpolation{i % 3}, random.one_in(2)};
    const std::vector<double> from = samples_of(source);
    const std::vector<double> to =
        samples_of(curved(source, result_type, Values(levels), Values(values), options));
    for (std::size_t s = 0; s < from.size(); ++s) {
      const auto own =
          std::span(values).subspan(s % source.channels() * levels.size() % values.size());
      const double exact = curve_at(from[s], levels, own, options);
      if (is_float(result_type)) {
        ASSERT_NEAR(to[s], exact, 1e-10 + std::abs(exact) * (result_type == f32 ? 0x1p-24 : 0))
            << "case " << i;
      } else {
        ASSERT_EQ(to[s], std::nearbyint(std::clamp(exact, range.lowest, range.highest)))
            << "case " << i;
      }
    }
  }
}

TEST(Curve, EveryWayToHoldManyLevels) {
  Random random;
  for (const int count : {257, 258, 2000, 6000}) {
    std::vector<double> levels(count);
    std::iota(levels.begin(), levels.end(), -count / 2);
    std::vector<double> values = samples_of(noise({count, 1}, i8, 1, random));
    for (const SampleType type : {i8, f32}) {
      const Image source = noise({50, 3}, type, 1, random);
      EXPECT_TRUE(same_bits(curved(source, type, Values(levels), Values(values), {step}),
                            paint(source.size(), type, 1, [&](int x, int y, int) {
                              return curve_at(sample_at(source, x, y), levels, values, {step});
                            })));
    }
  }
}

TEST(Curve, TiesJumpsAndSpecialValues) {
  const Image ramp = picture({7, 1}, u8, {0, 1, 2, 3, 4, 5, 6});
  EXPECT_EQ(samples_of(curved(ramp, u8, {0, 6}, {0, 3})),
            (std::vector<double>{0, 0, 1, 2, 2, 2, 3}));
  EXPECT_EQ(samples_of(curved(ramp, f16, {0, 3, 3, 6}, {0, 3, 9, 6}, {cubic})),
            (std::vector<double>{0, 1, 2, 9, 8, 7, 6}));
  EXPECT_EQ(samples_of(curved(ramp, u8, {0, 1, 5, 6}, {0, 255, 255, 0}, {cubic})),
            (std::vector<double>{0, 255, 255, 255, 255, 255, 0}));
  EXPECT_EQ(curved(ramp, i64, {0, 6}, {-1e30, 1e30}).view().row<std::int64_t>(0)[6], INT64_MAX);
  const Image odd = picture({3, 1}, f32, {std::nan(""), HUGE_VAL, -HUGE_VAL});
  EXPECT_TRUE(
      same_bits(curved(odd, f32, {0, 1}, {2, 3}), picture({3, 1}, f32, {std::nan(""), 3, 2})));
}

TEST(Lut, SurvivesTheSlowTrials) {
  Random random;
  const Image source = noise({300, 200}, u8, 3, random);
  expect_robust({{source, noise({256, 1}, u8, 3, random)}, {source}, [](const Frame& f) {
                   lut(f.in[0], f.in[1], f.out[0], {}, f.stream);
                 }});
  for (const SampleType type : {u8, f32}) {
    const Image image = noise({300, 20}, type, 1, random);
    expect_robust({{image}, {image}, [](const Frame& f) {
                     curve(f.in[0], f.out[0], {0, 70, 99, 255}, {3.3, 200, 100.1, 9}, {cubic},
                           f.stream);
                   }});
  }
}

TEST(Lut, BadArgumentsAreNamed) {
  const Image source = flat({4, 3}, u8, 3, 0);
  Image out = flat({4, 3}, u8, 3, 9);
  const auto refuses = [&](const ConstView& table, int bits, std::string_view words) {
    return fails([&] { lut(source, table, out, {bits}); }, words);
  };
  EXPECT_TRUE(
      refuses(flat({255, 1}, u8, 1, 0), 0, "table has 255 entries, but 8-bit indices need 256"));
  EXPECT_TRUE(refuses(flat({256, 2}, u8, 1, 0), 0, "table has 2 rows"));
  EXPECT_TRUE(refuses(flat({256, 1}, u8, 2, 0), 0, "table has 2 channels"));
  EXPECT_TRUE(refuses(flat({256, 1}, f32, 1, 0), 0, "table holds f32"));
  EXPECT_TRUE(refuses(flat({512, 1}, u8, 1, 0), 9, "bits is 9"));
  EXPECT_TRUE(
      fails([&] { lut(flat({4, 3}, i16, 3, 0), flat({256, 1}, u8, 1, 0), out); }, "need 65536"));
  EXPECT_TRUE(fails([&] { lut(flat({4, 3}, f32, 3, 0), flat({256, 1}, u8, 1, 0), out); }, "f32",
                    ErrorCode::unsupported));
  EXPECT_TRUE(fails([&] { curve(source, out, 1, 1); }, "levels has 1"));
  EXPECT_TRUE(fails([&] { curve(source, out, {2, 1}, {1, 2}); }, "levels must rise"));
  EXPECT_TRUE(fails([&] { curve(source, out, {1, 2}, {1, 2, 3}); }, "values has 3"));
  EXPECT_TRUE(fails([&] { curve(source, out, {1, 2}, {1, HUGE_VAL}); }, "values holds inf"));
  EXPECT_TRUE(same_bits(out, flat({4, 3}, u8, 3, 9)));
}

}  // namespace
}  // namespace pixact::test
