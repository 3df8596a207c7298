// Rows of samples as rows of numbers on the CPU, and back. Include it after <hwy/foreach_target.h>.
#if defined(PIXACT_OPS_CONVOLVE_CPU_ROWS_H) == defined(HWY_TARGET_TOGGLE)  // Once for each target.
#ifdef PIXACT_OPS_CONVOLVE_CPU_ROWS_H
#undef PIXACT_OPS_CONVOLVE_CPU_ROWS_H
#else
#define PIXACT_OPS_CONVOLVE_CPU_ROWS_H
#endif

#include <algorithm>
#include <bit>
#include <numbers>
#include <span>
#include <vector>

#include "core/lanes/words.h"
#include "core/threads.h"
#include "ops/convolve/plan.h"
#include "ops/filter/cpu_rows.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::number_rows {

using namespace convolving;
using filter_rows::Buffer;
using filter_rows::kSlack;
using filter_rows::toward_zero;

LANE_FN Lanes<float> square_root(Lanes<float> x) { return hn::Sqrt(x); }
LANE_FN Lanes<float> quotient(Lanes<float> a, Lanes<float> b) { return a / b; }

#include "ops/convolve/math.inc"

/// Reads `count` samples of row y from `first` on. Both count from the stencil's corner.
void load_row(const Stencil& stencil, int y, int first, int count, std::int16_t* numbers);
void load_row(const Stencil& stencil, int y, int first, int count, float* numbers);
void load_row(const Stencil& stencil, int y, int first, int count, double* numbers);

/// Writes `count` samples of row y from `first` on. It reads up to kSlack numbers more.
void store_row(const Target& target, int y, int first, int count, const std::int16_t* numbers);
void store_row(const Target& target, int y, int first, int count, const float* numbers);
void store_row(const Target& target, int y, int first, int count, const double* numbers);

/// Between interleaved channels and planes that lie `pitch` apart, in whole vectors.
void split_channels(const float* pixels, int count, int channels, float* planes, std::size_t pitch);
void join_channels(const float* planes, std::size_t pitch, int count, int channels, float* pixels);

/// Asks for the samples that the next rows will read and write, so that they travel during sums.
class Lookahead {
 public:
  /// For `rows` rows of results from (first, y) on. A column is that many `samples` of the source.
  Lookahead(const Stencil& stencil, const Target& target, int y, int first, int rows,
            int samples = 1)
      : rows_(rows),
        source_{stencil.source.data, stencil.source.stride, sample_bytes(stencil.type) * samples},
        target_{target.image.data, target.image.stride,
                sample_bytes(target.type) * target.channels * samples / stencil.channels} {
    source_.move(stencil.corner.x * stencil.channels / samples + first,
                 std::int64_t{stencil.corner.y} + y + stencil.window.height - 1);
    target_.move(first, y);
  }

  LANE_FN void fetch(std::ptrdiff_t x, int count) const {
    source_.fetch(x, count, rows_);
    target_.fetch(x, count, rows_);
  }

 private:
  /// The addresses may lie outside the image, so they are integers.
  struct Rows {
    Rows(const std::byte* data, std::int64_t row_bytes, int column_bytes)
        : first(reinterpret_cast<std::uintptr_t>(data)), stride(row_bytes), bytes(column_bytes) {}

    void move(std::int64_t x, std::int64_t y) { first += x * bytes + y * stride; }

    LANE_FN void fetch(std::ptrdiff_t x, int count, int rows) const {
      constexpr int kLineBytes = 64;
      for (std::ptrdiff_t i = x * bytes; i < (x + count) * bytes; i += kLineBytes) {
        for (int y = 0; y < rows; ++y) {
          __builtin_prefetch(std::bit_cast<const void*>(first + y * stride + i), 0, 2);
        }
      }
    }

    std::uintptr_t first;
    std::int64_t stride;
    int bytes;
  };

  int rows_;
  Rows source_;
  Rows target_;
};

/// Walks down strips of the image with a ring of the rows that the windows cover, as numbers.
template <class Number>
class Strips {
 public:
  /// With several planes each channel has its own, and columns count pixels instead of samples.
  Strips(const Stencil& stencil, int rows_at_once, int planes = 1,
         std::size_t ring_bytes = 96 << 10)
      : stencil_(stencil),
        rows_at_once_(rows_at_once),
        planes_(planes),
        height_(stencil.window.height + rows_at_once - 1),
        width_(choose_width(ring_bytes)),
        pitch_(round_up(width_ + stencil.halo() / planes, kSlack) + 2 * kSlack),
        ring_(height_ * planes * pitch_),
        pixels_(planes > 1 ? planes * pitch_ : 0) {}

  /// Room for a row of a strip with its slack, and the distance between planes.
  [[nodiscard]] std::size_t pitch() const { return pitch_; }

  /// Row i of the windows of the rows in hand, from the first window's corner on.
  [[nodiscard]] const Number* row(int i) const { return rows_[i]; }

  /// Calls `body(y, first, count)` for the columns of each strip, at every `rows_at_once` rows.
  template <class Body>
  void walk(int top, int bottom, const Body& body) {
    const int columns = stencil_.row_samples() / planes_;
    for (int first = 0; first < columns; first += width_) {
      Strip strip = strip_in_ring(first, std::min(width_, columns - first), 0);
      walk_together({&strip, 1}, top, bottom, body);
    }
  }

  /// The same in any order. Rows that already hold Numbers are then copied only at their ends.
  template <class Body>
  void walk_in_any_order(int top, int bottom, const Body& body) {
    std::vector<Strip> strips = strips_in_source();
    if (strips.empty()) return walk(top, bottom, body);
    walk_together(strips, top, bottom, body);
  }

 private:
  static constexpr SampleType kType = sizeof(Number) == 8 ? SampleType::f64 : SampleType::f32;

  struct Strip {
    int first, count;
    bool is_in_source;
    std::vector<Number*> rows;
  };

  Strip strip_in_ring(int first, int count, int offset) {
    Strip strip{first, count, false, std::vector<Number*>(height_)};
    for (int i = 0; i < height_; ++i) strip.rows[i] = ring_.data() + i * planes_ * pitch_ + offset;
    return strip;
  }

  /// Those of a whole row, of which the first and the last are in the ring. None if that cannot be.
  std::vector<Strip> strips_in_source() {
    constexpr int kTallestInPlace = 10;  // More rows than this evict each other from the cache.
    constexpr int kLineNumbers = 64 / sizeof(Number);
    const int columns = stencil_.row_samples();
    const int start = stencil_.corner.x * stencil_.channels;
    const int begin = round_up(std::clamp(-start, 0, columns), kLineNumbers);
    const int end = std::clamp(stencil_.source_samples() - start - stencil_.halo(), 0, columns);
    const int count = (end - begin) / kLanes<Number> * kLanes<Number>;
    const int end_room = static_cast<int>(pitch_) / 2 / kSlack * kSlack;
    const int longest_end = std::max(begin, columns - begin - count);
    const bool holds_numbers = kIsFloat<Number> && stencil_.type == kType;
    if (!holds_numbers || planes_ > 1 || height_ > kTallestInPlace ||
        stencil_.border == Border::constant || count < 4 * kSlack ||
        longest_end + stencil_.halo() + 2 * kSlack > end_room) {
      return {};
    }
    std::vector<Strip> strips{strip_in_ring(0, begin, 0)};
    for (int first = begin; first < begin + count;) {
      // None is left too short for a whole block.
      const int rest = begin + count - first;
      const int width = rest <= width_ ? rest : std::min(width_, rest / 2 / kSlack * kSlack);
      strips.push_back({first, width, true, std::vector<Number*>(height_)});
      first += width;
    }
    strips.push_back(strip_in_ring(begin + count, columns - begin - count, end_room));
    return strips;
  }

  template <class Body>
  void walk_together(std::span<Strip> strips, int top, int bottom, const Body& body) {
    for (int y = top, loaded = top; y < bottom; y += rows_at_once_) {
      const int end = std::min(y + rows_at_once_, bottom) + stencil_.window.height - 1;
      for (Strip& strip : strips) {
        if (strip.count == 0) continue;
        if (strip.is_in_source) {
          for (int i = 0; i < height_; ++i) strip.rows[i] = in_source(y + i, strip.first);
        } else {
          for (int i = loaded; i < end; ++i) load(i, strip.first, strip.count, strip.rows[i - y]);
        }
        rows_ = strip.rows.data();
        body(y, strip.first, strip.count);
        std::ranges::rotate(strip.rows, strip.rows.begin() + rows_at_once_);
      }
      loaded = end;
    }
  }

  /// It is only read.
  [[nodiscard]] Number* in_source(int y, int first) const {
    const auto* row = reinterpret_cast<const Number*>(stencil_.source.row(stencil_.row_at(y)));
    return const_cast<Number*>(row) + (stencil_.corner.x * stencil_.channels + first);
  }

  /// Strips of even width, whose ring stays in a near cache.
  [[nodiscard]] int choose_width(std::size_t ring_bytes) const {
    constexpr int kNarrowest = 512;
    const int columns = stencil_.row_samples() / planes_;
    const int fitting = static_cast<int>(ring_bytes / sizeof(Number) / height_ / planes_);
    const int widest = std::max({fitting, kNarrowest, 2 * stencil_.halo() / planes_});
    return round_up(divide_up(columns, divide_up(columns, widest)), kSlack);
  }

  void load(int y, int first, int count, Number* row) {
    const int samples = count * planes_ + stencil_.halo();
    load_row(stencil_, y, first * planes_, samples, planes_ == 1 ? row : pixels_.data());
    if constexpr (std::is_same_v<Number, float>) {
      if (planes_ > 1) split_channels(pixels_.data(), samples / planes_, planes_, row, pitch_);
    }
  }

  const Stencil& stencil_;
  int rows_at_once_;
  int planes_;
  int height_;
  int width_;
  std::size_t pitch_;
  Buffer<Number> ring_;
  Buffer<Number> pixels_;
  Number* const* rows_ = nullptr;
};

/// Shares the destination's rows between threads, as `body(top, bottom)`.
template <class Body>
void parallel_rows(const Stencil& stencil, double sample_nanoseconds, const Body& body) {
  constexpr int kRows = 8;
  const int height = stencil.destination.height;
  parallel_for(divide_up(height, kRows), sample_nanoseconds * kRows * stencil.row_samples(),
               [&](std::int64_t begin, std::int64_t end) {
                 body(static_cast<int>(begin) * kRows,
                      std::min(static_cast<int>(end) * kRows, height));
               });
}

}  // namespace pixact::HWY_NAMESPACE::number_rows
HWY_AFTER_NAMESPACE();

#endif
