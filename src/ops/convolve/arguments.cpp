#include "ops/convolve/arguments.h"

#include <cmath>

#include "core/check.h"

namespace pixact::convolving {
namespace {

template <class Real>
bool is_within(SampleType type) {
  bool is_listed = false;
  visit_type_within<Real>(type, [&](auto /*sample*/) { is_listed = true; });
  return is_listed;
}

}  // namespace

void check_f64_image(std::string_view name, const ConstView& view) {
  check_view(name, view);
  if (is_within<double>(view.type)) return;
  fail(ErrorCode::unsupported, "{} has {} samples, not u8, i8, u16, i16, i32, f16, f32 or f64",
       name, name_of(view.type));
}

void check_f32_image(std::string_view name, const ConstView& view) {
  check_view(name, view);
  if (!is_within<float>(view.type)) {
    fail(ErrorCode::unsupported, "{} has {} samples, not u8, i8, u16, i16, f16 or f32", name,
         name_of(view.type));
  }
  if (view.channels > kMostJointChannels) {
    fail(ErrorCode::unsupported, "{} has {} channels; it may have at most {}", name, view.channels,
         kMostJointChannels);
  }
}

Target target_of(const View& view, const FilterOptions& options) {
  if (view.empty()) return {};
  return {plane_of(view), view.type, view.channels, options.keep_channels,
          filtering::rounding_for(view.type, options.conventions.truncate_after)};
}

WeightFacts facts_of(const Series& weights) {
  WeightFacts facts;
  for (int i = 0; i < weights.count; ++i) {
    facts.total += std::abs(weights[i]);
    facts.are_whole &= weights[i] == std::trunc(weights[i]);
  }
  return facts;
}

}  // namespace pixact::convolving
