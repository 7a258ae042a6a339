#pragma once

#include "recon/core/observer.hpp"
#include "recon/scan/layout.hpp"
#include "recon/scan/scan.hpp"

namespace recon {

/// Not missing, and no placeholder for that.
inline bool is_time(float value) { return value > 0 && value < HUGE_VALF; }

/// Whether the times stand alone, with no water shot to cancel the delays of trigger and cables.
inline bool has_bare_times(const Readings& readings) {
  return readings.delay.empty() && readings.reference_tof.empty();
}

/// In s: what cables or a trigger have added to every time, where the shortest rays
/// clearly pass through the reference medium alone and show it. Warns of what it finds.
double find_time_offset(const Scan& scan, const std::vector<float>& tof, const Observer& observer);

}  // namespace recon
