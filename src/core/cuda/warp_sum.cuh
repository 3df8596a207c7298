// Running sums across a warp.
#pragma once

#include "core/cuda/launch.cuh"

namespace pixact::gpu {

/// The sum of this lane's value and those of the lanes before it. Every lane calls it.
template <class Number>
__device__ __forceinline__ Number sum_through_lane(Number value) {
#pragma unroll
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    const Number earlier = __shfl_up_sync(kAllLanes, value, distance);
    if (threadIdx.x % kWarpSize >= distance) value += earlier;
  }
  return value;
}

}  // namespace pixact::gpu
