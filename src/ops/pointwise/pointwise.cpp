// The entry points of arithmetic, logic and alpha: they check their arguments and make plans.
#include <pixact/alpha.h>
#include <pixact/arithmetic.h>
#include <pixact/logic.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "core/call.h"
#include "core/check.h"
#include "core/platform.h"
#include "core/rows.h"
#include "ops/pointwise/plan.h"
#include "ops/recorder.h"

namespace pixact {
namespace {

using pointwise::kMaxPeriod;
using pointwise::Op;
using pointwise::Plan;

struct Constant {
  std::string_view name;
  const Values* values = nullptr;
};

/// A call's arguments. Its plan has the function and the numbers that all channels share.
struct Request {
  Plan plan;
  ConstView source;
  std::optional<ConstView> other;
  View destination;
  std::array<Constant, pointwise::kConstants> constants{};
  std::string_view other_name = "other";
};

template <class Enum>
Op op_of(std::string_view name, Enum value, Enum last, Op first) {
  check_enum(name, value, last);
  return Op{static_cast<int>(first) + static_cast<int>(value)};
}

/// An integer type's range. For floats, from minus to plus infinity.
std::pair<double, double> range_of(SampleType type) {
  return visit_type(type, []<class T>() -> std::pair<double, double> {
    if constexpr (kIsFloat<T>) {
      return {-HUGE_VAL, HUGE_VAL};
    } else {
      return {std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()};
    }
  });
}

void check_images(const Request& request) {
  const auto& [plan, source, other, destination, constants, other_name] = request;
  const std::string_view result = plan.op == Op::compare ? "mask" : "destination";
  check_view("source", source);
  check_view(result, destination);
  check_same_size("source", source, destination);
  check_row_samples("source", source);
  check_channel_set("keep_channels", plan.keep_channels, destination);
  if (plan.op == Op::cast || plan.op == Op::compare) {
    require(source.channels == destination.channels, "source has {} channel(s), but {} has {}",
            source.channels, result, destination.channels);
  } else {
    check_same_pixels("source", source, destination);
  }
  if (other) {
    check_view(other_name, *other);
    require(other->size() == source.size(), "{} is {}x{}, but source is {}x{}", other_name,
            other->width, other->height, source.width, source.height);
    if (other->type != source.type || other->channels != source.channels) {
      fail(ErrorCode::invalid_argument, "{} has {} channel(s) of {}, but source has {} of {}",
           other_name, other->channels, name_of(other->type), source.channels,
           name_of(source.type));
    }
  }
  const bool is_long = source.type == SampleType::u64 || source.type == SampleType::i64;
  if ((is_long && plan.op != Op::cast) || (is_bitwise(plan.op) && is_float(source.type))) {
    fail(ErrorCode::unsupported, "source has {} samples, which this does not take; cast it first",
         name_of(source.type));
  }
}

/// Whether the channels have constants of their own.
bool check_constants(const Request& request) {
  bool differ = false;
  for (const auto& [name, values] : request.constants) {
    if (values == nullptr || values->size() == 1) continue;
    require(std::cmp_equal(values->size(), request.source.channels),
            "{} has {} numbers; give 1, or 1 for each of the image's {} channel(s)", name,
            values->size(), request.source.channels);
    for (std::size_t c = 1; c < values->size(); ++c) differ |= (*values)[c] != (*values)[0];
  }
  if ((differ || request.plan.keep_channels != 0) && request.source.channels > 32) {
    fail(ErrorCode::unsupported, "source has {} channels; at most 32 can be treated differently",
         request.source.channels);
  }
  return differ;
}

/// Gives the plan the constants of each channel, or of one channel throughout.
void set_constants(Request& request, std::optional<int> only_channel) {
  Plan& plan = request.plan;
  const auto [lowest, highest] = range_of(plan.source_type);
  for (int c = 0; c < kMaxPeriod; ++c) {
    const auto slot = [&](int k) -> double& { return plan.numbers.constants[k][c]; };
    if (c >= plan.period) {
      for (int k = 0; k < pointwise::kConstants; ++k)
        slot(k) = plan.numbers.constants[k][c - plan.period];
      continue;
    }
    for (int k = 0; k < pointwise::kConstants; ++k) {
      const Values* values = request.constants[k].values;
      if (values != nullptr) slot(k) = (*values)[only_channel.value_or(c)];
    }
    if (plan.op == Op::cast && slot(2) == 0) slot(2) = -0.0;
    if (is_bitwise(plan.op)) slot(0) = std::nearbyint(slot(0));
    if (plan.op == Op::replace) {  // Thresholds that no sample passes fit the samples' type.
      require(!std::isnan(slot(0)) && !std::isnan(slot(2)), "low or high is NaN");
      if (slot(0) <= lowest) slot(0) = slot(1) = lowest;
      if (slot(2) >= highest) slot(2) = slot(3) = highest;
    }
  }
}

/// Completes the request's own plan, since copying it would show in the time of a small call.
void run(Request&& request, Stream stream) {
  const platform::ExactArithmetic arithmetic;
  check_images(request);
  const bool differ = check_constants(request);
  Plan& plan = request.plan;
  const int channels = request.source.channels;
  plan.source_type = request.source.type;
  plan.destination_type = request.destination.type;
  plan.period = differ || plan.keep_channels != 0 ? channels : 1;
  const int passes = differ && channels > kMaxPeriod ? channels : 1;
  for (int pass = 0; pass < passes; ++pass) {  // Checks them all before anything is written.
    set_constants(request, channels > kMaxPeriod ? std::optional(pass) : std::nullopt);
  }
  if (request.destination.empty()) return;
  if (Recorder* recorder = Recorder::current()) {
    return recorder->take(plan, request.other.value_or(ConstView{}));
  }

  // An input that the result replaces sample by sample needs no copy, so the Call does not see it.
  View destination = request.destination;
  const std::array<ConstView, 2> given{request.source, request.other.value_or(ConstView{})};
  std::array<ConstView, 2> inputs = given;
  for (ConstView& input : inputs) {
    if (is_in_place(input, destination)) input = {};
  }
  Call call({{"source", &inputs[0]}, {request.other_name, &inputs[1]}},
            {{"destination", &destination}}, stream);
  for (int i = 0; i < 2; ++i) {
    if (is_in_place(given[i], request.destination)) inputs[i] = destination;
  }
  join_rows(inputs[0], inputs[1], destination);
  plan.a = plane_of(inputs[0]);
  if (request.other) plan.b = plane_of(inputs[1]);
  plan.destination = plane_of(destination);
  plan.destination.width *= channels;

  const auto each_pass = [&](const auto& run_pass) {
    if (passes == 1) return run_pass();
    const ChannelSet kept = plan.keep_channels;
    for (int c = 0; c < channels; ++c) {
      if (has_channel(kept, c)) continue;
      set_constants(request, c);
      plan.keep_channels = ~ChannelSet{} >> (32 - channels) ^ ChannelSet { 1 } << c;
      run_pass();
    }
  };
  call.run([&] { each_pass([&] { run_on_cpu(plan); }); },
           [&](auto on) { each_pass([&] { run_on_gpu(plan, on); }); });
}

Plan plan_of(Op op, const ArithmeticOptions& options) {
  check_enum("rounding", options.rounding, Rounding::toward_zero);
  require(std::isfinite(options.scale), "scale is {}, which is not finite", options.scale);
  require(std::isfinite(options.offset), "offset is {}, which is not finite", options.offset);
  const double offset = options.offset == 0 ? -0.0 : options.offset;
  return {
      op, {}, {options.scale, offset, options.for_nan, options.rounding}, options.keep_channels};
}

Plan plan_of(BitOperation how, const ConstView& source, const LogicOptions& options) {
  check_view("source", source);
  return {.op = op_of("how", how, BitOperation::shift_right, Op::bit_and),
          .numbers = {.factors = {8.0 * sample_bytes(source.type)}},
          .keep_channels = options.keep_channels};
}

Plan plan_of(Relation relation, const View& mask) {
  using enum Relation;
  check_enum("relation", relation, not_equal);
  check_view("mask", mask);
  require(mask.type == SampleType::u8, "mask has {} samples; it must have u8", name_of(mask.type));
  const auto mark = [&](auto... relations) { return ((relation == relations) || ...) ? 255. : 0.; };
  return {Op::compare,
          {.factors = {mark(less, less_equal, not_equal), mark(less_equal, equal, greater_equal),
                       mark(greater, greater_equal, not_equal), mark(not_equal)}}};
}

void run_with_alpha(Request request, Stream stream) {
  const ConstView& source = request.source;
  check_view("source", source);
  require(source.channels == 2 || source.channels == 4,
          "source has {} channel(s); with alpha it must have 2 or 4", source.channels);
  static const Values kAlphaOfTwo{0, 1};
  static const Values kAlphaOfFour{0, 0, 0, 1};
  request.constants[1].values = source.channels == 2 ? &kAlphaOfTwo : &kAlphaOfFour;
  const platform::ExactArithmetic arithmetic;
  const double opaque = is_float(source.type) ? 1 : range_of(source.type).second;
  request.plan.numbers.factors[4] = opaque;
  request.plan.numbers.factors[5] = 1 / opaque;
  run(Request(request), stream);
}

}  // namespace

void cast(ConstView source, View destination, SampleType type, const CastOptions& options,
          Stream stream) {
  check_view("destination", destination);
  check_enum("type", type, SampleType::f64);
  require(destination.type == type, "destination has {} samples, but type is {}",
          name_of(destination.type), name_of(type));
  const ArithmeticOptions rest{.rounding = options.rounding,
                               .keep_channels = options.keep_channels};
  run({plan_of(Op::cast, rest),
       source,
       {},
       destination,
       {{{}, {"scale", &options.scale}, {"offset", &options.offset}}}},
      stream);
}

void combine(ConstView source, ConstView other, View destination, Combination how,
             const ArithmeticOptions& options, Stream stream) {
  const Op op = op_of("how", how, Combination::maximum, Op::add);
  run({plan_of(op, options), source, other, destination}, stream);
}

void combine_constant(ConstView source, View destination, Combination how, const Values& constant,
                      const ArithmeticOptions& options, Stream stream) {
  const Op op = op_of("how", how, Combination::maximum, Op::add);
  run({plan_of(op, options), source, {}, destination, {{{"constant", &constant}}}}, stream);
}

void blend(ConstView source, ConstView other, View destination, double weight, double other_weight,
           const ArithmeticOptions& options, Stream stream) {
  require(std::isfinite(weight) && std::isfinite(other_weight),
          "the weights are {} and {}; both must be finite", weight, other_weight);
  Plan plan = plan_of(Op::blend, options);
  plan.numbers = {.factors = {weight, other_weight}};
  run({plan, source, other, destination}, stream);
}

void evaluate(ConstView source, View destination, SampleFunction function,
              const ArithmeticOptions& options, Stream stream) {
  const Op op = op_of("function", function, SampleFunction::log, Op::abs);
  Plan plan = plan_of(op, options);
  plan.numbers.factors[0] = options.highest_exp;
  run({plan, source, {}, destination}, stream);
}

void bitwise(ConstView source, ConstView other, View destination, BitOperation how,
             const LogicOptions& options, Stream stream) {
  run({plan_of(how, source, options), source, other, destination}, stream);
}

void bitwise_constant(ConstView source, View destination, BitOperation how, const Values& constant,
                      const LogicOptions& options, Stream stream) {
  check_view("source", source);
  check_values("constant", constant, source);
  run({plan_of(how, source, options), source, {}, destination, {{{"constant", &constant}}}},
      stream);
}

void compare_samples(ConstView source, ConstView other, View mask, Relation relation,
                     Stream stream) {
  run({plan_of(relation, mask), source, other, mask}, stream);
}

void compare_constant(ConstView source, View mask, Relation relation, const Values& constant,
                      Stream stream) {
  run({plan_of(relation, mask), source, {}, mask, {{{"constant", &constant}}}}, stream);
}

void clamp(ConstView source, View destination, const Values& low, const Values& high,
           const LogicOptions& options, Stream stream) {
  const std::size_t count = std::max(low.size(), high.size());
  const bool are_paired = low.size() == high.size() || low.size() == 1 || high.size() == 1;
  for (std::size_t c = 0; are_paired && c < count; ++c) {
    require(!(low[c] > high[c]), "low is {}, which is above high, {}", low[c], high[c]);
  }
  replace_outside(source, destination, low, low, high, high, options, stream);
}

void replace_outside(ConstView source, View destination, const Values& low, const Values& below,
                     const Values& high, const Values& above, const LogicOptions& options,
                     Stream stream) {
  run({{.op = Op::replace, .keep_channels = options.keep_channels},
       source,
       {},
       destination,
       {{{"low", &low}, {"below", &below}, {"high", &high}, {"above", &above}}}},
      stream);
}

void premultiply(ConstView source, View destination, Stream stream) {
  run_with_alpha({{Op::premultiply}, source, {}, destination}, stream);
}

void unpremultiply(ConstView source, View destination, Stream stream) {
  const Plan only_the_top{
      Op::composite, {.factors = {1, 0, 0, 0}, .weighs_colours = false, .divides_colours = true}};
  run_with_alpha({only_the_top, source, source, destination, {}, "source"}, stream);
}

void composite(ConstView source, ConstView bottom, View destination,
               const CompositeOptions& options, Stream stream) {
  check_enum("mode", options.mode, CompositeMode::plus);
  const auto [top, top_slope, under, under_slope] = weights_of(options.mode);
  const Plan plan{Op::composite,
                  {.factors = {top, top_slope, under, under_slope},
                   .weighs_colours = !options.premultiplied,
                   .divides_colours = !options.premultiplied && !options.premultiplied_result}};
  run_with_alpha({plan, source, bottom, destination, {}, "bottom"}, stream);
}

}  // namespace pixact
