#pragma once

#include "kernels/rays/ray_groups.hpp"
#include "recon/geometry/ray_set.hpp"
#include "recon/optimize/solver.hpp"

namespace recon {

/// As a fraction of the mean length of the rays.
inline constexpr double bundle_width = 1.0 / 12;

/// Space cut into cubes one bundle wide.
struct Neighbourhoods {
  std::vector<std::int32_t> of_point;
  bool reciprocal;

  explicit Neighbourhoods(const RaySet& rays);

  /// The cube that a ray counts as sent from. It is the same for all rays of a bundle.
  [[nodiscard]] std::int32_t source(RayEnds ray) const {
    return reciprocal ? std::min(of_point[ray.from], of_point[ray.to]) : of_point[ray.from];
  }
};

/// Groups the rays that run side by side: those whose ends fall in the same two cubes.
RayGroups bundle_rays(Device device, const RaySet& rays);

/// The bundles as a solver takes them.
inline RowGroups row_groups(const RayGroups& bundles) {
  return {bundles.size(), bundles.first_row.data(), bundles.rows.data(), bundle_width};
}

}  // namespace recon
