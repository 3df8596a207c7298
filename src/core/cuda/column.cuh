// A thread's way down a column of an image.
#pragma once

#include <cstdint>

#include "core/cuda/settled.cuh"

namespace pixact::gpu {

/// The rows that a thread serves. Small units need more, to share its set-up.
template <class Unit>
inline constexpr int kColumnRows = sizeof(Unit) < 4 ? 16 : 8;

/// Calls `function.template operator()<kRows>(top)` on bands that cover the rows from `top` on: one
/// of kMost, or lower ones where fewer are left. So nothing within a band needs a test.
template <int kMost, class Function>
__device__ __forceinline__ void for_each_band(int top, int height, const Function& function) {
  if (top + kMost <= height) return function.template operator()<kMost>(top);
  constexpr int kFew = 4;
#pragma unroll 1
  for (; top + kFew <= height; top += kFew) function.template operator()<kFew>(top);
#pragma unroll 1
  for (; top < height; ++top) function.template operator()<1>(top);
}

/// Calls `body(r, address)` for each of kRows rows.
template <int kRows, class Byte, class Body>
__device__ __forceinline__ void walk_column(Byte* first, std::int64_t stride, const Body& body) {
#pragma unroll
  for (int r = 0; r < kRows; ++r, first += stride) body(r, first = settled(first));
}

}  // namespace pixact::gpu
