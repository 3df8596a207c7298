// Keys under CUDA, a word of them at a time.
#pragma once

#include <bit>

#include "core/cuda/launch.cuh"
#include "core/lanes/cuda.cuh"
#include "ops/rank/plan.h"

namespace pixact::gpu::ranks {

using namespace ranking;

LANE_FN int lane() { return threadIdx.x % kWarpSize; }

template <class Key>
using Word = std::conditional_t<sizeof(Key) == 8, std::uint64_t, std::uint32_t>;
template <class Key>
inline constexpr int kWordBytes = sizeof(Word<Key>);
template <class Key>
inline constexpr int kWordKeys = sizeof(Word<Key>) / sizeof(Key);

template <class Key>
LANE_FN Word<Key> repeated(std::uint64_t key) {
  return static_cast<Key>(key) * (kHighestKey<Word<Key>> / kHighestKey<Key>);
}

/// The keys from any of them on. It may read the word after their last.
template <class Key>
LANE_FN Word<Key> word_at(const std::byte* aligned, int offset) {
  const auto* words = reinterpret_cast<const Word<Key>*>(aligned + (offset & -kWordBytes<Key>));
  if constexpr (kWordKeys<Key> == 1) {
    return words[0];
  } else {
    return __funnelshift_r(words[0], words[1], 8 * offset);
  }
}

template <class Key>
LANE_FN Word<Key>& aligned_word(std::byte* word) {
  return *reinterpret_cast<Word<Key>*>(word);
}

LANE_FN std::uint32_t flip_negative_halves(const Order& order, std::uint32_t word) {
  return word ^ (word >> 15 & 0x10001) * static_cast<std::uint16_t>(order.negative_flip);
}

template <class Key>
LANE_FN Word<Key> keys_of(const Order& order, Word<Key> samples) {
  if constexpr (kWordKeys<Key> == 1) {
    return order.key_of(samples);
  } else {
    const std::uint32_t flip = repeated<Key>(order.flip);
    if (sizeof(Key) == 1 || !order.has_floats()) return samples ^ flip;
    return __vadd2(flip_negative_halves(order, samples) ^ flip, repeated<Key>(order.turn));
  }
}

template <class Key>
LANE_FN Word<Key> samples_of(const Order& order, Word<Key> keys) {
  if constexpr (kWordKeys<Key> == 1) {
    return order.sample_of(keys);
  } else {
    const std::uint32_t flip = repeated<Key>(order.flip);
    if (sizeof(Key) == 1 || !order.has_floats()) return keys ^ flip;
    return flip_negative_halves(order, __vsub2(keys, repeated<Key>(order.turn)) ^ flip);
  }
}

/// A word of keys, in the parts that one instruction compares. None does so for bytes, so they make
/// two parts: each has two keys in the high bytes of its halves, and the low bytes only break ties.
template <class Key>
struct Keys {
  static constexpr int kParts = sizeof(Key) == 1 ? 2 : 1;

  /// The highest keys.
  LANE_FN Keys() : Keys(kHighestKey<Word<Key>>) {}
  LANE_FN explicit Keys(Word<Key> word) {
    for (int i = 0; i < kParts; ++i) parts[i] = word << 8 * i;
  }

  [[nodiscard]] LANE_FN Word<Key> word() const {
    if constexpr (kParts == 2) return __byte_perm(parts[1], parts[0], 0x7351);
    return parts[0];
  }

  /// Keeps the lower key in each place.
  LANE_FN void take(const Keys& other) { *this = lower(*this, other); }
  LANE_FN void take(Word<Key> word) { take(Keys(word)); }

  /// Lowers each byte to the three after it, the last of which are in the next word. Its two parts
  /// share two of their three shifts.
  LANE_FN void take_next_three(Word<Key> next) {
    const Word<Key> own = word();
    const auto shifted = [&](int bytes) { return __funnelshift_r(own, next, 8 * bytes); };
    const Word<Key> middle = __vminu2(__vminu2(own, shifted(1)), shifted(2));
    parts[0] = __vminu2(middle, shifted(3));
    parts[1] = __vminu2(middle, parts[1]);
  }

  friend LANE_FN Keys lower(Keys a, const Keys& b) {
    for (int i = 0; i < kParts; ++i) {
      a.parts[i] =
          sizeof(Key) <= 2 ? __vminu2(a.parts[i], b.parts[i]) : min(a.parts[i], b.parts[i]);
    }
    return a;
  }
  friend LANE_FN Keys higher(Keys a, const Keys& b) {
    for (int i = 0; i < kParts; ++i) {
      a.parts[i] =
          sizeof(Key) <= 2 ? __vmaxu2(a.parts[i], b.parts[i]) : max(a.parts[i], b.parts[i]);
    }
    return a;
  }

  Word<Key> parts[kParts];
};

template <class Key>
LANE_FN Keys<Key> higher_beside(Keys<Key> a, Keys<Key> b, Keys<Key> /*lower*/) {
  return higher(a, b);
}

LANE_FN bool is_kept(const Stencil& stencil, int sample) {
  return stencil.keep_channels != 0 &&
         has_channel(stencil.keep_channels, sample % stencil.channels);
}

/// Entries that each hold the lowest of `span` pixels in a line, and how they cover a longer run.
struct Cover {
  int span;
  int length;

  [[nodiscard]] PIXACT_HOST_DEVICE int last_start() const { return length - span; }

  /// Calls `use(start)` for each entry. The last one may overlap the one before.
  template <class Use>
  LANE_FN void for_each_start(const Use& use) const {
    for (int start = 0; start < last_start(); start += span) use(start);
    use(last_start());
  }

  /// The same, in batches whose loads can be under way together. It may repeat the last entry.
  template <int kBatch, class Use>
  LANE_FN void for_each_batched_start(const Use& use) const {
#pragma unroll 1
    for (int first = 0; first < length; first += kBatch * span) {
#pragma unroll
      for (int i = 0; i < kBatch; ++i) use(min(first + i * span, last_start()));
    }
  }
};

/// An element's taps, by level, as a kernel lists them for the ones after it.
struct TapList {
  static constexpr int kLevels = 10;  // Of runs below 1024 pixels.

  [[nodiscard]] LANE_FN Tap* taps() { return reinterpret_cast<Tap*>(this + 1); }
  [[nodiscard]] LANE_FN const Tap* taps() const { return reinterpret_cast<const Tap*>(this + 1); }

  alignas(Tap) int starts[kLevels + 1];
  bool is_left_to_strips;  ///< Whether it is a rectangle that another kernel takes, with no taps.
};

}  // namespace pixact::gpu::ranks
