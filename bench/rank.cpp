#include <pixact/morphology.h>
#include <pixact/rank.h>

#include <memory>
#include <opencv2/imgproc.hpp>

#include "peers.h"

namespace pixact::bench {
namespace {

using enum SampleType;

constexpr int kLongestForNpp = 15;  // Its time grows with the window's area.

Case case_for(const Shape& shape, const Pictures& pictures) {
  Case job;
  job.inputs.push_back(pictures(shape.size, shape.type, shape.channels));
  fill(job.outputs.emplace_back(shape), 0);
  return job;
}

Benchmark median(int side, SampleType type = u8, int channels = 1) {
  const auto make = [=](Size size, const Pictures& pictures) {
    Case job = case_for({size, type, channels}, pictures);
    job.on_cpu.ours = job.on_gpu.ours = [=](const Frame& f) {
      median_filter(f.in[0], f.out[0], {side, side}, {.border = Border::replicate}, f.stream);
    };
    if (type == u8 || side <= 5) {
      job.on_cpu.peer = [=](const Frame& f) {
        cv::medianBlur(as_mat(f.in[0]), as_mat(f.out[0]), side);
      };
    }
    if (side <= 7 && type == u8) {  // A larger mask might need a buffer.
      job.on_gpu.peer = npp_filter<decltype(nppiFilterMedianBorder_8u_C1R_Ctx)>(
          "nppiFilterMedianBorder" + npp_suffix(type, channels), NppiSize{side, side},
          NppiPoint{side / 2, side / 2}, nullptr);
    }
    return job;
  };
  return {"rank median " + std::to_string(side) + " " + format_name(type, channels), make};
}

/// The element as an image: the dilation of one pixel.
Image footprint_of(int side, ElementShape element) {
  Image footprint({side, side}, u8, 1);
  fill(footprint, 0);
  footprint.view().row<std::uint8_t>(side / 2)[side / 2] = 1;
  dilate(footprint, footprint, {{side, side}, element});
  return footprint;
}

Job npp_dilation(const std::string& suffix, int side, ElementShape element) {
  if (side == 3 && element == ElementShape::rectangle) {
    return npp_filter<decltype(nppiDilate3x3Border_8u_C1R_Ctx)>("nppiDilate3x3Border" + suffix);
  }
  if (side > kLongestForNpp || gpu_count() == 0) return {};
  // One row, since NPP's masks have no gaps between theirs.
  const Image rows = footprint_of(side, element);
  const ConstView packed{rows.view().data, side * side, 1, side * side};
  const auto mask = std::make_shared<Image>(clone(packed, Memory::device));
  const Job job = npp_filter<decltype(nppiDilateBorder_8u_C1R_Ctx)>(
      "nppiDilateBorder" + suffix, mask->view().row<Npp8u>(0), NppiSize{side, side},
      NppiPoint{side / 2, side / 2});
  return job ? Job([mask, job](const Frame& f) { job(f); }) : job;
}

Benchmark dilation(int side, ElementShape element = ElementShape::rectangle, SampleType type = u8,
                   int channels = 1) {
  const auto make = [=](Size size, const Pictures& pictures) {
    Case job = case_for({size, type, channels}, pictures);
    job.on_cpu.ours = job.on_gpu.ours = [=](const Frame& f) {
      dilate(f.in[0], f.out[0],
             {.window = {side, side}, .element = element, .border = Border::replicate}, f.stream);
    };
    job.on_cpu.peer = [mask = as_mat(footprint_of(side, element)).clone()](const Frame& f) {
      cv::dilate(as_mat(f.in[0]), as_mat(f.out[0]), mask, {-1, -1}, 1, cv::BORDER_REPLICATE);
    };
    job.on_gpu.peer = npp_dilation(npp_suffix(type, channels), side, element);
    return job;
  };
  const std::string name = element == ElementShape::rectangle ? "dilate " : "dilate disc ";
  return {"rank " + name + std::to_string(side) + " " + format_name(type, channels), make};
}

constexpr ElementShape kSquare = ElementShape::rectangle;
constexpr ElementShape kDisc = ElementShape::ellipse;

const Registration kRank({median(3),
                          median(5),
                          median(7),
                          median(9),
                          median(15),
                          median(31),
                          median(63),
                          median(255),
                          median(5, u8, 3),
                          median(5, u16),
                          median(3, f32),
                          median(5, f32),
                          median(9, f32),
                          median(15, u16),
                          median(15, f32),
                          median(31, f32),
                          median(63, f32),
                          dilation(3),
                          dilation(5),
                          dilation(15),
                          dilation(31),
                          dilation(63),
                          dilation(255),
                          dilation(3, kSquare, f32),
                          dilation(5, kSquare, u8, 3),
                          dilation(5, kSquare, u16),
                          dilation(5, kSquare, f32),
                          dilation(63, kSquare, f32),
                          dilation(3, kDisc),
                          dilation(15, kDisc),
                          dilation(63, kDisc)});

}  // namespace
}  // namespace pixact::bench
