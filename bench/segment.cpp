// Edges, distances, watersheds and magnitudes. Distances have patterns of their own.
#include <pixact/canny.h>
#include <pixact/distance.h>
#include <pixact/magnitude.h>
#include <pixact/watershed.h>

#include <cmath>
#include <opencv2/geometry/2d.hpp>
#include <opencv2/imgproc.hpp>

#include "peers.h"

namespace pixact::bench {
namespace {

using enum SampleType;

/// Enough of NPP's scratch memory for images of up to 8K.
Npp8u* npp_scratch() {
  static Image buffer({1 << 20, 1024}, u8, 1, Memory::device);
  return buffer.view().row<Npp8u>(0);
}

/// NPP does not follow edges, so only `as_npp` does the same job as NPP.
Benchmark edges(const std::string& name, CannyKernel kernel, int channels, bool as_npp = false) {
  const bool is_large = kernel == CannyKernel::sobel5;
  const int low = is_large ? 800 : 50;
  const int high = as_npp ? low : 3 * low;
  const auto make = [=](Size size, const Pictures& pictures) {
    Case job;
    job.inputs.push_back(pictures(size, u8, channels));
    fill(job.outputs.emplace_back(size, u8), 0);
    const CannyOptions options{.kernel = kernel, .conventions = {.npp_peaks = as_npp}};
    const Job ours = [=](const Frame& f) {
      canny(f.in[0], f.out[0], low, high, options, f.stream);
    };
    const Job opencv = [=](const Frame& f) {
      cv::Canny(as_mat(f.in[0]), as_mat(f.out[0]), low, high, is_large ? 5 : 3, true);
    };
    const Job npp = npp_job<decltype(nppiFilterCannyBorder_8u_C1R_Ctx)>(
        channels == 1 ? "nppiFilterCannyBorder_8u_C1R_Ctx" : "nppiFilterCannyBorder_8u_C3C1R_Ctx",
        [=](auto* function, const Frame& f) {
          return function(f.in[0].row<Npp8u>(0), npp_step(f.in[0]), npp_size(f.in[0]), NppiPoint{},
                          f.out[0].row<Npp8u>(0), npp_step(f.out[0]), npp_size(f.out[0]),
                          NPP_FILTER_SOBEL, is_large ? NPP_MASK_SIZE_5_X_5 : NPP_MASK_SIZE_3_X_3,
                          low, high, nppiNormL2, NPP_BORDER_REPLICATE, npp_scratch(),
                          npp_context(f.stream));
        });
    job.on_cpu = {ours, as_npp ? Job() : opencv};
    job.on_gpu = {ours, npp, as_npp};
    return job;
  };
  return {"canny " + name + " " + format_name(u8, channels), make};
}

/// Whether a pixel is a site, given a random number below 1.
using Pattern = bool (*)(int x, int y, Size size, float chance);

bool half_of_all(int /*x*/, int /*y*/, Size /*size*/, float chance) { return chance < 0.5F; }
bool one_in_10000(int x, int y, Size /*size*/, float chance) {
  return chance < 1e-4F || x + y == 0;  // Without any site, the results could not be compared.
}
bool around_blobs(int x, int y, Size /*size*/, float /*chance*/) {
  return std::sin(x / 33.0F) * std::sin(y / 27.0F) + 0.5F * std::cos((x + y) / 90.0F) < 0.1F;
}
bool around_a_disc(int x, int y, Size size, float /*chance*/) {
  return std::hypot(x - size.width / 2, y - size.height / 2) > 0.49 * size.height;
}
bool along_a_slope(int x, int y, Size /*size*/, float /*chance*/) { return y == x / 8; }

Image mask_of(Pattern pattern, Size size) {
  Image mask(size, u8);
  cv::RNG random;
  for (int y = 0; y < size.height; ++y) {
    std::uint8_t* row = mask.view().row<std::uint8_t>(y);
    for (int x = 0; x < size.width; ++x) row[x] = pattern(x, y, size, random) ? 0 : 255;
  }
  return mask;
}

Benchmark distances(const std::string& name, Pattern pattern, bool with_sites = false) {
  const auto make = [=](Size size, const Pictures&) {
    Case job;
    job.inputs.push_back(mask_of(pattern, size));
    fill(job.outputs.emplace_back(size, f32), 0);
    if (with_sites) fill(job.outputs.emplace_back(size, i16, 2), 0);
    const auto sites_of = [=](const Frame& f) { return with_sites ? f.out[1] : View{}; };
    const Job ours = [=](const Frame& f) {
      nearest_sites(f.in[0], sites_of(f), f.out[0], {}, f.stream);
    };
    const Job opencv = [](const Frame& f) {
      cv::distanceTransform(as_mat(f.in[0]), as_mat(f.out[0]), cv::DIST_L2, cv::DIST_MASK_PRECISE);
    };
    const Job npp = npp_job<decltype(nppiDistanceTransformPBA_8u32f_C1R_Ctx)>(
        "nppiDistanceTransformPBA_8u32f_C1R_Ctx", [=](auto* function, const Frame& f) {
          const View sites = sites_of(f);
          return function(const_cast<Npp8u*>(f.in[0].row<Npp8u>(0)), npp_step(f.in[0]), 0, 0,
                          sites.row<Npp16s>(0), npp_step(sites), nullptr, 0, nullptr, 0,
                          f.out[0].row<Npp32f>(0), npp_step(f.out[0]), npp_size(f.out[0]),
                          npp_scratch(), npp_context(f.stream));
        });
    job.on_cpu = {ours, with_sites ? Job() : opencv};
    job.on_gpu = {ours, npp};
    return job;
  };
  return {(with_sites ? "distance and sites, " : "distance, ") + name, make};
}

/// OpenCV floods by the differences between a colour image's pixels, so its regions differ.
Case flood_from_markers(Size size, const Pictures& pictures) {
  Case job;
  job.inputs.push_back(pictures(size, u8, 1));
  cv::Mat markers = as_mat(job.inputs.emplace_back(size, i32));
  markers = 0;
  cv::RNG random;
  for (int label = 1; label <= size.width * size.height / 10'000; ++label) {
    markers.at<int>(random(size.height), random(size.width)) = label;
  }
  fill(job.outputs.emplace_back(size, i32), 0);
  cv::Mat colour;
  cv::cvtColor(as_mat(job.inputs[0]), colour, cv::COLOR_GRAY2BGR);
  const Job ours = [](const Frame& f) { watershed(f.in[0], f.in[1], f.out[0], {4}, f.stream); };
  const Job opencv = [colour](const Frame& f) {
    as_mat(f.in[1]).copyTo(as_mat(f.out[0]));
    cv::watershed(colour, as_mat(f.out[0]));
  };
  job.on_cpu = {ours, opencv, false};
  job.on_gpu = {ours, {}};
  return job;
}

/// Both work in place, so each call starts with a copy. A few of NPP's labels differ.
Benchmark basins(const std::string& name, bool with_labels) {
  const auto make = [=](Size size, const Pictures& pictures) {
    Case job;
    job.inputs.push_back(pictures(size, u8, 1));
    fill(job.outputs.emplace_back(size, u8), 0);
    if (with_labels) fill(job.outputs.emplace_back(size, u32), 0);
    const auto labels_of = [=](const Frame& f) { return with_labels ? f.out[1] : View{}; };
    const Job ours = [=](const Frame& f) {
      copy(f.in[0], f.out[0], {}, f.stream);
      level_basins(f.out[0], labels_of(f), {}, f.stream);
    };
    const Job npp = npp_job<decltype(nppiSegmentWatershed_8u_C1IR_Ctx)>(
        "nppiSegmentWatershed_8u_C1IR_Ctx", [=](auto* function, const Frame& f) {
          const View labels = labels_of(f);
          copy(f.in[0], f.out[0], {}, f.stream);
          return function(f.out[0].row<Npp8u>(0), npp_step(f.out[0]), labels.row<Npp32u>(0),
                          npp_step(labels), nppiNormInf, NPP_WATERSHED_SEGMENT_BOUNDARIES_NONE,
                          npp_size(f.out[0]), npp_scratch(), npp_context(f.stream));
        });
    job.on_cpu = {ours, {}};
    job.on_gpu = {ours, npp};
    return job;
  };
  return {name, make};
}

/// OpenCV is given the two parts as planes.
Case magnitudes(Size size, const Pictures& pictures) {
  Case job;
  job.inputs.push_back(pictures(size, f32, 2));
  fill(job.outputs.emplace_back(size, f32), 0);
  std::vector<cv::Mat> parts;
  cv::split(as_mat(job.inputs[0]), parts);
  const Job ours = [](const Frame& f) { complex_magnitude(f.in[0], f.out[0], {}, f.stream); };
  const Job npp = npp_job<decltype(nppiMagnitude_32fc32f_C1R_Ctx)>(
      "nppiMagnitude_32fc32f_C1R_Ctx", [](auto* function, const Frame& f) {
        return function(f.in[0].row<Npp32fc>(0), npp_step(f.in[0]), f.out[0].row<Npp32f>(0),
                        npp_step(f.out[0]), npp_size(f.out[0]), npp_context(f.stream));
      });
  job.on_cpu = {ours, [=](const Frame& f) { cv::magnitude(parts[0], parts[1], as_mat(f.out[0])); }};
  job.on_gpu = {ours, npp};
  return job;
}

const Registration kSegmentation({edges("3", CannyKernel::sobel, 1),
                                  edges("5", CannyKernel::sobel5, 1),
                                  edges("3", CannyKernel::sobel, 3),
                                  edges("as NPP's 3", CannyKernel::sobel, 1, true),
                                  edges("as NPP's 5", CannyKernel::sobel5, 1, true),
                                  edges("as NPP's 3", CannyKernel::sobel, 3, true),
                                  distances("noise", half_of_all),
                                  distances("blobs", around_blobs),
                                  distances("points", one_in_10000),
                                  distances("disc", around_a_disc),
                                  distances("slope", along_a_slope),
                                  distances("blobs", around_blobs, true),
                                  distances("points", one_in_10000, true),
                                  {"watershed from markers", flood_from_markers},
                                  basins("watershed as NPP's", false),
                                  basins("watershed as NPP's, labelled", true),
                                  {"magnitude f32x2", magnitudes}});

}  // namespace
}  // namespace pixact::bench
