#pragma once

#include "kernels/geometry/grid.hpp"
#include "recon/geometry/ray_set.hpp"
#include "recon/rays/ray_settings.hpp"

namespace recon {

/// The lengths that a refracting model works with, in metres.
struct RefractionScales {
  double wavelength = 0;  ///< 0 when the frequency is unknown
  double smoothing = 0;   ///< standard deviation of the blur that paths are traced through
  Grid lattice;           ///< of the travel-time fields
};

/// InputError when the model needs a frequency and has none, or one that makes no sense.
RefractionScales refraction_scales(const RaySet& rays, double speed, double scan_frequency,
                                   const Grid& grid, const RaySettings& settings);

/// Equal cubes of `spacing` whose centres span the grid and the rays. They grow where a small grid
/// in a wide array would need too many.
Grid lattice_around(const RaySet& rays, const Grid& grid, double spacing);

}  // namespace recon
