#include "ops/filter/apply.h"

#include <algorithm>
#include <cstdlib>

#include "core/check.h"
#include "core/rows.h"
#include "ops/filter/bands.h"
#include "ops/filter/wide_box.h"

namespace pixact::filtering {
namespace {

constexpr int kMaxHaloSamples = 1 << 20;
constexpr int kMaxOffsetSamples = 1 << 29;

/// The part of the source that any window reaches, for a border that does not repeat the image.
Rect reach_of(Size source, const Rect& windows) {
  const int left = std::clamp(windows.x, 0, source.width - 1);
  const int top = std::clamp(windows.y, 0, source.height - 1);
  return {left, top, std::clamp(windows.x + windows.width, left + 1, source.width) - left,
          std::clamp(windows.y + windows.height, top + 1, source.height) - top};
}

/// For integer boxes past 3x3, the running sums of tiles beat the products of bands. But tiles load
/// and store slowly unless they move whole chunks.
bool has_quicker_tiles(const Plan& plan) {
  const Stencil& stencil = plan.stencil;
  return plan.across.empty() && stencil.window.width > 3 && stencil.keep_channels == 0 &&
         has_aligned_rows(stencil);
}

/// Takes the first kernel that suits the plan.
void run_on_gpu(const Plan& plan, auto stream) {
  if (try_byte_chunks_on_gpu(plan, stream)) return;
  if (!has_quicker_tiles(plan) && try_bands_on_gpu(plan, stream)) return;
  if (try_byte_box_on_gpu(plan, stream) || try_wide_box_on_gpu(plan, stream) ||
      try_tiles_on_gpu(plan, stream)) {
    return;
  }
  plan.across.empty() ? box_on_gpu(plan, stream) : separable_on_gpu(plan, stream);
}

}  // namespace

bool is_filtered_type(SampleType type) {
  bool is_listed = false;
  visit_filtered_type(type, [&]<class>() { is_listed = true; });
  return is_listed;
}

void check_window(std::string_view name, Size window) {
  require(std::min(window.width, window.height) >= 1 &&
              std::max(window.width, window.height) <= kMaxWindowSide,
          "{} is {}x{}; each side must be between 1 and {}", name, window.width, window.height,
          kMaxWindowSide);
}

void check_stencil(const ConstView& source, const ConstView& destination, Size window,
                   const FilterOptions& options) {
  check_row_samples("source", source);
  check_row_samples("destination", destination);
  require(window.width * source.channels <= kMaxHaloSamples,
          "a window {} pixels wide has more than 2^20 samples in a row of {} channels",
          window.width, source.channels);
  check_enum("border", options.border, Border::keep);
  check_values("fill", options.fill, source);
  check_channel_set("keep_channels", options.keep_channels, destination);
  if (const auto offset = options.conventions.offset) {
    require(std::abs(std::int64_t{offset->x}) * source.channels <= kMaxOffsetSamples &&
                std::abs(std::int64_t{offset->y}) <= kMaxOffsetSamples,
            "offset is more than 2^29 samples from the source");
    require(!source.empty() || destination.empty(), "source is empty");
  } else {
    check_same_size("source", source, destination);
  }
}

Point fit_source(ConstView& source, Size destination, Size window, const FilterOptions& options) {
  const Point offset = options.conventions.offset.value_or(Point{});
  const Point corner{offset.x - window.width / 2, offset.y - window.height / 2};
  if (is_periodic(options.border)) return corner;
  Rect reach{corner.x, corner.y, destination.width + window.width - 1,
             destination.height + window.height - 1};
  if (!options.conventions.reads_around) reach = reach_of(source.size(), reach);
  source.data = source.at(reach.x, reach.y);
  source.width = reach.width;
  source.height = reach.height;
  return {corner.x - reach.x, corner.y - reach.y};
}

std::vector<double> prepare_fill(const Values& values, Stencil& stencil) {
  if (stencil.border != Border::constant) return {};
  const int few = Fill::kFewChannels;
  write_samples(values, 0, values.size() == 1 ? few : std::min(stencil.channels, few), stencil.type,
                stencil.fill.few);
  if (std::cmp_less_equal(values.size(), few)) return {};
  std::vector<double> many(stencil.channels);
  write_samples(values, 0, stencil.channels, stencil.type,
                reinterpret_cast<std::byte*>(many.data()));
  return many;
}

void apply(ConstView source, View destination, const Kernel& kernel, const FilterOptions& options,
           Stream stream) {
  check_view("source", source);
  check_view("destination", destination);
  check_same_pixels("source", source, destination);
  if (!is_filtered_type(source.type)) {
    fail(ErrorCode::unsupported,
         "source has {} samples; filters take u8, u16, i16, f16, f32 or f64", name_of(source.type));
  }
  check_stencil(source, destination, kernel.window, options);
  if (destination.empty()) return;

  const Point corner = fit_source(source, destination.size(), kernel.window, options);
  Call call({{"source", &source}}, {{"destination", &destination}}, stream);
  Plan plan{stencil_of(source, destination, kernel.window, corner, options), kernel.finish,
            kernel.across, kernel.down};
  plan.finish.truncates = options.conventions.truncate_after.has_value();
  plan.finish.bias = options.conventions.truncate_after.value_or(0);
  plan.finish.may_overshoot |= plan.finish.bias != 0;
  run_with_fill(
      call, plan.stencil, options.fill,
      [&] {
        if (try_byte_box_on_cpu(plan)) return;
        plan.across.empty() ? box_on_cpu(plan) : separable_on_cpu(plan);
      },
      [&](auto on) { run_on_gpu(plan, on); });
}

}  // namespace pixact::filtering
