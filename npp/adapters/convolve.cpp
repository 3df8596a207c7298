#include "adapters/convolve.h"

#include <pixact/bilateral.h>
#include <pixact/convolve.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "support/failure.h"

namespace pixact::npp {
namespace {

using Weights = std::vector<double>;

ConvolveOptions options_of(const FilterImages& images) {
  return {.border = images.options.border,
          .keep_channels = images.options.keep_channels,
          .conventions = images.options.conventions};
}

int side_of(NppiMaskSize mask) {
  require(mask == NPP_MASK_SIZE_3_X_3 || mask == NPP_MASK_SIZE_5_X_5, NPP_MASK_SIZE_ERROR,
          "the mask", "is neither 3x3 nor 5x5");
  return mask == NPP_MASK_SIZE_3_X_3 ? 3 : 5;
}

Weights outer_product(const Weights& down, const Weights& across, double factor = 1) {
  Weights weights;
  weights.reserve(down.size() * across.size());
  for (const double of_row : down) {
    for (const double of_column : across) weights.push_back(factor * of_row * of_column);
  }
  return weights;
}

/// Row by row, as they lie on the image.
Weights weights_of(FixedMask mask, int side) {
  static const std::array<Weights, 2> kSmoothings{{{1, 2, 1}, {1, 4, 6, 4, 1}}};
  static const std::array<Weights, 2> kSlopes{{{-1, 0, 1}, {-1, -2, 0, 2, 1}}};
  static const std::array<Weights, 2> kBends{{{1, -2, 1}, {1, 0, -2, 0, 1}}};
  const Weights& smoothing = kSmoothings[side / 5];
  const Weights& slope = kSlopes[side / 5];
  const Weights& bend = kBends[side / 5];
  switch (mask) {
    case FixedMask::prewitt_horizontal:
      return outer_product(slope, {1, 1, 1});
    case FixedMask::prewitt_vertical:
      return outer_product({1, 1, 1}, slope);
    case FixedMask::roberts_down:
      return {-1, 0, 0, 0, 1, 0, 0, 0, 0};
    case FixedMask::roberts_up:
      return {0, 0, -1, 0, 1, 0, 0, 0, 0};
    case FixedMask::scharr_horizontal:
      return outer_product(slope, {3, 10, 3});
    case FixedMask::scharr_vertical:
      return outer_product({3, 10, 3}, slope);
    case FixedMask::sobel_horizontal:
      return outer_product(slope, smoothing);
    case FixedMask::sobel_vertical:
      return outer_product(smoothing, slope);
    case FixedMask::sobel_horizontal_second:
      return outer_product(bend, smoothing);
    case FixedMask::sobel_vertical_second:
      return outer_product(smoothing, bend);
    case FixedMask::sobel_cross:
      return outer_product(slope, slope, -1);
    default:
      break;
  }
  if (mask == FixedMask::laplace && side == 5) {
    return {-1, -3, -4, -3, -1,  //
            -3, 0,  6,  0,  -3,  //
            -4, 6,  20, 6,  -4,  //
            -3, 0,  6,  0,  -3,  //
            -1, -3, -4, -3, -1};
  }
  Weights high_pass(side * side, -1);
  high_pass[side * side / 2] += side * side;
  return high_pass;
}

double sigma_for(Npp32f variance, const char* name) {
  require(variance > 0, NPP_BAD_ARGUMENT_ERROR, name, "is not positive");
  return std::clamp(std::sqrt(double{variance}), 1e-15, 1e15);
}

NormKind norm_of(NppiNorm norm) {
  require(norm == nppiNormInf || norm == nppiNormL1 || norm == nppiNormL2,
          NPP_NOT_SUPPORTED_MODE_ERROR, "the norm", "is not Inf, L1 or L2");
  return norm == nppiNormInf ? NormKind::inf : norm == nppiNormL1 ? NormKind::l1 : NormKind::l2;
}

}  // namespace

void convolve_and_divide(FilterImages& images, KernelWeights weights, NppiSize mask,
                         NppiPoint anchor, Npp32s divisor) {
  const Size window = window_of(mask);
  const int count = window.width * window.height;
  require(count <= kMaxKernelWeights, NPP_MASK_SIZE_ERROR, "the kernel",
          "has more than 65536 weights");
  require(divisor != 0, NPP_DIVISOR_ERROR, "the divisor", "is 0");
  const ConstView kernel = images.call.read_plane(
      "the kernel", {weights.data, count * sample_bytes(weights.type)}, {count, 1}, weights.type);
  images.move_windows({window.width / 2, window.height / 2}, anchor);
  images.fit_to_allocation(window, {window.width - 1 - anchor.x, window.height - 1 - anchor.y});
  ConvolveOptions options = options_of(images);
  options.window = window;
  options.divisor = divisor;
  convolve_with(images.source, kernel, images.destination, options, images.call.stream);
}

void convolve_reals(FilterImages& images, KernelWeights weights, NppiSize mask, NppiPoint anchor) {
  if (mask.width == mask.height && (mask.width == 3 || mask.width == 5)) {
    repeat_edge_of_one_float_channel(images);
  }
  convolve_and_divide(images, weights, mask, anchor, 1);
}

void repeat_edge_of_one_float_channel(FilterImages& images) {
  if (images.source.type == SampleType::f32 && images.source.channels == 1) {
    images.options.conventions.reads_around = false;
  }
}

void sum_window(FilterImages& images, NppiSize mask, NppiPoint anchor) {
  const Size window = window_of(mask);
  images.move_windows(anchor, {window.width / 2, window.height / 2});
  images.fit_to_allocation(window, anchor);
  window_sum(images.source, images.destination, window, images.options, images.call.stream);
}

void filter_fixed(FilterImages& images, FixedMask mask, NppiMaskSize size) {
  const int side = side_of(size);
  images.fit_to_allocation(side);
  ConvolveOptions options = options_of(images);
  options.correlate = true;
  options.conventions.truncate_after.reset();  // The sums are whole already.
  convolve(images.source, images.destination, Values(weights_of(mask, side)), options,
           images.call.stream);
}

void filter_low_pass(FilterImages& images, NppiMaskSize size) {
  const int side = side_of(size);
  images.fit_to_allocation(side);
  images.options.conventions.truncate_after.reset();
  box_filter(images.source, images.destination, {side, side}, images.options, images.call.stream);
}

void filter_bilateral(FilterImages& images, int radius, int step, Npp32f value_variance,
                      Npp32f space_variance) {
  require(radius >= 1 && radius <= kMaxBilateralRadius, NPP_MASK_SIZE_ERROR, "the radius",
          "is below 1 or above 64");
  require(step >= 1 && step <= kMaxBilateralRadius / radius, NPP_BAD_ARGUMENT_ERROR,
          "the step between pixels", "is below 1, or times the radius is above 64");
  bilateral_filter(images.source, images.destination, sigma_for(value_variance, "nValSquareSigma"),
                   sigma_for(space_variance, "nPosSquareSigma"),
                   {.radius = radius * step,  // NPP's radius counts steps.
                    .square = true,
                    .step = step,
                    .separate_channels = true,
                    .border = images.options.border,
                    .conventions = images.options.conventions},
                   images.call.stream);
}

NppStatus find_gradient_vectors(Call call, SourceInImage source, Destination x, Destination y,
                                Destination magnitude, Destination angle, NppiSize size,
                                NppiMaskSize mask, NppiNorm norm, NppiBorderType border,
                                GradientKernel kernel) {
  const FilterImages images = with_border(call, source, border);
  const auto result = [&](const char* name, const Destination& image, SampleType type) {
    return image.data[0] == nullptr ? View{} : call.write_plane(name, image, size, type);
  };
  const SampleType type = call.destination.type;
  const std::array results{result("pDstX", x, type), result("pDstY", y, type),
                           result("pDstMag", magnitude, type),
                           result("pDstAngle", angle, SampleType::f32)};
  require(std::ranges::any_of(results, [](const View& view) { return view.data != nullptr; }),
          NPP_NULL_POINTER_ERROR, "each destination", "is a null pointer");
  const bool is_large = side_of(mask) == 5;
  require(!is_large || kernel == GradientKernel::sobel, NPP_MASK_SIZE_ERROR, "the mask",
          "is not 3x3");
  gradient_vectors(images.source, results[0], results[1], results[2], results[3],
                   {.kernel = is_large ? GradientKernel::sobel5 : kernel,
                    .norm = norm_of(norm),
                    .border = images.options.border,
                    .negates_x = kernel != GradientKernel::scharr,
                    .conventions = images.options.conventions},
                   call.stream);
  return NPP_SUCCESS;
}

}  // namespace pixact::npp
