// The commonest conversions have loops of their own on the CPU, which do no unused work.
#pragma once

#include <cmath>
#include <cstdint>

#include "ops/colour/plan.h"

namespace pixact::colour {

/// Like `take_route`. The matrix of a short route keeps any u8 result far inside an int.
template <class Run>
bool take_short_route(const Plan& plan, const Matrix<true>& matrix, const Run& run) {
  constexpr float kLargest = 0x1p20F;
  if (matrix.mixes_alpha || std::abs(plan.alpha) > kLargest) return false;
  Matrix<false> colours{};
  bool is_identity = true;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 5; ++column) {
      if (std::abs(matrix.rows[row][column]) > kLargest) return false;
      colours.rows[row][column] = matrix.rows[row][column];
      is_identity &= matrix.rows[row][column] == (row == column ? 1.F : 0.F);
    }
  }
  if (is_identity) {
    return take_route<ByteRoute<kSemiPlanar, kPlanarHalved>, ByteRoute<kPlanarHalved, kSemiPlanar>>(
        plan, Unchanged{}, run);
  }
  using Short = std::uint16_t;
  return take_route<
      ByteRoute<kSemiPlanar, kInterleaved3>, ByteRoute<kSemiPlanar, kInterleaved4>,
      ByteRoute<kPlanarHalved, kInterleaved3>, ByteRoute<kPlanarHalved, kInterleaved4>,
      ByteRoute<kSemiPlanar, kPlanar>, ByteRoute<kPlanarHalved, kPlanar>,
      ByteRoute<kPacked, kInterleaved3>, ByteRoute<kPlanar, kInterleaved3>,
      ByteRoute<kInterleaved3, kInterleaved1>, ByteRoute<kInterleaved4, kInterleaved1>,
      ByteRoute<kInterleaved3, kInterleaved3>, ByteRoute<kInterleaved3, kPlanar>,
      ByteRoute<kInterleaved3, kPlanarHalved>, ByteRoute<kInterleaved3, kSemiPlanar>,
      ByteRoute<kInterleaved4, kPlanarHalved>, ByteRoute<kInterleaved4, kSemiPlanar>,
      Route<Short, Short, kInterleaved3, kInterleaved1 | kInterleaved3>,
      Route<Short, Short, kInterleaved4, kInterleaved1>, Route<float, float, kRgb, kInterleaved1>,
      Route<float, float, kInterleaved3, kInterleaved3>>(plan, colours, run);
}

}  // namespace pixact::colour
