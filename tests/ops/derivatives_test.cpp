#include <pixact/derivatives.h>

#include <cmath>
#include <numbers>

#include "ops/stencil_reference.h"

namespace pixact::test {
namespace {

using enum SampleType;
using Weights = std::vector<double>;

constexpr std::array kTypes{u8, i8, u16, i16, f16, f32};

/// The weights that a filter lays on the image, row by row.
Weights kernel_of(int side, const std::function<void(ConstView, View)>& filter) {
  const Image impulse =
      paint({side, side}, u8, 1, [&](int x, int y, int) { return x == side / 2 && y == side / 2; });
  Image response(impulse.size(), i16, 1);
  filter(impulse, response);
  const Weights turned = samples_of(response);
  return {turned.rbegin(), turned.rend()};
}

Weights outer(const Weights& down, const Weights& across) {
  Weights weights;
  for (const double of_row : down) {
    for (const double of_column : across) weights.push_back(of_row * of_column);
  }
  return weights;
}

TEST(Derivatives, HaveTheTextbookKernels) {
  const auto of_sobel = [](int side, int dx, int dy) {
    return kernel_of(side, [=](auto in, auto out) { sobel(in, out, dx, dy, {.side = side}); });
  };
  EXPECT_EQ(of_sobel(3, 1, 0), outer({1, 2, 1}, {-1, 0, 1}));
  EXPECT_EQ(of_sobel(3, 1, 2), outer({1, -2, 1}, {-1, 0, 1}));
  EXPECT_EQ(of_sobel(5, 0, 1), outer({-1, -2, 0, 2, 1}, {1, 4, 6, 4, 1}));
  EXPECT_EQ(of_sobel(7, 3, 0), outer({1, 6, 15, 20, 15, 6, 1}, {-1, 0, 3, 0, -3, 0, 1}));
  EXPECT_EQ(kernel_of(3, [](auto in, auto out) { scharr(in, out, 0, 1); }),
            outer({-1, 0, 1}, {3, 10, 3}));
  EXPECT_EQ(kernel_of(3, [](auto in, auto out) { prewitt(in, out, 1, 0); }),
            outer({1, 1, 1}, {-1, 0, 1}));
  EXPECT_EQ(kernel_of(3, [](auto in, auto out) { roberts(in, out, Diagonal::down); }),
            (Weights{-1, 0, 0, 0, 1, 0, 0, 0, 0}));
  EXPECT_EQ(kernel_of(3, [](auto in, auto out) { roberts(in, out, Diagonal::up); }),
            (Weights{0, 0, -1, 0, 1, 0, 0, 0, 0}));
  EXPECT_EQ(kernel_of(3, [](auto in, auto out) { laplace(in, out); }),
            (Weights{0, 1, 0, 1, -4, 1, 0, 1, 0}));
  EXPECT_EQ(
      kernel_of(5, [](auto in, auto out) { laplace(in, out, {.side = 5}); }),
      (Weights{2, 4, 4, 4, 2, 4, 0, -8, 0, 4, 4, -8, -24, -8, 4, 4, 0, -8, 0, 4, 2, 4, 4, 4, 2}));
  EXPECT_EQ(kernel_of(3, [](auto in, auto out) { high_pass(in, out); }),
            (Weights{-1, -1, -1, -1, 8, -1, -1, -1, -1}));
}

/// x, y, the magnitude and the angle.
std::vector<Image> gradients_of(const Image& image, Size size, SampleType type,
                                const GradientOptions& options) {
  const Image before = flat(size, type, 1, 7);
  const Image angles = flat(size, f32, 1, 7);
  return run_everywhere({{image}, {before, before, before, angles}, [&](const Frame& f) {
                           gradient_vectors(f.in[0], f.out[0], f.out[1], f.out[2], f.out[3],
                                            options, f.stream);
                         }});
}

struct Vector {
  double x = 0, y = 0;
};

Vector gradient_at(const Bordered& subject, GradientKernel kernel, int x, int y, int channel) {
  const Weights smoothing =
      std::array<Weights, 4>{{{1, 2, 1}, {1, 4, 6, 4, 1}, {3, 10, 3}, {1, 1, 1}}}[int(kernel)];
  const Weights slope = smoothing.size() == 3 ? Weights{-1, 0, 1} : Weights{-1, -2, 0, 2, 1};
  const int side = std::ssize(slope);
  Vector sum;
  for (int j = 0; j < side; ++j) {
    for (int i = 0; i < side; ++i) {
      const double sample = subject.at(x + i - side / 2, y + j - side / 2, channel);
      sum.x += smoothing[j] * slope[i] * sample;
      sum.y += slope[j] * smoothing[i] * sample;
    }
  }
  return sum;
}

void check_gradients(const Bordered& subject, Random& random) {
  const GradientOptions options{GradientKernel{random.between(0, 3)},
                                NormKind{random.between(0, 2)},
                                FilterResult::real,
                                subject.border,
                                subject.fill,
                                random.one_in(3),
                                subject.conventions};
  const SampleType type = random.one_in(2) ? f32 : random.pick(kTypes);
  const std::vector<Image> results = gradients_of(subject.image, subject.size, type, options);
  // The kernels' weights add up to at most 96.
  const double room = is_float(subject.image.type()) ? 4 * 96 * 1000 * 0x1p-24 : 0;
  for (int y = 0; y < subject.size.height; ++y) {
    for (int x = 0; x < subject.size.width; ++x) {
      Vector best;
      double length = -1;
      bool is_near_tie = false;
      for (int c = 0; c < subject.image.channels(); ++c) {
        const Vector own = gradient_at(subject, options.kernel, x, y, c);
        const double own_length = std::sqrt(own.x * own.x + own.y * own.y);
        const double margin = 4 * room + (own_length < 4096 ? 0 : own_length * 0x1p-22);
        is_near_tie |= std::abs(own_length - length) < margin;
        if (own_length > length) best = own, length = own_length;
      }
      if (is_near_tie) continue;
      if (options.negates_x) best.x = 0 - best.x;
      const double magnitude =
          std::array{std::abs(best.x) + std::abs(best.y), length,
                     std::max(std::abs(best.x), std::abs(best.y))}[int(options.norm)];
      const auto result = [&](int i) { return sample_at(results[i], x, y); };
      ASSERT_TRUE(subject.gives(result(0), type, best.x, room));
      ASSERT_TRUE(subject.gives(result(1), type, best.y, room));
      ASSERT_TRUE(subject.gives(result(2), type, magnitude, 2 * room + magnitude * 0x1p-23));
      if (type != f32) continue;
      ASSERT_NEAR(result(3), std::atan2(result(1), result(0)), 4e-7);
    }
  }
}

TEST(Gradients, EveryTypeAndKernelMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(36); ++i) {
    const Size size{random.between(1, 70), random.between(1, 20)};
    check_gradients({noise(size, kTypes[i % 6], random.pick({1, 1, 2, 3, 4}), random), random},
                    random);
  }
}

TEST(Gradients, SeveralTilesAndStripsMatchTheReference) {
  Random random;
  for (const SampleType type : {u8, u16, i16, f32}) {
    check_gradients({noise({300, 35}, type, 1, random), random}, random);
  }
  check_gradients({noise({2900, 3}, u16, 3, random), random}, random);
}

TEST(Gradients, EveryTypeOfOneChannelAgreesEverywhere) {
  Random random;
  for (const auto& [from, to] :
       {std::pair{u8, i16}, {u8, f32}, {u16, f32}, {i16, f32}, {f32, f32}}) {
    const Image image = noise({9, 8000}, from, 1, random);
    const Image before = flat(image.size(), to, 1, 0);
    const Image angles = flat(image.size(), f32, 1, 0);
    const GradientOptions options{.norm = random.pick({NormKind::l2, NormKind::l2, NormKind::l1}),
                                  .conventions = {.truncate_after = 0}};
    run_everywhere({{image}, {before, before, before, angles}, [&](const Frame& f) {
                      gradient_vectors(f.in[0], f.out[0], f.out[1], f.out[2], f.out[3], options,
                                       f.stream);
                    }});
  }
}

TEST(Gradients, EveryDirectionHasItsAngle) {
  using std::numbers::pi;
  for (const auto [x, y, angle] : {std::array{0., 0., 0.},
                                   {1, 0, 0},
                                   {1, 1, pi / 4},
                                   {0, 1, pi / 2},
                                   {-1, 0, pi},
                                   {-1, -1, -3 * pi / 4},
                                   {0, -1, -pi / 2}}) {
    const Image ramp = paint({3, 3}, i16, 1, [&](int i, int j, int) { return x * i + y * j; });
    const std::vector<Image> results = gradients_of(ramp, ramp.size(), f32, {});
    EXPECT_EQ(sample_at(results[0], 1, 1), 8 * x);
    EXPECT_EQ(sample_at(results[1], 1, 1), 8 * y);
    EXPECT_NEAR(sample_at(results[3], 1, 1), angle, 4e-7);
  }
}

TEST(Gradients, EveryNanShowsInItsEightNeighbours) {
  for (const NormKind norm : {NormKind::l1, NormKind::l2, NormKind::inf}) {
    const Image image = paint({7, 7}, f32, 3, [&](int x, int y, int c) {
      return x == 3 && y == 3 && c == int(norm) ? NAN : x * y + c;
    });
    const std::vector<Image> results = gradients_of(image, image.size(), f32, {.norm = norm});
    for (const int i : {2, 3}) {
      EXPECT_EQ(
          std::ranges::count_if(samples_of(results[i]), [](double v) { return std::isnan(v); }), 8);
    }
  }
}

TEST(Gradients, TheMagnitudeAloneIsTheSameAndSurvivesTheSlowTrials) {
  Random random;
  const Image image = noise({96, 40}, f32, 1, random);
  const Trial trial{{image}, {image}, [](const Frame& f) {
                      gradient_magnitude(f.in[0], f.out[0], {}, f.stream);
                    }};
  EXPECT_TRUE(same_bits(result_of(trial), gradients_of(image, image.size(), f32, {})[2]));
  expect_robust(trial);
}

TEST(Derivatives, RefuseBadArguments) {
  Image image = flat({8, 8}, u8, 1, 0);
  Image result = flat({8, 8}, f32, 1, 0);
  Image other = flat({8, 7}, f32, 1, 0);
  Image many = flat({8, 8}, u8, 5, 0);
  Image colour = flat({8, 8}, u8, 3, 0);
  EXPECT_TRUE(fails([&] { sobel(image, result, 3, 0); }, "dx is 3"));
  EXPECT_TRUE(fails([&] { sobel(image, result, 1, 0, {.side = 4}); }, "side is 4"));
  EXPECT_TRUE(fails([&] { scharr(image, result, 1, 0, {.side = 5}); }, "it must be 3"));
  EXPECT_TRUE(fails([&] { high_pass(image, result, {.side = -1}); }, "side is -1"));
  EXPECT_TRUE(
      fails([&] { gradient_magnitude(many, result); }, "at most 4", ErrorCode::unsupported));
  EXPECT_TRUE(fails([&] { gradient_magnitude(colour, colour); }, "destination has 3 channels"));
  EXPECT_TRUE(fails([&] { gradient_magnitude(image, other); }, "8x7"));
  EXPECT_TRUE(fails([&] { gradient_magnitude(image, {}); }, "0x0"));
  EXPECT_TRUE(fails([&] { gradient_vectors(image, result, other, {}, {}); }, "y is 8x7"));
  EXPECT_TRUE(fails([&] { gradient_vectors(image, result, result, {}, {}); }, "y overlaps x"));
}

}  // namespace
}  // namespace pixact::test
