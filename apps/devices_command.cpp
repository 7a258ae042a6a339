#include <fmt/core.h>

#include "apps/command.hpp"
#include "kernels/runtime/device.hpp"

namespace recon {
namespace {

ExitStatus list_devices() {
  for (const Backend backend : {Backend::cpu, Backend::cuda, Backend::opencl}) {
    for (const Device device : devices(backend)) {
      const std::string obstacle = probe(device);
      fmt::print("{:<10}{}, {}\n", to_string(device), describe(device),
                 obstacle.empty() ? fmt::format("{:.1f} GB", double(free_memory(device)) / 1e9)
                                  : "not usable: " + obstacle);
    }
  }
  return ExitStatus::done;
}

}  // namespace

Action devices_command(Arguments& /*arguments*/) { return list_devices; }

}  // namespace recon
