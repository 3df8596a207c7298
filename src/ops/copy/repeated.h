// A row of one pixel, from which the CPU copies its fills.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

namespace pixact::copying {

inline std::vector<std::byte> repeated(std::span<const std::byte> pixel, int count) {
  std::vector<std::byte> row(pixel.size() * count);
  std::ranges::copy(pixel, row.begin());
  for (std::size_t done = pixel.size(); done < row.size(); done *= 2) {
    std::memcpy(&row[done], row.data(), std::min(done, row.size() - done));
  }
  return row;
}

}  // namespace pixact::copying
