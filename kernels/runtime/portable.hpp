#pragma once

#include <cstdint>

/// Marks a function that both the CPU and CUDA compile.
#ifdef __CUDACC__
#define RECON_KERNEL __host__ __device__ __forceinline__
#else
#define RECON_KERNEL inline
#endif

/// Promises that the iterations of the next loop are independent, and keeps it a loop for the
/// vectoriser. Under `omp simd`, GCC gives up on bodies that hold a struct.
#if defined(__CUDACC__) || defined(__clang__)
#define RECON_INDEPENDENT
#else
#define RECON_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

namespace recon {

/// Counts and offsets. 64 bits, because a system matrix can pass 2^31 entries.
using Index = std::int64_t;

template <class Integer>
RECON_KERNEL constexpr Integer ceil_div(Integer count, Integer size) {
  return (count + size - 1) / size;
}

}  // namespace recon
