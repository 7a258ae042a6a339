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

}  // namespace recon
