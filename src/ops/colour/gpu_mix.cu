// Colour matrices on the GPU.
#include "ops/colour/gpu.cuh"

namespace pixact::gpu::colour_kernel {
namespace {

using colour::kHalved;
using colour::Plan;

/// How much of the arithmetic a mix needs.
enum class Work { none, grey_to_grey, grey, pair_to_pair, colour, all };

struct Mix {
  colour::Matrix<true> matrix;
  Work work;
};

/// Tells `subsample` where the image ends in a group.
struct Edge {
  int pixels_left;
  bool is_odd;

  LANE_FN bool is_partial() const { return is_odd; }
  LANE_FN bool holds(int pixel) const { return pixel < pixels_left; }
};

template <class Route, Work kWork>
LANE_FN void mix_group(const Plan& plan, const Mix& mix, const Edge& edge, int row, int group,
                       Real (&above)[Route::kPixels], Input<Route>& in, Output<Route>& out) {
  Real pixels[Route::kPixels][4] = {};
  LANE_UNROLL
  for (int p = 0; p < Route::kPixels; ++p) pixels[p][3] = plan.alpha;
  constexpr int kRead = kWork == Work::grey_to_grey ? 1 : kWork == Work::pair_to_pair ? 2 : 3;
  LANE_UNROLL
  for (int c = 0; c < kRead; ++c) unpack_channel(in, row, group, c, pixels);
  if constexpr (kWork == Work::all) {
    if (has_alpha(plan.source) && !plan.replaces_alpha) unpack_channel(in, row, group, 3, pixels);
    transform<Route>(mix.matrix, nullptr, pixels);
  } else {
    LANE_UNROLL
    for (int p = 0; p < Route::kPixels; ++p) mix_colour(mix.matrix.rows, pixels[p]);
  }
  if constexpr ((Route::kTo & kHalved) != 0 && kWork >= Work::colour) {
    if ((plan.destination.layout & kHalved) != 0) {
      const bool shares_rows = plan.destination.planes[1].y_shift != 0;
      subsample<typename Route::Out>(plan, edge, shares_rows && row == 1, pixels, above);
    }
  }
  constexpr int kWritten = kWork <= Work::grey ? 1 : kWork == Work::all ? 4 : kRead;
  LANE_UNROLL
  for (int c = 0; c < kWritten; ++c) pack_channel(plan, pixels, row, group, c, out);
}

template <class Route, Work kWork>
LANE_FN void mix_groups(const Plan& plan, const Mix& mix, const Piece& piece, Input<Route>& in,
                        Output<Route>& out) {
  LANE_UNROLL
  for (int group = 0; group < kGroups; ++group) {
    const Edge edge{piece.width - (warp_lane() * kGroups + group) * Route::kPixels,
                    piece.width % 2 != 0};
    Real above[Route::kPixels]{};
    mix_group<Route, kWork>(plan, mix, edge, 0, group, above, in, out);
    mix_group<Route, kWork>(plan, mix, edge, 1, group, above, in, out);
  }
  if ((Route::kTo & kHalved) != 0 && kWork >= Work::colour &&
      plan.destination.planes[1].y_shift != 0) {
    Output<Route>::for_each_word([&](int /*row*/, int word) {
      out.at(0, 1, word) = out.at(1, 1, word);
      out.at(0, 2, word) = out.at(1, 2, word);
    });
  }
}

template <class Route>
__global__ void __launch_bounds__(kThreads, blocks_up_to(kBlocksPerProcessor, kThreads))
    mix_pieces(const __grid_constant__ Plan plan, const __grid_constant__ Mix mix,
               const Setup setup) {
  convert_piece<Route>(plan, setup, [&](const Piece& piece, Input<Route>& in, Output<Route>& out) {
    if (mix.work == Work::colour) return mix_groups<Route, Work::colour>(plan, mix, piece, in, out);
    if constexpr (std::is_same_v<Input<Route>, Output<Route>>) {
      if (mix.work == Work::grey) return mix_groups<Route, Work::grey>(plan, mix, piece, in, out);
      if (mix.work == Work::grey_to_grey)
        return mix_groups<Route, Work::grey_to_grey>(plan, mix, piece, in, out);
      if (mix.work == Work::none) return void(out = in);
      if (sizeof(typename Route::In) == 1 && mix.work == Work::pair_to_pair) {
        return mix_groups<Route, Work::pair_to_pair>(plan, mix, piece, in, out);
      }
    }
    mix_groups<Route, Work::all>(plan, mix, piece, in, out);
  });
}

/// Whether a matrix only copies the colours, with the second and the third exchanged or not.
bool copies_colours(const colour::Matrix<true>& matrix, bool exchanged) {
  for (int row = 0; row < 3; ++row) {
    const int source = exchanged && row > 0 ? 3 - row : row;
    for (int column = 0; column < 5; ++column) {
      if (matrix.rows[row][column] != (column == source ? 1.F : 0.F)) return false;
    }
  }
  return true;
}

/// Whether a subsampled u8 frame goes to one whose chroma it already holds.
bool only_repacks(const Plan& plan) {
  const bool needs_no_mean = plan.chroma == ColourMix::Chroma::top_left ||
                             plan.source.planes[1].y_shift >= plan.destination.planes[1].y_shift;
  const bool repeats_luma = plan.width % 2 != 0 && (plan.destination.layout & colour::kPacked) != 0;
  return plan.source.type == SampleType::u8 && (plan.source.layout & kHalved) != 0 &&
         (plan.destination.layout & kHalved) != 0 && !repeats_luma && needs_no_mean &&
         plan.destination.type == SampleType::u8;
}

/// May fold the matrix into the plan.
Work work_of(Plan& plan, const colour::Matrix<true>& matrix) {
  if (matrix.mixes_alpha || (has_alpha(plan.destination) && !plan.keeps_alpha)) return Work::all;
  if (plan.destination.layout == colour::kInterleaved1) {
    return plan.source.layout == colour::kInterleaved1 ? Work::grey_to_grey : Work::grey;
  }
  if ((plan.source.layout & plan.destination.layout) == colour::kInterleaved2 &&
      sample_bytes(plan.source.type) == 1) {  // Wider samples wait for memory anyway.
    return Work::pair_to_pair;
  }
  if (!only_repacks(plan)) return Work::colour;
  const bool exchanges = copies_colours(matrix, true);
  plan.source.swapped ^= exchanges;
  return exchanges || copies_colours(matrix, false) ? Work::none : Work::colour;
}

}  // namespace
}  // namespace pixact::gpu::colour_kernel

namespace pixact::colour {

void run_on_gpu(const Plan& plan, const Matrix<true>& matrix, Stream stream) {
  using namespace gpu::colour_kernel;
  Plan folded = plan;
  const Mix mix{matrix, work_of(folded, matrix)};
  take_general_route(plan, matrix, [&]<class Route>(Route /*tag*/, const auto& /*matrix*/) {
    launch_pieces<Route>(mix_pieces<Route>, folded, mix, stream);
  });
}

}  // namespace pixact::colour
