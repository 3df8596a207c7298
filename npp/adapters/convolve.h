// Convolutions with the caller's kernel or a fixed one, window sums, gradients and the bilateral
// filter. All but the gradients are for FilterForms.
#pragma once

#include <pixact/derivatives.h>

#include "adapters/filter_forms.h"

namespace pixact::npp {

/// A kernel in the images' memory.
struct KernelWeights {
  KernelWeights(const Npp32s* weights) : data(weights), type(SampleType::i32) {}
  KernelWeights(const Npp32f* weights) : data(weights), type(SampleType::f32) {}
  KernelWeights(const Npp64f* weights) : data(weights), type(SampleType::f64) {}

  const void* data;
  SampleType type;
};

void convolve_and_divide(FilterImages& images, KernelWeights weights, NppiSize mask,
                         NppiPoint anchor, Npp32s divisor);
void convolve_reals(FilterImages& images, KernelWeights weights, NppiSize mask, NppiPoint anchor);

/// With their smallest masks, NPP's 32f_C1R forms repeat the region's edge, so their callers need
/// leave no margin.
void repeat_edge_of_one_float_channel(FilterImages& images);

/// The way that a mask of one line runs.
enum class Along { row, column };

template <Along kAlong>
NppiSize line_mask(int length) {
  return kAlong == Along::row ? NppiSize{length, 1} : NppiSize{1, length};
}

template <Along kAlong>
NppiPoint line_anchor(int anchor) {
  return kAlong == Along::row ? NppiPoint{anchor, 0} : NppiPoint{0, anchor};
}

template <Along kAlong>
void convolve_line_and_divide(FilterImages& images, KernelWeights weights, Npp32s length,
                              Npp32s anchor, Npp32s divisor) {
  convolve_and_divide(images, weights, line_mask<kAlong>(length), line_anchor<kAlong>(anchor),
                      divisor);
}

template <Along kAlong>
void convolve_line(FilterImages& images, KernelWeights weights, Npp32s length, Npp32s anchor) {
  if (length == 3 || length == 5 || length == 7) repeat_edge_of_one_float_channel(images);
  convolve_and_divide(images, weights, line_mask<kAlong>(length), line_anchor<kAlong>(anchor), 1);
}

void sum_window(FilterImages& images, NppiSize mask, NppiPoint anchor);

template <Along kAlong>
void sum_line(FilterImages& images, Npp32s length, Npp32s anchor) {
  sum_window(images, line_mask<kAlong>(length), line_anchor<kAlong>(anchor));
}

/// NPP's fixed kernels. It names an edge filter after the edges that it finds, not its derivative.
enum class FixedMask {
  high_pass,
  laplace,
  prewitt_horizontal,
  prewitt_vertical,
  roberts_down,
  roberts_up,
  scharr_horizontal,
  scharr_vertical,
  sobel_horizontal,
  sobel_vertical,
  sobel_horizontal_second,
  sobel_vertical_second,
  sobel_cross,
};

void filter_fixed(FilterImages& images, FixedMask mask, NppiMaskSize size);
void filter_low_pass(FilterImages& images, NppiMaskSize size);

template <FixedMask kMask>
void filter_sized(FilterImages& images, NppiMaskSize size) {
  filter_fixed(images, kMask, size);
}

template <FixedMask kMask>
void filter_3x3(FilterImages& images) {
  filter_fixed(images, kMask, NPP_MASK_SIZE_3_X_3);
}

void filter_bilateral(FilterImages& images, int radius, int step, Npp32f value_variance,
                      Npp32f space_variance);

/// A result whose pointer is null is left out.
NppStatus find_gradient_vectors(Call call, SourceInImage source, Destination x, Destination y,
                                Destination magnitude, Destination angle, NppiSize size,
                                NppiMaskSize mask, NppiNorm norm, NppiBorderType border,
                                GradientKernel kernel);

}  // namespace pixact::npp
