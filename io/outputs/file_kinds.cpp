#include "io/outputs/file_kinds.hpp"

#include "io/hdf5/hdf5.hpp"
#include "io/images/png.hpp"

namespace recon {
namespace {

using Path = const std::filesystem::path&;

bool has(Path path, const char* dataset) {
  return hdf5::has_signature(path) && hdf5::File::open(path).has(dataset);
}

bool is_scan(Path path) { return has(path, "/geometry/emitters"); }
bool is_result(Path path) { return has(path, "/fit/residual"); }
bool is_matrix(Path path) { return has(path, "/matrix/indptr"); }

bool is_png_of(Path path, std::string_view kind) {
  if (!png_written_by_recon(path)) return false;
  const std::string stated = read_png_text(path)[png_kind_key];
  return stated.empty() || stated == kind;
}

}  // namespace

constexpr FileKind result_kind{"a result", is_result};
constexpr FileKind matrix_kind{"a matrix", is_matrix};
constexpr FileKind signals_kind{"a scan of A-scans",
                                [](Path path) { return is_scan(path) && has(path, "/signals"); }};
constexpr FileKind times_kind{"a scan of times alone",
                              [](Path path) { return is_scan(path) && !has(path, "/signals"); }};
constexpr FileKind simulated_scan_kind{
    "a simulated scan",
    [](Path path) { return is_scan(path) && (has(path, "/truth") || has(path, "/simulated")); }};
constexpr FileKind any_hdf5_kind{"an HDF5 file", hdf5::has_signature};
constexpr FileKind png_image_kind{"an image", [](Path path) { return is_png_of(path, "image"); }};
constexpr FileKind figure_kind{"a figure", [](Path path) { return is_png_of(path, "figure"); }};

bool has_fixed_layout(Path path) { return is_scan(path) || is_result(path) || is_matrix(path); }

}  // namespace recon
