#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

namespace recon::cuda {

/// Throws Error, naming the action, unless the status is success.
void check(cudaError_t status, std::string_view action);

/// Makes the device current on this thread and returns the stream that all its work goes through.
cudaStream_t activate(int index);

int attribute(int index, cudaDeviceAttr which);

/// Fails if the build has no code that the current device and its driver can run.
cudaError_t load_a_kernel();

}  // namespace recon::cuda
