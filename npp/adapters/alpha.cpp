#include "adapters/alpha.h"

#include <pixact/alpha.h>

#include "adapters/operands.h"

namespace pixact::npp {
namespace {

/// NPP's results are always premultiplied; its `_PREMUL` modes say that the inputs are.
CompositeOptions options_of(NppiAlphaOp operation) {
  const int number = operation;
  require(number >= NPPI_OP_ALPHA_OVER && number <= NPPI_OP_ALPHA_PLUS_PREMUL,
          NPP_NOT_SUPPORTED_MODE_ERROR, "the alpha operation", "is unknown");
  const bool premultiplied = number >= NPPI_OP_ALPHA_OVER_PREMUL;
  return {CompositeMode{number % NPPI_OP_ALPHA_OVER_PREMUL}, premultiplied, true};
}

double opaque_of(SampleType type) { return is_float(type) ? 1 : IntegerRange(type).highest; }

}  // namespace

NppStatus composite_images(Call call, Source top, Source bottom, Destination destination,
                           NppiSize size, NppiAlphaOp operation) {
  const ConstView a = call.read(top, size)[0];
  const ConstView b = call.read(bottom, size)[0];
  const View to = call.write(destination, size)[0];
  if (operation == NPPI_OP_ALPHA_PREMUL) {
    premultiply(a, to, call.stream);
  } else {
    composite(a, b, to, options_of(operation), call.stream);
  }
  return NPP_SUCCESS;
}

NppStatus composite_constant(Call call, Source top, Constants top_alpha, Source bottom,
                             Constants bottom_alpha, Destination destination, NppiSize size,
                             NppiAlphaOp operation) {
  const ConstView a = call.read(top, size)[0];
  const ConstView b = call.read(bottom, size)[0];
  const View to = call.write(destination, size)[0];
  if (operation == NPPI_OP_ALPHA_PREMUL) {
    return premultiply_constant(call, top, top_alpha, destination, size);
  }
  const CompositeOptions options = options_of(operation);
  const CompositeWeights weights = weights_of(options.mode);
  const double x = top_alpha[0] / opaque_of(to.type);
  const double y = bottom_alpha[0] / opaque_of(to.type);
  blend(a, b, to, (weights.top + weights.top_slope * y) * (options.premultiplied ? 1 : x),
        (weights.bottom + weights.bottom_slope * x) * (options.premultiplied ? 1 : y),
        {.keep_channels = call.destination.kept_samples()}, call.stream);
  return NPP_SUCCESS;
}

NppStatus premultiply_pixels(Call call, Source source, Destination destination, NppiSize size) {
  const ConstView from = call.read(source, size)[0];
  premultiply(from, call.write(destination, size)[0], call.stream);
  return NPP_SUCCESS;
}

NppStatus premultiply_pixels_in_place(Call call, Destination image, NppiSize size) {
  return premultiply_pixels(call, as_source(image), image, size);
}

NppStatus premultiply_constant(Call call, Source source, Constants alpha, Destination destination,
                               NppiSize size) {
  const ConstView from = call.read(source, size)[0];
  const View to = call.write(destination, size)[0];
  const double scale = alpha[0] / opaque_of(to.type);
  const CastOptions options = call.destination.kept_samples() == 0
                                  ? CastOptions{scale}
                                  : CastOptions{{scale, scale, scale, 0}, {0, 0, 0, alpha[0]}};
  cast(from, to, to.type, options, call.stream);
  return NPP_SUCCESS;
}

NppStatus premultiply_constant_in_place(Call call, Constants alpha, Destination image,
                                        NppiSize size) {
  return premultiply_constant(call, as_source(image), alpha, image, size);
}

}  // namespace pixact::npp
