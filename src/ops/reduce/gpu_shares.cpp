#include "ops/reduce/gpu_shares.h"

#include <algorithm>
#include <climits>
#include <numeric>

namespace pixact::reducing {

Plan simplify(Plan plan) {
  constexpr std::int64_t kWidest = INT_MAX / 2;
  if (plan.statistic == Statistic::places) return plan;
  if (plan.groups == 1 && plan.depth == plan.channels && plan.mask.data == nullptr &&
      plan.row_items() <= kWidest) {
    plan.first.width *= plan.channels;
    plan.channels = plan.depth = 1;
  }
  if (plan.is_packed() && std::int64_t{plan.first.width} * plan.first.height <= kWidest) {
    plan.first = {plan.first.data, 0, plan.first.width * plan.first.height, 1};
    plan.second.stride = plan.mask.stride = 0;
  }
  return plan;
}

Windows windows_of(const Plan& plan) {
  const std::int64_t items = plan.row_items() * plan.first.height;
  if (items == 0) return {};
  const std::int64_t count = divide_up(items, kWindow);
  const std::int64_t per_block = tiles_per_block(divide_up(items, kTile)) * kTileWindows;
  return {.blocks = static_cast<int>(divide_up(count, per_block)),
          .count = count,
          .per_slice = per_block / slices_of(plan),
          .packed = plan.is_packed() && plan.depth == plan.groups ? items / kWindow : 0,
          .step = place_of(plan, kWindow * plan.groups)};
}

Lines lines_of(const Plan& plan, int word_samples) {
  constexpr int kFewestWords = 4;   // In a line, for more blocks to be worth folding.
  constexpr int kLineOfCache = 32;  // In words.
  const std::int64_t samples = std::int64_t{plan.first.width} * plan.depth;
  const int height = plan.first.height;
  if (samples == 0 || height == 0) return {};
  const std::int64_t words = samples / word_samples;
  const int block_threads = kWindow * plan.groups * slices_of(plan);
  const std::int64_t threads =
      std::clamp<std::int64_t>(divide_up(samples, word_samples) * height / kFewestWords,
                               block_threads, kMaxBlocks * block_threads);

  Lines lines;
  const auto address = reinterpret_cast<std::intptr_t>(plan.first.data);
  lines.has_ends = word_samples > 1 &&
                   ((address | plan.first.stride) % kWordBytes != 0 || samples % word_samples != 0);
  const int ends = lines.has_ends ? 2 : 0;
  // Steps of four pixels or of four rows keep every image's alignment, the mask's too.
  const int least_across = std::lcm(kWordBytes * plan.depth, kLineOfCache);
  const bool rows_are_alike =
      (plan.first.stride | plan.second.stride | plan.mask.stride) % kWordBytes == 0;
  const int period = rows_are_alike ? 1 : kWordBytes;
  const std::int64_t rows_at_once = threads / (words + ends) / period * period;
  if (rows_at_once >= 2 * kWordBytes || words <= least_across) {
    lines.across = static_cast<int>(words);
    const std::int64_t fewest = round_up(divide_up(height, kMaxLine), kWordBytes);
    lines.down = static_cast<int>(std::min<std::int64_t>(std::max(rows_at_once, fewest), height));
  } else {
    const std::int64_t share = (threads / height - ends) / least_across * least_across;
    const std::int64_t fewest = round_up(divide_up(words, kMaxLine), least_across);
    lines.across = static_cast<int>(std::max(share, fewest));
    lines.down = height;
    lines.pixels_a_step = lines.across / plan.depth * word_samples;
  }
  lines.steps_across = {words, lines.across};
  lines.steps_down = {height, lines.down};
  lines.blocks =
      static_cast<int>(divide_up(std::int64_t{lines.across + ends} * lines.down, block_threads));
  return lines;
}

}  // namespace pixact::reducing
