// How an image is cut into bands, each of which one warp filters in shared memory.
//
// A block is one warp, so nothing waits at a barrier. A lane makes a run of neighbouring pixels of
// one channel in each row, and reads and writes shared memory sample by sample. So neither the
// channel count nor any alignment needs code of its own.
#pragma once

#include <optional>

#include "core/cuda/tile.cuh"
#include "ops/filter/plan.h"

namespace pixact::gpu::bands {

using namespace filtering;

inline constexpr int kLineBytes = 128;
inline constexpr int kMostPitch = 7 * kLineBytes;

/// The pixels of a run, by the bytes of a sample. An odd number of words has no bank conflicts.
PIXACT_HOST_DEVICE constexpr int run_for(int bytes) { return bytes == 1 ? 12 : 20 / bytes; }

inline bool is_band_type(SampleType type) {
  return type == SampleType::f32 || (sample_bytes(type) <= 2 && !is_float(type));
}

/// Calls `function(Sample{})`, where an unsigned integer stands for the signed one too.
template <class Function>
void visit_band_sample(SampleType type, const Function& function) {
  if (sample_bytes(type) == 1) return function(std::uint8_t{});
  if (sample_bytes(type) == 2) return function(std::uint16_t{});
  function(float{});
}

/// The bytes from a run's first pixel to each of the next. As a list in a kernel's arguments, they
/// cost no additions.
struct PixelOffsets {
  static constexpr int kCount = 16;
  alignas(8) int bytes[kCount];

  explicit PixelOffsets(int pixel_bytes) {
    for (int i = 0; i < kCount; ++i) bytes[i] = i * pixel_bytes;
  }

  template <class T, class Byte>
  __device__ __forceinline__ T& pixel(Byte* first, int i) const {
    return *reinterpret_cast<T*>(i == 0 ? first : first + bytes[i]);
  }
};

/// A row of a band, in bytes. Places count from the start of shared memory.
struct BandRow {
  const std::byte* chunks;  ///< Those that lie wholly in the source's row. Null for a row of fill.
  int chunk_place;
  int chunk_bytes;
  int place;  ///< Of the row's first sample.

  [[nodiscard]] __device__ int bytes_before_chunks() const { return chunk_place - place; }
};

/// What a lane makes at a time.
struct LaneShape {
  int run;
  int channels;  ///< The samples between those of a run.
  int rows = 1;

  static LaneShape of(const Stencil& stencil, int rows = 1) {
    return {run_for(sample_bytes(stencil.type)), stencil.channels, rows};
  }
};

/// Shared memory holds a row of results, then each BandRow, and then the rows.
struct BandLayout {
  PixelOffsets offsets;
  LaneShape lane;
  int per_channels;  ///< 256 over the lane's channels, rounded up.
  int width;         ///< The samples of a row of results.
  int height;        ///< The rows of results.
  int pitch;
  int table_offset;
  int rows_offset;
  int bytes;
  int rows_ahead;  ///< How far down a warp fetches the source into the L2 cache, for a later one.

  [[nodiscard]] LaunchShape shape(const Stencil& stencil) const {
    return {grid_of(divide_up(stencil.row_samples(), width),
                    divide_up(stencil.destination.height, height)),
            kWarpSize, static_cast<std::size_t>(bytes)};
  }
};

/// Rows enough to pay for those that neighbouring bands share. With more, fewer warps fit and they
/// all load at the same time. The rows of an image with kept channels are read too, so it gets
/// fewer.
inline int usual_band_rows(const Stencil& stencil) {
  const int height = stencil.window.height;
  return std::min(stencil.keep_channels != 0 && height <= 3 ? 4 : std::max(2 * height, 6), 16);
}

/// Returns nothing if bands do not suit the stencil's shape. A band has `fewest_rows` even if that
/// leaves a multiprocessor only a few warps.
inline std::optional<BandLayout> lay_out_bands_of_any_type(const Stencil& stencil,
                                                           SampleType result, LaneShape lane,
                                                           int most_rows, int fewest_rows = 1) {
  constexpr int kMostChannels = 8;
  constexpr int kMostBytes = 24 << 10;
  constexpr int kWarpsToFill = 24;  // On each multiprocessor.
  constexpr int kFewWarps = 4;
  constexpr int kBytesAhead = 3 << 20;
  const bool lanes_keep_channels = stencil.keep_channels == 0 || kWarpSize % stencil.channels == 0;
  if (stencil.channels > kMostChannels || !lanes_keep_channels) return {};

  // A group of lanes takes the channels of a run. Any lanes that are left work in vain.
  const int bytes = sample_bytes(stencil.type);
  const int group_samples = lane.run * lane.channels;
  const int room = divide_up(kWarpSize, lane.channels) * group_samples;
  BandLayout layout{PixelOffsets(lane.channels * bytes), lane, divide_up(256, lane.channels)};
  layout.width = kWarpSize / lane.channels * group_samples;
  layout.pitch = round_up((room + stencil.halo()) * bytes, kChunkBytes) + 2 * kChunkBytes;
  layout.table_offset = round_up(room * sample_bytes(result), kChunkBytes) + kChunkBytes;

  const auto rows_for = [&](int warps) {
    const int bands_across = divide_up(stencil.row_samples(), layout.width);
    const int bands_down = std::max(warps * current_device().multiprocessors / bands_across, 1);
    return divide_up(stencil.destination.height, bands_down);
  };
  const int wanted_rows =
      std::max(rows_for(kWarpsToFill), std::min(fewest_rows, rows_for(kFewWarps)));
  layout.height = std::min(round_up(wanted_rows, lane.rows), most_rows / lane.rows * lane.rows);
  layout.rows_ahead = kBytesAhead / (std::int64_t{stencil.row_samples()} * bytes);
  const int rows = layout.height + stencil.window.height - 1;
  layout.rows_offset = round_up<int>(layout.table_offset + rows * sizeof(BandRow), kChunkBytes);
  layout.bytes = layout.rows_offset + rows * layout.pitch;
  if (layout.bytes > kMostBytes || layout.pitch > kMostPitch) return {};
  return layout;
}

/// The same, if its types are the common ones.
inline std::optional<BandLayout> lay_out_bands(const Stencil& stencil, SampleType result,
                                               LaneShape lane, int most_rows) {
  if (!is_band_type(stencil.type) || !is_band_type(result)) return {};
  return lay_out_bands_of_any_type(stencil, result, lane, most_rows);
}

/// Which results this warp and this lane make.
struct BandPlace {
  __device__ BandPlace(const Stencil& stencil, const BandLayout& layout)
      : left(blockIdx.x * layout.width),
        top(block_row() * layout.height),
        width(min(layout.width, stencil.row_samples() - left)),
        height(min(layout.height, stencil.destination.height - top)),
        own(threadIdx.x + (threadIdx.x * layout.per_channels >> 8) * layout.lane.channels *
                              (layout.lane.run - 1)) {}

  int left, top, width, height;  ///< In samples and rows of the destination.
  int own;                       ///< The first sample of the lane's run, from `left`.
};

}  // namespace pixact::gpu::bands
