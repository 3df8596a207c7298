// Sums of integers down a few neighbouring columns of samples, borders included.
//
// Columns at or near a border are first copied to a narrow image of margins. Every thread can then
// read whole words, from that image or from the source.
#pragma once

#include "core/cuda/chunks.cuh"
#include "core/cuda/prefetch.cuh"
#include "core/cuda/tile_border.cuh"
#include "core/lanes/cuda.cuh"
#include "ops/filter/plan.h"

namespace pixact::gpu::stencils {

using namespace filtering;

/// A thread's columns: whole words, and whole pixels of up to four channels.
inline constexpr int kColumns = 12;

using ColumnSums = unsigned[kColumns];
inline constexpr unsigned kPlus = 1;
inline constexpr unsigned kMinus = ~0U;

/// Columns count samples from the stencil's corner.
struct Margins {
  static constexpr int kSpare = 4;  ///< Samples that reading words may touch on either side.

  explicit Margins(const Stencil& stencil)
      : end(round_up(stencil.row_samples() + stencil.halo(), kColumns)) {
    const int start = stencil.corner.x * stencil.channels;
    left_end = round_up(std::clamp(kSpare - start, 0, end), kColumns);
    right_begin =
        std::clamp(stencil.source_samples() - kSpare - start, left_end, end) / kColumns * kColumns;
    image.width = left_end + end - right_begin + kSpare;
    image.height = stencil.source.height;
    const int bytes = sample_bytes(stencil.type);
    image.stride = round_up(std::int64_t{image.width} * bytes, kWarpSize);
    for (int i = 0; i < kColumns * bytes; ++i)
      reinterpret_cast<std::byte*>(fill)[i] = stencil.fill.few[i % (stencil.channels * bytes)];
  }

  int end;
  int left_end;
  int right_begin;
  Plane image{};  ///< The columns before `left_end`, and from `right_begin` on.
  alignas(8) unsigned fill[kColumns / 2]{};  ///< A thread's columns in a row of fill.
};

inline constexpr int kMarginRows = 8;  // A thread's.

template <class Sample>
__global__ void copy_margins(const __grid_constant__ Stencil stencil, const Margins margins) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int top = (block_row() * blockDim.y + threadIdx.y) * kMarginRows;
  const Column column =
      stencil.column_at(x < margins.left_end ? x : x - margins.left_end + margins.right_begin);
  await_previous_kernel();
  if (x >= margins.image.width) return;
  const int count = margins.image.height - top;
  Sample samples[kMarginRows];
#pragma unroll
  for (int i = 0; i < kMarginRows; ++i)
    samples[i] = stencil.sample_at<Sample>(column, top + min(i, count - 1));
#pragma unroll
  for (int i = 0; i < kMarginRows; ++i) {
    if (i < count) reinterpret_cast<Sample*>(margins.image.row(top + i))[x] = samples[i];
  }
}

template <class Sample>
void launch_margins(const Stencil& stencil, const Margins& margins, Stream stream) {
  constexpr int kWarps = 4;
  launch(copy_margins<Sample>,
         {grid_of(divide_up(margins.image.width, kWarpSize),
                  divide_up(margins.image.height, kWarps * kMarginRows)),
          dim3(kWarpSize, kWarps)},
         stream, stencil, margins);
}

/// Some rows of the source, or kFillIndex. Whole warps use it together.
struct RowList {
  /// `top` counts from the stencil's corner.
  LANE_FN RowList(const Stencil& stencil, int top)
      : own(quick_border_index(stencil.corner.y + top + threadIdx.x % kWarpSize,
                               stencil.source.height, stencil.border)) {}

  /// For i below kWarpSize.
  LANE_FN int operator[](int i) const { return __shfl_sync(kAllLanes, own, i); }

  int own;
};

/// `Sample` is unsigned, and signed samples are raised by half its range.
template <class Sample>
class ColumnReader {
  static constexpr int kWordSamples = 4 / sizeof(Sample);
  static constexpr int kWords = kColumns / kWordSamples;

 public:
  /// A row that may still be on its way.
  struct Row {
    unsigned words[kWords + 1];
    int skew;  ///< The bits of the first word that come before the samples.
    bool is_fill;
  };

  /// `first` is a multiple of kColumns. It reads no global memory.
  LANE_FN ColumnReader(const Stencil& stencil, const Margins& margins, int first)
      : margins_(margins),
        signs_(sizeof(Sample) == 2 && stencil.type == SampleType::i16 ? 0x80008000 : 0) {
    first = min(first, margins.end - kColumns);  // Spare threads repeat the last columns.
    const bool is_inside = first >= margins.left_end && first < margins.right_begin;
    const std::int64_t x = is_inside ? first + stencil.corner.x * stencil.channels
                           : first < margins.left_end
                               ? first
                               : first - margins.right_begin + margins.left_end;
    top_ = (is_inside ? stencil.source.data : margins.image.data) + x * sizeof(Sample);
    stride_ = is_inside ? stencil.source.stride : margins.image.stride;
  }

  /// Asks for the warp's part of the first `count` rows.
  LANE_FN void prefetch_rows(const RowList& rows, int count) const {
    constexpr int kLineLanes = 8 / sizeof(Sample);  // Their columns span less than a line.
#pragma unroll 1
    for (int first = 0; first < count; first += kLineLanes) {
      const int i = first + threadIdx.x % kLineLanes;
      const int row = rows[i];
      if (i < count) prefetch(in_row(row));
    }
  }

  [[nodiscard]] LANE_FN Row start(int source_row) const {
    const std::byte* from = in_row(source_row);
    const int skew = misalignment(from) % 4;
    Row row{{}, 8 * skew, source_row == kFillIndex};
#pragma unroll
    for (int i = 0; i <= kWords; ++i)
      row.words[i] = reinterpret_cast<const unsigned*>(from - skew)[i];
    return row;
  }

  /// Adds a row, or takes it away.
  template <unsigned kSign>
  LANE_FN void add(const Row& row, ColumnSums& sums) const {
#pragma unroll
    for (int i = 0; i < kColumns; ++i) {
      const int w = i / kWordSamples;
      const unsigned word = select(row.is_fill, margins_.fill[w],
                                   __funnelshift_r(row.words[w], row.words[w + 1], row.skew));
      sums[i] = add_product(word ^ signs_, (kSign & 0xff) << i % kWordSamples * 8, sums[i]);
    }
  }

  /// Adds the first `count` rows of a list.
  LANE_FN void add_rows(const RowList& list, int count, ColumnSums& sums) const {
    constexpr int kInFlight = sizeof(Sample) == 1 ? 5 : 3;
#pragma unroll 1
    for (int first = 0; first < count; first += kInFlight) {
      Row rows[kInFlight];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) rows[i] = start(list[min(first + i, count - 1)]);
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        if (first + i < count) add<kPlus>(rows[i], sums);
      }
    }
  }

 private:
  [[nodiscard]] LANE_FN const std::byte* in_row(int row) const {
    return top_ + static_cast<unsigned>(max(row, 0)) * stride_;
  }

  /// Of a word's samples with signed bytes.
  static LANE_FN unsigned add_product(unsigned word, unsigned weights, unsigned sum) {
    if constexpr (sizeof(Sample) == 1) {
      asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(word), "r"(weights));
    } else {
      asm("dp2a.lo.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(word), "r"(weights));
    }
    return sum;
  }

  const Margins& margins_;
  unsigned signs_;
  const std::byte* top_;
  std::int64_t stride_;
};

}  // namespace pixact::gpu::stencils
