// Sorting the passes of a watershed, and joining basins at them.
#include "ops/watershed/cpu_passes.h"

#include <bit>
#include <numeric>

namespace pixact::flooding {
namespace {

using std::uint32_t;

constexpr int kDigitBits = 9;
constexpr Level kDigitMask = (1 << kDigitBits) - 1;

/// One step of a radix sort, which keeps equal digits in order.
void sort_by_digit(std::span<const Pass> passes, int shift, Pass* sorted) {
  std::array<std::size_t, 1 << kDigitBits> starts{};
  for (const Pass& pass : passes) ++starts[pass.level >> shift & kDigitMask];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::size_t{0});
  for (const Pass& pass : passes) sorted[starts[pass.level >> shift & kDigitMask]++] = pass;
}

/// The roots on both sides of a pass. It starts to load those of a later one.
template <class Forest>
std::pair<uint32_t, uint32_t> roots_at(Forest forest, std::span<const Pass> passes, std::size_t i) {
  constexpr std::size_t kLookAhead = 16;
  const Pass& soon = passes[std::min(i + kLookAhead, passes.size() - 1)];
  forest.prefetch(soon.first());
  forest.prefetch(soon.second());
  return {forest.root_of(passes[i].first()), forest.root_of(passes[i].second())};
}

}  // namespace

std::span<Pass> Joiner::sort(std::span<Pass> passes) {
  if (spare_.size() < passes.size()) spare_.resize(passes.size());
  std::span<Pass> spare(spare_.data(), passes.size());
  Level differing = 0;
  for (const Pass& pass : passes) differing |= pass.level ^ passes[0].level;
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    differing &= ~(kDigitMask << shift);
    sort_by_digit(passes, shift, spare.data());
    std::swap(passes, spare);
  }
  return passes;
}

std::vector<Pass> Joiner::join_within(StripForest forest, std::span<Pass> passes, uint32_t offset) {
  passes = sort(passes);
  open_.make_room(passes.size());
  std::size_t joins = 0;
  for (std::size_t i = 0; i < passes.size(); ++i) {
    const auto [a, b] = roots_at(forest, passes, i);
    const Level level = passes[i].level;
    // A root with a flag is the larger, and stays a root.
    const uint32_t small = std::min(a, b);
    const uint32_t large = std::max(a, b);
    const bool is_free = small < kOnRim;
    forest.set_parent(small, is_free ? large : small);
    passes[joins].basins = small;
    joins += is_free & (a != b);
    if (!is_free & (small < kMarked) & (a != b)) {
      open_.add(level, in_image(a, offset), in_image(b, offset));
    }
  }
  // Taken backwards, each region's parent already points at its root.
  while (joins > 0) {
    const uint32_t joined = passes[--joins].second();
    forest.set_parent(joined, forest.parent_of(forest.parent_of(joined)));
  }
  const std::span<const Pass> open = open_.take();
  return {open.begin(), open.end()};
}

void Joiner::join_across(ImageForest forest, std::span<Pass> passes) {
  passes = sort(passes);
  for (std::size_t i = 0; i < passes.size(); ++i) {
    const auto [a, b] = roots_at(forest, passes, i);
    const uint32_t small = std::min(a, b);
    forest.set_parent(small, small < kMarked ? std::max(a, b) : small);
  }
}

}  // namespace pixact::flooding
