// The arithmetic of convolutions, gradients and bilateral filters, for both back ends.
// core/lanes/common.inc has the rules. It also needs core/lanes/words, `toward_zero` from
// ops/filter/math.inc, and a correctly rounded `square_root` and `quotient`.

/// Makes results ready for `round_to`. It takes several, so that they share each branch.
template <class V, int kCount>
LANE_FN void finish_values(V (&values)[kCount], const Rounding<Scalar<V>>& rounding) {
  if (rounding.divisor != 1) {
    LANE_UNROLL
    for (V& value : values) value = value / splat<V>(rounding.divisor);
  }
  if (rounding.offset != 0) {
    LANE_UNROLL
    for (V& value : values) value = value + splat<V>(rounding.offset);
  }
  if (!rounding.is_to_integers()) return;
  LANE_UNROLL
  for (V& value : values) {
    value = at_most(at_least(value, splat<V>(rounding.lowest)), splat<V>(rounding.highest));
  }
  if (rounding.truncates && rounding.lowest == 0) {
    LANE_UNROLL
    for (V& value : values) value = toward_zero<std::uint32_t>(value);
  } else if (rounding.truncates) {
    LANE_UNROLL
    for (V& value : values) value = toward_zero<std::int32_t>(value);
  }
}

/// The polynomial with these coefficients, the highest power's first.
template <class V, class... Rest>
LANE_FN V polynomial(V x, float highest, Rest... rest) {
  V sum = splat<V>(highest);
  ((sum = fused(sum, x, splat<V>(rest))), ...);
  return sum;
}

template <class V>
LANE_FN V absolute(V x) {
  return float_from(bits_of(x) & splat<Words<V>>(0x7fffffff));
}

/// One pixel's gradient.
template <class V>
struct Slope {
  V x, y;

  [[nodiscard]] LANE_FN V squared_length() const { return fused(x, x, y * y); }

  [[nodiscard]] LANE_FN V length(NormKind norm) const {
    if (norm == NormKind::l2) return square_root(squared_length());
    const V sum = absolute(x) + absolute(y);
    if (norm == NormKind::l1) return sum;
    return select(sum >= splat<V>(0), at_least(absolute(x), absolute(y)), sum);  // Keeps a NaN.
  }

  /// atan2(y, x), from a minimax fit of the arctangent between 0 and 1.
  [[nodiscard]] LANE_FN V angle() const {
    constexpr float kPi = std::numbers::pi_v<float>;
    const V zero = splat<V>(0);
    const auto is_steep = absolute(y) > absolute(x);
    const V smaller = absolute(select(is_steep, x, y));
    const V larger = absolute(select(is_steep, y, x));
    const V ratio = quotient(smaller, select(larger == zero, splat<V>(1), larger));
    const V square = ratio * ratio;
    V result = fused(ratio * square,
                     polynomial(square, -0.0048221066F, 0.024732681F, -0.060201395F, 0.09968367F,
                                -0.14041296F, 0.1997421F, -0.33332393F),
                     ratio);
    const auto points_left = x < zero;
    const V axis = select(is_steep, splat<V>(kPi / 2), select(points_left, splat<V>(kPi), zero));
    result = select(points_left, zero - result, result);
    result = axis + select(is_steep, zero - result, result);
    return select(y < zero, zero - result, result);
  }
};

/// `load(dx, dy)` reads one channel around the pixel.
template <int kRadius, class V, class Load>
LANE_FN Slope<V> slope_of(const DifferenceWeights& weights, const Load& load) {
  Slope<V> slope{splat<V>(0), splat<V>(0)};
  LANE_UNROLL
  for (int line = -kRadius; line <= kRadius; ++line) {
    LANE_UNROLL
    for (int i = 1; i <= kRadius; ++i) {
      slope.x = fused(splat<V>(weights.x[kRadius + line][i - 1]), load(i, line) - load(-i, line),
                      slope.x);
      slope.y = fused(splat<V>(weights.y[kRadius + line][i - 1]), load(line, i) - load(line, -i),
                      slope.y);
    }
  }
  return slope;
}

/// The first, unless the second is longer or a NaN.
template <class V>
LANE_FN Slope<V> steeper(const Slope<V>& first, const Slope<V>& second) {
  const V of_first = first.squared_length();
  const V bar = select(of_first == of_first, of_first, second.squared_length());  // NOLINT
  const auto stays = second.squared_length() <= bar;
  return {select(stays, first.x, second.x), select(stays, first.y, second.y)};
}

/// 2^-cost, for a cost from 0 to 100, from a minimax fit between -1/2 and 1/2.
template <class V>
LANE_FN V weight_for(V cost) {
  const V rounded = cost + splat<V>(kRounder<float>);
  const V rest = (rounded - splat<V>(kRounder<float>)) - cost;
  const V power =
      polynomial(rest, 0.001326475F, 0.00967152F, 0.055507336F, 0.24022242F, 0.693147F, 1.F);
  return float_from(bits_of(power) - shift_left<23>(bits_of(rounded)));
}

/// A neighbour that costs more has no weight.
inline constexpr float kHighestCost = 40;

/// The cost between two pixels whose channels differ by so much. The signs do not change its bits.
template <class V, int kChannels>
LANE_FN V cost_of(const V (&differences)[kChannels], float space_cost, float value_cost) {
  V square = differences[0] * differences[0];
  LANE_UNROLL
  for (int c = 1; c < kChannels; ++c) square = fused(differences[c], differences[c], square);
  return fused(square, splat<V>(value_cost), splat<V>(space_cost));
}

/// What a pixel's bilateral mean is made of. It adds up the neighbours' differences from the pixel,
/// so a flat area stays exact.
template <class V, int kChannels>
struct BilateralSums {
  V differences[kChannels];
  V total;  ///< Of the weights.

  LANE_FN void start() {
    LANE_UNROLL
    for (V& sum : differences) sum = splat<V>(0);
    total = splat<V>(1);
  }

  LANE_FN void add(V weight, const V (&neighbour)[kChannels]) {
    total = total + weight;
    LANE_UNROLL
    for (int c = 0; c < kChannels; ++c)
      differences[c] = fused(weight, neighbour[c], differences[c]);
  }

  /// Adds a neighbour unless it costs too much, as it does if either pixel is not finite.
  LANE_FN void add_at_cost(V cost, const V (&neighbour)[kChannels]) {
    const auto counts = cost <= splat<V>(kHighestCost);
    BilateralSums more = *this;
    more.add(weight_for(cost), neighbour);
    total = select(counts, more.total, total);
    LANE_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      differences[c] = select(counts, more.differences[c], differences[c]);
    }
  }

  /// Adding 0 hides the sign of a sum of zero, so back ends may add or leave out terms of zero.
  [[nodiscard]] LANE_FN V mean(V pixel, int channel = 0) const {
    return (pixel + splat<V>(0)) + quotient(differences[channel], total);
  }
};
