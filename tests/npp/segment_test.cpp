// Canny's thresholds, the distance transform and the watershed, which no recording covers.
#include <cmath>

#include "pixels.h"

namespace pixact::npp {
namespace {

using Shorts = std::vector<Npp16s>;
using Labels = std::vector<Npp32u>;

class Segments : public InEitherMemory {
 protected:
  static Pixels<Npp8u> scratch(std::size_t bytes = 256) { return pixels(1, Bytes(bytes)); }
};

TEST_P(Segments, CannyKeepsEveryPeakThatReachesTheLowThreshold) {
  auto source = pixels(6, {0, 0, 0, 10, 10, 10, 0, 0, 0, 10, 10, 10});
  auto edges = pixels(4, Bytes(4, 7));
  int bytes = 0;
  ASSERT_EQ(nppiFilterCannyBorderGetBufferSize(edges.size(), &bytes), NPP_SUCCESS);
  auto buffer = scratch(bytes);
  const auto detect = [&](Npp16s low, Npp16s high, NppiDifferentialKernel filter,
                          NppStatus status = NPP_SUCCESS) {
    EXPECT_EQ(
        nppiFilterCannyBorder_8u_C1R(source.data() + 8, 6, source.size(), {2, 1}, edges.data(), 4,
                                     edges.size(), filter, NPP_MASK_SIZE_3_X_3, low, high,
                                     nppiNormL2, NPP_BORDER_REPLICATE, buffer.data()),
        status);
    return edges.samples();
  };
  const Bytes both_sides{255, 255, 0, 0};
  EXPECT_EQ(detect(40, 40, NPP_FILTER_SOBEL), both_sides);
  EXPECT_EQ(detect(41, 41, NPP_FILTER_SOBEL), Bytes(4));
  EXPECT_EQ(detect(20, 500, NPP_FILTER_SOBEL), both_sides);
  EXPECT_EQ(detect(0, 160, NPP_FILTER_SCHARR), both_sides);
  EXPECT_EQ(detect(161, 200, NPP_FILTER_SCHARR), Bytes(4));
  EXPECT_EQ(detect(40, 39, NPP_FILTER_SOBEL, NPP_BAD_ARGUMENT_ERROR), Bytes(4));
  EXPECT_EQ(detect(-5, 40, NPP_FILTER_SOBEL, NPP_BAD_ARGUMENT_ERROR), Bytes(4));
}

TEST_P(Segments, ADistanceTransformFillsEachResultThatItIsGiven) {
  auto source = pixels<Npp16s>(3, {-4, 9, 9, 9, 9, 9, -6, 9, 2});
  auto diagram = pixels(6, Shorts(18, 7));
  auto indices = pixels(6, Shorts(18, 7));
  auto offsets = pixels(6, Shorts(18, 7));
  auto whole = pixels(3, std::vector<Npp16u>(9, 7));
  std::size_t bytes = 0;
  ASSERT_EQ(nppiDistanceTransformPBAGetBufferSize(source.size(), &bytes), NPP_SUCCESS);
  auto buffer = scratch(bytes);
  ASSERT_EQ(nppiDistanceTransformPBA_16s16u_C1R(source.data(), 6, -5, 2, diagram.data(), 12,
                                                indices.data(), 12, offsets.data(), 12,
                                                whole.data(), 6, source.size(), buffer.data()),
            NPP_SUCCESS);
  const Shorts sites{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 0, 0, 2, 2, 2, 2};
  EXPECT_EQ(diagram.samples(), sites);
  EXPECT_EQ(indices.samples(), sites);
  EXPECT_EQ(offsets.samples(), (Shorts{0, 0, 1, 0, 2, 0, 0, 1, 1, 1, 0, -1, 0, 2, -1, 0, 0, 0}));
  EXPECT_EQ(whole.samples(), (std::vector<Npp16u>{0, 1, 2, 1, 1, 1, 2, 1, 0}));
}

TEST_P(Segments, OfTwoNearestSitesInAColumnTheLowerCounts) {
  auto source = pixels(1, {0, 9, 0});
  auto diagram = pixels(2, Shorts(6, 7));
  auto buffer = scratch();
  const auto transform = [&](Npp8u lowest) {
    return nppiDistanceTransformPBA_8u16u_C1R(source.data(), 1, lowest, 0, diagram.data(), 4,
                                              nullptr, 0, nullptr, 0, nullptr, 0, source.size(),
                                              buffer.data());
  };
  EXPECT_EQ(transform(1), NPP_RANGE_ERROR);
  ASSERT_EQ(transform(0), NPP_SUCCESS);
  EXPECT_EQ(diagram.samples(), (Shorts{0, 0, 0, 2, 0, 2}));
}

TEST_P(Segments, AnyOneResultOfADistanceTransformWillDo) {
  auto source = pixels<Npp32f>(2, {3, 3, 3, 0.5});
  auto indices = pixels(4, Shorts(8, 7));
  auto sizes = pixels(4, std::vector<Npp16u>(8, 7));
  auto distances = pixels(2, std::vector<Npp64f>(4, 7));
  auto buffer = scratch();
  const auto transform = [&](Npp16s* to_indices, Npp16u* to_sizes, Npp64f* to_distances,
                             Npp8u* antialiasing = nullptr, NppiSize size = {2, 2}) {
    return nppiDistanceTransformAbsPBA_32f64f_C1R(source.data(), 8, 0, 1, nullptr, 0, to_indices, 8,
                                                  to_sizes, 8, to_distances, 16, size,
                                                  buffer.data(), antialiasing);
  };
  EXPECT_EQ(transform(nullptr, nullptr, nullptr), NPP_NULL_POINTER_ERROR);
  EXPECT_EQ(transform(indices.data(), nullptr, nullptr, buffer.data()),
            NPP_NOT_SUPPORTED_MODE_ERROR);
  EXPECT_EQ(transform(indices.data(), nullptr, nullptr, nullptr, {2, 32768}), NPP_SIZE_ERROR);
  EXPECT_EQ(transform(indices.data(), nullptr, nullptr, nullptr, {-2, 2}), NPP_SIZE_ERROR);
  EXPECT_EQ(transform(indices.data(), nullptr, nullptr, nullptr, {0, 2}), NPP_SUCCESS);
  EXPECT_EQ(indices.samples(), Shorts(8, 7));

  EXPECT_EQ(transform(indices.data(), nullptr, nullptr), NPP_SUCCESS);
  EXPECT_EQ(transform(nullptr, sizes.data(), nullptr), NPP_SUCCESS);
  EXPECT_EQ(transform(nullptr, nullptr, distances.data()), NPP_SUCCESS);
  EXPECT_EQ(indices.samples(), Shorts(8, 1));
  EXPECT_EQ(sizes.samples(), (std::vector<Npp16u>{1, 1, 0, 1, 1, 0, 0, 0}));
  EXPECT_EQ(distances.samples(), (std::vector<Npp64f>{std::sqrt(2.0), 1, 1, 0}));
}

TEST_P(Segments, AWatershedLevelsBasinsAndLabelsThem) {
  const Bytes heights{210, 200, 220, 230, 40, 10, 10, 90};
  auto labels = pixels(8, Labels(8, 7));
  std::size_t bytes = 0;
  ASSERT_EQ(nppiSegmentWatershedGetBufferSize_8u_C1R(labels.size(), &bytes), NPP_SUCCESS);
  auto buffer = scratch(bytes);
  const auto segment = [&](int boundaries, Npp32u* to_labels, NppiNorm norm = nppiNormInf,
                           NppStatus status = NPP_SUCCESS) {
    auto image = pixels(8, heights);
    EXPECT_EQ(
        nppiSegmentWatershed_8u_C1IR(image.data(), 8, to_labels, labels.step(), norm,
                                     static_cast<NppiWatershedSegmentBoundaryType>(boundaries),
                                     image.size(), buffer.data()),
        status);
    return image.samples();
  };
  EXPECT_EQ(segment(NPP_WATERSHED_SEGMENT_BOUNDARIES_NONE, labels.data()),
            (Bytes{200, 200, 200, 10, 10, 10, 10, 10}));
  EXPECT_EQ(labels.samples(), (Labels{0, 0, 0, 4, 4, 4, 4, 4}));
  EXPECT_EQ(segment(NPP_WATERSHED_SEGMENT_BOUNDARIES_BLACK, nullptr, nppiNormL1),
            (Bytes{200, 200, 200, 0, 10, 10, 10, 10}));
  EXPECT_EQ(segment(NPP_WATERSHED_SEGMENT_BOUNDARIES_WHITE, nullptr)[3], 255);
  EXPECT_EQ(segment(NPP_WATERSHED_SEGMENT_BOUNDARIES_CONTRAST, nullptr)[3], 255);
  EXPECT_EQ(segment(NPP_WATERSHED_SEGMENT_BOUNDARIES_ONLY, nullptr),
            (Bytes{255, 255, 255, 0, 255, 255, 255, 255}));
  EXPECT_EQ(segment(5, nullptr, nppiNormInf, NPP_BAD_ARGUMENT_ERROR), heights);
  EXPECT_EQ(segment(0, nullptr, nppiNormL2, NPP_BAD_ARGUMENT_ERROR), heights);
}

TEST_P(Segments, MagnitudesAreThoseOfComplexNumbers) {
  auto source = pixels<Npp32fc>(2, {{3, -4}, {0, 2}});
  auto sizes = pixels<Npp32f>(2, {7, 7});
  ASSERT_EQ(nppiMagnitude_32fc32f_C1R(source.data(), 16, sizes.data(), 8, {2, 1}), NPP_SUCCESS);
  EXPECT_EQ(sizes.samples(), (std::vector<Npp32f>{5, 2}));
  ASSERT_EQ(nppiMagnitudeSqr_32fc32f_C1R(source.data(), 16, sizes.data(), 8, {2, 1}), NPP_SUCCESS);
  EXPECT_EQ(sizes.samples(), (std::vector<Npp32f>{25, 4}));
}

INSTANTIATE_TEST_SUITE_P(, Segments, testing::Values(Memory::host, Memory::device), memory_name);

}  // namespace
}  // namespace pixact::npp
