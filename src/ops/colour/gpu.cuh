// What the kernels of all colour conversions share. A lane takes two groups of pixels from each of
// two rows. It sorts their bytes by channel, so that one piece of arithmetic serves every layout.
#pragma once

#include "core/cuda/prefetch.cuh"
#include "core/cuda/residency.cuh"
#include "ops/colour/gpu_layouts.cuh"

namespace pixact::gpu::colour_kernel {

inline constexpr int kWarps = 4;
inline constexpr int kThreads = kWarps * kWarpSize;
inline constexpr int kBlocksPerProcessor = 9;  ///< With these, 1080p is one wave on an H100.
inline constexpr int kGroups = 2;              ///< Of a lane, in each row.

template <class Route>
inline constexpr int kLanePixels = kGroups * Route::kPixels;
template <class Route>
using Input = Channels<typename Route::In, kLanePixels<Route>>;
template <class Route>
using Output = Channels<typename Route::Out, kLanePixels<Route>>;

/// What the host works out for a launch.
struct Setup {
  bool source_is_aligned;
  bool destination_is_aligned;
  bool is_in_place;
  int prefetch_rows;  ///< Those of the blocks that may start before the previous kernel ends.
};

/// One group of a lane's pixels, as a port of groups.inc whose planes are the channels.
template <class Pixels>
struct Group {
  static constexpr int kWords = Pixels::kWords / kGroups;
  Pixels& pixels;
  int index;

  template <int kBytes>
  LANE_FN void load(int channel, int row, Word (&words)[kWords]) const {
    copy_words<kBytes>(&pixels.at(row, channel, index * kWords), words);
  }
  template <int kBytes>
  LANE_FN void store(int channel, int row, const Word (&words)[kWords]) const {
    copy_words<kBytes>(words, &pixels.at(row, channel, index * kWords));
  }
};

template <class T, int kLane, int kPixels>
LANE_FN void unpack_channel(Channels<T, kLane>& from, int row, int group, int channel,
                            Real (&pixels)[kPixels][4]) {
  Real samples[kPixels];
  load_samples<T>(Group<Channels<T, kLane>>{from, group}, channel, row, samples);
  LANE_UNROLL
  for (int p = 0; p < kPixels; ++p) pixels[p][channel] = samples[p];
}

template <class T, int kLane, int kPixels>
LANE_FN void pack_channel(const colour::Plan& plan, const Real (&pixels)[kPixels][4], int row,
                          int group, int channel, Channels<T, kLane>& to) {
  Real samples[kPixels];
  LANE_UNROLL
  for (int p = 0; p < kPixels; ++p) samples[p] = pixels[p][channel];
  if constexpr (std::is_same_v<T, std::int8_t>) {
    to.at(row, channel, group) = pack_signed_bytes(samples);
  } else {
    store_samples<T>(plan, Group<Channels<T, kLane>>{to, group}, channel, row, samples);
  }
}

template <int kChannel, class Pixels>
LANE_FN void exchange_with_third(Pixels& pixels) {
  Pixels::for_each_word([&](int row, int word) {
    const Word third = pixels.at(row, 2, word);
    pixels.at(row, 2, word) = pixels.at(row, kChannel, word);
    pixels.at(row, kChannel, word) = third;
  });
}

template <class Pixels>
LANE_FN void copy_channel(Pixels& from, int channel, Pixels& to) {
  Pixels::for_each_word(
      [&](int row, int word) { to.at(row, channel, word) = from.at(row, channel, word); });
}

PIXACT_HOST_DEVICE bool has_alpha(const auto& side) {
  return side.layout == colour::kInterleaved4 || side.plane_count == 4;
}

template <colour::LayoutSet kSet, class Byte, class T, int kPixels>
LANE_FN void read_side(const colour::Side<Byte>& side, const Piece& piece, bool is_aligned,
                       Channels<T, kPixels>& pixels) {
  const int pixels_left = piece.width - warp_lane() * kPixels;
  if (is_aligned && pixels_left >= kPixels) {
    return read_channels<kSet, AlignedReader>(side, piece, pixels);
  }
  if constexpr (sizeof(T) < 4) {
    const bool is_first = piece.column == 0 && warp_lane() == 0;
    if (!is_first && pixels_left >= 2 * kPixels) {
      return read_channels<kSet, ShiftedReader>(side, piece, pixels);
    }
  }
  if (pixels_left > 0) read_channels<kSet, SampleReader<sizeof(T)>>(side, piece, pixels);
}

template <int kPixels, class Byte>
LANE_FN void prefetch_side(const colour::Side<Byte>& side, const Piece& piece) {
  // Half of the lanes take each row.
  const int x = warp_lane() / 2 * 2 * kPixels;
  if (x >= piece.width) return;
  const std::int64_t pair = (std::int64_t{piece.column} * kWarpSize * kPixels + x) / 2;
#pragma unroll 1
  for (int index = 0; index < side.plane_count; ++index) {
    const colour::Rows<Byte>& plane = side.planes[index];
    prefetch(plane.row(piece.y + min(warp_lane() % 2, piece.rows - 1)) + pair * plane.pair_bytes);
  }
}

/// The body of a kernel. `convert(piece, in, out)` turns a lane's pixels into the result's.
template <class Route, class Convert>
LANE_FN void convert_piece(const colour::Plan& plan, const Setup& setup, const Convert& convert) {
  constexpr int kPixels = kLanePixels<Route>;
  constexpr int kSegmentPixels = kWarpSize * kPixels;
  __shared__ Room rooms[kWarps];
  const int warp = uniform_warp();
  const int y = 2 * (block_row() * kWarps + warp);
  const Piece piece{static_cast<int>(blockIdx.x), y, min(2, plan.height - y),
                    static_cast<int>(plan.width - blockIdx.x * kSegmentPixels),
                    plan.ends_in_luma && y == plan.height - 1};
  if (y < setup.prefetch_rows) prefetch_side<kPixels>(plan.source, piece);
  await_previous_kernel();
  if (piece.rows <= 0) return;

  constexpr bool kMayKeepAlpha = (Route::kTo & colour::kInterleaved4) != 0;
  const bool reads_destination = kMayKeepAlpha && plan.keeps_alpha && !setup.is_in_place;
  if (reads_destination) prefetch_side<kPixels>(plan.destination, piece);
  Input<Route> in;
  read_side<Route::kFrom>(plan.source, piece, setup.source_is_aligned, in);
  if (plan.source.swapped) {
    (plan.source.layout & colour::kRgb) != 0 ? exchange_with_third<0>(in)
                                             : exchange_with_third<1>(in);
  }
  Output<Route> out;
  convert(piece, in, out);
  if (reads_destination) {
    Output<Route> old;
    read_side<colour::kInterleaved4>(plan.destination, piece, setup.destination_is_aligned, old);
    copy_channel(old, 3, out);
  } else if constexpr (std::is_same_v<Input<Route>, Output<Route>>) {
    if (plan.keeps_alpha) copy_channel(in, 3, out);
  }
  const bool is_whole = piece.width >= kSegmentPixels || piece.width % kPixels == 0;
  const bool writes_aligned = is_whole && setup.destination_is_aligned;
  write_channels<Route::kTo>(plan.destination, piece, {rooms[warp], writes_aligned}, out);
}

template <class Route, class Transform>
void launch_pieces(void (*kernel)(colour::Plan, Transform, Setup), const colour::Plan& plan,
                   const Transform& how, Stream stream) {
  constexpr int kPixels = kLanePixels<Route>;
  const int columns = divide_up(plan.width, kWarpSize * kPixels);
  const int early_warps = kBlocksPerProcessor * kWarps * current_device().multiprocessors;
  const Setup setup{has_aligned_runs(plan.source, kPixels),
                    has_aligned_runs(plan.destination, kPixels),
                    plan.source.planes[0].data == plan.destination.planes[0].data &&
                        plan.source.layout == plan.destination.layout,
                    std::min(plan.height, 2 * divide_up(early_warps, columns))};
  launch(kernel, {grid_of(columns, divide_up(plan.height, 2 * kWarps)), kThreads}, stream, plan,
         how, setup);
}

}  // namespace pixact::gpu::colour_kernel
