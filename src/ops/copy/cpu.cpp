// Fill and copy on the CPU. A fill is a copy from a short row of its value, over and over.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "core/sample.h"
#include "core/threads.h"
#include "ops/copy/plan.h"
#include "ops/copy/repeated.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/copy/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kBlock = 16;  // Pixels that one vector of the mask covers.
constexpr int kPatternBytes = 8 << 10;
constexpr int kPieceBytes = 256 << 10;  // Cuts a long row, so that threads can share it.
constexpr int kAheadBytes = 2 << 10;    // For prefetching.
constexpr double kNanosecondsPerByte = 0.03;
constexpr bool kHasMaskedBytes = !HWY_MEM_OPS_MIGHT_FAULT && HWY_TARGET <= HWY_AVX3;
// A masked store fetches its line even if no byte is chosen, so wider pixels are copied in runs.
constexpr int kWidestMaskedPixel = kHasMaskedBytes ? 15 : 0;
constexpr int kVectorBytes = kHasMaskedBytes ? 64 : 16;
using Bytes = hn::FixedTag<std::uint8_t, kVectorBytes>;

/// For each byte of 16 pixels, which of them it belongs to; 0x80 if its channel is kept, and
/// from there to the end of a vector.
std::vector<std::uint8_t> owners_of_bytes(const copying::Plan& plan) {
  std::vector<std::uint8_t> owners;
  owners.reserve(kBlock * plan.pixel_bytes());
  for (int pixel = 0; pixel < kBlock; ++pixel) {
    for (int c = 0; c < plan.channels; ++c) {
      owners.insert(owners.end(), sample_bytes(plan.type),
                    has_channel(plan.keep_channels, c) ? 0x80 : pixel);
    }
  }
  owners.resize(round_up<std::size_t>(owners.size(), kVectorBytes), 0x80);
  return owners;
}

/// Copies the chosen samples of a vector, and touches no other.
template <class Sample>
HWY_INLINE void copy_chosen(hn::Mask<Bytes> chosen, const std::uint8_t* from, std::uint8_t* to) {
  const Bytes d;
  if constexpr (kHasMaskedBytes) {
    hn::BlendedStore(hn::MaskedLoad(chosen, d, from), chosen, d, to);
  } else if (hn::AllTrue(d, chosen)) {
    hn::StoreU(hn::LoadU(d, from), d, to);
  } else {
    constexpr std::uint64_t kFirstBytes = 0xffff / ((1 << sizeof(Sample)) - 1);
    for (auto bits = hn::BitsFromMask(d, chosen) & kFirstBytes; bits != 0; bits &= bits - 1) {
      const int byte = std::countr_zero(bits);
      std::memcpy(to + byte, from + byte, sizeof(Sample));
    }
  }
}

template <class Sample>
void copy_selected(const std::byte* from, const std::byte* mask, int count,
                   std::int64_t pixel_bytes, std::span<const std::uint8_t> owners, std::byte* to) {
  const Bytes d;
  const auto* source = reinterpret_cast<const std::uint8_t*>(from);
  const auto* flags = reinterpret_cast<const std::uint8_t*>(mask);
  auto* destination = reinterpret_cast<std::uint8_t*>(to);
  const auto copy_block = [&](int x, hn::Vec<Bytes> pixels) HWY_ATTR {
    for (std::size_t byte = 0; byte < owners.size(); byte += kVectorBytes) {
      const auto chosen = hn::TableLookupBytesOr0(pixels, hn::LoadU(d, &owners[byte]));
      const std::int64_t at = x * pixel_bytes + byte;
      __builtin_prefetch(destination + at + kAheadBytes);
      copy_chosen<Sample>(chosen != hn::Zero(d), source + at, destination + at);
    }
  };
  int x = 0;
  for (; x + kBlock <= count; x += kBlock) {
    copy_block(x, mask == nullptr ? hn::Set(d, 1) : hn::LoadDup128(d, flags + x));
  }
  if (x == count) return;
  const auto rest = mask == nullptr ? hn::VecFromMask(d, hn::FirstN(d, count - x))
                                    : hn::LoadN(d, flags + x, count - x);
  copy_block(x, hn::BroadcastBlock<0>(rest));
}

/// `copy_selected` for whole pixels that are one lane each, where `kHasMaskedBytes`.
template <class Pixel>
void copy_lanes(const std::byte* from, const std::byte* mask, int count, std::byte* to) {
  const hn::ScalableTag<Pixel> d;
  const hn::Rebind<std::uint8_t, decltype(d)> bytes;
  constexpr int kLanes = hn::MaxLanes(d);
  const auto* source = reinterpret_cast<const Pixel*>(from);
  const auto* flags = reinterpret_cast<const std::uint8_t*>(mask);
  auto* destination = reinterpret_cast<Pixel*>(to);
  const auto copy_vector = [&](int x, hn::Vec<decltype(bytes)> pixels) HWY_ATTR {
    hn::Mask<decltype(d)> chosen;
    if constexpr (sizeof(Pixel) == 1) {
      chosen = pixels != hn::Zero(d);
    } else {
      chosen = hn::PromoteTo(d, pixels) != hn::Zero(d);
    }
    __builtin_prefetch(to + x * sizeof(Pixel) + kAheadBytes);
    hn::BlendedStore(hn::MaskedLoad(chosen, d, source + x), chosen, d, destination + x);
  };
  int x = 0;
  for (; x + kLanes <= count; x += kLanes) copy_vector(x, hn::LoadU(bytes, flags + x));
  if (x < count) copy_vector(x, hn::LoadN(bytes, flags + x, count - x));
}

constexpr std::array kCopyLanes = {&copy_lanes<std::uint8_t>, &copy_lanes<std::uint16_t>,
                                   &copy_lanes<std::uint32_t>, &copy_lanes<std::uint64_t>};

/// A bit for each of up to 64 flags that is not 0.
HWY_INLINE std::uint64_t bits_of_flags(const std::byte* mask, int count) {
  const hn::CappedTag<std::uint8_t, 64> d;
  constexpr int kLanes = hn::MaxLanes(d);
  const auto* flags = reinterpret_cast<const std::uint8_t*>(mask);
  std::uint8_t padded[64];
  if (count < 64) {
    std::ranges::fill(padded, 0);
    std::copy_n(flags, count, padded);
    flags = padded;
  }
  std::uint64_t bits = 0;
  for (int i = 0; i < 64; i += kLanes) {
    bits |= hn::BitsFromMask(d, hn::LoadU(d, flags + i) != hn::Zero(d)) << i;
  }
  return bits;
}

constexpr int kEdgesAtOnce = 8;

/// Lists where each run of chosen pixels starts and ends, and returns the length of the list. It
/// may write up to kEdgesAtOnce entries more.
HWY_INLINE int list_edges(const std::byte* mask, int count, int* edges) {
  int listed = 0;
  std::uint64_t before = 0;
  for (int x = 0; x <= count; x += 64) {
    const std::uint64_t bits = bits_of_flags(mask + x, count - x);
    std::uint64_t changes = bits ^ (bits << 1 | std::exchange(before, bits >> 63));
    int* next = edges + listed;
    listed += std::popcount(changes);
    do {  // A fixed number at a time, which spares most wrongly guessed branches.
#pragma GCC unroll kEdgesAtOnce
      for (int i = 0; i < kEdgesAtOnce; ++i, changes &= changes - 1) {
        *next++ = x + std::countr_zero(changes);
      }
    } while (changes != 0);
  }
  return listed;
}

/// Copies from kBytes to kMoves * kBytes bytes, with moves that may overlap.
template <int kBytes, int kMoves>
HWY_INLINE void copy_overlapping(const std::byte* from, std::int64_t bytes, std::byte* to) {
#pragma GCC unroll 8
  for (int i = 0; i < kMoves; ++i) {
    const std::int64_t at = i == 0 ? 0 : std::min<std::int64_t>(i * kBytes, bytes - kBytes);
    std::memcpy(to + at, from + at, kBytes);
  }
}

/// Copies each run of chosen pixels. Their lengths are hard to guess, so they fall in few classes.
void copy_runs(const std::byte* from, const std::byte* mask, int count, std::int64_t pixel_bytes,
               std::byte* to) {
  constexpr int kListPixels = 2048;
  int edges[kListPixels + 1 + kEdgesAtOnce];
  for (int x = 0; x < count; x += kListPixels) {
    const int listed = list_edges(mask + x, std::min(count - x, int{kListPixels}), edges);
    for (int i = 0; i < listed; i += 2) {
      const std::int64_t first = (x + edges[i]) * pixel_bytes;
      const std::int64_t bytes = (edges[i + 1] - edges[i]) * pixel_bytes;
      __builtin_prefetch(to + first + kAheadBytes);
      if (bytes > 64) {
        std::memcpy(to + first, from + first, bytes);
      } else if (bytes >= 16) {
        copy_overlapping<16, 4>(from + first, bytes, to + first);
      } else if (bytes >= 4) {
        copy_overlapping<4, 4>(from + first, bytes, to + first);
      } else {
        copy_overlapping<1, 3>(from + first, bytes, to + first);
      }
    }
  }
}

}  // namespace

void copy_on_cpu(const copying::Plan& plan, std::span<const std::byte> pixel) {
  const std::int64_t pixel_bytes = plan.pixel_bytes();
  const int width = plan.destination.width;
  const int piece = std::min<int>(
      width, divide_up<std::int64_t>(pixel.empty() ? kPieceBytes : kPatternBytes, pixel_bytes));
  const int pieces_per_row = divide_up(width, piece);
  const std::vector<std::byte> pattern = copying::repeated(pixel, piece);
  const bool takes_runs = plan.keep_channels == 0 && pixel_bytes > kWidestMaskedPixel;
  const bool takes_lanes =
      plan.keep_channels == 0 && !takes_runs && std::has_single_bit<unsigned>(pixel_bytes);
  const auto owners = plan.is_dense() || takes_runs || takes_lanes ? std::vector<std::uint8_t>()
                                                                   : owners_of_bytes(plan);
  const auto select = visit_bits(plan.type, []<class Sample>() { return &copy_selected<Sample>; });

  const auto copy_pieces = [&](std::int64_t begin, std::int64_t end) {
    int y = static_cast<int>(begin / pieces_per_row);
    int x = static_cast<int>(begin % pieces_per_row) * piece;
    for (std::int64_t index = begin; index < end; ++index) {
      const int count = std::min(piece, width - x);
      const std::byte* from = pixel.empty() ? plan.source.row(y) + x * pixel_bytes : pattern.data();
      std::byte* to = plan.destination.row(y) + x * pixel_bytes;
      if (plan.is_dense()) {
        std::memcpy(to, from, count * pixel_bytes);
      } else if (takes_runs) {
        copy_runs(from, plan.mask.row(y) + x, count, pixel_bytes, to);
      } else if (takes_lanes) {
        kCopyLanes[std::countr_zero<unsigned>(pixel_bytes)](from, plan.mask.row(y) + x, count, to);
      } else {
        select(from, plan.mask.data != nullptr ? plan.mask.row(y) + x : nullptr, count, pixel_bytes,
               owners, to);
      }
      x += count;
      if (x == width) x = 0, ++y;
    }
  };
  parallel_for(std::int64_t{pieces_per_row} * plan.destination.height,
               kNanosecondsPerByte * piece * pixel_bytes, copy_pieces);
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(copy_on_cpu);

void copying::run_on_cpu(const Plan& plan, std::span<const std::byte> pixel) {
  HWY_DYNAMIC_DISPATCH(copy_on_cpu)(plan, pixel);
}

}  // namespace pixact
#endif
