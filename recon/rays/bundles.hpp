#pragma once

#include "kernels/rays/ray_groups.hpp"
#include "recon/geometry/ray_set.hpp"

namespace recon {

/// As a fraction of the mean length of the rays.
inline constexpr double bundle_width = 1.0 / 12;

/// Groups the rays that run side by side: those whose ends fall in the same two cubes.
RayGroups bundle_rays(Device device, const RaySet& rays);

}  // namespace recon
