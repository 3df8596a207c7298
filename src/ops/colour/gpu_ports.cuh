// How a warp moves its piece of a colour image: a segment of two rows of each plane, of which each
// lane has a run of words.
#pragma once

#include "core/cuda/segment.cuh"
#include "core/lanes/words.cuh"
#include "ops/colour/plan.h"

namespace pixact::gpu::colour_kernel {

inline constexpr int kMaxRunBytes = 32;

/// A warp's room in shared memory, for one segment at a time.
struct alignas(kChunkBytes) Room {
  std::byte bytes[kWarpSize * kMaxRunBytes + kSegmentSlack];
};

struct Piece {
  int column;  ///< In segments.
  int y;       ///< Even.
  int rows;    ///< If there is only one, it is read twice.
  int width;   ///< In pixels, from its start to the image's edge.
  bool has_only_luma;
};

/// The two rows of a piece in a plane whose lanes have kBytes each.
template <int kBytes, class Byte, bool kIsPacked = false>
struct Segments {
  static constexpr int kSegmentBytes = kWarpSize * kBytes;
  Byte* starts[2];
  int bytes;

  LANE_FN Segments(const colour::Rows<Byte>& plane, const Piece& piece) {
    const std::uint64_t offset = std::uint64_t{static_cast<unsigned>(piece.column)} * kSegmentBytes;
    starts[0] =
        plane.data + offset + static_cast<unsigned>(piece.y >> plane.y_shift) * plane.stride;
    starts[1] = starts[0] + (piece.rows > 1 + plane.y_shift ? plane.stride : 0);
    bytes = min(static_cast<std::uint64_t>(plane.row_bytes) - offset, std::uint64_t{kSegmentBytes});
  }

  LANE_FN Byte* run_in(int row) const { return starts[row] + threadIdx.x % kWarpSize * kBytes; }
};

template <int kBytes>
LANE_FN void copy_words(const std::uint32_t* from, std::uint32_t* to) {
  LANE_UNROLL
  for (int i = 0; i < kBytes / 4; ++i) to[i] = from[i];
}

/// Reads a run that is aligned, and whole.
struct AlignedReader {
  template <int kBytes, class Byte, bool kIsPacked>
  static LANE_FN void read(const Segments<kBytes, Byte, kIsPacked>& segments, int row,
                           std::uint32_t* words) {
    const auto run = *reinterpret_cast<const WordRun<kBytes>*>(segments.run_in(row));
    copy_words<kBytes>(run.words, words);
  }
};

/// Reads a run that lies between two whole ones, from the aligned words around it.
struct ShiftedReader {
  template <int kBytes, class Byte, bool kIsPacked>
  static LANE_FN void read(const Segments<kBytes, Byte, kIsPacked>& segments, int row,
                           std::uint32_t* words) {
    const int shift = misalignment(segments.run_in(row)) % 4;
    const auto* aligned = reinterpret_cast<const std::uint32_t*>(segments.run_in(row) - shift);
    LANE_UNROLL
    for (int i = 0; i < kBytes / 4; ++i)
      words[i] = __funnelshift_r(aligned[i], aligned[i + 1], 8 * shift);
  }
};

/// Reads any run, as far as its row goes, into words that are 0. Half a packed pair borrows its
/// other half from the pair before it.
template <int kSampleBytes>
struct SampleReader {
  template <int kBytes, class Byte, bool kIsPacked>
  static LANE_FN void read(const Segments<kBytes, Byte, kIsPacked>& segments, int row,
                           std::uint32_t* words) {
    const auto* samples = reinterpret_cast<const Bits<kSampleBytes>*>(segments.run_in(row));
    const int bytes = segments.bytes - warp_lane() * kBytes;
    LANE_UNROLL
    for (int byte = 0; byte < kBytes; byte += kSampleBytes) {
      const int index = byte / kSampleBytes;
      std::uint32_t sample = byte < bytes ? samples[index] : 0;
      if (kIsPacked && index % 4 >= 2 && bytes == (index & -2) * kSampleBytes) {
        sample = samples[index - 4];
      }
      words[byte / 4] += sample << byte % 4 * 8;
    }
  }
};

/// The whole warp writes. Runs that one access cannot hold pass through shared memory, so that each
/// store fills whole sectors, and so do all that are not aligned and whole.
struct Writer {
  Room& room;
  bool is_aligned;

  template <int kBytes>
  LANE_FN void write(const Segments<kBytes, std::byte>& segments, int row,
                     const std::uint32_t* words) const {
    constexpr int kUnitBytes = alignof(WordRun<kBytes>);
    using Unit = WordRun<kUnitBytes>;
    WordRun<kBytes> run;
    copy_words<kBytes>(words, run.words);
    const unsigned lane = threadIdx.x % kWarpSize;
    const int bytes_left = segments.bytes - lane * kUnitBytes;
    auto* const units = reinterpret_cast<Unit*>(segments.starts[row]) + lane;
    if constexpr (kUnitBytes == kBytes) {
      if (is_aligned) {
        if (bytes_left > 0) *units = run;
        return;
      }
    }
    reinterpret_cast<decltype(run)*>(room.bytes)[lane] = run;
    __syncwarp();
    if (is_aligned) {
      LANE_UNROLL
      for (int i = 0; i < kBytes / kUnitBytes * kWarpSize; i += kWarpSize) {
        const Unit unit = (reinterpret_cast<const Unit*>(room.bytes) + lane)[i];
        if (i * kUnitBytes < bytes_left) units[i] = unit;
      }
    } else {
      store_ragged_segment(room.bytes, segments.bytes, segments.starts[row]);
    }
    __syncwarp();
  }
};

/// Whether every run of that many pixels is aligned for the widest accesses that its size allows.
template <class Byte>
bool has_aligned_runs(const colour::Side<Byte>& side, int pixels) {
  for (int index = 0; index < side.plane_count; ++index) {
    const colour::Rows<Byte>& plane = side.planes[index];
    const int sizes = pixels / 2 * plane.pair_bytes | kChunkBytes;
    if (((misalignment(plane.data) | plane.stride) & ((sizes & -sizes) - 1)) != 0) return false;
  }
  return true;
}

}  // namespace pixact::gpu::colour_kernel
