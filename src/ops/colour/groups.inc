// Takes a group of neighbouring pixels from any layout, through a transform, to any other.
//
// A lane holds a route's `kPixels` pixels of a row, which are whole words of each plane, or half a
// word. A back end supplies a `Port` that moves those:
//
//   load<kBytes>(plane, row, words), store<kBytes>(plane, row, words)    for row 0 or 1 of a pair
//   load_destination<kBytes>(row, words)
//   is_partial(), holds(pixel)     whether the image ends in some lane; whether it reaches a pixel
//
// It also supplies these. The samples to be packed are never NaN, and round as `saturate_to` does.
//
//   pack_bytes(a, b, c, d)         a word of u8; on the CPU the samples are below 2^31
//   pack_shorts(a, b, highest)     a word of u16
//   unpack_byte(word, byte), look_up(table, x)

using Real = Lanes<float>;
using Word = Words<Real>;

template <class T, class Port, int kCount>
LANE_FN void load_samples(const Port& port, int plane, int row, Real (&samples)[kCount]) {
  constexpr int kSize = sizeof(T);
  Word words[divide_up(kCount * kSize, 4)];
  port.template load<kCount * kSize>(plane, row, words);
  LANE_UNROLL
  for (int i = 0; i < kCount; ++i) {
    if constexpr (kSize == 4) {
      samples[i] = float_from(words[i]);
    } else if constexpr (std::is_same_v<T, std::uint8_t>) {
      samples[i] = unpack_byte(words[i / 4], i % 4);
    } else {
      samples[i] = sample_in<T>(words[i * kSize / 4], i * kSize % 4);
    }
  }
}

/// The samples from `first` on, as many as fit a word or as there are.
template <class T, int kCount>
LANE_FN Word pack_word(const colour::Plan& plan, const Real (&samples)[kCount], int first) {
  const Real low = samples[first];
  const Real next = samples[(first + 1) % kCount];
  if constexpr (sizeof(T) == 4) {
    return bits_of(low);
  } else if constexpr (std::is_same_v<T, std::uint16_t>) {
    return shift_left(pack_shorts(low, next, plan.highest), plan.shift);
  } else if constexpr (sizeof(T) == 2) {
    return join_halves(saturate_to<T>(low), saturate_to<T>(next));
  } else if constexpr (std::is_signed_v<T>) {
    return join_bytes(saturate_to<T>(low), saturate_to<T>(next), saturate_to<T>(samples[first + 2]),
                      saturate_to<T>(samples[first + 3]));
  } else {
    return pack_bytes(low, next, samples[(first + 2) % kCount], samples[(first + 3) % kCount]);
  }
}

template <class T, bool kHasAlpha = false, class Port, int kCount>
LANE_FN void store_samples(const colour::Plan& plan, const Port& port, int plane, int row,
                           const Real (&samples)[kCount]) {
  constexpr int kSize = sizeof(T);
  constexpr int kWords = divide_up(kCount * kSize, 4);
  Word words[kWords];
  LANE_UNROLL
  for (int i = 0; i < kWords; ++i) words[i] = pack_word<T>(plan, samples, i * 4 / kSize);
  if constexpr (kHasAlpha) {
    if (plan.keeps_alpha) {
      constexpr std::uint32_t kAlpha = ~0U << (32 - 8 * kSize);
      Word old[kWords];
      port.template load_destination<kCount * kSize>(row, old);
      LANE_UNROLL
      for (int i = kSize - 1; i < kWords; i += kSize) {
        words[i] = (words[i] & splat<Word>(~kAlpha)) | (old[i] & splat<Word>(kAlpha));
      }
    }
  }
  port.template store<kCount * kSize>(plane, row, words);
}

LANE_FN void exchange_if(bool condition, Real& a, Real& b) {
  const Real first = condition ? b : a;
  b = condition ? a : b;
  a = first;
}

/// Where a sample of a layout lies.
struct Place {
  int plane;
  int index;
};

/// Where the channel of a group's pixel lies.
PIXACT_HOST_DEVICE constexpr Place place_of(colour::LayoutSet layout, int pixel, int channel) {
  using namespace colour;
  if ((layout & kInterleaved) != 0) return {0, pixel * std::bit_width(layout) + channel};
  if (layout == kPlanar) return {channel, pixel};
  if ((layout & kPacked) != 0) {
    const int index = channel == 0 ? 2 * pixel : pixel / 2 * 4 + 2 * channel - 1;
    return {0, layout == kYuyv ? index : index ^ 1};
  }
  if (channel == 0) return {0, pixel};
  return layout == kSemiPlanar ? Place{1, pixel / 2 * 2 + channel - 1} : Place{channel, pixel / 2};
}

/// How many samples of a group lie in a plane.
PIXACT_HOST_DEVICE constexpr int samples_in(colour::LayoutSet layout, int plane, int pixels) {
  using namespace colour;
  if ((layout & kInterleaved) != 0) return plane == 0 ? pixels * std::bit_width(layout) : 0;
  if (layout == kPlanar) return pixels;
  if (layout == kPlanarHalved) return plane == 0 ? pixels : plane < 3 ? pixels / 2 : 0;
  if (layout == kSemiPlanar) return plane < 2 ? pixels : 0;
  return plane == 0 ? 2 * pixels : 0;
}

template <colour::LayoutSet kLayout>
inline constexpr int kChannelsOf = (kLayout & colour::kInterleaved) != 0 ? std::bit_width(kLayout)
                                   : kLayout == colour::kPlanar          ? 4
                                                                         : 3;

/// Reads the planes from kPlane on.
template <class T, colour::LayoutSet kLayout, int kPlane = 0, class Port, int kPixels>
LANE_FN void read_planes(const colour::Plan& plan, const Port& port, int row,
                         Real (&pixels)[kPixels][4]) {
  constexpr int kCount = kPlane < colour::kMaxPlanes ? samples_in(kLayout, kPlane, kPixels) : 0;
  if constexpr (kCount > 0) {
    if (kPlane == 3 && plan.source.plane_count == 3) return;
    Real samples[kCount];
    load_samples<T>(port, kPlane, row, samples);
    LANE_UNROLL
    for (int i = 0; i < kPixels * kChannelsOf<kLayout>; ++i) {
      const Place place = place_of(kLayout, i % kPixels, i / kPixels);
      if (place.plane == kPlane) pixels[i % kPixels][i / kPixels] = samples[place.index];
    }
    read_planes<T, kLayout, kPlane + 1>(plan, port, row, pixels);
  }
}

/// Writes the planes from kPlane on, or only the first.
template <class T, colour::LayoutSet kLayout, int kPlane = 0, class Port, int kPixels>
LANE_FN void write_planes(const colour::Plan& plan, const Port& port, int row, bool only_first,
                          const Real (&pixels)[kPixels][4]) {
  constexpr int kCount = kPlane < colour::kMaxPlanes ? samples_in(kLayout, kPlane, kPixels) : 0;
  if constexpr (kCount > 0) {
    if ((kPlane == 1 && only_first) || (kPlane == 3 && plan.destination.plane_count == 3)) return;
    Real samples[kCount];
    LANE_UNROLL
    for (int i = 0; i < kPixels * kChannelsOf<kLayout>; ++i) {
      const Place place = place_of(kLayout, i % kPixels, i / kPixels);
      if (place.plane == kPlane) samples[place.index] = pixels[i % kPixels][i / kPixels];
    }
    store_samples<T, kLayout == colour::kInterleaved4>(plan, port, kPlane, row, samples);
    write_planes<T, kLayout, kPlane + 1>(plan, port, row, only_first, pixels);
  }
}

/// Reads the source, whose layout is one of the set.
template <class T, colour::LayoutSet kSet, class Port, int kPixels>
LANE_FN void read_group(const colour::Plan& plan, const Port& port, int row,
                        Real (&pixels)[kPixels][4]) {
  constexpr colour::LayoutSet kLayout = std::bit_floor(kSet);
  if constexpr (kLayout != kSet) {
    if (plan.source.layout != kLayout)
      return read_group<T, kSet - kLayout>(plan, port, row, pixels);
  }
  LANE_UNROLL
  for (int p = 0; p < kPixels; ++p) {
    pixels[p][1] = pixels[p][2] = splat<Real>(0);
    pixels[p][3] = splat<Real>(plan.alpha);
  }
  read_planes<T, kLayout>(plan, port, row, pixels);
  constexpr bool kIsRgb = (kLayout & colour::kRgb) != 0;
  LANE_UNROLL
  for (int p = 0; p < kPixels; ++p) {
    if (kIsRgb || kLayout >= colour::kSemiPlanar) {
      exchange_if(plan.source.swapped, pixels[p][kIsRgb ? 0 : 1], pixels[p][2]);
    }
    if (kChannelsOf<kLayout> == 4 && plan.replaces_alpha) pixels[p][3] = splat<Real>(plan.alpha);
  }
}

template <class T, colour::LayoutSet kSet, class Port, int kPixels>
LANE_FN void write_group(const colour::Plan& plan, const Port& port, int row, bool only_first,
                         const Real (&pixels)[kPixels][4]) {
  constexpr colour::LayoutSet kLayout = std::bit_floor(kSet);
  if constexpr (kLayout != kSet) {
    if (plan.destination.layout != kLayout) {
      return write_group<T, kSet - kLayout>(plan, port, row, only_first, pixels);
    }
  }
  write_planes<T, kLayout>(plan, port, row, only_first, pixels);
}

/// Gives both pixels of each pair their shared chroma. `above` takes the sums of a block's first
/// row to its second. A pixel past the image's edge counts as its neighbour.
template <class T, class Port, int kPixels>
LANE_FN void subsample(const colour::Plan& plan, const Port& port, bool is_second_row,
                       Real (&pixels)[kPixels][4], Real (&above)[kPixels]) {
  using enum ColourMix::Chroma;
  if (port.is_partial()) {
    LANE_UNROLL
    for (int i = 0; i < kPixels / 2 * 3; ++i) {
      const int p = i / 3 * 2 + 1;
      pixels[p][i % 3] = select(port.holds(p), pixels[p][i % 3], pixels[p - 1][i % 3]);
    }
  }
  if (plan.chroma == truncated_mean) {
    LANE_UNROLL
    for (int i = 0; i < 2 * kPixels; ++i) {
      Real& sample = pixels[i / 2][1 + i % 2];
      sample = clamped(sample, 0, sizeof(T) == 1 ? 255 : plan.highest);
      sample = sample + splat<Real>(kRounder<float>) - splat<Real>(kRounder<float>);
    }
  }
  // A mean of whole numbers is a multiple of a quarter, so this makes it round down.
  const float bias = plan.chroma == truncated_mean ? -0.375F : 0;
  // Weights of 0 leave the first pixel alone, since no sample is infinite.
  const auto others = splat<Real>(plan.chroma == top_left ? 0 : 1);
  const float share = plan.chroma == top_left ? 1 : 0.25F;
  LANE_UNROLL
  for (int i = 0; i < kPixels; ++i) {
    Real& left = pixels[i / 2 * 2][1 + i % 2];
    Real& right = pixels[i / 2 * 2 + 1][1 + i % 2];
    const Real sum = fused(right, others, left);
    if (!is_second_row) above[i] = sum;
    left = right = affine(fused(sum, others, above[i]), share, bias);
  }
}

template <class Route>
LANE_FN void transform(colour::Unchanged /*tag*/, const float* /*table*/,
                       Real (& /*pixels*/)[Route::kPixels][4]) {}

template <class Route, bool kMayMixAlpha>
LANE_FN void transform(const colour::Matrix<kMayMixAlpha>& matrix, const float* /*table*/,
                       Real (&pixels)[Route::kPixels][4]) {
  if (kMayMixAlpha && matrix.mixes_alpha) {
    LANE_UNROLL
    for (int p = 0; p < Route::kPixels; ++p) mix_colour_and_alpha(matrix.rows, pixels[p]);
  } else {
    LANE_UNROLL
    for (int p = 0; p < Route::kPixels; ++p) mix_colour(matrix.rows, pixels[p]);
  }
}

/// u8 samples take the first two steps through a table of these, which gives the same bits.
LANE_FN Real table_entry(const colour::SpaceSteps& steps, Real sample) {
  return apply_curve(steps.before, affine(sample, steps.input.scale[0], steps.input.offset[0]));
}

template <class Route>
LANE_FN void transform(const colour::SpaceSteps& steps, const float* table,
                       Real (&pixels)[Route::kPixels][4]) {
  using T = typename Route::In;
  constexpr int kSamples = 3 * Route::kPixels;
  if constexpr (kIsFloat<T>) {
    LANE_UNROLL
    for (int i = 0; i < kSamples; ++i) {
      Real& sample = pixels[i / 3][i % 3];
      const Real bounded = at_least(sample, splat<Real>(-0x1p20F));
      sample = select(bounded >= sample, at_most(bounded, splat<Real>(0x1p20F)), splat<Real>(0));
    }
  }
  if (steps.before.applies) {
    LANE_UNROLL
    for (int i = 0; i < kSamples; ++i) {
      Real& sample = pixels[i / 3][i % 3];
      sample = sizeof(T) == 1 ? look_up(table, sample) : table_entry(steps, sample);
    }
  } else {
    LANE_UNROLL
    for (int i = 0; i < kSamples; ++i) {
      Real& sample = pixels[i / 3][i % 3];
      sample = affine(sample, steps.input.scale[i % 3], steps.input.offset[i % 3]);
    }
  }
  change_space(steps, pixels);
  if (steps.after.applies) {
    LANE_UNROLL
    for (int i = 0; i < kSamples; ++i) {
      pixels[i / 3][i % 3] = apply_curve(steps.after, pixels[i / 3][i % 3]);
    }
  }
  LANE_UNROLL
  for (int i = 0; i < kSamples; ++i) {
    Real& sample = pixels[i / 3][i % 3];
    sample = affine(sample, steps.output.scale[i % 3], steps.output.offset[i % 3]);
    if (i % 3 == 2) exchange_if(steps.swaps_output, pixels[i / 3][0], sample);
  }
}
