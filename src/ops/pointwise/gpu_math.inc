// math.inc under CUDA, with what it asks of a back end, and the rounding of its results.

template <class V>
LANE_FN V from_bits(Words<V> word) {
  return std::bit_cast<V>(word);
}
template <class V>
LANE_FN V square_root(V x) {
  return sqrt(x);
}
template <class V>
LANE_FN bool is_number(V x) {
  return !isnan(x);
}

LANE_FN float rough_reciprocal(float x) {
  float estimate;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
  return estimate;
}
LANE_FN double rough_reciprocal(double x) {
  double estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
  return estimate;
}

/// The steps of nvcc's own correctly rounded division, without its test for extremes.
template <class V>
LANE_FN V modest_quotient(V a, V b) {
  V inverse = rough_reciprocal(b);
  if constexpr (sizeof(V) == 8) {
    const V error = fused(-b, inverse, V{1});
    inverse = fused(inverse, fused(error, error, error), inverse);
  }
  inverse = fused(inverse, fused(-b, inverse, V{1}), inverse);
  const V first = a * inverse;
  return fused(fused(-b, first, a), inverse, first);
}

#include "ops/pointwise/math.inc"

template <class Out, class Work>
LANE_FN auto narrowed(Work value) {
  if constexpr (!kIsFloat<Work>) {
    return value;
  } else if constexpr (sizeof(Out) == 8 && !kIsFloat<Out>) {
    return static_cast<std::uint64_t>(pointwise::to_long_integer<Out>(value));
  } else if constexpr (sizeof(Work) == 8 && kIsFloat<Out> && sizeof(Out) < 8) {
    return round_to<Out>(static_cast<float>(sizeof(Out) == 2 ? at_half_precision(value) : value));
  } else {
    return saturate_to<Out>(value);
  }
}
