#include "adapters/watershed.h"

#include <pixact/watershed.h>

#include "adapters/label.h"
#include "support/failure.h"
#include "support/scratch.h"

namespace pixact::npp {

NppStatus watershed_scratch_size(Call /*call*/, NppiSize size, std::size_t* bytes) {
  return report_scratch_size(size, bytes);
}

NppStatus segment_watershed(Call call, Destination image, Npp32u* labels, int labels_step,
                            NppiNorm norm, NppiWatershedSegmentBoundaryType boundaries,
                            NppiSize size, const Npp8u* buffer) {
  require_pointer(buffer, "the scratch buffer");
  require(static_cast<unsigned>(boundaries) <= NPP_WATERSHED_SEGMENT_BOUNDARIES_ONLY,
          NPP_BAD_ARGUMENT_ERROR, "eSegmentBoundaryType", "is not a kind of boundary");
  const View heights = call.write(image, size)[0];
  const View segments = labels == nullptr ? View{}
                                          : call.write_plane("the labels", {labels, labels_step},
                                                             size, SampleType::u32);
  // The outlines are in the order of NPP's boundaries.
  level_basins(heights, segments,
               {connectivity_of(norm), static_cast<BasinStyle::Outline>(boundaries)}, call.stream);
  return NPP_SUCCESS;
}

}  // namespace pixact::npp
