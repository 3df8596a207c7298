// The entry points of the operations on regions.
#include <pixact/logic.h>
#include <pixact/regions.h>

#include <cmath>

#include "core/call.h"
#include "core/check.h"
#include "ops/label/plan.h"
#include "ops/regions/plan.h"

namespace pixact {
namespace {

using enum SampleType;
using regions::Drawing;

void check_labels(const ConstView& labels) {
  check_view("labels", labels);
  require(labels.channels == 1 && !is_float(labels.type) && labels.type != i8 && labels.type != i16,
          "labels has {} channel(s) of {}; it must have 1 of u8, u16, u32, i32, u64 or i64",
          labels.channels, name_of(labels.type));
  require(std::int64_t{labels.width} * labels.height <= UINT32_MAX,
          "labels is {}x{}; it must have fewer than 2^32 pixels", labels.width, labels.height);
}

void check_intensity_type(std::string_view name, SampleType type) {
  require(type != f16 && type != u64 && type != i64,
          "{} is {}; it must be u8, i8, u16, i16, u32, i32, f32 or f64", name, name_of(type));
}

void check_result(std::string_view name, const ConstView& result, const Shape& shape) {
  check_view(name, result);
  require(result.shape() == shape,
          "{} is {}x{} with {} channel(s) of {}; it must be {}x{} with {} of {}", name,
          result.width, result.height, result.channels, name_of(result.type), shape.size.width,
          shape.size.height, shape.channels, name_of(shape.type));
}

int intensity_channels(const RegionStatsOptions& options) {
  const ConstView& intensity = options.intensity;
  if (intensity.data == nullptr && intensity.size() == Size{}) return 0;
  check_view("intensity", intensity);
  return intensity.channels;
}

regions::Plan plan_of(const ConstView& labels, const View& table,
                      const RegionStatsOptions& options) {
  return {plane_of(labels),
          sample_bytes(labels.type),
          options.background ? 0U : 1U,
          plane_of(table),
          plane_of(options.intensity),
          options.intensity.type,
          (table.width - regions::kGeometryColumns) / regions::kColumnsPerChannel};
}

/// A threshold that divides samples as this one does, and that `compare_constant` will not round.
double comparable(double threshold, SampleType type) {
  if (type == u32 || type == i32 || type == f64) return threshold;
  const auto nearest = static_cast<float>(threshold);
  return nearest > threshold ? std::nextafter(nearest, -INFINITY) : nearest;
}

void draw(Drawing::Kind kind, ConstView source, View destination, bool invert, Stream stream) {
  if (source.empty()) return;
  Call call({{"the input", &source}}, {{"the result", &destination}}, stream);
  const Drawing drawing{kind, plane_of(source), source.type, plane_of(destination), invert};
  call.run([&] { regions::draw_on_cpu(drawing); }, [&](auto on) { draw_on_gpu(drawing, on); });
}

}  // namespace

Shape region_table_shape(int count, const RegionStatsOptions& options) {
  require(count >= 0 && count < kMaxSide, "count is {}; it must be from 0 to {}", count,
          kMaxSide - 1);
  const int columns =
      regions::kGeometryColumns + intensity_channels(options) * regions::kColumnsPerChannel;
  return {{columns, count + options.background}, f64, 1};
}

void region_stats(ConstView labels, int count, View table, const RegionStatsOptions& options,
                  Stream stream) {
  check_labels(labels);
  check_result("table", table, region_table_shape(count, options));
  RegionStatsOptions placed = options;
  if (intensity_channels(options) > 0) {
    const ConstView& intensity = options.intensity;
    check_intensity_type("intensity", intensity.type);
    require(intensity.size() == labels.size(), "intensity is {}x{}, but labels is {}x{}",
            intensity.width, intensity.height, labels.width, labels.height);
  }
  if (table.empty()) return;
  Call call({{"labels", &labels}, {"intensity", &placed.intensity}}, {{"table", &table}}, stream);
  const regions::Plan plan = plan_of(labels, table, placed);
  call.run([&] { regions::measure_on_cpu(plan); }, [&](auto on) { measure_on_gpu(plan, on); });
}

void remove_regions(ConstView labels, int count, View kept, View kept_count,
                    const RemoveRegionsOptions& options, Stream stream) {
  check_labels(labels);
  const Size cells = region_table_shape(count).size;
  check_result("kept", kept, labels.shape());
  check_result("kept_count", kept_count, {{1, 1}, u32, 1});
  require(options.min_area >= 0 && options.min_area <= options.max_area,
          "min_area is {} and max_area is {}; they must satisfy 0 <= min_area <= max_area",
          options.min_area, options.max_area);
  Call call({{"labels", &labels}}, {{"kept", &kept}, {"kept_count", &kept_count}}, stream);

  const auto measure_and_sieve = [&](Memory memory, const auto& measure, const auto& sieve) {
    const std::int64_t row_bytes = cells.width * sizeof(double);
    const Scratch scratch(row_bytes * (count + 1), memory, stream);
    const View table{scratch.data(), cells.width, cells.height, row_bytes, f64};
    if (count > 0) measure(plan_of(labels, table, {}));
    sieve(labelling::Sieve{{plane_of(labels), plane_of(kept), static_cast<std::uint32_t>(count) + 1,
                            !options.keep_labels},
                           sample_bytes(labels.type),
                           plane_of(ConstView(table)),
                           static_cast<double>(options.min_area),
                           static_cast<double>(options.max_area),
                           kept_count.row<std::uint32_t>(0)});
  };
  call.run(
      [&] { measure_and_sieve(Memory::host, regions::measure_on_cpu, labelling::sieve_on_cpu); },
      [&](auto on) {
        measure_and_sieve(
            Memory::device, [on](const regions::Plan& plan) { measure_on_gpu(plan, on); },
            [on](const labelling::Sieve& sieve) { sieve_on_gpu(sieve, on); });
      });
}

void binarize(ConstView source, View mask, double threshold, const MaskOptions& options,
              Stream stream) {
  check_view("source", source);
  require(source.channels == 1, "source has {} channels; it must have 1", source.channels);
  check_intensity_type("source", source.type);
  require(!std::isnan(threshold), "threshold is NaN");
  check_result("mask", mask, {source.size(), u8, 1});
  compare_constant(source, mask, options.invert ? Relation::less_equal : Relation::greater,
                   comparable(threshold, source.type), stream);
}

void region_boundaries(ConstView labels, View mask, const MaskOptions& options, Stream stream) {
  check_labels(labels);
  check_result("mask", mask, {labels.size(), u8, 1});
  draw(Drawing::Kind::boundaries, labels, mask, options.invert, stream);
}

void paint_labels(ConstView labels, View picture, Stream stream) {
  check_labels(labels);
  check_result("picture", picture, {labels.size(), u8, 3});
  draw(Drawing::Kind::colours, labels, picture, false, stream);
}

}  // namespace pixact
