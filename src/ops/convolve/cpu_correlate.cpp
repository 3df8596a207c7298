// Correlation on the CPU. A few rows are summed together, so that most loads serve all. Sums of
// 8-bit samples that fit are made in 16-bit lanes, which gives the same exact integers.
#include <array>
#include <bit>
#include <vector>

#include "ops/convolve/arguments.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/convolve/cpu_correlate.cpp"
#include <hwy/foreach_target.h>

#include "ops/convolve/cpu_rows.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using namespace number_rows;

/// The sums, a weight for each row and a sample fill 15 registers of 16, or 29 of 32. Kernels
/// of small whole weights are mostly sparse, and gain nothing from more rows.
template <class Number>
constexpr int kRowsIn = kLanes<float> == 16 && kIsFloat<Number> ? 4 : 2;
constexpr int kVectors = 6;
constexpr double kNanosecondsPerTap = 0.03;

/// Names the rows from `first` to `last`. It is never 0.
constexpr int span_of(int first, int last) { return 1 + first * 16 + last; }

/// A sample of some neighbouring rows' windows, with its weight in each.
template <class Number>
struct Tap {
  static constexpr int kRows = kRowsIn<Number>;

  /// A weight, repeated to fill at least 32 bits, which one load can spread over a vector.
  using Word = Bits<std::max(sizeof(Number), sizeof(float))>;

  const Number* samples;  ///< For the first sum of the strip.
  Word weights[kRows];
  int column;
  std::uint16_t row;
  std::uint8_t span;  ///< Of rows, in none of which the weight is 0.

  static Word word_of(double weight) {
    const auto number = static_cast<Number>(weight);
    if (number == 0) return 0;
    return Word{std::bit_cast<Bits<sizeof(Number)>>(number)} * (sizeof(Number) == 2 ? 0x10001 : 1);
  }
};

/// The last one is used in no row.
template <class Number>
std::vector<Tap<Number>> taps_of(const Correlation& plan) {
  constexpr int kRows = kRowsIn<Number>;
  const auto [width, height] = plan.stencil.window;
  std::vector<Tap<Number>> taps;
  for (int x = 0; x < width; ++x) {
    const auto weight = [&](int y) {
      return Tap<Number>::word_of(y >= 0 && y < height ? plan.weights[y * width + x] : 0);
    };
    for (int y = 0; y < height + kRows - 1; ++y) {
      Tap<Number> tap{nullptr, {}, x * plan.stencil.channels, static_cast<std::uint16_t>(y), 0};
      for (int row = 0, first = 0; row < kRows; ++row) {
        tap.weights[row] = weight(y - row);
        if (tap.weights[row] == 0) {
          first = row + 1;
        } else if (row + 1 == kRows || weight(y - row - 1) == 0) {
          tap.span = span_of(first, row);
          taps.push_back(tap);
        }
      }
    }
  }
  taps.emplace_back();
  return taps;
}

/// Adds a tap to the rows from kFirst to kLast.
template <int kFirst, int kLast, class Number, class V>
LANE_FN void add_tap(const Tap<Number>& tap, std::ptrdiff_t x,
                     V (&sums)[kRowsIn<Number>][kVectors]) {
  constexpr Tag<Number> kTag;
  const Number* samples = tap.samples + x;
  LANE_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    const V sample = hn::LoadU(kTag, samples + v * kLanes<Number>);
    LANE_UNROLL
    for (int row = kFirst; row <= kLast; ++row) {
      const V weight =
          hn::BitCast(kTag, hn::Set(Tag<typename Tap<Number>::Word>{}, tap.weights[row]));
      if constexpr (kIsFloat<Number>) {
        sums[row][v] = fused(weight, sample, sums[row][v]);
      } else {
        sums[row][v] += weight * sample;
      }
    }
  }
}

/// Adds the taps that come next, if their spans are in the order of a column's. With branches in
/// place of these loops, the compiler shares their loads and spills the sums.
template <int kFirst = 0, int kLast = 0, class Number, class V>
LANE_FN void add_taps(const Tap<Number>*& tap, std::ptrdiff_t x,
                      V (&sums)[kRowsIn<Number>][kVectors]) {
  constexpr int kRows = kRowsIn<Number>;
  for (; tap->span == span_of(kFirst, kLast); ++tap) add_tap<kFirst, kLast>(*tap, x, sums);
  if constexpr (kLast + 1 < kRows) {
    add_taps<kFirst, kLast + 1>(tap, x, sums);
  } else if constexpr (kFirst + 1 < kRows) {
    add_taps<kFirst + 1, kFirst + 1>(tap, x, sums);
  }
}

/// It writes at least one block, and otherwise only `count` sums to each row.
template <class Number>
HWY_NOINLINE void sum_rows(const std::vector<Tap<Number>>& taps, int count,
                           const std::array<Number*, kRowsIn<Number>> rows,
                           const Lookahead next_rows) {
  constexpr int kRows = kRowsIn<Number>;
  using V = Lanes<Number>;
  constexpr Tag<Number> kTag;
  constexpr int kStep = kLanes<Number>;
  const int last = std::max(count - kVectors * kStep, 0);
  for (int next = 0; next < count; next += kVectors * kStep) {
    const std::ptrdiff_t x = std::min(next, last);
    next_rows.fetch(x, kVectors * kStep);
    V sums[kRows][kVectors];
    LANE_UNROLL
    for (auto& row : sums) {
      LANE_UNROLL
      for (V& sum : row) sum = hn::Zero(kTag);
    }
    for (const Tap<Number>* tap = taps.data(); tap->span != 0;) add_taps(tap, x, sums);
    LANE_UNROLL
    for (int row = 0; row < kRows; ++row) {
      LANE_UNROLL
      for (int v = 0; v < kVectors; ++v) hn::StoreU(sums[row][v], kTag, rows[row] + x + v * kStep);
    }
  }
}

/// `type` is that of Number.
template <class Number>
void correlate_in(const Correlation& plan, SampleType type) {
  constexpr int kRows = kRowsIn<Number>;
  const Target& target = plan.target;
  const bool sums_are_samples =
      target.type == type && target.keep_channels == 0 && target.rounding.keeps_values();
  const std::vector<Tap<Number>> all_taps = taps_of<Number>(plan);
  const double nanoseconds = kNanosecondsPerTap * static_cast<double>(all_taps.size());
  parallel_rows(plan.stencil, nanoseconds, [&](int top, int bottom) {
    Strips<Number> strips(plan.stencil, kRows);
    Buffer<Number> room(kRows * strips.pitch());
    std::vector<Tap<Number>> taps = all_taps;
    strips.walk_in_any_order(top, bottom, [&](int y, int first, int count) {
      for (Tap<Number>& tap : taps) tap.samples = strips.row(tap.row) + tap.column;
      const int rows = std::min(kRows, bottom - y);
      const bool is_direct = sums_are_samples && count >= kVectors * kLanes<Number>;
      std::array<Number*, kRows> sums{};
      for (int i = 0; i < kRows; ++i) {
        sums[i] = is_direct && i < rows ? reinterpret_cast<Number*>(target.image.row(y + i)) + first
                                        : room.data() + i * strips.pitch();
      }
      sum_rows(taps, count, sums, {plan.stencil, target, y + kRows, first, kRows});
      for (int i = 0; i < rows && !is_direct; ++i) store_row(target, y + i, first, count, sums[i]);
    });
  });
}

}  // namespace

void correlate_rows(const Correlation& plan) {
  constexpr int kMostWeightInI16 = std::numeric_limits<std::int16_t>::max() / 255;
  const WeightFacts facts = facts_of(plan.weights);
  if (plan.most_weight_in_f32 == kNeverF32 || facts.total > plan.most_weight_in_f32) {
    correlate_in<double>(plan, SampleType::f64);
  } else if (sample_bytes(plan.stencil.type) == 1 && facts.are_whole &&
             facts.total <= kMostWeightInI16) {
    correlate_in<std::int16_t>(plan, SampleType::i16);
  } else {
    correlate_in<float>(plan, SampleType::f32);
  }
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(correlate_rows);

void convolving::correlate_on_cpu(const Correlation& plan) {
  HWY_DYNAMIC_DISPATCH(correlate_rows)(plan);
}

}  // namespace pixact
#endif
