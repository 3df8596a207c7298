// The entry point of `draw_difference`.
#include <pixact/statistics.h>

#include <cmath>

#include "core/call.h"
#include "core/check.h"
#include "ops/difference/plan.h"
#include "ops/reduce/arguments.h"

namespace pixact {

void draw_difference(ConstView source, ConstView reference, View picture,
                     const DifferenceOptions& options, Stream stream) {
  check_view("source", source);
  reducing::check_summable(source);
  reducing::check_like_source("reference", reference, source);
  reducing::check_selection(source, options.mask, false, {});
  check_view("picture", picture);
  require(picture.shape() == Shape{source.size(), SampleType::u8, 1},
          "picture must be {}x{}, with one channel of u8", source.width, source.height);
  require(options.gain > 0 && std::isfinite(options.gain), "gain is {}; it must be positive",
          options.gain);
  if (picture.empty()) return;

  ConstView mask = options.mask;
  Call call({{"source", &source}, {"reference", &reference}, {"mask", &mask}},
            {{"picture", &picture}}, stream);
  const differing::Plan plan{plane_of(source),  plane_of(reference), plane_of(mask),
                             plane_of(picture), source.type,         source.channels,
                             options.gain};
  call.run([&] { run_on_cpu(plan); }, [&](auto on) { run_on_gpu(plan, on); });
}

}  // namespace pixact
