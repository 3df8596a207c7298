// The medians of wide keys on the GPU.
//
// A block sorts the keys under a tile's windows once, in one channel. A window is then a set of
// places in that order: those that both its columns and its rows hold. So an `and` of two words and
// a count of bits take a pixel past 32 places.
#include <algorithm>
#include <optional>
#include <utility>

#include "core/cuda/chunks.cuh"
#include "core/cuda/warp_sum.cuh"
#include "ops/rank/gpu_padded.cuh"

namespace pixact::gpu::ranks {
namespace {

constexpr int kThreadRows = 4;
constexpr int kDigits = 256;

template <int kSide>
constexpr int kThreads = kSide * kSide / kThreadRows;

/// A key under the tile's windows.
struct alignas(8) Entry {
  std::uint32_t bits;  ///< The half of a 64-bit key that is being sorted by, or all of another.
  std::uint16_t x;
  std::uint16_t y;
};

template <int kSide>
union Workspace {
  static constexpr int kWarps = kThreads<kSide> / kWarpSize;
  struct {
    int starts[kWarps][kDigits];
    int totals[kDigits / kWarpSize];
  } sorting;
  /// For 32 places from each warp: which of them each column's and each row's windows hold.
  struct {
    alignas(16) unsigned columns[kWarps][kSide];
    unsigned rows[kWarps][kSide];
  } sets;
};

LANE_FN int warp() { return threadIdx.x / kWarpSize; }

/// Of `lanes`, those with this lane's digit.
LANE_FN unsigned lanes_with(unsigned digit, unsigned lanes) {
#pragma unroll
  for (int bit = 1; bit < kDigits; bit *= 2) {
    const bool is_set = (digit & bit) != 0;
    const unsigned set = __ballot_sync(kAllLanes, is_set);
    lanes &= is_set ? set : ~set;
  }
  return lanes;
}

/// Turns each warp's counts of each digit into the places where its entries start.
template <int kSide>
LANE_FN void find_starts(Workspace<kSide>& workspace) {
  auto& [starts, totals] = workspace.sorting;
  const int digit = threadIdx.x;
  int start = 0;
  __syncthreads();
  if (digit < kDigits) {
    int count = 0;
    for (const auto& counts : starts) count += counts[digit];
    start = sum_through_lane(count) - count;
    if (lane() == kWarpSize - 1) totals[warp()] = start + count;
  }
  __syncthreads();
  if (digit < kDigits) {
    for (int earlier = 0; earlier < warp(); ++earlier) start += totals[earlier];
    for (auto& counts : starts) start += std::exchange(counts[digit], start);
  }
  __syncthreads();
}

/// A pass of a radix sort. Each warp moves one part of the entries.
template <int kSide>
LANE_FN void sort_by_digit(const Entry* from, Entry* to, int count, int shift,
                           Workspace<kSide>& workspace) {
  const int share = divide_up(count, kThreads<kSide>) * kWarpSize;
  const int begin = warp() * share;
  const int end = min(begin + share, count);
  int* starts = workspace.sorting.starts[warp()];
  for (int digit = lane(); digit < kDigits; digit += kWarpSize) starts[digit] = 0;
  __syncwarp();
#pragma unroll 4
  for (int i = begin + lane(); i < end; i += kWarpSize)
    atomicAdd(&starts[(from[i].bits >> shift) % kDigits], 1);
  find_starts(workspace);
  Entry next = from[min(begin + lane(), count - 1)];
  for (int first = begin; first < end; first += kWarpSize) {
    const Entry entry = std::exchange(next, from[min(first + kWarpSize + lane(), count - 1)]);
    const bool exists = first + lane() < end;
    const unsigned digit = (entry.bits >> shift) % kDigits;
    const unsigned equals = lanes_with(digit, __ballot_sync(kAllLanes, exists));
    const int place = starts[digit] + __popc(equals & ((1U << lane()) - 1));
    __syncwarp();
    if (exists) to[place] = entry;
    if (equals >> lane() == 1) starts[digit] = place + 1;
    __syncwarp();
  }
}

/// Gives lane i a word with bit j of what was bit i of lane j.
LANE_FN unsigned transposed(unsigned bits) {
  unsigned low = 0xffff;
#pragma unroll
  for (int step = kWarpSize / 2; step > 0; step /= 2, low ^= low << step) {
    const bool is_high = (lane() & step) != 0;
    const unsigned other = __shfl_xor_sync(kAllLanes, bits, step);
    const unsigned kept = is_high ? ~low : low;
    bits = bits & kept | __funnelshift_l(other, other, is_high ? -step : step) & ~kept;
  }
  return bits;
}

/// For each of a line of windows, writes the lanes whose `position` it holds.
template <int kSide>
LANE_FN void list_holders(int position, int window_side, unsigned (&sets)[kSide]) {
  const auto low_bits = [](int count) { return __funnelshift_lc(~0U, 0, max(count, 0)); };
#pragma unroll
  for (int first = 0; first < kSide; first += kWarpSize) {
    const int end = position + 1 - first;
    sets[first + lane()] = transposed(low_bits(end) & ~low_bits(end - window_side));
  }
}

/// A pixel's way through the places.
struct Search {
  [[nodiscard]] LANE_FN bool ends_within(int count) const {
    return static_cast<unsigned>(rank) < count;
  }
  [[nodiscard]] LANE_FN int place() const { return first + __fns(members, 0, last_rank + 1); }

  int rank;  ///< Among the window's places that are to come. It is negative after the median's.
  /// The 32 places with the median's.
  int first = 0;
  unsigned members = 0;
  int last_rank = 0;
};

template <int kSide>
LANE_FN void find_medians(const Entry* sorted, int count, Size window, Point pixel,
                          Search (&searches)[kThreadRows], Workspace<kSide>& workspace) {
  constexpr int kWordsAtOnce = 8;
  auto& sets = workspace.sets;
  bool is_done = false;
  for (int first = 0; __syncthreads_and(is_done) == 0; first += kThreads<kSide>) {
    const int place = first + threadIdx.x;
    const Entry entry = sorted[min(place, count - 1)];
    list_holders(place < count ? entry.x : -1, window.width, sets.columns[warp()]);
    list_holders(entry.y, window.height, sets.rows[warp()]);
    __syncthreads();
#pragma unroll 1
    for (int group = 0; group < workspace.kWarps; group += kWordsAtOnce) {
      unsigned members[kThreadRows][kWordsAtOnce];
#pragma unroll
      for (int word = 0; word < kWordsAtOnce; ++word) {
#pragma unroll
        for (int i = 0; i < kThreadRows; ++i) {
          members[i][word] =
              sets.columns[group + word][pixel.x] & sets.rows[group + word][pixel.y + i];
        }
      }
      is_done = true;
#pragma unroll
      for (int i = 0; i < kThreadRows; ++i) {
        Search& search = searches[i];
        int total = 0;
        for (const unsigned word : members[i]) total += __popc(word);
        if (search.ends_within(total)) {
#pragma unroll
          for (int word = 0; word < kWordsAtOnce; ++word) {
            if (search.rank >= 0) {
              search = {search.rank, first + (group + word) * kWarpSize, members[i][word],
                        search.rank};
            }
            search.rank -= __popc(members[i][word]);
          }
        } else if (search.rank >= 0) {
          search.rank -= total;
        }
        is_done &= search.rank < 0;
      }
    }
  }
}

/// Sorts the keys of a rectangle, and returns the one of the two lists that holds the result.
template <class Key, int kSide, class KeyAt>
LANE_FN const Entry* sort_keys(const KeyAt& key_at, Size size, Entry* from, Entry* to,
                               Workspace<kSide>& workspace) {
  const int count = size.width * size.height;
#pragma unroll 1
  for (int half = 0; half < 8 * sizeof(Key); half += 32) {
    const auto bits_at = [&](int x, int y) -> std::uint32_t { return key_at(x, y) >> half; };
    const std::uint32_t first_bits = bits_at(0, 0);
    std::uint32_t differences = 0;
    __syncthreads();
#pragma unroll 4
    for (unsigned i = threadIdx.x; i < count; i += kThreads<kSide>) {
      const std::uint16_t x = half == 0 ? i % size.width : from[i].x;
      const std::uint16_t y = half == 0 ? i / size.width : from[i].y;
      const Entry entry{bits_at(x, y), x, y};
      from[i] = entry;
      differences |= entry.bits ^ first_bits;
    }
#pragma unroll 1
    for (int shift = 0; shift < min(32, 8 * int{sizeof(Key)}); shift += 8) {
      if (__syncthreads_or((differences >> shift) % kDigits) == 0) continue;
      sort_by_digit(from, to, count, shift, workspace);
      to = std::exchange(from, to);
    }
  }
  return from;
}

struct Tiling {
  int across;  ///< A tile for each channel.
  std::int64_t count;
  int entries;   ///< In each of a block's two lists.
  Entry* lists;  ///< Of all blocks, if they are not in shared memory.
};

template <class Key, int kSide>
__global__ void __launch_bounds__(kThreads<kSide>, 1024 / kThreads<kSide>)
    search_sorted_tiles(const __grid_constant__ Plan plan, Plane keys, Tiling tiling) {
  extern __shared__ uint4 shared[];
  auto& workspace = *reinterpret_cast<Workspace<kSide>*>(shared);
  Entry* lists = tiling.lists == nullptr
                     ? reinterpret_cast<Entry*>(&workspace + 1)
                     : tiling.lists + std::int64_t{2} * tiling.entries * blockIdx.x;
  const Stencil& stencil = plan.stencil;
  const int channels = stencil.channels;
  const Point pixel{static_cast<int>(threadIdx.x % kSide),
                    static_cast<int>(threadIdx.x / kSide * kThreadRows)};
  await_previous_kernel();
  for (std::int64_t tile = blockIdx.x; tile < tiling.count; tile += gridDim.x) {
    const int column = tile % tiling.across;
    const Point corner{column / channels * kSide, static_cast<int>(tile / tiling.across * kSide)};
    const int first = corner.x * channels + column % channels;
    if (is_kept(stencil, first)) continue;
    const Size results{min(kSide, stencil.destination.width - corner.x),
                       min(kSide, stencil.destination.height - corner.y)};
    const Size size{results.width + stencil.window.width - 1,
                    results.height + stencil.window.height - 1};
    const auto key_at = [&](int x, int y) -> Word<Key> {
      return reinterpret_cast<const Key*>(keys.row(corner.y + y))[first + x * channels];
    };
    const Entry* sorted = sort_keys<Key>(key_at, size, lists, lists + tiling.entries, workspace);

    const auto exists = [&](int i) {
      return pixel.x < results.width && pixel.y + i < results.height;
    };
    Search searches[kThreadRows];
#pragma unroll
    for (int i = 0; i < kThreadRows; ++i) searches[i].rank = exists(i) ? plan.median_rank() : -1;
    find_medians(sorted, size.width * size.height, stencil.window, pixel, searches, workspace);
#pragma unroll
    for (int i = 0; i < kThreadRows; ++i) {
      if (!exists(i)) continue;
      const Entry median = sorted[searches[i].place()];
      write_key<Key>(stencil, plan.order, first + pixel.x * channels, corner.y + pixel.y + i,
                     sizeof(Key) < 8 ? median.bits : key_at(median.x, median.y));
    }
  }
}

int entries_for(const Stencil& stencil, int side) {
  return (std::min(side, stencil.destination.width) + stencil.window.width - 1) *
         (std::min(side, stencil.destination.height) + stencil.window.height - 1);
}

template <class Key, int kSide>
void run_tiles(const Plan& plan, const Plane& keys, Stream stream) {
  constexpr std::size_t kMostListBytes = 256 << 20;
  const Stencil& stencil = plan.stencil;
  const int across = divide_up(stencil.destination.width, kSide) * stencil.channels;
  Tiling tiling{across, std::int64_t{across} * divide_up(stencil.destination.height, kSide),
                entries_for(stencil, kSide)};
  const std::size_t list_bytes = 2 * sizeof(Entry) * tiling.entries;
  std::size_t shared_bytes = sizeof(Workspace<kSide>) + list_bytes;
  std::size_t blocks = std::min<std::int64_t>(tiling.count, 1 << 30);
  std::optional<Scratch> lists;
  if (std::cmp_greater(shared_bytes, most_shared_bytes())) {
    shared_bytes -= list_bytes;
    const std::size_t resident = current_device().multiprocessors * (1024 / kThreads<kSide>);
    blocks = std::min({blocks, resident, kMostListBytes / list_bytes});
    tiling.lists =
        static_cast<Entry*>(lists.emplace(blocks * list_bytes, Memory::device, stream).data());
  }
  allow_shared_bytes(search_sorted_tiles<Key, kSide>, shared_bytes);
  launch(search_sorted_tiles<Key, kSide>, {dim3(blocks), kThreads<kSide>, shared_bytes}, stream,
         plan, keys, tiling);
}

}  // namespace

void medians_from_sorted_tiles(const Plan& plan, Stream stream) {
  /// With more keys than this, larger tiles pay: they sort fewer for each pixel.
  constexpr int kMostSmallEntries = 5000;
  const KeyImage keys = padded_keys(plan, stream);
  visit_bits(plan.stencil.type, [&]<class Key>() {
    if constexpr (sizeof(Key) > 1) {  // Bytes come here only with small windows.
      if (entries_for(plan.stencil, 32) > kMostSmallEntries)
        return run_tiles<Key, 64>(plan, keys.plane, stream);
    }
    run_tiles<Key, 32>(plan, keys.plane, stream);
  });
}

}  // namespace pixact::gpu::ranks
