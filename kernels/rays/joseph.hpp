#pragma once

#include "kernels/rays/path.hpp"

namespace recon {

/// Linear interpolation between the voxel centres around the ray, once a slab.
/// Joseph, IEEE Transactions on Medical Imaging 1(3), 1982.
template <int Dimensions>
struct Joseph {
  static constexpr const char* name = "joseph";
  static constexpr int voxels = Dimensions == 2 ? 2 : 4;
  static constexpr bool reciprocal = true;

  static RECON_KERNEL Path trace(const GridChord& chord, Extent /*size*/) {
    Path path = exact_path(chord);
    path.exact.u0 -= 0.5F;  // whole numbers now mark voxel centres
    path.exact.v0 -= 0.5F;
    return path;
  }

  static RECON_KERNEL Footprint<voxels> footprint(const Path& path, int slab, Plane plane) {
    const float part = path.leaves(slab) - path.enters(slab);
    const float middle = std::fma(0.5F, part, path.enters(slab));
    const Between u = between(path.exact.u(middle), plane.width);
    const float left = part * (1 - u.fraction);
    const float right = part * u.fraction;
    if constexpr (Dimensions == 2) {
      return {u.below, 0, {left, right}};
    } else {
      const Between v = between(path.exact.v(middle), plane.height);
      const float low = 1 - v.fraction;
      return {u.below, v.below, {left * low, right * low, left * v.fraction, right * v.fraction}};
    }
  }

 private:
  struct Between {
    int below;
    float fraction;
  };

  static RECON_KERNEL Between between(float position, float size) {
    const float inside = clamped(position, 0, size - 1);
    const Whole whole = round_down(inside);
    return {whole.index, inside - whole.value};
  }
};

}  // namespace recon
