#pragma once

#include "io/outputs/output_file.hpp"

// The kinds of HDF5 and PNG files. An HDF5 file's kind follows from its datasets, so it is known of
// the files of every release.

namespace recon {

extern const FileKind result_kind, matrix_kind;
extern const FileKind signals_kind, times_kind, simulated_scan_kind;
extern const FileKind any_hdf5_kind, png_image_kind, figure_kind;

/// Whether an HDF5 file is a scan, a result or a matrix.
bool has_fixed_layout(const std::filesystem::path& path);

/// The text of a PNG that says "image" or "figure". Up to release 0.2.0 there was none.
inline constexpr const char* png_kind_key = "Kind";

}  // namespace recon
