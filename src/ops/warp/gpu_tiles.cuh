// The kernel for matrices. A block makes one tile of the destination.
//
// It first copies the tile's footprint, with any border, to shared memory, so that the taps need no
// checks. A tile whose footprint is too large for that reads global memory.
#pragma once

#include "core/cuda/triples.cuh"
#include "ops/warp/gpu_direct.cuh"

namespace pixact::gpu {

template <class F>
struct TileTuning {
  static constexpr int kThreads = 128;
  static constexpr int kMaxRows = F::kPixelBytes <= 2 ? 64 : 32;
  static constexpr int kWidth = F::kPixelBytes <= 4 ? 64 : 32;
  /// Threads along a row. A warp that is nearly square meets few banks twice, at any angle.
  /// Three channels gain more from storing whole sectors.
  static constexpr int kColumns = kWidth / (F::kChannels == 3 ? 2 : 4);
  static constexpr int kAtOnce = pixels_at_once<F>(48, kWidth / kColumns);
  static constexpr int kWindowSamples = F::kTaps * F::kTaps * F::kChannels;
  static constexpr int kRegisters = sizeof(typename F::Real) == 8 || F::kTaps > 4 ? 168
                                    : kWindowSamples > 16                         ? 80
                                    : F::kChannels > 1                            ? 64
                                                                                  : 56;
  static constexpr bool kStages = sizeof(typename F::Real) == 4;
};

/// The launch's tiles, and the shared memory for a tile's footprint.
struct WarpLayout {
  warp::TileGrid grid;
  int box_pitch;
  int box_rows;
  bool in_units;             ///< See `moves_in_units`.
  bool stores_whole_pixels;  ///< They are packed and aligned, and at most alpha is kept.
};

/// The pitch that staging a box needs, since chunks reach a little past both ends.
PIXACT_HOST_DEVICE int staged_row_bytes(int width, int pixel_bytes) {
  return width * pixel_bytes + 2 * (kChunkBytes - 1);
}

/// What one thread works out for its block.
struct TileSetup {
  enum class Kind : int {
    plain,         ///< Every pixel is sampled, inside the source, and stored whole.
    edge,          ///< Staged, with a check for each pixel.
    out_of_reach,  ///< No pixel is sampled.
    direct,        ///< Not staged.
  };

  warp::Patch patch;
  Kind kind;
  Rect box;
  const std::byte* box_in_source;
  std::int64_t corner_in_destination;  ///< As an offset, so that nvcc sees global memory.
  int box_in_shared;
  float base_in_shared;  ///< Where the tap at the patch's base would lie, in units of kByte.
  Point first_in_patch;
};

/// The bits of a subnormal float are an integer, so offsets in these units need no conversion.
inline constexpr float kByte = std::numeric_limits<float>::denorm_min();

template <class F>
class TileWarper {
  using Tune = TileTuning<F>;
  using Kind = TileSetup::Kind;
  static constexpr int kRowStep = Tune::kThreads / Tune::kColumns;

 public:
  LANE_FN TileWarper(const warp::Plan& plan, const WarpLayout& layout,
                     const typename F::Filter& filter, std::byte* shared)
      : plan_(plan), layout_(layout), filter_(filter), shared_(shared) {}

  LANE_FN void set_up(TileSetup& setup) const {
    const Point at = corner();
    const warp::Patch patch = setup.patch = warp::patch_of(plan_, at);
    const Point first = setup.first_in_patch = warp::offset_in_patch(plan_, at);
    setup.corner_in_destination =
        at.y * plan_.destination.stride + std::int64_t{at.x} * plan_.pixel_step;
    setup.kind = Kind::direct;
    if (!patch.tame) return;
    const warp::Footprint footprint =
        warp::footprint_of(plan_, patch, {first.x, first.y, Tune::kWidth, height()});
    if (footprint.is_out_of_reach(plan_)) {
      setup.kind = Kind::out_of_reach;
      return;
    }
    const bool is_plain =
        is_whole() && footprint.is_inside(plan_, divide_up(kChunkBytes - 1, F::kPixelBytes));
    const Rect box = setup.box =
        is_plain ? Rect{footprint.left, footprint.top, footprint.width, footprint.height}
                 : box_at_edge(footprint);
    if (box.height > layout_.box_rows ||
        staged_row_bytes(box.width, F::kPixelBytes) > layout_.box_pitch)
      return;

    setup.kind = is_plain ? Kind::plain : Kind::edge;
    setup.box_in_source = plan_.source.row(box.y) + std::int64_t{box.x} * F::kPixelBytes;
    setup.box_in_shared = misalignment(setup.box_in_source);
    constexpr int kCentre = warp::centre_tap(F::kTaps);
    setup.base_in_shared =
        kByte * static_cast<float>(
                    setup.box_in_shared +
                    (patch.base.y - plan_.source_origin.y - kCentre - box.y) * layout_.box_pitch +
                    (patch.base.x - plan_.source_origin.x - kCentre - box.x) * F::kPixelBytes);
  }

  LANE_FN void run(const TileSetup& setup) const {
    const Kind kind = setup.kind;
    if constexpr (Tune::kStages) {
      if (kind == Kind::plain) return make_plain(setup);
      if (kind == Kind::edge) return make_edge(setup);
    }
    if (kind == Kind::direct) return make_direct(setup);
    if (plan_.border != Border::keep) make_fill(setup);
  }

 private:
  LANE_FN Point corner() const { return layout_.grid.corner(blockIdx.x, block_row()); }
  LANE_FN int height() const { return layout_.grid.tile.height; }

  LANE_FN std::byte* destination_of(const TileSetup& setup) const {
    return plan_.destination.data + setup.corner_in_destination;
  }

  LANE_FN bool is_whole() const {
    const Rect part = layout_.grid.clip(corner(), plan_.destination);
    return layout_.stores_whole_pixels && part.width == Tune::kWidth && part.height == height();
  }

  /// Leaves out what no sampled pixel reads. A point that `clip` moves goes under a pixel on.
  LANE_FN Rect box_at_edge(const warp::Footprint& footprint) const {
    constexpr int kCentre = warp::centre_tap(F::kTaps);
    const int left = max(footprint.left, plan_.outer.left - kCentre);
    const int top = max(footprint.top, plan_.outer.top - kCentre);
    return {left, top,
            min(footprint.left + footprint.width, plan_.outer.right + F::kTaps) + 1 - left,
            min(footprint.top + footprint.height, plan_.outer.bottom + F::kTaps) + 1 - top};
  }

  /// Calls `make(x, y, to)` for the first of each kAtOnce pixels of this thread, kColumns apart.
  /// `to` is that pixel's place in the tile at `first`.
  template <int kAtOnce, class Stride, class Make>
  LANE_FN void for_each_group(std::byte* first, Stride stride, int pixel_step,
                              const Make& make) const {
    const int top = threadIdx.x / Tune::kColumns;
#pragma unroll 1
    for (int group = 0; group < Tune::kWidth; group += kAtOnce * Tune::kColumns) {
      const int x = group + threadIdx.x % Tune::kColumns;
      std::byte* to = first + top * stride + x * pixel_step;
#pragma unroll 1
      for (int y = top; y < height(); y += kRowStep, to += kRowStep * stride) make(x, y, to);
    }
  }

  /// Stores a whole tile, whose pixels come from `make(x, y, pixels)`.
  template <class Make>
  LANE_FN void store_whole(std::byte* destination, const Make& make) const {
    const bool in_words = ((misalignment(destination) | plan_.destination.stride) & 3) == 0;
    const auto store = [&](int x, int y, std::byte* to) {
      Pixel<F> pixels[Tune::kAtOnce];
      typename Pixel<F>::Sample alphas[Tune::kAtOnce];
      const bool keeps_alpha = F::kChannels == 4 && plan_.keep_channels != 0;
      LANE_UNROLL
      for (int i = 0; keeps_alpha && i < Tune::kAtOnce; ++i)
        alphas[i] =
            Pixel<F>::load(to + i * Tune::kColumns * F::kPixelBytes).channels[F::kChannels - 1];
      make(x, y, pixels);
      LANE_UNROLL
      for (int i = 0; keeps_alpha && i < Tune::kAtOnce; ++i)
        pixels[i].channels[F::kChannels - 1] = alphas[i];
      const auto store_each = [&](const auto& store_one) {
        LANE_UNROLL
        for (int i = 0; i < Tune::kAtOnce; ++i) {
          store_one(pixels[i], to + i * Tune::kColumns * F::kPixelBytes);
        }
      };
      if constexpr (F::kPixelBytes == 3) {
        if (in_words) {
          return store_each([](auto& pixel, auto* at) { store_byte_triples(pixel.channels, at); });
        }
      }
      store_each([](const Pixel<F>& pixel, std::byte* at) {
        if constexpr (F::kChannels == 3 && F::kPixelBytes > 3) {
          store_triples<sizeof(typename F::T), Tune::kColumns>(pixel.channels, at);
        } else {
          pixel.store(at);
        }
      });
    };
    for_each_group<Tune::kAtOnce>(destination, plan_.destination.stride, F::kPixelBytes, store);
  }

  static LANE_FN Coordinates<float> point_at(const warp::Patch& patch, Point first, int x, int y,
                                             int i) {
    const auto u = static_cast<float>(first.x + x);
    return project(patch, i == 0 ? u : u + static_cast<float>(i * Tune::kColumns),
                   static_cast<float>(first.y + y));
  }

  /// A pixel that is not sampled reads the box's first window, whatever that holds.
  LANE_FN Pixel<F> sample_staged(Coordinates<float> point, float base, bool sampled = true) const {
    const auto x = split<F::kTaps == 1>(point.x, round_down_small(point.x));
    const auto y = split<F::kTaps == 1>(point.y, round_down_small(point.y));
    const float offset = fused(y.index, __int_as_float(layout_.box_pitch),
                               fused(x.index, kByte * F::kPixelBytes, base));
    const PlainWindow<F, int, F::kUnitBytes> window{shared_, sampled ? __float_as_int(offset) : 0,
                                                    layout_.box_pitch};
    return sample_window<F>(filter_, window, x.fraction, y.fraction);
  }

  LANE_FN void make_plain(const TileSetup& setup) const {
    start_block_load<Tune::kThreads>(
        {setup.box_in_source, plan_.source.stride, shared_ + setup.box_in_shared, layout_.box_pitch,
         setup.box.width * F::kPixelBytes, setup.box.height},
        [](int) { return true; });
    const warp::Patch patch = setup.patch;
    const Point first = setup.first_in_patch;
    const float base = setup.base_in_shared;
    await_block_load();
    store_whole(destination_of(setup), [&](int x, int y, auto& pixels) {
      LANE_UNROLL
      for (int i = 0; i < Tune::kAtOnce; ++i)
        pixels[i] = sample_staged(point_at(patch, first, x, y, i), base);
    });
  }

  LANE_FN void make_edge(const TileSetup& setup) const {
    start_bordered_load<Tune::kThreads, typename Pixel<F>::Sample, F::kChannels>(
        {plan_.source, plan_.border, plan_.fill}, setup.box, shared_ + setup.box_in_shared,
        layout_.box_pitch);
    const warp::Patch patch = setup.patch;
    const Point first = setup.first_in_patch;
    const float base = setup.base_in_shared;
    const auto reach_x = warp::reach_from<float>(plan_.reach_x, patch.base.x);
    const auto reach_y = warp::reach_from<float>(plan_.reach_y, patch.base.y);
    const Point at = corner();
    const bool fills = plan_.border != Border::keep;
    const auto fill = Pixel<F>::load(plan_.fill);
    await_block_load();
    constexpr int kAtOnce = pixels_at_once<F>(24, Tune::kAtOnce);
    const auto make = [&](int x, int y, std::byte* to) {
      if (static_cast<unsigned>(at.y + y) >= plan_.destination.height) return;
      Pixel<F> pixels[kAtOnce];
      bool writes[kAtOnce];
      LANE_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        Coordinates<float> point = point_at(patch, first, x, y, i);
        const bool sampled = both(clip(reach_x, point.x), clip(reach_y, point.y));
        const Pixel<F> pixel = sample_staged(point, base, sampled);
        pixels[i] = sampled ? pixel : fill;
        writes[i] = both(sampled | fills, static_cast<unsigned>(at.x + x + i * Tune::kColumns) <
                                              plan_.destination.width);
      }
      LANE_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        if (writes[i])
          pixels[i].store_except(plan_.keep_channels, to + i * Tune::kColumns * F::kPixelBytes);
      }
    };
    for_each_group<kAtOnce>(destination_of(setup), plan_.destination.stride, F::kPixelBytes, make);
  }

  LANE_FN void make_fill(const TileSetup& setup) const {
    const auto fill = Pixel<F>::load(plan_.fill);
    if (is_whole()) {
      return store_whole(destination_of(setup), [&](int, int, auto& pixels) {
        for (Pixel<F>& pixel : pixels) pixel = fill;
      });
    }
    const auto make = [&](int x, int y, std::byte* to) {
      if (static_cast<unsigned>(corner().x + x) < plan_.destination.width &&
          static_cast<unsigned>(corner().y + y) < plan_.destination.height) {
        fill.store_except(plan_.keep_channels, to);
      }
    };
    for_each_group<1>(destination_of(setup), plan_.destination.stride, plan_.pixel_step, make);
  }

  LANE_FN void make_direct(const TileSetup& setup) const {
    constexpr int kAtOnce = pixels_at_once<F>(12, 2);
    for_each_group<kAtOnce>(nullptr, 0, 0, [&](int x, int y, std::byte*) {
      const Point pixel{corner().x + x, corner().y + y};
      if (static_cast<unsigned>(pixel.y) >= plan_.destination.height) return;
      Spot<F> spots[kAtOnce];
      if (Tune::kStages && setup.patch.tame) {
        const Locator<F, float> locate(plan_, setup.patch.base);
        LANE_UNROLL
        for (int i = 0; i < kAtOnce; ++i)
          spots[i] = locate(point_at(setup.patch, setup.first_in_patch, x, y, i));
      } else {
        const Locator<F, double> locate(plan_, {});
        LANE_UNROLL
        for (int i = 0; i < kAtOnce; ++i) {
          spots[i] = locate(project<double>(
              plan_.matrix, pixel.x + plan_.destination_origin.x + i * Tune::kColumns,
              pixel.y + plan_.destination_origin.y));
        }
      }
      sample_directly<F, Tune::kColumns>(plan_, filter_, spots, pixel, layout_.in_units);
    });
  }

  const warp::Plan& plan_;
  const WarpLayout& layout_;
  const typename F::Filter& filter_;
  std::byte* shared_;
};

template <class F>
__global__ void __maxnreg__(TileTuning<F>::kRegisters)
    warp_tiles(const __grid_constant__ warp::Plan plan, const __grid_constant__ WarpLayout layout,
               const __grid_constant__ typename F::Filter filter) {
  extern __shared__ __align__(kChunkBytes) std::byte shared[];
  __shared__ __align__(kChunkBytes) std::byte setup_bytes[sizeof(TileSetup)];
  auto& setup = *reinterpret_cast<TileSetup*>(setup_bytes);
  const TileWarper<F> warper(plan, layout, filter, shared);
  if (threadIdx.x == 0) warper.set_up(setup);
  await_previous_kernel();
  __syncthreads();
  if (block_row() < layout.grid.rows) warper.run(setup);
}

}  // namespace pixact::gpu
