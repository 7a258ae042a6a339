#pragma once

#include "io/inputs/parts.hpp"
#include "recon/geometry/scan_geometry.hpp"

namespace recon {

/// Gives a geometry that has its elements the pairs that the scan lists. If the positions have a
/// row for each ray instead, equal ones become one element.
void read_pairs(const Parts& parts, ScanGeometry& geometry);

/// As (N, 2) int32.
void write_pairs(const hdf5::File& file, const std::string& name, const std::vector<Pair>& pairs);

}  // namespace recon
