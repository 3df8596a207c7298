// Bringing a tile's footprint to shared memory, and sampling it there.
#pragma once

#include "core/cuda/prefetch.cuh"
#include "ops/warp/gpu_setup.cuh"

namespace pixact::gpu {

inline constexpr int kLineBytes = 128;

LANE_FN int offset_in_line(const std::byte* address) {
  return reinterpret_cast<std::uintptr_t>(address) % kLineBytes;
}

/// The whole block calls this.
template <int kThreads>
LANE_FN void prefetch_box(const ByteBox box, std::int64_t stride) {
  constexpr int kLanesPerRow = 2;
#pragma unroll 1
  for (int row = threadIdx.x / kLanesPerRow; row < box.rows; row += kThreads / kLanesPerRow) {
    const std::byte* first = box.first + row * stride;
#pragma unroll 1
    for (int x = threadIdx.x % kLanesPerRow * kLineBytes - offset_in_line(first); x < box.row_bytes;
         x += kLanesPerRow * kLineBytes) {
      prefetch(first + x);
    }
  }
}

/// Starts to copy a chunk, and has the L2 cache fetch its whole line.
LANE_FN void start_chunk_load(std::byte* shared, const std::byte* global) {
#if __CUDA_ARCH__ >= 800
  const unsigned to = __cvta_generic_to_shared(shared);
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(to), "l"(global)
               : "memory");
#else
  __pipeline_memcpy_async(shared, global, kChunkBytes);
#endif
}

/// Like `start_block_load`, for a box whose chunks may all be read. Each instruction asks for whole
/// lines, and several share a turn of the loop.
template <int kThreads>
LANE_FN void start_box_load(const ByteBox box, std::int64_t stride, std::byte* shared, int pitch) {
  constexpr int kRowStep = kChunkBytes;  // So that a thread's rows share one alignment.
  constexpr int kLanesPerRow = kThreads / kRowStep;
  static_assert(kLanesPerRow * kChunkBytes == kLineBytes);
  constexpr int kAtOnce = 4;
  const int first_row = threadIdx.x / kLanesPerRow;
  const std::byte* global = box.first + first_row * stride;
  shared += first_row * pitch;
#pragma unroll 1
  for (int x = threadIdx.x % kLanesPerRow * kChunkBytes - offset_in_line(global); x < box.row_bytes;
       x += kAtOnce * kLineBytes) {
    const std::byte* from = global + x;
    std::byte* to = shared + x;
#pragma unroll 1
    for (int row = first_row; row < box.rows; row += kRowStep) {
      LANE_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        const bool meets_row = i == 0 ? x > -kChunkBytes : x + i * kLineBytes < box.row_bytes;
        if (meets_row) start_chunk_load(to + i * kLineBytes, from + i * kLineBytes);
      }
      from += kRowStep * stride;
      to += kRowStep * pitch;
    }
  }
}

/// Maps the pixel `offset` columns right of (x, y), which count as `TileSetup::first` does.
template <bool kAffine = false>
LANE_FN Coordinates<float> map_pixel(const warp::Patch& patch, int x, int y, int offset) {
  const auto u = static_cast<float>(x);
  return project<kAffine>(patch, offset == 0 ? u : u + static_cast<float>(offset),
                          static_cast<float>(y));
}

/// Samples a tile's box in shared memory.
template <class F>
class StagedSampler {
  using Real = typename F::Real;

 public:
  LANE_FN StagedSampler(const warp::Plan& plan, const TileSetup& setup,
                        const typename F::Filter& filter, const std::byte* shared, int pitch)
      : matrix_(plan.matrix),
        filter_(filter),
        shared_(shared),
        pitch_(pitch),
        patch_(setup.patch),
        first_(setup.first),
        base_(setup.base_in_shared) {}

  /// Where points count from.
  LANE_FN Point origin() const { return F::kInDouble ? Point{} : patch_.base; }

  /// For the pixel (x + offset, y) of the tile.
  template <bool kAffine>
  LANE_FN Coordinates<Real> point_at(int x, int y, int offset) const {
    if constexpr (F::kInDouble) {
      return project_tame<kAffine>(static_cast<double>(first_.x + x) + offset, first_.y + y);
    } else {
      return map_pixel<kAffine>(patch_, first_.x + x, first_.y + y, offset);
    }
  }

  /// A pixel that is not sampled reads the box's first window, whatever that holds.
  LANE_FN Pixel<F> operator()(Coordinates<Real> point, bool sampled = true) const {
    const auto sample = [&](int offset, Real fraction_x, Real fraction_y) {
      const PlainWindow<F, int, F::kUnitBytes> window{shared_, sampled ? offset : 0, pitch_};
      return sample_window<F>(filter_, window, fraction_x, fraction_y);
    };
    if constexpr (F::kInDouble) {
      const double x = __dadd_rd(point.x, kRounder<double>);
      const double y = __dadd_rd(point.y, kRounder<double>);
      const unsigned column = __double2loint(x);
      const unsigned row = __double2loint(y);
      return sample(base_ + row * pitch_ + column * F::kPixelBytes,
                    point.x - (x - kRounder<double>), point.y - (y - kRounder<double>));
    } else {
      const auto x = split<F::kTaps == 1>(point.x, round_down_small(point.x));
      const auto y = split<F::kTaps == 1>(point.y, round_down_small(point.y));
      const float offset = fused(y.index, __int_as_float(pitch_),
                                 fused(x.index, kByte * F::kPixelBytes, __int_as_float(base_)));
      return sample(__float_as_int(offset), x.fraction, y.fraction);
    }
  }

 private:
  /// `project` with one reciprocal for two divisions. Correcting a product by its remainder gives
  /// the correctly rounded quotient, as no number in a tame patch is extreme.
  template <bool kAffine>
  LANE_FN Coordinates<double> project_tame(double x, double y) const {
    const auto by_row = [&](int first) {
      return fused(matrix_[first], x, fused(matrix_[first + 1], y, matrix_[first + 2]));
    };
    const double divisor = kAffine ? matrix_[8] : by_row(6);
    const double reciprocal = 1 / divisor;
    const auto divided = [&](double dividend) {
      const double estimate = dividend * reciprocal;
      return fused(fused(-divisor, estimate, dividend), reciprocal, estimate);
    };
    return {divided(by_row(0)), divided(by_row(3))};
  }

  const double (&matrix_)[9];
  const typename F::Filter& filter_;
  const std::byte* shared_;
  int pitch_;
  warp::Patch patch_;
  Point first_;
  int base_;
};

}  // namespace pixact::gpu
