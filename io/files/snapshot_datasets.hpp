#pragma once

#include "io/hdf5/hdf5.hpp"
#include "recon/scan/maps.hpp"

namespace recon {

/// The group /snapshots of a scan file.
void write_snapshots(const hdf5::File& file, const Snapshots& snapshots);

}  // namespace recon
