// The sliding sums that the GPU's ways to correlate share.
#pragma once

#include "core/lanes/cuda.cuh"

namespace pixact::gpu {

/// Adds a line of weights to kRun windows that start one step apart, on each of kLines lines.
/// `load_next(values)` reads the lines' next step. Finite samples need not skip weights of 0.
template <int kRun, int kLines, bool kSkipsZeros = true, class Real, class Load>
__device__ __forceinline__ void add_taps(const Real* weights, int taps, Real (&sums)[kRun * kLines],
                                         const Load& load_next) {
  Real ring[kRun][kLines];
#pragma unroll
  for (int i = 0; i + 1 < kRun; ++i) load_next(ring[i]);
  for (int first = 0;; first += kRun) {
#pragma unroll
    for (int tap = 0; tap < kRun; ++tap) {
      load_next(ring[(tap + kRun - 1) % kRun]);
      const Real weight = weights[first + tap];
      if (!kSkipsZeros || weight != 0) {
#pragma unroll
        for (int i = 0; i < kRun * kLines; ++i) {
          sums[i] = fused(weight, ring[(tap + i / kLines) % kRun][i % kLines], sums[i]);
        }
      }
      if (first + tap + 1 == taps) return;
    }
  }
}

}  // namespace pixact::gpu
