#include "ops/histogram/doubles.h"

#include <vector>

#include "core/platform.h"
#include "core/rows.h"

namespace pixact::counting {
namespace {

constexpr double kNanosecondsPerSample = 2;
constexpr int kRun = 2048;  // Pixels, whose channels are read in turn from the cache.

std::int64_t row_bytes_of(const Plan& plan) {
  return std::int64_t{plan.source.width} * plan.channels * std::int64_t{sizeof(float)};
}

}  // namespace

BinNumbers::BinNumbers(const Plan& doubles, Memory memory, Stream stream)
    : scratch_(std::max<std::int64_t>(row_bytes_of(doubles) * doubles.source.height, 1), memory,
               stream),
      plane_{static_cast<std::byte*>(scratch_.data()), row_bytes_of(doubles), doubles.source.width,
             doubles.source.height},
      plan_(doubles) {
  plan_.source = {plane_.data, plane_.stride, plane_.width, plane_.height};
  plan_.type = SampleType::f32;
  for (Bins& bins : plan_.bins) {
    bins = {.count = bins.count, .edges = {}, .high = static_cast<double>(bins.count)};
  }
}

void number_on_cpu(const Plan& doubles, const Plane& numbers) {
  const platform::ExactArithmetic arithmetic;
  const int channels = doubles.channels;
  std::array<std::vector<double>, kMaxOwnChannels> edges;
  for (int c = 0; c < std::min(channels, kMaxOwnChannels); ++c) {
    for (int k = 0; k <= doubles.bins[c].count; ++k) edges[c].push_back(doubles.bins[c].edge(k));
  }
  const auto number_run = [&](int x, int y, int count) {
    const double* from = reinterpret_cast<const double*>(doubles.source.row(y)) + x * channels;
    float* to = reinterpret_cast<float*>(numbers.row(y)) + x * channels;
    for (int c = 0; c < channels && doubles.bins_of(c).count > 0; ++c) {
      const Bins bins = doubles.bins_of(c);
      const double* own = edges[std::min(c, kMaxOwnChannels - 1)].data();
      const double low = own[0];
      const double high = own[bins.count];
      const double scale = bins.count / (high - low);
      for (int i = c; i < count * channels; i += channels) {
        to[i] = bin_number(from[i], bins, low, high, scale, [own](int k) { return own[k]; });
      }
    }
  };
  if (numbers.width == 0 || numbers.height == 0) return;
  parallel_runs(numbers, kRun, kNanosecondsPerSample * channels, number_run);
}

}  // namespace pixact::counting
