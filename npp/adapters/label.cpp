#include "adapters/label.h"

#include <pixact/copy.h>
#include <pixact/label.h>
#include <pixact/regions.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <vector>

#include "support/lists.h"
#include "support/scratch.h"

namespace pixact::npp {
namespace {

using Info = NppiCompressedMarkerLabelsInfo;

constexpr int kDirectionBytes = sizeof(NppiContourPixelDirectionInfo);
constexpr int kDirectionWords = kDirectionBytes / sizeof(Npp32u);

void check_size(NppiSize size) {
  require(size.width > 0 && size.height > 0, NPP_SIZE_ERROR, "the region", "is empty or negative");
}

/// Sizes are checked after steps, as in the other families.
View checked(const View& labels) {
  check_size({labels.width, labels.height});
  require(std::int64_t{labels.width} * labels.height <= UINT32_MAX, NPP_SIZE_ERROR, "the region",
          "has more pixels than 32-bit labels can number");
  return labels;
}

/// Empty if the caller does not want the list.
View optional_list(Npp32u* list, std::size_t count) {
  return list == nullptr ? View{} : bytes_of("a list of the contours", list, count);
}

std::vector<View> batch_of_labels(Call& call, const NppiImageDescriptor* list, int count,
                                  NppiSize size, Sizes sizes) {
  check_size(size);
  std::vector<View> views;
  for (const auto& image : fetch_list("the list of labels", list, count, call.stream)) {
    const NppiSize own = sizes == Sizes::own ? image.oSize : size;
    views.push_back(checked(call.write({image.pData, image.nStep}, own)[0]));
  }
  return views;
}

/// The table of labels 0 to `largest`, on the host.
Image measure(const ConstView& labels, int largest, Stream stream) {
  const RegionStatsOptions options{.background = true};
  Image table(region_table_shape(largest, options), labels.memory, labels.gpu);
  region_stats(labels, largest, table, options, stream);
  return clone(table, Memory::host, kCurrentGpu, stream);
}

std::int64_t cell(const Image& table, int label, RegionColumn column) {
  return static_cast<std::int64_t>(table.view().row<double>(label)[static_cast<int>(column)]);
}

/// Draws the contours, adds them to the entries, and fills the lists that were asked for.
void describe_contours(const ConstView& labels, const View& picture, const Contours& contours,
                       std::vector<Info>& entries, Stream stream) {
  // The lists need only have `nMaxMarkerLabelID` entries.
  const std::size_t listed = entries.size() - 1;
  const std::array count_lists{optional_list(contours.counts, listed),
                               optional_list(contours.counts_on_host, listed)};
  const std::array offset_lists{optional_list(contours.offsets, listed),
                                optional_list(contours.offsets_on_host, listed)};
  region_boundaries(labels, picture, {.invert = true}, stream);
  Image on_contours = clone(labels, labels.memory, labels.gpu, stream);
  fill(on_contours, UINT32_MAX, {picture}, stream);
  const Image table = measure(on_contours, static_cast<int>(entries.size()) - 1, stream);

  std::vector<Npp32u> counts;
  std::vector<Npp32u> offsets;
  NppiContourTotalsInfo totals{};
  for (int label = 0; label < table.height(); ++label) {
    const Npp32u count = cell(table, label, RegionColumn::area);
    entries[label].nContourPixelCount = counts.emplace_back(count);
    entries[label].oContourFirstPixelLocation.x = cell(table, label, RegionColumn::first_x);
    entries[label].oContourFirstPixelLocation.y = cell(table, label, RegionColumn::top);
    offsets.push_back(totals.nTotalImagePixelContourCount);
    totals = {offsets.back() + count, std::max(totals.nLongestImageContourPixelCount, count)};
  }
  if (contours.totals != nullptr) *contours.totals = totals;
  for (const View& list : count_lists) store_list(counts, list, stream);
  for (const View& list : offset_lists) store_list(offsets, list, stream);
}

/// Gives each entry its pixel's label, which is its first word, and clears the rest.
void write_directions(const ConstView& labels, const View& directions, Stream stream) {
  fill(directions, 0, {}, stream);
  const bool is_packed = labels.stride == labels.row_bytes() &&
                         directions.stride == directions.row_bytes() &&
                         std::int64_t{labels.width} * labels.height <= kMaxSide;
  const int rows = is_packed ? labels.height : 1;
  const auto as_column = [&](auto view, int y, int pixel_bytes) {
    view = view.region({0, y, 1, 1});
    view.height = labels.width * rows;
    view.stride = pixel_bytes;
    return view;
  };
  for (int y = 0; y < labels.height; y += rows) {
    copy(as_column(labels, y, sizeof(Npp32u)), as_column(directions, y, kDirectionBytes), {},
         stream);
  }
}

}  // namespace

int connectivity_of(NppiNorm norm) {
  require(norm == nppiNormInf || norm == nppiNormL1, NPP_BAD_ARGUMENT_ERROR, "eNorm",
          "is neither nppiNormInf nor nppiNormL1");
  return norm == nppiNormInf ? 8 : 4;
}

NppStatus label_scratch_size(Call /*call*/, NppiSize size, int* bytes) {
  check_size(size);
  return report_scratch_size(size, bytes);
}

NppStatus label_markers(Call call, Source source, Destination destination, NppiSize size,
                        NppiNorm norm, Npp8u* buffer) {
  require_pointer(buffer, "the scratch buffer");
  const ConstView from = call.read(source, size)[0];
  const View to = checked(call.write(destination, size)[0]);
  label_by_first_pixel({&from, 1}, {&to, 1}, connectivity_of(norm), call.stream);
  return NPP_SUCCESS;
}

NppStatus label_marker_batch(Call call, const NppiImageDescriptor* sources,
                             NppiImageDescriptor* destinations, int count, NppiSize size,
                             NppiNorm norm, Sizes sizes) {
  const std::vector<View> to = batch_of_labels(call, destinations, count, size, sizes);
  std::vector<ConstView> from;
  for (const auto& image : fetch_list("the list of sources", sources, count, call.stream)) {
    const View& labels = to[from.size()];
    from.push_back(call.read({image.pData, image.nStep}, {labels.width, labels.height})[0]);
  }
  label_by_first_pixel(from, to, connectivity_of(norm), call.stream);
  return NPP_SUCCESS;
}

NppStatus compress_scratch_size(Call call, int starting_number, int* bytes) {
  return label_scratch_size(call, {starting_number, 1}, bytes);
}

NppStatus compress_markers(Call call, Destination labels, NppiSize size, int starting_number,
                           int* new_number, Npp8u* buffer) {
  require_pointer(new_number, "pNewNumber");
  require(starting_number > 0, NPP_BAD_ARGUMENT_ERROR, "nStartingNumber", "is not positive");
  const View image = checked(call.write(labels, size)[0]);
  require_pointer(buffer, "the scratch buffer");
  const Npp32u largest = compact_labels(image, call.stream);
  require(largest < INT_MAX, NPP_OVERFLOW_ERROR, "the number of labels", "does not fit in an int");
  *new_number = static_cast<int>(largest) + 1;
  return NPP_SUCCESS;
}

NppStatus compress_marker_batch(Call call, NppiImageDescriptor* labels,
                                NppiBufferDescriptor* buffers, unsigned* largest_labels, int count,
                                NppiSize size, int /*buffer_bytes*/, Sizes sizes) {
  require_pointer(buffers, "the list of buffers");
  const std::vector<View> images = batch_of_labels(call, labels, count, size, sizes);
  const View largest =
      call.write_plane("the list of largest labels", {largest_labels, count * int{sizeof(Npp32u)}},
                       {count, 1}, SampleType::u32);
  if (count > 0) compact_labels(images, largest, call.stream);
  return NPP_SUCCESS;
}

NppStatus marker_info_size(Call /*call*/, unsigned largest_label, unsigned* bytes) {
  require_pointer(bytes, "the buffer size");
  // NPP's size, which programs may turn into a number of entries.
  const std::uint64_t size = (largest_label + std::uint64_t{3}) * sizeof(Info);
  require(largest_label > 0 && size <= UINT_MAX, NPP_SIZE_ERROR, "nMaxMarkerLabelID",
          "is 0 or too large");
  *bytes = size;
  return NPP_SUCCESS;
}

NppStatus describe_markers(Call call, Npp32u* labels, int step, NppiSize size,
                           unsigned largest_label, Info* list, Contours contours) {
  const ConstView image = checked(call.write({labels, step}, size)[0]);
  const View to = bytes_of("the list", list, std::size_t{largest_label} + 1);
  View directions;
  if (contours.directions != nullptr) {
    require_pointer(contours.totals, "pContoursTotalsInfoHost");
    require(size.width <= INT_MAX / kDirectionBytes, NPP_SIZE_ERROR, "the region", "is too wide");
    directions = call.write_plane("the directions", {contours.directions, contours.directions_step},
                                  {size.width * kDirectionWords, size.height}, SampleType::u32);
  }
  View picture;
  if (contours.image != nullptr) {
    picture =
        call.write_plane("the contours", {contours.image, contours.step}, size, SampleType::u8);
  }

  const Image table = measure(image, static_cast<int>(largest_label), call.stream);
  std::vector<Info> entries(table.height());
  for (int label = 0; label < table.height(); ++label) {
    entries[label].nMarkerLabelPixelCount = cell(table, label, RegionColumn::area);
    if (entries[label].nMarkerLabelPixelCount == 0) continue;
    const int left = cell(table, label, RegionColumn::left);
    const int top = cell(table, label, RegionColumn::top);
    const int right = left + cell(table, label, RegionColumn::width) - 1;
    const int bottom = top + cell(table, label, RegionColumn::height) - 1;
    entries[label].oMarkerLabelBoundingBox = {left, top, right, bottom};
  }
  if (!picture.empty()) describe_contours(image, picture, contours, entries, call.stream);
  if (!directions.empty()) write_directions(image, directions, call.stream);
  store_list(entries, to, call.stream);
  return NPP_SUCCESS;
}

}  // namespace pixact::npp
