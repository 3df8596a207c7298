// exp and log over the lane layer, from exactly rounded steps, so that every back end agrees.

/// The layout of a float type, and what depends on its precision.
template <class Real>
struct FloatFacts {
  static constexpr bool kSingle = sizeof(Real) == 4;
  static constexpr int kFractionBits = std::numeric_limits<Real>::digits - 1;
  static constexpr int kBias = std::numeric_limits<Real>::max_exponent - 1;
  static constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
  static constexpr Real kLn2High = std::numbers::ln2_v<Real>;
  static constexpr Real kLn2Low =
      kSingle ? std::numbers::ln2 - double{kLn2High} : 2.3190468138462996e-17;
  static constexpr int kExpDegree = kSingle ? 7 : 13;
  static constexpr int kLogTerms = kSingle ? 4 : 10;
};

/// 2^n, for a whole n in the range of normal numbers.
template <class V>
LANE_FN V power_of_two(V n) {
  using Facts = FloatFacts<Scalar<V>>;
  const auto biased = bits_of(n + splat<V>(kRounder<Scalar<V>> + Facts::kBias));
  return from_bits<V>(shift_left<Facts::kFractionBits>(biased));
}

template <int kDegree>
inline constexpr double kInverseFactorial = kInverseFactorial<kDegree - 1> / kDegree;
template <>
inline constexpr double kInverseFactorial<0> = 1;

/// The sum of r^(k - kFrom) / k! for k from kFrom to kTo.
template <int kFrom, int kTo, class V>
LANE_FN V exp_series(V r) {
  if constexpr (kFrom == kTo) {
    return splat<V>(kInverseFactorial<kTo>);
  } else {
    return fused(exp_series<kFrom + 1, kTo>(r), r, splat<V>(kInverseFactorial<kFrom>));
  }
}

/// e^x = 2^n e^r, where r is at most ln 2 / 2 in size. Returns e^r.
template <class V>
LANE_FN V reduced_exponential(V x, V& n) {
  using Facts = FloatFacts<Scalar<V>>;
  const V rounder = splat<V>(kRounder<Scalar<V>>);
  n = fused(x, splat<V>(std::numbers::log2e), rounder) - rounder;
  return exp_series<0, Facts::kExpDegree>(
      fused(n, splat<V>(-Facts::kLn2Low), fused(n, splat<V>(-Facts::kLn2High), x)));
}

template <class V>
LANE_FN V exponential(V x) {
  using Real = Scalar<V>;
  constexpr Real kFarthest = 1.25 * FloatFacts<Real>::kBias;  // Past overflow and underflow.
  V n;
  const V reduced =
      reduced_exponential(at_most(at_least(x, splat<V>(-kFarthest)), splat<V>(kFarthest)), n);
  const V rounder = splat<V>(kRounder<Real>);
  const V half = fused(n, splat<V>(0.5), rounder) - rounder;  // 2^n itself may be out of range.
  return select(is_number(x), reduced * power_of_two(half) * power_of_two(n - half), x);
}

/// ln x = n ln 2 + ln m, where m is between sqrt(1/2) and sqrt(2). With s = (m - 1) / (m + 1),
/// ln m = 2 (s + s^3 / 3 + s^5 / 5 + ...). For a positive and finite x.
template <bool kMayBeSubnormal, class V>
LANE_FN V positive_logarithm(V x) {
  using Real = Scalar<V>;
  using Facts = FloatFacts<Real>;
  const V zero = splat<V>(0);
  const auto is_tiny = x < splat<V>(std::numeric_limits<Real>::min());
  const V normal = kMayBeSubnormal ? select(is_tiny, x * splat<V>(0x1p54), x) : x;

  const auto lowest_m = bits_of(splat<V>(std::numbers::sqrt2 / 2));
  const auto one = bits_of(splat<V>(1));
  const auto exponent = shift_right<Facts::kFractionBits>(bits_of(normal) + one - lowest_m);
  const V m = from_bits<V>(bits_of(normal) + one - shift_left<Facts::kFractionBits>(exponent));
  V n = from_bits<V>(bits_of(splat<V>(kRounder<Real>)) + exponent) -
        splat<V>(kRounder<Real> + Facts::kBias);
  if constexpr (kMayBeSubnormal) n = n - select(is_tiny, splat<V>(54), zero);

  const V f = m - splat<V>(1);
  const V s = modest_quotient(f, f + splat<V>(2));
  const V z = s * s;
  V series = splat<V>(2.0 / (2 * Facts::kLogTerms + 1));
  LANE_UNROLL
  for (int k = Facts::kLogTerms - 1; k >= 1; --k) {
    series = fused(series, z, splat<V>(2.0 / (2 * k + 1)));
  }
  const V log_m = fused(s, fused(series, z, zero - f), f);  // Since 2 s = f - s f.
  return fused(n, splat<V>(Facts::kLn2High), fused(n, splat<V>(Facts::kLn2Low), log_m));
}

/// Samples of a narrower type are never subnormal.
template <bool kMayBeSubnormal = true, class V>
LANE_FN V logarithm(V x) {
  using Real = Scalar<V>;
  const V zero = splat<V>(0);
  const V infinity = splat<V>(FloatFacts<Real>::kInfinity);
  const V result = positive_logarithm<kMayBeSubnormal>(x);
  const V not_positive =
      select(x == zero, zero - infinity, splat<V>(std::numeric_limits<Real>::quiet_NaN()));
  return select(x > zero, select(x == infinity, x, result), not_positive);
}
