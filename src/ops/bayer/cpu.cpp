// Demosaicing on the CPU. Each lane takes a quad, whose two columns it loads as one wide integer.
#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "core/border.h"
#include "core/threads.h"
#include "ops/bayer/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/bayer/cpu.cpp"
#include <hwy/foreach_target.h>

#include "core/lanes/words.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

#include "ops/bayer/math.inc"

using bayer::kRadius;
using bayer::kWindowRows;
using bayer::Plan;

constexpr double kNanosecondsPerByte = 0.15;

template <class T>
using Wide = Lanes<std::make_signed_t<Bits<2 * sizeof(T)>>>;

/// A pair of destination rows, either of which may be null, and the source rows around them.
struct RowPair {
  const std::byte* source[kWindowRows];
  std::byte* destination[2];
};

template <class T>
struct Window {
  const RowPair& pair;
  int first;  ///< The first lane's left column.

  [[nodiscard]] LANE_FN Wide<T> at(int x, int y) const {
    const T* samples = reinterpret_cast<const T*>(pair.source[y + kRadius]) + first + (x & -2);
    const auto both = hn::BitCast(Tag<Bits<2 * sizeof(T)>>{}, hn::LoadU(Tag<T>{}, samples));
    const auto column = (x & 1) != 0 ? shift_right<8 * sizeof(T)>(both)
                                     : both & splat<decltype(both)>(std::numeric_limits<T>::max());
    return hn::BitCast(hn::DFromV<Wide<T>>{}, column);
  }
};

/// Each lane's two samples, side by side. Only Malvar's can be out of range.
template <class T, DemosaicMethod kMethod>
LANE_FN Lanes<T> join(Wide<T> first, Wide<T> second) {
  const Tag<T> d;
  if constexpr (kMethod != DemosaicMethod::malvar) {
    return hn::BitCast(d, first | shift_left<8 * sizeof(T)>(second));
  } else if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && sizeof(T) == 1) {
    // Packing saturates, and leaves each 16 bytes as eight of `first` and eight of `second`.
    const auto order =
        hn::Dup128VecFromValues(d, 0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15);
    return hn::TableLookupBytes(hn::ReorderDemote2To(d, first, second), order);
  } else {
    constexpr T kMost = std::numeric_limits<T>::max();
    return join<T, DemosaicMethod::bilinear>(clamp_integer(first, 0, kMost),
                                             clamp_integer(second, 0, kMost));
  }
}

/// Each lane's two pixels.
template <class T>
struct Pixels {
  Wide<T> left[3];
  Wide<T> right[3];
};

#if HWY_TARGET == HWY_AVX2
/// Stores pixels of three bytes with a third of the shuffles that Highway takes. A lane's six bytes
/// are a pair from each of three vectors. One shuffle takes each pair to its place in its 16 bytes
/// of the result, and no two pairs of a vector have the same place.
LANE_FN void store_three_bytes(const Pixels<std::uint8_t>& pixels, std::uint8_t* to) {
  constexpr int kPairs = 8;  // In 16 bytes.
  static constexpr auto kOrders = [] {
    std::array<std::array<std::uint8_t, 2 * kPairs>, 3> orders{};
    for (int pair = 0; pair < 3 * kPairs; ++pair) {
      orders[pair % 3][2 * (pair % kPairs)] = pair / 3;
      orders[pair % 3][2 * (pair % kPairs) + 1] = pair / 3 + kPairs;
    }
    return orders;
  }();
  const Tag<std::uint8_t> d;
  const auto place = [&](int vector, auto first, auto second) HWY_ATTR {
    return hn::TableLookupBytes(hn::ReorderDemote2To(d, first, second),
                                hn::LoadDup128(d, kOrders[vector].data()));
  };
  const Lanes<std::uint8_t> placed[]{place(0, pixels.left[0], pixels.left[1]),
                                     place(1, pixels.left[2], pixels.right[0]),
                                     place(2, pixels.right[1], pixels.right[2])};
  Lanes<std::uint8_t> blocks[3];
  LANE_UNROLL
  for (int block = 0; block < 3; ++block) {  // Highway blends only by masks in registers.
    const auto from = [&](int pair) HWY_ATTR { return placed[(block * kPairs + pair) % 3].raw; };
    blocks[block].raw =
        _mm256_blend_epi16(_mm256_blend_epi16(from(0), from(1), 0b10010010), from(2), 0b00100100);
  }
  hn::StoreU(hn::ConcatLowerLower(d, blocks[1], blocks[0]), d, to);
  hn::StoreU(hn::ConcatUpperLower(d, blocks[0], blocks[2]), d, to + kLanes<std::uint8_t>);
  hn::StoreU(hn::ConcatUpperUpper(d, blocks[2], blocks[1]), d, to + 2 * kLanes<std::uint8_t>);
}
#endif

template <class T, DemosaicMethod kMethod, int kRow>
LANE_FN void convert_row(const Plan& plan, const Window<T>& window) {
  if (window.pair.destination[kRow] == nullptr) return;
  Pixels<T> pixels;
  demosaic_pair<kMethod, kRow>(window, 0, plan.truncates, pixels.left, pixels.right);
  if (plan.swaps) {
    std::swap(pixels.left[0], pixels.left[2]);
    std::swap(pixels.right[0], pixels.right[2]);
  }
  T* to = reinterpret_cast<T*>(window.pair.destination[kRow]) + window.first * plan.channels;
  LANE_UNROLL
  for (int byte = 0; byte < 4 * kLanes<std::uint8_t>; byte += kCacheLineBytes) {
    __builtin_prefetch(reinterpret_cast<std::byte*>(to) + 2 * plan.destination.stride + byte, 1);
  }
  __builtin_prefetch(window.pair.source[kWindowRows - 2 + kRow] + window.first * sizeof(T) +
                     2 * plan.source.stride);
#if HWY_TARGET == HWY_AVX2
  if constexpr (sizeof(T) == 1) {
    if (plan.channels == 3) return store_three_bytes(pixels, to);
  }
#endif
  const Tag<T> d;
  const auto channel = [&](int c)
                           HWY_ATTR { return join<T, kMethod>(pixels.left[c], pixels.right[c]); };
  if (plan.channels == 3) {
    hn::StoreInterleaved3(channel(0), channel(1), channel(2), d, to);
  } else {
    hn::StoreInterleaved4(channel(0), channel(1), channel(2),
                          hn::Set(d, static_cast<T>(plan.alpha)), d, to);
  }
}

/// Converts whole vectors, whose windows lie in the rows.
template <class T, DemosaicMethod kMethod>
void convert_vectors(const Plan& shared_plan, const RowPair& shared_pair, int begin, int end) {
  const Plan plan = shared_plan;  // Copies, which the stores cannot alias.
  const RowPair pair = shared_pair;
  for (int x = begin; x < end; x += kLanes<T>) {
    convert_row<T, kMethod, 0>(plan, {pair, x});
    convert_row<T, kMethod, 1>(plan, {pair, x});
  }
}

using Converter = void (*)(const Plan&, const RowPair&, int begin, int end);

/// Converts up to a vector of pixels at an edge, in copies that have the border and are padded.
template <class T>
void convert_edge(const Plan& plan, Converter convert, const RowPair& pair, int x) {
  T in[kWindowRows][kLanes<T> + 2 * kRadius];
  T out[2][4 * kLanes<T>];
  const int count = std::min(kLanes<T>, plan.destination.width - x);
  const bool is_whole = count == kLanes<T>;
  if (!is_whole) std::memset(in, 0, sizeof in);
  const std::array outside{-2, -1, count, count + 1};
  std::array columns = outside;
  for (int& column : columns) {
    column =
        border_index(plan.origin.x + x + column, plan.source.width, Border::mirror) - plan.origin.x;
  }
  RowPair copies{};
  for (int row = 0; row < kWindowRows; ++row) {
    const T* samples = reinterpret_cast<const T*>(pair.source[row]);
    T* copy = in[row] + kRadius;
    if (is_whole) {
      std::memcpy(copy, samples + x, kLanes<T> * sizeof(T));  // A known size needs no call.
    } else {
      std::copy_n(samples + x, count, copy);
    }
    for (std::size_t i = 0; i < outside.size(); ++i) copy[outside[i]] = samples[columns[i]];
    copies.source[row] = reinterpret_cast<const std::byte*>(copy);
  }
  const std::size_t pixel_bytes = plan.channels * sizeof(T);
  for (int row = 0; row < 2; ++row) {
    if (pair.destination[row] == nullptr) continue;
    copies.destination[row] =
        is_whole ? pair.destination[row] + x * pixel_bytes : reinterpret_cast<std::byte*>(out[row]);
  }
  convert(plan, copies, 0, count);
  for (int row = 0; row < 2 && !is_whole; ++row) {
    if (pair.destination[row] == nullptr) continue;
    std::memcpy(pair.destination[row] + x * pixel_bytes, out[row], count * pixel_bytes);
  }
}

template <class T>
void convert_pair(const Plan& plan, Converter convert, int y) {
  RowPair pair{};
  for (int row = 0; row < kWindowRows; ++row) {
    const int source_y =
        border_index(plan.origin.y + y + row - kRadius, plan.source.height, Border::mirror);
    pair.source[row] = plan.source.row(source_y) + plan.origin.x * sizeof(T);
  }
  for (int row = 0; row < 2; ++row) {
    if (y + row >= 0 && y + row < plan.destination.height) {
      pair.destination[row] = plan.destination.row(y + row);
    }
  }
  const int width = plan.destination.width;
  const int inner_end = std::max(kLanes<T>, (width - kRadius) & -kLanes<T>);
  convert_edge<T>(plan, convert, pair, 0);
  convert(plan, pair, kLanes<T>, inner_end);
  for (int x = inner_end; x < width; x += kLanes<T>) convert_edge<T>(plan, convert, pair, x);
}

}  // namespace

void demosaic_on_cpu(const Plan& plan) {
  bayer::visit_samples(plan.type, [&]<class T>() {
    using enum DemosaicMethod;
    const Converter convert = plan.method == malvar     ? convert_vectors<T, malvar>
                              : plan.method == bilinear ? convert_vectors<T, bilinear>
                                                        : convert_vectors<T, directional>;
    parallel_for(divide_up(plan.destination.height - plan.first_row, 2),
                 2 * kNanosecondsPerByte * sizeof(T) * plan.destination.width,
                 [&](std::int64_t begin, std::int64_t end) {
                   for (int pair = static_cast<int>(begin); pair < end; ++pair) {
                     convert_pair<T>(plan, convert, plan.first_row + 2 * pair);
                   }
                 });
  });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(demosaic_on_cpu);

void bayer::run_on_cpu(const Plan& plan) { HWY_DYNAMIC_DISPATCH(demosaic_on_cpu)(plan); }

}  // namespace pixact
#endif
