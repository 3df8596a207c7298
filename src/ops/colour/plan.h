// A colour conversion whose arguments have been checked, as the back ends take it.
#pragma once

#include <pixact/colour_view.h>
#include <pixact/gpu.h>

#include <cstddef>
#include <cstdint>

#include "core/portable.h"
#include "core/sample.h"

namespace pixact::colour {

/// A packing, with what a kernel must know at compile time. Each is a bit of a `LayoutSet`.
enum Layout : unsigned {
  kInterleaved1 = 1 << 0,
  kInterleaved2 = 1 << 1,
  kInterleaved3 = 1 << 2,
  kInterleaved4 = 1 << 3,
  kPlanar = 1 << 4,
  kPlanarHalved = 1 << 5,  ///< Chroma is half as wide, as in all that follow.
  kSemiPlanar = 1 << 6,
  kYuyv = 1 << 7,
  kUyvy = 1 << 8,
};

using LayoutSet = unsigned;
inline constexpr LayoutSet kRgb = kInterleaved3 | kInterleaved4;
inline constexpr LayoutSet kInterleaved = kInterleaved1 | kInterleaved2 | kRgb;
inline constexpr LayoutSet kUnsampled = kInterleaved | kPlanar;
inline constexpr LayoutSet kPacked = kYuyv | kUyvy;
inline constexpr LayoutSet kHalved = kPlanarHalved | kSemiPlanar | kPacked;

inline constexpr int kMaxPlanes = 4;

template <class Byte>
struct Rows {
  Byte* data;
  std::int64_t stride;
  std::int64_t row_bytes;  ///< Less than whole pairs of pixels take, if the chroma is cut.
  int pair_bytes;          ///< What two pixels take.
  int y_shift;             ///< 1 if two rows of pixels share a row.

  PIXACT_HOST_DEVICE Byte* row(int y) const { return data + (y >> y_shift) * stride; }
};

template <class Byte>
struct Side {
  Rows<Byte> planes[kMaxPlanes];
  int plane_count;
  Layout layout = kInterleaved1;
  SampleType type;
  bool swapped;
};

struct Plan {
  Side<const std::byte> source;
  Side<std::byte> destination;
  int width;
  int height;
  float alpha;  ///< The fourth channel of a source that has none, or whose own is replaced.
  bool replaces_alpha;
  bool keeps_alpha;
  bool ends_in_luma;  ///< Neither image has chroma for its last row (pixact/colour_cut.h).
  ColourMix::Chroma chroma;
  float highest;  ///< Of a u16 result, before it is shifted.
  int shift;
};

/// Rearranges without arithmetic.
struct Unchanged {};

/// Leaves alpha as it is, unless kMayMixAlpha and `mixes_alpha`.
template <bool kMayMixAlpha>
struct Matrix {
  float rows[4][5];
  bool mixes_alpha;
};

/// `slope * x` up to the knee, and then `gain * (scale * x + shift)^exponent + offset`.
struct Curve {
  bool applies = false;
  float knee = 0;
  float slope = 0;
  float scale = 1;
  float shift = 0;
  float exponent = 1;
  float gain = 1;
  float offset = 0;
};

struct Scaling {
  float scale[3];
  float offset[3];
};

/// The steps of a conversion between colour spaces, in order.
struct SpaceSteps {
  Scaling input;
  Curve before;
  ColourSpace space;
  bool to_rgb;
  float white;  ///< As HSV and HLS see it. They take unscaled samples, whose differences are exact.
  float toe;    ///< Where CIE's cube root turns straight, as a root.
  Curve after;
  Scaling output;
  bool swaps_output;
};

/// All that a kernel knows at compile time.
template <class InType, class OutType, LayoutSet kFromSet, LayoutSet kToSet>
struct Route {
  using In = InType;
  using Out = OutType;
  static constexpr LayoutSet kFrom = kFromSet;
  static constexpr LayoutSet kTo = kToSet;
  /// A lane takes as many pixels of a row as make a word of the narrower type.
  static constexpr int kPixels = 4 / (sizeof(In) < sizeof(Out) ? sizeof(In) : sizeof(Out));

  static bool serves(const Plan& plan) {
    return plan.source.type == type_of<In>() && plan.destination.type == type_of<Out>() &&
           (plan.source.layout & kFrom) != 0 && (plan.destination.layout & kTo) != 0;
  }

 private:
  template <class T>
  static constexpr SampleType type_of() {
    using enum SampleType;
    if constexpr (kIsFloat<T>) return sizeof(T) == 2 ? f16 : f32;
    if constexpr (std::is_signed_v<T>) return sizeof(T) == 1 ? i8 : i16;
    return sizeof(T) == 1 ? u8 : u16;
  }
};

/// Calls `run(Route{}, transform)` for the first route that serves the plan, if one does.
template <class... Routes, class Transform, class Run>
bool take_route(const Plan& plan, const Transform& transform, const Run& run) {
  return ((Routes::serves(plan) && (run(Routes{}, transform), true)) || ...);
}

template <LayoutSet kFrom, LayoutSet kTo>
using ByteRoute = Route<std::uint8_t, std::uint8_t, kFrom, kTo>;
template <class T, LayoutSet kLayouts>
using GeneralRoute = Route<T, T, kLayouts, kLayouts>;

/// Between them these serve every plan of a mix.
template <class Run>
void take_general_route(const Plan& plan, const Matrix<true>& matrix, const Run& run) {
  take_route<GeneralRoute<std::uint8_t, kUnsampled | kHalved>,
             GeneralRoute<std::uint16_t, kUnsampled | kHalved>,
             GeneralRoute<std::int8_t, kUnsampled>, GeneralRoute<std::int16_t, kUnsampled>,
             GeneralRoute<Half, kUnsampled>, GeneralRoute<float, kUnsampled>,
             Route<std::uint16_t, std::uint8_t, kPlanar | kHalved, kRgb>,
             Route<std::uint8_t, std::uint16_t, kRgb, kPlanar | kHalved>>(plan, matrix, run);
}

/// Tries the back end's own routes first.
template <class... Shorter, class Run>
void take_space_route(const Plan& plan, const SpaceSteps& steps, const Run& run) {
  constexpr LayoutSet kLayouts = kInterleaved1 | kRgb | kPlanar;
  take_route<Shorter..., GeneralRoute<std::uint8_t, kLayouts>,
             GeneralRoute<std::uint16_t, kLayouts>, GeneralRoute<float, kLayouts>>(plan, steps,
                                                                                   run);
}

void run_on_cpu(const Plan& plan, const Matrix<true>& matrix);
void run_on_cpu(const Plan& plan, const SpaceSteps& steps);
void run_on_gpu(const Plan& plan, const Matrix<true>& matrix, Stream stream);
void run_on_gpu(const Plan& plan, const SpaceSteps& steps, Stream stream);

}  // namespace pixact::colour
