#include <pixact/arrange.h>

#include "harness/trial.h"

namespace pixact::test {
namespace {

using enum SampleType;

using Move = std::function<void(ConstView, View, ChannelSet, Stream)>;
/// Where a destination pixel comes from. Outside the source it is kFill, or stays.
using Origin = std::function<Point(int x, int y)>;
constexpr double kFill = 77;

struct Case {
  Image source;
  ChannelSet keep_channels;

  Case(Size size, Random& random, SampleType type, int channels)
      : source(noise(size, type, channels, random)),
        keep_channels(random.one_in(4) ? random.between(0, (1 << std::min(channels, 20)) - 1) : 0) {
  }
  Case(Size size, Random& random)
      : Case(size, random, random.one_in(2) ? u8 : random.pick(kAllTypes),
             random.pick({1, 1, 1, 2, 3, 3, 4, 6, 37})) {}

  [[nodiscard]] Trial trial(const Image& before, const Move& move) const {
    return {{source}, {before}, [this, move](const Frame& f) {
              move(f.in[0], f.out[0], keep_channels, f.stream);
            }};
  }

  void check(const Image& before, const Move& move, const Origin& origin, bool fills = true) const {
    SCOPED_TRACE(testing::Message()
                 << source.width() << "x" << source.height() << ", " << source.channels() << " of "
                 << name_of(source.type()) << ", keeping " << keep_channels);
    const Image expected =
        paint(before.size(), source.type(), source.channels(), [&](int x, int y, int c) {
          const Point from = origin(x, y);
          const bool inside =
              from.x >= 0 && from.y >= 0 && from.x < source.width() && from.y < source.height();
          if ((c < 32 && (keep_channels >> c & 1) != 0) || (!inside && !fills)) {
            return sample_at(before, x, y, c);
          }
          return inside ? sample_at(source, from.x, from.y, c) : kFill;
        });
    EXPECT_TRUE(same_bits(result_of(trial(before, move)), expected));
  }

  [[nodiscard]] Image canvas(Size size, Random& random) const {
    return noise(size, source.type(), source.channels(), random);
  }

  void check_mirror(Flip flip, Random& random) const {
    const Origin origin = [&](int x, int y) {
      return Point{flip == Flip::top_bottom ? x : source.width() - 1 - x,
                   flip == Flip::left_right ? y : source.height() - 1 - y};
    };
    check(
        canvas(source.size(), random),
        [=](ConstView from, View to, ChannelSet keep, Stream on) {
          mirror(from, to, flip, {keep}, on);
        },
        origin);
    check(
        source,
        [=](ConstView, View to, ChannelSet keep, Stream on) { mirror(to, to, flip, {keep}, on); },
        origin);
  }

  void check_transpose(Random& random) const {
    check(
        canvas({source.height(), source.width()}, random),
        [](ConstView from, View to, ChannelSet keep, Stream on) {
          transpose(from, to, {keep}, on);
        },
        [](int x, int y) { return Point{y, x}; });
  }

  void check_turn(int turns, Random& random) const {
    const Size size = turned_size(source.size(), turns);
    check(
        canvas(size, random),
        [=](ConstView from, View to, ChannelSet keep, Stream on) {
          quarter_turn(from, to, turns, {keep}, on);
        },
        [&](int x, int y) {
          Size now = size;
          for (int i = 0; i < (turns + 8) % 4; ++i) {  // The top right came to the top left.
            x = std::exchange(y, x);
            x = now.height - 1 - x;
            now = {now.height, now.width};
          }
          return Point{x, y};
        });
  }
};

/// Walks to the index one step at a time, by the border's definition.
int walk(int index, int size, Border border) {
  while (index < 0 || index >= size) {
    const bool before = index < 0;
    if (border == Border::constant || border == Border::keep) break;
    if (border == Border::replicate || size == 1) return before ? 0 : size - 1;
    if (border == Border::wrap) index += before ? size : -size;
    if (border == Border::reflect) index = before ? -1 - index : 2 * size - 1 - index;
    if (border == Border::mirror) index = before ? -index : 2 * size - 2 - index;
  }
  return index;
}

TEST(Mirror, EveryWidthMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(140); ++i) {
    Case({i % 70 + 1, random.between(1, i % 9 == 0 ? 70 : 9)}, random)
        .check_mirror(Flip(i % 3), random);
  }
}

TEST(Mirror, PixelsWiderThanAShuffleMatchTheReference) {
  Random random;
  for (const int channels : {16, 17, 24, 31, 32, 33}) {
    Case made({random.between(1, 50), 5}, random, u8, channels);
    made.keep_channels = 0;
    made.check_mirror(random.pick({Flip::left_right, Flip::both}), random);
  }
}

TEST(Mirror, EveryTypeKeepsItsAlpha) {
  Random random;
  for (const SampleType type : {u8, u16, f32, f64}) {
    Case made({random.between(200, 700), 5}, random, type, 4);
    made.keep_channels = 0b1000;
    made.check_mirror(random.pick({Flip::left_right, Flip::both}), random);
  }
}

TEST(Arrange, EverySingleRowAndColumnMatchesTheReference) {
  Random random;
  for (const Size size : {Size{1, 1}, Size{77, 1}, Size{1, 77}}) {
    for (const Flip flip : {Flip::left_right, Flip::top_bottom, Flip::both}) {
      Case(size, random).check_mirror(flip, random);
    }
    for (const int turns : {1, 3}) Case(size, random).check_turn(turns, random);
    Case(size, random).check_transpose(random);
  }
}

TEST(Transpose, EverySizeOfPixelMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(140); ++i) {
    Case({i % 70 + 1, random.between(1, 40)}, random).check_transpose(random);
  }
  for (const int channels : {1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32}) {
    Case({random.between(129, 140), random.between(129, 140)}, random, u8, channels)
        .check_transpose(random);
  }
  Case({9, 7}, random, f64, 300).check_transpose(random);
}

TEST(Transpose, ImagesPastTheCacheMatchTheReference) {
  Random random;
  for (const auto& [size, channels] : {std::pair{Size{1031, 1029}, 1},
                                       {Size{601, 599}, 3},
                                       {Size{301, 299}, 12},
                                       {Size{1031, 45}, 24}}) {
    Case made(size, random, u8, channels);
    made.keep_channels = 0;
    made.check_transpose(random);
  }
}

TEST(QuarterTurn, EveryCountTurnsAnticlockwise) {
  Random random;
  for (int turns = -5; turns <= 5; ++turns) {
    Case({random.between(1, 50), random.between(1, 50)}, random).check_turn(turns, random);
  }
  Image turned({2, 3}, u8);
  quarter_turn(picture({3, 2}, u8, {1, 2, 3, 4, 5, 6}), turned, 1);
  EXPECT_TRUE(same_bits(turned, picture({2, 3}, u8, {3, 6, 2, 5, 1, 4})));
}

TEST(Pad, EveryBorderMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(180); ++i) {
    const Case made({random.between(1, i % 2 == 0 ? 5 : 70), random.between(1, 9)}, random);
    const auto margin = [&] { return random.between(-6, 20); };
    PadOptions options{margin(), margin(), margin(), margin(), Border(i / 2 % 6), kFill};
    options.right = std::max(options.right, 1 - made.source.width() - options.left);
    options.bottom = std::max(options.bottom, 1 - made.source.height() - options.top);
    options.keep_channels = made.keep_channels;
    made.check(
        made.canvas(padded_size(made.source.size(), options), random),
        [=](ConstView from, View to, ChannelSet, Stream on) { pad(from, to, options, on); },
        [&](int x, int y) {
          return Point{walk(x - options.left, made.source.width(), options.border),
                       walk(y - options.top, made.source.height(), options.border)};
        },
        options.border != Border::keep);
  }
}

TEST(Pad, FillsEachChannelWithItsOwnValue) {
  const Image source = flat({1, 1}, u8, 3, 9);
  const Image before = flat({3, 2}, u8, 3, 0);
  const Image padded =
      result_of({{source}, {before}, [](const Frame& f) {
                   pad(f.in[0], f.out[0], {.left = 2, .bottom = 1, .fill = {1, 2, 3}}, f.stream);
                 }});
  EXPECT_EQ(samples_of(padded),
            (std::vector<double>{1, 2, 3, 1, 2, 3, 9, 9, 9, 1, 2, 3, 1, 2, 3, 1, 2, 3}));
}

TEST(Crop, CopiesTheRectangle) {
  Random random;
  const Case made({50, 40}, random);
  made.check(
      made.canvas({21, 9}, random),
      [](ConstView from, View to, ChannelSet keep, Stream on) {
        crop(from, to, {29, 3}, {21, 9}, {keep}, on);
      },
      [](int x, int y) { return Point{x + 29, y + 3}; });
}

TEST(Arrange, LongSidesMatchTheReference) {
  Random random;
  for (const Size size : {Size{70'003, 2}, Size{3, 70'001}}) {
    const Case made(size, random, u8, 3);
    made.check_mirror(Flip::both, random);
    made.check_transpose(random);
  }
}

TEST(Arrange, SurvivesTheSlowTrials) {
  Random random;
  const Case made({150, 150}, random, u8, 3);
  const Image before = made.canvas({150, 150}, random);
  expect_robust(made.trial(before, [](ConstView from, View to, ChannelSet, Stream on) {
    mirror(from, to, Flip::both, {}, on);
  }));
  expect_robust(made.trial(before, [](ConstView from, View to, ChannelSet, Stream on) {
    quarter_turn(from, to, 1, {}, on);
  }));
  for (const Border border : {Border::constant, Border::wrap}) {
    expect_robust(made.trial(before, [=](ConstView from, View to, ChannelSet, Stream on) {
      pad(from, to, {7, -3, -7, 3, border}, on);
    }));
  }
}

TEST(Arrange, RefusesBadArguments) {
  const Image source = flat({4, 3}, u8, 1, 1);
  Image image = flat({4, 3}, u8, 1, 0);
  EXPECT_TRUE(
      fails([&] { transpose(source, image); }, "destination is 4x3, but the result is 3x4"));
  EXPECT_TRUE(fails([&] { quarter_turn(source, image, -1); }, "the result is 3x4"));
  EXPECT_TRUE(fails([&] { mirror(source, image, Flip(3)); }, "flip has the unknown value 3"));
  EXPECT_TRUE(fails([&] { mirror(flat({4, 3}, u16, 1, 1), image, Flip::both); }, "source has"));
  EXPECT_TRUE(fails([&] { crop(source, image, {1, 0}, {4, 3}); }, "4x3"));
  EXPECT_TRUE(fails([&] { pad(source, image, {.left = 1}); }, "the result is 5x3"));
  EXPECT_TRUE(fails([&] { pad(source, image, {.top = -4}); }, "leave a side of -1 pixels"));
  EXPECT_TRUE(fails([&] { pad(source, image, {.left = 1 << 30}); }, "left and right are"));
  EXPECT_TRUE(fails([&] { pad(source, image, {.fill = 256}); }, "outside the range of u8"));
  EXPECT_TRUE(fails(
      [&] { pad(source.view().region({0, 0, 0, 3}), image, {.left = 4, .border = Border::wrap}); },
      "source is empty"));
  EXPECT_TRUE(same_bits(image, flat({4, 3}, u8, 1, 0)));
}

}  // namespace
}  // namespace pixact::test
