// The entry points of pipelines: they check the images, and choose the back end.
#include <pixact/compiler.h>
#include <pixact/copy.h>
#include <pixact/pipeline.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "core/check.h"
#include "core/scratch.h"
#include "pipeline/batch.h"

namespace pixact {
namespace {

using pipeline::Batch;
using pipeline::Fuser;
using pipeline::Target;

constexpr std::int64_t kAddressSpace = std::int64_t{1} << 57;

/// The bytes that an array reaches, built up from its axes.
struct Extent {
  std::int64_t begin;
  std::int64_t end;

  Extent(const void* data, std::int64_t bytes)
      : begin(reinterpret_cast<std::intptr_t>(data)), end(begin + bytes) {}
  explicit Extent(const ConstView& view) : Extent(view.data, view.row_bytes()) {
    repeat(view.height, view.stride);
  }

  void repeat(int count, std::int64_t stride) {
    if (count > 1) (stride < 0 ? begin : end) += (count - 1) * stride;
  }
  [[nodiscard]] bool meets(const ConstView& view) const {
    if (view.empty()) return false;
    const Extent other(view);
    return other.begin < end && begin < other.end;
  }
};

bool is_aligned(const ConstView& view, std::int64_t other_strides = 0) {
  const auto bits =
      reinterpret_cast<std::intptr_t>(view.data) | plane_of(view).stride | other_strides;
  return view.empty() || (bits & (sample_bytes(view.type) - 1)) == 0;
}

/// A tensor that has been checked.
struct Results {
  std::vector<Target> targets;
  Extent extent;
  bool is_aligned;
};

Results results_of(Tensor tensor) {
  const auto [size, type, channels] = tensor.shape;
  check_shape("the result", size, type, channels);
  const int planes = tensor.planar ? channels : 1;
  View first{tensor.data, size.width, 1, 0, type, channels / planes, tensor.memory, tensor.gpu};
  first.height = std::min(size.height, 1);
  check_view("the result", first);

  struct Axis {
    const char* name;
    int count;
    std::int64_t* stride;
  };
  std::array<Axis, 3> axes{{{"row_stride", size.height, &tensor.row_stride},
                            {"plane_stride", planes, &tensor.plane_stride},
                            {"image_stride", tensor.count, &tensor.image_stride}}};
  std::int64_t packed = first.row_bytes();
  for (const auto& [name, count, stride] : axes) {
    if (*stride == 0 || count < 2) *stride = packed;
    const std::int64_t limit = kAddressSpace / std::max(count, 1);
    require(*stride >= -limit && *stride <= limit, "{} is {} bytes, which leads past any memory",
            name, *stride);
    packed = std::abs(*stride) * count;
  }
  Extent extent(tensor.data, first.row_bytes());
  std::ranges::sort(axes, {}, [](const Axis& axis) { return std::abs(*axis.stride); });
  for (const auto& [name, count, stride] : axes) {
    require(count < 2 || first.empty() || std::abs(*stride) >= extent.end - extent.begin,
            "{} is {} bytes, so parts of the result overlap", name, *stride);
    extent.repeat(count, *stride);
  }

  Target target{first, planes > 1 && !first.empty() ? tensor.plane_stride : 0};
  target.view.height = size.height;
  target.view.stride = tensor.row_stride;
  target.view.channels = channels;
  Results results{std::vector(tensor.count, target), extent,
                  is_aligned(target.view, tensor.plane_stride | tensor.image_stride)};
  for (int i = 1; i < tensor.count && !first.empty(); ++i) {
    results.targets[i].view.data = first.at(0, 0) + i * tensor.image_stride;
  }
  return results;
}

/// Where a run's images are.
class Whereabouts {
 public:
  void note(std::string_view name, const ConstView& view) {
    if (view.empty()) return;
    if (view.memory == Memory::host) on_host_ = name;
    if (view.memory == Memory::device) on_device_ = name;
    require(on_host_.empty() || on_device_.empty(),
            "{} is in host memory, but {} is on a GPU; copy one of them", on_host_, on_device_);
    if (view.memory != Memory::device || view.gpu == kCurrentGpu) return;
    require(gpu_ == kCurrentGpu || gpu_ == view.gpu, "{} is on GPU {}, but other images are on {}",
            name, view.gpu, gpu_);
    gpu_ = view.gpu;
  }

  [[nodiscard]] bool on_gpu() const { return !on_device_.empty(); }
  [[nodiscard]] int gpu() const { return gpu_; }
  [[nodiscard]] Fuser fuser() const {
    if (!on_gpu()) return Fuser::cpu;
    static const bool kHasCompiler = !kernel_compiler().empty();
    return kHasCompiler ? Fuser::gpu : Fuser::none;
  }

 private:
  std::string_view on_host_;
  std::string_view on_device_;
  int gpu_ = kCurrentGpu;
};

bool overwrites(const Results& results, const ConstView& image) {
  if (!results.extent.meets(image)) return false;
  return std::ranges::any_of(results.targets, [&](const Target& target) {
    return target.is_planar() || may_overlap(target.view, image);
  });
}

/// Whether it is misaligned, or the results may overwrite it.
bool is_awkward(const ConstView& plane, const Extent& results) {
  return !is_aligned(plane) || results.meets(plane);
}

/// Points them at packed copies.
std::vector<Scratch> replace_awkward_planes(std::span<PipelineInput> inputs, const Extent& results,
                                            Memory memory, Stream stream) {
  std::vector<Scratch> copies;
  for (std::size_t index = 0; index < PipelineInput{}.planes.size(); ++index) {
    ConstView original;
    View packed;
    for (PipelineInput& input : inputs) {
      ConstView& plane = input.planes[index];
      if (!is_awkward(plane, results)) continue;
      if (!pipeline::is_same_image(plane, original)) {
        original = plane;
        packed = pipeline::outline_of(plane.shape());
        packed.data = copies.emplace_back(packed.stride * packed.height, memory, stream).data();
        packed.memory = memory;
        copy(original, packed, {}, stream);
      }
      plane = packed;
    }
  }
  return copies;
}

void check_result(const Shape& made, const Shape& wanted) {
  require(
      made == wanted,
      "the pipeline makes {}x{} with {} channel(s) of {}, but the result is {}x{} with {} of {}",
      made.size.width, made.size.height, made.channels, name_of(made.type), wanted.size.width,
      wanted.size.height, wanted.channels, name_of(wanted.type));
}

}  // namespace

Pipeline::Pipeline(std::initializer_list<Stage> stages) {
  for (const Stage& stage : stages) append(stage);
}

Pipeline& Pipeline::append(Stage stage) {
  require(stage.result_shape && stage.run, "the stage {} lacks a function", stage.name);
  require(stage.planes >= 1 && stage.planes <= std::ssize(PipelineInput{}.planes),
          "the stage {} reads {} planes; it must read 1 to 3", stage.name, stage.planes);
  require(stage.planes == 1 || stages_.empty(), "{} reads {} planes, so it must be the first stage",
          stage.name, stage.planes);
  std::erase_if(stage.images, [](const ConstView& image) {  // An option that is left out.
    return image.data == nullptr && image.size() == Size{};
  });
  for (const ConstView& image : stage.images) check_view("a stage's image", image);
  stages_.push_back(std::move(stage));
  return *this;
}

Shape Pipeline::result_shape(const PipelineInput& input) const {
  return Batch(stages_, {&input, 1}, true).chain(0).back()->result;
}

void Pipeline::run(std::span<const PipelineInput> inputs, const Tensor& tensor,
                   Stream stream) const {
  require(std::cmp_equal(inputs.size(), tensor.count),
          "there are {} input(s), but the result has {} image(s)", inputs.size(), tensor.count);
  if (inputs.empty()) return;
  const Results results = results_of(tensor);
  const Batch batch(stages_, inputs, stages_.empty() || results.targets.front().is_planar());
  Whereabouts place;
  place.note("the result", results.targets.front().view);
  bool has_awkward_planes = false;
  for (std::size_t image = 0; image < inputs.size(); ++image) {
    try {
      if (image == 0 || !pipeline::share_planes(inputs[image], inputs[image - 1])) {
        for (const ConstView& plane : inputs[image].planes) {
          check_view("source", plane);
          place.note("source", plane);
          has_awkward_planes |= is_awkward(plane, results.extent);
        }
      }
      check_result(batch.chain(image).back()->result, tensor.shape);
    } catch (const Error&) {
      batch.blame(image, nullptr);
    }
  }
  bool may_fuse = results.is_aligned;
  for (const Stage& stage : stages_) {
    for (const ConstView& image : stage.images) {
      require(!overwrites(results, image), "the result overlaps an image of the stage {}",
              stage.name);
      if (!stage.may_fuse) continue;  // Its own call deals with the rest.
      place.note("a stage's image", image);
      may_fuse &= is_aligned(image);
    }
  }
  if (results.targets.front().view.empty()) return;

  std::optional<gpu::Scope> scope;
  if (place.on_gpu()) scope.emplace(place.gpu());
  const Memory memory = place.on_gpu() ? Memory::device : Memory::host;
  const Fuser fuser = may_fuse ? place.fuser() : Fuser::none;
  if (!has_awkward_planes) return run_passes(batch, inputs, results.targets, fuser, memory, stream);
  std::vector<PipelineInput> usable(inputs.begin(), inputs.end());
  const auto copies = replace_awkward_planes(usable, results.extent, memory, stream);
  run_passes(batch, usable, results.targets, fuser, memory, stream);
}

void Pipeline::run(const PipelineInput& input, View result, Stream stream) const {
  check_view("the result", result);
  run({&input, 1},
      Tensor{result.data, 1, result.shape(), false, result.memory, result.gpu, result.stride},
      stream);
}

void Pipeline::run(ConstView source, View result, Stream stream) const {
  run(PipelineInput{{source}}, result, stream);
}

std::string Pipeline::passes(const PipelineInput& input) const {
  Whereabouts place;
  place.note("source", input.planes[0]);
  const std::string marks = Batch(stages_, {&input, 1}, false).marks(place.fuser()).front();
  std::string text;
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    if (i > 0) text += marks[i] == pipeline::kJoins ? " + " : " | ";
    text += stages_[i].name;
  }
  return text;
}

}  // namespace pixact
