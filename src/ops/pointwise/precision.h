// The narrowest float type that gives a plan's results.
#pragma once

#include "ops/pointwise/plan.h"

namespace pixact::pointwise {

/// Whether a plan that `visit_real` computes in f64 gives the same results in f32.
bool floats_agree(const Plan& plan);

/// Like `visit_real`, but takes f32 wherever that changes nothing.
template <class In, class Out, class Function>
void visit_cheapest_real(const Plan& plan, const Function& function) {
  visit_real<In, Out>(floats_agree(plan) ? Op::cast : plan.op, function);
}

}  // namespace pixact::pointwise
