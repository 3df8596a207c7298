#include "pipeline/step.h"

#include <pixact/channels.h>
#include <pixact/copy.h>

#include <algorithm>
#include <array>

#include "core/check.h"

namespace pixact::pipeline {
namespace {

/// Recording stands on views of memory that does not exist, this far apart.
constexpr std::int64_t kPretendBytes = std::int64_t{1} << 52;

class StepRecorder final : public Recorder {
 public:
  explicit StepRecorder(Bound& bound) : bound_(bound) {}

  void take(const arrange::Plan& plan, arrange::Move move, const Values& fill) override {
    add(Move{plan, move, fill}).result.size = {plan.destination.width, plan.destination.height};
  }
  void take(const channels::Plan& plan) override { add(plan); }
  void take(const colour::Plan& plan, const colour::Matrix<true>& matrix) override {
    add(Mix{plan, matrix});
  }
  void take(const colour::Plan& plan, const colour::SpaceSteps& steps) override {
    add(Space{plan, steps});
  }
  void take(const pointwise::Plan& plan, const ConstView& other) override {
    add(Pointwise{plan, other});
  }
  void take(const resizing::Plan& plan) override {
    add(plan).result.size = {plan.destination.width, plan.destination.height};
  }
  void take(const warp::Plan& plan) override { add(plan); }
  void take_table(const ConstView& table) override { add(Lookup{table}); }
  void give_up() override { bound_.is_recorded = false; }

 private:
  template <class Work>
  Step& add(const Work& work) {
    return bound_.steps.emplace_back(work, bound_.result);
  }

  Bound& bound_;
};

bool suits_recording(const ConstView& view) {
  return !view.empty() && view.channels <= kMaxFusedChannels &&
         view.height < kPretendBytes / view.row_bytes();
}

/// Pinned memory belongs to neither back end, so no call prepares anything for one.
View pretend_image(const Shape& shape, int number) {
  View view = outline_of(shape);
  view.data = reinterpret_cast<void*>((number + 1) * kPretendBytes);  // NOLINT(*-int-to-ptr)
  view.memory = Memory::pinned;
  return view;
}

}  // namespace

void bind(const Stage& stage, PipelineInput& input, Bound& bound) {
  bound.stage = &stage;
  bound.result = stage.result_shape(input);
  check_shape("the result", bound.result.size, bound.result.type, bound.result.channels);
  const auto planes = std::span(input.planes).first(stage.planes);
  const View result = pretend_image(bound.result, stage.planes);
  if (!stage.may_fuse || !suits_recording(result) ||
      !std::ranges::all_of(planes, suits_recording)) {
    return;
  }
  for (int i = 0; i < stage.planes; ++i) planes[i] = pretend_image(planes[i].shape(), i);
  bound.is_recorded = true;
  StepRecorder recorder(bound);
  stage.run(input, result, {});
}

void store(const ConstView& image, const Target& target, Stream stream) {
  if (!target.is_planar()) return copy(image, target.view, {}, stream);
  if (image.channels <= channels::kMaxPlanes) {
    std::array<View, channels::kMaxPlanes> planes;
    for (int c = 0; c < image.channels; ++c) planes[c] = target.plane(c);
    return split_channels(image, std::span(planes).first(image.channels), stream);
  }
  for (int c = 0; c < image.channels; ++c) select_channels(image, target.plane(c), c, {}, stream);
}

}  // namespace pixact::pipeline
