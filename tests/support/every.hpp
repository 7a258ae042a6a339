#pragma once

#include <gmock/gmock.h>

namespace recon::testing {

/// As Each, which passes when there is nothing to check.
auto Every(const auto& matcher) {
  return ::testing::AllOf(::testing::Not(::testing::IsEmpty()), ::testing::Each(matcher));
}

}  // namespace recon::testing
