#include <pixact/morphology.h>
#include <pixact/rank.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/trial.h"

namespace pixact::test {
namespace {

using enum SampleType;
using Samples = std::vector<double>;
using Filter = decltype(&median_filter);
using Morphology = decltype(&erode);

constexpr double kUntouched = 7;
constexpr std::array kKeySizes{u8, i16, f32, f64};

/// Walks to an index from the image's first pixel, bouncing or wrapping at its edges. -1 is the
/// fill.
int walk_to(int index, int size, Border border) {
  if (index >= 0 && index < size) return index;
  if (border == Border::constant) return -1;
  if (border == Border::replicate || border == Border::keep || size == 1)
    return index < 0 ? 0 : size - 1;
  if (border == Border::wrap) return walk_to(index < 0 ? index + size : index - size, size, border);
  const int repeats = border == Border::reflect ? 1 : 0;
  return walk_to(index < 0 ? -index - repeats : 2 * size - 2 + repeats - index, size, border);
}

/// A source's pixel, relative to the result's, and what is added to it.
struct Offset {
  int x;
  int y;
  double addend = 0;
};

std::vector<Offset> rectangle(Size window) {
  std::vector<Offset> offsets;
  for (int y = 0; y < window.height; ++y) {
    for (int x = 0; x < window.width; ++x)
      offsets.push_back({x - window.width / 2, y - window.height / 2});
  }
  return offsets;
}

double lowest(Samples& samples) { return std::ranges::min(samples); }
double highest(Samples& samples) { return std::ranges::max(samples); }
double median(Samples& samples) {
  std::ranges::nth_element(samples, samples.begin() + std::ssize(samples) / 2);
  return samples[samples.size() / 2];
}

/// A random image, and random options for it.
struct Subject {
  Subject(Size size, SampleType type, int channels, Random& random)
      : source(noise(size, type, channels, random)),
        before(flat(size, type, channels, kUntouched)) {
    options.border = Border{random.between(0, 5)};
    Samples fill(random.one_in(2) ? 1 : channels);
    for (double& value : fill) value = random.between(0, 120);
    options.fill = Values(fill);
    if (random.one_in(5)) options.keep_channels = 1 << random.between(0, channels - 1);
  }

  /// Makes the destination a region of another size, which may reach outside the source.
  void shift(Random& random) {
    options.conventions.offset = {random.between(-40, 40), random.between(-9, 9)};
    before = flat({random.between(1, 70), random.between(1, 9)}, source.type(), source.channels(),
                  kUntouched);
  }

  /// Paints a result, saturating.
  [[nodiscard]] Image make(const Painter& value_at) const {
    const Range range = range_of(source.type());
    return paint(before.size(), source.type(), source.channels(), [&](int x, int y, int channel) {
      if ((options.keep_channels >> channel & 1) != 0) return kUntouched;
      const double value = value_at(x, y, channel);
      return is_float(source.type()) ? value : std::clamp(value, range.lowest, range.highest);
    });
  }

  [[nodiscard]] Image reference(const ConstView& image, const std::vector<Offset>& offsets,
                                double (*pick)(Samples&)) const {
    const Point origin = options.conventions.offset.value_or(Point{});
    const Samples all = samples_of(image);
    Samples window(offsets.size());
    return make([&](int x, int y, int channel) {
      std::ranges::transform(offsets, window.begin(), [&](const Offset& offset) {
        const int column = walk_to(origin.x + x + offset.x, image.width, options.border);
        const int row = walk_to(origin.y + y + offset.y, image.height, options.border);
        const double sample = column < 0 || row < 0
                                  ? options.fill[channel]
                                  : all[(row * image.width + column) * image.channels + channel];
        return offset.addend == 0 ? sample : sample + offset.addend;
      });
      return pick(window);
    });
  }

  [[nodiscard]] Trial trial(Filter filter, Size window) const {
    return {{source}, {before}, [=, this](const Frame& f) {
              filter(f.in[0], f.out[0], window, options, f.stream);
            }};
  }

  [[nodiscard]] testing::Message describe(Size window) const {
    return testing::Message() << source.width() << "x" << source.height() << " "
                              << name_of(source.type()) << "x" << source.channels() << ", border "
                              << int(options.border) << ", window " << window.width << "x"
                              << window.height;
  }

  void check(Filter filter, double (*pick)(Samples&), Size window) const {
    EXPECT_TRUE(
        same_bits(result_of(trial(filter, window)), reference(source, rectangle(window), pick)))
        << describe(window);
  }

  Image source;
  Image before;
  FilterOptions options;
};

Subject small_subject(SampleType type, Random& random) {
  return {{random.between(1, 70), random.between(1, 36)},
          type,
          random.pick({1, 1, 2, 3, 4, 6}),
          random};
}

/// A random footprint, whose runs are about `run` pixels long, perhaps with heights.
struct Element {
  Element(Size window, int run, bool has_heights, Random& random)
      : footprint(paint(window, u8, 1,
                        [&](int x, int y, int) {
                          return (x + y > 0 && random.one_in(run)) ? 0 : random.between(1, 255);
                        })),
        stays_on_host(random.one_in(2)) {
    if (!has_heights) return;
    heights = paint(window, random.pick({i32, f32, f64}), 1,
                    [&](int, int, int) { return random.between(-90, 90); });
  }

  /// `sign` is 1 for erosion, and -1 for dilation.
  [[nodiscard]] std::vector<Offset> offsets(int sign) const {
    std::vector<Offset> offsets;
    for (const Offset& offset : rectangle(footprint.size())) {
      const int x = offset.x + footprint.width() / 2;
      const int y = offset.y + footprint.height() / 2;
      if (sample_at(footprint, x, y) == 0) continue;
      offsets.push_back(
          {sign * offset.x, sign * offset.y, heights ? -sign * sample_at(*heights, x, y) : 0});
    }
    return offsets;
  }

  [[nodiscard]] Trial trial(const Subject& subject, Morphology operation) const {
    Trial trial{{subject.source, footprint},
                {subject.before},
                [=, this, edges = subject.options](const Frame& f) {
                  MorphologyOptions options{.border = edges.border,
                                            .fill = edges.fill,
                                            .keep_channels = edges.keep_channels};
                  options.footprint = stays_on_host ? ConstView(footprint) : f.in[1];
                  if (heights) options.heights = stays_on_host ? ConstView(*heights) : f.in[2];
                  operation(f.in[0], f.out[0], options, f.stream);
                }};
    if (heights) trial.inputs.push_back(*heights);
    return trial;
  }

  void check(const Subject& subject, Morphology operation) const {
    const auto eroded = [&](const ConstView& image) {
      return subject.reference(image, offsets(1), lowest);
    };
    const auto dilated = [&](const ConstView& image) {
      return subject.reference(image, offsets(-1), highest);
    };
    const auto less = [&](const ConstView& a, const ConstView& b) {
      return subject.make(
          [&](int x, int y, int c) { return sample_at(a, x, y, c) - sample_at(b, x, y, c); });
    };
    const Image& source = subject.source;
    const Image wanted = operation == erode       ? eroded(source)
                         : operation == dilate    ? dilated(source)
                         : operation == opening   ? dilated(eroded(source))
                         : operation == closing   ? eroded(dilated(source))
                         : operation == top_hat   ? less(source, dilated(eroded(source)))
                         : operation == black_hat ? less(eroded(dilated(source)), source)
                                                  : less(dilated(source), eroded(source));
    EXPECT_TRUE(same_bits(result_of(trial(subject, operation)), wanted))
        << subject.describe(footprint.size());
  }

  Image footprint;
  std::optional<Image> heights;
  bool stays_on_host;
};

TEST(MinimumAndMaximum, EveryTypeAndWindowMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(44); ++i) {
    Subject subject = small_subject(kAllTypes[i % 11], random);
    if (random.one_in(4)) subject.shift(random);
    const Size longest = std::array<Size, 4>{{{7, 7}, {20, 20}, {200, 3}, {3, 150}}}[i / 11 % 4];
    const Size window{random.between(1, longest.width), random.between(1, longest.height)};
    i % 2 == 0 ? subject.check(minimum_filter, lowest, window)
               : subject.check(maximum_filter, highest, window);
  }
}

TEST(MaximumFilter, SpreadsOnePixelOverExactlyItsWindow) {
  // Noise would hide a gap, since the maxima of long windows are nearly all the same.
  const Size size{700, 90};
  const Image dot = paint(size, u8, 1, [](int x, int y, int) { return x == 350 && y == 45; });
  for (const Size window :
       {Size{7, 8}, {8, 7}, {28, 9}, {29, 16}, {113, 17}, {449, 37}, {600, 80}}) {
    const Image wanted = paint(size, u8, 1, [&](int x, int y, int) {
      const Point in_window{350 - x + window.width / 2, 45 - y + window.height / 2};
      return in_window.x >= 0 && in_window.x < window.width && in_window.y >= 0 &&
             in_window.y < window.height;
    });
    const Trial trial{{dot}, {dot}, [&](const Frame& f) {
                        maximum_filter(f.in[0], f.out[0], window, {}, f.stream);
                      }};
    EXPECT_TRUE(same_bits(result_of(trial), wanted)) << window.width << "x" << window.height;
  }
}

TEST(RankFilters, TallImagesMatchTheReference) {
  // Only so many rows make a block of the GPU take several groups of them.
  Random random;
  for (const SampleType type : {u8, f32}) {
    const Subject subject({4, 17001}, type, 1, random);
    for (const Size window : {Size{3, 3}, {1, 5}, {1, 7}})
      subject.check(maximum_filter, highest, window);
    for (const Size window : {Size{3, 3}, {1, 4}}) subject.check(median_filter, median, window);
    Element({2, 2}, 3, true, random).check(subject, dilate);
    Element({3, 3}, 3, false, random).check(subject, erode);
  }
}

TEST(MedianFilter, EveryTypeAndSmallSquareMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(33); ++i) {
    Subject subject = small_subject(kAllTypes[i % 11], random);
    if (random.one_in(4)) subject.shift(random);
    const int side = 3 + 2 * (i / 11 % 3);
    subject.check(median_filter, median, {side, side});
  }
}

TEST(MedianFilter, EveryTypeAndWindowMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(33); ++i) {
    Subject subject({random.between(1, 50), random.between(1, 20)}, kAllTypes[i % 11],
                    random.pick({1, 1, 3}), random);
    if (random.one_in(4)) subject.shift(random);
    const int shortest = std::array{1, 4, 10}[i / 11 % 3];
    subject.check(median_filter, median,
                  {random.between(shortest, shortest + 5), random.between(shortest, shortest + 5)});
  }
}

TEST(MedianFilter, EverySizeOfTileMatchesTheReference) {
  Random random;
  for (const SampleType type : kKeySizes) {
    Subject({70, 3}, type, 1, random).check(median_filter, median, {61, 47});
    Subject({2, 67}, type, 2, random).check(median_filter, median, {130, 7});
    Subject({3, 2}, type, 1, random).check(median_filter, median, {140, 120});
  }
}

TEST(MedianFilter, CanTakeTheMeanOfTheMiddleTwo) {
  const auto mean_of_middles = [](Samples& samples) {
    std::ranges::sort(samples);
    return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
  };
  const auto truncated = [](Samples& samples) {
    return std::trunc(decltype(mean_of_middles){}(samples));
  };
  Random random;
  for (const Size window : {Size{2, 1}, {3, 3}, {4, 3}, {8, 8}, {20, 20}}) {
    for (const SampleType type : {u8, i16})
      Subject({21, 9}, type, 2, random).check(mean_median_filter, truncated, window);
    Subject({21, 9}, f64, 1, random).check(mean_median_filter, mean_of_middles, window);
  }
}

TEST(MedianFilter, LargeWindowsMatchTheReference) {
  Random random;
  for (const SampleType type : {u8, i8, u16}) {
    Subject ramp({450, 3}, type, 1, random);
    ramp.source = paint({450, 3}, type, 1,
                        [&](int x, int, int) { return x * 7 % 100 + random.between(0, 20); });
    ramp.check(median_filter, median, {21, 5});
    Subject({5, 140}, type, 1, random).check(median_filter, median, {3, 35});
    Subject({3, 2}, type, 1, random).check(median_filter, median, {257, 255});
  }
  const Image level = flat({2, 2}, u8, 1, 255);
  Image result(level.size(), u8);
  median_filter(level, result, {257, 255});
  EXPECT_TRUE(same_bits(result, level));
}

TEST(RankFilters, SeveralTilesAndStripsMatchTheReference) {
  Random random;
  for (const auto& [size, type, channels] : {std::tuple{Size{4200, 3}, u8, 1},
                                             {{173, 35}, u8, 3},
                                             {{256, 34}, u16, 1},
                                             {{1100, 3}, f32, 1},
                                             {{9, 70}, i16, 4}}) {
    const Subject subject(size, type, channels, random);
    for (const Size window : {Size{3, 3}, {5, 5}, {4, 3}})
      subject.check(median_filter, median, window);
    for (const Size window : {Size{3, 3}, {5, 5}, {9, 8}})
      subject.check(minimum_filter, lowest, window);
    Element({9, 4}, 6, false, random).check(subject, dilate);
  }
}

TEST(MinimumFilter, StripsOfLongRowsMatchTheReferenceAtEachBorder) {
  Random random;
  for (int border = 0; border <= static_cast<int>(Border::keep); ++border) {
    for (const int offset : {0, -1100, 700}) {
      Subject subject({400, 6}, u32, 3, random);
      subject.options.border = Border{border};
      subject.options.conventions.offset = {offset, 0};
      subject.before = flat({offset == 0 ? 400 : 1300, 6}, u32, 3, 7);
      subject.check(minimum_filter, lowest, {random.between(2, 8), random.between(3, 5)});
    }
  }
}

TEST(RankFilters, EveryWayToKeepAlphaLeavesIt) {
  Random random;
  for (const SampleType type : kKeySizes) {
    Subject subject({37, 11}, type, 4, random);
    subject.options.keep_channels = 1 << 3;
    subject.check(median_filter, median, {3, 3});
    subject.check(maximum_filter, highest, {4, 5});
    subject.check(minimum_filter, lowest, {2, 9});
  }
}

TEST(Morphology, EveryFullFootprintIsItsRectangle) {
  Random random;
  for (const Size window : {Size{3, 3}, {32, 2}, {33, 4}, {6, 9}, {15, 15}, {3, 110}}) {
    Element full(window, 1 << 30, false, random);
    full.stays_on_host = false;
    full.check(Subject({19, 12}, random.pick({u8, i16, f32}), 1, random), dilate);
  }
}

TEST(Morphology, EveryOperationAndFootprintMatchesTheReference) {
  Random random;
  constexpr std::array kOperations{erode,   dilate,   opening, closing, morphological_gradient,
                                   top_hat, black_hat};
  constexpr std::array kTypes{u8, i8, u16, i16, u32, i32, f32, f64};
  for (int i = 0; i < case_count(40); ++i) {
    const Subject subject = small_subject(kTypes[i % 8], random);
    const Size window = i % 5 == 0 ? Size{random.between(60, 140), 3}
                                   : Size{random.between(1, 12), random.between(1, 9)};
    Element(window, random.pick({2, 8, 60}), false, random).check(subject, kOperations[i % 7]);
  }
  for (const SampleType type : kKeySizes) {
    Element({3, 3}, 3, false, random).check(small_subject(type, random), erode);
    Element({20, 90}, 20, false, random).check(Subject({12, 9}, type, 2, random), dilate);
  }
}

TEST(Morphology, EveryTypeWithHeightsMatchesTheReference) {
  Random random;
  constexpr std::array kTypes{u8, i8, u16, i16, f32, f64};
  for (int i = 0; i < case_count(18); ++i) {
    Element({random.between(1, 7), random.between(1, 12)}, 5, true, random)
        .check(small_subject(kTypes[i % 6], random), std::array{erode, dilate, closing}[i / 6 % 3]);
  }
}

TEST(Morphology, EveryPieceOfLargeHeightsMatchesTheReference) {
  Random random;
  for (const SampleType type : {u8, i16, f32, f64}) {
    for (const Size window : {Size{16, 16}, Size{35, 3}, Size{2, 41}}) {
      Element(window, 5, true, random)
          .check(Subject({67, 34}, type, random.between(1, 2), random),
                 random.pick({erode, dilate}));
    }
  }
}

TEST(Morphology, DilatingOnePixelDrawsTheElement) {
  const Image dot = paint({5, 5}, u8, 1, [](int x, int y, int) { return x == 2 && y == 2; });
  const auto drawn = [&](const MorphologyOptions& options) {
    Image result(dot.size(), u8);
    dilate(dot, result, options);
    std::string text;
    for (const double sample : samples_of(result)) text += sample == 0 ? '.' : '#';
    return text;
  };
  // clang-format off
  EXPECT_EQ(drawn({}), "....." ".###." ".###." ".###." ".....");
  EXPECT_EQ(drawn({{5, 5}, ElementShape::ellipse}), "..#.." ".###." "#####" ".###." "..#..");
  EXPECT_EQ(drawn({{5, 3}, ElementShape::diamond}), "....." "..#.." "#####" "..#.." ".....");
  EXPECT_EQ(drawn({{5, 5}, ElementShape::cross}), "..#.." "..#.." "#####" "..#.." "..#..");
  EXPECT_EQ(drawn({{1, 5}, ElementShape::ellipse}), "..#.." "..#.." "..#.." "..#.." "..#..");
  const Image corner = picture({2, 2}, u8, {1, 1, 1, 0});
  EXPECT_EQ(drawn({.footprint = corner}), "....." ".##.." ".#..." "....." ".....");
  // clang-format on
}

TEST(Morphology, AnEmptyFootprintGivesTheEndsOfTheRange) {
  const Image nothing = flat({3, 2}, u8, 1, 0);
  const double infinity = std::numeric_limits<double>::infinity();
  for (const auto& [type, operation, end] : {std::tuple{u8, &erode, 255.0},
                                             {i16, &dilate, -32768.0},
                                             {f32, &erode, infinity},
                                             {f16, &dilate, -infinity}}) {
    const Image image = flat({9, 4}, type, 1, 5);
    const Trial trial{{image, nothing}, {image}, [&](const Frame& f) {
                        operation(f.in[0], f.out[0], {.footprint = f.in[1]}, f.stream);
                      }};
    EXPECT_TRUE(same_bits(result_of(trial), flat({9, 4}, type, 1, end))) << name_of(type);
  }
}

TEST(Morphology, DifferencesSaturateUnlessTheyWrap) {
  const Image image = picture({3, 1}, i16, {-30000, 30000, 30000});
  for (const bool wraps : {false, true}) {
    const Trial trial{{image}, {image}, [&](const Frame& f) {
                        morphological_gradient(f.in[0], f.out[0], {.conventions = {.wraps = wraps}},
                                               f.stream);
                      }};
    const double edge = wraps ? 60000 - 65536 : 32767;
    EXPECT_EQ(samples_of(result_of(trial)), (Samples{edge, edge, 0}));
  }
}

TEST(RankFilters, OrderZerosInfinitiesAndNans) {
  const double infinity = std::numeric_limits<double>::infinity();
  for (const SampleType type : {f16, f32, f64}) {
    for (const double nan : {double{NAN}, -double{NAN}}) {
      const Image image = picture({7, 1}, type, {0.0, -0.0, 0.0, infinity, nan, -infinity, -1});
      const auto gives = [&](Filter filter, const Samples& wanted) {
        const Trial trial{{image}, {image}, [&](const Frame& f) {
                            filter(f.in[0], f.out[0], {3, 1}, {}, f.stream);
                          }};
        return same_bits(result_of(trial), picture({7, 1}, type, wanted));
      };
      EXPECT_TRUE(gives(minimum_filter, {-0.0, -0.0, -0.0, nan, nan, nan, -infinity}));
      EXPECT_TRUE(gives(maximum_filter, {0.0, 0.0, infinity, nan, nan, nan, -1}));
      EXPECT_TRUE(gives(median_filter, {0.0, 0.0, 0.0, infinity, infinity, -1, -1}));
    }
  }
}

TEST(MedianFilter, OrdersALoneNanOrNegativeZeroAnywhereInARow) {
  // The odd sample's window also holds four samples of -1 and four of +0.
  for (const double odd : {-0.0, double{NAN}, -double{NAN}}) {
    for (const int column : {1, 16, 40, 63, 64, 79, 98}) {
      const Image image = paint({100, 3}, f32, 1, [&](int x, int y, int) {
        const int place = y * 3 + x % 3;
        return x == column && y == 1                        ? odd
               : place < 3 || place == 3 + (column + 1) % 3 ? -1.0
                                                            : 0.0;
      });
      const Trial trial{{image}, {image}, [](const Frame& f) {
                          median_filter(f.in[0], f.out[0], {3, 3}, {}, f.stream);
                        }};
      const double middle = sample_at(result_of(trial), column, 1);
      EXPECT_EQ(middle, 0) << column;
      EXPECT_EQ(std::signbit(middle), odd == 0) << column;
    }
  }
}

TEST(RankFilters, SurviveTheSlowTrials) {
  Random random;
  Subject bytes({96, 40}, u8, 1, random);
  Subject floats({20, 12}, f32, 5, random);
  bytes.options.keep_channels = 0;
  floats.options = {Border::constant, {1, 2, 3, 4, 5}};
  expect_robust(bytes.trial(median_filter, {5, 5}));
  expect_robust(bytes.trial(median_filter, {9, 9}));
  expect_robust(floats.trial(maximum_filter, {40, 35}));
  expect_robust(Element({7, 5}, 6, false, random).trial(bytes, top_hat));
  expect_robust(Element({3, 3}, 6, true, random).trial(floats, morphological_gradient));
}

TEST(RankFilters, RefuseBadArguments) {
  Image image = flat({8, 8}, u8, 1, 0);
  Image other = flat({8, 7}, u8, 1, 0);
  Image wide = flat({8, 8}, i64, 1, 0);
  const Image heights = flat({3, 3}, f32, 1, 0);
  const auto refuses = [&](const MorphologyOptions& options, std::string_view words) {
    return fails([&] { erode(image, image, options); }, words);
  };
  EXPECT_TRUE(fails([&] { median_filter(image, image, {0, 3}); }, "window is 0x3"));
  EXPECT_TRUE(fails([&] { median_filter(image, image, {256, 256}); }, "65535 pixels"));
  EXPECT_TRUE(fails([&] { minimum_filter(image, image, {3, 8192}); }, "between 1 and 8191"));
  EXPECT_TRUE(fails([&] { opening(image, other); }, "destination is 8x7"));
  EXPECT_TRUE(refuses({.fill = 256}, "fill"));
  EXPECT_TRUE(refuses({{4, 3}, ElementShape::ellipse}, "even side"));
  EXPECT_TRUE(refuses({{1025, 3}, ElementShape::cross}, "between 1 and 1023"));
  EXPECT_TRUE(
      refuses({.window = {3, 3}, .footprint = other}, "footprint is 8x7, but the window is 3x3"));
  EXPECT_TRUE(refuses({.element = ElementShape::cross, .footprint = other}, "not both"));
  EXPECT_TRUE(refuses({.footprint = heights}, "footprint has f32"));
  EXPECT_TRUE(refuses({.heights = other}, "heights has u8"));
  EXPECT_TRUE(
      fails([&] { erode(wide, wide, {.heights = heights}); }, "i64", ErrorCode::unsupported));
  EXPECT_TRUE(fails([&] { top_hat(wide, wide); }, "i64", ErrorCode::unsupported));
}

}  // namespace
}  // namespace pixact::test
