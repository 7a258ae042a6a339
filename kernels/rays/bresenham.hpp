#pragma once

#include "kernels/rays/path.hpp"

namespace recon {

/// One voxel a slab, on the line from the voxel that holds the ray's start up to, but not
/// including, the one that holds its end. Bresenham, IBM Systems Journal 4(1), 1965.
template <int Dimensions>
struct Bresenham {
  static constexpr const char* name = "bresenham";
  static constexpr int voxels = 1;
  static constexpr bool reciprocal = false;

  static RECON_KERNEL Path trace(const GridChord& chord, Extent size) {
    const Extent a = voxel_at(chord.from, size);
    const Extent d = voxel_at(chord.to, size) - a;
    const int axis = major_axis(d);
    const int steps = d[axis] == 0 ? 1 : std::abs(d[axis]);
    Path path{};
    path.snapped = {slope(d[u_axis(axis)], d[axis]), slope(d[v_axis(axis)], d[axis]),
                    std::int16_t(a[axis]), std::int16_t(a[u_axis(axis)]),
                    std::int16_t(a[v_axis(axis)])};
    path.backwards = d[axis] < 0;
    path.enter = float(path.backwards ? a[axis] + 1 - steps : a[axis]);
    path.leave = path.enter + float(steps);
    path.weight = float(chord.length / steps);
    path.axis = std::int16_t(axis);
    return path;
  }

  static RECON_KERNEL Footprint<1> footprint(const Path& path, int slab, Plane /*plane*/) {
    const VoxelLine& line = path.snapped;
    const int twice_k = 2 * (slab - line.slab);
    return {line.u + rounded_high_product(twice_k, line.du),
            Dimensions == 3 ? line.v + rounded_high_product(twice_k, line.dv) : 0,
            {1}};
  }

 private:
  static RECON_KERNEL Extent voxel_at(Point point, Extent size) {
    const auto along = [&](int axis) {
      return int(std::fmin(std::fmax(point[axis] + boundary_slack, 0.0), size[axis] - 1.0));
    };
    return {along(0), along(1), along(2)};
  }

  // Just short of rise/run, so that halves round towards the start. Exact for runs under 2^15.
  static RECON_KERNEL std::int32_t slope(int rise, int run) {
    if (rise == 0) return 0;
    const auto size = std::int32_t(std::ceil(std::abs(rise * 0x1p31 / run)) - 1);
    return (rise < 0) == (run < 0) ? size : -size;
  }
};

}  // namespace recon
