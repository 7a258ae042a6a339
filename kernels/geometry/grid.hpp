#pragma once

#include "kernels/geometry/vec3.hpp"

namespace recon {

/// A box of equal voxels along the world's axes. A 2D grid is one slice around z = 0.
struct Grid {
  int dimensions = 2;
  Extent size{1, 1, 1};
  Point spacing{1, 1, 1};
  Point center;

  [[nodiscard]] RECON_KERNEL Index voxels() const { return volume(size); }

  [[nodiscard]] RECON_KERNEL Point lengths() const {
    return spacing * Point{double(size.x), double(size.y), double(size.z)};
  }

  [[nodiscard]] double shortest_side() const {
    return std::fmin(std::fmin(spacing.x, spacing.y), dimensions == 3 ? spacing.z : spacing.x);
  }

  /// In m³, or in m² for a 2D grid.
  [[nodiscard]] double voxel_volume() const {
    return spacing.x * spacing.y * (dimensions == 3 ? spacing.z : 1);
  }

  /// The outer corner of voxel (0, 0, 0).
  [[nodiscard]] RECON_KERNEL Point corner() const { return center - 0.5 * lengths(); }

  /// The position of voxel `i`'s centre along one axis.
  [[nodiscard]] RECON_KERNEL double coordinate(int axis, int i) const {
    return center[axis] + (i - 0.5 * (size[axis] - 1)) * spacing[axis];
  }
};

}  // namespace recon
