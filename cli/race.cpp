#include "cli/race.h"

#include <pixact/gpu.h>

#include <atomic>
#include <future>
#include <memory>
#include <thread>

namespace pixact::cli {
namespace {

// About what starting CUDA takes (docs/performance/command-line.md). Busy cores slow that down, and
// a process that has begun it is slow to end, so the two back ends do not simply start together.
constexpr Milliseconds kGpuStart{400};

bool has_left_threads = false;

struct Finish {
  std::atomic_flag is_taken;
  std::promise<Timed> result;
};

/// Runs work on a thread of its own, and hands in the result unless another came first.
class Runner {
 public:
  Runner(std::function<Timed()> work, bool errors_count, std::shared_ptr<Finish> finish) {
    std::packaged_task<void()> task([=, work = std::move(work), finish = std::move(finish)] {
      try {
        if (!errors_count && gpu_count() == 0) return;
        Timed result = work();
        if (!finish->is_taken.test_and_set()) finish->result.set_value(std::move(result));
      } catch (...) {
        if (errors_count && !finish->is_taken.test_and_set()) {
          finish->result.set_exception(std::current_exception());
        }
      }
    });
    ended_ = task.get_future();
    thread_ = std::thread(std::move(task));
  }
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  ~Runner() {
    if (ends_within({})) {
      thread_.join();
    } else {
      thread_.detach();
      has_left_threads = true;
    }
  }

  [[nodiscard]] bool ends_within(Milliseconds time) const {
    return ended_.wait_for(time) == std::future_status::ready;
  }

 private:
  std::future<void> ended_;
  std::thread thread_;
};

}  // namespace

Timed race(std::function<Timed()> on_cpu, std::function<Timed()> on_gpu,
           Milliseconds expected_on_cpu) {
  const auto finish = std::make_shared<Finish>();
  std::future<Timed> first = finish->result.get_future();
  const bool gpu_leads = expected_on_cpu > kGpuStart;
  const auto start = [&](bool is_gpu) {
    return Runner(std::move(is_gpu ? on_gpu : on_cpu), !is_gpu, finish);
  };
  const Runner leader = start(gpu_leads);
  const bool has_ended = leader.ends_within(gpu_leads ? expected_on_cpu : kGpuStart);
  if (has_ended && finish->is_taken.test()) return first.get();
  const Runner follower = start(!gpu_leads);
  return first.get();
}

bool race_left_threads() { return has_left_threads; }

}  // namespace pixact::cli
