// Resizes from one region onto another on NPP's grids, for the layer that stands in for it.
// docs/npp/resize.md states the rules. They are constexpr, so that a kernel can apply them too.
#pragma once

#include <pixact/api.h>
#include <pixact/gpu.h>
#include <pixact/resize.h>
#include <pixact/view.h>

#include <algorithm>
#include <cstdint>
#include <span>

namespace pixact::stretching {

/// Pixels along one axis, from `begin` up to `end`.
struct Span {
  std::int64_t begin;
  std::int64_t end;

  [[nodiscard]] constexpr int size() const {
    return static_cast<int>(std::max<std::int64_t>(end - begin, 0));
  }
  [[nodiscard]] constexpr Span within(int image) const {
    return {std::clamp<std::int64_t>(begin, 0, image), std::clamp<std::int64_t>(end, 0, image)};
  }
};

constexpr Span columns_of(const auto& rect) { return {rect.x, std::int64_t{rect.x} + rect.width}; }
constexpr Span rows_of(const auto& rect) { return {rect.y, std::int64_t{rect.y} + rect.height}; }

/// Whether a region covers some of its image.
constexpr bool meets(const auto& region, const auto& image) {
  return image.width > 0 && image.height > 0 && columns_of(region).within(image.width).size() > 0 &&
         rows_of(region).within(image.height).size() > 0;
}

/// What a call does along one axis, in the coordinates of the two images.
struct Stretch {
  ResizeConventions::Grid grid;
  Span read;  ///< Filters stop at its ends.
  Span written;

  /// Writes only the pixels whose points have `low <= point < high`.
  constexpr void write_only_from(double low, double high) {
    if (written.size() > 0) written = {first_written_at(low), first_written_at(high)};
  }

  /// The grid from the first written pixel to the first read one.
  [[nodiscard]] constexpr ResizeConventions::Grid local_grid() const {
    return {grid.step, grid.start + written.begin * grid.step - read.begin * grid.divisor,
            grid.divisor};
  }

 private:
  [[nodiscard]] constexpr std::int64_t first_written_at(double point) const {
    const auto is_before = [&](std::int64_t pixel) {
      return pixel * grid.step + grid.start < point * grid.divisor;
    };
    if (!is_before(written.begin)) return written.begin;
    if (is_before(written.end - 1)) return written.end;
    Span around{written.begin, written.end - 1};
    while (around.end - around.begin > 1) {
      const std::int64_t middle = (around.begin + around.end) / 2;
      (is_before(middle) ? around.begin : around.end) = middle;
    }
    return around.end;
  }
};

/// The first pixels of the two regions lie on each other, or for the area filter their edges do.
/// An enlargement then moves back by a quarter of a source pixel, as does a batch of any scale.
constexpr Stretch stretch_between(Span from, int source_size, Span to, int destination_size,
                                  bool by_area, bool is_batch) {
  const double n = from.size();
  const double m = to.size();
  const Span read = from.within(source_size);
  const Span written = to.within(destination_size);
  const bool moves_back = is_batch ? !by_area : written.size() > read.size();
  const double to_centre = by_area ? 2 * (n - m) : 0;
  const double start = 4 * (from.begin * m - to.begin * n) + to_centre - (moves_back ? m : 0);
  Stretch stretch{{4 * n, start, 4 * m}, {is_batch ? 0 : read.begin, source_size}, written};
  stretch.write_only_from(-0.5, by_area ? source_size + to_centre / (4 * m) : source_size);
  return stretch;
}

/// `resize` from each source to its destination, in turn. Up to four planes with the same shapes
/// and strides may share a launch.
PIXACT_API void resize_planes(std::span<const ConstView> sources,
                              std::span<const View> destinations, const ResizeOptions& options,
                              Stream stream);

/// A field of each entry of a list that the GPU can read, or one value for all.
template <class T>
struct Listed {
  const void* first = nullptr;
  int entry_bytes = 0;
  T value{};  ///< If there is no list.
};

struct ListedImages {
  Listed<void*> data;
  Listed<int> stride;
  Listed<Size> size;
  Listed<Rect> region;
};

/// Resizes whose images, and perhaps their regions, only the GPU can look up.
struct ListedResizes {
  ListedImages sources;
  ListedImages destinations;
  int count = 0;
  Size largest{};                    ///< Of the destinations' regions. It decides only the speed.
  SampleType type = SampleType::u8;  ///< u8, f16 or f32.
  int channels = 1;                  ///< 1, 3 or 4.
  int gpu = kCurrentGpu;
};

/// The first entry of a list that has a fault, if one has.
struct Verdict {
  enum class Fault : std::int32_t {
    none,
    null_pointer,
    nothing_to_write,
    nothing_to_read,
    long_side,
    short_step,
    misaligned_step,
    misaligned_pointer,
    extreme_shrink,
  };

  Fault fault = Fault::none;
  int entry = 0;
};

using EntryFault = Verdict::Fault;

/// Follows the name of an entry.
constexpr const char* describe(EntryFault fault) {
  switch (fault) {
    case EntryFault::none:
      return "is valid";
    case EntryFault::null_pointer:
      return "has an image that is a null pointer";
    case EntryFault::nothing_to_write:
      return "has a destination region that covers none of its image";
    case EntryFault::nothing_to_read:
      return "has a source region that covers none of its image";
    case EntryFault::long_side:
      return "has a side of more than 2^28 pixels";
    case EntryFault::short_step:
      return "has a step too small for its rows";
    case EntryFault::misaligned_step:
      return "has a step that is not a multiple of its pixels' alignment";
    case EntryFault::misaligned_pointer:
      return "has a pointer that is not aligned for its pixels";
    default:
      return "shrinks a side by more than 65,535";
  }
}

/// Queues one kernel, which reads the lists when the stream reaches it, and resizes the entries
/// that have no fault. The call waits until the kernel has checked them all, but not until it ends.
/// Of the options only the filter, its conventions and `keep_channels` count. No destination may
/// overlap a source.
///
/// A stream that is being captured gives no verdict. When the graph runs, any fault but
/// `nothing_to_write` fails an assertion on the GPU.
[[nodiscard]] PIXACT_API Verdict resize_listed(const ListedResizes& list,
                                               const ResizeOptions& options, Stream stream);

}  // namespace pixact::stretching
