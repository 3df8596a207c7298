// What pixact.dask needs to work on an image piece by piece.
#include "ops/reduce/pieces.h"

#include <pixact/resize.h>
#include <pixact/statistics.h>

#include <cstring>
#include <vector>

#include "native/call.h"
#include "ops/equalize/pieces.h"

namespace pixact::python {
namespace {

using reducing::Pass;
using reducing::PieceTally;

template <class Plain>
nb::bytes bytes_of(const Plain& value) {
  return nb::bytes(&value, sizeof value);
}

/// From the fields of `_Pass` in pixact/dask/_sums.py.
Pass pass_of(nb::handle given) {
  using enum reducing::Statistic;
  static constexpr Choice kStatistics[] = {{"sum", int(sum)},
                                           {"mean", int(mean)},
                                           {"mean_deviation", int(mean_deviation)},
                                           {"recentred_deviation", int(recentred_deviation)},
                                           {"dot", int(dot)},
                                           {"l1", int(l1)},
                                           {"l2", int(l2)},
                                           {"inf", int(inf)},
                                           {"mse", int(mse)},
                                           {"psnr", int(psnr)}};
  Pass pass;
  pass.statistic = reducing::Statistic(choose("statistic", argument(given, 0), kStatistics));
  read("type", argument(given, 1), pass.type);
  read("result_type", argument(given, 2), pass.result_type);
  read("peak", argument(given, 3), pass.peak);
  read("relative", argument(given, 4), pass.relative);
  const auto earlier = nb::cast<nb::bytes>(argument(given, 5));
  std::memcpy(pass.results.data(), earlier.data(), std::min(earlier.size(), sizeof pass.results));
  return pass;
}

nb::bytes tally_piece(const nb::tuple& pass, const nb::tuple& images) {
  const Pass known = pass_of(pass);
  Call call(nb::str("HWC"));
  ConstView source;
  ConstView second;
  ConstView mask;
  call.input("source", argument(images, 0), source);
  call.optional_input("second", argument(images, 1), second);
  call.optional_input("mask", argument(images, 2), mask);
  PieceTally tally;
  call.run([&](Stream /*stream*/) { tally = reducing::tally_piece(known, source, second, mask); });
  return bytes_of(tally);
}

nb::bytes finish_pieces(const nb::tuple& pass, const nb::bytes& joined,
                        std::int64_t pieces_per_block) {
  std::vector<PieceTally> tallies(joined.size() / sizeof(PieceTally));
  std::copy_n(joined.c_str(), tallies.size() * sizeof(PieceTally),
              reinterpret_cast<char*>(tallies.data()));
  return bytes_of(reducing::finish_pieces(pass_of(pass), tallies, pieces_per_block));
}

/// Takes the shape, the channels, the dtype and the power.
nb::str sum_dtype(const nb::tuple& given) {
  const auto [width, height] = value_of<Size>("shape", argument(given, 0));
  const ConstView image{.width = width,
                        .height = height,
                        .type = value_of<SampleType>("dtype", argument(given, 2)),
                        .channels = value_of<int>("channels", argument(given, 1))};
  return nb::str(dtype_name(sum_type(image, value_of<int>("power", argument(given, 3)))));
}

nb::tuple scaled_shape(const nb::tuple& given) {
  const Size size = scaled_size(value_of<Size>("shape", argument(given, 0)),
                                value_of<double>("scale", argument(given, 1)));
  return nb::make_tuple(size.height, size.width);
}

/// Takes both shapes, the piece's origin and shape, the interpolation and antialias. Returns x, y,
/// width and height.
nb::tuple footprint(const nb::tuple& given) {
  const auto [x, y] = value_of<Point>("origin", argument(given, 2));
  const auto [width, height] = value_of<Size>("piece", argument(given, 3));
  ResizeOptions options;
  read("interpolation", argument(given, 4), options.interpolation);
  read("antialias", argument(given, 5), options.antialias);
  const Rect part =
      resize_footprint(value_of<Size>("source", argument(given, 0)),
                       value_of<Size>("shape", argument(given, 1)), {x, y, width, height}, options);
  return nb::make_tuple(part.x, part.y, part.width, part.height);
}

nb::object count_levels(const nb::tuple& given) {
  Call call(nb::str("HWC"));
  ConstView piece;
  View counts;
  call.input("source", argument(given, 0), piece);
  call.result({"counts", Form::row, false}, nb::none(), counts, equalizing::shape_of_counts(piece));
  return call.run([&](Stream /*stream*/) { equalizing::count_piece(piece, counts); });
}

/// Takes the piece, and the whole's shape and counts.
nb::object equalize_piece(const nb::tuple& given) {
  const auto whole = value_of<Size>("shape", argument(given, 1));
  Call call(nb::str("HWC"));
  ConstView piece;
  ConstView counts;
  View result;
  call.input("source", argument(given, 0), piece);
  call.input("counts", argument(given, 2), counts, Form::row);
  call.result({"destination"}, nb::none(), result, piece.shape());
  return call.run(
      [&](Stream /*stream*/) { equalizing::equalize_piece(piece, whole, counts, result); });
}

const Family kFamily([](nb::module_& module) {
  module.def("block_items", reducing::block_items);
  module.def("tally_piece", tally_piece);
  module.def("finish_pieces", finish_pieces);
  module.def("count_levels", count_levels);
  module.def("equalize_piece", equalize_piece);
  module.def("sum_dtype", sum_dtype);
  module.def("scaled_shape", scaled_shape);
  module.def("resize_footprint", footprint);
});

}  // namespace
}  // namespace pixact::python
