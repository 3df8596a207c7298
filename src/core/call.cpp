#include "core/call.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "core/fail.h"

namespace pixact {
namespace {

std::int64_t lowest_address(const ConstView& view) {
  return reinterpret_cast<std::intptr_t>(view.at(0, view.stride < 0 ? view.height - 1 : 0));
}

std::int64_t pitch_of(const ConstView& view) {
  return view.height == 1 ? view.row_bytes() : std::abs(view.stride);
}

std::int64_t span_of(const ConstView& view) {
  return (view.height - 1) * pitch_of(view) + view.row_bytes();
}

bool is_aligned(const ConstView& view) {
  const auto bits = reinterpret_cast<std::intptr_t>(view.data) | pitch_of(view);
  return (bits & (sample_bytes(view.type) - 1)) == 0;
}

bool overlap(const ConstView& a, const ConstView& b) {
  if (a.empty() || b.empty()) return false;
  const std::int64_t distance = lowest_address(b) - lowest_address(a);
  if (distance >= span_of(a) || -distance >= span_of(b)) return false;
  const std::int64_t pitch = pitch_of(a);
  if (pitch != pitch_of(b)) return true;
  // Regions of one image may still lie side by side.
  const std::int64_t column = (distance % pitch + pitch) % pitch;
  return column < a.row_bytes() || column + b.row_bytes() > pitch;
}

}  // namespace

bool may_overlap(const ConstView& a, const ConstView& b) { return overlap(a, b); }

// Every call pays for this, and a small image for little else.
[[gnu::flatten]] Call::Call(std::initializer_list<Input> inputs,
                            std::initializer_list<Output> outputs, Stream stream)
    : stream_(stream) {
  choose_back_end(inputs, outputs);
  for (const Output& output : outputs) {
    for (const Output* other = outputs.begin(); other != &output; ++other) {
      require(!overlap(*output.view, *other->view), "{} overlaps {}", output.name, other->name);
    }
  }
  for (const Input& input : inputs) {
    if (input.view->empty()) continue;
    const bool overwritten = std::ranges::any_of(
        outputs, [&](const Output& output) { return overlap(*input.view, *output.view); });
    if (overwritten || !is_aligned(*input.view)) {
      *input.view = packed_copy(*input.view, input.unused_channels);
    }
  }
  for (const Output& output : outputs) {
    if (output.view->empty() || is_aligned(*output.view)) continue;
    // The copy starts from the old samples, since an operation may leave some untouched.
    stand_ins_.emplace_back(packed_copy(*output.view), *output.view);
    *output.view = stand_ins_.back().first;
  }
}

void Call::choose_back_end(std::initializer_list<Input> inputs,
                           std::initializer_list<Output> outputs) {
  std::string_view on_host;
  std::string_view on_device;
  int gpu = kCurrentGpu;
  const auto note = [&](std::string_view name, const ConstView& view) {
    if (view.empty()) return;
    if (view.memory == Memory::host) on_host = name;
    if (view.memory != Memory::device) return;
    if (view.gpu != kCurrentGpu) {
      require(gpu == kCurrentGpu || gpu == view.gpu, "{} is on GPU {}, but {} is on GPU {}", name,
              view.gpu, on_device, gpu);
      gpu = view.gpu;
    }
    on_device = name;
  };
  for (const Input& input : inputs) note(input.name, *input.view);
  for (const Output& output : outputs) note(output.name, *output.view);
  if (on_device.empty()) return;
  require(on_host.empty(), "{} is in host memory, but {} is on a GPU; copy one of them", on_host,
          on_device);
  gpu_.emplace(gpu);
}

[[gnu::noinline]] View Call::packed_copy(const ConstView& view, ChannelSet unused_channels) {
  const Memory memory = gpu_ ? Memory::device : Memory::host;
  void* data = scratch_.emplace_back(view.row_bytes() * view.height, memory, stream_).data();
  const View copy{data,      view.width,    view.height, view.row_bytes(),
                  view.type, view.channels, memory};
  int used = view.channels;
  while (used > 1 && used <= 32 && (unused_channels >> (used - 1) & 1) != 0) --used;
  if (used == view.channels) {
    copy_rows(view, copy);
    return copy;
  }
  // A view that picks a channel starts inside a pixel, so its last channels may overhang the
  // buffer.
  const auto copy_columns = [&](int x, int width, int channels) {
    ConstView from = view.region({x, 0, width, view.height});
    View to = copy.region({x, 0, width, view.height});
    from.channels = to.channels = channels;
    if (width > 0) copy_rows(from, to);
  };
  copy_columns(0, view.width - 1, view.channels);
  copy_columns(view.width - 1, 1, used);
  return copy;
}

void Call::copy_rows(const ConstView& source, const View& destination) const {
  if (gpu_) return gpu::transfer(source, destination, stream_);
  for (int y = 0; y < source.height; ++y) {
    std::memcpy(destination.at(0, y), source.at(0, y), source.row_bytes());
  }
}

}  // namespace pixact
