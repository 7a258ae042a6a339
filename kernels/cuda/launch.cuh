#pragma once

#include "kernels/cuda/cuda_backend.hpp"
#include "kernels/runtime/launch.hpp"

namespace recon::cuda {

inline constexpr int block_size = 256;

inline unsigned blocks_for(Index threads) { return ceil_div<Index>(threads, block_size); }

inline __device__ Index thread_index() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }

inline void check_launch() { check(cudaGetLastError(), "launching a kernel"); }

template <class Body>
__global__ void __launch_bounds__(block_size) each_kernel(Index count, Body body) {
  if (const Index i = thread_index(); i < count) body(i);
}

template <class Body>
void for_each(int device, Index count, const Body& body) {
  each_kernel<<<blocks_for(count), block_size, 0, activate(device)>>>(count, body);
  check_launch();
}

template <class Body>
__global__ void __launch_bounds__(block_size) each_voxel_kernel(Extent size, Body body) {
  const Extent at{int(blockIdx.x * blockDim.x + threadIdx.x),
                  int(blockIdx.y * blockDim.y + threadIdx.y), int(blockIdx.z)};
  if (at.x < size.x && at.y < size.y) body(site_at(at, size));
}

template <class Body>
void for_each_voxel(int device, Extent size, const Body& body) {
  const dim3 block(32, block_size / 32);
  const dim3 blocks(ceil_div<unsigned>(size.x, block.x), ceil_div<unsigned>(size.y, block.y),
                    size.z);
  each_voxel_kernel<<<blocks, block, 0, activate(device)>>>(size, body);
  check_launch();
}

}  // namespace recon::cuda

/// Builds the CUDA side of for_each for one body.
#define RECON_CUDA_FOR_EACH(...) \
  template void recon::cuda::for_each(int, recon::Index, const __VA_ARGS__&)

/// Builds the CUDA side of for_each_voxel for one body.
#define RECON_CUDA_FOR_EACH_VOXEL(...) \
  template void recon::cuda::for_each_voxel(int, recon::Extent, const __VA_ARGS__&)
