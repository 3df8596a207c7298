// A band's rows of the source and its border, in shared memory.
//
// Rows arrive as aligned chunks, and each keeps the alignment that it has in the source.
#pragma once

#include "core/cuda/prefetch.cuh"
#include "core/lanes/cuda.cuh"
#include "ops/filter/gpu_band_layout.cuh"

namespace pixact::gpu::bands {

__device__ __forceinline__ void prefetch_row(const std::byte* first, int bytes) {
#pragma unroll
  for (int i = 0; i < kMostPitch; i += kLineBytes) {
    if (i < bytes) prefetch(first + i);
  }
}

/// `Sample` is float, or an unsigned integer that stands for the signed one too.
template <class Sample>
class Band {
 public:
  static constexpr int kRun = run_for(sizeof(Sample));

  /// It reads no global memory, so it may come before `await_previous_kernel`.
  __device__ __forceinline__ Band(const Stencil& stencil, const BandLayout& layout,
                                  std::byte* shared)
      : place(stencil, layout),
        stencil_(stencil),
        layout_(layout),
        shared_(shared),
        table_(reinterpret_cast<BandRow*>(shared + layout.table_offset)),
        samples_(place.width + stencil.halo()),
        height_(place.height > 0 ? place.height + stencil.window.height - 1 : 0) {
#pragma unroll 1
    for (int y = threadIdx.x; y < height_; y += kWarpSize) {
      const BandRow row = table_[y] = locate(y);
      if (place.top < layout.rows_ahead) prefetch_row(row.chunks, row.chunk_bytes);
      const int source_row = stencil.corner.y + place.top + y;
      if (y < place.height && source_row >= 0 &&
          source_row < stencil.source.height - layout.rows_ahead) {
        prefetch_row(row.chunks + layout.rows_ahead * stencil.source.stride, row.chunk_bytes);
      }
    }
    __syncwarp();
  }

  /// Starts to load the rows, and writes the samples that no chunk brings.
  __device__ __forceinline__ void start() const {
#pragma unroll 1
    for (int top = 0; top < height_; top += kRowsAtOnce) {
      start_rows(top);
      if (top == 0) __pipeline_commit();
    }
    __pipeline_commit();
    const int start = first_column();
    if (start < kChunk || stencil_.source_samples() - start < samples_ + kChunk) load_ends();
    if (stencil_.border == Border::constant) write_fill_rows();
  }

  /// Lets row y be read. It is called for each row in turn.
  __device__ __forceinline__ void await_row(int y) const {
    if (y == 0) __pipeline_wait_prior(1);
    if (y == kRowsAtOnce) __pipeline_wait_prior(0);
    __syncwarp();
  }

  __device__ __forceinline__ void await_all_rows() const {
    __pipeline_wait_prior(0);
    __syncwarp();
  }

  /// In row y of the band, the pixel `x` pixels into the lane's first window.
  [[nodiscard]] __device__ __forceinline__ const std::byte* at(int x, int y) const {
    return shared_ + table_[y].place + place.own * kBytes + x * layout_.offsets.bytes[1];
  }

  /// Reads neighbouring pixels of one channel.
  template <class Number, int kCount>
  __device__ __forceinline__ void read(const std::byte* from, Number (&values)[kCount]) const {
    static_assert(kCount <= PixelOffsets::kCount);
    const auto read_as = [&]<class T>(T /*type*/) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const T sample = layout_.offsets.pixel<const T>(from, i);
        if constexpr (kIsFloat<Number>) {
          values[i] = to_real(sample);
        } else {
          values[i] = sample;
        }
      }
    };
    if constexpr (!kIsFloat<Sample>) {
      constexpr SampleType kSigned = kBytes == 1 ? SampleType::i8 : SampleType::i16;
      if (stencil_.type == kSigned) return read_as(std::make_signed_t<Sample>{});
    }
    read_as(Sample{});
  }

  /// Moves the rows of a lane's windows up, and waits for row y to make it their last.
  template <class Number, int kRows, int kCount>
  __device__ __forceinline__ void slide(int y, Number (&rows)[kRows][kCount]) const {
#pragma unroll
    for (int i = 0; i < (kRows - 1) * kCount; ++i) {
      rows[i / kCount][i % kCount] = rows[i / kCount + 1][i % kCount];
    }
    await_row(y);
    read(at(0, y), rows[kRows - 1]);
  }

  const BandPlace place;

 private:
  static constexpr int kBytes = sizeof(Sample);
  static constexpr int kChunk = kChunkBytes / kBytes;
  static constexpr int kRowsAtOnce = kWarpSize * kChunkBytes / kLineBytes;

  /// In a row of the source.
  [[nodiscard]] __device__ int first_column() const {
    return stencil_.corner.x * stencil_.channels + place.left;
  }

  [[nodiscard]] __device__ Sample* samples_of(const BandRow& row) const {
    return reinterpret_cast<Sample*>(shared_ + row.place);
  }

  [[nodiscard]] __device__ __forceinline__ BandRow locate(int y) const {
    const int room = layout_.rows_offset + y * layout_.pitch;
    const int source_row = stencil_.row_at(place.top + y);
    if (source_row == kFillIndex) return {nullptr, room, 0, room};
    const int start = first_column();
    const Sample* from = reinterpret_cast<const Sample*>(stencil_.source.row(source_row)) + start;
    // These count samples from the start of the first sample's chunk.
    const int first = misalignment(from) / kBytes;
    const int limit = (first + samples_ + kChunk - 1) & -kChunk;
    const int begin = (min(max(first - start, 0), limit) + kChunk - 1) & -kChunk;
    const int end = min(max(first - start + stencil_.source_samples(), begin), limit) & -kChunk;
    return {reinterpret_cast<const std::byte*>(from + (begin - first)), room + begin * kBytes,
            (end - begin) * kBytes, room + first * kBytes};
  }

  __device__ __forceinline__ void start_rows(int top) const {
    constexpr unsigned kRowLanes = kWarpSize / kRowsAtOnce;
    const int y = top + threadIdx.x / kRowLanes;
    if (y >= height_) return;
    const int own = threadIdx.x % kRowLanes * kChunkBytes;
    const BandRow row = table_[y];
    const std::byte* from = row.chunks + own;
    std::byte* to = shared_ + row.chunk_place + own;
#pragma unroll
    for (int i = 0; i < kMostPitch; i += kLineBytes) {
      if (i < row.chunk_bytes - own) __pipeline_memcpy_async(to + i, from + i, kChunkBytes);
    }
  }

  /// Copies the samples before and after each row's chunks.
  __device__ __forceinline__ void load_ends() const {
    constexpr int kColumnsAtOnce = 4;
    constexpr int kRowStep = kWarpSize / kColumnsAtOnce;
    constexpr int kInFlight = 3;
    // How many there are in the rows that have most.
    int before = 0;
    int after = 0;
#pragma unroll 1
    for (int y = threadIdx.x % kRowStep; y < height_; y += kRowStep) {
      const BandRow row = table_[y];
      if (row.chunks == nullptr) continue;
      before = max(before, row.bytes_before_chunks() / kBytes);
      after = max(after, samples_ - (row.bytes_before_chunks() + row.chunk_bytes) / kBytes);
    }
    for (int distance = 1; distance < kRowStep; distance *= 2) {
      before = max(before, __shfl_xor_sync(kAllLanes, before, distance));
      after = max(after, __shfl_xor_sync(kAllLanes, after, distance));
    }
    const int count = min(before + after, samples_);
#pragma unroll 1
    for (int i = threadIdx.x / kRowStep; i < count; i += kColumnsAtOnce) {
      const int x = i < before ? i : samples_ - count + i;
      const Column column = stencil_.column_at(place.left + x);
#pragma unroll 1
      for (int top = threadIdx.x % kRowStep; top < height_; top += kInFlight * kRowStep) {
        Sample samples[kInFlight];
        Sample* places[kInFlight]{};
#pragma unroll
        for (int j = 0; j < kInFlight; ++j) {
          const int y = top + j * kRowStep;
          if (y >= height_) break;
          const BandRow row = table_[y];
          const unsigned in_chunks = x * kBytes - row.bytes_before_chunks();
          if (row.chunks == nullptr || in_chunks < row.chunk_bytes) continue;
          const auto* from =
              reinterpret_cast<const Sample*>(row.chunks - row.bytes_before_chunks());
          samples[j] = column.index == kFillIndex ? stencil_.fill.sample<Sample>(column.channel)
                                                  : from[column.index - first_column()];
          places[j] = samples_of(row) + x;
        }
#pragma unroll
        for (int j = 0; j < kInFlight; ++j) {
          if (places[j] != nullptr) *places[j] = samples[j];
        }
      }
    }
  }

  __device__ __forceinline__ void write_fill_rows() const {
    const int step = kWarpSize - kWarpSize % stencil_.channels;
    if (threadIdx.x >= step) return;
    const Sample fill =
        stencil_.fill.sample<Sample>((place.left + threadIdx.x) % stencil_.channels);
#pragma unroll 1
    for (int y = 0; y < height_; ++y) {
      if (table_[y].chunks != nullptr) continue;
#pragma unroll 1
      for (int x = threadIdx.x; x < samples_; x += step) samples_of(table_[y])[x] = fill;
    }
  }

  const Stencil& stencil_;
  const BandLayout& layout_;
  std::byte* shared_;
  BandRow* table_;
  int samples_;  ///< In a row, like the next with the windows' reach.
  int height_;
};

}  // namespace pixact::gpu::bands
