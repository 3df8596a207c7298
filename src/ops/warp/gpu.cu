// Warps on the GPU: chooses the tiles and their shared memory, and launches the kernels.
#include <algorithm>
#include <span>

#include "ops/warp/gpu_tiles.cuh"

namespace pixact::gpu {
namespace {

using warp::Plan;

constexpr int kMinTileRows = 16;
constexpr int kRoomySharedBytes = 24 << 10;  // Lets enough blocks share a multiprocessor.
constexpr int kMaxSharedBytes = 47 << 10;
constexpr int kMinTilesPerMultiprocessor = 6;

/// What the layout needs to know of a kernel.
struct KernelShape {
  int tile_width;
  int max_tile_rows;
  int pixel_bytes;
  int unit_bytes;
  bool stages;
};

template <class Byte>
bool is_aligned(const BasicPlane<Byte>& plane, int bytes) {
  return ((misalignment(plane.data) | plane.stride) & (bytes - 1)) == 0;
}

/// Whether both images' pixels are aligned to the widest load and store that suits them.
bool moves_in_units(const Plan& plan, int unit_bytes) {
  return is_aligned(plan.source, unit_bytes) && is_aligned(plan.destination, unit_bytes);
}

/// Sizes the staging box from the footprints of a few tiles. A tile that needs more is not staged.
void fit_box(const Plan& plan, int pixel_bytes, WarpLayout& layout) {
  const warp::TileGrid& grid = layout.grid;
  const bool is_affine = plan.matrix[6] == 0 && plan.matrix[7] == 0;
  constexpr Point kProbes[] = {{1, 1}, {0, 0}, {2, 0}, {0, 2}, {2, 2}};  // In halves of the image.
  constexpr int kRoom = 2;  // Other tiles fall differently between samples, or lie at the edge.
  for (const Point probe : std::span(kProbes, is_affine ? 1 : 5)) {
    const Point corner =
        grid.corner((grid.columns - 1) * probe.x / 2, (grid.rows - 1) * probe.y / 2);
    const warp::Patch patch = warp::patch_of(plan, corner);
    if (!patch.tame) continue;
    const Point first = warp::offset_in_patch(plan, corner);
    const warp::Footprint box =
        warp::footprint_of(plan, patch, {first.x, first.y, grid.tile.width, grid.tile.height});
    const int pitch =
        std::max(layout.box_pitch,
                 tile_pitch(staged_row_bytes(box.width + kRoom, pixel_bytes), plan.source.stride));
    const int rows = std::max(layout.box_rows, box.height + kRoom);
    if (tile_bytes(pitch, rows) > kMaxSharedBytes) continue;
    layout.box_pitch = pitch;
    layout.box_rows = rows;
  }
}

std::size_t shared_bytes_of(const WarpLayout& layout) {
  return tile_bytes(layout.box_pitch, layout.box_rows);
}

/// The tallest tiles that keep the GPU busy and leave shared memory roomy.
WarpLayout choose_layout(const Plan& plan, const KernelShape& kernel) {
  const bool is_packed = plan.pixel_step == kernel.pixel_bytes;
  const bool stages = kernel.stages && is_packed && is_aligned(plan.source, kernel.unit_bytes);
  const int min_tiles = kMinTilesPerMultiprocessor * current_device().multiprocessors;
  const bool keeps_only_alpha = plan.channels == 4 && plan.keep_channels == 1U << 3;
  for (int rows = kernel.max_tile_rows;; rows /= 2) {
    WarpLayout layout{.grid = {plan, {kernel.tile_width, rows}},
                      .in_units = moves_in_units(plan, kernel.unit_bytes),
                      .stores_whole_pixels = is_packed &&
                                             (plan.keep_channels == 0 || keeps_only_alpha) &&
                                             is_aligned(plan.destination, kernel.unit_bytes)};
    const bool is_last = rows == kMinTileRows;
    if (!is_last && std::int64_t{layout.grid.columns} * layout.grid.rows < min_tiles) continue;
    if (stages) fit_box(plan, kernel.pixel_bytes, layout);
    const bool fits =
        shared_bytes_of(layout) <= kRoomySharedBytes && (!stages || layout.box_rows > 0);
    if (fits || is_last) return layout;
  }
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
    using Tune = TileTuning<F>;
    const WarpLayout layout = choose_layout(
        plan, {Tune::kWidth, Tune::kMaxRows, F::kPixelBytes, F::kUnitBytes, Tune::kStages});
    launch(
        warp_tiles<F>,
        {grid_of(layout.grid.columns, layout.grid.rows), Tune::kThreads, shared_bytes_of(layout)},
        stream, plan, layout, filter);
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
