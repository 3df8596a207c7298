// The kernel for matrices. A block makes one or two tiles of the destination.
//
// It first copies a tile's footprint, with any border, to shared memory, so that the taps need no
// checks. A tile whose footprint is too large for that reads global memory.
#pragma once

#include "core/cuda/triples.cuh"
#include "ops/warp/gpu_direct.cuh"
#include "ops/warp/gpu_staging.cuh"

namespace pixact::gpu {

/// Makes one tile. The whole block calls this.
template <class F>
class TileWarper {
  using Tune = TileTuning<F>;
  using Kind = TileSetup::Kind;
  static constexpr int kRowStep = Tune::kThreads / Tune::kColumns;

 public:
  LANE_FN TileWarper(const warp::Plan& plan, const WarpLayout& layout, const TileSetup& setup,
                     const typename F::Filter& filter, std::byte* shared)
      : plan_(plan), layout_(layout), setup_(setup), filter_(filter), shared_(shared) {}

  /// `ahead` is a part of the source that a later block needs.
  LANE_FN void run(const ByteBox& ahead) const {
    const Kind kind = setup_.kind;
    if constexpr (Tune::kStages) {
      if (kind == Kind::plain) return make_plain(ahead);
      if (kind == Kind::edge) return make_edge();
    }
    if (kind == Kind::direct) return make_direct();
    if (plan_.border != Border::keep) make_fill();
  }

 private:
  LANE_FN std::byte* destination() const {
    return plan_.destination.data + setup_.corner_in_destination;
  }

  LANE_FN StagedSampler<F> sampler() const {
    return {plan_, setup_, filter_, shared_, layout_.box_pitch};
  }

  /// Calls `make(x, y, to)` for the first of each kAtOnce pixels of this thread, kColumns apart.
  /// `to` is that pixel's place in the tile at `first`.
  template <int kAtOnce, class Stride, class Make>
  LANE_FN void for_each_group(std::byte* first, Stride stride, int pixel_step,
                              const Make& make) const {
    const int top = threadIdx.x / Tune::kColumns;
    const int rows = setup_.rows;
#pragma unroll 1
    for (int group = 0; group < Tune::kWidth; group += kAtOnce * Tune::kColumns) {
      const int x = group + threadIdx.x % Tune::kColumns;
      std::byte* to = first + top * stride + x * pixel_step;
#pragma unroll 1
      for (int y = top; y < rows; y += kRowStep, to += kRowStep * stride) make(x, y, to);
    }
  }

  /// Stores a whole tile, whose pixels come from `make(x, y, pixels)`.
  template <bool kSimple, class Make>
  LANE_FN void store_whole(const Make& make) const {
    std::byte* first = destination();
    const bool in_words = kSimple || ((misalignment(first) | plan_.destination.stride) & 3) == 0;
    const auto store = [&](int x, int y, std::byte* to) {
      Pixel<F> pixels[Tune::kAtOnce];
      typename Pixel<F>::Sample alphas[Tune::kAtOnce];
      const bool keeps_alpha = !kSimple && F::kChannels == 4 && plan_.keep_channels != 0;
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
    for_each_group<Tune::kAtOnce>(first, plan_.destination.stride, F::kPixelBytes, store);
  }

  LANE_FN void make_plain(const ByteBox& ahead) const {
    start_box_load<Tune::kThreads>(setup_.in_source, plan_.source.stride,
                                   shared_ + setup_.box_in_shared, layout_.box_pitch);
    if (F::kChannels == 4 && plan_.keep_channels != 0) {
      prefetch_box<Tune::kThreads>({destination(), Tune::kWidth * F::kPixelBytes, setup_.rows},
                                   plan_.destination.stride);
    }
    if (Tune::kLooksAhead && layout_.to_second_tile != 0)
      prefetch_box<Tune::kThreads>(ahead, plan_.source.stride);
    await_block_load();
    if constexpr (F::kTaps == 2) {  // Other filters gain too little to earn a second loop.
      if (layout_.is_simple) return blend_plain<true>();
    }
    blend_plain<false>();
  }

  template <bool kSimple>
  LANE_FN void blend_plain() const {
    const StagedSampler<F> sample = sampler();
    store_whole<kSimple>([&](int x, int y, auto& pixels) {
      LANE_UNROLL
      for (int i = 0; i < Tune::kAtOnce; ++i)
        pixels[i] = sample(sample.template point_at<kSimple>(x, y, i * Tune::kColumns));
    });
  }

  LANE_FN void make_edge() const {
    start_bordered_load<Tune::kThreads, typename Pixel<F>::Sample, F::kChannels>(
        {plan_.source, plan_.border, plan_.fill}, setup_.box, shared_ + setup_.box_in_shared,
        layout_.box_pitch);
    const StagedSampler<F> sample = sampler();
    const auto reach_x = warp::reach_from<typename F::Real>(plan_.reach_x, sample.origin().x);
    const auto reach_y = warp::reach_from<typename F::Real>(plan_.reach_y, sample.origin().y);
    const Point at = setup_.corner;
    const bool fills = plan_.border != Border::keep;
    const auto fill = Pixel<F>::load(plan_.fill);
    await_block_load();
    constexpr int kAtOnce = pixels_at_once<F>(24, Tune::kAtOnce);
    const auto make = [&](int x, int y, std::byte* to) {
      if (at.y + y < 0) return;
      Pixel<F> pixels[kAtOnce];
      bool writes[kAtOnce];
      LANE_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        auto point = sample.template point_at<false>(x, y, i * Tune::kColumns);
        const bool sampled = both(clip(reach_x, point.x), clip(reach_y, point.y));
        const Pixel<F> pixel = sample(point, sampled);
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
    for_each_group<kAtOnce>(destination(), plan_.destination.stride, F::kPixelBytes, make);
  }

  LANE_FN void make_fill() const {
    const auto fill = Pixel<F>::load(plan_.fill);
    if (setup_.is_whole) {
      return store_whole<false>([&](int, int, auto& pixels) {
        for (Pixel<F>& pixel : pixels) pixel = fill;
      });
    }
    const auto make = [&](int x, int y, std::byte* to) {
      if (static_cast<unsigned>(setup_.corner.x + x) < plan_.destination.width &&
          setup_.corner.y + y >= 0) {
        fill.store_except(plan_.keep_channels, to);
      }
    };
    for_each_group<1>(destination(), plan_.destination.stride, plan_.pixel_step, make);
  }

  LANE_FN void make_direct() const {
    constexpr int kAtOnce = pixels_at_once<F>(12, 2);
    for_each_group<kAtOnce>(nullptr, 0, 0, [&](int x, int y, std::byte*) {
      const Point pixel{setup_.corner.x + x, setup_.corner.y + y};
      if (pixel.y < 0) return;
      Spot<F> spots[kAtOnce];
      if (!F::kInDouble && setup_.patch.tame) {
        const Locator<F, float> locate(plan_, setup_.patch.base);
        LANE_UNROLL
        for (int i = 0; i < kAtOnce; ++i)
          spots[i] = locate(
              map_pixel(setup_.patch, setup_.first.x + x, setup_.first.y + y, i * Tune::kColumns));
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
  const TileSetup& setup_;
  const typename F::Filter& filter_;
  std::byte* shared_;
};

template <class F>
__global__ void __maxnreg__(TileTuning<F>::kRegisters)
    warp_tiles(const __grid_constant__ warp::Plan plan, const __grid_constant__ WarpLayout layout,
               const __grid_constant__ typename F::Filter filter) {
  extern __shared__ __align__(kChunkBytes) std::byte shared[];
  __shared__ __align__(kChunkBytes) std::byte setup_bytes[2 * sizeof(TileSetup)];
  auto* setups = reinterpret_cast<TileSetup*>(setup_bytes);
  if (threadIdx.x < (layout.to_second_tile != 0 ? 2 : 1)) {
    set_up_tile<F>(plan, layout, blockIdx.x + threadIdx.x * layout.to_second_tile,
                   setups[threadIdx.x]);
  }
  __syncthreads();
  if (blockIdx.x < layout.first_wave)
    prefetch_box<TileTuning<F>::kThreads>(setups[0].in_source, plan.source.stride);
  await_previous_kernel();
#pragma unroll 1
  for (int turn = 0;;) {
    TileWarper<F>(plan, layout, setups[turn], filter, shared).run(setups[1].in_source);
    if (++turn == layout.tiles_per_block) return;
    __syncthreads();
  }
}

}  // namespace pixact::gpu
