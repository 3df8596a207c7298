// The steps of a fused kernel that make a pixel from the pixel at the same place.
#pragma once

#include "pipeline/kernel.cuh"

namespace pixact::gpu::chained {

namespace of_samples {
using pointwise::Op;
#include "ops/pointwise/gpu_math.inc"
}  // namespace of_samples

namespace of_colours {
// Only the parts of groups.inc that are not used here call these.
std::uint32_t pack_bytes(float a, float b, float c, float d);
std::uint32_t pack_shorts(float a, float b, float highest);
float unpack_byte(std::uint32_t word, int byte);
float look_up(const float* table, float index);

#include "ops/colour/math.inc"

// It needs the arithmetic.
#include "ops/colour/groups.inc"
}  // namespace of_colours

/// For a step whose result has other pixels than its source.
template <class Before, class Sample, int kCount>
struct Changed : Before {
  using T = Sample;
  static constexpr int kChannels = kCount;
};

template <class Work, int kChannels>
struct Operands {
  const pointwise::Numbers<Work>& numbers;
  const Work (&as)[kChannels];
  const Work (&bs)[kChannels];
  int channel;

  LANE_FN Work a() const { return as[channel]; }
  LANE_FN Work b() const { return bs[channel]; }
  LANE_FN Work factor(int k) const { return numbers.factors[k]; }
  LANE_FN Work constant(int k) const { return numbers.constants[k][channel]; }
  LANE_FN Work alpha_of_a() const { return as[kChannels - 1]; }
  LANE_FN Work alpha_of_b() const { return bs[kChannels - 1]; }
};

template <class Before, class Out, class Work, int kOp, int kRounding, bool kHasOther, int kShared>
struct Pointwise : Changed<Before, Out, Before::kChannels> {
  static LANE_FN Pixel<Out, Before::kChannels> at(const Arguments& arguments, Spot spot) {
    using namespace of_samples;
    constexpr int kCount = Before::kChannels;
    const auto& [numbers, finish, other] = arguments.shared<PointwiseArguments<Work>>(kShared);
    const PixelOf<Before> a = Before::at(arguments, spot);
    const PixelOf<Before> b = kHasOther ? PixelOf<Before>::load(other, spot) : a;
    Work as[kCount];
    Work bs[kCount];
    LANE_UNROLL
    for (int c = 0; c < kCount; ++c) {
      as[c] = a.template as<Work>(c);
      bs[c] = kHasOther ? b.template as<Work>(c) : numbers.constants[0][c];
    }
    Pixel<Out, kCount> result;
    LANE_UNROLL
    for (int c = 0; c < kCount; ++c) {
      Work value = compute<Op{kOp}, Work>(Operands<Work, kCount>{numbers, as, bs, c});
      if constexpr (kIsFloat<Work> && Op{kOp} != Op::compare) {
        value = scaled<Out>(value, finish);
        if constexpr (!kIsFloat<Out> && Rounding{kRounding} != Rounding::nearest) {
          value = made_whole(value, Rounding{kRounding});
        }
      }
      const auto bits = narrowed<Out>(value);
      result.words[c] = std::is_same_v<Work, float> ? bits : result.word_of(bits);
    }
    return result;
  }
};

/// A pixel as the colour arithmetic takes it. Channel kSwapped trades places with the third.
template <int kSwapped, bool kReplacesAlpha, class T, int kChannels>
LANE_FN void read_colour(const Pixel<T, kChannels>& pixel, float alpha, float (&colour)[4]) {
  colour[1] = colour[2] = 0;
  colour[3] = alpha;
  LANE_UNROLL
  for (int c = 0; c < kChannels; ++c) {
    if (c < 3 || !kReplacesAlpha) colour[c] = pixel.template as<float>(c);
  }
  of_colours::exchange_if(true, colour[kSwapped], colour[2]);
}

template <class T, int kChannels>
LANE_FN Pixel<T, kChannels> round_colour(const float (&colour)[4]) {
  Pixel<T, kChannels> pixel;
  LANE_UNROLL
  for (int c = 0; c < kChannels; ++c) pixel.words[c] = pixel.saturated(colour[c]);
  return pixel;
}

template <class Before, class Out, int kCount, int kSwapped, bool kReplacesAlpha, bool kMixesAlpha,
          int kShared>
struct Mix : Changed<Before, Out, kCount> {
  static LANE_FN Pixel<Out, kCount> at(const Arguments& arguments, Spot spot) {
    const auto& [rows, alpha] = arguments.shared<MixArguments>(kShared);
    float colour[4];
    read_colour<kSwapped, kReplacesAlpha>(Before::at(arguments, spot), alpha, colour);
    if constexpr (kMixesAlpha) {
      of_colours::mix_colour_and_alpha(rows, colour);
    } else {
      of_colours::mix_colour(rows, colour);
    }
    return round_colour<Out, kCount>(colour);
  }
};

template <class Before, int kSwapped, int kSpace, bool kToRgb, int kShared>
struct Space : Before {
  static constexpr int kAtOnce = 1;

  /// u8 passes for u16, which computes what u8's table would hold.
  struct Route {
    using In = std::conditional_t<kIsFloat<typename Before::T>, float, std::uint16_t>;
    static constexpr int kPixels = 1;
  };

  static LANE_FN PixelOf<Before> at(const Arguments& arguments, Spot spot) {
    auto [steps, alpha] = arguments.shared<SpaceArguments>(kShared);
    steps.space = ColourSpace{kSpace};  // Lets the compiler drop the other spaces.
    steps.to_rgb = kToRgb;
    float colours[1][4];
    read_colour<kSwapped, false>(Before::at(arguments, spot), alpha, colours[0]);
    of_colours::transform<Route>(steps, nullptr, colours);
    return round_colour<typename Before::T, Before::kChannels>(colours[0]);
  }
};

/// A route below 0 takes the value.
template <class Before, int kShared, int... kRoutes>
struct Select : Changed<Before, typename Before::T, sizeof...(kRoutes)> {
  static LANE_FN auto at(const Arguments& arguments, Spot spot) {
    using T = typename Before::T;
    const PixelOf<Before> pixel = Before::at(arguments, spot);
    const auto value = Pixel<T, 1>::load(arguments.of_all + kShared).words[0];
    return Pixel<T, sizeof...(kRoutes)>{
        {(kRoutes < 0 ? value : pixel.words[kRoutes < 0 ? 0 : kRoutes])...}};
  }
};

template <class Before, class Entry, int kCount, int kTableChannels, int kShared>
struct Lookup : Changed<Before, Entry, kCount> {
  static LANE_FN Pixel<Entry, kCount> at(const Arguments& arguments, Spot spot) {
    const auto& table = arguments.shared<ConstPlane>(kShared);
    const auto* entries = reinterpret_cast<const Bits<sizeof(Entry)>*>(table.data);
    const PixelOf<Before> indices = Before::at(arguments, spot);
    Pixel<Entry, kCount> result;
    LANE_UNROLL
    for (int c = 0; c < kCount; ++c) {
      const int index = indices.words[c % Before::kChannels] & (table.width - 1);
      result.words[c] = result.word_of(entries[index * kTableChannels + c % kTableChannels]);
    }
    return result;
  }
};

}  // namespace pixact::gpu::chained
