#include "cli/otsu.h"

#include <pixact/arithmetic.h>
#include <pixact/copy.h>
#include <pixact/error.h>
#include <pixact/histogram.h>
#include <pixact/statistics.h>

#include <cmath>
#include <format>
#include <numeric>

namespace pixact::cli {
namespace {

/// The last bin of the lower class, where the variance between the two classes is greatest.
std::size_t best_split(std::span<const std::int64_t> counts) {
  double total = 0;
  double total_moment = 0;
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    total += counts[bin];
    total_moment += 1.0 * bin * counts[bin];
  }
  std::size_t best = 0;
  double best_variance = -1;
  double below = 0;
  double moment = 0;
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    if (counts[bin] == 0) continue;
    below += counts[bin];
    moment += 1.0 * bin * counts[bin];
    const double above = total - below;
    const double gap = above == 0 ? 0 : moment / below - (total_moment - moment) / above;
    if (const double variance = below * above * gap * gap; variance > best_variance) {
      best = bin;
      best_variance = variance;
    }
  }
  return best;
}

std::pair<double, double> range_of_floats(const ConstView& image) {
  Image ends({2, 1}, image.type, 1, image.memory, image.gpu);
  min_max(image, ends.view().region({0, 0, 1, 1}), ends.view().region({1, 0, 1, 1}));
  Image wide({2, 1}, SampleType::f64);
  cast(clone(ends, Memory::host), wide, SampleType::f64);
  const double* values = wide.view().row<double>(0);
  if (!std::isfinite(values[0]) || !std::isfinite(values[1])) {
    throw Error(ErrorCode::invalid_argument,
                "the input has NaNs or infinities, so --threshold must be a number");
  }
  return {values[0], values[1]};
}

}  // namespace

double otsu_threshold(const ConstView& image) {
  const bool has_floats = image.type == SampleType::f32 || image.type == SampleType::f64;
  if (!has_floats && (is_float(image.type) || sample_bytes(image.type) > 2)) {
    throw Error(ErrorCode::unsupported,
                std::format("Otsu's threshold needs 8- or 16-bit integers, f32 or f64, not {}; "
                            "give --threshold a number",
                            name_of(image.type)));
  }
  HistogramOptions options;
  if (has_floats) {
    const auto [low, high] = range_of_floats(image);
    if (low == high) return low;
    options.range = {low, high};
  }
  Image counts(histogram_shape(image, options), image.memory, image.gpu);
  histogram(image, counts, options);
  counts = clone(counts, Memory::host);
  const std::size_t bin =
      best_split({counts.view().row<std::int64_t>(0), static_cast<std::size_t>(counts.width())});
  const std::vector<double> edges = histogram_edges(image, options);
  return edges[has_floats ? bin + 1 : bin];
}

}  // namespace pixact::cli
