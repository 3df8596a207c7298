// The entry points of the histograms.
#include <pixact/histogram.h>

#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "core/call.h"
#include "core/check.h"
#include "core/platform.h"
#include "core/rows.h"
#include "ops/histogram/doubles.h"
#include "ops/histogram/plan.h"

namespace pixact {
namespace {

using counting::Bins;
using counting::Plan;
using enum SampleType;

/// The default of a list is the single number 0.
bool is_given(const Values& list) { return list.size() > 1 || list[0] != 0; }

int levels_of(SampleType type) { return 1 << 8 * sample_bytes(type); }
int lowest_of(SampleType type) { return type == i8 || type == i16 ? -levels_of(type) / 2 : 0; }

void check_type(const ConstView& source) {
  if ((source.type < u8 || source.type > i16) && source.type != f32 && source.type != f64) {
    fail(ErrorCode::unsupported, "source holds {}; a histogram takes u8, i8, u16, i16, f32 or f64",
         name_of(source.type));
  }
}

void check_source(const ConstView& source) {
  check_view("source", source);
  check_type(source);
  check_row_samples("source", source);
}

void check_counts(const ConstView& counts, int bins, int channels, const ConstView& source) {
  check_view("counts", counts);
  require(counts.size() == Size{bins, 1} && counts.channels == channels,
          "counts is {}x{} with {} channel(s); it must be {}x1 with {}", counts.width,
          counts.height, counts.channels, bins, channels);
  require(counts.type >= u32 && counts.type <= i64,
          "counts holds {}; it must hold i64, u64, i32 or u32", name_of(counts.type));
  const std::int64_t pixels = std::int64_t{source.width} * source.height;
  require(counts.type >= u64 || pixels >> (counts.type == u32 ? 32 : 31) == 0,
          "counts holds {}, which {} pixels could overflow", name_of(counts.type), pixels);
}

void check_bin_count(std::int64_t count) {
  require(count >= 1 && count <= kMaxBins, "there are {} bins; there must be between 1 and {}",
          count, kMaxBins);
}

/// 0 unless the samples are integers, and so are all edges.
int whole_width_of(const Bins& bins, SampleType type) {
  if (is_float(type) || std::abs(bins.low) > 0x1p28 || std::abs(bins.high) > 0x1p28 ||
      bins.low != std::floor(bins.low) ||
      (bins.includes_high && bins.high < lowest_of(type) + levels_of(type))) {
    return 0;
  }
  const double width = std::round((bins.high - bins.low) / bins.count);
  return bins.low + width * bins.count == bins.high ? static_cast<int>(width) : 0;
}

Bins even_bins(int count, double low, double high, bool includes_high, SampleType type) {
  const platform::ExactArithmetic arithmetic;
  check_bin_count(count);
  require(low < high && std::isfinite((high - low) * count),
          "range runs from {} to {}; it must rise, and be finite", low, high);
  Bins bins{count, {}, low, high, includes_high};
  bins.whole_width = whole_width_of(bins, type);
  if (bins.whole_width > 0) bins.whole_low = static_cast<int>(low);
  if (const unsigned width = bins.whole_width; std::has_single_bit(width)) {
    bins.shift = std::countr_zero(width);
  }
  return bins;
}

/// Given edges are left for the caller to place.
Bins bins_for(SampleType type, const HistogramOptions& options) {
  const Values& range = options.range;
  if (is_given(options.edges)) {
    require(options.bins == 0 && !is_given(range), "edges cannot be given with bins or range");
    require(options.edges.size() > 1, "edges has 1 number; it needs at least 2");
    check_bin_count(std::ssize(options.edges) - 1);
    return {.count = static_cast<int>(options.edges.size() - 1),
            .edges = {},
            .includes_high = !options.exclude_high};
  }
  constexpr int kUsualBins = 256;
  if (is_given(range) || is_float(type)) {
    require(!is_given(range) || range.size() == 2, "range has {} number(s); it needs 2",
            range.size());
    return even_bins(options.bins != 0 ? options.bins : kUsualBins, range[0],
                     is_given(range) ? range[1] : 1, !options.exclude_high, type);
  }
  return even_bins(options.bins != 0 ? options.bins : levels_of(type), lowest_of(type),
                   lowest_of(type) + levels_of(type), false, type);
}

Plan plan_for(ConstView source, ConstView mask, const View& counts) {
  join_rows(source, mask);
  return {.source = plane_of(source),
          .mask = plane_of(mask),
          .type = source.type,
          .channels = source.channels,
          .count_bytes = sample_bytes(counts.type),
          .count_step = counts.pixel_bytes(),
          .tile = source.size()};
}

void count_on_cpu(const Plan& plan) {
  if (plan.type != f64) return run_on_cpu(plan);
  const counting::BinNumbers numbers(plan, Memory::host, {});
  number_on_cpu(plan, numbers.plane());
  run_on_cpu(numbers.plan());
}

void count_on_gpu(const Plan& plan, auto stream) {
  if (plan.type != f64) return run_on_gpu(plan, stream);
  const counting::BinNumbers numbers(plan, Memory::device, stream);
  number_on_gpu(plan, numbers.plane(), stream);
  run_on_gpu(numbers.plan(), stream);
}

}  // namespace

Plan counting::plan_for_levels(const ConstView& source, Size tile, Size tiles, void* counts,
                               int count_bytes) {
  const int levels = levels_of(source.type);
  const Bins bins{.count = levels,
                  .edges = {},
                  .high = static_cast<double>(levels),
                  .whole_width = 1,
                  .shift = 0};
  return {.source = plane_of(source),
          .mask = {},
          .type = source.type,
          .bins = {bins},
          .counts = {static_cast<std::byte*>(counts)},
          .count_bytes = count_bytes,
          .count_step = count_bytes,
          .tile = tile,
          .tiles_across = tiles.width,
          .tile_count = tiles.width * tiles.height};
}

Shape histogram_shape(const ConstView& source, const HistogramOptions& options) {
  check_type(source);
  return {{bins_for(source.type, options).count, 1}, i64, source.channels};
}

std::vector<double> histogram_edges(const ConstView& source, const HistogramOptions& options) {
  const platform::ExactArithmetic arithmetic;
  check_type(source);
  const Bins bins = bins_for(source.type, options);
  if (is_given(options.edges)) return numbers_of(options.edges);
  std::vector<double> edges(bins.count + 1);
  for (int k = 0; k <= bins.count; ++k) edges[k] = bins.edge(k);
  return edges;
}

void histogram(ConstView source, View counts, const HistogramOptions& options, Stream stream) {
  check_source(source);
  Bins bins = bins_for(source.type, options);
  ConstView mask = options.mask;
  if (mask.data != nullptr || mask.size() != Size{}) {
    require(mask.size() == source.size(), "mask is {}x{}, but source is {}x{}", mask.width,
            mask.height, source.width, source.height);
    check_mask(mask, source);
  }
  const auto edges = is_given(options.edges) ? numbers_of(options.edges) : std::vector<double>();
  check_rising("edges", series_of(edges.data(), edges.size()));
  check_counts(counts, bins.count, source.channels, source);

  Call call({{"source", &source}, {"mask", &mask}}, {{"counts", &counts}}, stream);
  const auto plan_with = [&](const double* placed_edges) {
    if (!edges.empty()) bins.edges = series_of(placed_edges, edges.size());
    Plan plan = plan_for(source, mask, counts);
    for (int c = 0; c < std::min(source.channels, kMaxOwnChannels); ++c) {
      plan.bins[c] = bins;
      plan.counts[c] = counts.at(0, 0) + c * plan.count_bytes;
    }
    return plan;
  };
  call.run([&] { count_on_cpu(plan_with(edges.data())); },
           [&](auto on) {
             if (edges.empty()) return count_on_gpu(plan_with(nullptr), on);
             const Scratch placed = gpu::upload(edges, on);
             count_on_gpu(plan_with(static_cast<double*>(placed.data())), on);
           });
}

void histogram_channels(ConstView source, std::span<const ChannelHistogram> channels,
                        Stream stream) {
  check_source(source);
  check_own_channels("channels", channels.size(), source);
  std::array<ConstView, kMaxOwnChannels> edges;
  std::array<View, kMaxOwnChannels> counts;
  std::array<Bins, kMaxOwnChannels> bins;
  for (std::size_t c = 0; c < channels.size(); ++c) {
    const ChannelHistogram& own = channels[c];
    counts[c] = own.counts;
    check_bin_count(own.counts.width);
    check_counts(own.counts, own.counts.width, 1, source);
    require(own.counts.type == counts[0].type, "the channels' counts differ in type");
    if (own.edges.data == nullptr) {
      bins[c] = even_bins(own.counts.width, own.low, own.high, false, source.type);
      continue;
    }
    check_numbers("edges", edges[c] = own.edges);
    require(own.edges.width == own.counts.width + 1, "there are {} edges for {} bins",
            own.edges.width, own.counts.width);
    bins[c].count = own.counts.width;
  }

  Call call({{"source", &source, (1U << source.channels) - (1U << channels.size())},
             {"edges", &edges[0]},
             {"edges", &edges[1]},
             {"edges", &edges[2]},
             {"edges", &edges[3]}},
            {{"counts", &counts[0]},
             {"counts", &counts[1]},
             {"counts", &counts[2]},
             {"counts", &counts[3]}},
            stream);
  Plan plan = plan_for(source, {}, counts[0]);
  for (std::size_t c = 0; c < channels.size(); ++c) {
    plan.bins[c] = bins[c];
    plan.bins[c].edges = series_of(edges[c]);
    plan.counts[c] = counts[c].at(0, 0);
  }
  call.run(
      [&] {
        for (const Bins& own : plan.bins) check_rising("edges", own.edges);
        count_on_cpu(plan);
      },
      [&](auto on) { count_on_gpu(plan, on); });
}

}  // namespace pixact
