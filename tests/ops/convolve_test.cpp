#include <pixact/convolve.h>

#include <cmath>

#include "ops/stencil_reference.h"

namespace pixact::test {
namespace {

using enum SampleType;
using Weights = std::vector<double>;
using Filter = std::function<void(const Frame&, const ConvolveOptions&)>;

constexpr std::array kTypes{u8, i8, u16, i16, i32, f16, f32, f64};

/// A fifth of them are 0.
Weights random_weights(int count, bool whole, int largest, Random& random) {
  Weights weights(count);
  for (double& weight : weights) {
    weight = whole ? random.between(-largest, largest) : float(random.real(-1, 1));
    if (random.one_in(5)) weight = 0;
  }
  return weights;
}

/// A random image, and random options for it.
struct Subject : Bordered {
  Subject(Size shape, SampleType from, SampleType to, int channels, Random& random)
      : Bordered(noise(shape, from, channels, random), random),
        before(flat(size, to, channels, 7)) {
    options = {
        .correlate = random.one_in(2), .border = border, .fill = fill, .conventions = conventions};
    if (random.one_in(2)) options.divisor = random.pick({2, 9, -23, 1000});
    if (random.one_in(5)) options.offset = random.between(-50, 128);
    if (random.one_in(5)) options.keep_channels = 1 << random.between(0, std::min(channels, 9) - 1);
  }

  [[nodiscard]] Trial trial(const Filter& filter) const {
    return {{image}, {before}, [=, this](const Frame& f) { filter(f, options); }};
  }

  void expect(const Trial& call, Size window, const Weights& weights) const {
    SCOPED_TRACE(testing::Message() << "window " << window.width << "x" << window.height);
    const Image result = result_of(call);
    const auto is_wide = [](SampleType type) { return type == i32 || type == f64; };
    const double unit = is_wide(image.type()) || is_wide(result.type()) ? 0x1p-53 : 0x1p-24;
    const bool is_exact = !is_float(image.type()) &&
                          std::ranges::all_of(weights, [](double w) { return w == std::trunc(w); });
    const int turn = options.correlate ? 1 : -1;
    for (int i = 0; const double actual : samples_of(result)) {
      const int channel = i % image.channels();
      const int x = i / image.channels() % size.width;
      const int y = i++ / image.channels() / size.width;
      if (channel < 32 && (options.keep_channels >> channel & 1) != 0) {
        ASSERT_EQ(actual, 7);
        continue;
      }
      long double sum = 0;
      double magnitude = 0;
      for (int k = 0; k < std::ssize(weights); ++k) {
        const long double term = static_cast<long double>(weights[k]) *
                                 at(x + turn * (k % window.width - window.width / 2),
                                    y + turn * (k / window.width - window.height / 2), channel);
        sum += term;
        magnitude += std::abs(term);
      }
      const double exact = sum / options.divisor + options.offset;
      // Each addition may round, as may the division and the offset.
      double room = 2 * unit * (std::abs(exact) + std::abs(options.offset));
      if (is_exact && !is_float(result.type()) && options.offset == 0) room = 0;
      if (!is_exact) room += unit * (weights.size() + 2) * magnitude / std::abs(options.divisor);
      ASSERT_TRUE(gives(actual, result.type(), exact, room)) << "at " << x << ", " << y;
    }
  }

  Image before;
  ConvolveOptions options;
};

Subject small_subject(int number, Random& random) {
  const SampleType from = kTypes[number % 8];
  return {{random.between(1, 70), random.between(1, 20)},
          from,
          random.one_in(2) ? from : random.pick(kTypes),
          random.pick({1, 1, 2, 3, 4, 6}),
          random};
}

Filter with_kernel(Size window, const Weights& weights) {
  return [=](const Frame& f, ConvolveOptions options) {
    options.window = window;
    convolve(f.in[0], f.out[0], Values(weights), options, f.stream);
  };
}

Filter separable(const Weights& across, const Weights& down) {
  return [=](const Frame& f, const ConvolveOptions& options) {
    convolve_separable(f.in[0], f.out[0], Values(across), Values(down), options, f.stream);
  };
}

void check_kernel(const Subject& subject, Size window, const Weights& weights) {
  subject.expect(subject.trial(with_kernel(window, weights)), window, weights);
}

/// The subject's options give the window.
void check_kernel_in_memory(const Subject& subject, SampleType type, const Weights& weights) {
  const Image kernel = picture({int(weights.size()), 1}, type, weights);
  const auto call = [&](const Frame& f) {
    convolve_with(f.in[0], f.in[1], f.out[0], subject.options, f.stream);
  };
  subject.expect({{subject.image, kernel}, {subject.before}, call}, subject.options.window,
                 weights);
}

void check_separable(const Subject& subject, const Weights& across, const Weights& down) {
  Weights weights;
  for (const double of_row : down) {
    for (const double of_column : across) weights.push_back(of_row * of_column);
  }
  subject.expect(subject.trial(separable(across, down)), {int(across.size()), int(down.size())},
                 weights);
}

TEST(Convolve, EveryPairOfTypesMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(64); ++i) {
    const Subject subject({random.between(1, 70), random.between(1, 12)}, kTypes[i % 8],
                          kTypes[i / 8 % 8], random.pick({1, 1, 2, 3, 4, 6}), random);
    const Size window{random.between(1, 6), random.between(1, 6)};
    check_kernel(subject, window,
                 random_weights(window.width * window.height, !random.one_in(3),
                                random.pick({2, 5, 40000}), random));
  }
}

TEST(Convolve, EveryShapeOfSmallKernelMatchesTheReference) {
  Random random;
  for (const Size window : {Size{3, 3}, {5, 5}, {4, 2}, {7, 1}, {17, 1}, {1, 5}, {2, 13}, {7, 7}}) {
    for (const SampleType from : {u8, i8, u16, i16, f16, f32}) {
      const int channels = random.pick({1, 2, 3, 4, 5});
      const Size size{random.between(1, 900 / channels), random.between(1, 7)};
      Subject subject(size, from, random.pick({from, from, i16, f32}), channels, random);
      const bool whole = subject.options.divisor != 1 || random.one_in(2);
      check_kernel(subject, window, random_weights(window.width * window.height, whole, 2, random));
    }
  }
}

TEST(Convolve, EverySmallWholeKernelOfBytesIsExact) {
  Random random;
  for (int i = 0; i < case_count(30); ++i) {
    const int channels = random.between(1, 4);
    Subject subject({random.between(1, 1400 / channels), random.between(1, 6)},
                    random.pick({u8, u8, i8}), i % 3 == 0 ? i16 : u8, channels, random);
    subject.options.divisor = i % 3 == 0 ? 1 : random.pick({1, 2, 8, 9, 25, 100, 4095});
    const Size window{random.between(1, 5), random.between(1, 5)};
    Weights weights = random_weights(window.width * window.height, true, i % 2 ? 127 : 5, random);
    if (i % 3 == 1)
      std::ranges::transform(weights, weights.begin(), [](double w) { return std::abs(w); });
    check_kernel(subject, window, weights);
  }
}

/// Rows that are whole runs of samples, and a result of the source's type.
Subject aligned_subject(SampleType from, SampleType to, int channels, Random& random) {
  Subject subject({8 * random.between(3, 80 / channels), random.between(1, 7)}, from, to, channels,
                  random);
  subject.options.conventions.offset = subject.conventions.offset = {
      8 * random.between(-1, 1) * random.one_in(4), random.between(-2, 2)};
  subject.options.border = subject.border =
      random.pick({Border::replicate, Border::reflect, Border::mirror, Border::wrap});
  subject.before = flat(subject.size = subject.image.size(), to, channels, 7);
  return subject;
}

TEST(Convolve, EveryTotalOfWholeWeightsIsExactOnSixteenBits) {
  Random random;
  for (const int side : {3, 5}) {
    for (const auto& [type, extreme] : {std::pair{u16, 65535}, {i16, -32768}}) {
      for (const int channels : {1, 3}) {
        for (const int total : {129, 256, 32767, 32769, 65536, 65537}) {
          Subject subject = aligned_subject(type, type, channels, random);
          if (total > 256) subject.image = flat(subject.size, type, channels, extreme);
          subject.samples = samples_of(subject.image);
          subject.options.window = {side, side};
          subject.options.divisor = total + 2;
          subject.options.keep_channels = 0;
          const int each = total / (side * side);
          Weights weights(side * side, each);
          weights[0] += total % (side * side);
          check_kernel_in_memory(subject, i32, weights);
        }
      }
    }
  }
}

TEST(Convolve, EverySignOfWholeWeightsIsExactWhereSumsPassThirtyOneBits) {
  Random random;
  for (const auto& [type, side] : {std::pair{u16, 3}, {u16, 5}, {i16, 3}, {i16, 5}}) {
    for (const int negatives : {0, 3, 8}) {
      for (const double divisor : {1, 65536, -40001}) {
        Subject subject = aligned_subject(type, type, 1, random);
        subject.samples = samples_of(subject.image);
        for (double& sample : subject.samples) {
          sample = random.one_in(4) ? range_of(type).lowest : range_of(type).highest;
        }
        subject.image = picture(subject.size, type, subject.samples);
        subject.options.window = {side, side};
        subject.options.divisor = divisor;
        subject.options.keep_channels = 0;
        Weights weights(side * side, 0);
        for (int i = 0; i < 8; ++i) weights[i * (side / 2)] = i < negatives ? -8192 : 8192;
        check_kernel_in_memory(subject, i32, weights);
      }
    }
  }
}

TEST(Convolve, EverySmallKernelOnAlignedRowsMatchesTheReference) {
  Random random;
  for (const Size window : {Size{3, 3}, {5, 5}, {5, 1}, {1, 5}}) {
    for (const auto& [from, to, channels] : {std::tuple{u8, u8, 1},
                                             {u8, u8, 3},
                                             {u8, u8, 4},
                                             {u8, i16, 1},
                                             {u16, u16, 1},
                                             {i16, i16, 1},
                                             {i16, i16, 3},
                                             {i16, i16, 4},
                                             {i32, i32, 4},
                                             {f16, f16, 1},
                                             {f32, f32, 3},
                                             {f64, f64, 2}}) {
      Subject subject = aligned_subject(from, to, channels, random);
      const int count = window.width * window.height;
      check_kernel(subject, window, random_weights(count, true, 4, random));
      subject.options.window = window;
      for (const int largest : {4, 1000, 40000}) {
        check_kernel_in_memory(subject, i32, random_weights(count, true, largest, random));
      }
      subject.options.divisor = 1;
      check_kernel(subject, window, Weights(count, 0.03125));
      check_kernel(subject, window, random_weights(count, false, 0, random));
    }
  }
}

TEST(Convolve, TallImagesMatchTheReference) {
  Random random;
  for (const auto& [type, window] : {std::pair{u8, Size{3, 3}}, {i16, {1, 7}}, {f32, {2, 2}}}) {
    Subject subject({3, 60'000}, type, type, 1, random);
    subject.options.keep_channels = 0;
    subject.before = flat(subject.size = subject.image.size(), type, 1, 7);
    check_kernel(subject, window, random_weights(window.width * window.height, true, 3, random));
  }
}

TEST(Convolve, TallAlignedImagesAgreeEverywhere) {
  Random random;
  for (const SampleType type : {u8, i16, f32, i32}) {
    const Image image = noise({24, 14'001}, type, 1, random);
    for (const Size window : {Size{3, 3}, {5, 5}, {5, 1}, {1, 5}}) {
      const Filter filter =
          with_kernel(window, random_weights(window.width * window.height, false, 0, random));
      result_of({{image}, {image}, [&](const Frame& f) { filter(f, {}); }});
    }
  }
}

TEST(Convolve, EveryLongKernelMatchesTheReference) {
  Random random;
  for (const Size window : {Size{11, 10}, Size{2, 70}, Size{300, 1}, Size{31, 32}}) {
    for (const SampleType type : {u8, f64}) {
      check_kernel(Subject({9, 5}, type, type, type == u8 ? 3 : 1, random), window,
                   random_weights(window.width * window.height, false, 0, random));
    }
  }
}

TEST(Convolve, EveryTypeOfKernelInTheImagesMemoryMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(24); ++i) {
    Subject subject = small_subject(i, random);
    const Size window = subject.options.window = {random.between(1, 5), random.between(1, 5)};
    const int count = window.width * window.height;
    const SampleType type = std::array{i32, f32, f64}[i % 3];
    Weights weights = random_weights(count, type == i32, random.pick({3, 40000}), random);
    if (type != i32) weights[0] = 0.5;
    check_kernel_in_memory(subject, type, weights);
  }
}

TEST(ConvolveSeparable, EveryTypeMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(32); ++i) {
    const bool whole = random.one_in(2);
    const int largest = random.pick({3, 300});
    check_separable(small_subject(i, random),
                    random_weights(random.between(1, 9), whole, largest, random),
                    random_weights(random.between(1, 9), whole, largest, random));
  }
}

TEST(WindowSum, EveryTypeMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(24); ++i) {
    const SampleType type = kTypes[i % 8];
    const SampleType to = i < 16 ? filtered_type(type, FilterResult::real) : random.pick(kTypes);
    Subject subject({random.between(1, 40), random.between(1, 9)}, type, to, random.pick({1, 3}),
                    random);
    ConvolveOptions& o = subject.options;
    o.correlate = true, o.divisor = 1, o.offset = 0;
    const Size window{random.between(1, i < 8 ? 6 : 50), random.between(1, 12)};
    const auto sum = [&](const Frame& f, const ConvolveOptions&) {
      window_sum(f.in[0], f.out[0], window, {o.border, o.fill, {}, o.keep_channels, o.conventions},
                 f.stream);
    };
    subject.expect(subject.trial(sum), window, Weights(window.width * window.height, 1));
  }
}

TEST(WindowSum, HugeSumsAreRoundedOnce) {
  const Image image = flat({5, 3}, u16, 1, 65535);
  for (const int side : {17, 181, 183, 1001}) {
    const Image before = flat(image.size(), f32, 1, 0);
    const Image sums = result_of({{image}, {before}, [&](const Frame& f) {
                                    window_sum(f.in[0], f.out[0], {side, side}, {}, f.stream);
                                  }});
    EXPECT_TRUE(same_bits(sums, flat(image.size(), f32, 1, float(65535.0 * side * side)))) << side;
  }
}

TEST(Convolve, SeveralTilesAndStripsMatchTheReference) {
  Random random;
  for (const auto& [size, from, to, channels] : {std::tuple{Size{300, 70}, u8, i16, 1},
                                                 {{4300, 3}, u8, u8, 3},
                                                 {{7000, 5}, f32, f32, 1},
                                                 {{140, 37}, i32, f32, 1},
                                                 {{30, 9}, u16, u16, 37}}) {
    const Subject subject(size, from, to, channels, random);
    check_kernel(subject, {3, 3}, random_weights(9, true, 4, random));
    check_separable(subject, {1, -2, 3, 1}, {2, 0, 1});
  }
}

TEST(Convolve, WideRowsOfFloatsMatchTheReference) {
  Random random;
  for (int i = 0; i < case_count(12); ++i) {
    const SampleType type = i % 3 == 0 ? f64 : f32;
    const int channels = random.pick({1, 1, 3});
    Subject subject({random.between(600, 4000) / channels, random.between(1, 4)}, type, type,
                    channels, random);
    subject.options.conventions.offset = subject.conventions.offset = {random.between(-40, 40), 0};
    subject.before = flat(subject.size = subject.image.size(), type, channels, 7);
    const Size window{random.between(1, 7), random.between(1, 7)};
    check_kernel(subject, window, random_weights(window.width * window.height, false, 0, random));
  }
}

TEST(ConvolveSeparable, SeveralBandsGiveTheSumsOfTheWholeKernel) {
  Random random;
  const Image image = noise({900, 700}, u8, 1, random);
  Image banded(image.size(), i16, 1);
  Image whole(image.size(), i16, 1);
  convolve_separable(image, banded, {1, 2}, {3, -1, 5}, {.border = Border::wrap});
  convolve(image, whole, {3, 6, -1, -2, 5, 10}, {.window = {2, 3}, .border = Border::wrap});
  EXPECT_TRUE(same_bits(banded, whole));
}

TEST(Convolve, AnImpulseGivesTheKernelAndACorrelationTurnsIt) {
  const Image impulse = picture({3, 3}, u8, {0, 0, 0, 0, 1, 0, 0, 0, 0});
  const Weights kernel{1, 2, 3, 4, 5, 6, 7, 8, 9};
  Image result(impulse.size(), u8, 1);
  convolve(impulse, result, Values(kernel));
  EXPECT_EQ(samples_of(result), kernel);
  convolve(impulse, result, Values(kernel), {.correlate = true});
  EXPECT_EQ(samples_of(result), Weights(kernel.rbegin(), kernel.rend()));
}

TEST(Convolve, EveryWeightOfZeroSkipsItsPixel) {
  for (const double outlier : {double{NAN}, double{INFINITY}}) {
    const Image image =
        paint({20, 9}, f32, 1, [&](int x, int y, int) { return x == 9 && y == 4 ? outlier : 1; });
    for (const Filter& filter :
         {with_kernel({3, 3}, {1, 0, 1, 0, 0, 0, 1, 0, 1}), separable({1, 0, 1}, {1, 0, 1})}) {
      const Image result = result_of({{image}, {image}, [&](const Frame& f) { filter(f, {}); }});
      EXPECT_EQ(std::ranges::count(samples_of(result), 4), 20 * 9 - 4);
    }
  }
}

TEST(Convolve, SurvivesTheSlowTrials) {
  Random random;
  Subject bytes({96, 40}, u8, u8, 1, random);
  Subject floats({50, 40}, f32, f32, 5, random);
  bytes.options = {.divisor = 9};
  floats.options = {.border = Border::constant, .fill = {1, 2, 3, 4, 5}};
  for (Subject* subject : {&bytes, &floats}) subject->before = clone(subject->image, Memory::host);
  expect_robust(bytes.trial(with_kernel({3, 3}, random_weights(9, true, 5, random))));
  expect_robust(floats.trial(with_kernel({10, 9}, random_weights(90, false, 0, random))));
  expect_robust(floats.trial(separable({0.3, 0, 0.1}, {0.7, 0.2})));
}

TEST(Convolve, RefusesBadArguments) {
  Image image = flat({8, 8}, u8, 1, 0);
  Image colour = flat({8, 8}, u8, 3, 0);
  Image other = flat({8, 7}, u8, 1, 0);
  Image wide = flat({8, 8}, u64, 1, 0);
  const auto with = [&](const Values& kernel, const ConvolveOptions& options) {
    return [=, &image] { convolve(image, image, kernel, options); };
  };
  EXPECT_TRUE(fails(with({1, 2, 3}, {}), "3 weights, which make no square"));
  EXPECT_TRUE(fails(with({1, 2, 3}, {.window = {2, 2}}), "window is 2x2"));
  EXPECT_TRUE(fails(with({1, 2, 3}, {.window = {-3, -1}}), "window is -3x-1"));
  EXPECT_TRUE(fails(with(Values(Weights(257 * 257, 1)), {}), "at most 65536"));
  EXPECT_TRUE(fails(with(NAN, {}), "kernel holds nan"));
  EXPECT_TRUE(fails(with(1, {.divisor = 0}), "divisor is 0"));
  EXPECT_TRUE(fails(with(1, {.offset = INFINITY}), "offset is inf"));
  EXPECT_TRUE(fails(with(1, {.fill = 256}), "fill"));
  EXPECT_TRUE(fails([&] { convolve(image, colour, 1); }, "destination has 3"));
  EXPECT_TRUE(fails([&] { convolve(image, other, 1); }, "destination is 8x7"));
  EXPECT_TRUE(fails([&] { convolve(image, wide, 1); }, "u64", ErrorCode::unsupported));
  EXPECT_TRUE(fails([&] { convolve_with(image, other, image); }, "kernel has 7 row"));
  EXPECT_TRUE(fails([&] { convolve_separable(image, image, 1, Values(Weights(8192))); }, "8191"));
  EXPECT_TRUE(fails([&] { window_sum(image, image, {0, 3}); }, "window is 0x3"));
}

}  // namespace
}  // namespace pixact::test
