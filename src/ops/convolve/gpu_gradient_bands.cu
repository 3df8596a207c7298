// The 3x3 gradients of one channel of 8-bit samples on the GPU, in bands.
#include <numbers>

#include "core/lanes/words.cuh"
#include "ops/convolve/plan.h"
#include "ops/filter/gpu_band_writer.cuh"

namespace pixact::gpu::bands {
namespace {

using namespace convolving;
using stencils::toward_zero;

// The slopes of 8-bit samples are small integers. So these take the steps of nvcc's correctly
// rounded root and division without its tests for extremes, which would put a branch in each.

LANE_FN float square_root(float x) {
  float inverse;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(at_least(x, 1.F)));
  const float estimate = x * inverse;
  return fused(fused(-estimate, estimate, x), inverse * 0.5F, estimate);
}

LANE_FN float quotient(float a, float b) {
  const float inverse = reciprocal(b);
  const float estimate = a * inverse;
  return fused(fused(-estimate, b, a), inverse, estimate);
}

#include "ops/convolve/math.inc"

constexpr int kRows = 4;

enum Result { kX, kY, kMagnitude, kAngle, kResults };

struct Job {
  Stencil stencil;
  BandLayout layout;
  DifferenceWeights weights;
  NormKind norm;
  BandTarget targets[kResults];
};

__global__ void __launch_bounds__(kWarpSize, 16) gradient_bands(const __grid_constant__ Job job) {
  constexpr int kRun = Band<std::uint8_t>::kRun;
  extern __shared__ uint4 shared[];
  const Band<std::uint8_t> band(job.stencil, job.layout, reinterpret_cast<std::byte*>(shared));
  await_previous_kernel();
  if (band.place.height <= 0) return;
  band.start();

  float rows[3][kRun + 2]{};
#pragma unroll 1
  for (int y = -2; y < band.place.height; ++y) {
    band.slide(y + 2, rows);
    if (y < 0) continue;
    Slope<float> slopes[kRun];
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      slopes[i] =
          slope_of<1, float>(job.weights, [&](int dx, int dy) { return rows[1 + dy][i + 1 + dx]; });
    }
#pragma unroll 1
    for (int result = 0; result < kResults; ++result) {
      const BandTarget& target = job.targets[result];
      if (target.image.width == 0) continue;
      float values[kRun];
      const auto measure = [&](const auto& of) {
#pragma unroll
        for (int i = 0; i < kRun; ++i) values[i] = of(slopes[i]);
      };
      if (result == kAngle) {
        measure([](Slope<float> slope) { return slope.angle(); });
      } else if (result != kMagnitude) {
        measure([&](Slope<float> slope) { return result == kX ? slope.x : slope.y; });
      } else if (job.norm == NormKind::l2) {
        measure([](Slope<float> slope) { return slope.length(NormKind::l2); });
      } else {
        measure([&](Slope<float> slope) {
          return job.norm == NormKind::l1 ? slope.length(NormKind::l1)
                                          : slope.length(NormKind::inf);
        });
      }
      BandWriter(target, band.place, reinterpret_cast<std::byte*>(shared)).write_values(y, values);
    }
  }
}

}  // namespace
}  // namespace pixact::gpu::bands

bool pixact::convolving::try_bands_on_gpu(const Gradient& plan, Stream stream) {
  using namespace gpu;
  using namespace gpu::bands;
  const Stencil& stencil = plan.stencil;
  if (sample_bytes(stencil.type) != 1 || stencil.channels != 1 || stencil.window.width != 3)
    return false;
  for (const Target* target : {&plan.x, &plan.y, &plan.magnitude, &plan.angle}) {
    if (!is_band_type(target->type) || !target->rounding.keeps_values()) return false;
  }
  const std::optional<BandLayout> layout =
      lay_out_bands(stencil, SampleType::f32, LaneShape::of(stencil), kRows);
  if (!layout) return false;
  const Job job{
      stencil,
      *layout,
      plan.weights,
      plan.norm,
      {BandTarget(plan.x), BandTarget(plan.y), BandTarget(plan.magnitude), BandTarget(plan.angle)}};
  launch(gradient_bands, layout->shape(stencil), stream, job);
  return true;
}
