#pragma once

// Referring a scan to water. Each of these calibrates the array and may correct its positions.

#include <optional>

#include "recon/calibration/array_fit.hpp"
#include "recon/core/observer.hpp"
#include "recon/picking/pick_plan.hpp"

namespace recon {

/// The elements' delays are in both shots and cancel. This takes what does not out of the scan's
/// delays and the picks' losses: a change of temperature, trigger or gain.
ArrayFit use_water_shot(const Scan& scan, ScanGeometry& geometry, std::vector<float>& delays,
                        const PickPlan& plan, std::span<const Link> links,
                        std::span<TracePick> picks, const Observer& observer);

/// Rays that miss the object stand in for the water shot. `links` is left holding them.
ArrayFit use_water_rays(const Scan& scan, std::vector<float>& times, const PickPlan& plan,
                        std::vector<Link>& links, const Observer& observer);

/// Without a water shot: refers each pick's loss and frequency to what its elements give through
/// water, as fitted to these links and carried on to longer rays by a power of the length.
/// False when the links are too few or differ too much for that.
bool refer_to_water(const ScanGeometry& geometry, std::span<const Link> through_water,
                    std::span<TracePick> picks);

/// For a scan that came with times; nothing without /reference/tof.
std::optional<ArrayFit> calibrate_from_times(const Scan& scan, ScanGeometry& geometry,
                                             const PickSettings& settings,
                                             const Observer& observer);

}  // namespace recon
