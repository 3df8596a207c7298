// The entry point of a batch whose lists only the GPU can read.
#include "ops/resize/listed.h"

#include "core/check.h"
#include "core/cuda/runtime.h"
#include "core/kept_alpha.h"

namespace pixact {

stretching::Verdict stretching::resize_listed(const ListedResizes& list,
                                              const ResizeOptions& options,
                                              [[maybe_unused]] Stream stream) {
  using enum SampleType;
  require(list.type == u8 || list.type == f16 || list.type == f32,
          "the samples of listed images must be u8, f16 or f32");
  require(list.channels == 1 || list.channels == 3 || list.channels == 4,
          "listed images have {} channels; they must have 1, 3 or 4", list.channels);
  require(options.keep_channels == 0 || is_alpha_alone(options.keep_channels, list.channels),
          "listed images can keep only the fourth of four channels");
  require(list.count > 0, "count is {}; it must be at least 1", list.count);
  require(!options.antialias, "listed images cannot be antialiased");
  check_enum("interpolation", options.interpolation, Resampling::area);
  const gpu::Scope scope(list.gpu);
  if constexpr (kHasCuda) return resizing::run_on_gpu(list, options, stream);
  return {};
}

}  // namespace pixact
