#pragma once

#include <cstddef>
#include <filesystem>

namespace recon {

/// The bytes that a container or a batch job allows this process: the lowest limit of its control
/// group and those above it, in version 1 or 2. SIZE_MAX when there is none.
std::size_t cgroup_memory_limit(const std::filesystem::path& root = "/");

}  // namespace recon
