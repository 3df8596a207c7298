// A filter whose arguments have been checked, as the back ends take it.
//
// To a back end a row is a run of samples, in which a window's columns lie `channels` apart. So
// neither the channel count nor the window's size multiplies the kernels.
#pragma once

#include <pixact/filter.h>

#include <cstdint>
#include <optional>
#include <span>

#include "core/border.h"
#include "core/portable.h"
#include "core/sample.h"

namespace pixact::filtering {

/// The pixel of `Border::constant`, as samples.
struct Fill {
  static constexpr int kFewChannels = 4;
  alignas(double) std::byte few[kFewChannels * sizeof(double)];
  const std::byte* many;  ///< In the images' memory. Null if `few`, repeated, gives every channel.

  template <class T>
  [[nodiscard]] PIXACT_HOST_DEVICE T sample(int channel) const {
    return many != nullptr ? reinterpret_cast<const T*>(many)[channel]
                           : reinterpret_cast<const T*>(few)[channel & (kFewChannels - 1)];
  }
};

/// A column of samples in the source or its border.
struct Column {
  int index;  ///< In a row of the source, or kFillIndex.
  int channel;
};

/// Which samples each result depends on, whatever is done with them.
struct Stencil {
  ConstPlane source;
  Plane destination;
  SampleType type;
  int channels;
  Size window;
  Point corner;  ///< In the source, of the window of the destination's first pixel.
  Border border;
  ChannelSet keep_channels;
  Fill fill;

  [[nodiscard]] PIXACT_HOST_DEVICE int source_samples() const { return source.width * channels; }
  [[nodiscard]] PIXACT_HOST_DEVICE int row_samples() const { return destination.width * channels; }
  [[nodiscard]] int area() const { return window.width * window.height; }
  /// The samples from a window's first column to its last, and to its own pixel.
  [[nodiscard]] PIXACT_HOST_DEVICE int halo() const { return (window.width - 1) * channels; }
  [[nodiscard]] PIXACT_HOST_DEVICE int lead() const { return window.width / 2 * channels; }

  /// Rows and columns count from the corner. A row is one of the source, or kFillIndex.
  [[nodiscard]] PIXACT_HOST_DEVICE int row_at(int y) const {
    return border_index(corner.y + y, source.height, border);
  }
  [[nodiscard]] PIXACT_HOST_DEVICE Column column_at(int x, int channel) const {
    const int pixel = border_index(corner.x + x, source.width, border);
    return {pixel == kFillIndex ? kFillIndex : pixel * channels + channel, channel};
  }
  [[nodiscard]] PIXACT_HOST_DEVICE Column column_at(int sample) const {
    return column_at(sample / channels, sample % channels);
  }

  template <class T>
  [[nodiscard]] PIXACT_HOST_DEVICE T sample_at(Column column, int row) const {
    if ((column.index | row) == kFillIndex) return fill.sample<T>(column.channel);
    return reinterpret_cast<const T*>(source.row(row))[column.index];
  }
};

/// How a window's sum becomes a sample.
template <class Real>
struct Finish {
  Real centre = 0;  ///< A further weight for the window's own pixel.
  Real divisor = 1;
  Real reciprocal = 1;
  Real bias = 0;  ///< Added before truncating.
  bool truncates = false;
  bool may_overshoot = true;

  template <class Other>
  [[nodiscard]] Finish<Other> as() const {
    return {Other(centre), Other(divisor), 1 / Other(divisor),
            Other(bias),   truncates,      may_overshoot};
  }
};

struct Plan {
  Stencil stencil;
  Finish<double> finish;
  /// A weight for each column and each row of the window, in host memory. A box has none.
  std::span<const double> across;
  std::span<const double> down;
};

/// Whether f32 holds a box's sums of integers, and tells their means from ties.
inline bool has_exact_float_means(const Stencil& stencil) {
  return stencil.area() < 1 << (24 - 8 * sample_bytes(stencil.type));
}

/// Whether a box's sums are integers that fit i32.
inline bool has_small_integer_sums(const Stencil& stencil) {
  return !is_float(stencil.type) && stencil.area() < 1 << (31 - 8 * sample_bytes(stencil.type));
}

/// For a box of u8 whose sums fit 16 bits and whose means have no ties: what to add to a sum so
/// that dividing it, rounding down, gives the result.
inline std::optional<int> small_byte_box_bias(const Plan& plan) {
  const int area = plan.stencil.area();
  if (!plan.across.empty() || plan.stencil.type != SampleType::u8 || area < 2 || area > 255)
    return {};
  if (plan.finish.truncates) return plan.finish.bias == 0 ? std::optional(0) : std::nullopt;
  return area % 2 == 1 ? std::optional(area / 2) : std::nullopt;
}

/// Like `visit_type`, for the types that filters take.
template <class Function>
void visit_filtered_type(SampleType type, const Function& function) {
  visit_type(type, [&]<class T>() {
    if constexpr (kIsFloat<T> || sizeof(T) == 2 || std::is_same_v<T, std::uint8_t>) {
      function.template operator()<T>();
    }
  });
}

void separable_on_cpu(const Plan& plan);
void separable_on_gpu(const Plan& plan, Stream stream);
void box_on_cpu(const Plan& plan);
void box_on_gpu(const Plan& plan, Stream stream);

/// Writes the sums of a box that `has_small_integer_sums` to a destination of f32.
void integer_sums_on_cpu(const Stencil& stencil);

/// These run a box if it is one of the small ones of u8 that they are quickest at.
bool try_byte_box_on_cpu(const Plan& plan);
bool try_byte_box_on_gpu(const Plan& plan, Stream stream);

/// Runs a separable filter, or a box of integers, if its window fits a tile of shared memory.
bool try_tiles_on_gpu(const Plan& plan, Stream stream);

}  // namespace pixact::filtering
