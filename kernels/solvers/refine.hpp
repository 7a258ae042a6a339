#pragma once

#include "kernels/arithmetic.hpp"
#include "kernels/launch.hpp"

namespace recon {

/// Interpolates an image linearly onto a finer grid of the same box.
struct Refine {
  const float* coarse;
  Extent coarse_size;
  Extent fine_size;
  float* fine;

  RECON_KERNEL void operator()(const Site& site) const {
    Extent below;
    Extent above;
    Vec3<float> fraction;
    for (int axis = 0; axis < 3; ++axis) {
      const float scale = float(coarse_size[axis]) / float(fine_size[axis]);
      const float at =
          clamped((float(site.at[axis]) + 0.5F) * scale - 0.5F, 0, float(coarse_size[axis] - 1));
      below.at(axis) = int(at);
      above.at(axis) = std::min(int(at) + 1, coarse_size[axis] - 1);
      fraction.at(axis) = at - float(int(at));
    }
    const auto mix = [](float a, float b, float t) { return a + t * (b - a); };
    const auto along_x = [&](int y, int z) {
      const float* row = coarse + (Index{z} * coarse_size.y + y) * coarse_size.x;
      return mix(row[below.x], row[above.x], fraction.x);
    };
    const auto along_y = [&](int z) {
      return mix(along_x(below.y, z), along_x(above.y, z), fraction.y);
    };
    fine[site.index] = mix(along_y(below.z), along_y(above.z), fraction.z);
  }
};

}  // namespace recon
