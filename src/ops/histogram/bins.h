// Which bin a sample falls in.
//
// Every sample is exactly a float, so each edge can give way to a threshold: the lowest float that
// is not below it. A bin is guessed as if the edges were even, and then checked against those.
#pragma once

#include <cmath>

#include "core/series.h"

namespace pixact::counting {

inline constexpr int kNoBin = -1;
inline constexpr int kNoShift = -1;

struct Bins {
  int count = 0;  ///< 0 for a channel that is not counted.
  Series edges;   ///< Without data, the bins are even.
  double low = 0;
  double high = 0;
  bool includes_high = false;
  int whole_width = 0;  ///< If the samples are integers, and the bin is (x - whole_low) / this.
  int whole_low = 0;
  int shift = kNoShift;  ///< If that width is a power of two.

  [[nodiscard]] PIXACT_HOST_DEVICE double edge(int k) const {
    if (edges.data != nullptr) return edges[k];
    return k == count ? high : low + k * (high - low) / count;
  }

  [[nodiscard]] PIXACT_HOST_DEVICE float threshold(int k) const {
    const double exact = edge(k);
    const float lowest = threshold_for(exact);
    return k == count && includes_high && lowest == exact ? next_float(lowest) : lowest;
  }
};

/// The bin that a sample would fall in if the thresholds were exactly even.
struct alignas(16) Guess {
  /// Keeps integers on an edge from falling short by a rounding error.
  static constexpr float kNudge = 0x1p-12F;

  float low;
  float high;  ///< A NaN if the last bin includes infinity.
  float scale;
  int count;

  static PIXACT_HOST_DEVICE Guess of(const Bins& bins) {
    const float low = bins.threshold(0);
    const float high = bins.threshold(bins.count);
    return {low, high, static_cast<float>(bins.count) / (high - low), bins.count};
  }

  PIXACT_HOST_DEVICE int operator()(float x) const {
    const float place = (x - low) * scale + kNudge;
    return static_cast<int>(fminf(fmaxf(place, 0), static_cast<float>(count - 1)));
  }
};

template <class Thresholds>
PIXACT_HOST_DEVICE int search_bin(float x, int count, const Thresholds& threshold) {
  if (!(x >= threshold(0)) || x >= threshold(count)) return kNoBin;
  return last_at_most(std::array{x}, count, threshold)[0];
}

template <class Thresholds>
PIXACT_HOST_DEVICE int find_bin(float x, const Guess& guess, const Thresholds& threshold) {
  const int bin = guess(x);
  const float below = threshold(bin);
  const float above = threshold(bin + 1);
  return x >= below && x < above ? bin : search_bin(x, guess.count, threshold);
}

PIXACT_HOST_DEVICE int shifted_bin(int x, int low, int shift, int count) {
  const unsigned bin = (x - low) >> shift;
  return bin < static_cast<unsigned>(count) ? static_cast<int>(bin) : kNoBin;
}

/// For a few samples, since it computes the thresholds that it needs.
PIXACT_HOST_DEVICE int bin_of(float x, const Bins& bins) {
  if (bins.count == 0) return kNoBin;
  if (bins.shift != kNoShift) {
    return shifted_bin(static_cast<int>(x), bins.whole_low, bins.shift, bins.count);
  }
  return find_bin(x, Guess::of(bins), [&](int k) { return bins.threshold(k); });
}

}  // namespace pixact::counting
