#include "io/orientation.h"

#include <algorithm>
#include <cstring>

namespace pixact::io {
namespace {

/// Where the pixels of the upright image lie in the stored one.
struct Walk {
  const std::byte* origin;
  std::int64_t x_step;  ///< In bytes.
  std::int64_t y_step;
};

bool is_transposed(Orientation orientation) { return orientation >= Orientation::left_top; }

Walk plan_walk(const ConstView& stored, Orientation orientation) {
  using enum Orientation;
  const bool from_last_column = orientation == top_right || orientation == bottom_right ||
                                orientation == right_bottom || orientation == left_bottom;
  const bool from_last_row = orientation == bottom_right || orientation == bottom_left ||
                             orientation == right_top || orientation == right_bottom;
  const std::byte* origin =
      stored.at(from_last_column ? stored.width - 1 : 0, from_last_row ? stored.height - 1 : 0);
  const std::int64_t column_step = from_last_column ? -stored.pixel_bytes() : stored.pixel_bytes();
  const std::int64_t row_step = from_last_row ? -stored.stride : stored.stride;
  return is_transposed(orientation) ? Walk{origin, row_step, column_step}
                                    : Walk{origin, column_step, row_step};
}

/// `kPixelBytes` lets the compiler turn the common copies into moves; 0 stands for any size.
template <int kPixelBytes>
void gather(const Walk walk, const View upright) {
  // A transposing walk touches one stored row for each column. Bands keep those rows in cache.
  constexpr int kBandWidth = 128;
  const int pixel_bytes = kPixelBytes > 0 ? kPixelBytes : upright.pixel_bytes();
  for (int left = 0; left < upright.width; left += kBandWidth) {
    const int right = std::min(left + kBandWidth, upright.width);
    for (int y = 0; y < upright.height; ++y) {
      std::byte* pixel = upright.at(left, y);
      for (int x = left; x < right; ++x, pixel += pixel_bytes) {
        std::memcpy(pixel, walk.origin + x * walk.x_step + y * walk.y_step, pixel_bytes);
      }
    }
  }
}

}  // namespace

Orientation orientation_from_tag(int value) {
  return value >= 1 && value <= 8 ? static_cast<Orientation>(value) : Orientation::top_left;
}

Image turn_upright(Image stored, Orientation orientation) {
  if (orientation == Orientation::top_left) return stored;
  Image upright(is_transposed(orientation) ? Size{stored.height(), stored.width()} : stored.size(),
                stored.type(), stored.channels());
  const Walk walk = plan_walk(stored, orientation);
  switch (stored.view().pixel_bytes()) {
    case 1:
      gather<1>(walk, upright);
      break;
    case 3:
      gather<3>(walk, upright);
      break;
    default:
      gather<0>(walk, upright);
  }
  return upright;
}

}  // namespace pixact::io
