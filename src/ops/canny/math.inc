// Gradients and their peaks, over the lane layer (core/lanes/common.inc). A back end adds
// `whole_root(x)`, the square root rounded down, and `absolute(x)`.

template <class V>
struct Gradient {
  V x;
  V y;
};

/// The two filters along one axis, of 3 or 5 samples.
template <class V, int kSide>
LANE_FN V smoothed(const V (&taps)[kSide], const edging::Rules& rules) {
  if constexpr (kSide == 3) {
    return splat<V>(rules.side_weight) * (taps[0] + taps[2]) +
           splat<V>(rules.middle_weight) * taps[1];
  } else {
    return (taps[0] + taps[4]) + (splat<V>(4) * (taps[1] + taps[3]) + splat<V>(6) * taps[2]);
  }
}

template <class V, int kSide>
LANE_FN V differenced(const V (&taps)[kSide]) {
  const V inner = taps[kSide / 2 + 1] - taps[kSide / 2 - 1];
  if constexpr (kSide == 3) {
    return inner;
  } else {
    return (inner + inner) + (taps[4] - taps[0]);
  }
}

/// What a column of a window gives to each component. `window.at(dx, dy)` is one of its samples.
template <int kRadius, class Window>
LANE_FN auto column_of(const Window& window, int dx, const edging::Rules& rules) {
  using V = decltype(window.at(0, 0));
  V taps[2 * kRadius + 1];
  LANE_UNROLL
  for (int i = 0; i <= 2 * kRadius; ++i) taps[i] = window.at(dx, i - kRadius);
  return Gradient<V>{smoothed(taps, rules), differenced(taps)};
}

/// A back end that keeps columns overloads `column_of` for its kind of window.
template <int kRadius, class Window>
LANE_FN auto gradient_of(const Window& window, const edging::Rules& rules) {
  using V = decltype(column_of<kRadius>(window, 0, rules).x);
  V for_x[2 * kRadius + 1];
  V for_y[2 * kRadius + 1];
  LANE_UNROLL
  for (int i = 0; i <= 2 * kRadius; ++i) {
    const Gradient<V> column = column_of<kRadius>(window, i - kRadius, rules);
    for_x[i] = column.x;
    for_y[i] = column.y;
  }
  return Gradient<V>{differenced(for_x), smoothed(for_y, rules)};
}

/// The l2 norm stays squared. It is not fused, so that it treats both axes alike.
template <class V>
LANE_FN V norm_of(const Gradient<V>& gradient, NormKind norm) {
  if (norm == NormKind::l2) return gradient.x * gradient.x + gradient.y * gradient.y;
  const V x = absolute(gradient.x);
  const V y = absolute(gradient.y);
  const V sum = x + y;
  if (norm == NormKind::l1) return sum;
  return select(sum >= splat<V>(0), select(x > y, x, y), sum);  // NaN if either is.
}

/// The gradient of the stronger of two channels, or else of the earlier.
template <class V>
LANE_FN Gradient<V> stronger_of(const Gradient<V>& earlier, const Gradient<V>& later,
                                const edging::Rules& rules) {
  const NormKind norm = rules.npp_peaks ? NormKind::l2 : rules.norm;
  const auto is_later = norm_of(later, norm) > norm_of(earlier, norm);
  return {select(is_later, later.x, earlier.x), select(is_later, later.y, earlier.y)};
}

template <class V>
LANE_FN V strength_of(const Gradient<V>& gradient, const edging::Rules& rules) {
  const V norm = norm_of(gradient, rules.norm);
  return rules.npp_peaks && rules.norm == NormKind::l2 ? whole_root(norm) : norm;
}

/// Where the two neighbours lie. If it is none of these, they are up right and down left.
template <class Mask>
struct Direction {
  Mask is_horizontal;
  Mask is_vertical;
  Mask is_falling;  ///< Up left and down right, unless it is one of the above.
};

template <class V>
LANE_FN auto direction_of(const Gradient<V>& gradient) {
  const V tan_22_5 = splat<V>(0.41421356F);
  const V x = absolute(gradient.x);
  const V y = absolute(gradient.y);
  return Direction<decltype(x < y)>{y < tan_22_5 * x,
                                    x<tan_22_5 * y, gradient.x * gradient.y> splat<V>(0)};
}

/// `strengths.at(dx, dy)` is that of a neighbour.
template <class Mask, class Strengths>
LANE_FN Mask is_peak(const Strengths& strengths, const Direction<Mask>& direction,
                     const edging::Rules& rules) {
  using V = decltype(strengths.at(0, 0));
  const auto [is_horizontal, is_vertical, is_falling] = direction;
  const V own = strengths.at(0, 0);
  const V before = select(is_horizontal, strengths.at(-1, 0),
                          select(is_vertical, strengths.at(0, -1),
                                 select(is_falling, strengths.at(-1, -1), strengths.at(1, -1))));
  const V diagonal_after = select(is_falling, strengths.at(1, 1), strengths.at(-1, 1));
  const V after = select(is_horizontal, strengths.at(1, 0),
                         select(is_vertical, strengths.at(0, 1), diagonal_after));
  if (rules.npp_peaks) return both(own >= before, own >= after);
  // Only along a diagonal must it also be strictly above the later neighbour.
  const V to_beat = select(is_horizontal, before, select(is_vertical, before, diagonal_after));
  return both(both(own > before, own >= after), own > to_beat);
}
