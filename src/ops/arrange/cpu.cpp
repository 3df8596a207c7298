// Gathers and swaps on the CPU. Every row moves its bytes in the same way, so the moves are worked
// out once.
#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "core/threads.h"
#include "ops/arrange/cpu.h"
#include "ops/copy/repeated.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/arrange/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/lanes/cpu.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using arrange::Plan;

constexpr int kShuffleBytes = 16;
constexpr int kPieceBytes = 32 << 10;  // Of a row; it bounds the list of shuffles.
constexpr int kAheadBytes = 2 << 10;   // For prefetching.
constexpr int kRowsToShare = 16;       // With fewer, threads share the pieces instead.
constexpr double kNanosecondsPerByte = 0.05;

/// Any choice of columns, as a list of byte shuffles that suits every size of pixel.
class Shuffles {
 public:
  /// For the destination's columns from `begin` up to `end`.
  Shuffles(const Plan& plan, int begin, int end) {
    const int pixel_bytes = plan.pixel_bytes;
    std::vector<std::int64_t> offsets((end - begin) * pixel_bytes);
    for (int i = 0, x = begin; x < end; ++x) {
      const std::int64_t pixel = plan.columns(x);
      for (int byte = 0; byte < pixel_bytes; ++byte) offsets[i++] = pixel * pixel_bytes + byte;
    }
    const int bytes = static_cast<int>(offsets.size());
    const std::int64_t last_load = std::int64_t{plan.source.width} * pixel_bytes - kShuffleBytes;
    const double shrink = plan.columns.grid.step / plan.columns.grid.divisor;
    if ((pixel_bytes == 4 && shrink > 1.75) || (pixel_bytes == 8 && shrink > 1)) {
      rest_bytes_ = pixel_bytes;  // A shuffle would hold too few pixels to pay.
      for (int i = 0; i < bytes; i += pixel_bytes) rest_.push_back(offsets[i]);
      return;
    }
    shuffles_.reserve(bytes / (kShuffleBytes / 2));
    while (last_load >= 0 && shuffled_bytes_ + kShuffleBytes <= bytes) {
      shuffled_bytes_ += add_shuffle(&offsets[shuffled_bytes_], last_load);
    }
    // One more shuffle may finish the bytes, by going back over some that are done.
    if (shuffled_bytes_ > 0 && shuffled_bytes_ < bytes) {
      const int done = std::exchange(shuffled_bytes_, bytes - kShuffleBytes);
      shuffled_bytes_ += add_shuffle(&offsets[shuffled_bytes_], last_load);
      if (shuffled_bytes_ < bytes) {
        shuffles_.pop_back();
        shuffled_bytes_ = done;
      }
    }
    rest_.assign(offsets.begin() + shuffled_bytes_, offsets.end());
  }

  void apply(const std::byte* from, std::byte* to) const {
    const hn::Full128<std::uint8_t> d;
    for (const Shuffle& shuffle : shuffles_) {
      const auto bytes = hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(from + shuffle.from));
      hn::StoreU(hn::TableLookupBytes(bytes, hn::LoadU(d, shuffle.picks)), d,
                 reinterpret_cast<std::uint8_t*>(to + shuffle.to));
    }
    to += shuffled_bytes_;
    if (rest_bytes_ == 1) return move_rest<1>(from, to);
    rest_bytes_ == 4 ? move_rest<4>(from, to) : move_rest<8>(from, to);
  }

 private:
  template <int kBytes>
  void move_rest(const std::byte* from, std::byte* to) const {
#pragma GCC unroll 4
    for (const std::int64_t offset : rest_) {
      std::memcpy(to, from + offset, kBytes);
      to += kBytes;
    }
  }

  /// Its last bytes may be wrong; the next move overwrites them.
  struct Shuffle {
    std::uint8_t picks[kShuffleBytes];
    std::int64_t from;
    std::int64_t to;
  };

  /// Takes as many of the next bytes as one load holds, and returns their number.
  int add_shuffle(const std::int64_t* offsets, std::int64_t last_load) {
    std::int64_t low = offsets[0];
    std::int64_t high = low;
    int count = 1;
    for (; count < kShuffleBytes; ++count) {
      high = std::max(high, offsets[count]);
      if (high - std::min(low, offsets[count]) >= kShuffleBytes) break;
      low = std::min(low, offsets[count]);
    }
    Shuffle& shuffle =
        shuffles_.emplace_back(Shuffle{{}, std::min(low, last_load), shuffled_bytes_});
    for (int i = 0; i < count; ++i) shuffle.picks[i] = offsets[i] - shuffle.from;
    return count;
  }

  std::vector<Shuffle> shuffles_;
  int shuffled_bytes_ = 0;
  std::vector<std::int64_t> rest_;  // Where each remaining byte, or whole pixel, comes from.
  int rest_bytes_ = 1;
};

/// Copies or reverses whole runs of pixels, which needs no list.
class Runs {
 public:
  explicit Runs(const Plan& plan)
      : pixel_bytes_(plan.pixel_bytes),
        step_(kShuffleBytes / plan.pixel_bytes * plan.pixel_bytes),
        reverses_(plan.columns.grid.step < 0) {
    for (int i = 0; i < step_; ++i) {
      picks_[i] = kShuffleBytes - (i / pixel_bytes_ + 1) * pixel_bytes_ + i % pixel_bytes_;
    }
  }

  /// `next` leads from this run's source to the next one's.
  void apply(const std::byte* from, std::int64_t bytes, std::byte* to, std::int64_t next) const {
    if (!reverses_) return void(std::memcpy(to, from, bytes));
    const auto* end = reinterpret_cast<const std::uint8_t*>(from + bytes);
    auto* out = reinterpret_cast<std::uint8_t*>(to);
    const int step = step_;
    std::int64_t done = 0;
    const auto prefetch = [&] {  // The processor is slow to foresee a walk backwards.
      __builtin_prefetch(from + next + done, 0, 2);
      __builtin_prefetch(out + done + kAheadBytes);
    };
    if (const Tag<std::uint8_t> d; step == kShuffleBytes) {
      constexpr int kBytes = kLanes<std::uint8_t>;
      const auto picks = hn::LoadDup128(d, picks_);
      for (; done + kCacheLineBytes <= bytes; done += kCacheLineBytes) {
        prefetch();
        LANE_UNROLL
        for (int i = 0; i < kCacheLineBytes; i += kBytes) {
          const auto blocks = hn::ReverseBlocks(d, hn::LoadU(d, end - done - i - kBytes));
          hn::StoreU(hn::TableLookupBytes(blocks, picks), d, out + done + i);
        }
      }
    }
    const hn::Full128<std::uint8_t> d;
    const auto picks = hn::Load(d, picks_);
    const auto reverse_next = [&] {
      hn::StoreU(hn::TableLookupBytes(hn::LoadU(d, end - done - kShuffleBytes), picks), d,
                 out + done);
      done += step;
    };
    while (step > 0 && done + 4 * kShuffleBytes <= bytes) {
      prefetch();
      LANE_UNROLL
      for (int i = 0; i < 4; ++i) reverse_next();
    }
    while (step > 0 && done + kShuffleBytes <= bytes) reverse_next();
    if (step == kShuffleBytes && done > 0 && done < bytes) {  // Goes back over some that are done.
      done = bytes - kShuffleBytes;
      reverse_next();
    }
    if (const int size = pixel_bytes_; size > kShuffleBytes && size <= 2 * kShuffleBytes) {
      for (; done < bytes; done += size) {  // Two moves that may overlap.
        prefetch();
        std::memcpy(out + done, end - done - size, kShuffleBytes);
        std::memcpy(out + done + size - kShuffleBytes, end - done - kShuffleBytes, kShuffleBytes);
      }
    }
    for (; done < bytes; done += pixel_bytes_) {
      std::memcpy(out + done, end - done - pixel_bytes_, pixel_bytes_);
    }
  }

 private:
  int pixel_bytes_;
  int step_;  // The whole pixels of a shuffle, in bytes.
  bool reverses_;
  alignas(kShuffleBytes) std::uint8_t picks_[kShuffleBytes] = {};
};

/// Makes the destination's columns from `left` up to `right`.
void gather_columns(const Plan& plan, int left, int right) {
  // Unless the map scales, the columns that come from inside the source are one run.
  const arrange::Grid& grid = plan.columns.grid;
  const bool has_run = std::abs(grid.step) == 1 && grid.divisor == 1;
  const int run_left = grid.step < 0 ? left : -arrange::nearest_index(grid, 0);
  int begin = has_run ? std::clamp(run_left, left, right) : right;
  int end = has_run ? std::clamp(run_left + plan.source.width, begin, right) : right;
  // A margin that is shorter than a shuffle would move byte by byte, so it takes some of the run.
  const bool fills = plan.columns.border == Border::constant;
  const int shortest = fills ? 0 : divide_up(kShuffleBytes, plan.pixel_bytes);
  if (begin > left) begin = std::clamp(left + shortest, begin, end);
  if (end < right) end = std::clamp(right - shortest, begin, end);
  const std::int64_t pixel_bytes = plan.pixel_bytes;
  const std::int64_t run_from = std::min(plan.columns(begin), plan.columns(end - 1)) * pixel_bytes;
  const std::int64_t run_bytes = (end - begin) * pixel_bytes;
  const std::int64_t bytes = (right - left) * pixel_bytes;
  const Shuffles before(plan, left, fills ? left : begin);
  const Runs run(plan);
  const std::int64_t next = plan.rows.grid.step < 0 ? -plan.source.stride : plan.source.stride;
  const Shuffles after(plan, fills ? right : end, right);
  const std::vector<std::byte> fill =
      copying::repeated({plan.fill, plan.fill + (fills ? pixel_bytes : 0)}, right - left);

  parallel_for(plan.destination.height, kNanosecondsPerByte * bytes, [&](int top, int bottom) {
    std::vector<std::byte> old(plan.kind == Plan::Kind::swap ? bytes : 0);
    for (int y = top, previous = kFillIndex; y < bottom; ++y) {
      const int row = plan.rows(y);
      const std::byte* from = plan.source.row(row);
      std::byte* to = plan.destination.row(y) + left * pixel_bytes;
      if (plan.keep_channels != 0) {
        for (int x = left; x < right; ++x, to += pixel_bytes) {
          move_selected(plan, from + plan.columns(x) * pixel_bytes, to);
        }
      } else if (plan.kind == Plan::Kind::swap) {  // A mirror is one run, and its own inverse.
        std::memcpy(old.data(), to, bytes);
        run.apply(from + run_from, bytes, to, next);
        run.apply(old.data(), bytes, const_cast<std::byte*>(from) + run_from, 0);
      } else if (row == kFillIndex) {
        std::memcpy(to, fill.data(), bytes);
      } else if (row == previous) {
        std::memcpy(to, to - plan.destination.stride, bytes);
      } else {
        if (fills) {
          std::memcpy(to, fill.data(), (begin - left) * pixel_bytes);
          std::memcpy(to + (end - left) * pixel_bytes, fill.data(), (right - end) * pixel_bytes);
        }
        before.apply(from, to);
        run.apply(from + run_from, run_bytes, to + (begin - left) * pixel_bytes, next);
        after.apply(from, to + (end - left) * pixel_bytes);
      }
      previous = row;
    }
  });
}

}  // namespace

void gather_pixels(const Plan& plan) {
  const int piece = divide_up(kPieceBytes, plan.pixel_bytes);
  const int pieces = divide_up(plan.destination.width, piece);
  const auto gather_pieces = [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      gather_columns(plan, i * piece, std::min((i + 1) * piece, plan.destination.width));
    }
  };
  if (plan.destination.height >= kRowsToShare) return gather_pieces(0, pieces);
  parallel_for(pieces, kNanosecondsPerByte * kPieceBytes * plan.destination.height, gather_pieces);
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(gather_pixels);

void arrange::run_on_cpu(const Plan& plan) {
  if (plan.kind == Plan::Kind::transpose) return transpose_on_cpu(plan);
  HWY_DYNAMIC_DISPATCH(gather_pixels)(plan);
}

}  // namespace pixact
#endif
