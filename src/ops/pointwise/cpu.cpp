// Functions of samples on the CPU. Common types take one pass. For the others a block goes through
// up to three steps in the first-level cache, so that types and functions add up instead of
// multiplying.
#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "core/kept_alpha.h"
#include "core/rows.h"
#include "ops/pointwise/precision.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/pointwise/cpu.cpp"
#include <hwy/foreach_target.h>

#include "ops/pointwise/cpu_limits.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using namespace blocks;
using pointwise::kConstants;
using pointwise::Plan;

/// Any two may be null.
template <class Work>
struct Steps {
  void (*widen)(const void*, int, Work*) = nullptr;
  BlockMap<Work> map = nullptr;
  void (*store)(const Work*, int, pointwise::Finish<Work>, std::byte*) = nullptr;

  [[nodiscard]] bool are_one_pass() const { return widen == nullptr && store == nullptr; }
};

void prefetch_after(const std::byte* block, int bytes) {
  for (int i = 0; i < bytes; i += kCacheLineBytes) __builtin_prefetch(block + bytes + i, 0, 2);
}

/// Copies the channels of `count` samples that are not kept.
template <class T>
void write_channels(const Plan& plan, const T* from, int count, T* to) {
  const Tag<T> d;
  int done = 0;
  if (kLanes<T> >= 4 && is_alpha_alone(plan.keep_channels, plan.period)) {
    const auto is_alpha = (hn::Iota(d, 0) & hn::Set(d, 3)) == hn::Set(d, 3);
    for (; done + kLanes<T> <= count; done += kLanes<T>) {
      hn::StoreU(select(is_alpha, hn::LoadU(d, to + done), hn::Load(d, from + done)), d, to + done);
    }
  }
  for (int c = 0; c < plan.period; ++c) {
    if (has_channel(plan.keep_channels, c)) continue;
    for (int i = done + c; i < count; i += plan.period) std::memcpy(to + i, from + i, sizeof(T));
  }
}

template <class Work>
class Runner {
  static constexpr int kLongBlockSamples = 32 * kBlockSamples;  // For blocks that need no buffer.

 public:
  Runner(const Plan& plan, const Steps<Work>& steps)
      : plan_(plan),
        steps_(steps),
        in_bytes_(sample_bytes(plan.source_type)),
        out_bytes_(sample_bytes(plan.destination_type)) {
    recipe_.numbers = pointwise::numbers_as<Work>(plan.numbers);
    if constexpr (kIsFloat<Work>) recipe_.finish = pointwise::finish_as<Work>(plan.finish);
    recipe_.last_channel = plan.period - 1;
    constexpr int kRound = 12;  // Samples, after which any constants repeat.
    const int period = std::min(plan.period, pointwise::kMaxPeriod);
    for (int k = 0; k < kConstants; ++k) {
      Work round[kRound];
      for (int i = 0; i < kRound; ++i) round[i] = recipe_.numbers.constants[k][i % period];
      for (int i = 0; i < kPatternSamples; i += kRound)
        std::copy_n(round, kRound, recipe_.patterns[k] + i);
    }
  }

  void run() const {
    Plane pixels = plan_.destination;
    pixels.width /= plan_.period;
    const bool is_long = steps_.are_one_pass() && plan_.keep_channels == 0;
    const double sample_nanoseconds = 0.02 * (in_bytes_ + out_bytes_ + sizeof(Work));
    parallel_runs(pixels, (is_long ? kLongBlockSamples : kBlockSamples) / plan_.period,
                  sample_nanoseconds * plan_.period, [&](int x, int y, int count) {
                    run_block(std::int64_t{x} * plan_.period, y, count * plan_.period);
                  });
  }

 private:
  void run_block(std::int64_t first, int y, int count) const {
    const std::byte* a = plan_.a.row(y) + first * in_bytes_;
    const std::byte* b = plan_.b.data != nullptr ? plan_.b.row(y) + first * in_bytes_ : nullptr;
    std::byte* to = plan_.destination.row(y) + first * out_bytes_;
    if (!steps_.are_one_pass()) {  // Memory would otherwise rest while the other steps run.
      prefetch_after(a, count * in_bytes_);
      if (b != nullptr) prefetch_after(b, count * in_bytes_);
      prefetch_after(to, count * out_bytes_);
    }
    if (plan_.keep_channels == 0) return make_samples(a, b, count, to);
    visit_bits(plan_.destination_type, [&]<class T>() {
      HWY_ALIGN T results[kBlockSamples];
      make_samples(a, b, count, reinterpret_cast<std::byte*>(results));
      write_channels(plan_, results, count, reinterpret_cast<T*>(to));
    });
  }

  /// Samples past the last whole step go through padded copies.
  HWY_NOINLINE void make_samples(const std::byte* a, const std::byte* b, int count,
                                 std::byte* to) const {
    const int whole = count / kBlockStep * kBlockStep;
    if (whole > 0) take_steps({a, b, to, whole, 0});
    if (whole == count) return;
    HWY_ALIGN std::byte rest[3][kBlockStep * sizeof(double)];
    const auto padded = [&](const std::byte* samples, std::byte* copy) {
      std::memset(copy, 0, kBlockStep * in_bytes_);
      std::memcpy(copy, samples + whole * in_bytes_, (count - whole) * in_bytes_);
      return copy;
    };
    take_steps({padded(a, rest[0]), b != nullptr ? padded(b, rest[1]) : nullptr, rest[2],
                kBlockStep, whole % kPatternSamples});
    std::memcpy(to + whole * out_bytes_, rest[2], (count - whole) * out_bytes_);
  }

  void take_steps(Block block) const {
    if (steps_.map == nullptr && steps_.store == nullptr) {
      return steps_.widen(block.a, block.count, static_cast<Work*>(block.to));
    }
    HWY_ALIGN Work buffers[3][kBlockSamples];
    const auto widen_to = [&](const void*& samples, Work* buffer) {
      if (steps_.widen == nullptr || samples == nullptr) return;
      steps_.widen(std::exchange(samples, buffer), block.count, buffer);
    };
    widen_to(block.a, buffers[0]);
    widen_to(block.b, buffers[1]);
    if (steps_.store == nullptr) return steps_.map(block, recipe_);
    auto* to = static_cast<std::byte*>(std::exchange(block.to, buffers[2]));
    if (steps_.map != nullptr) steps_.map(block, recipe_);
    steps_.store(steps_.map != nullptr ? buffers[2] : static_cast<const Work*>(block.a),
                 block.count, recipe_.finish, to);
  }

  Recipe<Work> recipe_;
  const Plan& plan_;
  const Steps<Work> steps_;
  const int in_bytes_;
  const int out_bytes_;
};

template <class Real>
HWY_NOINLINE void run_in_floats(Plan plan) {
  Steps<Real> steps;
  if (plan.source_type == (sizeof(Real) == 4 ? SampleType::f32 : SampleType::f64)) {
    steps.map = limiter_for<Real>(plan);
  }
  if (steps.map == nullptr) steps.map = single_pass_for<Real>(plan);
  if (steps.map != nullptr) return Runner<Real>(plan, steps).run();
  visit_type(plan.source_type, [&]<class In>() {
    if constexpr (sizeof(RealFor<In>) <= sizeof(Real) && !std::is_same_v<In, Real>) {
      steps.widen = widen<In, Real>;
    }
  });
  if (plan.op == Op::cast && plan.period == 1) {  // Storing takes the same step.
    plan.finish.scale = plan.numbers.constants[1][0];
    plan.finish.offset = plan.numbers.constants[2][0];
  } else {
    pointwise::visit_op<Op::cast, Op::compare>(plan.op, [&]<Op kOp>() {
      if constexpr (kOp == Op::exp || kOp == Op::log) {
        steps.map = map_exp_or_log<kOp, Real>;
      } else {
        steps.map = map_block<kOp, Real>;
      }
    });
  }
  visit_type(plan.destination_type, [&]<class Out>() {
    if constexpr (sizeof(RealFor<Out>) <= sizeof(Real)) {
      const bool is_stored = steps.map != nullptr || steps.widen != nullptr;
      if (!std::is_same_v<Out, Real> || !is_stored || plan.finish.scales()) {
        steps.store = store<Out, Real>;
      }
    }
  });
  Runner<Real>(plan, steps).run();
}

/// Whether lanes of the samples' own type give what floats would.
template <class T>
bool suits_integers(const Plan& plan) {
  const auto fits = [](double number) {
    return number >= std::numeric_limits<T>::lowest() && number <= std::numeric_limits<T>::max() &&
           number == std::floor(number);
  };
  return !plan.finish.scales() && std::ranges::all_of(plan.numbers.factors, fits) &&
         std::ranges::all_of(plan.numbers.constants,
                             [&](const auto& each) { return std::ranges::all_of(each, fits); });
}

template <class T>
bool run_in_integers(const Plan& plan) {
  Steps<T> steps;
  const auto choose = [&]<Op kOp>() {
    if (plan.op == kOp) steps.map = map_block<kOp, T>;
  };
  if (pointwise::is_bitwise(plan.op)) {
    pointwise::visit_op<Op::bit_and, Op::shift_right>(plan.op, choose);
  } else if constexpr (!std::is_same_v<T, std::int8_t>) {
    if (!suits_integers<T>(plan)) return false;
    [&]<Op... kOps>() { (choose.template operator()<kOps>(), ...); }.template
    operator()<Op::add, Op::subtract, Op::abs_difference, Op::minimum, Op::maximum, Op::replace>();
    if (const BlockMap<T> limiter = limiter_for<T>(plan)) steps.map = limiter;
  }
  if (steps.map != nullptr) Runner<T>(plan, steps).run();
  return steps.map != nullptr;
}

}  // namespace

void pointwise_on_cpu(const Plan& plan) {
  if (const BlockMap<float> map = integer_cast_for(plan)) {
    return Runner<float>(plan, {.map = map}).run();
  }
  visit_type(plan.source_type, [&]<class In>() {
    if constexpr (!kIsFloat<In> && sizeof(In) < 8) {
      if (run_in_integers<In>(plan)) return;
    }
    visit_type(plan.destination_type, [&]<class Out>() {
      pointwise::visit_cheapest_real<In, Out>(plan,
                                              [&]<class Real>() { run_in_floats<Real>(plan); });
    });
  });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(pointwise_on_cpu);

void pointwise::run_on_cpu(const Plan& plan) { HWY_DYNAMIC_DISPATCH(pointwise_on_cpu)(plan); }

}  // namespace pixact
#endif
