// Shrinking u8 with up to two taps each way, as a linear filter without antialiasing has. Shuffles
// pick the four source samples of each destination sample, so nothing is transposed and no unused
// column is blended. The arithmetic is that of math.inc, with a weight of its own in each lane.
#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "ops/resize/cpu_tables.h"
#include "ops/resize/rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/resize/cpu_bytes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/lanes/cpu.h"
#include "ops/resize/cpu_samples.h"

#define RESIZE_UNROLL(count)

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

#include "ops/resize/math.inc"

using resizing::AxisTable;
using resizing::Plan;
using V = Lanes<float>;

/// A shuffle reaches this many bytes, from which it makes a quad: four destination samples.
constexpr int kBlockBytes = 16;
constexpr int kQuad = 4;
constexpr int kSamples = kLanes<float>;
constexpr int kVectorsAtOnce = 4;  // They round to one vector of bytes.
constexpr int kRowsAtOnce = 2;     // They share the loads of the table.

/// Where the lanes of a vector find their taps, and with what weights.
struct Columns {
  HWY_ALIGN std::uint32_t picks[kSamples];  ///< The left tap in its block, and three zeros.
  float weights[2][kSamples];
  float scales[kSamples];
};

struct Tables {
  std::vector<Columns> columns;
  std::vector<int> blocks;  ///< Where each quad's block starts in a source row.
  int pixel_lanes;          ///< A lane past the pixel's channels repeats the last.
};

/// Nothing if the taps of some quad lie too far apart. Lanes past the row repeat its last sample.
std::optional<Tables> tables_for(const Plan& plan, const AxisTable<float>& pixels,
                                 int pixel_lanes) {
  const int channels = plan.channels;
  const int taps = plan.columns.taps;
  const int last_block = plan.source.width * channels - kBlockBytes;
  const int vectors =
      round_up(divide_up(plan.destination.width * pixel_lanes, kSamples), kVectorsAtOnce);
  Tables tables{std::vector<Columns>(vectors), std::vector<int>(vectors * (kSamples / kQuad)),
                pixel_lanes};
  int pixel = 0;
  int lane = 0;
  for (std::size_t quad = 0; quad < tables.blocks.size(); ++quad) {
    Columns& vector = tables.columns[quad * kQuad / kSamples];
    const std::size_t first_lane = quad * kQuad % kSamples;
    std::array<int, kQuad> firsts{};
    for (int i = 0; i < kQuad; ++i) {
      firsts[i] = pixels.windows[pixel].first * channels + std::min(lane, channels - 1);
      vector.weights[0][first_lane + i] = pixels.weights[taps * pixel];
      vector.weights[1][first_lane + i] = pixels.weights[taps * pixel + taps - 1];
      vector.scales[first_lane + i] = pixels.windows[pixel].scale;
      if (lane + 1 < pixel_lanes) {
        ++lane;
      } else if (pixel + 1 < plan.destination.width) {
        lane = 0, ++pixel;
      }
    }
    const int block = tables.blocks[quad] = std::min(std::ranges::min(firsts), last_block);
    if (std::ranges::max(firsts) + (taps - 1) * channels - block >= kBlockBytes) return {};
    for (int i = 0; i < kQuad; ++i) vector.picks[first_lane + i] = 0x80808000 + (firsts[i] - block);
  }
  return tables;
}

template <class D>
LANE_FN hn::Vec<D> load_blocks(D d, const std::uint8_t* row, const int* starts) {
  if constexpr (hn::MaxLanes(D{}) <= kBlockBytes) {
    return hn::LoadU(d, row + starts[0]);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, row, starts + hn::MaxLanes(half) / kBlockBytes),
                       load_blocks(half, row, starts));
  }
}

/// A destination row, and the two source rows that it blends.
struct Row {
  const std::uint8_t* taps[2];
  float weights[2];
  float scale;
  std::uint8_t* destination;
};

/// Takes each step for all the vectors before the next, since one vector's are a long chain.
template <int kColumnTaps>
LANE_FN Lanes<std::uint8_t> blend(const Row& row, const Columns* columns, const int* blocks,
                                  Lanes<std::uint32_t> next_pixel) {
  const Tag<float> d;
  const Tag<std::int32_t> ints;
  V sums[kVectorsAtOnce][kColumnTaps];
  LANE_UNROLL
  for (int tap = 0; tap < 2; ++tap) {
    const V weight = splat<V>(row.weights[tap]);
    LANE_UNROLL
    for (int i = 0; i < kVectorsAtOnce; ++i) {
      const auto bytes =
          load_blocks(Tag<std::uint8_t>{}, row.taps[tap], blocks + i * kSamples / kQuad);
      const auto left = hn::Load(Tag<std::uint32_t>{}, columns[i].picks);
      LANE_UNROLL
      for (int side = 0; side < kColumnTaps; ++side) {
        const auto picks = hn::BitCast(ints, side == 0 ? left : left + next_pixel);
        const V samples = hn::ConvertTo(d, hn::TableLookupBytesOr0(bytes, picks));
        sums[i][side] = tap == 0 ? weight * samples : fused(weight, samples, sums[i][side]);
      }
    }
  }
  V across[kVectorsAtOnce];
  LANE_UNROLL
  for (int side = 0; side < kColumnTaps; ++side) {
    LANE_UNROLL
    for (int i = 0; i < kVectorsAtOnce; ++i) {
      const V sum = sums[i][side];
      const V kept = finish_rows<std::uint8_t>(sum, sum, row.scale, 1) - splat<V>(kByteRounder);
      const V weight = hn::Load(d, columns[i].weights[side]);
      across[i] = side == 0 ? weight * kept : fused(weight, kept, across[i]);
    }
  }
  LANE_UNROLL
  for (int i = 0; i < kVectorsAtOnce; ++i) {
    const V scale = hn::Load(d, columns[i].scales);
    across[i] = finish_columns<std::uint8_t>(across[i], across[i], scale, 1);
  }
  return bytes_by_vector(across);
}

using Rows = std::array<Row, kRowsAtOnce>;

template <int kColumnTaps>
HWY_NOINLINE void blend_rows(const Tables& tables, const Rows rows, int channels, int samples) {
  const auto next_pixel = splat<Lanes<std::uint32_t>>(channels);
  const Columns* columns = tables.columns.data();
  const int* blocks = tables.blocks.data();
  for (int x = 0; x < samples; x += kVectorsAtOnce * kSamples) {
    for (const Row& row : rows) {
      const auto result = blend<kColumnTaps>(row, columns, blocks, next_pixel);
      if (samples - x >= kLanes<std::uint8_t>) {
        hn::StoreU(result, Tag<std::uint8_t>{}, row.destination + x);
      } else {
        hn::StoreN(result, Tag<std::uint8_t>{}, row.destination + x, samples - x);
      }
    }
    columns += kVectorsAtOnce;
    blocks += kVectorsAtOnce * kSamples / kQuad;
  }
}

void drop_fourth_channel(const std::uint8_t* from, int pixels, std::uint8_t* to) {
  const Tag<std::uint8_t> d;
  int x = 0;
  for (; x + kLanes<std::uint8_t> <= pixels; x += kLanes<std::uint8_t>) {
    Lanes<std::uint8_t> channels[4];
    hn::LoadInterleaved4(d, from + 4 * x, channels[0], channels[1], channels[2], channels[3]);
    hn::StoreInterleaved3(channels[0], channels[1], channels[2], d, to + 3 * x);
  }
  for (; x < pixels; ++x) std::copy_n(from + 4 * x, 3, to + 3 * x);
}

struct Resizer {
  Plan plan;
  Tables tables;
  AxisTable<float> down;

  /// A single tap is the first of two, of which the second has no weight.
  [[nodiscard]] Row row_at(int y, const ConstPlane& source, int first, std::byte* to) const {
    const int taps = plan.rows.taps;
    const auto* upper =
        reinterpret_cast<const std::uint8_t*>(source.row(down.windows[y].first - first));
    return {{upper, upper + (taps - 1) * source.stride},
            {down.weights[taps * y], taps == 2 ? down.weights[2 * y + 1] : 0},
            down.windows[y].scale,
            reinterpret_cast<std::uint8_t*>(to)};
  }

  void make(const ConstPlane& source, int first, const Plane& destination, int top) const {
    const int samples = destination.width * tables.pixel_lanes;
    const bool is_padded = tables.pixel_lanes != plan.channels;
    std::vector<std::byte> padded(is_padded ? std::size_t{kRowsAtOnce} * samples : 0);
    for (int y = 0; y < destination.height; y += kRowsAtOnce) {
      const int count = std::min(kRowsAtOnce, destination.height - y);
      Rows rows;
      for (int i = 0; i < kRowsAtOnce; ++i) {
        const int row = y + std::min(i, count - 1);
        rows[i] = row_at(top + row, source, first,
                         is_padded ? &padded[std::size_t{1} * i * samples] : destination.row(row));
      }
      (plan.columns.taps == 1 ? blend_rows<1> : blend_rows<2>)(tables, rows, plan.channels,
                                                               samples);
      for (int i = 0; is_padded && i < count; ++i) {
        drop_fourth_channel(rows[i].destination, destination.width,
                            reinterpret_cast<std::uint8_t*>(destination.row(y + i)));
      }
    }
  }
};

}  // namespace

resizing::RowMaker prepare_byte_resize(const Plan& plan) {
  if constexpr (!kHasExactInstructions) return {};
  const AxisTable<float> across(plan.columns, plan.destination.width, false);
  std::optional<Tables> tables = tables_for(plan, across, plan.channels);
  // A quad that holds a single pixel fits however far apart the pixels are.
  if (!tables && plan.channels == 3) tables = tables_for(plan, across, kQuad);
  if (!tables) return {};
  const auto resizer = std::make_shared<const Resizer>(
      plan, *std::move(tables), AxisTable<float>(plan.rows, plan.destination.height, false));
  return [resizer](const ConstPlane& source, int first, const Plane& destination, int top) {
    resizer->make(source, first, destination, top);
  };
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(prepare_byte_resize);

resizing::RowMaker resizing::prepare_for_bytes(const Plan& plan) {
  constexpr int kShortestRow = 16;  // A shuffle's block.
  const bool suits = plan.type == SampleType::u8 && plan.channels <= 4 && plan.keep_channels == 0 &&
                     plan.columns.taps <= 2 && plan.rows.taps <= 2 &&
                     plan.columns.edge != Edge::fade && plan.rows.edge != Edge::fade &&
                     plan.source.width * plan.channels >= kShortestRow &&
                     plan.columns.shrink() >= 1;  // Stretching would blend a column many times.
  return suits ? HWY_DYNAMIC_DISPATCH(prepare_byte_resize)(plan) : RowMaker{};
}

}  // namespace pixact
#endif
