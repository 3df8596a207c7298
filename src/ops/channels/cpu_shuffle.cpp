#include "ops/channels/cpu_shuffle.h"

#include <algorithm>
#include <cstring>

#include "core/rows.h"
#include "ops/channels/reach.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/channels/cpu_shuffle.cpp"
#include <hwy/foreach_target.h>

#include "core/lanes/cpu.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using channels::Plan;

constexpr int kShuffleBytes = 16;
constexpr int kZero = 0x80;           // The pick that gives 0.
constexpr int kAheadBytes = 2 << 10;  // For prefetching.

/// Moves as many pixels as fit 16 bytes with one byte shuffle.
class Shuffler {
 public:
  static bool suits(const Plan& plan) {
    const int widest = std::max(plan.source.channels, plan.destination.channels);
    return plan.source.channels > 1 && plan.destination.plane_count == 1 &&
           widest * sample_bytes(plan.type) <= kShuffleBytes && stores_whole_pixels(plan);
  }

  explicit Shuffler(const Plan& plan)
      : plan_(plan),
        in_bytes_(plan.source.channels * sample_bytes(plan.type)),
        out_bytes_(plan.destination.channels * sample_bytes(plan.type)),
        unread_bytes_(in_bytes_ - channels_read(plan) * sample_bytes(plan.type)),
        pixels_(kShuffleBytes / std::max(in_bytes_, out_bytes_)),
        keeps_(kept_channels(plan) != 0) {
    const int sample = sample_bytes(plan.type);
    for (int i = 0; i < kShuffleBytes; ++i) {
      const int route = plan.routes[i % out_bytes_ / sample];
      if (i >= pixels_ * out_bytes_) {
        // The next store overwrites these. Until then they keep the old pixels that it may need.
        picks_[i] = keeps_ ? kZero : i;
        kept_[i] = 0xff;
      } else if (route >= 0) {
        picks_[i] = i / out_bytes_ * in_bytes_ + route * sample + i % sample;
      } else {
        picks_[i] = kZero;
        if (route == channels::kValue) values_[i] = plan.value >> 8 * (i % sample);
        if (route == channels::kKeep) kept_[i] = 0xff;
      }
    }
  }

  void run() const {
    constexpr int kRunPixels = 16 << 10;
    parallel_runs(plan_.destination.planes[0], kRunPixels, 0.03 * (in_bytes_ + out_bytes_),
                  [&](std::int64_t x, int y, int count) {
                    move_run(plan_.source.planes[0].row(y) + x * in_bytes_, count,
                             plan_.destination.planes[0].row(y) + x * out_bytes_);
                  });
  }

 private:
  /// The last pixels go through padded copies.
  void move_run(const std::byte* from, int count, std::byte* to) const {
    const int reach = divide_up(kShuffleBytes + unread_bytes_, std::min(in_bytes_, out_bytes_));
    const int done = std::max(count - reach, 0) / pixels_ * pixels_;
    if (done > 0) shuffle(from, done, to);
    constexpr int kRestBytes = 3 * kShuffleBytes * kShuffleBytes;
    std::byte rest[kRestBytes] = {};
    std::byte results[kRestBytes];
    from += done * in_bytes_;
    to += done * out_bytes_;
    count -= done;
    std::memcpy(rest, from, count * in_bytes_ - unread_bytes_);
    if (keeps_) std::memcpy(results, to, count * out_bytes_);
    shuffle(rest, count, results);
    std::memcpy(to, results, count * out_bytes_);
  }

  /// Reads 16 bytes past the last shuffle's pixels. Each load comes before the store that it
  /// overlaps in place, which it would otherwise wait for.
  void shuffle(const std::byte* source, int count, std::byte* destination) const {
    const hn::Full128<std::uint8_t> d;
    const auto picks = hn::LoadU(d, picks_);
    const auto values = hn::LoadU(d, values_);
    const auto kept = hn::LoadU(d, kept_);
    const std::int64_t in_step = pixels_ * in_bytes_;
    const std::int64_t out_step = pixels_ * out_bytes_;
    const auto* from = reinterpret_cast<const std::uint8_t*>(source);
    auto* to = reinterpret_cast<std::uint8_t*>(destination);
    const auto for_each_shuffle = [&](const auto& merged) {
      auto bytes = hn::LoadU(d, from);
      const auto shuffle_next = [&]() {
        const auto result = merged(hn::TableLookupBytesOr0(bytes, picks) | values);
        from += in_step;
        bytes = hn::LoadU(d, from);
        hn::StoreU(result, d, to);
        to += out_step;
      };
      int shuffles = divide_up(count, pixels_);
      for (; shuffles >= 4; shuffles -= 4) {
        __builtin_prefetch(from + kAheadBytes);
        __builtin_prefetch(to + kAheadBytes);
        LANE_UNROLL
        for (int i = 0; i < 4; ++i) shuffle_next();
      }
      for (; shuffles > 0; --shuffles) shuffle_next();
    };
    if (keeps_) {
      for_each_shuffle([&](auto bytes) { return hn::OrAnd(bytes, hn::LoadU(d, to), kept); });
    } else {
      for_each_shuffle([](auto bytes) { return bytes; });
    }
  }

  const Plan& plan_;
  const int in_bytes_;  // Of a pixel.
  const int out_bytes_;
  const int unread_bytes_;  // Of a row's last pixel.
  const int pixels_;        // In a shuffle.
  const bool keeps_;
  std::uint8_t picks_[kShuffleBytes] = {};
  std::uint8_t values_[kShuffleBytes] = {};
  std::uint8_t kept_[kShuffleBytes] = {};
};

}  // namespace

bool shuffle_channels(const Plan& plan) {
  const bool suits = Shuffler::suits(plan);
  if (suits) Shuffler(plan).run();
  return suits;
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(shuffle_channels);

bool channels::shuffle_on_cpu(const Plan& plan) {
  return HWY_DYNAMIC_DISPATCH(shuffle_channels)(plan);
}

}  // namespace pixact
#endif
