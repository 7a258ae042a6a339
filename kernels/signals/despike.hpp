#pragma once

#include "kernels/runtime/arithmetic.hpp"

namespace recon {

/// Replaces each spike by the mean of its two neighbours. Rows must have zero offset; they are
/// padded with zeros.
struct Despike {
  /// A band-limited pulse has no sample this many times the largest of the four around it.
  static constexpr float spike_ratio = 4;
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
    mended[i] = std::abs(rows[i]) > spike_ratio * around ? (at(-1) + at(1)) / 2 : rows[i];
  }
};

}  // namespace recon
