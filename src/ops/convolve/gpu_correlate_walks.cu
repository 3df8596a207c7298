// Correlation with kernels of up to 5x5 on the GPU, in walks.
//
// A thread takes one sample of a float or a 32-bit type, and an aligned run of narrower integers.
#include <tuple>

#include "ops/convolve/arguments.h"
#include "ops/convolve/gpu_walk_rows.cuh"
#include "ops/convolve/gpu_whole_sums.cuh"

namespace pixact::gpu::walks {
namespace {

using filtering::Finish;

constexpr int kLongestSide = 5;
/// If runs asked for all their rows at once, the first would wait behind the others.
constexpr int kRunsLead = 7;

struct Job {
  Stencil stencil;  ///< Its window may be larger than the kernel, at the right and the bottom.
  Size kernel;
  Series weights;
  float most_weight_in_f32;
  Rounding<float> in_f32;
  Rounding<double> in_f64;
  float reciprocal;  ///< Of the divisor.
  bool keeps_values;
  int rows;
  int runs_begin, runs_end;                 ///< The samples of a row that runs cover.
  double few[kLongestSide * kLongestSide];  ///< The weights, if the series points at none.
};

/// Weight i of the window, column by column, is in lane i.
template <class Real, int kHeight>
LANE_FN Real lanes_weight(const Job& job) {
  const int x = lane() / kHeight;
  const int y = lane() % kHeight;
  if (x >= job.kernel.width || y >= job.kernel.height) return 0;
  const int i = y * job.kernel.width + x;
  return static_cast<Real>(job.weights.data == nullptr ? job.few[i] : job.weights[i]);
}

template <class T, int kRun>
LANE_FN void divide_and_offset(const Job& job, float (&sums)[kRun]) {
  const Finish<float> finish{.divisor = job.in_f32.divisor, .reciprocal = job.reciprocal};
#pragma unroll
  for (float& sum : sums) {
    sum = stencils::mean_of<T>(sum, finish);
    if (!kIsFloat<T> || job.in_f32.offset != 0) sum += job.in_f32.offset;
  }
}

__device__ __noinline__ double divided_and_offset(double sum, const Rounding<double>& rounding) {
  sum /= rounding.divisor;
  return rounding.offset == 0 ? sum : sum + rounding.offset;
}

template <class T>
LANE_FN void divide_and_offset(const Job& job, double (&sums)[1]) {
  sums[0] = divided_and_offset(sums[0], job.in_f64);
}

/// The sizes and types of a correlation.
template <class Source, class Result, int kColumns, int kRows>
struct Form {
  using From = Source;
  using To = Result;
  static constexpr int kWidth = kColumns;
  static constexpr int kHeight = kRows;
  static constexpr int kArea = kColumns * kRows;
};

/// Finite samples need not skip weights of 0.
template <class F, class Gait, bool kSkipsZeros, class Real, class Reader>
LANE_FN void correlate_along(const Job& job, const Path& path, const auto& prefetcher,
                             const Reader& reader, ColumnWriter<typename F::To> writer,
                             Real own_weight) {
  Real weights[F::kArea];
#pragma unroll
  for (int i = 0; i < F::kArea; ++i) weights[i] = shared_from(own_weight, i);
  const bool keeps_values = job.keeps_values;
  [[maybe_unused]] const I32Finisher finish(job.in_f64, weights, job.stencil.type);
  walk<Real, F::kHeight, Gait>(reader, path, prefetcher, [&](const auto& window, int rows_left) {
    Real sums[Gait::kRows][Reader::kRun]{};
#pragma unroll
    for (int i = 0; i < F::kArea; ++i) {
      if (kSkipsZeros && weights[i] == 0) continue;
#pragma unroll
      for (int y = 0; y < Gait::kRows; ++y) {
#pragma unroll
        for (int x = 0; x < Reader::kRun; ++x) {
          sums[y][x] =
              plus_product(sums[y][x], weights[i], window(i / F::kHeight, i % F::kHeight + y, x));
        }
      }
    }
    if constexpr (kIsFloat<Real>) {
      if (!keeps_values) {
#pragma unroll
        for (auto& row : sums) divide_and_offset<typename F::From>(job, row);
      }
#pragma unroll
      for (int y = 0; y < Gait::kRows; ++y) {
        writer.write(sums[y], job.in_f32.truncates, y == 0 || y < rows_left);
      }
    } else {
      static_assert(Gait::kRows == 1);
      float values[Reader::kRun];
#pragma unroll
      for (int x = 0; x < Reader::kRun; ++x) values[x] = finish(sums[0][x]);
      writer.write(values, job.in_f32.truncates);
    }
  });
}

/// Makes one sample of each row, if the row has it.
template <class F, class Gait, bool kSkipsZeros, class Real>
LANE_FN void correlate_sample(const Job& job, const Path& path, const auto& prefetcher, int sample,
                              Real own_weight) {
  const Stencil& stencil = job.stencil;
  const int end = stencil.row_samples();
  const SampleReader<typename F::From, F::kWidth> reader(stencil, min(sample, end - 1));
  const bool is_written = sample < end && !has_channel(stencil.keep_channels, reader.channel);
  correlate_along<F, Gait, kSkipsZeros>(
      job, path, prefetcher, reader,
      {stencil.destination, path, static_cast<unsigned>(sample), is_written}, own_weight);
}

/// Where memory is the limit, short walks keep the rows in use close together.
template <class F>
struct SampleTuning {
  static constexpr bool kIsWide = sizeof(RealFor<typename F::From>) == sizeof(double);
  static constexpr bool kIsLarge = F::kArea > 9;
  static constexpr int kBlocks = kIsLarge ? (kIsWide ? 3 : 4) : (kIsWide ? 5 : 8);
  static constexpr int kMostRows = kIsLarge ? 28 : sizeof(typename F::From) == 8 ? 8 : 14;
  using Steps = std::conditional_t<kIsWide, Gait<2, 1>,
                                   std::conditional_t<F::kHeight == 3, Gait<2, 2>, Gait<4, 1>>>;
};

template <class F>
__global__ void __launch_bounds__(kThreads, SampleTuning<F>::kBlocks)
    correlate_samples(const __grid_constant__ Job job) {
  using T = typename F::From;
  using Steps = SampleTuning<F>::Steps;
  const int sample = blockIdx.x * kThreads + threadIdx.x;
  const Path path(job.stencil, job.rows);
  const SamplePrefetcher<T> prefetcher(job.stencil, path, sample - lane());
  await_previous_kernel();
  if (path.height <= 0) return;
  const auto weight = lanes_weight<RealFor<T>, F::kHeight>(job);
  if constexpr (kIsFloat<T> && F::kArea > 9) {
    if (__all_sync(kAllLanes, weight != 0 || lane() >= F::kArea)) {
      return correlate_sample<F, Steps, false>(job, path, prefetcher, sample, weight);
    }
  }
  correlate_sample<F, Steps, kIsFloat<T>>(job, path, prefetcher, sample, weight);
}

/// For weights of i32 in the GPU's memory that turn out to be too large for f32.
template <class F>
LANE_FN void correlate_exactly(const Job& job, const Path& path, int sample, int end) {
  const Stencil& stencil = job.stencil;
  const SampleReader<typename F::From, F::kWidth> reader(stencil, min(sample, end - 1));
  ColumnWriter<typename F::To> writer(stencil.destination, path, sample, sample < end);
  const int own_weight = static_cast<int>(lanes_weight<double, F::kHeight>(job));
#pragma unroll 1
  for (int y = 0; y < path.height; ++y) {
    std::int64_t sum = 0;
#pragma unroll 1
    for (int dy = 0; dy < F::kHeight; ++dy) {
      typename decltype(reader)::Row row;
      reader.load(path.source_row(y + dy), row);
#pragma unroll
      for (int x = 0; x < F::kWidth; ++x) {
        sum +=
            std::int64_t{__shfl_sync(kAllLanes, own_weight, x * F::kHeight + dy)} * row.samples[x];
      }
    }
    writer.write({divided_and_offset(static_cast<double>(sum), job.in_f64)}, job.in_f64.truncates);
  }
}

/// So few registers make the compiler leave the weights in those that the warp shares.
template <class F, int kChannels>
constexpr int kRunBlocks = F::kArea <= 9    ? 6
                           : kChannels == 1 ? 5
                           : kChannels == 3 ? 4
                                            : 3;

/// The warps after the last run take the samples before and after the runs, one to a lane.
template <class F, int kChannels>
__global__ void __launch_bounds__(kThreads, kRunBlocks<F, kChannels>)
    correlate_runs(const __grid_constant__ Job job) {
  using T = typename F::From;
  constexpr int kAhead = F::kHeight == 1 ? 2 : F::kWidth == 1 ? F::kHeight : 1;
  constexpr int kWarpSamples = kWarpSize * kRunSamples;
  const Stencil& stencil = job.stencil;
  const int first = (blockIdx.x * kThreads + threadIdx.x) * kRunSamples;
  const int left = __shfl_sync(kAllLanes, first, 0);
  const Path path(stencil, job.rows);
  const Prefetcher<T, kWarpSamples, kRunsLead> prefetcher(stencil, path, left);
  await_previous_kernel();
  if (path.height <= 0) return;
  const float weight = lanes_weight<float, F::kHeight>(job);
  float total = fabsf(weight);  // For whole weights it is exact below 2^24.
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    total += __shfl_xor_sync(kAllLanes, total, distance);
  }
  const bool is_past_runs = __any_sync(kAllLanes, left >= job.runs_end);
  const int other = (first - round_up(job.runs_end, kWarpSamples)) / kRunSamples;
  const int sample = other < job.runs_begin ? other : job.runs_end + other - job.runs_begin;
  if (is_past_runs && __all_sync(kAllLanes, sample >= stencil.row_samples())) return;
  const auto correlate_run = [&](auto own_weight) {
    const int inner = min(max(first, job.runs_begin), job.runs_end - kRunSamples);
    correlate_along<F, Gait<1, kAhead>, false>(
        job, path, prefetcher, RunReader<T, F::kWidth, kChannels>(stencil, inner),
        {stencil.destination, path, static_cast<unsigned>(first), inner == first}, own_weight);
  };
  if (__all_sync(kAllLanes, !(total > job.most_weight_in_f32))) {
    if (!is_past_runs) return correlate_run(weight);
    return correlate_sample<F, Gait<1, 1>, false>(job, path, prefetcher, sample, weight);
  }
  if (is_past_runs) return correlate_exactly<F>(job, path, sample, stencil.row_samples());
  if constexpr (sizeof(T) == 2) {
    if (__all_sync(kAllLanes, suits_i32(total, job.in_f64)))
      return correlate_run(static_cast<int>(weight));
  }
#pragma unroll 1
  for (int x = max(left, job.runs_begin); x < min(left + kWarpSamples, job.runs_end);
       x += kWarpSize) {
    correlate_exactly<F>(job, path, x + lane(), min(left + kWarpSamples, job.runs_end));
  }
}

template <class F>
bool run_samples(Job& job, Stream stream) {
  const Layout layout(job.stencil, job.stencil.row_samples(), SampleTuning<F>::kBlocks,
                      SampleTuning<F>::kMostRows);
  job.rows = layout.rows;
  launch(correlate_samples<F>, layout.shape, stream, job);
  return true;
}

bool has_aligned_runs(const std::byte* data, std::int64_t stride, int first, int sample_bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(data) + std::int64_t{first} * sample_bytes;
  return (address | stride) % (kRunSamples * sample_bytes) == 0;
}

/// The samples of a row that runs can take, if they are aligned.
template <class F>
std::pair<int, int> span_of_runs(const Stencil& stencil) {
  const int start = stencil.corner.x * stencil.channels + stencil.lead();
  const int side = F::kWidth > 1 ? kRunSamples : 0;
  const int begin = round_up(std::max(side - start, 0), kRunSamples);
  const int end =
      std::min(stencil.row_samples(), stencil.source_samples() - start - side) & -kRunSamples;
  const bool are_aligned = has_aligned_runs(stencil.source.data, stencil.source.stride, start,
                                            sizeof(typename F::From)) &&
                           has_aligned_runs(stencil.destination.data, stencil.destination.stride, 0,
                                            sizeof(typename F::To));
  return are_aligned && begin < end ? std::pair{begin, end} : std::pair{0, 0};
}

/// Bands are quicker than single samples, unless those are few.
template <class F, int kChannels>
bool try_runs(Job& job, Stream stream) {
  constexpr int kMostSingleSamples = 1 << 20;
  const Stencil& stencil = job.stencil;
  std::tie(job.runs_begin, job.runs_end) = span_of_runs<F>(stencil);
  const int others = stencil.row_samples() - (job.runs_end - job.runs_begin);
  const bool are_few = others <= kWarpSize ||
                       (F::kArea > 9 && others <= kMostSingleSamples / stencil.destination.height);
  if (stencil.keep_channels != 0 || !are_few) return false;
  const Layout layout(stencil, round_up(job.runs_end / kRunSamples, kWarpSize) + others,
                      kRunBlocks<F, kChannels>, F::kArea > 9 ? 28 : 7);
  job.rows = layout.rows;
  launch(correlate_runs<F, kChannels>, layout.shape, stream, job);
  return true;
}

template <class F, int... kChannels>
bool try_runs_of(Job& job, Stream stream) {
  return ((job.stencil.channels == kChannels && try_runs<F, kChannels>(job, stream)) || ...);
}

/// Runs are compiled where they pay.
template <int kWidth, int kHeight>
bool try_window(Job& job, SampleType result, Stream stream) {
  job.stencil.window = {kWidth, kHeight};
  const SampleType type = job.stencil.type;
  if constexpr (kWidth * kHeight == 25) {
    if (type == SampleType::u8 && result == SampleType::i16) {
      return try_runs_of<Form<std::uint8_t, std::int16_t, kWidth, kHeight>, 1>(job, stream);
    }
  }
  return type == result && visit_type(type, [&]<class T>() {
           using F = Form<T, T, kWidth, kHeight>;
           if constexpr (kIsFloat<T> || std::is_same_v<T, std::int32_t>) {
             return run_samples<F>(job, stream);
           } else if constexpr (std::is_same_v<T, std::uint8_t> && kWidth == 1) {
             return try_runs<F, 1>(job, stream);
           } else if constexpr (std::is_same_v<T, std::uint8_t> ||
                                (std::is_same_v<T, std::int16_t> && kWidth == 3)) {
             return try_runs_of<F, 1, 3, 4>(job, stream);
           } else if constexpr (sizeof(T) == 2 && kWidth * kHeight == 25) {
             return try_runs_of<F, 1>(job, stream);
           } else {
             return false;
           }
         });
}

}  // namespace
}  // namespace pixact::gpu::walks

bool pixact::convolving::try_walks_on_gpu(const Correlation& plan, Stream stream) {
  using namespace gpu::walks;
  const auto [width, height] = plan.stencil.window;
  const bool is_in_f64 = plan.most_weight_in_f32 == kNeverF32;
  if (std::max(width, height) > kLongestSide || !can_walk(plan.stencil) ||
      is_in_f64 != needs_f64(plan.stencil.type) || (!is_in_f64 && !divides_by_product(plan))) {
    return false;
  }
  const Rounding<double>& rounding = plan.target.rounding;
  Job job{plan.stencil,
          plan.stencil.window,
          plan.weights,
          static_cast<float>(plan.most_weight_in_f32),
          rounding.as<float>(),
          rounding,
          1 / static_cast<float>(rounding.divisor),
          rounding.keeps_values()};
  job.stencil.destination = plan.target.image;
  job.stencil.keep_channels = plan.target.keep_channels;
  if (plan.weights_are_on_host) {
    for (int i = 0; i < plan.weights.count; ++i) job.few[i] = plan.weights[i];
    job.weights.data = nullptr;
  }
  const SampleType result = plan.target.type;
  if (std::max(width, height) <= 3) return try_window<3, 3>(job, result, stream);
  if (height == 1) return try_window<5, 1>(job, result, stream);
  if (width == 1) return try_window<1, 5>(job, result, stream);
  return try_window<5, 5>(job, result, stream);
}
