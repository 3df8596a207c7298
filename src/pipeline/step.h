// A stage as it applies to one image, and the work that the back ends are given.
#pragma once

#include <pixact/pipeline.h>

#include <memory_resource>
#include <span>
#include <variant>
#include <vector>

#include "ops/arrange/plan.h"
#include "ops/channels/plan.h"
#include "ops/colour/plan.h"
#include "ops/pointwise/plan.h"
#include "ops/recorder.h"
#include "ops/resize/plan.h"
#include "ops/warp/plan.h"

namespace pixact::pipeline {

/// Pixels with more channels than this are not fused.
inline constexpr int kMaxFusedChannels = 4;

// What the engines hand to a Recorder. The addresses in their plans mean nothing.

struct Move {
  arrange::Plan plan;
  arrange::Move kind;
  Values fill;

  [[nodiscard]] bool fills() const { return plan.columns.border == Border::constant; }
  /// Where the first pixel of the result comes from, unless the kind is `nearest`.
  [[nodiscard]] Point origin() const {
    return {static_cast<int>(plan.columns.grid.start), static_cast<int>(plan.rows.grid.start)};
  }
};

struct Mix {
  colour::Plan plan;
  colour::Matrix<true> matrix;

  [[nodiscard]] bool decodes() const { return (plan.source.layout & colour::kInterleaved) == 0; }
};

struct Space {
  colour::Plan plan;
  colour::SpaceSteps steps;
};

struct Pointwise {
  pointwise::Plan plan;
  ConstView other;
};

struct Lookup {
  ConstView table;
};

struct Step {
  std::variant<Move, channels::Plan, Mix, Space, Pointwise, Lookup, resizing::Plan, warp::Plan>
      work;
  Shape result;

  template <class Work>
  [[nodiscard]] const Work* as() const {
    return std::get_if<Work>(&work);
  }
  [[nodiscard]] bool is_crop() const {
    return as<Move>() != nullptr && as<Move>()->kind == arrange::Move::crop;
  }
  [[nodiscard]] bool decodes() const { return as<Mix>() != nullptr && as<Mix>()->decodes(); }
  [[nodiscard]] bool samples() const {
    return as<resizing::Plan>() != nullptr || as<warp::Plan>() != nullptr;
  }
};

/// Whether the filter is linear and not widened, so that no size gives it more than two taps.
inline bool is_bilinear(const resizing::Plan& plan) {
  return plan.rows.filter == resizing::Filter::linear &&
         plan.rows.edge == resizing::Edge::replicate;
}

/// A stage whose input has a known shape.
struct Bound {
  const Stage* stage = nullptr;  ///< Null for the copy that puts a result into its layout.
  Shape result{};
  bool is_recorded = false;  ///< Whether the steps do all that the stage does.
  std::pmr::vector<Step> steps{};
};

/// Works out the result's shape. For a stage that may fuse, it also checks the arguments. The
/// input's planes are left without their addresses.
void bind(const Stage& stage, PipelineInput& input, Bound& bound);

inline double area_of(const Shape& shape) { return 1.0 * shape.size.width * shape.size.height; }

/// A view with a shape and no pixels.
inline View outline_of(const Shape& shape) {
  View view{nullptr, shape.size.width, shape.size.height, 0, shape.type, shape.channels};
  view.stride = view.row_bytes();
  return view;
}

/// Where an image goes. If it is planar, the view's address and stride are the first plane's.
struct Target {
  View view;
  std::int64_t plane_stride = 0;  ///< 0 if the channels are interleaved.

  [[nodiscard]] bool is_planar() const { return plane_stride != 0; }
  [[nodiscard]] View plane(int channel) const {
    View one = view;
    one.data = view.at(0, 0) + channel * plane_stride;
    one.channels = 1;
    return one;
  }
  [[nodiscard]] Target rows(int top, int count) const {
    return {view.region({0, top, view.width, count}), plane_stride};
  }
};

/// Copies an image to a target of its shape.
void store(const ConstView& image, const Target& target, Stream stream);

/// One pass over one image: recorded stages, between aligned images that do not overlap.
struct Task {
  std::span<const Bound* const> stages;
  PipelineInput input;
  Target target;
};

// The tasks of one call have the same stages, sample types and channel counts.
void run_on_cpu(std::span<const Task> tasks);
void run_on_gpu(std::span<const Task> tasks, Stream stream);

/// A rough cost of a task on one core.
inline double nanoseconds_of(const Task& task) {
  double pixels = 0;
  double read = area_of(task.input.planes[0].shape());
  for (const Bound* stage : task.stages) {
    const bool crops = !stage->steps.empty() && stage->steps.front().is_crop();
    if (!crops) pixels += read + area_of(stage->result);
    read = area_of(stage->result);
  }
  return 0.2 * pixels;
}

}  // namespace pixact::pipeline
