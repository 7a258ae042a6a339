#pragma once

#include "kernels/geometry/interpolate.hpp"
#include "kernels/runtime/launch.hpp"

namespace recon {

/// Interpolates an image linearly onto a finer grid of the same box.
struct Refine {
  Voxels coarse;
  Extent fine_size;
  float* fine;

  RECON_KERNEL void operator()(const Site& site) const {
    const Place half{0.5F, 0.5F, 0.5F};
    const Place scale = converted<float>(coarse.size) / converted<float>(fine_size);
    const Place place = (converted<float>(site.at) + half) * scale - half;
    fine[site.index] = interpolate(place, coarse.size, coarse).value;
  }
};

}  // namespace recon

#ifdef RECON_BUILD_SOLVER_KERNELS
RECON_CUDA_FOR_EACH_VOXEL(recon::Refine);
#endif
