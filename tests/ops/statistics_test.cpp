#include <cmath>
#include <limits>
#include <thread>

#include "ops/subjects.h"

namespace pixact::test {
namespace {

using enum SampleType;
using Options = const StatisticOptions&;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A sum with what each addition lost, which is as good as exact here.
struct Total {
  long double sum = 0;
  long double lost = 0;
  long double magnitudes = 0;

  void add(long double term) {
    const long double next = sum + term;
    lost += std::abs(sum) > std::abs(term) ? sum - next + term : term - next + sum;
    sum = next;
    magnitudes += std::abs(term);
  }
  [[nodiscard]] long double value() const { return sum + lost; }
};

struct Reference {
  Total values, squares, products, gaps, squared_gaps, seconds, squared_seconds, spread;
  long double largest = 0, largest_gap = 0, largest_second = 0;
  double count = 0, in_range = 0;
  double extremes[2]{kInfinity, -kInfinity};
  Point places[2]{{-1, -1}, {-1, -1}};

  Reference(const Subjects& images, int number, Range range) {
    images.for_each_sample(number, [&](int x, int y, int c) {
      const long double a = sample_at(images.first, x, y, c);
      const long double b = sample_at(images.second, x, y, c);
      values.add(a), squares.add(a * a), products.add(a * b);
      gaps.add(std::abs(a - b)), squared_gaps.add((a - b) * (a - b));
      seconds.add(std::abs(b)), squared_seconds.add(b * b);
      largest = std::max(largest, std::abs(a));
      largest_gap = std::max(largest_gap, std::abs(a - b));
      largest_second = std::max(largest_second, std::abs(b));
      ++count;
      in_range += a >= range.lowest && a <= range.highest ? 1 : 0;
      if (a < extremes[0]) extremes[0] = a, places[0] = {x, y};
      if (a > extremes[1]) extremes[1] = a, places[1] = {x, y};
    });
    images.for_each_sample(number, [&](int x, int y, int c) {
      const long double offset = sample_at(images.first, x, y, c) - values.value() / count;
      spread.add(offset * offset);
    });
  }
};

/// Within `roundings` of a double the size of `scale`, or else of the expected number.
void expect_close(double actual, long double expected, double roundings, long double scale = 0) {
  if (!std::isfinite(expected)) {
    EXPECT_TRUE(std::isnan(expected) ? std::isnan(actual) : actual == expected) << actual;
    return;
  }
  EXPECT_LE(std::abs(actual - expected), roundings * 0x1p-53 * std::max(scale, std::abs(expected)))
      << actual << " should be " << expected;
}

void all_sums(const Frame& f, Options options, Range range) {
  sum(f.in[0], f.out[0], options, f.stream);
  dot(f.in[0], f.in[1], f.out[1], options, f.stream);
  count_in_range(f.in[0], f.out[2], range.lowest, range.highest, options, f.stream);
  mean(f.in[0], f.out[3], options, f.stream);
  mean_deviation(f.in[0], f.out[4], f.out[5], options, f.stream);
  mse(f.in[0], f.in[1], f.out[6], options, f.stream);
  psnr(f.in[0], f.in[1], f.out[7], {options.mask, options.per_channel, 300}, f.stream);
  for (const NormKind kind : {NormKind::l1, NormKind::l2, NormKind::inf}) {
    const View* out = &f.out[8 + 3 * static_cast<int>(kind)];
    norm(f.in[0], out[0], kind, options, f.stream);
    norm_diff(f.in[0], f.in[1], out[1], kind, options, f.stream);
    norm_relative(f.in[0], f.in[1], out[2], kind, options, f.stream);
  }
}

void all_extremes(const Frame& f, Options options) {
  locate_min_max(f.in[0], f.out[0], f.out[1], f.out[2], f.out[3], f.out[4], f.out[5], options,
                 f.stream);
  min_max(f.in[0], f.out[6], f.out[7], options, f.stream);
}

std::vector<SampleType> extremes_types(SampleType type) {
  return {type, i32, i32, type, i32, i32, type, type};
}

void check_sums(const std::vector<Image>& results, int number, const Reference& wanted,
                bool floats) {
  const auto got = [&](int i) { return sample_at(results[i], 0, 0, number); };
  // Pairwise summation rounds once at each level. Integers round only at the end.
  const double depth = floats ? std::ceil(std::log2(wanted.count + 1)) + 2 : 1.01;
  expect_close(got(0), wanted.values.value(), depth, floats ? wanted.values.magnitudes : 0);
  expect_close(got(1), wanted.products.value(), depth, floats ? wanted.products.magnitudes : 0);
  EXPECT_EQ(got(2), wanted.in_range);
  for (const int i : {3, 4}) {
    expect_close(got(i), wanted.values.value() / wanted.count, depth + 1,
                 wanted.values.magnitudes / wanted.count);
  }
  expect_close(got(5), std::sqrt(wanted.spread.value() / wanted.count), floats ? 65 * depth : 6);
  const long double error = wanted.squared_gaps.value() / wanted.count;
  expect_close(got(6), error, depth + 2);
  expect_close(got(7), 10 * std::log10(300 * 300 / error), depth + 8, 10);
  const long double norms[3][3]{
      {wanted.values.magnitudes, wanted.gaps.value(), wanted.seconds.value()},
      {std::sqrt(wanted.squares.value()), std::sqrt(wanted.squared_gaps.value()),
       std::sqrt(wanted.squared_seconds.value())},
      {wanted.largest, wanted.largest_gap, wanted.largest_second}};
  for (int kind = 0; kind < 3; ++kind) {
    const auto [own, gap, second] = norms[kind];
    expect_close(got(8 + 3 * kind), own, depth + 1);
    expect_close(got(9 + 3 * kind), gap, depth + 1);
    expect_close(got(10 + 3 * kind), gap == 0 ? 0 : gap / second, 2 * depth + 3);
  }
}

void check_extremes(const std::vector<Image>& results, int number, const Reference& wanted,
                    bool floats) {
  const auto got = [&](int i) { return sample_at(results[i], 0, 0, number); };
  for (int side = 0; side < 2; ++side) {
    const double value = wanted.count > 0 ? wanted.extremes[side] : floats ? kNan : 0;
    expect_close(got(3 * side), value, 0);
    expect_close(got(6 + side), value, 0);
    EXPECT_EQ(got(3 * side + 1), wanted.places[side].x);
    EXPECT_EQ(got(3 * side + 2), wanted.places[side].y);
  }
}

void check(const Subjects& images) {
  SCOPED_TRACE(images.describe());
  const SampleType type = images.first.type();
  const double probe = sample_at(images.first, 0, 0);
  const Range range{std::min(probe, 10.5), std::max(probe, 90.0)};
  const bool summable = type != u64 && type != i64;
  std::vector<Image> sums;
  if (summable) {
    sums = images.run(std::vector(17, f64),
                      [&](const Frame& f, Options options) { all_sums(f, options, range); });
  }
  const std::vector<Image> extremes = images.run(extremes_types(type), all_extremes);
  for (int number = 0; number < images.numbers(); ++number) {
    const Reference wanted(images, number, range);
    if (summable) check_sums(sums, number, wanted, is_float(type));
    check_extremes(extremes, number, wanted, is_float(type));
  }
}

TEST(Statistics, EveryTypeMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(22); ++i) {
    const Size size{random.pick({5, 67, 128, 251}), random.between(1, 40)};
    check(Subjects(size, kAllTypes[i % kAllTypes.size()], i % 5 + 1, random));
  }
}

/// The GPU's threads walk down tall images and along wide ones.
TEST(Statistics, EveryDirectionMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(12); ++i) {
    const Size size = i % 2 == 0 ? Size{random.between(2000, 2100), random.between(1, 3)}
                                 : Size{random.between(1, 12), random.between(600, 700)};
    check(Subjects(size, std::array{u8, i16, f32}[i % 3], i / 3 % 4 + 1, random));
  }
}

/// Long enough for each of the GPU's threads to take several batches, with many ties among them.
TEST(Statistics, TheFirstOfTiedExtremesCountsInALargeImage) {
  Random random;
  for (const SampleType type : {u8, i16, f16, f32, f64}) {
    const Size size{12'288 / sample_bytes(type) + 3, 900};
    const Point first[]{{random.between(9, 999), random.between(300, 800)},
                        {random.between(1000, 1500), random.between(300, 800)}};
    Subjects images(Image(size, type), Image(size, type));
    fill(images.first, 5), fill(images.second, 0);
    for (int side = 0; side < 2; ++side) {
      fill(images.first.view().region({first[side].x, first[side].y, 1, 100}), 2 + 7 * side);
      fill(images.first.view().region({side, 899, 1, 1}), 2 + 7 * side);
    }
    const auto results = images.run(extremes_types(type), all_extremes);
    const std::array wanted{2, first[0].x, first[0].y, 9, first[1].x, first[1].y, 2, 9};
    for (int i = 0; i < 8; ++i) EXPECT_EQ(sample_at(results[i], 0, 0), wanted[i]) << name_of(type);
  }
}

TEST(Statistics, AllWidthsMatchTheReference) {
  Random random;
  for (int i = 0; i < case_count(140); ++i) {
    const SampleType type =
        random.one_in(2) ? random.pick({u8, i8, u16, i16}) : random.pick(kSummableTypes);
    check(Subjects({i % 70 + 1, random.between(1, 70)}, type, random.pick({1, 1, 2, 3, 3, 4, 9}),
                   random));
  }
}

TEST(Statistics, LargeImagesMatchTheReference) {
  Random random;
  check(Subjects({100'003, 2}, u8, 3, random));
  check(Subjects({1, 70'001}, i16, 1, random));
  check(Subjects({1025, 131}, f32, 3, random));
  check(Subjects({640, 200}, f64, 1, random));
}

/// Large enough for each block to take several tiles.
TEST(Statistics, ManyTilesOfFloatsKeepTheirTree) {
  Random random;
  Subjects images(noise({2900, 1500}, f32, 1, random), Image({2900, 1500}, f32));
  fill(images.second, 0.1);
  Total wanted;
  for (const double sample : samples_of(images.first))
    wanted.add(static_cast<long double>(sample) * 0.1F);
  const double got = images.single(
      [](const Frame& f, Options o) { dot(f.in[0], f.in[1], f.out[0], o, f.stream); });
  expect_close(got, wanted.value(), 23, wanted.magnitudes);
}

TEST(Statistics, AChannelEqualsThatChannelAlone) {
  Random random;
  Subjects images({211, 57}, f64, 6, random);
  images.per_channel = true;
  const auto moments = [](const Frame& f, Options o) {
    mean_deviation(f.in[0], f.out[0], f.out[1], o, f.stream);
  };
  const std::vector<Image> together = images.run({f64, f64}, moments);
  for (int c = 0; c < 6; ++c) {
    const auto channel = [&](int x, int y, int) { return sample_at(images.first, x, y, c); };
    Subjects alone(paint({211, 57}, f64, 1, channel), paint({211, 57}, f64, 1, channel));
    alone.mask = clone(images.mask, Memory::host);
    alone.masked = images.masked;
    const std::vector<Image> apart = alone.run({f64, f64}, moments);
    for (int i = 0; i < 2; ++i)
      EXPECT_EQ(sample_at(apart[i], 0, 0), sample_at(together[i], 0, 0, c));
  }
}

TEST(Statistics, SumsDoNotWrap) {
  const Subjects white_and_black(flat({100, 100}, u8, 4, 255), flat({100, 100}, u8, 4, 0));
  EXPECT_EQ(white_and_black.single([](const Frame& f, Options o) {
    norm_diff(f.in[0], f.in[1], f.out[0], NormKind::l2, o, f.stream);
  }),
            51000);

  // The total is odd and past 2^53, so no double holds it.
  const Size size{1501, 1501};
  Subjects largest(Image(size, u32), Image(size, u32));
  fill(largest.first, 4294967295.0), fill(largest.second, 4294967295.0);
  const auto results = largest.run({i64, f64}, [](const Frame& f, Options o) {
    sum(f.in[0], f.out[0], o, f.stream);
    dot(f.in[0], f.in[1], f.out[1], o, f.stream);
  });
  EXPECT_EQ(*results[0].view().row<std::int64_t>(0), std::int64_t{4294967295} * 1501 * 1501);
  EXPECT_EQ(sample_at(results[1], 0, 0),
            static_cast<double>(__extension__ __int128{4294967295} * 4294967295 * 1501 * 1501));
}

TEST(Statistics, MoreThanFourBillionSamplesAddUpOnTheGpu) {
  PIXACT_NEEDS_GPU();
  constexpr int kSide = 66'001;
  if (gpu_info().memory_bytes < std::size_t{12} << 30) GTEST_SKIP() << "the GPU is too small";
  Image image({kSide, kSide}, u8, 1, Memory::device);
  fill(image, 255);
  Image product({1, 1}, i64, 1, Memory::device);
  // Two columns that are aligned differently, so that the kernel cannot read words.
  for (const int shift : {0, 1}) {
    dot(image.view().region({0, 0, kSide - shift, kSide}),
        image.view().region({shift, 0, kSide - shift, kSide}), product);
    EXPECT_EQ(sample_at(clone(product, Memory::host), 0, 0), 255.0 * 255 * kSide * (kSide - shift));
  }
}

TEST(Statistics, ASmallDeviationSurvivesALargeMean) {
  for (const auto& [type, base] : {std::pair{f32, 1e7}, {f64, 1e15}, {i32, 2e9}, {f16, 2000.0}}) {
    const auto image = [&] {
      return paint({300, 10}, type, 2, [&](int x, int, int c) { return (1 - c) * base + x % 2; });
    };
    Subjects images(image(), image());
    images.per_channel = true;
    const auto results = images.run({f64, f64}, [](const Frame& f, Options o) {
      mean_deviation(f.in[0], f.out[0], f.out[1], o, f.stream);
    });
    EXPECT_EQ(samples_of(results[1]), (std::vector{0.5, 0.5})) << name_of(type);
  }
}

TEST(Statistics, ANanSpoilsTheResultUnlessItIsMasked) {
  for (const double nan : {kNan, -kNan}) {
    Subjects images(picture({4, 1}, f32, {1, nan, -0.0, 0}), flat({4, 1}, f32, 1, 1));
    const auto sums = images.run(std::vector(17, f64),
                                 [](const Frame& f, Options o) { all_sums(f, o, {0, kInfinity}); });
    for (int i = 0; i < 17; ++i) expect_close(sample_at(sums[i], 0, 0), i == 2 ? 3 : kNan, 0);
    auto extremes = images.run(extremes_types(f32), all_extremes);
    for (int i = 0; i < 8; ++i)
      expect_close(sample_at(extremes[i], 0, 0),
                   std::array{kNan, 1., 0., kNan, 1., 0., kNan, kNan}[i], 0);

    images.mask = picture({4, 1}, u8, {0, 0, 1, 1});
    images.masked = true;
    EXPECT_EQ(images.single([](const Frame& f, Options o) {
      norm_diff(f.in[0], f.in[1], f.out[0], NormKind::l1, o, f.stream);
    }),
              2);
    extremes = images.run(extremes_types(f32), all_extremes);
    EXPECT_TRUE(same_bits(extremes[0], picture({1, 1}, f32, {-0.0})));
    EXPECT_EQ(sample_at(extremes[4], 0, 0), 3);
  }
}

TEST(Statistics, NoSamplesGiveZerosAndNans) {
  Random random;
  for (const SampleType type : {u8, f32}) {
    Subjects images({40, 9}, type, 2, random);
    fill(images.mask, 0);
    images.masked = true;
    check(images);
    for (const Memory memory : {Memory::host, has_gpu() ? Memory::device : Memory::host}) {
      Image total = clone(flat({1, 1}, f64, 1, 7), memory);
      sum(Image({0, 5}, type, 1, memory), total);
      EXPECT_EQ(sample_at(clone(total, Memory::host), 0, 0), 0);
    }
  }
}

TEST(Statistics, TheConventionsPickChannelsCornersAndNumbers) {
  Random random;
  for (const SampleType type : {u8, i16, f32}) {
    const auto image = [&] {
      return paint({3000, 9}, type, 3, [&](int x, int y, int c) {
        if (c == 1 && x == 2500 - 300 * y && y > 1) return 1.0;
        return x == 0 && type == f32 ? (y % 2 == 0 ? kNan : -kNan) : 5.0 + c;
      });
    };
    Subjects images(image(), image());
    const auto results = images.run(extremes_types(type), [](const Frame& f, Options) {
      all_extremes(f, {.per_channel = true,
                       .conventions = {.first_channel = 1,
                                       .channel_count = 1,
                                       .corner_of_ties = true,
                                       .extremes_skip_nan = true}});
    });
    for (int i = 0; i < 6; ++i)
      EXPECT_EQ(sample_at(results[i], 0, 0), (std::array{1, 100, 2, 6, type == f32 ? 1 : 0, 0}[i]));
  }
}

TEST(Statistics, SurviveTheSlowTrials) {
  Random random;
  for (const SampleType type : {u8, f32}) {
    const Subjects images({150, 60}, type, 3, random);
    std::vector<Image> results;
    expect_robust(images.trial(
        std::vector(17, f64), [](const Frame& f, Options o) { all_sums(f, o, {0.1, 99}); },
        results));
  }
}

/// Each stream has a counter of its own, and this one handle stands for a stream in each thread.
TEST(Statistics, ThreadsMayShareTheHandleOfTheirOwnStreams) {
  PIXACT_NEEDS_GPU();
  const Stream per_thread(reinterpret_cast<CUstream_st*>(2));  // NOLINT(performance-no-int-to-ptr)
  constexpr int kCalls = 200;
  std::array<std::jthread, 4> threads;
  for (int value = 0; std::jthread& thread : threads) {
    thread = std::jthread([per_thread, level = ++value] {
      Image image({1000, 300}, u8, 1, Memory::device);
      Image totals({kCalls, 1}, i64, 1, Memory::device);
      fill(image, level, {}, per_thread);
      for (int i = 0; i < kCalls; ++i)
        sum(image, totals.view().region({i, 0, 1, 1}), {}, per_thread);
      EXPECT_EQ(samples_of(clone(totals, Memory::host, kCurrentGpu, per_thread)),
                std::vector(kCalls, 300'000.0 * level));
    });
  }
}

TEST(Statistics, RefuseBadArguments) {
  const Image image = flat({4, 4}, u8, 3, 1);
  Image one = flat({1, 1}, f64, 1, 7);
  Image byte = flat({1, 1}, u8, 1, 7);
  EXPECT_TRUE(fails([&] { sum(image, one, {.per_channel = true}); },
                    "total is 1x1 with 1 channel(s); it must be 1x1 with 3"));
  EXPECT_TRUE(fails([&] { sum(image, byte); }, "total is of u8, which cannot hold"));
  EXPECT_TRUE(fails([&] { mean(image, byte); }, "average is of u8; it must be of f64"));
  EXPECT_TRUE(
      fails([&] { mean(flat({4, 4}, i64, 1, 1), one); }, "source has i64", ErrorCode::unsupported));
  EXPECT_TRUE(
      fails([&] { mean(image, one, {flat({4, 5}, u8, 1, 1)}); }, "mask is 4x5, but source is 4x4"));
  EXPECT_TRUE(fails([&] { mean_deviation(image, one, one); }, "deviation overlaps average"));
  EXPECT_TRUE(fails([&] { min_max(image, {}, {}); }, "every result is an empty view"));
  EXPECT_TRUE(
      fails([&] { dot(image, flat({4, 4}, i8, 3, 1), one); }, "other has 3 channel(s) of i8"));
  EXPECT_TRUE(fails([&] { mse(image, flat({5, 4}, u8, 3, 1), one); }, "reference is 5x4"));
  EXPECT_TRUE(fails([&] { norm(image, one, NormKind{3}); }, "kind has the unknown value 3"));
  EXPECT_TRUE(fails([&] { count_in_range(image, one, 2, 1); }, "low is 2 and high is 1"));
  EXPECT_TRUE(fails([&] { count_in_range(image, one, {1, 2, 3}, 9); }, "low has 3 numbers"));
  EXPECT_TRUE(fails([&] { psnr(image, image, one, {.peak = -1}); }, "peak is -1"));
  EXPECT_EQ(sample_at(one, 0, 0), 7);
}

}  // namespace
}  // namespace pixact::test
