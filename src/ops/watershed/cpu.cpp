// The watershed on the CPU. Threads take strips: they find the basins and their passes, and join
// all that no other strip can reach. One thread then joins the few regions that remain.
#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <numeric>
#include <vector>

#include "core/threads.h"
#include "ops/label/bits.h"
#include "ops/watershed/cpu_passes.h"
#include "ops/watershed/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/watershed/cpu.cpp"
#include <hwy/foreach_target.h>

#include "core/lanes/cpu.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using namespace flooding;
using std::int64_t;
using std::uint16_t;
using std::uint32_t;
using std::uint8_t;

constexpr double kNanosecondsToFlood = 12;  // A pixel.
constexpr double kNanosecondsPerStep = 2;   // Of the others.
constexpr int kStripRows = 64;
constexpr int kSlack = 16;  // After a row, for the rest of its last vector.

template <class T>
void load_levels(const Plan& plan, int y, Level* HWY_RESTRICT levels) {
  const int width = plan.heights.width;
  if (y < 0 || y >= plan.heights.height) return std::fill(levels, levels + width, kNeverFlooded);
  const T* HWY_RESTRICT heights = reinterpret_cast<const T*>(plan.heights.row(y));
  if (plan.only_descends()) {
    for (int x = 0; x < width; ++x) levels[x] = level_of(heights[x], 1);
    return;
  }
  const auto* HWY_RESTRICT distances =
      reinterpret_cast<const std::uint16_t*>(plan.distances.row(y));
  for (int x = 0; x < width; ++x) levels[x] = level_of(heights[x], distances[x]);
  if (plan.mask.data == nullptr) return;
  const auto* HWY_RESTRICT mask = reinterpret_cast<const uint8_t*>(plan.mask.row(y));
  for (int x = 0; x < width; ++x) levels[x] = mask[x] == 0 ? kNeverFlooded : levels[x];
}

/// The levels of three rows, between columns that are never flooded.
class LevelRows {
 public:
  LevelRows(const Plan& plan, int top)
      : plan_(plan),
        load_(visit_heights(plan.type, []<class T>() { return &load_levels<T>; })),
        levels_(3 * (plan.heights.width + kSlack), kNeverFlooded) {
    for (int i = 0; i < 3; ++i) rows_[i] = &levels_[i * (plan.heights.width + kSlack) + 1];
    move_to(top - 2);
    move_to(top - 1);
  }

  /// For each row in turn.
  void move_to(int y) {
    rows_ = {rows_[1], rows_[2], rows_[0]};
    load_(plan_, y + 1, rows_[2]);
  }

  [[nodiscard]] const Level* at(int place) const {
    return rows_[step_to(place).y + 1] + step_to(place).x;
  }

 private:
  const Plan& plan_;
  decltype(&load_levels<float>) load_;
  std::vector<Level> levels_;
  std::array<Level*, 3> rows_{};
};

/// Some rows, whose nodes count from the row above them. Each pixel of that row, and of the one
/// below them, is a root.
struct Strip {
  int top;
  int bottom;
  int width;
  StripForest forest;
  uint8_t* earlier;  ///< For each node, a bit for each neighbour that is flooded before it.

  [[nodiscard]] uint32_t first_node(int y) const { return (y - top + 1) * width; }
  [[nodiscard]] uint32_t offset() const { return static_cast<uint32_t>(top - 1) * width; }
};

/// Gives each pixel its first parent, and notes its earlier neighbours unless it only descends.
template <bool kDiagonals>
void descend(const Plan& plan, const Strip strip) {
  const Tag<Level> d;
  const Tag<double> reals;  // They are in the same order, and every target can compare them.
  const int width = plan.heights.width;
  LevelRows rows(plan, strip.top);
  std::vector<Level> findings(width + kSlack);
  constexpr int kFirstBit = 8;
  for (int y = strip.top; y < strip.bottom; ++y) {
    rows.move_to(y);
    const Level* around[kPlaces];
    for (int place = 0; place < kPlaces; ++place) around[place] = rows.at(place);
    Level* HWY_RESTRICT found = findings.data();
    const auto own_rank = hn::Set(d, rank_of(kOwnPlace, plan.only_descends()));
    for (int x = 0; x < width; x += kLanes<Level>) {
      const auto own = hn::BitCast(reals, hn::LoadU(d, around[kOwnPlace] + x) | own_rank);
      auto least = own;
      auto bits = hn::Zero(d);
      LANE_UNROLL
      for (int place = 0; place < kPlaces; ++place) {
        if (!is_neighbour(place, kDiagonals)) continue;
        const auto level =
            hn::BitCast(reals, hn::LoadU(d, around[place] + x) | hn::Set(d, rank_of(place, false)));
        least = hn::Min(least, level);
        bits |= hn::IfThenElseZero(hn::RebindMask(d, level < own),
                                   hn::Set(d, 1 << (kFirstBit + bit_of(place))));
      }
      hn::StoreU(bits | (hn::BitCast(d, least) & hn::Set(d, (1 << kRankBits) - 1)), d, found + x);
    }
    const uint32_t first = strip.first_node(y);
    const Level* HWY_RESTRICT own = around[kOwnPlace];
    uint32_t* HWY_RESTRICT parents = strip.forest.parents + first;
    for (int x = 0; x < width; ++x) parents[x] = first_parent(first + x, own[x], found[x], width);
    if (plan.only_descends()) continue;
    uint8_t* HWY_RESTRICT bits = strip.earlier + first;
    for (int x = 0; x < width; ++x) bits[x] = own[x] == kNeverFlooded ? 0 : found[x] >> kFirstBit;
  }
}

/// For each byte, the numbers of its set bits.
constexpr auto kSetBits = [] {
  std::array<std::array<uint16_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    int count = 0;
    for (unsigned rest = byte; rest != 0; rest &= rest - 1) {
      table[byte][count++] = std::countr_zero(rest);
    }
  }
  return table;
}();

template <bool kDiagonals>
void find_passes(const Plan& plan, const Strip strip, PassList& passes) {
  constexpr int kNeighbours = kPlaces - 1;
  constexpr int kChunk = 64;
  const Tag<uint32_t> d;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  const int width = plan.heights.width;
  int offsets[kNeighbours];
  for (int place = 0; place < kPlaces; ++place) {
    if (place != kOwnPlace) offsets[bit_of(place)] = step_to(place).y * width + step_to(place).x;
  }
  LevelRows rows(plan, strip.top);
  for (int y = strip.top; y < strip.bottom; ++y) {
    rows.move_to(y);
    for (int start = 0; start < width; start += kChunk) {
      const uint32_t first = strip.first_node(y) + start;
      const uint32_t* const own_roots = strip.forest.parents + first;
      // A byte for each pixel: its earlier neighbours in basins that its own could join.
      uint8_t foreign[kChunk]{};
      const int count = std::min(kChunk, width - start);
      for (int x = 0; x < count; x += kLanes<uint32_t>) {
        const auto own = hn::LoadU(d, own_roots + x);
        const auto unjoinable = own & hn::Set(d, kMarked);
        auto bits = hn::Zero(d);
        LANE_UNROLL
        for (int place = 0; place < kPlaces; ++place) {
          if (!is_neighbour(place, kDiagonals)) continue;
          const int bit = bit_of(place);
          const auto other = hn::LoadU(d, own_roots + x + offsets[bit]);
          bits |= hn::IfThenElseZero(hn::AndNot(other == own, (other & unjoinable) == hn::Zero(d)),
                                     hn::Set(d, 1 << bit));
        }
        const auto wanted = hn::LoadU(bytes, strip.earlier + first + x);
        hn::StoreU(hn::TruncateTo(bytes, bits) & wanted, bytes, foreign + x);
      }
      const Level* const levels = rows.at(kOwnPlace) + start;
      // Listing them first leaves one loop whose end is hard to predict, instead of many.
      uint16_t listed[kChunk * kNeighbours];
      int listed_count = 0;
      for (int x = 0; x < count; ++x) {
        const hn::FixedTag<uint16_t, kNeighbours> shorts;
        const auto set_bits = hn::LoadU(shorts, kSetBits[foreign[x]].data());
        hn::StoreU(set_bits + hn::Set(shorts, x * kNeighbours), shorts, listed + listed_count);
        listed_count += std::popcount(foreign[x]);
      }
      passes.make_room(listed_count);
      for (int i = 0; i < listed_count; ++i) {
        const int x = listed[i] / kNeighbours;
        passes.add(levels[x], own_roots[x], own_roots[x + offsets[listed[i] % kNeighbours]]);
      }
    }
  }
}

/// Floods strips one after another, in the same memory.
class StripFlooder {
 public:
  StripFlooder(const Plan& plan, ImageForest image)
      : plan_(plan),
        image_(image),
        parents_((std::min(kStripRows, plan.heights.height) + 2) * plan.heights.width + 2 * kSlack),
        earlier_(parents_.size()) {}

  /// Gives each pixel its parent in the image's forest. Returns the passes that remain open.
  std::vector<Pass> flood(int top) {
    const int width = plan_.heights.width;
    const int bottom = std::min(top + kStripRows, plan_.heights.height);
    const Strip strip{top, bottom, width, {parents_.data() + kSlack}, earlier_.data()};
    uint32_t* const parents = strip.forest.parents;
    for (const uint32_t first : {strip.first_node(top - 1), strip.first_node(bottom)}) {
      std::iota(parents + first, parents + first + width, first);
    }
    (plan_.diagonals ? descend<true> : descend<false>)(plan_, strip);
    const uint32_t begin = strip.first_node(top);
    const uint32_t end = strip.first_node(bottom);
    for (uint32_t node = begin; node < end; ++node) strip.forest.root_of(node);
    std::vector<Pass> open;
    if (!plan_.only_descends()) {
      (plan_.diagonals ? find_passes<true> : find_passes<false>)(plan_, strip, passes_);
      if (top > 0) flag_rim(strip, top - 1);
      if (bottom < plan_.heights.height) flag_rim(strip, bottom - 1);
      open = joiner_.join_within(strip.forest, passes_.take(), strip.offset());
    }
    const uint32_t offset = strip.offset();
    for (uint32_t node = begin; node < end; ++node) {
      image_.parents[node + offset] = in_image(strip.forest.parent_of(parents[node]), offset);
    }
    return open;
  }

 private:
  /// Flags the basins of a row and the next.
  static void flag_rim(const Strip& strip, int y) {
    for (uint32_t node = strip.first_node(y); node < strip.first_node(y + 2); ++node) {
      const uint32_t root = strip.forest.parent_of(node);
      strip.forest.set_parent(root, root | kOnRim);
    }
  }

  const Plan& plan_;
  ImageForest image_;
  std::vector<uint32_t> parents_;
  std::vector<uint8_t> earlier_;
  PassList passes_;
  Joiner joiner_;
};

/// Writes `label_of(root)` for each pixel.
template <class Label, class LabelOf>
void paint_rows(const Plane plane, int top, int bottom, ImageForest forest, LabelOf label_of) {
  uint32_t known_root = forest.root_of(0);
  Label label = label_of(known_root);
  for (int y = top; y < bottom; ++y) {
    auto* const labels = reinterpret_cast<Label*>(plane.row(y));
    const uint32_t first = uint32_t{1} * y * plane.width;
    for (int x = 0; x < plane.width; ++x) {
      // Once a path is short, this changes only where the label does.
      if (forest.parent_of(forest.parent_of(first + x)) != known_root) {
        known_root = forest.root_of(first + x);
        label = label_of(known_root);
      }
      labels[x] = label;
    }
  }
}

template <class T>
void join_floors(const Plan plan, int top, int bottom, ImageForest forest) {
  for (int y = top; y < bottom; ++y) {
    for (int x = 0; x < plan.heights.width; ++x) {
      join_floor<T>(plan, {x, y}, [&](uint32_t a, uint32_t b) { forest.unite(a, b); });
    }
  }
}

/// The outlining is a copy, so that no byte written can change it.
template <class T>
void outline_rows(const Outlining outlining, int top, int bottom) {
  for (int y = top; y < bottom; ++y) {
    outlining.draw<T>(0, y);
    for (int x = 1; x < outlining.picture.width; ++x) outlining.draw<T>(x, y);
  }
}

/// Calls `body(top, bottom)` for each strip.
void for_each_strip(const ConstPlane& image, const RangeBody& body) {
  parallel_for(divide_up(image.height, kStripRows), kNanosecondsPerStep * kStripRows * image.width,
               [&](int64_t begin, int64_t end) {
                 for (int64_t top = begin * kStripRows; top < end * kStripRows; top += kStripRows) {
                   body(top, std::min<int64_t>(top + kStripRows, image.height));
                 }
               });
}

}  // namespace

void flood_on_cpu(const Plan& plan) {
  const ConstPlane& image = plan.heights;
  const auto parents =
      std::make_unique_for_overwrite<uint32_t[]>(std::size_t{1} * image.width * image.height);
  const ImageForest forest{parents.get()};
  std::vector<std::vector<Pass>> strips(divide_up(image.height, kStripRows));
  parallel_for(std::ssize(strips), kNanosecondsToFlood * kStripRows * image.width,
               [&](int64_t begin, int64_t end) {
                 StripFlooder flooder(plan, forest);
                 for (int64_t i = begin; i < end; ++i) strips[i] = flooder.flood(i * kStripRows);
               });
  std::vector<Pass> open;
  for (const std::vector<Pass>& strip : strips) open.insert(open.end(), strip.begin(), strip.end());
  Joiner().join_across(forest, open);
  labelling::visit_size(plan.marker_bytes, [&]<class Label>() {
    const auto label_of = [&](uint32_t root) { return label_of_root<Label>(plan, root); };
    for_each_strip(image, [&](int top, int bottom) {
      paint_rows<Label>(plan.labels, top, bottom, forest, label_of);
    });
  });
  if (plan.segments.data == nullptr) return;
  const auto join = plan.marker_bytes == 1 ? join_floors<uint8_t> : join_floors<uint16_t>;
  for_each_strip(image, [&](int top, int bottom) { join(plan, top, bottom, forest); });
  const auto label_of = [&](uint32_t root) { return segment_label(plan, root); };
  for_each_strip(image, [&](int top, int bottom) {
    paint_rows<uint32_t>(plan.segments, top, bottom, forest, label_of);
  });
}

void draw_outlines_on_cpu(const Outlining& outlining) {
  const auto draw = outlining.sample_bytes == 1 ? outline_rows<uint8_t> : outline_rows<uint16_t>;
  for_each_strip(outlining.floors, [&](int top, int bottom) { draw(outlining, top, bottom); });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(flood_on_cpu);
HWY_EXPORT(draw_outlines_on_cpu);

void flooding::run_on_cpu(const Plan& plan) { HWY_DYNAMIC_DISPATCH(flood_on_cpu)(plan); }

void flooding::outline_on_cpu(const Outlining& outlining) {
  HWY_DYNAMIC_DISPATCH(draw_outlines_on_cpu)(outlining);
}

}  // namespace pixact
#endif
