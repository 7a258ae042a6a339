#pragma once

#include "io/inputs/parts.hpp"
#include "recon/geometry/scan_geometry.hpp"

namespace recon {

ScanGeometry read_geometry(const Parts& parts);

enum class Sharing { none, between_positions };

/// Those of the scan's times and losses.
std::vector<Axis> measurement_axes(const ScanGeometry& geometry, Sharing sharing);

/// As /geometry and /pairs of a scan file.
void write_geometry(const hdf5::File& file, const ScanGeometry& geometry);

}  // namespace recon
