// The eight ways in which TIFF and EXIF let a file store its picture.
#pragma once

#include <pixact/image.h>

namespace pixact::io {

/// Which sides of the upright picture the first stored row and column are. The numbers are those
/// of the Orientation tag.
enum class Orientation {
  top_left = 1,
  top_right,
  bottom_right,
  bottom_left,
  left_top,
  right_top,
  right_bottom,
  left_bottom,
};

/// Cameras write 0 for "unknown", so a value outside the eight means that the picture is upright.
Orientation orientation_from_tag(int value);

Image turn_upright(Image stored, Orientation orientation);

}  // namespace pixact::io
