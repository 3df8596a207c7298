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

PIXACT_HOST_DEVICE bool makes_lab(const SpaceSteps& steps) {
  return steps.space == ColourSpace::lab && !steps.to_rgb && !steps.swaps_output;
}

/// The same from u8 to Lab, which is bound by its instructions and so has them written out.
template <class Route>
LANE_FN void bytes_to_lab(const Plan& plan, const SpaceSteps& steps, const float* table,
                          Input<Route>& groups) {
  LANE_UNROLL
  for (int turn = 0; turn < 2 * kGroups; ++turn) {
    const int row = turn / kGroups;
    const int group = turn % kGroups;
    Real pixels[Route::kPixels][4] = {};
    LANE_UNROLL
    for (int p = 0; p < Route::kPixels; ++p) {
      LANE_UNROLL
      for (int c = 0; c < 3; ++c) {
        pixels[p][c] = table[__byte_perm(groups.at(row, c, group), 0, 0x4440 + p)];
      }
      rgb_to_xyz(pixels[p]);
      xyz_to_cie<true>(steps.toe, pixels[p]);
      LANE_UNROLL
      for (int c = 0; c < 3; ++c)
        pixels[p][c] = affine(pixels[p][c], steps.output.scale[c], steps.output.offset[c]);
    }
    LANE_UNROLL
    for (int c = 0; c < 3; ++c) pack_channel(plan, pixels, row, group, c, groups);
  }
}

template <class Route>
__global__ void __launch_bounds__(kThreads, blocks_up_to(kBlocksPerProcessor, kThreads))
    change_pieces(const __grid_constant__ Plan plan, const __grid_constant__ SpaceSteps steps,
                  const Setup setup) {
  constexpr bool kTakesBytes = sizeof(typename Route::In) == 1;
  __shared__ float table[kTableEntries];
  if (kTakesBytes && (steps.before.applies || makes_lab(steps))) {
    for (int i = threadIdx.x; i < kTableEntries; i += kThreads) {
      table[i] = steps.before.applies
                     ? table_entry(steps, i)
                     : affine<Real>(i, steps.input.scale[0], steps.input.offset[0]);
    }
    __syncthreads();
  }
  convert_piece<Route>(plan, setup, [&](const Piece&, Input<Route>& in, Output<Route>& out) {
    out = in;
    if (kTakesBytes && makes_lab(steps)) {
      if constexpr (kTakesBytes) bytes_to_lab<Route>(plan, steps, table, out);
    } else {
      change_groups<Route>(plan, steps, table, out);
    }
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
