#pragma once

#include "recon/geometry/default_grid.hpp"
#include "recon/scan/layout.hpp"

namespace recon {

/// The grid for a scan's rays. It follows the nominal array, and not its corrected positions or
/// its dead elements, so that all scans from one scanner get the same.
Grid scanner_grid(const ScanGeometry& geometry, const RaySet& rays, const GridSettings& settings);

}  // namespace recon
