#pragma once

#include "recon/simulation/scanner.hpp"

namespace recon {

/// Gaussian pulses that are delayed and weakened as the times and losses of the two shots say.
Recording ray_pulses(const Scanner& scanner, const ScanGeometry& geometry, const Channels& channels,
                     Readings object, Readings water);

}  // namespace recon
