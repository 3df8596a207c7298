#include "adapters/resize.h"

#include <pixact/resize.h>
#include <pixact/resize_regions.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <span>
#include <vector>

#include "support/failure.h"
#include "support/lists.h"

namespace pixact::npp {
namespace {

using namespace stretching;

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

ResizeOptions options_of(const Call& call, Resampling resampling) {
  return {.interpolation = resampling,
          .antialias = false,
          .keep_channels = call.destination.kept_samples(),
          .conventions = {.lagrange = true,
                          // The table's error is far too small to show in 8 bits.
                          .tabulated = call.source.type != SampleType::u8,
                          .fade_edges = true}};
}

/// One resize of all planes. Constructing it checks it.
class Job {
 public:
  Job(const Call& call, const Planes<const void>& source, const Planes<void>& destination,
      const Stretch& x, const Stretch& y, Resampling resampling)
      : options_(options_of(call, resampling)) {
    options_.conventions.columns = x.local_grid();
    options_.conventions.rows = y.local_grid();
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
    resize_planes(std::span(from_).first(planes_), std::span(to_).first(planes_), options_, stream);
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

void check_regions(NppiSize source_size, const NppiRect& from, NppiSize destination_size,
                   const NppiRect& to, int mode, Family family) {
  constexpr const char* kFault = "covers none of its image";
  require(meets(from, source_size), NPP_RESIZE_NO_OPERATION_ERROR, "the source region", kFault);
  require(meets(to, destination_size), NPP_RESIZE_NO_OPERATION_ERROR, "the destination region",
          kFault);
  check_shrinks(family == Family::mixed_batch || (to.width < from.width && to.height < from.height),
                mode);
}

Job job_between(Call& call, const Source& source, NppiSize source_size, const NppiRect& from,
                const Destination& destination, NppiSize destination_size, const NppiRect& to,
                int mode, Family family) {
  const Resampling resampling = resampling_of(mode);
  check_regions(source_size, from, destination_size, to, mode, family);
  const bool by_area = resampling == Resampling::area;
  const bool is_batch = family != Family::single;
  const Stretch x = stretch_between(columns_of(from), source_size.width, columns_of(to),
                                    destination_size.width, by_area, is_batch);
  const Stretch y = stretch_between(rows_of(from), source_size.height, rows_of(to),
                                    destination_size.height, by_area, is_batch);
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

/// Checks a list, and says whether the GPU can read it.
template <class Entry>
bool is_for_gpu(const char* name, const Entry* list, unsigned count) {
  require_pointer(list, name);
  require(count > 0 && count <= kMaxSide / sizeof(Entry), NPP_BAD_ARGUMENT_ERROR, "the batch size",
          "is 0 or too large");
  return bytes_of(name, list, count).memory != Memory::host;
}

/// One field of a list's entries, which has the layout of T.
template <class T, class Entry, class Field>
Listed<T> listed(const Entry* list, Field Entry::* field) {
  static_assert(sizeof(T) == sizeof(Field));
  return {static_cast<const void*>(&(list->*field)), sizeof(Entry)};
}

/// What the same fault gives in a list on the host.
NppStatus status_of(EntryFault fault) {
  switch (fault) {
    case EntryFault::null_pointer:
      return NPP_NULL_POINTER_ERROR;
    case EntryFault::nothing_to_write:
    case EntryFault::nothing_to_read:
      return NPP_RESIZE_NO_OPERATION_ERROR;
    case EntryFault::long_side:
      return NPP_SIZE_ERROR;
    case EntryFault::short_step:
      return NPP_STEP_ERROR;
    case EntryFault::misaligned_step:
      return NPP_NOT_EVEN_STEP_ERROR;
    case EntryFault::misaligned_pointer:
      return NPP_ALIGNMENT_ERROR;
    default:
      return NPP_BAD_ARGUMENT_ERROR;
  }
}

NppStatus run_listed(const Call& call, const ListedImages& sources,
                     const ListedImages& destinations, unsigned count, Size largest,
                     Resampling resampling) {
  const Verdict verdict =
      resize_listed({sources, destinations, static_cast<int>(count), largest, call.source.type,
                     call.source.channels, locate(sources.data.first).gpu},
                    options_of(call, resampling), call.stream);
  if (verdict.fault == EntryFault::none) return NPP_SUCCESS;
  thread_local std::array<char, 32> name;  // It must outlast the refusal.
  std::snprintf(name.data(), name.size(), "entry %d of the batch", verdict.entry);
  throw Refusal{status_of(verdict.fault), name.data(), describe(verdict.fault)};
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
  using Pair = NppiResizeBatchCXR;
  if (is_for_gpu("the list", list, count)) {
    const Resampling resampling = resampling_of(mode);
    check_regions(source_size, source_region, destination_size, destination_region, mode,
                  Family::batch);
    const auto images = [&](auto data, auto step, NppiSize size, const NppiRect& region) {
      return ListedImages{listed<void*>(list, data),
                          listed<int>(list, step),
                          {.value = {size.width, size.height}},
                          {.value = {region.x, region.y, region.width, region.height}}};
    };
    const Size largest{std::min(destination_size.width, destination_region.width),
                       std::min(destination_size.height, destination_region.height)};
    return run_listed(call, images(&Pair::pSrc, &Pair::nSrcStep, source_size, source_region),
                      images(&Pair::pDst, &Pair::nDstStep, destination_size, destination_region),
                      count, largest, resampling);
  }
  std::vector<Job> jobs;
  for (const Pair& pair : std::span(list, count)) {
    jobs.push_back(job_between(call, {pair.pSrc, pair.nSrcStep}, source_size, source_region,
                               {pair.pDst, pair.nDstStep}, destination_size, destination_region,
                               mode, Family::batch));
  }
  return run_all(jobs, call.stream);
}

NppStatus resize_mixed_batch(Call call, int max_width, int max_height,
                             const NppiImageDescriptor* sources,
                             const NppiImageDescriptor* destinations,
                             const NppiResizeBatchROI_Advanced* regions, unsigned count, int mode) {
  using Image = NppiImageDescriptor;
  using Regions = NppiResizeBatchROI_Advanced;
  const std::array on_gpu{is_for_gpu("the list of sources", sources, count),
                          is_for_gpu("the list of destinations", destinations, count),
                          is_for_gpu("the list of regions", regions, count)};
  if (std::ranges::all_of(on_gpu, std::identity{})) {
    const auto images = [&](const Image* list, auto region) {
      return ListedImages{listed<void*>(list, &Image::pData), listed<int>(list, &Image::nStep),
                          listed<Size>(list, &Image::oSize), listed<Rect>(regions, region)};
    };
    return run_listed(call, images(sources, &Regions::oSrcRectROI),
                      images(destinations, &Regions::oDstRectROI), count, {max_width, max_height},
                      resampling_of(mode));
  }
  const auto from = fetch_list("the list of sources", sources, count, call.stream);
  const auto to = fetch_list("the list of destinations", destinations, count, call.stream);
  const auto parts = fetch_list("the list of regions", regions, count, call.stream);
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
