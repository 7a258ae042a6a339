#pragma once

#include "kernels/cuda/launch.cuh"
#include "kernels/runtime/array.hpp"
#include "kernels/runtime/reduce.hpp"

namespace recon::cuda {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = ~0U;

/// Combines one value from each thread of the block; thread 0 gets the result.
template <class Combine, class T>
__device__ T reduce_block(T value) {
  __shared__ T of_warp[warp_size];
  const auto reduce_warp = [](T v) {
    for (int step = warp_size / 2; step > 0; step /= 2) {
      v = Combine{}(v, __shfl_down_sync(whole_warp, v, step));
    }
    return v;
  };
  value = reduce_warp(value);
  __syncthreads();  // an earlier call may still be reading
  if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = value;
  __syncthreads();
  return reduce_warp(threadIdx.x < blockDim.x / warp_size ? of_warp[threadIdx.x] : T{});
}

template <class Combine, class Body>
__global__ void __launch_bounds__(block_size)
    reduce_pieces_kernel(Index count, Body body, double* pieces) {
  Terms<term_count<Body>> partial{};
  for (Index i = thread_index(); i < count; i += Index{gridDim.x} * block_size) {
    const auto value = body(i);
#pragma unroll
    for (int t = 0; t < term_count<Body>; ++t) partial[t] = Combine{}(partial[t], value[t]);
  }
#pragma unroll
  for (int t = 0; t < term_count<Body>; ++t) {
    const double total = reduce_block<Combine>(double{partial[t]});
    if (threadIdx.x == 0) pieces[t * gridDim.x + blockIdx.x] = total;
  }
}

template <class Combine>
__global__ void reduce_totals_kernel(const double* pieces, int count, double* totals) {
  const double piece = threadIdx.x < count ? pieces[blockIdx.x * count + threadIdx.x] : 0;
  const double total = reduce_block<Combine>(piece);
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

template <class Combine, class Body>
void reduce(int device, Index count, const Body& body, double* totals) {
  constexpr unsigned most_blocks = 1024;
  const unsigned blocks = std::clamp(blocks_for(count), 1U, most_blocks);
  Array<double> pieces({Backend::cuda, device}, blocks * term_count<Body>);
  cudaStream_t stream = activate(device);
  reduce_pieces_kernel<Combine><<<blocks, block_size, 0, stream>>>(count, body, pieces.data());
  reduce_totals_kernel<Combine>
      <<<term_count<Body>, most_blocks, 0, stream>>>(pieces.data(), blocks, totals);
  check_launch();
}

}  // namespace recon::cuda

/// Builds the CUDA side of reduce for one body.
#define RECON_CUDA_REDUCE(Combine, ...) \
  template void recon::cuda::reduce<Combine>(int, recon::Index, const __VA_ARGS__&, double*)
