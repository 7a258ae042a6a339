#pragma once

#include <algorithm>

#include "kernels/geometry/grid.hpp"
#include "kernels/runtime/arithmetic.hpp"
#include "kernels/runtime/reduce.hpp"

namespace recon {

/// Forward differences per shortest voxel side, zero at the far edges, and their exact adjoint.
/// A field holds one image per axis, and is zero where there is no difference.
template <int Dimensions>
class Gradient {
 public:
  using Value = std::array<float, Dimensions>;

  explicit Gradient(const Grid& grid) : voxels_(grid.voxels()) {
    const Vec3<Index> strides{1, grid.size.x, Index{grid.size.x} * grid.size.y};
    for (int axis = 0; axis < Dimensions; ++axis) {
      stride_[axis] = strides[axis];
      scale_[axis] = float(grid.shortest_side() / grid.spacing[axis]);
    }
  }

  /// The next voxel along an axis or, at the edge, this one.
  [[nodiscard]] RECON_KERNEL Index next(const Site& site, int axis) const {
    return site.index + (site.has_next[axis] ? stride_[axis] : 0);
  }

  RECON_KERNEL Value of(const float* image, const Site& site) const {
    Value value;
    for (int axis = 0; axis < Dimensions; ++axis) {
      value[axis] = scale_[axis] * (image[next(site, axis)] - image[site.index]);
    }
    return value;
  }

  RECON_KERNEL float adjoint(const float* field, const Site& site) const {
    float total = 0;
    for (int axis = 0; axis < Dimensions; ++axis) {
      const float* own = field + axis * voxels_ + site.index;
      const bool inner = site.has_previous[axis];
      total += scale_[axis] * (float(inner) * own[inner ? -stride_[axis] : 0] - *own);
    }
    return total;
  }

  RECON_KERNEL float& component(float* field, const Site& site, int axis) const {
    return field[axis * voxels_ + site.index];
  }

  static RECON_KERNEL float length(const Value& value) {
    float squares = 0;
    for (int axis = 0; axis < Dimensions; ++axis) squares += value[axis] * value[axis];
    return std::sqrt(squares);
  }

  /// A quarter of the bound on the squared norm.
  [[nodiscard]] RECON_KERNEL float stiffness() const {
    float total = 0;
    for (int axis = 0; axis < Dimensions; ++axis) total += scale_[axis] * scale_[axis];
    return total;
  }

 private:
  Index voxels_;
  Index stride_[Dimensions];
  float scale_[Dimensions];
};

}  // namespace recon
