// Reads a plan's images for the CPU's loops, which take one group's samples side by side.
#if defined(PIXACT_OPS_REDUCE_CPU_READER_H) == defined(HWY_TARGET_TOGGLE)  // Once for each target.
#ifdef PIXACT_OPS_REDUCE_CPU_READER_H
#undef PIXACT_OPS_REDUCE_CPU_READER_H
#else
#define PIXACT_OPS_REDUCE_CPU_READER_H
#endif

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

#include "core/lanes/cpu.h"
#include "ops/reduce/plan.h"
#include "ops/reduce/tree.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE::reduce {

using namespace reducing;

/// The most bytes of one group that are read at once. A tile of f64 fills them.
inline constexpr int kPieceBytes = kTile * sizeof(double);

/// Where samples need not be split, so many may be read at once.
inline constexpr int kLongPieceBytes = kMaxGroups * kPieceBytes;

/// Three vectors hold each channel once at each lane, so blending them gathers a channel, in an
/// order of its own. Returns the number of pixels done.
template <class Sample>
int split_three_channels(const Sample* pixels, int count, bool in_order, Sample* planes,
                         int pitch) {
  constexpr int kCount = kLanes<Sample>;
  const Tag<Sample> d;
  static constexpr auto kThirds = [] {
    std::array<Sample, kCount> thirds{};
    for (int i = 0; i < kCount; ++i) thirds[i] = i % 3;
    return thirds;
  }();
  const auto thirds = hn::LoadU(d, kThirds.data());
  const auto lane = hn::Iota(d, 0);
  int x = 0;
  for (; x + kCount <= count; x += kCount) {
    const Sample* from = pixels + 3 * x;
    const Lanes<Sample> v[]{hn::LoadU(d, from), hn::LoadU(d, from + kCount),
                            hn::LoadU(d, from + 2 * kCount)};
    LANE_UNROLL
    for (int c = 0; c < 3; ++c) {
      auto channel = select(thirds == hn::Set(d, c), v[0],
                            select(thirds == hn::Set(d, (c + 2 * kCount) % 3), v[1], v[2]));
      if constexpr (sizeof(Sample) >= 4) {
        const auto from_lane = hn::And(lane + lane + lane + hn::Set(d, c), hn::Set(d, kCount - 1));
        if (in_order) channel = hn::TableLookupLanes(channel, hn::IndicesFromVec(d, from_lane));
      }
      hn::StoreU(channel, d, planes + c * pitch + x);
    }
  }
  return x;
}

/// Moves each of `depth` channels to a plane of its own, `kPieceBytes` after the last. Unless they
/// must be `in_order`, the samples may be shuffled, in the same way for any image.
template <class Sample>
void split_channels(const std::byte* from, int count, int channels, int depth, bool in_order,
                    std::byte* to) {
  const auto* pixels = reinterpret_cast<const Sample*>(from);
  auto* planes = reinterpret_cast<Sample*>(to);
  constexpr int kPitch = kPieceBytes / sizeof(Sample);
  const Tag<Sample> d;
  const bool blends = channels == 3 && depth == 3 && (sizeof(Sample) >= 4 || !in_order);
  int x = blends ? split_three_channels(pixels, count, in_order, planes, kPitch) : 0;
  for (; depth == channels && x + kLanes<Sample> <= count; x += kLanes<Sample>) {
    Lanes<Sample> v0, v1, v2 = hn::Zero(d), v3 = v2;
    if (depth == 2) {
      hn::LoadInterleaved2(d, pixels + 2 * x, v0, v1);
    } else if (depth == 3 && sizeof(Sample) < 4) {
      hn::LoadInterleaved3(d, pixels + 3 * x, v0, v1, v2);
    } else {
      hn::LoadInterleaved4(d, pixels + 4 * x, v0, v1, v2, v3);
    }
    hn::StoreU(v0, d, planes + x);
    hn::StoreU(v1, d, planes + kPitch + x);
    if (depth > 2) hn::StoreU(v2, d, planes + 2 * kPitch + x);
    if (depth > 3) hn::StoreU(v3, d, planes + 3 * kPitch + x);
  }
  for (int c = 0; c < depth; ++c) {
    for (int i = x; i < count; ++i) planes[c * kPitch + i] = pixels[i * channels + c];
  }
}

/// Writes each of `count` bytes `times` times.
inline void repeat_each(const std::uint8_t* from, int count, int times, std::uint8_t* to) {
  const Tag<std::uint8_t> d;
  int x = 0;
  for (; times <= 4 && x + kLanes<std::uint8_t> <= count; x += kLanes<std::uint8_t>) {
    const auto v = hn::LoadU(d, from + x);
    if (times == 1) hn::StoreU(v, d, to + x);
    if (times == 2) hn::StoreInterleaved2(v, v, d, to + 2 * x);
    if (times == 3) hn::StoreInterleaved3(v, v, v, d, to + 3 * x);
    if (times == 4) hn::StoreInterleaved4(v, v, v, v, d, to + 4 * x);
  }
  for (; x < count; ++x) std::fill_n(to + x * times, times, from[x]);
}

/// The same samples as one group, which a reader leaves interleaved.
inline Plan interleaved(Plan plan) {
  plan.groups = plan.written = 1;
  return plan;
}

/// An item is one sample of each group. Items are numbered in raster order.
class Reader {
 public:
  explicit Reader(const Plan& plan)
      : plan_(plan),
        row_items_(plan.row_items() * (plan.is_packed() ? plan.first.height : 1)),
        sample_bytes_(sample_bytes(plan.type)),
        split_(visit_bits(plan.type, []<class Sample>() { return &split_channels<Sample>; })) {}

  void read(std::int64_t first, int count) {
    move_to(first);
    read_items(count);
  }

  /// Reads as many items as suits it, if any number up to `most` will do.
  void read_some(std::int64_t first, int most) {
    constexpr int kLongRow = 256;  // Shorter rows are worth copying together.
    move_to(first);
    const std::int64_t in_row = row_items_ < kLongRow ? most : row_items_ - offset_;
    read_items(static_cast<int>(std::min<std::int64_t>(most, in_row)));
  }

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] int chosen() const { return flags_ == nullptr ? count_ : chosen_; }
  [[nodiscard]] int first_chosen() const {
    if (flags_ == nullptr) return 0;
    return std::find_if(flags_, flags_ + count_, [](std::uint8_t flag) { return flag != 0; }) -
           flags_;
  }

  template <class T>
  [[nodiscard]] static const T* zeros() {
    return reinterpret_cast<const T*>(zeros_);
  }

  /// Whether samples are a copy, and not in their image.
  [[nodiscard]] bool holds(const void* samples) const {
    return std::less_equal<const void*>()(memory_.get(), samples) &&
           std::less<const void*>()(samples, memory_.get() + 1);
  }

  /// What was read of image 0 or 1, whether chosen or not.
  template <class T>
  [[nodiscard]] const T* samples(int image, int group) const {
    if (images_[image] == nullptr) return zeros<T>();
    return reinterpret_cast<const T*>(images_[image] + group * kPieceBytes);
  }

  /// A group's share of what follows the last read in an image's row. It is only for prefetching.
  [[nodiscard]] const std::byte* ahead(int image, int group) const {
    const ConstPlane& plane =
        image == 1 && plan_.second.data != nullptr ? plan_.second : plan_.first;
    const std::int64_t item_samples = plan_.depth == plan_.channels ? plan_.groups : plan_.channels;
    return plane.row(y_) + ((offset_ + count_) * item_samples + group * count_) * sample_bytes_;
  }

  /// Room for `kLongPieceBytes` of image 0 or 1.
  template <class T>
  [[nodiscard]] T* spare(int image) {
    return reinterpret_cast<T*>(buffer(kSpare + image * kMaxGroups));
  }

  /// `length` samples, with `stand_in` for those that are not chosen and those past the end.
  template <class T>
  [[nodiscard]] const T* select(const T* samples, int image, T stand_in, int length) {
    if (chosen() == length) return samples;
    T* selected = spare<T>(image);
    const int count = count_;
    if (const std::uint8_t* flags = flags_) {
      for (int i = 0; i < count; ++i) {
        const T sample = samples[i];
        selected[i] = flags[i] != 0 ? sample : stand_in;
      }
    } else {
      std::memmove(selected, samples, count * sizeof(T));
    }
    std::fill(selected + count, selected + length, stand_in);
    return selected;
  }

 private:
  // Where things lie in the memory, in pieces. The flags have one to spare on either side.
  static constexpr int kFirst = 0;
  static constexpr int kSecond = kMaxGroups;
  static constexpr int kSpare = 2 * kMaxGroups;
  static constexpr int kFlags = kSpare + 2 * kMaxGroups + 1;
  static constexpr int kPieces = kFlags + 2;
  static_assert(kPieceBytes >= kMaxChannels);

  std::byte* buffer(int piece) { return memory_->pieces[piece]; }

  void move_to(std::int64_t item) {
    offset_ = item - y_ * row_items_;
    if (offset_ == row_items_) ++y_, offset_ = 0;  // Most reads need no division.
    if (offset_ >= 0 && offset_ < row_items_) return;
    y_ = static_cast<int>(item / row_items_);
    offset_ = item % row_items_;
  }

  void read_items(int count) {
    count_ = count;
    images_[0] = read_image(plan_.first, buffer(kFirst));
    if (plan_.second.data != nullptr) images_[1] = read_image(plan_.second, buffer(kSecond));
    if (plan_.mask.data == nullptr) return;
    read_flags();
    std::uint16_t chosen = 0;
    for (int i = 0; i < count; ++i) chosen += flags_[i] != 0 ? 1 : 0;
    chosen_ = chosen;
  }

  /// Calls `part(y, offset, count, done)` for each row's share of the items.
  template <class Part>
  void for_each_row(const Part& part) const {
    std::int64_t offset = offset_;
    for (int y = y_, done = 0; done < count_; ++y, offset = 0) {
      const int count =
          static_cast<int>(std::min<std::int64_t>(count_ - done, row_items_ - offset));
      part(y, offset, count, done);
      done += count;
    }
  }

  const std::byte* read_image(const ConstPlane& image, std::byte* planes) const {
    const bool side_by_side = plan_.groups == 1 && plan_.depth == plan_.channels;
    if (side_by_side && offset_ + count_ <= row_items_) {
      return image.row(y_) + offset_ * sample_bytes_;
    }
    for_each_row([&](int y, std::int64_t offset, int count, int done) {
      std::byte* to = planes + done * sample_bytes_;
      if (side_by_side) {
        std::memcpy(to, image.row(y) + offset * sample_bytes_, count * sample_bytes_);
      } else {
        split_(image.row(y) + offset * plan_.channels * sample_bytes_, count, plan_.channels,
               plan_.depth, is_float(plan_.type) || plan_.mask.data != nullptr, to);
      }
    });
    return planes;
  }

  void read_flags() {
    const int items_per_pixel = plan_.depth / plan_.groups;
    const auto row = [&](int y) {
      return reinterpret_cast<const std::uint8_t*>(plan_.mask.row(y));
    };
    if (items_per_pixel == 1 && offset_ + count_ <= row_items_) {
      flags_ = row(y_) + offset_;
      return;
    }
    auto* flags = reinterpret_cast<std::uint8_t*>(memory_->pieces) + kFlags * kPieceBytes;
    for_each_row([&](int y, std::int64_t offset, int count, int done) {
      const int before = static_cast<int>(offset % items_per_pixel);
      repeat_each(row(y) + offset / items_per_pixel, divide_up(before + count, items_per_pixel),
                  items_per_pixel, flags + done - before);
    });
    flags_ = flags;
  }

  struct alignas(HWY_ALIGNMENT) Memory {
    std::byte pieces[kPieces][kPieceBytes];
  };

  // It is never written. A constant would take room in the library.
  alignas(HWY_ALIGNMENT) static inline std::byte zeros_[kLongPieceBytes];

  const Plan& plan_;
  std::int64_t row_items_;
  int sample_bytes_;
  decltype(&split_channels<std::uint8_t>) split_;
  std::unique_ptr<Memory> memory_ = std::make_unique_for_overwrite<Memory>();

  int y_ = 0;
  std::int64_t offset_ = 0;
  int count_ = 0;
  int chosen_ = 0;
  std::array<const std::byte*, 2> images_{};
  const std::uint8_t* flags_ = nullptr;
};

}  // namespace pixact::HWY_NAMESPACE::reduce
HWY_AFTER_NAMESPACE();

#endif
