// Images of keys in global memory, for windows that no tile holds.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "core/cuda/launch.cuh"
#include "core/cuda/tile.cuh"
#include "core/scratch.h"
#include "ops/rank/gpu_words.cuh"

namespace pixact::gpu::ranks {

inline constexpr int kPassThreads = 256;

/// A thread for each of `columns` in each row.
inline LaunchShape pass_shape(int columns, int rows, int threads = kPassThreads) {
  return {grid_of(divide_up(columns, threads), rows), dim3(threads)};
}

LANE_FN int pass_column() { return blockIdx.x * blockDim.x + threadIdx.x; }

/// Widths count keys. Rows are aligned, and have a word to spare.
class KeyImage {
 public:
  KeyImage(Size size, SampleType type, Stream stream)
      : stride_(round_up(std::int64_t{size.width} * sample_bytes(type), kChunkBytes) + kChunkBytes),
        memory_(stride_ * size.height, Memory::device, stream),
        plane{static_cast<std::byte*>(memory_.data()), stride_, size.width, size.height} {}

 private:
  std::int64_t stride_;
  Scratch memory_;

 public:
  Plane plane;
};

/// The keys under all of a plan's windows, border and all.
KeyImage padded_keys(const Plan& plan, Stream stream);

/// From one pixel of a line to the next.
struct Direction {
  int keys;
  int rows;
};

inline constexpr Direction kDown{0, 1};

/// An image of keys, whose entries come to be the lowest of more and more pixels.
class Table {
 public:
  static constexpr int kTapsInPass = 6;

  Table(KeyImage keys, SampleType type, Stream stream)
      : type_(type), stream_(stream), first_(std::move(keys)), current_(first_.plane) {}

  [[nodiscard]] const Plane& plane() const { return current_; }

  void lengthen(Cover cover, Direction direction);
  void lengthen_to(int length, Direction direction) {
    for (int span = 1; span < length; span *= kTapsInPass)
      lengthen({span, std::min(kTapsInPass * span, length)}, direction);
  }

 private:
  SampleType type_;
  Stream stream_;
  KeyImage first_;
  std::optional<KeyImage> spare_;
  Plane current_;
};

/// Queues a kernel with a thread for each word of a plane of keys, which it gets last.
template <class Key, class... Parameters, class... Arguments>
void launch_words(void (*kernel)(Parameters...), const Plane& keys, Stream stream,
                  const Arguments&... arguments) {
  launch(kernel, pass_shape(divide_up(keys.width, kWordKeys<Key>), keys.height), stream,
         arguments..., keys);
}

/// Such a thread's word.
template <class Key>
struct WordPlace {
  int first = pass_column() * kWordKeys<Key>;
  int y = block_row();

  [[nodiscard]] LANE_FN bool is_in(const Plane& keys) const {
    return first < keys.width && y < keys.height;
  }
  [[nodiscard]] LANE_FN std::byte* in(const Plane& keys) const {
    return keys.row(y) + first * sizeof(Key);
  }

  /// The word so many keys on. It reads nothing past the row's last word, which nobody has written.
  [[nodiscard]] LANE_FN Word<Key> shifted(const Plane& keys, int rows_down, int keys_on) const {
    const auto* words = reinterpret_cast<const Word<Key>*>(keys.row(y + rows_down));
    const unsigned key = first + keys_on;
    if constexpr (kWordKeys<Key> == 1) {
      return words[key];
    } else {
      const unsigned next = min(key + kWordKeys<Key>, keys.width - 1U);
      return __funnelshift_r(words[key / kWordKeys<Key>], words[next / kWordKeys<Key>],
                             8 * sizeof(Key) * key);
    }
  }
};

template <class Key>
LANE_FN void write_key(const Stencil& stencil, const Order& order, int sample, int y, Key key) {
  reinterpret_cast<Key*>(stencil.destination.row(y))[sample] = order.sample_of(key);
}

/// Minima and maxima in passes over such images. `taps` is null for a rectangle.
void lowest_in_passes(const Plan& plan, const TapList* taps, Stream stream);

/// The medians of windows of any size: of 8-bit keys, and of any.
void medians_from_histograms(const Plan& plan, Stream stream);
void medians_from_sorted_tiles(const Plan& plan, Stream stream);

}  // namespace pixact::gpu::ranks
