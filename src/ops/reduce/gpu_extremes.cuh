// The measures of gpu_measures.cuh that find the smallest and the largest sample.
#pragma once

#include <limits>

#include "ops/reduce/gpu_measures.cuh"

namespace pixact::gpu {

/// The ranks of a word's lanes for the minimum, or from the keys' complements for the maximum.
template <class Key>
LANE_FN WordFor<Key> ranks_of(const Order& order, WordFor<Key> keys) {
  const auto bias = static_cast<WordFor<Key>>(order.bias);
  if constexpr (sizeof(Key) == 1) return keys;
  if constexpr (sizeof(Key) == 2) return __vadd2(keys, (-bias & 0xffff) * 0x10001);
  return keys - bias;
}

/// The extremes without their places.
template <class Key>
struct Range : Additive<Range<Key>> {
  using Sample = Key;
  using Tally = Extremes;
  using Word = WordFor<Key>;
  static constexpr int kImages = 1;
  static constexpr int kLanes = sizeof(Word) / sizeof(Key);
  struct Setting {
    Order order;
    static LANE_FN Setting of(const Plan& plan, int /*group*/) { return {plan.order}; }
  };

  Word minimum = std::numeric_limits<Key>::max();
  Word maximum = std::numeric_limits<Key>::max();

  LANE_FN void take(const Setting& setting, Word a, Word /*b*/, int lane, int /*step*/) {
    const Word keys = keys_of<Key>(setting.order, a);
    minimum = min(minimum, Word{sample_of<Key>(ranks_of<Key>(setting.order, keys), lane)});
    maximum = min(maximum, Word{sample_of<Key>(ranks_of<Key>(setting.order, ~keys), lane)});
  }

  /// Compares two halves at a time. The lowest half has the lowest upper byte, whatever its other.
  template <int kCount>
    requires(kLanes > 1)
  static LANE_FN void take_all(Range (&lanes)[kLanes], const Setting& setting,
                               const Word (&words)[kCount], int /*step*/) {
    LANE_UNROLL
    for (int first = 0; first < kLanes / 2; ++first) {
      Word lowest = ~0U;
      Word highest = kLanes == 4 ? 0 : ~0U;
      LANE_UNROLL
      for (const Word word : words) {
        const Word keys = keys_of<Key>(setting.order, word) << 8 * first;
        lowest = __vminu2(lowest, ranks_of<Key>(setting.order, keys));
        highest = kLanes == 4 ? __vmaxu2(highest, keys)
                              : __vminu2(highest, ranks_of<Key>(setting.order, ~keys));
      }
      if (kLanes == 4) highest = ~highest;
      LANE_UNROLL
      for (int top = kLanes / 2 - 1; top < kLanes; top += kLanes / 2) {
        Range& own = lanes[top - first];
        own = own + Range{{}, sample_of<Key>(lowest, top), sample_of<Key>(highest, top)};
      }
    }
  }

  LANE_FN Range operator+(const Range& other) const {
    return {{}, min(minimum, other.minimum), min(maximum, other.maximum)};
  }
  LANE_FN Tally tally(int count) const {
    return count == 0 ? Extremes{} : Extremes{{minimum, 0, 0}, {maximum, 0, 0}};
  }
};

/// The lowest rank of a lane so far, and the first step that had it.
template <class Key>
class Lowest {
 public:
  /// The highest rank never gets its step.
  LANE_FN void take(Key candidate, int /*lane*/, int step) {
    if (candidate < rank_) rank_ = candidate, step_ = step;
  }

  /// Consecutive steps, whose ranks are their `values`, or the complements of those, less `bias`.
  template <bool kComplements, int kCount>
  LANE_FN void take_all(const Key (&values)[kCount], Key bias, int step) {
    Key lowest = rank_;
    LANE_UNROLL
    for (const Key value : values) lowest = min(lowest, (kComplements ? ~value : value) - bias);
    if (lowest == rank_) return;
    const Key sought = kComplements ? ~(lowest + bias) : lowest + bias;
    int first = kCount - 1;
    LANE_UNROLL
    for (int i = kCount - 2; i >= 0; --i) first = values[i] == sought ? i : first;
    rank_ = lowest, step_ = step + first;
  }

  LANE_FN Key rank() const { return rank_; }
  LANE_FN int step() const { return step_; }

 private:
  Key rank_ = std::numeric_limits<Key>::max();
  int step_ = 0;
};

/// A narrow rank and its step make one number.
template <class Key>
  requires(sizeof(Key) < kWordBytes)
class Lowest<Key> {
 public:
  LANE_FN void take(std::uint32_t ranks, int lane, int step) {
    const int pick = sizeof(Key) == 1 ? 0x6054 + 0x100 * lane : 0x1054 + 0x2200 * lane;
    both_ = min(both_, __byte_perm(ranks, step, pick));
  }
  LANE_FN Key rank() const { return static_cast<Key>(both_ >> 16); }
  LANE_FN int step() const { return static_cast<int>(both_ & 0xffff); }

 private:
  static_assert(kMaxLine <= 0xffff);
  std::uint32_t both_ = ~0U;
};

/// The extremes and their places.
template <class Key>
struct Places {
  using Sample = Key;
  using Tally = Extremes;
  using Part = Extremes;
  using Word = WordFor<Key>;
  static constexpr int kImages = 1;
  static constexpr int kLanes = sizeof(Word) / sizeof(Key);
  struct Setting {
    Order order;
    bool wants[2];  ///< The minimum and the maximum.

    static LANE_FN Setting of(const Plan& plan, int /*group*/) {
      const auto wants = [&](const Result* side) {
        const bool may_be_nan = plan.order.bias != plan.order.least;  // Which stands for both.
        return may_be_nan || side[0].data != nullptr || side[1].data != nullptr ||
               side[2].data != nullptr;
      };
      return {plan.order, {wants(plan.results), wants(plan.results + 3)}};
    }
  };

  Lowest<Key> minimum;
  Lowest<Key> maximum;

  LANE_FN void take(const Setting& setting, Word a, Word /*b*/, int lane, int step) {
    const Word keys = keys_of<Key>(setting.order, a);
    minimum.take(ranks_of<Key>(setting.order, keys), lane, step);
    maximum.take(ranks_of<Key>(setting.order, ~keys), lane, step);
  }

  template <int kCount>
  static LANE_FN void take_all(Places (&lanes)[kLanes], const Setting& setting,
                               const Word (&words)[kCount], int step) {
    if constexpr (kLanes == 1) {
      // To flip the top bit is to add it, so the bias can do that part of `key_of`.
      const Order& order = setting.order;
      const auto bias = static_cast<Key>(order.bias + order.sign);
      Key values[kCount];
      LANE_UNROLL
      for (int i = 0; i < kCount; ++i)
        values[i] = order.key_of(words[i]) ^ static_cast<Key>(order.sign);
      if (setting.wants[0]) lanes[0].minimum.template take_all<false>(values, bias, step);
      if (setting.wants[1]) lanes[0].maximum.template take_all<true>(values, bias, step);
    } else {
      LANE_UNROLL
      for (int i = 0; i < kCount; ++i) {
        LANE_UNROLL
        for (int lane = 0; lane < kLanes; ++lane)
          lanes[lane].take(setting, words[i], 0, lane, step + i);
      }
    }
  }

  LANE_FN Extremes part(int count, const Track& track) const {
    const auto extreme = [&](const Lowest<Key>& own, const Lowest<Key>& other) -> Extreme {
      // With the highest rank all samples are equal, and the other side knows the first chosen.
      const int step = own.rank() == std::numeric_limits<Key>::max() ? other.step() : own.step();
      return {own.rank(), track.x + step * track.x_step, track.y + step * track.y_step};
    };
    if (count == 0) return {};
    return {extreme(minimum, maximum), extreme(maximum, minimum)};
  }
  static LANE_FN Extremes tally_of(const Extremes& part) { return part; }
};

}  // namespace pixact::gpu
