// Separable filters on the CPU. A thread takes a few rows at a time, in strips that fit the first
// cache: it sums down the strip's columns straight from the source, and then across those sums.
#include <algorithm>
#include <array>
#include <vector>

#include "core/threads.h"
#include "ops/filter/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/filter/cpu_separable.cpp"
#include <hwy/foreach_target.h>

#include "ops/filter/cpu_results.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using namespace filter_rows;

/// The rows of a band. Twice as many vectors must fit the registers.
constexpr int kBandRows = HWY_TARGET == HWY_AVX3 ? 8 : 6;
/// Short strips let the reading of one overlap the writing of the last, which matters more for wide
/// samples. Long ones repay their start.
template <class T>
constexpr int kStripSamples = sizeof(T) == 1   ? 640
                              : sizeof(T) == 2 ? 256
                                               : 128;
/// How far ahead memory is fetched. A whole band ahead would overflow a small second cache.
constexpr int kStripsAhead = 2;
constexpr int kGatheredColumns = 64;
constexpr double kNanosecondsPerTap = 0.03;

/// Weights whose number is known, as a copy that no store can change. A kTaps of 0 stands for any.
template <class Real, int kTaps>
class Taps {
 public:
  explicit Taps(std::span<const Real> weights) : any_(weights) {
    std::copy_n(weights.begin(), kTaps, own_.begin());
  }

  [[nodiscard]] const Real* data() const { return kTaps == 0 ? any_.data() : own_.data(); }
  [[nodiscard]] int size() const { return kTaps == 0 ? static_cast<int>(any_.size()) : kTaps; }

 private:
  std::span<const Real> any_;
  std::array<Real, kTaps> own_;
};

template <class T>
class Bands {
 public:
  Bands(const Plan& plan, const SourceRows<T>& source)
      : stencil_(plan.stencil),
        source_(source),
        finish_(plan.finish.as<Real>()),
        across_(plan.across.begin(), plan.across.end()),
        down_(plan.down.begin(), plan.down.end()),
        strip_(std::min(std::max(kStripSamples<T>, round_up(4 * stencil_.halo(), kSlack)),
                        stencil_.row_samples())),
        pitch_(round_up(strip_ + stencil_.halo(), kSlack) + kSlack),
        sums_(kBandRows * pitch_),
        centres_(finish_.centre != 0 ? kBandRows * pitch_ : 0),
        rows_(stencil_.window.height + kBandRows - 1),
        gathered_(rows_.size() * kGatheredColumns),
        gathered_rows_(rows_.size()) {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      gathered_rows_[i] = &gathered_[i * kGatheredColumns];
    }
  }

  void run(int top) {
    for (std::size_t i = 0; i < rows_.size(); ++i) rows_[i] = source_[top + static_cast<int>(i)];
    const int turn = std::max(divide_up(stencil_.row_samples(), strip_) - kStripsAhead, 0) * strip_;
    look_ahead(top, kStripsAhead * strip_);
    const int height = std::min(kBandRows, stencil_.destination.height - top);
    for (int first = 0; first < stencil_.row_samples(); first += strip_) {
      const int count = std::min(strip_, stencil_.row_samples() - first);
      if (first == turn) look_ahead(top + kBandRows, -turn);
      sum_down(down_, 0, first, count + stencil_.halo(), sums_.data());
      if (finish_.centre != 0) {
        static constexpr Real kOne[]{1};
        sum_down(kOne, stencil_.window.height / 2, first + stencil_.lead(), count, centres_.data());
      }
      with_taps(across_.size(), [&]<int kTaps>() { sum_across<kTaps>(top, height, first, count); });
    }
  }

 private:
  using Real = RealFor<T>;
  using V = Lanes<Real>;
  using Weights = std::span<const Real>;
  static constexpr Tag<Real> kTag{};
  static constexpr int kStep = kLanes<Real>;
  /// The passes fetch a later strip. Memory bounds wide samples, and must not rest during the
  /// first, which therefore takes this many of the rows.
  static constexpr int kRowsFetchedDown = sizeof(T) >= 4 ? kBandRows / 2 : 0;

  /// Calls `body<kTaps>()`, where 0 stands for any number. The commonest filters get loops of their
  /// own.
  template <class Body>
  static void with_taps(std::size_t taps, const Body& body) {
    if constexpr (HWY_TARGET != HWY_SSE2 && (sizeof(T) == 1 || std::is_same_v<T, float>)) {
      if (taps == 3) return body.template operator()<3>();
      if (taps == 5) return body.template operator()<5>();
    }
    body.template operator()<0>();
  }

  /// The strips to fetch lie in the band at `top`, that many samples after those being made.
  void look_ahead(int top, int samples) {
    for (int i = 0; i < kBandRows; ++i) {
      next_rows_[i] = source_[top + stencil_.window.height - 1 + i] + samples;
      next_results_[i] = reinterpret_cast<T*>(stencil_.destination.row(top + i)) + samples;
    }
  }

  /// Sums `count` columns from `first` on, down from the band's row `top`.
  void sum_down(Weights weights, int top, int first, int count, Real* sums) {
    const int start = stencil_.corner.x * stencil_.channels + first;
    int begin = std::clamp(-start, 0, count);
    int end = std::clamp(stencil_.source_samples() - start, begin, count);
    if (end - begin < kStep) begin = end = count;
    sum_border(weights, top, first, begin, sums);
    sum_vectors(weights, &rows_[top], start + begin, end - begin, sums + begin);
    sum_border(weights, top, first + end, count - end, sums + end);
  }

  /// Like `sum_down`, for columns anywhere. It writes up to a vector too far.
  void sum_border(Weights weights, int top, int first, int count, Real* sums) {
    const int rows = static_cast<int>(weights.size()) + kBandRows - 1;
    for (int done = 0; done < count; done += kGatheredColumns) {
      const int columns = std::min(kGatheredColumns, count - done);
      for (int i = 0; i < columns; ++i) {
        const Column column = stencil_.column_at(first + done + i);
        for (int row = 0; row < rows; ++row) {
          gathered_[row * kGatheredColumns + i] = column.index == kFillIndex
                                                      ? stencil_.fill.sample<T>(column.channel)
                                                      : rows_[top + row][column.index];
        }
      }
      sum_vectors(weights, gathered_rows_.data(), 0, round_up(columns, kStep), sums + done);
    }
  }

  void sum_vectors(Weights weights, const T* const* rows, int first, int count, Real* sums) const {
    with_taps(weights.size(),
              [&]<int kTaps>() { sum_columns<kTaps>(weights, rows, first, count, sums); });
  }

  /// `count` is 0 or at least a vector, so the last vector can overlap the one before.
  template <int kTaps>
  HWY_NOINLINE HWY_FLATTEN void sum_columns(Weights any_weights, const T* const* rows, int first,
                                            int count, Real* sums) const {
    const Taps<Real, kTaps> weights(any_weights);
    const std::size_t pitch = pitch_;
    for (int next = 0; next < count; next += kStep) {
      const int x = std::min(next, count - kStep);
      const std::ptrdiff_t column = first + x;
      LANE_UNROLL
      for (int row = 0; row < kRowsFetchedDown; ++row) {
        __builtin_prefetch(next_rows_[row] + column, 0, 2);
      }
      V run[kBandRows][1];
      weigh_run(
          weights.data(), weights.size(),
          [&](int base, int i, V(&step)[1])
              HWY_ATTR { step[0] = load_reals((rows + base)[i] + column); },
          run);
      LANE_UNROLL
      for (int row = 0; row < kBandRows; ++row) {
        hn::StoreU(run[row][0], kTag, sums + row * pitch + x);
      }
    }
  }

  /// Into the second cache.
  static LANE_FN void fetch_block(const T* samples) {
    constexpr int kLineSamples = kCacheLineBytes / sizeof(T);
    LANE_UNROLL
    for (int i = 0; i < kBlockVectors * kStep; i += kLineSamples)
      __builtin_prefetch(samples + i, 0, 2);
  }

  template <int kTaps>
  HWY_NOINLINE HWY_FLATTEN void sum_across(int top, int height, int first, int count) {
    const Taps<Real, kTaps> weights(across_);
    const V centre = splat<V>(finish_.centre);
    const std::ptrdiff_t channels = stencil_.channels;
    for (int row = 0; row < height; ++row) {
      const Real* columns = sums_.data() + row * pitch_;
      const Real* centres = finish_.centre != 0 ? centres_.data() + row * pitch_ : nullptr;
      const T* next_samples = next_rows_[row] + first;
      const T* next_results = next_results_[row] + first;
      const auto sums_at = [&](std::ptrdiff_t x, V(&sums)[kBlockVectors]) HWY_ATTR {
        if (row >= kRowsFetchedDown) fetch_block(next_samples + x);
        fetch_block(next_results + x);
        V run[1][kBlockVectors];
        weigh_run(
            weights.data(), weights.size(),
            [&](int tap, int, V(&step)[kBlockVectors]) HWY_ATTR {
              LANE_UNROLL
              for (int v = 0; v < kBlockVectors; ++v) {
                step[v] = hn::LoadU(kTag, columns + x + tap * channels + v * kStep);
              }
            },
            run);
        LANE_UNROLL
        for (int v = 0; v < kBlockVectors; ++v) {
          sums[v] = run[0][v];
          if (centres != nullptr) {
            sums[v] = fused(centre, hn::Load(kTag, centres + x + v * kStep), sums[v]);
          }
        }
      };
      write_results<T>(stencil_, finish_, top + row, first, count, sums_at);
    }
  }

  const Stencil& stencil_;
  const SourceRows<T>& source_;
  Finish<Real> finish_;
  std::vector<Real> across_;
  std::vector<Real> down_;
  int strip_;
  std::size_t pitch_;
  Buffer<Real> sums_;
  Buffer<Real> centres_;
  std::vector<const T*> rows_;
  std::array<const T*, kBandRows> next_rows_{};  // Those that a band adds to the one before.
  std::array<const T*, kBandRows> next_results_{};
  std::vector<T> gathered_;
  std::vector<const T*> gathered_rows_;
};

}  // namespace

void filter_separably(const Plan& plan) {
  const Stencil& stencil = plan.stencil;
  const double band_nanoseconds = kNanosecondsPerTap * kBandRows * stencil.row_samples() *
                                  (stencil.window.width + stencil.window.height);
  visit_filtered_type(stencil.type, [&]<class T>() {
    const SourceRows<T> source(stencil);
    parallel_for(divide_up(stencil.destination.height, kBandRows), band_nanoseconds,
                 [&](std::int64_t begin, std::int64_t end) {
                   Bands<T> bands(plan, source);
                   for (auto band = begin; band < end; ++band) {
                     bands.run(static_cast<int>(band) * kBandRows);
                   }
                 });
  });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(filter_separably);

void filtering::separable_on_cpu(const Plan& plan) { HWY_DYNAMIC_DISPATCH(filter_separably)(plan); }

}  // namespace pixact
#endif
