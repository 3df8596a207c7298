#include "ops/reduce/pieces.h"

#include "core/call.h"
#include "core/check.h"
#include "core/platform.h"
#include "ops/reduce/arguments.h"
#include "ops/reduce/finish.h"

namespace pixact::reducing {
namespace {

Plan plan_of(Pass& pass) {
  check_enum("statistic", pass.statistic, Statistic::psnr);
  Plan plan;
  plan.type = pass.type;
  plan.statistic = pass.statistic;
  plan.relative = pass.relative;
  plan.peak = peak_of(pass.peak, pass.type);
  plan.results[0] = {reinterpret_cast<std::byte*>(pass.results.data()), pass.result_type};
  plan.results[1] = {reinterpret_cast<std::byte*>(&pass.results[1]), SampleType::f64};
  return plan;
}

}  // namespace

PieceTally tally_piece(Pass pass, ConstView source, ConstView second, ConstView mask) {
  const platform::ExactArithmetic arithmetic;
  check_summable(source);
  if (second.data != nullptr) check_like_source("second", second, source);
  check_selection(source, mask, false, {});
  pass.type = source.type;
  pass.relative = false;  // The divisor has a pass of its own.
  Plan plan = plan_of(pass);
  PieceTally tally;
  if (source.empty() || has_nothing_to_do(plan)) return tally;
  Call call({{"source", &source}, {"second", &second}, {"mask", &mask}}, {}, {});
  plan.first = plane_of(source);
  plan.second = plane_of(second);
  plan.mask = plane_of(mask);
  plan.channels = plan.depth = source.channels;
  call.run([&] { tally_piece_on_cpu(plan, tally); },
           [](auto /*on*/) { fail(ErrorCode::unsupported, "pieces must be in host memory"); });
  return tally;
}

std::array<double, 2> finish_pieces(Pass pass, std::span<const PieceTally> tallies,
                                    std::int64_t pieces_per_block) {
  const platform::ExactArithmetic arithmetic;
  require(!is_float(pass.type) || (pieces_per_block > 0 &&
                                   divide_up(std::ssize(tallies), pieces_per_block) <= kMaxBlocks),
          "the pieces make more than {} blocks", kMaxBlocks);
  finish_pieces_on_cpu(plan_of(pass), tallies, pieces_per_block);
  return pass.results;
}

}  // namespace pixact::reducing
