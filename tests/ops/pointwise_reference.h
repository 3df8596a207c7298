// What the tests of functions of samples share: random operands, and checking against a formula.
#pragma once

#include <pixact/arithmetic.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <format>

#include "harness/trial.h"

namespace pixact::test::pointwise {

using enum SampleType;

inline constexpr std::array kTypes{u8, i8, u16, i16, u32, i32, f16, f32, f64};
inline constexpr std::array kRoundings{Rounding::nearest, Rounding::half_away,
                                       Rounding::toward_zero};
inline constexpr ChannelSet kAlpha = 0b1000;

/// The exact result for the samples a and b of a channel.
using Formula = std::function<long double(long double a, long double b, int channel)>;

inline double epsilon_of(SampleType type) {
  return type == f16 ? 0x1p-10 : type == f32 ? FLT_EPSILON : DBL_EPSILON;
}

/// What a sample of the type becomes, without any other rounding before it.
inline double stored(long double value, SampleType type, Rounding rounding = Rounding::nearest) {
  if (type == f16) return static_cast<_Float16>(static_cast<double>(value));
  if (type == f32) return static_cast<float>(value);
  if (type == f64) return static_cast<double>(value);
  if (std::isnan(value)) return 0;
  value = rounding == Rounding::nearest     ? std::nearbyint(value)
          : rounding == Rounding::half_away ? std::round(value)
                                            : std::trunc(value);
  const int bits = 8 * sample_bytes(type);
  const long double lowest = range_of(type).lowest < 0 ? -std::ldexp(1.L, bits - 1) : 0;
  return static_cast<double>(std::clamp(value, lowest, lowest + std::ldexp(1.L, bits) - 1));
}

/// Two random inputs and a destination, of an awkward size.
struct Images {
  Images(SampleType type, SampleType result_type, Random& random, int channels = 0)
      : a(noise({random.pick({1, 3, 17, 70, 301}), random.between(1, 5)}, type,
                channels > 0 ? channels : random.between(1, 6), random)),
        b(noise(a.size(), type, a.channels(), random)),
        before(noise(a.size(), result_type, a.channels(), random)),
        keep(random.one_in(3) ? random.between(0, (1 << a.channels()) - 1) : 0) {
    if (a.channels() == 4 && random.one_in(2)) keep = kAlpha;
  }

  /// Nothing is kept.
  Images(Image first, Image second)
      : a(std::move(first)), b(std::move(second)), before(clone(a, Memory::host)), keep(0) {}

  /// One number, or one for each channel, in steps that products keep exact.
  [[nodiscard]] Values constants(int low, int high, double step, Random& random) const {
    std::vector<double> each(random.one_in(2) ? 1 : a.channels());
    for (double& number : each) number = random.between(low, high) * step;
    return Values(each);
  }

  /// Floats may be `ulps` off, and integers must be exact.
  void check(const std::function<void(const Frame&)>& call, const Formula& formula,
             Rounding rounding = Rounding::nearest, double ulps = 0) const {
    const SampleType type = before.type();
    const std::vector<double> actual = samples_of(result_of({{a, b}, {before}, call}));
    const std::vector<double> as = samples_of(a);
    const std::vector<double> bs = samples_of(b);
    const std::vector<double> old = samples_of(before);
    for (std::size_t i = 0; i < actual.size(); ++i) {
      const int c = static_cast<int>(i % a.channels());
      const double wanted =
          (keep >> c & 1) != 0 ? old[i] : stored(formula(as[i], bs[i], c), type, rounding);
      if (actual[i] == wanted || (std::isnan(actual[i]) && std::isnan(wanted))) continue;
      const double size = std::max(std::abs(wanted), type == f64 ? DBL_MIN : FLT_MIN);
      ASSERT_NEAR(actual[i], wanted, is_float(type) ? ulps * epsilon_of(type) * size : 0)
          << std::format("{} and {} of {}, to {}", as[i], bs[i], name_of(a.type()), name_of(type));
    }
  }

  Image a;
  Image b;
  Image before;
  ChannelSet keep;
};

inline Image row(SampleType type, const std::vector<double>& samples) {
  return picture({static_cast<int>(samples.size()), 1}, type, samples);
}

}  // namespace pixact::test::pointwise
