// Pipelines against the separate calls that they stand for.
#include <pixact/compiler.h>

#include <atomic>

#include "pipeline/chains.h"
#include "pipeline/gpu.h"

namespace pixact::test {
namespace {

using enum SampleType;

const Values kMean{0.485, 0.456, 0.406};
const Values kDeviation{0.229, 0.224, 0.225};
const ResizeOptions kBilinear{.antialias = false};

Stage decode() { return stages::nv12_to_rgb(ColourMatrix::bt709, ColourRange::limited); }

Image blank_like(const ConstView& image) {
  return flat(image.size(), image.type, image.channels, 1);
}

void expect_chains_equal_their_calls(int count, int side) {
  Random random;
  for (int i = 0; i < count && !testing::Test::HasFailure(); ++i) {
    const Chain chain = random_chain(random, side);
    const bool planar = random.one_in(2);
    SCOPED_TRACE(chain.text + (planar ? ", planar" : ""));
    const Shape shape = chain.expected.view().shape();
    EXPECT_EQ(chain.pipeline(chain.views()).result_shape(chain.input(chain.views())), shape);
    const Image expected =
        planar ? stacked_planes(chain.expected) : clone(chain.expected, Memory::host);
    const Image before = blank_like(expected);
    const auto run = [&](const Frame& f) {
      const PipelineInput input = chain.input(f.in);
      chain.pipeline(f.in).run({&input, 1}, tensor_in(f.out[0], 1, shape, planar), f.stream);
    };
    EXPECT_TRUE(same_bits(result_of({chain.views(), {before}, run}), expected));
  }
}

TEST(Pipeline, RandomChainsEqualTheirSeparateCalls) {
  // Each chain takes a GPU a good part of a second to compile.
  expect_chains_equal_their_calls(case_count(has_gpu() ? 60 : 400), 70);
}

TEST(Pipeline, RandomChainsOfManyStripsEqualTheirSeparateCalls) {
  expect_chains_equal_their_calls(case_count(has_gpu() ? 10 : 25), 700);
}

/// Images, their results by separate calls one below the other, and a trial of the batch.
class Batches : public testing::Test {
 protected:
  void add(std::initializer_list<int> planes, Rect box, const Homography& matrix,
           const ConstView& result) {
    items_.push_back({planes, box, matrix});
    results_.push_back(clone(result, Memory::host));
  }

  void expect_batch(const Pipeline& pipeline, bool robust = false) {
    const Shape shape = results_.front().view().shape();
    const int count = static_cast<int>(results_.size());
    for (const bool planar : {false, true}) {
      SCOPED_TRACE(planar ? "NCHW" : "NHWC");
      const int rows = shape.size.height * (planar ? shape.channels : 1);
      Image expected({shape.size.width, count * rows}, shape.type, planar ? 1 : shape.channels);
      for (int i = 0; i < count; ++i) {
        copy(planar ? stacked_planes(results_[i]) : clone(results_[i], Memory::host),
             expected.view().region({0, i * rows, shape.size.width, rows}));
      }
      const auto run = [&](const Frame& f) {
        std::vector<PipelineInput> inputs;
        for (const auto& [planes, box, matrix] : items_) {
          inputs.push_back({{}, box, matrix});
          for (int i = 0; const int plane : planes) inputs.back().planes[i++] = f.in[plane];
        }
        pipeline.run(inputs, tensor_in(f.out[0], count, shape, planar), f.stream);
      };
      const Image before = blank_like(expected);
      const Trial trial{{images.begin(), images.end()}, {before}, run};
      EXPECT_TRUE(same_bits(result_of(trial), expected));
      if (robust) expect_robust(trial);
    }
  }

  Image add_frame(Size size) {
    images.push_back(noise(size, u8, 1, random));
    images.push_back(noise(chroma_size(size, Subsampling::yuv420), u8, 2, random));
    Image rgb(size, u8, 3);
    nv12_to_rgb(images[images.size() - 2], images.back(), rgb, ColourMatrix::bt709,
                ColourRange::limited);
    return rgb;
  }

  Rect any_box(Size size) {
    const int x = random.between(0, size.width - 1);
    const int y = random.between(0, size.height - 1);
    return {x, y, random.between(1, size.width - x), random.between(1, size.height - y)};
  }

  void expect_crops_of_frames(int crops, bool robust) {
    for (const int first : {0, 2}) {
      const Image rgb = add_frame({91 + 10 * first, 57});
      for (int i = 0; i < crops; ++i) {
        const Rect box = any_box(rgb.size());
        Image small({35, 9}, u8, 3);
        Image result(small.size(), f32, 3);
        resize(rgb.view().region(box), small, kBilinear);
        normalize(small, result, kMean, kDeviation);
        add({first, first + 1}, box, {}, result);
      }
    }
    expect_batch({decode(), stages::crop_to_box(), stages::resize({35, 9}, kBilinear),
                  stages::normalize(kMean, kDeviation)},
                 robust);
  }

  Random random;
  std::deque<Image> images;

 private:
  struct Item {
    std::vector<int> planes;
    Rect box;
    Homography matrix;
  };
  std::vector<Item> items_;
  std::vector<Image> results_;
};

TEST_F(Batches, EveryBoxOfAFrameGetsItsOwnCrop) { expect_crops_of_frames(2, true); }

TEST_F(Batches, MoreCropsThanALaunchTakes) { expect_crops_of_frames(70, false); }

TEST_F(Batches, EveryImageGetsItsOwnMatrix) {
  const WarpOptions options{.interpolation = Interpolation::cubic, .fill = {1, 2, 3}};
  const Image rgb = add_frame({80, 61});
  for (int i = 0; i < 5; ++i) {
    const Homography matrix = to_homography(rotation(20.0 * i, i, 10));
    Image result({40, 33}, u8, 3);
    warp_perspective(rgb, result, matrix, options);
    add({0, 1}, {}, matrix, result);
  }
  expect_batch({decode(), stages::warp_by_matrix({40, 33}, options)}, true);
}

TEST_F(Batches, ImagesOfAnySizeAndChannelsAreLetterboxedAlike) {
  // The last two are resized in ways that do not fuse.
  for (const Size size :
       {Size{50, 20}, {20, 50}, {1, 1}, {33, 34}, {7, 90}, {1500, 40}, {3, 900}}) {
    const int index = static_cast<int>(images.size());
    const Image& image = images.emplace_back(noise(size, u8, 3 + index % 2, random));
    Image boxed({33, 34}, u8, image.channels());
    Image result(boxed.size(), u8, 3);
    letterbox(image, boxed, {.fill = 114});
    select_channels(boxed, result, {2, 1, 0});
    add({index}, {}, {}, result);
  }
  expect_batch({stages::letterbox({33, 34}, {.fill = 114}), stages::select_channels({2, 1, 0})});
}

TEST_F(Batches, UnfusedStagesWorkOnImagesOfDifferentSizes) {
  Image blurred({60, 70}, u8, 3);
  box_filter(images.emplace_back(noise(blurred.size(), u8, 3, random)), blurred, {3, 3});
  for (int i = 0; i < 6; ++i) {
    const Rect box = any_box(blurred.size());
    Image grey({box.width, box.height}, u8);
    Image even(grey.size(), u8);
    Image result({16, 12}, u8);
    to_grey(blurred.view().region(box), grey);
    equalize(grey, even);
    resize(even, result);
    add({0}, box, {}, result);
  }
  expect_batch({stages::box_filter({3, 3}), stages::crop_to_box(), stages::to_grey(),
                stages::equalize(), stages::resize({16, 12})});
}

TEST_F(Batches, NoStagesOnlyChangeTheLayout) {
  for (int i = 0; i < 3; ++i) add({i}, {}, {}, images.emplace_back(noise({37, 5}, u16, 3, random)));
  expect_batch({}, true);
}

TEST(Pipeline, EveryBilinearResizeOfBytesEqualsItsCalls) {
  Random random;
  for (const Size from : {Size{213, 9}, {71, 6}, {400, 3}, {40, 2}, {700, 7}}) {
    const SampleType type = from.width % 2 == 0 ? f32 : f16;
    const Image source = noise(from, u8, 3, random);
    Image small({71, 3}, u8, 3);
    Image reals(small.size(), type, 3);
    resize(source, small, kBilinear);
    normalize(small, reals, kMean, kDeviation, {.type = type});
    const Pipeline pipeline{stages::resize(small.size(), kBilinear),
                            stages::normalize(kMean, kDeviation, {.type = type})};
    const auto run = [&](const Frame& f) {
      const PipelineInput input{{f.in[0]}};
      pipeline.run({&input, 1}, tensor_in(f.out[0], 1, reals.view().shape(), true), f.stream);
    };
    const Image expected = stacked_planes(reals);
    const Image before = blank_like(expected);
    EXPECT_TRUE(same_bits(result_of({{source}, {before}, run}), expected)) << from.width;
  }
}

/// On a GPU the packed layouts of these take runs of pixels, and the others single pixels.
TEST(Pipeline, EveryPassThatMovesNoPixelsEqualsItsCalls) {
  Random random;
  const Size size{144, 37};
  const Size half = chroma_size(size, Subsampling::yuv420);
  const auto expect = [&](std::initializer_list<Image*> planes, const Stage& first, SampleType type,
                          bool planar) {
    PipelineInput input;
    std::vector<ConstView> views;
    for (const Image* plane : planes) input.planes[views.size()] = *plane, views.push_back(*plane);
    const Shape shape = first.result_shape(input);
    Image between(size, shape.type, shape.channels);
    Image result(size, type, shape.channels);
    first.run(input, between, {});
    cast(between, result, type, {0.7, 3});
    const Image expected = planar ? stacked_planes(result) : clone(result, Memory::host);
    const auto run = [&](const Frame& f) {
      PipelineInput placed;
      std::ranges::copy(f.in, placed.planes.begin());
      Pipeline{first, stages::cast(type, {0.7, 3})}.run(
          {&placed, 1}, tensor_in(f.out[0], 1, result.view().shape(), planar), f.stream);
    };
    const Image before = blank_like(expected);
    EXPECT_TRUE(same_bits(result_of({views, {before}, run}), expected)) << first.name;
  };
  Image luma = noise(size, u8, 1, random);
  Image pairs = noise(half, u8, 2, random);
  Image packed = noise({half.width, size.height}, u8, 4, random);
  Image bytes = noise(size, u8, 3, random);
  Image shorts = noise(size, i16, 3, random);
  expect({&luma, &pairs}, decode(), f16, true);
  expect({&luma, &luma, &luma}, stages::yuv_to_rgb({}, {}), f32, false);
  expect({&packed}, stages::yuyv_to_rgb({}, {}, size), u8, true);
  expect({&bytes}, stages::clamp(9, 200), u8, false);
  expect({&shorts}, stages::select_channels({2, 0}), f64, false);
}

TEST(Pipeline, StagesBeforeTheBoxesRunOnceForEachFrame) {
  std::atomic<int> calls = 0;
  const Stage counted{"counted", [](const PipelineInput& input) { return input.planes[0].shape(); },
                      [&](const PipelineInput& input, View result, Stream stream) {
                        ++calls;
                        copy(input.planes[0], result, {}, stream);
                      }};
  const Image image = picture({4, 1}, u8, {1, 2, 3, 4});
  const std::vector<PipelineInput> inputs{{{image}, {2, 0, 2, 1}}, {{image}, {0, 0, 2, 1}}};
  Image results({2, 2}, u8);
  Pipeline{counted, stages::crop_to_box()}.run(inputs, {results.view().data, 2, {{2, 1}}});
  EXPECT_EQ(samples_of(results), (std::vector<double>{3, 4, 1, 2}));
  EXPECT_EQ(calls, 1);
}

TEST(Pipeline, AStageOfItsOwnMayReadHostMemoryForAGpu) {
  const Image level = flat({1, 1}, u8, 1, 9);
  const Stage flood{.name = "flood",
                    .result_shape = [](const PipelineInput& in) { return in.planes[0].shape(); },
                    .run = [&](const PipelineInput& /*input*/, View result,
                               Stream stream) { fill(result, sample_at(level, 0, 0), {}, stream); },
                    .images = {level}};
  const Image image = flat({3, 2}, u8, 1, 0);
  const auto run = [&](const Frame& f) { Pipeline{flood}.run(f.in[0], f.out[0], f.stream); };
  EXPECT_TRUE(same_bits(result_of({{image}, {image}, run}), flat({3, 2}, u8, 1, 9)));
}

TEST(Pipeline, NeighboursShareAPass) {
  const Pipeline pipeline{decode(),           stages::resize({64, 64}), stages::to_grey(),
                          stages::equalize(), stages::cast(f32),        stages::clamp(0, 9)};
  const PipelineInput frame{{ConstView{nullptr, 100, 80}, ConstView{nullptr, 50, 40, 0, u8, 2}}};
  EXPECT_EQ(pipeline.passes(frame), "nv12_to_rgb + resize + to_grey | equalize | cast + clamp");
}

TEST(Pipeline, PixelsThatAStageLeavesUntouchedHoldItsFill) {
  const Image image = picture({3, 1}, u8, {1, 2, 3});
  Image result = flat({3, 1}, u8, 1, 77);
  Pipeline{stages::warp_affine({1, 0, 2, 0, 1, 0}, {}, {.border = Border::keep, .fill = 9})}.run(
      image, result);
  EXPECT_EQ(samples_of(result), (std::vector<double>{9, 9, 1}));
}

TEST(Pipeline, BadArgumentsAreNamedAndNothingIsWritten) {
  const Image image = flat({8, 8}, u8, 3, 5);
  Image results = flat({4, 8}, u8, 3, 77);
  const Tensor two = tensor_in(results, 2, {{4, 4}, u8, 3}, false);
  const Pipeline crops{stages::crop_to_box()};
  const auto with_box = [&](Rect box) {
    return std::vector<PipelineInput>{{{image}, {0, 0, 4, 4}}, {{image}, box}};
  };
  const auto good = with_box({1, 1, 4, 4});
  EXPECT_TRUE(fails([&] { crops.run(with_box({5, 0, 4, 4}), two); },
                    "input 1: stage 0 (crop_to_box): the 4x4 region at (5, 0)"));
  EXPECT_TRUE(fails([&] { crops.run(with_box({0, 0, 3, 4}), two); },
                    "input 1: the pipeline makes 3x4 with 3 channel(s) of u8"));
  EXPECT_TRUE(fails([&] { crops.run(std::span(good).first(1), two); }, "there are 1 input(s)"));
  EXPECT_TRUE(fails([&] { Pipeline{stages::crop_to_box(), stages::clamp(9, 1)}.run(good, two); },
                    "stage 1 (clamp): low is 9"));
  EXPECT_TRUE(fails([&] { Pipeline{stages::to_grey(), decode()}; }, "must be the first stage"));
  EXPECT_TRUE(fails([&] { Pipeline{decode()}.run(image, results); }, "plane 1 is missing"));
  EXPECT_TRUE(
      fails([&] { crops.run({{image, image}, {0, 0, 4, 8}}, results); }, "plane 1 is given"));
  Tensor overlapping = two;
  overlapping.image_stride = 3 * two.row_stride;
  EXPECT_TRUE(fails([&] { crops.run(good, overlapping); }, "parts of the result overlap"));
  Tensor on_gpu = two;
  on_gpu.memory = Memory::device;
  EXPECT_TRUE(fails([&] { crops.run(good, on_gpu); }, "source is in host memory"));
  const Pipeline adds{stages::crop({}, {4, 8}), stages::combine(results, Combination::add)};
  EXPECT_TRUE(fails([&] { adds.run(image, results); }, "overlaps an image of the stage combine"));
  EXPECT_TRUE(same_bits(results, flat({4, 8}, u8, 3, 77)));
}

#if PIXACT_HAS_CUDA
TEST(Pipeline, SizesBoxesAndConstantsCompileNothing) {
  const auto sources = [](Size frame, Rect box, Size size, ColourMatrix matrix, double mean) {
    const Pipeline pipeline{stages::nv12_to_rgb(matrix, ColourRange::limited),
                            stages::crop_to_box(), stages::letterbox(size, {.fill = mean}),
                            stages::normalize(mean, 2)};
    const Size half = chroma_size(frame, Subsampling::yuv420);
    const ConstView luma{nullptr, frame.width, frame.height};
    const ConstView chroma{nullptr, half.width, half.height, 0, u8, 2};
    return pipeline::kernel_sources(pipeline, {{luma, chroma}, box}, true);
  };
  const auto first = sources({1920, 1080}, {5, 9, 700, 300}, {224, 224}, ColourMatrix::bt709, 1);
  EXPECT_EQ(first.size(), 1U);
  EXPECT_EQ(first, sources({641, 481}, {0, 0, 30, 90}, {64, 96}, ColourMatrix::bt601, 114));
}

TEST(Pipeline, KernelsOfRandomChainsCompile) {
  if (kernel_compiler().empty()) GTEST_SKIP() << "there is no NVRTC";
  Random random;
  for (int i = 0; i < case_count(8); ++i) {
    const Chain chain = random_chain(random, 40);
    const std::vector<ConstView> views = chain.views();
    for (const std::string& source :
         pipeline::kernel_sources(chain.pipeline(views), chain.input(views), i % 2 == 0)) {
      EXPECT_FALSE(gpu::compile(source, pipeline::kernel_headers(), i % 2 == 0 ? 90 : 75).empty());
    }
  }
}
#endif

}  // namespace
}  // namespace pixact::test
