// Histograms on the CPU. Each part of the image is tallied apart, and then added to the result.
//
// Bytes are tallied by value, and the values put in bins afterwards. Wider samples get their bins
// from vector code, a run at a time.
#include <pixact/cpu.h>

#include <cstring>
#include <mutex>
#include <vector>

#include "core/platform.h"
#include "core/rows.h"
#include "core/threads.h"
#include "ops/histogram/cpu_tally.h"
#include "ops/histogram/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/histogram/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using namespace counting;

constexpr int kRun = 2048;  // Pixels, whose channels are tallied in turn from the cache.
constexpr int kByteRun = 128 << 10;
constexpr double kNanosecondsPerSample = 0.3;
constexpr std::int64_t kLeastSamplesPerPart = 64 << 10;

/// Finds the bins of 16- and 32-bit samples. One that has none gets the slot after the last bin.
class Locator {
 public:
  Locator(const Bins& bins, SampleType type) : bins_(bins), type_(type) {
    if (bins.count == 0 || bins.shift != kNoShift || sample_bytes(type) == 1) return;
    guess_ = Guess::of(bins);
    thresholds_.resize(bins.count + 1);
    for (int k = 0; k <= bins.count; ++k) thresholds_[k] = bins.threshold(k);
  }

  [[nodiscard]] bool samples_are_slots() const {
    return type_ == SampleType::u16 && bins_.shift == 0 && bins_.whole_low == 0 &&
           bins_.count >= 1 << 16;
  }

  /// `slots` has room for `count` rounded up to whole vectors.
  void locate(const std::byte* samples, int step, int count, std::int32_t* slots) const {
    if (type_ == SampleType::f32) return locate<float>(samples, step, count, slots);
    if (type_ == SampleType::i16) return locate<std::int16_t>(samples, step, count, slots);
    locate<std::uint16_t>(samples, step, count, slots);
  }

 private:
  using Floats = hn::ScalableTag<float>;
  using Ints = hn::ScalableTag<std::int32_t>;
  static constexpr int kLanes = hn::MaxLanes(Ints{});

  template <class T>
  void locate(const std::byte* bytes, int step, int count, std::int32_t* slots) const {
    const auto* samples = reinterpret_cast<const T*>(bytes);
    HWY_ALIGN T packed[kRun];
    if (step != 1 || count % kLanes != 0) {
      for (int i = 0; i < count; ++i) packed[i] = samples[i * step];
      std::fill(packed + count, packed + round_up(count, kLanes), T{});
      samples = packed;
    }
    const Ints ints;
    const auto low = hn::Set(ints, bins_.whole_low);
    const auto none = hn::Set(hn::RebindToUnsigned<Ints>{}, bins_.count);
    const int shift = bins_.shift;
    for (int i = 0; i < count; i += kLanes) {
      const auto raw = hn::LoadU(hn::Rebind<T, Ints>{}, samples + i);
      if constexpr (std::is_same_v<T, float>) {
        hn::Store(find_bins(raw), ints, slots + i);
      } else if (shift == kNoShift) {
        hn::Store(find_bins(hn::ConvertTo(Floats{}, hn::PromoteTo(ints, raw))), ints, slots + i);
      } else {
        const auto bin = hn::ShiftRightSame(hn::PromoteTo(ints, raw) - low, shift);
        const auto slot = hn::Min(hn::BitCast(hn::RebindToUnsigned<Ints>{}, bin), none);
        hn::Store(hn::BitCast(ints, slot), ints, slots + i);
      }
    }
  }

  /// `find_bin`, on a vector.
  [[nodiscard]] HWY_INLINE hn::Vec<Ints> find_bins(hn::Vec<Floats> x) const {
    const Floats floats;
    const Ints ints;
    const float* thresholds = thresholds_.data();
    const auto inside = hn::AndNot(x >= hn::Set(floats, thresholds[bins_.count]),
                                   x >= hn::Set(floats, thresholds[0]));
    const auto place = (x - hn::Set(floats, guess_.low)) * hn::Set(floats, guess_.scale) +
                       hn::Set(floats, Guess::kNudge);
    auto bin = hn::Clamp(hn::ConvertInRangeTo(ints, place), hn::Zero(ints),
                         hn::Set(ints, bins_.count - 1));
    const auto fits = hn::And(x >= hn::GatherIndex(floats, thresholds, bin),
                              x < hn::GatherIndex(floats, thresholds + 1, bin));
    if (!hn::AllFalse(floats, hn::AndNot(fits, inside))) {
      bin = hn::Zero(ints);
      for (int rest = bins_.count; rest > 1; rest -= rest / 2) {
        const auto middle = bin + hn::Set(ints, rest / 2);
        const auto reached = x >= hn::GatherIndex(floats, thresholds, middle);
        bin = hn::IfThenElse(hn::RebindMask(ints, reached), middle, bin);
      }
    }
    return hn::IfThenElse(hn::RebindMask(ints, inside), bin, hn::Set(ints, bins_.count));
  }

  Bins bins_;
  SampleType type_;
  Guess guess_{};
  std::vector<float> thresholds_;
};

template <class Count>
void add_totals(const Plan& plan, int channel, const std::uint32_t* totals) {
  const Bins& bins = plan.bins_of(channel);
  auto* counts = reinterpret_cast<Count*>(plan.count_of(0, channel, 0));
  const std::ptrdiff_t step = plan.count_step / sizeof(Count);
  if (sample_bytes(plan.type) > 1) {
    for (int bin = 0, end = bins.count; bin < end; ++bin) counts[bin * step] += totals[bin];
    return;
  }
  for (int byte = 0; byte < kByteValues; ++byte) {
    if (totals[byte] == 0) continue;
    const int bin = bin_of(static_cast<float>((byte ^ plan.sign_bit()) - plan.sign_bit()), bins);
    if (bin != kNoBin) counts[bin * step] += totals[byte];
  }
}

class Counter {
 public:
  explicit Counter(const Plan& plan) : plan_(plan) {
    for (const Bins& bins : plan.bins) locators_.emplace_back(bins, plan.type);
  }

  /// Counts up to four channels, from `first` on, of the pixels from `begin` to `end`.
  void count(std::int64_t begin, std::int64_t end, int first) {
    if (sample_bytes(plan_.type) > 1 || plan_.channels > kMaxOwnChannels ||
        plan_.mask.data != nullptr) {
      count_channels_in_turn(begin, end, first);
    } else if (plan_.channels == 1 && end - begin >= PairTally::kLeastBytes) {
      count_bytes<PairTally>(begin, end);
    } else {
      count_bytes<ByteTally>(begin, end);
    }
  }

 private:
  template <class Bytes>
  void count_bytes(std::int64_t begin, std::int64_t end) {
    const int channels = plan_.channels;
    Bytes tally;
    for_each_run(plan_.source.width, begin, end, kByteRun, [&](int x, int y, int count) HWY_ATTR {
      tally.add(reinterpret_cast<const std::uint8_t*>(plan_.source.row(y)) + x * channels,
                count * channels);
    });
    for (int c = 0; c < channels; ++c) add(c, tally.totals(c, channels).data());
  }

  void count_channels_in_turn(std::int64_t begin, std::int64_t end, int first) {
    const int bytes = sample_bytes(plan_.type);
    std::vector<Tally> tallies;
    for (int c = first; c < std::min(first + kMaxOwnChannels, plan_.channels); ++c) {
      const int bins = plan_.bins_of(c).count;
      if (bins > 0) tallies.emplace_back(bytes == 1 ? kByteValues : bins + 1, end - begin);
    }
    const auto tally_run = [&](int x, int y, int count) HWY_ATTR {
      const std::byte* mask = plan_.mask.data != nullptr ? plan_.mask.row(y) + x : nullptr;
      for (int i = 0; i < std::ssize(tallies); ++i) {
        const std::byte* samples =
            plan_.source.row(y) + (x * plan_.channels + first + i) * std::int64_t{bytes};
        if (bytes == 1) {
          tallies[i].add(reinterpret_cast<const std::uint8_t*>(samples), plan_.channels, mask,
                         count);
        } else if (locators_[i].samples_are_slots()) {
          tallies[i].add(reinterpret_cast<const std::uint16_t*>(samples), plan_.channels, mask,
                         count);
        } else {
          HWY_ALIGN std::int32_t slots[kRun];
          locators_[i].locate(samples, plan_.channels, count, slots);
          tallies[i].add(slots, 1, mask, count);
        }
      }
    };
    for_each_run(plan_.source.width, begin, end, kRun, tally_run);
    for (int i = 0; i < std::ssize(tallies); ++i) add(first + i, tallies[i].totals());
  }

  void add(int channel, const std::uint32_t* totals) {
    const std::scoped_lock lock(mutex_);
    (plan_.count_bytes == 4 ? add_totals<std::uint32_t> : add_totals<std::uint64_t>)(plan_, channel,
                                                                                     totals);
  }

  const Plan& plan_;
  std::vector<Locator> locators_;
  std::mutex mutex_;
};

void clear_counts(const Plan& plan) {
  const int interleaved = plan.count_step / plan.count_bytes;
  for (int c = 0; c < plan.channels; c += interleaved) {
    const std::size_t bins = plan.bins_of(c).count;
    if (bins > 0) std::memset(plan.count_of(0, c, 0), 0, bins * plan.count_step);
  }
}

}  // namespace

void count_on_cpu(const Plan& plan) {
  const platform::ExactArithmetic arithmetic;
  clear_counts(plan);
  const std::int64_t pixels = std::int64_t{plan.source.width} * plan.source.height;
  if (pixels == 0) return;
  const int groups = divide_up(plan.channels, kMaxOwnChannels);
  const std::int64_t samples = pixels * plan.channels / groups;
  const std::int64_t least = std::max<std::int64_t>(kLeastSamplesPerPart, 4 * plan.most_bins());
  const std::int64_t parts = std::max(std::min<std::int64_t>(samples / least, thread_count()),
                                      divide_up(pixels, kMaxPixelsPerPart));
  const std::int64_t share = divide_up(pixels, parts);
  const std::int64_t steps_per_part = samples / parts + plan.most_bins();
  Counter counter(plan);
  const auto count_parts = [&](std::int64_t begin, std::int64_t end) HWY_ATTR {
    for (std::int64_t i = begin; i < end; ++i) {
      const std::int64_t start = i / groups * share;
      counter.count(start, std::min(start + share, pixels), i % groups * kMaxOwnChannels);
    }
  };
  parallel_for(parts * groups, kNanosecondsPerSample * static_cast<double>(steps_per_part),
               count_parts);
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(count_on_cpu);

void counting::run_on_cpu(const Plan& plan) { HWY_DYNAMIC_DISPATCH(count_on_cpu)(plan); }

}  // namespace pixact
#endif
