#pragma once

#include <span>

#include "kernels/signals/types.hpp"
#include "recon/geometry/scan_geometry.hpp"

namespace recon {

/// Moves a pick by whole periods if noise left its cycle in doubt, and an image of all picks then
/// explains it. What many rays show is in that image, and so stays. Returns how many it moved.
Index repair_skips(const ScanGeometry& geometry, std::span<const TracePick> picks, double period,
                   std::span<float> delays);

}  // namespace recon
