// Sums of floats on the CPU, in the order of tree.h.
#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <span>
#include <vector>

#include "core/threads.h"
#include "ops/reduce/cpu_blocks.h"
#include "ops/reduce/finish.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/reduce/cpu_floats.cpp"
#include <hwy/foreach_target.h>

#include "core/lanes/cpu_rows.h"
#include "ops/reduce/cpu_loops.h"
#include "ops/reduce/cpu_reader.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::reduce {
namespace {

template <class Real>
LANE_FN Lanes<double> load_doubles(const Real* samples) {
  const Tag<double> d;
  if constexpr (sizeof(Real) == 8) {
    return hn::LoadU(d, samples);
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<Real, Tag<double>>{}, samples));
  }
}

/// Step 1 of tree.h, for one vector's columns of `kCount` windows, which it moves past.
template <Term kTerm, bool kCentred, int kCount, class Real>
LANE_FN Lanes<double> add_column(const Real*& a, const Real*& b, std::ptrdiff_t pitch,
                                 Lanes<double> centre) {
  if constexpr (kCount > 1) {
    const auto left = add_column<kTerm, kCentred, kCount / 2>(a, b, pitch, centre);
    return left + add_column<kTerm, kCentred, kCount / 2>(a, b, pitch, centre);
  } else {
    const auto value = kCentred ? load_doubles(a) - centre : load_doubles(a);
    const auto other = load_doubles(b);
    a += pitch, b += pitch;
    if constexpr (kTerm == Term::value) return value;
    if constexpr (kTerm == Term::square) return value * value;
    if constexpr (kTerm == Term::product) return value * other;
    const auto difference = value - other;
    return kTerm == Term::gap ? hn::Abs(difference) : difference * difference;
  }
}

/// Adds a tile, whose windows are `pitch` samples apart, to `sum`. With `kCentred`, `centre` is
/// taken from each of a's samples.
template <Term kTerm, bool kCentred, class Real>
HWY_NOINLINE void add_windows(Samples<Real> a, Samples<Real> b, int pitch, double centre,
                              PairwiseSum<Columns>& sum) {
  constexpr int kStepBytes = kTileWindows * kLanes<double> * sizeof(Real);
  const std::span<Columns> subtotals = sum.make_room();
#pragma GCC unroll 1
  for (int x = 0; x < kWindow; x += kLanes<double>) {
    // A tile is read in an order that no processor foresees.
    for (int byte = 0; byte < kStepBytes; byte += kLineBytes) {
      fetch_ahead<kTerm>(a, b, x / kLanes<double> * kStepBytes + byte);
    }
    const Real* from[]{a.data + x, b.data + x};
    auto column = add_column<kTerm, kCentred, kTileWindows>(from[0], from[1], pitch,
                                                            splat<Lanes<double>>(centre));
    for (const Columns& earlier : subtotals.first(subtotals.size() - 1))
      column = hn::Load(Tag<double>{}, earlier.sums + x) + column;
    hn::Store(column, Tag<double>{}, subtotals.back().sums + x);
  }
}

/// Step 2, for the columns of one channel, or of several that are interleaved.
HWY_NOINLINE HWY_FLATTEN std::array<double, kMaxGroups> fold(const double* columns, int channels) {
  const int pitch = kFoldedColumns * channels;
  double folded[kFoldedColumns * kMaxGroups];
  for (int x = 0; x < pitch; x += kLanes<double>) {
    const auto quarter = [&](int i) HWY_ATTR { return load_doubles(columns + i * pitch + x); };
    hn::StoreU((quarter(0) + quarter(1)) + (quarter(2) + quarter(3)), Tag<double>{}, folded + x);
  }
  std::array<double, kMaxGroups> totals{};
  for (int c = 0; c < channels; ++c)
    totals[c] = pairwise<kFoldedColumns>([&](int x) { return folded[x * channels + c]; });
  return totals;
}

/// `length` reals, with `stand_in` where there is no chosen sample.
template <class Real>
const Real* tile_of(const Plan& plan, Reader& reader, int image, int group, Real stand_in,
                    int length) {
  const Real* samples = reader.samples<Real>(image, group);
  if (image == 1 && plan.second.data == nullptr) return samples;
  if constexpr (std::is_same_v<Real, float>) {
    if (plan.type == SampleType::f16) {
      to_reals(reader.samples<Half>(image, group), reader.count(), reader.spare<float>(image));
      samples = reader.spare<float>(image);
    }
  }
  return reader.select(samples, image, stand_in, length);
}

/// Sums of 128 columns in the making.
struct FloatSums {
  PairwiseSum<Columns> sum;
  PairwiseSum<Columns> squares;
  Sums<double> rest;
};

template <class Real>
void add_tile(Statistic statistic, Samples<Real> a, Samples<Real> b, int pitch, Real centre,
              FloatSums& sums) {
  const auto add = [&]<Term kTerm>(PairwiseSum<Columns>& to) HWY_ATTR {
    constexpr bool kMayBeCentred = kTerm == Term::value || kTerm == Term::square;
    (centre != 0 ? add_windows<kTerm, kMayBeCentred, Real>
                 : add_windows<kTerm, false, Real>)(a, b, pitch, centre, to);
  };
  using enum Statistic;
  if (statistic <= recentred_deviation) {
    add.template operator()<Term::value>(sums.sum);
    if (statistic >= mean_deviation) add.template operator()<Term::square>(sums.squares);
  } else if (statistic == dot) {
    add.template operator()<Term::product>(sums.sum);
  } else if (statistic == l1) {
    add.template operator()<Term::gap>(sums.sum);
  } else if (statistic == inf) {
    sums.rest.largest = std::max(sums.rest.largest, largest_gap(a.data, b.data, kTile));
  } else {
    add.template operator()<Term::squared_gap>(sums.squares);
  }
}

/// Adds what was just read of a group. If that is several channels, still interleaved, a window has
/// 128 columns for each, and `sums` as many elements.
template <class Real>
void add_read(const Plan& plan, Reader& reader, int group, std::span<FloatSums> sums) {
  const int channels = static_cast<int>(sums.size());
  const Real centre = centre_of<Real>(plan, group);
  const Real* a = tile_of<Real>(plan, reader, 0, group, centre, channels * kTile);
  const Real* b = tile_of<Real>(plan, reader, 1, group, 0, channels * kTile);
  for (int i = 0; i < channels; ++i) {
    const int share = i * kTile * sample_bytes(plan.type);
    add_tile<Real>(plan.statistic, {a + i * kWindow, reader.ahead(0, group) + share},
                   {b + i * kWindow, reader.ahead(1, group) + share}, channels * kWindow, centre,
                   sums[i]);
    sums[i].rest.count += reader.chosen() / channels;
  }
}

/// Step 3 of tree.h.
double add_blocks(const std::vector<Tallies<Sums<double>>>& tallies, int group,
                  double Sums<double>::* field) {
  Columns pairs{};
  for (std::size_t block = 0; block < tallies.size(); ++block)
    pairs.sums[block / 2] += tallies[block][group].*field;
  return fold(pairs.sums, 1)[0];
}

void finish_floats(const Plan& plan, const std::vector<Tallies<Sums<double>>>& tallies) {
  for (int group = 0; group < plan.written; ++group) {
    Sums<double> total = total_of(tallies, group);
    total.sum = add_blocks(tallies, group, &Sums<double>::sum);
    total.squares = add_blocks(tallies, group, &Sums<double>::squares);
    finish(plan, group, total);
  }
}

/// Step 2 of tree.h, for one channel or several that are interleaved. It leaves `sums` empty.
HWY_FLATTEN void close_block(std::span<FloatSums> sums, Sums<double>* tallies) {
  const auto fold_each = [&](PairwiseSum<Columns> FloatSums::* from, double Sums<double>::* to)
                             HWY_ATTR {
                               if ((sums[0].*from).empty()) return;
                               double columns[kMaxGroups * kWindow];
                               for (std::size_t i = 0; i < sums.size(); ++i) {
                                 const Columns taken = (sums[i].*from).take();
                                 for (int x = 0; x < kWindow; ++x)
                                   columns[i * kWindow + x] = taken.sums[x];
                               }
                               const auto totals = fold(columns, static_cast<int>(sums.size()));
                               for (std::size_t i = 0; i < sums.size(); ++i)
                                 tallies[i].*to = totals[i];
                             };
  for (std::size_t i = 0; i < sums.size(); ++i) tallies[i] = std::exchange(sums[i].rest, {});
  fold_each(&FloatSums::sum, &Sums<double>::sum);
  fold_each(&FloatSums::squares, &Sums<double>::squares);
}

/// Adds the pixels from `begin`, the start of a tile, up to `end`. Each group that `plan` reads has
/// so many interleaved `channels`, and as many of the sums.
void add_tiles(const Plan& plan, Reader& reader, std::int64_t begin, std::int64_t end, int channels,
               FloatSums* sums) {
  const auto add = plan.type == SampleType::f64 ? add_read<double> : add_read<float>;
  for (std::int64_t item = begin; item < end; item += kTile) {
    reader.read(item * channels, std::min<std::int64_t>(kTile, end - item) * channels);
    for (int group = 0; group < plan.written; ++group)
      add(plan, reader, group, std::span(sums + group, channels));
  }
}

void add_floats(const Plan& plan) {
  if (plan.relative) add_floats(plan.divisor());
  const bool splits = plan.depth != plan.channels || plan.statistic == Statistic::inf ||
                      plan.statistic == Statistic::recentred_deviation;
  const Plan to_read = splits ? plan : interleaved(plan);
  const int channels = splits ? 1 : plan.groups;
  const Blocks blocks(plan, kTile);
  std::vector<Tallies<Sums<double>>> tallies(blocks.count());
  parallel_for(blocks.count(), nanoseconds_per_block(plan, blocks), [&](auto first, auto last) {
    Reader reader(to_read);
    const auto sums = std::make_unique_for_overwrite<FloatSums[]>(plan.groups);
    for (std::int64_t block = first; block < last; ++block) {
      add_tiles(to_read, reader, blocks.begin(block), blocks.end(block), channels, sums.get());
      for (int group = 0; group < to_read.written; ++group)
        close_block(std::span(&sums[group], channels), &tallies[block][group]);
    }
  });
  finish_floats(plan, tallies);
}

}  // namespace
}  // namespace pixact::HWY_NAMESPACE::reduce

namespace pixact::HWY_NAMESPACE {

void add_all_floats(const reducing::Plan& plan) { reduce::add_floats(plan); }

void tally_float_piece(const reducing::Plan& plan, reducing::PieceTally& tally) {
  using namespace reduce;
  Reader reader(plan);
  const auto sums = std::make_unique_for_overwrite<FloatSums>();
  add_tiles(plan, reader, 0, plan.row_items() * plan.first.height, 1, sums.get());
  const Columns sum = sums->sum.take();
  const Columns squares = sums->squares.take();
  using Plain = PieceTally::PlainColumns;
  tally = {{}, sums->rest, std::bit_cast<Plain>(sum), std::bit_cast<Plain>(squares)};
}

void finish_float_pieces(const reducing::Plan& plan, std::span<const reducing::PieceTally> pieces,
                         std::size_t per_block) {
  using namespace reduce;
  std::vector<Tallies<Sums<double>>> tallies;
  const auto sums = std::make_unique_for_overwrite<FloatSums>();
  for (std::size_t done = 0; const PieceTally& piece : pieces) {
    sums->rest = sums->rest + piece.reals;
    sums->sum.add(std::bit_cast<Columns>(piece.sum));
    sums->squares.add(std::bit_cast<Columns>(piece.squares));
    ++done;
    if (done % per_block == 0 || done == pieces.size())
      close_block({sums.get(), 1}, tallies.emplace_back().data());
  }
  finish_floats(plan, tallies);
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(add_all_floats);
HWY_EXPORT(tally_float_piece);
HWY_EXPORT(finish_float_pieces);

void reducing::add_floats_on_cpu(const Plan& plan) { HWY_DYNAMIC_DISPATCH(add_all_floats)(plan); }

void reducing::tally_floats_on_cpu(const Plan& plan, PieceTally& tally) {
  HWY_DYNAMIC_DISPATCH(tally_float_piece)(plan, tally);
}

void reducing::finish_floats_on_cpu(const Plan& plan, std::span<const PieceTally> tallies,
                                    std::int64_t pieces_per_block) {
  HWY_DYNAMIC_DISPATCH(finish_float_pieces)(plan, tallies, pieces_per_block);
}

}  // namespace pixact
#endif
