#pragma once

#include "kernels/solvers/common.hpp"

// The steps of recon/optimize/sart.cpp.

namespace recon::sart {

/// Turns a projection into each row's weighted residual per length. Returns a Record's terms.
struct Correction {
  const float* data;
  const float* weights;
  const float* lengths;
  float least_length;
  float* projection;

  RECON_KERNEL Terms<2> operator()(Index i) const {
    const float residual = weights[i] > 0 ? data[i] - projection[i] : 0;
    const float correction =
        lengths[i] > 0 ? weights[i] * weights[i] * residual / greater(lengths[i], least_length) : 0;
    projection[i] = correction;
    return {residual * residual, 0.5F * correction * residual};
  }
};

struct Correct {
  const float* back_projection;
  const float* coverage;
  float least_coverage;
  Bounds bounds;
  float* image;

  RECON_KERNEL void operator()(Index i) const {
    image[i] = bounds(image[i] + back_projection[i] / greater(coverage[i], least_coverage));
  }
};

}  // namespace recon::sart

#ifdef RECON_BUILD_SOLVER_KERNELS
RECON_CUDA_SUM(recon::sart::Correction);
RECON_CUDA_FOR_EACH(recon::sart::Correct);
#endif
