#include <pixact/distance.h>
#include <pixact/watershed.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "harness/trial.h"

namespace pixact::test {
namespace {

using enum SampleType;

/// In raster order.
std::vector<int> neighbours_of(int index, Size size, int connectivity) {
  std::vector<int> all;
  for (int i = 0; i < 9; ++i) {
    const int x = index % size.width + i % 3 - 1;
    const int y = index / size.width + i / 3 - 1;
    const bool is_inside = x >= 0 && y >= 0 && x < size.width && y < size.height;
    if (is_inside && i != 4 && (connectivity == 8 || i % 2 == 1)) all.push_back(y * size.width + x);
  }
  return all;
}

/// The definition, a pixel at a time.
struct Flood {
  Image source;
  Image markers;
  int connectivity = 8;
  Image mask = flat(source.size(), u8, 1, 1);

  [[nodiscard]] Image expected() const {
    const Size size = source.size();
    Image distances(size, u16);
    distance_transform(markers, distances, {DistanceFormat::whole, true});
    const std::vector<double> heights = samples_of(source);
    const std::vector<double> nearness = samples_of(distances);
    const std::vector<double> open = samples_of(mask);
    const auto turn = [&](int i) {
      const bool is_nan = std::isnan(heights[i]);
      return std::tuple(is_nan, is_nan ? 0 : heights[i], nearness[i], i);
    };
    std::vector<int> order(heights.size());
    std::iota(order.begin(), order.end(), 0);
    std::vector<int> parents = order;
    std::ranges::sort(order, {}, turn);
    const auto root = [&](int i) {
      while (parents[i] != i) i = parents[i] = parents[parents[i]];
      return i;
    };
    const std::vector<double> seeds = samples_of(markers);
    for (const int pixel : order) {
      std::vector<int> flooded = neighbours_of(pixel, size, connectivity);
      std::erase_if(flooded, [&](int i) { return open[i] == 0 || turn(i) > turn(pixel); });
      if (open[pixel] == 0 || flooded.empty()) continue;
      flooded.insert(flooded.begin(), std::ranges::min(flooded, {}, turn));
      for (const int neighbour : flooded) {
        const int own = root(pixel);
        const int other = root(neighbour);
        if (seeds[own] == 0) {
          parents[own] = other;
        } else if (seeds[other] == 0) {
          parents[other] = own;
        }
      }
    }
    return paint(size, markers.type(), 1, [&](int x, int y, int) {
      return open[y * size.width + x] == 0 ? 0 : seeds[root(y * size.width + x)];
    });
  }

  Image before = flat(source.size(), markers.type(), 1, 7);

  [[nodiscard]] Trial trial(bool has_mask = true) const {
    return {{source, markers, mask}, {before}, [this, has_mask](const Frame& f) {
              watershed(f.in[0], f.in[1], f.out[0],
                        {connectivity, has_mask ? f.in[2] : ConstView{}}, f.stream);
            }};
  }
};

Flood some_flood(Size size, SampleType type, bool has_mask, Random& random) {
  const int steps = random.pick({0, 2, 1000});
  const Range range = range_of(type);
  const auto height = [&](int, int, int) -> double {
    if (type == f32 && random.one_in(20))
      return random.pick({NAN, -NAN, -0.F, INFINITY, -INFINITY});
    return std::round(
        std::lerp(range.lowest, range.highest, random.between(0, steps) / (steps + 1e-9)));
  };
  const int rarity = random.pick({3, 40, 900});
  const auto marker = [&](int, int, int) {
    return random.one_in(rarity) ? random.between(1, 99) : 0;
  };
  return {paint(size, type, 1, height), paint(size, random.pick({u8, i16, i32, i64}), 1, marker),
          random.pick({4, 8}),
          paint(size, u8, 1, [&](int, int, int) { return has_mask && random.one_in(3) ? 0 : 9; })};
}

TEST(Watershed, EveryTypeEqualsTheDefinition) {
  Random random;
  for (const SampleType type : {u8, i8, u16, i16, u32, i32, f32}) {
    for (int index = 0; index < case_count(12); ++index) {
      const Size size{random.between(1, random.pick({3, 30, 140})),
                      random.between(1, random.pick({3, 20, 140}))};
      SCOPED_TRACE(testing::Message() << size.width << "x" << size.height << " " << name_of(type));
      const bool has_mask = index % 3 == 0;
      const Flood flood = some_flood(size, type, has_mask, random);
      EXPECT_TRUE(same_bits(result_of(flood.trial(has_mask)), flood.expected()));
    }
  }
}

TEST(Watershed, EveryRoundJoinsBasinsAcrossStripsAndTiles) {
  Random random;
  const auto marker = [&](int, int, int) {
    return random.one_in(3000) ? random.between(1, 99) : 0;
  };
  for (const int connectivity : {4, 8}) {
    const Flood flood{noise({70, 200}, u8, 1, random), paint({70, 200}, u8, 1, marker),
                      connectivity};
    EXPECT_TRUE(same_bits(result_of(flood.trial(false)), flood.expected()));
  }
}

TEST(Watershed, ABasinWithoutAMarkerGoesOverItsLowestPass) {
  const Flood flood{picture({9, 1}, u8, {0, 3, 8, 2, 1, 5, 4, 3, 0}),
                    picture({9, 1}, u8, {1, 0, 0, 0, 0, 0, 0, 0, 2})};
  EXPECT_EQ(samples_of(result_of(flood.trial())), (std::vector<double>{1, 1, 2, 2, 2, 2, 2, 2, 2}));
}

TEST(Watershed, MarkersShareAPlateau) {
  const auto marker = [](int x, int y, int) { return y != 20 ? 0 : x == 10 ? 1 : x == 51 ? 2 : 0; };
  const Flood flood{flat({70, 40}, f32, 1, 5), paint({70, 40}, i32, 1, marker)};
  const Image labels = result_of(flood.trial());
  EXPECT_TRUE(same_bits(labels, flood.expected()));
  // Distances are whole, so the two columns beside the midline may go either way.
  EXPECT_TRUE(same_bits(labels.view().region({0, 0, 30, 40}), flat({30, 40}, i32, 1, 1)));
  EXPECT_TRUE(same_bits(labels.view().region({32, 0, 38, 40}), flat({38, 40}, i32, 1, 2)));
}

TEST(Watershed, NestedPassesTakeManyRounds) {
  // Basins pair up, then the pairs do, and so on: the most rounds that a row can need.
  constexpr int kWidth = 1023;
  const auto ruler = [](int x, int, int) { return std::countr_zero(x + 1U); };
  const Flood flood{paint({kWidth, 1}, u8, 1, ruler),
                    paint({kWidth, 1}, u8, 1, [](int x, int, int) { return x == 0 ? 5 : 0; })};
  EXPECT_TRUE(same_bits(result_of(flood.trial()), flat({kWidth, 1}, u8, 1, 5)));
}

TEST(Watershed, OnePathWindsDownThroughTheWholeImage) {
  constexpr Size kSize{211, 157};
  constexpr int kWall = kSize.width * kSize.height;
  const auto serpentine = [&](int x, int y, int) {
    const int along = y % 4 < 2 ? x : kSize.width - 1 - x;
    return y % 2 == 1 && along < kSize.width - 1 ? kWall : -(y * kSize.width + along);
  };
  const auto marker = [&](int x, int y, int) { return x == 0 && y == 0 ? 5 : 0; };
  const Flood flood{paint(kSize, i32, 1, serpentine), paint(kSize, u8, 1, marker)};
  EXPECT_TRUE(same_bits(result_of(flood.trial()), flat(kSize, u8, 1, 5)));
}

TEST(Watershed, IsRobust) {
  Random random;
  const auto marker = [&](int, int, int) { return random.one_in(200) ? random.between(1, 99) : 0; };
  expect_robust(Flood{noise({90, 140}, u8, 1, random), paint({90, 140}, u8, 1, marker)}.trial());
}

TEST(Watershed, RefusesBadArguments) {
  Image bytes = flat({4, 3}, u8, 1, 0);
  Image floats = flat({4, 3}, f32, 1, 0);
  Image words = flat({4, 3}, i32, 1, 0);
  EXPECT_TRUE(fails([&] { watershed(bytes, floats, words); }, "markers has 1 channel(s) of f32"));
  EXPECT_TRUE(fails([&] { watershed(bytes, bytes, words); }, "labels is i32, but markers is u8"));
  EXPECT_TRUE(fails([&] { watershed(bytes, flat({3, 3}, i32, 1, 0), words); }, "markers is 3x3"));
  EXPECT_TRUE(fails([&] { watershed(bytes, words, words, {6}); }, "connectivity is 6"));
  EXPECT_TRUE(fails([&] { watershed(bytes, words, words, {8, floats}); }, "mask has"));
  EXPECT_TRUE(fails([&] { watershed(flat({4, 3}, f64, 1, 0), words, words); }, "source is f64",
                    ErrorCode::unsupported));
}

/// The definition of `level_basins`.
struct Descent {
  const Image& image;
  int connectivity;
  Size size = image.size();
  std::vector<double> heights = samples_of(image);

  [[nodiscard]] int floor_of(int pixel) const {
    for (;;) {
      std::vector<int> choices = neighbours_of(pixel, size, connectivity);
      choices.insert(choices.begin(), pixel);
      const int lowest = std::ranges::min(choices, {}, [&](int i) { return heights[i]; });
      if (std::exchange(pixel, lowest) == lowest) return pixel;
    }
  }

  [[nodiscard]] Image floors() const {
    return paint(size, image.type(), 1,
                 [&](int x, int y, int) { return heights[floor_of(y * size.width + x)]; });
  }

  [[nodiscard]] Image segments() const {
    std::vector<int> floors(heights.size());
    for (int i = 0; i < std::ssize(floors); ++i) floors[i] = floor_of(i);
    std::vector<int> firsts = floors;
    const auto first_of = [&](int i) {
      while (firsts[i] != i) i = firsts[i] = firsts[firsts[i]];
      return i;
    };
    for (int pixel = 0; pixel < std::ssize(floors); ++pixel) {
      if (floors[pixel] != pixel) continue;
      for (const int neighbour : neighbours_of(pixel, size, connectivity)) {
        if (heights[floors[neighbour]] != heights[pixel]) continue;
        const auto [early, late] = std::minmax({first_of(pixel), first_of(neighbour)});
        firsts[late] = early;
      }
    }
    return paint(size, u32, 1, [&](int x, int y, int) {
      const int first = first_of(y * size.width + x);
      return std::max(first / size.width - 1, 0) * size.width +
             std::max(first % size.width - (connectivity == 8 ? 1 : 0), 0);
    });
  }
};

TEST(Basins, EveryOutlineIsDrawnOnTheFloors) {
  using enum BasinStyle::Outline;
  Random random;
  for (int index = 0; index < case_count(20); ++index) {
    const SampleType type = index % 2 == 0 ? u8 : u16;
    const double brightest = range_of(type).highest;
    const BasinStyle style{random.pick({4, 8}), BasinStyle::Outline{index % 5}};
    const Size size{random.between(1, 70), random.between(1, 80)};
    const int tallest = random.pick({-1, 2, 30});
    const int rarity = random.pick({1, 1, 9});
    const Image image = paint(size, type, 1, [&](int, int, int) {
      return (brightest + 1) / 2 + (random.one_in(rarity) ? random.between(-2, tallest) : 0);
    });
    const Descent basins{image, style.connectivity};
    const Image floors = basins.floors();
    const Image drawn = paint(size, type, 1, [&](int x, int y, int) {
      const double own = sample_at(floors, x, y);
      const bool is_outline = own != sample_at(floors, std::max(x - 1, 0), y) ||
                              own != sample_at(floors, x, std::max(y - 1, 0));
      if (!is_outline || style.outline == none) return style.outline == only ? brightest : own;
      const bool is_white =
          style.outline == white || (style.outline == contrast && 2 * own < brightest);
      return is_white ? brightest : 0;
    });
    const Image labels = basins.segments();

    const Image before = flat(size, u32, 1, 7);
    const std::vector<Image> results =
        run_everywhere({{}, {image, before}, [&](const Frame& f) {
                          level_basins(f.out[0], f.out[1], style, f.stream);
                        }});
    EXPECT_TRUE(same_bits(results[0], drawn));
    EXPECT_TRUE(same_bits(results[1], labels));
  }
}

}  // namespace
}  // namespace pixact::test
