#include <pixact/equalize.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "harness/trial.h"

namespace pixact::test {
namespace {

using enum SampleType;
using Counts = std::vector<std::int64_t>;
using Options = std::optional<ClaheOptions>;  // Nothing for the plain equalisation.

int levels_of(SampleType type) { return type == u8 ? 256 : 65536; }

Image equalized_grey(const ConstView& grey) {
  Counts sums(levels_of(grey.type));
  for (const double level : samples_of(grey)) ++sums[static_cast<int>(level)];
  const std::int64_t darkest = *std::ranges::find_if(sums, std::identity{});
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  const auto span = static_cast<double>(sums.back() - darkest);
  return paint(grey.size(), grey.type, 1, [&](int x, int y, int) {
    const double level = sample_at(grey, x, y);
    const auto sum = static_cast<double>(sums[static_cast<int>(level)] - darkest);
    if (span == 0) return level;
    return std::nearbyint(grey.type == u8
                              ? static_cast<float>(sum) * (255 / static_cast<float>(span))
                              : sum * (65535 / span));
  });
}

int mirrored(int index, int size) {
  while (size > 1 && (index < 0 || index >= size))
    index = index < 0 ? -index : 2 * size - 2 - index;
  return size > 1 ? index : 0;
}

std::vector<float> table_of(const ConstView& grey, Rect tile, double clip_limit) {
  const int levels = levels_of(grey.type);
  const int pixels = tile.width * tile.height;
  Counts counts(levels);
  for (int i = 0; i < pixels; ++i) {
    ++counts[static_cast<int>(sample_at(grey, mirrored(tile.x + i % tile.width, grey.width),
                                        mirrored(tile.y + i / tile.width, grey.height)))];
  }
  const std::int64_t clip =
      clip_limit > 0 ? std::max(1, static_cast<int>(clip_limit * pixels / levels)) : pixels;
  std::int64_t excess = 0;
  for (std::int64_t& count : counts)
    excess += count - std::min(count, clip), count = std::min(count, clip);
  for (std::int64_t& count : counts) count += excess / levels;
  for (std::int64_t i = 0; i < excess % levels; ++i) ++counts[i * (levels / (excess % levels))];
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  std::vector<float> table;
  for (const std::int64_t sum : counts)
    table.push_back(std::nearbyint(sum * ((levels - 1.F) / pixels)));
  return table;
}

Image adapted_grey(const ConstView& grey, const ClaheOptions& options) {
  const int across = options.tiles_across;
  const int down = options.tiles_down;
  const int extra = grey.width % across != 0 || grey.height % down != 0 ? 1 : 0;
  const Size tile{grey.width / across + extra, grey.height / down + extra};
  std::vector<std::vector<float>> tables(across * down);
  for (int i = 0; i < across * down; ++i) {
    tables[i] =
        table_of(grey, {i % across * tile.width, i / across * tile.height, tile.width, tile.height},
                 options.clip_limit);
  }
  return paint(grey.size(), grey.type, 1, [&](int x, int y, int) {
    const float u = x * (1.F / tile.width) - 0.5F;
    const float v = y * (1.F / tile.height) - 0.5F;
    const auto entry = [&](float column, float row) {
      const int index =
          std::clamp<int>(row, 0, down - 1) * across + std::clamp<int>(column, 0, across - 1);
      return tables[index][static_cast<int>(sample_at(grey, x, y))];
    };
    const float left = std::floor(u);
    const float top = std::floor(v);
    const auto line = [&](float row) {
      return entry(left, row) * (1 - (u - left)) + entry(left + 1, row) * (u - left);
    };
    return std::nearbyint(line(top) * (1 - (v - top)) + line(top + 1) * (v - top));
  });
}

Image reference(const ConstView& source, const Options& options) {
  const int colours = source.channels <= 2 ? 1 : 3;
  const Image luma = paint(source.size(), source.type, 1, [&](int x, int y, int) {
    const auto at = [&](int c) { return sample_at(source, x, y, c % colours); };
    return std::floor((9798 * at(0) + 19235 * at(1) + 3735 * at(2)) / 32768 + 0.5);
  });
  const Image wanted = options ? adapted_grey(luma, *options) : equalized_grey(luma);
  return paint(source.size(), source.type, source.channels, [&](int x, int y, int c) {
    const double change = c < colours ? sample_at(wanted, x, y) - sample_at(luma, x, y) : 0;
    return std::clamp(sample_at(source, x, y, c) + change, 0.0, range_of(source.type).highest);
  });
}

Trial trial_of(const ConstView& source, const ConstView& before, const Options& options) {
  return {{source}, {before}, [=](const Frame& f) {
            options ? clahe(f.in[0], f.out[0], *options, f.stream)
                    : equalize(f.in[0], f.out[0], f.stream);
          }};
}

void check(const ConstView& source, const Options& options) {
  const Image before = flat(source.size(), source.type, source.channels, 77);
  EXPECT_TRUE(same_bits(result_of(trial_of(source, before, options)), reference(source, options)))
      << source.width << "x" << source.height << ", " << source.channels << " of "
      << name_of(source.type) << ", tiles across: " << (options ? options->tiles_across : 0);
}

/// A narrow range that drifts across the picture, so that equalising has work to do.
Image dull(Size size, SampleType type, int channels, Random& random) {
  const double unit = range_of(type).highest / 255;
  const double spread = random.pick({1.0, 30.0, 150.0});
  return paint(size, type, channels, [&](int x, int y, int) {
    return std::floor(
        unit * (20.0 + 40.0 * x / size.width + 40.0 * y / size.height + random.real(0, spread)));
  });
}

TEST(Equalize, EveryWidthMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(70); ++i) {
    check(dull({i % 70 + 1, random.between(1, 9)}, i % 3 == 0 ? u16 : u8, i % 4 + 1, random), {});
  }
}

/// Rows that fill a warp, which stores them together where they are misaligned.
TEST(Equalize, EveryLongRowOfColourMatchesTheReference) {
  Random random;
  for (int i = 0; i < 6; ++i)
    check(dull({531 + i, 5}, i % 2 == 0 ? u16 : u8, i % 3 + 2, random), {});
}

TEST(Clahe, EveryWidthMatchesTheReference) {
  Random random;
  for (int i = 0; i < case_count(70); ++i) {
    const int most_tiles = i % 5 == 0 ? 2 : 9;
    check(dull({i % 70 + 1, random.between(1, 40)}, i % 5 == 0 ? u16 : u8,
               random.pick({1, 1, 3, 4}), random),
          ClaheOptions{random.pick({0.0, 2.0, 40.0}), random.between(1, most_tiles),
                       random.between(1, most_tiles)});
  }
}

TEST(Equalize, LargeImagesMatchTheReference) {
  Random random;
  for (const Size size : {Size{70'001, 2}, Size{1, 70'001}, Size{512, 384}}) {
    for (const SampleType type : {u8, u16}) {
      const Image source = dull(size, type, size.width == 512 && type == u8 ? 3 : 1, random);
      check(source, {});
      check(source, ClaheOptions{3, type == u8 ? 8 : 2, 3});
    }
  }
}

TEST(Equalize, CopiesAFlatImageAndStretchesTwoLevels) {
  for (const SampleType type : {u8, u16}) {
    const Image one = flat({9, 5}, type, 1, 131);
    EXPECT_TRUE(same_bits(result_of(trial_of(one, flat({9, 5}, type, 1, 0), {})), one));
    const Image two = picture({3, 1}, type, {131, 132, 131});
    EXPECT_EQ(samples_of(result_of(trial_of(two, two, {}))),
              (std::vector<double>{0, range_of(type).highest, 0}));
  }
}

TEST(Equalize, SurvivesTheSlowTrials) {
  Random random;
  for (const int channels : {1, 3}) {
    const Image source = dull({301, 100}, u8, channels, random);
    expect_robust(trial_of(source, source, {}));
    expect_robust(trial_of(source, source, ClaheOptions{}));
  }
}

TEST(Equalize, BadArgumentsAreNamed) {
  Image image = flat({4, 3}, u16, 1, 0);
  Image floats = flat({4, 3}, f32, 1, 0);
  EXPECT_TRUE(fails([&] { equalize(floats, floats); }, "u8 or u16", ErrorCode::unsupported));
  EXPECT_TRUE(fails([&] { equalize(image, floats); }, "destination has 1 of f32"));
  EXPECT_TRUE(fails([&] { clahe(image, image, {-1}); }, "clip_limit is -1"));
  EXPECT_TRUE(fails([&] { clahe(image, image, {std::nan("")}); }, "clip_limit is nan"));
  EXPECT_TRUE(fails([&] { clahe(image, image, {2, 0, 8}); }, "0x8 tiles"));
  EXPECT_TRUE(fails([&] { clahe(image, image, {2, 33, 32}); }, "between 1 and 1024"));
}

}  // namespace
}  // namespace pixact::test
