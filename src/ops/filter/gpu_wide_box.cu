// Boxes of integers, at a cost that hardly depends on the window.
//
// A block takes a strip of columns and a slab of rows. Its threads keep running sums down the
// columns, and each window is the difference of two running totals across those. For a tall window
// an earlier kernel sums the slabs, so that starting costs little. Sums may wrap around, which
// leaves a window's right.
#include <bit>

#include "core/cuda/residency.cuh"
#include "core/cuda/warp_sum.cuh"
#include "core/kept_alpha.h"
#include "core/lanes/words.cuh"
#include "core/scratch.h"
#include "ops/filter/gpu_columns.cuh"
#include "ops/filter/wide_box.h"

namespace pixact::gpu::stencils {
namespace {

constexpr int kMostThreads = 384;
constexpr int kResidentBlocks = 3;
constexpr int kShortestSide = 17;  // Tiles are quicker below it.
constexpr int kMostChannels = 4;
constexpr int kQuad = 4;  // Samples that are stored together, and sums that are.
constexpr int kQuads = kColumns / kQuad;
constexpr int kGroupSlabs = 16;

/// The total before column x is in plane x % kQuad, so that quads which start anywhere are read
/// without bank conflicts. It counts from one quad before the strip.
constexpr int kPlaneTotals = kMostThreads * kQuads + 1;
PIXACT_HOST_DEVICE constexpr int place_of_total(int x) {
  return (x + kQuad) % kQuad * kPlaneTotals + (x + kQuad) / kQuad;
}

/// Turns a sum into its mean, exactly.
struct Division {
  Division(int area, bool truncates)
      : divisor(area),
        bias(truncates ? 0 : area / 2),
        shift(std::bit_width(divisor - 1) - 1),
        multiplier(divide_up(std::uint64_t{1} << (32 + shift), std::uint64_t{divisor})),
        has_ties(!truncates && area % 2 == 0) {}

  unsigned divisor, bias, shift, multiplier;
  bool has_ties;
};

struct Job {
  Stencil stencil;
  Margins margins;
  Division division;
  int strip_width;  ///< In samples.
  int threads;
  int slab_rows;    ///< At most a warp's lanes.
  int whole_slabs;  ///< How many slabs of a first window come from `slabs`.
  int slab_count;
  /// For each slab, the sums of its columns from the top of its group of kGroupSlabs.
  uint4* slabs;
  unsigned kept_samples;  ///< A bit for each of kColumns.
  bool merges_alpha;      ///< Whether each quad is a pixel that keeps its alpha.
  bool raises_negatives;  ///< Whether signed means are truncated.
  /// Where a window's two totals are, in bytes, for the first quad's samples at any alignment.
  int near[2 * kQuad - 1];
  int far[2 * kQuad - 1];

  [[nodiscard]] LANE_FN uint4& slab_quad(int slab, int strip, int thread, int quad) const {
    return slabs[((std::int64_t{strip} * slab_count + slab) * kQuads + quad) * threads + thread];
  }
};

template <unsigned kSign>
LANE_FN void add_quad(uint4 quad, unsigned* sums) {
  sums[0] += kSign * quad.x, sums[1] += kSign * quad.y;
  sums[2] += kSign * quad.z, sums[3] += kSign * quad.w;
}

/// Each warp of a block sums one slab of a group.
template <class Sample>
__global__ void __launch_bounds__(kGroupSlabs* kWarpSize, 2)
    sum_slabs(const __grid_constant__ Job job) {
  __shared__ unsigned group[kGroupSlabs][kWarpSize * kColumns];
  const int strip_warps = job.threads / kWarpSize;
  const int strip = blockIdx.x / strip_warps;
  const int thread = blockIdx.x % strip_warps * kWarpSize + threadIdx.x;
  const int slab = block_row() * kGroupSlabs + threadIdx.y;
  const int count = slab < job.slab_count ? job.slab_rows : 0;
  const RowList rows(job.stencil, slab * job.slab_rows);
  const ColumnReader<Sample> reader(job.stencil, job.margins,
                                    strip * job.strip_width + thread * kColumns);
  reader.prefetch_rows(rows, count);
  await_previous_kernel();
  ColumnSums sums{};
  reader.add_rows(rows, count, sums);

  auto* own = reinterpret_cast<uint4*>(group[threadIdx.y]) + threadIdx.x;
#pragma unroll
  for (int i = 0; i < kColumns; i += kQuad)
    own[i / kQuad * kWarpSize] = {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]};
  __syncthreads();
  if (const int column = threadIdx.y * kWarpSize + threadIdx.x; threadIdx.y < kColumns) {
    unsigned total = 0;
#pragma unroll
    for (auto& each : group) each[column] = total += each[column];
  }
  __syncthreads();
#pragma unroll
  for (int quad = 0; quad < kQuads; ++quad) {
    if (count > 0) job.slab_quad(slab, strip, thread, quad) = own[quad * kWarpSize];
  }
}

LANE_FN void add_whole_slabs(const Job& job, ColumnSums& sums) {
  const auto add = [&]<unsigned kSign>(int slab) {
#pragma unroll
    for (int quad = 0; quad < kQuads; ++quad)
      add_quad<kSign>(job.slab_quad(slab, blockIdx.x, threadIdx.x, quad), sums + quad * kQuad);
  };
  const int first = block_row();
  const int last = first + job.whole_slabs - 1;
  add.operator()<kPlus>(last);
  if (first % kGroupSlabs != 0) add.operator()<kMinus>(first - 1);
#pragma unroll 1
  for (int end = first | (kGroupSlabs - 1); end < last; end += kGroupSlabs)
    add.operator()<kPlus>(end);
}

LANE_FN unsigned sum_of_lanes(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kAllLanes, value);
#else
  return __shfl_sync(kAllLanes, sum_through_lane(value), kWarpSize - 1);
#endif
}

struct Totals {
  /// Of each channel's columns, by `place_of_total`. Idle threads read the plane to spare.
  unsigned before[(kQuad + 1) * kPlaneTotals];
  unsigned of_warps[kMostChannels][kWarpSize];
};

/// Every thread of the block calls it, and it ends in a barrier.
template <int kChannels>
LANE_FN void total_across(const ColumnSums& sums, Totals& totals) {
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  unsigned running[kChannels];
#pragma unroll
  for (int c = 0; c < kChannels; ++c) {
    unsigned own = 0;
#pragma unroll
    for (int i = c; i < kColumns; i += kChannels) own += sums[i];
    const unsigned through = sum_through_lane(own);
    if (lane == kWarpSize - 1) totals.of_warps[c][warp] = through;
    running[c] = through - own;
  }
  __syncthreads();
#pragma unroll
  for (int c = 0; c < kChannels; ++c)
    running[c] += sum_of_lanes(lane < warp ? totals.of_warps[c][lane] : 0);
#pragma unroll
  for (int i = 0; i < kColumns; ++i) {
    totals.before[threadIdx.x * kQuads + place_of_total(i)] = running[i % kChannels];
    running[i % kChannels] += sums[i];
  }
  __syncthreads();
}

/// Writes the strip's rows one after another, as quads that are aligned in the destination.
template <class Sample>
class MeanWriter {
 public:
  LANE_FN MeanWriter(const Job& job, int top)
      : job_(job),
        width_(min(job.strip_width, job.stencil.row_samples() - blockIdx.x * job.strip_width)),
        to_(reinterpret_cast<Sample*>(job.stencil.destination.row(top)) +
            blockIdx.x * job.strip_width) {}

  /// Starts to read what the next row keeps.
  LANE_FN void start() {
    if (!job_.merges_alpha) return;
#pragma unroll
    for (int i = 0; i < kQuads; ++i) {
      if (quad_at(i) * kQuad < width_) alphas_[i] = to_[quad_at(i) * kQuad + 3];
    }
  }

  LANE_FN void write(const Totals& totals) {
    const int skew = misalignment(to_) / sizeof(Sample) % kQuad;  // Samples before the strip.
    const auto* first = reinterpret_cast<const char*>(totals.before + quad_at(0));
    unsigned means[kColumns];
#pragma unroll
    for (int j = 0; j < kQuad; ++j) {
      const int place = kQuad - 1 - skew + j;
      const auto* near = reinterpret_cast<const unsigned*>(first + job_.near[place]);
      const auto* far = reinterpret_cast<const unsigned*>(first + job_.far[place]);
#pragma unroll
      for (int i = 0; i < kQuads; ++i)
        means[i * kQuad + j] = far[i * kWarpSize] - near[i * kWarpSize] + job_.division.bias;
    }
    divide(means);
    const bool stores_quads = job_.kept_samples == 0 || job_.merges_alpha;
    const unsigned whole_quads_end = stores_quads ? max(width_ - kQuad + 1, 0) : 0;
    Sample* own = to_ + (quad_at(0) * kQuad - skew);
#pragma unroll
    for (int i = 0; i < kQuads; ++i, own += kWarpSize * kQuad) {
      const unsigned* four = means + i * kQuad;
      const unsigned last = select(job_.merges_alpha, alphas_[i], four[3]);
      Samples<Sample, kQuad> quad;
      if constexpr (sizeof(Sample) == 1) {
        quad = {join_bytes(four[0], four[1], four[2], last)};
      } else {
        quad = {join_halves(four[0], four[1]), join_halves(four[2], last)};
      }
      const int x = quad_at(i) * kQuad - skew;
      if (static_cast<unsigned>(x) < whole_quads_end) {
        quad.store(own);
      } else if (x < width_) {
        write_singly(std::uint64_t{quad.words[quad.kWords - 1]} << 32 | quad.words[0], x);
      }
    }
    to_ += job_.stencil.destination.stride / int{sizeof(Sample)};
  }

 private:
  static LANE_FN int quad_at(int i) {
    return threadIdx.x + threadIdx.x / kWarpSize * kWarpSize * (kQuads - 1) + i * kWarpSize;
  }

  LANE_FN void write_singly(std::uint64_t quad, int x) const {
#pragma unroll 1
    for (const int end = min(x + kQuad, width_); x < end; ++x, quad >>= 8 * sizeof(Sample)) {
      // A strip starts at a whole period of the kept samples.
      if (x >= 0 && (job_.kept_samples >> x % kColumns & 1) == 0) to_[x] = quad;
    }
  }

  LANE_FN void divide(unsigned (&sums)[kColumns]) const {
    constexpr unsigned kZero = 0x8000;  // Of signed samples, which have been raised.
    const Division& by = job_.division;
    const bool is_signed = sizeof(Sample) == 2 && job_.stencil.type == SampleType::i16;
    if (by.has_ties || (sizeof(Sample) == 2 && job_.raises_negatives)) {
#pragma unroll
      for (unsigned& sum : sums) {
        const unsigned mean = __umulhi(sum, by.multiplier) >> by.shift;
        const bool is_whole = mean * by.divisor == sum;
        sum = by.has_ties ? mean & ~unsigned{is_whole} : mean + (mean < kZero && !is_whole);
      }
    } else {
#pragma unroll
      for (unsigned& sum : sums) sum = __umulhi(sum, by.multiplier) >> by.shift;
    }
#pragma unroll
    for (unsigned& mean : sums) mean ^= is_signed ? kZero : 0;
  }

  const Job& job_;
  int width_;
  Sample* to_;
  unsigned alphas_[kQuads]{};
};

template <class Sample>
__global__ void __launch_bounds__(kMostThreads, blocks_up_to(kResidentBlocks, kMostThreads))
    write_means(const __grid_constant__ Job job) {
  __shared__ Totals totals;
  const Stencil& stencil = job.stencil;
  const int top = block_row() * job.slab_rows;
  const int height = min(job.slab_rows, stencil.destination.height - top);
  const int lag = stencil.window.height - 1;
  const int slab_lag = job.whole_slabs * job.slab_rows;
  const RowList leaving(stencil, top);
  const RowList after_slabs(stencil, top + slab_lag);
  const RowList entering(stencil, top + lag);
  const ColumnReader<Sample> reader(stencil, job.margins,
                                    blockIdx.x * job.strip_width + threadIdx.x * kColumns);
  if (job.whole_slabs == 0) reader.prefetch_rows(entering, height);
  await_previous_kernel();
  if (height <= 0) return;

  ColumnSums sums{};
  if (job.whole_slabs > 0) add_whole_slabs(job, sums);
  reader.add_rows(after_slabs, lag - slab_lag + 1, sums);
  MeanWriter<Sample> means(job, top);
#pragma unroll 1
  for (int y = 0;; ++y) {
    const auto next = reader.start(entering[min(y + 1, height - 1)]);
    const auto oldest = reader.start(leaving[y]);
    means.start();
    switch (stencil.channels) {
      case 1:
        total_across<1>(sums, totals);
        break;
      case 2:
        total_across<2>(sums, totals);
        break;
      case 3:
        total_across<3>(sums, totals);
        break;
      default:
        total_across<4>(sums, totals);
    }
    means.write(totals);
    if (y + 1 == height) return;
    reader.template add<kPlus>(next, sums);
    reader.template add<kMinus>(oldest, sums);
  }
}

/// From a strip's last result to the last total that is read for its quad.
int reach_of(const Stencil& stencil) { return stencil.window.width * stencil.channels + kQuad; }

/// Cuts the image into strips that are wide beside the window, and into the shortest slabs that let
/// all blocks run at once. Returns the number of strips.
int share_out(Job& job) {
  constexpr int kUnit = 96;  // Of samples: whole pixels, and whole sectors of memory.
  constexpr int kTallestWithoutSlabs = 24;
  constexpr int kFewestSummedRows = 4;
  const Stencil& stencil = job.stencil;
  const int reach = reach_of(stencil);
  const int strips =
      divide_up(stencil.row_samples(), (kMostThreads * kColumns - reach) / kUnit * kUnit);
  job.strip_width = round_up(divide_up(stencil.row_samples(), strips), kUnit);
  job.threads = round_up(divide_up(job.strip_width + reach, kColumns), kWarpSize);

  const int resident =
      current_device().multiprocessors * (kResidentBlocks * kMostThreads / job.threads);
  const bool sums_slabs = stencil.window.height > kTallestWithoutSlabs;
  job.slab_rows = std::clamp(divide_up(stencil.destination.height, std::max(resident / strips, 1)),
                             sums_slabs ? kFewestSummedRows : 1, kWarpSize);
  job.whole_slabs = sums_slabs ? (stencil.window.height - 1) / job.slab_rows : 0;
  job.slab_count = divide_up(stencil.destination.height, job.slab_rows) + job.whole_slabs - 1;
  return divide_up(stencil.row_samples(), job.strip_width);
}

template <class Sample>
void run_wide_box(const Plan& plan, Stream stream) {
  const Stencil& stencil = plan.stencil;
  Job job{stencil, Margins(stencil), Division(stencil.area(), plan.finish.truncates)};
  job.raises_negatives = plan.finish.truncates && stencil.type == SampleType::i16;
  const Plane& image = stencil.destination;
  job.merges_alpha = is_alpha_alone(stencil.keep_channels, stencil.channels) &&
                     (misalignment(image.data) | image.stride) % (kQuad * sizeof(Sample)) == 0;
  for (int x = 0; x < kColumns; ++x)
    job.kept_samples |= unsigned{has_channel(stencil.keep_channels, x % stencil.channels)} << x;
  for (int x = 1 - kQuad; x < kQuad; ++x) {
    job.near[x + kQuad - 1] = place_of_total(x) * sizeof(unsigned);
    job.far[x + kQuad - 1] =
        place_of_total(x + stencil.window.width * stencil.channels) * sizeof(unsigned);
  }
  const std::int64_t strips = share_out(job);
  Plane& margins = job.margins.image;
  const std::size_t margin_bytes = margins.stride * margins.height;
  const std::size_t slab_bytes =
      job.whole_slabs > 0 ? strips * job.slab_count * job.threads * sizeof(ColumnSums) : 0;
  const Scratch scratch(margin_bytes + slab_bytes, Memory::device, stream);
  margins.data = static_cast<std::byte*>(scratch.data());
  job.slabs = reinterpret_cast<uint4*>(margins.data + margin_bytes);
  launch_margins<Sample>(stencil, job.margins, stream);
  if (job.whole_slabs > 0) {
    launch(sum_slabs<Sample>,
           {grid_of(strips * job.threads / kWarpSize, divide_up(job.slab_count, kGroupSlabs)),
            dim3(kWarpSize, kGroupSlabs)},
           stream, job);
  }
  launch(write_means<Sample>,
         {grid_of(strips, divide_up(stencil.destination.height, job.slab_rows)), dim3(job.threads)},
         stream, job);
}

}  // namespace
}  // namespace pixact::gpu::stencils

bool pixact::filtering::try_wide_box_on_gpu(const Plan& plan, Stream stream) {
  using namespace gpu::stencils;
  const Stencil& stencil = plan.stencil;
  const bool suits_tiles = has_exact_float_means(stencil) &&
                           std::max(stencil.window.width, stencil.window.height) < kShortestSide;
  if (!plan.across.empty() || !has_small_integer_sums(stencil) || suits_tiles ||
      plan.finish.divisor != stencil.area() || plan.finish.bias != 0 ||
      stencil.channels > kMostChannels || reach_of(stencil) > kMostThreads * kColumns / 4 * 3) {
    return false;
  }
  sample_bytes(stencil.type) == 1 ? run_wide_box<std::uint8_t>(plan, stream)
                                  : run_wide_box<std::uint16_t>(plan, stream);
  return true;
}
