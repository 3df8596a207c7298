// The entry points of the median, minimum and maximum filters.
#include <pixact/arithmetic.h>
#include <pixact/rank.h>

#include "core/fail.h"
#include "ops/filter/apply.h"
#include "ops/rank/pass.h"

namespace pixact {
namespace {

using ranking::Pick;

void check_filter(Pick pick, const ConstView& source, const View& destination, Size window,
                  const FilterOptions& options) {
  filtering::check_window("window", window);
  require(pick != Pick::median || window.width * window.height <= kMaxMedianArea,
          "window is {}x{}; a median's may have {} pixels at most", window.width, window.height,
          kMaxMedianArea);
  ranking::check_images(source, destination, window, options);
}

void filter_by_rank(Pick pick, const ConstView& source, const View& destination, Size window,
                    const FilterOptions& options, Stream stream) {
  check_filter(pick, source, destination, window, options);
  ranking::run_pass(source, destination, {pick, window}, options, stream);
}

}  // namespace

void median_filter(ConstView source, View destination, Size window, const FilterOptions& options,
                   Stream stream) {
  filter_by_rank(Pick::median, source, destination, window, options, stream);
}

void mean_median_filter(ConstView source, View destination, Size window,
                        const FilterOptions& options, Stream stream) {
  if (window.width % 2 == 1 && window.height % 2 == 1) {
    return median_filter(source, destination, window, options, stream);
  }
  check_filter(Pick::median, source, destination, window, options);
  if (!is_float(source.type) && sample_bytes(source.type) == 8) {
    fail(ErrorCode::unsupported, "source has {} samples; means take integers of up to 32 bits",
         name_of(source.type));
  }
  // The passes take the source itself, since a copy would lack the pixels around it.
  ConstView unused = source;
  ranking::with_spare(unused, destination, stream, [&](const View& lower) {
    FilterOptions every_channel = options;
    every_channel.keep_channels = 0;
    ranking::run_pass(source, lower, {Pick::lower_median, window}, every_channel, stream);
    ranking::run_pass(source, destination, {Pick::median, window}, options, stream);
    blend(lower, destination, destination, 0.5, 0.5,
          {.rounding = Rounding::toward_zero, .keep_channels = options.keep_channels}, stream);
  });
}

void minimum_filter(ConstView source, View destination, Size window, const FilterOptions& options,
                    Stream stream) {
  filter_by_rank(Pick::lowest, source, destination, window, options, stream);
}

void maximum_filter(ConstView source, View destination, Size window, const FilterOptions& options,
                    Stream stream) {
  filter_by_rank(Pick::highest, source, destination, window, options, stream);
}

}  // namespace pixact
