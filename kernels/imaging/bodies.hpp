#pragma once

// The .h files beside this one are written in what C++, CUDA and OpenCL C 1.2 have in common. Here
// is their dialect for C++ and CUDA; kernels/opencl/dialect.cl has the one for OpenCL, whose
// program is that file followed by the #include list below. CUDA and OpenCL also share their
// schedules, which stand under `#if ON_GPU`. The CPU's are in kernels/imaging/cpu/.

#include <cmath>
#include <cstdint>

#include "kernels/runtime/portable.hpp"

#define GLOBAL
#define LOCAL
#define RESTRICT __restrict__
#define ANY(Type) auto
#define FOR_ANY(Type) template <class Type>  // NOLINT(bugprone-macro-parentheses)
#define OF(Type) <Type>                      // NOLINT(bugprone-macro-parentheses)

#ifdef __CUDACC__
#define ON_GPU 1
#define FUNCTION static __device__ __forceinline__
#define KERNEL static __global__
#define GROUP_KERNEL(threads) static __global__ __launch_bounds__(threads)
#define SHARED __shared__ __align__(16)
#define UNROLL _Pragma("unroll")
#define KEEP_ROLLED _Pragma("unroll 1")
#define GROUP blockIdx.x
#define THREAD ((int)threadIdx.x)
#define BARRIER() __syncthreads()
#define popcount __popc
#define add_distance __usad
#else
#define ON_GPU 0
#define FUNCTION [[gnu::always_inline]] inline
#define KERNEL FUNCTION
#define UNROLL _Pragma("GCC unroll 32")
#endif

namespace recon::body {

using uchar = std::uint8_t;
using ushort = std::uint16_t;
using uint = std::uint32_t;
using std::fabs, std::fma, std::ilogb, std::isfinite, std::isnan, std::ldexp, std::sqrt;

template <class T>
FUNCTION T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
FUNCTION T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
FUNCTION T clamp(T value, T low, T high) {
  return min(max(value, low), high);
}

template <class T>
FUNCTION T abs_diff(T a, T b) {
  return max(a, b) - min(a, b);
}

FUNCTION int as_int(float value) { return __builtin_bit_cast(int, value); }
FUNCTION float as_float(int bits) { return __builtin_bit_cast(float, bits); }

// clang-format off
#include "kernels/imaging/pixels.h"
#include "kernels/imaging/blend.h"
#include "kernels/imaging/convolve.h"
#include "kernels/imaging/features.h"
#include "kernels/imaging/search.h"
#include "kernels/imaging/block_match.h"
#include "kernels/imaging/semi_global.h"
#include "kernels/imaging/disparity_map.h"
// clang-format on

}  // namespace recon::body
