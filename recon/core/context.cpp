#include "recon/core/context.hpp"

#include <algorithm>

#include "kernels/runtime/error.hpp"

namespace recon {

Device Context::device_for(double cpu_seconds) const {
  if (device.starts_with("opencl")) {
    throw InputError(
        "device {}: only convolve, blend and stereo run on OpenCL; use auto, cpu or cuda", device);
  }
  return choose_device(device, cpu_seconds, observer.warn);
}

double Context::available_bytes(Device on) const {
  return double(std::min(memory_limit.value_or(SIZE_MAX), free_memory(on)));
}

void Context::require_bytes(Device on, double bytes, std::string_view cure) const {
  const double available = available_bytes(on);
  if (bytes <= available) return;
  throw InputError("this needs about {:.1f} MB on {}, but {} {:.1f} MB; {}", bytes / 1e6,
                   to_string(on),
                   memory_limit == std::size_t(available) ? "memory_limit is" : "it has only",
                   available / 1e6, cure);
}

void require_memory(double bytes, std::string_view what, std::string_view cure) {
  const auto available = double(free_memory(cpu));
  if (bytes <= available) return;
  throw InputError("{} needs {:.3g} GB, more than there is memory ({:.3g} GB); {}", what,
                   bytes / 1e9, available / 1e9, cure);
}

}  // namespace recon
