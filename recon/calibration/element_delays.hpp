#pragma once

#include "recon/core/observer.hpp"
#include "recon/scan/scan.hpp"

namespace recon {

/// Takes off /tof the delays of single channels, which no water shot cancels, as far as they
/// can be told from an object. Warns of what it finds. What all elements have in common
/// is left to remove_time_offset.
void remove_element_delays(Readings& readings, const ScanGeometry& geometry,
                           const Observer& observer);

}  // namespace recon
