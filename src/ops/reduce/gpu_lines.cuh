// Statistics that come out the same in any order, on the GPU: a thread's walk along its line of
// words, which gpu_shares.h describes.
#pragma once

#include "core/cuda/launch.cuh"
#include "core/cuda/prefetch.cuh"
#include "ops/reduce/gpu_measures.cuh"

namespace pixact::gpu {

/// One for each thread.
template <class T>
LANE_FN T* shared_array() {
  extern __shared__ uint4 shared_words[];
  return reinterpret_cast<T*>(shared_words);
}

/// Where a thread's line starts, and how long it is.
template <class T>
struct Line {
  static constexpr int kLanes = sizeof(WordFor<T>) / sizeof(T);

  int x = 0;        ///< Of the first lane.
  int channel = 0;  ///< Likewise.
  int y = 0;
  int lanes = kLanes;  ///< That hold a sample.
  int steps = 0;

  /// Each thread does this before its first load, so it divides as little as it can.
  LANE_FN Line(const Plan& plan, const Lines& lines, unsigned thread) {
    const unsigned pitch = lines.across + (lines.has_ends ? 2 : 0);
    y = static_cast<int>(thread / pitch);
    const int column = static_cast<int>(thread % pitch);
    int sample = kLanes * column;
    steps = (y < lines.down ? lines.steps_down.of(y) : 0);
    int last_column = column;
    if (kLanes > 1 && lines.has_ends) {
      const int samples =
          static_cast<int>(min(std::int64_t{plan.first.width} * plan.depth, std::int64_t{kLanes}));
      const auto address = reinterpret_cast<std::uintptr_t>(plan.first.row(y));
      const int head = min(static_cast<int>(-address % kWordBytes / sizeof(T)), samples);
      const int tail = (1U * plan.first.width * plan.depth - head) % kLanes;
      sample += head;
      last_column += head + tail >= kLanes ? 1 : 0;  // The ends have taken a word.
      if (column >= lines.across) {
        lanes = column == lines.across ? head : tail;
        sample = column == lines.across ? 0 : kLanes * plan.depth - tail;
        x = column == lines.across ? 0 : plan.first.width - kLanes;
        if (lanes == 0) steps = 0, lanes = kLanes;
      }
    }
    if (column < lines.across) steps *= lines.steps_across.of(last_column);
    const int pixels = plan.depth == 1 ? sample : static_cast<int>(1U * sample / plan.depth);
    x += pixels;
    channel = sample - pixels * plan.depth;
  }

  /// The pixels from the first lane's to this one's. An empty lane repeats the one before it.
  LANE_FN int pixels_to(int lane, int depth) const {
    const int sample = channel + min(lane, lanes - 1);
    return kLanes == 1 ? 0 : (sample >= depth) + (sample >= 2 * depth) + (sample >= 3 * depth);
  }
};

/// A line in one image, or in the mask.
struct Strand {
  const std::byte* next;
  std::int64_t step;

  /// Whether all of the line is aligned to words.
  LANE_FN bool is_aligned() const {
    return (reinterpret_cast<std::intptr_t>(next) | step) % kWordBytes == 0;
  }

  /// A warp's words of one step fill about a cache line, so each of its threads takes a step.
  LANE_FN void prefetch(int count) const {
    const int own = threadIdx.x % kWarpSize;
    if (own < count) gpu::prefetch(next + own * step);
  }

  /// The next words, with zeros for those past `count`.
  template <class Word, int kCount>
  LANE_FN void load(Word (&words)[kCount], int count) {
    LANE_UNROLL
    for (int i = 0; i < kCount; ++i, next += step)
      words[i] = i < count ? *reinterpret_cast<const Word*>(next) : 0;
  }

  /// The same, lane by lane. Only the first waits for memory.
  template <class Lane, int kLanes, class Word, int kCount, class OffsetOf>
  LANE_FN void gather(Word (&words)[kCount], int count, const OffsetOf& offset_of) {
    LANE_UNROLL
    for (Word& word : words) word = 0;
#pragma unroll 1
    for (int lane = 0; lane < kLanes; ++lane) {
      Lane samples[kCount];
      Strand{next + offset_of(lane) * sizeof(Lane), step}.load(samples, count);
      LANE_UNROLL
      for (int i = 0; i < kCount; ++i) words[i] |= Word{samples[i]} << 8 * sizeof(Lane) * lane;
    }
    next += kCount * step;
  }
};

template <class Measure>
class LineWalk {
  using T = typename Measure::Sample;
  using Part = typename Measure::Part;

 public:
  using Tally = typename Measure::Tally;
  using Share = Lines;
  static constexpr int kLanes = Line<T>::kLanes;
  static constexpr std::size_t kSharedBytes = std::max(sizeof(Tally), sizeof(Part));

  LANE_FN LineWalk(const Plan& plan, const Lines& lines)
      : plan_(plan),
        lines_(lines),
        line_(plan, lines, blockIdx.x * blockDim.x * blockDim.y + thread()) {}

  LANE_FN void prefetch_start() const {
    const int count = min(has_second() ? kStepsAhead / 2 : kStepsAhead, line_.steps);
    strand_of(plan_.first).prefetch(count);
    if (has_second()) strand_of(plan_.second).prefetch(count);
  }

  /// Of the thread's group, among the lines of its neighbours. Every thread calls it.
  LANE_FN Tally tally() {
    LANE_UNROLL
    for (int lane = 0; lane < kLanes; ++lane)
      settings_[lane] = Measure::Setting::of(plan_, (first_group() + lane) % plan_.groups);
    if (plan_.mask.data == nullptr && reads_words(strand_of(plan_.first)) &&
        (!has_second() || reads_words(strand_of(plan_.second)))) {
      walk_whole_words();
    } else {
      walk_any_words();
    }
    return Measure::tally_of(swap_parts());
  }

 private:
  using Word = WordFor<T>;
  static constexpr bool kIgnoresZeros = std::is_same_v<typename Measure::Setting, NoSetting>;
  static constexpr bool kMayRepeat = std::is_same_v<Tally, Extremes>;
  static constexpr bool kTakesBytes = kLanes == 4 && requires { &Measure::take_bytes; };

  /// Words of each image that are loaded before any is used.
  static constexpr int kBatch = sizeof(Word) * Measure::kImages > 8 ? 8 : 16;
  static constexpr int kMaskedBatch = 8;
  static constexpr int kStepsAhead = 24;  ///< That are fetched before the kernel may read.

  static LANE_FN int thread() { return threadIdx.y * blockDim.x + threadIdx.x; }
  LANE_FN bool has_second() const { return Measure::kImages == 2 && plan_.second.data != nullptr; }
  LANE_FN int first_group() const { return plan_.groups == 1 ? 0 : line_.channel; }

  LANE_FN Strand strand_of(const ConstPlane& plane, int pixel_bytes, int offset) const {
    return {plane.row(line_.y) + std::int64_t{line_.x} * pixel_bytes + offset,
            lines_.pixels_a_step == 0 ? lines_.down * plane.stride
                                      : std::int64_t{lines_.pixels_a_step} * pixel_bytes};
  }
  LANE_FN Strand strand_of(const ConstPlane& image) const {
    return strand_of(image, plan_.channels * sizeof(T), line_.channel * sizeof(T));
  }

  /// A warp that went both ways would wait for memory twice.
  LANE_FN bool holds_for_warp(bool condition) const {
    return __all_sync(kAllLanes, condition || line_.steps == 0);
  }
  LANE_FN bool reads_words(const Strand& strand) const {
    return kLanes == 1 || holds_for_warp(line_.lanes == kLanes && plan_.depth == plan_.channels &&
                                         strand.is_aligned());
  }

  LANE_FN void walk_whole_words() {
    Strand first = strand_of(plan_.first);
    Strand second = strand_of(plan_.second);
#pragma unroll 1
    for (int step = 0; step < line_.steps; step += kBatch) {
      const int count = line_.steps - step;
      Word a[kBatch];
      Word b[kBatch]{};
      if (count >= kBatch) {
        first.load(a, kBatch);
        if (has_second()) second.load(b, kBatch);
      } else {
        first.load(a, count);
        if (has_second()) second.load(b, count);
        LANE_UNROLL
        for (int i = 1; kMayRepeat && i < kBatch; ++i) a[i] = i < count ? a[i] : a[0];
      }
      if constexpr (requires { Measure::take_all(measures_, settings_[0], a, step); }) {
        Measure::take_all(measures_, settings_[0], a, step);
      } else {
        take(a, b, step,
             [&](int i, int /*lane*/) { return kIgnoresZeros || kMayRepeat || i < count; });
      }
    }
    LANE_UNROLL
    for (int& count : counts_) count = line_.steps;
  }

  /// The line in the mask. Where it can, it reads the aligned word that holds all lanes' flags.
  struct Flags {
    Strand strand;
    std::uint32_t picks = 0;  ///< A nibble for each lane: the byte from `strand` that it takes.
    bool in_words = false;

    /// A byte for each lane.
    LANE_FN void load(std::uint32_t (&flags)[kMaskedBatch], int count) {
      if (!in_words) {
        return strand.gather<std::uint8_t, kLanes>(
            flags, count, [&](int lane) { return picks >> 4 * lane & 15; });
      }
      strand.load(flags, count);
      LANE_UNROLL
      for (std::uint32_t& each : flags) each = __byte_perm(each, 0, picks);
    }
  };

  LANE_FN Flags flags_of_line() const {
    Flags flags{strand_of(plan_.mask, 1, 0)};
    if (kLanes == 1) return flags;
    const int before = reinterpret_cast<std::uintptr_t>(flags.strand.next) % kWordBytes;
    const int last_x = line_.x + (line_.steps - 1) * lines_.pixels_a_step;
    flags.in_words =
        holds_for_warp(flags.strand.step % kWordBytes == 0 &&
                       before + line_.pixels_to(kLanes - 1, plan_.depth) < kWordBytes &&
                       before <= line_.x && last_x - before <= plan_.first.width - kWordBytes);
    const int skipped = flags.in_words ? before : 0;
    flags.strand.next -= skipped;
    LANE_UNROLL
    for (int lane = 0; lane < kLanes; ++lane)
      flags.picks |= (skipped + line_.pixels_to(lane, plan_.depth)) << 4 * lane;
    return flags;
  }

  LANE_FN void walk_any_words() {
    Strand first = strand_of(plan_.first);
    Strand second = strand_of(plan_.second);
    const bool in_words[]{reads_words(first), reads_words(second)};
    Flags mask = flags_of_line();
    const auto offset_of = [&](int lane) {
      return min(lane, line_.lanes - 1) +
             line_.pixels_to(lane, plan_.depth) * (plan_.channels - plan_.depth);
    };
#pragma unroll 1
    for (int step = 0; step < line_.steps; step += kMaskedBatch) {
      const int count = line_.steps - step;
      const auto load = [&](Strand& strand, bool whole, Word(&words)[kMaskedBatch]) {
        if (whole) return strand.load(words, count);
        strand.gather<Bits<sizeof(T)>, kLanes>(words, count, offset_of);
      };
      Word a[kMaskedBatch];
      Word b[kMaskedBatch]{};
      std::uint32_t flags[kMaskedBatch];
      load(first, in_words[0], a);
      if (has_second()) load(second, in_words[1], b);
      LANE_UNROLL
      for (int i = 0; i < kMaskedBatch; ++i) flags[i] = i < count ? kOnes : 0;
      if (plan_.mask.data != nullptr) mask.load(flags, count);
      take_chosen(a, b, flags, step);
    }
  }

  LANE_FN void take_chosen(Word (&a)[kMaskedBatch], Word (&b)[kMaskedBatch],
                           const std::uint32_t (&flags)[kMaskedBatch], int step) {
    std::uint32_t counts = 0;
    LANE_UNROLL
    for (int i = 0; i < kMaskedBatch; ++i) {
      const std::uint32_t chosen = kLanes == 1 ? min(flags[i], 1U) : __vsetne4(flags[i], 0);
      counts += chosen;
      if (kTakesBytes) a[i] &= chosen * 0xff, b[i] &= chosen * 0xff;
    }
    LANE_UNROLL
    for (int lane = 0; lane < kLanes; ++lane) counts_[lane] += counts >> 8 * lane & 0xff;
    take(a, b, step, [&](int i, int lane) { return (flags[i] & 0xffU << 8 * lane) != 0; });
  }

  /// One byte from each of four words. Two lanes share the first two steps.
  static LANE_FN std::uint32_t bytes_of_lane(const Word* words, int lane) {
    const int pairs = lane < 2 ? 0x5140 : 0x7362;
    return __byte_perm(__byte_perm(words[0], words[1], pairs),
                       __byte_perm(words[2], words[3], pairs), lane % 2 == 0 ? 0x5410 : 0x7632);
  }

  /// For a measure that takes bytes, those that are not chosen are 0.
  template <int kCount, class IsChosen>
  LANE_FN void take(const Word (&a)[kCount], const Word (&b)[kCount], int step,
                    const IsChosen& is_chosen) {
    LANE_UNROLL
    for (int i = 0; i < kCount; i += kTakesBytes ? kLanes : 1) {
      LANE_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) {
        if constexpr (kTakesBytes) {
          measures_[lane].take_bytes(bytes_of_lane(a + i, lane), bytes_of_lane(b + i, lane));
        } else if (is_chosen(i, lane)) {
          measures_[lane].take(settings_[lane], a[i], b[i], lane, step + i);
        }
      }
    }
  }

  /// The lanes that belong to a group, merged.
  LANE_FN Part part_of(int group) const {
    const int y_step = lines_.pixels_a_step == 0 ? lines_.down : 0;
    Part part;
#pragma unroll 1
    for (int lane = group - first_group() + (group < first_group() ? plan_.groups : 0);
         lane < line_.lanes; lane += plan_.groups) {
      Measure measure = measures_[0];
      int count = counts_[0];
      LANE_UNROLL
      for (int i = 1; i < kLanes; ++i) {
        if (i == lane) measure = measures_[i], count = counts_[i];
      }
      const Track track{line_.x + line_.pixels_to(lane, plan_.depth), line_.y, lines_.pixels_a_step,
                        y_step};
      part = merge(part, measure.part(count, track), plan_.corner_of_ties);
    }
    return part;
  }

  /// Neighbouring threads, one for each group, hand each other their lanes of that group.
  LANE_FN Part swap_parts() const {
    const int groups = plan_.groups;
    const int own = threadIdx.x % groups;
    Part* inbox = shared_array<Part>() + thread() - own;
    Part total;
#pragma unroll 1
    for (int distance = 0; distance < groups; ++distance) {
      const int group = own + distance - (own + distance < groups ? 0 : groups);
      Part part = part_of(group);
      if (distance > 0) {
        inbox[group] = part;
        __syncthreads();
        part = merge(total, inbox[own], plan_.corner_of_ties);
        __syncthreads();
      }
      total = part;
    }
    return total;
  }

  const Plan& plan_;
  const Lines& lines_;
  const Line<T> line_;
  typename Measure::Setting settings_[kLanes];
  Measure measures_[kLanes];
  int counts_[kLanes]{};
};

}  // namespace pixact::gpu
