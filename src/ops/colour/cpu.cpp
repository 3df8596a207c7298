// Colour conversions on the CPU. Each lane of a vector takes a group of pixels of a pair of rows.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/platform.h"
#include "core/threads.h"
#include "ops/colour/cpu_routes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/colour/cpu.cpp"
#include <hwy/foreach_target.h>

#include "core/lanes/words.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using colour::kMaxPlanes;
using colour::Plan;

LANE_FN Lanes<std::uint32_t> pack_bytes(Lanes<float> a, Lanes<float> b, Lanes<float> c,
                                        Lanes<float> d) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  // Packing saturates, and leaves each 16 bytes as four of a, four of b and so on.
  const Tag<std::int32_t> ints;
  const Tag<std::int16_t> shorts;
  const Tag<std::uint8_t> bytes;
  const auto highest = splat<Lanes<float>>(255);
  const auto low = hn::ReorderDemote2To(shorts, hn::NearestIntInRange(ints, at_most(a, highest)),
                                        hn::NearestIntInRange(ints, at_most(b, highest)));
  const auto high = hn::ReorderDemote2To(shorts, hn::NearestIntInRange(ints, at_most(c, highest)),
                                         hn::NearestIntInRange(ints, at_most(d, highest)));
  const auto transposition =
      hn::Dup128VecFromValues(bytes, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  return hn::BitCast(Tag<std::uint32_t>{},
                     hn::TableLookupBytes(hn::ReorderDemote2To(bytes, low, high), transposition));
#else
  using T = std::uint8_t;
  return join_bytes(saturate_to<T>(a), saturate_to<T>(b), saturate_to<T>(c), saturate_to<T>(d));
#endif
}

LANE_FN Lanes<float> unpack_byte(Lanes<std::uint32_t> words, int byte) {
  if (!kHasExactInstructions || byte == 0 || byte == 3) return sample_in<std::uint8_t>(words, byte);
  // One shuffle does the work of a shift and a mask.
  const Tag<std::int32_t> ints;
  constexpr std::int32_t kZeros = -0x7F7F8000;  // 0x80 in each of the three high bytes.
  const auto picks = hn::Dup128VecFromValues(ints, kZeros + byte, kZeros + byte + 4,
                                             kZeros + byte + 8, kZeros + byte + 12);
  return hn::ConvertTo(Tag<float>{}, hn::TableLookupBytesOr0(words, picks));
}

LANE_FN Lanes<float> look_up(const float* table, Lanes<float> index) {
  const auto whole = round_to<std::uint8_t>(index) & splat<Lanes<std::uint32_t>>(0xff);
  return hn::GatherIndex(Tag<float>{}, table, hn::BitCast(Tag<std::int32_t>{}, whole));
}

#include "ops/colour/math.inc"

// It needs the arithmetic.
#include "ops/colour/groups.inc"

constexpr int kGroups = kLanes<float>;  // In a vector.
constexpr int kMaxVectorBytes = 16 * kGroups;
constexpr int kPiecePixels = 1 << 14;  // Cuts a long row, so that threads can share it.

/// AVX-512 takes any lanes of two vectors at once, which is twice as fast for three words as the
/// steps that Highway takes.
constexpr bool kPermutesFreely = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;

/// Lane i of result r is word `kSource(r, i)` of the three vectors.
template <int (*kSource)(int, int)>
LANE_FN void permute_three(const Word (&in)[3], Word (&out)[3]) {
  static constexpr auto kIndices = [] {
    std::array<std::array<std::uint32_t, kGroups>, 6> indices{};
    for (int i = 0; i < 3 * kGroups; ++i) {
      const int word = kSource(i / kGroups, i % kGroups);
      indices[i / kGroups][i % kGroups] = word % (2 * kGroups);
      indices[3 + i / kGroups][i % kGroups] = word < 2 * kGroups ? i % kGroups : word - kGroups;
    }
    return indices;
  }();
  const Tag<std::uint32_t> d;
  LANE_UNROLL
  for (int r = 0; r < 3; ++r) {
    const Word two =
        hn::TwoTablesLookupLanes(d, in[0], in[1], hn::SetTableIndices(d, kIndices[r].data()));
    out[r] =
        hn::TwoTablesLookupLanes(d, two, in[2], hn::SetTableIndices(d, kIndices[3 + r].data()));
  }
}

[[maybe_unused]] constexpr int deinterleaved(int vector, int lane) { return 3 * lane + vector; }
[[maybe_unused]] constexpr int interleaved(int vector, int lane) {
  return (vector * kGroups + lane) % 3 * kGroups + (vector * kGroups + lane) / 3;
}

/// Where each plane of a pair of rows starts.
struct RowPair {
  const std::byte* source[kMaxPlanes][2];
  std::byte* destination[kMaxPlanes][2];
  int rows;
};

template <int kPixels>
struct Port {
  const RowPair& pair;
  int group;        ///< The first lane's.
  int pixels_left;  ///< From there to the image's edge.

  template <int kBytes, int kWords>
  LANE_FN void load_from(const std::byte* row, Word (&words)[kWords]) const {
    const Tag<std::uint32_t> d;
    const auto* from = reinterpret_cast<const std::uint32_t*>(row + std::int64_t{group} * kBytes);
    if constexpr (kBytes == 2) {
      const hn::Rebind<std::uint16_t, decltype(d)> halves;
      words[0] = hn::PromoteTo(d, hn::LoadU(halves, reinterpret_cast<const std::uint16_t*>(from)));
    } else if constexpr (kWords == 1) {
      words[0] = hn::LoadU(d, from);
    } else if constexpr (kWords == 2) {
      hn::LoadInterleaved2(d, from, words[0], words[1]);
    } else if constexpr (kWords == 3 && kPermutesFreely) {
      permute_three<deinterleaved>(
          {hn::LoadU(d, from), hn::LoadU(d, from + kGroups), hn::LoadU(d, from + 2 * kGroups)},
          words);
    } else if constexpr (kWords == 3) {
      hn::LoadInterleaved3(d, from, words[0], words[1], words[2]);
    } else {
      hn::LoadInterleaved4(d, from, words[0], words[1], words[2], words[3]);
    }
  }
  template <int kBytes, int kWords>
  LANE_FN void load(int plane, int row, Word (&words)[kWords]) const {
    load_from<kBytes>(pair.source[plane][row], words);
  }
  template <int kBytes, int kWords>
  LANE_FN void load_destination(int row, Word (&words)[kWords]) const {
    load_from<kBytes>(pair.destination[0][row], words);
  }
  template <int kBytes, int kWords>
  LANE_FN void store(int plane, int row, const Word (&words)[kWords]) const {
    std::byte* to = pair.destination[plane][row] + std::int64_t{group} * kBytes;
    if constexpr (kWords == 3 && kPermutesFreely) {
      Word ordered[3];
      permute_three<interleaved>(words, ordered);
      LANE_UNROLL
      for (int i = 0; i < 3; ++i) {
        hn::StoreU(ordered[i], Tag<std::uint32_t>{},
                   reinterpret_cast<std::uint32_t*>(to) + i * kGroups);
      }
    } else {
      store_pixels<kBytes / kWords>(words, to);
    }
  }
  [[nodiscard]] LANE_FN bool is_partial() const { return pixels_left < kGroups * kPixels; }
  [[nodiscard]] LANE_FN auto holds(int pixel) const {
    return hn::FirstN(Tag<float>{}, divide_up(std::max(pixels_left - pixel, 0), kPixels));
  }
};

/// Converts the whole vectors that cover `width` pixels.
template <class Route, class Transform>
HWY_NOINLINE void convert_vectors(const Plan& plan, const void* transform, const float* table,
                                  const RowPair& pair, int width) {
  const auto& how = *static_cast<const Transform*>(transform);
  Real above[Route::kPixels];
  for (Real& sum : above) sum = splat<Real>(0);
  for (int group = 0; group * Route::kPixels < width; group += kGroups) {
    const Port<Route::kPixels> port{pair, group, width - group * Route::kPixels};
#pragma GCC unroll 1
    for (int row = 0; row < pair.rows; ++row) {
      convert_group<Route>(plan, how, table, port, row, pair.rows, above);
    }
  }
}

/// A route's loop, with its types forgotten so that the rest is compiled once.
struct Kernel {
  void (*convert)(const Plan&, const void* transform, const float* table, const RowPair&,
                  int width);
  const void* transform;
  const float* table;
  int vector_pixels;
};

template <class Byte>
void point_at(const colour::Side<Byte>& side, int x, int y, int rows,
              Byte* (&starts)[kMaxPlanes][2]) {
  for (int index = 0; index < side.plane_count; ++index) {
    const colour::Rows<Byte>& plane = side.planes[index];
    const std::int64_t offset = std::int64_t{x / 2} * plane.pair_bytes;
    starts[index][0] = plane.row(y) + offset;
    starts[index][1] = plane.row(y + rows - 1) + offset;
  }
}

RowPair pair_at(const Plan& plan, int x, int y) {
  RowPair pair;
  pair.rows = std::min(2, plan.height - y);
  point_at(plan.source, x, y, pair.rows, pair.source);
  point_at(plan.destination, x, y, pair.rows, pair.destination);
  return pair;
}

/// Converts what is left of a pair of rows, less than a vector, in padded copies.
void convert_tail(const Plan& plan, const Kernel& kernel, int x, int y) {
  HWY_ALIGN std::byte in[kMaxPlanes][2][kMaxVectorBytes];
  HWY_ALIGN std::byte out[kMaxPlanes][2][kMaxVectorBytes];
  const RowPair pair = pair_at(plan, x, y);
  const auto bytes_left = [x](const auto& plane) {
    return plane.row_bytes - std::int64_t{x / 2} * plane.pair_bytes;
  };
  RowPair copies{{}, {}, pair.rows};
  for (int row = 0; row < pair.rows; ++row) {
    for (int index = 0; index < plan.source.plane_count; ++index) {
      copies.source[index][row] = in[index][row];
      std::memset(in[index][row], 0, kMaxVectorBytes);
      std::memcpy(in[index][row], pair.source[index][row], bytes_left(plan.source.planes[index]));
    }
    for (int index = 0; index < plan.destination.plane_count; ++index) {
      copies.destination[index][row] = out[index][row >> plan.destination.planes[index].y_shift];
    }
    if (plan.keeps_alpha) {
      std::memcpy(out[0][row], pair.destination[0][row], bytes_left(plan.destination.planes[0]));
    }
  }
  kernel.convert(plan, kernel.transform, kernel.table, copies, plan.width - x);
  for (int row = 0; row < pair.rows; ++row) {
    for (int index = 0; index < plan.destination.plane_count; ++index) {
      std::memcpy(pair.destination[index][row], copies.destination[index][row],
                  bytes_left(plan.destination.planes[index]));
    }
  }
}

void run_kernel(const Plan& plan, const Kernel& kernel, double pixel_nanoseconds) {
  const int pieces = divide_up(plan.width, kPiecePixels);
  const auto convert_pieces = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) {
      const int x = static_cast<int>(index % pieces) * kPiecePixels;
      const int y = static_cast<int>(index / pieces) * 2;
      const int width = std::min(kPiecePixels, plan.width - x);
      const int whole = width & -kernel.vector_pixels;
      kernel.convert(plan, kernel.transform, kernel.table, pair_at(plan, x, y), whole);
      if (whole < width) convert_tail(plan, kernel, x + whole, y);
    }
  };
  parallel_for(std::int64_t{pieces} * divide_up(plan.height, 2),
               2 * pixel_nanoseconds * std::min(plan.width, kPiecePixels), convert_pieces);
}

/// What the routes of plan.h call.
struct Runner {
  const Plan& plan;
  double pixel_nanoseconds;
  const float* table = nullptr;

  template <class Route, class Transform>
  void operator()(Route /*tag*/, const Transform& how) const {
    run_kernel(plan, {convert_vectors<Route, Transform>, &how, table, kGroups * Route::kPixels},
               pixel_nanoseconds);
  }
};

HWY_NOINLINE void fill_table(const colour::SpaceSteps& steps, std::array<float, 256>& table) {
  const Tag<float> d;
  for (int i = 0; i < std::ssize(table); i += kGroups) {
    hn::StoreU(table_entry(steps, hn::Iota(d, i)), d, &table[i]);
  }
}

}  // namespace

void mix_on_cpu(const Plan& plan, const colour::Matrix<true>& matrix) {
  const Runner runner{plan, 0.2};
  if constexpr (kHasExactInstructions) {  // Otherwise emulating FMA takes all the time.
    if (colour::take_short_route(plan, matrix, runner)) return;
  }
  colour::take_general_route(plan, matrix, runner);
}

void change_space_on_cpu(const Plan& plan, const colour::SpaceSteps& steps) {
  std::array<float, 256> table;
  if (plan.source.type == SampleType::u8 && steps.before.applies) {
    const platform::ExactArithmetic arithmetic;
    fill_table(steps, table);
  }
  using Rgb = colour::ByteRoute<colour::kInterleaved3, colour::kInterleaved3>;
  colour::take_space_route<Rgb>(plan, steps, Runner{plan, 1, table.data()});
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(mix_on_cpu);
HWY_EXPORT(change_space_on_cpu);

void colour::run_on_cpu(const Plan& plan, const Matrix<true>& matrix) {
  HWY_DYNAMIC_DISPATCH(mix_on_cpu)(plan, matrix);
}

void colour::run_on_cpu(const Plan& plan, const SpaceSteps& steps) {
  HWY_DYNAMIC_DISPATCH(change_space_on_cpu)(plan, steps);
}

}  // namespace pixact
#endif
