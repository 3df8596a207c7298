#include <pixact/channels.h>
#include <pixact/cpu.h>

#include "harness/placed.h"
#include "harness/trial.h"

namespace pixact::test {
namespace {

using enum SampleType;

Size awkward_size(Random& random) {
  return {random.pick({1, 5, 63, 161, 530}), random.pick({1, 3, 6, 37})};
}

void expect_selected(const Image& source, const std::vector<double>& order, ChannelSet kept,
                     Random& random) {
  const Image before = noise(source.size(), source.type(), static_cast<int>(order.size()), random);
  const Image expected =
      paint(source.size(), source.type(), before.channels(), [&](int x, int y, int c) {
        if ((kept >> c & 1) != 0) return sample_at(before, x, y, c);
        return order[c] < 0 ? 77 : sample_at(source, x, y, static_cast<int>(order[c]));
      });
  const auto select = [&](const Frame& f) {
    select_channels(f.in[0], f.out[0], Values(order), {77, kept}, f.stream);
  };
  EXPECT_TRUE(same_bits(result_of({{source}, {before}, select}), expected));
}

TEST(Channels, EveryOrderPicksItsChannels) {
  Random random;
  for (int i = 0; i < case_count(66); ++i) {
    const SampleType type = kAllTypes[i % kAllTypes.size()];
    const Image source = noise(awkward_size(random), type, random.between(1, 5), random);
    std::vector<double> order(random.between(1, 5));
    for (double& channel : order) channel = random.between(-1, source.channels() - 1);
    const int channels = static_cast<int>(order.size());
    ChannelSet kept = random.one_in(3) ? 1U << random.between(0, channels - 1) : 0;
    if (channels == 4 && random.one_in(3)) kept = 0b1000;
    expect_selected(source, order, kept, random);
  }
}

TEST(Channels, EverySplitMergeAndSwapInPlaceIsExact) {
  Random random;
  for (const SampleType type : {u8, u16, f32, f64}) {
    for (int channels = 1; channels <= 4; ++channels) {
      const Image image = noise(awkward_size(random), type, channels, random);
      const Image blank = flat(image.size(), type, 1, 0);
      const std::vector<Image> planes =
          run_everywhere({{image}, std::vector<ConstView>(channels, blank), [](const Frame& f) {
                            split_channels(f.in[0], f.out, f.stream);
                          }});
      for (int c = 0; c < channels; ++c) {
        EXPECT_TRUE(same_bits(planes[c], paint(image.size(), type, 1, [&](int x, int y, int) {
                                return sample_at(image, x, y, c);
                              })));
      }
      const Image merged =
          result_of({{planes.rbegin(), planes.rend()}, {image}, [](const Frame& f) {
                       merge_channels(f.in, f.out[0], f.stream);
                     }});
      std::vector<double> reversed(channels);
      for (int c = 0; c < channels; ++c) reversed[c] = channels - 1 - c;
      EXPECT_TRUE(same_bits(image, result_of({{}, {merged}, [&](const Frame& f) {
                                                select_channels(f.out[0], f.out[0],
                                                                Values(reversed), {}, f.stream);
                                              }})));
    }
  }
}

TEST(Channels, LongRowsAreReversedInPlaceAndApart) {
  Random random;
  for (const SampleType type : {u8, u16, f32}) {
    for (int channels = 2; channels <= 5; ++channels) {
      const Image source = noise({random.between(200, 300), 2}, type, channels, random);
      std::vector<double> order(channels);
      for (int c = 0; c < channels; ++c) order[c] = channels - 1 - c;
      const Image expected = paint(source.size(), type, channels, [&](int x, int y, int c) {
        return sample_at(source, x, y, channels - 1 - c);
      });
      for (const bool in_place : {false, true}) {
        const auto reverse = [&](const Frame& f) {
          select_channels(in_place ? ConstView(f.out[0]) : f.in[0], f.out[0], Values(order), {},
                          f.stream);
        };
        EXPECT_TRUE(same_bits(result_of({{source}, {source}, reverse}), expected));
      }
    }
  }
}

TEST(Channels, LongRowsChangeBetweenAllCountsOfChannels) {
  Random random;
  for (const SampleType type : {u8, u16, f32}) {
    for (int i = 0; i < 5 * 5; ++i) {
      const Image source = noise({random.between(200, 300), 2}, type, 2 + i / 5, random);
      const bool keeps_alpha = i % 5 == 4;
      std::vector<double> order(keeps_alpha ? 4 : 1 + i % 5);
      for (double& channel : order) channel = random.between(-1, source.channels() - 1);
      expect_selected(source, order, keeps_alpha ? 0b1000 : 0, random);
    }
  }
}

TEST(Channels, NeverReadsPastTheLastUsedChannel) {
  // The view starts at the third sample, so its last pixel overhangs onto a page that faults.
  constexpr int kWidth = 128;
  Random random;
  for (const SampleType type : {u8, f32, f64}) {
    const Image samples = noise({3 * kWidth, 1}, type, 1, random);
    const Placed placed(samples, Memory::host, Layout::packed_at_end, false, random);
    for (const std::string& target : simd_targets()) {
      set_simd_target(target);
      Image result({kWidth, 1}, type);
      select_channels(ConstView{placed.view().at(2, 0), kWidth, 1, 0, type, 3}, result, 0);
      EXPECT_TRUE(same_bits(result, paint(result.size(), type, 1, [&](int x, int, int) {
                              return sample_at(samples, 3 * x + 2, 0);
                            })));
    }
  }
  set_simd_target("");
}

TEST(Channels, AwkwardCallsAgree) {
  Random random;
  const Image image = noise({701, 203}, u8, 3, random);
  expect_robust({{image}, {image}, [](const Frame& f) {
                   select_channels(f.in[0], f.out[0], {2, 0, 1}, {}, f.stream);
                 }});
}

TEST(Channels, BadArgumentsAreNamed) {
  Image image = flat({4, 3}, u8, 3, 1);
  EXPECT_TRUE(fails([&] { select_channels(image, image, {0, 1, 3}); }, "order holds 3"));
  EXPECT_TRUE(fails([&] { select_channels(image, image, {0, 1}); }, "order has 2"));
  EXPECT_TRUE(fails([&] { select_channels(image, image, {0, 1, -1}, {300}); }, "value holds 300"));
  EXPECT_TRUE(fails([&] { split_channels(image, std::array{image.view()}); }, "1 plane(s) for 3"));
}

}  // namespace
}  // namespace pixact::test
