// The bilateral weights of 8-bit samples, in shared memory.
#pragma once

#include "ops/convolve/gpu_math.cuh"

namespace pixact::gpu::convolution_math {

/// It has a row for each neighbour with 0 <= dy <= dx, which stands for its mirror images.
struct WeightTable {
  static constexpr int kDifferences = 256;

  static PIXACT_HOST_DEVICE constexpr int size_for(int radius) {
    return radius * (radius + 3) / 2 * kDifferences;
  }

  static LANE_FN int row_for(int dx, int dy) {
    const int longer = max(abs(dx), abs(dy));
    return longer * (longer + 1) / 2 + min(abs(dx), abs(dy)) - 1;
  }

  /// The whole block calls it.
  template <int kThreads>
  LANE_FN void fill(const Bilateral& plan) const {
#pragma unroll 1
    for (int dx = 1; dx <= plan.radius(); ++dx) {
#pragma unroll 1
      for (int dy = 0; dy <= dx; ++dy) {
#pragma unroll
        for (int first = 0; first < kDifferences; first += kThreads) {
          const int difference = first + threadIdx.x;
          const float cost =
              cost_of({static_cast<float>(difference)}, plan.cost_at(dx, dy), plan.value_cost);
          weights[row_for(dx, dy) * kDifferences + difference] =
              cost <= kHighestCost ? weight_for(cost) : 0;
        }
      }
    }
  }

  /// The bits of a subnormal float are an integer, so one multiply-add makes the offset.
  [[nodiscard]] LANE_FN float weight(int row, float difference) const {
    const float offset = fused(fabsf(difference), float_from(sizeof(float)),
                               float_from(row * kDifferences * sizeof(float)));
    return *reinterpret_cast<const float*>(reinterpret_cast<const std::byte*>(weights) +
                                           bits_of(offset));
  }

  float* weights;
};

}  // namespace pixact::gpu::convolution_math
