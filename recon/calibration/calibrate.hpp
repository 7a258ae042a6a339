#pragma once

#include "recon/calibration/calibration.hpp"
#include "recon/core/observer.hpp"
#include "recon/picking/pick_settings.hpp"

namespace recon {

/// Calibrates a scan of /tof. Returns its corrected readings, or nothing where they stand.
std::optional<Readings> calibrate_times(const Scan& scan, const PickSettings& settings,
                                        Calibration& calibration, const Observer& observer);

/// Calibrates picks, whose times count to the onset, and refers `delays` and the picks' losses to
/// water. Returns whether the losses can be. InputError when nothing fixes time zero.
bool calibrate_picks(const Scan& scan, const PickSettings& settings, std::vector<float>& delays,
                     std::span<TracePick> picks, Calibration& calibration,
                     const Observer& observer);

}  // namespace recon
