// Resizing on the CPU. A band has as many destination rows as a vector has lanes. Its rows are
// blended with lanes along the row, and then transposed, so that its columns are blended with a
// lane for each row. Neither pass gathers, whatever the scale and the number of channels.
#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "core/threads.h"
#include "ops/resize/rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/resize/cpu.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/lanes/cpu.h"
#include "core/lanes/cpu_transpose.h"
#include "ops/resize/cpu_samples.h"
#include "ops/resize/cpu_tables.h"

#define RESIZE_UNROLL(count)

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

#include "ops/resize/math.inc"

using resizing::kSamplesAtOnce;
using resizing::Plan;
using resizing::RowMaker;
using resizing::Tables;
using resizing::Window;

constexpr int kVectorsAtOnce = 4;      // In the first pass.
constexpr int kSpareColumns = 192;     // Lets a band go this far before it slides its columns.
constexpr int kPrefetchBytes = 128;    // The processor does not follow so many rows by itself.
constexpr int kCachedBytes = 1 << 20;  // A smaller source is likely to be in a near cache.

template <class Word>
HWY_NOINLINE void transpose_words(const void* from, std::int64_t from_stride, void* to,
                                  std::int64_t to_stride) {
  transpose_square(Tag<Word>{}, static_cast<const std::byte*>(from), from_stride,
                   static_cast<std::byte*>(to), to_stride);
}

/// The taps of the first pass: source rows.
template <class T>
struct RowTaps {
  using Real = RealFor<T>;
  const std::byte* top;
  std::int64_t stride;
  const Real* weights;

  LANE_FN void load(int tap, Lanes<Real> (&samples)[kVectorsAtOnce]) const {
    const std::byte* row = top + tap * stride;
    __builtin_prefetch(row + kPrefetchBytes);
    LANE_UNROLL
    for (int i = 0; i < kVectorsAtOnce; ++i) {
      samples[i] = load_samples<T>(row + i * kLanes<Real> * sizeof(T));
    }
  }
  [[nodiscard]] LANE_FN Real weight(int tap, int /*vector*/) const { return weights[tap]; }
};

/// The taps of the second pass: columns of a band.
template <class Real>
struct ColumnTaps {
  const Real* first[kSamplesAtOnce];
  std::int64_t step;
  const Real* weights;

  LANE_FN void load(int tap, Lanes<Real> (&samples)[kSamplesAtOnce]) const {
    LANE_UNROLL
    for (int i = 0; i < kSamplesAtOnce; ++i)
      samples[i] = hn::Load(Tag<Real>{}, first[i] + tap * step);
  }
  [[nodiscard]] LANE_FN Real weight(int tap, int sample) const {
    return weights[tap * kSamplesAtOnce + sample];
  }
};

/// Copies whole samples to the destination, from sample `x` of each row on.
void store_part(const Plan& plan, const std::byte* from, int from_stride, int top, int rows,
                std::int64_t x, int count) {
  const int size = sample_bytes(plan.type);
  for (int row = 0; row < rows; ++row, from += from_stride) {
    std::byte* to = plan.destination.row(top + row) + x * size;
    if (plan.keep_channels == 0) {
      std::memcpy(to, from, count * size);
      continue;
    }
    for (int i = 0, c = x % plan.channels; i < count; ++i, c = c + 1 == plan.channels ? 0 : c + 1) {
      if (!has_channel(plan.keep_channels, c)) std::copy_n(from + i * size, size, to + i * size);
    }
  }
}

template <class T, int kTaps>
class Bands {
 public:
  using Real = RealFor<T>;
  using V = Lanes<Real>;
  using Word = Bits<sizeof(Real)>;
  static constexpr int kRows = kLanes<Real>;
  static constexpr int kVectorBytes = kRows * sizeof(Real);
  static constexpr int kGroup = kVectorsAtOnce * kRows;  // Source samples that are blended at once.
  static constexpr int kPerWord = sizeof(Word) / sizeof(T);
  /// Destination samples that are stored at once.
  static constexpr int kBlock = std::max(kRows * kPerWord, kSamplesAtOnce);

  Bands(const Plan& plan, const Tables<Real>& tables)
      : plan_(plan),
        tables_(tables),
        capacity_(tables.widest_span + 2 * kGroup +
                  std::max<std::int64_t>(kSpareColumns, tables.widest_span)),
        columns_(hwy::AllocateAligned<Real>(capacity_ * kRows)),
        row_ends_(plan.rows.taps * kGroup * sizeof(T)) {
    if (!columns_) throw std::bad_alloc();
    const double bytes = 1.0 * plan.source.width * plan.source.height * plan.channels * sizeof(T);
    const bool reads_whole_rows = plan.columns.shrink() * plan.channels <= kGroup;
    if (bytes > kCachedBytes && reads_whole_rows && plan.rows.shrink() >= 1) {
      burst_rows_ =
          static_cast<int>(std::min<double>(std::ceil(plan.rows.shrink()), plan.rows.taps));
    }
  }

  void make(int top) {
    top_ = top;
    rows_ = std::min(kRows, plan_.destination.height - top);
    begin_ = end_ = 0;
    const std::int64_t samples = std::int64_t{plan_.destination.width} * plan_.channels;
    HWY_ALIGN Word words[kBlock / kPerWord][kRows] = {};
    for (std::int64_t x = 0; x < samples; x += kBlock) {
      const int count = std::min<std::int64_t>(kBlock, samples - x);
      for (int i = 0; i < count; i += kSamplesAtOnce) {
        blend_columns((x + i) / kSamplesAtOnce, words[i / kPerWord]);
      }
      for (int i = 0; i < count; i += kRows * kPerWord) {
        store(words[i / kPerWord], x + i, std::min(count - i, kRows * kPerWord));
      }
    }
  }

 private:
  /// Makes sure that the band holds the source samples from `low` up to `high`.
  HWY_NOINLINE void advance(std::int64_t low, std::int64_t high) {
    if (low >= end_) begin_ = end_ = low;
    if (high + kGroup - begin_ > capacity_) {
      std::memmove(column(begin_), column(low), (end_ - low) * kVectorBytes);
      begin_ = low;
    }
    for (; end_ < high; end_ += kGroup) {
      if (burst_rows_ > 0) prefetch_burst(end_);
      blend_rows(end_);
    }
  }

  /// Main memory is slow to give one line each of many rows. So the band's rows take turns to ask
  /// for their next kRows groups, or for the next band's first.
  LANE_FN void prefetch_burst(std::int64_t x) const {
    const std::int64_t row_bytes = std::int64_t{plan_.source.width} * plan_.channels * sizeof(T);
    constexpr std::int64_t kBurstBytes = kRows * kGroup * sizeof(T);
    std::int64_t begin = x * sizeof(T) + kBurstBytes;
    for (int y = top_ + x / kGroup % kRows; y < plan_.destination.height && begin + kBurstBytes > 0;
         y += kRows, begin -= row_bytes) {
      const int end = tables_.rows.windows[y].first + plan_.rows.taps;
      for (int row = end - burst_rows_; row < end && begin < row_bytes; ++row) {
        for (auto byte = std::max<std::int64_t>(begin, 0);
             byte < std::min(begin + kBurstBytes, row_bytes); byte += kCacheLineBytes) {
          __builtin_prefetch(plan_.source.row(row) + byte, 0, 2);
        }
      }
      if (y >= top_ + kRows) break;
    }
  }

  LANE_FN void blend_rows(std::int64_t x) {
    const int count = kTaps > 0 ? kTaps : plan_.rows.taps;
    const std::int64_t remaining = std::int64_t{plan_.source.width} * plan_.channels - x;
    const std::byte* source = plan_.source.data + x * sizeof(T);
    const std::int64_t stride = plan_.source.stride;
    const Window<Real>* windows = &tables_.rows.windows[top_];
    const Real* weights = &tables_.rows.weights[std::int64_t{top_} * count];
    HWY_ALIGN Real blended[kVectorsAtOnce][kRows][kRows];
    if (rows_ < kRows) std::memset(blended, 0, sizeof blended);
    for (int row = 0; row < rows_; ++row) {
      const Window<Real> window = windows[row];
      RowTaps<T> taps{source + window.first * stride, stride, weights + row * count};
      if (remaining < kGroup) [[unlikely]] {
        taps = copy_row_ends(taps, remaining);
      }
      V anchors[kVectorsAtOnce] = {};
      V sums[kVectorsAtOnce];
      if (kAnchored<T>) taps.load(window.anchor, anchors);
      sum_taps<T, kTaps>(taps, count, anchors, sums);
      LANE_UNROLL
      for (int i = 0; i < kVectorsAtOnce; ++i) {
        const V value = finish_rows<T>(sums[i], anchors[i], window.scale, window.gain);
        hn::Store(kAnchored<T> ? value : value - splat<V>(kByteRounder), Tag<Real>{},
                  blended[i][row]);
      }
    }
    for (int i = 0; i < kVectorsAtOnce; ++i) {
      transpose_words<Word>(blended[i], kVectorBytes, column(x + i * kRows), kVectorBytes);
    }
  }

  /// Whole vectors would reach outside the source.
  HWY_NOINLINE RowTaps<T> copy_row_ends(const RowTaps<T>& taps, std::int64_t samples) {
    constexpr int kStride = kGroup * sizeof(T);
    for (int tap = 0; tap < plan_.rows.taps; ++tap) {
      std::memcpy(&row_ends_[tap * kStride], taps.top + tap * taps.stride, samples * sizeof(T));
    }
    return {row_ends_.data(), kStride, taps.weights};
  }

  /// Writes the samples of a run, packed into words, with a lane for each row.
  LANE_FN void blend_columns(std::int64_t index, Word* words) {
    const auto& run = tables_.runs[index];
    if (run.high > end_) advance(run.low, run.high);
    const int count = kTaps > 0 ? kTaps : plan_.columns.taps;
    ColumnTaps<Real> taps{
        {}, plan_.channels * kRows, &tables_.run_weights[index * count * kSamplesAtOnce]};
    V anchors[kSamplesAtOnce] = {};
    V sums[kSamplesAtOnce];
    LANE_UNROLL
    for (int i = 0; i < kSamplesAtOnce; ++i) {
      taps.first[i] = column(run.first[i]);
      if (kAnchored<T>)
        anchors[i] = hn::Load(Tag<Real>{}, taps.first[i] + run.anchor[i] * taps.step);
    }
    sum_taps<T, kTaps>(taps, count, anchors, sums);
    LANE_UNROLL
    for (int i = 0; i < kSamplesAtOnce; ++i) {
      sums[i] = finish_columns<T>(sums[i], anchors[i], run.scale[i], run.gain[i]);
    }
    if constexpr (sizeof(T) == 1) return hn::Store(bytes_by_lane(sums), Tag<Word>{}, words);
    Words<V> word{};
    LANE_UNROLL
    for (int i = 0; i < kSamplesAtOnce; ++i) {
      auto bits = saturate_to<T>(sums[i]);
      if constexpr (kPerWord > 1) {
        constexpr Word kMask = std::numeric_limits<Bits<sizeof(T)>>::max();
        const int shift = i % kPerWord * 8 * sizeof(T);
        bits = hn::And(hn::ShiftLeftSame(bits, shift), splat<Words<V>>(kMask << shift));
      }
      word = i % kPerWord == 0 ? bits : hn::Or(word, bits);
      if ((i + 1) % kPerWord == 0) hn::Store(word, Tag<Word>{}, words + i / kPerWord * kRows);
    }
  }

  void store(const Word* words, std::int64_t x, int count) {
    if (rows_ == kRows && count == kRows * kPerWord && plan_.keep_channels == 0) {
      std::byte* to = plan_.destination.row(top_) + x * sizeof(T);
      for (int row = 0; row < kRows; ++row) {
        __builtin_prefetch(to + row * plan_.destination.stride + kPrefetchBytes, 1);
      }
      return transpose_words<Word>(words, kVectorBytes, to, plan_.destination.stride);
    }
    HWY_ALIGN std::byte rows[kRows * kVectorBytes];
    transpose_words<Word>(words, kVectorBytes, rows, kVectorBytes);
    store_part(plan_, rows, kVectorBytes, top_, rows_, x, count);
  }

  [[nodiscard]] LANE_FN Real* column(std::int64_t sample) const {
    return columns_.get() + (sample - begin_) * kRows;
  }

  const Plan plan_;
  const Tables<Real>& tables_;
  const std::int64_t capacity_;
  const hwy::AlignedFreeUniquePtr<Real[]> columns_;  // A vector for each source sample.
  std::vector<std::byte> row_ends_;
  int burst_rows_ = 0;  // The source rows that are new to each destination row; 0 for no bursts.
  int top_ = 0;
  int rows_ = 0;
  std::int64_t begin_ = 0;  // The source samples that `columns_` holds.
  std::int64_t end_ = 0;
};

template <class T, int kTaps>
HWY_NOINLINE void make_bands(const Plan& plan, const Tables<RealFor<T>>& tables, int top) {
  Bands<T, kTaps> bands(plan, tables);
  for (; top < plan.destination.height; top += kLanes<RealFor<T>>) bands.make(top);
}

template <class T, int kTaps>
RowMaker band_maker(const Plan& whole) {
  const auto tables = std::make_shared<const Tables<RealFor<T>>>(whole, kAnchored<T>);
  return [whole, tables](const ConstPlane& source, int first, const Plane& destination, int top) {
    // The tables count the rows of the whole images.
    Plan plan = whole;
    plan.source = {source.row(-first), source.stride, source.width, source.height};
    plan.destination = {destination.row(-top), destination.stride, destination.width,
                        top + destination.height};
    make_bands<T, kTaps>(plan, *tables, top);
  };
}

}  // namespace

RowMaker prepare_resize(const Plan& plan) {
  const int taps = plan.columns.taps == plan.rows.taps ? plan.rows.taps : 0;
  return visit_type(plan.type, [&]<class T>() -> RowMaker {
    if constexpr (std::is_same_v<T, std::uint8_t> && kHasExactInstructions) {
      if (taps == 4) return band_maker<T, 4>(plan);
    }
    if constexpr (resizing::kIsCommon<T> && kHasExactInstructions) {
      if (taps == 2) return band_maker<T, 2>(plan);
    }
    if constexpr (resizing::kBlends<T>) return band_maker<T, kManyTaps>(plan);
    return {};
  });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(prepare_resize);

namespace {

/// The maker, and the rows of which it makes a multiple without waste.
std::pair<resizing::RowMaker, int> best_maker(const resizing::Plan& plan) {
  using namespace resizing;
  for (const auto prepare : {prepare_for_halves, prepare_for_permutes, prepare_for_bytes}) {
    if (RowMaker maker = prepare(plan)) return {std::move(maker), 4};
  }
  return {HWY_DYNAMIC_DISPATCH(prepare_resize)(plan), kBandRows};
}

}  // namespace

resizing::RowMaker resizing::prepare_on_cpu(const Plan& plan) { return best_maker(plan).first; }

void resizing::run_on_cpu(const Plan& plan) {
  constexpr double kNanosecondsPerTap = 0.02;
  const auto [make_rows, band] = best_maker(plan);
  const Plane& whole = plan.destination;
  const double row_taps = plan.channels * ((plan.rows.taps + 4.0) * plan.source.width +
                                           (plan.columns.taps + 4.0) * whole.width);
  parallel_for(divide_up(whole.height, band), kNanosecondsPerTap * row_taps * band,
               [&](int begin, int end) {
                 const int top = begin * band;
                 const int rows = std::min(end * band, whole.height) - top;
                 make_rows(plan.source, 0, {whole.row(top), whole.stride, whole.width, rows}, top);
               });
}

}  // namespace pixact
#endif
