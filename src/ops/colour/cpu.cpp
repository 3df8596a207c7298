// Colour conversions on the CPU. Each lane of a vector takes a group of pixels of a pair of rows.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/platform.h"
#include "core/threads.h"
#include "ops/colour/cpu_routes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/colour/cpu.cpp"
#include <hwy/foreach_target.h>

#include "core/lanes/cpu_rounding.h"
#include "core/lanes/words.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using colour::kMaxPlanes;
using colour::Plan;

LANE_FN Lanes<std::uint32_t> pack_bytes(Lanes<float> a, Lanes<float> b, Lanes<float> c,
                                        Lanes<float> d) {
  if constexpr (kHasExactInstructions) return bytes_by_lane({a, b, c, d});
  using T = std::uint8_t;
  return join_bytes(saturate_to<T>(a), saturate_to<T>(b), saturate_to<T>(c), saturate_to<T>(d));
}

LANE_FN Lanes<std::uint32_t> pack_shorts(Lanes<float> a, Lanes<float> b, float highest) {
  const auto limit = splat<Lanes<float>>(highest);
  // Packing saturates, and leaves each 16 bytes as four of a and four of b.
  const auto shorts =
      hn::ReorderDemote2To(Tag<std::uint16_t>{}, nearest_integers(at_most(a, limit)),
                           nearest_integers(at_most(b, limit)));
  const auto order = hn::Dup128VecFromValues(Tag<std::uint8_t>{}, 0, 1, 8, 9, 2, 3, 10, 11, 4, 5,
                                             12, 13, 6, 7, 14, 15);
  return hn::BitCast(Tag<std::uint32_t>{}, hn::TableLookupBytes(shorts, order));
}

LANE_FN Lanes<float> look_up(const float* table, Lanes<float> index) {
  const auto whole = round_to<std::uint8_t>(index) & splat<Lanes<std::uint32_t>>(0xff);
  return hn::GatherIndex(Tag<float>{}, table, hn::BitCast(Tag<std::int32_t>{}, whole));
}

#include "ops/colour/math.inc"

// It needs the arithmetic.
#include "ops/colour/groups.inc"

// It needs the groups.
#include "ops/colour/cpu_ports.inc"

constexpr int kPiecePixels = 1 << 14;  // Cuts a long row, so that threads can share it.

/// Those of cpu_routes.h.
template <class Transform>
constexpr bool kIsShort = std::is_same_v<Transform, colour::Matrix<false>> ||
                          std::is_same_v<Transform, colour::Unchanged>;

/// A short loop keeps a copy, which its stores cannot alias, in registers.
template <class Transform, class T>
using Held = std::conditional_t<kIsShort<Transform>, T, const T&>;

/// Converts a group in row 0 or 1 of a pair of rows, which must come in that order. `rows` is 1 for
/// the last pair of an odd height.
template <class Route, class Transform, class Port>
LANE_FN void convert_group(const colour::Plan& plan, const Transform& how, const float* table,
                           const Port& port, int row, int rows, Real (&above)[Route::kPixels]) {
  Real pixels[Route::kPixels][4];
  read_group<typename Route::In, Route::kFrom>(plan, port, row, pixels);
  transform<Route>(how, table, pixels);
  bool only_luma = false;
  if constexpr ((Route::kTo & colour::kHalved) != 0) {
    if ((Route::kTo & colour::kUnsampled) == 0 ||
        (plan.destination.layout & colour::kHalved) != 0) {
      const bool shares_rows = plan.destination.planes[1].y_shift != 0;
      subsample<typename Route::Out>(plan, port, shares_rows && row == 1, pixels, above);
      only_luma = shares_rows && row + 1 < rows;
    }
  }
  if constexpr (std::is_same_v<typename Route::Out, std::uint8_t> && !kIsShort<Transform>) {
    LANE_UNROLL
    for (int i = 0; i < 4 * Route::kPixels; ++i) {
      pixels[i / 4][i % 4] = at_most(pixels[i / 4][i % 4], splat<Real>(255));
    }
  }
  write_group<typename Route::Out, Route::kTo>(plan, port, row, only_luma, pixels);
}

/// Converts the whole vectors that cover `width` pixels.
template <class Route, class Transform>
HWY_NOINLINE void convert_vectors(const Plan& shared_plan, const void* transform,
                                  const float* table, const RowPair& shared_pair, int width) {
  const Held<Transform, Plan> plan = shared_plan;
  const Held<Transform, Transform> how = *static_cast<const Transform*>(transform);
  const Held<Transform, RowPair> pair = shared_pair;
  const int together = (Route::kTo & colour::kHalved) != 0 ? pair.rows : 1;
  Real above[Route::kPixels];
  for (Real& sum : above) sum = splat<Real>(0);
#pragma GCC unroll 1
  for (int first = 0; first < pair.rows; first += together) {
    for (int group = 0; group * Route::kPixels < width; group += kGroups) {
      const Port<Route::kPixels> port{pair, group, width - group * Route::kPixels};
#pragma GCC unroll 1
      for (int row = first; row < first + together; ++row) {
        convert_group<Route>(plan, how, table, port, row, pair.rows, above);
      }
    }
  }
}

/// The same from planes with subsampled chroma, whose share of the sums serves both rows of 4:2:0.
template <class Route>
HWY_NOINLINE void decode_vectors(const Plan& shared_plan, const void* transform,
                                 const float* /*table*/, const RowPair& pair, int width) {
  const Plan plan = shared_plan;
  constexpr int kPixels = Route::kPixels;
  const auto matrix = *static_cast<const colour::Matrix<false>*>(transform);
  const int sharing = std::min(1 + plan.source.planes[1].y_shift, pair.rows);
  for (int first = 0; first < pair.rows; first += sharing) {
    for (int group = 0; group * kPixels < width; group += kGroups) {
      const Port<kPixels> port{pair, group, width - group * kPixels};
      Real pixels[kPixels][4];
      read_group<std::uint8_t, Route::kFrom>(plan, port, first, pixels);
      Real shares[kPixels / 2][3];
      LANE_UNROLL
      for (int i = 0; i < kPixels / 2 * 3; ++i) {
        const float (&weights)[5] = matrix.rows[i % 3];
        shares[i / 3][i % 3] = weigh_chroma(weights, pixels[i / 3 * 2], splat<Real>(weights[4]));
      }
#pragma GCC unroll 1
      for (int row = first; row < first + sharing; ++row) {
        Real luma[kPixels];
        load_samples<std::uint8_t>(port, 0, row, luma);
        LANE_UNROLL
        for (int i = 0; i < 3 * kPixels; ++i) {
          const int p = i % kPixels;
          const int c = i / kPixels;
          pixels[p][c] = fused(luma[p], splat<Real>(matrix.rows[c][0]), shares[p / 2][c]);
        }
        write_group<std::uint8_t, Route::kTo>(plan, port, row, false, pixels);
      }
    }
  }
}

/// Between planar and semi-planar u8 that share their subsampling, where no sample changes.
HWY_NOINLINE void move_vectors(const Plan& plan, const void* /*transform*/, const float* /*table*/,
                               const RowPair& pair, int width) {
  const Tag<std::uint8_t> d;
  const int samples = round_up(divide_up(width, 2), kLanes<std::uint8_t>);  // Of each chroma.
  const bool splits = plan.source.layout == colour::kSemiPlanar;
  const int blue = plan.source.swapped ? 2 : 1;
  for (int row = 0; row < pair.rows; ++row) {
    std::memcpy(pair.destination[0][row], pair.source[0][row], 2 * std::size_t(samples));
    if (row == 1 && plan.source.planes[1].y_shift != 0) break;
    const auto from = [&](int plane) {
      return reinterpret_cast<const std::uint8_t*>(pair.source[plane][row]);
    };
    const auto to = [&](int plane) {
      return reinterpret_cast<std::uint8_t*>(pair.destination[plane][row]);
    };
    for (int x = 0; x < samples; x += kLanes<std::uint8_t>) {
      if (splits) {
        Lanes<std::uint8_t> chroma[2];
        hn::LoadInterleaved2(d, from(1) + 2 * x, chroma[0], chroma[1]);
        hn::StoreU(chroma[0], d, to(blue) + x);
        hn::StoreU(chroma[1], d, to(3 - blue) + x);
      } else {
        hn::StoreInterleaved2(hn::LoadU(d, from(1) + x), hn::LoadU(d, from(2) + x), d,
                              to(1) + 2 * x);
      }
    }
  }
}

#include "ops/colour/cpu_hsv.inc"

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
              Byte* (&starts)[kMaxPlanes][2], std::int64_t (&ahead)[kMaxPlanes]) {
  for (int index = 0; index < side.plane_count; ++index) {
    const colour::Rows<Byte>& plane = side.planes[index];
    const std::int64_t offset = std::int64_t{x / 2} * plane.pair_bytes;
    starts[index][0] = plane.row(y) + offset;
    starts[index][1] = plane.row(y + rows - 1) + offset;
    ahead[index] = (2 >> plane.y_shift) * plane.stride;
  }
}

RowPair pair_at(const Plan& plan, int x, int y) {
  RowPair pair{};
  pair.rows = std::min(2, plan.height - y);
  point_at(plan.source, x, y, pair.rows, pair.source, pair.source_ahead);
  point_at(plan.destination, x, y, pair.rows, pair.destination, pair.destination_ahead);
  return pair;
}

bool has_only_luma(const Plan& plan, int y) { return plan.ends_in_luma && y == plan.height - 1; }

/// Converts at most a vector of a pair of rows, in padded copies.
void convert_tail(const Plan& plan, const Kernel& kernel, int x, int y) {
  HWY_ALIGN std::byte in[kMaxPlanes][2][kMaxVectorBytes];
  HWY_ALIGN std::byte out[kMaxPlanes][2][kMaxVectorBytes];
  const RowPair pair = pair_at(plan, x, y);
  const auto bytes_left = [&](const auto& plane) -> int {
    if (plane.y_shift != 0 && has_only_luma(plan, y)) return 0;
    return std::min<std::int64_t>(plane.row_bytes - std::int64_t{x / 2} * plane.pair_bytes,
                                  kernel.vector_pixels / 2 * plane.pair_bytes);
  };
  RowPair copies{{}, {}, pair.rows, {}, {}};
  for (int row = 0; row < pair.rows; ++row) {
    for (int index = 0; index < plan.source.plane_count; ++index) {
      copies.source[index][row] = in[index][row];
      std::memset(in[index][row], 0, kMaxVectorBytes);
      std::memcpy(in[index][row], pair.source[index][row], bytes_left(plan.source.planes[index]));
    }
    if ((plan.source.layout & colour::kPacked) != 0) {  // Half a pair borrows from the one before.
      const int bytes = bytes_left(plan.source.planes[0]);
      const int pair_bytes = plan.source.planes[0].pair_bytes;
      if (bytes % pair_bytes != 0) {
        std::copy_n(pair.source[0][row] + bytes - pair_bytes, pair_bytes / 2, in[0][row] + bytes);
      }
    }
    for (int index = 0; index < plan.destination.plane_count; ++index) {
      copies.destination[index][row] = out[index][row >> plan.destination.planes[index].y_shift];
    }
    if (plan.keeps_alpha) {
      std::memcpy(out[0][row], pair.destination[0][row], bytes_left(plan.destination.planes[0]));
    }
  }
  kernel.convert(plan, kernel.transform, kernel.table, copies,
                 std::min(plan.width - x, kernel.vector_pixels));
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
      const int whole = has_only_luma(plan, y) ? 0 : width & -kernel.vector_pixels;
      kernel.convert(plan, kernel.transform, kernel.table, pair_at(plan, x, y), whole);
      for (int done = whole; done < width; done += kernel.vector_pixels) {
        convert_tail(plan, kernel, x + done, y);
      }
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
    Kernel kernel{nullptr, &how, table, kGroups * Route::kPixels};
    if constexpr (std::is_same_v<Transform, colour::Matrix<false>> &&
                  (Route::kFrom & (colour::kSemiPlanar | colour::kPlanarHalved)) != 0) {
      kernel.convert = decode_vectors<Route>;
    } else {
      kernel.convert = convert_vectors<Route, Transform>;
    }
    if (std::is_same_v<Transform, colour::Unchanged> &&
        plan.source.planes[1].y_shift == plan.destination.planes[1].y_shift) {
      return run_kernel(plan, {move_vectors, nullptr, nullptr, 2 * kLanes<std::uint8_t>}, 0.05);
    }
    run_kernel(plan, kernel, pixel_nanoseconds);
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
  if (are_bytes_to_hsv(plan, steps)) {
    return run_kernel(plan, {bytes_to_hsv, &steps, nullptr, kLanes<std::uint8_t>}, 0.5);
  }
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
