// Shrinking u8 with up to two taps each way, as a linear filter without antialiasing has. Shuffles
// pick the four source samples of each destination sample, so nothing is transposed and no unused
// column is blended. The arithmetic is that of math.inc, with a weight of its own in each lane.
#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ops/resize/cpu_tables.h"
#include "ops/resize/rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/resize/cpu_bytes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/lanes/cpu.h"
#include "ops/resize/cpu_samples.h"
#include "ops/resize/cpu_slots.h"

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

/// Its picks are those of a shuffle: a byte of the quad's block, and three zeros.
struct Tables : SlotTable {
  std::vector<std::int32_t> blocks;  ///< Where each quad's block starts in a source row.
};

/// Nothing if the taps of some quad lie too far apart.
std::optional<Tables> tables_for(const Plan& plan, const AxisTable<float>& pixels,
                                 int pixel_lanes) {
  constexpr std::int32_t kZeros = -0x7F7F8000;  // 0x80 in each of the three high bytes.
  const Tag<std::int32_t> d;
  const auto last_block = hn::Set(d, plan.source.width * plan.channels - kBlockBytes);
  Tables tables{{plan, pixels, false, pixel_lanes, kVectorsAtOnce}, {}};
  tables.blocks.reserve(tables.scales.size() * kSamples / kQuad);
  for (std::size_t first = 0; first < tables.slots.size(); first += tables.taps) {
    auto block = hn::Min(hn::Load(d, tables.slots[first].picks), last_block);
    block = hn::Min(block, hn::Reverse2(d, block));
    block = hn::Min(block, hn::Reverse4(d, block));
    for (Slot& slot : std::span(&tables.slots[first], tables.taps)) {
      const auto picks = hn::Load(d, slot.picks) - block;
      if (!hn::AllTrue(d, picks < hn::Set(d, kBlockBytes))) return {};
      hn::Store(picks + hn::Set(d, kZeros), d, slot.picks);
    }
    HWY_ALIGN std::int32_t starts[kSamples];
    hn::Store(block, d, starts);
    for (int lane = 0; lane < kSamples; lane += kQuad) tables.blocks.push_back(starts[lane]);
  }
  return tables;
}

/// A destination row, and the two source rows that it blends.
struct Row {
  const std::uint8_t* taps[2];
  float weights[2];
  float scale;
  std::uint8_t* destination;
  std::int64_t ahead;  ///< From each tap to a row that will be needed next.
};

/// Takes each step for all the vectors before the next, since one vector's are a long chain.
template <int kColumnTaps>
LANE_FN Lanes<std::uint8_t> blend(const Row& row, const Slot* slots, const Scales* scales,
                                  const std::int32_t* blocks) {
  const Tag<float> d;
  const Tag<std::int32_t> ints;
  V sums[kVectorsAtOnce][kColumnTaps];
  LANE_UNROLL
  for (int tap = 0; tap < 2; ++tap) {
    const V weight = splat<V>(row.weights[tap]);
    LANE_UNROLL
    for (int i = 0; i < kVectorsAtOnce; ++i) {
      const auto bytes =
          load_blocks(Tag<std::uint8_t>{}, row.taps[tap], blocks + i * kSamples / kQuad, 1);
      LANE_UNROLL
      for (int side = 0; side < kColumnTaps; ++side) {
        const auto picks = hn::Load(ints, slots[i * kColumnTaps + side].picks);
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
      const V weight = hn::Load(d, slots[i * kColumnTaps + side].weights);
      across[i] = side == 0 ? weight * kept : fused(weight, kept, across[i]);
    }
  }
  LANE_UNROLL
  for (int i = 0; i < kVectorsAtOnce; ++i) {
    const V scale = hn::Load(d, scales[i].lanes);
    across[i] = finish_columns<std::uint8_t>(across[i], across[i], scale, 1);
  }
  return bytes_by_vector(across);
}

using Rows = std::array<Row, kRowsAtOnce>;

template <int kColumnTaps>
HWY_NOINLINE void blend_rows(const Tables& tables, const Rows rows) {
  const int samples = tables.samples;
  const Slot* slots = tables.slots.data();
  const Scales* scales = tables.scales.data();
  const std::int32_t* blocks = tables.blocks.data();
  for (int x = 0; x < samples; x += kVectorsAtOnce * kSamples) {
    for (const Row& row : rows) {
      for (const std::uint8_t* tap : row.taps) {
        __builtin_prefetch(tap + row.ahead + blocks[0], 0, 2);
        __builtin_prefetch(tap + row.ahead + blocks[kVectorsAtOnce * kSamples / kQuad / 2], 0, 2);
      }
      const auto result = blend<kColumnTaps>(row, slots, scales, blocks);
      if (samples - x >= kLanes<std::uint8_t>) {
        hn::StoreU(result, Tag<std::uint8_t>{}, row.destination + x);
      } else {
        hn::StoreN(result, Tag<std::uint8_t>{}, row.destination + x, samples - x);
      }
    }
    slots += kVectorsAtOnce * kColumnTaps;
    scales += kVectorsAtOnce;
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
    const int later = down.windows[std::min(y + kRowsAtOnce, plan.destination.height - 1)].first;
    return {{upper, upper + (taps - 1) * source.stride},
            {down.weights[taps * y], taps == 2 ? down.weights[2 * y + 1] : 0},
            down.windows[y].scale,
            reinterpret_cast<std::uint8_t*>(to),
            (later - down.windows[y].first) * source.stride};
  }

  void make(const ConstPlane& source, int first, const Plane& destination, int top) const {
    const int samples = tables.samples;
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
      (plan.columns.taps == 1 ? blend_rows<1> : blend_rows<2>)(tables, rows);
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
