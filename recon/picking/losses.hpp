#pragma once

#include <span>

#include "recon/picking/pick_plan.hpp"

namespace recon {

/// Fills the readings' losses, wherever they have a delay.
///
/// Focusing moves energy between neighbouring rays, and interference distorts single pulses. The
/// more the picks show of that, the more each loss is taken from the energy and the spectral shift
/// of its whole Fresnel zone.
void estimate_losses(const ScanGeometry& geometry, const PickPlan& plan,
                     std::span<const TracePick> picks, Readings& readings);

}  // namespace recon
