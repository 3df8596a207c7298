// The sizes of pairs on the CPU, in loops that the compiler vectorises for each target.
#include "core/rows.h"
#include "ops/magnitude/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/magnitude/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

template <bool kSquared>
void measure_pairs(const float* HWY_RESTRICT pairs, int count, float* HWY_RESTRICT sizes) {
  // A cache line of pairs at a time. Wider vectors would take their roots more slowly.
  constexpr int kBlock = 8;
  constexpr int kPairsAhead = 1024;
  const auto measure = [&](std::ptrdiff_t i) {
    sizes[i] = magnitudes::magnitude_of(pairs[2 * i], pairs[2 * i + 1], kSquared);
  };
  std::ptrdiff_t first = 0;
  for (; first + kBlock <= count; first += kBlock) {
    __builtin_prefetch(pairs + 2 * (first + kPairsAhead));
    __builtin_prefetch(sizes + first + kPairsAhead);
#pragma GCC unroll 1
    for (int i = 0; i < kBlock; ++i) measure(first + i);
  }
  for (; first < count; ++first) measure(first);
}

}  // namespace

void magnitudes_on_cpu(const magnitudes::Plan& plan) {
  constexpr int kLongestRun = 4096;
  constexpr double kNanosecondsPerPixel = 0.6;
  const auto measure = plan.squared ? measure_pairs<true> : measure_pairs<false>;
  parallel_runs(plan.destination, kLongestRun, kNanosecondsPerPixel, [&](int x, int y, int count) {
    measure(reinterpret_cast<const float*>(plan.source.row(y)) + 2 * x, count,
            reinterpret_cast<float*>(plan.destination.row(y)) + x);
  });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(magnitudes_on_cpu);

void magnitudes::run_on_cpu(const Plan& plan) { HWY_DYNAMIC_DISPATCH(magnitudes_on_cpu)(plan); }

}  // namespace pixact
#endif
