#pragma once

#include "kernels/runtime/arithmetic.hpp"

namespace recon {

/// Replaces each lone sample that towers over the four around it, as no sampled pulse does, by the
/// mean of the nearest two. The rows have no offset, and zeros are taken to lie beyond them.
struct Despike {
  const float* rows;
  int columns;
  float* mended;

  RECON_KERNEL void operator()(Index i) const {
    const int t = int(i % columns);
    const auto at = [&](int step) {
      return t + step >= 0 && t + step < columns ? rows[i + step] : 0;
    };
    const float around = greater(greater(std::abs(at(-2)), std::abs(at(-1))),
                                 greater(std::abs(at(1)), std::abs(at(2))));
    mended[i] = std::abs(rows[i]) > 4 * around ? (at(-1) + at(1)) / 2 : rows[i];
  }
};

}  // namespace recon
