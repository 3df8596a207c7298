// The same through NPP's functions, where it is a status.
#include <npp.h>
#include <pixact/copy.h>

#include "famine.h"

namespace pixact::test {
namespace {

/// A turn in place needs a copy of the image.
template <class Famine>
void expect_a_status_and_recovery(Size size, Memory memory) {
  Image image(size, SampleType::u8, 1, memory);
  const View first = image.view().region({0, 0, 1, 1});
  fill(image, 7);
  fill(image.view().region({size.width - 1, size.height - 1, 1, 1}), 9);
  const auto turn = [&] {
    const NppiRect all{0, 0, size.width, size.height};
    return nppiRotate_8u_C1R(first.row<Npp8u>(0), {size.width, size.height}, size.width, all,
                             first.row<Npp8u>(0), size.width, all, 180, size.width - 1,
                             size.height - 1, NPPI_INTER_NN);
  };
  const auto first_sample = [&] { return *clone(first, Memory::host).view().row<Npp8u>(0); };
  int step = 0;
  nppiFree(nppiMalloc_8u_C1(1, 1, &step));
  const bool allocates_there = (gpu_count() > 0) == (memory == Memory::device);
  {
    const Famine famine;
    EXPECT_EQ(turn(), NPP_MEMORY_ALLOCATION_ERR);
    EXPECT_TRUE(!allocates_there || nppiMalloc_8u_C1(size.width, size.height, &step) == nullptr);
  }
  EXPECT_EQ(first_sample(), 7);
  EXPECT_EQ(turn(), NPP_SUCCESS);
  EXPECT_EQ(first_sample(), 9);
  Npp8u* allocated = nppiMalloc_8u_C1(size.width, size.height, &step);
  EXPECT_NE(allocated, nullptr);
  nppiFree(allocated);
}

TEST_F(HostMemory, NppGivesAStatusAndRecovers) {
  expect_in_child([] { expect_a_status_and_recovery<HostFamine>({1000, 1000}, Memory::host); });
}

TEST_F(GpuMemory, NppGivesAStatusAndRecovers) {
  expect_a_status_and_recovery<GpuFamine>(kLarge, Memory::device);
}

}  // namespace
}  // namespace pixact::test
