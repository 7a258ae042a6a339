#pragma once

#include "kernels/geometry/grid.hpp"
#include "recon/core/observer.hpp"
#include "recon/geometry/ray_set.hpp"

namespace recon {

/// Warns when the rays hardly cross one another. InputError when the
/// grid cannot be meant for these rays.
void check_coverage(const RaySet& rays, const Grid& grid, const Observer& observer);

}  // namespace recon
