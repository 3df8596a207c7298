#include "ops/channels/cpu_shuffle.h"

#include <algorithm>
#include <cstring>
#include <numeric>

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

constexpr int kBlockBytes = 16;
constexpr int kZero = 0x80;           // The pick that gives 0.
constexpr int kAheadBytes = 4 << 10;  // For prefetching.

/// The most pixels that fit a block and fill whole units, in both images. It may be 0.
int pixels_in_block(const Plan& plan, int unit_bytes) {
  const int sample = sample_bytes(plan.type);
  const int most = kBlockBytes / sample / std::max(plan.source.channels, plan.destination.channels);
  const int shared_bytes = sample * std::gcd(plan.source.channels, plan.destination.channels);
  return most - most % (unit_bytes / std::gcd(unit_bytes, shared_bytes));
}

/// Moves a vector of pixels with one byte shuffle. That stays inside blocks, so where a vector has
/// several, its words are first dealt out to them, and afterwards gathered.
template <class D>
class Shuffler {
  static constexpr int kBytes = hn::MaxLanes(D{});
  static constexpr int kBlocks = kBytes / kBlockBytes;
  static constexpr int kWordBytes = 4;

 public:
  static constexpr int kUnitBytes = kBlocks > 1 ? kWordBytes : 1;

  explicit Shuffler(const Plan& plan)
      : plan_(plan),
        in_bytes_(plan.source.channels * sample_bytes(plan.type)),
        out_bytes_(plan.destination.channels * sample_bytes(plan.type)),
        unread_bytes_(in_bytes_ - channels_read(plan) * sample_bytes(plan.type)),
        pixels_(kBlocks * pixels_in_block(plan, kUnitBytes)),
        keeps_(kept_channels(plan) != 0) {
    const int sample = sample_bytes(plan.type);
    const int block_in = pixels_ / kBlocks * in_bytes_;
    const int block_out = pixels_ / kBlocks * out_bytes_;
    // The next store overwrites what lies past the pixels. In place, the old ones must stay there.
    std::iota(picks_, picks_ + kBlockBytes, 0);
    for (int i = 0; i < block_out; ++i) {
      const int route = plan.routes[i % out_bytes_ / sample];
      picks_[i] = route < 0 ? kZero : i / out_bytes_ * in_bytes_ + route * sample + i % sample;
      if (route == channels::kValue) values_[i] = plan.value >> 8 * (i % sample);
      for (int block = 0; block < kBlocks; ++block) {
        made_[block * block_out + i] = route == channels::kKeep ? 0 : 0xff;
      }
    }
    for (int block = 0; block < kBlocks; ++block) {
      for (int byte = 0; byte < kBlockBytes; byte += kWordBytes) {
        const int word = (block * kBlockBytes + byte) / kWordBytes;
        dealt_[word] = (block * block_in + byte) / kWordBytes;
        if (byte < block_out) gathered_[(block * block_out + byte) / kWordBytes] = word;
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
    const int reach = divide_up(kBytes + unread_bytes_, std::min(in_bytes_, out_bytes_));
    const int done = std::max(count - reach, 0) / pixels_ * pixels_;
    if (done > 0) shuffle(from, done, to);
    constexpr int kRestBytes = 3 * kBlockBytes * kBlockBytes;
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

  /// Reads a vector past the last shuffle's pixels. Each load comes before the store that it
  /// overlaps in place, which it would otherwise wait for.
  void shuffle(const std::byte* source, int count, std::byte* destination) const {
    const D d;
    const hn::Repartition<std::int32_t, D> words;
    const auto picks = hn::LoadDup128(d, picks_);
    const auto values = hn::LoadDup128(d, values_);
    const auto made = hn::LoadU(d, made_);
    const auto dealt = hn::SetTableIndices(words, dealt_);
    const auto gathered = hn::SetTableIndices(words, gathered_);
    const auto permuted = [&](hn::Vec<D> bytes, const auto& order) HWY_ATTR {
      return kBlocks == 1 ? bytes
                          : hn::BitCast(d, hn::TableLookupLanes(hn::BitCast(words, bytes), order));
    };
    const std::int64_t in_step = pixels_ * in_bytes_;
    const std::int64_t out_step = pixels_ * out_bytes_;
    const auto* from = reinterpret_cast<const std::uint8_t*>(source);
    auto* to = reinterpret_cast<std::uint8_t*>(destination);
    const auto for_each_shuffle = [&](const auto& merged) HWY_ATTR {
      auto bytes = hn::LoadU(d, from);
      const auto shuffle_next = [&]() HWY_ATTR {
        const auto blocks = hn::TableLookupBytesOr0(permuted(bytes, dealt), picks) | values;
        const auto result = merged(permuted(blocks, gathered), bytes);
        from += in_step;
        bytes = hn::LoadU(d, from);
        hn::StoreU(result, d, to);
        to += out_step;
      };
      constexpr int kInLine = kCacheLineBytes / kBytes;
      int shuffles = divide_up(count, pixels_);
      for (; shuffles >= kInLine; shuffles -= kInLine) {
        __builtin_prefetch(from + kAheadBytes);
        __builtin_prefetch(to + kAheadBytes);
        LANE_UNROLL
        for (int i = 0; i < kInLine; ++i) shuffle_next();
      }
      for (; shuffles > 0; --shuffles) shuffle_next();
    };
    if (keeps_) {
      for_each_shuffle([&](auto moved, auto) HWY_ATTR {
        return hn::BitwiseIfThenElse(made, moved, hn::LoadU(d, to));
      });
    } else {
      for_each_shuffle([&](auto moved, auto bytes) HWY_ATTR {
        return kBlocks == 1 ? moved : hn::BitwiseIfThenElse(made, moved, bytes);
      });
    }
  }

  const Plan& plan_;
  const int in_bytes_;  // Of a pixel.
  const int out_bytes_;
  const int unread_bytes_;  // Of a row's last pixel.
  const int pixels_;        // In a shuffle.
  const bool keeps_;
  std::uint8_t picks_[kBlockBytes] = {};
  std::uint8_t values_[kBlockBytes] = {};
  std::uint8_t made_[kBytes] = {};
  std::int32_t dealt_[kBytes / kWordBytes] = {};
  std::int32_t gathered_[kBytes / kWordBytes] = {};
};

template <class D>
bool shuffle_with(const Plan& plan) {
  const bool fits = pixels_in_block(plan, Shuffler<D>::kUnitBytes) > 0;
  if (fits) Shuffler<D>(plan).run();
  return fits;
}

}  // namespace

bool shuffle_channels(const Plan& plan) {
  if (plan.source.channels == 1 || plan.destination.plane_count > 1 || !stores_whole_pixels(plan)) {
    return false;
  }
  // Two blocks do not repay the permutations, nor do results of three bytes, which fill one well.
  if constexpr (kLanes<std::uint8_t> > 2 * kBlockBytes) {
    const bool has_three_bytes = plan.destination.channels * sample_bytes(plan.type) == 3;
    if (!has_three_bytes && shuffle_with<Tag<std::uint8_t>>(plan)) return true;
  }
  return shuffle_with<hn::Full128<std::uint8_t>>(plan);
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
