// Minima and maxima under an element with heights, on the GPU.
//
// A block takes a tile of one channel, and goes through the element in pieces that fit shared
// memory. A thread slides down each column of a piece with a run of results in registers.
#include "core/cuda/tile_border.cuh"
#include "ops/rank/gpu_words.cuh"

namespace pixact::gpu::ranks {
namespace {

constexpr int kRun = 16;
constexpr int kTileWidth = 2 * kWarpSize;
constexpr int kTileHeight = 2 * kRun;
constexpr int kThreads = kTileWidth * kTileHeight / kRun;
constexpr int kPieceSide = 16;
constexpr int kTapsAtOnce = 8;
constexpr int kRowsInFlight = 12;

/// Saturating keeps the order of sums, so only the lowest needs it.
template <class KeyType>
struct IntegerSums {
  using Key = KeyType;
  using Number = int;
  static constexpr int kWorst = kHighestKey<Key>;

  static LANE_FN int number_of(const Order& order, Key sample) { return order.key_of(sample); }
  static LANE_FN int addend_of(const Order& order, double height) {
    const KeyShift<Key> shift(order, height);
    return shift.up - shift.down;
  }
  static LANE_FN int better(int a, int b) { return min(a, b); }
  static LANE_FN Key sample_of(const Order& order, int best) {
    return order.sample_of<Key>(max(best, 0));
  }
};

/// As among keys, a NaN wins and -0 is below 0.
template <class Real, bool kIsFalling>
struct FloatSums {
  using Key = Bits<sizeof(Real)>;
  using Number = Real;
  static constexpr Real kWorst = (kIsFalling ? -1 : 1) * std::numeric_limits<Real>::infinity();

  static LANE_FN Real number_of(const Order& /*order*/, Key sample) {
    return std::bit_cast<Real>(sample);
  }
  static LANE_FN Real addend_of(const Order& /*order*/, double height) { return height; }
  static LANE_FN Real better(Real a, Real b) {
#if __CUDA_ARCH__ >= 800
    if constexpr (std::is_same_v<Real, float>) {
      if (kIsFalling) asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
      if (!kIsFalling) asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
      return a;
    }
#endif
    return isnan(a) || isnan(b) ? a + b : kIsFalling ? fmax(a, b) : fmin(a, b);
  }
  static LANE_FN Key sample_of(const Order& /*order*/, Real best) { return bits_of(best); }
};

/// A part of the element, and the samples under it for a tile's windows.
template <class Sums>
struct Piece {
  using Key = Sums::Key;
  using Number = Sums::Number;

  Number samples[kTileHeight + kPieceSide][kTileWidth + kPieceSide - 1];
  Number addends[kPieceSide][kPieceSide];  ///< By column.
  std::uint16_t covered[kPieceSide];       ///< For each column, a bit for each row.

  LANE_FN void load_element(const Plan& plan, const Rect& part) {
    const Size window = plan.stencil.window;
    const int y = threadIdx.x % kPieceSide;
#pragma unroll
    for (int x = threadIdx.x / kPieceSide; x < kPieceSide; x += kThreads / kPieceSide) {
      const Point pixel{part.x + x, part.y + y};
      const bool is_inside = x < part.width && y < part.height;
      if (is_inside)
        addends[x][y] = Sums::addend_of(plan.order, plan.element.addend_at(window, pixel));
      const unsigned bits =
          __ballot_sync(kAllLanes, is_inside && plan.element.covers(window, pixel));
      if (y == 0) covered[x] = bits >> lane();
    }
  }

  /// A thread loads a column. `box` counts from the source's first pixel.
  LANE_FN void load_samples(const Plan& plan, const Rect& box, int channel) {
    static_assert(std::extent_v<decltype(samples)> % kRowsInFlight == 0);
    if (threadIdx.x - lane() >= box.width) return;
    const Stencil& stencil = plan.stencil;
    const ConstPlane& source = stencil.source;
    const int x = min(threadIdx.x, box.width - 1);
    const int pixel = quick_border_index(box.x + x, source.width, stencil.border);
    const std::byte* column =
        source.data + (max(pixel, 0) * stencil.channels + channel) * sizeof(Key);
#pragma unroll 1
    for (int top = 0; top < box.height; top += kRowsInFlight) {
      const int first = box.y + top;
      Key loaded[kRowsInFlight];
      if (stencil.border != Border::constant && first >= 0 &&
          first + kRowsInFlight <= source.height) {
        const std::byte* from = column + first * source.stride;
#pragma unroll
        for (int i = 0; i < kRowsInFlight; ++i, from += source.stride)
          loaded[i] = *reinterpret_cast<const Key*>(from);
      } else {
        const Key fill = stencil.fill.sample<Key>(channel);
        const int own_row = quick_border_index(first + lane(), source.height, stencil.border);
#pragma unroll
        for (int i = 0; i < kRowsInFlight; ++i) {
          const int row = __shfl_sync(kAllLanes, own_row, i);
          const Key sample = *reinterpret_cast<const Key*>(column + max(row, 0) * source.stride);
          loaded[i] = (row | pixel) == kFillIndex ? fill : sample;
        }
      }
#pragma unroll
      for (int i = 0; i < kRowsInFlight; ++i) {
        if (threadIdx.x < box.width) samples[top + i][x] = Sums::number_of(plan.order, loaded[i]);
      }
    }
  }

  /// `own` is the first of the run's results in the tile.
  LANE_FN void take_taps(const Rect& part, Point own, Number (&best)[kRun]) const {
#pragma unroll 1
    for (int top = 0; top < part.height; top += kTapsAtOnce) {
#pragma unroll 1
      for (int x = 0; x < part.width; ++x) {
        const unsigned taps = covered[x] >> top;
        Number column[kRun + kTapsAtOnce - 1];
        Number heights[kTapsAtOnce];
#pragma unroll
        for (int y = 0; y < std::ssize(column); ++y)
          column[y] = samples[own.y + top + y][own.x + x];
#pragma unroll
        for (int y = 0; y < kTapsAtOnce; ++y) heights[y] = addends[x][top + y];
#pragma unroll
        for (int y = 0; y < kTapsAtOnce; ++y) {
          if ((taps >> y & 1) == 0) continue;
#pragma unroll
          for (int i = 0; i < kRun; ++i)
            best[i] = Sums::better(best[i], column[y + i] + heights[y]);
        }
      }
    }
  }
};

template <class Sums>
__global__ void __launch_bounds__(kThreads) take_heights(const __grid_constant__ Plan plan) {
  alignas(kChunkBytes) __shared__ Piece<Sums> piece;
  const Stencil& stencil = plan.stencil;
  const int channel = blockIdx.x % stencil.channels;
  const Point tile(blockIdx.x / stencil.channels * kTileWidth, block_row() * kTileHeight);
  const Point own(threadIdx.x % kTileWidth, threadIdx.x / kTileWidth * kRun);
  await_previous_kernel();
  if (tile.y >= stencil.destination.height || has_channel(stencil.keep_channels, channel)) return;

  typename Sums::Number best[kRun];
  for (auto& each : best) each = Sums::kWorst;
  const auto [width, height] = stencil.window;
  for (int y = 0; y < height; y += kPieceSide) {
    for (int x = 0; x < width; x += kPieceSide) {
      const Rect part{x, y, min(kPieceSide, width - x), min(kPieceSide, height - y)};
      __syncthreads();
      piece.load_element(plan, part);
      piece.load_samples(plan,
                         {stencil.corner.x + tile.x + x, stencil.corner.y + tile.y + y,
                          kTileWidth + part.width - 1, kTileHeight + part.height - 1},
                         channel);
      __syncthreads();
      piece.take_taps(part, own, best);
    }
  }

  const Plane& image = stencil.destination;
  const int count = tile.x + own.x < image.width ? image.height - tile.y - own.y : 0;
  std::byte* to = image.row(tile.y + own.y) +
                  ((tile.x + own.x) * stencil.channels + channel) * sizeof(typename Sums::Key);
#pragma unroll
  for (int i = 0; i < kRun; ++i, to += image.stride) {
    if (i < count) *reinterpret_cast<Sums::Key*>(to) = Sums::sample_of(plan.order, best[i]);
  }
}

}  // namespace
}  // namespace pixact::gpu::ranks

void pixact::ranking::heights_on_gpu(const Plan& plan, Stream stream) {
  using namespace gpu;
  using namespace gpu::ranks;
  const Stencil& stencil = plan.stencil;
  const LaunchShape shape{
      grid_of(std::int64_t{divide_up(stencil.destination.width, kTileWidth)} * stencil.channels,
              divide_up(stencil.destination.height, kTileHeight)),
      kThreads};
  visit_bits(stencil.type, [&]<class Key>() {
    if constexpr (sizeof(Key) <= 2) {
      launch(take_heights<IntegerSums<Key>>, shape, stream, plan);
    } else {
      using Real = FloatWithKey<Key>;
      launch(plan.order.is_falling() ? take_heights<FloatSums<Real, true>>
                                     : take_heights<FloatSums<Real, false>>,
             shape, stream, plan);
    }
  });
}
