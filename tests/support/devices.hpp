#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "kernels/runtime/device.hpp"

namespace recon::testing {

/// The CPU and every CUDA device present.
inline std::vector<Device> compute_devices() {
  std::vector<Device> all = devices(Backend::cuda);
  all.insert(all.begin(), cpu);
  return all;
}

inline std::string device_label(const ::testing::TestParamInfo<Device>& info) {
  std::string label = to_string(info.param);
  std::erase(label, ':');
  return label;
}

}  // namespace recon::testing

// NOLINTBEGIN(bugprone-macro-parentheses): Suite is a name being declared
/// Declares a suite whose TEST_P tests run on every compute device, given by GetParam().
#define RECON_DEVICE_SUITE(Suite)                                                             \
  using Suite = ::testing::TestWithParam<recon::Device>;                                      \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::ValuesIn(recon::testing::compute_devices()), \
                           recon::testing::device_label)
// NOLINTEND(bugprone-macro-parentheses)
