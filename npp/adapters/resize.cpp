#include "adapters/resize.h"

#include <pixact/copy.h>
#include <pixact/resize.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdint>
#include <ranges>
#include <vector>

#include "support/failure.h"

namespace pixact::npp {
namespace {

using Grid = ResizeConventions::Grid;

/// Pixels along one axis, from `begin` up to `end`.
struct Span {
  std::int64_t begin;
  std::int64_t end;

  [[nodiscard]] int size() const {
    return static_cast<int>(std::max<std::int64_t>(end - begin, 0));
  }
  [[nodiscard]] Span within(int image) const {
    return {std::clamp<std::int64_t>(begin, 0, image), std::clamp<std::int64_t>(end, 0, image)};
  }
};

Span columns_of(const NppiRect& rect) { return {rect.x, std::int64_t{rect.x} + rect.width}; }
Span rows_of(const NppiRect& rect) { return {rect.y, std::int64_t{rect.y} + rect.height}; }

/// What a call does along one axis, in the coordinates of the two images.
struct Stretch {
  Grid grid;
  Span read;  ///< Filters stop at its ends.
  Span written;

  /// Writes only the pixels whose points have `low <= point < high`.
  void write_only_from(double low, double high) {
    if (written.size() == 0) return;
    const auto first_at = [&](double point) {
      return *std::ranges::partition_point(
          std::views::iota(written.begin, written.end + 1), [&](std::int64_t pixel) {
            return pixel < written.end && pixel * grid.step + grid.start < point * grid.divisor;
          });
    };
    written = {first_at(low), first_at(high)};
  }

  /// The grid from the first written pixel to the first read one.
  [[nodiscard]] Grid local_grid() const {
    return {grid.step, grid.start + written.begin * grid.step - read.begin * grid.divisor,
            grid.divisor};
  }
};

Resampling resampling_of(int mode) {
  switch (mode) {
    case NPPI_INTER_NN:
      return Resampling::nearest;
    case NPPI_INTER_LINEAR:
      return Resampling::linear;
    case NPPI_INTER_CUBIC:
      return Resampling::cubic;
    case NPPI_INTER_LANCZOS:
      return Resampling::lanczos;
    default:
      require(mode == NPPI_INTER_SUPER, NPP_INTERPOLATION_ERROR, "the interpolation mode",
              "is not one that this function has");
      return Resampling::area;
  }
}

/// One resize of all planes. Constructing it checks it.
class Job {
 public:
  Job(const Call& call, const Planes<const void>& source, const Planes<void>& destination,
      const Stretch& x, const Stretch& y, Resampling resampling) {
    options_ = {.interpolation = resampling,
                .antialias = false,
                .keep_channels = call.destination.kept_samples(),
                .conventions = {.columns = x.local_grid(),
                                .rows = y.local_grid(),
                                .lagrange = true,
                                // The table's error is far too small to show in 8 bits.
                                .tabulated = call.source.type != SampleType::u8,
                                .fade_edges = true}};
    if (x.written.size() == 0 || y.written.size() == 0) return;
    const auto rect_of = [](Span columns, Span rows) {
      return Rect{static_cast<int>(columns.begin), static_cast<int>(rows.begin), columns.size(),
                  rows.size()};
    };
    planes_ = call.source.planes;
    for (int i = 0; i < planes_; ++i) {
      from_[i] = source[i].region(rect_of(x.read, y.read));
      to_[i] = destination[i].region(rect_of(x.written, y.written));
      for (int earlier = 0; earlier < i; ++earlier) {
        require(!may_overlap(from_[i], to_[earlier]), NPP_BAD_ARGUMENT_ERROR, "a source plane",
                "overlaps an earlier plane of the destination");
      }
    }
  }

  void run(Stream stream) const {
    for (int i = 0; i < planes_; ++i) resize(from_[i], to_[i], options_, stream);
  }

 private:
  ResizeOptions options_;
  int planes_ = 0;
  Planes<const void> from_;
  Planes<void> to_;
};

void check_shrinks(bool shrinks, int mode) {
  require(shrinks || mode != NPPI_INTER_SUPER, NPP_RESIZE_FACTOR_ERROR, "NPPI_INTER_SUPER",
          "must shrink both sides");
}

/// The families that map one region onto another, whose rules differ a little.
enum class Family { single, batch, mixed_batch };

/// The first pixels of the two regions lie on each other, or for the area filter their edges do.
/// An enlargement then moves back by a quarter of a source pixel, as does a batch of any scale.
Stretch stretch_between(Span from, int source_size, Span to, int destination_size, bool by_area,
                        Family family) {
  const double n = from.size();
  const double m = to.size();
  const Span read = from.within(source_size);
  const Span written = to.within(destination_size);
  const bool is_single = family == Family::single;
  const bool moves_back = is_single ? written.size() > read.size() : !by_area;
  const double to_centre = by_area ? 2 * (n - m) : 0;
  const double start = 4 * (from.begin * m - to.begin * n) + to_centre - (moves_back ? m : 0);
  Stretch stretch{{4 * n, start, 4 * m}, {is_single ? read.begin : 0, source_size}, written};
  stretch.write_only_from(-0.5, source_size + to_centre / (4 * m));
  return stretch;
}

Job job_between(Call& call, const Source& source, NppiSize source_size, const NppiRect& from,
                const Destination& destination, NppiSize destination_size, const NppiRect& to,
                int mode, Family family) {
  const Resampling resampling = resampling_of(mode);
  const auto check_meets = [](const char* name, const NppiRect& region, NppiSize image) {
    require(image.width > 0 && image.height > 0 &&
                columns_of(region).within(image.width).size() > 0 &&
                rows_of(region).within(image.height).size() > 0,
            NPP_RESIZE_NO_OPERATION_ERROR, name, "covers none of its image");
  };
  check_meets("the source region", from, source_size);
  check_meets("the destination region", to, destination_size);
  check_shrinks(family == Family::mixed_batch || (to.width < from.width && to.height < from.height),
                mode);
  const bool by_area = resampling == Resampling::area;
  const Stretch x = stretch_between(columns_of(from), source_size.width, columns_of(to),
                                    destination_size.width, by_area, family);
  const Stretch y = stretch_between(rows_of(from), source_size.height, rows_of(to),
                                    destination_size.height, by_area, family);
  const Planes<const void> source_planes = call.read(source, source_size);
  return {call, source_planes, call.write(destination, destination_size), x, y, resampling};
}

/// nppiResizeSqrPixel scales about the image's top-left corner.
Stretch stretch_by(double factor, double shift, Span from, int source_size, Span to, bool by_area) {
  from = from.within(source_size);
  Stretch stretch{{1, 0.5 - shift - factor / 2, factor}, {0, by_area ? from.end : source_size}, to};
  // For the area filter a pixel's left edge decides, and not its centre.
  const double to_centre = by_area ? 0.5 / factor - 0.5 : 0;
  stretch.write_only_from(from.begin - 0.75 + to_centre, from.end + to_centre - 0x1p-24);
  return stretch;
}

void check_factors(double factor_x, double factor_y, double shift_x, double shift_y) {
  require(factor_x > 0 && factor_y > 0 && std::isfinite(factor_x + factor_y),
          NPP_RESIZE_FACTOR_ERROR, "a factor", "is not a finite number above 0");
  require(std::isfinite(shift_x) && std::isfinite(shift_y), NPP_COEFFICIENT_ERROR, "a shift",
          "is not finite");
}

/// A list in device memory is fetched in stream order, so this waits for the stream.
template <class Entry>
std::vector<Entry> read_list(const char* name, const Entry* list, unsigned count, Stream stream) {
  require_pointer(list, name);
  require(count > 0 && count <= kMaxSide / sizeof(Entry), NPP_BAD_ARGUMENT_ERROR, "the batch size",
          "is 0 or too large");
  std::vector<Entry> entries(count);
  const Location location = locate(list);
  const int bytes = static_cast<int>(count * sizeof(Entry));
  const Memory memory = location.memory == Memory::host ? Memory::host : Memory::device;
  copy(ConstView{list, bytes, 1, bytes, SampleType::u8, 1, memory, location.gpu},
       View{entries.data(), bytes, 1, bytes}, {}, stream);
  return entries;
}

NppStatus run_all(const std::vector<Job>& jobs, Stream stream) {
  for (const Job& job : jobs) job.run(stream);
  return NPP_SUCCESS;
}

}  // namespace

NppStatus resize_regions(Call call, Source source, NppiSize source_size, NppiRect source_region,
                         Destination destination, NppiSize destination_size,
                         NppiRect destination_region, int mode) {
  job_between(call, source, source_size, source_region, destination, destination_size,
              destination_region, mode, Family::single)
      .run(call.stream);
  return NPP_SUCCESS;
}

NppStatus resize_batch(Call call, NppiSize source_size, NppiRect source_region,
                       NppiSize destination_size, NppiRect destination_region, int mode,
                       const NppiResizeBatchCXR* list, unsigned count) {
  std::vector<Job> jobs;
  for (const NppiResizeBatchCXR& pair : read_list("the list", list, count, call.stream)) {
    jobs.push_back(job_between(call, {pair.pSrc, pair.nSrcStep}, source_size, source_region,
                               {pair.pDst, pair.nDstStep}, destination_size, destination_region,
                               mode, Family::batch));
  }
  return run_all(jobs, call.stream);
}

NppStatus resize_mixed_batch(Call call, int /*max_width*/, int /*max_height*/,
                             const NppiImageDescriptor* sources,
                             const NppiImageDescriptor* destinations,
                             const NppiResizeBatchROI_Advanced* regions, unsigned count, int mode) {
  const auto from = read_list("the list of sources", sources, count, call.stream);
  const auto to = read_list("the list of destinations", destinations, count, call.stream);
  const auto parts = read_list("the list of regions", regions, count, call.stream);
  std::vector<Job> jobs;
  jobs.reserve(count);
  for (unsigned i = 0; i < count; ++i) {
    jobs.push_back(job_between(call, {from[i].pData, from[i].nStep}, from[i].oSize,
                               parts[i].oSrcRectROI, {to[i].pData, to[i].nStep}, to[i].oSize,
                               parts[i].oDstRectROI, mode, Family::mixed_batch));
  }
  return run_all(jobs, call.stream);
}

NppStatus scale_and_shift(Call call, SourceRegion source, DestinationRegion destination,
                          double factor_x, double factor_y, double shift_x, double shift_y,
                          int mode) {
  const Planes<const void> from = call.read({source.data, source.step}, source.size);
  const NppiRect& region = destination.region;
  const Planes<void> to = call.write({destination.data, destination.step}, region);
  require(source.region.x >= 0 && source.region.y >= 0, NPP_SIZE_ERROR, "the source region",
          "starts outside the image");
  if (from[0].empty() || to[0].empty()) return NPP_SUCCESS;
  if (source.region.x >= source.size.width || source.region.y >= source.size.height) {
    return NPP_WRONG_INTERSECTION_ROI_WARNING;
  }
  require(source.region.width > 0 && source.region.height > 0, NPP_RECTANGLE_ERROR,
          "the source region", "is empty");
  const Resampling resampling = resampling_of(mode);
  check_factors(factor_x, factor_y, shift_x, shift_y);
  check_shrinks(factor_x < 1 && factor_y < 1, mode);

  const bool by_area = resampling == Resampling::area;
  const Stretch x = stretch_by(factor_x, shift_x - region.x, columns_of(source.region),
                               source.size.width, {0, region.width}, by_area);
  const Stretch y = stretch_by(factor_y, shift_y - region.y, rows_of(source.region),
                               source.size.height, {0, region.height}, by_area);
  Job(call, from, to, x, y, resampling).run(call.stream);
  return NPP_SUCCESS;
}

NppStatus outline_scaled(NppiRect region, NppiRect* outline, double factor_x, double factor_y,
                         double shift_x, double shift_y, int mode) {
  require_pointer(outline, "the result");
  require(region.width > 0 && region.height > 0, NPP_SIZE_ERROR, "the rectangle", "is empty");
  check_factors(factor_x, factor_y, shift_x, shift_y);
  resampling_of(mode);
  const auto rounded = [](double pixels) {
    require(std::abs(pixels) < INT_MAX, NPP_SIZE_ERROR, "the result", "does not fit an int");
    return static_cast<int>(std::lround(pixels));
  };
  *outline = {rounded(region.x * factor_x + shift_x), rounded(region.y * factor_y + shift_y),
              rounded(region.width * factor_x), rounded(region.height * factor_y)};
  return NPP_SUCCESS;
}

}  // namespace pixact::npp
