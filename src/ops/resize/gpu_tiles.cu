// Resizing on the GPU in tiles. A warp blends a few rows of a strip of the source into shared
// memory, blends their columns from there, and goes on down the tile. Where that would leave most
// of the GPU idle, a team of warps shares those rows.
#include <algorithm>
#include <cmath>
#include <optional>

#include "ops/resize/gpu.h"
#include "ops/resize/gpu_tile.cuh"

namespace pixact::gpu::resize_passes {
namespace {

constexpr int kRowsAtOnce = 4;  // For each warp, or team.
constexpr int kMaxWarps = 8;
constexpr int kMaxThreads = kMaxWarps * kWarpSize;
constexpr int kBlocksPerProcessor = 4;
constexpr int kMaxSharedBytes = 48 << 10;
template <class T>
constexpr int kMaxTaps = sizeof(T) == 1 ? 48 : 32;
constexpr int kMaxColumnTableBytes = 11 << 10;

/// Where one sample of a tile's rows finds its taps.
struct alignas(4) SampleTaps {
  std::int16_t first;  ///< In a strip.
  std::int16_t entry;  ///< In the tables. Negated if the sample is not to be written.
};

/// Shared memory holds the warps' strips, the tables, and the taps of each sample.
struct Tiling {
  TileShape shape;
  int warps;
  int team;           ///< The warps that share kRowsAtOnce rows: 1, or one for each row.
  int prefetch_rows;  ///< The source rows of a warp's rows; 0 if asking ahead does not pay.

  template <class Real>
  [[nodiscard]] std::size_t shared_bytes() const {
    return warps / team * kRowsAtOnce * kStripBytes + shape.table_bytes<Real>() +
           (shape.samples + kWarpSize) * sizeof(SampleTaps);
  }
};

/// The strip that holds a tile's windows. It starts on a unit if the rows do.
template <class T>
__device__ __forceinline__ Strip strip_of(const Plan& plan, const Tile& tile) {
  const std::int64_t needed =
      std::int64_t{resizing::first_tap(plan.columns, tile.first_pixel)} * plan.channels;
  const int into_unit =
      misalignment(plan.source.data + needed * sizeof(T)) % kUnitBytes<T> / sizeof(T);
  return strip_from<T>(plan, max(needed - into_unit, std::int64_t{0}));
}

/// The whole block calls this. A round of a warp past the tile's last sample writes nothing.
template <class T>
__device__ __forceinline__ void locate_samples(const Plan& plan, const TileShape& shape,
                                               const Tile& tile, const Tables<T>& tables,
                                               const Strip& strip, SampleTaps* sample_taps) {
#pragma unroll 1
  for (int sample = threadIdx.x; sample < tile.samples + kWarpSize; sample += blockDim.x) {
    const int inside = min(sample, tile.samples - 1);
    const int pixel = tile.pixel_of(inside);
    const int channel = tile.first_channel + inside - pixel * plan.channels;
    const int entry = shape.rows + pixel;
    const bool is_written = sample == inside && !has_channel(plan.keep_channels, channel);
    sample_taps[sample] = {
        static_cast<std::int16_t>(std::int64_t{tables.windows[entry].first} * plan.channels +
                                  channel - strip.first),
        static_cast<std::int16_t>(is_written ? entry : -entry)};
  }
  __syncthreads();
}

/// Stores that leave some channels alone are slow unless the cache holds their sectors.
template <class T>
__device__ __forceinline__ void prefetch_destination(const Plan& plan, const Tile& tile,
                                                     int first_row) {
  constexpr int kSectorBytes = 32;
  const int lane = threadIdx.x % kWarpSize;
  const std::byte* run =
      plan.destination.row(tile.top + min(first_row + lane % kRowsAtOnce, tile.rows - 1)) +
      tile.left * sizeof(T);
#pragma unroll 1
  for (int x = lane / kRowsAtOnce * kSectorBytes; x < tile.samples * static_cast<int>(sizeof(T));
       x += kWarpSize / kRowsAtOnce * kSectorBytes) {
    prefetch(run + x);
  }
}

/// A team makes kRowsAtOnce rows of a tile from its strips. Rows past the image repeat its last.
template <class T, int kTaps, int kTeam>
__device__ __forceinline__ void blend_tile_columns(const Plan& plan, const Tile& tile,
                                                   const Tables<T>& tables,
                                                   const SampleTaps* sample_taps,
                                                   const Kept<T>* kept, int first_row) {
  constexpr int kThreads = kTeam * kWarpSize;
  const int lane = threadIdx.x % kThreads;
  std::byte* next = plan.destination.row(tile.top + first_row) + (tile.left + lane) * sizeof(T);
  std::byte* runs[kRowsAtOnce];
#pragma unroll
  for (int row = 0; row < kRowsAtOnce; ++row) {
    runs[row] = settled(next);
    if (first_row + row + 1 < tile.rows) next += plan.destination.stride;
  }
  constexpr int kTogether = kAnchored<T> || kTeam > 1 ? 1 : 2;
#pragma unroll 1
  for (int first = lane; first < tile.samples; first += kTogether * kThreads) {
#pragma unroll
    for (int x = 0; x < kTogether * kWarpSize; x += kWarpSize) {
      const SampleTaps own = sample_taps[first + x];
      blend_columns<T, kTaps, kRowsAtOnce>(
          plan, {kept + own.first, plan.channels, {tables.weights_of(abs(own.entry))}},
          tables.windows[abs(own.entry)], runs, x, own.entry > 0);
    }
#pragma unroll
    for (std::byte*& run : runs) run += kTogether * kThreads * sizeof(T);
  }
}

template <class T, int kTaps, int kTeam = 1>
__global__ void __launch_bounds__(kMaxThreads, kBlocksPerProcessor)
    resize_tiles(const __grid_constant__ Plan plan, const Tiling tiling) {
  extern __shared__ uint4 shared[];
  const TileShape& shape = tiling.shape;
  const int round_rows = tiling.warps / kTeam * kRowsAtOnce;
  auto* const strips = reinterpret_cast<Kept<T>*>(shared);
  const Tables<T> tables(strips + round_rows * kStripSamples<T>, shape);
  auto* const sample_taps =
      reinterpret_cast<SampleTaps*>(tables.weights_of(shape.rows + shape.pixels));
  const Tile tile(plan.destination, plan.channels, shape, blockIdx.x, block_row());
  const Strip strip = strip_of<T>(plan, tile);
  const int first_row = threadIdx.x / (kTeam * kWarpSize) * kRowsAtOnce;
  const int member = threadIdx.x / kWarpSize % kTeam;
  Kept<T>* const kept = strips + first_row * kStripSamples<T>;

  if (tiling.prefetch_rows > 0) {  // They are on their way while the weights are worked out.
    prefetch_strip<T>(plan, strip, resizing::first_tap(plan.rows, tile.top + first_row + member),
                      tiling.prefetch_rows);
  }
  tables.fill(plan, shape, tile);
  locate_samples(plan, shape, tile, tables, strip, sample_taps);
  await_previous_kernel();

  const auto blend_from = [&](int row) {
    if (plan.keep_channels != 0) prefetch_destination<T>(plan, tile, row);
    blend_rows<T, kTaps, kRowsAtOnce / kTeam>(plan, strip, tables.windows + row + member,
                                              tables.weights_of(row + member), tables.pitch,
                                              kept + member * kStripSamples<T>);
    kTeam == 1 ? __syncwarp() : __syncthreads();
    if (kTeam == 1 || row < tile.rows) {
      blend_tile_columns<T, kTaps, kTeam>(plan, tile, tables, sample_taps, kept, row);
    }
  };
  if constexpr (kTeam > 1) {  // Such tiles are one round high.
    blend_from(first_row);
  } else {
#pragma unroll 1
    for (int row = first_row; row < tile.rows; row += round_rows) {
      blend_from(row);
      __syncwarp();
    }
  }
}

/// Taller tiles share the cost of the columns' weights, but may leave the last wave of blocks half
/// empty.
template <class T>
void heighten(Tiling& tiling, std::int64_t across, int height) {
  constexpr double kSetUpTurns = 0.35;  // What the weights cost, beside a turn of each warp.
  const auto with = [&](int warps, int turns) {
    Tiling other = tiling;
    other.warps = warps;
    other.shape.rows = warps * turns * kRowsAtOnce;
    return other;
  };
  const auto waves = [&](const Tiling& other) {
    return 1.0 * across * divide_up(height, other.shape.rows) /
           (kBlocksPerProcessor * current_device().multiprocessors);
  };
  const auto fits = [](const Tiling& other) {
    return other.shared_bytes<RealFor<T>>() <= kMaxSharedBytes;
  };
  const auto cost = [&](const Tiling& other, int turns) {
    const double spill = sizeof(T) == 1 || waves(other) > 2 ? 0.1 : 0;  // Too little to count.
    return std::ceil(waves(other) - spill) * (kSetUpTurns + turns);
  };
  const Tiling low = with(tiling.warps, 1);
  const Tiling tall = with(kMaxWarps, 1);
  const Tiling taller = with(tall.warps, 2);
  const bool has_few_windows = low.shape.pixels + low.shape.rows <= low.warps * kWarpSize;
  if (!fits(tall) || (has_few_windows && waves(tall) < 0.5)) {
    tiling = low;
  } else if (fits(taller) && waves(taller) > 0.5 && cost(taller, 2) < cost(tall, 1)) {
    tiling = taller;
  } else {
    tiling = tall;
  }
}

int most_taps(const Plan& plan) { return std::max(plan.columns.taps, plan.rows.taps); }

/// The pixels across the widest tile whose source fits a strip; 0 if the filter is too wide.
template <class T>
int widest_tile(const Plan& plan) {
  using Real = RealFor<T>;
  const int room = (kStripSamples<T> - 3) / plan.channels;  // After aligning to a unit.
  if (most_taps(plan) > kMaxTaps<T> || 2 * plan.columns.taps > room) return 0;
  const int by_table =
      kMaxColumnTableBytes / (sizeof(Window<Real>) + (most_taps(plan) | 1) * sizeof(Real) +
                              plan.channels * sizeof(SampleTaps));
  constexpr double kSlack = 0x1p-10;  // For the rounding of a grid.
  const double by_strip = (room - plan.columns.taps - kSlack) / plan.columns.shrink() + 1;
  return static_cast<int>(std::min<double>(by_strip, by_table));
}

/// Teams wait less for their loads, but work out the columns' weights for fewer rows. They pay
/// while lone warps would fill only a small share of the GPU. A mild shrink has more columns to a
/// strip, and so a smaller share.
template <class T>
bool suits_teams(const Plan& plan) {
  const int pixels = widest_tile<T>(plan);
  if (pixels == 0 || most_taps(plan) <= 2) return false;
  // Floats whose windows share no rows wait for memory at any size.
  if (std::is_same_v<T, float> && can_pad_taps(plan, 4) && plan.rows.shrink() >= 4) return true;
  const double warps = 1.0 * divide_up(plan.destination.width, pixels) *
                       divide_up(plan.destination.height, kRowsAtOnce);
  const int room = kBlocksPerProcessor * kMaxWarps * current_device().multiprocessors;
  constexpr double kMostShare = 0.25;
  const double share =
      kIsTuned<T> ? std::min(0.06 * plan.columns.shrink(), kMostShare) : kMostShare;
  return warps < share * room;
}

/// The widest tiles, as long as there are enough to fill the GPU.
template <class T>
std::optional<Tiling> tiling_for(const Plan& plan, int team) {
  const int pixels = widest_tile<T>(plan);
  if (pixels == 0) return std::nullopt;
  const int channels = plan.channels;
  Tiling tiling{{.pitch = most_taps(plan) | 1, .per_channel = 1.0 / channels},
                team == 1 ? 4 : kMaxWarps,
                team};
  TileShape& shape = tiling.shape;
  // Whole rounds of a warp write whole sectors, but may start and end inside a pixel.
  const int rounds = ((pixels - 1) * channels + 1) / kWarpSize;
  const std::int64_t samples = std::int64_t{plan.destination.width} * channels;
  shape.rows = tiling.warps / team * kRowsAtOnce;
  const int bands = divide_up(plan.destination.height, shape.rows);
  const int processors = current_device().multiprocessors;
  const std::int64_t share = divide_up(samples, kWarpSize * std::max(2 * processors / bands, 1));
  if (rounds < 2) {
    shape.samples = pixels * channels;
    shape.pixels = pixels;
  } else {
    shape.samples = static_cast<int>(std::clamp<std::int64_t>(share, 2, rounds)) * kWarpSize;
    shape.pixels = divide_up(shape.samples - 1, channels) + 1;
  }
  if (team == 1) heighten<T>(tiling, divide_up(samples, shape.samples), plan.destination.height);
  shape.share_windows(tiling.warps * kWarpSize);
  constexpr int kMaxPrefetchRows = 11;
  const double source_rows =
      std::ceil((kRowsAtOnce / team - 1) * plan.rows.shrink()) + plan.rows.taps;
  if (team > 1 ||
      (sizeof(T) == 1 && source_rows <= kMaxPrefetchRows && plan.rows.shrink() <= plan.rows.taps)) {
    tiling.prefetch_rows = static_cast<int>(source_rows);
  }
  return tiling;
}

/// May pad the plan's taps to suit the kernel.
template <class T>
auto kernel_for(Plan& plan, int team) {
  const auto pads_to = [&](int taps) {
    if (!can_pad_taps(plan, taps)) return false;
    plan.columns.taps = plan.rows.taps = taps;
    return true;
  };
  if (team > 1) {
    if constexpr (std::is_same_v<T, float>) {
      if (pads_to(4)) return resize_tiles<T, 4, kRowsAtOnce>;
    }
    return resize_tiles<T, kFewTaps, kRowsAtOnce>;
  }
  if constexpr (std::is_same_v<T, std::uint8_t>) {
    if (pads_to(2)) return resize_tiles<T, 2>;
  }
  if constexpr (kIsTuned<T>) {
    if (pads_to(3)) return resize_tiles<T, 3>;
    if (pads_to(4)) return resize_tiles<T, 4>;
  }
  if constexpr (std::is_same_v<T, std::uint8_t>) {
    if (pads_to(6)) return resize_tiles<T, 6>;
  }
  return resize_tiles<T, kFewTaps>;
}

template <class T>
bool launch_tiles(Plan plan, Stream stream) {
  const int team = suits_teams<T>(plan) ? kRowsAtOnce : 1;
  const auto kernel = kernel_for<T>(plan, team);
  const std::optional<Tiling> tiling = tiling_for<T>(plan, team);
  if (!tiling) return false;
  launch(kernel,
         {tiling->shape.grid({plan.destination.width, plan.destination.height}, plan.channels),
          dim3(tiling->warps * kWarpSize), tiling->shared_bytes<RealFor<T>>()},
         stream, plan, *tiling);
  return true;
}

}  // namespace

bool resize_in_tiles(const Plan& plan, Stream stream) {
  bool fits = false;
  resizing::visit_blended(plan.type, [&]<class T>() { fits = launch_tiles<T>(plan, stream); });
  return fits;
}

}  // namespace pixact::gpu::resize_passes
