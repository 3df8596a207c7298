// The entry points of fill and copy.
#include <pixact/copy.h>

#include <vector>

#include "core/call.h"
#include "core/check.h"
#include "core/rows.h"
#include "core/sample.h"
#include "ops/copy/plan.h"

namespace pixact {
namespace {

bool has_mask(const Selection& selection) {
  return selection.mask.data != nullptr || selection.mask.size() != Size{};
}

void check_selection(const Selection& selection, const View& destination) {
  if (has_mask(selection)) check_mask(selection.mask, destination);
  check_channel_set("keep_channels", selection.keep_channels, destination);
}

void run(ConstView source, std::span<const std::byte> pixel, View destination,
         const Selection& selection, Stream stream) {
  if (destination.empty()) return;
  ConstView mask = selection.mask;
  Call call({{"source", &source, selection.keep_channels}, {"mask", &mask}},
            {{"destination", &destination}}, stream);
  const auto plan = [&] {
    return copying::Plan{plane_of(destination), plane_of(source),     plane_of(mask),
                         destination.type,      destination.channels, selection.keep_channels};
  };
  call.run(
      [&] {
        join_rows(source, mask, destination);  // The GPU's threads for a selection need rows.
        copying::run_on_cpu(plan(), pixel);
      },
      [&](auto on) { run_on_gpu(plan(), pixel, on); });
}

/// Whether a copy goes from one memory to another, which is a job for CUDA's copy engines.
bool crosses_memories(const ConstView& a, const ConstView& b) {
  if (a.memory == Memory::device && b.memory == Memory::device) {
    return a.gpu != b.gpu && a.gpu != kCurrentGpu && b.gpu != kCurrentGpu;
  }
  return a.memory == Memory::device || b.memory == Memory::device;
}

}  // namespace

void fill(View destination, const Values& value, const Selection& selection, Stream stream) {
  check_view("destination", destination);
  check_values("value", value, destination);
  check_selection(selection, destination);
  std::vector<std::byte> pixel(destination.pixel_bytes());
  write_samples(value, 0, destination.channels, destination.type, pixel.data());
  run({}, pixel, destination, selection, stream);
}

void copy(ConstView source, View destination, const Selection& selection, Stream stream) {
  check_view("source", source);
  check_view("destination", destination);
  check_same_size("source", source, destination);
  check_same_pixels("source", source, destination);
  check_selection(selection, destination);
  if (destination.empty()) return;
  if (!crosses_memories(source, destination) || has_mask(selection) ||
      selection.keep_channels != 0) {
    return run(source, {}, destination, selection, stream);
  }
  const int index = destination.memory == Memory::device ? destination.gpu : source.gpu;
  const gpu::Scope scope(index);
  gpu::transfer(source, destination, stream);
  if (source.memory == Memory::host || destination.memory == Memory::host) {
    synchronize(stream, index);
  }
}

Image clone(ConstView source, Memory memory, int gpu, Stream stream) {
  check_view("source", source);
  Image image(source.size(), source.type, source.channels, memory, gpu);
  copy(source, image, {}, stream);
  return image;
}

}  // namespace pixact
