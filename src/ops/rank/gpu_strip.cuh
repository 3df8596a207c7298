// Strips: a block takes a few rows of many columns, and each thread one word of each row.
//
// Threads read their columns from the source straight into registers, so loads, work and stores of
// different blocks overlap. Only what crosses columns goes through shared memory.
#pragma once

#include <algorithm>

#include "core/cuda/launch.cuh"
#include "core/cuda/tile_border.cuh"
#include "ops/rank/gpu_words.cuh"

namespace pixact::gpu::ranks {

inline constexpr int kStripRows = 8;
inline constexpr int kStripThreads = 256;

struct StripJob {
  /// With as many threads as keep the halo's share small, up to `most_threads`.
  static StripJob with_halo(const Plan& plan, int most_threads) {
    StripJob job(plan);
    job.skip(job.first_sample_in_word());
    job.samples = job.skipped + plan.stencil.row_samples() + plan.stencil.halo();
    const int halo = divide_up(job.skipped + plan.stencil.halo(), job.word_keys_);
    if (halo > most_threads / 4 * 3) return job;
    const int threads = std::clamp(round_up(4 * halo, kWarpSize), kStripThreads, most_threads);
    job.share_out(plan.stencil.row_samples(), threads - halo);
    job.threads = round_up(job.words + halo, kWarpSize);
    return job;
  }

  /// A thread for each word of so many samples, which start `skipped` before the stencil's corner.
  static StripJob without_halo(const Plan& plan, int samples, int skipped = 0) {
    StripJob job(plan);
    job.skip(skipped);
    job.samples = samples;
    job.share_out(samples, kStripThreads);
    job.words = job.threads = round_up(job.words, kWarpSize);
    return job;
  }

  /// Whether the halo leaves a block enough columns.
  [[nodiscard]] bool fits() const { return threads > 0; }

  [[nodiscard]] LaunchShape shape(int height, int rows = kStripRows, int shared_rows = 0) const {
    const std::size_t row_bytes = (threads + 1) * word_keys_ * sample_bytes(stencil.type);
    return {grid_of(strips, divide_up(height, rows)), dim3(threads), shared_rows * row_bytes};
  }

  Stencil stencil;
  Order order;
  int skipped = 0;  ///< The samples read before the corner, so that the source's words are aligned.
  int samples = 0;  ///< All that are read in a row.
  int strips = 0;
  int words = 0;  ///< From one strip to the next.
  int threads = 0;
  bool has_aligned_words = false;  ///< In the source.

 private:
  explicit StripJob(const Plan& plan)
      : stencil(plan.stencil),
        order(plan.order),
        word_keys_(std::max(1, 4 / sample_bytes(stencil.type))) {}

  [[nodiscard]] int first_sample_in_word() const {
    const int sample = misalignment(stencil.source.data) / sample_bytes(stencil.type);
    return (sample + stencil.corner.x * stencil.channels) & (word_keys_ - 1);
  }

  void skip(int count) {
    skipped = count;
    has_aligned_words = count == first_sample_in_word() && stencil.source.stride % 4 == 0;
  }

  void share_out(int count, int most_words) {
    constexpr int kSectorWords = 8;  // No two blocks write to one sector of an aligned image.
    const int all_words = divide_up(count, word_keys_);
    strips = divide_up(all_words, most_words / kSectorWords * kSectorWords);
    words = round_up(divide_up(all_words, strips), kSectorWords);
  }

  int word_keys_;
};

LANE_FN int strip_word(const StripJob& job) { return blockIdx.x * job.words + threadIdx.x; }

/// This thread's word of each row of the source, border and all. Whole warps use it together.
template <class Key>
class SourceColumn {
 public:
  /// It awaits the previous kernel, once it has done what it can without global memory.
  LANE_FN explicit SourceColumn(const StripJob& job)
      : job_(job), first_(strip_word(job) * kKeys), is_needed(first_ < job.samples) {
    const Stencil& stencil = job.stencil;
    // Spare threads repeat the last word.
    const int first = min(first_, (job.samples - 1) & -kKeys) - job.skipped;
    const int start = stencil.corner.x * stencil.channels + first;
    const bool is_inside = start >= 0 && start + kKeys <= stencil.source_samples();
#pragma unroll
    for (int i = 0; i < kKeys; ++i) indices_[i] = start + i;
    if (!is_inside) find_columns(first);
    is_one_piece_ = kKeys == 1 || __all_sync(kAllLanes, is_inside);

    await_previous_kernel();
#pragma unroll 1
    for (int i = 0; stencil.border == Border::constant && i < kKeys; ++i) {
      const Column column = stencil.column_at(max(first + i, 0));
      fill_ += stencil.fill.template sample<Key>(column.channel) * place_value(i);
      if (column.index == kFillIndex) is_fill_ += kHighestKey<Key> * place_value(i);
    }
  }

  [[nodiscard]] LANE_FN std::int64_t byte_in_row() const { return first_ * sizeof(Key); }

  /// Starts to read the rows from `top` on, which counts from the stencil's corner.
  template <int kRows>
  LANE_FN void start_load(int top, Word<Key> (&words)[kRows]) const {
    const ConstPlane& source = job_.stencil.source;
    const int first_row = job_.stencil.corner.y + top;
    if (!is_one_piece_ || first_row < 0 || first_row + kRows > source.height) {
      return gather(top, words);
    }
    const std::byte* from = source.row(first_row) + indices_[0] * sizeof(Key);
    const auto load_each = [&](const auto& word_in) {
#pragma unroll
      for (int y = 0; y < kRows; ++y, from += source.stride) {
        words[y] = word_in(reinterpret_cast<const Key*>(from));
      }
    };
    if (kKeys == 1 || job_.has_aligned_words) {
      load_each([](const Key* samples) { return *reinterpret_cast<const Word<Key>*>(samples); });
    } else {
      load_each([](const Key* samples) { return word_of([&](int i) { return samples[i]; }); });
    }
  }

  /// Turns what `start_load` read into keys.
  template <int kRows>
  LANE_FN void finish_load(int top, Word<Key> (&words)[kRows]) const {
    if (job_.stencil.border == Border::constant) {
      const unsigned fill_rows = __ballot_sync(kAllLanes, row_of_lane(top) == kFillIndex);
#pragma unroll
      for (int y = 0; y < kRows; ++y) {
        words[y] = (fill_rows >> y & 1) != 0 ? fill_ : words[y] & ~is_fill_ | fill_ & is_fill_;
      }
    }
#pragma unroll
    for (Word<Key>& word : words) word = keys_of<Key>(job_.order, word);
  }

  template <int kRows>
  LANE_FN void load(int top, Word<Key> (&words)[kRows]) const {
    start_load(top, words);
    finish_load(top, words);
  }

 private:
  static constexpr int kKeys = kWordKeys<Key>;

  static LANE_FN Word<Key> place_value(int i) { return Word<Key>{1} << 8 * sizeof(Key) * i; }

  template <class SampleAt>
  static LANE_FN Word<Key> word_of(const SampleAt& sample_at) {
    Word<Key> word = 0;
#pragma unroll
    for (int i = 0; i < kKeys; ++i) word += sample_at(i) * place_value(i);
    return word;
  }

  LANE_FN void find_columns(int first) {
    const Stencil& stencil = job_.stencil;
    int x = max(first, 0) / stencil.channels;
    int channel = max(first, 0) - x * stencil.channels;
#pragma unroll
    for (int i = 0; i < kKeys; ++i) {
      const int pixel =
          quick_border_index(stencil.corner.x + x, stencil.source.width, stencil.border);
      indices_[i] = max(pixel, 0) * stencil.channels + channel;
      if (first + i >= 0 && ++channel == stencil.channels) channel = 0, ++x;
    }
  }

  /// Each lane finds one of the rows in the source.
  [[nodiscard]] LANE_FN int row_of_lane(int top) const {
    const Stencil& stencil = job_.stencil;
    return quick_border_index(stencil.corner.y + top + lane(), stencil.source.height,
                              stencil.border);
  }

  template <int kRows>
  LANE_FN void gather(int top, Word<Key> (&words)[kRows]) const {
    const std::int64_t offset = max(row_of_lane(top), 0) * job_.stencil.source.stride;
#pragma unroll
    for (int y = 0; y < kRows; ++y) {
      const auto* row = reinterpret_cast<const Key*>(job_.stencil.source.data +
                                                     __shfl_sync(kAllLanes, offset, y));
      words[y] = word_of([&](int i) { return row[indices_[i]]; });
    }
  }

  const StripJob& job_;
  int first_;
  unsigned indices_[kKeys];  // In a row of the source.
  Word<Key> fill_ = 0;
  Word<Key> is_fill_ = 0;  // All the bits of the columns that are outside the source.
  bool is_one_piece_;      // Whether each word of the warp is consecutive samples of the source.

 public:
  const bool is_needed;
};

/// This thread's word of each row of the destination. Whole warps use it together.
template <class Key>
class ResultColumn {
 public:
  LANE_FN explicit ResultColumn(const StripJob& job) : job_(job) {
    const Stencil& stencil = job.stencil;
    const int first = strip_word(job) * kKeys;
    const int end = min(stencil.row_samples(), (blockIdx.x + 1) * job.words * kKeys);
    writes_words_ =
        (stencil.keep_channels == 0 || keeps_alpha()) &&
        (misalignment(stencil.destination.data) | stencil.destination.stride) % kWordBytes<Key> ==
            0 &&
        (kKeys == 1 || __all_sync(kAllLanes, first >= end || first + kKeys <= end));
    // Otherwise each store of the warp takes 32 consecutive samples.
    first_ = writes_words_ ? first : first - lane() * (kKeys - 1);
    is_written_ = first < end ? 1 : 0;
    if (writes_words_) return;
    is_written_ = 0;
#pragma unroll 1
    for (int i = 0, sample = first_; i < kKeys && sample < end; ++i, sample += kWarpSize) {
      if (!is_kept(stencil, sample)) is_written_ |= 1 << i;
    }
  }

  [[nodiscard]] LANE_FN bool is_warp_idle() const {
    return __all_sync(kAllLanes, is_written_ == 0);
  }

  /// Writes the rows from `top` on, but none from `end` on.
  template <int kRows>
  LANE_FN void store(int top, const Keys<Key> (&rows)[kRows], int end = kMaxSide) const {
    const Plane& image = job_.stencil.destination;
    std::byte* to = image.row(top) + first_ * sizeof(Key);
    const int count = min(end, image.height) - top;
    const auto samples = [&](int y) { return samples_of<Key>(job_.order, rows[y].word()); };
    if (writes_words_ && keeps_alpha()) {
      // Whole sectors are quicker to store, so the alpha gets its own value back.
      const Word<Key> kept = (first_ + kKeys) % 4 == 0 ? kHighestKey<Key> * kLastPlace : 0;
      Word<Key> old[kRows]{};
#pragma unroll
      for (int y = 0; y < kRows; ++y) {
        if (y < count && is_written_ != 0) old[y] = aligned_word<Key>(to + y * image.stride);
      }
#pragma unroll
      for (int y = 0; y < kRows; ++y, to += image.stride) {
        if (y < count && is_written_ != 0)
          aligned_word<Key>(to) = samples(y) & ~kept | old[y] & kept;
      }
      return;
    }
    if (writes_words_ || kKeys == 1) {
#pragma unroll
      for (int y = 0; y < kRows; ++y, to += image.stride) {
        if (y < count && is_written_ != 0) aligned_word<Key>(to) = samples(y);
      }
      return;
    }
#pragma unroll
    for (int y = 0; y < kRows; ++y, to += image.stride) {
#pragma unroll
      for (int i = 0; i < kKeys; ++i) {
        const Word<Key> word = __shfl_sync(kAllLanes, samples(y), (i * kWarpSize + lane()) / kKeys);
        if (y < count && (is_written_ >> i & 1) != 0) {
          reinterpret_cast<Key*>(to)[i * kWarpSize] = word >> lane() % kKeys * 8 * sizeof(Key);
        }
      }
    }
  }

 private:
  static constexpr int kKeys = kWordKeys<Key>;
  static constexpr Word<Key> kLastPlace = Word<Key>{1} << 8 * sizeof(Key) * (kKeys - 1);

  [[nodiscard]] LANE_FN bool keeps_alpha() const {
    return job_.stencil.channels == 4 && job_.stencil.keep_channels == 1 << 3;
  }

  const StripJob& job_;
  int first_;
  unsigned is_written_;  // A bit for each store in a row.
  bool writes_words_;
};

/// Minima and maxima under a rectangle of at least kStripRows rows. With a list of taps, the
/// kernels do nothing unless it `is_left_to_strips`.
bool suits_tall_strips(const Plan& plan);
void lowest_in_tall_strips(const Plan& plan, const TapList* taps, Stream stream);

}  // namespace pixact::gpu::ranks
