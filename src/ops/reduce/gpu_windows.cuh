// Sums of floats on the GPU: a thread's walk down its column of a block's windows, in the order of
// tree.h. What it adds is a struct of doubles with:
//
//   Sample, kImages     the type that it reads, and 2 if it also reads the second image
//   of(setting, a, b)   the terms for one sample of each image
//   tally(count)        for `count` chosen samples
#pragma once

#include "core/cuda/prefetch.cuh"
#include "core/lanes/cuda.cuh"
#include "ops/reduce/finish.h"
#include "ops/reduce/gpu_shares.h"

namespace pixact::gpu {

using namespace reducing;

struct FloatSetting {
  double centre;
  bool squares_gaps;
};

template <class T>
struct FloatMoments {
  using Sample = T;
  static constexpr int kImages = 1;
  double sum = 0;
  double squares = 0;

  static LANE_FN FloatMoments of(const FloatSetting& setting, double a, double /*b*/) {
    const double value = a - setting.centre;
    return {value, value * value};
  }
  LANE_FN FloatMoments operator+(const FloatMoments& later) const {
    return {sum + later.sum, squares + later.squares};
  }
  LANE_FN Sums<double> tally(int count) const { return {sum, squares, 0, count}; }
};

/// Of the products, or else of the gaps or their squares.
template <class T, bool kProducts>
struct FloatTotal {
  using Sample = T;
  static constexpr int kImages = 2;
  double total = 0;

  static LANE_FN FloatTotal of(const FloatSetting& setting, double a, double b) {
    if (kProducts) return {a * b};
    const double size = gap(a, b);
    return {setting.squares_gaps ? size * size : size};
  }
  LANE_FN FloatTotal operator+(const FloatTotal& later) const { return {total + later.total}; }
  LANE_FN Sums<double> tally(int count) const { return {total, total, 0, count}; }
};

/// A `PairwiseSum` lies in local memory, which the image pushes out of the cache. This one keeps
/// its busiest subtotals in registers.
template <class Sum>
class RegisterSum {
 public:
  explicit LANE_FN RegisterSum(PairwiseSum<Sum>& rest) : rest_(rest) {}

  /// The term is the sum of 2^kLevel, and a multiple of as many came before it.
  template <int kLevel>
  LANE_FN void add(Sum term) {
    carry<kLevel>(term);
    count_ += 1 << kLevel;
  }

  LANE_FN Sum total() {
    Sum sum;
    LANE_UNROLL
    for (int level = 0; level < kLevels; ++level) {
      if ((count_ >> level) % 2 == 1) sum = subtotals_[level] + sum;
    }
    if (count_ >> kLevels == 0) return sum;
    rest_.add(sum);
    return rest_.take();
  }

 private:
  static constexpr int kLevels = sizeof(Sum) == sizeof(double) ? 5 : 3;

  template <int kLevel>
  LANE_FN void carry(Sum term) {
    if constexpr (kLevel == kLevels) {
      rest_.add(term);
    } else if ((count_ >> kLevel) % 2 == 1) {
      carry<kLevel + 1>(subtotals_[kLevel] + term);
    } else {
      subtotals_[kLevel] = term;
    }
  }

  PairwiseSum<Sum>& rest_;
  Sum subtotals_[kLevels];
  unsigned count_ = 0;
};

template <class Terms>
class WindowWalk {
 public:
  using Tally = Sums<double>;
  using Share = Windows;
  static constexpr std::size_t kSharedBytes = sizeof(Tally);

  LANE_FN WindowWalk(const Plan& plan, const Windows& windows)
      : plan_(plan),
        windows_(windows),
        window_((blockIdx.x * blockDim.y + threadIdx.y) * windows.per_slice),
        left_(static_cast<int>(min(windows.per_slice, windows.count - window_))) {}

  /// The threads of a slice take a cache line each.
  LANE_FN void prefetch_start() const {
    if (plan_.statistic == Statistic::recentred_deviation) return;  // It may read nothing.
    const int window_bytes = kWindow * plan_.channels * sizeof(T);
    const int wanted = min(left_, has_second() ? kBatch / 2 : kBatch);
    const int offset = threadIdx.x * kCacheLineBytes;
    if (offset >= min(std::int64_t{wanted}, windows_.packed - window_) * window_bytes) return;
    prefetch(plan_.first.data + window_ * window_bytes + offset);
    if (has_second()) prefetch(plan_.second.data + window_ * window_bytes + offset);
  }

  /// Of the thread's group, in its column and slice.
  LANE_FN Tally tally() {
    setting_ = {centre_of<RealFor<T>>(plan_, threadIdx.x % plan_.groups),
                plan_.statistic != Statistic::l1};
    PairwiseSum<Terms> rest;
    RegisterSum<Terms> sum(rest);
    int packed = static_cast<int>(max(min(std::int64_t{left_}, windows_.packed - window_), 0L));
    const std::int64_t pixel = window_ * kWindow + threadIdx.x / plan_.groups;
    std::int64_t sample = pixel * plan_.channels + threadIdx.x % plan_.groups;
    const auto pass = [&](int count) {
      packed -= count, left_ -= count, window_ += count;
      sample += std::int64_t{count} * kWindow * plan_.channels;
    };
    if (plan_.mask.data == nullptr) {
#pragma unroll 1
      for (; packed >= kBatch; pass(kBatch))
        sum.template add<Terms::kImages - 1>(add_up(load_packed<kBatch, false>(sample)));
    } else {
#pragma unroll 1
      for (; packed >= kMaskedBatch; pass(kMaskedBatch))
        sum.template add<0>(add_up(load_packed<kMaskedBatch, true>(sample)));
    }
    if (left_ > 0) {
      Place place = place_of(plan_, window_ * blockDim.x + threadIdx.x);
#pragma unroll 1
      for (; left_ > 0; left_ -= kMaskedBatch) sum.template add<0>(add_up(load_anywhere(place)));
    }
    return sum.total().tally(count_);
  }

 private:
  using T = typename Terms::Sample;
  static constexpr int kCacheLineBytes = 128;

  /// Windows that are loaded before any is used. Flags take the second image's registers.
  static constexpr int kBatch = kTileWindows / (sizeof(T) == 8 ? 2 : 1);
  static constexpr int kMaskedBatch = kBatch / Terms::kImages;

  template <int kCount>
  struct Batch {
    T first[kCount]{};
    T second[kCount]{};
    std::uint32_t flags[kCount];  ///< 0 if not chosen.
  };

  LANE_FN bool has_second() const { return Terms::kImages == 2 && plan_.second.data != nullptr; }

  template <int kCount, bool kMasked>
  LANE_FN Batch<kCount> load_packed(std::int64_t sample) const {
    const T* first = reinterpret_cast<const T*>(plan_.first.data) + sample;
    const T* second = reinterpret_cast<const T*>(plan_.second.data) + sample;
    const auto* flags = reinterpret_cast<const std::uint8_t*>(plan_.mask.data) + window_ * kWindow +
                        threadIdx.x / plan_.groups;
    const int step = kWindow * plan_.channels;
    Batch<kCount> batch;
    LANE_UNROLL
    for (int i = 0; i < kCount; ++i, first += step, second += step) {
      batch.first[i] = *first;
      if (has_second()) batch.second[i] = *second;
      batch.flags[i] = kMasked ? flags[i * kWindow] : 1;
    }
    return batch;
  }

  LANE_FN void advance(Place& place) const {
    const Place& step = windows_.step;
    place = {place.channel + step.channel, place.x + step.x, place.y + step.y};
    if (place.channel >= plan_.depth) place.channel -= plan_.depth, ++place.x;
    if (place.x >= plan_.first.width) place.x -= plan_.first.width, ++place.y;
  }

  /// Past the last row it reads that row again, which needs no branch.
  LANE_FN Batch<kMaskedBatch> load_anywhere(Place& place) const {
    Batch<kMaskedBatch> batch;
    LANE_UNROLL
    for (int i = 0; i < kMaskedBatch; ++i, advance(place)) {
      const int y = min(place.y, plan_.first.height - 1);
      const std::int64_t sample = std::int64_t{place.x} * plan_.channels + place.channel;
      batch.first[i] = reinterpret_cast<const T*>(plan_.first.row(y))[sample];
      if (has_second()) batch.second[i] = reinterpret_cast<const T*>(plan_.second.row(y))[sample];
      batch.flags[i] = y == place.y ? 1 : 0;
      if (plan_.mask.data != nullptr && y == place.y) {
        batch.flags[i] = reinterpret_cast<const std::uint8_t*>(plan_.mask.row(y))[place.x];
      }
    }
    return batch;
  }

  template <int kCount>
  LANE_FN Terms add_up(const Batch<kCount>& batch) {
    return pairwise<kCount>([&](int i) {
      // Samples that are left out are read all the same, so that no load waits for its flag.
      const bool is_chosen = batch.flags[i] != 0;
      count_ += is_chosen ? 1 : 0;
      const auto stand_in = static_cast<RealFor<T>>(Terms::kImages == 1 ? setting_.centre : 0);
      return Terms::of(setting_, is_chosen ? to_real(batch.first[i]) : stand_in,
                       is_chosen ? to_real(batch.second[i]) : 0);
    });
  }

  const Plan& plan_;
  const Windows& windows_;
  std::int64_t window_;
  int left_;  ///< Windows.
  int count_ = 0;
  FloatSetting setting_{};
};

}  // namespace pixact::gpu
