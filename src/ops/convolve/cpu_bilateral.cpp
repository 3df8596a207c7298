// The bilateral filter on the CPU, a row of a strip at a time.
//
// Two pixels have the same weight in each other's means. So with a small window, the earlier one
// works it out and keeps it for the later one.
#include <algorithm>
#include <utility>
#include <vector>

#include "ops/convolve/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/convolve/cpu_bilateral.cpp"
#include <hwy/foreach_target.h>

#include "ops/convolve/cpu_rows.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using namespace number_rows;

using V = Lanes<float>;
constexpr Tag<float> kTag;
constexpr double kNanosecondsPerNeighbour = 0.2;
/// Past it, the kept weights would not stay in the cache.
constexpr int kLargestRadiusThatKeeps = 7;
/// It leaves room for those weights in the first cache.
constexpr std::size_t kRingBytes = 10 << 10;

struct Neighbour {
  int dx, dy;
  float cost;
  // For the first pixel of the row in hand.
  const float* samples = nullptr;
  const float* weights = nullptr;
};

/// Reads the channels of a vector of pixels, which lie `pitch` apart.
struct Channels {
  const float* first;
  std::size_t pitch;

  LANE_FN V operator()(int channel) const { return hn::LoadU(kTag, first + channel * pitch); }
};

/// It is 0 if either pixel is not finite.
template <int kChannels>
LANE_FN V weight_between(Channels own, Channels other, float space_cost, float value_cost) {
  V differences[kChannels];
  LANE_UNROLL
  for (int c = 0; c < kChannels; ++c) differences[c] = other(c) - own(c);
  const V cost = cost_of(differences, space_cost, value_cost);
  return hn::IfThenElseZero(cost <= splat<V>(kHighestCost), weight_for(cost));
}

template <int kChannels>
HWY_NOINLINE void find_weights(const float* own, const float* other, std::size_t pitch, int count,
                               float space_cost, float value_cost, float* weights) {
  for (std::ptrdiff_t x = 0; x < count; x += kLanes<float>) {
    hn::Store(
        weight_between<kChannels>({own + x, pitch}, {other + x, pitch}, space_cost, value_cost),
        kTag, weights + x);
  }
}

/// Where the weights come from, and whether a neighbour without one could still spoil a sum.
enum class Weights { found, kept, kept_and_finite };

template <Weights kWeights, int kChannels>
LANE_FN void add_neighbour(const Neighbour& neighbour, std::ptrdiff_t x, std::size_t pitch,
                           const V (&pixel)[kChannels], float value_cost,
                           BilateralSums<V, kChannels>& sums) {
  V differences[kChannels];
  LANE_UNROLL
  for (int c = 0; c < kChannels; ++c) {
    differences[c] = Channels{neighbour.samples + x, pitch}(c)-pixel[c];
  }
  if constexpr (kWeights == Weights::found) {
    sums.add_at_cost(cost_of(differences, neighbour.cost, value_cost), differences);
  } else {
    // Each use would otherwise load it again, across two lines.
    const V weight = pinned(hn::LoadU(kTag, neighbour.weights + x));
    if constexpr (kWeights == Weights::kept) {
      LANE_UNROLL
      for (V& each : differences) each = hn::IfThenElseZero(weight > hn::Zero(kTag), each);
    }
    sums.add(weight, differences);
  }
}

template <int kChannels, Weights kWeights>
HWY_NOINLINE void find_means(const std::vector<Neighbour>& neighbours, const float* own,
                             std::size_t pitch, int count, float value_cost, float* means) {
  constexpr int kVectors = kChannels == 1 ? 4 : 1;
  for (std::ptrdiff_t x = 0; x < count; x += kVectors * kLanes<float>) {
    V pixels[kVectors][kChannels];
    BilateralSums<V, kChannels> sums[kVectors];
    LANE_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      sums[v].start();
      LANE_UNROLL
      for (int c = 0; c < kChannels; ++c) {
        pixels[v][c] = Channels{own + x + v * kLanes<float>, pitch}(c);
      }
    }
    for (const Neighbour& neighbour : neighbours) {
      LANE_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        add_neighbour<kWeights>(neighbour, x + v * kLanes<float>, pitch, pixels[v], value_cost,
                                sums[v]);
      }
    }
    LANE_UNROLL
    for (int i = 0; i < kVectors * kChannels; ++i) {
      const auto [v, c] = std::pair{i / kChannels, i % kChannels};
      hn::Store(sums[v].mean(pixels[v][c], c), kTag, means + c * pitch + x + v * kLanes<float>);
    }
  }
}

/// One thread's work.
template <int kChannels>
class Smoother {
 public:
  explicit Smoother(const Bilateral& plan)
      : plan_(plan),
        strips_(plan.stencil, 1, kChannels, kRingBytes),
        means_(kChannels * strips_.pitch()),
        pixels_(kChannels > 1 ? kChannels * strips_.pitch() : 0) {
    for (int dy = -plan.radius(); dy <= plan.radius(); dy += plan.step) {
      plan.for_each_neighbour(dy,
                              [&](int dx, float cost) { neighbours_.push_back({dx, dy, cost}); });
    }
    if (plan.radius() > kLargestRadiusThatKeeps) return;
    for (std::size_t i = neighbours_.size() / 2; i < neighbours_.size(); ++i) {
      kept_.emplace_back((neighbours_[i].dy + 1) * strips_.pitch());
    }
  }

  void run(int top, int bottom) {
    const std::size_t pitch = strips_.pitch();
    auto* const find = kept_.empty() ? find_means<kChannels, Weights::found>
                       : is_float(plan_.stencil.type)
                           ? find_means<kChannels, Weights::kept>
                           : find_means<kChannels, Weights::kept_and_finite>;
    strips_.walk(top, bottom, [&](int y, int first, int count) {
      for (Neighbour& neighbour : neighbours_) neighbour.samples = at(neighbour.dx, neighbour.dy);
      const Lookahead next_row(plan_.stencil, plan_.target, y + 1, first, 1, kChannels);
      const int share = divide_up<int>(count, std::max<int>(kept_.size(), 1));
      for (std::size_t i = 0; i < kept_.size(); ++i) {
        next_row.fetch(i * share, share);
        weigh_pair(i, y - top, count);
      }
      find(neighbours_, at(0, 0), pitch, count, plan_.value_cost, means_.data());
      if (kChannels > 1) join_channels(means_.data(), pitch, count, kChannels, pixels_.data());
      store_row(plan_.target, y, first * kChannels, count * kChannels,
                kChannels > 1 ? pixels_.data() : means_.data());
    });
  }

 private:
  [[nodiscard]] const float* at(int dx, int dy) const {
    return strips_.row(plan_.radius() + dy) + (plan_.radius() + dx) * plan_.spacing();
  }

  /// Gives weights to a neighbour that comes after the pixel, and to the one opposite it. `row`
  /// counts the rows of the strip that are done.
  void weigh_pair(std::size_t pair, int row, int count) {
    Neighbour& later = neighbours_[kept_.size() + pair];
    Neighbour& earlier = neighbours_[kept_.size() - 1 - pair];
    // The weights start at whichever pixel the row's first needs farthest to the left.
    const int left = std::max(later.dx, 0);
    const int right = std::max(-later.dx, 0);
    const auto weights_above = [&](int rows) {
      return kept_[pair].data() + (row + later.dy - rows) % (later.dy + 1) * strips_.pitch();
    };
    for (int rows = row == 0 ? later.dy : 0; rows >= 0; --rows) {
      find_weights<kChannels>(at(-left, -rows), at(later.dx - left, later.dy - rows),
                              strips_.pitch(), count + (left + right) * plan_.spacing(), later.cost,
                              plan_.value_cost, weights_above(rows));
    }
    later.weights = weights_above(0) + left * plan_.spacing();
    earlier.weights = weights_above(later.dy) + right * plan_.spacing();
  }

  const Bilateral& plan_;
  Strips<float> strips_;
  Buffer<float> means_;
  Buffer<float> pixels_;
  std::vector<Neighbour> neighbours_;  ///< In raster order, so opposite ones mirror each other.
  std::vector<Buffer<float>> kept_;    ///< For each pair of those, a ring of rows of weights.
};

}  // namespace

void smooth_rows(const Bilateral& plan) {
  const double nanoseconds = kNanosecondsPerNeighbour * plan.stencil.area();
  parallel_rows(plan.stencil, nanoseconds, [&](int top, int bottom) {
    if (plan.joint_channels == 1) Smoother<1>(plan).run(top, bottom);
    if (plan.joint_channels == 2) Smoother<2>(plan).run(top, bottom);
    if (plan.joint_channels == 3) Smoother<3>(plan).run(top, bottom);
    if (plan.joint_channels == 4) Smoother<4>(plan).run(top, bottom);
  });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(smooth_rows);

void convolving::bilateral_on_cpu(const Bilateral& plan) {
  HWY_DYNAMIC_DISPATCH(smooth_rows)(plan);
}

}  // namespace pixact
#endif
