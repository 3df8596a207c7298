// Functions of samples on the GPU. There is a kernel for each size of sample and of the type that
// it is computed in.
#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "core/cuda/prefetch.cuh"
#include "core/cuda/residency.cuh"
#include "core/cuda/settled.cuh"
#include "core/kept_alpha.h"
#include "ops/pointwise/gpu_chunk.cuh"
#include "ops/pointwise/precision.h"

namespace pixact::gpu {
namespace {

using namespace of_chunks;
using pointwise::Plan;

constexpr int kThreads = 128;
constexpr int kMaxChunks = 4;  // For each thread.

constexpr int kByteValues = 256;

/// The functions that take longer to compute for a byte than to look up.
constexpr bool is_tabulated(Op op) {
  return (op >= Op::sqrt && op <= Op::log) || op == Op::replace;
}

/// What a kernel is compiled for: the functions from kFirst to kLast.
template <int kInBytes, int kOutBytes, class Work_, Op kFirst_, Op kLast_>
struct Format {
  using In = Bits<kInBytes>;
  using Out = Bits<kOutBytes>;
  using Work = Work_;
  static constexpr Op kFirst = kFirst_;
  static constexpr Op kLast = kLast_;
  /// A chunk holds whole pixels of four channels.
  static constexpr int kCount = std::max(kChunkBytes / std::max(kInBytes, kOutBytes), 4);
  static constexpr int kStep = kWarpSize * kCount;  // From one of a thread's chunks to the next.
  using Input = Samples<In, kCount>;
  using Output = Samples<Out, kCount>;

  static constexpr bool kTabulates = kInBytes == 1 && is_tabulated(kFirst);

  static constexpr bool has(Op op) {
    if (kInBytes == 1) return is_tabulated(op) == kTabulates;
    return kInBytes != 2 || sizeof(Work) == 4 || op == Op::cast || pointwise::needs_many_bits(op);
  }
};

struct Images {
  ConstPlane a;
  ConstPlane b;
  Plane destination;
  std::uint64_t kept;  ///< The kept channels, repeated.
  int channels;
  int chunks;         ///< For each thread.
  bool are_aligned;   ///< Every row starts with a whole vector.
  bool merges_alpha;  ///< Alpha alone is kept, so vectors can be stored with its old value.
  int b_room;         ///< Where those samples are staged, in bytes.
  int old_room;       ///< The same for the destination's; 0 if they are those of `a`.
};

template <class F, int kCount>
LANE_FN auto make_chunk(const Recipe<typename F::Work>& recipe, int first,
                        const Samples<typename F::In, kCount>& a,
                        const Samples<typename F::In, kCount>& b) {
  typename F::Work as[kCount];
  typename F::Work results[kCount];
  widen(a, recipe.source, as);
  pointwise::visit_op<F::kFirst, F::kLast>(recipe.op, [&]<Op kOp>() {
    if constexpr (F::has(kOp)) compute_chunk<kOp>(recipe, first, as, b, results);
  });
  if constexpr (kIsFloat<typename F::Work> && F::kFirst != Op::compare) finish(recipe, results);
  return narrow<typename F::Out>(
      results, F::kFirst == Op::compare ? Kind::unsigned_integer : recipe.destination);
}

/// A block's results for every byte, in each channel that has constants of its own.
struct ByteTables {
  std::uint8_t entries[pointwise::kMaxPeriod * kByteValues];

  template <class F>
  LANE_FN void make(const Recipe<float>& recipe) {
    constexpr int kCount = pointwise::kMaxPeriod;
    const int thread = threadIdx.y * blockDim.x + threadIdx.x;
    // With one channel a chunk holds four bytes; with more, one byte in each channel.
    const bool is_one = recipe.period == 1;
    const int bytes_each = is_one ? kCount : 1;
#pragma unroll 1
    for (int byte = thread * bytes_each; byte < kByteValues; byte += kThreads * bytes_each) {
      const Samples<std::uint8_t, kCount> bytes{{byte * 0x1010101U + (is_one ? 0x3020100 : 0)}};
      const auto results = make_chunk<F>(recipe, 0, bytes, bytes);
      for_each<kCount>([&](int i) { entries[byte + i * (is_one ? 1 : kByteValues)] = results[i]; });
    }
    __syncthreads();
  }

  template <int kCount>
  LANE_FN auto look_up(int period, int first, const Samples<std::uint8_t, kCount>& bytes) const {
    Samples<std::uint8_t, kCount> results{};
    for_each_channel<kCount>(period, first, [&](int i, int channel) {
      results.set(i, entries[__byte_perm(bytes.words[i / 4], channel, 0x5540 + i % 4)]);
    });
    return results;
  }
};

template <class T, int kCount>
__device__ __noinline__ Samples<T, kCount> load_awkward(const T* row, int width, int first) {
  __builtin_assume(__isGlobal(row));
  return load_samples<T, kCount>(reinterpret_cast<const std::byte*>(row), width,
                                 chunk_at<kCount>(first, 0, width));
}

/// A thread's own places in shared memory, where its chunks of one image wait for their turn.
template <class Chunks>
struct Queue {
  std::byte* first;

  LANE_FN explicit Queue(std::byte* room)
      : first(settled_shared(room + (threadIdx.y * blockDim.x + threadIdx.x) * Chunks::kBytes)) {}

  LANE_FN void start_load(int k, const void* from) const {
    for_each<Chunks::kBytes / Chunks::kAlignment>([&](int i) {
      __pipeline_memcpy_async(at(k) + i * Chunks::kAlignment,
                              static_cast<const std::byte*>(from) + i * Chunks::kAlignment,
                              Chunks::kAlignment);
    });
  }
  LANE_FN std::byte* at(int k) const { return first + k * kThreads * Chunks::kBytes; }
};

/// A thread's way along a row.
template <class F>
struct Walk {
  const typename F::In* a;  ///< These three point at sample `first`.
  const typename F::In* b;
  typename F::Out* to;
  int first;
  /// Chunks that start from 0 to before these are loaded, and stored, as vectors.
  unsigned load_end;
  unsigned store_end;

  LANE_FN Walk(const Images& images, unsigned y, int width, bool weighs_alpha)
      : a(reinterpret_cast<decltype(a)>(images.a.data + y * images.a.stride)),
        b(reinterpret_cast<decltype(b)>(images.b.data + y * images.b.stride)),
        to(reinterpret_cast<decltype(to)>(images.destination.data + y * images.destination.stride)),
        first((blockIdx.x * blockDim.x + threadIdx.x) / kWarpSize * images.chunks * F::kStep +
              threadIdx.x % kWarpSize * F::kCount),
        load_end(max(width - F::kCount + 1, 0)),
        store_end(images.kept == 0 || images.merges_alpha ? load_end : 0) {
    if (!images.are_aligned) align(images, weighs_alpha || images.merges_alpha);
    a = settled(a + first);
    b = settled(b + first);
    to = settled(to + first);
  }

 private:
  /// Aligns the chunks in the destination, unless that would split pixels that must stay whole.
  LANE_FN void align(const Images& images, bool keeps_pixels) {
    int before = misalignment(to) % F::Output::kAlignment / sizeof(*to);
    if (keeps_pixels && (before & (images.channels - 1)) != 0) before = 0, store_end = 0;
    first -= before;
    const int offsets =
        misalignment(a - before) | (images.b.data != nullptr ? misalignment(b - before) : 0);
    if (offsets % F::Input::kAlignment == 0) return;
#pragma unroll 1
    for (int k = 0, x = first; k < images.chunks; ++k, x += F::kStep) {
      if (static_cast<unsigned>(x) >= load_end) continue;
      prefetch(a + x);  // Awkward loads are not staged, so each would wait for the one before.
      if (images.b.data != nullptr) prefetch(b + x);
    }
    load_end = 0;
  }
};

template <class F>
__global__ void __launch_bounds__(kThreads, blocks_up_to(8, kThreads))
    map_samples(const __grid_constant__ Images images,
                const __grid_constant__ Recipe<typename F::Work> recipe) {
  extern __shared__ __align__(128) uint4 staged[];
  [[maybe_unused]] __shared__ ByteTables tables;
  constexpr int kCount = F::kCount;
  const int y = block_row() * blockDim.y + threadIdx.y;
  const int width = y < images.destination.height ? images.destination.width : 0;
  const bool has_other = F::kFirst != Op::cast && !F::kTabulates && recipe.has_other;
  const Walk<F> walk(images, y, width,
                     F::kLast == Op::composite && pointwise::has_alpha(recipe.op));
  auto* rooms = reinterpret_cast<std::byte*>(staged);
  const Queue<typename F::Input> as(rooms);
  const Queue<typename F::Input> bs(rooms + images.b_room);
  const Queue<typename F::Output> olds(rooms + images.old_room);
  await_previous_kernel();

  const auto stage = [&](const auto& queue, const auto* from, unsigned end) {
    for_each<kMaxChunks>([&](int k) {
      if (k < images.chunks && static_cast<unsigned>(walk.first + k * F::kStep) < end) {
        queue.start_load(k, from + k * F::kStep);
      }
    });
  };
  stage(as, walk.a, walk.load_end);
  if (has_other) stage(bs, walk.b, walk.load_end);
  if (images.old_room != 0) stage(olds, walk.to, walk.store_end);
  __pipeline_commit();
  if constexpr (F::kTabulates) tables.make<F>(recipe);
  __pipeline_wait_prior(0);

#pragma unroll 1
  for (int k = 0, first = walk.first; k < images.chunks; ++k, first += F::kStep) {
    typename F::Input a;
    typename F::Input b;
    if (static_cast<unsigned>(first) < walk.load_end) {
      a.load(as.at(k));
      b.load(bs.at(k));
    } else {
      if (first >= width || width == 0) return;
      b = a = load_awkward<typename F::In, kCount>(walk.a - walk.first, width, first);
      if (has_other) b = load_awkward<typename F::In, kCount>(walk.b - walk.first, width, first);
    }
    typename F::Output output;
    if constexpr (F::kTabulates) {
      output = tables.look_up(recipe.period, first, a);
    } else {
      output = make_chunk<F>(recipe, first, a, b);
    }
    if (static_cast<unsigned>(first) < walk.store_end) {
      if (images.merges_alpha) {
        typename F::Output old;
        old.load(olds.at(k));
        for_each<kCount / 4>([&](int pixel) { output.set(4 * pixel + 3, old[4 * pixel + 3]); });
      }
      output.store(walk.to + k * F::kStep);
    } else {
      const Chunk chunk = chunk_at<kCount>(first, y, width);
      const unsigned kept = images.kept >> first_channel<kCount>(chunk, images.channels);
      scatter_samples(output, chunk.valid & ~kept, walk.to + k * F::kStep);
    }
  }
}

template <class In, class Out, class Work>
Recipe<Work> recipe_of(const Plan& plan) {
  pointwise::Finish<Work> finish = pointwise::finish_as<Work>(plan.finish);
  if (kIsFloat<Out>) finish.rounding = Rounding::nearest;
  const bool needs_number =
      sizeof(Work) == 8 || finish.for_nan != 0 || finish.rounding == Rounding::half_away;
  const auto is_modest = [](double number) {
    return number == 0 || (std::abs(number) >= 0x1p-60 && std::abs(number) <= 0x1p60);
  };
  using Limits = std::numeric_limits<std::conditional_t<kIsFloat<In>, double, In>>;
  const double lowest = Limits::lowest();
  const double highest = Limits::max();
  const auto is_uniform = [](const auto& each) {
    return std::memcmp(each, each + 1, sizeof each - sizeof each[0]) == 0;
  };
  return {pointwise::numbers_as<Work>(plan.numbers),
          finish,
          plan.op,
          std::ranges::all_of(plan.numbers.constants, is_uniform) ? 1 : plan.period,
          kKindOf<In>,
          kKindOf<Out>,
          plan.b.data != nullptr,
          plan.finish.scales(),
          !kIsFloat<Out> && needs_number,
          kIsFloat<In> || std::ranges::max(plan.numbers.constants[0]) > lowest,
          kIsFloat<In> || std::ranges::min(plan.numbers.constants[2]) < highest,
          std::ranges::all_of(plan.numbers.constants[0], is_modest)};
}

/// A set of channels, repeated for long enough that a chunk may start at any of up to 32.
std::uint64_t repeated(ChannelSet set, int channels) {
  std::uint64_t bits = set;
  for (int done = channels; done < 64; done *= 2) bits |= bits << done;
  return bits;
}

template <class Byte>
bool is_aligned(const BasicPlane<Byte>& plane, int bytes) {
  return (misalignment(plane.data) | plane.stride) % bytes == 0;
}

/// More chunks share a thread's set-up, but a small image needs the threads.
int chunks_per_thread(int rounds_in_row, int rows) {
  constexpr int kWarpsToFill = 48;  // For each multiprocessor.
  const std::int64_t to_fill = kWarpsToFill * current_device().multiprocessors;
  return std::clamp<std::int64_t>(std::int64_t{rounds_in_row} * rows / to_fill, 1,
                                  std::min(int{kMaxChunks}, rounds_in_row));
}

template <class F>
void launch_map(const Plan& plan, const Recipe<typename F::Work>& recipe, Stream stream) {
  const Plane& destination = plan.destination;
  Images images{plan.a, plan.b, destination, repeated(plan.keep_channels, plan.period),
                plan.period};
  images.are_aligned = is_aligned(plan.a, F::Input::kAlignment) &&
                       is_aligned(plan.b, F::Input::kAlignment) &&
                       is_aligned(destination, F::Output::kAlignment);
  images.merges_alpha = is_alpha_alone(plan.keep_channels, plan.period);
  const int rounds =
      divide_up(destination.width + (images.are_aligned ? 0 : F::kCount - 1), F::kStep);
  images.chunks = chunks_per_thread(rounds, destination.height);

  int shared_bytes = 0;
  const auto room = [&](int chunk_bytes) {
    return std::exchange(shared_bytes, shared_bytes + images.chunks * kThreads * chunk_bytes);
  };
  room(F::Input::kBytes);
  if (recipe.has_other) images.b_room = room(F::Input::kBytes);
  const bool has_old = images.are_aligned && plan.a.data == destination.data;
  if (images.merges_alpha && !has_old) images.old_room = room(F::Output::kBytes);

  const int warps = divide_up(rounds, images.chunks);
  const int block_width = destination.height == 1 ? kThreads : kWarpSize;
  const dim3 block(block_width, kThreads / block_width);
  const dim3 grid = grid_of(divide_up(warps, block_width / kWarpSize),
                            divide_up<int>(destination.height, block.y));
  launch(map_samples<F>, {grid, block, static_cast<std::size_t>(shared_bytes)}, stream, images,
         recipe);
}

template <class In, class Out, class Work, Op kFirst, Op kLast = kFirst>
void launch_with(const Plan& plan, Stream stream) {
  launch_map<Format<sizeof(In), sizeof(Out), Work, kFirst, kLast>>(
      plan, recipe_of<In, Out, Work>(plan), stream);
}

template <class In>
void launch_for(const Plan& plan, Stream stream) {
  if (plan.op == Op::cast) {
    return visit_type(plan.destination_type, [&]<class Out>() {
      launch_with<In, Out, std::common_type_t<RealFor<In>, RealFor<Out>>, Op::cast>(plan, stream);
    });
  }
  if constexpr (sizeof(In) == 1) {
    if (is_tabulated(plan.op))
      return launch_with<In, In, float, Op::sqrt, Op::replace>(plan, stream);
  }
  if constexpr (kIsFloat<In> || sizeof(In) < 8) {
    if (plan.op == Op::compare) {
      launch_with<In, std::uint8_t, RealFor<In>, Op::compare>(plan, stream);
    } else if (!pointwise::is_bitwise(plan.op)) {
      pointwise::visit_cheapest_real<In, In>(plan, [&]<class Real>() {
        launch_with<In, In, Real, Op::add, Op::composite>(plan, stream);
      });
    } else if constexpr (!kIsFloat<In>) {
      using Word = std::conditional_t<std::is_signed_v<In>, std::int32_t, std::uint32_t>;
      launch_with<In, In, Word, Op::bit_and, Op::shift_right>(plan, stream);
    }
  }
}

}  // namespace
}  // namespace pixact::gpu

namespace pixact::pointwise {

void run_on_gpu(const Plan& plan, Stream stream) {
  visit_type(plan.source_type, [&]<class In>() { gpu::launch_for<In>(plan, stream); });
}

}  // namespace pixact::pointwise
