#include "core/threads.h"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/partitioner.h>
#include <oneapi/tbb/task_arena.h>
#include <pixact/cpu.h>
#include <pixact/image.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <exception>
#include <new>
#include <thread>
#include <vector>

#include "core/fail.h"
#include "core/platform.h"

#ifdef PIXACT_TELLS_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace pixact {
namespace {

// Handing a task to another thread costs a few microseconds.
constexpr double kMinTaskNanoseconds = 8'000;
// If each thread's share is shorter than this, balancing the shares costs more than it gains.
constexpr double kShortShareNanoseconds = 50'000;

std::atomic<int> thread_limit = 0;

int core_count() {
  static const int cores = tbb::info::default_concurrency();
  return cores;
}

/// The arena for a given number of threads. An arena allocates nothing until it is first used.
tbb::task_arena& arena_of(int threads) {
  // Never destroyed: a forked child must not tear down its parent's scheduler when it exits.
  static auto* const arenas = [] {
    auto* all = new std::vector<tbb::task_arena>;
    for (int count = 1; count <= core_count(); ++count) all->emplace_back(count);
    return all;
  }();
  return (*arenas)[threads - 1];
}

/// Waits until the workers exist and have their thread-local data, and that of exceptions. For a
/// library that was loaded at run time it is allocated on first use, and a failure then aborts.
void start_workers(int threads) {
  constexpr std::chrono::milliseconds kPatience{50};  // Other work may be keeping some of them.
  const int wanted = static_cast<int>(std::min<std::size_t>(
      threads, tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism)));
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  std::atomic<int> arrived = 0;
  const auto arrive = [&](int /*index*/) {
    [[maybe_unused]] thread_local volatile int touched = 0;
    touched = std::uncaught_exceptions();
    ++arrived;
    while (arrived < wanted && std::chrono::steady_clock::now() < deadline)
      std::this_thread::yield();
  };
  arena_of(threads).execute(
      [&] { tbb::parallel_for(0, wanted, arrive, tbb::simple_partitioner{}); });
}

/// oneTBB hangs or aborts if memory runs out while it starts itself and its threads. So it starts
/// only when there is room, and until then the caller works alone.
bool can_start(int threads) {
  constexpr std::size_t kBytesPerThread = 16 << 20;  // A stack, and its allocator's first blocks.
  static std::atomic<int> started = 0;
  if (threads <= started.load(std::memory_order_relaxed)) return true;
  try {
    deallocate(allocate(threads * kBytesPerThread, Memory::host), Memory::host);
  } catch (const std::exception&) {
    return false;
  }
  if (started.exchange(threads, std::memory_order_relaxed) < threads) start_workers(threads);
  return true;
}

/// An order between threads that oneTBB keeps. ThreadSanitizer cannot see into oneTBB, or into this
/// file, which holds its templates; so it is told, and still finds races between ranges.
struct Order {
#ifdef PIXACT_TELLS_TSAN
  void release() { __tsan_release(this); }
  void acquire() { __tsan_acquire(this); }
#else
  void release() {}
  void acquire() {}
#endif
};

/// Takes a step of an order when its scope ends, by an exception too.
template <void (Order::*kStep)()>
struct AtEnd {
  ~AtEnd() { (order.*kStep)(); }
  Order& order;
};

}  // namespace

int thread_count() {
  // A forked child has none of the workers, and their locks may be held for ever.
  if (platform::fork_generation() > 0) return 1;
  const int limit = thread_limit.load(std::memory_order_relaxed);
  return limit == 0 ? core_count() : std::min(limit, core_count());
}

void set_thread_count(int count) {
  require(count >= 0, "the thread count is {}; it must be 0, for the default, or more", count);
  thread_limit.store(count, std::memory_order_relaxed);
}

void parallel_for(std::int64_t count, double item_nanoseconds, const RangeBody& body) try {
  const auto run = [&](std::int64_t begin, std::int64_t end) {
    const platform::ExactArithmetic arithmetic;
    body(begin, end);
  };
  const auto grain = static_cast<std::int64_t>(
      std::ceil(2 * kMinTaskNanoseconds / std::max(item_nanoseconds, 0.01)));
  const int threads = count < 2 * grain ? 1 : thread_count();
  if (threads == 1 || !can_start(threads)) return run(0, count);

  using Range = tbb::blocked_range<std::int64_t>;
  Order start;
  Order finish;
  start.release();
  const AtEnd<&Order::acquire> joined{finish};
  const auto run_range = [&](const Range& range) {
    start.acquire();
    const AtEnd<&Order::release> done{finish};
    run(range.begin(), range.end());
  };
  arena_of(threads).execute([&] {
    const Range all(0, count, grain);
    if (static_cast<double>(count) * item_nanoseconds < threads * kShortShareNanoseconds) {
      tbb::parallel_for(all, run_range, tbb::static_partitioner{});
    } else {
      tbb::parallel_for(all, run_range);
    }
  });
} catch (const std::bad_alloc&) {
  fail(ErrorCode::out_of_memory, "could not allocate host memory for temporary rows");
}

}  // namespace pixact
