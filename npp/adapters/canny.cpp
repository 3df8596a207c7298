#include "adapters/canny.h"

#include <pixact/canny.h>

#include <algorithm>

#include "support/failure.h"

namespace pixact::npp {
namespace {

CannyKernel kernel_of(NppiDifferentialKernel filter, NppiMaskSize mask) {
  const bool is_sobel = filter == NPP_FILTER_SOBEL;
  require(is_sobel || filter == NPP_FILTER_SCHARR, NPP_BAD_ARGUMENT_ERROR, "eFilterType",
          "is neither Sobel nor Scharr");
  if (is_sobel && mask == NPP_MASK_SIZE_5_X_5) return CannyKernel::sobel5;
  require(mask == NPP_MASK_SIZE_3_X_3, NPP_MASK_SIZE_ERROR, "the mask",
          "is not 3x3, or 5x5 with Sobel");
  return is_sobel ? CannyKernel::sobel : CannyKernel::scharr;
}

NormKind norm_of(NppiNorm norm) {
  require(norm == nppiNormL1 || norm == nppiNormL2, NPP_BAD_ARGUMENT_ERROR, "eNorm",
          "is neither nppiNormL1 nor nppiNormL2");
  return norm == nppiNormL1 ? NormKind::l1 : NormKind::l2;
}

/// Strengths are whole numbers, and one that equals a threshold passes it.
double just_below(int threshold) { return std::max(threshold - 0.5, 0.0); }

}  // namespace

NppStatus filter_canny(Call call, SourceInImage source, Destination destination, NppiSize size,
                       NppiDifferentialKernel filter, NppiMaskSize mask, Npp16s low, Npp16s high,
                       NppiNorm norm, NppiBorderType border, const Npp8u* buffer) {
  require_pointer(buffer, "the scratch buffer");
  const FilterImages images = with_border(call, source, border);
  const View edges = call.write(destination, size)[0];
  const CannyOptions options{.kernel = kernel_of(filter, mask),
                             .norm = norm_of(norm),
                             .conventions = {images.options.conventions.offset, true}};
  require(low >= 0 && low <= high, NPP_BAD_ARGUMENT_ERROR, "nLowThreshold",
          "is not between 0 and nHighThreshold");
  // NPP keeps every peak that passes the low threshold, and programs are tuned to that.
  canny(images.source, edges, just_below(low), just_below(low), options, call.stream);
  return NPP_SUCCESS;
}

}  // namespace pixact::npp
