// Which samples a move of channels reads and keeps.
#pragma once

#include <algorithm>

#include "core/kept_alpha.h"
#include "ops/channels/plan.h"

namespace pixact::channels {

/// The channels of a source plane up to the last that is used. A view that picks a channel starts
/// inside a pixel, so at the end of a row the others may overhang its buffer, and are not read.
inline int channels_read(const Plan& plan) {
  const int last = *std::max_element(plan.routes, plan.routes + plan.route_count());
  return std::clamp(last + 1, 1, plan.source.channels);
}

inline ChannelSet kept_channels(const Plan& plan) {
  ChannelSet kept = 0;
  for (int c = 0; c < plan.route_count(); ++c) kept |= ChannelSet{plan.routes[c] == kKeep} << c;
  return kept;
}

/// Whether whole pixels may be stored, since none but alpha is kept.
inline bool stores_whole_pixels(const Plan& plan) {
  const ChannelSet kept = kept_channels(plan);
  return kept == 0 || is_alpha_alone(kept, plan.destination.channels);
}

}  // namespace pixact::channels
