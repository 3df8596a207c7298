// What a block works out about a tile before it makes it.
#pragma once

#include "ops/warp/gpu_window.cuh"

namespace pixact::gpu {

template <class F>
struct TileTuning {
  static constexpr int kThreads = 128;
  static constexpr int kMaxRows = F::kPixelBytes == 1 ? 64 : 32;
  static constexpr int kWidth = F::kPixelBytes <= 4 ? 64 : 32;
  /// Threads along a row. A warp that is nearly square meets few banks twice, at any angle.
  /// Three channels gain more from storing whole sectors.
  static constexpr int kColumns = F::kChannels == 3 ? 16 : kWidth / 4;
  static constexpr int kAtOnce =
      pixels_at_once<F>(F::kPixelBytes <= 4 && F::kTaps == 2 ? 64 : 48, kWidth / kColumns);
  static constexpr int kWindowSamples = F::kTaps * F::kTaps * F::kChannels;
  static constexpr int kRegisters = F::kTaps > 4 || (F::kInDouble && F::kTaps > 2) ? 168
                                    : F::kInDouble        ? (F::kChannels > 1 ? 96 : 64)
                                    : kWindowSamples > 16 ? 80
                                    : F::kChannels > 1    ? 64
                                                          : 56;
  static constexpr bool kStages = !F::kInDouble || F::kTaps == 2;
  /// Wide pixels wait for memory, so their blocks prefetch for later ones.
  static constexpr bool kLooksAhead = F::kPixelBytes >= 8;
  /// Narrow samples wait for instructions, so their blocks set up two tiles at the cost of one.
  static constexpr bool kPairsTiles = sizeof(typename F::T) < 4 && !kLooksAhead;
};

/// The launch's tiles, and the shared memory for a tile's footprint.
struct WarpLayout {
  warp::TileGrid grid;
  int tiles_per_block;  ///< 1 or 2.
  int to_second_tile;   ///< From a block's first tile to the one that it makes next or prefetches.
  int first_wave;       ///< About how many blocks start while the kernel before is finishing.
  int box_pitch;
  int box_rows;
  bool in_units;             ///< See `moves_in_units`.
  bool stores_whole_pixels;  ///< They are packed and aligned, and at most alpha is kept.
  bool is_simple;  ///< The matrix is affine, no channel is kept, and byte triples start on words.
};

/// The pitch that staging a box needs, since chunks reach a little past both ends.
PIXACT_HOST_DEVICE int staged_row_bytes(int width, int pixel_bytes) {
  return width * pixel_bytes + 2 * (kChunkBytes - 1);
}

/// The bits of a subnormal float are an integer, so offsets in these units need no conversion.
inline constexpr float kByte = std::numeric_limits<float>::denorm_min();

/// A rectangle of bytes in an image.
struct ByteBox {
  const std::byte* first;
  int row_bytes;
  int rows;
};

struct alignas(16) TileSetup {
  enum class Kind : int {
    plain,         ///< Every pixel is sampled, inside the source, and stored whole.
    edge,          ///< Staged, with a check for each pixel.
    out_of_reach,  ///< No pixel is sampled.
    direct,        ///< Not staged.
  };

  warp::Patch patch;
  Kind kind;
  ByteBox in_source;  ///< The part of a staged box that lies in the source; else no rows.
  std::int64_t corner_in_destination;  ///< As an offset, so that nvcc sees global memory.
  int rows;                            ///< As far as the destination's last.
  int box_in_shared;
  Point first;         ///< The corner, from the patch's centre or, for doubles, from the origin.
  int base_in_shared;  ///< Where the tap at the point (0, 0) would lie, as `StagedSampler` takes
                       ///< it.
  bool is_whole;       ///< Whole warps store whole pixels.
  Rect box;
  Point corner;
};

/// Leaves out what no sampled pixel reads. A point that `clip` moves goes under a pixel on.
template <class F>
LANE_FN Rect box_at_edge(const warp::Plan& plan, const warp::Footprint& footprint) {
  constexpr int kCentre = warp::centre_tap(F::kTaps);
  const int left = max(footprint.left, plan.outer.left - kCentre);
  const int top = max(footprint.top, plan.outer.top - kCentre);
  return {left, top, min(footprint.left + footprint.width, plan.outer.right + F::kTaps) + 1 - left,
          min(footprint.top + footprint.height, plan.outer.bottom + F::kTaps) + 1 - top};
}

/// Says where a box lies in the source and in shared memory.
template <class F>
LANE_FN void place_box(const warp::Plan& plan, int pitch, const Rect& box, Point base,
                       TileSetup& setup) {
  const ConstPlane& source = plan.source;
  const int left = max(box.x, 0);
  const int top = max(box.y, 0);
  setup.box = box;
  setup.in_source = {source.row(top) + std::int64_t{left} * F::kPixelBytes,
                     (min(box.x + box.width, source.width) - left) * F::kPixelBytes,
                     min(box.y + box.height, source.height) - top};
  const int shift = setup.box_in_shared =
      misalignment(source.row(box.y) + std::int64_t{box.x} * F::kPixelBytes);
  constexpr int kCentre = warp::centre_tap(F::kTaps);
  // Unsigned, because far from the origin this wraps around, and a tap's offset wraps back.
  const unsigned column = base.x - plan.source_origin.x - kCentre - box.x;
  const unsigned row = base.y - plan.source_origin.y - kCentre - box.y;
  const int offset = shift + row * pitch + column * F::kPixelBytes;
  setup.base_in_shared = F::kInDouble ? offset : __float_as_int(kByte * static_cast<float>(offset));
}

/// Tiles count in raster order. Those past the last have no rows.
template <class F>
LANE_FN void set_up_tile(const warp::Plan& plan, const WarpLayout& layout, unsigned tile,
                         TileSetup& setup) {
  using Tune = TileTuning<F>;
  using Kind = TileSetup::Kind;
  const warp::TileGrid& grid = layout.grid;
  const Point at = setup.corner = grid.corner(tile % grid.columns, tile / grid.columns);
  const int rows = setup.rows = min(grid.tile.height, plan.destination.height - at.y);
  const bool is_whole = setup.is_whole = layout.stores_whole_pixels && at.x >= 0 && at.y >= 0 &&
                                         at.x + Tune::kWidth <= plan.destination.width &&
                                         rows % (kWarpSize / Tune::kColumns) == 0;
  const warp::Patch patch = setup.patch = warp::patch_of(plan, at);
  const Point in_patch = warp::offset_in_patch(plan, at);
  setup.first = F::kInDouble
                    ? Point{at.x + plan.destination_origin.x, at.y + plan.destination_origin.y}
                    : in_patch;
  setup.corner_in_destination =
      at.y * plan.destination.stride + std::int64_t{at.x} * plan.pixel_step;
  setup.in_source.rows = 0;
  setup.kind = Kind::direct;
  if (!patch.tame || rows <= 0) return;

  const warp::Footprint footprint =
      warp::footprint_of(plan, patch, {in_patch.x, in_patch.y, Tune::kWidth, rows});
  if (footprint.is_out_of_reach(plan)) {
    setup.kind = Kind::out_of_reach;
    return;
  }
  const bool is_plain =
      is_whole && footprint.is_inside(plan, divide_up(kChunkBytes - 1, F::kPixelBytes));
  const Rect box = is_plain ? Rect{footprint.left, footprint.top, footprint.width, footprint.height}
                            : box_at_edge<F>(plan, footprint);
  if (!Tune::kStages || box.height > layout.box_rows ||
      staged_row_bytes(box.width, F::kPixelBytes) > layout.box_pitch) {
    return;
  }
  setup.kind = is_plain ? Kind::plain : Kind::edge;
  place_box<F>(plan, layout.box_pitch, box, F::kInDouble ? Point{} : patch.base, setup);
}

}  // namespace pixact::gpu
