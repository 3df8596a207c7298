// Transposing on the CPU, in tiles that fit the first cache.
#include <algorithm>
#include <bit>
#include <cstring>

#include "core/threads.h"
#include "ops/arrange/cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/arrange/cpu_transpose.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/lanes/cpu.h"
#include "core/lanes/cpu_transpose.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using arrange::Plan;

constexpr int kCacheLineBytes = 64;
constexpr int kCachedBytes = 1 << 20;  // Smaller images gain nothing from prefetching.
constexpr int kStripRows = 16;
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

/// The same in squares of registers. The last ones overlap those before them.
template <int kBytes>
void transpose_squares(const Plan& plan, const Rect& part) {
  const hn::CappedTag<Bits<kBytes>, 16> d;
  constexpr int kSide = hn::MaxLanes(d);
  if (part.width < kSide || part.height < kSide) return transpose_pixels<kBytes>(plan, part);
  for (int down = 0; down < part.height; down += kSide) {
    const std::int64_t y = part.y + std::min(down, part.height - kSide);
    for (int across = 0; across < part.width; across += kSide) {
      const std::int64_t x = part.x + std::min(across, part.width - kSide);
      transpose_square(d, plan.source.row(x) + y * kBytes, plan.source.stride,
                       plan.destination.row(y) + x * kBytes, plan.destination.stride);
    }
  }
}

auto transposer_for(const Plan& plan) {
  switch (plan.keep_channels == 0 ? plan.pixel_bytes : 0) {
    case 1:
      return transpose_squares<1>;
    case 2:
      return transpose_squares<2>;
    case 3:
      return transpose_pixels<3>;
    case 4:
      return transpose_squares<4>;
    case 6:
      return transpose_pixels<6>;
    case 8:
      return transpose_squares<8>;
    case 12:
      return transpose_pixels<12>;
    case 16:
      return transpose_pixels<16>;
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

}  // namespace

void transpose_tiles(const Plan& plan) {
  const int side = plan.pixel_bytes == 1 ? 128 : plan.pixel_bytes <= 4 ? 64 : 32;
  const int across = divide_up(plan.destination.width, side);
  const auto tile_at = [&](std::int64_t index) {
    const int x = static_cast<int>(index % across) * side;
    const int y = static_cast<int>(index / across) * side;
    return Rect{x, y, std::min(side, plan.destination.width - x),
                std::min(side, plan.destination.height - y)};
  };
  const auto transpose_tile = transposer_for(plan);
  const bool is_large =
      1.0 * plan.source.width * plan.source.height * plan.pixel_bytes > kCachedBytes;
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
  parallel_for(std::int64_t{across} * divide_up(plan.destination.height, side),
               kNanosecondsPerByte * side * side * plan.pixel_bytes,
               [&](std::int64_t begin, std::int64_t end) {
                 for (std::int64_t index = begin; index < end; ++index) {
                   is_large ? transpose_ahead(tile_at(index), tile_at(std::min(index + 1, end - 1)))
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
