#include <fmt/core.h>

#include "apps/command.hpp"
#include "kernels/runtime/device.hpp"

namespace recon {
namespace {

ExitStatus list_devices() {
  for (const Backend backend : {Backend::cpu, Backend::cuda, Backend::opencl}) {
    for (const Device device : devices(backend)) {
      fmt::print("{:<10}{}, {:.1f} GB\n", to_string(device), describe(device),
                 double(free_memory(device)) / 1e9);
    }
  }
  return ExitStatus::done;
}

}  // namespace

Action devices_command(Arguments& /*arguments*/) { return list_devices; }

}  // namespace recon
