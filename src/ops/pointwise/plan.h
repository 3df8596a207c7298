// A function of one or two samples, as the back ends take it.
#pragma once

#include <pixact/arithmetic.h>

#include <cmath>
#include <cstdint>
#include <utility>

#include "core/portable.h"
#include "core/sample.h"

namespace pixact::pointwise {

/// math.inc defines them. Each run of them is in the order of its public enum.
enum class Op : std::int32_t {
  cast,

  add,
  subtract,
  multiply,
  divide,
  abs_difference,
  minimum,
  maximum,

  abs,
  square,
  sqrt,
  exp,
  log,

  blend,
  replace,
  premultiply,
  composite,

  compare,

  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
};

inline constexpr int kConstants = 4;
/// Constants may differ between this many channels. More take a plan for each channel.
inline constexpr int kMaxPeriod = 4;

/// The last steps of every result.
template <class Real>
struct Finish {
  Real scale = 1;
  Real offset = -Real{};  ///< Adding it leaves both zeros as they are.
  Real for_nan = 0;
  Rounding rounding = Rounding::nearest;

  [[nodiscard]] bool scales() const { return scale != 1 || offset != 0; }
};

/// The numbers of a plan, in the type that it is computed in.
template <class Work>
struct Numbers {
  Work constants[kConstants][kMaxPeriod] = {};  ///< For each channel. The first is an absent `b`.
  Work factors[6] = {};                         ///< For all channels.
  bool weighs_colours = false;                  ///< `composite` multiplies its inputs by alpha...
  bool divides_colours = false;                 ///< ...and divides its result by it.
};

struct Plan {
  Op op = Op::cast;
  Numbers<double> numbers{};
  Finish<double> finish{};
  ChannelSet keep_channels = 0;

  // Widths count samples.
  ConstPlane a{};
  ConstPlane b{};
  Plane destination{};
  SampleType source_type{};
  SampleType destination_type{};
  int period = 1;  ///< The channels, or 1 if all are treated alike.
};

void run_on_cpu(const Plan& plan);
void run_on_gpu(const Plan& plan, Stream stream);

constexpr bool has_alpha(Op op) { return op == Op::premultiply || op == Op::composite; }
constexpr bool is_bitwise(Op op) { return op >= Op::bit_and; }

/// Whether f32 would misround results of 16-bit integers.
constexpr bool needs_many_bits(Op op) {
  return op == Op::multiply || op == Op::divide || (op >= Op::square && op <= Op::log);
}

template <class T>
inline constexpr bool kIsShortInteger = sizeof(T) == 2 && !kIsFloat<T>;

/// Calls `function.template operator()<Real>()` with the float type that samples are computed in.
template <class In, class Out, class Function>
void visit_real(Op op, const Function& function) {
  using Real = std::common_type_t<RealFor<In>, RealFor<Out>>;
  if constexpr (kIsShortInteger<In> && std::is_same_v<In, Out>) {
    if (needs_many_bits(op)) return function.template operator()<double>();
  }
  function.template operator()<Real>();
}

/// Calls `function.template operator()<op>()`, for an op from kFirst to kLast.
template <Op kFirst, Op kLast, class Function>
PIXACT_HOST_DEVICE void visit_op(Op op, const Function& function) {
  if constexpr (kFirst == kLast) {
    function.template operator()<kFirst>();
  } else {
    constexpr int kMiddle = (static_cast<int>(kFirst) + static_cast<int>(kLast)) / 2;
    if (op <= Op{kMiddle}) return visit_op<kFirst, Op{kMiddle}>(op, function);
    visit_op<Op{kMiddle + 1}, kLast>(op, function);
  }
}

/// For an integer type, every number must be in its range.
template <class Work>
Numbers<Work> numbers_as(const Numbers<double>& numbers) {
  Numbers<Work> result{{}, {}, numbers.weighs_colours, numbers.divides_colours};
  for (int k = 0; k < kConstants; ++k) {
    for (int c = 0; c < kMaxPeriod; ++c) {
      result.constants[k][c] = static_cast<Work>(numbers.constants[k][c]);
    }
  }
  for (int k = 0; k < 6; ++k) result.factors[k] = static_cast<Work>(numbers.factors[k]);
  return result;
}

template <class Real>
Finish<Real> finish_as(const Finish<double>& finish) {
  return {static_cast<Real>(finish.scale), static_cast<Real>(finish.offset),
          static_cast<Real>(finish.for_nan), finish.rounding};
}

/// Rounds to nearest and saturates. The lane layer's trick does not reach 64 bits.
template <class T>
PIXACT_HOST_DEVICE T to_long_integer(double value) {
  constexpr T kLowest = std::is_signed_v<T> ? INT64_MIN : 0;
  constexpr T kHighest = ~kLowest;
  if (value >= static_cast<double>(kHighest)) return kHighest;
  return value <= static_cast<double>(kLowest) ? kLowest : static_cast<T>(rint(value));
}

}  // namespace pixact::pointwise
