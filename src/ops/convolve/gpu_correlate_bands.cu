// Correlation with small kernels on the GPU, in bands.
#include "ops/convolve/gpu_taps.cuh"
#include "ops/convolve/gpu_whole_sums.cuh"
#include "ops/convolve/plan.h"
#include "ops/filter/bands.h"
#include "ops/filter/gpu_band_writer.cuh"

namespace pixact::gpu::bands {
namespace {

using namespace convolving;

constexpr int kMostWeights = 64;

struct Job {
  Stencil stencil;  ///< Its window may be larger than the kernel, at the right and the bottom.
  BandLayout layout;
  BandTarget target;
  Size kernel;
  Series weights;
  float most_weight_in_f32;
  Rounding<double> rounding;
  int per_height;           ///< 2^16 over the height of the window, rounded up.
  float few[kMostWeights];  ///< The weights, if the series points at none.
};

template <class Whole, int kRun>
__device__ __forceinline__ void write_exactly(const BandWriter& writer, int y,
                                              const Whole (&sums)[kRun], const auto& finish) {
  float values[kRun];
#pragma unroll
  for (int x = 0; x < kRun; ++x) values[x] = finish(sums[x]);
  writer.write_values(y, values);
}

/// A kernel that fits a small rectangle. A lane keeps the weights and its windows' samples in
/// registers.
template <int kWidth, int kHeight>
struct Small {
  static constexpr int kRowsAtOnce = 1;

  template <class Sample, class Number = float>
  static __device__ __forceinline__ void run(const Job& job, const float* shared_weights,
                                             const Band<Sample>& band, const BandWriter& writer) {
    constexpr int kRun = Band<Sample>::kRun;
    Number weights[kWidth * kHeight];
#pragma unroll
    for (int i = 0; i < kWidth * kHeight; ++i) weights[i] = static_cast<Number>(shared_weights[i]);
    [[maybe_unused]] const I32Finisher finish(job.rounding, weights, job.stencil.type);
    Number rows[kHeight][kRun + kWidth - 1]{};
#pragma unroll 1
    for (int y = 1 - kHeight; y < band.place.height; ++y) {
      band.slide(y + kHeight - 1, rows);
      if (y < 0) continue;
      Number sums[kRun]{};
#pragma unroll
      for (int i = 0; i < kWidth * kHeight; ++i) {
        if (kIsFloat<Sample> && weights[i] == 0) continue;
#pragma unroll
        for (int x = 0; x < kRun; ++x) {
          sums[x] = plus_product(sums[x], weights[i], rows[i % kHeight][x + i / kHeight]);
        }
      }
      if constexpr (kIsFloat<Number>) {
        writer.write<Sample>(y, sums);
      } else {
        write_exactly(writer, y, sums, finish);
      }
    }
  }
};

template <class Shape>
constexpr bool kIsSmall = false;
template <int kWidth, int kHeight>
constexpr bool kIsSmall<Small<kWidth, kHeight>> = true;

/// A kernel of one row, along which a lane slides its windows.
struct LongRow {
  static constexpr int kRowsAtOnce = 1;

  template <class Sample>
  static __device__ __forceinline__ void run(const Job& job, const float* weights,
                                             const Band<Sample>& band, const BandWriter& writer) {
    constexpr int kRun = Band<Sample>::kRun;
#pragma unroll 1
    for (int y = 0; y < band.place.height; ++y) {
      band.await_row(y);
      const std::byte* next = band.at(0, y);
      float sums[kRun]{};
      add_taps<kRun, 1, kIsFloat<Sample>>(weights, job.kernel.width, sums, [&](float (&step)[1]) {
        band.read(next, step);
        next += job.layout.offsets.bytes[1];
      });
      writer.write<Sample>(y, sums);
    }
  }
};

/// A kernel of one column, down which a lane slides the windows of a few rows.
struct TallColumn {
  static constexpr int kRowsAtOnce = 4;

  template <class Sample>
  static __device__ __forceinline__ void run(const Job& job, const float* weights,
                                             const Band<Sample>& band, const BandWriter& writer) {
    constexpr int kRun = Band<Sample>::kRun;
    const int last_row = band.place.height + job.kernel.height - 2;
    band.await_all_rows();
#pragma unroll 1
    for (int top = 0; top < band.place.height; top += kRowsAtOnce) {
      float sums[kRowsAtOnce * kRun]{};
      int next = top;
      add_taps<kRowsAtOnce, kRun, kIsFloat<Sample>>(
          weights, job.kernel.height, sums,
          [&](float (&step)[kRun]) { band.read(band.at(0, min(next++, last_row)), step); });
#pragma unroll 1
      for (int y = top; y < min(top + kRowsAtOnce, band.place.height); ++y) {
        float row[kRun];
#pragma unroll
        for (int i = 0; i < kRun; ++i) row[i] = sums[i];
        writer.write<Sample>(y, row);
#pragma unroll
        for (int i = kRun; i < kRowsAtOnce * kRun; ++i) sums[i - kRun] = sums[i];
      }
    }
  }
};

__device__ __noinline__ float finished(std::int64_t sum, const Rounding<double>& rounding) {
  return finished_quotient(static_cast<double>(sum) / rounding.divisor, rounding);
}

/// For weights of i32 in the GPU's memory that turn out to be too large for f32.
template <class Sample>
__device__ __forceinline__ void correlate_exactly(const Job& job, const Band<Sample>& band,
                                                  const BandWriter& writer) {
  constexpr int kRun = Band<Sample>::kRun;
  const auto [width, height] = job.kernel;
  band.await_all_rows();
#pragma unroll 1
  for (int y = 0; y < band.place.height; ++y) {
    std::int64_t sums[kRun]{};
#pragma unroll 1
    for (int dy = 0; dy < height; ++dy) {
#pragma unroll 1
      for (int dx = 0; dx < width; ++dx) {
        const std::int64_t weight = job.weights.at<std::int32_t>(dy * width + dx);
        int samples[kRun];
        band.read(band.at(dx, y + dy), samples);
#pragma unroll
        for (int x = 0; x < kRun; ++x) sums[x] += weight * samples[x];
      }
    }
    write_exactly(writer, y, sums, [&](std::int64_t sum) { return finished(sum, job.rounding); });
  }
}

/// Puts the weights in shared memory, column by column of the window, and returns the total
/// of their magnitudes, which for whole ones is exact below 2^24.
__device__ __forceinline__ float fetch_weights(const Job& job, float* weights) {
  const int count = job.stencil.window.width * job.stencil.window.height;
  const int height = job.stencil.window.height;
  float total = 0;
  Series series = job.weights;
  if (series.data == nullptr) series.data = reinterpret_cast<const std::byte*>(job.few);
#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += kWarpSize) {
    const int x = i * job.per_height >> 16;
    const int y = i - x * height;
    const bool exists = x < job.kernel.width && y < job.kernel.height;
    const int bits = exists ? series.at<int>(y * job.kernel.width + x) : 0;
    const float weight =
        series.type == SampleType::f32 ? __int_as_float(bits) : static_cast<float>(bits);
    weights[i] = weight;
    total += fabsf(weight);
  }
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    total += __shfl_xor_sync(kAllLanes, total, distance);
  }
  __syncwarp();
  return total;
}

template <class Sample, class Shape>
__global__ void __launch_bounds__(kWarpSize, 12) correlate_bands(const __grid_constant__ Job job) {
  extern __shared__ uint4 shared[];
  __shared__ float weights[kMostWeights];
  const Band<Sample> band(job.stencil, job.layout, reinterpret_cast<std::byte*>(shared));
  const BandWriter writer(job.target, band.place, reinterpret_cast<std::byte*>(shared));
  await_previous_kernel();
  if (band.place.height <= 0) return;
  band.start();
  const float total = fetch_weights(job, weights);
  if constexpr (!kIsFloat<Sample>) {
    // The vote tells the compiler that the warp stays together.
    if (__any_sync(kAllLanes, total > job.most_weight_in_f32)) {
      if constexpr (sizeof(Sample) == 2 && kIsSmall<Shape>) {
        if (__all_sync(kAllLanes, suits_i32(total, job.rounding))) {
          return Shape::template run<Sample, int>(job, weights, band, writer);
        }
      }
      return correlate_exactly(job, band, writer);
    }
  }
  Shape::run(job, weights, band, writer);
}

template <class Shape>
bool try_shape(const Correlation& plan, Size window, Stream stream) {
  Stencil stencil = plan.stencil;
  stencil.window = window;
  const std::optional<BandLayout> layout =
      lay_out_bands(stencil, plan.target.type, LaneShape::of(stencil, Shape::kRowsAtOnce),
                    usual_band_rows(stencil));
  if (!layout) return false;
  Job job{stencil,
          *layout,
          BandTarget(plan.target),
          plan.stencil.window,
          plan.weights,
          static_cast<float>(plan.most_weight_in_f32),
          plan.target.rounding,
          divide_up(1 << 16, window.height)};
  if (plan.weights_are_on_host) {
    for (int i = 0; i < plan.weights.count; ++i) job.few[i] = static_cast<float>(plan.weights[i]);
    job.weights = {nullptr, plan.weights.count, sizeof(float), SampleType::f32};
  }
  visit_band_sample(stencil.type, [&]<class Sample>(Sample /*type*/) {
    launch(correlate_bands<Sample, Shape>, layout->shape(stencil), stream, job);
  });
  return true;
}

}  // namespace
}  // namespace pixact::gpu::bands

bool pixact::convolving::try_bands_on_gpu(const Correlation& plan, Stream stream) {
  using namespace gpu::bands;
  if (plan.most_weight_in_f32 == kNeverF32 || plan.weights.count > kMostWeights ||
      !divides_by_product(plan)) {
    return false;
  }
  if (plan.weights_are_on_host &&
      filtering::try_byte_kernel_on_gpu(plan.stencil, plan.target, plan.weights, stream)) {
    return true;
  }
  const Size window = plan.stencil.window;
  const int side = std::max(window.width, window.height);
  if (side <= 5 && window.height == 1) return try_shape<Small<5, 1>>(plan, {5, 1}, stream);
  if (side <= 5 && window.width == 1) return try_shape<Small<1, 5>>(plan, {1, 5}, stream);
  if (window.height == 1) return try_shape<LongRow>(plan, window, stream);
  if (side <= 3) return try_shape<Small<3, 3>>(plan, {3, 3}, stream);
  if (side <= 5 && window.width > 1) return try_shape<Small<5, 5>>(plan, {5, 5}, stream);
  return window.width == 1 && try_shape<TallColumn>(plan, window, stream);
}
