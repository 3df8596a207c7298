// Warps on the CPU: shares the tiles between threads and takes each through its passes.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "core/threads.h"
#include "ops/warp/patch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/warp/cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "ops/warp/cpu_sample.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using warp::kPatchSide;
using warp::Plan;

constexpr int kMaxPixelBytes = sizeof(Plan::fill);
constexpr int kMaxRecordBytes = 6 * 6 * kMaxPixelBytes;
constexpr int kBatchRecordBytes = 16 << 10;  // Leaves room for the source in the first-level cache.

struct Tile {
  enum class Kind { inside, out_of_reach, other };

  Rect pixels;
  Kind kind = Kind::other;
  warp::Patch patch{};
  warp::Footprint footprint{};
};

/// Requests the next tile's memory a little at a time. Tiles are too narrow for the hardware to
/// see a pattern.
class Prefetcher {
 public:
  Prefetcher() = default;
  Prefetcher(const ConstPlane& plane, int pixel_bytes, const Rect& box, int steps) {
    const int left = std::max(box.x, 0);
    const int top = std::max(box.y, 0);
    const int width = std::min(box.x + box.width, plane.width) - left;
    const int height = std::min(box.y + box.height, plane.height) - top;
    if (width <= 0 || height <= 0) return;
    rest_ = {plane.row(top) + std::int64_t{left} * pixel_bytes, plane.stride, width * pixel_bytes,
             height};
    rows_per_step_ = divide_up(height, steps);
  }

  HWY_INLINE void step() {
    for (const int end = std::min(next_ + rows_per_step_, rest_.height); next_ < end; ++next_) {
      const std::byte* row = rest_.row(next_);
      for (int x = 0; x < rest_.width; x += kCacheLineBytes) __builtin_prefetch(row + x, 0, 2);
      __builtin_prefetch(row + rest_.width - 1, 0, 2);
    }
  }

 private:
  ConstPlane rest_;  // Its width is in bytes.
  int rows_per_step_ = 0;
  int next_ = 0;
};

/// One thread's state.
template <class Real, bool kNearest>
class Worker {
 public:
  Worker(const Plan& plan, const Sampler<Real>& sampler, const warp::TileGrid& grid)
      : plan_(plan),
        sampler_(sampler),
        grid_(grid),
        writes_whole_pixels_(plan.keep_channels == 0 && plan.pixel_step == sampler.pixel_bytes),
        batch_rows_(
            std::clamp(kBatchRecordBytes / (kPatchSide * sampler.record_bytes), 1, kBatchRows)),
        interior_(find_interior()) {
    for (int i = 0; i < kPatchSide; ++i) {
      std::memcpy(fill_row_ + i * sampler.pixel_bytes, plan.fill, kMaxPixelBytes);
    }
  }

  void run(std::int64_t first_tile, std::int64_t end_tile) {
    Tile next = tile_at(first_tile);
    for (std::int64_t index = first_tile; index < end_tile; ++index) {
      const Tile tile = next;
      if (index + 1 < end_tile) next = tile_at(index + 1);
      if (tile.kind == Tile::Kind::out_of_reach) {
        for (int row = 0; row < tile.pixels.height; ++row) {
          write_fill(tile.pixels, row, ~std::uint64_t{0} >> (64 - tile.pixels.width));
        }
      } else {
        warp_tile(tile, next);
      }
    }
  }

 private:
  /// Offsets are 32-bit, so the rows of a source past 2 GiB count as border, which is only slower.
  [[nodiscard]] Interior find_interior() const {
    const ConstPlane& source = plan_.source;
    constexpr std::int64_t kLimit = std::numeric_limits<std::int32_t>::max();
    const std::int64_t row_bytes = std::int64_t{source.width} * plan_.pixel_step;
    const std::int64_t pitch = std::max(std::abs(source.stride), row_bytes);
    if (plan_.pixel_step != sampler_.pixel_bytes || row_bytes < sampler_.read_bytes ||
        source.height < plan_.taps || pitch > kLimit) {
      return {};
    }
    return {static_cast<std::uint32_t>((row_bytes - sampler_.read_bytes) / plan_.pixel_step + 1),
            static_cast<std::uint32_t>(
                std::min<std::int64_t>(source.height - plan_.taps + 1, kLimit / pitch)),
            static_cast<std::int32_t>(source.stride), plan_.pixel_step};
  }

  /// What to prefetch for a tile of smooth maps: the box around its corners' points. Rough maps
  /// give a large box, and then nothing is prefetched.
  template <class Stored>
  [[nodiscard]] warp::Footprint guess_footprint(const Rect& pixels) const {
    const auto span = [&](const ConstPlane& map, int origin, int& first, int& count) {
      const auto* top = reinterpret_cast<const Stored*>(map.row(pixels.y)) + pixels.x;
      const auto* bottom =
          reinterpret_cast<const Stored*>(map.row(pixels.y + pixels.height - 1)) + pixels.x;
      const int last = pixels.width - 1;
      const auto [low, high] = std::minmax({top[0], top[last], bottom[0], bottom[last]});
      if (!(std::abs(low) < warp::kFarthest && std::abs(high - low) < 4 * kPatchSide)) return;
      first = static_cast<int>(low) - origin - warp::centre_tap(plan_.taps);
      count = static_cast<int>(high - low) + plan_.taps + 1;
    };
    warp::Footprint box{};
    span(plan_.map_x, plan_.source_origin.x, box.left, box.width);
    span(plan_.map_y, plan_.source_origin.y, box.top, box.height);
    return box;
  }

  [[nodiscard]] Tile tile_at(std::int64_t index) const {
    const Point corner = grid_.corner(index % grid_.columns, index / grid_.columns);
    Tile tile{grid_.clip(corner, plan_.destination)};
    if (plan_.points != warp::Points::from_matrix) {
      tile.footprint = plan_.points == warp::Points::from_f32_maps
                           ? guess_footprint<float>(tile.pixels)
                           : guess_footprint<double>(tile.pixels);
      return tile;
    }
    tile.patch = warp::patch_of(plan_, corner);
    if (!tile.patch.tame) return tile;

    const Point first = warp::offset_in_patch(plan_, {tile.pixels.x, tile.pixels.y});
    tile.footprint = warp::footprint_of(
        plan_, tile.patch,
        {first.x, first.y, round_up(tile.pixels.width, kPixelGroup), tile.pixels.height});
    constexpr int kMaxStride = 1 << 21;  // A tame patch reaches under 2^10 rows from its base.
    const int overread = divide_up(sampler_.read_bytes, sampler_.pixel_bytes) - plan_.taps;
    if (tile.footprint.is_out_of_reach(plan_)) {
      tile.kind = Tile::Kind::out_of_reach;
    } else if (std::is_same_v<Real, float> && plan_.pixel_step == sampler_.pixel_bytes &&
               std::abs(plan_.source.stride) <= kMaxStride &&
               tile.footprint.is_inside(plan_, overread)) {
      tile.kind = Tile::Kind::inside;
    }
    return tile;
  }

  void warp_tile(const Tile& tile, const Tile& next) {
    const int steps = divide_up(tile.pixels.height, batch_rows_);
    const warp::Footprint& box = next.footprint;
    const Plane& out = plan_.destination;
    const int map_bytes = plan_.points == warp::Points::from_f32_maps ? 4 : 8;
    Prefetcher prefetchers[] = {
        {plan_.source, plan_.pixel_step, {box.left, box.top, box.width, box.height}, steps},
        {{out.data, out.stride, out.width, out.height}, plan_.pixel_step, next.pixels, steps},
        {plan_.map_x, map_bytes, next.pixels, steps},
        {plan_.map_y, map_bytes, next.pixels, steps}};
    for (int done = 0; done < tile.pixels.height; done += batch_rows_) {
      for (Prefetcher& prefetcher : prefetchers) prefetcher.step();
      const Rect pixels{tile.pixels.x, tile.pixels.y + done, tile.pixels.width,
                        std::min(batch_rows_, tile.pixels.height - done)};
      if constexpr (std::is_same_v<Real, float>) {
        if (tile.kind == Tile::Kind::inside) {
          warp_inside(tile.patch, pixels);
          continue;
        }
      }
      warp_anywhere(tile.patch, pixels);
    }
  }

  void warp_inside(const warp::Patch& patch, const Rect& pixels) {
    const int count = round_up(pixels.width, kPixelGroup);
    const Point first = warp::offset_in_patch(plan_, {pixels.x, pixels.y});
    const auto locate = patch.g == 0 && patch.h == 0 ? locate_inside<kNearest, true>
                                                     : locate_inside<kNearest, false>;
    locate(patch, {first.x, first.y, count, pixels.height}, plan_.source.stride, plan_.pixel_step,
           batch_);
    const int centre = warp::centre_tap(plan_.taps);
    const std::byte* base =
        plan_.source.row(patch.base.y - plan_.source_origin.y - centre) +
        std::int64_t{patch.base.x - plan_.source_origin.x - centre} * plan_.pixel_step;
    const bool direct = writes_whole_pixels_ && count == pixels.width;
    for (int row = 0; row < pixels.height; ++row) {
      sampler_.gather(base, plan_.source.stride, batch_.offset[row], count,
                      kNearest && direct ? destination_at(pixels, row) : records_of(row));
    }
    if (kNearest && direct) return;
    for (int row = 0; row < pixels.height; ++row) {
      finish_row(pixels, row, ~std::uint64_t{0} >> (64 - pixels.width));
    }
  }

  void warp_anywhere(const warp::Patch& patch, const Rect& pixels) {
    const int count = round_up(pixels.width, kPixelGroup);
    locate_anywhere<kNearest>(plan_, patch, pixels, batch_);
    for (int row = 0; row < pixels.height; ++row) {
      const std::uint64_t sampled = batch_.sampled[row];
      if (sampled == 0) continue;
      const std::uint64_t interior = find_offsets(interior_, row, count, batch_);
      if (interior != 0) {
        sampler_.gather(plan_.source.data, plan_.source.stride, batch_.offset[row], count,
                        records_of(row));
      } else {
        std::memset(records_of(row), 0, count * sampler_.record_bytes);
      }
      if (const std::uint64_t rest = sampled & ~interior; rest != 0) {
        sampler_.gather_at_border(plan_, batch_.x[row], batch_.y[row], rest, records_of(row));
      }
    }
    for (int row = 0; row < pixels.height; ++row) {
      const std::uint64_t sampled = batch_.sampled[row];
      if (sampled != 0) finish_row(pixels, row, sampled);
      write_fill(pixels, row, ~sampled & ~std::uint64_t{0} >> (64 - pixels.width));
    }
  }

  /// Blends a row's records and writes its flagged pixels.
  HWY_INLINE void finish_row(const Rect& pixels, int row, std::uint64_t flags) {
    if constexpr (kNearest) {
      write(pixels, row, flags, records_of(row));
    } else {
      const int count = round_up(pixels.width, kPixelGroup);
      const bool direct = writes_whole_pixels_ && std::popcount(flags) == count;
      sampler_.blend(plan_, records_of(row), batch_.fraction_x[row], batch_.fraction_y[row], count,
                     direct ? destination_at(pixels, row) : blended_);
      if (!direct) write(pixels, row, flags, blended_);
    }
  }

  HWY_INLINE void write_fill(const Rect& pixels, int row, std::uint64_t flags) {
    if (flags != 0 && plan_.border != Border::keep) write(pixels, row, flags, fill_row_);
  }

  /// Copies the flagged pixels of a packed row to the destination.
  void write(const Rect& pixels, int row, std::uint64_t flags, const std::byte* from) const {
    std::byte* to = destination_at(pixels, row);
    const int bytes = sampler_.pixel_bytes;
    while (flags != 0) {
      const int first = std::countr_zero(flags);
      const int count = std::countr_one(flags >> first);
      flags &= flags + (flags & -flags);  // Clears the lowest run of ones.
      if (writes_whole_pixels_) {
        std::memcpy(to + first * bytes, from + first * bytes, count * bytes);
      } else {
        write_channels(from + first * bytes, count, to + first * plan_.pixel_step);
      }
    }
  }

  void write_channels(const std::byte* from, int count, std::byte* to) const {
    const int from_step = sampler_.pixel_bytes;
    const int to_step = plan_.pixel_step;
    visit_bits(plan_.type, [&]<class T>() {
      for (int c = 0; c < plan_.channels; ++c) {
        if (has_channel(plan_.keep_channels, c)) continue;
        for (int i = 0; i < count; ++i) {
          std::memcpy(to + i * to_step + c * sizeof(T), from + i * from_step + c * sizeof(T),
                      sizeof(T));
        }
      }
    });
  }

  [[nodiscard]] std::byte* destination_at(const Rect& pixels, int row) const {
    return plan_.destination.row(pixels.y + row) + std::int64_t{pixels.x} * plan_.pixel_step;
  }

  std::byte* records_of(int row) { return records_ + row * kPatchSide * sampler_.record_bytes; }

  const Plan& plan_;
  const Sampler<Real> sampler_;
  const warp::TileGrid grid_;
  const bool writes_whole_pixels_;
  const int batch_rows_;
  const Interior interior_;
  Batch<Real> batch_;
  HWY_ALIGN std::byte fill_row_[kPatchSide * kMaxPixelBytes];
  HWY_ALIGN std::byte blended_[kPatchSide * kMaxPixelBytes];
  HWY_ALIGN std::byte records_[kPatchSide * kMaxRecordBytes];
};

template <bool kNearest, class Real>
HWY_NOINLINE void run_tiles(const Plan& plan, const Sampler<Real>& sampler) {
  // Maps add 8 bytes a pixel, and flatter tiles keep fewer of their rows in flight.
  const int rows = plan.points == warp::Points::from_matrix ? kPatchSide : kPatchSide / 4;
  const warp::TileGrid grid(plan, {kPatchSide, rows});
  const double tile_nanoseconds = std::min(plan.destination.width, kPatchSide) *
                                  std::min(plan.destination.height, rows) *
                                  (0.3 + 0.05 * sampler.record_bytes);
  parallel_for(std::int64_t{grid.columns} * grid.rows, tile_nanoseconds,
               [&](std::int64_t begin, std::int64_t end)
                   HWY_ATTR { Worker<Real, kNearest>(plan, sampler, grid).run(begin, end); });
}

}  // namespace

void warp_on_cpu(const Plan& plan) {
  warp::visit_kernel(plan, [&]<class T, int kChannels, int kTaps>() {
    run_tiles<kTaps == 1>(plan, make_sampler<T, kChannels, kTaps>());
  });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(warp_on_cpu);

void warp::run_on_cpu(const Plan& plan) { HWY_DYNAMIC_DISPATCH(warp_on_cpu)(plan); }

}  // namespace pixact
#endif
