#include "adapters/channels.h"

#include <pixact/channels.h>

#include <vector>

#include "adapters/operands.h"

namespace pixact::npp {
namespace {

/// With `value`, the channel after the source's last stands for it, and later ones keep theirs.
NppStatus route(Call& call, const Source& source, const Destination& destination, NppiSize size,
                const int* order, const Constants* value = nullptr) {
  const ConstView from = call.read(source, size)[0];
  const View to = call.write(destination, size)[0];
  require_pointer(order, "aDstOrder");
  SelectOptions options{value != nullptr ? (*value)[0] : 0, call.destination.kept_samples()};
  std::vector<double> channels(to.channels, -1);
  for (int c = 0; c < call.destination.used_channels; ++c) {
    require(order[c] >= 0 && (value != nullptr || order[c] < from.channels),
            NPP_CHANNEL_ORDER_ERROR, "aDstOrder", "names no channel of the source");
    if (order[c] < from.channels) channels[c] = order[c];
    if (order[c] > from.channels) options.keep_channels |= 1U << c;
  }
  select_channels(from, to, Values(channels), options, call.stream);
  return NPP_SUCCESS;
}

constexpr int kFirstChannel[kMaxPlanes] = {};

}  // namespace

NppStatus split_planes(Call call, Source source, Destination destination, NppiSize size) {
  const ConstView from = call.read(source, size)[0];
  const Planes<void> to = call.write(destination, size);
  split_channels(from, std::span(to).first(from.channels), call.stream);
  return NPP_SUCCESS;
}

NppStatus merge_planes(Call call, Source source, Destination destination, NppiSize size) {
  const Planes<const void> from = call.read(source, size);
  const View to = call.write(destination, size)[0];
  merge_channels(std::span(from).first(to.channels), to, call.stream);
  return NPP_SUCCESS;
}

NppStatus extract_channel(Call call, Source source, Destination destination, NppiSize size) {
  call.source.used_channels = 1;
  return route(call, source, destination, size, kFirstChannel);
}

NppStatus insert_channel(Call call, Source source, Destination destination, NppiSize size) {
  call.destination.used_channels = 1;
  return route(call, source, destination, size, kFirstChannel);
}

NppStatus duplicate(Call call, Source source, Destination destination, NppiSize size) {
  return route(call, source, destination, size, kFirstChannel);
}

NppStatus swap_channels(Call call, Source source, Destination destination, NppiSize size,
                        const int* order) {
  return route(call, source, destination, size, order);
}

NppStatus swap_channels_in_place(Call call, Destination image, NppiSize size, const int* order) {
  return route(call, as_source(image), image, size, order);
}

NppStatus swap_and_add_channel(Call call, Source source, Destination destination, NppiSize size,
                               const int* order, Constants value) {
  return route(call, source, destination, size, order, &value);
}

}  // namespace pixact::npp
