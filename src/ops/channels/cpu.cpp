// Moving channels on the CPU. Unless it can be shuffled, a block of pixels is taken apart into
// planes in the first-level cache, and put together from them.
#include <algorithm>
#include <array>

#include "core/rows.h"
#include "core/sample.h"
#include "ops/channels/cpu_shuffle.h"
#include "ops/channels/reach.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/channels/cpu.cpp"
#include <hwy/foreach_target.h>

#include "core/lanes/cpu.h"

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {
namespace {

using channels::Plan;

constexpr int kPlaneBytes = 2048;

/// Of the last pixel, only the first `read` channels are read.
template <class T, int kChannels>
void take_apart(const T* pixels, int count, int read, const std::array<T*, 4> planes) {
  const Tag<T> d;
  int x = 0;
  for (; x + kLanes<T> <= (read < kChannels ? count - 1 : count); x += kLanes<T>) {
    Lanes<T> v[4];
    const T* from = pixels + x * kChannels;
    if constexpr (kChannels == 2) hn::LoadInterleaved2(d, from, v[0], v[1]);
    if constexpr (kChannels == 3) hn::LoadInterleaved3(d, from, v[0], v[1], v[2]);
    if constexpr (kChannels == 4) hn::LoadInterleaved4(d, from, v[0], v[1], v[2], v[3]);
    for (int c = 0; c < kChannels; ++c) hn::StoreU(v[c], d, planes[c] + x);
  }
  for (; x < count; ++x) {
    for (int c = 0; c < read; ++c) planes[c][x] = pixels[x * kChannels + c];
  }
}

template <class T, int kChannels>
void put_together(const std::array<const T*, 4> planes, int count, T* pixels) {
  const Tag<T> d;
  int x = 0;
  for (; x + kLanes<T> <= count; x += kLanes<T>) {
    Lanes<T> v[4];
    for (int c = 0; c < kChannels; ++c) v[c] = hn::LoadU(d, planes[c] + x);
    T* to = pixels + x * kChannels;
    if constexpr (kChannels == 1) hn::StoreU(v[0], d, to);
    if constexpr (kChannels == 2) hn::StoreInterleaved2(v[0], v[1], d, to);
    if constexpr (kChannels == 3) hn::StoreInterleaved3(v[0], v[1], v[2], d, to);
    if constexpr (kChannels == 4) hn::StoreInterleaved4(v[0], v[1], v[2], v[3], d, to);
  }
  for (; x < count; ++x) {
    for (int c = 0; c < kChannels; ++c) pixels[x * kChannels + c] = planes[c][x];
  }
}

template <class T>
class Mover {
  static constexpr int kBlock = kPlaneBytes / sizeof(T);

 public:
  explicit Mover(const Plan& plan) : plan_(plan), read_(channels_read(plan)) {
    values_.fill(static_cast<T>(plan.value));
  }

  void run() const {
    const bool is_simple = plan_.is_simple();
    parallel_runs(plan_.destination.planes[0], kBlock, 0.06 * sizeof(T) * plan_.route_count(),
                  [&](int x, int y, int count) {
                    is_simple ? move_block(x, y, count) : move_samples(x, y, count);
                  });
  }

 private:
  [[nodiscard]] const T* source_at(int route, int x, int y) const {
    return reinterpret_cast<const T*>(plan_.channel(route, sizeof(T)).row(y)) +
           x * plan_.source.channels;
  }

  [[nodiscard]] T* destination_at(int plane, int x, int y) const {
    return reinterpret_cast<T*>(plan_.destination.planes[plane].row(y)) +
           x * plan_.destination.channels;
  }

  void move_block(int x, int y, int count) const {
    constexpr std::array kTakers{take_apart<T, 2>, take_apart<T, 3>, take_apart<T, 4>};
    constexpr std::array kPutters{put_together<T, 1>, put_together<T, 2>, put_together<T, 3>,
                                  put_together<T, 4>};
    HWY_ALIGN T buffers[4][kBlock];
    const bool is_interleaved = plan_.source.channels > 1;
    const bool splits = plan_.destination.plane_count > 1;
    std::array<T*, 4> apart{buffers[0], buffers[1], buffers[2], buffers[3]};
    for (int c = 0; splits && c < plan_.route_count(); ++c) apart[c] = destination_at(c, x, y);
    if (is_interleaved) kTakers[plan_.source.channels - 2](source_at(0, x, y), count, read_, apart);
    if (splits) return;

    std::array<const T*, 4> planes{};
    for (int c = 0; c < plan_.route_count(); ++c) {
      const int route = plan_.routes[c];
      planes[c] = route == channels::kValue ? values_.data()
                  : is_interleaved          ? apart[route]
                                            : source_at(route, x, y);
    }
    kPutters[plan_.route_count() - 1](planes, count, destination_at(0, x, y));
  }

  void move_samples(int x, int y, int count) const {
    const int to_step = plan_.destination.channels;
    for (int c = 0; c < to_step; ++c) {
      const int route = plan_.routes[c];
      if (route == channels::kKeep) continue;
      const T* from = route == channels::kValue ? values_.data() : source_at(route, x, y);
      const int from_step = route == channels::kValue ? 0 : plan_.source.channels;
      T* to = destination_at(0, x, y) + c;
      for (int i = 0; i < count; ++i) to[i * to_step] = from[i * from_step];
    }
  }

  const Plan& plan_;
  const int read_;
  std::array<T, kBlock> values_;
};

}  // namespace

void move_channels_on_cpu(const Plan& plan) {
  visit_bits(plan.type, [&]<class T>() { Mover<T>(plan).run(); });
}

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(move_channels_on_cpu);

void channels::run_on_cpu(const Plan& plan) {
  if (!shuffle_on_cpu(plan)) HWY_DYNAMIC_DISPATCH(move_channels_on_cpu)(plan);
}

}  // namespace pixact
#endif
