#include "adapters/arithmetic.h"

#include <cfloat>

#include "adapters/operands.h"

namespace pixact::npp {
namespace {

/// More than a process can address, so only a length that was negative or has wrapped is past it.
constexpr std::size_t kMaxSignalBytes = std::size_t{1} << 48;

ArithmeticOptions options_of(const Call& call, int scale_factor, bool divides = false) {
  const bool truncates = divides && call.destination.type == SampleType::i32;
  return {.scale = scale_of(scale_factor),
          .rounding = truncates ? Rounding::toward_zero : Rounding::nearest,
          .keep_channels = call.destination.kept_samples()};
}

/// Half a step of the product keeps the truncation from falling short of a whole quotient.
ArithmeticOptions over_highest(const Call& call) {
  const double scale = 1 / IntegerRange(call.destination.type).highest;
  return {scale, scale / 2, Rounding::toward_zero, call.destination.kept_samples()};
}

/// NPP takes the first image from the second, and divides the second by the first.
NppStatus apply(Call& call, const Source& first, const Source& second,
                const Destination& destination, NppiSize size, Combination how,
                const ArithmeticOptions& options) {
  const ConstView b = call.read(first, size)[0];
  const ConstView a = call.read(second, size)[0];
  combine(a, b, call.write(destination, size)[0], how, options, call.stream);
  return NPP_SUCCESS;
}

NppStatus apply(Call& call, const Source& source, const Constants& constants,
                const Destination& destination, NppiSize size, Combination how,
                const ArithmeticOptions& options) {
  const ConstView from = call.read(source, size)[0];
  const View to = call.write(destination, size)[0];
  combine_constant(from, to, how, call.pixel(constants), options, call.stream);
  return NPP_SUCCESS;
}

}  // namespace

NppStatus combine_scaled(Call call, Source first, Source second, Destination destination,
                         NppiSize size, int scale_factor, Combination how) {
  return apply(call, first, second, destination, size, how,
               options_of(call, scale_factor, how == Combination::divide));
}

NppStatus combine_scaled_in_place(Call call, Source first, Destination image, NppiSize size,
                                  int scale_factor, Combination how) {
  return combine_scaled(call, first, as_source(image), image, size, scale_factor, how);
}

NppStatus combine_images(Call call, Source first, Source second, Destination destination,
                         NppiSize size, Combination how) {
  return combine_scaled(call, first, second, destination, size, 0, how);
}

NppStatus combine_images_in_place(Call call, Source first, Destination image, NppiSize size,
                                  Combination how) {
  return combine_scaled_in_place(call, first, image, size, 0, how);
}

NppStatus combine_constants_scaled(Call call, Source source, Constants constants,
                                   Destination destination, NppiSize size, int scale_factor,
                                   Combination how) {
  return apply(call, source, constants, destination, size, how,
               options_of(call, scale_factor, how == Combination::divide));
}

NppStatus combine_constants_scaled_in_place(Call call, Constants constants, Destination image,
                                            NppiSize size, int scale_factor, Combination how) {
  return combine_constants_scaled(call, as_source(image), constants, image, size, scale_factor,
                                  how);
}

NppStatus combine_constants(Call call, Source source, Constants constants, Destination destination,
                            NppiSize size, Combination how) {
  return combine_constants_scaled(call, source, constants, destination, size, 0, how);
}

NppStatus combine_constants_in_place(Call call, Constants constants, Destination image,
                                     NppiSize size, Combination how) {
  return combine_constants_scaled_in_place(call, constants, image, size, 0, how);
}

NppStatus combine_signal(Call call, Constants constant, void* signal, std::size_t length,
                         Combination how) {
  require_pointer(signal, "the signal");
  require(length > 0, NPP_SIZE_ERROR, "the signal", "is empty");
  const int bytes = call.destination.pixel_bytes();
  require(length <= kMaxSignalBytes / bytes, NPP_SIZE_ERROR, "the signal",
          "is longer than 2^48 bytes");
  for (std::size_t done = 0; done < length; done += kMaxSide) {
    const int count = static_cast<int>(std::min<std::size_t>(length - done, kMaxSide));
    void* piece = static_cast<std::byte*>(signal) + done * bytes;
    combine_constants_in_place(call, constant, {piece, count * bytes}, {count, 1}, how);
  }
  return NPP_SUCCESS;
}

NppStatus distance_from(Call call, Source source, Destination destination, NppiSize size,
                        Constants constant) {
  return combine_constants(call, source, constant, destination, size, Combination::abs_difference);
}

NppStatus divide_rounding(Call call, Source first, Source second, Destination destination,
                          NppiSize size, NppRoundMode mode, int scale_factor) {
  ArithmeticOptions options = options_of(call, scale_factor);
  options.rounding = rounding_of(mode);
  return apply(call, first, second, destination, size, Combination::divide, options);
}

NppStatus divide_rounding_in_place(Call call, Source first, Destination image, NppiSize size,
                                   NppRoundMode mode, int scale_factor) {
  return divide_rounding(call, first, as_source(image), image, size, mode, scale_factor);
}

NppStatus multiply_fractions(Call call, Source first, Source second, Destination destination,
                             NppiSize size) {
  return apply(call, first, second, destination, size, Combination::multiply, over_highest(call));
}

NppStatus multiply_fractions_in_place(Call call, Source first, Destination image, NppiSize size) {
  return multiply_fractions(call, first, as_source(image), image, size);
}

NppStatus multiply_by_fractions(Call call, Source source, Constants constants,
                                Destination destination, NppiSize size) {
  return apply(call, source, constants, destination, size, Combination::multiply,
               over_highest(call));
}

NppStatus multiply_by_fractions_in_place(Call call, Constants constants, Destination image,
                                         NppiSize size) {
  return multiply_by_fractions(call, as_source(image), constants, image, size);
}

NppStatus evaluate_scaled(Call call, Source source, Destination destination, NppiSize size,
                          int scale_factor, SampleFunction function) {
  const ConstView from = call.read(source, size)[0];
  ArithmeticOptions options = options_of(call, scale_factor);
  if (function == SampleFunction::log && scale_factor == 0) options.for_nan = -HUGE_VAL;
  options.highest_exp = FLT_MAX;
  evaluate(from, call.write(destination, size)[0], function, options, call.stream);
  return NPP_SUCCESS;
}

NppStatus evaluate_scaled_in_place(Call call, Destination image, NppiSize size, int scale_factor,
                                   SampleFunction function) {
  return evaluate_scaled(call, as_source(image), image, size, scale_factor, function);
}

NppStatus evaluate_samples(Call call, Source source, Destination destination, NppiSize size,
                           SampleFunction function) {
  return evaluate_scaled(call, source, destination, size, 0, function);
}

NppStatus evaluate_samples_in_place(Call call, Destination image, NppiSize size,
                                    SampleFunction function) {
  return evaluate_scaled_in_place(call, image, size, 0, function);
}

}  // namespace pixact::npp
