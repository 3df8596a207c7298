// Colour spaces and gamma on the GPU.
#include "ops/colour/gpu.cuh"

namespace pixact::gpu::colour_kernel {
namespace {

using colour::Plan;
using colour::SpaceSteps;

constexpr int kTableEntries = 256;

/// Converts the colours of a lane's groups. The arithmetic is too long to repeat in the code, so
/// the groups take turns at the first place.
template <class Route>
LANE_FN void change_groups(const Plan& plan, const SpaceSteps& steps, const float* table,
                           Input<Route>& groups) {
  static_assert(Input<Route>::kWords == kGroups);
#pragma unroll 1
  for (int turn = 0; turn < 2 * kGroups; ++turn) {
    Real pixels[Route::kPixels][4] = {};
    LANE_UNROLL
    for (int c = 0; c < 3; ++c) unpack_channel(groups, 0, 0, c, pixels);
    transform<Route>(steps, table, pixels);
    LANE_UNROLL
    for (int c = 0; c < 3; ++c) {
      LANE_UNROLL
      for (int i = 1; i < 2 * kGroups; ++i) {
        groups.at((i - 1) / kGroups, c, (i - 1) % kGroups) = groups.at(i / kGroups, c, i % kGroups);
      }
      pack_channel(plan, pixels, 1, kGroups - 1, c, groups);
    }
  }
}

template <class Route>
__global__ void __launch_bounds__(kThreads, blocks_up_to(kBlocksPerProcessor, kThreads))
    change_pieces(const __grid_constant__ Plan plan, const __grid_constant__ SpaceSteps steps,
                  const Setup setup) {
  __shared__ float table[kTableEntries];
  if (sizeof(typename Route::In) == 1 && steps.before.applies) {
    for (int i = threadIdx.x; i < kTableEntries; i += kThreads) table[i] = table_entry(steps, i);
    __syncthreads();
  }
  convert_piece<Route>(plan, setup, [&](const Piece&, Input<Route>& in, Output<Route>& out) {
    out = in;
    change_groups<Route>(plan, steps, table, out);
    if (has_alpha(plan.source)) return;
    const Real white[] = {plan.alpha};
    const Word opaque = pack_word<typename Route::Out>(plan, white, 0);
    Output<Route>::for_each_word([&](int row, int word) { out.at(row, 3, word) = opaque; });
  });
}

}  // namespace
}  // namespace pixact::gpu::colour_kernel

namespace pixact::colour {

void run_on_gpu(const Plan& plan, const SpaceSteps& steps, Stream stream) {
  using namespace gpu::colour_kernel;
  take_space_route(plan, steps, [&]<class Route>(Route /*tag*/, const auto& /*steps*/) {
    launch_pieces<Route>(change_pieces<Route>, plan, steps, stream);
  });
}

}  // namespace pixact::colour
