#include "kernels/runtime/cgroup.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

namespace recon {

std::size_t cgroup_memory_limit(const std::filesystem::path& root) {
  std::size_t lowest = SIZE_MAX;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is "number:controllers:path", and version 2 lists no controllers.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (!controllers.empty() && controllers.find("memory") == std::string::npos) continue;
    const char* const name = controllers.empty() ? "memory.max" : "memory.limit_in_bytes";
    // A container may see its own group at the top, whatever the path says.
    std::filesystem::path folder = root / "sys/fs/cgroup" / controllers;
    for (const auto& step : std::filesystem::path(path)) {
      folder /= step.relative_path();
      if (std::size_t bytes = 0; std::ifstream(folder / name) >> bytes)
        lowest = std::min(lowest, bytes);
    }
  }
  return lowest;
}

}  // namespace recon
