#include "recon/core/host_memory.hpp"

#include "kernels/runtime/device.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {

void require_memory(double bytes, std::string_view what, std::string_view cure) {
  const auto available = double(free_memory(cpu));
  if (bytes <= available) return;
  throw InputError("{} needs {:.3g} GB, more than there is memory ({:.3g} GB); {}", what,
                   bytes / 1e9, available / 1e9, cure);
}

}  // namespace recon
