#include <pixact/alpha.h>
#include <pixact/arithmetic.h>
#include <pixact/logic.h>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "ops/pointwise_reference.h"

namespace pixact::test::pointwise {
namespace {

long double combined(Combination how, long double a, long double b) {
  const std::array results{a + b,           a - b,          a * b,         a / b,
                           std::abs(a - b), std::min(a, b), std::max(a, b)};
  return results[static_cast<int>(how)];
}

std::vector<double> evaluated(const Image& source, SampleFunction function) {
  return samples_of(result_of({{source}, {source}, [&](const Frame& f) {
                                 evaluate(f.in[0], f.out[0], function, {}, f.stream);
                               }}));
}

TEST(Pointwise, EveryCastRoundsOnceAndSaturates) {
  Random random;
  for (const SampleType from : kAllTypes) {
    for (const SampleType to : kAllTypes) {
      const Images images(from, to, random);
      const bool scales = !is_float(from) && sample_bytes(from) < 8 && random.one_in(2);
      const CastOptions options{scales ? images.constants(-12, 12, 0.125, random) : 1,
                                scales ? images.constants(-99, 99, 0.5, random) : 0,
                                random.pick(kRoundings), images.keep};
      images.check([&](const Frame& f) { cast(f.in[0], f.out[0], to, options, f.stream); },
                   [&](auto a, auto, int c) { return a * options.scale[c] + options.offset[c]; },
                   options.rounding);
    }
  }
}

TEST(Pointwise, EveryNumberNearTheLimitsOfATypeIsCastExactly) {
  std::vector<double> numbers;
  for (const double limit :
       {-0x1p31 + 2, -0x1p24, -32768.0, 0.0, 255.0, 32767.0, 65535.0, 0x1p31 - 3}) {
    for (const double step :
         {-2.0, -1.0, -0.5, -0x1p-20, 0.0, 0.5 - 0x1p-20, 0.5, 0.5 + 0x1p-20, 1.0, 2.0}) {
      numbers.push_back(limit + step);
    }
  }
  const auto all_stored = [](std::vector<double> samples, SampleType type) {
    for (double& sample : samples) sample = stored(sample, type);
    return samples;
  };
  for (const SampleType from : {u8, u16, i16, i32, f32, f64}) {
    const std::vector<double> samples = all_stored(numbers, from);
    for (const SampleType to : {u8, u16, i16, i32, f32, f64}) {
      const Image result = result_of(
          {{row(from, samples)}, {flat(Size(samples.size(), 1), to, 1, 7)}, [&](const Frame& f) {
             cast(f.in[0], f.out[0], to, {}, f.stream);
           }});
      EXPECT_EQ(samples_of(result), all_stored(samples, to)) << name_of(from) << name_of(to);
    }
  }
}

TEST(Pointwise, EveryCombinationIsExact) {
  Random random;
  for (const SampleType type : kTypes) {
    for (int i = 0; i < 7 * case_count(2); ++i) {
      const Combination how{i % 7};
      SCOPED_TRACE(i % 7);
      const Images images(type, type, random);
      const ArithmeticOptions options{i < 7 ? 1 : random.pick({0.125, 1.0, 4.0}), 0,
                                      random.pick(kRoundings), images.keep};
      const double ulps = type == f16 || type == f64 ? 1 : 0;  // One side rounds twice.
      images.check(
          [&](const Frame& f) { combine(f.in[0], f.in[1], f.out[0], how, options, f.stream); },
          [&](auto a, auto b, int) { return combined(how, a, b) * options.scale; },
          options.rounding, ulps);
      const Values b = images.constants(1, 99, random.pick({1.0, -0.25}), random);
      images.check(
          [&](const Frame& f) { combine_constant(f.in[0], f.out[0], how, b, options, f.stream); },
          [&](auto a, auto, int c) { return combined(how, a, b[c]) * options.scale; },
          options.rounding, ulps);
    }
  }
}

TEST(Pointwise, EveryFunctionAndBlendMatchesItsFormula) {
  Random random;
  for (const SampleType type : kTypes) {
    for (int i = 0; i < 5; ++i) {
      SCOPED_TRACE(i);
      const Images images(type, type, random);
      const ArithmeticOptions options{.scale = 2, .keep_channels = images.keep};
      images.check(
          [&](const Frame& f) {
            evaluate(f.in[0], f.out[0], SampleFunction{i}, options, f.stream);
          },
          [&](auto a, auto, int) {
            return 2 * std::array{std::abs(a), a * a, std::sqrt(a), std::exp(a), std::log(a)}[i];
          },
          Rounding::nearest, 2);
    }
    const Images images(type, type, random);
    const ArithmeticOptions options{.keep_channels = images.keep};
    images.check(
        [&](const Frame& f) { blend(f.in[0], f.in[1], f.out[0], 0.75, -0.5, options, f.stream); },
        [](auto a, auto b, int) { return 0.75 * a - 0.5 * b; }, Rounding::nearest, 1);
  }
}

/// All values of an 8- or 16-bit type: across the rows, or with `down` down the columns.
Image all_values(SampleType type, bool down = false) {
  return paint({256, 256}, type, 1, [&](int x, int y, int) {
    return range_of(type).lowest + (sample_bytes(type) == 2 ? 256 * y + x : down ? y : x);
  });
}

TEST(Pointwise, AllBytesDivideExactly) {
  for (const SampleType type : {u8, i8}) {
    const Images images(all_values(type), all_values(type, true));
    for (const Rounding rounding : kRoundings) {
      const ArithmeticOptions options{.scale = 4, .rounding = rounding};
      images.check(
          [&](const Frame& f) {
            combine(f.in[0], f.in[1], f.out[0], Combination::divide, options, f.stream);
          },
          [](auto a, auto b, int) { return 4 * a / b; }, rounding);
    }
  }
}

TEST(Pointwise, AllBytesMultiplyExactlyAtEveryShift) {
  const Images images(all_values(u8), all_values(u8, true));
  for (int shift = -1; shift <= 11; ++shift) {
    const ArithmeticOptions options{.scale = std::ldexp(1, -shift)};
    images.check(
        [&](const Frame& f) {
          combine(f.in[0], f.in[1], f.out[0], Combination::multiply, options, f.stream);
        },
        [&](auto a, auto b, int) { return a * b * options.scale; });
  }
}

TEST(Pointwise, ExtremeDivisorsFollowIeee754) {
  for (const SampleType type : {i8, i32, f16}) {
    const Image source = row(type, {0, 1, -100, is_float(type) ? -0.0 : 7, 127});
    for (const double b : {0.0, -0.0, -3.0, 0x1p-127, 0x1p127, HUGE_VAL, double{NAN}}) {
      const double scale = b == 0x1p127 ? 0x1p127 : 1;
      const Image result = result_of({{source}, {source}, [&](const Frame& f) {
                                        combine_constant(f.in[0], f.out[0], Combination::divide, b,
                                                         {scale}, f.stream);
                                      }});
      EXPECT_TRUE(same_bits(result, paint(source.size(), type, 1,
                                          [&](int x, int, int) {
                                            return stored(sample_at(source, x, 0) / b * scale,
                                                          type);
                                          })))
          << name_of(type) << " by " << b;
    }
  }
}

// Up to these scales the back ends compute in f32, which must change nothing.
TEST(Pointwise, AllShortIntegersAreExactAtTheLimitsOfFloats) {
  Random random;
  const Images images(all_values(u16), noise({256, 256}, u16, 1, random));
  const Images with_signs(all_values(i16), noise({256, 256}, i16, 1, random));
  for (const Rounding rounding : {Rounding::nearest, Rounding::toward_zero}) {
    const Images& some = rounding == Rounding::nearest ? with_signs : images;
    for (const auto [how, scale] :
         {std::pair{Combination::multiply, 0x1p-8}, std::pair{Combination::multiply, 0x1p-16},
          std::pair{Combination::divide, 0x1p6}}) {
      const ArithmeticOptions options{.scale = scale, .rounding = rounding};
      some.check(
          [&](const Frame& f) { combine(f.in[0], f.in[1], f.out[0], how, options, f.stream); },
          [&](auto a, auto b, int) { return combined(how, a, b) * scale; }, rounding);
    }
    const auto check = [&](SampleFunction function, double scale, const auto& exact) {
      const ArithmeticOptions options{.scale = scale, .rounding = rounding};
      images.check(
          [&](const Frame& f) { evaluate(f.in[0], f.out[0], function, options, f.stream); },
          [&](auto a, auto, int) { return exact(static_cast<double>(a)) * scale; }, rounding);
    };
    check(SampleFunction::sqrt, 4, [](double a) { return std::sqrt(a); });
    // A smaller power of two rounds at a subset of the places where truncating this does.
    check(SampleFunction::log, 1, [](double a) { return std::log(a); });
    const Images exponents(paint({40, 1}, u16, 1, [](int x, int, int) { return x; }),
                           flat({40, 1}, u16, 1, 0));
    for (const double scale : {1.0, 0.5, 0.25, 0.125, 0.0625}) {
      const ArithmeticOptions options{.scale = scale, .rounding = rounding};
      exponents.check(
          [&](const Frame& f) {
            evaluate(f.in[0], f.out[0], SampleFunction::exp, options, f.stream);
          },
          [&](auto a, auto, int) { return std::exp(a) * scale; }, rounding);
    }
  }
}

TEST(Pointwise, LargeImagesKeepTheirAlpha) {
  Random random;
  // Large enough that a GPU's threads take several chunks each.
  Images images(noise({1031, 601}, f32, 4, random), noise({1031, 601}, f32, 4, random));
  images.keep = kAlpha;
  images.check(
      [&](const Frame& f) {
        combine(f.in[0], f.in[1], f.out[0], Combination::add, {.keep_channels = kAlpha}, f.stream);
      },
      [](auto a, auto b, int) { return a + b; });

  const Image bytes = noise({301, 9}, u8, 4, random);
  const Image result =
      result_of({{}, {bytes}, [](const Frame& f) {
                   clamp(f.out[0], f.out[0], 0, {50, 60, 70, 80}, {kAlpha}, f.stream);
                 }});
  EXPECT_TRUE(same_bits(result, paint(bytes.size(), u8, 4, [&](int x, int y, int c) {
                          return std::min(sample_at(bytes, x, y, c), c == 3 ? 255 : 50.0 + 10 * c);
                        })));
}

TEST(Pointwise, ExpAndLogAreAccurateOverTheirWholeRange) {
  Random random;
  for (const SampleType type : {f32, f64}) {
    const int digits = type == f32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    const int lowest = type == f32 ? FLT_MIN_EXP : DBL_MIN_EXP;
    const auto check = [&](SampleFunction function, const auto& exact, const auto& next) {
      const Image source =
          paint({case_count(20'000), 1}, type, 1, [&](int, int, int) { return next(); });
      const std::vector<double> actual = evaluated(source, function);
      for (int x = 0; x < source.width(); ++x) {
        const long double wanted = exact(static_cast<long double>(sample_at(source, x, 0)));
        const long double ulp = std::ldexp(1.L, std::max(std::ilogb(wanted) + 1, lowest) - digits);
        ASSERT_LE(std::abs(actual[x] - wanted) / ulp, 1.5) << sample_at(source, x, 0);
      }
    };
    check(
        SampleFunction::exp, [](auto x) { return std::exp(x); },
        [&] {
          return random.one_in(2) ? random.real(-2, 2)
                                  : random.real(lowest - digits, -lowest) * M_LN2;
        });
    check(
        SampleFunction::log, [](auto x) { return std::log(x); },
        [&] {
          return std::exp2(random.one_in(2) ? random.real(-2, 2)
                                            : random.real(lowest - digits + 1, -lowest));
        });
  }
}

TEST(Pointwise, SpecialValuesFollowIeee754) {
  for (const SampleType type : {f16, f32, f64}) {
    const Image source = row(type, {0, -HUGE_VAL, HUGE_VAL, NAN, -1000});
    EXPECT_TRUE(same_bits(row(type, evaluated(source, SampleFunction::exp)),
                          row(type, {1, 0, HUGE_VAL, NAN, 0})));
    EXPECT_TRUE(same_bits(row(type, evaluated(source, SampleFunction::log)),
                          row(type, {-HUGE_VAL, NAN, HUGE_VAL, NAN, NAN})));
    const Image other = row(type, {NAN, 1, 1, 1, -0.0});
    const Trial larger{{source, other}, {source}, [](const Frame& f) {
                         combine(f.in[0], f.in[1], f.out[0], Combination::maximum, {}, f.stream);
                       }};
    EXPECT_TRUE(same_bits(result_of(larger), row(type, {NAN, 1, HUGE_VAL, NAN, -0.0})));
    for (const Rounding rounding : kRoundings) {
      const Image expected = row(i8, {0, -128, 127, 0, -128});
      const Trial to_bytes{{source}, {expected}, [&](const Frame& f) {
                             fill(f.out[0], 5, {}, f.stream);
                             cast(f.in[0], f.out[0], i8, {.rounding = rounding}, f.stream);
                           }};
      EXPECT_TRUE(same_bits(result_of(to_bytes), expected));
    }
  }
}

TEST(Pointwise, ADoubleIsRoundedToHalfOnlyOnce) {
  const Image source =
      row(f64, {1 + 0x1p-11 + 0x1p-40, 0x1p-25 + 0x1p-70, -1e-30, 65519.9999999, 1e300});
  const Image result = result_of({{source}, {flat(source.size(), f16, 1, 0)}, [](const Frame& f) {
                                    cast(f.in[0], f.out[0], f16, {}, f.stream);
                                  }});
  EXPECT_TRUE(same_bits(result, row(f16, {1 + 0x1p-10, 0x1p-24, -0.0, 65504, HUGE_VAL})));
}

TEST(Pointwise, EveryCompositeFollowsPorterAndDuff) {
  Random random;
  for (const SampleType type : kTypes) {
    const double opaque = is_float(type) ? 1 : range_of(type).highest;
    const double room = type == f16 ? 1e-3 : is_float(type) ? 1e-5 : 0.53;
    for (int mode = 0; mode < 6; ++mode) {
      const int channels = random.pick({2, 4});
      const auto any = [&](int, int, int) {
        return random.pick({0.0, 1.0, random.real(0.1, 0.9)}) * opaque;
      };
      const Image top = paint({random.between(1, 70), 3}, type, channels, any);
      const Image bottom = paint(top.size(), type, channels, any);
      const CompositeOptions options{CompositeMode{mode}, random.one_in(2)};
      const std::vector<Image> results =
          run_everywhere({{top, bottom}, {top, top, top}, [&](const Frame& f) {
                            composite(f.in[0], f.in[1], f.out[0], options, f.stream);
                            premultiply(f.in[0], f.out[1], f.stream);
                            unpremultiply(f.in[0], f.out[2], f.stream);
                          }});
      const std::vector<double> a = samples_of(top);
      const std::vector<double> b = samples_of(bottom);
      const std::vector<double> laid = samples_of(results[0]);
      const std::vector<double> multiplied = samples_of(results[1]);
      const std::vector<double> divided = samples_of(results[2]);
      for (std::size_t i = 0; i < a.size(); ++i) {
        const std::size_t last = i | (channels - 1);
        const double x = a[last] / opaque;
        const double y = b[last] / opaque;
        const double of_top = std::array{1.0, y, 1 - y, y, 1 - y, 1.0}[mode];
        const double of_bottom = std::array{1 - x, 0.0, 0.0, 1 - x, 1 - x, 1.0}[mode];
        const double alpha = std::min(of_top * x + of_bottom * y, 1.0);
        const double colour = options.premultiplied ? of_top * a[i] + of_bottom * b[i]
                              : alpha > 0 ? (of_top * x * a[i] + of_bottom * y * b[i]) / alpha
                                          : 0;
        const double wanted = i == last ? alpha * opaque : colour;
        ASSERT_NEAR(laid[i], is_float(type) ? wanted : std::min(wanted, opaque), room)
            << name_of(type) << " in mode " << mode;
        ASSERT_NEAR(multiplied[i], i == last ? a[i] : a[i] * x, room);
        const double straight = i == last ? a[i] : x > 0 ? a[i] / x : 0;
        ASSERT_NEAR(divided[i], is_float(type) ? straight : std::min(straight, opaque),
                    room * (is_float(type) ? std::max(straight, 1.0) : 1));
      }
    }
  }
}

TEST(Pointwise, InPlaceLargeAndAwkwardCallsAgree) {
  Random random;
  const Image a = noise({701, 303}, u8, 3, random);
  const Image b = noise(a.size(), u8, 3, random);
  const Trial apart{{a, b}, {a}, [](const Frame& f) {
                      combine(f.in[0], f.in[1], f.out[0], Combination::subtract, {.scale = 0.3},
                              f.stream);
                    }};
  const Trial in_place{{a}, {b}, [](const Frame& f) {
                         combine(f.in[0], f.out[0], f.out[0], Combination::subtract, {.scale = 0.3},
                                 f.stream);
                       }};
  EXPECT_TRUE(same_bits(result_of(in_place), result_of(apart)));
  expect_robust(apart);
  expect_robust({{a}, {flat(a.size(), f32, 3, 0)}, [](const Frame& f) {
                   cast(f.in[0], f.out[0], f32, {{0.1, 0.2, 0.3}, -0.7}, f.stream);
                 }});
}

TEST(Pointwise, BadArgumentsAreNamed) {
  Image bytes = flat({4, 3}, u8, 3, 1);
  Image floats = flat({4, 3}, f32, 3, 1);
  Image longs = flat({4, 3}, i64, 3, 1);
  using enum Combination;
  EXPECT_TRUE(fails([&] { combine(bytes, floats, bytes, add); }, "other has 3 channel(s) of f32"));
  EXPECT_TRUE(fails([&] { combine_constant(bytes, bytes, add, {1, 2}); }, "constant has 2"));
  EXPECT_TRUE(fails([&] { combine(bytes, bytes, bytes, Combination{7}); }, "how"));
  EXPECT_TRUE(fails([&] { combine(longs, longs, longs, add); }, "i64", ErrorCode::unsupported));
  EXPECT_TRUE(fails([&] { bitwise(floats, floats, floats, {}); }, "f32", ErrorCode::unsupported));
  EXPECT_TRUE(fails([&] { bitwise_constant(bytes, bytes, {}, 256); }, "constant holds 256"));
  EXPECT_TRUE(fails([&] { cast(bytes, floats, u16); }, "type is u16"));
  EXPECT_TRUE(fails([&] { compare_constant(floats, floats, {}, 0); }, "mask has f32"));
  EXPECT_TRUE(fails([&] { clamp(bytes, bytes, {5, 9, 5}, 7); }, "low is 9"));
  EXPECT_TRUE(fails([&] { premultiply(bytes, bytes); }, "2 or 4"));
  EXPECT_TRUE(same_bits(bytes, flat({4, 3}, u8, 3, 1)));
}

}  // namespace
}  // namespace pixact::test::pointwise
