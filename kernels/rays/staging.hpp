#pragma once

#include "kernels/rays/tiled_rays.hpp"
#include "kernels/runtime/reduce.hpp"

// Kernel bodies on either side of a tiled product: voxels to cells and back, rows to paths and
// back.

namespace recon {

/// The cells that hold each voxel: one for each major axis, and more where it lies in a halo.
class Cells {
 public:
  explicit Cells(const TiledRays& rays)
      : table_(rays.placements.data()), size_(rays.tiling.size), axes_(rays.tiling.axes) {}

  template <class Visit>
  RECON_KERNEL void of(Extent voxel, const Visit& visit) const {
    for (int major = 0; major < 3; ++major) {
      if (major == axes_) break;
      const Placement* xs = table_ + major * (size_.x + size_.y + size_.z);
      const Vec3<Placement> parts{xs[voxel.x], xs[size_.x + voxel.y],
                                  xs[size_.x + size_.y + voxel.z]};
      const Index slab = parts[major].own;
      const Placement u = parts[u_axis(major)];
      const Placement v = parts[v_axis(major)];
      visit(slab + u.own + v.own);
      if (u.halo >= 0) visit(slab + u.halo + v.own);
      if (v.halo >= 0) visit(slab + u.own + v.halo);
      if (u.halo >= 0 && v.halo >= 0) visit(slab + u.halo + v.halo);
    }
  }

 private:
  const Placement* table_;
  Extent size_;
  int axes_;
};

/// The scale of a sum. A CPU adds floats. A GPU adds fixed-point fractions of the largest input,
/// because atomic integer sums do not depend on their order.
struct SumUnit {
  const double* largest = nullptr;
  float fraction = 1;

  [[nodiscard]] RECON_KERNEL float times(float counts) const {
    return largest == nullptr ? counts : counts * fraction * float(*largest);
  }
};

template <class Sum>
struct UnstageImage {
  Cells cells;
  const Sum* staged;
  SumUnit unit;
  float* image;

  RECON_KERNEL void operator()(const Site& site) const {
    float total = 0;
    cells.of(site.at, [&](Index cell) { total += float(staged[cell]); });
    image[site.index] = unit.times(total);
  }
};

template <class Sum>
struct SpreadToRows {
  const std::int32_t* ray_of_row;
  const float* weights;
  const Sum* sums;
  SumUnit unit;
  float* rows;

  SpreadToRows(const TiledRays& rays, const Sum* path_sums, SumUnit sum_unit, float* y)
      : ray_of_row(rays.distinct.group_of_row.data()),
        weights(rays.weights.data()),
        sums(path_sums),
        unit(sum_unit),
        rows(y) {}

  RECON_KERNEL void operator()(Index row) const {
    const std::int32_t ray = ray_of_row[row];
    rows[row] = unit.times(float(sums[ray])) * weights[ray];
  }
};

/// Writes what each path back-projects, and returns its magnitude.
struct CollectRows {
  GroupSum rows;
  const float* weights;
  float* loads;

  CollectRows(const TiledRays& rays, const float* y, float* path_loads)
      : rows(rays.distinct, y), weights(rays.weights.data()), loads(path_loads) {}

  RECON_KERNEL Terms<1> operator()(Index ray) const {
    const float load = rows(ray) * weights[ray];
    loads[ray] = load;
    return {std::abs(load)};
  }
};

struct Magnitude {
  const float* values;

  RECON_KERNEL Terms<1> operator()(Index i) const { return {std::abs(values[i])}; }
};

}  // namespace recon
