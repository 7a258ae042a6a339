#pragma once

#include <memory>
#include <optional>

#include "recon/geometry/box.hpp"
#include "recon/scan/maps.hpp"
#include "recon/waves/material.hpp"

namespace recon {

/// A material, and what the truth calls it.
struct Tissue {
  Material material;
  int label = 0;

  friend bool operator==(const Tissue&, const Tissue&) = default;
};

/// A phantom of voxels, each a box of one material that reaches halfway to its neighbours. Along an
/// axis with a single voxel it has no end, so a 2D map is a prism. Around it lies the medium.
class VoxelMap {
 public:
  /// Its axes must ascend. Where it has no labels, whatever differs from `around` is scored.
  /// InputError for values that no material has.
  VoxelMap(std::shared_ptr<const Truth> voxels, Point shift, const Material& around);

  /// Of the voxels' centres, with the shift.
  [[nodiscard]] const Axes& axes() const { return axes_; }
  /// Of the voxels that differ from the medium; they may be endless.
  [[nodiscard]] const Box& bounds() const { return bounds_; }
  /// m/s, in all but gas.
  [[nodiscard]] double slowest() const { return slowest_; }
  [[nodiscard]] bool attenuates() const { return attenuates_; }
  [[nodiscard]] bool varies_in_density() const { return varies_in_density_; }

  /// Calls visit(end, tissue) for each voxel of from + t·step in turn, from t = first to last
  /// (Amanatides and Woo 1987).
  template <class Visit>
  void walk(Point from, Point step, double first, double last, const Visit& visit) const {
    Extent cell;
    Point leaves;
    for (int axis = 0; axis < 3; ++axis) {
      const std::vector<double>& walls = walls_[axis];
      cell.at(axis) =
          int(std::ranges::upper_bound(walls, from[axis] + first * step[axis]) - walls.begin()) - 1;
      leaves.at(axis) = leaving(axis, cell[axis], from, step);
    }
    for (double t = first; t < last;) {
      const int axis = leaves.x <= std::min(leaves.y, leaves.z) ? 0 : leaves.y <= leaves.z ? 1 : 2;
      if (leaves[axis] > t) visit(t = std::min(leaves[axis], last), tissue_at(cell));
      cell.at(axis) += step[axis] > 0 ? 1 : -1;
      leaves.at(axis) = leaving(axis, cell[axis], from, step);
    }
  }

 private:
  /// The t at which a line leaves a voxel along an axis. Numbers −1 and `size` are outside the map.
  [[nodiscard]] double leaving(int axis, int cell, Point from, Point step) const {
    const Index wall = step[axis] > 0 ? cell + 1 : cell;
    if (step[axis] == 0 || wall < 0 || wall >= std::ssize(walls_[axis])) return HUGE_VAL;
    return (walls_[axis][wall] - from[axis]) / step[axis];
  }

  [[nodiscard]] Tissue tissue_at(Extent cell) const;
  void survey();

  std::shared_ptr<const Truth> voxels_;
  Material around_;
  Axes axes_;
  Extent size_;
  std::array<std::vector<double>, 3> walls_;
  const float* speed_;
  const float* attenuation_;  ///< these two may be null
  const float* density_;
  Box bounds_;
  double slowest_;
  bool attenuates_ = false;
  bool varies_in_density_ = false;
};

/// The material of most voxels on a map's rim, if more than half are of one.
std::optional<Material> rim_material(const Maps& maps, const Material& fallback);

}  // namespace recon
