// Running out of memory is an error, and the next call recovers.
#include <pixact/copy.h>
#include <pixact/io.h>
#include <pixact/warp.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "famine.h"

namespace pixact::test {
namespace {

constexpr int kCaseStep = 4;

/// Whether the call fails for want of memory. Any other failure goes on to the test.
template <class Call>
bool runs_out(const Call& call) {
  try {
    call();
    return false;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    return true;
  } catch (const std::bad_alloc&) {
    return true;  // From a standard container outside the loops over pixels.
  }
}

template <class Call>
bool runs_out_on_host(const Call& call) {
  const HostFamine famine;
  return runs_out(call);
}

TEST_F(HostMemory, EachOperationSucceedsOrFailsAndRecovers) {
  expect_in_child([] {
    const Jobs jobs(Memory::host, kCaseStep);
    Workspace space(jobs);
    int failures = 0;
    for (const Job& job : jobs.all()) {
      const std::size_t expected = space.digest_of(job);
      bool failed = true;
      EXPECT_NO_THROW(failed = runs_out_on_host([&] { space.queue(job); })) << job.name;
      failures += failed ? 1 : 0;
      EXPECT_EQ(failed ? space.digest_of(job) : space.digest(), expected) << job.name;
    }
    EXPECT_GT(failures, 10);
  });
}

TEST_F(HostMemory, WithNoRoomForThreadsTheCallerWorksAlone) {
  expect_in_child([] {
    Image ones({1000, 1000}, SampleType::u8);
    Image turned({1000, 1000}, SampleType::u8);
    std::fill_n(ones.view().row<std::uint8_t>(0), 1000 * 1000, 1);
    const auto turn = [&] { rotate(ones, turned, 90); };
    EXPECT_FALSE(runs_out_on_host(turn));
    EXPECT_EQ(*turned.view().row<std::uint8_t>(999), 1);
    EXPECT_FALSE(runs_out(turn));
  });
}

TEST_F(HostMemory, AFileIsNotBlamed) {
  expect_in_child([] {
    Image image({30'000, 8}, SampleType::u8, 3);
    fill(image, 7);
    for (const std::string extension : {".png", ".jpg", ".tif"}) {
      const std::filesystem::path path =
          testing::TempDir() + "pixact-famine-" + std::to_string(getpid()) + extension;
      write_image(path, image);
      EXPECT_TRUE(runs_out_on_host([&] { write_image(path, image); })) << extension;
      EXPECT_TRUE(runs_out_on_host([&] { (void)read_image(path); })) << extension;
      EXPECT_EQ(*read_image(path).view().row<std::uint8_t>(7), 7);
      std::filesystem::remove(path);
    }
  });
}

TEST_F(GpuMemory, EachOperationSucceedsOrFailsAndRecovers) {
  const Jobs jobs(Memory::device, kCaseStep);
  Workspace space(jobs);
  Image large(kLarge, SampleType::u8, 1, Memory::device);
  fill(large, 7);
  const auto turn_in_place = [&] { rotate(large, large, 180); };
  std::vector<std::optional<std::size_t>> digests(jobs.all().size());
  {
    const GpuFamine famine;
    EXPECT_TRUE(runs_out(turn_in_place));
    for (std::size_t i = 0; i < digests.size(); ++i) {
      EXPECT_NO_THROW(runs_out([&] { digests[i] = space.digest_of(jobs.all()[i]); }))
          << jobs.all()[i].name;
    }
  }
  turn_in_place();
  EXPECT_EQ(*clone(large.view().region({5, 5, 1, 1}), Memory::host).view().row<std::uint8_t>(0), 7);

  const Jobs on_cpu(Memory::host, kCaseStep);
  Workspace cpu_space(on_cpu);
  for (std::size_t i = 0; i < digests.size(); ++i) {
    const std::size_t expected = cpu_space.digest_of(on_cpu.all()[i]);
    EXPECT_EQ(digests[i].value_or(expected), expected) << jobs.all()[i].name;
    EXPECT_NO_THROW(EXPECT_EQ(space.digest_of(jobs.all()[i]), expected)) << jobs.all()[i].name;
  }
  std::cout << std::ranges::count(digests, std::optional<std::size_t>()) << " of " << digests.size()
            << " cases ran out\n";
}

}  // namespace
}  // namespace pixact::test
