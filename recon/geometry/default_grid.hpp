#pragma once

#include "kernels/geometry/grid.hpp"
#include "recon/geometry/ray_set.hpp"
#include "recon/settings.hpp"

namespace recon {

/// Completes the settings to a grid that holds the rays, as fine as their density supports.
Grid choose_grid(const RaySet& rays, const GridSettings& settings);

}  // namespace recon
