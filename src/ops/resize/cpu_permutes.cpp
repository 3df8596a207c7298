// Filters of up to eight taps. Both passes have their lanes along the row, and the second looks up
// the taps of each vector of results (cpu_lookups.h).
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "ops/resize/cpu_tables.h"
#include "ops/resize/rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/resize/cpu_permutes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/lanes/cpu.h"
#include "ops/resize/cpu_lookups.h"
#include "ops/resize/cpu_samples.h"

#define RESIZE_UNROLL(count)

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

#include "ops/resize/math.inc"

using namespace lookups;
using resizing::AxisTable;
using resizing::Plan;

constexpr int kMaxTaps = 8;
constexpr int kAtOnce = 4;  // Vectors in the first pass, and rows in the second.
constexpr int kGroup = kAtOnce * kSamples;
constexpr int kChunkSamples = 1024;  // Of a source row. Four such rows stay in the nearest cache.
constexpr int kKeptPitch = kChunkSamples + kGroup + 3 * kSamples;

using Kept = float[kAtOnce][kKeptPitch];

template <class T>
constexpr bool kServes =
    kHasExactInstructions && (resizing::kIsCommon<T> || std::is_same_v<T, std::int16_t>);

[[maybe_unused]] bool goes_by_pixels(const Plan& plan) {
  return plan.channels >= (plan.type == SampleType::u8 ? 4 : 3) &&
         (!kPermutesFreely || plan.columns.shrink() > 1.6);
}

/// The source rows of one destination row, by slot.
struct Rows {
  const std::byte* starts[kMaxTaps];
  float weights[kMaxTaps];
  float scale;
  /// The last source row of a later row, to be fetched. The second pass fetches the one above it,
  /// so that memory never rests.
  const std::byte* later;
};

template <class T>
struct RowSlots {
  const Rows& rows;
  int x;

  LANE_FN void load(int tap, V (&samples)[kAtOnce]) const {
    const std::byte* from = rows.starts[tap + kFirstSummed<T>] + x * sizeof(T);
    LANE_UNROLL
    for (int i = 0; i < kAtOnce; ++i) samples[i] = load_samples<T>(from + i * kSamples * sizeof(T));
  }
  [[nodiscard]] LANE_FN float weight(int tap, int /*vector*/) const {
    return rows.weights[tap + kFirstSummed<T>];
  }
};

/// Vectors of the destination, and the source samples that they need: at least a group.
struct Chunk {
  int first_vector;
  int end_vector;
  int low;
  int high;
};

template <class T, int kTaps>
HWY_NOINLINE void blend_rows(const Rows& shared_rows, int taps, const Chunk chunk, float* kept) {
  const Rows rows = shared_rows;  // A copy, which the stores cannot alias.
  for (int next = chunk.low; next < chunk.high; next += kGroup) {
    const int x = std::min(next, chunk.high - kGroup);
    LANE_UNROLL
    for (int byte = 0; byte < int{kGroup * sizeof(T)}; byte += kCacheLineBytes) {
      __builtin_prefetch(rows.later + x * sizeof(T) + byte, 0, 2);
    }
    V anchors[kAtOnce];
    V sums[kAtOnce];
    sum_slots<T, kTaps>(RowSlots<T>{rows, x}, taps, anchors, sums);
    LANE_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      const V value = finish_rows<T>(sums[i], anchors[i], rows.scale, 1);
      hn::StoreU(kAnchored<T> ? value : value - splat<V>(kByteRounder), Tag<float>{},
                 kept + (x - chunk.low) + i * kSamples);
    }
  }
}

struct Columns : SlotTable {
  Lookup lookup;
  /// Of each part of each slot, in its chunk. Its picks count from there.
  std::vector<int> starts;
  std::vector<Chunk> chunks;

  Columns(SlotTable table, Lookup how)
      : SlotTable(std::move(table)), lookup(how), starts(slots.size() * how.parts) {
    for (int vector = 0; vector < std::ssize(scales); ++vector) place(vector);
    for (Chunk& chunk : chunks) {
      chunk.low = std::max(std::min(chunk.low, chunk.high - kGroup), 0);
      chunk.high = std::max(chunk.high, kGroup);
      const int each = taps * how.parts;
      for (int i = chunk.first_vector * each; i < chunk.end_vector * each; ++i) {
        starts[i] -= chunk.low;
      }
    }
  }

 private:
  /// Makes a vector's picks count from their starts, and adds it to a chunk.
  void place(int vector) {
    const Tag<std::int32_t> d;
    auto lowest = hn::Set(d, INT32_MAX);
    auto highest = hn::Zero(d);
    for (int slot = vector * taps; slot < (vector + 1) * taps; ++slot) {
      const auto picks = hn::Load(d, slots[slot].picks);
      const auto least = least_of_parts(picks, lookup.parts);
      hn::Store(picks - least, d, slots[slot].picks);
      HWY_ALIGN std::int32_t each[kSamples];
      hn::Store(least, d, each);
      for (int part = 0; part < lookup.parts; ++part) {
        starts[slot * lookup.parts + part] = each[part * (kSamples / lookup.parts)];
      }
      lowest = hn::Min(lowest, picks);
      highest = hn::Max(highest, picks);
    }
    const Chunk own{vector, vector + 1, hn::ReduceMin(d, lowest), hn::ReduceMax(d, highest) + 1};
    if (chunks.empty() || own.high - chunks.back().low > kChunkSamples - kMaxBackStep) {
      chunks.push_back(own);
    }
    Chunk& chunk = chunks.back();
    chunk = {chunk.first_vector, vector + 1, std::min(chunk.low, own.low),
             std::max(chunk.high, own.high)};
  }

  /// An enlargement may go back to an earlier channel of a pixel.
  static constexpr int kMaxBackStep = 4;
};

template <class T, Lookup kHow>
struct ColumnSlots {
  const Slot* slots;
  const int* starts;
  const float* kept;

  LANE_FN void load(int tap, V (&samples)[kAtOnce]) const {
    const int slot = tap + kFirstSummed<T>;
    const auto picks = hn::SetTableIndices(Tag<float>{}, slots[slot].picks);
    LANE_UNROLL
    for (int row = 0; row < kAtOnce; ++row) {
      samples[row] = look_up<kHow>(kept + row * kKeptPitch, starts + slot * kHow.parts, picks);
    }
  }
  [[nodiscard]] LANE_FN V weight(int tap, int /*row*/) const {
    return hn::Load(Tag<float>{}, slots[tap + kFirstSummed<T>].weights);
  }
};

using Destinations = std::array<std::byte*, kAtOnce>;
using Sources = std::array<const std::byte*, kAtOnce>;

/// The bytes of a destination row that a vector makes.
template <class T, bool kIsPadded>
constexpr int kVectorBytes = (kIsPadded ? kSamples / kBlockLanes * 3 : kSamples) * sizeof(T);

/// Stores a vector of each row, from byte `at` on. The values of an integer type are far inside the
/// range of an int. A padded pixel is stored whole, and the next replaces its fourth sample.
template <class T, bool kIsPadded>
LANE_FN void store_rows(const V (&values)[kAtOnce], const Destinations& rows, std::int64_t at) {
  constexpr int kPiece = kIsPadded ? kBlockLanes : kSamples;
  constexpr bool kPairsRows = kIsPadded && sizeof(T) == 2;  // Their pieces alternate.
  HWY_ALIGN T samples[kAtOnce * kSamples];
  if constexpr (kIsFloat<T>) {
    LANE_UNROLL
    for (int row = 0; row < kAtOnce; ++row)
      hn::Store(values[row], Tag<T>{}, samples + row * kSamples);
  } else if constexpr (kPairsRows) {
    LANE_UNROLL
    for (int row = 0; row < kAtOnce; row += 2) {
      hn::Store(hn::ReorderDemote2To(Tag<T>{}, nearest_integers(values[row]),
                                     nearest_integers(values[row + 1])),
                Tag<T>{}, samples + row * kSamples);
    }
  } else {
    store_rounded(values, samples);
  }
  LANE_UNROLL
  for (int i = 0; i < kAtOnce * kSamples; i += kPiece) {
    const int row = kPairsRows ? i / (2 * kSamples) * 2 + i / kPiece % 2 : i / kSamples;
    const int piece = kPairsRows ? i % (2 * kSamples) / (2 * kPiece) : i % kSamples / kPiece;
    std::memcpy(rows[row] + at + piece * 3 * sizeof(T), samples + i, kPiece * sizeof(T));
  }
}

/// Makes the chunk's vectors, at the start of each destination. `ahead` leads from there to a row
/// that will be written next, and `later` will be read.
template <class T, int kTaps, Lookup kHow, bool kIsPadded>
HWY_NOINLINE void blend_columns(const Columns& columns, const Chunk chunk, const Kept& kept,
                                const Destinations destinations, std::int64_t ahead,
                                const Sources later) {
  const int taps = kTaps == kFewTaps ? columns.taps : kTaps;
  const Scales* scales = &columns.scales[chunk.first_vector];
  ColumnSlots<T, kHow> slots{&columns.slots[chunk.first_vector * taps],
                             &columns.starts[chunk.first_vector * taps * kHow.parts], kept[0]};
  constexpr std::int64_t kBytes = kVectorBytes<T, kIsPadded>;
  // Rows take turns to be fetched, as often as they reach a new cache line.
  constexpr int kFetched = std::bit_ceil(divide_up<unsigned>(kAtOnce * kBytes, kCacheLineBytes));
  Sources results;
  for (int row = 0; row < kAtOnce; ++row) results[row] = destinations[row] + ahead;
  const std::int64_t end = (chunk.end_vector - chunk.first_vector) * kBytes;
  for (std::int64_t at = 0, turn = 0; at < end; at += kBytes, turn += kFetched) {
    LANE_UNROLL
    for (int i = 0; i < kFetched; ++i) {
      __builtin_prefetch(later[turn % kAtOnce + i] + *slots.starts * sizeof(T), 0, 2);
      __builtin_prefetch(results[turn % kAtOnce + i] + at, 1);
    }
    V anchors[kAtOnce];
    V values[kAtOnce];
    sum_slots<T, kTaps>(slots, taps, anchors, values);
    slots.slots += taps;
    slots.starts += taps * kHow.parts;
    const V scale = hn::Load(Tag<float>{}, scales++->lanes);
    LANE_UNROLL
    for (int row = 0; row < kAtOnce; ++row) {
      values[row] = finish_columns<T>(values[row], anchors[row], scale, 1);
    }
    store_rows<T, kIsPadded>(values, destinations, at);
  }
}

struct Resizer {
  Columns columns;
  AxisTable<float> down;
  int row_taps;
  std::int64_t sample_size;
  std::int64_t row_bytes;
  int vector_bytes = 0;
  void (*first_pass)(const Rows&, int taps, Chunk, float* kept) = nullptr;
  void (*second_pass)(const Columns&, Chunk, const Kept&, Destinations, std::int64_t ahead,
                      Sources later) = nullptr;

  Resizer(const Plan& plan, Columns across, bool is_anchored)
      : columns(std::move(across)),
        down(plan.rows, plan.destination.height, is_anchored),
        row_taps(plan.rows.taps),
        sample_size(sample_bytes(plan.type)),
        row_bytes(sample_size * plan.destination.width * plan.channels) {}

  template <class T>
  void choose_passes(int channels) {
    first_pass = row_taps == 2 ? blend_rows<T, 2> : blend_rows<T, kFewTaps>;
    if constexpr (kAnchored<T>) {
      if (columns.pixel_lanes != channels) return choose_second_pass<T, kByPixels, true>();
    }
    if (columns.lookup == kByPixels) choose_second_pass<T, kByPixels>();
    if (columns.lookup == kLookups[0]) choose_second_pass<T, kLookups[0]>();
    if (columns.lookup == kLookups[1]) choose_second_pass<T, kLookups[1]>();
    if (columns.lookup == kLookups[2]) choose_second_pass<T, kLookups[2]>();
  }

  template <class T, Lookup kHow, bool kIsPadded = false>
  void choose_second_pass() {
    second_pass = columns.taps == 2 ? blend_columns<T, 2, kHow, kIsPadded>
                                    : blend_columns<T, kFewTaps, kHow, kIsPadded>;
    vector_bytes = kVectorBytes<T, kIsPadded>;
  }

  [[nodiscard]] Rows rows_of(int y, const ConstPlane& source, int first) const {
    const auto& window = down.windows[y];
    const int later =
        down.windows[std::min<std::size_t>(y + kAtOnce, down.windows.size() - 1)].first;
    Rows rows{{}, {}, window.scale, source.row(later + row_taps - 1 - first)};
    for (int slot = 0; slot < row_taps; ++slot) {
      const int tap = tap_in<float>(slot, window.anchor);
      rows.starts[slot] = source.row(window.first + tap - first);
      rows.weights[slot] = down.weights[std::size_t{1} * y * row_taps + tap];
    }
    return rows;
  }

  /// The last vector of a row may store past its end, so it goes through a copy.
  void make_columns(Chunk chunk, const Kept& kept, Destinations rows, std::int64_t ahead,
                    const Sources& later) const {
    const int last = static_cast<int>(columns.scales.size()) - 1;
    const bool ends_row = chunk.end_vector > last;
    chunk.end_vector = std::min(chunk.end_vector, last);
    Destinations starts = rows;
    for (std::byte*& start : starts) start += std::int64_t{chunk.first_vector} * vector_bytes;
    second_pass(columns, chunk, kept, starts, ahead, later);
    if (!ends_row) return;
    std::byte spare[kAtOnce][sizeof(V)];
    second_pass(columns, {last, last + 1, chunk.low, chunk.high}, kept,
                {spare[0], spare[1], spare[2], spare[3]}, 0, later);
    const std::int64_t done = std::int64_t{last} * vector_bytes;
    for (int i = 0; i < kAtOnce; ++i) std::memcpy(rows[i] + done, spare[i], row_bytes - done);
  }

  /// Rows past the end repeat the last.
  void make(const ConstPlane& source, int first, const Plane& destination, int top) const {
    HWY_ALIGN Kept kept = {};
    for (int y = 0; y < destination.height; y += kAtOnce) {
      std::array<Rows, kAtOnce> rows;
      Destinations destinations;
      Sources later;
      for (int i = 0; i < kAtOnce; ++i) {
        const int row = std::min(y + i, destination.height - 1);
        rows[i] = rows_of(top + row, source, first);
        destinations[i] = destination.row(row);
      }
      // Rows past the end are another thread's.
      const std::int64_t ahead =
          y + kAtOnce < destination.height ? kAtOnce * destination.stride : 0;
      for (const Chunk& chunk : columns.chunks) {
        for (int i = 0; i < kAtOnce; ++i) first_pass(rows[i], row_taps, chunk, kept[i]);
        for (int i = 0; i < kAtOnce; ++i)
          later[i] = rows[i].later - source.stride + chunk.low * sample_size;
        make_columns(chunk, kept, destinations, ahead, later);
      }
    }
  }
};

/// Past this, another engine is quicker. Those for u8 load less and pack more.
double most_shrink(const Plan& plan) {
  const int taps = std::max(plan.columns.taps, plan.rows.taps);
  if (plan.type != SampleType::u8 || (plan.channels == 4 && taps > 2)) return 8;
  if (kPermutesFreely) return taps <= 3 ? 2 : 1;
  return plan.channels == 4 ? 1.4 : 1;
}

[[maybe_unused]] bool may_suit(const Plan& plan) {
  constexpr std::int64_t kLongestRow = 1 << 20;  // Samples. The tables grow with it.
  const std::int64_t channels = plan.channels;
  return channels <= 4 && plan.keep_channels == 0 &&
         std::max(plan.columns.taps, plan.rows.taps) <= kMaxTaps &&
         plan.columns.edge != resizing::Edge::fade && plan.columns.shrink() <= most_shrink(plan) &&
         plan.source.width * channels >= kGroup &&
         std::max(plan.source.width, plan.destination.width) * channels <= kLongestRow;
}

}  // namespace

resizing::RowMaker prepare_permuted_resize(const Plan& plan) {
  return visit_type(plan.type, [&]<class T>() -> resizing::RowMaker {
    if constexpr (kServes<T>) {
      if (!may_suit(plan)) return {};
      const bool by_pixels = goes_by_pixels(plan);
      SlotTable table(plan, {plan.columns, plan.destination.width, kAnchored<T>}, kAnchored<T>,
                      by_pixels ? kBlockLanes : plan.channels, 1);
      const std::optional<Lookup> lookup = by_pixels ? kByPixels : lookup_for(table);
      if (!lookup) return {};
      const auto resizer =
          std::make_shared<Resizer>(plan, Columns(std::move(table), *lookup), kAnchored<T>);
      resizer->template choose_passes<T>(plan.channels);
      return [resizer](const ConstPlane& source, int first, const Plane& destination, int top) {
        resizer->make(source, first, destination, top);
      };
    }
    return {};
  });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(prepare_permuted_resize);

resizing::RowMaker resizing::prepare_for_permutes(const Plan& plan) {
  return HWY_DYNAMIC_DISPATCH(prepare_permuted_resize)(plan);
}

}  // namespace pixact
#endif
