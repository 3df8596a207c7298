// A distance transform whose arguments have been checked, and the steps that both back ends take.
//
// Each first finds every pixel's gap: its distance to the nearest site of its own column. A pixel's
// nearest site then lies in the first column u of its row with the least gap(u)^2 + (x - u)^2.
#pragma once

#include <pixact/distance.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <type_traits>

#include "core/portable.h"
#include "core/sample.h"

namespace pixact::distancing {

/// Up to this side, coordinates fit i16 and squared distances 31 bits.
inline constexpr int kMaxNarrowSide = INT16_MAX;

/// The gap of a column without a site. It is longer than any distance, and with any other column's
/// offset its square still fits the type of squared distances.
template <class Square>
inline constexpr int kNoGap = sizeof(Square) == 4 ? 46'341 : 2 * kMaxDistanceSide;

/// Stands, with either sign, for the row of a site that does not exist.
inline constexpr int kNoRow = 4 * kMaxDistanceSide;

struct Plan {
  ConstPlane source;
  SampleType type;
  double lowest_site = 0;
  double highest_site = 0;
  bool invert;
  Plane distances;  ///< Each result may be null.
  DistanceFormat format;
  Plane sites{};
  bool has_short_sites = false;
  Plane offsets{};
  bool has_unsigned_offsets = false;
  bool prefers_lower = false;

  [[nodiscard]] bool is_narrow() const {
    return std::max(source.width, source.height) <= kMaxNarrowSide;
  }
  [[nodiscard]] PIXACT_HOST_DEVICE bool needs_sites() const {
    return sites.data != nullptr || offsets.data != nullptr;
  }
};

template <class T>
struct SiteTest {
  T lowest;
  T highest;
  bool invert;

  explicit SiteTest(const Plan& plan)
      : lowest(static_cast<T>(plan.lowest_site)),
        highest(static_cast<T>(plan.highest_site)),
        invert(plan.invert) {}

  PIXACT_HOST_DEVICE bool operator()(T sample) const {
    return ((sample >= lowest) & (sample <= highest)) != invert;
  }
};

/// Like `visit_type`, for all but f16.
template <class Function>
void visit_source(SampleType type, const Function& function) {
  visit_type(type, [&]<class T>() {
    if constexpr (!std::is_same_v<T, Half>) function.template operator()<T>();
  });
}

/// The sites, for each column of each band of 32 rows. They tell any pixel's gap in a few steps.
struct Bands {
  static constexpr int kRows = 32;

  std::uint32_t* sites;  ///< Bit i stands for the band's row i.
  int* above;            ///< The row of the last site before the band.
  int* below;            ///< The row of the first site after it.
  int pitch;
  int count;

  /// Rows have room for whole vectors.
  static int pitch_of(const ConstPlane& image) { return round_up(image.width, 16); }
  static std::size_t bytes_for(const ConstPlane& image) {
    return 3 * sizeof(int) * pitch_of(image) * divide_up(image.height, kRows);
  }

  Bands(const ConstPlane& image, void* memory)
      : sites(static_cast<std::uint32_t*>(memory)),
        pitch(pitch_of(image)),
        count(divide_up(image.height, kRows)) {
    above = static_cast<int*>(memory) + index(count, 0);
    below = above + index(count, 0);
  }

  [[nodiscard]] PIXACT_HOST_DEVICE std::int64_t index(int band, int x) const {
    return std::int64_t{band} * pitch + x;
  }

  /// The row of the last of some of a band's sites, if there are any.
  PIXACT_HOST_DEVICE static int last_row(int band, std::uint32_t bits, int otherwise) {
#ifdef __CUDA_ARCH__
    return bits == 0 ? otherwise : band * kRows + 31 - __clz(bits);
#else
    return bits == 0 ? otherwise : band * kRows + 31 - __builtin_clz(bits);
#endif
  }
  PIXACT_HOST_DEVICE static int first_row(int band, std::uint32_t bits, int otherwise) {
    return last_row(band, bits & -bits, otherwise);
  }

  /// The row of the nearest site in a pixel's column; unless asked, the higher of two.
  [[nodiscard]] PIXACT_HOST_DEVICE int nearest_row(int x, int y, bool prefers_lower = false) const {
    const int band = y / kRows;
    const std::int64_t at = index(band, x);
    const std::uint32_t later = ~1U << y % kRows;
    const int up = last_row(band, sites[at] & ~later, above[at]);
    const int down = first_row(band, sites[at] & later, below[at]);
    return y - up + int{prefers_lower} <= down - y ? up : down;
  }
};

/// Below this, the f32 root of a square gives the same distances as the f64 root.
inline constexpr std::uint32_t kSmallSquare = 1 << 22;

/// The sample for a squared distance. `kIsSmall` promises that it is below kSmallSquare.
template <DistanceFormat kFormat, bool kIsSmall, class Square>
PIXACT_HOST_DEVICE auto distance_of(Square square) {
  using enum DistanceFormat;
  using Real = std::conditional_t<kIsSmall && kFormat != float64, float, double>;
  using Signed = std::conditional_t<kIsSmall, int, std::make_signed_t<Square>>;
  if constexpr (kFormat == squared) {
    return static_cast<std::uint32_t>(std::min<Square>(square, UINT32_MAX));
  } else {
    const Real root = std::sqrt(static_cast<Real>(static_cast<Signed>(square)));
    if constexpr (kFormat == whole) {
      return static_cast<std::uint16_t>(std::min(static_cast<int>(root), UINT16_MAX));
    } else {
      return static_cast<std::conditional_t<kFormat == float32, float, double>>(root);
    }
  }
}

/// The sample for an image without a site.
template <class T>
inline constexpr T kNoDistance =
    kIsFloat<T> ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max();

/// Returns `function.template operator()<kFormat>()`.
template <class Function>
decltype(auto) visit_format(DistanceFormat format, const Function& function) {
  using enum DistanceFormat;
  if (format == float32) return function.template operator()<float32>();
  if (format == float64) return function.template operator()<float64>();
  if (format == whole) return function.template operator()<whole>();
  return function.template operator()<squared>();
}

template <class T>
PIXACT_HOST_DEVICE void store_pair(const Plane& plane, Point pixel, int first, int second) {
  T* const pair = reinterpret_cast<T*>(plane.row(pixel.y)) + 2 * pixel.x;
  pair[0] = static_cast<T>(first);
  pair[1] = static_cast<T>(second);
}

/// Writes a pixel's site into the results that hold it.
PIXACT_HOST_DEVICE void store_site(const Plan& plan, Point pixel, Point site) {
  if (plan.has_short_sites) {
    store_pair<std::int16_t>(plan.sites, pixel, site.x, site.y);
  } else if (plan.sites.data != nullptr) {
    store_pair<std::int32_t>(plan.sites, pixel, site.x, site.y);
  }
  const Point offset{pixel.x - site.x, pixel.y - site.y};
  if (plan.has_unsigned_offsets) {
    store_pair<std::uint16_t>(plan.offsets, pixel, ::abs(offset.x), ::abs(offset.y));
  } else if (plan.offsets.data != nullptr) {
    store_pair<std::int16_t>(plan.offsets, pixel, offset.x, offset.y);
  }
}

void run_on_cpu(const Plan& plan);
void run_on_gpu(const Plan& plan, Stream stream);

}  // namespace pixact::distancing
