// Warps on the GPU: chooses the tiles and their shared memory, and launches the kernels.
#include <algorithm>
#include <cmath>
#include <span>

#include "ops/warp/gpu_tiles.cuh"

namespace pixact::gpu {
namespace {

using warp::Plan;

constexpr int kMinTileRows = 16;
constexpr int kMaxSharedBytes = 47 << 10;

// For each multiprocessor.
constexpr int kMinTiles = 6;
constexpr int kMinTilesToPair = 24;
constexpr int kResidentBlocks = 9;
constexpr int kBlocksAhead = 2;

/// What the layout needs to know of a kernel.
struct KernelShape {
  int tile_width;
  int warp_columns;
  int max_tile_rows;
  int pixel_bytes;
  int unit_bytes;
  int roomy_bytes;  ///< Of shared memory, at which enough blocks share a multiprocessor.
  bool stages;
  bool looks_ahead;
  bool pairs_tiles;
};

template <class F>
constexpr KernelShape shape_of_kernel() {
  using Tune = TileTuning<F>;
  return {.tile_width = Tune::kWidth,
          .warp_columns = Tune::kColumns,
          .max_tile_rows = Tune::kMaxRows,
          .pixel_bytes = F::kPixelBytes,
          .unit_bytes = F::kUnitBytes,
          .roomy_bytes = (F::kInDouble ? 30 : 24) << 10,
          .stages = Tune::kStages,
          .looks_ahead = Tune::kLooksAhead,
          .pairs_tiles = Tune::kPairsTiles};
}

template <class Byte>
bool is_aligned(const BasicPlane<Byte>& plane, int bytes) {
  return ((misalignment(plane.data) | plane.stride) & (bytes - 1)) == 0;
}

/// Whether both images' pixels are aligned to the widest load and store that suits them.
bool moves_in_units(const Plan& plan, int unit_bytes) {
  return is_aligned(plan.source, unit_bytes) && is_aligned(plan.destination, unit_bytes);
}

bool is_affine(const Plan& plan) { return plan.matrix[6] == 0 && plan.matrix[7] == 0; }

/// A pitch of at least `bytes` that spreads a warp's taps over the banks. An odd number of chunks
/// suits a warp that runs down the box. Under a slight turn it can undo the steps along a row, so
/// that all taps meet in a few banks; twice an odd number cannot.
int box_pitch(int bytes, const Plan& plan, const warp::Patch& patch, const KernelShape& kernel) {
  constexpr float kFewRows = 12;
  const bool runs_across = std::abs(patch.d) * kernel.warp_columns <= kFewRows;
  if (!runs_across || kernel.pixel_bytes >= 8) return tile_pitch(bytes, plan.source.stride);
  int pitch = bytes + static_cast<int>((plan.source.stride - bytes) & (kChunkBytes - 1));
  while ((pitch + kChunkBytes / 2) / kChunkBytes % 4 != 2) pitch += kChunkBytes;
  return pitch;
}

/// Whether so little of a box is read that wide pixels come quicker straight from global memory.
bool is_sparse(const warp::Footprint& box, Size tile, const Plan& plan, int pixel_bytes) {
  constexpr int kMostPerPixel = 8;
  return plan.taps <= 2 && pixel_bytes >= 4 &&
         box.width * box.height > kMostPerPixel * tile.width * tile.height;
}

/// Sizes the staging box from the footprints of a few tiles. A tile that needs more is not staged.
void fit_box(const Plan& plan, const KernelShape& kernel, WarpLayout& layout) {
  const warp::TileGrid& grid = layout.grid;
  constexpr Point kProbes[] = {{1, 1}, {0, 0}, {2, 0}, {0, 2}, {2, 2}};  // In halves of the image.
  constexpr int kRoom = 2;  // Other tiles fall differently between samples, or lie at the edge.
  for (const Point probe : std::span(kProbes, is_affine(plan) ? 1 : 5)) {
    const Point corner =
        grid.corner((grid.columns - 1) * probe.x / 2, (grid.rows - 1) * probe.y / 2);
    const warp::Patch patch = warp::patch_of(plan, corner);
    if (!patch.tame) continue;
    const Point first = warp::offset_in_patch(plan, corner);
    const warp::Footprint box =
        warp::footprint_of(plan, patch, {first.x, first.y, grid.tile.width, grid.tile.height});
    if (is_sparse(box, grid.tile, plan, kernel.pixel_bytes)) continue;
    const int row_bytes = staged_row_bytes(box.width + kRoom, kernel.pixel_bytes);
    const int pitch = std::max(layout.box_pitch, box_pitch(row_bytes, plan, patch, kernel));
    const int rows = std::max(layout.box_rows, box.height + kRoom);
    if (tile_bytes(pitch, rows) > kMaxSharedBytes) continue;
    layout.box_pitch = pitch;
    layout.box_rows = rows;
  }
}

int shared_bytes_of(const WarpLayout& layout) {
  return tile_bytes(layout.box_pitch, layout.box_rows);
}

/// The tallest tiles that keep the GPU busy and leave shared memory roomy.
WarpLayout choose_layout(const Plan& plan, const KernelShape& kernel) {
  const bool is_packed = plan.pixel_step == kernel.pixel_bytes;
  const bool stages = kernel.stages && is_packed && is_aligned(plan.source, kernel.unit_bytes);
  const int min_tiles = kMinTiles * current_device().multiprocessors;
  const bool keeps_only_alpha = plan.channels == 4 && plan.keep_channels == 1U << 3;
  for (int rows = kernel.max_tile_rows;; rows /= 2) {
    WarpLayout layout{.grid = {plan, {kernel.tile_width, rows}},
                      .in_units = moves_in_units(plan, kernel.unit_bytes),
                      .stores_whole_pixels = is_packed &&
                                             (plan.keep_channels == 0 || keeps_only_alpha) &&
                                             is_aligned(plan.destination, kernel.unit_bytes)};
    const bool is_last = rows == kMinTileRows;
    if (!is_last && std::int64_t{layout.grid.columns} * layout.grid.rows < min_tiles) continue;
    if (stages) fit_box(plan, kernel, layout);
    const bool fits =
        shared_bytes_of(layout) <= kernel.roomy_bytes && (!stages || layout.box_rows > 0);
    if (fits || is_last) return layout;
  }
}

/// See `WarpLayout::is_simple`.
bool is_simple(const Plan& plan, const WarpLayout& layout, int pixel_bytes) {
  const int first_byte = misalignment(plan.destination.data) + layout.grid.first.x * pixel_bytes;
  const bool in_words = ((first_byte | plan.destination.stride) & 3) == 0;
  return is_affine(plan) && plan.keep_channels == 0 && (pixel_bytes != 3 || in_words);
}

/// Shares the tiles out, and returns the number of blocks.
int assign_tiles(const KernelShape& kernel, WarpLayout& layout) {
  const int multiprocessors = current_device().multiprocessors;
  const int tiles = layout.grid.columns * layout.grid.rows;
  const bool is_staged = layout.box_rows > 0;
  const bool pairs =
      (kernel.pairs_tiles || !is_staged) && tiles >= kMinTilesToPair * multiprocessors;
  layout.tiles_per_block = pairs ? 2 : 1;
  layout.first_wave = kResidentBlocks * multiprocessors;
  const int blocks = divide_up(tiles, layout.tiles_per_block);
  if (pairs) {
    layout.to_second_tile = blocks;
  } else if (kernel.looks_ahead && shared_bytes_of(layout) <= kernel.roomy_bytes &&
             tiles > layout.first_wave) {
    layout.to_second_tile = kBlocksAhead * multiprocessors;
  }
  return blocks;
}

/// Nearest only moves pixels, so where they are aligned it can move each as one sample.
Plan with_fewest_samples(Plan plan) {
  if (plan.taps != 1 || plan.keep_channels != 0) return plan;
  for (const SampleType wider : {SampleType::u16, SampleType::u32, SampleType::f64}) {
    const int bytes = sample_bytes(wider);
    if (bytes == 2 * sample_bytes(plan.type) && plan.channels % 2 == 0 &&
        plan.pixel_step % bytes == 0 && is_aligned(plan.source, bytes) &&
        is_aligned(plan.destination, bytes)) {
      plan.type = wider;
      plan.channels /= 2;
    }
  }
  return plan;
}

template <class F>
void launch_warp(const Plan& plan, Stream stream) {
  const auto& filter = warp::filter_for<typename F::Real, F::kTaps>(plan.cubic);
  if (plan.points == warp::Points::from_matrix) {
    constexpr KernelShape kKernel = shape_of_kernel<F>();
    WarpLayout layout = choose_layout(plan, kKernel);
    layout.is_simple = is_simple(plan, layout, F::kPixelBytes);
    const dim3 blocks(assign_tiles(kKernel, layout));
    const std::size_t shared_bytes = shared_bytes_of(layout);
    launch(warp_tiles<F>, {blocks, TileTuning<F>::kThreads, shared_bytes}, stream, plan, layout,
           filter);
  } else {
    using Tune = RemapTuning<F>;
    const dim3 grid = grid_of(divide_up(plan.destination.width, Tune::kColumns * Tune::kAtOnce),
                              divide_up(plan.destination.height, Tune::kRows));
    launch(remap_pixels<F>, {grid, dim3(Tune::kColumns, Tune::kRows)}, stream, plan, {plan, {}},
           filter, moves_in_units(plan, F::kUnitBytes));
  }
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::warp {

void run_on_gpu(const Plan& given, Stream stream) {
  const Plan plan = gpu::with_fewest_samples(given);
  visit_kernel(plan, [&]<class T, int kChannels, int kTaps>() {
    gpu::launch_warp<gpu::Format<T, kChannels, kTaps>>(plan, stream);
  });
}

}  // namespace pixact::warp
