// How the GPU's threads share an image: in windows for sums of floats, which keep to their tree,
// and in lines for everything else.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ops/reduce/plan.h"
#include "ops/reduce/tally.h"
#include "ops/reduce/tree.h"

namespace pixact::reducing {

/// A block has this many threads for each sample of a window.
PIXACT_HOST_DEVICE int slices_of(const Plan& plan) {
  return plan.groups == 1 ? kFewestTiles : plan.groups == 2 ? 2 : 1;
}

/// Longer rows and fewer channels, where that leaves the samples and their order as they are.
Plan simplify(Plan plan);

struct Place {
  int channel;
  int x;
  int y;
};

/// A window is 128 samples of each group, whatever rows they lie in. A thread takes one column of
/// a slice of its block's windows.
struct Windows {
  int blocks = 1;
  std::int64_t count = 0;
  std::int64_t per_slice = 0;
  std::int64_t packed = 0;  ///< The first so many are each 128 pixels after the last in memory.
  Place step{};             ///< From a window to the next.
};

/// Of a sample among all that are read, in raster order.
PIXACT_HOST_DEVICE Place place_of(const Plan& plan, std::int64_t sample) {
  const std::uint64_t pixel =
      static_cast<std::uint64_t>(sample) / static_cast<unsigned>(plan.depth);
  const std::uint64_t y = pixel / static_cast<unsigned>(plan.first.width);
  return {static_cast<int>(sample - pixel * plan.depth),
          static_cast<int>(pixel - y * plan.first.width), static_cast<int>(y)};
}

Windows windows_of(const Plan& plan);

inline constexpr int kWordBytes = 4;

/// The most words in a line. The lanes of several lines then still make no more than `kMaxRun`.
inline constexpr int kMaxLine = kMaxRun / kWordBytes / kMaxGroups;

/// Things dealt out in turn.
struct Deal {
  int rounds = 0;  ///< The last may be short, but is not empty.
  int in_last = 0;

  Deal() = default;
  Deal(std::int64_t things, int hands)
      : rounds(static_cast<int>(divide_up(things, std::max(hands, 1)))),
        in_last(static_cast<int>(things - (rounds - 1L) * hands)) {}

  [[nodiscard]] PIXACT_HOST_DEVICE int of(int hand) const {
    return hand < in_last ? rounds : rounds - 1;
  }
};

/// A word is a sample, or four bytes of narrow ones, each in a lane. A thread takes a line of
/// words, evenly spaced down the image or, if that is very wide, along a row. All of them have the
/// same alignment and the same channels in their lanes, and they share their x or their y.
///
/// The threads lie over the image's top left corner. Where rows do not start and end with a whole
/// aligned word, two more in each row take those ends.
struct Lines {
  int blocks = 1;
  int across = 1;  ///< Threads for a row's whole words.
  int down = 0;
  int pixels_a_step = 0;  ///< 0 if the lines run down.
  bool has_ends = false;
  Deal steps_across;
  Deal steps_down;
};

Lines lines_of(const Plan& plan, int word_samples);

}  // namespace pixact::reducing
