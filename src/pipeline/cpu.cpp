// A pass on the CPU. Each strip of the result pulls the parts that it needs through the steps, in
// buffers that stay in the cache. The steps run on the operations' own engines.
#include <pixact/copy.h>

#include <algorithm>
#include <optional>

#include "core/scratch.h"
#include "core/threads.h"
#include "ops/pointwise/planes.h"
#include "ops/resize/rows.h"
#include "pipeline/batch.h"
#include "pipeline/bilinear.h"

namespace pixact::pipeline {
namespace {

/// What a strip's buffers should take together.
constexpr double kStripBytes = 192 << 10;

/// Bounds the weights that tasks of one input hold at once.
constexpr std::size_t kMostInGroup = 256;

/// A step, and what all of its strips share.
struct Link {
  const Step* step;
  const Stage* stage;
  Shape source;
  resizing::RowMaker resize_rows{};
  std::unique_ptr<BilinearLoop>
      bilinear{};  ///< In its place. It also does the work of the links before.
};

bool treats_channels_apart(const Link& link) {
  const auto* pointwise = link.step->as<Pointwise>();
  return pointwise != nullptr && pointwise->other.empty() && !has_alpha(pointwise->plan.op);
}

struct Chain {
  explicit Chain(const Task& given) : task(given) {
    Shape source = task.input.planes[0].shape();
    for (const Bound* stage : task.stages) {
      for (const Step& step : stage->steps) {
        links.emplace_back(&step, stage->stage, std::exchange(source, step.result));
      }
    }
    if (const auto start = bilinear_start_of(task.stages, task.input, task.target.is_planar())) {
      (start->cast != nullptr ? all_links : links[start->step].bilinear) = prepare_bilinear(*start);
    }
    for (Link& link : links) {
      const auto* plan = link.step->as<resizing::Plan>();
      if (plan != nullptr && !link.bilinear && !all_links) {
        link.resize_rows = prepare_on_cpu(*plan);
      }
    }
    interleaved_links = links.size();
    while (task.target.is_planar() && interleaved_links > 0 &&
           treats_channels_apart(links[interleaved_links - 1]) &&
           sample_bytes(links[interleaved_links - 1].source.type) <=
               sample_bytes(task.target.view.type)) {
      --interleaved_links;
    }
  }

  [[nodiscard]] int strip_rows() const {
    double bytes = 1;
    double rows = 1;  // Of a link's result, for each row of the target.
    int granule = 2;
    for (auto link = links.rbegin(); link != links.rend(); ++link) {
      if (link->step->is_crop()) continue;
      bytes += rows * static_cast<double>(outline_of(link->step->result).row_bytes());
      if (const auto* plan = link->step->as<resizing::Plan>()) rows *= plan->rows.shrink();
      if (link->step->samples()) granule = resizing::kBandRows;
      if (link->bilinear) break;
    }
    return std::max(static_cast<int>(kStripBytes / bytes) / granule, 1) * granule;
  }

  const Task& task;
  std::vector<Link> links;
  /// The rest run on each plane of the target, which spares splitting their wider samples.
  std::size_t interleaved_links;
  std::unique_ptr<BilinearLoop> all_links;  ///< Set if that loop makes the target by itself.
};

void run_pointwise(pointwise::Plan plan, const ConstView& source, const ConstView& other,
                   const View& result) {
  plan.a = plane_of(source);
  if (!other.empty()) plan.b = plane_of(other);
  plan.destination = plane_of(result);
  plan.destination.width *= result.channels;
  pointwise::run_on_cpu(plan);
}

pointwise::Plan for_channel(pointwise::Plan plan, int channel) {
  plan.period = 1;
  for (auto& each : plan.numbers.constants) std::ranges::fill(each, double{each[channel]});
  return plan;
}

/// Makes the strips of one thread.
class Worker {
 public:
  explicit Worker(const Chain& chain) : chain_(chain), buffers_(chain.links.size() + 1) {}

  void make_strip(int top, int rows) {
    const Target target = chain_.task.target.rows(top, rows);
    const Rect strip{0, top, target.view.width, rows};
    if (!target.is_planar()) return make_into(chain_.links.size(), strip, target.view);
    const ConstView pixels = make(chain_.interleaved_links, strip);
    if (chain_.interleaved_links == chain_.links.size()) return store(pixels, target, {});
    if (chain_.interleaved_links + 1 == chain_.links.size() &&
        cast_to_planes(chain_.links.back().step->as<Pointwise>()->plan, pixels,
                       plane_of(target.view), target.plane_stride)) {
      return;
    }

    const View room =
        buffer(chain_.links.size(), {{pixels.width, rows * pixels.channels}, pixels.type, 1});
    Target planes{room, rows * room.stride};
    planes.view.height = rows;
    planes.view.channels = pixels.channels;
    store(pixels, planes, {});
    for (int c = 0; c < pixels.channels; ++c) finish_plane(planes.plane(c), c, target.plane(c));
  }

 private:
  struct Buffer {
    std::optional<Scratch> memory;
    std::int64_t bytes = 0;
  };

  View buffer(std::size_t index, const Shape& shape) {
    View view = outline_of(shape);
    Buffer& own = buffers_[index];
    if (const std::int64_t bytes = view.stride * view.height; bytes > own.bytes) {
      own.memory.emplace(bytes, Memory::host, Stream{});
      own.bytes = bytes;
    }
    view.data = own.memory ? own.memory->data() : nullptr;
    return view;
  }

  void finish_plane(ConstView samples, int channel, const View& plane) {
    for (std::size_t index = chain_.interleaved_links; index < chain_.links.size(); ++index) {
      const Step& step = *chain_.links[index].step;
      const View result = index + 1 == chain_.links.size()
                              ? plane
                              : buffer(index, {plane.size(), step.result.type, 1});
      run_pointwise(for_channel(step.as<Pointwise>()->plan, channel), samples, {}, result);
      samples = result;
    }
  }

  void make_into(std::size_t links, const Rect& part, const View& place) {
    const ConstView made = make(links, part, &place);
    if (made.data != place.data) copy(made, place);
  }

  /// A part of the result of the first so many links. It may be made in `place`, if there is one.
  ConstView make(std::size_t links, const Rect& part, const View* place = nullptr) {
    if (links == 0) return chain_.task.input.planes[0].region(part);
    const std::size_t index = links - 1;
    const Step& step = *chain_.links[index].step;
    if (step.is_crop()) {
      const auto [x, y] = step.as<Move>()->origin();
      return make(index, {part.x + x, part.y + y, part.width, part.height}, place);
    }
    const Rect made = part_made_for(step, part);
    const View result =
        place != nullptr && made == part
            ? *place
            : buffer(index, {{made.width, made.height}, step.result.type, step.result.channels});
    std::visit([&](const auto& work) { run(work, index, made, result); }, step.work);
    return result.region({part.x - made.x, part.y - made.y, part.width, part.height});
  }

  /// A resize makes whole rows, and a decoder starts where a chroma sample does.
  static Rect part_made_for(const Step& step, const Rect& part) {
    if (step.as<resizing::Plan>() != nullptr) {
      return {0, part.y, step.result.size.width, part.height};
    }
    if (!step.decodes()) return part;
    return {part.x & ~1, part.y & ~1, part.width + (part.x & 1), part.height + (part.y & 1)};
  }

  /// For the links that only crops come before, so that this costs nothing.
  ConstView whole_source(std::size_t index) {
    const auto [width, height] = chain_.links[index].source.size;
    return make(index, {0, 0, width, height});
  }

  // Each of these makes a part of link `index`'s result.

  /// Where a pixel lies does not matter to the rest, so their stages can run on any part.
  template <class Work>
  void run(const Work& /*work*/, std::size_t index, const Rect& part, const View& result) {
    const Link& link = chain_.links[index];
    link.stage->run(link.step->decodes() ? frame_part(link.step->as<Mix>()->plan, part)
                                         : PipelineInput{{make(index, part)}},
                    result, {});
  }

  [[nodiscard]] PipelineInput frame_part(const colour::Plan& plan, const Rect& part) const {
    PipelineInput frame = chain_.task.input;
    for (int i = 0; i < plan.source.plane_count; ++i) {
      const bool is_halved =
          (plan.source.layout & colour::kHalved) != 0 && (i > 0 || plan.source.plane_count == 1);
      const int across = is_halved ? 2 : 1;
      const int down = 1 << plan.source.planes[i].y_shift;
      frame.planes[i] =
          frame.planes[i].region({part.x / across, part.y / down, divide_up(part.width, across),
                                  divide_up(part.height, down)});
    }
    return frame;
  }

  void run(const Pointwise& work, std::size_t index, const Rect& part, const View& result) {
    const ConstView other = work.other.empty() ? work.other : work.other.region(part);
    run_pointwise(work.plan, make(index, part), other, result);
  }

  void run(const resizing::Plan& plan, std::size_t index, const Rect& part, const View& result) {
    if (const auto& loop = chain_.links[index].bilinear)
      return loop->make(planes_of(chain_.task.input), part.y, {result});
    const int first = first_tap(plan.rows, part.y);
    const int end = first_tap(plan.rows, part.y + part.height - 1) + plan.rows.taps;
    const ConstView source = make(index, {0, first, plan.source.width, end - first});
    chain_.links[index].resize_rows(plane_of(source), first, plane_of(result), part.y);
  }

  void run(warp::Plan plan, std::size_t index, const Rect& part, const View& result) {
    plan.source = plane_of(whole_source(index));
    plan.destination = plane_of(result);
    plan.destination_origin.x += part.x;
    plan.destination_origin.y += part.y;
    warp::run_on_cpu(plan);
  }

  void run(const Move& move, std::size_t index, const Rect& part, const View& result) {
    if (move.fills()) return pad_part(move, index, part, result);
    arrange::Plan plan = move.plan;
    plan.source = plane_of(whole_source(index));
    plan.destination = plane_of(result);
    plan.columns.grid.start += part.x * plan.columns.grid.step;
    plan.rows.grid.start += part.y * plan.rows.grid.step;
    arrange::run_on_cpu(plan);
  }

  void pad_part(const Move& move, std::size_t index, const Rect& part, const View& result) {
    const Size source = chain_.links[index].source.size;
    const Point first{move.origin().x + part.x, move.origin().y + part.y};
    const int left = std::clamp(-first.x, 0, part.width);
    const int top = std::clamp(-first.y, 0, part.height);
    const int right = std::clamp(source.width - first.x, left, part.width);
    const int bottom = std::clamp(source.height - first.y, top, part.height);
    const Rect inner{left, top, right - left, bottom - top};
    if (inner.width > 0 && inner.height > 0) {
      make_into(index, {first.x + left, first.y + top, inner.width, inner.height},
                result.region(inner));
    }
    for (const Rect& margin : {Rect{0, 0, part.width, top}, Rect{0, top, left, inner.height},
                               Rect{right, top, part.width - right, inner.height},
                               Rect{0, bottom, part.width, part.height - bottom}}) {
      if (margin.width > 0 && margin.height > 0) fill(result.region(margin), move.fill);
    }
  }

  const Chain& chain_;
  std::vector<Buffer> buffers_;  // For each link, and then for the planes.
};

void run_task(const Task& task) {
  const Chain chain(task);
  const int height = task.target.view.height;
  const int rows = chain.all_links ? resizing::kBandRows : chain.strip_rows();
  const int strips = divide_up(height, rows);
  parallel_for(strips, nanoseconds_of(task) / strips, [&](int begin, int end) {
    if (chain.all_links) {
      const int top = begin * rows;
      return chain.all_links->make(planes_of(task.input), top,
                                   task.target.rows(top, std::min(end * rows, height) - top));
    }
    Worker worker(chain);
    for (int strip = begin; strip < end; ++strip) {
      worker.make_strip(strip * rows, std::min(rows, height - strip * rows));
    }
  });
}

void run_tasks_of_one_input(std::span<const Task> tasks) {
  if (run_crops_of_frame(tasks)) return;
  parallel_for(std::ssize(tasks), nanoseconds_of(tasks.front()), [&](int begin, int end) {
    std::for_each(tasks.begin() + begin, tasks.begin() + end, run_task);
  });
}

}  // namespace

void run_on_cpu(std::span<const Task> tasks) {
  std::vector<std::span<const Task>> groups;
  for (; !tasks.empty(); tasks = tasks.subspan(groups.back().size())) {
    const auto has_other_input = [&](const Task& task) {
      return !share_planes(task.input, tasks.front().input);
    };
    const auto most = tasks.first(std::min(tasks.size(), kMostInGroup));
    groups.emplace_back(most.begin(), std::ranges::find_if(most, has_other_input));
  }
  const double nanoseconds = nanoseconds_of(groups[0][0]) * static_cast<double>(groups[0].size());
  parallel_for(std::ssize(groups), nanoseconds, [&](int begin, int end) {
    std::for_each(groups.begin() + begin, groups.begin() + end, run_tasks_of_one_input);
  });
}

}  // namespace pixact::pipeline
