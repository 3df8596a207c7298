// The entry points of convolutions and window sums.
#include <pixact/convolve.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/check.h"
#include "core/platform.h"
#include "ops/convolve/arguments.h"
#include "ops/filter/apply.h"

namespace pixact {
namespace {

using namespace convolving;
using namespace filtering;

/// The most sums between the two passes of a separable kernel. On the CPU they stay in the cache.
constexpr int kMostSumsOnCpu = 1 << 19;
constexpr int kMostSumsOnGpu = 1 << 25;
/// Up to this area, a window is summed quickest pixel by pixel.
constexpr int kMostTapsOfSmallSum = 16;

/// What every entry point is given.
struct Job {
  ConstView source;
  View destination;
  Size window;
  const ConvolveOptions& options;
  Stream stream;

  [[nodiscard]] FilterOptions edges() const {
    return {options.border, options.fill, Size{}, options.keep_channels, options.conventions};
  }

  void check() const {
    check_f64_image("source", source);
    check_f64_image("destination", destination);
    require(source.channels == destination.channels,
            "source has {} channel(s), but destination has {}", source.channels,
            destination.channels);
    check_stencil(source, destination, window, edges());
    check_enum("result", options.result, FilterResult::real);
    require(std::isnormal(static_cast<float>(options.divisor)),
            "divisor is {}; it must be a number that f32 can hold, other than 0", options.divisor);
    require(std::isfinite(static_cast<float>(options.offset)),
            "offset is {}; it must be a finite number that f32 can hold", options.offset);
  }

  /// Like `fit_source`. A convolution turns an even kernel's extra pixel to the other side.
  Point fit() {
    FilterOptions moved = edges();
    const Point offset = moved.conventions.offset.value_or(Point{});
    if (!options.correlate) {
      moved.conventions.offset = {offset.x + 1 - window.width % 2,
                                  offset.y + 1 - window.height % 2};
    }
    return fit_source(source, destination.size(), window, moved);
  }

  [[nodiscard]] Target target() const {
    Target result = target_of(destination, edges());
    result.rounding.divisor = options.divisor;
    result.rounding.offset += options.offset;
    return result;
  }

  /// The limit that keeps sums of integers exact, and their quotients apart from ties.
  [[nodiscard]] double most_weight_in_f32(bool weights_are_whole) const {
    if (needs_f64(source.type) || needs_f64(destination.type)) return kNeverF32;
    if (is_float(source.type) || !weights_are_whole) return kAlwaysF32;
    if (std::abs(options.divisor) > 0x1p24) return kNeverF32;
    return std::ldexp(options.divisor == 1 ? 0x1p24 : 0x1p23, -8 * sample_bytes(source.type));
  }

  /// The same for weights that are known, which settles it.
  [[nodiscard]] double precision_for(const WeightFacts& facts) const {
    return facts.total > most_weight_in_f32(facts.are_whole) ? kNeverF32 : kAlwaysF32;
  }
};

Size window_for(std::size_t count, Size window) {
  require(count <= kMaxKernelWeights, "kernel has {} weights; it may have at most {}", count,
          kMaxKernelWeights);
  if (window == Size{}) {
    const int side = static_cast<int>(std::lround(std::sqrt(count)));
    require(std::cmp_equal(side * side, count),
            "kernel has {} weights, which make no square; give its size as window", count);
    window = {side, side};
  }
  check_window("window", window);
  require(std::cmp_equal(window.width * window.height, count),
          "kernel has {} weights, but window is {}x{}", count, window.width, window.height);
  return window;
}

/// In the order in which they lie on the window.
std::vector<double> weights_of(std::string_view name, const Values& values, bool correlate) {
  std::vector<double> weights = numbers_of(values);
  for (const double weight : weights) {
    require(std::isfinite(static_cast<float>(weight)),
            "{} holds {}; weights must be finite numbers that f32 can hold", name, weight);
  }
  if (!correlate) std::ranges::reverse(weights);
  return weights;
}

Series series_of(const std::vector<double>& weights) {
  return pixact::series_of(weights.data(), weights.size());
}

Series reversed(const Series& weights) {
  return {weights.data + std::int64_t{weights.count - 1} * weights.step, weights.count,
          -weights.step, weights.type};
}

/// A function that may do a job on the CPU a quicker way, and says whether it has.
using Shortcut = bool (*)(const Stencil&);

void run(Call& call, Correlation plan, const Values& fill, Shortcut shortcut = nullptr) {
  run_with_fill(
      call, plan.stencil, fill,
      [&] {
        if (shortcut == nullptr || !shortcut(plan.stencil)) correlate_on_cpu(plan);
      },
      [&](auto on) { correlate_on_gpu(plan, on); });
}

void run_kernel(Job job, const std::vector<double>& weights, Shortcut shortcut = nullptr) {
  const Point corner = job.fit();
  Call call({{"source", &job.source}}, {{"destination", &job.destination}}, job.stream);
  run(call,
      {stencil_of(job.source, job.destination, job.window, corner, job.edges()), job.target(),
       series_of(weights), true, job.precision_for(facts_of(series_of(weights)))},
      job.options.fill, shortcut);
}

/// A separable kernel as two correlations, with the columns' sums in between.
struct TwoPasses {
  Stencil stencil;
  Target target;
  Series across;
  Series down;
  double precision;

  template <class Correlate>
  void run(Memory memory, Stream stream, const Correlate& correlate) const {
    const auto [width, height] = stencil.window;
    const SampleType type = precision == kNeverF32 ? SampleType::f64 : SampleType::f32;
    const int columns = stencil.row_samples() + stencil.halo();
    const int most_sums = memory == Memory::host ? kMostSumsOnCpu : kMostSumsOnGpu;
    const int band_rows = std::min(std::max(most_sums / columns, height), target.image.height);
    const std::int64_t stride = round_up(std::int64_t{columns} * sample_bytes(type), 64);
    const Scratch scratch(stride * band_rows, memory, stream);
    for (int top = 0; top < target.image.height; top += band_rows) {
      const int rows = std::min(band_rows, target.image.height - top);
      const Plane sums{static_cast<std::byte*>(scratch.data()), stride, columns / stencil.channels,
                       rows};
      Correlation first{stencil, {sums, type, stencil.channels, 0, {}}, down, true, precision};
      first.stencil.destination = sums;
      first.stencil.window = {1, height};
      first.stencil.corner.y += top;
      correlate(first);

      Target band = target;
      band.image = {target.image.row(top), target.image.stride, target.image.width, rows};
      const Stencil of_sums{{sums.data, stride, sums.width, rows},
                            band.image,
                            type,
                            stencil.channels,
                            {width, 1},
                            {},
                            Border::replicate,
                            0,
                            {}};
      correlate(Correlation{of_sums, band, across, true, precision});
    }
  }
};

void run_two_passes(Job job, const std::vector<double>& across, const std::vector<double>& down,
                    double precision, Shortcut shortcut = nullptr) {
  const Point corner = job.fit();
  Call call({{"source", &job.source}}, {{"destination", &job.destination}}, job.stream);
  TwoPasses passes{stencil_of(job.source, job.destination, job.window, corner, job.edges()),
                   job.target(), series_of(across), series_of(down), precision};
  run_with_fill(
      call, passes.stencil, job.options.fill,
      [&] {
        if (shortcut != nullptr && shortcut(passes.stencil)) return;
        passes.run(Memory::host, {}, correlate_on_cpu);
      },
      [&](auto on) {
        passes.run(Memory::device, on, [&](const auto& plan) { correlate_on_gpu(plan, on); });
      });
}

/// Whether the engine of the Gaussian filter, which takes one pass, gives what is promised.
bool suits_one_pass(const Job& job, const std::vector<double>& across,
                    const std::vector<double>& down, double precision) {
  const SampleType type = job.source.type;
  const bool skips_samples =
      is_float(type) && std::ranges::count(across, 0) + std::ranges::count(down, 0) > 0;
  const bool is_centred = job.options.correlate || across.size() * down.size() % 2 == 1;
  return type == job.destination.type && is_filtered_type(type) && is_centred && !skips_samples &&
         (precision == kNeverF32) == needs_f64(type) && job.options.offset == 0;
}

/// For a destination of f32.
bool try_running_sums(const Stencil& stencil) {
  const bool suits = is_filtered_type(stencil.type) && has_small_integer_sums(stencil);
  if (suits) integer_sums_on_cpu(stencil);
  return suits;
}

}  // namespace

bool convolving::divides_by_product(const Correlation& plan) {
  const double divisor = std::abs(plan.target.rounding.divisor);
  if (divisor == 1 || is_float(plan.stencil.type)) return true;
  const bool are_whole = plan.weights_are_on_host ? facts_of(plan.weights).are_whole
                                                  : plan.weights.type == SampleType::i32;
  return are_whole && divisor > 1 && divisor <= 0x1p24;
}

void convolve(ConstView source, View destination, const Values& kernel,
              const ConvolveOptions& options, Stream stream) {
  const platform::ExactArithmetic arithmetic;
  const Job job{source, destination, window_for(kernel.size(), options.window), options, stream};
  job.check();
  const std::vector<double> weights = weights_of("kernel", kernel, options.correlate);
  if (!destination.empty()) run_kernel(job, weights);
}

void convolve_with(ConstView source, ConstView kernel, View destination,
                   const ConvolveOptions& options, Stream stream) {
  const platform::ExactArithmetic arithmetic;
  check_numbers("kernel", kernel);
  Job job{source, destination, window_for(kernel.width, options.window), options, stream};
  job.check();
  if (destination.empty()) return;
  const Point corner = job.fit();
  Call call({{"source", &job.source}, {"kernel", &kernel}}, {{"destination", &job.destination}},
            stream);
  const Series weights = pixact::series_of(kernel);
  run(call,
      {stencil_of(job.source, job.destination, job.window, corner, job.edges()), job.target(),
       options.correlate ? weights : reversed(weights), false,
       kernel.type == SampleType::f64 ? kNeverF32
                                      : job.most_weight_in_f32(kernel.type == SampleType::i32)},
      options.fill);
}

void convolve_separable(ConstView source, View destination, const Values& across,
                        const Values& down, const ConvolveOptions& options, Stream stream) {
  const platform::ExactArithmetic arithmetic;
  require(std::max(across.size(), down.size()) <= kMaxWindowSide,
          "across has {} weights and down {}; each may have at most {}", across.size(), down.size(),
          kMaxWindowSide);
  const Size window{static_cast<int>(across.size()), static_cast<int>(down.size())};
  const Job job{source, destination, window, options, stream};
  job.check();
  const std::vector<double> row = weights_of("across", across, options.correlate);
  const std::vector<double> column = weights_of("down", down, options.correlate);
  if (destination.empty()) return;
  const WeightFacts of_row = facts_of(series_of(row));
  const WeightFacts of_column = facts_of(series_of(column));
  const double precision =
      job.precision_for({of_row.total * of_column.total, of_row.are_whole && of_column.are_whole});
  if (suits_one_pass(job, row, column, precision)) {
    return apply(source, destination, {window, row, column, {.divisor = options.divisor}},
                 job.edges(), stream);
  }
  run_two_passes(job, row, column, precision);
}

void window_sum(ConstView source, View destination, Size window, const FilterOptions& options,
                Stream stream) {
  const platform::ExactArithmetic arithmetic;
  check_window("window", window);
  const ConvolveOptions plain{.correlate = true,
                              .border = options.border,
                              .fill = options.fill,
                              .keep_channels = options.keep_channels,
                              .conventions = options.conventions};
  const Job job{source, destination, window, plain, stream};
  job.check();
  if (destination.empty()) return;
  if (is_float(source.type) && source.type == destination.type) {
    return apply(source, destination, box_kernel(source.type, window, 1), options, stream);
  }
  const int area = window.width * window.height;
  const bool is_small = area <= kMostTapsOfSmallSum;
  const Shortcut shortcut =
      destination.type == SampleType::f32 && !is_small ? try_running_sums : nullptr;
  if (is_small || std::min(window.width, window.height) == 1) {
    return run_kernel(job, std::vector<double>(area, 1), shortcut);
  }
  run_two_passes(job, std::vector<double>(window.width, 1), std::vector<double>(window.height, 1),
                 job.precision_for({1.0 * area}), shortcut);
}

}  // namespace pixact
