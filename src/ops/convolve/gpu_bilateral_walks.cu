// The bilateral filter of single channels over a small square on the GPU, in walks.
//
// A thread takes a run of pixels of one channel. Two pixels have the same weight in each other's
// means, so it is found once, when the later one arrives.
#include "ops/convolve/gpu_walk_rows.cuh"
#include "ops/convolve/gpu_weight_table.cuh"

namespace pixact::gpu::walks {
namespace {

using namespace convolution_math;

constexpr int kMostRows = 80;
template <int kRadius>
constexpr int kBlocks = kRadius <= 2 ? 4 : 3;

/// A run in the last rows of a walk.
template <class T, int kRadius, int kRun>
class PairedRows {
 public:
  using Reader = SampleReader<T, kRun + 2 * kRadius>;

  LANE_FN PairedRows(const Bilateral& plan, WeightTable table) : plan_(plan), table_(table) {}

  /// Makes a row the last.
  LANE_FN void push(const Reader::Row& row) {
#pragma unroll
    for (int x = 0; x < Reader::kCount; ++x) {
#pragma unroll
      for (int y = 0; y < kRadius; ++y) pixels_[y][x] = pixels_[y + 1][x];
      pixels_[kRadius][x] = row[x];
    }
#pragma unroll
    for (int x = 0; x < kRun; ++x) {
#pragma unroll
      for (int y = 0; y < kRadius; ++y) sums_[y][x] = sums_[y + 1][x];
      sums_[kRadius][x].start();
    }
  }

  /// Adds the last row and the one `dy` above to each other's sums, in raster order for both.
  LANE_FN void add_pairs(int dy) {
#pragma unroll
    for (int x = -kRadius; x < kRun + kRadius; ++x) {
#pragma unroll
      for (int dx = -kRadius; dx <= kRadius; ++dx) {
        if (dy > 0 || dx < 0) add_pair(x, dx, dy);
      }
    }
  }

  /// Of the first row, which is complete once the pairs have been added.
  [[nodiscard]] LANE_FN float mean(int x) const {
    return sums_[0][x].mean(pixels_[0][kRadius + x]);
  }

 private:
  using Sums =
      std::conditional_t<kIsFloat<T>, BilateralSums<float, 1>, whole_math::BilateralSums<float, 1>>;

  static LANE_FN bool is_own(int x) { return x >= 0 && x < kRun; }

  /// The compiler finds the weight once for both pixels.
  LANE_FN void add_pair(int x, int dx, int dy) {
    const auto add_to = [&](Sums& sums, bool is_later) {
      const float difference =
          pixels_[kRadius - dy][kRadius + x + dx] - pixels_[kRadius][kRadius + x];
      const float term[]{is_later ? difference : -difference};
      if constexpr (sizeof(T) == 1) {
        sums.add(table_.weight(WeightTable::row_for(dx, dy), difference), term);
      } else {
        sums.add_at_cost(cost_of({difference}, plan_.cost_at(dx, dy), plan_.value_cost), term);
      }
    };
    if (is_own(x)) add_to(sums_[kRadius][x], true);
    if (is_own(x + dx)) add_to(sums_[kRadius - dy][x + dx], false);
  }

  const Bilateral& plan_;
  WeightTable table_;
  float pixels_[kRadius + 1][Reader::kCount]{};
  Sums sums_[kRadius + 1][kRun]{};
};

template <class T, int kRadius, int kRun>
LANE_FN void write_means(const Target& target, const PairedRows<T, kRadius, kRun>& rows, int y,
                         int pixel, int channel) {
  const auto offset = static_cast<float>(target.rounding.offset);
  auto* row = reinterpret_cast<Bits<sizeof(T)>*>(target.image.row(y)) + channel;
#pragma unroll
  for (int x = 0; x < kRun; ++x) {
    const float mean = kIsFloat<T> ? rows.mean(x) : rows.mean(x) + offset;
    const auto sample =
        target.rounding.truncates ? sample_for<T, true>(mean) : sample_for<T, false>(mean);
    if (pixel + x < target.image.width)
      row[static_cast<unsigned>((pixel + x) * target.channels)] = sample;
  }
}

template <class T, int kRadius, int kRun>
__global__ void __launch_bounds__(kThreads, kBlocks<kRadius>)
    bilateral_walks(const __grid_constant__ Bilateral plan, int most_rows) {
  using Reader = PairedRows<T, kRadius, kRun>::Reader;
  __shared__ float weights[sizeof(T) == 1 ? WeightTable::size_for(kRadius) : 1];
  const WeightTable table{weights};
  if constexpr (sizeof(T) == 1) {
    table.fill<kThreads>(plan);
    __syncthreads();
  }
  const Stencil& stencil = plan.stencil;
  const unsigned thread = blockIdx.x * kThreads + threadIdx.x;
  const int pixel = thread / stencil.channels * kRun;
  const int top = block_row() * most_rows;
  const int height = min(most_rows, stencil.destination.height - top);
  const Reader reader(stencil, min(pixel, stencil.destination.width), thread % stencil.channels);
  await_previous_kernel();
  if (height <= 0 || __all_sync(kAllLanes, pixel >= stencil.destination.width)) return;

  PairedRows<T, kRadius, kRun> rows(plan, table);
  typename Reader::Row first[kRadius];
  typename Reader::Row next;
#pragma unroll
  for (int y = 0; y < kRadius; ++y) reader.load(stencil.row_at(top + y), first[y]);
  reader.load(stencil.row_at(top + kRadius), next);
#pragma unroll
  for (const auto& row : first) rows.push(row);
#pragma unroll 1
  for (int y = 0; y < height + kRadius; ++y) {
    rows.push(next);
    reader.load(stencil.row_at(top + y + kRadius + 1), next);
#pragma unroll
    for (int dy = kRadius; dy >= 0; --dy) {
      if (y - dy < height) rows.add_pairs(dy);
    }
    if (y >= kRadius) write_means(plan.target, rows, top + y - kRadius, pixel, reader.channel);
  }
}

template <class T, int kRadius, int kRun>
bool try_square(const Bilateral& plan, Stream stream) {
  if (!plan.is_square_of_single_channels(kRadius)) return false;
  const Stencil& stencil = plan.stencil;
  const Layout layout(stencil, divide_up(stencil.destination.width, kRun) * stencil.channels,
                      kBlocks<kRadius>, kMostRows);
  launch(bilateral_walks<T, kRadius, kRun>, layout.shape, stream, plan, layout.rows);
  return true;
}

}  // namespace
}  // namespace pixact::gpu::walks

bool pixact::convolving::try_walks_on_gpu(const Bilateral& plan, Stream stream) {
  using namespace gpu::walks;
  const SampleType type = plan.stencil.type;
  if (!can_walk(plan.stencil)) return false;
  if (type == SampleType::u8) {
    return try_square<std::uint8_t, 2, 6>(plan, stream) ||
           try_square<std::uint8_t, 3, 6>(plan, stream) ||
           try_square<std::uint8_t, 4, 4>(plan, stream);
  }
  if (type == SampleType::u16) return try_square<std::uint16_t, 2, 5>(plan, stream);
  return type == SampleType::f32 && try_square<float, 2, 5>(plan, stream);
}
