// The entry points of the distance transform.
#include <pixact/distance.h>

#include <algorithm>

#include "core/call.h"
#include "core/check.h"
#include "ops/distance/plan.h"

namespace pixact {
namespace {

void check_source(const ConstView& source) {
  check_view("source", source);
  if (source.type == SampleType::f16) {
    fail(ErrorCode::unsupported, "source is f16; it must be integers, f32 or f64");
  }
  require(source.channels == 1, "source has {} channels; it must have 1", source.channels);
  require(std::max(source.width, source.height) <= kMaxDistanceSide,
          "source is {}x{}; a side may have up to {} pixels", source.width, source.height,
          kMaxDistanceSide);
}

void check_result(std::string_view name, const ConstView& result, const Shape& shape) {
  check_view(name, result);
  require(result.shape() == shape,
          "{} is {}x{} with {} channel(s) of {}; it must be {}x{} with {} of {}", name,
          result.width, result.height, result.channels, name_of(result.type), shape.size.width,
          shape.size.height, shape.channels, name_of(shape.type));
}

/// Checks a result that holds a pair for each pixel, if it is there: of the usual type or another.
void check_pairs(std::string_view name, const ConstView& result, Size size, SampleType usual,
                 SampleType other) {
  if (result.empty()) return;
  const SampleType type = result.type == other ? other : usual;
  check_result(name, result, {size, type, 2});
  require(sample_bytes(type) > 2 || std::max(size.width, size.height) <= distancing::kMaxNarrowSide,
          "{} is {}, which cannot hold the coordinates of a {}x{} image", name, name_of(type),
          size.width, size.height);
}

Plane plane_or_null(const View& view) { return view.empty() ? Plane{} : plane_of(view); }

void transform(ConstView source, View sites, View distances, bool needs_distances,
               const DistanceOptions& options, Stream stream) {
  using enum SampleType;
  View offsets = options.conventions.offsets;
  check_source(source);
  check_enum("format", options.format, DistanceFormat::squared);
  if (needs_distances || !distances.empty()) {
    check_result("distances", distances, {source.size(), distance_type(options.format), 1});
  }
  check_pairs("sites", sites, source.size(), i32, i16);
  check_pairs("offsets", offsets, source.size(), i16, u16);
  if (source.empty()) return;
  require(!sites.empty() || !distances.empty() || !offsets.empty(),
          "sites and distances are both empty, so there is nothing to write");

  Call call({{"source", &source}},
            {{"sites", &sites}, {"distances", &distances}, {"offsets", &offsets}}, stream);
  const distancing::Plan plan{.source = plane_of(source),
                              .type = source.type,
                              .lowest_site = options.conventions.lowest_site,
                              .highest_site = options.conventions.highest_site,
                              .invert = options.invert,
                              .distances = plane_or_null(distances),
                              .format = options.format,
                              .sites = plane_or_null(sites),
                              .has_short_sites = !sites.empty() && sites.type == i16,
                              .offsets = plane_or_null(offsets),
                              .has_unsigned_offsets = !offsets.empty() && offsets.type == u16,
                              .prefers_lower = options.conventions.prefers_lower};
  call.run([&] { distancing::run_on_cpu(plan); }, [&](auto on) { run_on_gpu(plan, on); });
}

}  // namespace

void distance_transform(ConstView source, View distances, const DistanceOptions& options,
                        Stream stream) {
  transform(source, {}, distances, true, options, stream);
}

void nearest_sites(ConstView source, View sites, View distances, const DistanceOptions& options,
                   Stream stream) {
  transform(source, sites, distances, false, options, stream);
}

}  // namespace pixact
