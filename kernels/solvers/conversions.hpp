#pragma once

#include "kernels/runtime/arithmetic.hpp"
#include "kernels/runtime/reduce.hpp"

// Kernel bodies between measurements and a solver, and between its image and a map.

namespace recon {

/// Counts the measured values, and adds up their sigmas' logarithms.
struct SumLogSigmas {
  const float* values;
  const float* sigma;

  RECON_KERNEL Terms<2> operator()(Index i) const {
    if (!std::isfinite(values[i])) return {0, 0};
    return {1, std::log(sigma[i])};
  }
};

/// Gives each row a weight, which is 0, like its datum, where nothing was measured.
struct WeighRows {
  /// So that one over-confident row cannot take over the steps of every voxel it passes.
  static constexpr float most_weight = 30;

  const float* values;
  const float* sigma;
  float typical_sigma;
  float* data;
  float* weights;

  RECON_KERNEL void operator()(Index i) const {
    const bool measured = std::isfinite(values[i]);
    const float weight = sigma != nullptr ? lesser(typical_sigma / sigma[i], most_weight) : 1;
    data[i] = measured ? values[i] : 0;
    weights[i] = measured ? weight : 0;
  }
};

/// Adds up the weights, and the weighted sizes of the residuals.
struct SumMisfit {
  const float* data;
  const float* weights;
  float* projection;  ///< in: A·x; out: the second sum's derivative by it

  RECON_KERNEL Terms<2> operator()(Index row) const {
    const float excess = projection[row] - data[row];
    projection[row] = std::copysign(weights[row], excess);
    return {weights[row], weights[row] * std::abs(excess)};
  }
};

struct MarkUsed {
  const float* weights;
  float* marks;

  RECON_KERNEL void operator()(Index i) const { marks[i] = weights[i] > 0 ? 1 : 0; }
};

/// From the difference in slowness. The limits undo rounding at a bound.
struct ToSoundSpeed {
  float reference;
  float slowest, fastest;
  float* image;

  RECON_KERNEL void operator()(Index i) const {
    image[i] = clamped(reference / (1 + reference * image[i]), slowest, fastest);
  }
};

struct Multiply {
  float factor;
  float* values;

  RECON_KERNEL void operator()(Index i) const { values[i] *= factor; }
};

}  // namespace recon

#ifdef RECON_BUILD_SOLVER_KERNELS
RECON_CUDA_SUM(recon::SumLogSigmas);
RECON_CUDA_SUM(recon::SumMisfit);
RECON_CUDA_FOR_EACH(recon::WeighRows);
RECON_CUDA_FOR_EACH(recon::MarkUsed);
RECON_CUDA_FOR_EACH(recon::ToSoundSpeed);
RECON_CUDA_FOR_EACH(recon::Multiply);
#endif
