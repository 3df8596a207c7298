// NPP's sums, means, extremes, counts, norms and measures of quality.
#pragma once

#include <pixact/statistics.h>

#include <optional>

#include "support/call.h"

namespace pixact::npp {

/// The group `$subject` and its masked and one-channel forms.
struct Subject {
  Subject(const void* data, int step, NppiSize region, std::optional<int> channel_number = {})
      : image{data, step}, size(region), channel(channel_number) {}
  Subject(const void* data, int step, const Npp8u* flags, int flags_step, NppiSize region,
          std::optional<int> channel_number = {})
      : image{data, step}, mask({flags, flags_step}), size(region), channel(channel_number) {}

  Source image;
  std::optional<Source> mask;
  NppiSize size;
  std::optional<int> channel;  ///< Counted from 1.
};

/// The group `$pair` and its forms.
struct Pair {
  template <class... Rest>
  Pair(const void* first_data, int first_step, const void* second_data, int second_step,
       Rest... rest)
      : first(first_data, first_step, rest...), second{second_data, second_step} {}

  Subject first;
  Source second;
};

/// Where a result goes: a number for each channel, in the images' kind of memory.
struct Numbers {
  Numbers(Npp64f* to) : data(to), type(SampleType::f64) {}
  Numbers(Npp32f* to) : data(to), type(SampleType::f32) {}
  Numbers(Npp64s* to) : data(to), type(SampleType::i64) {}
  Numbers(int* to) : data(to), type(SampleType::i32) {}

  void* data;
  SampleType type;
};

enum class Side { minimum, maximum };

NppStatus statistic_buffer_size(Call call, NppiSize size, size_t* bytes);

NppStatus sum_pixels(Call call, Subject subject, const void* buffer, Numbers total);
NppStatus mean_of_pixels(Call call, Subject subject, const void* buffer, Numbers average);
NppStatus mean_and_deviation(Call call, Subject subject, const void* buffer, Numbers average,
                             Numbers deviation);

NppStatus one_extreme(Call call, Subject subject, const void* buffer, void* value, Side side);
NppStatus locate_one_extreme(Call call, Subject subject, const void* buffer, void* value, Numbers x,
                             Numbers y, Side side);
NppStatus both_extremes(Call call, Subject subject, void* minimum, void* maximum,
                        const void* buffer);
NppStatus locate_both_extremes(Call call, Subject subject, void* minimum, void* maximum,
                               NppiPoint* minimum_at, NppiPoint* maximum_at, const void* buffer);

NppStatus count_pixels(Call call, Subject subject, Numbers count, Constants low, Constants high,
                       const void* buffer);

NppStatus norm_of_image(Call call, Subject subject, Numbers result, const void* buffer,
                        NormKind kind);

/// `norm_diff` or `norm_relative`.
using NormOfPair = void (*)(ConstView, ConstView, View, NormKind, const StatisticOptions&, Stream);
NppStatus norm_of_pair(Call call, Pair pair, Numbers result, const void* buffer,
                       NormOfPair operation, NormKind kind);

/// The largest and the mean absolute difference, over all channels.
NppStatus largest_error(Call call, Pair pair, Numbers result, const void* buffer);
NppStatus mean_error(Call call, Pair pair, Numbers result, const void* buffer);

/// `dot` or `mse`.
using StatisticOfPair = void (*)(ConstView, ConstView, View, const StatisticOptions&, Stream);
NppStatus statistic_of_pair(Call call, Pair pair, Numbers result, const void* buffer,
                            StatisticOfPair operation);

/// `psnr` or `ssim`.
using QualityOfPair = void (*)(ConstView, ConstView, View, const QualityOptions&, Stream);
NppStatus quality_of_pair(Call call, Pair pair, Numbers result, const void* buffer,
                          QualityOfPair operation);

}  // namespace pixact::npp
