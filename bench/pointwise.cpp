#include <pixact/alpha.h>
#include <pixact/arithmetic.h>
#include <pixact/channels.h>
#include <pixact/logic.h>

#include <opencv2/imgproc.hpp>

#include "peers.h"

namespace pixact::bench {
namespace {

using enum SampleType;

struct Signature {
  SampleType from;
  SampleType to;
  int channels = 1;
  int inputs = 1;
  int result_channels = channels;
  bool is_positive = false;
};

using OnMats = std::function<void(const cv::Mat& a, const cv::Mat& b, cv::Mat& result)>;

/// `arguments(frame, function)` calls NPP's function, which has the type of `Npp`.
template <class Npp, class Arguments>
Benchmark pointwise(const std::string& name, Signature images, const Job& ours,
                    const OnMats& opencv, const char* npp, Arguments arguments) {
  const auto make = [=](Size size, const Pictures& pictures) {
    Case job;
    for (int i = 0; i < images.inputs; ++i) {
      cv::Mat input = as_mat(job.inputs.emplace_back(pictures(size, images.from, images.channels)));
      if (images.is_positive) cv::max(input, 1, input);
      if (i > 0) cv::flip(input, input, -1);
    }
    fill(job.outputs.emplace_back(size, images.to, images.result_channels), 0);
    job.on_cpu.ours = ours;
    if (opencv) {
      job.on_cpu.peer = [=](const Frame& f) {
        cv::Mat result = as_mat(f.out[0]);
        opencv(as_mat(f.in.front()), as_mat(f.in.back()), result);
      };
    }
    job.on_gpu = {ours, npp_job<Npp>(npp, [=](Npp* function, const Frame& f) {
                    return arguments(function, f);
                  })};
    return job;
  };
  return {name + " " + format_name(images.from, images.channels), make};
}

/// An image's pointer, as whichever type a function takes.
template <class Void>
struct Pointer {
  Void* data;
  template <class T>
  operator T*() const {
    return static_cast<T*>(data);
  }
};

/// For functions of the form (source, destination, size, rest...).
auto unary(auto... rest) {
  return [=](auto* function, const Frame& f) {
    return function(Pointer<const void>{f.in[0].data}, npp_step(f.in[0]),
                    Pointer<void>{f.out[0].data}, npp_step(f.out[0]), npp_size(f.out[0]), rest...,
                    npp_context(f.stream));
  };
}

auto binary(auto... rest) {
  return [=](auto* function, const Frame& f) {
    return function(Pointer<const void>{f.in[0].data}, npp_step(f.in[0]),
                    Pointer<const void>{f.in[1].data}, npp_step(f.in[1]),
                    Pointer<void>{f.out[0].data}, npp_step(f.out[0]), npp_size(f.out[0]), rest...,
                    npp_context(f.stream));
  };
}

auto with_constant(auto constant, auto... rest) {
  return [=](auto* function, const Frame& f) {
    return function(Pointer<const void>{f.in[0].data}, npp_step(f.in[0]), constant,
                    Pointer<void>{f.out[0].data}, npp_step(f.out[0]), npp_size(f.out[0]), rest...,
                    npp_context(f.stream));
  };
}

Job cast_to(SampleType type) {
  return [=](const Frame& f) { cast(f.in[0], f.out[0], type, {}, f.stream); };
}

Job combination(Combination how, double scale = 1) {
  return [=](const Frame& f) { combine(f.in[0], f.in[1], f.out[0], how, {scale}, f.stream); };
}

Job by_constant(Combination how, const Values& constant) {
  return [=](const Frame& f) { combine_constant(f.in[0], f.out[0], how, constant, {}, f.stream); };
}

void convert(const cv::Mat& a, const cv::Mat& /*b*/, cv::Mat& result) {
  a.convertTo(result, result.depth());
}

void swap_ends(const Frame& f) { select_channels(f.in[0], f.out[0], {2, 1, 0}, {}, f.stream); }

void to_bgr(const cv::Mat& a, const cv::Mat& /*b*/, cv::Mat& result) {
  cv::cvtColor(a, result, cv::COLOR_RGB2BGR);
}

constexpr int kReversed[]{2, 1, 0, 3};
constexpr Npp8u kBytes[]{10, 20, 30};
constexpr Npp32f kFloats[]{2, 3, 5};

const Registration kPointwise({
    pointwise<decltype(nppiSwapChannels_8u_C3R_Ctx)>("swap channels", {u8, u8, 3}, swap_ends,
                                                     to_bgr, "nppiSwapChannels_8u_C3R_Ctx",
                                                     unary(+kReversed)),
    pointwise<decltype(nppiSwapChannels_32f_C3R_Ctx)>("swap channels", {f32, f32, 3}, swap_ends,
                                                      to_bgr, "nppiSwapChannels_32f_C3R_Ctx",
                                                      unary(+kReversed)),
    pointwise<decltype(nppiSwapChannels_8u_C3C4R_Ctx)>(
        "swap channels and add alpha", {u8, u8, 3, 1, 4},
        [](const Frame& f) { select_channels(f.in[0], f.out[0], {2, 1, 0, -1}, {255}, f.stream); },
        [](auto& a, auto&, auto& result) { cv::cvtColor(a, result, cv::COLOR_RGB2BGRA); },
        "nppiSwapChannels_8u_C3C4R_Ctx", unary(+kReversed, 255)),
    pointwise<decltype(nppiConvert_8u32f_C1R_Ctx)>("cast to f32", {u8, f32}, cast_to(f32), convert,
                                                   "nppiConvert_8u32f_C1R_Ctx", unary()),
    pointwise<decltype(nppiConvert_32f8u_C1R_Ctx)>("cast to u8", {f32, u8}, cast_to(u8), convert,
                                                   "nppiConvert_32f8u_C1R_Ctx",
                                                   unary(NPP_RND_NEAR)),
    pointwise<decltype(nppiAdd_8u_C1RSfs_Ctx)>(
        "add", {u8, u8, 1, 2}, combination(Combination::add),
        [](auto& a, auto& b, auto& result) { cv::add(a, b, result); }, "nppiAdd_8u_C1RSfs_Ctx",
        binary(0)),
    pointwise<decltype(nppiAdd_32f_C1R_Ctx)>(
        "add", {f32, f32, 1, 2}, combination(Combination::add),
        [](auto& a, auto& b, auto& result) { cv::add(a, b, result); }, "nppiAdd_32f_C1R_Ctx",
        binary()),
    pointwise<decltype(nppiAdd_32s_C1RSfs_Ctx)>(
        "add", {i32, i32, 1, 2}, combination(Combination::add),
        [](auto& a, auto& b, auto& result) { cv::add(a, b, result); }, "nppiAdd_32s_C1RSfs_Ctx",
        binary(0)),
    pointwise<decltype(nppiLn_32f_C1R_Ctx)>(
        "log", {.from = f32, .to = f32, .is_positive = true},
        [](const Frame& f) { evaluate(f.in[0], f.out[0], SampleFunction::log, {}, f.stream); },
        [](auto& a, auto&, auto& result) { cv::log(a, result); }, "nppiLn_32f_C1R_Ctx", unary()),
    pointwise<decltype(nppiAlphaPremul_8u_AC4R_Ctx)>(
        "premultiply", {u8, u8, 4},
        [](const Frame& f) { premultiply(f.in[0], f.out[0], f.stream); },
        [](auto& a, auto&, auto& result) { cv::cvtColor(a, result, cv::COLOR_RGBA2mRGBA); },
        "nppiAlphaPremul_8u_AC4R_Ctx", unary()),
    pointwise<decltype(nppiMul_8u_C3RSfs_Ctx)>(
        "multiply", {u8, u8, 3, 2}, combination(Combination::multiply, 0x1p-8),
        [](auto& a, auto& b, auto& result) { cv::multiply(a, b, result, 0x1p-8); },
        "nppiMul_8u_C3RSfs_Ctx", binary(8)),
    pointwise<decltype(nppiAddC_8u_C3RSfs_Ctx)>(
        "add constants", {u8, u8, 3}, by_constant(Combination::add, {10, 20, 30}),
        [](auto& a, auto&, auto& result) { cv::add(a, cv::Scalar(10, 20, 30), result); },
        "nppiAddC_8u_C3RSfs_Ctx", with_constant(+kBytes, 0)),
    pointwise<decltype(nppiDivC_32f_C3R_Ctx)>(
        "divide by constants", {f32, f32, 3}, by_constant(Combination::divide, {2, 3, 5}),
        [](auto& a, auto&, auto& result) { cv::divide(a, cv::Scalar(2, 3, 5), result); },
        "nppiDivC_32f_C3R_Ctx", with_constant(+kFloats)),
    pointwise<decltype(nppiDivC_16u_C1RSfs_Ctx)>(
        "divide by a constant", {u16, u16}, by_constant(Combination::divide, 7),
        [](auto& a, auto&, auto& result) { cv::divide(a, cv::Scalar(7), result); },
        "nppiDivC_16u_C1RSfs_Ctx", with_constant(7, 0)),
    pointwise<decltype(nppiSqrt_32f_C1R_Ctx)>(
        "sqrt", {f32, f32},
        [](const Frame& f) { evaluate(f.in[0], f.out[0], SampleFunction::sqrt, {}, f.stream); },
        [](auto& a, auto&, auto& result) { cv::sqrt(a, result); }, "nppiSqrt_32f_C1R_Ctx", unary()),
    pointwise<decltype(nppiThreshold_GT_8u_C1R_Ctx)>(
        "clamp", {u8, u8}, [](const Frame& f) { clamp(f.in[0], f.out[0], 0, 140, {}, f.stream); },
        [](auto& a, auto&, auto& result) { cv::threshold(a, result, 140, 0, cv::THRESH_TRUNC); },
        "nppiThreshold_GT_8u_C1R_Ctx", unary(140)),
    pointwise<decltype(nppiCompareC_32f_C1R_Ctx)>(
        "compare with a constant", {f32, u8},
        [](const Frame& f) {
          compare_constant(f.in[0], f.out[0], Relation::greater, 99, f.stream);
        },
        [](auto& a, auto&, auto& result) { cv::compare(a, 99, result, cv::CMP_GT); },
        "nppiCompareC_32f_C1R_Ctx", with_constant(99.F, NPP_CMP_GREATER)),
    pointwise<decltype(nppiAlphaComp_8u_AC4R_Ctx)>(
        "composite", {u8, u8, 4, 2},
        [](const Frame& f) {
          composite(f.in[0], f.in[1], f.out[0], {.premultiplied_result = true}, f.stream);
        },
        {}, "nppiAlphaComp_8u_AC4R_Ctx", binary(NPPI_OP_ALPHA_OVER)),
});

}  // namespace
}  // namespace pixact::bench
