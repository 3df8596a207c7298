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
constexpr int kCacheLineBytes = 64;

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

/// Each lane's two samples, side by side.
template <class T>
LANE_FN Lanes<T> saturate_pairs(Wide<T> left, Wide<T> right) {
  const Tag<T> d;
  if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && sizeof(T) == 1) {
    // Packing saturates, and leaves each 16 bytes as eight of `left` and eight of `right`.
    const auto order =
        hn::Dup128VecFromValues(d, 0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15);
    return hn::TableLookupBytes(hn::ReorderDemote2To(d, left, right), order);
  } else {
    constexpr T kMost = std::numeric_limits<T>::max();
    return hn::BitCast(d, clamp_integer(left, 0, kMost) |
                              shift_left<8 * sizeof(T)>(clamp_integer(right, 0, kMost)));
  }
}

template <class T, DemosaicMethod kMethod, int kRow>
LANE_FN void convert_row(const Plan& plan, const Window<T>& window) {
  if (window.pair.destination[kRow] == nullptr) return;
  Wide<T> left[3];
  Wide<T> right[3];
  demosaic_pair<kMethod, kRow>(window, 0, plan.truncates, left, right);
  const Tag<T> d;
  Lanes<T> channels[3];
  LANE_UNROLL
  for (int c = 0; c < 3; ++c) {
    channels[c] = kMethod == DemosaicMethod::malvar
                      ? saturate_pairs<T>(left[c], right[c])
                      : hn::BitCast(d, left[c] | shift_left<8 * sizeof(T)>(right[c]));
  }
  const Lanes<T> first = plan.swaps ? channels[2] : channels[0];
  const Lanes<T> third = plan.swaps ? channels[0] : channels[2];
  T* pixels = reinterpret_cast<T*>(window.pair.destination[kRow]) + window.first * plan.channels;
  LANE_UNROLL
  for (int byte = 0; byte < 4 * kLanes<std::uint8_t>;
       byte += kCacheLineBytes) {  // The next pair's.
    __builtin_prefetch(reinterpret_cast<std::byte*>(pixels) + 2 * plan.destination.stride + byte,
                       1);
  }
  __builtin_prefetch(window.pair.source[kWindowRows - 2 + kRow] + window.first * sizeof(T) +
                     2 * plan.source.stride);
  if (plan.channels == 3) {
    hn::StoreInterleaved3(first, channels[1], third, d, pixels);
  } else {
    hn::StoreInterleaved4(first, channels[1], third, hn::Set(d, static_cast<T>(plan.alpha)), d,
                          pixels);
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
  T in[kWindowRows][kLanes<T> + 2 * kRadius]{};
  T out[2][4 * kLanes<T>];
  const int count = std::min(kLanes<T>, plan.destination.width - x);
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
    std::copy_n(samples + x, count, copy);
    for (std::size_t i = 0; i < outside.size(); ++i) copy[outside[i]] = samples[columns[i]];
    copies.source[row] = reinterpret_cast<const std::byte*>(copy);
  }
  for (int row = 0; row < 2; ++row)
    copies.destination[row] = reinterpret_cast<std::byte*>(out[row]);
  convert(plan, copies, 0, count);
  const std::size_t pixel_bytes = plan.channels * sizeof(T);
  for (int row = 0; row < 2; ++row) {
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
