#include "pipeline/batch.h"

#include <algorithm>

#include "core/check.h"
#include "pipeline/arguments.h"
#include "pipeline/bilinear.h"

namespace pixact::pipeline {
namespace {

/// Bounds a kernel's arguments, and the time to compile it.
constexpr int kMaxSteps = 12;

/// A fused resize makes each pixel from its whole window, where the separate one takes two passes.
/// Past this many taps in all, that costs more than the launches and the traffic that it saves.
/// A batch saves more launches, and fills the GPU better.
constexpr double kMaxWindowTaps = 5e6;
constexpr double kMaxWindowTapsInBatch = 12e6;
constexpr int kSmallWindow = 4;

/// Warps stage tiles and colour spaces use tables, but only in kernels of their own. Past this many
/// pixels that gains more than a pass costs.
constexpr double kMaxCostlyPixels = 1 << 21;

bool suits_a_kernel(const Step& step, bool is_in_batch) {
  if (step.as<warp::Plan>() != nullptr || step.as<Space>() != nullptr) {
    return area_of(step.result) <= kMaxCostlyPixels;
  }
  const auto* resize = step.as<resizing::Plan>();
  if (resize == nullptr) return true;
  if (std::max(resize->columns.taps, resize->rows.taps) > kMaxTaps) return false;
  const int window = resize->columns.taps * resize->rows.taps;
  const double most = is_in_batch ? kMaxWindowTapsInBatch : kMaxWindowTaps;
  return window <= kSmallWindow || window * area_of(step.result) <= most;
}

/// What a pass holds so far.
class Pass {
 public:
  [[nodiscard]] bool admits(const Step& step, Fuser fuser) const {
    if (step.decodes() || steps_ >= kMaxSteps) return false;
    const auto* warp = step.as<warp::Plan>();
    if (fuser == Fuser::gpu) {
      // The steps before a filter run again for each of its taps.
      const bool is_wide = warp != nullptr && warp->taps > 2;
      return !step.samples() || (is_wide ? only_moves_ : !is_costly_);
    }
    // A strip of these may need any part of their source.
    const auto* move = step.as<Move>();
    const bool roams = warp != nullptr || (move != nullptr && !step.is_crop() && !move->fills());
    return !roams || only_crops_;
  }

  void add(const Step& step) {
    ++steps_;
    only_crops_ &= step.is_crop();
    only_moves_ &= step.as<Move>() != nullptr;
    is_costly_ |= step.samples() || step.as<Space>() != nullptr;
  }

 private:
  int steps_ = 0;
  bool only_crops_ = true;
  bool only_moves_ = true;
  bool is_costly_ = false;
};

/// A new pass starts at stage `cut`, if not before.
std::string marks_of(std::span<const Bound* const> chain, Fuser fuser, std::size_t cut,
                     bool is_in_batch) {
  const auto suits = [&](const Step& step) { return suits_a_kernel(step, is_in_batch); };
  std::string marks;
  Pass pass;
  for (const Bound* stage : chain) {
    if (fuser == Fuser::none || !stage->is_recorded ||
        (fuser == Fuser::gpu && !std::ranges::all_of(stage->steps, suits))) {
      marks += kAlone;
      continue;
    }
    const bool joins = !marks.empty() && marks.back() != kAlone && marks.size() != cut &&
                       (stage->steps.empty() || pass.admits(stage->steps.front(), fuser));
    if (!joins) pass = {};
    for (const Step& step : stage->steps) pass.add(step);
    marks += joins ? kJoins : kStarts;
  }
  return marks;
}

/// Whether one stage is sure to get the same mark for two images.
bool fuse_alike(const Bound* a, const Bound* b) {
  if (a == b) return true;
  if (!a->is_recorded || !b->is_recorded || a->steps.size() != 1 || b->steps.size() != 1)
    return false;
  const auto* resize = a->steps[0].as<resizing::Plan>();
  return a->steps[0].is_crop() || (resize != nullptr && is_bilinear(*resize));
}

bool have_same_shapes(const PipelineInput& a, const PipelineInput& b) {
  return std::ranges::equal(a.planes, b.planes, {}, &ConstView::shape, &ConstView::shape);
}

void check_planes(const PipelineInput& input, int count) {
  constexpr std::string_view kNames[]{"source", "plane 1", "plane 2"};
  for (int i = 0; i < std::ssize(input.planes); ++i) {
    const ConstView& plane = input.planes[i];
    check_shape(kNames[i], plane.size(), plane.type, plane.channels);
    const bool is_wanted = i < count && !input.planes[0].empty();
    require(is_wanted != plane.empty(), "{} is {}, but the pipeline reads {} plane(s)", kNames[i],
            is_wanted ? "missing" : "given", count);
  }
}

}  // namespace

bool is_same_image(const ConstView& a, const ConstView& b) {
  return a.data == b.data && a.stride == b.stride && a.shape() == b.shape() &&
         a.memory == b.memory && a.gpu == b.gpu;
}

bool share_planes(const PipelineInput& a, const PipelineInput& b) {
  return std::ranges::equal(a.planes, b.planes, is_same_image);
}

Batch::Batch(std::span<const Stage> stages, std::span<const PipelineInput> inputs, bool stores)
    : stages_(stages),
      inputs_(inputs),
      length_(stages.size() + (stores ? 1 : 0)),
      common_stages_(std::ranges::find_if(stages, &Stage::is_per_image) - stages.begin()),
      memory_(sizeof(Step) * (length_ + 1 + 2 * inputs.size())) {
  chains_.reserve(length_ * inputs.size());
  for (std::size_t image = 0; image < inputs.size(); ++image) bind_chain(image, stores);
}

Bound& Batch::add_bound() {
  return bound_.emplace_back(nullptr, Shape{}, false, std::pmr::vector<Step>(&memory_));
}

void Batch::bind_chain(std::size_t image, bool stores) {
  const auto of_last_image = [&] { return chains_[chains_.size() - length_]; };
  PipelineInput input = inputs_[image];
  bool is_like_last = image > 0 && have_same_shapes(input, inputs_[image - 1]);
  const Stage* current = nullptr;
  try {
    if (!is_like_last) check_planes(input, stages_.empty() ? 1 : stages_.front().planes);
    for (const Stage& stage : stages_) {
      current = &stage;
      if (is_like_last && !stage.is_per_image) {
        chains_.push_back(of_last_image());
      } else {
        Bound& bound = add_bound();
        bind(stage, input, bound);
        is_like_last = image > 0 && bound.result == of_last_image()->result;
        chains_.push_back(&bound);
      }
      input.planes[0] = outline_of(chains_.back()->result);
      std::fill_n(&input.planes[1], stage.planes - 1, ConstView{});
    }
  } catch (const Error&) {
    blame(image, current);
  }
  if (!stores) return;
  if (is_like_last) return chains_.push_back(of_last_image());
  const ConstView& result = input.planes[0];
  Bound& copy = add_bound();
  copy.result = result.shape();
  copy.is_recorded = !result.empty() && result.channels <= kMaxFusedChannels;
  chains_.push_back(&copy);
}

/// Whether to make the common stages' whole result once, rather than a part for each image.
bool Batch::is_worth_sharing(std::size_t begin, std::size_t end, Fuser fuser) const {
  if (end - begin < 2 || common_stages_ == 0 || common_stages_ == stages_.size()) return false;
  const auto common = chain(begin).first(common_stages_);
  for (const Bound* stage : common) {
    if (std::ranges::any_of(stage->steps, &Step::samples)) return true;
  }
  if (fuser != Fuser::cpu) return false;
  double parts = 0;
  for (std::size_t image = begin; image < end; ++image) {
    parts += area_of(chain(image)[common_stages_]->result);
  }
  if (parts <= area_of(common.back()->result)) return false;
  // The bilinear loop has its own way to share a frame.
  const bool ends_in_planes = chain(begin).back()->stage == nullptr;
  const auto bilinear = bilinear_start_of(chain(begin), inputs_[begin], ends_in_planes);
  return !bilinear || bilinear->cast == nullptr;
}

std::vector<std::string> Batch::marks(Fuser fuser) const {
  std::vector<std::string> all;
  all.reserve(size());
  while (all.size() < size()) {
    const std::size_t begin = all.size();
    std::size_t end = begin + 1;
    while (end < size() && share_planes(inputs_[begin], inputs_[end])) ++end;
    const std::size_t cut = is_worth_sharing(begin, end, fuser) ? common_stages_ : 0;
    all.push_back(marks_of(chain(begin), fuser, cut, size() > 1));
    for (std::size_t image = begin + 1; image < end; ++image) {
      const bool is_alike = std::ranges::equal(chain(image), chain(image - 1), fuse_alike);
      all.push_back(is_alike ? all.back() : marks_of(chain(image), fuser, cut, true));
    }
  }
  return all;
}

void Batch::blame(std::size_t image, const Stage* stage) const {
  std::string place = size() > 1 ? "input " + std::to_string(image) + ": " : "";
  if (stage != nullptr) {
    place += "stage " + std::to_string(stage - stages_.data()) + " (" + stage->name + "): ";
  }
  try {
    throw;
  } catch (const Error& error) {
    throw Error(error.code(), place + error.what());
  }
}

}  // namespace pixact::pipeline
