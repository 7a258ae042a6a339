#pragma once

#include "io/inputs/parts.hpp"
#include "recon/scan/scan.hpp"

namespace recon {

/// Opens the object's signals and the water shot, where they exist, and reads no trace yet.
Signals open_signals(const Parts& parts, const ScanGeometry& geometry);

/// A few frames at a time.
void write_signals(const hdf5::File& file, const Signals& signals, const ScanGeometry& geometry);

}  // namespace recon
