// The CUDA plumbing, and what the lane layer assumes of the GPU.
#include <cuda.h>
#include <cuda_runtime.h>
#include <pixact/allocation.h>
#include <pixact/warp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/lanes/cuda.cuh"
#include "harness/trial.h"

namespace pixact::test {
namespace {

using enum SampleType;

/// Tries every float from 0.5 up to 2.
__global__ void count_wrong_reciprocals(int* wrong) {
  const float x = __uint_as_float(__float_as_uint(0.5F) + blockIdx.x * blockDim.x + threadIdx.x);
  if (gpu::reciprocal_near_one(x) != __fdiv_rn(1, x)) atomicAdd(wrong, 1);
}

template <class Function>
Function* driver_function(const char* name, int version) {
  void* address = nullptr;
  cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault);
  return reinterpret_cast<Function*>(address);
}

/// In place, so that it needs scratch memory as well as a kernel.
void expect_a_warp_works() {
  Image image = clone(picture({3, 1}, u8, {1, 2, 3}), Memory::device);
  rotate(image, image, 180);
  EXPECT_EQ(samples_of(clone(image, Memory::host)), (std::vector<double>{3, 2, 1}));
}

TEST(Gpu, TheShortReciprocalIsCorrectlyRounded) {
  PIXACT_NEEDS_GPU();
  Image wrong = clone(flat({1, 1}, i32, 1, 0), Memory::device);
  count_wrong_reciprocals<<<(2 << 23) / 256, 256>>>(wrong.view().row<int>(0));
  ASSERT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(sample_at(clone(wrong, Memory::host), 0, 0), 0);
}

TEST(Gpu, LocatesEachKindOfMemory) {
  PIXACT_NEEDS_GPU();
  for (const Memory memory : {Memory::host, Memory::pinned, Memory::device}) {
    const Image image({9, 9}, u8, 1, memory);
    EXPECT_EQ(locate(image.view().at(4, 4)).memory, memory);
  }
  void* managed = nullptr;
  ASSERT_EQ(cudaMallocManaged(&managed, 64), cudaSuccess);
  EXPECT_EQ(locate(managed).memory, Memory::device);
  cudaFree(managed);
}

__global__ void write_late(std::uint8_t* sample) {
  for (const long long start = clock64(); clock64() - start < 20'000'000;) {
  }
  *sample = 1;
}

TEST(Gpu, AFreedImageIsUsedAgainOnceItsWorkIsDone) {
  PIXACT_NEEDS_GPU();
  const OwnedStream stream;
  const void* first = nullptr;
  {
    Image image({77, 1}, u8, 1, Memory::device);
    first = image.view().data;
    write_late<<<1, 1, 0, Stream(stream).handle>>>(image.view().row<std::uint8_t>(0));
  }
  EXPECT_EQ(cudaStreamQuery(Stream(stream).handle), cudaSuccess);
  const Image second({77, 1}, u8, 1, Memory::device);
  const Image third({77, 1}, u8, 1, Memory::device);
  EXPECT_EQ(second.view().data, first);
  EXPECT_NE(third.view().data, first);
}

TEST(Gpu, FewFreedImagesAreKept) {
  PIXACT_NEEDS_GPU();
  std::vector<Image> images;
  std::vector<const void*> addresses;
  for (int i = 0; i < 8; ++i) {
    addresses.push_back(
        images.emplace_back(Size{10'000, 10'000}, u8, 1, Memory::device).view().data);
  }
  const auto kept = [&] {
    return std::ranges::count_if(addresses,
                                 [](const void* at) { return allocation_of(at).has_value(); });
  };
  images.clear();
  EXPECT_EQ(kept(), 2);
  EXPECT_THROW((void)allocate(std::size_t{1} << 44, Memory::device), Error);
  EXPECT_EQ(kept(), 0);
}

TEST(Gpu, WorksAfterADeviceReset) {
  PIXACT_NEEDS_GPU();
  if (std::strchr(program_invocation_name, '/') == nullptr) {
    GTEST_SKIP() << "GoogleTest can restart this program only if it was run by its path";
  }
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, so that no other test is reset.
  EXPECT_EXIT(
      {
        expect_a_warp_works();
        EXPECT_EQ(cudaDeviceReset(), cudaSuccess);
        expect_a_warp_works();
        std::exit(testing::Test::HasFailure() ? 1 : 0);
      },
      testing::ExitedWithCode(0), "");
}

TEST(Gpu, RecoversFromRunningOutOfMemory) {
  PIXACT_NEEDS_GPU();
  EXPECT_TRUE(fails([] { (void)allocate(std::size_t{1} << 44, Memory::device); },
                    "bytes of GPU memory", ErrorCode::out_of_memory));
  expect_a_warp_works();
}

TEST(Gpu, WorksInAContextThatTheCallerMade) {
  PIXACT_NEEDS_GPU();
  expect_a_warp_works();
  auto* create = driver_function<CUresult(CUcontext*, unsigned, CUdevice)>("cuCtxCreate", 3020);
  auto* current = driver_function<CUresult(CUcontext*)>("cuCtxGetCurrent", 4000);
  auto* destroy = driver_function<CUresult(CUcontext)>("cuCtxDestroy", 4000);
  CUcontext own = nullptr;
  ASSERT_EQ(create(&own, 0, 0), CUDA_SUCCESS);
  expect_a_warp_works();
  CUcontext after = nullptr;
  current(&after);
  EXPECT_EQ(after, own);
  ASSERT_EQ(destroy(own), CUDA_SUCCESS);
  expect_a_warp_works();
}

TEST(Gpu, IsAnErrorInAForkedChild) {
  PIXACT_NEEDS_GPU();
  const pid_t child = fork();
  if (child == 0) _exit(fails([] { synchronize(); }, "forked", ErrorCode::no_gpu) ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace pixact::test
