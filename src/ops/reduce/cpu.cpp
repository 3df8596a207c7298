// Statistics on the CPU that come out the same in any order: all but sums of floats.
#include <algorithm>
#include <array>
#include <functional>
#include <vector>

#include "core/platform.h"
#include "core/threads.h"
#include "ops/reduce/cpu_blocks.h"
#include "ops/reduce/finish.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/reduce/cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/algo/find-inl.h>

#include "ops/reduce/cpu_loops.h"
#include "ops/reduce/cpu_reader.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::reduce {
namespace {

/// Calls `take(reader, block)` after each read, for tallies that come out the same in any order.
void read_blocks(const Plan& plan, const Blocks& blocks,
                 const std::function<void(Reader&, std::int64_t)>& take) {
  // Bytes that are read where they lie pass so quickly that each read's set-up shows.
  const bool is_quick = plan.channels == plan.depth && plan.groups == 1 &&
                        plan.mask.data == nullptr && sample_bytes(plan.type) == 1;
  const std::int64_t most = is_quick ? kMaxRun / blocks.tile * blocks.tile : blocks.tile;
  parallel_for(blocks.count(), nanoseconds_per_block(plan, blocks), [&](auto first, auto last) {
    Reader reader(plan);
    for (std::int64_t block = first; block < last; ++block) {
      const std::int64_t end = blocks.end(block);
      for (std::int64_t item = blocks.begin(block); item < end; item += reader.count()) {
        reader.read_some(item, static_cast<int>(std::min(most, end - item)));
        if (reader.chosen() > 0) take(reader, block);
      }
    }
  });
}

/// `tally` sees what the reader has just read.
template <class Tally>
std::vector<Tallies<Tally>> tally_blocks(const Plan& plan, const Blocks& blocks,
                                         Tally (*tally)(const Plan&, Reader&, int group)) {
  std::vector<Tallies<Tally>> tallies(blocks.count());
  read_blocks(plan, blocks, [&](Reader& reader, std::int64_t block) {
    for (int group = 0; group < plan.written; ++group)
      tallies[block][group] = merge(tallies[block][group], tally(plan, reader, group), false);
  });
  return tallies;
}

/// What to fetch while a loop goes through `samples` from start to end. The loop's own next lines
/// serve, unless it works on a copy.
const std::byte* ahead_of(const void* samples, const Reader& reader, int image, int group) {
  constexpr int kDistance = 4096;
  return reader.holds(samples) ? reader.ahead(image, group)
                               : static_cast<const std::byte*>(samples) + kDistance;
}

/// An integer statistic's sums, and for a relative norm those of the divisor.
struct IntegerSums {
  Sums<Int128> own;
  Sums<Int128> divisor;
};

IntegerSums merge(const IntegerSums& a, const IntegerSums& b, bool /*corner_of_ties*/) {
  return {a.own + b.own, a.divisor + b.divisor};
}

/// The chosen samples of an image, and zeros for the others.
template <class T>
Samples<T> chosen_or_zero(Reader& reader, int image, int group) {
  using Sample = Bits<sizeof(T)>;
  const Sample* samples =
      reader.select<Sample>(reader.samples<Sample>(image, group), image, 0, reader.count());
  return {reinterpret_cast<const T*>(samples), ahead_of(samples, reader, image, group)};
}

template <class T>
IntegerSums tally_integers(const Plan& plan, Reader& reader, int group) {
  const Samples<T> a = chosen_or_zero<T>(reader, 0, group);
  const Samples<T> b = plan.second.data == nullptr ? Samples<T>{Reader::zeros<T>(), a.ahead}
                                                   : chosen_or_zero<T>(reader, 1, group);
  const int length = reader.count();
  IntegerSums sums{{.count = reader.chosen()}, {}};
  const auto add = [&]<Term kTerm, Term kOther>(Int128& sum, Int128& other, bool wants_other) {
    const auto both = wants_other ? add_integers<kTerm, kOther>(a, b, length)
                                  : add_integers<kTerm, Term::none>(a, b, length);
    sum = both[0], other = both[1];
  };
  using enum Statistic;
  if (plan.statistic <= mean_deviation) {
    add.template operator()<Term::value, Term::square>(sums.own.sum, sums.own.squares,
                                                       plan.statistic == mean_deviation);
  } else if (plan.statistic == dot) {
    sums.own.sum = add_integers<Term::product, Term::none>(a, b, length)[0];
  } else if (plan.statistic == l1) {
    add.template operator()<Term::gap, Term::size_of_b>(sums.own.sum, sums.divisor.sum,
                                                        plan.relative);
  } else if (plan.statistic == inf) {
    sums.own.largest = largest_gap(a.data, b.data, length);
    if (plan.relative) sums.divisor.largest = largest_gap(b.data, Reader::zeros<T>(), length);
  } else {
    add.template operator()<Term::squared_gap, Term::square_of_b>(
        sums.own.squares, sums.divisor.squares, plan.relative);
  }
  return sums;
}

/// A chosen sample stands in for the others, which changes no extreme.
template <class Key>
const Key* chosen_or_repeated(Reader& reader, int group) {
  const Key* samples = reader.samples<Key>(0, group);
  return reader.select(samples, 0, samples[reader.first_chosen()], reader.count());
}

template <class Key>
IntegerSums tally_count(const Plan& plan, Reader& reader, int group) {
  const Key* samples = chosen_or_repeated<Key>(reader, group);
  const KeyRange& range = plan.ranges[group];
  const bool counts_stand_ins = range.holds(plan.order.key_of(samples[reader.first_chosen()]));
  const int stand_ins = counts_stand_ins ? reader.count() - reader.chosen() : 0;
  return {{.sum = count_in(range, plan.order, samples, reader.count()) - stand_ins}, {}};
}

template <class Key>
Extremes tally_extremes(const Plan& plan, Reader& reader, int group) {
  const Key* chosen = chosen_or_repeated<Key>(reader, group);
  const Samples<Key> samples{chosen, ahead_of(chosen, reader, 0, group)};
  if constexpr (sizeof(Key) == 1) {
    return extremes_of_bytes(plan.order, samples, reader.count());
  } else {
    return extremes_of(plan.order, samples, reader.count());
  }
}

/// The first column from `x` on at which a group has a chosen sample with these bits.
template <class Key>
int find_in_row(const Plan& plan, int group, std::uint64_t bits, int x, int y) {
  const auto* row = reinterpret_cast<const Key*>(plan.first.row(y));
  const std::int64_t end = std::int64_t{plan.first.width - 1} * plan.channels + plan.depth;
  for (std::int64_t i = std::int64_t{x} * plan.channels;; ++i) {
    i += hn::Find(Tag<Key>{}, static_cast<Key>(bits), row + i, end - i);
    if (i == end) return kNowhere;
    const int column = static_cast<int>(i / plan.channels);
    const int channel = static_cast<int>(i % plan.channels);
    if (channel < plan.depth && channel % plan.groups == group &&
        (plan.mask.data == nullptr || plan.mask.row(y)[column] != std::byte{0})) {
      return column;
    }
  }
}

/// Searches the blocks that hold an extreme for its position.
void locate(const Plan& plan, const Blocks& blocks, const std::vector<Tallies<Extremes>>& tallies,
            int group, Extreme Extremes::* side, Extreme& extreme) {
  const auto find = visit_bits(plan.type, []<class Key>() { return &find_in_row<Key>; });
  const std::uint64_t bits = plan.order.bits_of_rank(extreme.rank, side == &Extremes::maximum);
  const std::int64_t row_items = plan.row_items();
  extreme.x = extreme.y = kNowhere;
  for (std::int64_t block = 0; block < blocks.count(); ++block) {
    const Extreme& blocks_own = tallies[block][group].*side;
    if (blocks_own.rank != extreme.rank || blocks_own.y == kNowhere) continue;
    int x = static_cast<int>(blocks.begin(block) % row_items / (plan.depth / plan.groups));
    for (int y = blocks.begin(block) / row_items; y * row_items < blocks.end(block); ++y, x = 0) {
      const int column = find(plan, group, bits, x, y);
      if (column == kNowhere) continue;
      extreme = lower_of(extreme, {extreme.rank, column, y}, true);
      if (!plan.corner_of_ties || column == 0) return;
    }
  }
}

/// Smaller than the reader allows, so that split channels stay in the first cache.
Blocks blocks_in_any_order(const Plan& plan) {
  static_assert(kPieceBytes <= kMaxRun);
  return {plan, kPieceBytes / sample_bytes(plan.type) / (plan.groups > 1 ? 4 : 1)};
}

void find_extremes(const Plan& plan) {
  const Blocks blocks = blocks_in_any_order(plan);
  const auto tallies = tally_blocks(
      plan, blocks, visit_bits(plan.type, []<class Key>() { return &tally_extremes<Key>; }));
  for (int group = 0; group < plan.written; ++group) {
    Extremes extremes = total_of(tallies, group);
    if (plan.statistic == Statistic::places) {
      locate(plan, blocks, tallies, group, &Extremes::minimum, extremes.minimum);
      locate(plan, blocks, tallies, group, &Extremes::maximum, extremes.maximum);
    }
    finish(plan, group, extremes);
  }
}

std::vector<Tallies<IntegerSums>> tally_in_any_order(const Plan& plan) {
  const auto tally = visit_type(plan.type, [&]<class T>() {
    if constexpr (!kIsFloat<T> && sizeof(T) < 8) {
      if (plan.statistic != Statistic::count) return &tally_integers<T>;
    }
    return &tally_count<Bits<sizeof(T)>>;
  });
  return tally_blocks(plan, blocks_in_any_order(plan), tally);
}

void add_in_any_order(const Plan& plan) {
  const auto tallies = tally_in_any_order(plan);
  for (int group = 0; group < plan.written; ++group) {
    const IntegerSums total = total_of(tallies, group);
    if (plan.relative) finish(plan.divisor(), group, total.divisor);
    finish(plan, group, total.own);
  }
}

/// Plain sums of narrow integers need not split their channels.
template <class T>
void add_interleaved(const Plan& plan) {
  const Plan pooled = interleaved(plan);
  const Blocks blocks(pooled, kWholePixels * 1024);
  std::vector<Tallies<std::int64_t>> sums(blocks.count());
  std::vector<std::int64_t> counts(blocks.count());
  read_blocks(pooled, blocks, [&](Reader& reader, std::int64_t block) {
    add_channels(chosen_or_zero<T>(reader, 0, 0), reader.count(), plan.groups, sums[block].data());
    counts[block] += reader.chosen();
  });
  for (int group = 0; group < plan.written; ++group) {
    Sums<Int128> total;
    for (std::int64_t block = 0; block < blocks.count(); ++block)
      total = total + Sums<Int128>{.sum = sums[block][group], .count = counts[block] / plan.groups};
    finish(plan, group, total);
  }
}

void add_integers_or_count(const Plan& plan) {
  visit_type(plan.type, [&]<class T>() {
    if constexpr (!kIsFloat<T> && sizeof(T) <= 2) {
      const bool is_quicker = plan.groups > 1 || sizeof(T) == 2;
      if (plan.statistic <= Statistic::mean && plan.depth == plan.channels && is_quicker)
        return &add_interleaved<T>;
    }
    return &add_in_any_order;
  })(plan);
}

}  // namespace
}  // namespace pixact::HWY_NAMESPACE::reduce

namespace pixact::HWY_NAMESPACE {

void reduce_on_cpu(const reducing::Plan& plan) {
  using enum reducing::Statistic;
  if (plan.statistic == extremes || plan.statistic == places) return reduce::find_extremes(plan);
  if (plan.statistic == count || !is_float(plan.type)) return reduce::add_integers_or_count(plan);
  reducing::add_floats_on_cpu(plan);
}

void tally_integer_piece(const reducing::Plan& plan, reducing::PieceTally& tally) {
  tally.integers = reducing::total_of(reduce::tally_in_any_order(plan), 0).own;
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(reduce_on_cpu);
HWY_EXPORT(tally_integer_piece);

void reducing::run_on_cpu(const Plan& plan) {
  const platform::ExactArithmetic arithmetic;
  if (!has_nothing_to_do(plan)) HWY_DYNAMIC_DISPATCH(reduce_on_cpu)(plan);
}

void reducing::tally_piece_on_cpu(const Plan& plan, PieceTally& tally) {
  if (is_float(plan.type)) return tally_floats_on_cpu(plan, tally);
  HWY_DYNAMIC_DISPATCH(tally_integer_piece)(plan, tally);
}

void reducing::finish_pieces_on_cpu(const Plan& plan, std::span<const PieceTally> tallies,
                                    std::int64_t pieces_per_block) {
  if (is_float(plan.type)) return finish_floats_on_cpu(plan, tallies, pieces_per_block);
  Sums<Int128> total;
  for (const PieceTally& piece : tallies) total = total + piece.integers;
  finish(plan, 0, total);
}

}  // namespace pixact
#endif
