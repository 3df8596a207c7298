// Filling and copying some of the samples, on the GPU.
#include "core/cuda/column.cuh"
#include "core/cuda/prefetch.cuh"
#include "core/kept_alpha.h"
#include "ops/copy/gpu.cuh"

namespace pixact::gpu::copies {
namespace {

/// The part of each pixel that a launch of `write_selected` covers.
struct PixelPart {
  int pixel_bytes;
  int sample_bytes;
  int first;  ///< In bytes.
  int units;
  bool prefetches;  ///< Whether the destination is asked for before parts of it are written.
};

/// A pixel of four channels, with the last from another.
template <class Pixel>
__device__ __forceinline__ Pixel with_alpha_of(Pixel pixel, Pixel other) {
  constexpr Pixel kColours = ~Pixel{0} >> 2 * sizeof(Pixel);
  return (pixel & kColours) | (other & ~kColours);
}

/// Asks for the pieces of memory within which the mask changes from this thread's unit to the next.
template <class Unit, int kRows, class IsChosen>
__device__ __forceinline__ void prefetch_edges(const std::byte* first, std::int64_t stride,
                                               const IsChosen& is_chosen) {
  constexpr int kPieceBytes = 64;
  unsigned rows = 0;
#pragma unroll
  for (int r = 0; r < kRows; ++r) rows |= is_chosen(r) ? 1U << r : 0;
  const unsigned edges = rows ^ __shfl_down_sync(__activemask(), rows, 1);
  walk_column<kRows>(first, stride, [&](int r, auto* unit) {
    const bool ends_piece =
        reinterpret_cast<std::uintptr_t>(unit + sizeof(Unit)) % kPieceBytes == 0;
    if ((edges >> r & 1) != 0 && !ends_piece) prefetch(unit);
  });
}

/// A thread takes one unit in each of several rows: the largest piece of a pixel that is aligned,
/// and written whole or not at all. So a warp's store covers neighbouring units, and sends each
/// sector to the second-level cache once. With kKeepsAlpha a unit is a pixel, whose alpha gets its
/// old value back.
template <class Unit, bool kFill, bool kKeepsAlpha>
__global__ void __launch_bounds__(kThreads)
    write_selected(const Plan plan, const PixelPart part, const __grid_constant__ Pattern pattern) {
  const int top = (block_row() * blockDim.y + threadIdx.y) * kColumnRows<Unit>;
  const std::uint64_t index = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::uint64_t pixel = index / static_cast<unsigned>(part.units);
  const int unit = index - pixel * part.units;
  const int byte = part.first + unit * sizeof(Unit);
  const std::int64_t x = pixel * part.pixel_bytes + byte;
  await_previous_kernel();
  if (pixel >= plan.destination.width ||
      has_channel(plan.keep_channels, byte >> (__ffs(part.sample_bytes) - 1))) {
    return;
  }

  const Unit value = kFill ? reinterpret_cast<const Unit*>(pattern.bytes)[unit] : Unit{};
  for_each_band<kColumnRows<Unit>>(top, plan.destination.height, [&]<int kRows>(int y) {
    unsigned chosen[kRows];
    if (plan.mask.data != nullptr) {
      walk_column<kRows>(plan.mask.row(y) + pixel, plan.mask.stride,
                         [&](int r, auto* mask) { chosen[r] = static_cast<unsigned>(*mask); });
    }
    const auto move_where = [&](const auto& is_chosen) {
      std::byte* first = plan.destination.row(y) + x;
      if (sizeof(Unit) < 4 && part.prefetches) {
        walk_column<kRows>(first, plan.destination.stride, [&](int r, auto* to) {
          if (is_chosen(r)) prefetch(to);
        });
      } else if (kFill && !kKeepsAlpha && part.prefetches) {
        prefetch_edges<Unit, kRows>(first, plan.destination.stride, is_chosen);
      }
      Unit values[kRows];
      for (Unit& each : values) each = value;
      if constexpr (!kFill) {
        walk_column<kRows>(plan.source.row(y) + x, plan.source.stride, [&](int r, auto* from) {
          if (is_chosen(r)) values[r] = *reinterpret_cast<const Unit*>(from);
        });
      }
      if constexpr (kKeepsAlpha) {
        Unit olds[kRows] = {};
        walk_column<kRows>(first, plan.destination.stride, [&](int r, auto* to) {
          if (is_chosen(r)) olds[r] = *reinterpret_cast<const Unit*>(to);
        });
        for (int r = 0; r < kRows; ++r) values[r] = with_alpha_of(values[r], olds[r]);
      }
      walk_column<kRows>(first, plan.destination.stride, [&](int r, auto* to) {
        if (is_chosen(r)) *reinterpret_cast<Unit*>(to) = values[r];
      });
    };
    if (plan.mask.data == nullptr) return move_where([](int) { return true; });
    move_where([&](int r) { return chosen[r] != 0; });
  });
}

/// Writing part of a sector that is not in the cache is slow. Prefetching pays under masks, and
/// where small pixels straddle sectors.
bool prefetching_pays(const Plan& plan, int unit_bytes) {
  const bool is_masked = plan.mask.data != nullptr;
  if (unit_bytes >= 4) return is_masked && plan.keep_channels == 0;
  return is_masked || !std::has_single_bit<unsigned>(plan.pixel_bytes());
}

template <class Unit, bool kKeepsAlpha = false>
void launch_part(const Plan& plan, int first, int bytes, std::span<const std::byte> value,
                 Stream stream) {
  const int units = bytes / sizeof(Unit);
  launch(value.empty() ? write_selected<Unit, false, kKeepsAlpha>
                       : write_selected<Unit, true, kKeepsAlpha>,
         cover(std::int64_t{plan.destination.width} * units,
               divide_up(plan.destination.height, kColumnRows<Unit>)),
         stream, plan,
         {plan.pixel_bytes(), sample_bytes(plan.type), first, units,
          prefetching_pays(plan, sizeof(Unit))},
         pattern_of(value));
}

/// Returns false, having done nothing, unless alpha alone is kept and a pixel is one unit.
/// Wider samples are quicker to store one by one.
bool launch_keeping_alpha(Plan plan, std::int64_t alignment, std::span<const std::byte> pixel,
                          Stream stream) {
  const int bytes = plan.pixel_bytes();
  if (!is_alpha_alone(plan.keep_channels, plan.channels) || bytes > 8 || alignment % bytes != 0) {
    return false;
  }
  plan.keep_channels = 0;
  const auto launch_one =
      bytes == 4 ? launch_part<std::uint32_t, true> : launch_part<std::uint64_t, true>;
  launch_one(plan, 0, bytes, pixel, stream);
  return true;
}

}  // namespace

/// A fill whose value is too long for a Pattern takes a launch for each part of it.
void launch_selected(const Plan& plan, std::span<const std::byte> pixel, Stream stream) {
  const std::int64_t alignment = misalignment(plan.destination.data) | plan.destination.stride |
                                 misalignment(plan.source.data) | plan.source.stride;
  if (launch_keeping_alpha(plan, alignment, pixel, stream)) return;
  int begin = 0;
  int end = plan.channels;
  while (begin < end && has_channel(plan.keep_channels, begin)) ++begin;
  while (begin < end && has_channel(plan.keep_channels, end - 1)) --end;
  const int sample = sample_bytes(plan.type);
  const bool has_gaps = std::popcount(plan.keep_channels) > plan.channels - (end - begin);
  const std::int64_t boundaries =
      alignment | plan.pixel_bytes() | (has_gaps ? 1 : begin | end) * sample;
  // Threads for kept channels idle, but without them warps would share sectors.
  if (2 * (end - begin) > plan.channels) begin = 0, end = plan.channels;
  const auto launch_one = boundaries % 16 == 0  ? launch_part<uint4>
                          : boundaries % 8 == 0 ? launch_part<std::uint64_t>
                          : boundaries % 4 == 0 ? launch_part<std::uint32_t>
                          : boundaries % 2 == 0 ? launch_part<std::uint16_t>
                                                : launch_part<std::uint8_t>;
  const int most = pixel.empty() ? plan.pixel_bytes() : kMaxPatternBytes;
  for (int first = begin * sample; first < end * sample; first += most) {
    const int bytes = std::min(most, end * sample - first);
    launch_one(plan, first, bytes, pixel.empty() ? pixel : pixel.subspan(first, bytes), stream);
  }
}

}  // namespace pixact::gpu::copies
