#include <pixact/arrange.h>
#include <pixact/copy.h>
#include <pixact/resize.h>
#include <pixact/resize_regions.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "harness/trial.h"

namespace pixact::test {
namespace {

using enum SampleType;
using enum Resampling;

constexpr std::array kBlendedTypes{u8, u16, i16, i32, f16, f32, f64};
constexpr std::array kFilters{nearest, linear, cubic, lanczos, area};

double sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

double kernel(Resampling filter, double x) {
  x = std::abs(x);
  if (filter == linear) return std::max(1 - x, 0.0);
  if (filter == lanczos) return x < 3 ? sinc(x) * sinc(x / 3) : 0;
  if (x < 1) return 1.5 * x * x * x - 2.5 * x * x + 1;
  return x < 2 ? -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2 : 0;
}

/// The header's definition for pixel `i` of a side that goes from n to m pixels.
std::map<int, double> weights_of(int i, int n, int m, const ResizeOptions& options) {
  if (options.interpolation == nearest) return {{(2LL * i + 1) * n / (2LL * m), 1}};
  const double scale = 1.0 * n / m;
  const double centre = (i + 0.5) * scale - 0.5;
  const bool by_area = options.interpolation == area;
  const bool drops = options.antialias || by_area;
  const double width = drops ? std::max(scale, 1.0) : 1;
  std::map<int, double> weights;
  double sum = 0;
  for (int k = static_cast<int>(centre - 3 * width) - 1; k < centre + 3 * width + 1; ++k) {
    const double weight =
        by_area ? std::max(std::min(k + 1.0, (i + 1) * scale) - std::max(k + 0.0, i * scale), 0.0)
                : kernel(options.interpolation, (k - centre) / width);
    if (weight == 0 || (drops && (k < 0 || k >= n))) continue;
    weights[std::clamp(k, 0, n - 1)] += weight;
    sum += weight;
  }
  for (auto& [k, weight] : weights) weight /= sum;
  return weights;
}

/// Resizes the rows of a matrix of pixels, and transposes it.
std::vector<double> reference_pass(const std::vector<double>& samples, int n, int m, int channels,
                                   const ResizeOptions& options) {
  const std::size_t rows = samples.size() / n / channels;
  std::vector<double> result(rows * m * channels);
  for (int i = 0; i < m; ++i) {
    for (const auto& [k, weight] : weights_of(i, n, m, options)) {
      for (std::size_t y = 0; y < rows; ++y) {
        for (int c = 0; c < channels; ++c) {
          result[(i * rows + y) * channels + c] += weight * samples[(y * n + k) * channels + c];
        }
      }
    }
  }
  return result;
}

Trial trial_of(const Image& source, const Image& before, const ResizeOptions& options) {
  return {
      {source}, {before}, [=](const Frame& f) { resize(f.in[0], f.out[0], options, f.stream); }};
}

Image resized(const Image& source, Size size, const ResizeOptions& options) {
  return result_of(trial_of(source, flat(size, source.type(), source.channels(), 3), options));
}

/// Half a step of the type, and what the arithmetic may add to it.
double tolerance_of(SampleType type) {
  const std::map<SampleType, double> all{{u8, 0.51},  {u16, 0.56},  {i16, 0.56}, {i32, 0.501},
                                         {f16, 0.51}, {f32, 0.002}, {f64, 1e-9}};
  return all.at(type);
}

void check(const Image& source, Size size, const ResizeOptions& options) {
  const int channels = source.channels();
  SCOPED_TRACE(testing::Message() << source.width() << "x" << source.height() << " to "
                                  << size.width << "x" << size.height << ", " << channels << " of "
                                  << name_of(source.type()) << ", filter "
                                  << static_cast<int>(options.interpolation) << ", antialias "
                                  << options.antialias << ", keeping " << options.keep_channels);
  const std::vector<double> actual = samples_of(resized(source, size, options));
  const std::vector<double> exact = reference_pass(
      reference_pass(samples_of(source), source.width(), size.width, channels, options),
      source.height(), size.height, channels, options);
  const Range range =
      is_float(source.type()) ? Range{-HUGE_VAL, HUGE_VAL} : range_of(source.type());
  const double tolerance = options.interpolation == nearest ? 0 : tolerance_of(source.type());
  for (std::size_t i = 0; i < exact.size(); ++i) {
    const bool kept = i % channels < 32 && (options.keep_channels >> i % channels & 1) != 0;
    ASSERT_NEAR(actual[i], kept ? 3 : std::clamp(exact[i], range.lowest, range.highest), tolerance)
        << "sample " << i;
  }
}

void check_noise(Size from, Size to, Resampling filter, Random& random) {
  const SampleType type = random.one_in(2) ? u8 : random.pick(kBlendedTypes);
  const int channels = random.pick({1, 1, 2, 3, 3, 4, 6});
  const ChannelSet kept = random.one_in(6) ? random.between(0, (1 << channels) - 1) : 0;
  check(noise(from, type, channels, random), to, {filter, random.one_in(2), 0, kept});
}

TEST(Resize, EveryWidthMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(210); ++i) {
    const Size from{i % 70 + 1, random.between(1, 24)};
    check_noise(from, {random.between(1, 70), random.between(1, 24)}, random.pick(kFilters),
                random);
  }
}

TEST(Resize, EveryKernelMatchesTheReferenceAcrossTiles) {
  Random random;
  for (const SampleType type : kBlendedTypes) {
    check(noise({600, 9}, type, 3, random), {401, 6}, {linear, false});
    check(noise({600, 40}, type, 2, random), {13, 3}, {cubic});
  }
  for (const Resampling filter : kFilters)
    check(noise({700, 30}, u8, 3, random), {467, 20}, {filter, false});
  check(noise({9, 9}, u8, 300, random), {5, 12}, {cubic});
  for (const SampleType type : {u8, u16, f32}) {
    check(noise({1200, 9}, type, 1, random), {803, 6}, {linear});
    check(noise({300, 9}, type, 4, random), {201, 6}, {cubic, false});
    check(noise({300, 5}, type, 4, random), {500, 9}, {linear, false, 0, 0b1000});
    check(noise({300, 5}, type, 2, random), {150, 9}, {area});
    check(noise({700, 9}, type, 3, random), {351, 6}, {cubic, false});
  }
}

TEST(Resize, EveryReachOfShortFiltersMatchesTheReference) {
  Random random;
  for (const SampleType type : {u8, u16, i16, f32}) {
    for (int channels = 1; channels <= 4; ++channels) {
      for (const double shrink : {0.3, 0.9, 1.3, 1.9, 2.1, 3.4, 7.9}) {
        const Size from{random.between(1100, 1200) / channels, random.between(9, 14)};
        const Size to{static_cast<int>(from.width / shrink), random.between(5, 11)};
        check(noise(from, type, channels, random), to, {random.pick(kFilters), random.one_in(3)});
        check(noise(from, type, channels, random), to, {random.pick({nearest, linear}), false});
      }
    }
  }
}

/// Resizes three planes together, which lie out of order in one image.
void check_planes(Size from, Size to, SampleType type, Resampling filter, Random& random) {
  const ResizeOptions options{filter, false};
  const Image stacked = noise({from.width, 3 * from.height}, type, 1, random);
  const Image before = flat({to.width, 3 * to.height}, type, 1, 3);
  const auto planes_of = [](auto view) {
    const auto third = [&](int i) {
      return view.region({0, i * view.height / 3, view.width, view.height / 3});
    };
    return std::array{third(1), third(2), third(0)};
  };
  const Image result = result_of({{stacked}, {before}, [&](const Frame& f) {
                                    stretching::resize_planes(
                                        planes_of(f.in[0]), planes_of(f.out[0]), options, f.stream);
                                  }});
  for (int i = 0; i < 3; ++i) {
    EXPECT_TRUE(same_bits(planes_of(result.view())[i],
                          resized(clone(planes_of(stacked.view())[i], Memory::host), to, options)));
  }
}

TEST(Resize, EveryPlaneHasTheBitsOfItsOwnResize) {
  Random random;
  for (const SampleType type : {u8, u16, f32}) {
    for (const Resampling filter : {nearest, linear, cubic}) {
      check_planes({300, 20}, {201, 13}, type, filter, random);
    }
  }
}

TEST(Resize, PlanesThatFillTheGpuHaveTheBitsOfTheirOwnResize) {
  Random random;
  check_planes({193, 14'000}, {131, 9'509}, u16, linear, random);
  check_planes({5, 11'000}, {7, 19'003}, i16, linear, random);
}

TEST(Resize, HalvingBytesTakesMeansWithTiesToEven) {
  Random random;
  for (const int channels : {1, 3, 4}) {
    const Image source = noise({2 * random.between(64, 200), 10}, u8, channels, random);
    const Size half{source.width() / 2, 5};
    const Image means = paint(half, u8, channels, [&](int x, int y, int c) {
      double sum = 0;
      for (int i = 0; i < 4; ++i) sum += sample_at(source, 2 * x + i % 2, 2 * y + i / 2, c);
      return std::nearbyint(sum / 4);
    });
    EXPECT_TRUE(same_bits(resized(source, half, {area}), means));
    ResizeOptions options{.antialias = false};
    EXPECT_TRUE(same_bits(resized(source, half, options), means));
    options.whole_destination = half;
    options.destination_origin = {1, 2};
    const Rect piece{1, 2, half.width - 1, 2};
    EXPECT_TRUE(same_bits(resized(source, {piece.width, 2}, options), means.view().region(piece)));
  }
}

TEST(Resize, TallTilesGiveTheSameBitsAsPieces) {
  Random random;
  const Image source = noise({3840, 540}, u8, 1, random);
  ResizeOptions options{.antialias = false};
  const Image whole = resized(source, {3840, 2160}, options);
  options.whole_destination = whole.size();
  options.destination_origin = {0, 1000};
  EXPECT_TRUE(
      same_bits(resized(source, {3840, 70}, options), whole.view().region({0, 1000, 3840, 70})));
}

/// On a GPU, the rows of a small image are shared among more warps, by kernels of their own.
TEST(Resize, ImagesThatFillTheGpuHaveTheBitsOfTheirPieces) {
  PIXACT_NEEDS_GPU();
  Random random;
  for (const SampleType type : kBlendedTypes) {
    for (const ResizeOptions& filter :
         {ResizeOptions{area}, {cubic, false}, {lanczos, false}, {lanczos, true}}) {
      for (const Size samples :
           {Size{random.between(36, 70), 6000}, {random.between(1100, 1200), 2000}}) {
        const int channels = random.between(1, 4);
        const Size from{samples.width / channels, samples.height * 7 / 5};
        const Size to{from.width * 5 / 7, samples.height};
        const Image source = noise(from, type, channels, random);
        ResizeOptions options = filter;
        options.keep_channels = random.one_in(4) ? 0b10 & ((1 << channels) - 1) : 0;
        const Image whole = resized(source, to, options);
        const Rect piece{0, random.between(0, to.height - 30), to.width, 30};
        options.whole_destination = to;
        options.destination_origin = {0, piece.y};
        EXPECT_TRUE(same_bits(resized(source, {to.width, piece.height}, options),
                              whole.view().region(piece)));
      }
    }
  }
}

TEST(Resize, ScalesFromASeventeenthToSeventeenMatchTheReference) {
  Random random;
  for (int factor = 2; factor <= 17; ++factor) {
    const Size small{random.between(20, 50), random.between(2, 5)};
    const Size large{small.width * factor + random.pick({0, 0, 1}), small.height * factor};
    check_noise(large, small, random.pick(kFilters), random);
    check_noise(small, large, random.pick(kFilters), random);
  }
}

TEST(Resize, LargeImagesMatchTheReference) {
  Random random;
  check(noise({1280, 720}, u8, 1, random), {853, 480}, {lanczos, false});
  check(noise({70'001, 2}, u8, 1, random), {99'999, 3}, {cubic});
  check(noise({2, 70'001}, u16, 1, random), {3, 40'000}, {linear});
  for (const SampleType type : {u8, u16, f32}) {
    check(noise({60'000, 2}, type, 1, random), {2, 1}, {lanczos});
    check(noise({2, 60'000}, type, 1, random), {1, 2}, {area});
  }
  check(noise({60'000, 2}, u8, 3, random), {7, 5}, {linear, false});
  check(noise({30'000, 2}, u8, 3, random), {10, 3000}, {cubic, true, 0, 0b010});  // Columns first.
}

TEST(Resize, NearestMovesAnyType) {
  Random random;
  for (const SampleType type : kAllTypes)
    check(noise({31, 9}, type, 2, random), {20, 14}, {nearest});
}

TEST(Resize, GivesTheKnownAnswers) {
  const Image ramp = paint({40, 4}, u8, 1, [](int x, int, int) { return x; });
  EXPECT_TRUE(same_bits(resized(ramp, {8, 4}, {nearest}),
                        paint({8, 4}, u8, 1, [](int x, int, int) { return 5 * x + 2; })));
  EXPECT_EQ(samples_of(resized(picture({2, 1}, u8, {0, 100}), {4, 1}, {})),
            (std::vector<double>{0, 25, 75, 100}));
  EXPECT_EQ(samples_of(resized(picture({4, 1}, u8, {0, 1, 1, 2}), {2, 1}, {area})),
            (std::vector<double>{0, 2}));
  const Image stripes = paint({64, 1}, u8, 1, [](int x, int, int) { return x % 4 == 0 ? 200 : 0; });
  EXPECT_EQ(sample_at(resized(stripes, {16, 1}, {}), 8, 0), 50);
  EXPECT_EQ(sample_at(resized(stripes, {16, 1}, {.antialias = false}), 8, 0), 0);
}

TEST(Resize, KeepsConstantsAndTheIdentityExact) {
  Random random;
  for (const SampleType type : kBlendedTypes) {
    for (const Resampling filter : kFilters) {
      const ResizeOptions options{filter, random.one_in(2)};
      const double value = is_float(type) ? 0.1 : range_of(type).highest - 1;
      const Size size{random.between(1, 40), random.between(1, 12)};
      EXPECT_TRUE(
          same_bits(resized(flat({random.pick({7, 3001}), 5}, type, 1, value), size, options),
                    flat(size, type, 1, value)));
      const Image source = noise(size, type, 3, random);
      EXPECT_TRUE(same_bits(resized(source, size, options), source));
    }
  }
}

TEST(Resize, SpecialFloatsSpoilOnlyThePixelsThatWeighThem) {
  for (const SampleType type : {f16, f32, f64}) {
    const Image odd = picture({7, 1}, type, {1, NAN, 2, HUGE_VAL, -0.0, -HUGE_VAL, 3});
    EXPECT_TRUE(same_bits(resized(odd, odd.size(), {lanczos}), odd));
    const Image row = picture({4, 1}, type, {1, 1, NAN, 1});
    EXPECT_TRUE(same_bits(resized(row, {12, 1}, {}),
                          picture({12, 1}, type, {1, 1, 1, 1, 1, NAN, NAN, NAN, NAN, NAN, 1, 1})));
  }
}

TEST(Resize, CommutesWithMirroring) {
  Random random;
  for (const Resampling filter : {linear, cubic, lanczos, area}) {
    Image source = noise({53, 31}, f64, 1, random);
    Image expected = resized(source, {20, 47}, {filter});
    mirror(expected, expected, Flip::both);
    mirror(source, source, Flip::both);
    const std::vector<double> actual = samples_of(resized(source, {20, 47}, {filter}));
    EXPECT_TRUE(std::ranges::equal(actual, samples_of(expected),
                                   [](double a, double b) { return std::abs(a - b) < 1e-10; }));
  }
}

/// Makes a random piece of the result from its footprint and a random margin.
void check_piece(const Image& source, Size size, ResizeOptions options, Random& random) {
  Image whole(size, source.type(), source.channels());
  resize(source, whole, options);
  const Point corner{random.between(0, size.width - 1), random.between(0, size.height - 1)};
  const Rect piece{corner.x, corner.y, random.between(1, size.width - corner.x),
                   random.between(1, size.height - corner.y)};
  Rect held = resize_footprint(source.size(), size, piece, options);
  const int margin = random.between(0, std::min(held.x, 2));
  held.x -= margin;
  held.width += margin;
  options.whole_source = source.size();
  options.whole_destination = size;
  options.source_origin = {held.x, held.y};
  options.destination_origin = corner;
  const Image part = clone(source.view().region(held), Memory::host);
  EXPECT_TRUE(
      same_bits(resized(part, {piece.width, piece.height}, options), whole.view().region(piece)));
}

TEST(Resize, EveryPieceHasTheBitsOfTheWhole) {
  Random random;
  const auto any_size = [&] { return Size{random.between(1, 90), random.between(1, 40)}; };
  for (int i = 0; i < case_count(200); ++i) {
    const Image source = noise(any_size(), random.pick(kBlendedTypes), random.pick({1, 3}), random);
    check_piece(source, any_size(), {random.pick(kFilters), random.one_in(2)}, random);
  }
  check_piece(noise({3000, 2}, f32, 1, random), {10, 900}, {cubic}, random);  // Columns first.
}

TEST(Resize, RefusesAPieceThatLacksSamples) {
  const Image source = flat({4, 4}, u8, 1, 1);
  Image image = flat({2, 2}, u8, 1, 0);
  ResizeOptions options{.whole_source = {8, 8}, .whole_destination = {4, 4}};
  EXPECT_TRUE(fails([&] { resize(source, image, options); }, "needs 5x5 at (0, 0)"));
  options.destination_origin = {3, 0};
  EXPECT_TRUE(fails([&] { resize(source, image, options); }, "not inside the whole 4x4"));
}

TEST(Resize, FitsInABoxWithoutGrowing) {
  EXPECT_EQ(fitted_size({4000, 3000}, {256, 256}), (Size{256, 192}));
  EXPECT_EQ(fitted_size({3, 5000}, {100, 100}), (Size{1, 100}));
  EXPECT_EQ(fitted_size({30, 20}, {100, 100}), (Size{30, 20}));
}

TEST(Resize, SurvivesTheSlowTrials) {
  Random random;
  const Image source = noise({300, 200}, u8, 3, random);
  expect_robust(trial_of(source, flat({211, 130}, u8, 3, 0), {cubic}));
  expect_robust(trial_of(source, flat({12, 11}, u8, 3, 0), {lanczos}));
  expect_robust(trial_of(source, flat({333, 130}, u8, 3, 0), {nearest}));
}

TEST(Resize, RefusesBadArguments) {
  const Image source = flat({4, 4}, u8, 1, 1);
  Image image = flat({1, 1}, u8, 1, 0);
  EXPECT_TRUE(fails([&] { resize(flat({4, 4}, u8, 2, 1), image); }, "source has 2 channel(s)"));
  EXPECT_TRUE(fails([&] { resize(source.view().region({}), image); }, "source is empty"));
  EXPECT_TRUE(fails([&] { resize(source, image, {Resampling(5)}); }, "interpolation has"));
  EXPECT_TRUE(fails([&] { resize(source, image, {.scale = 0.5}); }, "scale gives a size of 2x2"));
  EXPECT_TRUE(fails([&] { resize(source, image, {.scale = NAN}); }, "scale is nan"));
  EXPECT_TRUE(fails([&] { resize(source, image, {.scale = 1e30}); }, "longer than"));
  EXPECT_TRUE(fails([&] { resize(flat({70'000, 1}, u8, 1, 1), image); }, "resize in two steps"));
  Image words({1, 1}, u32);
  EXPECT_TRUE(fails([&] { resize(flat({4, 4}, u32, 1, 1), words); }, "only with nearest",
                    ErrorCode::unsupported));
  EXPECT_EQ(sample_at(image, 0, 0), 0);
}

}  // namespace
}  // namespace pixact::test
