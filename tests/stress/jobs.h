// Calls of everything that pixact does, which any thread can repeat and compare.
#pragma once

#include <pixact/gpu.h>
#include <pixact/image.h>

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace pixact::test {

/// Whether $PIXACT_TEST_LONG is set.
bool is_long_run();

/// Whether there is a GPU to test. If $PIXACT_REQUIRE_GPU is set, having none is a failure.
bool has_gpu();

struct Job {
  std::string name;
  std::vector<ConstView> before;  ///< What the results hold before the call.
  std::function<void(std::span<const View> results, Stream stream)> run;
};

/// Cases of each operation from `pixact selftest`, and of JPEG encoding, pipelines and surfaces.
class Jobs {
 public:
  /// Takes the first of each operation's cases, and then one in `step`.
  Jobs(Memory memory, int step);

  [[nodiscard]] Memory memory() const { return memory_; }
  [[nodiscard]] const std::vector<Job>& all() const { return jobs_; }

 private:
  enum class Role { source, argument, result };

  /// Jobs share their images.
  ConstView noise(Role role, const Shape& shape);
  void add_operations(int step);
  void add_others();

  Memory memory_;
  std::map<std::tuple<Role, int, int, SampleType, int>, Image> images_;
  std::vector<Job> jobs_;
};

/// Room for the results of one job at a time. Freeing GPU memory would wait for every stream.
class Workspace {
 public:
  explicit Workspace(const Jobs& jobs);

  void queue(const Job& job, Stream stream = {});
  /// Waits for the results, and returns a hash of their bytes.
  std::size_t digest(Stream stream = {});

  std::size_t digest_of(const Job& job) {
    queue(job);
    return digest();
  }

 private:
  Image room_;
  Image on_host_;
  std::vector<View> results_;
};

}  // namespace pixact::test
