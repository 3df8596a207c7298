#include <pixact/distance.h>

#include <algorithm>
#include <cmath>

#include "harness/trial.h"

namespace pixact::test {
namespace {

using enum SampleType;
using enum DistanceFormat;

/// The definition: every pixel tries every site.
struct Transform {
  Image source;
  DistanceOptions options;

  [[nodiscard]] Image expected_sites() const {
    std::vector<Point> sites;
    for (int x = 0; x < source.width(); ++x) {
      for (int i = 0; i < source.height(); ++i) {
        const int y = options.conventions.prefers_lower ? source.height() - 1 - i : i;
        if ((sample_at(source, x, y) == 0) != options.invert) sites.push_back({x, y});
      }
    }
    Point nearest{-1, -1};
    return paint(source.size(), i32, 2, [&](int x, int y, int c) {
      if (c == 0 && !sites.empty()) {
        nearest = std::ranges::min(sites, {}, [&](Point site) { return square(site, x, y); });
      }
      return c == 0 ? nearest.x : nearest.y;
    });
  }

  static double square(Point site, double x, double y) {
    return site.x < 0 ? INFINITY : (x - site.x) * (x - site.x) + (y - site.y) * (y - site.y);
  }

  [[nodiscard]] Image expected_distances(const ConstView& sites) const {
    return paint(source.size(), distance_type(options.format), 1, [&](int x, int y, int) {
      const double exact = square(sites.row<Point>(y)[x], x, y);
      if (options.format == squared) return std::min<double>(exact, UINT32_MAX);
      const double root = std::sqrt(exact);
      return options.format == whole ? std::min<double>(std::floor(root), UINT16_MAX) : root;
    });
  }

  Image old_sites = flat(source.size(), i32, 2, 7);
  Image old_distances = flat(source.size(), distance_type(options.format), 1, 7);

  [[nodiscard]] Trial distances_alone() const {
    return {{source}, {old_distances}, [this](const Frame& f) {
              distance_transform(f.in[0], f.out[0], options, f.stream);
            }};
  }

  [[nodiscard]] Trial with_sites() const {
    return {{source}, {old_sites, old_distances}, [this](const Frame& f) {
              nearest_sites(f.in[0], f.out[0], f.out[1], options, f.stream);
            }};
  }

  void check() const {
    SCOPED_TRACE(testing::Message()
                 << source.width() << "x" << source.height() << " " << name_of(source.type())
                 << ", format " << static_cast<int>(options.format));
    const Image sites = expected_sites();
    const Image distances = expected_distances(sites);
    const std::vector<Image> results = run_everywhere(with_sites());
    EXPECT_TRUE(same_bits(results[0], sites));
    EXPECT_TRUE(same_bits(results[1], distances));
    EXPECT_TRUE(same_bits(result_of(distances_alone()), distances));
  }
};

Image with_sites_at(Size size, const std::vector<Point>& sites) {
  Image image = flat(size, u8, 1, 1);
  for (const Point site : sites) *image.view().at(site.x, site.y) = std::byte{0};
  return image;
}

TEST(Distance, EveryTypeAndFormatEqualsTheDefinition) {
  Random random;
  for (const SampleType type : {u8, i8, u16, i16, u32, i32, u64, i64, f32, f64}) {
    for (int index = 0; index < case_count(8); ++index) {
      const Size size{random.between(1, random.pick({3, 40, 90})),
                      random.between(1, random.pick({3, 35, 70}))};
      const int rarity = random.pick({2, 9, 100, 2000});
      const bool invert = random.one_in(2);
      const double other = random.one_in(2) ? range_of(type).highest : 1;
      const auto value = [&](int, int, int) { return random.one_in(rarity) != invert ? 0 : other; };
      const DistanceConventions ties{.prefers_lower = index % 3 == 0};
      Transform{paint(size, type, 1, value), {DistanceFormat{index % 4}, invert, ties}}.check();
    }
  }
}

TEST(Distance, FarSitesOnALatticeTieByTheRule) {
  Random random;
  for (int index = 0; index < case_count(12); ++index) {
    const Size size{random.between(200, 900), random.between(2, 70)};
    const int spacing = random.pick({1, 2, 10});
    std::vector<Point> sites(random.pick({2, 5, 40}));
    for (Point& site : sites) {
      site = {random.between(0, size.width / 2) / spacing * spacing + index % 2 * size.width / 3,
              random.between(0, size.height - 1) / spacing * spacing};
    }
    const DistanceConventions ties{.prefers_lower = random.one_in(2)};
    Transform{with_sites_at(size, sites), {DistanceFormat{index % 4}, false, ties}}.check();
  }
}

TEST(Distance, SlopesAndCurvesOfSitesReachFarRows) {
  for (const int slope : {0, 1, 3}) {
    std::vector<Point> sites(90);
    for (int x = 0; x < 90; ++x) sites[x] = {x, slope * x / 2 + slope * (x - 40) * (x - 40) / 300};
    Transform{with_sites_at({90, 480}, sites), {}}.check();
  }
}

TEST(Distance, EveryFormatMarksAnImageWithoutSites) {
  for (const DistanceFormat format : {float32, float64, whole, squared}) {
    Transform{flat({37, 34}, f32, 1, NAN), {format}}.check();
    Transform{flat({1, 32'768}, u8, 1, 3), {format}}.check();
  }
}

TEST(Distance, LongSidesDoNotWrap) {
  const Transform corner{with_sites_at({1025, 64}, {{0, 0}}), {}};
  EXPECT_NEAR(sample_at(result_of(corner.distances_alone()), 1024, 63), 1025.936, 1e-3);
  Transform{with_sites_at({32'767, 1}, {{32'766, 0}}), {squared}}.check();
  Transform{with_sites_at({12'288, 2}, {{5, 1}, {9001, 0}}), {}}.check();
  Transform{with_sites_at({70'000, 2}, {{0, 1}, {2, 0}}), {squared}}.check();
  Transform{with_sites_at({70'000, 1}, {{69'999, 0}}), {whole}}.check();
  Transform{with_sites_at({2, 33'000}, {{1, 32'900}}), {}}.check();
}

TEST(Distance, IsRobust) {
  Random random;
  const auto value = [&](int, int, int) { return random.one_in(300) ? 0 : 1; };
  const Transform transform{paint({150, 140}, f32, 1, value), {}};
  expect_robust(transform.distances_alone());
  expect_robust(transform.with_sites());
}

TEST(Distance, RefusesBadArguments) {
  Image mask = flat({4, 3}, u8, 1, 0);
  Image floats = flat({4, 3}, f32, 1, 0);
  Image tall = flat({1, 40'000}, i16, 2, 0);
  EXPECT_TRUE(fails([&] { distance_transform(mask, floats, {whole}); }, "with 1 of u16"));
  EXPECT_TRUE(fails([&] { distance_transform(mask, {}); }, "distances is 0x0"));
  EXPECT_TRUE(fails([&] { distance_transform(flat({4, 3}, u8, 3, 0), floats); }, "3 channels"));
  EXPECT_TRUE(fails([&] { nearest_sites(mask, floats, {}); }, "2 of i32"));
  EXPECT_TRUE(fails([&] { nearest_sites(mask, {}, {}); }, "both empty"));
  EXPECT_TRUE(fails([&] { nearest_sites(flat(tall.size(), u8, 1, 0), tall, {}); }, "cannot hold"));
  EXPECT_TRUE(fails([&] { distance_transform(Image({kMaxDistanceSide + 1, 1}, u8), floats); },
                    "a side may have up to"));
}

}  // namespace
}  // namespace pixact::test
