// The filters that are small enough for a single warp of the GPU.
#pragma once

#include "core/series.h"
#include "ops/filter/target.h"

namespace pixact::filtering {

/// A filter's own destination.
inline Target target_of(const Plan& plan) {
  const Stencil& stencil = plan.stencil;
  const Finish<double>& finish = plan.finish;
  Target target{
      stencil.destination, stencil.type, stencil.channels, stencil.keep_channels,
      rounding_for(stencil.type, finish.truncates ? std::optional(finish.bias) : std::nullopt)};
  target.rounding.divisor = finish.divisor;
  return target;
}

/// Whether the rows of results, and the source's pixels under them, are whole aligned chunks.
inline bool has_aligned_rows(const Stencil& stencil) {
  constexpr int kAlignment = 16;
  const std::int64_t bytes = sample_bytes(stencil.type);
  const auto address = [](const void* data) { return reinterpret_cast<std::intptr_t>(data); };
  const std::int64_t own =
      address(stencil.source.data) + (stencil.corner.x * stencil.channels + stencil.lead()) * bytes;
  return (own | stencil.source.stride | address(stencil.destination.data) |
          stencil.destination.stride | stencil.row_samples() * bytes) %
             kAlignment ==
         0;
}

/// Runs a box or a separable filter if it is a small square, and its type is a common one.
bool try_bands_on_gpu(const Plan& plan, Stream stream);

/// The same in registers alone, for aligned images of u8.
bool try_byte_chunks_on_gpu(const Plan& plan, Stream stream);

/// Correlates 8-bit samples with weights in host memory, if they are few, whole and small.
bool try_byte_kernel_on_gpu(const Stencil& stencil, const Target& target, const Series& weights,
                            Stream stream);

}  // namespace pixact::filtering
