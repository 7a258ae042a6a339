#pragma once

#include "recon/geometry/layout.hpp"
#include "recon/observer.hpp"
#include "recon/scan.hpp"

namespace recon {

/// Takes off /tof what cables or a trigger have added to every time, where the shortest rays
/// clearly pass through the reference medium alone and show it. Warns of what it finds.
void remove_time_offset(Scan& scan, const Layout& layout, const Observer& observer);

}  // namespace recon
