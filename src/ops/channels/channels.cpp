// The entry points that move channels.
#include <pixact/channels.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/call.h"
#include "core/check.h"
#include "core/rows.h"
#include "core/sample.h"
#include "ops/channels/reach.h"
#include "ops/recorder.h"

namespace pixact {
namespace {

using channels::kMaxPlanes;
using channels::Plan;

template <class Void>
using Planes = std::array<BasicView<Void>, kMaxPlanes>;

void run(Plan plan, Planes<const void> from, Planes<void> to, Stream stream) {
  check_row_samples("source", from[0]);
  check_row_samples("destination", to[0]);
  if (to[0].empty()) return;
  plan.type = to[0].type;
  plan.source.channels = from[0].channels;
  plan.destination.channels = to[0].channels;
  if (Recorder* recorder = Recorder::current()) return recorder->take(plan);
  const bool in_place = plan.is_simple() && to[0].channels > 1 && is_in_place(from[0], to[0]);
  if (in_place) from[0] = {};
  const int used = channels_read(plan);
  const ChannelSet unused = used < 32 ? ~ChannelSet{} << used : 0;
  Call call(
      {{"source", &from[0], unused},
       {"plane 1", &from[1]},
       {"plane 2", &from[2]},
       {"plane 3", &from[3]}},
      {{"destination", &to[0]}, {"plane 1", &to[1]}, {"plane 2", &to[2]}, {"plane 3", &to[3]}},
      stream);
  if (in_place) from[0] = to[0];
  // Kernels for other plans give each thread several rows.
  if (plan.is_simple()) join_rows(from[0], from[1], from[2], from[3], to[0], to[1], to[2], to[3]);
  for (int i = 0; i < kMaxPlanes; ++i) {
    plan.source.planes[i] = plane_of(from[i]);
    plan.destination.planes[i] = plane_of(to[i]);
  }
  call.run([&] { run_on_cpu(plan); }, [&](auto on) { run_on_gpu(plan, on); });
}

/// Checks the planes of an image, and gives the plan that keeps their order.
template <class Void>
Plan plan_for(std::span<const BasicView<Void>> given, const ConstView& image,
              Planes<Void>& planes) {
  require(std::cmp_equal(given.size(), image.channels) && image.channels <= kMaxPlanes,
          "there are {} plane(s) for {} channel(s); give one for each, and at most {}",
          given.size(), image.channels, kMaxPlanes);
  for (const ConstView plane : given) {
    check_view("a plane", plane);
    check_same_size("a plane", plane, image);
    require(plane.type == image.type && plane.channels == 1,
            "a plane has {} channel(s) of {}; it must have 1 of {}", plane.channels,
            name_of(plane.type), name_of(image.type));
  }
  std::ranges::copy(given, planes.begin());
  Plan plan;
  std::iota(plan.routes, plan.routes + image.channels, 0);
  return plan;
}

}  // namespace

void select_channels(ConstView source, View destination, const Values& order,
                     const SelectOptions& options, Stream stream) {
  check_view("source", source);
  check_view("destination", destination);
  check_same_size("source", source, destination);
  require(source.type == destination.type, "source has {} samples, but destination has {}",
          name_of(source.type), name_of(destination.type));
  require(order.size() <= channels::kMaxRoutes, "order has {} numbers; the limit is {}",
          order.size(), channels::kMaxRoutes);
  require(std::cmp_equal(order.size(), destination.channels),
          "order has {} number(s), but destination has {} channel(s)", order.size(),
          destination.channels);
  check_values("value", options.value, destination);
  check_channel_set("keep_channels", options.keep_channels, destination);

  Plan plan;
  for (int c = 0; c < destination.channels; ++c) {
    require(order[c] >= -1 && order[c] < source.channels && order[c] == std::floor(order[c]),
            "order holds {}; each must be -1 or a channel of source, from 0 to {}", order[c],
            source.channels - 1);
    plan.routes[c] = has_channel(options.keep_channels, c) ? channels::kKeep : order[c];
  }
  write_samples(options.value, 0, 1, source.type, reinterpret_cast<std::byte*>(&plan.value));
  run(plan, {source}, {destination}, stream);
}

void split_channels(ConstView source, std::span<const View> planes, Stream stream) {
  check_view("source", source);
  Planes<void> to;
  Plan plan = plan_for(planes, source, to);
  plan.destination.plane_count = source.channels;
  run(plan, {source}, to, stream);
}

void merge_channels(std::span<const ConstView> planes, View destination, Stream stream) {
  check_view("destination", destination);
  Planes<const void> from;
  Plan plan = plan_for(planes, destination, from);
  plan.source.plane_count = destination.channels;
  run(plan, from, {destination}, stream);
}

}  // namespace pixact
