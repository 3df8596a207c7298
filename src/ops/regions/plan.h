// Operations on regions whose arguments have been checked, as the back ends take them.
#pragma once

#include <pixact/gpu.h>
#include <pixact/regions.h>

#include <cstdint>

#include "core/portable.h"

namespace pixact::regions {

inline constexpr int kGeometryColumns = static_cast<int>(RegionColumn::sum);
inline constexpr int kColumnsPerChannel = 4;

struct Plan {
  ConstPlane labels;
  int label_bytes;
  std::uint32_t first_label;  ///< That of the table's first row.
  Plane table;
  ConstPlane intensity;
  SampleType intensity_type;
  int channels;  ///< 0 without an intensity image.
};

void measure_on_cpu(const Plan& plan);
void measure_on_gpu(const Plan& plan, Stream stream);

/// An image of bytes in which each pixel depends on a few pixels of a source.
struct Drawing {
  enum class Kind { boundaries, colours };

  Kind kind;
  ConstPlane source;
  SampleType type;
  Plane destination;
  bool invert;
};

void draw_on_cpu(const Drawing& drawing);
void draw_on_gpu(const Drawing& drawing, Stream stream);

}  // namespace pixact::regions
