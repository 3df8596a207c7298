#include <pixact/histogram.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/trial.h"

namespace pixact::test {
namespace {

using enum SampleType;

constexpr std::array kTypes{u8, i8, u16, i16, f32, f64};
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Image reference(const ConstView& source, const std::vector<double>& edges, bool exclude_high,
                const ConstView& mask, SampleType type) {
  const int bins = static_cast<int>(edges.size()) - 1;
  std::vector<double> counts(std::size_t{1} * bins * source.channels);
  const std::vector<double> samples = samples_of(source);
  const std::vector<double> chosen = mask.empty() ? std::vector<double>() : samples_of(mask);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (std::isnan(samples[i]) || (!chosen.empty() && chosen[i / source.channels] == 0)) continue;
    auto bin = std::ranges::upper_bound(edges, samples[i]) - edges.begin() - 1;
    if (samples[i] == edges.back() && !exclude_high) bin = bins - 1;
    if (bin >= 0 && bin < bins) ++counts[bin * source.channels + i % source.channels];
  }
  return paint({bins, 1}, type, source.channels,
               [&](int x, int, int c) { return counts[x * source.channels + c]; });
}

std::vector<double> even_edges(int bins, double low, double high) {
  std::vector<double> edges(bins + 1, high);
  for (int k = 0; k < bins; ++k) edges[k] = low + k * (high - low) / bins;
  return edges;
}

Trial trial_of(const ConstView& source, const ConstView& counts, const HistogramOptions& options) {
  Trial trial{{source}, {counts}, [options](const Frame& f) {
                HistogramOptions placed = options;
                if (f.in.size() > 1) placed.mask = f.in[1];
                histogram(f.in[0], f.out[0], placed, f.stream);
              }};
  if (!options.mask.empty()) trial.inputs.push_back(options.mask);
  return trial;
}

void check(const ConstView& source, const HistogramOptions& options,
           const std::vector<double>& edges, SampleType type = i64) {
  SCOPED_TRACE(testing::Message() << source.width << "x" << source.height << ", " << source.channels
                                  << " of " << name_of(source.type) << ", " << edges.size() - 1
                                  << " bins from " << edges.front() << " to " << edges.back());
  EXPECT_EQ(histogram_edges(source, options), edges);
  const Image before = flat(histogram_shape(source, options).size, type, source.channels, 77);
  EXPECT_TRUE(same_bits(result_of(trial_of(source, before, options)),
                        reference(source, edges, options.exclude_high, options.mask, type)));
}

void check_random_case(Size size, Random& random) {
  const SampleType type = random.pick(kTypes);
  const Image source = noise(size, type, random.pick({1, 1, 2, 3, 4, 7}), random);
  const Image mask = paint(size, u8, 1, [&](int, int, int) { return random.pick({0, 1, 128}); });
  HistogramOptions options{.exclude_high = random.one_in(2)};
  if (random.one_in(3)) options.mask = mask;
  const auto [lowest, highest] = range_of(type);
  const int bins = random.pick({1, 2, 16, 37, 256, 300});
  const double low = std::floor(random.real(lowest - 9, (lowest + highest) / 2));
  std::vector<double> edges;
  if (random.one_in(3)) {
    for (int k = 0; k <= bins; ++k) edges.push_back(std::round(2 * random.real(low, highest)) / 2);
    std::ranges::sort(edges);
    options.edges = Values(edges);
  } else {
    const int whole_width =
        random.one_in(2) ? 1 << random.between(0, 6) : random.between(3, 50'000 / bins);
    const double high =
        low + (random.one_in(3) ? random.real(1, highest - lowest) : bins * whole_width);
    edges = even_edges(options.bins = bins, low, high);
    options.range = {low, high};
  }
  check(source, options, edges, random.pick({i64, u64, i32, u32}));
}

TEST(Histogram, EveryWidthMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(140); ++i)
    check_random_case({i % 70 + 1, random.between(1, 9)}, random);
}

TEST(Histogram, LargeImagesMatchTheReference) {
  Random random;
  for (const Size size : {Size{70'001, 2}, Size{1, 70'001}, Size{513, 255}}) {
    for (int i = 0; i < 3; ++i) check_random_case(size, random);
  }
}

TEST(Histogram, LargeByteImagesOfAnyContentMatchTheReference) {
  Random random;
  for (const int spread : {2, 255}) {
    for (const int channels : {1, 2, 3, 4}) {
      const Image source = paint({701, 603 / channels}, u8, channels, [&](int, int, int c) {
        return (random.between(0, spread) + 50 * c) % 256;
      });
      check(source, {.exclude_high = true}, even_edges(256, 0, 256));
    }
  }
}

TEST(Histogram, EveryValueHasItsOwnBinByDefault) {
  for (const SampleType type : {u8, i8, u16, i16}) {
    const auto [lowest, highest] = range_of(type);
    const int levels = static_cast<int>(highest - lowest) + 1;
    const Image ramp = paint({256, levels / 256}, type, 1,
                             [&](int x, int y, int) { return lowest + 256 * y + x; });
    check(ramp, {.exclude_high = true}, even_edges(levels, lowest, highest + 1));
    check(ramp, {.bins = 7}, even_edges(7, lowest, highest + 1));
  }
}

TEST(Histogram, EveryWayToHoldManyBins) {
  Random random;
  for (const auto& [bins, channels] : {std::pair{20'000, 1}, {50'000, 3}, {300'000, 1}}) {
    check(noise({61, 9}, f32, channels, random), {.bins = bins, .range = {-900, 900}},
          even_edges(bins, -900, 900));
  }
  const std::vector<double> edges = even_edges(1000, 0, 65'000);
  check(noise({61, 9}, u16, 1, random), {.edges = Values(edges)}, edges);
}

TEST(Histogram, WholeWidthsAreExactAtEachEdge) {
  const Image source = paint({256, 256}, u16, 1, [](int x, int y, int) { return 256 * y + x; });
  for (const int width : {3, 7, 255, 1000, 21'845, 32'769, 65'535}) {
    for (const int low : {0, -100'000}) {
      const int bins = (65'535 - low) / width + 1;
      const double high = low + bins * width;
      check(source, {.bins = bins, .range = {1. * low, high}}, even_edges(bins, low, high));
    }
  }
}

TEST(Histogram, EveryDoubleIsExactAtEdges) {
  const std::vector<double> edges = even_edges(1000, 1e9, 1e9 + 1);
  std::vector<double> samples{0, std::nan(""), kInfinity, -kInfinity};
  for (const double edge : edges) {
    samples.insert(samples.end(), {std::nextafter(edge, 0), edge, std::nextafter(edge, 2e9)});
  }
  const Image source = picture({static_cast<int>(samples.size()), 1}, f64, samples);
  for (const bool exclude_high : {false, true}) {
    check(source, {.bins = 1000, .range = {1e9, 1e9 + 1}, .exclude_high = exclude_high}, edges);
    check(source, {.edges = {-kInfinity, 0, 0, 1e300, kInfinity}, .exclude_high = exclude_high},
          {-kInfinity, 0, 0, 1e300, kInfinity});
  }
  expect_robust(trial_of(source, flat({7, 1}, i64, 1, 7), {.bins = 7, .range = {1e9, 1e9 + 1}}));
}

TEST(Histogram, FloatsAreExactAtEdges) {
  std::vector<double> samples{-0.0, std::nan(""), kInfinity, -kInfinity, 1e-45, -1e-45};
  const std::vector<double> edges = even_edges(1000, 0, 1);
  for (const double edge : edges) {
    const auto near = static_cast<float>(edge);
    samples.insert(samples.end(), {std::nextafter(near, -9.F), near, std::nextafter(near, 9.F)});
  }
  const Image source = picture({static_cast<int>(samples.size()), 1}, f32, samples);
  for (const bool exclude_high : {false, true}) {
    check(source, {.bins = 1000, .exclude_high = exclude_high}, edges);
    check(source, {.edges = {-kInfinity, 0, 0, 1e300, kInfinity}, .exclude_high = exclude_high},
          {-kInfinity, 0, 0, 1e300, kInfinity});
    check(source, {.bins = 50, .range = {0.5, 0.5 + 1e-7}, .exclude_high = exclude_high},
          even_edges(50, 0.5, 0.5 + 1e-7));
  }
}

TEST(Histogram, CountsOnlyItsRegion) {
  Image parent = flat({30, 15}, u8, 1, 0);
  fill(parent.view().region({5, 3, 16, 8}), 7);
  Image counts({256, 1}, i64);
  histogram(parent.view().region({5, 3, 16, 8}), counts);
  EXPECT_TRUE(
      same_bits(counts, paint({256, 1}, i64, 1, [](int x, int, int) { return x == 7 ? 128 : 0; })));
  histogram(parent.view().region({5, 3, 0, 8}), counts);
  EXPECT_TRUE(same_bits(counts, flat({256, 1}, i64, 1, 0)));
}

TEST(Histogram, AFlatImagePassesWhatAFloatCanCount) {
  Image source({4097, 4097}, u8);
  fill(source, 200);
  const Image counts = result_of(trial_of(source, flat({256, 1}, i64, 1, 1), {}));
  EXPECT_EQ(sample_at(counts, 200, 0), 4097 * 4097);
}

TEST(Histogram, CountsPastTwoToThe32OnTheGpu) {
  PIXACT_NEEDS_GPU();
  if (gpu_info().memory_bytes < std::size_t{12} << 30)
    GTEST_SKIP() << "the GPU has too little memory";
  Image source({65'537, 65'537}, u8, 1, Memory::device);
  Image counts({256, 1}, i64, 1, Memory::device);
  fill(source, 9);
  histogram(source, counts);
  EXPECT_EQ(sample_at(clone(counts, Memory::host), 9, 0), 65'537.0 * 65'537);
}

TEST(Histogram, EveryChannelMayHaveItsOwnBins) {
  Random random;
  for (const SampleType type : kTypes) {
    const Image source = noise({45, 7}, type, 4, random);
    const std::vector<std::vector<double>> edges{
        even_edges(4, 0, 64), {-3, 9, 50, 51, 900}, even_edges(300, -7, 120)};
    const Image given = picture({5, 1}, i32, edges[1]);
    const Image few = flat({4, 1}, i32, 1, 7);
    const Image many = flat({300, 1}, i32, 1, 7);
    const std::vector<Image> counts = run_everywhere(
        {{source, given}, {few, few, many}, [](const Frame& f) {
           const std::array<ChannelHistogram, 3> channels{
               {{f.out[0], {}, 0, 64}, {f.out[1], f.in[1]}, {f.out[2], {}, -7, 120}}};
           histogram_channels(f.in[0], channels, f.stream);
         }});
    for (int c = 0; c < 3; ++c) {
      const Image alone = paint(source.size(), type, 1,
                                [&](int x, int y, int) { return sample_at(source, x, y, c); });
      EXPECT_TRUE(same_bits(counts[c], reference(alone, edges[c], true, {}, i32)))
          << name_of(type) << c;
    }
  }
}

TEST(Histogram, SurvivesTheSlowTrials) {
  Random random;
  expect_robust(trial_of(noise({300, 200}, u8, 1, random), flat({256, 1}, i64, 1, 7), {}));
  expect_robust(trial_of(noise({300, 200}, f32, 3, random), flat({2, 1}, i64, 3, 7),
                         {.edges = {-0.1, 3.3, 700.7}}));
}

TEST(Histogram, BadArgumentsAreNamed) {
  const Image source = flat({4, 3}, u8, 1, 0);
  Image counts({256, 1}, i64);
  const auto refuses = [&](const HistogramOptions& options, std::string_view words) {
    return fails([&] { histogram(source, counts, options); }, words);
  };
  EXPECT_TRUE(refuses({.bins = 10}, "it must be 10x1"));
  EXPECT_TRUE(refuses({.bins = -1}, "-1 bins"));
  EXPECT_TRUE(refuses({.bins = kMaxBins + 1}, "between 1 and 16777216"));
  EXPECT_TRUE(refuses({.range = {5, 5}}, "range runs from 5 to 5"));
  EXPECT_TRUE(refuses({.range = {0, kInfinity}}, "finite"));
  EXPECT_TRUE(refuses({.range = 3}, "range has 1"));
  EXPECT_TRUE(refuses({.bins = 2, .edges = {1, 2, 3}}, "edges cannot"));
  EXPECT_TRUE(refuses({.edges = {1, 3, 2}}, "2 follows 3"));
  EXPECT_TRUE(refuses({.edges = {1, std::nan("")}}, "NaN"));
  EXPECT_TRUE(refuses({.mask = source.view().region({0, 0, 2, 2})}, "mask is 2x2, but source"));
  EXPECT_TRUE(
      fails([&] { histogram(flat({1, 1}, i32, 1, 0), counts); }, "i32", ErrorCode::unsupported));
  Image narrow({256, 1}, i32);
  const ConstView huge{source.view().data, 65'536, 32'768, 65'536};
  EXPECT_TRUE(fails([&] { histogram(huge, narrow); }, "could overflow"));
}

}  // namespace
}  // namespace pixact::test
