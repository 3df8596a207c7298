// The entry points of the box, Gaussian and sharpening filters.
#include <pixact/filter.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "core/fail.h"
#include "core/platform.h"
#include "ops/filter/apply.h"

namespace pixact {
namespace {

using namespace filtering;

constexpr int kMaxSigma = 1000;
constexpr int kMaxAmount = 1000;
/// Up to this side, a box of floats is summed tap by tap, and past it in blocks. It decides the
/// bits, so it lies between the side at which blocks are quicker on the CPU, 15, and on the GPU,
/// past 31.
constexpr int kLongestDirectBox = 23;

void check_between(std::string_view name, double number, int highest) {
  require(number >= 0 && number <= highest, "{} is {}; it must be between 0 and {}", name, number,
          highest);
}

/// exp(-x), from arithmetic alone so that the weights are the same with any C library. It is 0
/// where it could make subnormal products, which are slow.
double decay(double x) {
  if (x > 40) return 0;
  const int halvings = static_cast<int>(std::lround(x * std::numbers::log2e));
  const double rest = halvings * std::numbers::ln2 - x;
  double series = 1;
  for (int term = 13; term > 0; --term) series = 1 + series * (rest / term);
  return std::ldexp(series, -halvings);
}

int default_side(double sigma) { return 2 * static_cast<int>(std::lround(4 * sigma)) + 1; }

/// Weights that sum to `total`.
std::vector<double> gaussian_weights(double sigma, int side, double total) {
  const int radius = side / 2;
  std::vector<double> weights(side, 1);
  for (int d = 1; d <= radius; ++d) {
    weights[radius - d] = weights[radius + d] = decay(d * d / (2 * sigma * sigma));
  }
  const double scale = total / std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight *= scale;
  return weights;
}

std::span<const double> ones(int count) {
  static constexpr auto kOnes = [] {
    std::array<double, kLongestDirectBox> all{};
    all.fill(1);
    return all;
  }();
  return std::span(kOnes).first(count);
}

}  // namespace

Kernel filtering::box_kernel(SampleType type, Size window, double divisor) {
  Kernel kernel{.window = window, .finish = {.divisor = divisor, .may_overshoot = false}};
  if (is_float(type) && std::max(window.width, window.height) <= kLongestDirectBox) {
    kernel.across = ones(window.width);
    kernel.down = ones(window.height);
  }
  return kernel;
}

void box_filter(ConstView source, View destination, Size window, const FilterOptions& options,
                Stream stream) {
  const platform::ExactArithmetic arithmetic;
  check_window("window", window);
  const Kernel kernel = box_kernel(source.type, window, 1.0 * window.width * window.height);
  apply(source, destination, kernel, options, stream);
}

void gaussian_filter(ConstView source, View destination, double sigma, const FilterOptions& options,
                     Stream stream) {
  const platform::ExactArithmetic arithmetic;
  check_between("sigma", sigma, kMaxSigma);
  const int side = default_side(sigma);
  const Size window = options.extent == Size{} ? Size{side, side} : options.extent;
  check_window("extent", window);
  require(window.width % 2 == 1 && window.height % 2 == 1, "extent is {}x{}; each side must be odd",
          window.width, window.height);
  // Truncation would turn the rounding errors of a flat area into a whole level.
  const bool truncates = options.conventions.truncate_after && !is_float(source.type);
  const auto across = gaussian_weights(sigma, window.width, truncates ? 1 + 0x1p-21 : 1);
  const auto down = gaussian_weights(sigma, window.height, 1);
  // Only the rounding errors of a long sum of wide samples could reach half a level.
  const bool may_overshoot = source.type != SampleType::u8 && window.width + window.height > 64;
  apply(source, destination, {window, across, down, {.may_overshoot = may_overshoot}}, options,
        stream);
}

void sharpen(ConstView source, View destination, const SharpenOptions& options, Stream stream) {
  const platform::ExactArithmetic arithmetic;
  check_between("amount", options.amount, kMaxAmount);
  check_between("sigma", options.sigma, kMaxSigma);
  const FilterOptions edges{options.border, options.fill, Size{}, options.keep_channels,
                            options.conventions};
  if (options.sigma == 0) {
    const double each = -options.amount / 8;
    const std::array across{each, each, each};
    return apply(source, destination, {{3, 3}, across, ones(3), {.centre = 1 - 9 * each}}, edges,
                 stream);
  }
  const int side = default_side(options.sigma);
  const auto across = gaussian_weights(options.sigma, side, -options.amount);
  const auto down = gaussian_weights(options.sigma, side, 1);
  apply(source, destination, {{side, side}, across, down, {.centre = 1 + options.amount}}, edges,
        stream);
}

}  // namespace pixact
