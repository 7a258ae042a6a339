#include <dlfcn.h>
#include <gmock/gmock.h>

#include <thread>

#include "kernels/runtime/array.hpp"
#include "kernels/runtime/cgroup.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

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

struct FakeGpus : Runtime {
  std::vector<std::string> obstacles;
  bool is_driver_installed = true;

  int device_count() override { return int(obstacles.size()); }
  bool has_driver() override { return is_driver_installed; }
  std::string probe(int index) override { return obstacles.at(index); }
  std::string absence() override { return "the driver is too old"; }
  std::string describe(int /*index*/) override { return {}; }
  std::size_t free_memory(int /*index*/) override { return 0; }
  void synchronize(int /*index*/) override {}
  void* allocate(int /*index*/, std::size_t /*bytes*/) override { return nullptr; }
  void release(int /*index*/, void* /*memory*/) noexcept override {}
  void zero(int /*index*/, void* /*memory*/, std::size_t /*bytes*/) override {}
  void copy(int /*index*/, void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override {}
};

TEST(Devices, AutoPassesOverWhatCannotRunAndSaysWhy) {
  FakeGpus gpus;
  const auto choice = [&] {
    std::string warnings;
    const Device device =
        first_usable(gpus, [&](const std::string& text) { warnings += "; " + text; });
    return to_string(device) + warnings;
  };
  EXPECT_EQ(choice(), "cpu; using the CPU: the driver is too old");
  gpus.is_driver_installed = false;
  EXPECT_EQ(choice(), "cpu");
  gpus.obstacles = {"no code"};
  EXPECT_EQ(choice(), "cpu; using the CPU, not cuda:0: no code");
  gpus.obstacles = {"no code", ""};
  EXPECT_EQ(choice(), "cuda:1; not using cuda:0: no code");
}

TEST(Devices, TheCallersCudaContextIsRestored) {
  if (devices(Backend::cuda).empty()) GTEST_SKIP() << "no GPU";
  const auto get = reinterpret_cast<int (*)(void**)>(
      dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuCtxGetCurrent"));
  const auto has_context = [&] {
    void* context = nullptr;
    return get(&context) == 0 && context != nullptr;
  };
  std::jthread([&] {
    for (int round = 0; round < 2; ++round) {
      EXPECT_EQ(Array<int>::zeros({Backend::cuda}, 1).fetch(0), 0);
      EXPECT_TRUE(has_context());
      restore_current_device();
      EXPECT_FALSE(has_context());
    }
  }).join();
}

TEST(Memory, TheLowestLimitOfAControlGroupCounts) {
  const testing::TempFolder root;
  const auto write = [&](const std::string& name, const char* text) {
    std::filesystem::create_directories((root / name).parent_path());
    root.write(name, text);
  };
  EXPECT_EQ(cgroup_memory_limit(root.path()), SIZE_MAX);
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/job/memory.max", "5000\n");
  EXPECT_EQ(cgroup_memory_limit(root.path()), 5000);
  write("proc/self/cgroup", "5:cpu,cpuacct:/job\n4:memory:/docker/abc\n0::/\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(cgroup_memory_limit(root.path()), 7000);
}

}  // namespace
}  // namespace recon
