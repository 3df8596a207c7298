// Writes a pass as a kernel, and launches it. The source holds types, channel counts and the kinds
// of the steps. Sizes, boxes, matrices and constants are arguments.
#include "pipeline/gpu.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include "core/cuda/runtime_kernel.h"
#include "embedded/pipeline.h"
#include "pipeline/arguments.h"
#include "pipeline/batch.h"

namespace pixact::pipeline {
namespace {

/// Images travel as kernel arguments, which a graph can capture and which need no upload.
constexpr int kMaxArgumentBytes = (CUDART_VERSION >= 12010 ? 32'764 : 4'096) - 2 * sizeof(int);
constexpr int kMaxLaunchImages = 64;  // Every launch sends room for so many.

std::string text_of(SampleType type) {
  constexpr const char* kNames[]{"std::uint8_t",  "std::int8_t",  "std::uint16_t", "std::int16_t",
                                 "std::uint32_t", "std::int32_t", "std::uint64_t", "std::int64_t",
                                 "pixact::Half",  "float",        "double"};
  return kNames[static_cast<int>(type)];
}
std::string text_of(bool flag) { return flag ? "true" : "false"; }
std::string text_of(const char* text) { return text; }
std::string text_of(const std::string& text) { return text; }
template <class Number>
  requires std::is_integral_v<Number> || std::is_enum_v<Number>
std::string text_of(Number number) {
  return std::to_string(static_cast<int>(number));
}

/// "name<first, rest...>".
template <class First, class... Rest>
std::string instance(std::string name, const First& first, const Rest&... rest) {
  name.append("<").append(text_of(first));
  (name.append(", ").append(text_of(rest)), ...);
  return name + '>';
}

/// Arguments, one after another.
struct Parcel {
  /// Returns where it starts.
  template <class T>
  int add(const T& argument) {
    const int offset = std::exchange(size, size + round_up(int{sizeof(T)}, kArgumentAlignment));
    if (size > std::ssize(bytes)) bytes.resize(size + kSpareBytes);
    std::memcpy(&bytes[offset], &argument, sizeof(T));
    return offset;
  }

  static constexpr int kSpareBytes = 512;
  std::vector<std::byte> bytes;
  int size = 0;
};

/// The kernel is quickest at two taps. A tap that the filter misses has no weight.
resizing::Axis with_two_taps(resizing::Axis axis) {
  if (axis.taps == 1 && axis.size > 1) axis.taps = 2;
  return axis;
}

/// Adds the arguments that an image has to itself, and gives where those of each step start.
class ImageWriter {
 public:
  explicit ImageWriter(Parcel& parcel) : parcel_(parcel) {}

  int add_source(const Task& task) {
    const auto& planes = task.input.planes;
    const Mix* mix = decoder_of(task);
    if (mix == nullptr) return parcel_.add(plane_of(planes[0]));
    const colour::Side<const std::byte>& side = mix->plan.source;
    FrameArguments frame{{}, {}, side.layout == colour::kPlanar ? 0 : 1, side.planes[1].y_shift};
    for (int i = 0; i < side.plane_count; ++i) {
      frame.data[i] = planes[i].at(0, 0);
      frame.strides[i] = plane_of(planes[i]).stride;
    }
    return parcel_.add(frame);
  }

  int add(const Step& step) {
    if (const auto* move = step.as<Move>()) return add(*move);
    if (const auto* plan = step.as<resizing::Plan>()) {
      return parcel_.add(ResizeArguments{with_two_taps(plan->columns), with_two_taps(plan->rows)});
    }
    const auto* plan = step.as<warp::Plan>();
    if (plan == nullptr) return 0;
    WarpArguments map{{},
                      plan->reach_x,
                      plan->reach_y,
                      plan->source_origin,
                      plan->destination_origin,
                      {plan->source.width, plan->source.height}};
    std::ranges::copy(plan->matrix, map.matrix);
    return parcel_.add(map);
  }

  int add_target(const Task& task) { return parcel_.add(plane_of(task.target.view)); }

  void add_all(const Task& task) {
    add_source(task);
    for (const Bound* stage : task.stages) {
      for (const Step& step : stage->steps) add(step);
    }
    add_target(task);
  }

  static const Mix* decoder_of(const Task& task) {
    const auto& steps = task.stages.front()->steps;
    return !steps.empty() && steps.front().decodes() ? steps.front().as<Mix>() : nullptr;
  }

 private:
  int add(const Move& move) {
    const arrange::IndexMap& columns = move.plan.columns;
    const arrange::IndexMap& rows = move.plan.rows;
    switch (move.kind) {
      case arrange::Move::crop:
        return parcel_.add(move.origin());
      case arrange::Move::mirror:
        return parcel_.add(ShiftArguments{
            move.origin(),
            {static_cast<int>(columns.grid.step), static_cast<int>(rows.grid.step)}});
      case arrange::Move::pad:
        return parcel_.add(PadArguments{move.origin(), {columns.size, rows.size}});
      default:
        return parcel_.add(NearestArguments{columns, rows});
    }
  }

  Parcel& parcel_;
};

/// The channel that trades places with the third, which may be the third itself.
int swapped_channel(const colour::Plan& plan) {
  return !plan.source.swapped ? 2 : (plan.source.layout & colour::kRgb) != 0 ? 0 : 1;
}

/// Runs pay where a pass does little but load and store.
bool suits_runs(const Task& task) {
  constexpr int kMostSteps = 4;
  int steps = 0;
  for (const Bound* stage : task.stages) {
    for (const Step& step : stage->steps) {
      if (step.samples() || step.as<Move>() != nullptr || step.as<Space>() != nullptr) return false;
      ++steps;
    }
  }
  const auto bits_of = [](const ConstView& view) {
    return reinterpret_cast<std::intptr_t>(view.data) | plane_of(view).stride;
  };
  std::int64_t bits = bits_of(task.target.view) | task.target.plane_stride;
  for (const ConstView& plane : task.input.planes) bits |= plane.empty() ? 0 : bits_of(plane);
  return steps <= kMostSteps && task.target.view.width % kRunPixels == 0 &&
         bits % kRunAlignment == 0;
}

/// The kernel of a task and of those like it, and the arguments that they share.
class Program {
 public:
  Program(const Task& task, bool in_runs) {
    Parcel own;
    ImageWriter writer(own);
    own_ = writer.add_source(task);
    source_ = task.input.planes[0].shape();
    if (const Mix* mix = ImageWriter::decoder_of(task)) {
      const colour::Layout layout = mix->plan.source.layout;
      chain_ = instance("LoadFrame", source_.type,
                        layout == colour::kPlanarHalved ? colour::kPlanar : layout, in_runs, own_);
    } else {
      chain_ = instance("Load", source_.type, source_.channels, in_runs, own_);
    }
    for (const Bound* stage : task.stages) {
      for (const Step& step : stage->steps) {
        own_ = writer.add(step);
        result_ = step.result;
        chain_ = std::visit([&](const auto& work) { return type_of(work); }, step.work);
        source_ = result_;
      }
    }
    body_ = instance("make_images", "Chain", in_runs, task.target.is_planar(),
                     shared_.add(task.target.plane_stride), writer.add_target(task));
    own_bytes_ = own.size;
  }

  [[nodiscard]] const std::byte* shared_arguments() const { return shared_.bytes.data(); }
  [[nodiscard]] int own_bytes() const { return own_bytes_; }
  [[nodiscard]] int most_images() const {
    return std::min((kMaxArgumentBytes - shared_.size) / own_bytes_, kMaxLaunchImages);
  }

  /// `capacity` is the most images that a launch takes.
  [[nodiscard]] std::string source(int capacity) const {
    return "#include \"pipeline/kernel_pixels.cuh\"\n"
           "#include \"pipeline/kernel_places.cuh\"\n"
           "namespace pixact::gpu::chained {\n"
           "using Chain = " +
           chain_ +
           ";\n"
           "extern \"C\" __global__ void __launch_bounds__(kTileSide * kBlockRows, 1) "
           "run_pass(\n"
           "    const __grid_constant__ " +
           instance("Bytes", shared_.size) + " shared, const __grid_constant__ " +
           instance("Images", own_bytes_, capacity) +
           " images,\n"
           "    unsigned count, unsigned tile_rows) {\n  " +
           body_ + "(shared, images.each, count, tile_rows);\n}\n}\n";
  }

 private:
  // Each of these adds a step's shared arguments, and gives the chain that ends with it.

  std::string type_of(const Move& move) {
    const std::string maps[]{"Crop", "Mirror", instance("Pad", move.plan.columns.border),
                             "Nearest"};
    FillArguments fill{};
    write_samples(move.fill, 0, source_.channels, source_.type, fill.samples);
    return instance("Moved", chain_, maps[static_cast<int>(move.kind)],
                    move.fills() ? shared_.add(fill) : 0, own_);
  }

  std::string type_of(const channels::Plan& plan) {
    std::string routes = text_of(plan.routes[0]);
    for (int c = 1; c < result_.channels; ++c) routes += ", " + text_of(plan.routes[c]);
    return instance("Select", chain_, shared_.add(plan.value), routes);
  }

  std::string type_of(const Mix& mix) {
    MixArguments arguments{{}, mix.plan.alpha};
    std::memcpy(arguments.rows, mix.matrix.rows, sizeof arguments.rows);
    return instance("Mix", chain_, result_.type, result_.channels, swapped_channel(mix.plan),
                    mix.plan.replaces_alpha, mix.matrix.mixes_alpha, shared_.add(arguments));
  }

  std::string type_of(const Space& space) {
    return instance("Space", chain_, swapped_channel(space.plan), space.steps.space,
                    space.steps.to_rgb, shared_.add(SpaceArguments{space.steps, space.plan.alpha}));
  }

  std::string type_of(const Pointwise& step) {
    using enum SampleType;
    const pointwise::Plan& plan = step.plan;
    if (is_bitwise(plan.op)) {
      const bool is_signed = source_.type == i8 || source_.type == i16 || source_.type == i32;
      return is_signed ? computed_in<std::int32_t>(i32, step)
                       : computed_in<std::uint32_t>(u32, step);
    }
    bool is_double = false;
    visit_type(plan.source_type, [&]<class In>() {
      visit_type(plan.destination_type, [&]<class Out>() {
        pointwise::visit_real<In, Out>(plan.op,
                                       [&]<class Real>() { is_double = sizeof(Real) == 8; });
      });
    });
    return is_double ? computed_in<double>(f64, step) : computed_in<float>(f32, step);
  }

  template <class Work>
  std::string computed_in(SampleType work, const Pointwise& step) {
    const auto& [plan, other] = step;
    const PointwiseArguments<Work> arguments{pointwise::numbers_as<Work>(plan.numbers),
                                             pointwise::finish_as<Work>(plan.finish),
                                             plane_of(other)};
    return instance("Pointwise", chain_, result_.type, work, plan.op, plan.finish.rounding,
                    !other.empty(), shared_.add(arguments));
  }

  std::string type_of(const Lookup& lookup) {
    return instance("Lookup", chain_, result_.type, result_.channels, lookup.table.channels,
                    shared_.add(plane_of(lookup.table)));
  }

  std::string type_of(const resizing::Plan& plan) {
    return instance("Resize", chain_, is_bilinear(plan), own_);
  }

  std::string type_of(const warp::Plan& plan) {
    FillArguments fill{};
    std::ranges::copy(plan.fill, fill.samples);
    const int fill_offset = shared_.add(fill);
    int filter_offset = 0;
    visit_type(plan.type, [&]<class T>() {
      if (plan.taps == 4) filter_offset = shared_.add(warp::filter_for<RealFor<T>, 4>(plan.cubic));
      if (plan.taps == 6) filter_offset = shared_.add(warp::filter_for<RealFor<T>, 6>(plan.cubic));
    });
    return instance("Warp", chain_, plan.taps, plan.border, fill_offset, filter_offset, own_);
  }

  Parcel shared_;
  std::string chain_;
  std::string body_;
  int own_bytes_;
  // Of the step that is being written.
  Shape source_;
  Shape result_;
  int own_;
};

/// The first tasks, as many as one launch takes. Each gets the tiles of the largest, so an image
/// of a very different shape starts a new launch.
struct Launch {
  Launch(std::span<const Task> tasks, int capacity, int tile_width) {
    constexpr double kFewTiles = 1 << 14;
    double needed = 0;
    for (; count < std::min<std::int64_t>(capacity, std::ssize(tasks)); ++count) {
      const View& view = tasks[count].target.view;
      const Size own{divide_up(view.width, tile_width), divide_up(view.height, kTileSide)};
      const Size most{std::max(tiles.width, own.width), std::max(tiles.height, own.height)};
      needed += 1.0 * own.width * own.height;
      if ((count + 1.0) * most.width * most.height > 4 * needed + kFewTiles) break;
      tiles = most;
    }
  }

  int count = 0;
  Size tiles;
};

}  // namespace

std::span<const gpu::Header> kernel_headers() {
  static const auto kHeaders = [] {
    std::vector<gpu::Header> headers(std::begin(embedded::kPipeline),
                                     std::end(embedded::kPipeline));
    for (const char* name :
         {"algorithm", "array", "cmath", "concepts", "cstddef", "cstdint", "cuda_fp16.h",
          "functional", "initializer_list", "limits", "numbers", "optional", "span", "string",
          "string_view", "type_traits", "utility", "vector"}) {
      headers.push_back({name, "#include \"pipeline/kernel_std.cuh\"\n"});
    }
    return headers;
  }();
  return kHeaders;
}

std::vector<std::string> kernel_sources(const Pipeline& pipeline, const PipelineInput& input,
                                        bool planar) {
  const Batch batch(pipeline.stages(), {&input, 1}, planar);
  const std::string marks = batch.marks(Fuser::gpu).front();
  std::vector<std::string> sources;
  Task task{{}, input, {}};
  for (std::size_t begin = 0, end = 0; begin < marks.size(); begin = end) {
    end = end_of_pass(marks, begin);
    task.stages = batch.chain(0).subspan(begin, end - begin);
    task.target = {outline_of(task.stages.back()->result), planar && end == marks.size() ? 1 : 0};
    if (marks[begin] != kAlone) sources.push_back(Program(task, suits_runs(task)).source(1));
    task.input.planes = {task.target.view};
  }
  return sources;
}

void run_on_gpu(std::span<const Task> tasks, Stream stream) {
  const bool in_runs = std::ranges::all_of(tasks, suits_runs);
  const Program program(tasks.front(), in_runs);
  // A launch takes time for each byte of its arguments, so a single image has a kernel of its own.
  const int capacity = tasks.size() == 1 ? 1 : program.most_images();
  const gpu::RuntimeKernel kernel("run_pass", program.source(capacity), kernel_headers());
  Parcel images{std::vector<std::byte>(std::size_t{1} * capacity * program.own_bytes())};
  while (!tasks.empty()) {
    const Launch launch(tasks, capacity, kTileSide * (in_runs ? kRunPixels : 1));
    images.size = 0;
    for (const Task& task : tasks.first(launch.count)) ImageWriter(images).add_all(task);
    const std::array<const void*, 4> arguments{program.shared_arguments(), images.bytes.data(),
                                               &launch.count, &launch.tiles.height};
    kernel.launch({.columns = launch.tiles.width,
                   .rows = launch.tiles.height * launch.count,
                   .block_width = kTileSide,
                   .block_height = kBlockRows,
                   .awaits_previous_kernel = true},
                  arguments, stream);
    tasks = tasks.subspan(launch.count);
  }
}

}  // namespace pixact::pipeline
