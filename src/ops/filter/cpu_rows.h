// Reading and writing a filter's rows on the CPU. Include it after <hwy/foreach_target.h>.
#if defined(PIXACT_OPS_FILTER_CPU_ROWS_H) == defined(HWY_TARGET_TOGGLE)  // Once for each target.
#ifdef PIXACT_OPS_FILTER_CPU_ROWS_H
#undef PIXACT_OPS_FILTER_CPU_ROWS_H
#else
#define PIXACT_OPS_FILTER_CPU_ROWS_H
#endif

#include <algorithm>
#include <bit>
#include <vector>

#include "core/lanes/cpu.h"
#include "core/threads.h"
#include "ops/filter/plan.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::filter_rows {

using namespace filtering;

#include "ops/filter/math.inc"

/// The vectors that `write_results` finishes together.
inline constexpr int kBlockVectors = 4;
/// Samples to spare after a row of sums, so that whole blocks can be read.
inline constexpr int kSlack = kBlockVectors * kLanes<std::uint16_t>;

/// Numbers that start as zeros, at the start of a cache line.
template <class Number>
class Buffer {
 public:
  explicit Buffer(std::size_t count) : lines_(divide_up(count * sizeof(Number), sizeof(Line))) {}
  Number* data() { return reinterpret_cast<Number*>(lines_.data()); }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  std::vector<Line> lines_;
};

/// The rows of the source and of its border.
template <class T>
class SourceRows {
 public:
  explicit SourceRows(const Stencil& stencil) : stencil_(stencil) {
    if (stencil.border != Border::constant) return;
    fill_.resize(stencil.source_samples());
    for (std::size_t i = 0; i < fill_.size(); ++i) {
      fill_[i] = stencil.fill.sample<T>(static_cast<int>(i) % stencil.channels);
    }
  }

  /// Counts from the stencil's corner.
  const T* operator[](int y) const {
    const int row = stencil_.row_at(y);
    return row == kFillIndex ? fill_.data() : reinterpret_cast<const T*>(stencil_.source.row(row));
  }

 private:
  const Stencil& stencil_;
  std::vector<T> fill_;
};

template <class Sum, class T>
Sum to_sum(T sample) {
  if constexpr (std::is_same_v<T, Half>) {
    return std::bit_cast<_Float16>(sample.bits);
  } else {
    return sample;
  }
}

/// The sums of the source's columns, with those of the border's columns around them.
template <class Sum>
class ColumnSums {
 public:
  template <class T>
  ColumnSums(const Stencil& stencil, std::type_identity<T> /*type*/)
      : stencil_(stencil),
        start_(stencil.corner.x * stencil.channels),
        count_(stencil.row_samples() + stencil.halo()),
        before_(round_up(std::clamp(-start_, 0, count_), kSlack)),
        sums_(std::size_t{kSlack} + before_ + stencil.source_samples() + count_) {
    // Windows that all miss the source get a place beside it.
    first_ = before_ + std::clamp(start_, -count_, stencil.source_samples());
    const auto note_border = [&](int begin, int end) {
      for (int i = begin; i < end; ++i) {
        const Column column = stencil.column_at(i);
        if (column.index != kFillIndex) {
          copies_.push_back({i, column.index});
        } else {
          sums_.data()[first_ + i] =
              to_sum<Sum>(stencil.fill.sample<T>(column.channel)) * stencil.window.height;
        }
      }
    };
    note_border(0, std::clamp(-start_, 0, count_));
    note_border(std::clamp(stencil.source_samples() - start_, 0, count_), count_);
  }

  Sum* of_source() { return sums_.data() + before_; }
  [[nodiscard]] int count() const { return count_; }

  /// Makes running sums of integers those of the destination's row y: its first, or the next.
  template <class T>
  void move_to(const SourceRows<T>& rows, int y, bool is_first) {
    const int last = y + stencil_.window.height - 1;
    for (int row = y; is_first && row < last; ++row) exchange<T>(rows[row], nullptr);
    exchange(rows[last], is_first ? nullptr : rows[y - 1]);
  }

  /// Brings the border up to date, and returns the `count` sums from the stencil's corner on.
  const Sum* with_border() {
    Sum* all = sums_.data() + first_;
    const Sum* inside = of_source();
    for (const auto [to, from] : copies_) all[to] = inside[from];
    return all;
  }

 private:
  template <class T>
  HWY_NOINLINE void exchange(const T* entering, const T* leaving) {
    const Tag<Sum> wide;
    const hn::Rebind<T, Tag<Sum>> narrow;
    const int count = stencil_.source_samples();
    Sum* sums = of_source();
    int i = 0;
    for (; i + kLanes<Sum> <= count; i += kLanes<Sum>) {
      auto sum = hn::Load(wide, sums + i) + hn::PromoteTo(wide, hn::LoadU(narrow, entering + i));
      if (leaving != nullptr) sum -= hn::PromoteTo(wide, hn::LoadU(narrow, leaving + i));
      hn::Store(sum, wide, sums + i);
    }
    for (; i < count; ++i) sums[i] += entering[i] - (leaving != nullptr ? leaving[i] : 0);
  }

  struct Copy {
    int to, from;
  };
  const Stencil& stencil_;
  int start_;
  int count_;
  int before_;
  int first_ = 0;
  Buffer<Sum> sums_;
  std::vector<Copy> copies_;
};

/// Shares a box filter's rows between threads. Each `body(top, bottom)` starts at a multiple of the
/// window's height.
template <class Body>
void parallel_bands(const Stencil& stencil, double sample_nanoseconds, const Body& body) {
  constexpr int kFewestRows = 16;
  const int rows = round_up(kFewestRows, stencil.window.height);
  const int height = stencil.destination.height;
  parallel_for(divide_up(height, rows), sample_nanoseconds * rows * stencil.row_samples(),
               [&](std::int64_t begin, std::int64_t end) {
                 body(static_cast<int>(begin) * rows,
                      std::min(static_cast<int>(end) * rows, height));
               });
}

template <class T>
LANE_FN Lanes<std::int32_t> load_integers(const T* samples) {
  return hn::PromoteTo(Tag<std::int32_t>{}, hn::LoadU(hn::Rebind<T, Tag<float>>{}, samples));
}

template <class T>
LANE_FN Lanes<RealFor<T>> load_reals(const T* samples) {
  if constexpr (std::is_same_v<T, Half>) {
    return sample_in<Half>(hn::BitCast(Tag<std::uint32_t>{}, load_integers(&samples->bits)), 0);
  } else if constexpr (kIsFloat<T>) {
    return hn::LoadU(Tag<T>{}, samples);
  } else {
    return hn::ConvertTo(Tag<float>{}, load_integers(samples));
  }
}

/// Copies samples to those from `first` on in a row, but for the channels that are kept.
template <class Layout, class T>
HWY_NOINLINE void merge_samples(const Layout& layout, const T* samples, int count, T* row,
                                int first) {
  if (layout.keep_channels == 0) {
    std::copy_n(samples, count, row + first);
    return;
  }
  for (int i = 0, channel = first % layout.channels; i < count; ++i) {
    if (!has_channel(layout.keep_channels, channel)) row[first + i] = samples[i];
    if (++channel == layout.channels) channel = 0;
  }
}

}  // namespace pixact::HWY_NAMESPACE::filter_rows
HWY_AFTER_NAMESPACE();

#endif
