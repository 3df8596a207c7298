// Integral images, and the deviation in a window, on the CPU.
#include <pixact/cpu.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "core/platform.h"
#include "core/threads.h"
#include "ops/integral/deviation.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/integral/cpu.cpp"
#include <hwy/foreach_target.h>

#include "core/lanes/cpu.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using namespace integrating;

constexpr double kNanosecondsPerSample = 0.2;

template <class Sum, class T>
HWY_INLINE Sum term_of(T sample, bool squared) {
  const auto value = static_cast<Sum>(sample);
  return squared ? value * value : value;
}

/// Stores `above` plus a vector of sums, which may be narrower if they are below 2^31.
template <class Total, class Vector>
LANE_FN void store_totals(Vector sums, const Total* above, Total* totals) {
  const Tag<Total> d;
  if constexpr (sizeof(Total) == sizeof(hn::TFromV<Vector>)) {
    hn::StoreU(hn::LoadU(d, above) + sums, d, totals);
  } else {
    using Narrow = std::conditional_t<std::is_integral_v<Total>, std::uint32_t, std::int32_t>;
    const auto narrow = hn::BitCast(Tag<Narrow>{}, sums);
    store_totals(hn::PromoteLowerTo(d, narrow), above, totals);
    store_totals(hn::PromoteUpperTo(d, narrow), above + kLanes<Total>, totals + kLanes<Total>);
  }
}

/// Adds the running sums of a row's samples, channel by channel, to `above`, giving `sums`.
template <class Sum>
class RowScanner {
 public:
  explicit RowScanner(int channels) : channels_(channels), carries_(channels) {}

  /// `terms(i)` gives a vector of terms from sample i on, and `term(i)` a single one.
  template <class Terms, class Term, class Total>
  HWY_INLINE void add(const Terms& terms, const Term& term, std::int64_t count, const Total* above,
                      Total* sums) {
    std::ranges::fill(carries_, 0);
    const std::int64_t done = channels_ <= kCount ? add_vectors(terms, count, above, sums) : 0;
    for (std::int64_t i = done, channel = 0; i < count; ++i) {
      carries_[channel] += term(i);
      sums[i] = above[i] + carries_[channel];
      if (++channel == channels_) channel = 0;
    }
  }

 private:
  static constexpr int kCount = kLanes<Sum>;
  static constexpr int kSteps = std::bit_width<unsigned>(kCount - 1);

  /// Step s adds to each lane the one 2^s pixels before it. Leaves the carries in the order in
  /// which the next samples need them.
  template <class Terms, class Total>
  HWY_INLINE std::int64_t add_vectors(const Terms& terms, std::int64_t count, const Total* above,
                                      Total* sums) {
    const Tag<Sum> d;
    const auto lane = hn::Iota(d, 0);
    const auto within = [&](Lanes<Sum> lanes) HWY_ATTR {
      return hn::IndicesFromVec(d, hn::And(lanes, hn::Set(d, kCount - 1)));
    };
    decltype(within(lane)) earlier[kSteps];
    hn::Mask<Tag<Sum>> has_earlier[kSteps];
    for (int step = 0; step < kSteps; ++step) {
      earlier[step] = within(lane - hn::Set(d, channels_ << step));
      has_earlier[step] = lane >= hn::Set(d, channels_ << step);
    }
    HWY_ALIGN Sum numbers[kCount];
    for (int i = 0, c = 0; i < kCount; ++i, c = c + 1 < channels_ ? c + 1 : 0) {
      numbers[i] = kCount - channels_ + c;
    }
    const auto last_of_channel = within(hn::Load(d, numbers));

    const bool keeps_channels = kCount % channels_ == 0;
    auto carry = hn::Zero(d);
    std::int64_t i = 0;
    for (; i + kCount <= count; i += kCount) {
      Lanes<Sum> running = terms(i);
      LANE_UNROLL
      for (int step = 0; step < kSteps; ++step) {
        running +=
            hn::IfThenElseZero(has_earlier[step], hn::TableLookupLanes(running, earlier[step]));
      }
      store_totals(running + carry, above + i, sums + i);
      // Where the lanes keep their channels, the loop's only chain is one addition.
      if (!keeps_channels) carry = hn::TableLookupLanes(carry, last_of_channel);
      carry += hn::TableLookupLanes(running, last_of_channel);
    }
    hn::Store(carry, d, numbers);
    std::copy_n(numbers, channels_, carries_.begin());
    return i;
  }

  int channels_;
  std::vector<Sum> carries_;
};

/// Meanwhile it fetches row y of the table, so that writing that need not wait for memory.
template <class Sum, class T, class Total>
void scan_samples(RowScanner<Sum>& scanner, const T* row, std::int64_t count, const Table& table,
                  int y, const Total* above, Total* sums) {
  const bool squared = table.squared;
  const std::byte* entries = table.plane.row(y);
  const int entry_bytes = sample_bytes(table.type);
  const auto terms = [=](std::int64_t i) HWY_ATTR {
    __builtin_prefetch(entries + i * entry_bytes, 1, 2);
    if (entry_bytes > int{sizeof(Sum)}) __builtin_prefetch(entries + i * entry_bytes + 64, 1, 2);
    const hn::Rebind<std::int32_t, Tag<Sum>> ints;
    auto values = hn::PromoteTo(ints, hn::LoadU(hn::Rebind<T, Tag<Sum>>{}, row + i));
    if constexpr (sizeof(Sum) == 4) {
      return hn::BitCast(Tag<Sum>{}, squared ? values * values : values);
    } else {
      const hn::RebindToUnsigned<decltype(ints)> words;
      if (squared) return hn::PromoteTo(Tag<Sum>{}, hn::BitCast(words, values * values));
      return hn::BitCast(Tag<Sum>{}, hn::PromoteTo(Tag<std::int64_t>{}, values));
    }
  };
  scanner.add(
      terms, [=](std::int64_t i) { return term_of<Sum>(row[i], squared); }, count, above, sums);
}

template <class Sum>
HWY_NOINLINE HWY_FLATTEN void write_row(const std::vector<Sum>& sums, const Table table, int y) {
  visit_table(table.type, [&]<class Entry>() {
    auto* row = reinterpret_cast<Entry*>(table.plane.row(y));
    const Sum* from = sums.data();
    for (std::size_t i = 0, count = sums.size(); i < count; ++i)
      row[i] = entry_of<Entry>(from[i], table);
  });
}

/// Each thread takes a band of rows, and starts from the sums of the columns above it. A row's own
/// sums fit `RowSum`. An `Entry` of double is for a table of f64 in which no sum is rounded.
template <class Sum, class T, class RowSum = Sum, class Entry = Sum>
void integrate_integers(const Plan& plan, const Table& table) {
  const std::int64_t count = std::int64_t{plan.source.width} * plan.channels;
  const int height = plan.source.height;
  const auto row_of = [&](int y) { return reinterpret_cast<const T*>(plan.source.row(y)); };
  constexpr std::int64_t kLeastBandSamples = 100'000;
  const int bands = static_cast<int>(std::clamp<std::int64_t>(
      count * height / kLeastBandSamples, 1, std::min(thread_count(), divide_up(height, 16))));
  const auto top_of = [&](std::int64_t band) { return static_cast<int>(band * height / bands); };
  const double band_nanoseconds = kNanosecondsPerSample * count * height / bands;

  std::vector<std::vector<Sum>> columns(bands - 1);
  parallel_for(bands - 1, band_nanoseconds, [&](std::int64_t begin, std::int64_t end) {
    const bool squared = table.squared;
    const std::int64_t samples = count;
    for (std::int64_t band = begin; band < end; ++band) {
      columns[band].resize(samples);
      Sum* HWY_RESTRICT sums = columns[band].data();
      for (int y = top_of(band); y < top_of(band + 1); ++y) {
        const T* row = row_of(y);
        for (std::int64_t i = 0; i < samples; ++i) sums[i] += term_of<Sum>(row[i], squared);
      }
    }
  });
  for (int band = 1; band < bands - 1; ++band) {
    std::ranges::transform(columns[band - 1], columns[band], columns[band].begin(), std::plus<>());
  }
  parallel_for(bands, band_nanoseconds, [&](std::int64_t band, std::int64_t end) {
    std::vector<Sum> sums(count + plan.channels);
    for (std::int64_t i = 0; band > 0 && i < count; ++i) {
      sums[i + plan.channels] = sums[i] + columns[band - 1][i];
    }
    if (band == 0) write_row(sums, table, 0);
    RowScanner<RowSum> scanner(plan.channels);
    // After the band's first row, a table that holds sums as they are serves as its own state.
    const bool in_table = is_float(table.type) == std::is_floating_point_v<Entry> &&
                          sample_bytes(table.type) == sizeof(Entry);
    const auto entries_at = [&](int y) { return reinterpret_cast<Entry*>(table.plane.row(y)); };
    for (int y = top_of(band), top = y, bottom = top_of(end); y < bottom; ++y) {
      const int fetched = std::min(in_table ? y + 2 : y + 1, bottom);
      if (in_table && y > top) {
        std::copy_n(entries_at(y), plan.channels, entries_at(y + 1));
        scan_samples(scanner, row_of(y), count, table, fetched, entries_at(y) + plan.channels,
                     entries_at(y + 1) + plan.channels);
      } else {
        Sum* own = sums.data() + plan.channels;
        scan_samples(scanner, row_of(y), count, table, fetched, own, own);
        write_row(sums, table, y + 1);
      }
    }
  });
}

/// Wide tables of bytes, whose rows are quicker to scan in 32 bits.
void integrate_wide_bytes(const Plan& plan, const Table& table) {
  using std::uint8_t, std::uint32_t, std::uint64_t;
  const double largest_in_row = (table.squared ? 255.0 * 255 : 255.0) * plan.source.width;
  if (largest_in_row >= 0x1p31) return integrate_integers<uint64_t, uint8_t>(plan, table);
  const bool is_exact = table.type == SampleType::f64 && std::trunc(table.offset) == table.offset &&
                        std::abs(table.offset) + largest_in_row * plan.source.height < 0x1p53;
  if (is_exact) return integrate_integers<uint64_t, uint8_t, uint32_t, double>(plan, table);
  integrate_integers<uint64_t, uint8_t, uint32_t>(plan, table);
}

constexpr int kFloatRows = 4;  // Whose chains of additions run side by side.

/// The running sums of rows `first` to `end`. With `kFinishes` it adds the rows above too, and they
/// must be a multiple of `kFloatRows`.
template <class T, bool kFinishes>
void scan_float_rows(const Plan& plan, const Table& table, int first, int end) {
  const std::int64_t channels = plan.channels;
  const std::int64_t count = plan.source.width * channels;
  const bool squared = table.squared;
  const std::int64_t source_stride = plan.source.stride;
  const std::int64_t table_stride = table.plane.stride;
  for (int y = first; y < end; y += kFloatRows) {
    const T* rows[kFloatRows];
    double* sums[kFloatRows];
    const double* above = reinterpret_cast<const double*>(table.plane.row(y)) + channels;
    for (int r = 0; r < kFloatRows; ++r) {
      rows[r] = reinterpret_cast<const T*>(plan.source.row(std::min(y + r, end - 1)));
      sums[r] = reinterpret_cast<double*>(table.plane.row(std::min(y + r, end - 1) + 1));
      sums[r] = std::fill_n(sums[r], channels, kFinishes ? table.offset + 0.0 : 0);
    }
    for (int channel = 0; channel < channels; ++channel) {
      double running[kFloatRows]{};
      for (std::int64_t i = channel; i < count; i += channels) {
        const std::int64_t next_row = kFloatRows + i % kFloatRows;
        __builtin_prefetch(plan.source.row(y) + next_row * source_stride + i * sizeof(T), 0, 2);
        __builtin_prefetch(table.plane.row(y + 1) + next_row * table_stride + i * sizeof(double), 1,
                           2);
        double total = kFinishes ? above[i] : 0;
        LANE_UNROLL
        for (int r = 0; r < kFloatRows; ++r) {
          running[r] += term_of<double>(rows[r][i], squared);
          sums[r][i] = total = kFinishes ? running[r] + total : running[r];
        }
      }
    }
  }
}

/// Threads share slabs, which stay in the caches from the pass along their rows to the pass down
/// their columns. A lone thread does both at once.
template <class T>
void integrate_floats(const Plan& plan, const Table& table) {
  const platform::ExactArithmetic arithmetic;
  constexpr std::int64_t kSlabSamplesPerThread = 50'000;
  const std::int64_t count = std::int64_t{table.plane.width} * plan.channels;
  const auto row_of = [&](int y) { return reinterpret_cast<double*>(table.plane.row(y)); };
  const int slab =
      static_cast<int>(round_up(divide_up(kSlabSamplesPerThread, count), 4)) * thread_count();
  std::fill_n(row_of(0), count, table.offset);
  const bool is_alone = thread_count() == 1 || count * plan.source.height < kSlabSamplesPerThread;
  const int finished = is_alone ? plan.source.height / kFloatRows * kFloatRows : 0;
  scan_float_rows<T, true>(plan, table, 0, finished);
  for (int top = finished; top < plan.source.height; top += slab) {
    const int rows = std::min(slab, plan.source.height - top);
    parallel_for(divide_up(rows, 4), 8 * kNanosecondsPerSample * count, [&](int begin, int end) {
      scan_float_rows<T, false>(plan, table, top + 4 * begin, top + std::min(4 * end, rows));
    });
    parallel_for(count, kNanosecondsPerSample * rows, [&](std::int64_t begin, std::int64_t end) {
      for (int y = top; y < top + rows; ++y) {
        const double* above = row_of(y);
        double* row = row_of(y + 1);
        for (std::int64_t i = begin; i < end; ++i) row[i] += above[i];
      }
    });
  }
}

constexpr int kPiece = 1024;  // Samples whose sums stay in the first cache.

HWY_FLATTEN void sum_windows(const DeviationPlan& plan, const TableToRead& table, int y,
                             std::int64_t first, int count, double* HWY_RESTRICT sums) {
  visit_table(table.type, [&]<class Entry>() {
    const auto* top = reinterpret_cast<const Entry*>(table.plane.row(y)) + first;
    const auto* bottom =
        reinterpret_cast<const Entry*>(table.plane.row(y + plan.window_height)) + first;
    const std::int64_t window = plan.window_samples;
    const bool is_signed = table.is_signed;
    for (int i = 0; i < count; ++i) {
      sums[i] = sum_between(sum_above(top, i, window), sum_above(bottom, i, window), is_signed);
    }
  });
}

HWY_FLATTEN void write_deviations(const DeviationPlan plan, int y) {
  for (std::int64_t first = 0; first < plan.row_samples; first += kPiece) {
    const int count = static_cast<int>(std::min<std::int64_t>(kPiece, plan.row_samples - first));
    double sums[2][kPiece];
#pragma GCC unroll 1
    for (int i = 0; i < 2; ++i)
      sum_windows(plan, i == 0 ? plan.sums : plan.squares, y, first, count, sums[i]);
    visit_table(plan.type, [&]<class Entry>() {
      auto* row = reinterpret_cast<Entry*>(plan.destination.row(y)) + first;
      for (int i = 0; i < count; ++i) row[i] = deviation_of<Entry>(sums[0][i], sums[1][i], plan);
    });
  }
}

}  // namespace

void integrate_on_cpu(const Plan& plan) {
  for (const Table& table : std::span(plan.tables, plan.table_count)) {
    if (is_float(plan.type)) {
      (plan.type == SampleType::f32 ? integrate_floats<float> : integrate_floats<double>)(plan,
                                                                                          table);
      continue;
    }
    visit_integer_source(plan.type, [&]<class T>() {
      if (sizeof(T) == 1 && table.wide) return &integrate_wide_bytes;
      return table.wide ? &integrate_integers<std::uint64_t, T>
                        : &integrate_integers<std::uint32_t, T>;
    })(plan, table);
  }
}

void deviate_on_cpu(const DeviationPlan& plan) {
  parallel_for(plan.destination.height, 5 * kNanosecondsPerSample * plan.row_samples,
               [&](int begin, int end) {
                 for (int y = begin; y < end; ++y) write_deviations(plan, y);
               });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(integrate_on_cpu);
HWY_EXPORT(deviate_on_cpu);

void integrating::run_on_cpu(const Plan& plan) { HWY_DYNAMIC_DISPATCH(integrate_on_cpu)(plan); }
void integrating::run_on_cpu(const DeviationPlan& plan) {
  HWY_DYNAMIC_DISPATCH(deviate_on_cpu)(plan);
}

}  // namespace pixact
#endif
