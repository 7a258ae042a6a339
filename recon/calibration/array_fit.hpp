#pragma once

#include "recon/calibration/calibration.hpp"
#include "recon/geometry/links.hpp"

namespace recon {

/// From times through water of this speed, and the delays fitted to them: fits the positions too,
/// and corrects both if that is possible and needed. The array as a whole neither shifts nor turns.
void calibrate_positions(const ScanGeometry& geometry, const LinkValues& times, double speed,
                         double scatter, Calibration& calibration);

}  // namespace recon
