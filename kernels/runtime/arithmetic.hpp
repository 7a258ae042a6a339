#pragma once

#include <cmath>

#include "kernels/runtime/portable.hpp"

// Small functions, each in the form that is fastest on a GPU and that vectorises on a CPU.

namespace recon {

RECON_KERNEL float lesser(float a, float b) {
#ifdef __CUDA_ARCH__
  return fminf(a, b);
#else
  return a < b ? a : b;
#endif
}

RECON_KERNEL float greater(float a, float b) {
#ifdef __CUDA_ARCH__
  return fmaxf(a, b);
#else
  return a > b ? a : b;
#endif
}

RECON_KERNEL float clamped(float x, float low, float high) { return lesser(greater(x, low), high); }

/// a/b to within two units in the last place.
RECON_KERNEL float quotient(float a, float b) {
#ifdef __CUDA_ARCH__
  return __fdividef(a, b);
#else
  return a / b;
#endif
}

/// floor(a·b / 2^32 + 1/2), for |a·b| < 2^52.
RECON_KERNEL int rounded_high_product(int a, int b) {
#ifdef __CUDA_ARCH__
  std::int64_t wide;  // left to itself, nvcc multiplies in 64 bits
  asm("mad.wide.s32 %0, %1, %2, 0x80000000;" : "=l"(wide) : "r"(a), "r"(b));
  return int(wide >> 32);
#else
  // Exact in a double; the sum stays positive, so that truncating is flooring.
  constexpr int lift = 1 << 20;
  return int(a * (b * 0x1p-32) + (lift + 0.5)) - lift;
#endif
}

struct Whole {
  int index;
  float value;
};

/// For 0 <= x < 2^23.
RECON_KERNEL Whole round_down(float x) {
#ifdef __CUDA_ARCH__
  // Conversions run at an eighth of the rate of additions, and this sum holds x's whole part.
  const float shifted = __fadd_rd(x, 0x1p23F);
  return {__float_as_int(shifted) - __float_as_int(0x1p23F), shifted - 0x1p23F};
#else
  const int index = static_cast<int>(x);
  return {index, static_cast<float>(index)};
#endif
}

}  // namespace recon
