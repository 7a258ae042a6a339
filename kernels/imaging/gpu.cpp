#include "kernels/imaging/gpu.hpp"

#include <limits>

#include "kernels/runtime/error.hpp"

namespace recon::gpu {

void launch(Device device, const Launch& launch) {
  if (launch.groups > std::numeric_limits<int>::max()) {
    throw InputError("the stack is too large for one call: pass fewer frames at a time");
  }
  if constexpr (RECON_HAS_CUDA) {
    if (device.is_cuda()) return launch_cuda(device.index, launch);
  }
  if constexpr (RECON_HAS_OPENCL) {
    if (device.backend == Backend::opencl) return launch_opencl(device.index, launch);
  }
  throw Error("{} cannot run the kernel {}", to_string(device), launch.kernel);
}

}  // namespace recon::gpu
