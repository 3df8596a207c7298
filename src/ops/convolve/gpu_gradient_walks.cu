// The 3x3 gradients of one channel on the GPU, in walks.
#include "ops/convolve/gpu_math.cuh"
#include "ops/convolve/gpu_walk_rows.cuh"

namespace pixact::gpu::walks {
namespace {

constexpr int kBlocks = 8;

struct Job {
  Gradient plan;
  int rows;
};

/// The angle is f32, and the other results are Results.
template <class T, class Result>
__global__ void __launch_bounds__(kThreads, kBlocks)
    gradient_walks(const __grid_constant__ Job job) {
  using Slope =
      std::conditional_t<kIsFloat<T>, convolution_math::Slope<float>, whole_math::Slope<float>>;
  const Gradient& plan = job.plan;
  const Stencil& stencil = plan.stencil;
  const int x = blockIdx.x * kThreads + threadIdx.x;
  const Path path(stencil, job.rows);
  const SamplePrefetcher<T> prefetcher(stencil, path, x - lane());
  const SampleReader<T, 3> reader(stencil, min(x, stencil.destination.width - 1));
  await_previous_kernel();
  if (path.height <= 0) return;

  ColumnWriter<Result> xs(plan.x.image, path, x, x < plan.x.image.width);
  ColumnWriter<Result> ys(plan.y.image, path, x, x < plan.y.image.width);
  ColumnWriter<Result> lengths(plan.magnitude.image, path, x, x < plan.magnitude.image.width);
  ColumnWriter<float> angles(plan.angle.image, path, x, x < plan.angle.image.width);
  walk<float, 3, Gait<1, 3>>(reader, path, prefetcher, [&](const auto& window, int /*rows*/) {
    const auto [along_x, along_y] = whole_math::slope_of<1, float>(
        plan.weights, [&](int dx, int dy) { return window(1 + dx, 1 + dy); });
    const Slope slope{along_x, along_y};
    xs.write({slope.x}, false);
    ys.write({slope.y}, false);
    if (plan.magnitude.is_wanted()) {
      lengths.write({slope.length(plan.norm)}, plan.magnitude.rounding.truncates);
    }
    if (plan.angle.is_wanted()) angles.write({slope.angle()}, false);
  });
}

template <class T, class Result>
bool try_types(const Gradient& plan, SampleType type, SampleType result, Stream stream) {
  const auto suits = [](const Target& target, SampleType wanted) {
    return !target.is_wanted() || (target.type == wanted && target.rounding.keeps_values());
  };
  if (plan.stencil.type != type || !suits(plan.x, result) || !suits(plan.y, result) ||
      !suits(plan.magnitude, result) || !suits(plan.angle, SampleType::f32)) {
    return false;
  }
  // Short walks keep the rows in use close together, which matters where memory is the limit.
  const bool writes_much = sizeof(Result) == sizeof(float) && plan.x.is_wanted();
  const Layout layout(plan.stencil, plan.stencil.destination.width, kBlocks, writes_much ? 7 : 20);
  launch(gradient_walks<T, Result>, layout.shape, stream, {plan, layout.rows});
  return true;
}

}  // namespace
}  // namespace pixact::gpu::walks

bool pixact::convolving::try_walks_on_gpu(const Gradient& plan, Stream stream) {
  using namespace gpu::walks;
  using enum SampleType;
  const Stencil& stencil = plan.stencil;
  return stencil.channels == 1 && stencil.window.width == 3 && can_walk(stencil) &&
         (try_types<std::uint8_t, std::int16_t>(plan, u8, i16, stream) ||
          try_types<std::uint8_t, float>(plan, u8, f32, stream) ||
          try_types<std::uint16_t, float>(plan, u16, f32, stream) ||
          try_types<std::int16_t, float>(plan, i16, f32, stream) ||
          try_types<float, float>(plan, f32, f32, stream));
}
