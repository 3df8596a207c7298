// The entry point of resize: it checks the arguments and turns them into a plan.
#include <pixact/arrange.h>
#include <pixact/resize.h>
#include <pixact/resize_regions.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

#include "core/call.h"
#include "core/check.h"
#include "core/platform.h"
#include "ops/recorder.h"
#include "ops/resize/choose_axis.h"
#include "ops/resize/planes.h"

namespace pixact {
namespace {

using resizing::Axis;
using resizing::Grid;
using resizing::Plan;

/// Without a convention, the outer edges of source and destination coincide.
Grid grid_between(int source, int destination, const std::optional<Grid>& convention) {
  if (!convention) return {2.0 * source, 1.0 * source - destination, 2.0 * destination};
  const auto is_near = [&](int pixel) {
    return std::abs(arrange::numerator_of(*convention, pixel) / convention->divisor) <= 0x1p30;
  };
  require(convention->step > 0 && convention->divisor > 0 && is_near(0) && is_near(destination - 1),
          "conventions hold a grid that runs backwards or far outside the source");
  return *convention;
}

Axis axis_of(const char* side, int size, const Grid& grid, const ResizeOptions& options) {
  const Axis axis =
      axis_of(size, grid, resizing::FilterChoice(options), resizing::spacing_of(grid));
  require(axis.taps <= resizing::kMaxTaps,
          "shrinking the {} that much takes a filter of {} samples, and the limit is {}; "
          "resize in two steps",
          side, axis.taps, resizing::kMaxTaps);
  return axis;
}

/// One side of a resize, and where the views lie along it.
struct Side {
  const char* name;
  int source;  ///< The lengths of the whole images.
  int destination;
  int source_origin = 0;
  int destination_origin = 0;

  /// The first and the last sample that the pixels from `destination_origin` on need.
  [[nodiscard]] std::pair<int, int> footprint(int pixels, const ResizeOptions& options) const {
    const Grid grid = grid_between(source, destination, {});
    const int last = destination_origin + pixels - 1;
    if (options.interpolation == Resampling::nearest) {
      return {arrange::nearest_index(grid, destination_origin), arrange::nearest_index(grid, last)};
    }
    const Axis axis = axis_of(name, source, grid, options);
    return {first_tap(axis, destination_origin), first_tap(axis, last) + axis.taps - 1};
  }

  /// Makes the whole's grid count from the origins. It is of whole numbers, so nothing rounds.
  [[nodiscard]] Grid shifted(Grid grid) const {
    grid.start += destination_origin * grid.step - source_origin * grid.divisor;
    return grid;
  }

  /// The whole's filter on a piece. Its windows all lie in the piece, so they meet an edge of the
  /// piece with any weight only where that is an edge of the whole.
  [[nodiscard]] Axis axis(const Grid& whole, int samples, const ResizeOptions& options) const {
    Axis axis = axis_of(name, source, whole, options);
    axis.grid = shifted(whole);
    axis.size = samples;
    return axis;
  }
};

void check_piece(std::string_view name, const Rect& piece, Size whole) {
  require(whole.width >= 0 && whole.height >= 0 && std::max(whole.width, whole.height) <= kMaxSide,
          "the whole {} is {}x{}; each side must be between 0 and {}", name, whole.width,
          whole.height, kMaxSide);
  require(std::min({piece.x, piece.y, piece.width, piece.height}) >= 0 &&
              piece.width <= whole.width - piece.x && piece.height <= whole.height - piece.y,
          "the piece of the {} is {}x{} at ({}, {}), which is not inside the whole {}x{}", name,
          piece.width, piece.height, piece.x, piece.y, whole.width, whole.height);
}

void check_pieces(const ConstView& source, const View& destination, const ResizeOptions& options) {
  const auto rect_of = [](const ConstView& view, Point origin) {
    return Rect{origin.x, origin.y, view.width, view.height};
  };
  const Rect held = rect_of(source, options.source_origin);
  const Rect made = rect_of(destination, options.destination_origin);
  check_piece("source", held, options.whole_source);
  check_piece("destination", made, options.whole_destination);
  if (source.size() == options.whole_source && destination.size() == options.whole_destination) {
    return;
  }
  require(!options.conventions.columns && !options.conventions.rows,
          "a resize with a grid of its own cannot be made in pieces");
  const Rect needed =
      resize_footprint(options.whole_source, options.whole_destination, made, options);
  require(destination.empty() || (needed.x >= held.x && needed.y >= held.y &&
                                  needed.x + needed.width <= held.x + held.width &&
                                  needed.y + needed.height <= held.y + held.height),
          "source is {}x{} at ({}, {}), but this piece of the destination needs {}x{} at ({}, {})",
          held.width, held.height, held.x, held.y, needed.width, needed.height, needed.x, needed.y);
}

/// Blends columns first, by resizing the transposed image.
void resize_transposed(const ConstView& source, const View& destination, ResizeOptions options,
                       Memory memory, Stream stream) {
  const auto transposed = [&](const ConstView& image, const Scratch& scratch) {
    const std::int64_t stride = std::int64_t{image.height} * image.pixel_bytes();
    return View{scratch.data(), image.height,   image.width, stride,
                image.type,     image.channels, memory};
  };
  const Scratch before(source.row_bytes() * source.height, memory, stream);
  const Scratch after(destination.row_bytes() * destination.height, memory, stream);
  const MoveOptions kept{std::exchange(options.keep_channels, 0)};
  std::swap(options.conventions.columns, options.conventions.rows);
  for (Size* size : {&options.whole_source, &options.whole_destination}) {
    std::swap(size->width, size->height);
  }
  for (Point* origin : {&options.source_origin, &options.destination_origin}) {
    std::swap(origin->x, origin->y);
  }
  options.scale = 0;
  transpose(source, transposed(source, before), {}, stream);
  resize(transposed(source, before), transposed(destination, after), options, stream);
  transpose(transposed(destination, after), destination, kept, stream);
}

void check_resize(const ConstView& source, const View& destination, const ResizeOptions& options) {
  check_view("source", source);
  check_view("destination", destination);
  check_same_pixels("source", source, destination);
  require(!source.empty() || destination.empty(), "source is empty, so there is nothing to sample");
  check_enum("interpolation", options.interpolation, Resampling::area);
  check_channel_set("keep_channels", options.keep_channels, destination);
  if (options.scale != 0) {
    const Size size = scaled_size(options.whole_source, options.scale);
    const Size whole = options.whole_destination;
    require(size == whole, "scale gives a size of {}x{}, but destination is {}x{}", size.width,
            size.height, whole.width, whole.height);
  }
  check_pieces(source, destination, options);
  const bool blends = visit_type(source.type, []<class T>() { return resizing::kBlends<T>; });
  if (options.interpolation != Resampling::nearest && !blends) {
    fail(ErrorCode::unsupported, "{} samples can be resized only with nearest interpolation",
         name_of(source.type));
  }
}

/// The options give the whole sizes.
void resize_piece(ConstView source, View destination, const ResizeOptions& options, Stream stream) {
  const platform::ExactArithmetic arithmetic;
  const Size from = options.whole_source;
  const Size to = options.whole_destination;
  check_resize(source, destination, options);
  if (destination.empty()) return;
  const Side x{"width", from.width, to.width, options.source_origin.x,
               options.destination_origin.x};
  const Side y{"height", from.height, to.height, options.source_origin.y,
               options.destination_origin.y};
  const Grid across = grid_between(from.width, to.width, options.conventions.columns);
  const Grid down = grid_between(from.height, to.height, options.conventions.rows);
  if (options.interpolation == Resampling::nearest) {
    return arrange::gather(source, destination, x.shifted(across), y.shifted(down),
                           options.keep_channels, stream);
  }
  const Axis columns = x.axis(across, source.width, options);
  const Axis rows = y.axis(down, source.height, options);

  Call call({{"source", &source}}, {{"destination", &destination}}, stream);
  if (resizing::is_lopsided(from, to)) {
    if (Recorder* recorder = Recorder::current()) return recorder->give_up();
    return call.run(
        [&] { resize_transposed(source, destination, options, Memory::host, stream); },
        [&](auto on) { resize_transposed(source, destination, options, Memory::device, on); });
  }
  const Plan plan{plane_of(destination), plane_of(source), source.type, source.channels,
                  options.keep_channels, columns,          rows};
  if (Recorder* recorder = Recorder::current()) return recorder->take(plan);
  call.run([&] { run_on_cpu(plan); }, [&](auto on) { run_on_gpu(plan, on); });
}

ResizeOptions completed(ResizeOptions options, const ConstView& source, const View& destination) {
  if (options.whole_source == Size{}) options.whole_source = source.size();
  if (options.whole_destination == Size{}) options.whole_destination = destination.size();
  return options;
}

/// Nothing unless the planes are on one GPU, differ only in their places, and may go in any order.
std::optional<resizing::PlaneShifts> shifts_of(std::span<const ConstView> sources,
                                               std::span<const View> destinations) {
  const auto are_alike = [&](const ConstView& plane, const ConstView& first) {
    return plane.shape() == first.shape() && plane.stride == first.stride &&
           plane.data != nullptr && plane.memory == Memory::device && plane.gpu == sources[0].gpu;
  };
  resizing::PlaneShifts shifts{static_cast<int>(sources.size())};
  for (int i = 0; i < shifts.count; ++i) {
    if (!are_alike(sources[i], sources[0]) || !are_alike(destinations[i], destinations[0]))
      return {};
    for (int other = 0; other < shifts.count; ++other) {
      if (may_overlap(sources[i], destinations[other])) return {};
      if (other < i && may_overlap(destinations[i], destinations[other])) return {};
    }
    shifts.each[i] = {sources[i].at(0, 0) - sources[0].at(0, 0),
                      destinations[i].at(0, 0) - destinations[0].at(0, 0)};
  }
  return shifts;
}

/// Resizes whole planes in one launch, if it can.
bool resize_together(std::span<const ConstView> sources, std::span<const View> destinations,
                     const ResizeOptions& given, [[maybe_unused]] Stream stream) {
  const platform::ExactArithmetic arithmetic;
  const ConstView& from = sources[0];
  const View& to = destinations[0];
  const ResizeOptions options = completed(given, from, to);
  check_resize(from, to, options);
  if (to.empty() || options.interpolation == Resampling::nearest ||
      options.whole_source != from.size() || options.whole_destination != to.size() ||
      resizing::is_lopsided(from.size(), to.size())) {
    return false;
  }
  const std::optional shifts = shifts_of(sources, destinations);
  if (!shifts) return false;
  const Grid across = grid_between(from.width, to.width, options.conventions.columns);
  const Grid down = grid_between(from.height, to.height, options.conventions.rows);
  const Plan plan{plane_of(to),
                  plane_of(from),
                  from.type,
                  from.channels,
                  options.keep_channels,
                  axis_of("width", from.width, across, options),
                  axis_of("height", from.height, down, options)};
  const gpu::Scope scope(from.gpu);
  if constexpr (kHasCuda) return run_together_on_gpu(plan, *shifts, stream);
  return false;
}

}  // namespace

Size scaled_size(Size source, double scale) {
  if (scale == 0) return source;
  require(scale > 0, "scale is {}; it must be above 0", scale);
  const auto scaled = [&](int side) {
    const double pixels = std::round(side * scale);
    require(pixels <= kMaxSide, "scale is {}, which makes a side longer than {} pixels", scale,
            kMaxSide);
    return std::max(static_cast<int>(pixels), std::min(side, 1));
  };
  return {scaled(source.width), scaled(source.height)};
}

Size fitted_size(Size source, Size box) {
  require(box.width > 0 && box.height > 0, "the box is {}x{}; each side must be at least 1",
          box.width, box.height);
  const platform::ExactArithmetic arithmetic;
  if (source.width <= box.width && source.height <= box.height) return source;
  return scaled_size(source,
                     std::min(1.0 * box.width / source.width, 1.0 * box.height / source.height));
}

Rect resize_footprint(Size source, Size destination, const Rect& piece,
                      const ResizeOptions& options) {
  const platform::ExactArithmetic arithmetic;
  check_enum("interpolation", options.interpolation, Resampling::area);
  check_piece("source", {}, source);
  check_piece("destination", piece, destination);
  if (piece.width == 0 || piece.height == 0) return {};
  require(source.width > 0 && source.height > 0, "source is empty, so there is nothing to sample");
  // Beyond this, coordinates are no longer whole numbers in a double.
  require(std::max(1.0 * source.width * destination.width,
                   1.0 * source.height * destination.height) <= 0x1p50,
          "to resize in pieces, a side's lengths before and after may multiply to at most 2^50");
  const auto [left, right] =
      Side{"width", source.width, destination.width, 0, piece.x}.footprint(piece.width, options);
  const auto [top, bottom] =
      Side{"height", source.height, destination.height, 0, piece.y}.footprint(piece.height,
                                                                              options);
  return {left, top, right - left + 1, bottom - top + 1};
}

void resize(ConstView source, View destination, const ResizeOptions& options, Stream stream) {
  resize_piece(source, destination, completed(options, source, destination), stream);
}

void stretching::resize_planes(std::span<const ConstView> sources,
                               std::span<const View> destinations, const ResizeOptions& options,
                               Stream stream) {
  const std::size_t count = sources.size();
  require(count == destinations.size(), "there are {} sources, but {} destinations", count,
          destinations.size());
  const bool may_share = count > 1 && count <= resizing::PlaneShifts::kMost;
  if (may_share && resize_together(sources, destinations, options, stream)) return;
  for (std::size_t i = 0; i < count; ++i) resize(sources[i], destinations[i], options, stream);
}

}  // namespace pixact
