// What the GPU's fills and copies share.
#pragma once

#include <algorithm>
#include <bit>

#include "core/cuda/launch.cuh"
#include "core/cuda/tile.cuh"
#include "ops/copy/plan.h"

namespace pixact::gpu::copies {

using copying::Plan;

inline constexpr int kThreads = 256;
inline constexpr int kMaxPatternBytes = 64;

/// The value of a fill, followed by enough of itself for a chunk to start at any of its bytes.
struct Pattern {
  alignas(kChunkBytes) std::byte bytes[kMaxPatternBytes + kChunkBytes + 4];
  int period;
};

inline Pattern pattern_of(std::span<const std::byte> pixel) {
  Pattern pattern{{}, static_cast<int>(pixel.size())};
  for (std::size_t i = 0; !pixel.empty() && i < pixel.size() + kChunkBytes; ++i) {
    pattern.bytes[i] = i < pixel.size() ? pixel[i] : pattern.bytes[i - pixel.size()];
  }
  return pattern;
}

/// A thread for each of `columns` by `rows`, in blocks that are no wider than needed.
inline LaunchShape cover(std::int64_t columns, int rows) {
  const int width = std::bit_ceil<unsigned>(std::min<std::int64_t>(columns, kThreads / 2));
  return {grid_of(divide_up(columns, width), divide_up(rows, kThreads / width)),
          dim3(width, kThreads / width)};
}

/// For a plan with a mask or kept channels, or a value that is too long for a Pattern.
void launch_selected(const Plan& plan, std::span<const std::byte> pixel, Stream stream);

}  // namespace pixact::gpu::copies
