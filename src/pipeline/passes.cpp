// Runs a batch pass by pass, on groups of images whose stages are shared out alike.
#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "core/fail.h"
#include "core/scratch.h"
#include "core/threads.h"
#include "pipeline/batch.h"

namespace pixact::pipeline {
namespace {

// The most that a group's results between passes take, beyond those of its first image.
constexpr std::size_t kHostGroupBytes = 16 << 20;
constexpr std::size_t kDeviceGroupBytes = 64 << 20;

constexpr std::size_t kImageAlignment = 256;

std::size_t bytes_of(const Shape& shape) {
  const double bytes = 1.0 * static_cast<double>(outline_of(shape).row_bytes()) * shape.size.height;
  if (bytes >= 0x1p57) fail(ErrorCode::out_of_memory, "a stage's result is larger than any memory");
  return round_up(outline_of(shape).row_bytes() * static_cast<std::size_t>(shape.size.height),
                  kImageAlignment);
}

/// The part of its source that a pass gives, if it only crops.
std::optional<ConstView> crop_of(const Task& task) {
  ConstView part = task.input.planes[0];
  for (const Bound* stage : task.stages) {
    if (!stage->is_recorded || stage->steps.size() != 1 || !stage->steps[0].is_crop()) return {};
    const auto [x, y] = stage->steps[0].as<Move>()->origin();
    part = part.region({x, y, stage->result.size.width, stage->result.size.height});
  }
  return part;
}

struct Runner {
  const Batch& batch;
  std::span<const PipelineInput> inputs;
  std::span<const Target> targets;
  Memory memory;
  Stream stream;

  /// Runs images that have the same marks, a memory's worth at a time.
  void run_alike(std::span<const std::size_t> images, const std::string& marks) const {
    const std::size_t limit = memory == Memory::device ? kDeviceGroupBytes : kHostGroupBytes;
    while (!images.empty()) {
      std::size_t count = 1;
      for (std::size_t bytes = 0; count < images.size(); ++count) {
        bytes += own_bytes(images[count], images[count - 1], marks);
        if (bytes > limit) break;
      }
      run_group(images.first(count), marks);
      images = images.subspan(count);
    }
  }

 private:
  /// Whether the result of the first `stages` stages is that of the image before.
  [[nodiscard]] bool repeats(std::size_t image, std::size_t before, std::size_t stages) const {
    return stages <= batch.common_stages() && share_planes(inputs[image], inputs[before]);
  }

  [[nodiscard]] std::size_t own_bytes(std::size_t image, std::size_t before,
                                      const std::string& marks) const {
    std::size_t most = 0;
    for (std::size_t end = 1; end < marks.size(); ++end) {
      if (marks[end] == kJoins || repeats(image, before, end)) continue;
      most = std::max(most, bytes_of(batch.chain(image)[end - 1]->result));
    }
    return most;
  }

  void run_group(std::span<const std::size_t> images, const std::string& marks) const {
    std::vector<Task> tasks;
    tasks.reserve(images.size());
    for (const std::size_t image : images) tasks.emplace_back(batch.chain(image), inputs[image]);
    std::optional<Scratch> held;  // The tasks' inputs, after the first pass.
    for (std::size_t begin = 0, end = 0; begin < marks.size(); begin = end) {
      end = end_of_pass(marks, begin);
      for (std::size_t i = 0; i < images.size(); ++i) {
        tasks[i].stages = batch.chain(images[i]).subspan(begin, end - begin);
        tasks[i].target = targets[images[i]];
      }
      if (end == marks.size()) return run_pass(tasks, images, marks[begin]);
      if (std::ranges::all_of(tasks, [](const Task& task) { return crop_of(task).has_value(); })) {
        for (Task& task : tasks) task.input.planes = {crop_of(task).value_or(ConstView{})};
      } else {
        held.emplace(run_into_scratch(tasks, images, marks[begin], end));
      }
    }
  }

  /// Runs a pass that ends before stage `end`, and makes its results the tasks' inputs.
  [[nodiscard]] Scratch run_into_scratch(std::span<Task> tasks, std::span<const std::size_t> images,
                                         char mark, std::size_t end) const {
    std::vector<Task> distinct;
    std::vector<std::size_t> their_images;
    std::vector<std::size_t> maker(tasks.size());
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      if (i == 0 || !repeats(images[i], images[i - 1], end)) {
        distinct.push_back(tasks[i]);
        their_images.push_back(images[i]);
        bytes += bytes_of(tasks[i].stages.back()->result);
      }
      maker[i] = distinct.size() - 1;
    }
    Scratch scratch(std::max(bytes, kImageAlignment), memory, stream);
    auto* free = static_cast<std::byte*>(scratch.data());
    for (Task& task : distinct) {
      task.target = {outline_of(task.stages.back()->result)};
      task.target.view.data = free;
      task.target.view.memory = memory;
      free += bytes_of(task.target.view.shape());
    }
    run_pass(distinct, their_images, mark);
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      tasks[i].input.planes = {distinct[maker[i]].target.view};
    }
    return scratch;
  }

  void run_pass(std::span<const Task> tasks, std::span<const std::size_t> images, char mark) const {
    const auto call_each = [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) call(tasks[i], images[i]);
    };
    // A lone stage has better code of its own, unless that takes a launch for each image.
    const bool is_lone = tasks.front().stages.size() == 1;
    if (memory != Memory::device) {
      if (!is_lone) return run_on_cpu(tasks);
      parallel_for(std::ssize(tasks), nanoseconds_of(tasks.front()), call_each);
    } else if (mark == kAlone || (is_lone && tasks.size() == 1)) {
      call_each(0, tasks.size());
    } else if constexpr (kHasCuda) {
      run_on_gpu(tasks, stream);
    }
  }

  void call(const Task& task, std::size_t image) const {
    const Stage* stage = task.stages.front()->stage;
    try {
      if (stage == nullptr) return store(task.input.planes[0], task.target, stream);
      stage->run(task.input, task.target.view, stream);
    } catch (const Error&) {
      batch.blame(image, stage);
    }
  }
};

}  // namespace

void run_passes(const Batch& batch, std::span<const PipelineInput> inputs,
                std::span<const Target> targets, Fuser fuser, Memory memory, Stream stream) {
  const std::vector<std::string> marks = batch.marks(fuser);
  using Kind = std::tuple<SampleType, int, std::string_view>;
  std::map<Kind, std::vector<std::size_t>> kinds;
  auto last = kinds.end();  // An image is mostly of the kind of the one before.
  for (std::size_t image = 0; image < batch.size(); ++image) {
    const ConstView& source = inputs[image].planes[0];
    const Kind kind{source.type, source.channels, marks[image]};
    if (image == 0 || kind != last->first) last = kinds.try_emplace(kind).first;
    last->second.push_back(image);
  }
  const Runner runner{batch, inputs, targets, memory, stream};
  for (const auto& [kind, images] : kinds) runner.run_alike(images, marks[images.front()]);
}

}  // namespace pixact::pipeline
