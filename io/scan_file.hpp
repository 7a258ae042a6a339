#pragma once

#include <filesystem>

#include "io/output_file.hpp"
#include "recon/scan.hpp"

namespace recon {

/// Converts to SI and checks types, shapes and indices; InputError names the dataset at fault.
Scan read_scan(const std::filesystem::path& path);

/// Parts of a scan file, which need not hold the others.
ScanGeometry read_scan_geometry(const std::filesystem::path& path);
Truth read_scan_truth(const std::filesystem::path& path);

void write_scan(const OutputFile& output, const Scan& scan);
void write_scan(const hdf5::File& file, const Scan& scan);

}  // namespace recon
