#include "recon/rays/refraction_scales.hpp"

#include <algorithm>

#include "kernels/geometry/interpolate.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {

Grid lattice_around(const RaySet& rays, const Grid& grid, double spacing) {
  const Box box = ray_statistics(rays).box;
  const double most_nodes = std::clamp(4.0 * double(grid.voxels()), 1e6, 1e9);
  Grid lattice{.dimensions = grid.dimensions};
  for (double nodes = INFINITY; nodes > most_nodes; spacing *= 1.1) {
    nodes = 1;
    for (int axis = 0; axis < grid.dimensions; ++axis) {
      // Counted from the first voxel: nodes between the voxels would blur the image.
      const double origin = grid.coordinate(axis, 0);
      const double high = std::max(box.high[axis], grid.coordinate(axis, grid.size[axis] - 1));
      const double first = std::floor((std::min(box.low[axis], origin) - origin) / spacing + 1e-6);
      const double last = std::max(first + 1, std::ceil((high - origin) / spacing - 1e-6));
      nodes *= last - first + 1;
      lattice.size.at(axis) = int(std::min(last - first + 1, most_nodes));
      lattice.spacing.at(axis) = spacing;
      lattice.center.at(axis) = origin + 0.5 * (first + last) * spacing;
    }
  }
  return lattice;
}

RefractionScales refraction_scales(const RaySet& rays, double speed, double scan_frequency,
                                   const Grid& grid, const RaySettings& settings) {
  const double frequency = settings.frequency.value_or(scan_frequency);
  if (frequency == 0 && settings.model == fresnel_model) {
    throw InputError(
        "rays.model: fresnel needs the pulse's frequency, which the scan does not state; set "
        "rays.frequency, such as `1 MHz`, or use the model bent");
  }
  const double length = ray_statistics(rays).mean_length;
  RefractionScales scales{frequency > 0 ? speed / frequency : 0};
  if (scales.wavelength > length) {
    throw InputError(
        "a pulse of {:g} Hz has a wavelength of {:.3g} m, more than the rays' {:.3g} m; set "
        "rays.frequency with its unit, such as `1 MHz`",
        frequency, scales.wavelength, length);
  }
  // A wave does not follow detail finer than its Fresnel zone; this is half the zone's radius.
  scales.smoothing = settings.smoothing.value_or(0.25 * std::sqrt(scales.wavelength * length));
  if (scales.smoothing > length) {
    throw InputError(
        "rays.smoothing: {:g} m is more than the rays' {:.3g} m; give its unit, such "
        "as `2 mm`",
        scales.smoothing, length);
  }
  const double voxel = std::pow(grid.voxel_volume(), 1.0 / grid.dimensions);
  scales.lattice = lattice_around(rays, grid, std::max(voxel, 0.5 * scales.smoothing));
  return scales;
}

}  // namespace recon
