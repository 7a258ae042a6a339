#pragma once

#include <vector>

#include "recon/core/context.hpp"
#include "recon/geometry/default_grid.hpp"
#include "recon/rays/ray_operator.hpp"
#include "recon/scan/layout.hpp"
#include "recon/scan/scan.hpp"

namespace recon {

/// A scan's system matrix, with what its rows and columns stand for.
struct ScanMatrix {
  HostMatrix csr;
  Axes axes;
  std::vector<Pair> pairs;
  std::vector<Index> measurement;  ///< each row's place in the scan's flattened times
};

/// A row for each finite time between two distinct points, in the scan's order, whatever its value.
ScanMatrix scan_matrix(const Scan& scan, const Readings& readings, const Layout& layout,
                       const GridSettings& grid_settings, const RaySettings& rays,
                       const Context& context);

/// system_matrix on the context's device. InputError when it cannot fit, or depends on the image.
HostMatrix export_matrix(const RaySet& rays, const Grid& grid, const RaySettings& settings,
                         const Context& context);

}  // namespace recon
