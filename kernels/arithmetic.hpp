#pragma once

#include <cmath>

#include "kernels/portable.hpp"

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
