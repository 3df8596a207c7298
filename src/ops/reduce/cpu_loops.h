// The CPU's inner loops, over samples that lie side by side. Those that the compiler vectorises
// well are plain loops over the terms that the GPU uses too.
#if defined(PIXACT_OPS_REDUCE_CPU_LOOPS_H) == defined(HWY_TARGET_TOGGLE)  // Once for each target.
#ifdef PIXACT_OPS_REDUCE_CPU_LOOPS_H
#undef PIXACT_OPS_REDUCE_CPU_LOOPS_H
#else
#define PIXACT_OPS_REDUCE_CPU_LOOPS_H
#endif

#include <algorithm>
#include <array>

#include "core/lanes/cpu.h"
#include "ops/reduce/order.h"
#include "ops/reduce/tally.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::reduce {

using namespace reducing;

/// What is added for the samples a and b.
enum class Term { none, value, square, product, gap, squared_gap, size_of_b, square_of_b };

template <Term kTerm, class Number>
HWY_INLINE auto term_of(Number a, Number b) {
  if constexpr (kTerm == Term::value) return a;
  if constexpr (kTerm == Term::square) return times(a, a);
  if constexpr (kTerm == Term::product) return times(a, b);
  if constexpr (kTerm == Term::size_of_b) return gap(b, Number{0});
  if constexpr (kTerm == Term::square_of_b) return times(b, b);
  if constexpr (kTerm == Term::gap) return gap(a, b);
  if constexpr (kTerm == Term::squared_gap) return times(gap(a, b), gap(a, b));
}

template <class T>
struct Samples {
  const T* data;
  /// As many bytes again, which will be needed soon. Asking for them during a loop keeps the memory
  /// busy, where the processor would not foresee them.
  const std::byte* ahead;
};

inline constexpr int kLineBytes = 64;

template <Term kTerm, class T>
HWY_INLINE void fetch_ahead(Samples<T> a, Samples<T> b, int byte) {
  __builtin_prefetch(a.ahead + byte);
  if (kTerm != Term::value && kTerm != Term::square) __builtin_prefetch(b.ahead + byte);
}

template <class Bytes>
LANE_FN Lanes<std::int32_t> byte_products(Bytes a, Bytes b) {
  const hn::RepartitionToWide<hn::DFromV<Bytes>> wide;
  const auto pairs = [](auto x, auto y) HWY_ATTR {
    const Tag<std::int16_t> shorts;
    return hn::WidenMulPairwiseAdd(Tag<std::int32_t>{}, hn::BitCast(shorts, x),
                                   hn::BitCast(shorts, y));
  };
  return pairs(hn::PromoteEvenTo(wide, a), hn::PromoteEvenTo(wide, b)) +
         pairs(hn::PromoteOddTo(wide, a), hn::PromoteOddTo(wide, b));
}

/// The terms of a vector of 8-bit samples, partly added.
template <Term kTerm, class Bytes>
LANE_FN auto byte_terms(Bytes a, Bytes b) {
  const auto gaps = [](Bytes x, Bytes y) HWY_ATTR {
    return hn::BitCast(Tag<std::uint8_t>{}, hn::Max(x, y) - hn::Min(x, y));
  };
  if constexpr (kTerm == Term::none) return hn::Zero(Tag<std::int32_t>{});
  if constexpr (kTerm == Term::value) return hn::SumsOf8(a);
  if constexpr (kTerm == Term::square) return byte_products(a, a);
  if constexpr (kTerm == Term::product) return byte_products(a, b);
  if constexpr (kTerm == Term::gap) return hn::SumsOf8(gaps(a, b));
  if constexpr (kTerm == Term::squared_gap) return byte_products(gaps(a, b), gaps(a, b));
  if constexpr (kTerm == Term::size_of_b)
    return hn::SumsOf8(gaps(b, hn::Zero(hn::DFromV<Bytes>{})));
  if constexpr (kTerm == Term::square_of_b) return byte_products(b, b);
}

/// Two sums of at most `kMaxRun` 8-bit samples. One loop keeps the memory busy throughout.
template <Term kTerm, Term kOther, class T>
HWY_NOINLINE std::array<Int128, 2> add_bytes(Samples<T> a, Samples<T> b, int count) {
  const Tag<T> d;
  auto sums = byte_terms<kTerm>(hn::Zero(d), hn::Zero(d));
  auto others = byte_terms<kOther>(hn::Zero(d), hn::Zero(d));
  const auto take = [&](Lanes<T> x, Lanes<T> y) HWY_ATTR {
    sums += byte_terms<kTerm>(x, y), others += byte_terms<kOther>(x, y);
  };
  const auto take_few = [&](int first, int end) HWY_ATTR {
#pragma GCC unroll 1
    for (int i = first; i < end; i += kLanes<T>)
      take(hn::LoadN(d, a.data + i, end - i), hn::LoadN(d, b.data + i, end - i));
  };
  // Loads that straddle two cache lines take longer.
  const int head = std::min<int>(-reinterpret_cast<std::uintptr_t>(a.data) % kLineBytes, count);
  const int whole = count - (count - head) % kLineBytes;
  take_few(0, head);
#pragma GCC unroll 2
  for (int line = head; line < whole; line += kLineBytes) {
    fetch_ahead<kTerm>(a, b, line);
    LANE_UNROLL
    for (int i = 0; i < kLineBytes; i += kLanes<T>)
      take(hn::LoadU(d, a.data + line + i), hn::LoadU(d, b.data + line + i));
  }
  take_few(whole, count);
  return {hn::ReduceSum(hn::DFromV<decltype(sums)>{}, sums),
          hn::ReduceSum(hn::DFromV<decltype(others)>{}, others)};
}

/// For at most `kMaxRun` wider integers.
template <Term kTerm, class T>
HWY_NOINLINE Int128 add_exactly(Samples<T> first, Samples<T> second, int count) {
  const T* a = first.data;
  const T* b = second.data;
  if constexpr (sizeof(term_of<kTerm>(T{}, T{})) == 8) {
    // Vectors have no 128-bit lanes, so the halves are added apart.
    std::int64_t low = 0;
    std::int64_t high = 0;
    for (int i = 0; i < count; ++i) {
      const auto term = term_of<kTerm>(a[i], b[i]);
      low += term & 0xffffffff;
      high += term >> 32;
    }
    return Int128{high} * (Int128{1} << 32) + low;
  } else {
    Bits<2 * sizeof(term_of<kTerm>(T{}, T{}))> sum = 0;
    constexpr int kStep = 1024 / sizeof(T);
    for (int start = 0; start < count; start += kStep) {
      for (int byte = 0; byte < 1024; byte += kLineBytes)
        fetch_ahead<kTerm>(first, second, start * sizeof(T) + byte);
      const int end = std::min(start + kStep, count);
      for (int i = start; i < end; ++i) sum += term_of<kTerm>(a[i], b[i]);
    }
    return static_cast<std::make_signed_t<decltype(sum)>>(sum);
  }
}

template <Term kTerm, Term kOther, class T>
std::array<Int128, 2> add_integers(Samples<T> a, Samples<T> b, int count) {
  if constexpr (sizeof(T) == 1) {
    return add_bytes<kTerm, kOther>(a, b, count);
  } else if constexpr (kOther == Term::none) {
    return {add_exactly<kTerm>(a, b, count), 0};
  } else {
    return {add_exactly<kTerm>(a, b, count), add_exactly<kOther>(a, b, count)};
  }
}

inline constexpr int kWholePixels = 12;  ///< Samples that make whole pixels of up to four channels.

/// Adds up to four interleaved channels of narrow integers to `sums`. Every third vector has the
/// same channels in its lanes.
template <class T>
HWY_NOINLINE void add_channels(Samples<T> samples, int count, int channels, std::int64_t* sums) {
  constexpr int kPeriod = 3 * kLanes<T>;
  constexpr int kMostPeriods = sizeof(T) == 1 ? 256 : kMaxRun;  // That the wide lanes hold.
  const hn::RepartitionToWide<Tag<T>> wide;
  int done = 0;
  while (count - done >= kPeriod) {
    const auto zero = hn::Zero(wide);
    decltype(hn::Zero(wide)) totals[3][2]{{zero, zero}, {zero, zero}, {zero, zero}};
    const int end = done + std::min((count - done) / kPeriod, kMostPeriods) * kPeriod;
    for (; done < end; done += kPeriod) {
      for (int byte = 0; byte < kPeriod * int{sizeof(T)}; byte += kLineBytes)
        __builtin_prefetch(samples.ahead + done * sizeof(T) + byte);
      LANE_UNROLL
      for (int v = 0; v < 3; ++v) {
        const auto each = hn::LoadU(Tag<T>{}, samples.data + done + v * kLanes<T>);
        totals[v][0] += hn::PromoteEvenTo(wide, each), totals[v][1] += hn::PromoteOddTo(wide, each);
      }
    }
    hn::TFromD<decltype(wide)> columns[kPeriod];
    LANE_UNROLL
    for (int v = 0; v < 3; ++v)
      hn::StoreInterleaved2(totals[v][0], totals[v][1], wide, columns + v * kLanes<T>);
    std::conditional_t<sizeof(T) == 1, std::int32_t, std::int64_t> folded[kWholePixels]{};
    for (int i = 0; i < kPeriod; i += kWholePixels) {
      for (int j = 0; j < kWholePixels; ++j) folded[j] += columns[i + j];
    }
    for (int i = 0; i < kWholePixels; i += channels) {
      for (int c = 0; c < channels; ++c) sums[c] += folded[i + c];
    }
  }
  for (; done < count; done += channels) {
    for (int c = 0; c < channels; ++c) sums[c] += samples.data[done + c];
  }
}

template <class T>
HWY_NOINLINE std::int64_t largest_gap(const T* a, const T* b, int count) {
  using Number = std::conditional_t<kIsFloat<T>, double, T>;
  decltype(rank_of(gap<Number>(0, 0))) largest = 0;
  for (int i = 0; i < count; ++i) largest = std::max(largest, rank_of(gap<Number>(a[i], b[i])));
  return largest;
}

template <class Key>
HWY_NOINLINE int count_in(KeyRange range, Order order, const Key* samples, int count) {
  Bits<std::max<std::size_t>(sizeof(Key), 2)> found = 0;
  for (int i = 0; i < count; ++i) found += range.holds(order.key_of(samples[i])) ? 1 : 0;
  return static_cast<int>(found);
}

/// They get no true positions.
template <class Key>
HWY_NOINLINE Extremes extremes_by_rank(Order order, const Key* samples, int count) {
  Key minimum = std::numeric_limits<Key>::max();
  Key maximum = minimum;
#pragma GCC unroll 2
  for (int i = 0; i < count; ++i) {
    minimum = std::min(minimum, order.rank_of<false>(samples[i]));
    maximum = std::min(maximum, order.rank_of<true>(samples[i]));
  }
  return {{minimum, 0, 0}, {maximum, 0, 0}};
}

/// The same with less work for bytes, whose ranks are their keys.
HWY_NOINLINE inline Extremes extremes_of_bytes(Order order, Samples<std::uint8_t> samples,
                                               int count) {
  if (count < kLineBytes) return extremes_by_rank(order, samples.data, count);
  const Tag<std::uint8_t> d;
  const auto signs = hn::Set(d, static_cast<std::uint8_t>(order.sign));
  auto lowest = hn::Set(d, 0xff);
  auto highest = hn::Zero(d);
  const auto take_line = [&](int first) HWY_ATTR {
    LANE_UNROLL
    for (int i = 0; i < kLineBytes; i += kLanes<std::uint8_t>) {
      const auto keys = hn::Xor(hn::LoadU(d, samples.data + first + i), signs);
      lowest = hn::Min(lowest, keys), highest = hn::Max(highest, keys);
    }
  };
#pragma GCC unroll 2
  for (int line = 0; line < count - kLineBytes; line += kLineBytes) {
    __builtin_prefetch(samples.ahead + line);
    take_line(line);
  }
  take_line(count - kLineBytes);
  return {{hn::ReduceMin(d, lowest), 0, 0}, {0xffU - hn::ReduceMax(d, highest), 0, 0}};
}

/// The same with less work for floats, whose extremes are among those of their bits.
template <class Key>
HWY_NOINLINE Extremes extremes_of(Order order, Samples<Key> from, int count) {
  const Key* samples = from.data;
  if (order.magnitude == 0 || count < kLanes<Key>) return extremes_by_rank(order, samples, count);
  const Tag<Key> d;
  const hn::RebindToSigned<Tag<Key>> ints;
  auto highest = hn::Set(d, samples[0]);
  auto lowest_signed = hn::BitCast(ints, highest);
  auto highest_signed = lowest_signed;
  const auto take = [&](int i) HWY_ATTR {
    __builtin_prefetch(from.ahead + i * sizeof(Key));
    const auto bits = hn::LoadU(d, samples + i);
    highest = hn::Max(highest, bits);
    lowest_signed = hn::Min(lowest_signed, hn::BitCast(ints, bits));
    highest_signed = hn::Max(highest_signed, hn::BitCast(ints, bits));
  };
  for (int i = 0; i + kLanes<Key> < count; i += kLanes<Key>) take(i);
  take(count - kLanes<Key>);
  const Key candidates[]{hn::ReduceMax(d, highest),
                         static_cast<Key>(hn::ReduceMin(ints, lowest_signed)),
                         static_cast<Key>(hn::ReduceMax(ints, highest_signed))};
  const KeyRange numbers{order.least, order.least ^ order.all};
  const bool has_nan =
      !numbers.holds(order.key_of(candidates[0])) || !numbers.holds(order.key_of(candidates[2]));
  return has_nan ? extremes_by_rank(order, samples, count) : extremes_by_rank(order, candidates, 3);
}

}  // namespace pixact::HWY_NAMESPACE::reduce
HWY_AFTER_NAMESPACE();

#endif
