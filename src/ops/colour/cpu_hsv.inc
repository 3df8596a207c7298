// RGB to HSV for interleaved u8 on the CPU, with the bits of math.inc. All that comes before the
// two divisions is exact in 16 bits, and for such small integers `quotient` rounds as a division
// does.

/// Whether `bytes_to_hsv` does these steps.
bool are_bytes_to_hsv(const Plan& plan, const colour::SpaceSteps& steps) {
  return colour::ByteRoute<colour::kInterleaved3, colour::kInterleaved3>::serves(plan) &&
         steps.space == ColourSpace::hsv && !steps.to_rgb && !steps.swaps_output &&
         std::abs(steps.output.offset[2]) < 0.4995F;  // It leaves the value as it is.
}

using Bytes = Lanes<std::uint8_t>;
using Shorts = Lanes<std::int16_t>;

/// The first or the second half of each 16 bytes. `ReorderDemote2To` puts the halves back.
template <class V>
LANE_FN auto widened(V narrow, int half) {
  const hn::DFromV<V> d;
  return hn::BitCast(hn::RebindToSigned<hn::RepartitionToWide<decltype(d)>>{},
                     half == 0 ? hn::InterleaveLower(d, narrow, hn::Zero(d))
                               : hn::InterleaveUpper(d, narrow, hn::Zero(d)));
}

/// The hue is `(sixths * chroma + rising - falling) / (6 * chroma)`.
struct Hue {
  Bytes sixths;
  Bytes rising;
  Bytes falling;

  LANE_FN Hue(Bytes red, Bytes green, Bytes blue, Bytes most) {
    const auto choose = [&](Bytes near_red, Bytes near_green, Bytes near_blue) HWY_ATTR {
      return select(red == most, near_red, select(green == most, near_green, near_blue));
    };
    sixths =
        choose(hn::IfThenElseZero(green < blue, splat<Bytes>(6)), splat<Bytes>(2), splat<Bytes>(4));
    rising = choose(green, blue, red);
    falling = choose(blue, red, green);
  }
};

/// `255 * dividend / divisor + bias`, rounded.
LANE_FN Shorts scaled_quotient(Shorts dividend, Shorts divisor, float bias) {
  const Tag<float> reals;
  const auto half_of = [&](int half) HWY_ATTR {
    const Real share = hn::ConvertTo(reals, widened(dividend, half)) /
                       hn::ConvertTo(reals, widened(divisor, half));
    return nearest_integers(affine(share, 255, bias));
  };
  return hn::ReorderDemote2To(Tag<std::int16_t>{}, half_of(0), half_of(1));
}

HWY_NOINLINE void bytes_to_hsv(const Plan& plan, const void* transform, const float* /*table*/,
                               const RowPair& pair, int width) {
  const Tag<std::uint8_t> bytes;
  const float bias = static_cast<const colour::SpaceSteps*>(transform)->output.offset[0];
  const bool swapped = plan.source.swapped;
  for (int row = 0; row < pair.rows; ++row) {
    const auto* from = reinterpret_cast<const std::uint8_t*>(pair.source[0][row]);
    auto* to = reinterpret_cast<std::uint8_t*>(pair.destination[0][row]);
    for (int x = 0; x < 3 * width; x += 3 * kLanes<std::uint8_t>) {
      prefetch_ahead<3 * kLanes<std::uint8_t>>(from + x, pair.source_ahead[0]);
      prefetch_ahead<3 * kLanes<std::uint8_t>>(to + x, pair.destination_ahead[0]);
      Bytes rgb[3];
      hn::LoadInterleaved3(bytes, from + x, rgb[0], rgb[1], rgb[2]);
      if (swapped) std::swap(rgb[0], rgb[2]);
      const Bytes value = hn::Max(hn::Max(rgb[0], rgb[1]), rgb[2]);
      const Bytes chroma = value - hn::Min(hn::Min(rgb[0], rgb[1]), rgb[2]);
      const Hue hue(rgb[0], rgb[1], rgb[2], value);
      Shorts hues[2];
      Shorts saturations[2];
      LANE_UNROLL
      for (int half = 0; half < 2; ++half) {
        const Shorts one = splat<Shorts>(1);  // Where a divisor is 0, so is its dividend.
        const Shorts range = widened(chroma, half);
        const Shorts around = widened(hue.sixths, half) * range + widened(hue.rising, half) -
                              widened(hue.falling, half);
        hues[half] = scaled_quotient(around, hn::Max(range * splat<Shorts>(6), one), bias);
        saturations[half] = scaled_quotient(range, hn::Max(widened(value, half), one), bias);
      }
      hn::StoreInterleaved3(hn::ReorderDemote2To(bytes, hues[0], hues[1]),
                            hn::ReorderDemote2To(bytes, saturations[0], saturations[1]), value,
                            bytes, to + x);
    }
  }
}
