// Minima and maxima on the GPU in passes through global memory, for large windows.
#include <algorithm>
#include <bit>

#include "ops/rank/gpu_padded.cuh"
#include "ops/rank/gpu_strip.cuh"

namespace pixact::gpu::ranks {
namespace {

template <class Key>
__global__ void pad_keys(const __grid_constant__ StripJob job, Plane keys) {
  const SourceColumn<Key> column(job);
  const int top = block_row() * kStripRows;
  Word<Key> words[kStripRows];
  column.load(top, words);
  if (!column.is_needed) return;
#pragma unroll
  for (int i = 0; i < kStripRows; ++i) {
    if (top + i < keys.height)
      aligned_word<Key>(keys.row(top + i) + column.byte_in_row()) = words[i];
  }
}

template <class Key>
__global__ void fold(Plane from, Cover cover, Direction direction, Plane to) {
  const WordPlace<Key> place;
  await_previous_kernel();
  if (!place.is_in(to)) return;
  Keys<Key> lowest;
  cover.for_each_batched_start<Table::kTapsInPass / 2>([&](int start) {
    lowest.take(place.shifted(from, start * direction.rows, start * direction.keys));
  });
  aligned_word<Key>(place.in(to)) = lowest.word();
}

template <class Key>
__global__ void take_level(int channels, const TapList* list, int level, Plane table,
                           Plane so_far) {
  const WordPlace<Key> place;
  await_previous_kernel();
  if (!place.is_in(so_far) || list->is_left_to_strips) return;
  if (level > 0 && list->starts[level] == list->starts[level + 1]) return;
  Word<Key>& result = aligned_word<Key>(place.in(so_far));
  Keys<Key> lowest;
  if (level > 0) lowest.take(result);
  for (int i = list->starts[level], end = list->starts[level + 1]; i < end; ++i) {
    const Tap& tap = list->taps()[i];
    lowest.take(place.shifted(table, tap.y, tap.x * channels));
  }
  result = lowest.word();
}

template <class Key>
__global__ void write_keys(const __grid_constant__ StripJob job, const TapList* list, Plane keys) {
  const ResultColumn<Key> results(job);
  const int top = block_row() * kStripRows;
  const int x = min(strip_word(job) * kWordKeys<Key>, (keys.width - 1) & -kWordKeys<Key>);
  await_previous_kernel();
  if (list != nullptr && list->is_left_to_strips) return;
  Keys<Key> rows[kStripRows];
#pragma unroll
  for (int i = 0; i < kStripRows; ++i) {
    rows[i] =
        Keys<Key>(aligned_word<Key>(keys.row(min(top + i, keys.height - 1)) + x * sizeof(Key)));
  }
  results.store(top, rows);
}

template <class Key>
void run_passes(const Plan& plan, const TapList* taps, Stream stream) {
  const Stencil& stencil = plan.stencil;
  const Direction across{stencil.channels, 0};
  const auto write = [&](const Plane& keys) {
    const StripJob job = StripJob::without_halo(plan, stencil.row_samples());
    launch(write_keys<Key>, job.shape(keys.height), stream, job, taps, keys);
  };
  Table table(padded_keys(plan, stream), stencil.type, stream);
  if (taps == nullptr) {
    table.lengthen_to(stencil.window.height, kDown);
    table.lengthen_to(stencil.window.width, across);
    return write(table.plane());
  }
  const KeyImage lowest({stencil.row_samples(), stencil.destination.height}, stencil.type, stream);
  const int levels = std::bit_width<unsigned>(stencil.window.width);
  for (int level = 0; level < levels; ++level) {
    if (level > 0) table.lengthen({1 << (level - 1), 1 << level}, across);
    launch_words<Key>(take_level<Key>, lowest.plane, stream, stencil.channels, taps, level,
                      table.plane());
  }
  write(lowest.plane);
}

constexpr int kSubtractedRows = 8;

template <class T>
__global__ void subtract(const __grid_constant__ WrappingDifference difference) {
  const int sample = pass_column();
  await_previous_kernel();
  if (sample >= difference.result.width * difference.channels) return;
  const int top = block_row() * kSubtractedRows;
  for (int y = top; y < min(top + kSubtractedRows, difference.result.height); ++y)
    difference.work_out<T>(sample, y);
}

}  // namespace

KeyImage padded_keys(const Plan& plan, Stream stream) {
  const Stencil& stencil = plan.stencil;
  KeyImage keys({stencil.row_samples() + stencil.halo(),
                 stencil.destination.height + stencil.window.height - 1},
                stencil.type, stream);
  const StripJob job = StripJob::without_halo(plan, keys.plane.width);
  visit_bits(stencil.type, [&]<class Key>() {
    launch(pad_keys<Key>, job.shape(keys.plane.height), stream, job, keys.plane);
  });
  return keys;
}

void Table::lengthen(Cover cover, Direction direction) {
  const Plane from = current_;
  if (!spare_) spare_.emplace(Size{from.width, from.height}, type_, stream_);
  current_ = from.data == first_.plane.data ? spare_->plane : first_.plane;
  current_.width = from.width - cover.last_start() * direction.keys;
  current_.height = from.height - cover.last_start() * direction.rows;
  visit_bits(type_, [&]<class Key>() {
    launch_words<Key>(fold<Key>, current_, stream_, from, cover, direction);
  });
}

void lowest_in_passes(const Plan& plan, const TapList* taps, Stream stream) {
  visit_bits(plan.stencil.type, [&]<class Key>() { run_passes<Key>(plan, taps, stream); });
}

}  // namespace pixact::gpu::ranks

void pixact::ranking::subtract_on_gpu(const WrappingDifference& difference, Stream stream) {
  using namespace gpu::ranks;
  const Plane& result = difference.result;
  gpu::launch(
      sample_bytes(difference.type) == 1 ? subtract<std::uint8_t> : subtract<std::uint16_t>,
      pass_shape(result.width * difference.channels, divide_up(result.height, kSubtractedRows)),
      stream, difference);
}
