#include "adapters/logic.h"

#include "adapters/operands.h"

namespace pixact::npp {
namespace {

LogicOptions options_of(const Call& call) { return {call.destination.kept_samples()}; }

NppStatus apply(Call& call, const Source& source, const Values& values,
                const Destination& destination, NppiSize size, BitOperation how) {
  const ConstView from = call.read(source, size)[0];
  bitwise_constant(from, call.write(destination, size)[0], how, values, options_of(call),
                   call.stream);
  return NPP_SUCCESS;
}

Relation relation_of(NppCmpOp comparison) {
  const int number = comparison;
  require(number >= NPP_CMP_LESS && number <= NPP_CMP_GREATER, NPP_NOT_SUPPORTED_MODE_ERROR,
          "the comparison", "is unknown");
  return Relation{number};
}

}  // namespace

NppStatus combine_bits(Call call, Source first, Source second, Destination destination,
                       NppiSize size, BitOperation how) {
  const ConstView a = call.read(first, size)[0];
  const ConstView b = call.read(second, size)[0];
  bitwise(a, b, call.write(destination, size)[0], how, options_of(call), call.stream);
  return NPP_SUCCESS;
}

NppStatus combine_bits_in_place(Call call, Source first, Destination image, NppiSize size,
                                BitOperation how) {
  return combine_bits(call, first, as_source(image), image, size, how);
}

NppStatus combine_constant_bits(Call call, Source source, Constants constants,
                                Destination destination, NppiSize size, BitOperation how) {
  return apply(call, source, call.pixel(constants), destination, size, how);
}

NppStatus combine_constant_bits_in_place(Call call, Constants constants, Destination image,
                                         NppiSize size, BitOperation how) {
  return combine_constant_bits(call, as_source(image), constants, image, size, how);
}

NppStatus shift_bits(Call call, Source source, Constants counts, Destination destination,
                     NppiSize size, BitOperation how) {
  const Values given = call.pixel(counts);
  const auto fitting = [&](int c) { return std::min(given[c], 32.0); };
  const Values values = given.size() == 1 ? Values(fitting(0))
                        : given.size() == 3
                            ? Values{fitting(0), fitting(1), fitting(2)}
                            : Values{fitting(0), fitting(1), fitting(2), fitting(3)};
  return apply(call, source, values, destination, size, how);
}

NppStatus shift_bits_in_place(Call call, Constants counts, Destination image, NppiSize size,
                              BitOperation how) {
  return shift_bits(call, as_source(image), counts, image, size, how);
}

NppStatus invert_bits(Call call, Source source, Destination destination, NppiSize size) {
  return apply(call, source, 0xff, destination, size, BitOperation::bit_xor);
}

NppStatus invert_bits_in_place(Call call, Destination image, NppiSize size) {
  return invert_bits(call, as_source(image), image, size);
}

NppStatus compare_images(Call call, Source first, Source second, Destination mask, NppiSize size,
                         NppCmpOp comparison) {
  const ConstView a = call.read(first, size)[0];
  const ConstView b = call.read(second, size)[0];
  compare_samples(a, b, call.write_plane("the destination", mask, size, SampleType::u8),
                  relation_of(comparison), call.stream);
  return NPP_SUCCESS;
}

NppStatus compare_with_constant(Call call, Source source, Constants constant, Destination mask,
                                NppiSize size, NppCmpOp comparison) {
  const ConstView from = call.read(source, size)[0];
  compare_constant(from, call.write_plane("the destination", mask, size, SampleType::u8),
                   relation_of(comparison), constant[0], call.stream);
  return NPP_SUCCESS;
}

NppStatus replace_past(Call call, Source source, Destination destination, NppiSize size,
                       Constants thresholds, Constants values, NppCmpOp comparison) {
  const ConstView from = call.read(source, size)[0];
  const View to = call.write(destination, size)[0];
  const Values level = call.pixel(thresholds);
  const Values value = call.pixel(values);
  if (comparison == NPP_CMP_LESS) {
    replace_outside(from, to, level, value, HUGE_VAL, 0, options_of(call), call.stream);
  } else {
    require(comparison == NPP_CMP_GREATER, NPP_NOT_SUPPORTED_MODE_ERROR, "the comparison",
            "is neither NPP_CMP_LESS nor NPP_CMP_GREATER");
    replace_outside(from, to, -HUGE_VAL, 0, level, value, options_of(call), call.stream);
  }
  return NPP_SUCCESS;
}

NppStatus replace_past_in_place(Call call, Destination image, NppiSize size, Constants thresholds,
                                Constants values, NppCmpOp comparison) {
  return replace_past(call, as_source(image), image, size, thresholds, values, comparison);
}

NppStatus limit(Call call, Source source, Destination destination, NppiSize size,
                Constants thresholds, NppCmpOp comparison) {
  return replace_past(call, source, destination, size, thresholds, thresholds, comparison);
}

NppStatus limit_in_place(Call call, Destination image, NppiSize size, Constants thresholds,
                         NppCmpOp comparison) {
  return limit(call, as_source(image), image, size, thresholds, comparison);
}

NppStatus replace_both(Call call, Source source, Destination destination, NppiSize size,
                       Replacement lower, Replacement upper) {
  const ConstView from = call.read(source, size)[0];
  const View to = call.write(destination, size)[0];
  replace_outside(from, to, call.pixel(lower.thresholds), call.pixel(lower.values),
                  call.pixel(upper.thresholds), call.pixel(upper.values), options_of(call),
                  call.stream);
  return NPP_SUCCESS;
}

NppStatus replace_both_in_place(Call call, Destination image, NppiSize size, Replacement lower,
                                Replacement upper) {
  return replace_both(call, as_source(image), image, size, lower, upper);
}

}  // namespace pixact::npp
