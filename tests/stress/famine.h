// Taking all of a kind of memory away for a while.
#pragma once

#include <gtest/gtest.h>
#include <pixact/error.h>
#include <pixact/image.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <utility>
#include <vector>

#include "jobs.h"

namespace pixact::test {

/// The process gets no more address space, and its heap has only crumbs left.
class HostFamine {
 public:
  HostFamine() {
    void* crumbs = std::malloc(kBlockBytes / 2);
    getrlimit(RLIMIT_AS, &usual_);
    const rlimit none{0, usual_.rlim_max};
    setrlimit(RLIMIT_AS, &none);
    for (int count = 0; count < kMostBlocks; ++count) {
      auto* block = static_cast<Block*>(std::malloc(kBlockBytes));
      if (block == nullptr) break;
      block->next = std::exchange(taken_, block);
    }
    std::free(crumbs);
  }
  HostFamine(const HostFamine&) = delete;
  HostFamine& operator=(const HostFamine&) = delete;
  ~HostFamine() {
    setrlimit(RLIMIT_AS, &usual_);
    while (taken_ != nullptr) std::free(std::exchange(taken_, taken_->next));
  }

 private:
  struct Block {
    Block* next;
  };
  static constexpr std::size_t kBlockBytes = 16 << 10;
  static constexpr int kMostBlocks = 1 << 15;  // In case the system ignores the limit.

  rlimit usual_{};
  Block* taken_ = nullptr;
};

class GpuFamine {
 public:
  GpuFamine() {
    for (int mebibytes = 1 << 18; mebibytes >= 1;) {
      try {
        taken_.emplace_back(Size{1 << 20, mebibytes}, SampleType::u8, 1, Memory::device);
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::out_of_memory) << error.what();
        mebibytes /= 2;
      }
    }
  }

 private:
  std::vector<Image> taken_;
};

class HostMemory : public testing::Test {
 protected:
  void SetUp() override {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "a sanitizer cannot live with a limit on address space";
#endif
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }

  /// In a new process, not a mere fork, which would have no worker threads.
  static void expect_in_child(void (*trial)()) {
    const auto run = [trial] {
      alarm(120);  // A hang is a failure too.
      trial();
      const testing::TestResult& result =
          *testing::UnitTest::GetInstance()->current_test_info()->result();
      for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
      std::_Exit(result.Failed() ? 1 : 0);
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
  }
};

class GpuMemory : public testing::Test {
 protected:
  /// More than the pool of scratch memory keeps.
  static constexpr Size kLarge{1 << 15, 1 << 14};

  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "there is no GPU";
    if (!is_long_run()) GTEST_SKIP() << "this long trial takes the GPU from other programs";
  }
};

}  // namespace pixact::test
