#include <pixact/filter.h>

#include <opencv2/imgproc.hpp>

#include "peers.h"

namespace pixact::bench {
namespace {

using enum SampleType;

const FilterOptions kReplicate{.border = Border::replicate};

/// NPP is looked for only when the benchmark is chosen.
Benchmark filter(const std::string& name, SampleType type, int channels, const Job& ours,
                 const Job& opencv, const std::function<Job(const std::string& suffix)>& npp) {
  const auto make = [=](Size size, const Pictures& pictures) {
    Case job;
    job.inputs.push_back(pictures(size, type, channels));
    fill(job.outputs.emplace_back(size, type, channels), 0);
    job.on_cpu = {ours, opencv};
    job.on_gpu = {ours, npp(npp_suffix(type, channels))};
    return job;
  };
  return {"filter " + name + " " + format_name(type, channels), make};
}

Benchmark box(int side, SampleType type = u8, int channels = 1) {
  return filter(
      "box " + std::to_string(side), type, channels,
      [=](const Frame& f) { box_filter(f.in[0], f.out[0], {side, side}, kReplicate, f.stream); },
      [=](const Frame& f) {
        cv::blur(as_mat(f.in[0]), as_mat(f.out[0]), {side, side}, {-1, -1}, cv::BORDER_REPLICATE);
      },
      [=](const std::string& suffix) {
        constexpr int kLongestForNpp = 15;  // Its time grows with the window's area.
        if (side > kLongestForNpp) return Job{};
        return npp_filter<decltype(nppiFilterBoxBorder_8u_C1R_Ctx)>(
            "nppiFilterBoxBorder" + suffix, NppiSize{side, side}, NppiPoint{side / 2, side / 2});
      });
}

Benchmark gaussian(int side, NppiMaskSize mask, SampleType type = u8, int channels = 1) {
  const double sigma = (side + 2) / 5.0;  // NPP's.
  const FilterOptions options{.border = Border::replicate, .extent = {side, side}};
  return filter(
      "Gauss " + std::to_string(side), type, channels,
      [=](const Frame& f) { gaussian_filter(f.in[0], f.out[0], sigma, options, f.stream); },
      [=](const Frame& f) {
        cv::GaussianBlur(as_mat(f.in[0]), as_mat(f.out[0]), {side, side}, sigma, sigma,
                         cv::BORDER_REPLICATE);
      },
      [=](const std::string& suffix) {
        return npp_filter<decltype(nppiFilterGaussBorder_8u_C1R_Ctx)>(
            "nppiFilterGaussBorder" + suffix, mask);
      });
}

Benchmark sharpening() {
  return filter(
      "sharpen", u8, 1,
      [](const Frame& f) { sharpen(f.in[0], f.out[0], {.border = Border::replicate}, f.stream); },
      [](const Frame& f) {
        cv::Matx33f weights = cv::Matx33f::all(-0.125F);
        weights(1, 1) = 2;
        cv::filter2D(as_mat(f.in[0]), as_mat(f.out[0]), -1, weights, {-1, -1}, 0,
                     cv::BORDER_REPLICATE);
      },
      [](const std::string& suffix) {
        return npp_filter<decltype(nppiFilterSharpenBorder_8u_C1R_Ctx)>("nppiFilterSharpenBorder" +
                                                                        suffix);
      });
}

const Registration kFilters({box(3), box(5), box(15), box(63), box(255), box(5, u8, 3),
                             box(31, u8, 4), box(5, u16), box(5, f32), box(63, f32),
                             gaussian(5, NPP_MASK_SIZE_5_X_5), gaussian(15, NPP_MASK_SIZE_15_X_15),
                             gaussian(5, NPP_MASK_SIZE_5_X_5, u8, 4),
                             gaussian(5, NPP_MASK_SIZE_5_X_5, f32), sharpening()});

}  // namespace
}  // namespace pixact::bench
