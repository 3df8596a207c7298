// The commonest chain on the CPU, as one loop: decoding a video frame of u8, crops, a bilinear
// resize, and a cast to planes of floats if one ends the pass.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>

#include "pipeline/step.h"

namespace pixact::pipeline {

/// Those of a video frame, or one for each of its colours.
using Planes = std::array<ConstPlane, 3>;

inline Planes planes_of(const PipelineInput& input) {
  return {plane_of(input.planes[0]), plane_of(input.planes[1]), plane_of(input.planes[2])};
}

struct BilinearChain {
  Planes frame;                  ///< Only their widths count.
  const Mix* decoder = nullptr;  ///< Null if the loop is to read colours that have been decoded.
  Point origin{};                ///< Where the resize's source starts in the frame.
  const resizing::Plan* resize = nullptr;
  std::size_t step = 0;  ///< How many come before the resize.
  /// If it is set, it ends the pass in planes of f32 or f16. Otherwise the loop makes pixels of u8.
  const pointwise::Plan* cast = nullptr;
};

/// The start of a pass, if the loop takes it and is the quickest way.
std::optional<BilinearChain> bilinear_start_of(std::span<const Bound* const> stages,
                                               const PipelineInput& input, bool ends_in_planes);

/// A chain with its weights worked out. Any number of threads may use it at once.
class BilinearLoop {
 public:
  virtual ~BilinearLoop() = default;

  /// Makes the result's rows from `top` on. Of the source, only the rows that those read need
  /// exist.
  virtual void make(const Planes& source, int top, const Target& rows) const = 0;
  /// How many of the result's rows have their first tap above a row of the source.
  [[nodiscard]] virtual int rows_above(int y) const = 0;
};

/// Null on a processor without FMA.
std::unique_ptr<BilinearLoop> prepare_bilinear(const BilinearChain& chain);

/// Runs tasks that cut boxes from one frame, if the loop takes each whole and they would decode
/// its pixels many times over. It decodes each band of the frame once, and makes the rows of all
/// the results that lie in it while it is in the cache. Otherwise it returns false.
bool run_crops_of_frame(std::span<const Task> tasks);

}  // namespace pixact::pipeline
