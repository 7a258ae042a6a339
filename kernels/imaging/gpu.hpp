#pragma once

#include <initializer_list>
#include <string_view>

#include "kernels/runtime/device.hpp"
#include "kernels/runtime/portable.hpp"

namespace recon::gpu {

struct Argument {
  const void* value;
  std::size_t bytes;
};

/// One run of a kernel of kernels/imaging/*.h.
struct Launch {
  std::string_view kernel;
  Index groups;
  int threads;
  std::initializer_list<Argument> arguments;
};

void launch(Device device, const Launch& launch);

// Each in its back end's folder.
void launch_cuda(int index, const Launch& launch);
void launch_opencl(int index, const Launch& launch);

}  // namespace recon::gpu
