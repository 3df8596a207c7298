// What a GPU thread gathers from a lane of its words, in any order. A measure is a struct with:
//
//   Sample, Tally    the type that it reads, and what it hands to the block
//   kImages          1, or 2 if it also reads the second image
//   Setting          what it needs from the plan, for one group
//   take(setting, a, b, lane, step)   takes in a lane of each image's word at a step of the line
//   take_bytes(a, b)                  instead, for 8-bit samples: four of each, where 0 adds
//   nothing take_all(lanes, setting, words, step)   optional: quicker, for consecutive steps of one
//   image.
//                                           A word may be repeated at a later step
//   part(count, track)                its result for `count` chosen samples, for `merge`
//   tally_of(part)
#pragma once

#include "core/lanes/cuda.cuh"
#include "ops/reduce/finish.h"
#include "ops/reduce/gpu_shares.h"

namespace pixact::gpu {

using namespace reducing;

template <class T>
using WordFor = Bits<std::max<std::size_t>(sizeof(T), kWordBytes)>;

template <class T>
LANE_FN T sample_of(WordFor<T> word, int lane) {
  return std::bit_cast<T>(static_cast<Bits<sizeof(T)>>(word >> 8 * sizeof(T) * lane));
}

/// The pixels that a lane passes.
struct Track {
  int x;
  int y;
  int x_step;
  int y_step;
};

/// No memory holds enough 8-bit samples to overflow 64 bits.
template <class T>
using SumsFor = Sums<std::conditional_t<sizeof(T) == 1, std::int64_t, Int128>>;

/// The sum of the products of two words' bytes, as samples of type T, added to `sum`.
template <class T>
LANE_FN int byte_products(std::uint32_t a, std::uint32_t b, int sum) {
  using Word = std::conditional_t<std::is_signed_v<T>, int, unsigned>;
  return __dp4a(static_cast<Word>(a), static_cast<Word>(b), static_cast<Word>(sum));
}

inline constexpr std::uint32_t kOnes = 0x01010101;

struct NoSetting {
  static LANE_FN NoSetting of(const Plan& /*plan*/, int /*group*/) { return {}; }
};

/// The base of the measures that have `operator+` and `tally(count)`. Their parts stay narrow.
template <class Measure>
struct Additive {
  using Setting = NoSetting;

  struct Part {
    Measure measure;
    int count = 0;

    friend LANE_FN Part merge(const Part& a, const Part& b, bool /*corner_of_ties*/) {
      return {a.measure + b.measure, a.count + b.count};
    }
  };

  LANE_FN auto part(int count, const Track& /*track*/) const {
    return Part{static_cast<const Measure&>(*this), count};
  }
  static LANE_FN auto tally_of(const auto& part) { return part.measure.tally(part.count); }
};

template <class T>
struct Moments : Additive<Moments<T>> {
  using Sample = T;
  using Tally = SumsFor<T>;
  static constexpr int kImages = 1;

  RunSum<T> sum = 0;
  RunProducts<T> squares = 0;

  LANE_FN void take(NoSetting /*setting*/, WordFor<T> a, WordFor<T> /*b*/, int lane, int /*step*/) {
    const T value = sample_of<T>(a, lane);
    sum += value, squares += times(value, value);
  }
  LANE_FN void take_bytes(std::uint32_t a, std::uint32_t /*b*/) {
    sum = byte_products<T>(a, kOnes, sum), squares = byte_products<T>(a, a, squares);
  }
  LANE_FN Moments operator+(const Moments& other) const {
    return {{}, sum + other.sum, squares + other.squares};
  }
  LANE_FN Tally tally(int count) const { return {sum, squares, 0, count}; }
};

template <class T>
struct Gaps : Additive<Gaps<T>> {
  using Sample = T;
  using Tally = SumsFor<T>;
  static constexpr int kImages = 2;

  RunSum<T> sum = 0;
  std::uint32_t largest = 0;  ///< Of 8-bit samples, in the top byte.
  RunProducts<T> squares = 0;

  LANE_FN void take(NoSetting /*setting*/, WordFor<T> a, WordFor<T> b, int lane, int /*step*/) {
    const std::uint32_t size = gap<std::conditional_t<sizeof(T) == 4, T, int>>(
        sample_of<T>(a, lane), sample_of<T>(b, lane));
    sum += size, largest = max(largest, size), squares += times(size, size);
  }
  LANE_FN void take_bytes(std::uint32_t a, std::uint32_t b) {
    constexpr std::uint32_t kSigns = std::is_signed_v<T> ? 0x80 * kOnes : 0;
    const std::uint32_t sizes = __vabsdiffu4(a ^ kSigns, b ^ kSigns);
    sum = byte_products<std::uint8_t>(sizes, kOnes, sum);
    largest = max(largest, max(max(sizes, sizes << 8), max(sizes << 16, sizes << 24)));
    squares = byte_products<std::uint8_t>(sizes, sizes, squares);
  }
  LANE_FN Gaps operator+(const Gaps& other) const {
    return {{}, sum + other.sum, max(largest, other.largest), squares + other.squares};
  }
  LANE_FN Tally tally(int count) const {
    return {sum, squares, sizeof(T) == 1 ? largest >> 24 : largest, count};
  }
};

/// Of floats.
template <class T>
struct LargestGap : Additive<LargestGap<T>> {
  using Sample = T;
  using Tally = Sums<double>;
  static constexpr int kImages = 2;

  std::int64_t largest = 0;

  LANE_FN void take(NoSetting /*setting*/, WordFor<T> a, WordFor<T> b, int lane, int /*step*/) {
    const double size = gap<double>(to_real(sample_of<T>(a, lane)), to_real(sample_of<T>(b, lane)));
    largest = std::max<std::int64_t>(largest, rank_of(size));
  }
  LANE_FN LargestGap operator+(const LargestGap& other) const {
    return {{}, max(largest, other.largest)};
  }
  LANE_FN Tally tally(int count) const { return {0, 0, largest, count}; }
};

template <class T>
struct Products : Additive<Products<T>> {
  using Sample = T;
  using Tally = SumsFor<T>;
  static constexpr int kImages = 2;

  RunProducts<T> sum = 0;

  LANE_FN void take(NoSetting /*setting*/, WordFor<T> a, WordFor<T> b, int lane, int /*step*/) {
    sum += times(sample_of<T>(a, lane), sample_of<T>(b, lane));
  }
  LANE_FN void take_bytes(std::uint32_t a, std::uint32_t b) { sum = byte_products<T>(a, b, sum); }
  LANE_FN Products operator+(const Products& other) const { return {{}, sum + other.sum}; }
  LANE_FN Tally tally(int count) const { return {sum, 0, 0, count}; }
};

/// `Order::key_of` each lane.
template <class Key>
LANE_FN WordFor<Key> keys_of(const Order& order, WordFor<Key> word) {
  if constexpr (sizeof(Key) == 1) {
    return word ^ static_cast<std::uint32_t>(order.sign) * kOnes;
  } else if constexpr (sizeof(Key) == 2) {
    const std::uint32_t negatives = word >> 15 & 0x10001;
    return word ^ static_cast<std::uint32_t>(order.sign) * 0x10001 ^
           negatives * static_cast<std::uint32_t>(order.magnitude);
  } else {
    return order.key_of(word);
  }
}

template <class Key>
struct Count : Additive<Count<Key>> {
  using Sample = Key;
  using Tally = Sums<std::int64_t>;
  static constexpr int kImages = 1;
  struct Setting {
    Order order;
    KeyRange range;
    static LANE_FN Setting of(const Plan& plan, int group) {
      return {plan.order, plan.ranges[group]};
    }
  };

  int found = 0;

  LANE_FN void take(const Setting& setting, WordFor<Key> a, WordFor<Key> /*b*/, int lane,
                    int /*step*/) {
    const WordFor<Key> key = sample_of<Key>(keys_of<Key>(setting.order, a), lane);
    if (setting.range.holds(key)) ++found;
  }
  LANE_FN Count operator+(const Count& other) const { return {{}, found + other.found}; }
  LANE_FN Tally tally(int count) const { return {found, 0, 0, count}; }
};

}  // namespace pixact::gpu
