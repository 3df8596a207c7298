// Rows of keys on the CPU. Include it after <hwy/foreach_target.h>.
#if defined(PIXACT_OPS_RANK_CPU_KEYS_H) == defined(HWY_TARGET_TOGGLE)  // Once for each target.
#ifdef PIXACT_OPS_RANK_CPU_KEYS_H
#undef PIXACT_OPS_RANK_CPU_KEYS_H
#else
#define PIXACT_OPS_RANK_CPU_KEYS_H
#endif

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "ops/filter/cpu_rows.h"
#include "ops/rank/plan.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::key_rows {

using filter_rows::Buffer;
using filter_rows::merge_samples;
using filter_rows::parallel_bands;
using filter_rows::SourceRows;
using namespace ranking;

template <class V>
LANE_FN V lower(V a, V b) {
  return hn::Min(a, b);
}

template <class V>
LANE_FN V higher(V a, V b) {
  return hn::Max(a, b);
}

/// The higher of two, given the lower. Only one of Intel's two ports for 512 bits compares
/// integers, but both do logic.
template <class V>
LANE_FN V higher_beside(V a, V b, V low) {
  return HWY_TARGET == HWY_AVX3 && std::is_integral_v<Scalar<V>> ? hn::Xor3(a, b, low)
                                                                 : higher(a, b);
}

/// Flips some bits, and for negative floats others too.
template <class V>
LANE_FN V flipped(const Order& order, V bits) {
  const hn::DFromV<V> d;
  const V flip = splat<V>(order.flip);
  const V negative_flip = splat<V>(order.flip ^ order.negative_flip);
  if constexpr (HWY_TARGET == HWY_AVX2 && sizeof(Scalar<V>) >= 4) {
    // Its blends look only at signs.
    const hn::RebindToFloat<decltype(d)> floats;
    return hn::Xor(bits, hn::BitCast(d, hn::IfNegativeThenElse(hn::BitCast(floats, bits),
                                                               hn::BitCast(floats, negative_flip),
                                                               hn::BitCast(floats, flip))));
  } else {
    const auto mask = hn::BroadcastSignBit(hn::BitCast(hn::RebindToSigned<decltype(d)>{}, bits));
    return hn::Xor(hn::Xor(bits, flip),
                   hn::And(hn::BitCast(d, mask), splat<V>(order.negative_flip)));
  }
}

template <class V>
LANE_FN V keys_of(const Order& order, V samples) {
  if (sizeof(Scalar<V>) == 1 || !order.has_floats()) return hn::Xor(samples, splat<V>(order.flip));
  return flipped(order, samples) + splat<V>(order.turn);
}

template <class V>
LANE_FN V samples_of(const Order& order, V keys) {
  const V flip = splat<V>(order.flip);
  if (sizeof(Scalar<V>) == 1 || !order.has_floats()) return hn::Xor(keys, flip);
  const V bits = hn::Xor(keys - splat<V>(order.turn), flip);
  return flipped({0, order.negative_flip}, bits);
}

/// Calls `body(order)` with a copy, in one of two places, so that no loop tests for floats.
template <class Key, class Body>
LANE_FN void with_order(const Order order, const Body& body) {
  sizeof(Key) > 1 && order.has_floats() ? body(order) : body(Order{order.flip});
}

template <class Key>
using Rows = std::span<const Key* const>;

/// A row that is written, as keys or as samples.
template <class Key>
struct Target {
  Key* data;
  bool takes_samples = false;
  const Key* ahead = nullptr;  ///< A row of as many keys to bring into the cache meanwhile.
};

/// `lowest_of`, for at least kVectors vectors. The last block may overlap the one before.
template <int kVectors, class D, class Key>
LANE_FN void lowest_in_blocks(D d, const Order order, Rows<Key> samples, Rows<Key> keys,
                              std::ptrdiff_t count, Target<Key> target) {
  constexpr int kStep = hn::MaxLanes(D{});
  for (std::ptrdiff_t next = 0; next < count; next += kVectors * kStep) {
    const std::ptrdiff_t x = std::min(next, count - kVectors * kStep);
    hn::Vec<D> lowest[kVectors];
    LANE_UNROLL
    for (int v = 0; v < kVectors; ++v) lowest[v] = hn::Set(d, kHighestKey<Key>);
    for (const Key* row : samples) {
      LANE_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        lowest[v] = lower(lowest[v], keys_of(order, hn::LoadU(d, row + x + v * kStep)));
      }
    }
    for (const Key* row : keys) {
      LANE_UNROLL
      for (int v = 0; v < kVectors; ++v)
        lowest[v] = lower(lowest[v], hn::LoadU(d, row + x + v * kStep));
    }
    if (target.ahead != nullptr) {
      constexpr int kLineKeys = 64 / sizeof(Key);
      LANE_UNROLL
      for (int i = 0; i < kVectors * kStep; i += kLineKeys)
        __builtin_prefetch(target.ahead + x + i);
    }
    if (target.takes_samples) {
      LANE_UNROLL
      for (int v = 0; v < kVectors; ++v) lowest[v] = samples_of(order, lowest[v]);
    }
    LANE_UNROLL
    for (int v = 0; v < kVectors; ++v) hn::StoreU(lowest[v], d, target.data + x + v * kStep);
  }
}

/// Writes the lowest of each column of some rows of samples and some rows of keys. A target of keys
/// may be one of the latter.
template <class Key>
HWY_NOINLINE void lowest_of(const Order& order, std::type_identity_t<Rows<Key>> samples,
                            std::type_identity_t<Rows<Key>> keys, int count, Target<Key> target) {
  constexpr int kVectors = 8;
  if (count >= kVectors * kLanes<Key>) {
    lowest_in_blocks<kVectors>(Tag<Key>{}, order, samples, keys, count, target);
  } else if (count >= kLanes<Key>) {
    lowest_in_blocks<1>(Tag<Key>{}, order, samples, keys, count, target);
  } else {
    lowest_in_blocks<1>(hn::CappedTag<Key, 1>{}, order, samples, keys, count, target);
  }
}

template <class Key, class... More>
std::array<const Key*, 1 + sizeof...(More)> rows_of(const Key* first, More... more) {
  return {first, more...};
}

/// Writes the lowest of each column to row y of the destination, from its sample `first` on.
template <class Key>
void write_lowest(const Plan& plan, std::type_identity_t<Rows<Key>> keys, int y, int first,
                  int count, Key* spare) {
  auto* row = reinterpret_cast<Key*>(plan.stencil.destination.row(y));
  const bool is_direct = plan.stencil.keep_channels == 0;
  lowest_of<Key>(plan.order, {}, keys, count, {is_direct ? row + first : spare, true});
  if (!is_direct) merge_samples(plan.stencil, spare, count, row, first);
}

/// The columns under the windows of some of the destination's columns.
struct Strip {
  Strip(const Stencil& stencil, int first_result, int result_count)
      : first(first_result),
        results(result_count),
        count(results + stencil.halo()),
        start(stencil.corner.x * stencil.channels + first),
        begin(std::clamp(-start, 0, count)),
        end(std::clamp(stencil.source_samples() - start, begin, count)) {
    outside.reserve(count - (end - begin));
    for (int i = 0; i < begin; ++i) outside.push_back({i, stencil.column_at(first + i)});
    for (int i = end; i < count; ++i) outside.push_back({i, stencil.column_at(first + i)});
  }

  /// Makes the strip's keys from a row of the source.
  template <class Key>
  LANE_FN void load(const Plan& plan, const Key* row, Key* keys) const {
    const Order order = plan.order;
    const int inside = end - begin;
    const Tag<Key> d;
    if (inside >= kLanes<Key>) {
      const Key* from = row + (start + begin);
      Key* to = keys + begin;
      for (int next = 0; next < inside; next += kLanes<Key>) {
        const int x = std::min(next, inside - kLanes<Key>);
        hn::StoreU(keys_of(order, hn::LoadU(d, from + x)), d, to + x);
      }
    } else {
      for (int x = begin; x < end; ++x) keys[x] = order.key_of(row[start + x]);
    }
    for (const auto& [place, column] : outside) {
      keys[place] =
          order.key_of(column.index == kFillIndex ? plan.stencil.fill.sample<Key>(column.channel)
                                                  : row[column.index]);
    }
  }

  struct BorderColumn {
    int place;
    Column column;
  };

  int first;  ///< In samples of the destination.
  int results;
  int count;
  int start;  ///< In samples of the source.
  int begin;  ///< The columns from here to `end` are the source's own.
  int end;
  std::vector<BorderColumn> outside;
};

/// Adds strips of nearly equal width that cover the results from `begin` to `end`.
inline void add_strips(const Stencil& stencil, int begin, int end, int widest,
                       std::vector<Strip>& strips) {
  for (int left = divide_up(end - begin, widest); left > 0; --left) {
    const int results = std::min(round_up((end - begin) / left, filter_rows::kSlack), end - begin);
    if (results > 0) strips.emplace_back(stencil, begin, results);
    begin += results;
  }
}

}  // namespace pixact::HWY_NAMESPACE::key_rows
HWY_AFTER_NAMESPACE();

#endif
