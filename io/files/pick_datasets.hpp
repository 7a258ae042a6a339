#pragma once

#include "io/hdf5/hdf5.hpp"
#include "recon/calibration/calibration.hpp"

namespace recon {

/// Whether they were corrected, and by how much.
std::string describe_positions(const Calibration& calibration);

/// The groups /faults and /calibration, and /onset.
void write_pick_report(const hdf5::File& file, const Picks& picks, const Calibration& calibration,
                       const ScanGeometry& geometry);

}  // namespace recon
