#pragma once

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

struct Measured {
  Measurements measurements;  ///< with the slices in ascending order
  Findings findings;
};

/// Delays against the reference medium along every usable ray. Warns of what it drops or repairs.
/// The geometry is the layout's; that of `scan` is not looked at. Dead elements that were
/// `named` before get no second warning.
Measured measure(const Scan& scan, const Layout& layout, const Observer& observer = {},
                 const DeadElements& named = {});

}  // namespace recon
