#include "ops/equalize/pieces.h"

#include <pixact/histogram.h>
#include <pixact/image.h>
#include <pixact/lut.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/call.h"
#include "core/check.h"
#include "core/platform.h"
#include "ops/equalize/plan.h"

namespace pixact::equalizing {
namespace {

void check_counts(const ConstView& piece, const ConstView& counts) {
  check_view("piece", piece);
  check_view("counts", counts);
  require(piece.memory != Memory::device && counts.memory != Memory::device,
          "pieces are equalised on the CPU");
  require(counts.shape() == shape_of_counts(piece), "counts must be a row of i64 for each level");
}

LumaPlan luma_plan(const ConstView& piece, const View& destination, const View& luma) {
  return {plane_of(piece), plane_of(destination), plane_of(luma), sample_bytes(piece.type),
          piece.channels};
}

Image luma_of(const ConstView& piece) {
  Image luma(piece.size(), piece.type);
  // Nothing is written to the destination, but its rows are found.
  extract_luma(luma_plan(piece, luma, luma), OnCpu{});
  return luma;
}

template <class T>
Image table_for(Size whole, const ConstView& counts) {
  const platform::ExactArithmetic arithmetic;
  std::vector<std::int64_t> sums(counts.width);
  std::partial_sum(counts.row<std::int64_t>(0), counts.row<std::int64_t>(0) + counts.width,
                   sums.begin());
  const Plan plan{.source = {}, .destination = {}, .levels = counts.width, .tile = whole};
  require(sums.back() > 0 && sums.back() == plan.tile_pixels(),
          "the counts are not those of the whole image");
  const Tone tone(plan, sums.back(), *std::ranges::upper_bound(sums, 0));
  Image table(counts.size(), sizeof(T) == 1 ? SampleType::u8 : SampleType::u16);
  for (int level = 0; level < counts.width; ++level) {
    table.view().row<T>(0)[level] =
        static_cast<T>(tone(level, static_cast<std::uint64_t>(sums[level])));
  }
  return table;
}

}  // namespace

Shape shape_of_counts(const ConstView& piece) {
  require((piece.type == SampleType::u8 || piece.type == SampleType::u16) && piece.channels <= 4,
          "equalising takes 1 to 4 channels of u8 or u16");
  return {{1 << 8 * sample_bytes(piece.type), 1}, SampleType::i64, 1};
}

void count_piece(ConstView piece, View counts) {
  check_counts(piece, counts);
  if (piece.channels == 1) return histogram(piece, counts);
  const Call aligns({{"piece", &piece}}, {}, {});
  histogram(luma_of(piece), counts);
}

void equalize_piece(ConstView piece, Size whole, ConstView counts_of_whole, View destination) {
  check_counts(piece, counts_of_whole);
  check_view("destination", destination);
  check_same_size("piece", piece, destination);
  check_same_pixels("piece", piece, destination);
  if (piece.empty()) return;
  Call call({{"piece", &piece}, {"counts", &counts_of_whole}}, {{"destination", &destination}}, {});
  const auto on_cpu = [&] {
    const Image table = piece.type == SampleType::u8
                            ? table_for<std::uint8_t>(whole, counts_of_whole)
                            : table_for<std::uint16_t>(whole, counts_of_whole);
    if (piece.channels == 1) return lut(piece, table, destination);
    Image luma = luma_of(piece);
    lut(luma, table, luma);
    replace_luma(luma_plan(piece, destination, luma), OnCpu{});
  };
  call.run(on_cpu, [](auto /*stream*/) {});
}

}  // namespace pixact::equalizing
