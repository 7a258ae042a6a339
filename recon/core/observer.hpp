#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace recon {

/// How the engine, which prints nothing, speaks to its caller. Throwing from either cancels the
/// run.
struct Observer {
  std::function<void(std::string_view stage, double fraction)> progress = [](auto, auto) {};
  std::function<void(const std::string& message)> warn = [](const auto&) {};
};

}  // namespace recon
