#include <pixact/bayer.h>

#include <algorithm>
#include <cmath>

#include "harness/trial.h"

namespace pixact::test {
namespace {

using enum SampleType;
using enum DemosaicMethod;

// Malvar, He and Cutler (2004), figure 2, in eighths.
using Filter = double[5][5];
constexpr Filter kGreen{{0, 0, -1}, {0, 0, 2}, {-1, 2, 4, 2, -1}, {0, 0, 2}, {0, 0, -1}};
constexpr Filter kAlongRow{
    {0, 0, 0.5}, {0, -1, 0, -1}, {-1, 4, 5, 4, -1}, {0, -1, 0, -1}, {0, 0, 0.5}};
constexpr Filter kOpposite{
    {0, 0, -1.5}, {0, 2, 0, 2}, {-1.5, 0, 6, 0, -1.5}, {0, 2, 0, 2}, {0, 0, -1.5}};

struct Mosaic {
  Image source;
  Image before;
  BayerPattern pattern;
  DemosaicOptions options;

  [[nodiscard]] Point origin() const { return options.conventions.origin.value_or(Point{}); }

  [[nodiscard]] double at(int x, int y) const {
    const auto mirrored = [](int index, int size) {
      while (index < 0 || index >= size) index = index < 0 ? -index : 2 * size - 2 - index;
      return index;
    };
    return sample_at(source, mirrored(x + origin().x, source.width()),
                     mirrored(y + origin().y, source.height()));
  }

  [[nodiscard]] int colour_at(int x, int y) const {
    constexpr int kColours[4][4]{{0, 1, 1, 2}, {2, 1, 1, 0}, {1, 0, 2, 1}, {1, 2, 0, 1}};
    return kColours[static_cast<int>(pattern)][(y & 1) * 2 + (x & 1)];
  }

  [[nodiscard]] double estimate(int x, int y, int c) const {
    const int own = colour_at(x, y);
    if (c == own) return at(x, y);
    if (options.method == directional && c == 1) {
      const double across = std::abs(at(x, y) - (at(x - 2, y) + at(x + 2, y)) / 2);
      const double down = std::abs(at(x, y) - (at(x, y - 2) + at(x, y + 2)) / 2);
      if (across < down) return (at(x - 1, y) + at(x + 1, y)) / 2;
      if (down < across) return (at(x, y - 1) + at(x, y + 1)) / 2;
    }
    const Filter& filter = c == 1 ? kGreen : own == 1 ? kAlongRow : kOpposite;
    const bool turned = colour_at(x + 1, y) != c;
    double sum = 0;
    double weights = 0;
    for (int i = 0; i < 25; ++i) {
      const int dx = i % 5 - 2;
      const int dy = i / 5 - 2;
      const bool is_nearest =
          std::abs(dx) < 2 && std::abs(dy) < 2 && colour_at(x + dx, y + dy) == c;
      const double weight = options.method != malvar ? is_nearest
                            : turned                 ? filter[i % 5][i / 5]
                                                     : filter[i / 5][i % 5];
      sum += weight * at(x + dx, y + dy);
      weights += weight;
    }
    return sum / weights;
  }

  [[nodiscard]] Trial trial() const {
    return {{source}, {before}, [this](const Frame& f) {
              demosaic(f.in[0], f.out[0], pattern, options, f.stream);
            }};
  }

  void check() const {
    SCOPED_TRACE(testing::Message()
                 << source.width() << "x" << source.height() << " " << name_of(source.type())
                 << ", pattern " << static_cast<int>(pattern) << ", method "
                 << static_cast<int>(options.method));
    const double highest = range_of(source.type()).highest;
    const Image expected =
        paint(before.size(), before.type(), before.channels(), [&](int x, int y, int c) {
          if (c == 3) return highest;
          const double value = estimate(x, y, options.order == ChannelOrder::bgr ? 2 - c : c);
          return std::clamp(std::floor(value + (options.conventions.truncates ? 0 : 0.5)), 0.0,
                            highest);
        });
    EXPECT_TRUE(same_bits(result_of(trial()), expected));
  }
};

Mosaic some_mosaic(Size size, SampleType type, DemosaicMethod method, Random& random) {
  const double highest = range_of(type).highest;
  const auto extremes = [&](int, int, int) { return random.one_in(2) ? highest : 0; };
  return {random.one_in(4) ? paint(size, type, 1, extremes) : noise(size, type, 1, random),
          noise(size, type, random.between(3, 4), random),
          BayerPattern{random.between(0, 3)},
          {method, random.pick({ChannelOrder::rgb, ChannelOrder::bgr})}};
}

TEST(Bayer, EveryMethodEqualsItsDefinition) {
  Random random;
  for (const SampleType type : {u8, u16, u32}) {
    for (const DemosaicMethod method : {malvar, bilinear, directional}) {
      for (int index = 0; index < case_count(10); ++index) {
        const Size size{random.between(2, random.pick({5, 70, 600})),
                        random.between(2, random.pick({3, 12}))};
        some_mosaic(size, type, method, random).check();
      }
      for (const int width : {8, 20, 272}) some_mosaic({width, 9}, type, method, random).check();
    }
  }
}

TEST(Bayer, EveryRegionReadsTheMosaicAroundIt) {
  Random random;
  for (int index = 0; index < case_count(12); ++index) {
    Mosaic mosaic = some_mosaic({300, 14}, random.pick({u8, u16}), directional, random);
    const Point origin{random.between(0, 20), random.between(0, 3)};
    mosaic.options.conventions = {.truncates = true, .origin = origin};
    mosaic.before = noise({300 - origin.x - random.between(0, 3), random.between(1, 14 - origin.y)},
                          mosaic.source.type(), 3, random);
    mosaic.check();
  }
}

TEST(Bayer, TallImagesEqualTheDefinition) {
  Random random;
  some_mosaic({3, 70'001}, u8, malvar, random).check();
}

TEST(Bayer, IsRobust) {
  Random random;
  expect_robust(some_mosaic({333, 45}, u8, malvar, random).trial());
}

TEST(Bayer, BadArgumentsAreNamed) {
  Image mosaic({4, 4}, u8);
  Image rgb({4, 4}, u8, 3);
  Image real({4, 4}, f32);
  constexpr BayerPattern kPattern = BayerPattern::rggb;
  EXPECT_TRUE(fails([&] { demosaic(rgb, rgb, kPattern); }, "a mosaic has 1"));
  EXPECT_TRUE(fails([&] { demosaic(mosaic, mosaic, kPattern); }, "destination has 1 channel"));
  EXPECT_TRUE(fails([&] { demosaic(real, rgb, kPattern); }, "f32", ErrorCode::unsupported));
  EXPECT_TRUE(fails([&] { demosaic(mosaic, rgb, BayerPattern{4}); }, "pattern"));
  const Rect row{0, 0, 4, 1};
  EXPECT_TRUE(fails([&] { demosaic(mosaic.view().region(row), rgb, kPattern); }, "source is 4x1"));
  EXPECT_TRUE(fails([&] { demosaic(mosaic.view().region(row), rgb.view().region(row), kPattern); },
                    "needs 2x2"));
}

}  // namespace
}  // namespace pixact::test
