// Histograms of f64. The counting kernels compare in f32, so each sample first gives way to the
// number of its bin, which f32 holds exactly.
#pragma once

#include "core/scratch.h"
#include "ops/histogram/plan.h"

namespace pixact::counting {

/// `scale` is the bins in a unit, were they even.
template <class Edges>
PIXACT_HOST_DEVICE float bin_number(double x, const Bins& bins, double low, double high,
                                    double scale, const Edges& edge) {
  if (!(x >= low) || x > high) return kNoBin;
  if (x == high) return bins.includes_high ? bins.count - 1 : kNoBin;
  const double place = (x - low) * scale;
  const int guess = place < bins.count ? static_cast<int>(place) : 0;
  if (x >= edge(guess) && x < edge(guess + 1)) return guess;
  return last_at_most(std::array{x}, bins.count, edge)[0];
}

/// Room for the numbers, and the plan that counts them.
class BinNumbers {
 public:
  BinNumbers(const Plan& doubles, Memory memory, Stream stream);

  [[nodiscard]] const Plane& plane() const { return plane_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }

 private:
  Scratch scratch_;
  Plane plane_;
  Plan plan_;
};

void number_on_cpu(const Plan& doubles, const Plane& numbers);
void number_on_gpu(const Plan& doubles, const Plane& numbers, Stream stream);

}  // namespace pixact::counting
