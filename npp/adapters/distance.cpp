#include "adapters/distance.h"

#include <pixact/copy.h>
#include <pixact/distance.h>

#include <algorithm>
#include <utility>

#include "support/failure.h"

namespace pixact::npp {
namespace {

/// An optional result with two samples for each pixel.
View pairs_of(Call& call, const char* name, Destination image, NppiSize size, SampleType type) {
  if (image.data[0] == nullptr) return {};
  View view = call.write_plane(name, image, {2 * size.width, size.height}, type);
  view.width /= 2;
  view.channels = 2;
  return view;
}

DistanceFormat format_of(SampleType type) {
  if (type == SampleType::u16) return DistanceFormat::whole;
  return type == SampleType::f32 ? DistanceFormat::float32 : DistanceFormat::float64;
}

}  // namespace

NppStatus transform_distances(Call call, Sites sites, Voronoi voronoi, Destination offsets,
                              Destination transform, NppiSize size, const Npp8u* buffer,
                              const Npp8u* antialiasing_buffer, SampleType offsets_type) {
  using enum SampleType;
  require_pointer(buffer, "the scratch buffer");
  require(antialiasing_buffer == nullptr, NPP_NOT_SUPPORTED_MODE_ERROR, "antialiasing",
          "is not implemented");
  require(std::max(size.width, size.height) <= NPP_MAX_16S, NPP_SIZE_ERROR, "the region",
          "has a side of more than 32767 pixels");
  require(sites.lowest <= sites.highest, NPP_RANGE_ERROR, "nMinSiteValue",
          "is not at most nMaxSiteValue");
  const ConstView source = call.read(sites.image, size)[0];
  View diagram = pairs_of(call, "the diagram", {voronoi.diagram, voronoi.diagram_step}, size, i16);
  View indices = pairs_of(call, "the indices", {voronoi.indices, voronoi.indices_step}, size, i16);
  const DistanceOptions options{
      .format = format_of(call.destination.type),
      .conventions = {sites.lowest, sites.highest,
                      pairs_of(call, "the offsets", offsets, size, offsets_type), true}};
  const View distances = transform.data[0] == nullptr ? View{} : call.write(transform, size)[0];
  if (diagram.data == nullptr) std::swap(diagram, indices);
  require(diagram.data != nullptr || distances.data != nullptr ||
              options.conventions.offsets.data != nullptr,
          NPP_NULL_POINTER_ERROR, "every result", "is a null pointer");

  nearest_sites(source, diagram, distances, options, call.stream);
  if (!indices.empty()) copy(diagram, indices, {}, call.stream);
  return NPP_SUCCESS;
}

}  // namespace pixact::npp
