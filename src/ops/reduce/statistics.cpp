// The entry points of the statistics but SSIM.
#include <pixact/statistics.h>

#include <algorithm>
#include <array>
#include <bit>
#include <initializer_list>

#include "core/call.h"
#include "core/check.h"
#include "core/platform.h"
#include "core/sample.h"
#include "ops/reduce/arguments.h"
#include "ops/reduce/plan.h"

namespace pixact {
namespace {

using namespace reducing;

double sample_count(const ConstView& source, bool per_channel) {
  return 1.0 * source.width * source.height * (per_channel ? 1 : source.channels);
}

/// The keys of the samples from `low` to `high`.
KeyRange keys_between(double low, double high, SampleType type) {
  const platform::ExactArithmetic arithmetic;
  const Order order(type);
  return visit_type(type, [&]<class T>() {
    using Number = std::conditional_t<std::is_same_v<T, Half>, _Float16, T>;
    // The first key whose number passes a test that all higher ones pass too.
    const auto first_that = [&](const auto& passes) {
      std::uint64_t first = order.least;
      for (std::uint64_t end = (order.all ^ order.least) + 1; first < end;) {
        const std::uint64_t middle = first + (end - first) / 2;
        const auto bits = static_cast<Bits<sizeof(T)>>(order.bits_of(middle));
        passes(static_cast<double>(std::bit_cast<Number>(bits))) ? end = middle
                                                                 : first = middle + 1;
      }
      return first;
    };
    const std::uint64_t first = first_that([&](double number) { return number >= low; });
    const std::uint64_t end = first_that([&](double number) { return number > high; });
    return first < end ? KeyRange{first, end - 1} : KeyRange{};
  });
}

/// One call: its images, checked as they are given, and then its passes.
class Job {
 public:
  Job(const ConstView& source, const StatisticOptions& options)
      : source_(source), mask_(options.mask), options_(options) {
    check_view("source", source);
    numbers_ = check_selection(source, mask_, options.per_channel, options.conventions);
  }

  Job& with(std::string_view name, const ConstView& second) {
    check_like_source(name, second, source_);
    second_ = {name, second};
    return *this;
  }

  /// A result that has to be of one type.
  Job& into(std::string_view name, const View& result, SampleType type = SampleType::f64) {
    check_result(name, result, numbers_);
    require(result.type == type, "{} is of {}; it must be of {}", name, name_of(result.type),
            name_of(type));
    return add_result(name, result);
  }

  Job& perhaps_into(std::string_view name, const View& result, SampleType type) {
    return result.empty() ? add_result(name, {}) : into(name, result, type);
  }

  Job& into_real(std::string_view name, const View& result) {
    check_real_result(name, result, numbers_);
    return add_result(name, result);
  }

  /// A sum of the samples raised to a power, which for a count is 0.
  Job& into_total(std::string_view name, const View& result, int power) {
    check_result(name, result, numbers_);
    check_summable(source_);
    const SampleType terms = power == 0 ? SampleType::u8 : source_.type;
    require(
        result.type == SampleType::f64 ||
            holds_any_sum(result.type, terms, power, sample_count(source_, options_.per_channel)),
        "{} is of {}, which cannot hold every result for this image; use f64", name,
        name_of(result.type));
    return add_result(name, result);
  }

  Job& between(const Values& low, const Values& high) {
    for (const auto& [name, bound] : {std::pair{"low", &low}, std::pair{"high", &high}}) {
      require(bound->size() == 1 || std::cmp_equal(bound->size(), numbers_),
              "{} has {} numbers; give 1, or with per_channel 1 for each channel", name,
              bound->size());
    }
    for (int i = 0; i < numbers_; ++i) {
      require(low[i] <= high[i], "low is {} and high is {}; they must be numbers in that order",
              low[i], high[i]);
    }
    bounds_ = {&low, &high};
    return *this;
  }

  Job& with_peak(double peak) {
    peak_ = peak_of(peak, source_.type);
    return *this;
  }

  Job& relative() {
    relative_ = true;
    return *this;
  }

  void run(Statistic statistic, Stream stream) {
    if (statistic != Statistic::extremes && statistic != Statistic::places) check_summable(source_);
    const auto output = [&](int i) { return Call::Output{results_[i].first, &results_[i].second}; };
    Call call({{"source", &source_}, {second_.first, &second_.second}, {"mask", &mask_}},
              {output(0), output(1), output(2), output(3), output(4), output(5)}, stream);
    const auto each_pass = [&](const auto& run) {
      for (int first = 0; first < numbers_; first += kMaxGroups) {
        Plan plan = plan_from(first);
        plan.statistic = statistic;
        run(plan);
        if (statistic != Statistic::mean_deviation || !is_float(plan.type)) continue;
        plan.statistic = Statistic::recentred_deviation;
        run(plan);
      }
    };
    call.run([&] { each_pass(run_on_cpu); },
             [&](auto on) { each_pass([&](const Plan& plan) { run_on_gpu(plan, on); }); });
  }

 private:
  Job& add_result(std::string_view name, const View& result) {
    results_[result_count_++] = {name, result};
    return *this;
  }

  /// For the numbers from `first` on.
  [[nodiscard]] Plan plan_from(int first) const {
    const int channel = options_.conventions.first_channel + first;
    const auto from_channel = [&](const ConstView& view) {
      ConstPlane plane = view.empty() ? ConstPlane{} : plane_of(view);
      if (!view.empty()) plane.data += channel * sample_bytes(view.type);
      return plane;
    };
    Plan plan;
    plan.first = from_channel(source_);
    plan.second = from_channel(second_.second);
    if (!mask_.empty()) plan.mask = plane_of(mask_);
    plan.type = source_.type;
    plan.channels = source_.channels;
    plan.written = std::min(numbers_ - first, kMaxGroups);
    // Whole pixels are the quickest to read, even if some of their channels get no result.
    const bool whole = !options_.per_channel || (channel == 0 && plan.channels <= kMaxGroups);
    plan.depth = whole ? plan.channels : plan.written;
    plan.groups = options_.per_channel ? plan.depth : 1;
    for (int i = 0; i < result_count_; ++i) {
      const View& result = results_[i].second;
      if (result.empty()) continue;
      plan.results[i] = {result.at(0, 0) + first * sample_bytes(result.type), result.type};
    }
    plan.relative = relative_;
    plan.peak = peak_;
    plan.order = Order(plan.type);
    if (options_.conventions.extremes_skip_nan) plan.order.bias = plan.order.least;
    for (int i = 0; bounds_[0] != nullptr && i < plan.written; ++i) {
      plan.ranges[i] = keys_between((*bounds_[0])[first + i], (*bounds_[1])[first + i], plan.type);
    }
    plan.corner_of_ties = options_.conventions.corner_of_ties;
    plan.zero_if_none = options_.conventions.zero_if_none;
    return plan;
  }

  ConstView source_;
  ConstView mask_;
  StatisticOptions options_;
  int numbers_ = 0;
  std::pair<std::string_view, ConstView> second_;
  std::array<std::pair<std::string_view, View>, kMaxResults> results_;
  int result_count_ = 0;
  std::array<const Values*, 2> bounds_{};
  bool relative_ = false;
  double peak_ = 0;
};

Statistic statistic_of(NormKind kind) {
  check_enum("kind", kind, NormKind::inf);
  return kind == NormKind::l1   ? Statistic::l1
         : kind == NormKind::l2 ? Statistic::l2
                                : Statistic::inf;
}

}  // namespace

SampleType sum_type(const ConstView& source, int power) {
  const bool fits = holds_any_sum(SampleType::i64, source.type, power, sample_count(source, false));
  return fits ? SampleType::i64 : SampleType::f64;
}

void sum(ConstView source, View total, const StatisticOptions& options, Stream stream) {
  Job(source, options).into_total("total", total, 1).run(Statistic::sum, stream);
}

void mean(ConstView source, View average, const StatisticOptions& options, Stream stream) {
  Job(source, options).into("average", average).run(Statistic::mean, stream);
}

void mean_deviation(ConstView source, View average, View deviation, const StatisticOptions& options,
                    Stream stream) {
  Job job(source, options);
  job.into("average", average).into("deviation", deviation).run(Statistic::mean_deviation, stream);
}

void min_max(ConstView source, View minimum, View maximum, const StatisticOptions& options,
             Stream stream) {
  locate_min_max(source, minimum, {}, {}, maximum, {}, {}, options, stream);
}

void locate_min_max(ConstView source, View minimum, View minimum_x, View minimum_y, View maximum,
                    View maximum_x, View maximum_y, const StatisticOptions& options,
                    Stream stream) {
  const bool only_values =
      minimum_x.empty() && minimum_y.empty() && maximum_x.empty() && maximum_y.empty();
  require(!only_values || !minimum.empty() || !maximum.empty(), "every result is an empty view");
  Job(source, options)
      .perhaps_into("minimum", minimum, source.type)
      .perhaps_into("minimum_x", minimum_x, SampleType::i32)
      .perhaps_into("minimum_y", minimum_y, SampleType::i32)
      .perhaps_into("maximum", maximum, source.type)
      .perhaps_into("maximum_x", maximum_x, SampleType::i32)
      .perhaps_into("maximum_y", maximum_y, SampleType::i32)
      .run(only_values ? Statistic::extremes : Statistic::places, stream);
}

void count_in_range(ConstView source, View count, const Values& low, const Values& high,
                    const StatisticOptions& options, Stream stream) {
  Job job(source, options);
  job.between(low, high).into_total("count", count, 0).run(Statistic::count, stream);
}

void dot(ConstView source, ConstView other, View product, const StatisticOptions& options,
         Stream stream) {
  Job job(source, options);
  job.with("other", other).into_total("product", product, 2).run(Statistic::dot, stream);
}

void norm(ConstView source, View result, NormKind kind, const StatisticOptions& options,
          Stream stream) {
  Job(source, options).into("result", result).run(statistic_of(kind), stream);
}

void norm_diff(ConstView source, ConstView reference, View result, NormKind kind,
               const StatisticOptions& options, Stream stream) {
  Job job(source, options);
  job.with("reference", reference).into("result", result).run(statistic_of(kind), stream);
}

void norm_relative(ConstView source, ConstView reference, View result, NormKind kind,
                   const StatisticOptions& options, Stream stream) {
  Job job(source, options);
  job.with("reference", reference).into("result", result).relative();
  job.run(statistic_of(kind), stream);
}

void mse(ConstView source, ConstView reference, View result, const StatisticOptions& options,
         Stream stream) {
  Job job(source, options);
  job.with("reference", reference).into_real("result", result).run(Statistic::mse, stream);
}

void psnr(ConstView source, ConstView reference, View result, const QualityOptions& options,
          Stream stream) {
  Job job(source, {options.mask, options.per_channel, options.conventions});
  job.with("reference", reference).with_peak(options.peak).into_real("result", result);
  job.run(Statistic::psnr, stream);
}

}  // namespace pixact
