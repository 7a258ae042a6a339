#pragma once

#include "io/hdf5/hdf5.hpp"
#include "recon/signals/pick.hpp"

namespace recon {

/// Lines for a terminal; none for a scan that was neither picked nor calibrated.
std::string summarize(const PickReport& report, const ScanGeometry& geometry);

/// The groups /faults and /calibration, and /onset.
void write_pick_report(const hdf5::File& file, const PickReport& report,
                       const ScanGeometry& geometry);

}  // namespace recon
