#pragma once

#include <filesystem>

#include "io/inputs/input.hpp"
#include "io/outputs/output_file.hpp"
#include "recon/scan/scan.hpp"

namespace recon {

/// From any format. Converts to SI and checks types, shapes and indices; InputError names the
/// array at fault.
Scan read_scan(const Input& input);
Scan read_scan(const std::filesystem::path& path);
Scan read_scan(const hdf5::File& file);

/// Parts of a scan, which need not hold the others.
ScanGeometry read_scan_geometry(const Input& input);
Truth read_scan_truth(const Input& input);

void write_scan(const OutputFile& output, const Scan& scan);
void write_scan(const hdf5::File& file, const Scan& scan);

}  // namespace recon
