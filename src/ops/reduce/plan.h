// One pass of a statistic over checked images, as the back ends take it.
#pragma once

#include <pixact/gpu.h>

#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/portable.h"
#include "ops/reduce/order.h"

namespace pixact::reducing {

enum class Statistic {
  sum,
  mean,
  mean_deviation,
  /// After `mean_deviation` of floats: measures the deviation again, about the mean found then,
  /// where cancellation has spoilt it.
  recentred_deviation,
  dot,
  l1,
  l2,
  inf,
  mse,
  psnr,
  count,
  extremes,
  places,
};

/// A result's samples, one for each group. Null if it is not wanted.
struct Result {
  std::byte* data = nullptr;
  SampleType type = SampleType::f64;
};

/// A group is the samples behind one number: a channel, or all of them. More take several passes.
inline constexpr int kMaxGroups = 4;

/// As many as `places` has: the value, x and y of the minimum, and then of the maximum.
inline constexpr int kMaxResults = 6;

struct Plan {
  ConstPlane first;
  ConstPlane second;  ///< Null stands for zeros.
  ConstPlane mask;    ///< May be null.
  SampleType type{};
  int channels = 1;
  int depth = 1;    ///< The samples that are read from the start of each pixel.
  int groups = 1;   ///< `depth`, or 1 if those samples are pooled.
  int written = 1;  ///< The groups that get results.

  Statistic statistic{};
  Result results[kMaxResults];
  bool relative = false;  ///< Divides a norm by that of `divisor()`, which is stored first.
  double peak = 0;
  Order order;
  KeyRange ranges[kMaxGroups];
  bool corner_of_ties = false;
  bool zero_if_none = false;

  /// The samples of one group in a row.
  [[nodiscard]] std::int64_t row_items() const {
    return std::int64_t{first.width} * (depth / groups);
  }

  [[nodiscard]] Plan divisor() const {
    Plan plan = *this;
    plan.first = std::exchange(plan.second, {});
    plan.relative = false;
    return plan;
  }

  /// Whether in every image each row starts where the last one ended.
  [[nodiscard]] bool is_packed() const {
    const std::int64_t row_bytes = std::int64_t{first.width} * channels * sample_bytes(type);
    return first.height == 1 ||
           (first.stride == row_bytes && (second.data == nullptr || second.stride == row_bytes) &&
            (mask.data == nullptr || mask.stride == first.width));
  }
};

void run_on_cpu(const Plan& plan);
void run_on_gpu(const Plan& plan, Stream stream);

}  // namespace pixact::reducing
