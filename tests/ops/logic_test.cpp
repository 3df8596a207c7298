#include <pixact/logic.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "ops/pointwise_reference.h"

namespace pixact::test::pointwise {
namespace {

TEST(Logic, EveryBitOperationIsExact) {
  Random random;
  for (const SampleType type : {u8, i8, u16, i16, u32, i32}) {
    const int bits = 8 * sample_bytes(type);
    const auto formula = [&](int how, std::int64_t a, std::int64_t b) -> long double {
      const int count = b >= 0 && b < bits ? static_cast<int>(b) : bits;
      const std::int64_t wide = std::array{a & b, a | b, a ^ b, a << count, a >> count}[how];
      return range_of(type).lowest < 0 ? wide << (64 - bits) >> (64 - bits)
                                       : wide & ((std::int64_t{1} << bits) - 1);
    };
    for (int how = 0; how < 5; ++how) {
      SCOPED_TRACE(how);
      const Images images(type, type, random);
      const Values b = images.constants(0, bits + 1, 1, random);
      images.check(
          [&](const Frame& f) {
            bitwise(f.in[0], f.in[1], f.out[0], BitOperation{how}, {images.keep}, f.stream);
          },
          [&](auto x, auto y, int) { return formula(how, x, y); });
      images.check(
          [&](const Frame& f) {
            bitwise_constant(f.in[0], f.out[0], BitOperation{how}, b, {images.keep}, f.stream);
          },
          [&](auto x, auto, int c) { return formula(how, x, b[c]); });
    }
  }
}

TEST(Logic, EveryComparisonAndThresholdIsExact) {
  Random random;
  for (const SampleType type : kTypes) {
    for (int i = 0; i < 6; ++i) {
      const auto mark = [i](long double a, long double b) {
        return std::array{a<b, a <= b, a == b, a >= b, a> b, a != b}[i] ? 255 : 0;
      };
      Images images(type, u8, random);
      images.keep = 0;
      copy(images.a.view().region({0, 0, 1, 1}), images.b.view().region({0, 0, 1, 1}));
      const Values b = images.constants(0, 99, random.pick({1.0, -0.5}), random);
      images.check(
          [&](const Frame& f) {
            compare_samples(f.in[0], f.in[1], f.out[0], Relation{i}, f.stream);
          },
          [&](auto x, auto y, int) { return mark(x, y); });
      images.check(
          [&](const Frame& f) { compare_constant(f.in[0], f.out[0], Relation{i}, b, f.stream); },
          [&](auto x, auto, int c) { return mark(x, b[c]); });

      const Images same(type, type, random);
      const Values low = i == 0 ? -HUGE_VAL : same.constants(0, 50, i % 2 == 0 ? 1 : 0.5, random);
      const Values high = i == 1 ? HUGE_VAL : same.constants(50, 120, 1, random);
      const Values above = same.constants(0, 127, i == 4 ? -3 : 1, random);
      same.check(
          [&](const Frame& f) {
            replace_outside(f.in[0], f.out[0], low, 9, high, above, {same.keep}, f.stream);
          },
          [&](auto x, auto, int c) { return x < low[c]    ? 9
                                            : x > high[c] ? above[c]
                                                          : x; });
    }
  }
}

TEST(Logic, EveryClampKeepsWhatLiesBetweenItsLimits) {
  Random random;
  for (const SampleType type : kTypes) {
    const Images images(type, type, random);
    const Values low = images.constants(0, 50, 1, random);
    const Values high = images.constants(50, 120, 1, random);
    images.check(
        [&](const Frame& f) { clamp(f.in[0], f.out[0], low, high, {images.keep}, f.stream); },
        [&](auto x, auto, int c) { return std::clamp<long double>(x, low[c], high[c]); });
  }
  for (const SampleType type : {f32, f64}) {
    const Image source = row(type, {NAN, -0.0, 0.0, -HUGE_VAL, HUGE_VAL});
    const Image result = result_of(
        {{source}, {source}, [](const Frame& f) { clamp(f.in[0], f.out[0], 0, 1, {}, f.stream); }});
    EXPECT_TRUE(same_bits(result, row(type, {NAN, -0.0, 0.0, 0.0, 1})));
  }
}

}  // namespace
}  // namespace pixact::test::pointwise
