// Edge detection on the CPU. Threads find the peaks of strips and follow edges within them; then
// one follows the edges that cross between strips.
#include <hwy/aligned_allocator.h>

#include <algorithm>

#include "core/border.h"
#include "core/threads.h"
#include "ops/canny/cpu_peaks.h"
#include "ops/canny/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/canny/cpu.cpp"
#include <hwy/foreach_target.h>

#include "core/lanes/cpu.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using edging::kMostChannels;
using edging::PeakMasks;
using edging::Plan;
using edging::Rules;
using Reals = Lanes<float>;
using Word = PeakMasks::Word;

LANE_FN Reals whole_root(Reals x) { return round_down(hn::Sqrt(x)); }
LANE_FN Reals absolute(Reals x) { return hn::Abs(x); }

#include "ops/canny/math.inc"

constexpr double kNanosecondsPerSample = 0.6;
constexpr int kWordPixels = PeakMasks::kWordPixels;
constexpr int kStripRows = 128;
constexpr int kTileWidth = 1024;  // So that the rows in use stay in the nearest caches.
constexpr int kMargin = 16;       // Before a row's first pixel, and twice after its last.
constexpr int kPitch = kTileWidth + 3 * kMargin;

/// One channel of columns `begin` to `end` of a row, which may lie outside the source.
template <class T>
void load_row(const Plan& plan, int channel, int y, int begin, int end, float* HWY_RESTRICT reals) {
  const int row = border_index(y, plan.source.height, plan.border);
  if (row == kFillIndex) return std::fill(reals, reals + (end - begin), plan.fill[channel]);
  const T* HWY_RESTRICT samples = reinterpret_cast<const T*>(plan.source.row(row)) + channel;
  const int channels = plan.channels;
  const int first = std::clamp(0, begin, end);
  const int last = std::clamp(plan.source.width, begin, end);
  // The compiler vectorises the strides that it knows.
  if (channels == 1) {
    for (std::int64_t x = first; x < last; ++x) reals[x - begin] = samples[x];
  } else if (channels == 3) {
    for (std::int64_t x = first; x < last; ++x) reals[x - begin] = samples[3 * x];
  } else {
    for (std::int64_t x = first; x < last; ++x) reals[x - begin] = samples[channels * x];
  }
  for (const auto& [from, to] : {std::pair{begin, first}, std::pair{last, end}}) {
    for (int x = from; x < to; ++x) {
      const int column = border_index(x, plan.source.width, plan.border);
      reals[x - begin] = column == kFillIndex ? plan.fill[channel] : samples[column * channels];
    }
  }
}

/// The rows around a vector of pixels.
template <int kRadius>
struct Window {
  const float* rows[2 * kRadius + 1];
  int x = 0;

  [[nodiscard]] LANE_FN Reals at(int dx, int dy) const {
    return hn::LoadU(Tag<float>{}, rows[dy + kRadius] + x + dx);
  }
};

/// The columns of a row's windows, each computed once.
struct KeptColumns {
  float* for_x;
  float* for_y;
  int x = 0;
};

template <int kRadius>
LANE_FN Gradient<Reals> column_of(const KeptColumns& kept, int dx, const Rules& /*rules*/) {
  const Tag<float> d;
  return {hn::LoadU(d, kept.for_x + kept.x + dx), hn::LoadU(d, kept.for_y + kept.x + dx)};
}

/// Walks down a tile, and keeps only the latest rows of samples, gradients and strengths.
template <int kRadius>
class PeakFinder {
 public:
  PeakFinder(const Plan& plan, PeakMasks& masks)
      : plan_(plan),
        masks_(masks),
        load_(edging::visit_samples(plan.type, []<class T>() { return &load_row<T>; })),
        rows_(hwy::AllocateAligned<float>(row_count() * kPitch)) {
    if (!rows_) throw std::bad_alloc();
    std::fill_n(rows_.get(), row_count() * kPitch, 0.F);
  }

  void find(int left, int top, int bottom) {
    left_ = left;
    width_ = std::min(kTileWidth, plan_.edges.width - left);
    for (int y = top - 1 - kRadius; y < top - 1 + kRadius; ++y) load_samples(y);
    for (int y = top - 1; y <= bottom; ++y) {
      load_samples(y + kRadius);
      plan_.channels == 1 ? measure<false>(y) : measure<true>(y);
      if (y > top) mark_peaks(y - 1);
    }
  }

 private:
  static constexpr int kSide = 2 * kRadius + 1;
  static constexpr int kRowsPerChannel = kSide + 2;  // Samples, and kept columns.
  enum Ring { kStrengths, kGradientX, kGradientY, kRings };

  [[nodiscard]] int row_count() const { return 3 * kRings + kRowsPerChannel * plan_.channels; }
  [[nodiscard]] float* row(int index) const { return rows_.get() + index * kPitch + kMargin; }
  [[nodiscard]] float* row(Ring ring, int y) const { return row(3 * ring + (y + 3) % 3); }
  [[nodiscard]] float* samples(int channel, int y) const {
    return row(3 * kRings + kRowsPerChannel * channel + (y + kSide) % kSide);
  }

  /// Keeping columns pays only for the larger filter.
  LANE_FN auto windows_of(int channel, int y) const {
    Window<kRadius> window;
    for (int i = 0; i < kSide; ++i) window.rows[i] = samples(channel, y - kRadius + i);
    if constexpr (kRadius == 1) {
      return window;
    } else {
      const int first = 3 * kRings + kRowsPerChannel * channel + kSide;
      const KeptColumns kept{row(first), row(first + 1)};
      const int end = width_ + kRadius;
      for (window.x = -kLanes<float>; window.x <= end; window.x += kLanes<float>) {
        const Gradient<Reals> column = column_of<kRadius>(window, 0, plan_.rules);
        hn::Store(column.x, Tag<float>{}, kept.for_x + window.x);
        hn::Store(column.y, Tag<float>{}, kept.for_y + window.x);
      }
      return kept;
    }
  }

  void load_samples(int y) {
    constexpr int kReach = kRadius + 1;
    const int x = plan_.offset.x + left_;
    for (int c = 0; c < plan_.channels; ++c) {
      load_(plan_, c, plan_.offset.y + y, x - kReach, x + width_ + kReach, samples(c, y) - kReach);
    }
  }

  /// Finds a row's gradients and strengths, and those of the pixel on each side of the tile.
  template <bool kHasChannels>
  void measure(int y) {
    const Tag<float> d;
    const Rules rules = plan_.rules;
    const int channels = kHasChannels ? plan_.channels : 1;
    const int width = width_;
    decltype(windows_of(0, 0)) windows[kHasChannels ? kMostChannels : 1];
    for (int c = 0; c < channels; ++c) windows[c] = windows_of(c, y);
    float* const strengths = row(kStrengths, y);
    float* const along_x = row(kGradientX, y);
    float* const along_y = row(kGradientY, y);
    for (int x = -1; x <= width; x = (x + kLanes<float>)&-kLanes<float>) {
      windows[0].x = x;
      auto gradient = gradient_of<kRadius>(windows[0], rules);
      for (int c = 1; c < channels; ++c) {
        windows[c].x = x;
        gradient = stronger_of(gradient, gradient_of<kRadius>(windows[c], rules), rules);
      }
      hn::StoreU(strength_of(gradient, rules), d, strengths + x);
      hn::StoreU(gradient.x, d, along_x + x);
      hn::StoreU(gradient.y, d, along_y + x);
    }
    if (left_ == 0) strengths[-1] = rules.npp_peaks ? strengths[0] : 0;
    if (left_ + width == plan_.edges.width) {
      strengths[width] = rules.npp_peaks ? strengths[width - 1] : 0;
    }
    if (y < 0 || y == plan_.edges.height) std::fill_n(strengths - 1, width + 2, 0.F);
  }

  void mark_peaks(int y) {
    const Tag<float> d;
    const Rules rules = plan_.rules;
    Window<1> strengths;
    for (int i = 0; i < 3; ++i) {
      const int repeated = std::clamp(y - 1 + i, 0, plan_.edges.height - 1);
      strengths.rows[i] = row(kStrengths, rules.npp_peaks ? repeated : y - 1 + i);
    }
    const float* const along_x = row(kGradientX, y);
    const float* const along_y = row(kGradientY, y);
    for (int start = 0; start < width_; start += kWordPixels) {
      Word above_low = 0;
      for (int i = 0; i < kWordPixels; i += kLanes<float>) {
        strengths.x = start + i;
        above_low |= hn::BitsFromMask(d, strengths.at(0, 0) > splat<Reals>(rules.low)) << i;
      }
      if (width_ - start < kWordPixels) above_low &= (Word{1} << (width_ - start)) - 1;
      Word peaks = 0;
      Word above_high = 0;
      for (Word rest = above_low; rest != 0;) {  // Only the vectors that may hold a peak.
        const int i = std::countr_zero(rest) & -kLanes<float>;
        rest &= ~(((Word{1} << kLanes<float>)-1) << i);
        const int x = strengths.x = start + i;
        const Gradient<Reals> gradient{hn::Load(d, along_x + x), hn::Load(d, along_y + x)};
        peaks |= hn::BitsFromMask(d, is_peak(strengths, direction_of(gradient), rules)) << i;
        above_high |= hn::BitsFromMask(d, strengths.at(0, 0) > splat<Reals>(rules.high)) << i;
      }
      const int word = (left_ + start) / kWordPixels;
      masks_.edges(y)[word] = peaks & above_low & above_high;
      masks_.undecided(y)[word] = peaks & above_low & ~above_high;
    }
  }

  const Plan& plan_;
  PeakMasks& masks_;
  decltype(&load_row<float>) load_;
  hwy::AlignedFreeUniquePtr<float[]> rows_;
  int left_ = 0;
  int width_ = 0;
};

template <int kRadius>
void find_edges_within(const Plan& plan, PeakMasks& masks, int first_strip, int last_strip) {
  PeakFinder<kRadius> finder(plan, masks);
  for (int strip = first_strip; strip < last_strip; ++strip) {
    const int top = strip * kStripRows;
    const int bottom = std::min(top + kStripRows, plan.edges.height);
    for (int left = 0; left < plan.edges.width; left += kTileWidth) finder.find(left, top, bottom);
    masks.spread_within(top, bottom);
  }
}

void paint_row(const Word* edges, int width, std::byte* row) {
  const Tag<std::uint8_t> d;
  constexpr int kStep = kLanes<std::uint8_t>;
  const auto* bits = reinterpret_cast<const std::uint8_t*>(edges);
  auto* pixels = reinterpret_cast<std::uint8_t*>(row);
  int x = 0;
  for (; x + kStep <= width; x += kStep) {
    hn::StoreU(hn::VecFromMask(d, hn::LoadMaskBits(d, bits + x / 8)), d, pixels + x);
  }
  hn::StoreN(hn::VecFromMask(d, hn::LoadMaskBits(d, bits + x / 8)), d, pixels + x, width - x);
}

}  // namespace

void canny_on_cpu(const Plan& plan) {
  const Plane& edges = plan.edges;
  PeakMasks masks(edges.width, edges.height);
  const auto find = plan.radius == 1 ? find_edges_within<1> : find_edges_within<2>;
  parallel_for(divide_up(edges.height, kStripRows),
               kNanosecondsPerSample * kStripRows * edges.width * plan.channels,
               [&](std::int64_t begin, std::int64_t end) { find(plan, masks, begin, end); });
  for (int y = kStripRows; y < edges.height; y += kStripRows) masks.spread_across(y);
  parallel_for(edges.height, 0.05 * edges.width, [&](std::int64_t top, std::int64_t bottom) {
    for (int y = top; y < bottom; ++y) paint_row(masks.edges(y), edges.width, edges.row(y));
  });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(canny_on_cpu);

void edging::run_on_cpu(const Plan& plan) { HWY_DYNAMIC_DISPATCH(canny_on_cpu)(plan); }

}  // namespace pixact
#endif
