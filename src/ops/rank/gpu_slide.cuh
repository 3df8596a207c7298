// Sliding a short window down a strip, with a few rows of each column in registers.
#pragma once

#include <algorithm>
#include <iterator>

#include "ops/rank/gpu_strip.cuh"

namespace pixact::gpu::ranks {

template <class Key>
using ThreadKeys = Keys<Key>[kStripRows];

/// The block's rows in shared memory, where threads read each other's columns. Every thread of the
/// block calls each function.
template <class Key, int kRows = kStripRows>
class SharedRows {
 public:
  LANE_FN explicit SharedRows(const StripJob& job) : job_(job) {}

  /// Replaces each key with the lowest of `length` pixels, from its window's column `x` on.
  LANE_FN void fold_across(ThreadKeys<Key>& keys, int x, int length) const {
    constexpr int kMostLastTaps = 6;
    const int pixel_bytes = job_.stencil.channels * sizeof(Key);
    const auto take = [&](int row, Word<Key> word) { keys[row].take(word); };
    const auto own = [&](int row) { return keys[row].word(); };
    int span = 1;
    for (publish(own); kMostLastTaps * span < length; span *= 4) {
      if (span * pixel_bytes % kWordBytes<Key> == 0) {
        take_three_words(keys, span * pixel_bytes / kWordBytes<Key>);
      } else if (sizeof(Key) == 1 && pixel_bytes == 1) {
        take_three_bytes(keys);
      } else {
#pragma unroll 1
        for (int i = 1; i < 4; ++i) read(i * span * pixel_bytes, take);
      }
      publish(own);
    }
    const int first = job_.skipped * sizeof(Key) + x * pixel_bytes;
    read(first + (length - span) * pixel_bytes,
         [&](int row, Word<Key> word) { keys[row] = Keys<Key>(word); });
#pragma unroll 1
    for (int start = 0; start < length - span; start += span)
      read(first + start * pixel_bytes, take);
  }

  /// `word_at(row)` gives this thread's words.
  template <class WordAt>
  LANE_FN void publish(const WordAt& word_at) const {
    __syncthreads();
#pragma unroll
    for (int piece = 0; piece < kPieces; ++piece) {
      Piece words;
#pragma unroll
      for (int i = 0; i < kPieceRows; ++i)
        words.rows[i] = word_at(min(piece * kPieceRows + i, kRows - 1));
      *column(piece, threadIdx.x) = words;
    }
    __syncthreads();
  }

  /// Calls `use(row, word)` with the words so many bytes to the right of this thread's. No result
  /// depends on what it finds past the block's last word.
  template <class Use>
  LANE_FN void read(unsigned bytes_on, const Use& use) const {
    const int word = min(threadIdx.x + bytes_on / kWordBytes<Key>, job_.threads - 1);
    const auto use_words = [&](const auto& word_of) {
#pragma unroll
      for (int piece = 0; piece < kPieces; ++piece) {
        const Piece first = column(piece, word)[0];
        const Piece next = column(piece, word)[1];
#pragma unroll
        for (int i = 0; i < kPieceRows; ++i) {
          const int row = piece * kPieceRows + i;
          if (row < kRows) use(row, word_of(first.rows[i], next.rows[i]));
        }
      }
    };
    if (kWordKeys<Key> == 1 || bytes_on % kWordBytes<Key> == 0) {
      use_words([](Word<Key> first, Word<Key> /*next*/) { return first; });
    } else {
      use_words([&](Word<Key> first, Word<Key> next) -> Word<Key> {
        return __funnelshift_r(first, next, 8 * bytes_on);
      });
    }
  }

 private:
  static constexpr int kPieceRows = kChunkBytes / kWordBytes<Key>;
  static constexpr int kPieces = divide_up(kRows, kPieceRows);

  /// Some rows of a column, which move in one access.
  struct alignas(kChunkBytes) Piece {
    Word<Key> rows[kPieceRows];
  };

  /// Takes the words one, two and three steps to the right.
  LANE_FN void take_three_words(ThreadKeys<Key>& keys, int step) const {
#pragma unroll
    for (int i = 0; i < 3 * kPieces; ++i) {
      const Piece words = *column(i / 3, min(threadIdx.x + (i % 3 + 1) * step, job_.threads - 1));
#pragma unroll
      for (int y = 0; y < kPieceRows; ++y) keys[i / 3 * kPieceRows + y].take(words.rows[y]);
    }
  }

  /// The same for steps of a byte, which lie in this thread's word and the next.
  LANE_FN void take_three_bytes(ThreadKeys<Key>& keys) const {
    if constexpr (sizeof(Key) == 1) {
#pragma unroll
      for (int y = 0; y < kRows; ++y) {
        const Piece next = column(y / kPieceRows, threadIdx.x)[1];
        keys[y].take_next_three(next.rows[y % kPieceRows]);
      }
    }
  }

  [[nodiscard]] LANE_FN Piece* column(int piece, int word) const {
    extern __shared__ uint4 shared[];
    return reinterpret_cast<Piece*>(shared) + piece * (job_.threads + 1) + word;
  }

  const StripJob& job_;
};

/// The rows of a block. More repay its start better, as long as there are enough blocks.
inline int sliding_rows(const StripJob& job) {
  constexpr int kBlocksOnMultiprocessor = 8;
  constexpr int kMostGroups = 4;
  const std::int64_t groups =
      std::int64_t{job.strips} * divide_up(job.stencil.destination.height, kStripRows);
  const int blocks = kBlocksOnMultiprocessor * current_device().multiprocessors;
  return kStripRows * std::clamp<std::int64_t>(groups / blocks, 1, kMostGroups);
}

/// Calls `fold(words, results)` for each kStripRows of the block's rows, with the rows under their
/// windows, and stores the results. It reads the next rows meanwhile.
template <class Key, int kTallest, class Prepare, class Fold>
LANE_FN void slide_down(const StripJob& job, int rows, const Prepare& prepare, const Fold& fold) {
  const ResultColumn<Key> results(job);
  const SourceColumn<Key> source(job);
  const int first = block_row() * rows;
  const int end = min(first + rows, job.stencil.destination.height);
  Word<Key> words[kStripRows + kTallest - 1];
  source.start_load(first, words);
  prepare();
  source.finish_load(first, words);
#pragma unroll 1
  for (int top = first; top < end; top += kStripRows) {
    const bool has_next = top + kStripRows < end;
    Word<Key> next[kStripRows];
    if (has_next) source.start_load(top + std::size(words), next);
    ThreadKeys<Key> lowest;
    fold(words, lowest);
    results.store(top, lowest);
    if (!has_next) return;
    source.finish_load(top + std::size(words), next);
#pragma unroll
    for (int y = 0; y < std::ssize(words); ++y)
      words[y] = y < kTallest - 1 ? words[y + kStripRows] : next[y - (kTallest - 1)];
  }
}

}  // namespace pixact::gpu::ranks
