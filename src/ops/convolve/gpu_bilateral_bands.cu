// The bilateral filter of single channels on the GPU, in bands.
//
// The weights of 8-bit samples in a small window come from a table, which each warp works out.
#include "ops/convolve/gpu_math.cuh"
#include "ops/filter/gpu_band_writer.cuh"

namespace pixact::gpu::bands {
namespace {

using namespace convolution_math;

/// Loading costs little beside the weights, so bands are short and share the work out evenly.
constexpr int kRows = 4;
constexpr int kDifferences = 256;
constexpr int kLargestRadiusWithTable = 5;

struct Job {
  Bilateral plan;
  BandLayout layout;
  BandTarget target;
};

/// The table has a row for each neighbour with 0 <= dy <= dx, which stands for its mirror images.
PIXACT_HOST_DEVICE int table_row(int dx, int dy) { return dx * (dx + 1) / 2 + dy - 1; }

__device__ __forceinline__ void fill_table(const Bilateral& plan, float* table) {
#pragma unroll 1
  for (int dx = 1; dx <= plan.radius(); ++dx) {
#pragma unroll 1
    for (int dy = 0; dy <= dx; ++dy) {
#pragma unroll
      for (int first = 0; first < kDifferences; first += kWarpSize) {
        const int difference = first + threadIdx.x;
        table[table_row(dx, dy) * kDifferences + difference] = weight_between<float, 1>(
            [](int) { return 0.F; }, [&](int) { return static_cast<float>(difference); },
            plan.cost_at(dx, dy), plan.value_cost);
      }
    }
  }
}

/// The bits of a subnormal float are an integer, so one multiply-add makes the offset.
__device__ __forceinline__ float look_up(const float* table, int row, float difference) {
  const float offset =
      fused(difference, float_from(sizeof(float)), float_from(row * kDifferences * sizeof(float)));
  return *reinterpret_cast<const float*>(reinterpret_cast<const std::byte*>(table) +
                                         bits_of(offset));
}

template <class Sample, bool kHasTable>
__global__ void __launch_bounds__(kWarpSize, 16) bilateral_bands(const __grid_constant__ Job job) {
  constexpr int kRun = Band<Sample>::kRun;
  extern __shared__ uint4 shared[];
  const Bilateral& plan = job.plan;
  const int radius = plan.radius();
  const Band<Sample> band(plan.stencil, job.layout, reinterpret_cast<std::byte*>(shared));
  const BandWriter writer(job.target, band.place, reinterpret_cast<std::byte*>(shared));
  auto* table = reinterpret_cast<float*>(shared + job.layout.bytes / sizeof(uint4));
  if constexpr (kHasTable) fill_table(plan, table);
  await_previous_kernel();
  if (band.place.height <= 0) return;
  band.start();
  band.await_all_rows();

#pragma unroll 1
  for (int y = 0; y < band.place.height; ++y) {
    BilateralMean<float, 1> pixels[kRun];
    float values[kRun];
    band.read(band.at(radius, y + radius), values);
#pragma unroll
    for (int i = 0; i < kRun; ++i) pixels[i].start([&](int) { return values[i]; });
#pragma unroll 1
    for (int dy = -radius; dy <= radius; dy += plan.step) {
      const std::byte* middle = band.at(radius, y + radius + dy);
      plan.for_each_neighbour(dy, [&](int dx, float cost) {
        band.read(middle + dx * job.layout.offsets.bytes[1], values);
        const int row = table_row(max(abs(dx), abs(dy)), min(abs(dx), abs(dy)));
#pragma unroll
        for (int i = 0; i < kRun; ++i) {
          const auto neighbour = [&](int) { return values[i]; };
          if constexpr (kHasTable) {
            const float weight = look_up(table, row, fabsf(values[i] - pixels[i].centre[0]));
            pixels[i].total += weight;
            pixels[i].add_differences(true, weight, neighbour);
          } else {
            pixels[i].weigh_and_add(cost, plan.value_cost, neighbour);
          }
        }
      });
    }
#pragma unroll
    for (int i = 0; i < kRun; ++i) values[i] = pixels[i].mean(0);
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
    shape.shared_bytes =
        layout->bytes + table_row(plan.radius() + 1, 0) * kDifferences * sizeof(float);
    launch(bilateral_bands<std::uint8_t, true>, shape, stream, job);
    return true;
  }
  visit_band_sample(stencil.type, [&]<class Sample>(Sample /*type*/) {
    launch(bilateral_bands<Sample, false>, shape, stream, job);
  });
  return true;
}
