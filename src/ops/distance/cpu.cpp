// The distance transform on the CPU.
//
// A distance changes by at most 1 from one row to the next, so the last row bounds this one's. If
// the bound is small, vectors try every column within it. Otherwise the row takes the lower
// envelope of its columns' parabolas, which costs the same at any distance.
#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <vector>

#include "core/scratch.h"
#include "core/threads.h"
#include "ops/distance/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/distance/cpu.cpp"
#include <hwy/foreach_target.h>

#include "core/lanes/cpu.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using namespace distancing;
using std::int64_t;
using std::uint16_t;
using std::uint32_t;

constexpr double kNanosecondsPerPixel = 1.5;

/// Room on both sides of a row, for the farthest column that is tried and a group of vectors.
constexpr int kMargin = 512;

template <class T>
void find_band_sites(const Plan& plan, const Bands& bands, int band) {
  const SiteTest<T> is_site(plan);
  uint32_t* HWY_RESTRICT sites = bands.sites + bands.index(band, 0);
  std::fill_n(sites, bands.pitch, 0);
  const int top = band * Bands::kRows;
  const int width = plan.source.width;
  for (int row = 0; row < std::min(Bands::kRows, plan.source.height - top); ++row) {
    const T* HWY_RESTRICT samples = reinterpret_cast<const T*>(plan.source.row(top + row));
    for (int x = 0; x < width; ++x) sites[x] |= uint32_t{is_site(samples[x])} << row;
  }
}

void link_bands(const Bands& bands, int left, int right) {
  const int pitch = bands.pitch;
  std::fill(bands.above + left, bands.above + right, -kNoRow);
  std::fill_n(bands.below + bands.index(bands.count - 1, left), right - left, kNoRow);
  for (int band = 0; band + 1 < bands.count; ++band) {
    for (int64_t at = bands.index(band, left); at < bands.index(band, right); ++at) {
      bands.above[at + pitch] = Bands::last_row(band, bands.sites[at], bands.above[at]);
    }
  }
  for (int band = bands.count - 1; band > 0; --band) {
    for (int64_t at = bands.index(band, left); at < bands.index(band, right); ++at) {
      bands.below[at - pitch] = Bands::first_row(band, bands.sites[at], bands.below[at]);
    }
  }
}

/// A row's worth of numbers, with a margin on each side.
template <class T>
class PaddedRow {
 public:
  explicit PaddedRow(int width, T outside = 0) : all_(width + 2 * kMargin, outside) {}
  [[nodiscard]] T* data() { return all_.data() + kMargin; }

 private:
  std::vector<T> all_;
};

/// The squared distances that one column's site gives along a row: (x - column)^2 + gap^2.
struct Parabola {
  int64_t column;
  int64_t at_zero;

  /// The first x, between 0 and `width`, at which a parabola of a later column is lower.
  [[nodiscard]] int overtaken_by(const Parabola& later, int width) const {
    const double tie = static_cast<double>(later.at_zero - at_zero) / (2 * (later.column - column));
    return tie < 0 ? 0 : static_cast<int>(std::min<double>(tie, width - 1)) + 1;
  }

  /// Whether this is nowhere lower than both an earlier and a later one.
  [[nodiscard]] bool is_hidden(const Parabola& earlier, const Parabola& later) const {
    return (at_zero - earlier.at_zero) * (later.column - column) >=
           (later.at_zero - at_zero) * (column - earlier.column);
  }
};

/// Transforms consecutive rows.
template <class Square>
class RowSolver {
 public:
  RowSolver(const Plan& plan, const Bands& bands)
      : plan_(plan),
        bands_(bands),
        width_(plan.source.width),
        site_rows_(width_),
        gaps_(width_, kNoGap<Square>),
        columns_(width_),
        column_gaps_(width_),
        squares_(width_),
        short_keys_(plan.needs_sites() ? 0 : width_, kFarKey),
        long_keys_(plan.needs_sites() ? width_ : 0, kFarKey << kOffsetBits),
        envelope_(std::make_unique_for_overwrite<Parabola[]>(width_)) {}

  void solve(int y) {
    find_gaps(y);
    if (reach_ <= (plan_.needs_sites() ? kReachWithSites : kReach) && !has_few_columns()) {
      plan_.needs_sites() ? search_nearby(long_keys_.data()) : search_nearby(short_keys_.data());
    } else if (const int count = build_envelope(); count > 0) {
      read_envelope(count);
    } else {
      return write_no_sites(y);
    }
    Square largest = 0;
    for (int x = 0; x < width_; ++x) largest = std::max(largest, squares_.data()[x]);
    reach_ = static_cast<int>(std::sqrt(static_cast<double>(largest))) + 1;
    largest < kSmallSquare ? write<true>(y) : write<false>(y);
  }

 private:
  /// Past these bounds the envelope is faster.
  static constexpr int kReach = 200;
  static constexpr int kReachWithSites = 64;

  /// A key is a squared distance. A long one ends in the column's offset, which settles ties.
  static constexpr int kOffsetBits = 8;
  static constexpr int kFarKey = 255 * 255;

  /// `Bands::nearest_row` for a whole row.
  void find_gaps(int y) {
    const Tag<int> d;
    const Tag<uint32_t> words;
    const int row = y % Bands::kRows;
    const int64_t first = bands_.index(y / Bands::kRows, 0);
    const uint32_t* const sites = bands_.sites + first;
    const int* const above = bands_.above + first;
    const int* const below = bands_.below + first;
    int* const site_rows = site_rows_.data();
    int* const gaps = gaps_.data();
    const auto here = hn::Set(d, y);
    const auto handicap = hn::Set(d, int{plan_.prefers_lower});
    for (int x = 0, width = width_; x < width; x += kLanes<int>) {
      const auto bits = hn::LoadU(words, sites + x);
      const auto earlier = hn::BitCast(d, hn::ShiftLeftSame(bits, Bands::kRows - 1 - row));
      const auto later = hn::BitCast(d, hn::ShiftRightSame(bits, row));
      const auto up = select(earlier == hn::Zero(d), here - hn::LoadU(d, above + x),
                             hn::LeadingZeroCount(earlier));
      const auto down = select(later == hn::Zero(d), hn::LoadU(d, below + x) - here,
                               hn::TrailingZeroCount(later));
      hn::StoreU(select(up + handicap > down, here + down, here - up), d, site_rows + x);
      hn::StoreU(hn::Min(hn::Min(up, down), hn::Set(d, kNoGap<Square>)), d, gaps + x);
    }
  }

  /// Whether so few columns have a site within reach that their envelope is quick.
  bool has_few_columns() {
    constexpr int kShortReach = 32;
    constexpr int kPixelsPerColumn = 16;
    if (reach_ <= kShortReach) return false;
    const int* const gaps = gaps_.data();
    int columns = 0;
    for (int x = 0, width = width_, reach = reach_; x < width; ++x) columns += gaps[x] <= reach;
    return columns * kPixelsPerColumn < width_;
  }

  /// Tries ever farther columns, until none can be nearer for any pixel of a group of vectors.
  template <class Key>
  void search_nearby(Key* HWY_RESTRICT keys) {
    constexpr bool kHasOffset = sizeof(Key) > 2;
    constexpr int kShift = kHasOffset ? kOffsetBits : 0;
    constexpr int kMiddle = kHasOffset ? 1 << (kOffsetBits - 1) : 0;
    constexpr int kGroup = 4;
    constexpr int kStepsBetweenChecks = 4;
    const Tag<Key> d;
    const int width = width_;
    const int* HWY_RESTRICT gaps = gaps_.data();
    for (int x = 0; x < width; ++x) {
      const auto gap = static_cast<uint16_t>(std::min(gaps[x], 255));
      keys[x] = static_cast<Key>(static_cast<uint16_t>(gap * gap) << kShift | kMiddle);
    }
    for (int x = 0; x < width; x += kGroup * kLanes<Key>) {
      Lanes<Key> best[kGroup];
      for (int i = 0; i < kGroup; ++i) best[i] = hn::LoadU(d, keys + x + i * kLanes<Key>);
      for (int step = 1; step <= reach_;) {
        const auto worst = hn::Max(hn::Max(best[0], best[1]), hn::Max(best[2], best[3]));
        if (hn::AllTrue(d, worst < hn::Set(d, step * step << kShift))) break;
        for (const int end = step + kStepsBetweenChecks; step < end; ++step) {
          const int cost = step * step << kShift;
          LANE_UNROLL
          for (int i = 0; i < kGroup; ++i) {
            const auto left = hn::LoadU(d, keys + x + i * kLanes<Key> - step);
            const auto right = hn::LoadU(d, keys + x + i * kLanes<Key> + step);
            if constexpr (kHasOffset) {
              best[i] = hn::Min(best[i], hn::Min(left + hn::Set(d, cost - step),
                                                 right + hn::Set(d, cost + step)));
            } else {
              best[i] = hn::Min(best[i], hn::SaturatedAdd(hn::Min(left, right), hn::Set(d, cost)));
            }
          }
        }
      }
      Key found[kGroup * kLanes<Key>];
      for (int i = 0; i < kGroup; ++i) hn::StoreU(best[i], d, found + i * kLanes<Key>);
      Square* HWY_RESTRICT squares = squares_.data() + x;
      int* HWY_RESTRICT columns = columns_.data() + x;
      for (int i = 0; i < kGroup * kLanes<Key>; ++i) {
        squares[i] = found[i] >> kShift;
        if constexpr (kHasOffset) columns[i] = x + i + found[i] % (2 * kMiddle) - kMiddle;
      }
    }
  }

  /// Which of a vector's columns might hold the nearest site of a pixel of another column.
  [[nodiscard]] LANE_FN std::uint64_t contenders(const int* gaps) const {
    const Tag<int> d;
    const Tag<float> reals;
    const auto square_at = [&](int offset) HWY_ATTR {
      const auto gap = hn::ConvertTo(reals, hn::LoadU(d, gaps + offset));
      return gap * gap;
    };
    const auto own = hn::LoadU(d, gaps);
    const auto limit =
        hn::Min(hn::Max(hn::LoadU(d, gaps - 1), hn::LoadU(d, gaps + 1)), hn::Set(d, reach_ + 1));
    std::uint64_t bits = hn::BitsFromMask(d, own < limit);
    if (bits == 0) return 0;
    // Two columns at an equal offset may hide it. The factor is below 2 by more than any rounding.
    const auto doubled = square_at(0) * hn::Set(reals, 1.99999F);
    LANE_UNROLL
    for (const int offset : {1, 3, 9}) {
      const auto others =
          square_at(-offset) + square_at(offset) + hn::Set(reals, 2.F * offset * offset);
      bits &= hn::BitsFromMask(reals, doubled <= others);
    }
    return bits;
  }

  /// Returns the number of its parabolas, which is 0 only if the image has no site.
  int build_envelope() {
    const int* const gaps = gaps_.data();
    Parabola* const envelope = envelope_.get();
    int count = 0;
    for (int x = 0; x < width_; x += kLanes<int>) {
      for (std::uint64_t rest = contenders(gaps + x); rest != 0; rest &= rest - 1) {
        const int64_t column = x + std::countr_zero(rest);
        const Parabola next{column, column * column + int64_t{gaps[column]} * gaps[column]};
        while (count >= 2 && envelope[count - 1].is_hidden(envelope[count - 2], next)) --count;
        envelope[count++] = next;
      }
    }
    return count;
  }

  void read_envelope(int count) {
    const Tag<int> d;
    const int width = width_;
    const int* HWY_RESTRICT gaps = gaps_.data();
    int* HWY_RESTRICT columns = columns_.data();
    int* HWY_RESTRICT column_gaps = column_gaps_.data();
    // Each parabola's stretch is written in whole vectors, whose excess the next one overwrites.
    for (int i = 0, start = 0; i < count; ++i) {
      const int end = i + 1 < count ? envelope_[i].overtaken_by(envelope_[i + 1], width) : width;
      const int column = static_cast<int>(envelope_[i].column);
      do {
        hn::StoreU(hn::Set(d, column), d, columns + start);
        hn::StoreU(hn::Set(d, gaps[column]), d, column_gaps + start);
      } while ((start += kLanes<int>) < end);
      start = end;
    }
    // The envelope lacks the columns that matter only to their own pixel.
    Square* HWY_RESTRICT squares = squares_.data();
    for (int x = 0; x < width; ++x) {
      const Square offset = std::abs(x - columns[x]);
      const Square other = offset * offset + Square(column_gaps[x]) * Square(column_gaps[x]);
      const Square own = Square(gaps[x]) * Square(gaps[x]);
      columns[x] = own < other + (x < columns[x]) ? x : columns[x];
      squares[x] = std::min(own, other);
    }
  }

  template <bool kIsSmall>
  void write(int y) {
    const int width = width_;
    const Square* HWY_RESTRICT squares = squares_.data();
    if (plan_.distances.data != nullptr) {
      visit_format(plan_.format, [&]<DistanceFormat kFormat>() HWY_ATTR {
        using T = decltype(distance_of<kFormat, kIsSmall>(Square{}));
        T* HWY_RESTRICT row = reinterpret_cast<T*>(plan_.distances.row(y));
        for (int x = 0; x < width; ++x) row[x] = distance_of<kFormat, kIsSmall>(squares[x]);
      });
    }
    if (plan_.needs_sites()) write_sites(plan_, y, columns_.data(), site_rows_.data());
  }

  /// The plan is a copy, so that no byte written can change it.
  HWY_NOINLINE static void write_sites(const Plan plan, int y, const int* columns,
                                       const int* site_rows) {
    for (int x = 0; x < plan.source.width; ++x) {
      store_site(plan, {x, y}, {columns[x], site_rows[columns[x]]});
    }
  }

  void write_no_sites(int y) {
    for (int x = 0; x < width_; ++x) store_site(plan_, {x, y}, {-1, -1});
    if (plan_.distances.data == nullptr) return;
    visit_format(plan_.format, [&]<DistanceFormat kFormat>() {
      using T = decltype(distance_of<kFormat, true>(Square{}));
      std::fill_n(reinterpret_cast<T*>(plan_.distances.row(y)), width_, kNoDistance<T>);
    });
  }

  const Plan& plan_;
  const Bands& bands_;
  int width_;
  int reach_ = kNoGap<Square>;  ///< No site of the next row is more columns or rows away.
  PaddedRow<int> site_rows_;    ///< Of the nearest site in each column.
  PaddedRow<int> gaps_;
  PaddedRow<int> columns_;  ///< Of each pixel's nearest site.
  PaddedRow<int> column_gaps_;
  PaddedRow<Square> squares_;
  PaddedRow<uint16_t> short_keys_;
  PaddedRow<uint32_t> long_keys_;
  std::unique_ptr<Parabola[]> envelope_;
};

template <class Square>
void solve_rows(const Plan& plan, const Bands& bands, int top, int bottom) {
  RowSolver<Square> solver(plan, bands);
  for (int y = top; y < bottom; ++y) solver.solve(y);
}

}  // namespace

void distances_on_cpu(const Plan& plan) {
  const ConstPlane& source = plan.source;
  const Scratch scratch(Bands::bytes_for(source), Memory::host, {});
  const Bands bands(source, scratch.data());
  visit_source(plan.type, [&]<class T>() {
    parallel_for(bands.count, 0.15 * Bands::kRows * source.width, [&](int64_t begin, int64_t end) {
      for (int band = begin; band < end; ++band) find_band_sites<T>(plan, bands, band);
    });
  });
  constexpr int kColumns = 256;
  parallel_for(divide_up(bands.pitch, kColumns), 2.0 * kColumns * bands.count,
               [&](int64_t begin, int64_t end) {
                 link_bands(bands, begin * kColumns, std::min<int>(end * kColumns, bands.pitch));
               });
  // A thread's first row has no bound, so threads take whole bands.
  const auto solve = plan.is_narrow() ? solve_rows<uint32_t> : solve_rows<std::uint64_t>;
  parallel_for(bands.count, kNanosecondsPerPixel * Bands::kRows * source.width,
               [&](int64_t begin, int64_t end) {
                 solve(plan, bands, begin * Bands::kRows,
                       std::min<int>(end * Bands::kRows, source.height));
               });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(distances_on_cpu);

void distancing::run_on_cpu(const Plan& plan) { HWY_DYNAMIC_DISPATCH(distances_on_cpu)(plan); }

}  // namespace pixact
#endif
