// The distance transform on the GPU, in three kernels.
//
// 1. `find_band_sites` and 2. `link_bands` fill the bands, which tell any pixel's gap.
// 3. `solve_rows` gives a row to a block. The column of a pixel's nearest site never decreases
//    along a row, so each pixel searches only between the columns of two that are already solved.
//    Halving the spacing of the solved pixels tries each column about once in each round.
#include "core/cuda/launch.cuh"
#include "core/cuda/residency.cuh"
#include "core/scratch.h"
#include "ops/distance/plan.h"

namespace pixact::distancing {
namespace {

using gpu::kAllLanes;
using gpu::kWarpSize;

constexpr int kThreads = 256;
constexpr int kBlocksPerMultiprocessor = 6;
constexpr int kSharedBytes = 48 << 10;

/// A lane tries up to this many columns alone. The whole warp shares a longer search.
constexpr int kShortSearch = 24;

template <class T>
__global__ void __launch_bounds__(kThreads)
    find_band_sites(const ConstPlane source, const SiteTest<T> is_site, const Bands bands) {
  const int x = blockIdx.x * kThreads + threadIdx.x;
  const int band = blockIdx.y;
  gpu::await_previous_kernel();
  if (x >= source.width) return;
  const int top = band * Bands::kRows;
  const int rows = min(Bands::kRows, source.height - top);
  std::uint32_t sites = 0;
#pragma unroll
  for (int row = 0; row < Bands::kRows; ++row) {
    // Loads without a branch are in flight together.
    const T sample = reinterpret_cast<const T*>(source.row(top + min(row, rows - 1)))[x];
    sites |= std::uint32_t{is_site(sample)} << row;
  }
  bands.sites[bands.index(band, x)] = sites & ~0U >> (Bands::kRows - rows);
}

/// The first row of blocks walks down the columns, and the second up.
__global__ void __launch_bounds__(kThreads) link_bands(const Bands bands, const int width) {
  constexpr int kAtOnce = 16;
  const int x = blockIdx.x * kThreads + threadIdx.x;
  const bool goes_down = blockIdx.y == 0;
  gpu::await_previous_kernel();
  if (x >= width) return;
  const auto band_at = [&](int step) { return goes_down ? step : bands.count - 1 - step; };
  int row = goes_down ? -kNoRow : kNoRow;
  for (int first = 0; first < bands.count; first += kAtOnce) {
    std::uint32_t sites[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      sites[i] = bands.sites[bands.index(band_at(min(first + i, bands.count - 1)), x)];
    }
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      if (first + i >= bands.count) break;
      const int band = band_at(first + i);
      (goes_down ? bands.above : bands.below)[bands.index(band, x)] = row;
      row =
          goes_down ? Bands::last_row(band, sites[i], row) : Bands::first_row(band, sites[i], row);
    }
  }
}

/// A row's working memory. A narrow one is in shared memory.
template <class Square>
struct Row {
  using Short = Bits<sizeof(Square) / 2>;

  Short* gaps;
  Short* columns;  ///< Of the solved pixels' nearest sites.
  int width;

  struct Candidate {
    Square square;
    int column;
  };

  __device__ Square square_of(int x, int column) const {
    const Square gap = gaps[column];
    const Square offset = abs(x - column);
    return gap * gap + offset * offset;
  }

  /// The first of the nearest among every `step`th column from `first` to `last`.
  __device__ Candidate search(int x, int first, int last, int step) const {
    Candidate best{~Square{0}, first};
    for (int column = first; column <= last; column += step) {
      const Square square = square_of(x, column);
      if (square < best.square) best = {square, column};
    }
    return best;
  }

  __device__ int search_together(int x, int first, int last) const {
    Candidate best = search(x, first + threadIdx.x % kWarpSize, last, kWarpSize);
#pragma unroll
    for (int lanes = kWarpSize / 2; lanes > 0; lanes /= 2) {
      const Candidate other{__shfl_xor_sync(kAllLanes, best.square, lanes),
                            __shfl_xor_sync(kAllLanes, best.column, lanes)};
      if (other.square < best.square ||
          (other.square == best.square && other.column < best.column)) {
        best = other;
      }
    }
    return best.column;
  }

  /// Solves pixel x, if it exists, from those `spacing` to each side. A whole warp calls this.
  __device__ void solve(int x, int spacing) const {
    int first = 0;
    int last = -1;
    if (x < width) {
      const int gap = gaps[x];  // No nearest site is farther away than that of its own column.
      first = max(x - gap, x >= spacing ? static_cast<int>(columns[x - spacing]) : 0);
      last = min(x + gap, x + spacing < width ? static_cast<int>(columns[x + spacing]) : width - 1);
    }
    const bool is_long = last - first >= kShortSearch;
    int column = is_long || first == last ? first : search(x, first, last, 1).column;
    for (unsigned rest = __ballot_sync(kAllLanes, is_long); rest != 0; rest &= rest - 1) {
      const int lane = __ffs(rest) - 1;
      const int found =
          search_together(__shfl_sync(kAllLanes, x, lane), __shfl_sync(kAllLanes, first, lane),
                          __shfl_sync(kAllLanes, last, lane));
      if (threadIdx.x % kWarpSize == lane) column = found;
    }
    if (x < width) columns[x] = column;
  }

  /// Each round solves the pixels whose x + 1 is an odd multiple of the spacing.
  __device__ void solve_all() const {
    constexpr int kWarps = kThreads / kWarpSize;
    for (int spacing = 1 << (31 - __clz(width)); spacing > 0; spacing /= 2) {
      const int pixels = (width / spacing + 1) / 2;
      // A few pixels have long searches, so they are dealt out to all warps.
      const int own = pixels < kThreads ? threadIdx.x % kWarpSize * kWarps + threadIdx.x / kWarpSize
                                        : threadIdx.x;
      for (int first = 0; first < pixels; first += kThreads) {
        solve((2 * (first + own) + 1) * spacing - 1, spacing);
      }
      __syncthreads();
    }
  }
};

template <DistanceFormat kFormat, class Square>
__device__ __forceinline__ void store_distance(const Plane& distances, Point pixel, Square square,
                                               bool has_site) {
  using T = decltype(distance_of<kFormat, true>(square));
  reinterpret_cast<T*>(distances.row(pixel.y))[pixel.x] =
      square < kSmallSquare ? distance_of<kFormat, true>(square)
      : has_site            ? distance_of<kFormat, false>(square)
                            : kNoDistance<T>;
}

/// `spill` has room for each block's row, unless rows are narrow.
template <class Square, DistanceFormat kFormat>
__global__ void __launch_bounds__(kThreads, gpu::blocks_up_to(kBlocksPerMultiprocessor, kThreads))
    solve_rows(const Plan plan, const Bands bands, void* spill) {
  using Short = typename Row<Square>::Short;
  extern __shared__ std::uint16_t shared[];
  const int width = plan.source.width;
  Short* const memory = sizeof(Short) == 2
                            ? reinterpret_cast<Short*>(shared)
                            : static_cast<Short*>(spill) + std::size_t{2} * width * blockIdx.x;
  const Row<Square> row{memory, memory + width, width};
  gpu::await_previous_kernel();
  for (int y = blockIdx.x; y < plan.source.height; y += gridDim.x) {
#pragma unroll 4
    for (int x = threadIdx.x; x < width; x += kThreads) {
      row.gaps[x] = min(abs(bands.nearest_row(x, y) - y), kNoGap<Square>);
    }
    __syncthreads();
    row.solve_all();
    for (int x = threadIdx.x; x < width; x += kThreads) {
      const int column = row.columns[x];
      const bool has_site = row.gaps[column] != kNoGap<Square>;
      if (plan.distances.data != nullptr) {
        store_distance<kFormat>(plan.distances, {x, y}, row.square_of(x, column), has_site);
      }
      if (!plan.needs_sites()) continue;
      store_site(plan, {x, y},
                 has_site ? Point{column, bands.nearest_row(column, y, plan.prefers_lower)}
                          : Point{-1, -1});
    }
    __syncthreads();
  }
}

template <class Square>
auto row_kernel(DistanceFormat format) {
  return visit_format(format,
                      [&]<DistanceFormat kFormat>() { return &solve_rows<Square, kFormat>; });
}

}  // namespace

void run_on_gpu(const Plan& plan, Stream stream) {
  const int width = plan.source.width;
  const int height = plan.source.height;
  const Scratch scratch(Bands::bytes_for(plan.source), Memory::device, stream);
  const Bands bands(plan.source, scratch.data());
  const unsigned blocks_across = divide_up(width, kThreads);
  visit_source(plan.type, [&]<class T>() {
    gpu::launch(find_band_sites<T>, {dim3(blocks_across, bands.count), kThreads}, stream,
                plan.source, SiteTest<T>(plan), bands);
  });
  gpu::launch(link_bands, {dim3(blocks_across, 2), kThreads}, stream, bands, width);

  const std::size_t narrow_bytes = 2 * sizeof(std::uint16_t) * width;
  if (plan.is_narrow() && narrow_bytes <= kSharedBytes) {
    return gpu::launch(row_kernel<std::uint32_t>(plan.format),
                       {dim3(height), kThreads, narrow_bytes}, stream, plan, bands, nullptr);
  }
  const int blocks =
      std::min(height, gpu::current_device().multiprocessors * kBlocksPerMultiprocessor);
  const Scratch spill(2 * narrow_bytes * blocks, Memory::device, stream);
  gpu::launch(row_kernel<std::uint64_t>(plan.format), {dim3(blocks), kThreads}, stream, plan, bands,
              spill.data());
}

}  // namespace pixact::distancing
