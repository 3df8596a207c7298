// Small separable filters on the GPU. A lane walks down its band, and keeps the unfinished sums of
// its windows' columns in registers.
#include "ops/filter/bands.h"
#include "ops/filter/gpu_band_writer.cuh"

namespace pixact::gpu::bands {
namespace {

constexpr int kLongestSide = 5;

template <class Real>
struct Job {
  Stencil stencil;
  BandLayout layout;
  BandTarget target;
  Real centre;
  Real area;  ///< The divisor of a box of floats, or 1.
  Real reciprocal;
  Real across[kLongestSide];
  Real down[kLongestSide];
};

/// A quotient by a small odd number is never near a tie, so one correction rounds it as a division
/// would. An infinity's correction is NaN, which `fmin` makes a number.
template <class Real>
LANE_FN Real over_area(const Job<Real>& job, Real sum) {
  constexpr Real kLargest = std::numeric_limits<Real>::max();
  const Real estimate = sum * job.reciprocal;
  return fused(-fmin(fused(estimate, job.area, -sum), kLargest), job.reciprocal, estimate);
}

template <class Sample, int kSide>
__global__ void __launch_bounds__(kWarpSize, 16)
    filter_bands(const __grid_constant__ Job<RealFor<Sample>> job) {
  using Real = RealFor<Sample>;
  constexpr int kRun = Band<Sample>::kRun;
  constexpr int kColumns = kRun + kSide - 1;
  extern __shared__ uint4 shared[];
  const Band<Sample> band(job.stencil, job.layout, reinterpret_cast<std::byte*>(shared));
  const BandWriter writer(job.target, band.place, reinterpret_cast<std::byte*>(shared));
  await_previous_kernel();
  if (band.place.height <= 0) return;
  band.start();

  Real columns[kSide][kColumns]{};  // Those at index i have i + 1 taps.
#pragma unroll 1
  for (int y = 1 - kSide; y < band.place.height; ++y) {
    Real samples[kColumns];
    band.await_row(y + kSide - 1);
    band.read(band.at(0, y + kSide - 1), samples);
#pragma unroll
    for (int tap = kSide - 1; tap >= 0; --tap) {
#pragma unroll
      for (int x = 0; x < kColumns; ++x) {
        columns[tap][x] = fused(job.down[tap], samples[x], tap == 0 ? Real{} : columns[tap - 1][x]);
      }
    }
    if (y < 0) continue;

    Real sums[kRun]{};
#pragma unroll
    for (int tap = 0; tap < kSide; ++tap) {
#pragma unroll
      for (int x = 0; x < kRun; ++x) {
        sums[x] = fused(job.across[tap], columns[kSide - 1][x + tap], sums[x]);
      }
    }
    if (job.centre != 0) {
      Real own[kRun];
      band.read(band.at(kSide / 2, y + kSide / 2), own);
#pragma unroll
      for (int x = 0; x < kRun; ++x) {
        // Adding 0 drops a zero's sign, as the other back ends' sums do.
        sums[x] = fused(job.centre, kIsFloat<Sample> ? own[x] + 0 : own[x], sums[x]);
      }
    }
    if (kIsFloat<Sample> && job.area != 1) {
#pragma unroll
      for (Real& sum : sums) sum = over_area(job, sum);
    }
    if constexpr (kIsFloat<Sample>) {
      writer.write_with<kRun>(y, [&](std::byte* row) {
#pragma unroll
        for (int x = 0; x < kRun; ++x)
          job.target.offsets.template pixel<Real>(row + band.place.own * sizeof(Real), x) = sums[x];
      });
    } else {
      writer.write<Sample>(y, sums);
    }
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

template <class Sample>
void run_bands(const Plan& plan, const BandLayout& layout, Stream stream) {
  using Real = RealFor<Sample>;
  const int side = plan.stencil.window.width;
  const auto finish = plan.finish.as<Real>();
  Job<Real> job{plan.stencil,  layout,         BandTarget(target_of(plan)),
                finish.centre, finish.divisor, finish.reciprocal};
  for (int i = 0; i < side; ++i) {
    job.across[i] = plan.across.empty() ? 1 : plan.across[i];
    job.down[i] = plan.down.empty() ? 1 : plan.down[i];
  }
  launch(side == 3 ? filter_bands<Sample, 3> : filter_bands<Sample, kLongestSide>,
         layout.shape(plan.stencil), stream, job);
}

}  // namespace
}  // namespace pixact::gpu::bands

bool pixact::filtering::try_bands_on_gpu(const Plan& plan, Stream stream) {
  using namespace gpu;
  using namespace gpu::bands;
  const Stencil& stencil = plan.stencil;
  const Target target = target_of(plan);
  if (try_as_byte_kernel(plan, target, stream)) return true;

  const int side = stencil.window.width;
  if (stencil.window.height != side || (side != 3 && side != kLongestSide)) return false;
  const bool is_double = stencil.type == SampleType::f64 && stencil.keep_channels == 0;
  const bool has_usual_divisor = plan.finish.divisor == 1 || plan.finish.divisor == side * side;
  if (!(is_double || is_band_type(stencil.type)) || !has_usual_divisor) return false;
  const std::optional<BandLayout> layout = lay_out_bands_of_any_type(
      stencil, stencil.type, LaneShape::of(stencil), usual_band_rows(stencil), side - 1);
  if (!layout) return false;
  if (is_double) {
    run_bands<double>(plan, *layout, stream);
  } else {
    visit_band_sample(stencil.type, [&]<class Sample>(Sample /*type*/) {
      run_bands<Sample>(plan, *layout, stream);
    });
  }
  return true;
}
