#pragma once

#include "io/hdf5.hpp"
#include "recon/scan.hpp"

namespace recon {

/// Opens /signals and /reference/signals, where they exist, and reads no trace yet.
Signals open_signals(const hdf5::File& file, const ScanGeometry& geometry);

/// A few frames at a time.
void write_signals(const hdf5::File& file, const Signals& signals, const ScanGeometry& geometry);

}  // namespace recon
