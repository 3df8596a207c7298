// A resize whose arguments have been checked, as the back ends take it. Both blend rows first, and
// then the columns of that result.
#pragma once

#include <pixact/gpu.h>

#include <cstdint>
#include <type_traits>

#include "core/portable.h"
#include "core/sample.h"
#include "ops/resize/axis.h"

namespace pixact::resizing {

struct Plan {
  Plane destination;
  ConstPlane source;
  SampleType type;
  int channels;
  ChannelSet keep_channels;
  Axis columns;
  Axis rows;
};

/// The sample types that can be blended.
template <class T>
inline constexpr bool kBlends = kIsFloat<T> || std::is_same_v<T, std::uint8_t> || sizeof(T) == 2 ||
                                std::is_same_v<T, std::int32_t>;

/// Calls `function.template operator()<T>()` for a type that can be blended.
template <class Function>
void visit_blended(SampleType type, const Function& function) {
  visit_type(type, [&]<class T>() {
    if constexpr (kBlends<T>) function.template operator()<T>();
  });
}

/// Those that have CPU code of their own for short filters.
template <class T>
inline constexpr bool kIsCommon =
    std::is_same_v<T, std::uint8_t> || std::is_same_v<T, std::uint16_t> || std::is_same_v<T, float>;

void run_on_cpu(const Plan& plan);
void run_on_gpu(const Plan& plan, Stream stream);

}  // namespace pixact::resizing
