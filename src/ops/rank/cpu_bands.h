// Bands of rows for kernels that slide a small window down a vector of columns, in registers.
// Include it after <hwy/foreach_target.h>.
#if defined(PIXACT_OPS_RANK_CPU_BANDS_H) == defined(HWY_TARGET_TOGGLE)  // Once for each target.
#ifdef PIXACT_OPS_RANK_CPU_BANDS_H
#undef PIXACT_OPS_RANK_CPU_BANDS_H
#else
#define PIXACT_OPS_RANK_CPU_BANDS_H
#endif

#include <algorithm>
#include <utility>
#include <vector>

#include "ops/rank/cpu_keys.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::key_rows {

inline constexpr int kBandRows = 16;
inline constexpr int kSweepRows = 4;
/// Rows that are copied should stay in the cache. Those that are not are best read in long runs.
inline constexpr int kCopiedStripBytes = 4096;
inline constexpr int kDirectStripBytes = 16384;
inline constexpr int kTallestBandWindow = 81;

/// The rows under some windows, and where their results go as samples.
template <class Key>
struct Band {
  const Key* const* windows;
  Key* const* results;
  Order order;  ///< What makes those rows keys, if they are not yet.
  int height;   ///< A multiple of kSweepRows.
  int count;    ///< At least a vector.
  /// The strides of the images, by which the rows of the next sweep are found.
  std::ptrdiff_t source_stride, results_stride;
};

/// The processor does not follow many rows at once by itself.
inline void fetch_ahead(const void* place, std::ptrdiff_t bytes = 192) {
  __builtin_prefetch(static_cast<const std::byte*>(place) + bytes);
}

template <class Key, class Body>
LANE_FN void sweep_in_order(const Band<Key>& band, const Order order, std::ptrdiff_t channels,
                            const Order results_order, const Body& body) {
  const Tag<Key> d;
  const std::ptrdiff_t source_ahead = kSweepRows * band.source_stride;
  const std::ptrdiff_t results_ahead = kSweepRows * band.results_stride;
  const std::ptrdiff_t last = band.count - kLanes<Key>;
  for (int top = 0; top < band.height; top += kSweepRows) {
    const Key* windows[kSweepRows + 2];
    Key* results[kSweepRows];
    std::copy_n(band.windows + top, kSweepRows + 2, windows);
    std::copy_n(band.results + top, kSweepRows, results);
    for (std::ptrdiff_t next = 0; next < band.count; next += kLanes<Key>) {
      const std::ptrdiff_t x = std::min(next, last);
      body(
          [&](int column, int y) HWY_ATTR {
            if (column == 1 && y >= 2) fetch_ahead(windows[y] + x, source_ahead);
            return keys_of(order, hn::LoadU(d, windows[y] + x + column * channels));
          },
          [&](int y, Lanes<Key> keys) HWY_ATTR {
            fetch_ahead(results[y] + x, results_ahead);
            hn::StoreU(samples_of(results_order, keys), d, results[y] + x);
          });
    }
  }
}

/// Calls `body(load, emit)` for each vector of 3x3 windows in each kSweepRows rows of a band. They
/// take so little work that the order of the reads decides, which is best with few rows at a time.
template <class Key, class Body>
LANE_FN void sweep(const Plan& plan, const Band<Key> band, const Body& body) {
  if (plan.order.keeps_samples()) {
    sweep_in_order(band, {}, plan.stencil.channels, {}, body);
  } else if (sizeof(Key) > 1 && plan.order.has_floats()) {
    sweep_in_order(band, band.order, plan.stencil.channels, plan.order, body);
  } else {
    // The compiler sees that these only flip bits.
    sweep_in_order(band, {band.order.flip}, plan.stencil.channels, {plan.order.flip}, body);
  }
}

/// Narrow strips take the border, so that the others can read the source where it lies.
template <class Key>
std::vector<Strip> strips_of(const Stencil& stencil, int widest_bytes) {
  const int count = stencil.row_samples();
  const int start = stencil.corner.x * stencil.channels;
  const int past_source = start + count + stencil.halo() - stencil.source_samples();
  const int begin = round_up(std::clamp(-start, 0, count), kLanes<Key>);
  const int end = count - round_up(std::clamp(past_source, 0, count), kLanes<Key>);
  std::vector<Strip> strips;
  for (int from = 0; const int to : {begin < end ? begin : 0, begin < end ? end : 0, count}) {
    add_strips(stencil, std::exchange(from, to), to, widest_bytes / sizeof(Key), strips);
  }
  return strips;
}

template <class Key>
class Bands {
 public:
  Bands(const Plan& plan, const SourceRows<Key>& source, int widest, bool can_read_samples)
      : plan_(plan),
        can_read_samples_(can_read_samples),
        source_(source),
        // An odd number of cache lines spreads a column over the cache's sets.
        pitch_((round_up<std::size_t>((widest + kLanes<Key>)*sizeof(Key), 64) | 64) / sizeof(Key)),
        keys_(pitch_ * (kBandRows + plan.stencil.window.height - 1)),
        spares_(pitch_ * kBandRows) {}

  template <class Kernel>
  void run(const Strip& strip, int top, int rows, const Kernel& kernel) {
    const Stencil& stencil = plan_.stencil;
    const int whole_rows = round_up(rows, kSweepRows);
    const bool is_wide = strip.results >= kLanes<Key>;
    const bool reads_directly = is_wide && can_read_samples_ && strip.outside.empty();
    const Key* windows[kBandRows + kTallestBandWindow - 1]{};
    for (int y = 0; y < whole_rows + stencil.window.height - 1; ++y) {
      const Key* row = source_[top + y];
      if (!reads_directly) strip.load(plan_, row, keys_.data() + y * pitch_);
      windows[y] = reads_directly ? row + strip.start : keys_.data() + y * pitch_;
    }

    const int direct_rows = is_wide && stencil.keep_channels == 0 ? rows : 0;
    const auto destination = [&](int y) {
      return reinterpret_cast<Key*>(stencil.destination.row(top + y));
    };
    Key* results[kBandRows]{};
    for (int y = 0; y < whole_rows; ++y) {
      results[y] = y < direct_rows ? destination(y) + strip.first : spares_.data() + y * pitch_;
    }
    kernel(Band<Key>{windows, results, reads_directly ? plan_.order : Order{}, whole_rows,
                     std::max(strip.results, kLanes<Key>),
                     reads_directly ? stencil.source.stride : 0, stencil.destination.stride});
    for (int y = direct_rows; y < rows; ++y) {
      merge_samples(stencil, results[y], strip.results, destination(y), strip.first);
    }
  }

 private:
  const Plan& plan_;
  bool can_read_samples_;
  const SourceRows<Key>& source_;
  std::size_t pitch_;
  Buffer<Key> keys_;
  Buffer<Key> spares_;
};

/// Calls `kernel(band)` to cover the destination. Unless it `sweeps`, it is given only keys.
template <class Key, class Kernel>
void run_bands(const Plan& plan, bool sweeps, double sample_nanoseconds, const Kernel& kernel) {
  const Stencil& stencil = plan.stencil;
  const SourceRows<Key> source(stencil);
  const bool can_read_samples = sweeps || plan.order.keeps_samples();
  const bool is_direct = can_read_samples && stencil.keep_channels == 0;
  const std::vector<Strip> strips =
      strips_of<Key>(stencil, is_direct ? kDirectStripBytes : kCopiedStripBytes);
  const int widest = std::ranges::max_element(strips, {}, &Strip::count)->count;
  const int height = stencil.destination.height;
  parallel_for(divide_up(height, kBandRows), sample_nanoseconds * kBandRows * stencil.row_samples(),
               [&](std::int64_t begin, std::int64_t end) {
                 Bands<Key> bands(plan, source, widest, can_read_samples);
                 for (int top = begin * kBandRows; top < end * kBandRows; top += kBandRows) {
                   for (const Strip& strip : strips)
                     bands.run(strip, top, std::min(kBandRows, height - top), kernel);
                 }
               });
}

}  // namespace pixact::HWY_NAMESPACE::key_rows
HWY_AFTER_NAMESPACE();

#endif
