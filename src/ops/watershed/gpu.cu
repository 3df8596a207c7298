// The watershed on the GPU. Pixels descend within tiles and then across them, and basins join in
// rounds. Each round at least halves their number, so the host queues enough rounds for any image,
// and those that find no pass return at once.
#include <bit>

#include "core/scratch.h"
#include "ops/label/bits.h"
#include "ops/watershed/gpu_passes.cuh"

namespace pixact::flooding {
namespace {

using std::uint32_t;

constexpr int kBlocksPerMultiprocessor = 8;

/// A block's tile is a column of patches.
constexpr int kTileRows = kWarps * kPatchRows;
constexpr int kTilePixels = kWarps * kPatchPixels;
constexpr int kLevelsAcross = kWarpSize + 2;
constexpr int kTileLevels = kLevelsAcross * (kTileRows + 2);

template <class T>
__device__ Level level_at(const Plan& plan, int x, int y) {
  if (static_cast<unsigned>(x) >= plan.heights.width ||
      static_cast<unsigned>(y) >= plan.heights.height) {
    return kNeverFlooded;
  }
  const T height = reinterpret_cast<const T*>(plan.heights.row(y))[x];
  const std::uint16_t distance =
      plan.only_descends() ? 1 : reinterpret_cast<const std::uint16_t*>(plan.distances.row(y))[x];
  const bool is_masked = plan.mask.data != nullptr && plan.mask.row(y)[x] == std::byte{0};
  return is_masked ? kNeverFlooded : level_of(height, distance);
}

/// Those of a tile, and of the pixels around it.
template <class T>
__device__ void load_levels(const Plan& plan, Point corner, Level* levels) {
#pragma unroll 3
  for (unsigned i = threadIdx.x; i < kTileLevels; i += kThreads) {
    levels[i] =
        level_at<T>(plan, corner.x - 1 + i % kLevelsAcross, corner.y - 1 + i / kLevelsAcross);
  }
}

/// What a pixel sees around it.
struct Surroundings {
  Level least;  ///< Of the ranked levels.
  unsigned earlier = 0;

  __device__ Surroundings(const Plan& plan, const Level* level) {
    const Level own = *level | rank_of(kOwnPlace, plan.only_descends());
    least = own;
#pragma unroll
    for (int place = 0; place < kPlaces; ++place) {
      if (!is_neighbour(place, plan.diagonals)) continue;
      const Point step = step_to(place);
      const Level other = level[step.y * kLevelsAcross + step.x] | rank_of(place, false);
      least = min(least, other);
      earlier |= other < own ? 1U << bit_of(place) : 0;
    }
  }
};

/// Replaces each of a thread's steps with the last pixel of its path within the tile.
__device__ void follow_paths(int (&steps)[kPatchRows], int first) {
  __shared__ std::uint16_t shared[kTilePixels];
  for (bool has_moved = true; __syncthreads_or(has_moved);) {
#pragma unroll
    for (int row = 0; row < kPatchRows; ++row) shared[first + row * kWarpSize] = steps[row];
    __syncthreads();
    has_moved = false;
#pragma unroll
    for (int& step : steps) {
      const int next = shared[step];
      step = shared[next];
      has_moved |= step != next;
    }
  }
}

/// Points each pixel at its root, or at where its path leaves the tile, and lists the candidates.
__global__ void __launch_bounds__(kThreads, 4) descend(const Plan plan, const Flood flood) {
  __shared__ Level levels[kTileLevels];
  __shared__ uint32_t first_parents[kTilePixels];
  const Point corner{static_cast<int>(blockIdx.x) * kWarpSize,
                     static_cast<int>(blockIdx.y) * kTileRows};
  gpu::await_previous_kernel();
  visit_heights(plan.type, [&]<class T>() { load_levels<T>(plan, corner, levels); });
  __syncthreads();

  const int column = threadIdx.x % kWarpSize;
  const int top = threadIdx.x / kWarpSize * kPatchRows;
  const int first = top * kWarpSize + column;
  const int width = flood.size.width;
  const int rows = corner.x + column < width ? flood.size.height - corner.y - top : 0;
  const uint32_t first_node = uint32_t{1} * (corner.y + top) * width + corner.x + column;
  const int patch = (corner.y + top) / kPatchRows * flood.patches_across + blockIdx.x;
  CandidateWriter writer{flood.candidates_of(patch)};
  int steps[kPatchRows];
#pragma unroll
  for (int row = 0; row < kPatchRows; ++row) {
    const uint32_t node = first_node + row * width;
    const int pixel = first + row * kWarpSize;
    const Level* const level = levels + (top + row + 1) * kLevelsAcross + column + 1;
    const Surroundings around(plan, level);
    const uint32_t parent = first_parents[pixel] = first_parent(node, *level, around.least, width);
    const bool is_root = (parent & ~kMarked) == (node & ~kMarked);
    const int place = least_place(around.least);
    const Point to{column + step_to(place).x, top + row + step_to(place).y};
    const bool stays = static_cast<unsigned>(to.x) < kWarpSize &&
                       static_cast<unsigned>(to.y) < kTileRows && row < rows && !is_root;
    steps[row] = stays ? to.y * kWarpSize + to.x : pixel;
    if (plan.only_descends()) continue;
    if (row < rows) flood.levels[node] = *level;
    if (row < rows && is_root) flood.passes[node] = kNoPass;
    const unsigned others = is_root ? around.earlier : around.earlier & ~(1U << bit_of(place));
    writer.add({static_cast<std::uint8_t>(pixel % kPatchPixels),
                static_cast<std::uint8_t>(*level == kNeverFlooded ? 0 : others)});
  }
  if (!plan.only_descends() && column == 0 && patch < flood.patches) {
    flood.candidate_counts[patch] = writer.count;
    if (patch == 0) *flood.live_rounds = 0;
  }

  follow_paths(steps, first);
#pragma unroll
  for (int row = 0; row < kPatchRows; ++row) {
    if (row < rows) flood.regions.parents[first_node + row * width] = first_parents[steps[row]];
  }
}

/// Points each pixel at its root. The blocks start all over the image, so they shorten all parts of
/// a long path at once, where from the top they would walk its whole length.
__global__ void __launch_bounds__(kThreads) flatten(const Flood flood) {
  constexpr uint32_t kGoldenFraction = 0x9e3779b9;  // Spreads any number of blocks evenly.
  const uint32_t pixels = static_cast<uint32_t>(flood.size.width) * flood.size.height;
  const uint32_t stride = gridDim.x * kThreads;
  const uint32_t sweeps = divide_up(pixels, stride);
  uint32_t sweep = __umulhi(blockIdx.x * kGoldenFraction, sweeps);
  gpu::await_previous_kernel();
  for (uint32_t done = 0; done < sweeps; ++done) {
    const uint32_t node = sweep * stride + blockIdx.x * kThreads + threadIdx.x;
    if (node < pixels) flood.regions.parents[node] = flood.regions.root_of(node);
    if (++sweep == sweeps) sweep = 0;
  }
}

/// A thread's column of a patch.
struct OwnColumn {
  int x = blockIdx.x * kWarpSize + threadIdx.x % kWarpSize;
  int top = blockIdx.y * kTileRows + threadIdx.x / kWarpSize * kPatchRows;
  int rows;

  __device__ explicit OwnColumn(Size size)
      : rows(x < size.width ? min(size.height - top, kPatchRows) : 0) {}
};

/// Writes `label_of(root)` for each of a thread's pixels.
template <class Label, class LabelOf>
__device__ void paint(const Plane& plane, const Flood& flood, const LabelOf& label_of) {
  const OwnColumn own(flood.size);
  gpu::await_previous_kernel();
  if (own.rows <= 0) return;
  uint32_t roots[kPatchRows];
#pragma unroll
  for (int row = 0; row < kPatchRows; ++row) {
    const uint32_t y = own.top + min(row, own.rows - 1);
    roots[row] = flood.regions.parents[y * flood.size.width + own.x];
  }
  flood.regions.find_roots(roots);
  Label labels[kPatchRows];
#pragma unroll
  for (int row = 0; row < kPatchRows; ++row) labels[row] = label_of(roots[row]);
#pragma unroll
  for (int row = 0; row < kPatchRows; ++row) {
    if (row < own.rows) reinterpret_cast<Label*>(plane.row(own.top + row))[own.x] = labels[row];
  }
}

template <class Label>
__global__ void __launch_bounds__(kThreads) paint_labels(const Plan plan, const Flood flood) {
  paint<Label>(plan.labels, flood, [&](uint32_t root) { return label_of_root<Label>(plan, root); });
}

template <class T>
__global__ void __launch_bounds__(kThreads) join_floors(const Plan plan, const Flood flood) {
  const OwnColumn own(flood.size);
  gpu::await_previous_kernel();
#pragma unroll 1
  for (int y = own.top; y < own.top + own.rows; ++y) {
    join_floor<T>(plan, {own.x, y}, [&](uint32_t a, uint32_t b) { flood.regions.unite(a, b); });
  }
}

__global__ void __launch_bounds__(kThreads) paint_segments(const Plan plan, const Flood flood) {
  paint<uint32_t>(plan.segments, flood, [&](uint32_t root) { return segment_label(plan, root); });
}

template <class T>
__global__ void __launch_bounds__(kThreads) draw_outlines(const Outlining outlining) {
  const int x = blockIdx.x * kThreads + threadIdx.x;
  const int top = gpu::block_row() * kPatchRows;
  gpu::await_previous_kernel();
  if (x >= outlining.picture.width) return;
#pragma unroll 4
  for (int y = top; y < min(top + kPatchRows, outlining.picture.height); ++y) {
    outlining.draw<T>(x, y);
  }
}

void join_basins(const Flood& flood, Stream stream) {
  const int most_blocks = gpu::current_device().multiprocessors * kBlocksPerMultiprocessor;
  const gpu::LaunchShape shape{dim3(std::min(divide_up(flood.patches, kWarps), most_blocks)),
                               kThreads};
  gpu::launch(flatten, shape, stream, flood);
  // No two basins without markers have their lowest pixels side by side.
  const std::size_t basins = divide_up(std::size_t{1} * flood.size.width * flood.size.height, 2);
  for (int round = 1; round <= static_cast<int>(std::bit_width(basins)); ++round) {
    gpu::launch(find_passes, shape, stream, flood, round);
    gpu::launch(join_regions, shape, stream, flood, round);
  }
}

}  // namespace

void run_on_gpu(const Plan& plan, Stream stream) {
  const Size size{plan.heights.width, plan.heights.height};
  const int across = divide_up(size.width, kWarpSize);
  Flood flood{{}, size, across, across * divide_up(size.height, kPatchRows)};
  const std::size_t pixels = std::size_t{1} * size.width * size.height;
  const std::size_t patches = flood.patches;
  const std::size_t joining_bytes = pixels * (sizeof(Level) + sizeof(uint32_t)) +
                                    patches * (kPatchPixels * sizeof(Candidate) + sizeof(int)) +
                                    sizeof(int);
  const Scratch scratch(pixels * sizeof(uint32_t) + (plan.only_descends() ? 0 : joining_bytes),
                        Memory::device, stream);
  flood.regions.parents = static_cast<uint32_t*>(scratch.data());
  if (!plan.only_descends()) {
    flood.passes = flood.regions.parents + pixels;
    flood.levels = reinterpret_cast<Level*>(flood.passes + pixels);
    flood.live_rounds = reinterpret_cast<int*>(flood.levels + pixels);
    flood.candidate_counts = flood.live_rounds + 1;
    flood.candidates = reinterpret_cast<Candidate*>(flood.candidate_counts + patches);
  }

  const gpu::LaunchShape each_tile{dim3(across, divide_up(size.height, kTileRows)), kThreads};
  gpu::launch(descend, each_tile, stream, plan, flood);
  if (!plan.only_descends()) join_basins(flood, stream);
  gpu::launch(
      labelling::visit_size(plan.marker_bytes, [&]<class Label>() { return &paint_labels<Label>; }),
      each_tile, stream, plan, flood);
  if (plan.segments.data == nullptr) return;
  gpu::launch(plan.marker_bytes == 1 ? &join_floors<std::uint8_t> : &join_floors<std::uint16_t>,
              each_tile, stream, plan, flood);
  gpu::launch(paint_segments, each_tile, stream, plan, flood);
}

void outline_on_gpu(const Outlining& outlining, Stream stream) {
  const Plane& picture = outlining.picture;
  const dim3 grid =
      gpu::grid_of(divide_up(picture.width, kThreads), divide_up(picture.height, kPatchRows));
  gpu::launch(
      outlining.sample_bytes == 1 ? &draw_outlines<std::uint8_t> : &draw_outlines<std::uint16_t>,
      {grid, kThreads}, stream, outlining);
}

}  // namespace pixact::flooding
