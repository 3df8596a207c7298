// The entry points of mirror, transpose, quarter_turn, crop and pad.
#include <pixact/arrange.h>
#include <pixact/copy.h>

#include <algorithm>
#include <cstdlib>

#include "core/call.h"
#include "core/check.h"
#include "core/rows.h"
#include "core/sample.h"
#include "ops/arrange/plan.h"
#include "ops/recorder.h"

namespace pixact {
namespace {

using arrange::Grid;
using arrange::Plan;
using Kind = Plan::Kind;

void check_move(const ConstView& source, const View& destination, ChannelSet keep_channels) {
  check_view("source", source);
  check_view("destination", destination);
  check_same_pixels("source", source, destination);
  check_channel_set("keep_channels", keep_channels, destination);
}

void check_result_size(const View& destination, Size size) {
  require(destination.size() == size, "destination is {}x{}, but the result is {}x{}",
          destination.width, destination.height, size.width, size.height);
}

template <class ViewType>
ViewType upside_down(ViewType view) {
  if (view.height > 1 && !view.empty()) {
    view.data = view.at(0, view.height - 1);
    view.stride = -view.stride;
  }
  return view;
}

Grid backwards(int size) { return {.step = -1, .start = size - 1.0}; }

Plan plan_of(Kind kind, const ConstView& source, const View& destination, const Grid& columns,
             const Grid& rows, ChannelSet keep_channels, Border border = Border::replicate) {
  const Size size = turned_size(source.size(), kind == Kind::transpose ? 1 : 0);
  return {kind,
          plane_of(destination),
          plane_of(source),
          sample_bytes(source.type),
          source.pixel_bytes(),
          keep_channels,
          {columns, size.width, border},
          {rows, size.height, border},
          {}};
}

/// Hands a gather to the thread's Recorder, if it has one.
bool is_recorded(arrange::Move move, const ConstView& source, const View& destination,
                 const Grid& columns, const Grid& rows, Border border = Border::replicate,
                 const Values& fill = {}) {
  Recorder* recorder = Recorder::current();
  if (recorder == nullptr) return false;
  recorder->take(plan_of(Kind::gather, source, destination, columns, rows, 0, border), move, fill);
  return true;
}

void run(Call& call, const Plan& plan) {
  call.run([&] { run_on_cpu(plan); }, [&](auto on) { run_on_gpu(plan, on); });
}

/// The pixels of one row, or of one column with no gaps, in the order of their addresses. It has
/// more than one row if the image is anything else.
template <class ViewType>
ViewType as_row(ViewType line) {
  if (line.width > 1) return line;
  if (line.stride < 0) line = upside_down(line);
  join_rows(line);
  return line;
}

/// Moves a row or a column to another, if both can be seen as rows, and says whether it did.
bool moved_as_row(const ConstView& source, const View& destination, ChannelSet keep_channels,
                  Stream stream) {
  const ConstView from = as_row(source);
  const View to = as_row(destination);
  if (from.height > 1 || to.height > 1) return false;
  if ((from.data == source.data) == (to.data == destination.data)) {
    copy(from, to, {.keep_channels = keep_channels}, stream);
  } else {
    mirror(from, to, Flip::left_right, {keep_channels}, stream);
  }
  return true;
}

void transpose_checked(ConstView source, View destination, ChannelSet keep_channels,
                       Stream stream) {
  if (destination.empty()) return;
  if (source.memory == destination.memory &&
      moved_as_row(source, destination, keep_channels, stream))
    return;
  Call call({{"source", &source}}, {{"destination", &destination}}, stream);
  run(call, plan_of(Kind::transpose, source, destination, {}, {}, keep_channels));
}

/// Exchanges the two halves of the image, each mirrored.
void mirror_in_place(View image, Flip flip, ChannelSet keep_channels, Stream stream) {
  const bool sideways = flip == Flip::left_right;
  const Size half =
      sideways ? Size{image.width / 2, image.height} : Size{image.width, image.height / 2};
  if (flip == Flip::both && image.height % 2 == 1) {
    mirror_in_place(image.region({0, half.height, half.width, 1}), Flip::left_right, keep_channels,
                    stream);
  }
  if (half.width == 0 || half.height == 0) return;
  Call call({}, {{"destination", &image}}, stream);
  const View first = image.region({0, 0, half.width, half.height});
  const View second =
      image.region({image.width - half.width, image.height - half.height, half.width, half.height});
  run(call,
      plan_of(Kind::swap, second, first, flip == Flip::top_bottom ? Grid{} : backwards(half.width),
              sideways ? Grid{} : backwards(half.height), keep_channels));
}

/// Pads with a copy and four fills.
void copy_and_fill(const ConstView& source, const View& destination, const PadOptions& options,
                   Stream stream) {
  const auto [width, height] = destination.size();
  const int left = std::clamp(options.left, 0, width);
  const int top = std::clamp(options.top, 0, height);
  const int right = std::clamp(width - options.right, left, width);
  const int bottom = std::clamp(height - options.bottom, top, height);
  const Size inner{right - left, bottom - top};
  const Selection selection{.keep_channels = options.keep_channels};
  if (inner.width > 0 && inner.height > 0) {
    copy(source.region({left - options.left, top - options.top, inner.width, inner.height}),
         destination.region({left, top, inner.width, inner.height}), selection, stream);
  }
  if (options.border == Border::keep) return;
  for (const Rect& margin :
       {Rect{0, 0, width, top}, Rect{0, top, left, inner.height},
        Rect{right, top, width - right, inner.height}, Rect{0, bottom, width, height - bottom}}) {
    fill(destination.region(margin), options.fill, selection, stream);
  }
}

}  // namespace

void arrange::gather(ConstView source, View destination, const Grid& columns, const Grid& rows,
                     ChannelSet keep_channels, Stream stream) {
  if (is_recorded(Move::nearest, source, destination, columns, rows)) return;
  Call call({{"source", &source}}, {{"destination", &destination}}, stream);
  run(call, plan_of(Kind::gather, source, destination, columns, rows, keep_channels));
}

void mirror(ConstView source, View destination, Flip flip, const MoveOptions& options,
            Stream stream) {
  check_move(source, destination, options.keep_channels);
  check_result_size(destination, source.size());
  check_enum("flip", flip, Flip::both);
  if (destination.empty()) return;
  const Grid columns = flip == Flip::top_bottom ? Grid{} : backwards(source.width);
  const Grid rows = flip == Flip::left_right ? Grid{} : backwards(source.height);
  if (is_recorded(arrange::Move::mirror, source, destination, columns, rows)) return;
  if (source.width == 1 && source.height > 1 && source.memory == destination.memory &&
      moved_as_row(flip == Flip::left_right ? source : upside_down(source), destination,
                   options.keep_channels, stream)) {
    return;
  }
  if (source.data == destination.data && source.stride == destination.stride) {
    return mirror_in_place(destination, flip, options.keep_channels, stream);
  }
  if (flip != Flip::left_right) source = upside_down(source);
  if (flip == Flip::top_bottom && source.memory == destination.memory) {
    return copy(source, destination, {.keep_channels = options.keep_channels}, stream);
  }
  arrange::gather(source, destination, columns, {}, options.keep_channels, stream);
}

void transpose(ConstView source, View destination, const MoveOptions& options, Stream stream) {
  check_move(source, destination, options.keep_channels);
  check_result_size(destination, turned_size(source.size(), 1));
  transpose_checked(source, destination, options.keep_channels, stream);
}

void quarter_turn(ConstView source, View destination, int turns, const MoveOptions& options,
                  Stream stream) {
  check_move(source, destination, options.keep_channels);
  check_result_size(destination, turned_size(source.size(), turns));
  switch (turns & 3) {
    case 0:
      return copy(source, destination, {.keep_channels = options.keep_channels}, stream);
    case 1:
      return transpose_checked(source, upside_down(destination), options.keep_channels, stream);
    case 2:
      return mirror(source, destination, Flip::both, options, stream);
    default:
      return transpose_checked(upside_down(source), destination, options.keep_channels, stream);
  }
}

void crop(ConstView source, View destination, Point origin, Size size, const MoveOptions& options,
          Stream stream) {
  check_move(source, destination, options.keep_channels);
  const ConstView part = source.region({origin.x, origin.y, size.width, size.height});
  check_result_size(destination, size);
  if (is_recorded(arrange::Move::crop, source, destination, {.start = 1.0 * origin.x},
                  {.start = 1.0 * origin.y})) {
    return;
  }
  copy(part, destination, {.keep_channels = options.keep_channels}, stream);
}

Size padded_size(Size source, const PadOptions& options) {
  const auto padded = [](const char* names, std::int64_t side, std::int64_t before,
                         std::int64_t after) {
    require(std::max(std::abs(before), std::abs(after)) <= kMaxSide,
            "{} are {} and {}; each must be within {} of 0", names, before, after, kMaxSide);
    side += before + after;
    require(side >= 0 && side <= kMaxSide, "{} leave a side of {} pixels; it must be 0 to {}",
            names, side, kMaxSide);
    return static_cast<int>(side);
  };
  return {padded("left and right", source.width, options.left, options.right),
          padded("top and bottom", source.height, options.top, options.bottom)};
}

void pad(ConstView source, View destination, const PadOptions& options, Stream stream) {
  check_move(source, destination, options.keep_channels);
  check_result_size(destination, padded_size(source.size(), options));
  check_enum("border", options.border, Border::keep);
  check_values("fill", options.fill, destination);
  if (destination.empty()) return;
  const Grid columns{.start = -1.0 * options.left};
  const Grid rows{.start = -1.0 * options.top};
  if (is_recorded(arrange::Move::pad, source, destination, columns, rows, options.border,
                  options.fill)) {
    return;
  }

  // One pass is quicker than five. The CPU's cannot keep channels while it fills.
  const bool is_on_gpu = source.memory == Memory::device || destination.memory == Memory::device;
  const bool fills_in_kernel = (is_on_gpu || options.keep_channels == 0) &&
                               destination.pixel_bytes() <= arrange::kMaxFillBytes;
  const bool is_constant = options.border == Border::constant;
  if (options.border == Border::keep || (is_constant && (!fills_in_kernel || source.empty()))) {
    return copy_and_fill(source, destination, options, stream);
  }
  require(!source.empty(), "source is empty, so there is nothing to repeat");
  Call call({{"source", &source}}, {{"destination", &destination}}, stream);
  Plan plan = plan_of(Kind::gather, source, destination, columns, rows, options.keep_channels,
                      options.border);
  if (is_constant) write_samples(options.fill, 0, source.channels, source.type, plan.fill);
  run(call, plan);
}

}  // namespace pixact
