// Decides where the CPU's bilinear loop applies, and shares a frame between its crops.
#include "pipeline/bilinear.h"

#include <algorithm>
#include <vector>

#include "core/scratch.h"
#include "core/threads.h"

namespace pixact::pipeline {
namespace {

using enum SampleType;

constexpr int kNarrowestResult = 16;   // It fills the widest vector.
constexpr int kNarrowestInput = 32;    // Its chroma fills the widest piece.
constexpr int kWidestInput = 1 << 28;  // Offsets in a row fit an int.

constexpr std::int64_t kBandBytes = 256 << 10;
constexpr std::int64_t kFewestBandRows = 16;
constexpr double kTapsWorthAPixel = 1.5;  // Decoding a whole frame pays from here on.
constexpr double kNanosecondsPerPixel = 1;
constexpr double kNanosecondsToPrepare = 5'000;

bool has_planes(const Mix& decoder) {
  using namespace colour;
  return (decoder.plan.source.layout & (kPlanar | kPlanarHalved | kSemiPlanar)) != 0;
}

bool suits_the_loop(const BilinearChain& chain, const ConstView& input) {
  const resizing::Plan& plan = *chain.resize;
  return is_bilinear(plan) && has_planes(*chain.decoder) && plan.type == u8 && plan.channels == 3 &&
         plan.destination.width >= kNarrowestResult && input.type == u8 &&
         input.width >= kNarrowestInput && input.width <= kWidestInput;
}

const pointwise::Plan* as_cast_to_floats(const Step& step) {
  const auto* work = step.as<Pointwise>();
  const bool suits = work != nullptr && work->plan.op == pointwise::Op::cast &&
                     (step.result.type == f32 || step.result.type == f16);
  return suits ? &work->plan : nullptr;
}

/// The taps that the loop would decode.
double taps_of(const resizing::Plan& plan) {
  return 1.0 * plan.destination.width * plan.columns.taps *
         std::min<double>(plan.source.height, 1.0 * plan.destination.height * plan.rows.taps);
}

struct Crop {
  BilinearChain chain;
  Target target;
  std::unique_ptr<BilinearLoop> loop{};
};

/// Decodes rows of a frame from an even one on, into planes that take turns row by row.
Planes decode_rows(const Mix& decoder, const Planes& frame, int top, int rows, std::byte* to) {
  colour::Plan plan = decoder.plan;
  plan.height = rows;
  for (int i = 0; i < plan.source.plane_count; ++i) {
    colour::Rows<const std::byte>& plane = plan.source.planes[i];
    plane.data = frame[i].row(top >> plane.y_shift);
    plane.stride = frame[i].stride;
  }
  plan.destination = {{}, 3, colour::kPlanar, u8, false};
  const std::int64_t stride = std::int64_t{3} * plan.width;
  Planes planes;
  for (int c = 0; c < 3; ++c, to += plan.width) {
    plan.destination.planes[c] = {to, stride, plan.width, 2, 0};
    planes[c] = {to - top * stride, stride, plan.width, top + rows};
  }
  colour::run_on_cpu(plan, decoder.matrix);
  return planes;
}

/// Makes the rows of the results that start in a band of the frame. `memory` has room for one row
/// more, which their second taps may read.
void run_band(std::span<const Crop> crops, const Mix& decoder, int top, int rows,
              std::byte* memory) {
  struct Part {
    const Crop& crop;
    int top;
    int rows;
  };
  std::vector<Part> parts;
  double pixels = 0;
  for (const Crop& crop : crops) {
    const int first = crop.loop->rows_above(top);
    const int count = crop.loop->rows_above(top + rows) - first;
    if (count > 0) parts.emplace_back(crop, first, count);
    pixels += 1.0 * count * crop.target.view.width;
  }
  if (parts.empty()) return;
  const Planes& frame = crops.front().chain.frame;
  const Planes band =
      decode_rows(decoder, frame, top, std::min(rows + 1, frame[0].height - top), memory);
  const double nanoseconds = kNanosecondsPerPixel * pixels / static_cast<double>(parts.size());
  parallel_for(std::ssize(parts), nanoseconds, [&](int begin, int end) {
    for (const Part& part : std::span(parts).subspan(begin, end - begin)) {
      part.crop.loop->make(band, part.top, part.crop.target.rows(part.top, part.rows));
    }
  });
}

void run_bands(std::span<const Crop> crops, const Mix& decoder) {
  const ConstPlane& luma = crops.front().chain.frame[0];
  const std::int64_t row_bytes = std::int64_t{3} * luma.width;
  const int rows = static_cast<int>(std::max(kBandBytes / row_bytes, kFewestBandRows) & ~1);
  const double nanoseconds = kNanosecondsPerPixel * rows * luma.width;
  parallel_for(divide_up(luma.height, rows), nanoseconds, [&](int begin, int end) {
    const Scratch memory(std::min(rows + 1, luma.height) * row_bytes, Memory::host, {});
    for (int band = begin; band < end; ++band) {
      run_band(crops, decoder, band * rows, rows, static_cast<std::byte*>(memory.data()));
    }
  });
}

}  // namespace

std::optional<BilinearChain> bilinear_start_of(std::span<const Bound* const> stages,
                                               const PipelineInput& input, bool ends_in_planes) {
  std::vector<const Step*> steps;
  for (const Bound* stage : stages) {
    if (!stage->is_recorded) return {};
    for (const Step& step : stage->steps) steps.push_back(&step);
  }
  if (steps.empty() || !steps[0]->decodes()) return {};
  BilinearChain chain{.frame = planes_of(input), .decoder = steps[0]->as<Mix>(), .step = 1};
  std::size_t& next = chain.step;
  for (; next < steps.size() && steps[next]->is_crop(); ++next) {
    const auto [x, y] = steps[next]->as<Move>()->origin();
    chain.origin = {chain.origin.x + x, chain.origin.y + y};
  }
  if (next < steps.size()) chain.resize = steps[next]->as<resizing::Plan>();
  if (ends_in_planes && next + 2 == steps.size()) chain.cast = as_cast_to_floats(*steps.back());
  if (chain.resize == nullptr || !suits_the_loop(chain, input.planes[0])) return {};
  // Without the cast, its only gain is the pixels that it does not decode.
  const ConstPlane& source = chain.resize->source;
  if (chain.cast == nullptr && taps_of(*chain.resize) > 1.0 * source.width * source.height)
    return {};
  return chain;
}

bool run_crops_of_frame(std::span<const Task> tasks) {
  if (tasks.size() < 2) return false;
  std::vector<Crop> crops;
  double taps = 0;
  for (const Task& task : tasks) {
    const auto chain = bilinear_start_of(task.stages, task.input, task.target.is_planar());
    if (!chain || chain->cast == nullptr) return false;
    taps += taps_of(*chain->resize);
    crops.emplace_back(*chain, task.target);
  }
  const Mix& decoder = *crops.front().chain.decoder;
  if (taps < kTapsWorthAPixel * area_of(tasks.front().input.planes[0].shape())) return false;

  parallel_for(std::ssize(crops), kNanosecondsToPrepare, [&](int begin, int end) {
    for (Crop& crop : std::span(crops).subspan(begin, end - begin)) {
      crop.chain.decoder = nullptr;
      crop.loop = prepare_bilinear(crop.chain);
    }
  });
  if (!crops.front().loop) return false;
  run_bands(crops, decoder);
  return true;
}

}  // namespace pixact::pipeline
