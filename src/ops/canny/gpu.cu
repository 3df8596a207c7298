// Edge detection on the GPU, in three kernels.
//
// 1. `find_edges` gives a tile to a warp, which finds the peaks, follows edges within the tile and
//    writes them. It groups the other peaks into chains, and notes which of them reach its rim.
// 2. `join_chains` unites the chains that touch each other, or an edge, across a seam.
// 3. `promote_chains` writes those that were united with an edge.
#include "core/cuda/forest.cuh"
#include "core/sample.h"
#include "core/scratch.h"
#include "ops/canny/gpu_peaks.cuh"

namespace pixact::gpu {
namespace {

using edging::Plan;
using std::uint32_t;

constexpr int kTilesPerBlock = 4;
constexpr int kThreads = kTilesPerBlock * kWarpSize;

/// What a pixel of a rim holds, if not the node of a chain.
constexpr uint32_t kEdgeNode = Forest::kFlag;
constexpr uint32_t kNoPeak = ~0U;

/// Removes the first run of set bits, and returns it.
__device__ uint32_t take_run(uint32_t& bits) {
  const uint32_t run = bits & ~(bits + (bits & -bits));
  bits ^= run;
  return run;
}

__device__ uint32_t widened(uint32_t bits) { return bits | bits << 1 | bits >> 1; }

/// Adds to `reached` the pixels of `open`, which includes it, that are joined to it in the tile.
__device__ uint32_t spread(uint32_t reached, uint32_t open) {
  for (;;) {
    const uint32_t around =
        reached | __shfl_up_sync(kAllLanes, reached, 1) | __shfl_down_sync(kAllLanes, reached, 1);
    const uint32_t touched = widened(around) & open;
    if (__all_sync(kAllLanes, touched == reached)) return reached;
    reached = touched | (open & ~(open + touched));  // A carry runs to the end of a run.
  }
}

/// The first and the last rows of all tiles, or their first and last columns.
struct Rims {
  uint32_t* nodes;
  int length;  ///< Of the image.
  int tiles;

  [[nodiscard]] std::size_t entries() const { return std::size_t{2} * tiles * length; }
  __host__ __device__ uint32_t seam_pixels() const { return (tiles - 1U) * length; }
  __device__ uint32_t& at(int tile, int side, int along) const {
    return nodes[(2U * tile + side) * length + along];
  }
};

/// What the tiles leave undecided.
struct Chains {
  uint32_t* peaks;  ///< The rows of the tiles, column by column. Null if nothing is left.
  Forest forest;
  Rims rows;
  Rims columns;
  Size tile;

  /// Two runs never start in the same pair of pixels.
  __device__ uint32_t node_of_run_at(int x, int y) const {
    return y * divide_up<uint32_t>(rows.length, 2) + x / 2U;
  }
};

/// A warp's tile. Each lane serves one of its rows, and one of its columns.
struct OwnTile {
  const Chains& chains;
  int lane = threadIdx.x % kWarpSize;
  Point index{static_cast<int>(blockIdx.x * kTilesPerBlock + threadIdx.x / kWarpSize), block_row()};
  Point corner{index.x * chains.tile.width, index.y * chains.tile.height};

  __device__ bool exists() const {
    return index.x < chains.columns.tiles && index.y < chains.rows.tiles;
  }
  __device__ int rows() const { return min(chains.tile.height, chains.columns.length - corner.y); }
  __device__ int columns() const { return min(chains.tile.width, chains.rows.length - corner.x); }
  __device__ bool has_row() const { return lane < rows(); }
  __device__ bool has_column() const { return lane < columns(); }

  __device__ uint32_t& undecided() const {
    return chains.peaks[index.x * chains.columns.length + corner.y + lane];
  }
  __device__ uint32_t& end_of_row(int side) const {
    return chains.columns.at(index.x, side, corner.y + lane);
  }
  __device__ uint32_t& end_of_column(int side) const {
    return chains.rows.at(index.y, side, corner.x + lane);
  }
};

/// The union-find of a tile's runs of undecided peaks, in shared memory.
struct TileForest {
  static constexpr int kNodes = kTileRows * tile_columns(1) / 2;

  Forest runs;

  /// The node of the run that holds one of a row's bits.
  __device__ static uint32_t node_at(int row, uint32_t bits, uint32_t bit) {
    const uint32_t first_column = kWarpSize - 1 - __clz(~bits & (bit - 1));
    return first_column / 2 * kTileRows + row;
  }
  __device__ static Point place_of(uint32_t node) {
    return {static_cast<int>(node / kTileRows * 2), static_cast<int>(node % kTileRows)};
  }

  /// Each run takes the first that it touches above as its parent. Few touch more.
  __device__ void link(int row, uint32_t bits) const {
    const uint32_t above = __shfl_up_sync(kAllLanes, bits, 1) & (row > 0 ? ~0U : 0);
    const auto take_node_above = [&](uint32_t& touched) {
      const uint32_t stretch = take_run(touched);
      return node_at(row - 1, above, stretch & -stretch);
    };
    uint32_t forks = 0;
    for (uint32_t rest = bits; rest != 0;) {
      const uint32_t run = take_run(rest);
      const uint32_t node = node_at(row, bits, run & -run);
      uint32_t touched = widened(run) & above;
      runs.parents[node] = touched == 0 ? node : take_node_above(touched);
      if (touched != 0) forks |= run;
    }
    __syncwarp();
    while (forks != 0) {
      const uint32_t run = take_run(forks);
      uint32_t touched = widened(run) & above;
      take_run(touched);
      while (touched != 0) runs.unite(node_at(row, bits, run & -run), take_node_above(touched));
    }
    __syncwarp();
  }
};

/// A lane writes the pixels of a `Word` at a time.
template <class Word>
__device__ void write_words(const OwnTile& tile, const Plane& plane, uint32_t edges) {
  constexpr int kPixels = sizeof(Word);
  constexpr int kLanesPerRow = kWarpSize / kPixels;
  const int column = tile.lane % kLanesPerRow * kPixels;
  const int rows = column < tile.columns() ? tile.rows() : 0;
  int row = tile.lane / kLanesPerRow;
  std::byte* pixels = plane.row(tile.corner.y + row) + tile.corner.x + column;
#pragma unroll 4
  for (int done = 0; done < tile.chains.tile.height; done += kPixels) {
    const uint32_t bits = __shfl_sync(kAllLanes, edges, row) >> (column + 1) & ((1 << kPixels) - 1);
    // Moves each bit into a byte of its own.
    if (row < rows) *reinterpret_cast<Word*>(pixels) = (bits * 0x00204081 & 0x01010101) * 255;
    row += kPixels;
    pixels += kPixels * plane.stride;
  }
}

template <class Word>
__device__ void write_edges(const OwnTile& tile, const Plane& plane, uint32_t edges) {
  const int offsets = misalignment(plane.data) | static_cast<int>(plane.stride) | tile.columns();
  if (__all_sync(kAllLanes, (offsets & (sizeof(Word) - 1)) == 0)) {
    write_words<Word>(tile, plane, edges);
  } else {
    write_words<std::uint8_t>(tile, plane, edges);
  }
}

__device__ void write_rim(const OwnTile& tile, uint32_t edges, uint32_t undecided) {
  __shared__ uint32_t parents[kTilesPerBlock][TileForest::kNodes];
  const TileForest forest{{parents[threadIdx.x / kWarpSize]}};
  forest.link(tile.lane, undecided);
  const auto node_at = [&](int row, int column) {
    const uint32_t bit = 2U << column;
    const uint32_t row_edges = __shfl_sync(kAllLanes, edges, row);
    const uint32_t bits = __shfl_sync(kAllLanes, undecided, row);
    if ((bits & bit) == 0) return (row_edges & bit) != 0 ? kEdgeNode : kNoPeak;
    const Point root = forest.place_of(forest.runs.root_of(forest.node_at(row, bits, bit)));
    const uint32_t node =
        tile.chains.node_of_run_at(tile.corner.x + root.x, tile.corner.y + root.y);
    return tile.chains.forest.parents[node] = node;
  };
#pragma unroll 1
  for (int side = 0; side < 2; ++side) {
    const uint32_t end_of_row = node_at(tile.lane, side * (tile.chains.tile.width - 1));
    if (tile.has_row()) tile.end_of_row(side) = end_of_row;
    const uint32_t end_of_column = node_at(side * (tile.chains.tile.height - 1), tile.lane);
    if (tile.has_column()) tile.end_of_column(side) = end_of_column;
  }
  if (tile.has_row()) tile.undecided() = undecided;
}

template <class T, int kRadius, int kChannels>
__global__ void __launch_bounds__(kThreads)
    find_edges(const __grid_constant__ Plan plan, const __grid_constant__ Chains chains) {
  __shared__ RowOffsets<kRadius> rows;
  const OwnTile tile{chains};
  rows.fill(plan, tile.corner.y);
  prefetch_tile<T>(plan, rows, tile.corner);
  await_previous_kernel();
  if (__all_sync(kAllLanes, !tile.exists())) return;
  const TilePeaks peaks = find_peaks<T, kRadius, kChannels>(plan, rows, tile.corner, tile.rows());
  const uint32_t edges = spread(peaks.above_high, peaks.above_low);
  write_edges<Bits<tile_columns(kRadius) % 4 == 0 ? 4 : 2>>(tile, plan.edges, edges);
  if (chains.peaks != nullptr) write_rim(tile, edges, peaks.above_low & ~edges);
}

/// A thread takes a pixel just after a seam.
__global__ void __launch_bounds__(kThreads) join_chains(const Chains chains) {
  uint32_t index = blockIdx.x * kThreads + threadIdx.x;
  const bool is_in_row = index < chains.rows.seam_pixels();
  const Rims rims = is_in_row ? chains.rows : chains.columns;
  if (!is_in_row) index -= chains.rows.seam_pixels();
  const int before = index / rims.length;
  const int along = index % rims.length;
  await_previous_kernel();
  if (index >= rims.seam_pixels()) return;
  const uint32_t own = rims.at(before + 1, 0, along);
  uint32_t first = rims.at(before, 1, max(along - 1, 0));
  const uint32_t middle = rims.at(before, 1, along);
  uint32_t last = rims.at(before, 1, min(along + 1, rims.length - 1));
  if (own == kNoPeak) return;
  // A peak in the middle touches the other two, so it is joined to them as well.
  if (middle != kNoPeak) first = last = middle;
  if (first == kNoPeak) first = last;
  if (first != kNoPeak) chains.forest.unite(own, first);
  if (last != kNoPeak && last != first) chains.forest.unite(own, last);
}

__global__ void __launch_bounds__(kThreads)
    promote_chains(const __grid_constant__ Chains chains, const Plane edges) {
  const OwnTile tile{chains};
  await_previous_kernel();
  if (!tile.exists()) return;
  const uint32_t undecided = tile.has_row() ? tile.undecided() : 0;
  uint32_t nodes[4];  // Left, right, top and bottom.
#pragma unroll
  for (int side = 0; side < 2; ++side) {
    nodes[side] = tile.has_row() ? tile.end_of_row(side) : kNoPeak;
    nodes[2 + side] = tile.has_column() ? tile.end_of_column(side) : kNoPeak;
  }
  chains.forest.find_roots(nodes);
  const uint32_t top = __ballot_sync(kAllLanes, nodes[2] == kEdgeNode) << 1;
  const uint32_t bottom = __ballot_sync(kAllLanes, nodes[3] == kEdgeNode) << 1;
  const uint32_t seeds =
      (nodes[0] == kEdgeNode ? 2 : 0) | (nodes[1] == kEdgeNode ? 1U << chains.tile.width : 0) |
      (tile.lane == 0 ? top : 0) | (tile.lane == chains.tile.height - 1 ? bottom : 0);
  std::byte* const pixels = edges.row(tile.corner.y + tile.lane) + tile.corner.x;
  for (uint32_t rest = spread(seeds & undecided, undecided); rest != 0; rest &= rest - 1) {
    pixels[__ffs(rest) - 2] = std::byte{255};
  }
}

/// A warp takes its rows one after another, so a small image gets lower tiles, and more of them.
Size tile_for(const Plan& plan) {
  constexpr int kFewestRows = 8;
  constexpr int kEnoughWarps = 16;  // On each multiprocessor.
  Size tile{tile_columns(plan.radius), kTileRows};
  const auto count = [&] {
    return std::int64_t{divide_up(plan.edges.width, tile.width)} *
           divide_up(plan.edges.height, tile.height);
  };
  const int enough = kEnoughWarps * current_device().multiprocessors;
  while (tile.height > kFewestRows && count() < enough) tile.height /= 2;
  return tile;
}

template <int kRadius>
auto edge_kernel(const Plan& plan) {
  return edging::visit_samples(plan.type, [&]<class T>() {
    return plan.channels == 1 ? &find_edges<T, kRadius, 1>
                              : &find_edges<T, kRadius, edging::kMostChannels>;
  });
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::edging {

void run_on_gpu(const Plan& plan, Stream stream) {
  using namespace gpu;
  const int width = plan.edges.width;
  const int height = plan.edges.height;
  const Size tile = tile_for(plan);
  Chains chains{.peaks = nullptr,
                .forest = {},
                .rows = {nullptr, width, divide_up(height, tile.height)},
                .columns = {nullptr, height, divide_up(width, tile.width)},
                .tile = tile};
  const LaunchShape each_tile{
      grid_of(divide_up(chains.columns.tiles, kTilesPerBlock), chains.rows.tiles), kThreads};
  const auto find = plan.radius == 1 ? edge_kernel<1>(plan) : edge_kernel<2>(plan);
  const uint32_t seam_pixels = chains.rows.seam_pixels() + chains.columns.seam_pixels();
  if (plan.rules.low == plan.rules.high || seam_pixels == 0) {
    return launch(find, each_tile, stream, plan, chains);
  }

  const std::size_t words = std::size_t{1} * chains.columns.tiles * height;
  const std::size_t nodes = std::size_t{1} * divide_up(width, 2) * height;
  const Scratch scratch(
      (words + nodes + chains.rows.entries() + chains.columns.entries()) * sizeof(uint32_t),
      Memory::device, stream);
  chains.peaks = static_cast<uint32_t*>(scratch.data());
  chains.forest.parents = chains.peaks + words;
  chains.rows.nodes = chains.forest.parents + nodes;
  chains.columns.nodes = chains.rows.nodes + chains.rows.entries();
  launch(find, each_tile, stream, plan, chains);
  launch(join_chains, {dim3(divide_up(seam_pixels, kThreads)), kThreads}, stream, chains);
  launch(promote_chains, each_tile, stream, chains, plan.edges);
}

}  // namespace pixact::edging
