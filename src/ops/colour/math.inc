// The arithmetic of one pixel, on the lane layer with words.h or words.cuh. A pixel is four floats.

template <class V>
LANE_FN V weigh_chroma(const float (&row)[5], const V (&in)[4], V start) {
  return fused(in[1], splat<V>(row[1]), fused(in[2], splat<V>(row[2]), start));
}

/// Channel 0 comes last, so that pixels which share their chroma share the rest of the sum.
template <class V>
LANE_FN V weigh(const float (&row)[5], const V (&in)[4], V start) {
  return fused(in[0], splat<V>(row[0]), weigh_chroma(row, in, start));
}

template <class V>
LANE_FN void mix_colour(const float (&rows)[4][5], V (&pixel)[4]) {
  const V in[4]{pixel[0], pixel[1], pixel[2], pixel[3]};
  LANE_UNROLL
  for (int c = 0; c < 3; ++c) pixel[c] = weigh(rows[c], in, splat<V>(rows[c][4]));
}

template <class V>
LANE_FN void mix_colour_and_alpha(const float (&rows)[4][5], V (&pixel)[4]) {
  const V in[4]{pixel[0], pixel[1], pixel[2], pixel[3]};
  LANE_UNROLL
  for (int c = 0; c < 4; ++c) {
    pixel[c] = weigh(rows[c], in, fused(in[3], splat<V>(rows[c][3]), splat<V>(rows[c][4])));
  }
}

template <class V>
LANE_FN V clamped(V x, float low, float high) {
  return at_most(at_least(x, splat<V>(low)), splat<V>(high));
}

template <class V>
LANE_FN V affine(V x, float scale, float offset) {
  return fused(x, splat<V>(scale), splat<V>(offset));
}

/// `inverse` is the divisor's, to within a few roundings. A quotient that a float holds is exact.
template <class V>
LANE_FN V quotient(V dividend, V divisor, V inverse) {
  const V rough = dividend * inverse;
  return fused(fused(negated(rough), divisor, dividend), inverse, rough);
}

/// 0 where the divisor is within 2^-60 of it, so that nothing which follows can overflow.
template <class V>
LANE_FN V ratio(V dividend, V divisor) {
  return select(magnitude(divisor) > splat<V>(0x1p-60F),
                quotient(dividend, divisor, reciprocal(divisor)), splat<V>(0));
}

/// The coefficients start with the highest power's.
template <class V, class... Rest>
LANE_FN V polynomial(V x, float first, Rest... rest) {
  V sum = splat<V>(first);
  ((sum = fused(sum, x, splat<V>(rest))), ...);
  return sum;
}

/// For a positive normal x. The relative error is about 2^-23 times 1 + |log2 of the result|.
template <class V>
LANE_FN V power(V x, float exponent) {
  using W = Words<V>;
  constexpr std::uint32_t kRootHalf =
      0x3F3504F3;  // x is 2^n times a mantissa from here to twice it.
  const W bits = bits_of(x) + splat<W>(0x3F800000 - kRootHalf);
  const V n = float_from(shift_right<23>(bits) + splat<W>(0x4B000000)) - splat<V>(0x1p23F + 127);
  const V m = float_from((bits & splat<W>(0x7FFFFF)) + splat<W>(kRootHalf)) - splat<V>(1);
  const V log =
      fused(m,
            polynomial(m, 0.123109684F, -0.20586188F, 0.216078226F, -0.239169881F, 0.287903261F,
                       -0.360693268F, 0.480910753F, -0.721347468F, 1.442695F),
            n);

  const V y = clamped(log * splat<V>(exponent), -126, 127);
  const V whole = y + splat<V>(kRounder<float> + 127);
  const V fraction = y - (whole - splat<V>(kRounder<float> + 127));
  return float_from(shift_left<23>(bits_of(whole))) *
         polynomial(fraction, 0.000154531629F, 0.00133908634F, 0.00961808256F, 0.0555035711F,
                    0.240226508F, 0.693147188F, 1.F);
}

/// For x >= 0. A third of the bits guesses x^(-1/3), and a series in its error corrects the root.
template <class V>
LANE_FN V cube_root(V x) {
  const V bits = float_from(shift_right<8>(bits_of(x)) + splat<Words<V>>(0x4B000000));
  const V guess =
      float_from(shift_left<8>(bits_of(affine(bits, -1.F / 3, 0x1p25F / 3 + 0x54A2FA))));
  const V root = x * guess * guess;
  const V error = fused(root, guess, splat<V>(-1));
  return root * polynomial(error, -0.398335493F, 0.45723382F, -0.494040792F, 0.555544372F,
                           -0.666666465F, 1.F);
}

template <class V>
LANE_FN V apply_curve(const colour::Curve& curve, V x) {
  const V bent = power(affine(x, curve.scale, curve.shift), curve.exponent);
  return select(x > splat<V>(curve.knee), affine(bent, curve.gain, curve.offset),
                x * splat<V>(curve.slope));
}

/// To hue in turns, and then saturation and value, or lightness and saturation.
template <bool kIsHls, class V>
LANE_FN void rgb_to_hue(float white, V (&pixel)[4]) {
  const V red = pixel[0];
  const V green = pixel[1];
  const V blue = pixel[2];
  const V most = at_least(at_least(red, green), blue);
  const V least = at_most(at_most(red, green), blue);
  const V chroma = most - least;
  V sixths = fused(chroma, splat<V>(4), red - green);
  sixths = select(green == most, fused(chroma, splat<V>(2), blue - red), sixths);
  sixths = select(red == most, green - blue, sixths);
  sixths = select(sixths < splat<V>(0), fused(chroma, splat<V>(6), sixths), sixths);

  // One reciprocal serves both divisions. A divisor within 2^-30 of 0 gives 0.
  const V sum = most + least;
  const V turn = chroma * splat<V>(6);
  V room = kIsHls ? at_most(sum, splat<V>(2 * white) - sum) : most;
  const auto has_hue = chroma > splat<V>(0x1p-30F);
  const auto has_room = magnitude(room) > splat<V>(0x1p-30F);
  room = select(has_room, room, splat<V>(1));
  const V inverse = reciprocal(turn * room);
  const V saturation =
      select(both(has_hue, has_room), quotient(chroma, room, inverse * turn), splat<V>(0));
  pixel[0] = select(has_hue, quotient(sixths, turn, inverse * room), splat<V>(0));
  pixel[1] = kIsHls ? sum * splat<V>(0.5F) : saturation;
  pixel[2] = kIsHls ? saturation : most;
}

template <bool kIsHls, class V>
LANE_FN void hue_to_rgb(float white, V (&pixel)[4]) {
  const V sixths = (pixel[0] - round_down(pixel[0])) * splat<V>(6);
  const V reach = at_most(pixel[1], splat<V>(white) - pixel[1]) * pixel[2];
  const V most = kIsHls ? pixel[1] + reach : pixel[2];
  const V fall = kIsHls ? reach * splat<V>(-2) : negated(pixel[1]) * pixel[2];
  // A primary falls from full to nothing between one and two sixths of a turn from its own hue.
  const V away[3]{at_most(sixths - splat<V>(1), splat<V>(5) - sixths),
                  at_least(sixths - splat<V>(3), splat<V>(1) - sixths),
                  at_least(sixths - splat<V>(5), splat<V>(3) - sixths)};
  LANE_UNROLL
  for (int c = 0; c < 3; ++c) pixel[c] = fused(fall, clamped(away[c], 0, 1), most);
}

template <class V>
LANE_FN V dot(const V (&in)[3], float first, float second, float third) {
  return fused(in[0], splat<V>(first), fused(in[1], splat<V>(second), in[2] * splat<V>(third)));
}

template <class V>
LANE_FN void rgb_to_xyz(V (&pixel)[4]) {
  const V rgb[3]{pixel[0], pixel[1], pixel[2]};
  pixel[0] = dot(rgb, 0.412453F, 0.357580F, 0.180423F);
  pixel[1] = dot(rgb, 0.212671F, 0.715160F, 0.072169F);
  pixel[2] = dot(rgb, 0.019334F, 0.119193F, 0.950227F);
}

template <class V>
LANE_FN void xyz_to_rgb(V (&pixel)[4]) {
  const V xyz[3]{pixel[0], pixel[1], pixel[2]};
  pixel[0] = dot(xyz, 3.24048134F, -1.53715152F, -0.49853633F);
  pixel[1] = dot(xyz, -0.96925495F, 1.87599000F, 0.04155593F);
  pixel[2] = dot(xyz, 0.05564664F, -0.20404134F, 1.05731107F);
}

// White is the sum of each row of `rgb_to_xyz`, so greys have no chroma.
inline constexpr float kWhiteX = 0.950456F;
inline constexpr float kWhiteZ = 1.088754F;
inline constexpr float kWhiteU = 4 * kWhiteX / (kWhiteX + 15 + 3 * kWhiteZ);
inline constexpr float kWhiteV = 9 / (kWhiteX + 15 + 3 * kWhiteZ);

/// CIE's cube root, which is straight below `toe` cubed.
template <class V>
LANE_FN V cie_root(V x, float toe) {
  return select(x > splat<V>(toe * toe * toe), cube_root(x), affine(x, 841.F / 108, 4.F / 29));
}

template <class V>
LANE_FN V cie_cube(V root, float toe) {
  return select(root > splat<V>(toe), root * root * root,
                (root - splat<V>(4.F / 29)) * splat<V>(108.F / 841));
}

template <bool kIsLab, class V>
LANE_FN void xyz_to_cie(float toe, V (&pixel)[4]) {
  const V xyz[3]{pixel[0], pixel[1], pixel[2]};
  const V root = cie_root(xyz[1], toe);
  pixel[0] = at_least((root - splat<V>(4.F / 29)) * splat<V>(116), splat<V>(0));
  if constexpr (kIsLab) {
    pixel[1] = (cie_root(xyz[0] * splat<V>(1 / kWhiteX), toe) - root) * splat<V>(500);
    pixel[2] = (root - cie_root(xyz[2] * splat<V>(1 / kWhiteZ), toe)) * splat<V>(200);
  } else {
    const V share = ratio(splat<V>(13), dot(xyz, 1, 15, 3));
    pixel[1] = pixel[0] * affine(xyz[0] * share, 4, -13 * kWhiteU);
    pixel[2] = pixel[0] * affine(xyz[1] * share, 9, -13 * kWhiteV);
  }
}

template <bool kIsLab, class V>
LANE_FN void cie_to_xyz(float toe, V (&pixel)[4]) {
  const V lightness = pixel[0];
  const V root = affine(lightness, 1.F / 116, 4.F / 29);
  const V y = cie_cube(root, toe);
  if constexpr (kIsLab) {
    pixel[0] = cie_cube(fused(pixel[1], splat<V>(1.F / 500), root), toe) * splat<V>(kWhiteX);
    pixel[2] = cie_cube(fused(pixel[2], splat<V>(-1.F / 200), root), toe) * splat<V>(kWhiteZ);
  } else {
    // The lightness, and 13 times it times u' and v'.
    const V luv[3]{lightness, fused(lightness, splat<V>(13 * kWhiteU), pixel[1]),
                   fused(lightness, splat<V>(13 * kWhiteV), pixel[2])};
    const V share = ratio(y, luv[2]);
    pixel[0] = share * luv[1] * splat<V>(2.25F);
    pixel[2] = share * dot(luv, 39, -0.75F, -5);
  }
  pixel[1] = y;
}

template <ColourSpace kSpace, class V, int kPixels>
LANE_FN void change_space(const colour::SpaceSteps& steps, V (&pixels)[kPixels][4]) {
  using enum ColourSpace;
  constexpr bool kHasHue = kSpace == hsv || kSpace == hls;
  constexpr bool kIsCie = kSpace == lab || kSpace == luv;
  if (steps.to_rgb) {
    LANE_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      if constexpr (kHasHue) hue_to_rgb<kSpace == hls>(steps.white, pixels[p]);
      if constexpr (kIsCie) cie_to_xyz<kSpace == lab>(steps.toe, pixels[p]);
      if constexpr (!kHasHue) xyz_to_rgb(pixels[p]);
    }
  } else {
    LANE_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      if constexpr (kHasHue) rgb_to_hue<kSpace == hls>(steps.white, pixels[p]);
      if constexpr (!kHasHue) rgb_to_xyz(pixels[p]);
      if constexpr (kIsCie) xyz_to_cie<kSpace == lab>(steps.toe, pixels[p]);
    }
  }
}

/// The middle step of `SpaceSteps`, for each of a group of pixels.
template <class V, int kPixels>
LANE_FN void change_space(const colour::SpaceSteps& steps, V (&pixels)[kPixels][4]) {
  using enum ColourSpace;
  if (steps.space == hsv) return change_space<hsv>(steps, pixels);
  if (steps.space == hls) return change_space<hls>(steps, pixels);
  if (steps.space == lab) return change_space<lab>(steps, pixels);
  if (steps.space == luv) return change_space<luv>(steps, pixels);
  if (steps.space == xyz) return change_space<xyz>(steps, pixels);
}
