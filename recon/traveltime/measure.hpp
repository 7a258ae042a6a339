#pragma once

#include "recon/calibration/calibration.hpp"
#include "recon/core/observer.hpp"
#include "recon/scan/dead_elements.hpp"
#include "recon/scan/layout.hpp"
#include "recon/scan/reference_medium.hpp"
#include "recon/scan/scan.hpp"
#include "recon/traveltime/measurements.hpp"

namespace recon {

/// What turning a scan into measurements brought to light.
struct Findings {
  Reference reference;
  DeadElements dead;
  Index used = 0;        ///< measurements, over all slices
  Index impossible = 0;  ///< dropped: zero, negative, infinite or absurd times
};

/// Delays against the reference medium along every usable ray, with the slices in ascending order.
/// Warns of what it drops or repairs. The geometry is the layout's, which is calibrated.
std::pair<Measurements, Findings> measure(const Scan& scan, const Picks& picks,
                                          const Calibration& calibration, const Layout& layout,
                                          const Observer& observer);

}  // namespace recon
