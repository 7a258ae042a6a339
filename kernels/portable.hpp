#pragma once

#include <cstdint>

/// Marks a function that both the CPU and CUDA compile.
#ifdef __CUDACC__
#define RECON_KERNEL __host__ __device__ __forceinline__
#else
#define RECON_KERNEL inline
#endif

namespace recon {

/// Counts and offsets. 64 bits, because a system matrix can pass 2^31 entries.
using Index = std::int64_t;

template <class Integer>
RECON_KERNEL constexpr Integer ceil_div(Integer count, Integer size) {
  return (count + size - 1) / size;
}

}  // namespace recon
