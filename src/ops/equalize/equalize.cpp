// The entry points of equalize and clahe. Each counts levels, makes tables of the counts and looks
// the levels up; colour goes through a plane of luma.
#include <pixact/equalize.h>

#include <cmath>

#include "core/call.h"
#include "core/check.h"
#include "core/platform.h"
#include "core/rows.h"
#include "core/scratch.h"
#include "ops/equalize/plan.h"

namespace pixact {
namespace {

using namespace equalizing;

constexpr std::int64_t kMaxTableEntries = 1 << 26;

Scratch scratch(std::size_t bytes, OnCpu /*on*/) { return {bytes, Memory::host, {}}; }
[[maybe_unused]] Scratch scratch(std::size_t bytes, Stream on) {
  return {bytes, Memory::device, on};
}

/// One tile is better off as one row.
Plan joined(Plan plan) {
  if (plan.is_adaptive) return plan;
  join_rows(plan.source, plan.destination);
  plan.tile = plan.source.size();
  return plan;
}

template <class On>
void equalize_any(Plan plan, On on) {
  ConstView source = plan.source;
  View destination = plan.destination;
  if (source.channels == 1) return equalize_grey(joined(plan), on);

  const int bytes = sample_bytes(source.type);
  // Rows that cannot be joined are at least aligned.
  constexpr int kRowAlignment = 16;
  const bool joins = source.stride == source.row_bytes() && destination.stride == source.stride;
  const std::int64_t stride =
      round_up(std::int64_t{source.width} * bytes, joins ? 1 : kRowAlignment);
  const Scratch memory = scratch(stride * source.height, on);
  View luma{memory.data(), source.width, source.height, stride, source.type};
  plan.source = plan.destination = luma;
  join_rows(source, destination, luma);
  const LumaPlan colour{plane_of(source), plane_of(destination), plane_of(luma), bytes,
                        source.channels};
  extract_luma(colour, on);
  equalize_grey(joined(plan), on);
  replace_luma(colour, on);
}

Plan plan_for(const ConstView& source, const View& destination) {
  check_view("source", source);
  check_view("destination", destination);
  check_same_size("source", source, destination);
  check_same_pixels("source", source, destination);
  if ((source.type != SampleType::u8 && source.type != SampleType::u16) || source.channels > 4) {
    fail(ErrorCode::unsupported,
         "source has {} channel(s) of {}; equalising takes 1 to 4 of u8 or u16", source.channels,
         name_of(source.type));
  }
  return {.source = source,
          .destination = destination,
          .levels = 1 << 8 * sample_bytes(source.type),
          .tile = source.size()};
}

void run(Plan plan, Stream stream) {
  if (plan.destination.empty()) return;
  const bool in_place = is_in_place(plan.source, plan.destination);
  if (in_place) plan.source = {};
  Call call({{"source", &plan.source}}, {{"destination", &plan.destination}}, stream);
  if (in_place) plan.source = plan.destination;
  call.run([&] { equalize_any(plan, OnCpu{}); }, [&](auto on) { equalize_any(plan, on); });
}

}  // namespace

void equalize(ConstView source, View destination, Stream stream) {
  run(plan_for(source, destination), stream);
}

void clahe(ConstView source, View destination, const ClaheOptions& options, Stream stream) {
  const platform::ExactArithmetic arithmetic;
  Plan plan = plan_for(source, destination);
  const int across = options.tiles_across;
  const int down = options.tiles_down;
  require(options.clip_limit >= 0, "clip_limit is {}; it must be 0 or more", options.clip_limit);
  require(across >= 1 && down >= 1 && std::int64_t{across} * down <= kMaxTableEntries / plan.levels,
          "there are {}x{} tiles; for {} there must be between 1 and {}", across, down,
          name_of(source.type), kMaxTableEntries / plan.levels);
  const int extra = source.width % across == 0 && source.height % down == 0 ? 0 : 1;
  plan.is_adaptive = true;
  plan.tiles = {across, down};
  plan.tile = {source.width / across + extra, source.height / down + extra};
  const auto pixels = static_cast<double>(plan.tile_pixels());
  require(pixels < 0x1p31,
          "a tile has {}x{} pixels; use more tiles, so that it has fewer than 2^31",
          plan.tile.width, plan.tile.height);
  if (options.clip_limit > 0) {
    const double clip = std::min(options.clip_limit * pixels / plan.levels, pixels);
    plan.clip = clip >= 1 ? static_cast<std::uint64_t>(clip) : 1;
  }
  run(plan, stream);
}

}  // namespace pixact
