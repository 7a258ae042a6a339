#pragma once

// Referring a scan to water. Each of these calibrates the array and may correct its positions.

#include <optional>

#include "recon/calibration/array_fit.hpp"
#include "recon/core/observer.hpp"
#include "recon/picking/pick_plan.hpp"

namespace recon {

/// The elements' delays are in both shots and cancel. This takes what does not out of the scan's
/// delays and the picks' losses: a change of temperature, trigger or gain.
Calibration use_water_shot(Scan& scan, const PickPlan& plan, std::span<const Link> links,
                           std::span<TracePick> picks, const Observer& observer);

/// Rays that miss the object stand in for the water shot. `links` is left holding them.
Calibration use_water_rays(Scan& scan, const PickPlan& plan, std::vector<Link>& links,
                           const Observer& observer);

/// For a scan that came with times; nothing without /reference/tof.
std::optional<Calibration> calibrate_from_times(Scan& scan, const PickSettings& settings,
                                                const Observer& observer);

}  // namespace recon
