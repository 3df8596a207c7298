#include "adapters/statistics.h"

#include <pixact/arithmetic.h>

#include <vector>

#include "support/failure.h"
#include "support/scratch.h"

namespace pixact::npp {
namespace {

/// The checked images of a call, and the views of its results.
class Statistic {
 public:
  Statistic(const Call& call, const Subject& subject, const void* buffer)
      : call_(call), numbers_(call.source.used_channels) {
    require_pointer(buffer, "the buffer");
    source = call_.read(subject.image, subject.size)[0];
    if (subject.mask) {
      options.mask = call_.read_plane("the mask", *subject.mask, subject.size, SampleType::u8);
    }
    const int channel = subject.channel.value_or(1);
    require(channel >= 1 && channel <= source.channels, NPP_COI_ERROR, "the channel of interest",
            "is not 1, 2 or 3");
    options.per_channel = true;
    options.conventions = {.first_channel = channel - 1,
                           .channel_count = numbers_,
                           .corner_of_ties = true,
                           .extremes_skip_nan = true,
                           .zero_if_none = true,
                           .npp_ssim = true};
  }

  Statistic(const Call& call, const Pair& pair, const void* buffer)
      : Statistic(call, pair.first, buffer) {
    second = call_.read(pair.second, pair.first.size)[0];
  }

  View result(const Numbers& numbers) { return result(numbers.data, numbers.type); }
  View samples(void* data) { return result(data, source.type); }

  /// Makes each result one number for all channels.
  void merge_channels() { numbers_ = 1; }

  /// NPP writes nothing for an empty region.
  template <class Operation>
  NppStatus run(const Operation& operation) const {
    if (!source.empty()) operation();
    return NPP_SUCCESS;
  }

  ConstView source;
  ConstView second;
  StatisticOptions options;

 private:
  View result(void* data, SampleType type) {
    View view =
        call_.write_plane("a result", {data, numbers_ * sample_bytes(type)}, {numbers_, 1}, type);
    view.width = 1;
    view.channels = numbers_;
    return view;
  }

  Call call_;
  int numbers_;
};

/// The results of `locate_min_max` for one extreme.
struct Located {
  View value;
  View x;
  View y;
};

NppStatus locate_extremes(const Statistic& job, const Located& minimum, const Located& maximum,
                          Stream stream) {
  return job.run([&] {
    locate_min_max(job.source, minimum.value, minimum.x, minimum.y, maximum.value, maximum.x,
                   maximum.y, job.options, stream);
  });
}

NppStatus locate_extreme(const Statistic& job, const Located& extreme, Side side, Stream stream) {
  return side == Side::minimum ? locate_extremes(job, extreme, {}, stream)
                               : locate_extremes(job, {}, extreme, stream);
}

}  // namespace

NppStatus statistic_buffer_size(Call /*call*/, NppiSize size, size_t* bytes) {
  return report_scratch_size(size, bytes);
}

NppStatus sum_pixels(Call call, Subject subject, const void* buffer, Numbers total) {
  Statistic job(call, subject, buffer);
  const View to = job.result(total);
  return job.run([&] { sum(job.source, to, job.options, call.stream); });
}

NppStatus mean_of_pixels(Call call, Subject subject, const void* buffer, Numbers average) {
  Statistic job(call, subject, buffer);
  const View to = job.result(average);
  return job.run([&] { mean(job.source, to, job.options, call.stream); });
}

NppStatus mean_and_deviation(Call call, Subject subject, const void* buffer, Numbers average,
                             Numbers deviation) {
  Statistic job(call, subject, buffer);
  const View to[]{job.result(average), job.result(deviation)};
  return job.run([&] { mean_deviation(job.source, to[0], to[1], job.options, call.stream); });
}

NppStatus one_extreme(Call call, Subject subject, const void* buffer, void* value, Side side) {
  Statistic job(call, subject, buffer);
  return locate_extreme(job, {job.samples(value), {}, {}}, side, call.stream);
}

NppStatus locate_one_extreme(Call call, Subject subject, const void* buffer, void* value, Numbers x,
                             Numbers y, Side side) {
  Statistic job(call, subject, buffer);
  return locate_extreme(job, {job.samples(value), job.result(x), job.result(y)}, side, call.stream);
}

NppStatus both_extremes(Call call, Subject subject, void* minimum, void* maximum,
                        const void* buffer) {
  Statistic job(call, subject, buffer);
  return locate_extremes(job, {job.samples(minimum), {}, {}}, {job.samples(maximum), {}, {}},
                         call.stream);
}

NppStatus locate_both_extremes(Call call, Subject subject, void* minimum, void* maximum,
                               NppiPoint* minimum_at, NppiPoint* maximum_at, const void* buffer) {
  Statistic job(call, subject, buffer);
  const auto located = [&](void* value, NppiPoint* point) -> Located {
    require_pointer(point, "a position");
    return {job.samples(value), job.result(&point->x), job.result(&point->y)};
  };
  return locate_extremes(job, located(minimum, minimum_at), located(maximum, maximum_at),
                         call.stream);
}

NppStatus count_pixels(Call call, Subject subject, Numbers count, Constants low, Constants high,
                       const void* buffer) {
  Statistic job(call, subject, buffer);
  const View to = job.result(count);
  require_pointer(low.data(), "the lower bound");
  require_pointer(high.data(), "the upper bound");
  std::vector<double> bounds[2];
  for (int c = 0; c < to.channels; ++c) {
    require(low[c] <= high[c], NPP_RANGE_ERROR, "the lower bound",
            "is above the upper one, or NaN");
    bounds[0].push_back(low[c]);
    bounds[1].push_back(high[c]);
  }
  return job.run([&] {
    count_in_range(job.source, to, Values(std::move(bounds[0])), Values(std::move(bounds[1])),
                   job.options, call.stream);
  });
}

NppStatus norm_of_image(Call call, Subject subject, Numbers result, const void* buffer,
                        NormKind kind) {
  Statistic job(call, subject, buffer);
  const View to = job.result(result);
  return job.run([&] { norm(job.source, to, kind, job.options, call.stream); });
}

NppStatus norm_of_pair(Call call, Pair pair, Numbers result, const void* buffer,
                       NormOfPair operation, NormKind kind) {
  Statistic job(call, pair, buffer);
  const View to = job.result(result);
  return job.run([&] { operation(job.source, job.second, to, kind, job.options, call.stream); });
}

NppStatus largest_error(Call call, Pair pair, Numbers result, const void* buffer) {
  Statistic job(call, pair, buffer);
  job.merge_channels();
  const View to = job.result(result);
  return job.run([&] { norm_diff(job.source, job.second, to, NormKind::inf, {}, call.stream); });
}

NppStatus mean_error(Call call, Pair pair, Numbers result, const void* buffer) {
  Statistic job(call, pair, buffer);
  job.merge_channels();
  const View to = job.result(result);
  const double samples = 1.0 * job.source.width * job.source.height * job.source.channels;
  return job.run([&] {
    norm_diff(job.source, job.second, to, NormKind::l1, {}, call.stream);
    combine_constant(to, to, Combination::divide, samples, {}, call.stream);
  });
}

NppStatus statistic_of_pair(Call call, Pair pair, Numbers result, const void* buffer,
                            StatisticOfPair operation) {
  Statistic job(call, pair, buffer);
  const View to = job.result(result);
  return job.run([&] { operation(job.source, job.second, to, job.options, call.stream); });
}

NppStatus quality_of_pair(Call call, Pair pair, Numbers result, const void* buffer,
                          QualityOfPair operation) {
  Statistic job(call, pair, buffer);
  const View to = job.result(result);
  const QualityOptions options{.per_channel = true, .conventions = job.options.conventions};
  return job.run([&] { operation(job.source, job.second, to, options, call.stream); });
}

}  // namespace pixact::npp
