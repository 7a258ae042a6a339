#pragma once

#include <optional>

#include "kernels/geometry/grid.hpp"
#include "recon/geometry/ray_set.hpp"

namespace recon {

/// What is left unset is worked out from the rays. In 2D, z is ignored.
struct GridSettings {
  std::optional<Point> spacing;
  std::optional<Extent> size;
  std::optional<Point> center;
  int dimensions = 0;  ///< how many numbers each list was given with; 0 when there was no list
};

/// Completes the settings to a grid that holds the rays, as fine as their density supports.
Grid choose_grid(const RaySet& rays, const GridSettings& settings);

/// The same for so many rays in a box.
Grid choose_grid(int dimensions, const Box& box, double rays, const GridSettings& settings);

/// The rays' box, with room for bent paths to bulge beyond each side along which rays run.
Box with_room_to_bend(const RaySet& rays);

/// The grid, with as many more voxels as it takes to hold the box; coarser ones if they would be
/// far more than the rays can resolve. What lies outside a grid would otherwise be drawn into it.
Grid extended(Grid grid, const Box& box, double rays);

}  // namespace recon
