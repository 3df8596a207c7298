#include "pixels.h"

namespace pixact::npp {
namespace {

using Labels = std::vector<Npp32u>;
using Descriptors = std::vector<NppiImageDescriptor>;

class Markers : public InEitherMemory {
 protected:
  template <class T>
  static NppiImageDescriptor describe(Pixels<T>& image) {
    return {image.data(), image.step(), image.size()};
  }
};

TEST_P(Markers, TheReportedHookIsOneRegionThroughTheOlderApi) {
  std::vector<Npp16u> hook(8 * 6);
  for (const int index : {8 + 5, 16 + 1, 16 + 2, 16 + 3, 16 + 4, 16 + 5, 24 + 1}) hook[index] = 1;
  auto source = pixels(8, hook);
  auto labels = pixels(8, Labels(hook.size(), 99));
  int label_bytes = 0;
  int compress_bytes = 0;
  ASSERT_EQ(nppiLabelMarkersUFGetBufferSize_32u_C1R(source.size(), &label_bytes), NPP_SUCCESS);
  ASSERT_EQ(nppiCompressMarkerLabelsGetBufferSize_32u_C1R(48, &compress_bytes), NPP_SUCCESS);
  auto buffer = pixels(1, Bytes(std::max(label_bytes, compress_bytes)));

  ASSERT_EQ(nppiLabelMarkersUF_16u32u_C1R(source.data(), source.step(), labels.data(),
                                          labels.step(), source.size(), nppiNormL1, buffer.data()),
            NPP_SUCCESS);
  Labels first_pixels;
  for (const Npp16u value : hook) first_pixels.push_back(value * (8 + 5));
  EXPECT_EQ(labels.samples(), first_pixels);

  int count = 0;
  ASSERT_EQ(nppiCompressMarkerLabelsUF_32u_C1IR(labels.data(), labels.step(), labels.size(), 48,
                                                &count, buffer.data()),
            NPP_SUCCESS);
  EXPECT_EQ(count, 2);
  EXPECT_EQ(labels.samples(), Labels(hook.begin(), hook.end()));
}

TEST_P(Markers, CompressionKeepsAPlaceForZeroAsNppDoes) {
  auto labels = pixels<Npp32u>(4, {5, 5, 2, 2, 7, 7, 2, 3});
  auto buffer = pixels(1, Bytes(256));
  int count = 0;
  ASSERT_EQ(nppiCompressMarkerLabelsUF_32u_C1IR(labels.data(), labels.step(), labels.size(), 8,
                                                &count, buffer.data()),
            NPP_SUCCESS);
  EXPECT_EQ(count, 5);
  EXPECT_EQ(labels.samples(), (Labels{3, 3, 1, 1, 4, 4, 1, 2}));
}

TEST_P(Markers, BatchesUseTheSharedSizeOrEachDestinations) {
  auto cross = pixels(3, {1, 0, 1, 0, 1, 0});
  auto steps = pixels(2, {4, 4, 5, 6, 5, 5});
  auto sources = pixels(1, Descriptors{{cross.data(), 3, {}}, {steps.data(), 2, {}}});
  auto buffers = pixels(1, std::vector<NppiBufferDescriptor>(2));
  auto largest = pixels(1, Labels(2));
  for (const bool is_advanced : {false, true}) {
    auto first = pixels(3, Labels(6, 9));
    auto second = pixels(2, Labels(6, 9));
    auto list = pixels(1, Descriptors{describe(first), describe(second)});
    const NppiSize size = is_advanced ? NppiSize{3, 3} : NppiSize{2, 2};
    const auto label = is_advanced ? nppiLabelMarkersUFBatch_8u32u_C1R_Advanced
                                   : nppiLabelMarkersUFBatch_8u32u_C1R;
    ASSERT_EQ(label(sources.data(), list.data(), 2, size, nppiNormL1), NPP_SUCCESS);
    EXPECT_EQ(first.samples(), (is_advanced ? Labels{0, 1, 2, 3, 4, 5} : Labels{0, 1, 9, 2, 3, 9}));
    EXPECT_EQ(second.samples(),
              (is_advanced ? Labels{0, 0, 2, 3, 2, 2} : Labels{0, 0, 2, 3, 9, 9}));

    const auto compress = is_advanced ? nppiCompressMarkerLabelsUFBatch_32u_C1IR_Advanced
                                      : nppiCompressMarkerLabelsUFBatch_32u_C1IR;
    ASSERT_EQ(compress(list.data(), buffers.data(), largest.data(), 2, size, 256), NPP_SUCCESS);
    EXPECT_EQ(second.samples(),
              (is_advanced ? Labels{0, 0, 1, 2, 1, 1} : Labels{0, 0, 1, 2, 9, 9}));
    EXPECT_EQ(largest.samples(), (Labels{is_advanced ? 5U : 3U, 2}));
  }
}

TEST_P(Markers, BatchesOfWiderSamplesCompareAllTheirBits) {
  auto shorts = pixels<Npp16u>(3, {1, 257, 257});
  auto words = pixels<Npp32u>(3, {1, 1, 65'537});
  auto labels = pixels(3, Labels(3));
  auto lists = pixels(1, Descriptors{describe(shorts), describe(words), describe(labels)});
  NppiImageDescriptor* list = lists.data();
  ASSERT_EQ(nppiLabelMarkersUFBatch_16u32u_C1R_Ctx(list, list + 2, 1, {3, 1}, nppiNormInf, {}), 0);
  EXPECT_EQ(labels.samples(), (Labels{0, 1, 1}));
  ASSERT_EQ(
      nppiLabelMarkersUFBatch_32u_C1R_Advanced_Ctx(list + 1, list + 2, 1, {3, 1}, nppiNormInf, {}),
      0);
  EXPECT_EQ(labels.samples(), (Labels{0, 0, 2}));
}

TEST_P(Markers, ABadArgumentGivesNppsStatusAndWritesNothing) {
  auto source = pixels(2, {1, 2});
  auto labels = pixels(2, Labels(2, 1));
  auto buffer = pixels(1, Bytes(256));
  const auto label = [&](Npp8u* from, int step, NppiSize size, NppiNorm norm) {
    return nppiLabelMarkersUF_8u32u_C1R_Ctx(from, 2, labels.data(), step, size, norm, buffer.data(),
                                            {});
  };
  EXPECT_EQ(label(nullptr, 8, {2, 1}, nppiNormL1), NPP_NULL_POINTER_ERROR);
  EXPECT_EQ(label(source.data(), 4, {2, 1}, nppiNormL1), NPP_STEP_ERROR);
  EXPECT_EQ(label(source.data(), 8, {0, 1}, nppiNormL1), NPP_SIZE_ERROR);
  EXPECT_EQ(label(source.data(), 8, {2, 1}, nppiNormL2), NPP_BAD_ARGUMENT_ERROR);

  int number = 0;
  const auto compress = [&](NppiSize size, int start, int* result) {
    return nppiCompressMarkerLabelsUF_32u_C1IR_Ctx(labels.data(), 4 * size.width, size, start,
                                                   result, buffer.data(), {});
  };
  EXPECT_EQ(compress({2, 1}, 0, &number), NPP_BAD_ARGUMENT_ERROR);
  EXPECT_EQ(compress({2, 1}, 2, nullptr), NPP_NULL_POINTER_ERROR);
  EXPECT_EQ(compress({65'536, 65'536}, 2, &number), NPP_SIZE_ERROR);
  EXPECT_EQ(labels.samples(), Labels(2, 1));

  unsigned bytes = 0;
  EXPECT_EQ(nppiLabelMarkersUFGetBufferSize_32u_C1R({0, 5}, &number), NPP_SIZE_ERROR);
  EXPECT_EQ(nppiCompressMarkerLabelsGetBufferSize_32u_C1R(0, &number), NPP_SIZE_ERROR);
  EXPECT_EQ(nppiCompressMarkerLabelsGetBufferSize_32u_C1R(4, nullptr), NPP_NULL_POINTER_ERROR);
  EXPECT_EQ(nppiCompressedMarkerLabelsUFGetInfoListSize_32u_C1R(~0U, &bytes), NPP_SIZE_ERROR);
}

TEST_P(Markers, ABadBatchGivesAStatusAndWritesNothing) {
  auto source = pixels(2, {1, 2});
  auto labels = pixels(2, Labels(2, 9));
  auto other = pixels(2, Labels(2, 9));
  auto sources = pixels(1, Descriptors(2, describe(source)));
  const auto status_with = [&](NppiImageDescriptor second, int count = 2,
                               NppiNorm norm = nppiNormInf) {
    auto list = pixels(1, Descriptors{describe(labels), second});
    return nppiLabelMarkersUFBatch_8u32u_C1R_Advanced(sources.data(), list.data(), count, {2, 1},
                                                      norm);
  };
  EXPECT_EQ(status_with({nullptr, 8, {2, 1}}), NPP_NULL_POINTER_ERROR);
  EXPECT_EQ(status_with({other.data(), 4, {2, 1}}), NPP_STEP_ERROR);
  EXPECT_EQ(status_with({other.data(), 8, {0, 1}}), NPP_SIZE_ERROR);
  EXPECT_EQ(status_with(describe(other), -1), NPP_SIZE_ERROR);
  EXPECT_EQ(status_with(describe(other), 2, nppiNormL2), NPP_BAD_ARGUMENT_ERROR);
  EXPECT_EQ(status_with(describe(labels)), NPP_BAD_ARGUMENT_ERROR);
  EXPECT_EQ(status_with(describe(other), 0), NPP_SUCCESS);
  EXPECT_EQ(nppiLabelMarkersUFBatch_8u32u_C1R(nullptr, sources.data(), 0, {2, 1}, nppiNormL1),
            NPP_NULL_POINTER_ERROR);
  EXPECT_EQ(labels.samples(), Labels(2, 9));
}

TEST_P(Markers, InfoListsAreasBoxesAndContours) {
  auto labels = pixels<Npp32u>(5, {0, 0, 0, 1, 1,  //
                                   0, 0, 0, 1, 1,  //
                                   0, 0, 0, 1, 1,  //
                                   2, 0, 0, 0, 1});
  unsigned bytes = 0;
  ASSERT_EQ(nppiCompressedMarkerLabelsUFGetInfoListSize_32u_C1R(3, &bytes), NPP_SUCCESS);
  ASSERT_EQ(bytes, 216);
  auto list = pixels(9, std::vector<int>(4 * 9, -1));
  auto contours = pixels(5, Bytes(20, 7));
  auto counts = pixels(3, Labels(3));
  Labels offsets(3);
  NppiContourTotalsInfo totals{};
  const auto info = [&](Npp8u* image, Npp32u* directions, int directions_step = 0) {
    return nppiCompressedMarkerLabelsUFInfo_32u_C1R(
        labels.data(), labels.step(), labels.size(), 3,
        reinterpret_cast<NppiCompressedMarkerLabelsInfo*>(list.data()), image, contours.step(),
        reinterpret_cast<NppiContourPixelDirectionInfo*>(directions), directions_step, &totals,
        counts.data(), nullptr, nullptr, offsets.data());
  };
  ASSERT_EQ(info(nullptr, nullptr), NPP_SUCCESS);
  EXPECT_EQ(list.samples(), (std::vector{12, 0, 0, 0, 0, 0, 0, 3, 3,  //
                                         7,  0, 0, 0, 0, 3, 0, 4, 3,  //
                                         1,  0, 0, 0, 0, 0, 3, 0, 3,  //
                                         0,  0, 0, 0, 0, 0, 0, 0, 0}));
  ASSERT_EQ(info(contours.data(), nullptr), NPP_SUCCESS);
  EXPECT_EQ(list.samples(), (std::vector{12, 8, 0, 2, 0, 0, 0, 3, 3,  //
                                         7,  5, 0, 3, 0, 3, 0, 4, 3,  //
                                         1,  1, 0, 0, 3, 0, 3, 0, 3,  //
                                         0,  0, 0, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(contours.samples(), (Bytes{255, 255, 0, 0, 255,  //
                                       255, 255, 0, 0, 255,  //
                                       0,   0,   0, 0, 0,    //
                                       0,   0,   0, 0, 0}));
  EXPECT_EQ(counts.samples(), (Labels{8, 5, 1}));
  EXPECT_EQ(offsets, (Labels{0, 8, 13}));
  EXPECT_EQ(totals.nTotalImagePixelContourCount, 14);
  EXPECT_EQ(totals.nLongestImageContourPixelCount, 8);

  constexpr int kWords = sizeof(NppiContourPixelDirectionInfo) / sizeof(Npp32u);
  for (const int row : {5 * kWords, 5 * kWords + 1}) {
    auto directions = pixels(row, Labels(4 * row, 7));
    ASSERT_EQ(info(contours.data(), directions.data(), directions.step()), NPP_SUCCESS);
    Labels wanted(4 * row, 7);
    for (int y = 0; y < 4; ++y) {
      std::fill_n(&wanted[y * row], 5 * kWords, 0);
      for (int x = 0; x < 5; ++x) wanted[y * row + x * kWords] = labels.samples()[y * 5 + x];
    }
    EXPECT_EQ(directions.samples(), wanted);
    EXPECT_EQ(info(contours.data(), directions.data(), 20), NPP_STEP_ERROR);
  }
}

INSTANTIATE_TEST_SUITE_P(, Markers, testing::Values(Memory::host, Memory::device), memory_name);

}  // namespace
}  // namespace pixact::npp
