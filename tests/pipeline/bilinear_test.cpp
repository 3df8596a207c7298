// Bilinear crops of video frames, which have a loop of their own on the CPU, against their calls.
#include "pipeline/chains.h"

namespace pixact::test {
namespace {

using enum SampleType;

const ResizeOptions kBilinear{.antialias = false};

/// A random frame, the stage that decodes it, and its colours.
struct Video {
  std::vector<Image> planes;
  Stage decode;
  Image rgb;

  Video(Size size, Random& random) : rgb(size, u8, 3) {
    using enum Subsampling;
    constexpr auto kMatrix = ColourMatrix::bt709;
    constexpr auto kRange = ColourRange::limited;
    const YuvOptions options{.order = random.pick({ChannelOrder::rgb, ChannelOrder::bgr}),
                             .cr_first = random.one_in(2)};
    planes.push_back(noise(size, u8, 1, random));
    if (random.one_in(2)) {
      planes.push_back(noise(chroma_size(size, random.pick({yuv420, yuv422})), u8, 2, random));
      decode = stages::nv12_to_rgb(kMatrix, kRange, options);
      nv12_to_rgb(planes[0], planes[1], rgb, kMatrix, kRange, options);
    } else {
      const Size chroma = chroma_size(size, random.pick({yuv420, yuv422, yuv444}));
      for (int i = 0; i < 2; ++i) planes.push_back(noise(chroma, u8, 1, random));
      decode = stages::yuv_to_rgb(kMatrix, kRange, options);
      yuv_to_rgb(planes[0], planes[1], planes[2], rgb, kMatrix, kRange, options);
    }
  }
};

/// Many reach the frame's last column and row.
Rect box_in(Size frame, Random& random) {
  if (random.one_in(3)) return {0, 0, frame.width, frame.height};
  const int x = random.one_in(8) ? frame.width - 1 : random.between(0, frame.width - 1);
  const int y = random.between(0, frame.height - 1);
  return {x, y, random.pick({frame.width - x, 1 + (frame.width - x) / 3}),
          random.pick({frame.height - y, 1 + (frame.height - y) / 3})};
}

void expect_crops(Size frame, int boxes, Size size, SampleType type, Random& random) {
  SCOPED_TRACE(testing::Message() << boxes << " of " << frame.width << "x" << frame.height << " to "
                                  << size.width << "x" << size.height << " " << name_of(type));
  const Video video(frame, random);
  const CastOptions scaling{{0.5, -1, 2}, {0, 0, 0.3}};
  const int rows = 3 * size.height;
  Image expected({size.width, boxes * rows}, type);
  std::vector<PipelineInput> inputs(boxes);
  for (int i = 0; i < boxes; ++i) {
    inputs[i].box = box_in(frame, random);
    Image small(size, u8, 3);
    Image result(size, type, 3);
    resize(video.rgb.view().region(inputs[i].box), small, kBilinear);
    cast(small, result, type, scaling);
    copy(stacked_planes(result), expected.view().region({0, i * rows, size.width, rows}));
  }
  const Pipeline pipeline{video.decode, stages::crop_to_box(), stages::resize(size, kBilinear),
                          stages::cast(type, scaling)};
  const auto run = [&](const Frame& f) {
    std::vector<PipelineInput> placed = inputs;
    for (PipelineInput& input : placed) std::ranges::copy(f.in, input.planes.begin());
    pipeline.run(placed, tensor_in(f.out[0], boxes, {size, type, 3}, true), f.stream);
  };
  const Image before = flat(expected.size(), type, 1, 1);
  EXPECT_TRUE(
      same_bits(result_of({{video.planes.begin(), video.planes.end()}, {before}, run}), expected));
}

TEST(BilinearCrops, EqualTheirCallsAtAnyScale) {
  Random random;
  for (int i = 0; i < case_count(has_gpu() ? 30 : 300) && !HasFailure(); ++i) {
    const Size frame{random.pick({32, 33, 48, 96, 333}), random.pick({1, 2, 9, 30})};
    const Size size{random.pick({16, 32, 37, 111}), random.pick({1, 3, 10, 41})};
    const int boxes = random.pick({1, 6, 20});
    expect_crops(frame, boxes, size, random.pick({u8, f16, f32}), random);
  }
}

TEST(BilinearCrops, EqualTheirCallsAcrossTheBandsOfAFrame) {
  Random random;
  for (const int height : {47, 70, 150}) expect_crops({2001, 95}, 24, {300, height}, f32, random);
  expect_crops({40, 5}, 300, {16, 2}, f32, random);
}

}  // namespace
}  // namespace pixact::test
