#include <pixact/integral.h>

#include <cmath>

#include "harness/trial.h"

namespace pixact::test {
namespace {

using enum SampleType;

/// Along each row and then down each column. Doubles hold the integer sums of these tests exactly.
Image reference(const ConstView& source, int power, SampleType type, double offset) {
  const int channels = source.channels;
  std::vector<double> above((source.width + 1) * channels, is_float(source.type) ? offset : 0);
  std::vector<double> along(channels);
  return paint({source.width + 1, source.height + 1}, type, channels, [&](int x, int y, int c) {
    const double sample = x > 0 && y > 0 ? sample_at(source, x - 1, y - 1, c) : 0;
    along[c] = x == 0 ? 0 : along[c] + (power == 2 ? sample * sample : sample);
    const double sum = (above[x * channels + c] += along[c]) + (is_float(source.type) ? 0 : offset);
    return type == i32 ? static_cast<std::int32_t>(static_cast<std::int64_t>(sum)) : sum;
  });
}

Trial trial_of(const ConstView& source, const std::vector<Image>& tables, IntegralOptions options) {
  return {{source}, {tables.begin(), tables.end()}, [options](const Frame& f) {
            if (f.out.size() == 1) return integral(f.in[0], f.out[0], options, f.stream);
            squared_integral(f.in[0], f.out[0], f.out[1], options, f.stream);
          }};
}

void check(Size size, SampleType type, int channels, Random& random) {
  const Image source = noise(size, type, channels, random);
  const IntegralOptions options{1.0 * random.between(-1, 1), 1.0 * random.between(0, 1), true};
  std::vector<Image> tables;
  testing::Message trace;
  trace << size.width << "x" << size.height << ", " << channels << " of " << name_of(type)
        << " into";
  for (int count = random.between(1, 2); count > 0; --count) {
    const SampleType table = is_float(type) ? f64 : random.pick({i32, i32, i64, f32, f64});
    tables.push_back(flat({size.width + 1, size.height + 1}, table, channels, 7));
    trace << " " << name_of(table);
  }
  SCOPED_TRACE(trace);
  const std::vector<Image> results = run_everywhere(trial_of(source, tables, options));
  for (std::size_t i = 0; i < results.size(); ++i) {
    EXPECT_TRUE(same_bits(results[i], reference(source, i + 1, tables[i].type(),
                                                i == 0 ? options.offset : options.square_offset)));
  }
}

constexpr std::array kTypes{u8, u16, i16, f32, f64, u8};

TEST(Integral, EveryTypeMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(24); ++i) {
    check({random.pick({3, 128, 260, 301}), random.between(1, 50)}, kTypes[i % 6],
          random.pick({1, 1, 3}), random);
  }
}

/// On the GPU, warps hand a column's sum on, in one way for narrow tables and another for wide.
TEST(Integral, EveryRelayOfFloatsMatchesTheReference) {
  Random random;
  check({40, 600}, f64, 1, random);
  check({700, 70}, f32, 3, random);
}

TEST(Integral, AllWidthsMatchTheReference) {
  Random random;
  for (int i = 0; i < case_count(140); ++i) {
    check({i % 70 + 1, random.between(1, 70)}, random.pick(kTypes),
          random.pick({1, 1, 2, 3, 4, 7, 19}), random);
  }
}

TEST(Integral, LongSidesMatchTheReference) {
  Random random;
  for (const SampleType type : {u8, i16, f32}) {
    for (const Size size : {Size{70'003, 2}, Size{1, 70'001}, Size{2180, 150}})
      check(size, type, 1, random);
  }
  check({500, 300}, u8, 3, random);
}

TEST(Integral, TheDefaultTypeCannotOverflow) {
  Image white({2902, 2902}, u8);  // Its sum is just past 2^31.
  fill(white, 255);
  EXPECT_EQ(integral_shape(white.view().region({0, 0, 2902, 2901})).type, i32);
  Image sums(integral_shape(white));
  ASSERT_EQ(sums.type(), i64);
  integral(white, sums);
  std::int64_t wrong = 0;
  for (std::int64_t y = 0; y <= 2902; ++y) {
    const std::int64_t* row = sums.view().row<std::int64_t>(y);
    for (int x = 0; x <= 2902; ++x) wrong += row[x] != 255 * y * x ? 1 : 0;
  }
  EXPECT_EQ(wrong, 0);
  const View narrow{sums.view().data, 2903, 2903, sums.view().stride, i32};
  EXPECT_TRUE(fails([&] { integral(white, narrow); },
                    "sums is of i32, which a 2902x2902 image of u8 could overflow"));
}

TEST(Integral, AnEmptyImageHasARowOfZeros) {
  Image sums = flat({4, 1}, i32, 1, 7);
  integral(Image({3, 0}, u8), sums);
  EXPECT_TRUE(same_bits(sums, flat({4, 1}, i32, 1, 0)));
}

TEST(Integral, SurvivesTheSlowTrials) {
  Random random;
  for (const SampleType type : {u8, f64}) {
    const Image source = noise({200, 70}, type, 1, random);
    std::vector<Image> tables(2);
    for (Image& table : tables) table = flat({201, 71}, type == u8 ? f32 : f64, 1, 7);
    expect_robust(trial_of(source, tables, {}));
  }
}

double deviation_in(const ConstView& source, Rect window, int c) {
  long double sum = 0;
  long double spread = 0;
  const int count = window.width * window.height;
  const auto sample = [&](int i) {
    return sample_at(source, window.x + i % window.width, window.y + i / window.width, c);
  };
  for (int i = 0; i < count; ++i) sum += sample(i);
  for (int i = 0; i < count; ++i) spread += (sample(i) - sum / count) * (sample(i) - sum / count);
  return static_cast<double>(std::sqrt(spread / count));
}

TEST(RectDeviation, EveryTypeMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(24); ++i) {
    const Size window{random.between(1, 9), random.between(1, 6)};
    const Size size{window.width + random.pick({0, 30, 400}), window.height + random.between(0, 9)};
    const Image source = noise(size, random.pick({u8, i8}), random.pick({1, 3}), random);
    // The tables of i32 wrap around.
    const SampleType type = std::array{i32, i64, f32, f64}[i % 4];
    const Image sums = reference(source, 1, type, type == i32 ? 2147483000 : 0);
    const Image squares = reference(source, 2, std::array{i32, i64, f64}[i % 3], 2147483000);
    Shape shape = rect_deviation_shape(sums, window);
    shape.type = random.pick({f32, f64, i32});
    const Image before = flat(shape.size, shape.type, shape.channels, 7);
    const Image result =
        result_of({{sums, squares}, {before}, [&](const Frame& f) {
                     rect_deviation(f.in[0], f.in[1], f.out[0], window, {4}, f.stream);
                   }});
    const Image wanted = paint(shape.size, f64, shape.channels, [&](int x, int y, int c) {
      return 4 * deviation_in(source, {x, y, window.width, window.height}, c);
    });
    const std::vector<double> got = samples_of(result);
    const std::vector<double> exact = samples_of(wanted);
    double worst = 0;
    for (std::size_t j = 0; j < got.size(); ++j)
      worst = std::max(std::abs(got[j] - exact[j]), worst);
    EXPECT_LE(worst, shape.type == i32   ? 0.5 + 1e-12
                     : shape.type == f32 ? 0x1p-16
                                         : 1e-12)
        << "case " << i;
  }
}

TEST(Integral, RefusesBadArguments) {
  const Image source = flat({4, 3}, u8, 1, 1);
  Image sums = flat({5, 4}, i32, 1, 7);
  Image small = flat({4, 3}, f32, 1, 7);
  EXPECT_TRUE(fails([&] { integral(source, small); },
                    "sums is 4x3 with 1 channel(s); for this source it must be 5x4"));
  EXPECT_TRUE(fails([&] { integral(small, sums); }, "float samples need a table of f64"));
  EXPECT_TRUE(fails([&] { integral(source, sums, {.offset = 0.5}); }, "must be a whole number"));
  EXPECT_TRUE(fails([&] { integral(source, sums, {.offset = 2147483000}); }, "could overflow"));
  EXPECT_TRUE(fails([&] { integral(flat({4, 3}, f16, 1, 1), sums); }, "source has f16",
                    ErrorCode::unsupported));
  EXPECT_TRUE(fails([&] { squared_integral(source, sums, sums); }, "squares overlaps sums"));
  EXPECT_TRUE(fails([&] { rect_deviation(sums, sums, small, {0, 1}); }, "window is 0x1"));
  EXPECT_TRUE(
      fails([&] { rect_deviation(sums, sums, small, {2, 2}); }, "for this window it must be 3x2"));
  EXPECT_TRUE(same_bits(sums, flat({5, 4}, i32, 1, 7)));
}

}  // namespace
}  // namespace pixact::test
