#include <gmock/gmock.h>

#include "kernels/runtime/array.hpp"
#include "tests/support/devices.hpp"

namespace recon {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

RECON_DEVICE_SUITE(Arrays);

TEST_P(Arrays, CopiesAreIndependent) {
  const std::vector<int> values{3, -1, 4};
  Array<int> array(GetParam(), values);
  const Array<int> copy = array.clone();
  array.zero();
  EXPECT_EQ(copy.to_host(), values);
  EXPECT_EQ(copy.fetch(2), 4);
  EXPECT_EQ(array.to_host(), std::vector<int>(3));
  EXPECT_THROW(array.assign(Array<int>(GetParam(), 2)), Error);
}

TEST(Devices, AutoKeepsSmallJobsOnTheCpu) { EXPECT_EQ(choose_device("auto", 0.01), cpu); }

TEST(Devices, AutoSendsLargeJobsToAGpuIfThereIsOne) {
  EXPECT_EQ(choose_device("auto", 100).is_cuda(), !devices(Backend::cuda).empty());
}

TEST(Devices, AbsentOrUnknownOnesAreRefused) {
  const std::string absent = "cuda:" + std::to_string(devices(Backend::cuda).size());
  EXPECT_THAT([&] { choose_device(absent, 0); }, ThrowsMessage<InputError>(HasSubstr("cuda")));
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda:0x", ""}) {
    EXPECT_THAT([&] { choose_device(name, 0); }, ThrowsMessage<InputError>(HasSubstr("unknown")));
  }
}

}  // namespace
}  // namespace recon
