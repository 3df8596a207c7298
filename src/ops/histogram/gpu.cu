// Histograms on the GPU: chooses a kernel, and how its blocks share the image and the bins.
#include <bit>

#include "ops/histogram/gpu_kernels.cuh"

namespace pixact::gpu {
namespace {

constexpr int kClearThreads = 256;
constexpr int kSamplesPerCounter = 2;  // More copies than that would take longer to clear and sum.
constexpr int kMostWindows = 4;
constexpr int kMostCountsForFirstBlock = 16 << 10;

using Kernel = void(Plan, Layout);

Kernel* byte_kernel(const Plan& plan) {
  if (plan.mask.data != nullptr)
    return plan.channels == 1 ? count_bytes<1, true> : count_bytes<0, false>;
  return plan.channels == 1   ? count_bytes<1, false>
         : plan.channels == 3 ? count_bytes<3, false>
                              : count_bytes<4, false>;
}

template <class T, Locating kLocating>
Kernel* unrolled_kernel(const Plan& plan) {
  if (plan.mask.data != nullptr || plan.channels > 4) return count_bins<T, kLocating, 0>;
  return plan.channels == 1   ? count_bins<T, kLocating, 1>
         : plan.channels == 3 ? count_bins<T, kLocating, 3>
                              : count_bins<T, kLocating, 4>;
}

Kernel* binning_kernel(const Plan& plan, Locating locating) {
  using enum Locating;
  if (sample_bytes(plan.type) == 1) return count_bins<std::uint8_t, compute, 0>;
  if (plan.type == SampleType::f32) {
    return locating == thresholds ? unrolled_kernel<std::uint32_t, thresholds>(plan)
                                  : count_bins<std::uint32_t, compute, 0>;
  }
  return locating == divide       ? unrolled_kernel<std::uint16_t, divide>(plan)
         : locating == thresholds ? unrolled_kernel<std::uint16_t, thresholds>(plan)
                                  : count_bins<std::uint16_t, compute, 0>;
}

/// False if a channel's bins cannot be found by a `Divider`.
bool set_dividers(const Plan& plan, Layout& layout) {
  constexpr std::int64_t kOne = std::int64_t{1} << 31;
  for (int c = 0; c < kMaxOwnChannels; ++c) {
    const Bins& bins = plan.bins[c];
    if (bins.count == 0) continue;
    if (bins.whole_width == 0) return false;
    const std::int64_t span = std::int64_t{bins.whole_width} * bins.count;
    const auto reciprocal = divide_up<std::int64_t>(kOne, bins.whole_width);
    if ((reciprocal * bins.whole_width - kOne) * span > kOne) return false;  // It would be inexact.
    layout.dividers[c] = {bins.whole_low, static_cast<unsigned>(span),
                          static_cast<unsigned>(reciprocal)};
  }
  return true;
}

void launch_clearing(const Plan& plan, Stream stream) {
  const dim3 grid(divide_up(plan.most_bins() * plan.tile_count, kClearThreads), plan.channels);
  launch(clear_counts, {grid, kClearThreads}, stream, plan);
}

/// A second launch takes as long as counting a 4K image, so it is the last resort.
void arrange_clearing(const Plan& plan, bool stores, Layout& layout, Stream stream) {
  layout.clearing = Clearing::nobody;
  if (stores) return;
  if (std::int64_t{plan.most_bins()} * plan.channels * plan.tile_count <=
          kMostCountsForFirstBlock &&
      layout.window_slots > 0) {
    if (const auto counter = stream_counter_index(stream)) {
      layout.clearing = Clearing::first_block;
      layout.stream_counter = *counter;
      return;
    }
  }
  layout.clearing = Clearing::earlier_kernel;
  launch_clearing(plan, stream);
}

void launch_counting(const Plan& plan, Stream stream) {
  const bool by_value = sample_bytes(plan.type) == 1 && plan.channels <= kMaxOwnChannels;
  Layout layout{.slots_per_channel = by_value ? kByteValues : plan.most_bins()};
  const int shared_words = most_shared_bytes() / kCounterBytes - 4;
  const int thresholds = std::min(plan.channels, kMaxOwnChannels) * (layout.slots_per_channel + 1);
  Locating locating = set_dividers(plan, layout)                    ? Locating::divide
                      : !by_value && thresholds <= shared_words / 2 ? Locating::thresholds
                                                                    : Locating::compute;
  const int staged = locating == Locating::thresholds ? thresholds : 0;

  const std::int64_t slots = std::int64_t{plan.channels} * layout.slots_per_channel;
  std::int64_t windows = divide_up<std::int64_t>(slots, shared_words - staged);
  layout.window_slots = windows <= kMostWindows ? divide_up(slots, windows) : 0;
  if (layout.window_slots == 0) windows = 1, locating = Locating::compute;

  const std::int64_t samples = plan.tile_pixels() * plan.channels;
  const std::int64_t useful_blocks =
      std::min<std::int64_t>(divide_up(samples * sample_bytes(plan.type), kThreads * kChunkBytes),
                             current_device().multiprocessors / (windows * plan.tile_count));
  layout.blocks_per_tile =
      std::max(useful_blocks, divide_up(plan.tile_pixels(), kMaxPixelsPerPart));
  const std::int64_t counters = std::min<std::int64_t>(
      shared_words - staged, samples / layout.blocks_per_tile / kSamplesPerCounter);
  layout.copies =
      std::bit_floor<unsigned>(std::clamp<std::int64_t>(counters / slots, 1, kWarpSize));
  layout.slot_bytes = layout.copies * kCounterBytes;
  arrange_clearing(plan, !by_value && layout.window_slots > 0 && layout.blocks_per_tile == 1,
                   layout, stream);

  Kernel* kernel = by_value ? byte_kernel(plan) : binning_kernel(plan, locating);
  const std::size_t bytes =
      (round_up(layout.window_slots * layout.copies, 4) + staged) * kCounterBytes;
  allow_shared_bytes(kernel, bytes);
  launch(kernel, {dim3(layout.blocks_per_tile * plan.tile_count, windows), kThreads, bytes}, stream,
         plan, layout);
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::counting {

void run_on_gpu(const Plan& plan, Stream stream) {
  if (plan.tile_pixels() == 0) return gpu::launch_clearing(plan, stream);
  gpu::launch_counting(plan, stream);
}

}  // namespace pixact::counting
