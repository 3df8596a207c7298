// Transposing on the CPU, in tiles that fit the cache.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/threads.h"
#include "ops/arrange/cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/arrange/cpu_transpose.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/lanes/cpu.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using arrange::Plan;

constexpr int kBlockBytes = 16;
constexpr int kCachedBytes = 1 << 20;  // Smaller images gain nothing from prefetching.
constexpr int kStripRows = 16;
constexpr int kForeseenRows = 8;  // The processor prefetches along so many at once by itself.
constexpr double kNanosecondsPerByte = 0.1;

/// Transposes a part of the destination, pixel by pixel. kBytes is 0 for any size or selection.
template <int kBytes>
void transpose_pixels(const Plan& plan, const Rect& part) {
  const std::int64_t pixel_bytes = kBytes == 0 ? plan.pixel_bytes : kBytes;
  const std::int64_t stride = plan.source.stride;
  // One move of a power of two is quicker than two, where the next pixel overwrites the excess.
  constexpr std::size_t kWideBytes = std::bit_ceil<std::size_t>(kBytes);
  for (int y = part.y; y < part.y + part.height; ++y) {
    const std::byte* from = plan.source.row(part.x) + y * pixel_bytes;
    std::byte* to = plan.destination.row(y) + part.x * pixel_bytes;
    const int wide = kBytes != 0 && y + 1 < plan.destination.height ? part.width - 1 : 0;
    int x = 0;
#pragma GCC unroll 4
    for (; x < wide; ++x) std::memcpy(to + x * pixel_bytes, from + x * stride, kWideBytes);
    for (; x < part.width; ++x) {
      if (plan.keep_channels != 0) {
        move_selected(plan, from + x * stride, to + x * pixel_bytes);
      } else {
        std::memcpy(to + x * pixel_bytes, from + x * stride, pixel_bytes);
      }
    }
  }
}

/// Each block of 16 bytes comes from a row of its own.
template <class D>
LANE_FN hn::Vec<D> load_blocks(D d, const std::byte* from, std::int64_t stride) {
  if constexpr (hn::MaxLanes(D{}) == kBlockBytes) {
    return hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(from));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, from + stride, stride),
                       load_blocks(half, from, stride));
  }
}

/// Transposes a square of pixels in each block of a vector. The squares lie one below the other in
/// the source, so no shuffle crosses a block. Pixels of 3 or 6 bytes are widened meanwhile.
template <int kBytes>
class Squares {
  using Bytes = hn::CappedTag<std::uint8_t, 2 * kBlockBytes>;
  static constexpr int kWideBytes = std::bit_ceil<unsigned>(kBytes);
  static constexpr int kBlocks = hn::MaxLanes(Bytes{}) / kBlockBytes;

 public:
  static constexpr int kHeight = kBlockBytes / kWideBytes;  // In the destination.
  static constexpr int kWidth = kBlocks * kHeight;
  static constexpr int kPixelsRead = divide_up(kBlockBytes, kBytes);

  static LANE_FN void transpose(const std::byte* from, std::int64_t from_stride, std::byte* to,
                                std::int64_t to_stride) {
    const Bytes bytes;
    const hn::Repartition<Bits<kWideBytes>, Bytes> d;
    hn::Vec<decltype(d)> rows[kHeight];
    LANE_UNROLL
    for (int i = 0; i < kHeight; ++i) {
      const auto row = load_blocks(bytes, from + i * from_stride, kHeight * from_stride);
      rows[i] = hn::BitCast(d, respaced<kBytes, kWideBytes>(row));
    }
    LANE_UNROLL
    for (int shuffled = 1; shuffled < kHeight; shuffled *= 2) {  // Perfect shuffles.
      hn::Vec<decltype(d)> next[kHeight];
      LANE_UNROLL
      for (int i = 0; i < kHeight / 2; ++i) {
        next[2 * i] = hn::InterleaveLower(d, rows[i], rows[i + kHeight / 2]);
        next[2 * i + 1] = hn::InterleaveUpper(d, rows[i], rows[i + kHeight / 2]);
      }
      LANE_UNROLL
      for (int i = 0; i < kHeight; ++i) rows[i] = next[i];
    }
    LANE_UNROLL
    for (int i = 0; i < kHeight; ++i) {
      store(respaced<kWideBytes, kBytes>(hn::BitCast(bytes, rows[i])), to + i * to_stride);
    }
  }

 private:
  /// Moves each block's pixels from kFrom to kTo bytes apart.
  template <int kFrom, int kTo>
  static LANE_FN hn::Vec<Bytes> respaced(hn::Vec<Bytes> pixels) {
    if constexpr (kFrom == kTo) return pixels;
    static constexpr auto kPicks = [] {
      std::array<std::uint8_t, kBlockBytes> picks{};
      for (int i = 0; i < kBlockBytes; ++i) picks[i] = (i / kTo * kFrom + i % kTo) % kBlockBytes;
      return picks;
    }();
    return hn::TableLookupBytes(pixels, hn::LoadDup128(Bytes{}, kPicks.data()));
  }

  static LANE_FN void store(hn::Vec<Bytes> row, std::byte* to) {
    auto* bytes = reinterpret_cast<std::uint8_t*>(to);
    if constexpr (kBytes == kWideBytes) return hn::StoreU(row, Bytes{}, bytes);
    if constexpr (kBlocks == 2) {  // Closes the gap between the blocks.
      const hn::Repartition<std::int32_t, Bytes> d;
      static constexpr std::int32_t kPicks[]{0, 1, 2, 4, 5, 6, 6, 6};
      row = hn::BitCast(Bytes{},
                        hn::TableLookupLanes(hn::BitCast(d, row), hn::SetTableIndices(d, kPicks)));
    }
    const hn::Half<Bytes> half;
    const hn::Half<decltype(half)> quarter;
    hn::StoreU(hn::LowerHalf(half, row), half, bytes);
    hn::StoreU(hn::LowerHalf(quarter, hn::UpperHalf(half, row)), quarter,
               bytes + hn::MaxLanes(half));
  }
};

/// `transpose_pixels` in registers. The last squares overlap those before them.
template <int kBytes>
void transpose_squares(const Plan& plan, const Rect& part) {
  using Step = Squares<kBytes>;
  const int height =
      std::min(part.height, plan.destination.height - part.y + Step::kHeight - Step::kPixelsRead);
  if (part.width < Step::kWidth || height < Step::kHeight)
    return transpose_pixels<kBytes>(plan, part);
  const ConstPlane source = plan.source;  // Copies, which stores cannot alias.
  const Plane destination = plan.destination;
  const auto [left, top, width, whole_height] = part;
  // Squares that share lines of the source follow each other, before the cache drops those.
  constexpr int kDeep = kBytes == 2 || kBytes == 4 ? kStripRows : Step::kHeight;
  for (int first = 0; first < height; first += kDeep) {
    const int end = std::min(first + kDeep, height);
    for (int across = 0; across < width; across += Step::kWidth) {
      const int x = left + std::min(across, width - Step::kWidth);
      for (int down = first; down < end; down += Step::kHeight) {
        const int y = top + std::min(down, height - Step::kHeight);
        Step::transpose(source.row(x) + std::int64_t{y} * kBytes, source.stride,
                        destination.row(y) + std::int64_t{x} * kBytes, destination.stride);
      }
    }
  }
  if (height < whole_height)
    transpose_pixels<kBytes>(plan, {left, top + height, width, whole_height - height});
}

auto transposer_for(const Plan& plan) {
  switch (plan.keep_channels == 0 ? plan.pixel_bytes : 0) {
    case 1:
      return transpose_squares<1>;
    case 2:
      return transpose_squares<2>;
    case 3:
      return transpose_squares<3>;
    case 4:
      return transpose_squares<4>;
    case 6:
      return transpose_squares<6>;
    case 8:
      return transpose_squares<8>;
    case 12:
      return transpose_pixels<12>;
    case 16:
      return transpose_pixels<16>;
    case 24:
      return transpose_pixels<24>;
    case 32:
      return transpose_pixels<32>;
    default:
      return transpose_pixels<0>;
  }
}

template <class Byte>
HWY_INLINE void prefetch(const BasicPlane<Byte>& plane, const Rect& part,
                         std::int64_t pixel_bytes) {
  for (int y = part.y; y < part.y + part.height; ++y) {
    const std::byte* row = plane.row(y) + part.x * pixel_bytes;
    for (int byte = 0; byte < part.width * pixel_bytes; byte += kCacheLineBytes) {
      __builtin_prefetch(row + byte, std::is_const_v<Byte> ? 0 : 1, 2);
    }
  }
}

/// One of `count` strips of a rectangle's rows. The last takes those left over.
Rect strip_of(const Rect& whole, int index, int count) {
  const int rows = whole.height / count;
  return {whole.x, whole.y + index * rows, whole.width,
          index + 1 == count ? whole.height - index * rows : rows};
}

/// In the destination. Memory is quicker to read in long runs, and the cache in short ones.
Size tile_size(int pixel_bytes, bool is_large) {
  if (pixel_bytes > kBlockBytes) return {kForeseenRows, 1024};
  if (pixel_bytes > 8) return {16, 128};
  if (pixel_bytes > 4) return {32, 32};
  if (is_large) return pixel_bytes == 4 ? Size{32, 512} : Size{128, 256};
  return pixel_bytes == 1 ? Size{128, 128} : Size{64, 64};
}

}  // namespace

void transpose_tiles(const Plan& plan) {
  const bool is_large =
      1.0 * plan.source.width * plan.source.height * plan.pixel_bytes > kCachedBytes;
  const Size size = tile_size(plan.pixel_bytes, is_large);
  const int across = divide_up(plan.destination.width, size.width);
  const auto tile_at = [&](std::int64_t index) {
    const int x = static_cast<int>(index % across) * size.width;
    const int y = static_cast<int>(index / across) * size.height;
    return Rect{x, y, std::min(size.width, plan.destination.width - x),
                std::min(size.height, plan.destination.height - y)};
  };
  const bool prefetches = is_large && size.width > kForeseenRows;
  const auto transpose_tile = transposer_for(plan);
  // The processor cannot foresee a walk down so many rows. Asking for a whole tile at once would
  // stall it, so each strip asks for a strip of the next tile.
  const auto transpose_ahead = [&](const Rect& tile, const Rect& next) {
    const int strips = std::max(tile.height / kStripRows, 1);
    for (int i = 0; i < strips; ++i) {
      prefetch(plan.source, strip_of({next.y, next.x, next.height, next.width}, i, strips),
               plan.pixel_bytes);
      prefetch(plan.destination, strip_of(next, i, strips), plan.pixel_bytes);
      transpose_tile(plan, strip_of(tile, i, strips));
    }
  };
  parallel_for(std::int64_t{across} * divide_up(plan.destination.height, size.height),
               kNanosecondsPerByte * size.width * size.height * plan.pixel_bytes,
               [&](std::int64_t begin, std::int64_t end) {
                 for (std::int64_t index = begin; index < end; ++index) {
                   prefetches
                       ? transpose_ahead(tile_at(index), tile_at(std::min(index + 1, end - 1)))
                       : transpose_tile(plan, tile_at(index));
                 }
               });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(transpose_tiles);

void arrange::transpose_on_cpu(const Plan& plan) { HWY_DYNAMIC_DISPATCH(transpose_tiles)(plan); }

}  // namespace pixact
#endif
