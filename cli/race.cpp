#include "cli/race.h"

#include <pixact/gpu.h>

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <thread>

namespace pixact::cli {
namespace {

// A process that has begun to start CUDA is slow to end, so joining early would cost more than it
// gains. docs/performance/command-line.md has the times.
constexpr std::chrono::milliseconds kHeadStart{300};

bool has_left_threads = false;

struct Finish {
  std::atomic_flag is_taken;
  std::promise<Timed> result;
};

void run(const std::function<Timed()>& work, bool errors_count,
         const std::shared_ptr<Finish>& finish) {
  try {
    if (!errors_count && gpu_count() == 0) return;
    Timed result = work();
    if (!finish->is_taken.test_and_set()) finish->result.set_value(std::move(result));
  } catch (...) {
    if (errors_count && !finish->is_taken.test_and_set()) {
      finish->result.set_exception(std::current_exception());
    }
  }
}

}  // namespace

Timed race(std::function<Timed()> on_cpu, std::function<Timed()> on_gpu) {
  if (gpu_architectures().empty()) return on_cpu();
  const auto finish = std::make_shared<Finish>();
  std::future<Timed> first = finish->result.get_future();
  std::jthread cpu(run, std::move(on_cpu), true, finish);
  if (first.wait_for(kHeadStart) == std::future_status::timeout) {
    std::thread(run, std::move(on_gpu), false, finish).detach();
    cpu.detach();
    has_left_threads = true;
  }
  return first.get();
}

bool race_left_threads() { return has_left_threads; }

}  // namespace pixact::cli
