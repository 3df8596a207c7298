// The arithmetic of a resize, on the lane layer (core/lanes/common.inc). A pass along either axis
// blends the samples of a Window (axis.h):
//
//   u8           scale * sum(weight * sample)
//   other types  scale * sum(weight * (sample - anchor)) + gain * anchor
//
// Summing differences keeps a constant image exactly constant. u8 has precision to spare, and
// instead keeps the result of the first pass in 16 bits, which halves the GPU's shared traffic.

template <class T>
inline constexpr bool kAnchored = sizeof(T) > 1;

/// Longer sums are added up in runs of this many taps, which bounds their rounding error.
inline constexpr int kRunTaps = 256;

/// As a template's number of taps: known only at run time, and at most kRunTaps or any.
inline constexpr int kFewTaps = 0;
inline constexpr int kManyTaps = -1;

/// Between the passes, u8 is raised by kByteOffset to leave room for overshoot. Adding kByteRounder
/// rounds that to 1/128 of a level, in the low 16 bits of the float.
inline constexpr float kByteOffset = 128;
inline constexpr float kByteRounder = 0x1p16F;

/// A weight or a scale is one number for all lanes, or has one for each.
template <class V, class Factor>
LANE_FN V in_lanes(Factor factor) {
  if constexpr (std::is_same_v<Factor, V>) {
    return factor;
  } else {
    return splat<V>(factor);
  }
}

template <class T, int kCount, class V, class Taps>
LANE_FN void add_tap(const Taps& taps, int tap, const V (&anchors)[kCount], V (&sums)[kCount]) {
  V samples[kCount];
  taps.load(tap, samples);
  LANE_UNROLL
  for (int i = 0; i < kCount; ++i) {
    const V weight = in_lanes<V>(taps.weight(tap, i));
    const V term = kAnchored<T> ? samples[i] - anchors[i] : samples[i];
    // 0 times a NaN or an infinity would spoil a pixel that does not depend on it.
    const auto is_idle = weight == splat<V>(0);
    if constexpr (!kIsFloat<T>) {
      sums[i] = fused(weight, term, sums[i]);
    } else if constexpr (std::is_same_v<V, Scalar<V>>) {
      sums[i] = select(is_idle, sums[i], fused(weight, term, sums[i]));
    } else {  // The same, by adding -0. A vector is quicker to clear than to blend.
      sums[i] = fused(select(is_idle, splat<V>(-0.0), weight), zero_where(is_idle, term), sums[i]);
    }
  }
}

/// Makes kCount sums at once. `taps.load(tap, samples)` gives a sample for each, and
/// `taps.weight(tap, i)` a weight. The back end defines RESIZE_UNROLL(count) for the loops.
template <class T, int kTaps, int kCount, class V, class Taps>
LANE_FN void sum_taps(const Taps& taps, int count, const V (&anchors)[kCount], V (&sums)[kCount]) {
  const V nothing = splat<V>(-0.0);  // Adding it changes no number, not even -0.
  LANE_UNROLL
  for (int i = 0; i < kCount; ++i) sums[i] = nothing;
  if constexpr (kTaps > 0) {
    LANE_UNROLL
    for (int tap = 0; tap < kTaps; ++tap) add_tap<T>(taps, tap, anchors, sums);
  } else {
    int end = kTaps == kManyTaps && count > kRunTaps ? kRunTaps : count;
    RESIZE_UNROLL(Taps::kUnroll)
    for (int tap = 0; tap < end; ++tap) add_tap<T>(taps, tap, anchors, sums);
    while (kTaps == kManyTaps && end < count) {
      V run[kCount];
      LANE_UNROLL
      for (int i = 0; i < kCount; ++i) run[i] = nothing;
      int tap = end;
      end = count - end > kRunTaps ? end + kRunTaps : count;
      RESIZE_UNROLL(Taps::kUnroll)
      for (; tap < end; ++tap) add_tap<T>(taps, tap, anchors, run);
      LANE_UNROLL
      for (int i = 0; i < kCount; ++i) sums[i] = sums[i] + run[i];
    }
  }
}

/// An anchor has no weight, so a back end may put it in the first of a window's slots, and the
/// other taps after it in their order. Then the sum starts at this slot.
template <class T>
inline constexpr int kFirstSummed = kAnchored<T> ? 1 : 0;

/// The tap in a slot.
template <class T>
LANE_FN int tap_in(int slot, int anchor) {
  return !kAnchored<T> || slot > anchor ? slot : slot == 0 ? anchor : slot - 1;
}

/// `sum_taps` for such slots, which count from the first that is summed.
template <class T, int kTaps, int kCount, class V, class Slots>
LANE_FN void sum_slots(const Slots& slots, int count, V (&anchors)[kCount], V (&sums)[kCount]) {
  slots.load(-kFirstSummed<T>, anchors);
  constexpr int kSummed = kTaps > 0 ? kTaps - kFirstSummed<T> : kTaps;
  sum_taps<T, kSummed>(slots, count - kFirstSummed<T>, anchors, sums);
}

/// The result of the first pass. For u8 it includes kByteRounder, which the second must not see.
template <class T, class V>
LANE_FN V finish_rows(V sum, V anchor, Scalar<V> scale, Scalar<V> gain) {
  return fused(sum, splat<V>(scale),
               kAnchored<T> ? anchor * splat<V>(gain) : splat<V>(kByteRounder + kByteOffset));
}

/// The result of the second pass, before it is rounded to a sample.
template <class T, class V, class Scale>
LANE_FN V finish_columns(V sum, V anchor, Scale scale, Scalar<V> gain) {
  return fused(sum, in_lanes<V>(scale),
               (kAnchored<T> ? anchor : splat<V>(-kByteOffset)) * splat<V>(gain));
}
