#include "kernels/cuda/cuda_backend.hpp"

namespace recon::cuda {
namespace {

__global__ void empty_kernel() {}

}  // namespace

cudaError_t load_a_kernel() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, empty_kernel);
}

}  // namespace recon::cuda
