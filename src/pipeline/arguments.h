// What the steps of a fused kernel are given. The host writes these, and kernel.cuh reads them.
#pragma once

#include "ops/arrange/plan.h"
#include "ops/colour/plan.h"
#include "ops/pointwise/plan.h"
#include "ops/resize/axis.h"
#include "ops/warp/plan.h"

namespace pixact::pipeline {

/// A block makes a square tile, with a thread for each column of every kBlockRows-th row.
inline constexpr int kTileSide = 32;
inline constexpr int kBlockRows = 8;

/// Where no step moves pixels, a thread may take a run of them instead, which it loads and stores
/// as whole words. Rows must then be whole runs, and start at a multiple of kRunAlignment.
inline constexpr int kRunPixels = 4;
inline constexpr int kRunAlignment = 16;

/// The widest filter of a fused resize.
inline constexpr int kMaxTaps = 32;

/// Each argument starts at a multiple of this.
inline constexpr int kArgumentAlignment = 8;

// These are the same for all images of a launch.

/// One pixel, as it lies in memory.
struct FillArguments {
  alignas(kArgumentAlignment) std::byte samples[4 * sizeof(double)];
};

struct MixArguments {
  float rows[4][5];
  float alpha;
};

struct SpaceArguments {
  colour::SpaceSteps steps;
  float alpha;
};

template <class Work>
struct PointwiseArguments {
  pointwise::Numbers<Work> numbers;
  pointwise::Finish<Work> finish;
  ConstPlane other;
};

// Each image has its own of these.

/// A video frame. Pixel (x, y) has the chroma sample (x >> x_shift, y >> y_shift).
struct FrameArguments {
  const std::byte* data[3];
  std::int64_t strides[3];
  int x_shift;
  int y_shift;
};

/// Pixel p comes from origin + step * p.
struct ShiftArguments {
  Point origin;
  Point step;
};

struct PadArguments {
  Point origin;
  Size source;
};

struct NearestArguments {
  arrange::IndexMap columns;
  arrange::IndexMap rows;
};

struct ResizeArguments {
  resizing::Axis columns;
  resizing::Axis rows;
};

struct WarpArguments {
  double matrix[9];
  warp::Reach<double> reach_x;
  warp::Reach<double> reach_y;
  Point source_origin;
  Point destination_origin;
  Size source;
};

}  // namespace pixact::pipeline
