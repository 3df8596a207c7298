#include "harness/placed.h"
#include "harness/trial.h"

namespace pixact::test {
namespace {

using enum SampleType;

struct Case {
  Image source;
  Image before;
  Image mask;
  bool masked;
  ChannelSet keep_channels;

  Case(Size size, SampleType type, int channels, Random& random)
      : source(noise(size, type, channels, random)),
        before(noise(size, type, channels, random)),
        masked(random.one_in(3)),
        keep_channels(random.one_in(3) ? random.between(0, (1 << std::min(channels, 20)) - 1) : 0) {
    const int run = random.pick({1, 40});
    mask = paint(size, u8, 1, [&](int x, int y, int) {
      return (x / run + y) % 2 == 0 && (run > 1 || random.one_in(2)) ? random.between(1, 255) : 0;
    });
  }

  [[nodiscard]] Selection selection(const Frame& frame) const {
    return {masked ? frame.in[1] : ConstView{}, keep_channels};
  }
  [[nodiscard]] Trial copying() const {
    return {{source, mask}, {before}, [this](const Frame& f) {
              copy(f.in[0], f.out[0], selection(f), f.stream);
            }};
  }
  /// Fills with the source's first pixel.
  [[nodiscard]] Trial filling() const {
    const Values value(samples_of(source.view().region({0, 0, 1, 1})));
    return {{source, mask}, {before}, [this, value](const Frame& f) {
              fill(f.out[0], value, selection(f), f.stream);
            }};
  }

  [[nodiscard]] Image reference(bool is_fill) const {
    return paint(source.size(), source.type(), source.channels(), [&](int x, int y, int c) {
      if ((masked && sample_at(mask, x, y) == 0) || (c < 32 && (keep_channels >> c & 1) != 0)) {
        return sample_at(before, x, y, c);
      }
      return is_fill ? sample_at(source, 0, 0, c) : sample_at(source, x, y, c);
    });
  }

  void check() const {
    SCOPED_TRACE(testing::Message() << source.width() << "x" << source.height() << ", "
                                    << source.channels() << " of " << name_of(source.type())
                                    << ", masked " << masked << ", keeping " << keep_channels);
    EXPECT_TRUE(same_bits(result_of(copying()), reference(false)));
    EXPECT_TRUE(same_bits(result_of(filling()), reference(true)));
  }
};

TEST(Copy, EveryWidthMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(280); ++i) {
    const Size size{i % 70 + 1, random.between(1, i % 9 == 0 ? 40 : 9)};
    const SampleType type = random.pick(kAllTypes);
    Case(size, type, random.pick({1, 1, 2, 3, 3, 4, 6, 37}), random).check();
  }
}

TEST(Copy, EveryMaskOfBytesAndKeptAlphaMatchesTheReference) {
  Random random;
  for (int channels = 1; channels <= 4; ++channels) {
    Case made({random.between(400, 1500), 3}, u8, channels, random);
    made.masked = true;
    made.keep_channels = 0;
    made.check();
  }
  for (const SampleType type : {u8, u16, f32, f64}) {
    Case made({random.between(1, 200), 21}, type, 4, random);
    made.keep_channels = 0b1000;
    for (const bool masked : {false, true}) {
      made.masked = masked;
      made.check();
    }
  }
}

TEST(Copy, MasksWithRunsOfAllLengthsMatchTheReference) {
  Random random;
  for (const int channels : {1, 2, 3, 8, 15, 16}) {
    Case made({2048 + 64 * channels, 12}, u8, channels, random);
    made.masked = true;
    made.keep_channels = 0;
    int run = 1;
    int rest = run;
    made.mask = paint(made.source.size(), u8, 1, [&](int, int, int) {
      if (rest-- > 0) return 1;
      rest = ++run;
      return 0;
    });
    made.check();
  }
}

TEST(Copy, LongSidesMatchTheReference) {
  Random random;
  for (const Size size : {Size{100'003, 2}, Size{1, 300'001}, Size{1025, 511}}) {
    for (int i = 0; i < 2; ++i) Case(size, u8, 3, random).check();
  }
}

TEST(Copy, SurvivesTheSlowTrials) {
  Random random;
  Case made({300, 200}, u16, 3, random);
  for (const bool masked : {false, true}) {
    made.masked = masked;
    made.keep_channels = 0;
    expect_robust(made.copying());
    expect_robust(made.filling());
  }
}

TEST(Copy, NeverTouchesKeptChannels) {
  // The last pixel's kept channels lie on a page that faults.
  Random random;
  const Image zeros = flat({3 * 40 - 2, 1}, u8, 1, 0);
  for (const std::string& target : simd_targets()) {
    set_simd_target(target);
    const Placed from(zeros, Memory::host, Layout::packed_at_end, false, random);
    const Placed to(zeros, Memory::host, Layout::packed_at_end, true, random);
    const auto as_rgb = [](View view) { return View{view.data, 40, 1, 0, u8, 3}; };
    fill(as_rgb(from.view()), 5, {.keep_channels = 0b110});
    copy(as_rgb(from.view()), as_rgb(to.view()), {.keep_channels = 0b110});
    EXPECT_TRUE(same_bits(
        to.view(), paint(zeros.size(), u8, 1, [](int x, int, int) { return x % 3 == 0 ? 5 : 0; })));
  }
  set_simd_target("");
}

TEST(Copy, GoesBetweenEveryKindOfMemory) {
  PIXACT_NEEDS_GPU();
  Random random;
  const Image original = noise({301, 77}, u16, 3, random);
  for (const Memory from : {Memory::host, Memory::pinned, Memory::device}) {
    for (const Memory to : {Memory::host, Memory::pinned, Memory::device}) {
      const Image arrived = clone(clone(original, from), to);
      synchronize();
      EXPECT_TRUE(same_bits(clone(arrived, Memory::host), original));
    }
  }
}

TEST(Fill, RoundsToTheSampleType) {
  const auto filled = [](SampleType type, double value) {
    Image image({1, 1}, type);
    fill(image, value);
    return sample_at(image, 0, 0);
  };
  EXPECT_EQ(filled(u8, 2.5), 2);
  EXPECT_EQ(filled(i16, -3.5), -4);
  EXPECT_EQ(filled(u32, 4294967295), 4294967295);
  EXPECT_EQ(filled(f16, 2049.0000001), 2050);  // Rounding to f32 first would give 2048.
  EXPECT_EQ(filled(f32, 0.1), 0.1F);
}

TEST(Copy, RefusesBadArguments) {
  Image image = flat({4, 4}, u8, 1, 0);
  EXPECT_TRUE(fails([&] { fill(image, -1); }, "outside the range of u8"));
  EXPECT_TRUE(fails([&] { fill(image, std::nan("")); }, "value holds nan"));
  EXPECT_TRUE(
      fails([&] { fill(image, 1, {flat({4, 4}, f32, 1, 1)}); }, "mask has 1 channel(s) of f32"));
  EXPECT_TRUE(fails([&] { fill(image, 1, {flat({4, 5}, u8, 1, 1)}); }, "mask is 4x5"));
  EXPECT_TRUE(fails([&] { copy(flat({5, 4}, u8, 1, 1), image); }, "source is 5x4"));
  EXPECT_TRUE(fails([&] { copy(flat({4, 4}, u8, 2, 1), image); }, "source has 2 channel(s)"));
  EXPECT_TRUE(same_bits(image, flat({4, 4}, u8, 1, 0)));
}

}  // namespace
}  // namespace pixact::test
