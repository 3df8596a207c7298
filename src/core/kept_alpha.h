// The one kept channel that a back end may read and store again, so that it can store whole
// vectors.
#pragma once

#include <pixact/view.h>

namespace pixact {

/// Whether the fourth of four channels is kept, and no other.
constexpr bool is_alpha_alone(ChannelSet keep_channels, int channels) {
  return channels == 4 && keep_channels == 0b1000;
}

}  // namespace pixact
