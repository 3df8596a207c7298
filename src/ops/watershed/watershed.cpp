// The entry points of the watershed.
#include <pixact/distance.h>
#include <pixact/watershed.h>

#include <algorithm>

#include "core/call.h"
#include "core/check.h"
#include "ops/watershed/plan.h"

namespace pixact {
namespace {

void check_heights(const ConstView& source, int connectivity) {
  check_view("source", source);
  if (source.type == SampleType::f16 || sample_bytes(source.type) == 8) {
    fail(ErrorCode::unsupported, "source is {}; it must be f32, or integers of up to 32 bits",
         name_of(source.type));
  }
  require(source.channels == 1, "source has {} channels; it must have 1", source.channels);
  require(std::max(source.width, source.height) <= kMaxDistanceSide &&
              std::int64_t{source.width} * source.height <= flooding::kMarked,
          "source is {}x{}; the limits are 2^20 pixels a side and 2^31 in all", source.width,
          source.height);
  require(connectivity == 4 || connectivity == 8, "connectivity is {}; it must be 4 or 8",
          connectivity);
}

void check_integers(std::string_view name, const ConstView& view, Size size) {
  check_view(name, view);
  require(view.channels == 1 && !is_float(view.type),
          "{} has {} channel(s) of {}; it must have 1 of integers", name, view.channels,
          name_of(view.type));
  require(view.size() == size, "{} is {}x{}, but source is {}x{}", name, view.width, view.height,
          size.width, size.height);
}

/// An image of one channel for the length of a call.
class ScratchImage {
 public:
  ScratchImage(Size size, SampleType type, Memory memory, Stream stream)
      : scratch_(std::size_t{1} * size.width * size.height * sample_bytes(type), memory, stream),
        view_{scratch_.data(), size.width, size.height, size.width * sample_bytes(type), type, 1,
              memory} {}

  [[nodiscard]] View view() const { return view_; }

 private:
  Scratch scratch_;
  View view_;
};

}  // namespace

void watershed(ConstView source, ConstView markers, View labels, const WatershedOptions& options,
               Stream stream) {
  ConstView mask = options.mask;
  check_heights(source, options.connectivity);
  check_integers("markers", markers, source.size());
  check_integers("labels", labels, source.size());
  require(labels.type == markers.type, "labels is {}, but markers is {}", name_of(labels.type),
          name_of(markers.type));
  if (!mask.empty()) check_mask(mask, labels);
  if (source.empty()) return;

  Call call({{"source", &source}, {"markers", &markers}, {"mask", &mask}}, {{"labels", &labels}},
            stream);
  const auto flood = [&](Memory memory, const auto& run) {
    const ScratchImage distances(source.size(), SampleType::u16, memory, stream);
    distance_transform(markers, distances.view(), {DistanceFormat::whole, true}, stream);
    run(flooding::Plan{.heights = plane_of(source),
                       .type = source.type,
                       .mask = mask.empty() ? ConstPlane{} : plane_of(mask),
                       .distances = plane_of<const void>(distances.view()),
                       .markers = plane_of(markers),
                       .marker_bytes = sample_bytes(markers.type),
                       .labels = plane_of(labels),
                       .diagonals = options.connectivity == 8});
  };
  call.run([&] { flood(Memory::host, flooding::run_on_cpu); },
           [&](auto on) {
             flood(Memory::device, [&](const flooding::Plan& plan) { run_on_gpu(plan, on); });
           });
}

void level_basins(View image, View labels, const BasinStyle& style, Stream stream) {
  check_heights(image, style.connectivity);
  require(image.type == SampleType::u8 || image.type == SampleType::u16,
          "image is {}; it must be u8 or u16", name_of(image.type));
  check_enum("outline", style.outline, BasinStyle::Outline::only);
  if (!labels.empty()) {
    check_integers("labels", labels, image.size());
    require(labels.type == SampleType::u32, "labels is {}; it must be u32", name_of(labels.type));
  }
  if (image.empty()) return;

  Call call({}, {{"image", &image}, {"labels", &labels}}, stream);
  const auto level = [&](Memory memory, const auto& run, const auto& outline) {
    const ScratchImage scratch(image.size(), image.type, memory, stream);
    const ConstView floors = scratch.view();
    const ConstPlane heights = plane_of<const void>(image);
    const int bytes = sample_bytes(image.type);
    run(flooding::Plan{.heights = heights,
                       .type = image.type,
                       .mask = {},
                       .distances = {},
                       .markers = heights,
                       .marker_bytes = bytes,
                       .labels = plane_of(scratch.view()),
                       .segments = labels.empty() ? Plane{} : plane_of(labels),
                       .diagonals = style.connectivity == 8});
    outline(flooding::Outlining{plane_of(floors), plane_of(image), bytes, style.outline});
  };
  call.run([&] { level(Memory::host, flooding::run_on_cpu, flooding::outline_on_cpu); },
           [&](auto on) {
             level(
                 Memory::device, [&](const flooding::Plan& plan) { run_on_gpu(plan, on); },
                 [&](const flooding::Outlining& outlining) { outline_on_gpu(outlining, on); });
           });
}

}  // namespace pixact
