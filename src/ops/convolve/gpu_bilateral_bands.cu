// The bilateral filter of single channels on the GPU, in bands.
//
// The weights of 8-bit samples in a small window come from a table, which each warp works out.
#include "ops/convolve/gpu_weight_table.cuh"
#include "ops/filter/gpu_band_writer.cuh"

namespace pixact::gpu::bands {
namespace {

using namespace convolution_math;

/// Loading costs little beside the weights, so bands are short and share the work out evenly.
constexpr int kRows = 4;
constexpr int kLargestRadiusWithTable = 5;

using Sums = BilateralSums<float, 1>;

struct Job {
  Bilateral plan;
  BandLayout layout;
  BandTarget target;
};

template <class Sample, bool kHasTable>
__global__ void __launch_bounds__(kWarpSize, 16) bilateral_bands(const __grid_constant__ Job job) {
  constexpr int kRun = Band<Sample>::kRun;
  extern __shared__ uint4 shared[];
  const Bilateral& plan = job.plan;
  const int radius = plan.radius();
  const Band<Sample> band(plan.stencil, job.layout, reinterpret_cast<std::byte*>(shared));
  const BandWriter writer(job.target, band.place, reinterpret_cast<std::byte*>(shared));
  const WeightTable table{reinterpret_cast<float*>(shared + job.layout.bytes / sizeof(uint4))};
  if constexpr (kHasTable) table.fill<kWarpSize>(plan);
  await_previous_kernel();
  if (band.place.height <= 0) return;
  band.start();
  band.await_all_rows();

#pragma unroll 1
  for (int y = 0; y < band.place.height; ++y) {
    Sums sums[kRun];
    float pixels[kRun];
    float values[kRun];
    band.read(band.at(radius, y + radius), pixels);
#pragma unroll
    for (Sums& each : sums) each.start();
#pragma unroll 1
    for (int dy = -radius; dy <= radius; dy += plan.step) {
      const std::byte* middle = band.at(radius, y + radius + dy);
      plan.for_each_neighbour(dy, [&](int dx, float cost) {
        band.read(middle + dx * job.layout.offsets.bytes[1], values);
        const int row = WeightTable::row_for(dx, dy);
#pragma unroll
        for (int i = 0; i < kRun; ++i) {
          const float difference[]{values[i] - pixels[i]};
          if constexpr (kHasTable) {
            sums[i].add(table.weight(row, difference[0]), difference);
          } else {
            sums[i].add_at_cost(cost_of(difference, cost, plan.value_cost), difference);
          }
        }
      });
    }
#pragma unroll
    for (int i = 0; i < kRun; ++i) values[i] = sums[i].mean(pixels[i]);
    writer.write<Sample>(y, values);
  }
}

}  // namespace
}  // namespace pixact::gpu::bands

bool pixact::convolving::try_bands_on_gpu(const Bilateral& plan, Stream stream) {
  using namespace gpu;
  using namespace gpu::bands;
  const Stencil& stencil = plan.stencil;
  const std::optional<BandLayout> layout =
      lay_out_bands(stencil, stencil.type, LaneShape::of(stencil), kRows);
  if (plan.joint_channels != 1 || !layout) return false;
  const Job job{plan, *layout, BandTarget(plan.target)};
  LaunchShape shape = layout->shape(stencil);
  if (sample_bytes(stencil.type) == 1 && plan.radius() <= kLargestRadiusWithTable) {
    shape.shared_bytes += WeightTable::size_for(plan.radius()) * sizeof(float);
    launch(bilateral_bands<std::uint8_t, true>, shape, stream, job);
    return true;
  }
  visit_band_sample(stencil.type, [&]<class Sample>(Sample /*type*/) {
    launch(bilateral_bands<Sample, false>, shape, stream, job);
  });
  return true;
}
