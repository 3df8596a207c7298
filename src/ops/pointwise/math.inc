// Functions of one or two samples, over the lane layer (core/lanes/common.inc and words.h). A back
// end adds `from_bits<V>(words)`, the opposite of `bits_of`; `square_root(x)`; `is_number(x)`; and
// `modest_quotient(a, b)`, which is a / b for sizes from 2^-60 to 2^60, and for an a of +0.

#include "ops/pointwise/exp_log.inc"

/// Porter and Duff's sum for one pixel. The factors are the weights of the top and the bottom, each
/// as a line in the other's alpha, and then opaque and its reciprocal.
template <class V>
struct Overlay {
  V top_weight;
  V bottom_weight;
  V alpha;
  V limited;

  template <class Operands>
  LANE_FN explicit Overlay(const Operands& in) {
    const V top = in.alpha_of_a() * in.factor(5);
    const V bottom = in.alpha_of_b() * in.factor(5);
    top_weight = fused(in.factor(1), bottom, in.factor(0));
    bottom_weight = fused(in.factor(3), top, in.factor(2));
    alpha = fused(top_weight, top, bottom_weight * bottom);
    limited = select(alpha > splat<V>(1), splat<V>(1), alpha);
    if (in.numbers.weighs_colours) top_weight = top_weight * top;
    if (in.numbers.weighs_colours) bottom_weight = bottom_weight * bottom;
  }

  template <class Operands>
  LANE_FN V colour(const Operands& in) const {
    const V zero = splat<V>(0);
    const V sum = fused(top_weight, in.a(), bottom_weight * in.b());
    return in.numbers.divides_colours ? select(alpha > zero, sum / limited, zero) : sum;
  }

  template <class Operands>
  LANE_FN V opacity(const Operands& in) const {
    return limited * in.factor(4);
  }
};

template <class Operands>
LANE_FN auto premultiplied(const Operands& in) {
  return in.a() * in.alpha_of_a() * in.factor(5);
}

/// Factor 0 is the number of bits in a sample, which V may exceed.
template <bool kLeft, class V, class Operands>
LANE_FN V shifted(const Operands& in) {
  const V zero = splat<V>(0);
  const V last_bit = in.factor(0) - splat<V>(1);
  const auto in_range = (in.b() & last_bit) == in.b();
  const V count = select(in_range, in.b(), last_bit);
  const V moved = kLeft ? in.a() << count : in.a() >> count;
  return !kLeft && std::is_signed_v<Scalar<V>> ? moved : select(in_range, moved, zero);
}

/// `in` gives the samples `a()` and `b()`, their channel's `constant(k)`, the plan's `factor(k)`,
/// and their pixel's `alpha_of_a()` and `alpha_of_b()`.
template <pointwise::Op kOp, class V, class Operands>
LANE_FN V compute(const Operands& in) {
  using enum pointwise::Op;
  const V a = in.a();
  if constexpr (kOp == cast) return fused(a, in.constant(1), in.constant(2));
  if constexpr (kOp == add) return a + in.b();
  if constexpr (kOp == subtract) return a - in.b();
  if constexpr (kOp == multiply) return a * in.b();
  if constexpr (kOp == divide) return a / in.b();
  if constexpr (kOp == abs_difference) return magnitude(a - in.b());
  if constexpr (kOp == minimum) return select(is_number(a), select(a < in.b(), a, in.b()), a);
  if constexpr (kOp == maximum) return select(is_number(a), select(a > in.b(), a, in.b()), a);
  if constexpr (kOp == abs) return magnitude(a);
  if constexpr (kOp == square) return a * a;
  if constexpr (kOp == sqrt) return square_root(a);
  if constexpr (kOp == exp) {
    const V power = exponential(a);
    return select(power > in.factor(0), in.factor(0), power);
  }
  if constexpr (kOp == log) return logarithm(a);
  if constexpr (kOp == blend) return fused(in.factor(0), a, in.factor(1) * in.b());
  if constexpr (kOp == replace) {
    return select(a < in.constant(0), in.constant(1),
                  select(a > in.constant(2), in.constant(3), a));
  }
  if constexpr (kOp == premultiply) {
    return select(in.constant(1) > splat<V>(0), a, premultiplied(in));
  }
  if constexpr (kOp == composite) {
    const Overlay<V> overlay(in);
    return select(in.constant(1) > splat<V>(0), overlay.opacity(in), overlay.colour(in));
  }
  if constexpr (kOp == compare) {
    return select(
        a < in.b(), in.factor(0),
        select(a == in.b(), in.factor(1), select(a > in.b(), in.factor(2), in.factor(3))));
  }
  if constexpr (kOp == bit_and) return a & in.b();
  if constexpr (kOp == bit_or) return a | in.b();
  if constexpr (kOp == bit_xor) return a ^ in.b();
  if constexpr (kOp == shift_left || kOp == shift_right) return shifted<kOp == shift_left, V>(in);
}

/// Scales a result. For an integer type it also replaces NaN.
template <class Out, class V>
LANE_FN V scaled(V value, const pointwise::Finish<Scalar<V>>& finish) {
  value = fused(value, splat<V>(finish.scale), splat<V>(finish.offset));
  return kIsFloat<Out> ? value : select(is_number(value), value, splat<V>(finish.for_nan));
}

/// Makes a number whole in one of the ways that storing it does not.
template <class V>
LANE_FN V made_whole(V value, Rounding rounding) {
  const V size = at_most(magnitude(value), splat<V>(0x1p64));
  V whole = round_down(size);
  if (rounding == Rounding::half_away) {
    whole = select(size - whole >= splat<V>(0.5), whole + splat<V>(1), whole);
  }
  return select(value < splat<V>(0), splat<V>(0) - whole, whole);
}

/// Rounds a double to the precision of f16, so that passing through f32 does not round it twice.
template <class V>
LANE_FN V at_half_precision(V value) {
  const V size = at_most(at_least(magnitude(value), splat<V>(0x1p-14)), splat<V>(0x1p20));
  const V rounder =
      from_bits<V>(shift_left<52>(shift_right<52>(bits_of(size)))) * splat<V>(0x1.8p42);
  const V rounded = (value + rounder) - rounder;
  return select(rounded == splat<V>(0), value * splat<V>(0), rounded);  // Keeps a zero's sign.
}
