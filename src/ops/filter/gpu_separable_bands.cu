// Small separable filters on the GPU. A lane walks down its band, and keeps the unfinished sums of
// its windows' columns in registers.
#include "ops/filter/bands.h"
#include "ops/filter/gpu_band_writer.cuh"

namespace pixact::gpu::bands {
namespace {

constexpr int kLongestSide = 5;

struct Job {
  Stencil stencil;
  BandLayout layout;
  BandTarget target;
  float centre;
  float across[kLongestSide];
  float down[kLongestSide];
};

template <class Sample, int kSide>
__global__ void __launch_bounds__(kWarpSize, 16) filter_bands(const __grid_constant__ Job job) {
  constexpr int kRun = Band<Sample>::kRun;
  constexpr int kColumns = kRun + kSide - 1;
  extern __shared__ uint4 shared[];
  const Band<Sample> band(job.stencil, job.layout, reinterpret_cast<std::byte*>(shared));
  const BandWriter writer(job.target, band.place, reinterpret_cast<std::byte*>(shared));
  await_previous_kernel();
  if (band.place.height <= 0) return;
  band.start();

  float columns[kSide][kColumns]{};  // Those at index i have i + 1 taps.
#pragma unroll 1
  for (int y = 1 - kSide; y < band.place.height; ++y) {
    float samples[kColumns];
    band.await_row(y + kSide - 1);
    band.read(band.at(0, y + kSide - 1), samples);
#pragma unroll
    for (int tap = kSide - 1; tap >= 0; --tap) {
#pragma unroll
      for (int x = 0; x < kColumns; ++x) {
        columns[tap][x] = fused(job.down[tap], samples[x], tap == 0 ? 0 : columns[tap - 1][x]);
      }
    }
    if (y < 0) continue;

    float sums[kRun]{};
#pragma unroll
    for (int tap = 0; tap < kSide; ++tap) {
#pragma unroll
      for (int x = 0; x < kRun; ++x) {
        sums[x] = fused(job.across[tap], columns[kSide - 1][x + tap], sums[x]);
      }
    }
    if (job.centre != 0) {
      float own[kRun];
      band.read(band.at(kSide / 2, y + kSide / 2), own);
#pragma unroll
      for (int x = 0; x < kRun; ++x) {
        // Adding 0 drops a zero's sign, as the other back ends' sums do.
        sums[x] = fused(job.centre, kIsFloat<Sample> ? own[x] + 0 : own[x], sums[x]);
      }
    }
    writer.write<Sample>(y, sums);
  }
}

/// For a box of up to 3x3, and for weights that are whole eighths, as those of the default
/// sharpening are.
bool try_as_byte_kernel(const Plan& plan, Target target, Stream stream) {
  const auto [width, height] = plan.stencil.window;
  if (sample_bytes(plan.stencil.type) != 1 || std::max(width, height) > 3) return false;
  const bool is_box = plan.across.empty();
  const double scale = is_box || plan.finish.divisor != 1 ? 1 : 8;
  // Only then are the float sums that it stands for exact.
  const auto is_whole = [](double weight) { return weight == trunc(weight); };
  if (!std::ranges::all_of(plan.down, is_whole) || !is_whole(scale * plan.finish.centre) ||
      !std::ranges::all_of(plan.across, [&](double weight) { return is_whole(scale * weight); })) {
    return false;
  }
  double weights[3 * 3];
  for (int i = 0; i < width * height; ++i) {
    weights[i] = is_box ? 1 : scale * plan.across[i % width] * plan.down[i / width];
  }
  weights[height / 2 * width + width / 2] += scale * plan.finish.centre;
  target.rounding.divisor *= scale;
  return try_byte_kernel_on_gpu(plan.stencil, target, series_of(weights, width * height), stream);
}

}  // namespace
}  // namespace pixact::gpu::bands

bool pixact::filtering::try_bands_on_gpu(const Plan& plan, Stream stream) {
  using namespace gpu;
  using namespace gpu::bands;
  const Stencil& stencil = plan.stencil;
  const Finish<double>& finish = plan.finish;
  Target target{
      stencil.destination, stencil.type, stencil.channels, stencil.keep_channels,
      rounding_for(stencil.type, finish.truncates ? std::optional(finish.bias) : std::nullopt)};
  target.rounding.divisor = finish.divisor;
  if (try_as_byte_kernel(plan, target, stream)) return true;

  const int side = stencil.window.width;
  if (stencil.window.height != side || (side != 3 && side != kLongestSide)) return false;
  const std::optional<BandLayout> layout =
      lay_out_bands(stencil, stencil.type, LaneShape::of(stencil), usual_band_rows(stencil));
  if (!layout) return false;
  Job job{stencil, *layout, BandTarget(target), static_cast<float>(finish.centre)};
  for (int i = 0; i < side; ++i) {
    job.across[i] = plan.across.empty() ? 1 : plan.across[i];
    job.down[i] = plan.down.empty() ? 1 : plan.down[i];
  }
  visit_band_sample(stencil.type, [&]<class Sample>(Sample /*type*/) {
    launch(side == 3 ? filter_bands<Sample, 3> : filter_bands<Sample, kLongestSide>,
           layout->shape(stencil), stream, job);
  });
  return true;
}
