// Many threads, each on its own stream, get the results of a serial run.
#include <gtest/gtest.h>
#include <pixact/copy.h>
#include <pixact/warp.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <iostream>
#include <mutex>
#include <numeric>
#include <optional>
#include <random>

#include "jobs.h"

namespace pixact::test {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kThreads = 16;
constexpr int kQueuedAtOnce = 3;  // So that on a GPU different kernels follow each other closely.

/// Hands out the jobs in a random order, each to two threads running, until all have had a turn and
/// the time is up. It orders nothing, which would hide races from ThreadSanitizer.
class Dealer {
 public:
  Dealer(std::size_t jobs, Clock::duration time) : order_(jobs), end_(Clock::now() + time) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::shuffle(order_, std::minstd_rand(order_.size()));
  }

  std::optional<std::size_t> next() {
    const std::size_t turn = dealt_.fetch_add(1, std::memory_order_relaxed) / 2;
    if (turn >= order_.size() && Clock::now() >= end_) return std::nullopt;
    return order_[turn % order_.size()];
  }

 private:
  std::vector<std::size_t> order_;
  Clock::time_point end_;
  std::atomic<std::size_t> dealt_ = 0;
};

struct Outcome {
  std::size_t job;
  std::size_t digest;
};

/// oneTBB lists a thread at its first call and strikes it off when it ends, under a lock that
/// ThreadSanitizer cannot see. So the threads take those two steps in turn.
void meet_the_scheduler() {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  Image image({512, 512}, SampleType::u8);
  fill(image, 0);
  rotate(image, image, 10);
}

std::vector<Outcome> work(const Jobs& jobs, Dealer& dealer) {
  std::optional<OwnedStream> own;
  const Stream stream = jobs.memory() == Memory::device ? own.emplace() : Stream();
  std::vector<Workspace> spaces;
  while (spaces.size() < kQueuedAtOnce) spaces.emplace_back(jobs);
  std::vector<Outcome> outcomes;
  for (bool is_over = false; !is_over;) {
    const std::size_t first = outcomes.size();
    for (Workspace& space : spaces) {
      const std::optional<std::size_t> job = dealer.next();
      is_over = !job;
      if (!job) break;
      space.queue(jobs.all()[*job], stream);
      outcomes.push_back({*job, 0});
    }
    for (std::size_t i = first; i < outcomes.size(); ++i) {
      outcomes[i].digest = spaces[i - first].digest(stream);
    }
  }
  return outcomes;
}

/// The threads go first, so that they also race for whatever is set up on first use.
void expect_serial_results(Memory memory) {
  const Jobs jobs(memory, is_long_run() ? 1 : 4);
  Dealer dealer(jobs.all().size(), is_long_run() ? 60s : 2s);
  std::vector<std::future<std::vector<Outcome>>> threads(kThreads);
  std::vector<std::promise<void>> may_end(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    threads[i] = std::async(std::launch::async, [&, leave = may_end[i].get_future()] {
      meet_the_scheduler();
      std::vector<Outcome> own = work(jobs, dealer);
      leave.wait();
      return own;
    });
  }
  std::vector<Outcome> outcomes;
  for (int i = 0; i < kThreads; ++i) {
    may_end[i].set_value();
    std::ranges::copy(threads[i].get(), std::back_inserter(outcomes));
  }

  Workspace space(jobs);
  for (std::size_t index = 0; index < jobs.all().size(); ++index) {
    const Job& job = jobs.all()[index];
    const std::size_t serial = space.digest_of(job);
    const auto runs = std::ranges::count(outcomes, index, &Outcome::job);
    const auto equal = std::ranges::count_if(
        outcomes, [&](const Outcome& each) { return each.job == index && each.digest == serial; });
    EXPECT_GE(runs, 2) << job.name;
    EXPECT_EQ(equal, runs) << job.name;
  }
  std::cout << outcomes.size() << " calls of " << jobs.all().size() << " cases\n";
}

TEST(Threads, EqualASerialRunOnTheCpu) { expect_serial_results(Memory::host); }

TEST(Threads, EqualASerialRunOnTheGpu) {
  if (!has_gpu()) GTEST_SKIP() << "there is no GPU";
  expect_serial_results(Memory::device);
}

}  // namespace
}  // namespace pixact::test
