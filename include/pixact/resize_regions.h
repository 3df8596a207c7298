// Resizes from one region onto another on NPP's grids, for the layer that stands in for it.
// docs/npp/resize.md states the rules. They are constexpr, so that a kernel can apply them too.
#pragma once

#include <pixact/api.h>
#include <pixact/gpu.h>
#include <pixact/resize.h>
#include <pixact/view.h>

#include <algorithm>
#include <cstdint>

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

/// Queues one kernel, which reads the lists when the stream reaches it. Of the options only the
/// filter, its conventions and `keep_channels` count. An entry that is not valid is skipped, and
/// the kernel prints its number and its fault. No destination may overlap a source.
PIXACT_API void resize_listed(const ListedResizes& list, const ResizeOptions& options,
                              Stream stream);

}  // namespace pixact::stretching
