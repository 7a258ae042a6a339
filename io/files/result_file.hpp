#pragma once

#include <filesystem>
#include <string>

#include "io/outputs/output_file.hpp"
#include "recon/pipeline.hpp"
#include "recon/traveltime/scan_matrix.hpp"

namespace recon {

/// `config` is the text of the resolved config.
void write_result(const OutputFile& output, const Result& result, const std::string& config);
void write_result(const hdf5::File& file, const Result& result, const std::string& config);

/// The maps of a result file, from whichever program.
Maps read_result_maps(const std::filesystem::path& path);

void write_matrix(const OutputFile& output, const ScanMatrix& matrix);

}  // namespace recon
