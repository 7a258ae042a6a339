#pragma once

#include "io/parts.hpp"
#include "recon/geometry/scan_geometry.hpp"

namespace recon {

ScanGeometry read_geometry(const Parts& parts);

enum class Sharing { none, between_shots };

/// Those of the scan's times and losses.
std::vector<Axis> measurement_axes(const ScanGeometry& geometry, Sharing sharing);

/// As /geometry and /pairs of a scan file.
void write_geometry(const hdf5::File& file, const ScanGeometry& geometry);

/// As (N, 2) int32.
void write_pairs(const hdf5::File& file, const std::string& name, const std::vector<Pair>& pairs);

}  // namespace recon
