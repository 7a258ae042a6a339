#pragma once

#include "io/hdf5.hpp"
#include "recon/geometry/scan_geometry.hpp"

namespace recon {

/// /geometry and /pairs of a scan file.
ScanGeometry read_geometry(const hdf5::File& file);
void write_geometry(const hdf5::File& file, const ScanGeometry& geometry);

/// As (N, 2) int32.
void write_pairs(const hdf5::File& file, const std::string& name, const std::vector<Pair>& pairs);

}  // namespace recon
