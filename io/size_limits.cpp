#include "io/size_limits.hpp"

#include "kernels/device.hpp"
#include "kernels/error.hpp"

namespace recon {

void require_memory(double bytes, std::string_view what) {
  const auto available = double(free_memory(cpu));
  if (bytes <= available) return;
  throw InputError("{} needs {:.3g} GB, more than there is memory ({:.3g} GB); split the data",
                   what, bytes / 1e9, available / 1e9);
}

}  // namespace recon
