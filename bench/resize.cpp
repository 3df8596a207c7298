#include <pixact/arrange.h>
#include <pixact/resize.h>

#include <array>
#include <format>
#include <opencv2/imgproc.hpp>

#include "peers.h"

namespace pixact::bench {
namespace {

using enum SampleType;
using enum Resampling;

struct Filter {
  const char* name;
  int opencv;
  int npp;
};

/// OpenCV's Lanczos has four lobes to our three.
constexpr std::array<Filter, 5> kFilters{{{"nearest", cv::INTER_NEAREST, NPPI_INTER_NN},
                                          {"linear", cv::INTER_LINEAR, NPPI_INTER_LINEAR},
                                          {"cubic", cv::INTER_CUBIC, NPPI_INTER_CUBIC},
                                          {"lanczos", cv::INTER_LANCZOS4, NPPI_INTER_LANCZOS},
                                          {"area", cv::INTER_AREA, NPPI_INTER_SUPER}}};

Case images(const Shape& source, Size destination, const Pictures& pictures) {
  Case job;
  job.inputs.push_back(pictures(source.size, source.type, source.channels));
  fill(job.outputs.emplace_back(destination, source.type, source.channels), 0);
  return job;
}

/// The size is that of the larger image. Neither peer antialiases; bench/resize_peers.py has those
/// that do.
Benchmark scale(SampleType type, int channels, Resampling resampling, int times = 2, int over = 3,
                bool antialias = false) {
  const Filter filter = kFilters[static_cast<int>(resampling)];
  const auto make = [=](Size large, const Pictures& pictures) {
    const Size small = scaled_size(large, 1.0 * std::min(times, over) / std::max(times, over));
    Case job = images({times < over ? large : small, type, channels}, times < over ? small : large,
                      pictures);
    job.on_cpu.ours = job.on_gpu.ours = [=](const Frame& f) {
      resize(f.in[0], f.out[0], {resampling, antialias}, f.stream);
    };
    if (antialias) return job;
    job.on_cpu.peer = [=](const Frame& f) {
      const cv::Mat result = as_mat(f.out[0]);
      cv::resize(as_mat(f.in[0]), result, result.size(), 0, 0, filter.opencv);
    };
    // The peers' grids lie up to half a destination pixel from ours.
    job.on_cpu.peer_is_comparable = job.on_gpu.peer_is_comparable = over < 4 * times;
    job.on_gpu.peer = npp_job<decltype(nppiResize_8u_C1R_Ctx)>(
        "nppiResize" + npp_suffix(type, channels), [=](auto* function, const Frame& f) {
          return function(f.in[0].row<Npp8u>(0), npp_step(f.in[0]), npp_size(f.in[0]),
                          npp_rect(f.in[0]), f.out[0].row<Npp8u>(0), npp_step(f.out[0]),
                          npp_size(f.out[0]), npp_rect(f.out[0]), filter.npp,
                          npp_context(f.stream));
        });
    return job;
  };
  return {std::format("resize {} {} to {}/{}{}", format_name(type, channels), filter.name, times,
                      over, antialias ? ", antialiased" : ""),
          make};
}

Benchmark mirror_sideways(SampleType type, int channels) {
  const auto make = [=](Size size, const Pictures& pictures) {
    Case job = images({size, type, channels}, size, pictures);
    const Job ours = [](const Frame& f) {
      mirror(f.in[0], f.out[0], Flip::left_right, {}, f.stream);
    };
    job.on_cpu = {ours, [](const Frame& f) { cv::flip(as_mat(f.in[0]), as_mat(f.out[0]), 1); }};
    job.on_gpu = {
        ours, npp_job<decltype(nppiMirror_8u_C1R_Ctx)>(
                  "nppiMirror" + npp_suffix(type, channels), [](auto* function, const Frame& f) {
                    return function(f.in[0].row<Npp8u>(0), npp_step(f.in[0]),
                                    f.out[0].row<Npp8u>(0), npp_step(f.out[0]), npp_size(f.in[0]),
                                    NPP_VERTICAL_AXIS, npp_context(f.stream));
                  })};
    return job;
  };
  return {"mirror " + format_name(type, channels), make};
}

Benchmark transposition(SampleType type, int channels) {
  const auto make = [=](Size size, const Pictures& pictures) {
    Case job = images({size, type, channels}, turned_size(size, 1), pictures);
    const Job ours = [](const Frame& f) { transpose(f.in[0], f.out[0], {}, f.stream); };
    job.on_cpu = {ours, [](const Frame& f) { cv::transpose(as_mat(f.in[0]), as_mat(f.out[0])); }};
    job.on_gpu = {
        ours, npp_job<decltype(nppiTranspose_8u_C1R_Ctx)>(
                  "nppiTranspose" + npp_suffix(type, channels), [](auto* function, const Frame& f) {
                    return function(f.in[0].row<Npp8u>(0), npp_step(f.in[0]),
                                    f.out[0].row<Npp8u>(0), npp_step(f.out[0]), npp_size(f.in[0]),
                                    npp_context(f.stream));
                  })};
    return job;
  };
  return {"transpose " + format_name(type, channels), make};
}

Benchmark replicate_border(SampleType type, int channels) {
  static constexpr int kMargin = 7;
  const auto make = [=](Size size, const Pictures& pictures) {
    const PadOptions options{kMargin, kMargin, kMargin, kMargin, Border::replicate};
    Case job = images({size, type, channels}, padded_size(size, options), pictures);
    const Job ours = [=](const Frame& f) { pad(f.in[0], f.out[0], options, f.stream); };
    job.on_cpu = {ours, [](const Frame& f) {
                    cv::copyMakeBorder(as_mat(f.in[0]), as_mat(f.out[0]), kMargin, kMargin, kMargin,
                                       kMargin, cv::BORDER_REPLICATE);
                  }};
    job.on_gpu = {ours, npp_job<decltype(nppiCopyReplicateBorder_8u_C1R_Ctx)>(
                            "nppiCopyReplicateBorder" + npp_suffix(type, channels),
                            [](auto* function, const Frame& f) {
                              return function(f.in[0].row<Npp8u>(0), npp_step(f.in[0]),
                                              npp_size(f.in[0]), f.out[0].row<Npp8u>(0),
                                              npp_step(f.out[0]), npp_size(f.out[0]), kMargin,
                                              kMargin, npp_context(f.stream));
                            })};
    return job;
  };
  return {"pad " + format_name(type, channels), make};
}

const Registration kResizes({
    scale(u8, 3, linear),
    scale(u8, 3, cubic),
    scale(u8, 3, lanczos),
    scale(u8, 3, area),
    scale(u8, 3, nearest),
    scale(u8, 1, linear),
    scale(u8, 1, cubic),
    scale(u16, 1, linear),
    scale(f32, 1, linear),
    scale(u8, 4, linear),
    scale(u16, 3, linear),
    scale(f32, 3, linear),
    scale(f32, 3, cubic),
    scale(i16, 3, linear),
    scale(f32, 1, cubic),
    scale(f32, 3, linear, 3, 10),
    scale(u8, 3, linear, 1, 2),
    scale(u8, 3, linear, 2, 1),
    scale(u8, 3, linear, 1, 6),
    scale(u8, 3, area, 1, 4),
    scale(u8, 3, linear, 2, 3, true),
    scale(u8, 3, cubic, 1, 4, true),
    scale(u8, 3, lanczos, 1, 16, true),
    mirror_sideways(u8, 1),
    mirror_sideways(u8, 3),
    mirror_sideways(f32, 1),
    transposition(u8, 1),
    transposition(u8, 3),
    transposition(f32, 1),
    replicate_border(u8, 1),
    replicate_border(u8, 3),
});

}  // namespace
}  // namespace pixact::bench
