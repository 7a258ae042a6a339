#pragma once

#include <span>

#include "recon/calibration/element_fit.hpp"
#include "recon/picking/pick_plan.hpp"

namespace recon {

/// One value of the links' picks, where no trace was clipped.
Observations unclipped(std::span<const Link> links, std::span<const TracePick> picks,
                       float TracePick::*value);

/// Without a water shot: refers each pick's loss and frequency to what its elements give through
/// water, as fitted to these links and carried on to longer rays by a power of the length.
/// False when the links are too few or differ too much for that.
bool refer_to_water(const ScanGeometry& geometry, std::span<const Link> through_water,
                    std::span<TracePick> picks);

/// Fills the readings' losses, wherever they have a delay.
///
/// Focusing moves energy between neighbouring rays, and interference distorts single pulses. The
/// more the picks show of that, the more each loss is taken from the energy and the spectral shift
/// of its whole Fresnel zone.
void estimate_losses(const ScanGeometry& geometry, const PickPlan& plan,
                     std::span<const TracePick> picks, Readings& readings);

}  // namespace recon
