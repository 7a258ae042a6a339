#include "io/inputs/input_formats.hpp"

#include <algorithm>

#include "io/text/lower_case.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {

/// Nothing when the source is of another format. To add one, write such a function in a file of its
/// own, and name it here.
using Reader = std::optional<Parts>(const InputFile&);

Reader read_kit_folder, read_kit_geometry, read_karmanos, read_native, read_table;
constexpr Reader* readers[] = {read_kit_folder, read_kit_geometry, read_karmanos, read_native,
                               read_table};

bool InputFile::ends_in(std::string_view ending) const {
  return lower_case(file.string()).ends_with(ending);
}

bool InputFile::is_text_table() const {
  constexpr std::string_view endings[] = {".csv", ".tsv", ".txt", ".dat", ".data", ".sgt"};
  return !arrays && std::ranges::any_of(endings, [&](auto ending) { return ends_in(ending); });
}

Parts read_format(const InputFile& source) {
  for (Reader* const reader : readers) {
    if (std::optional<Parts> parts = reader(source)) {
      parts->name = source.file.string();
      return std::move(*parts);
    }
  }
  throw InputError(
      "{} is {}; check that it is a complete HDF5 file, a MAT file (-v7 or -v7.3), or a ray table "
      "whose name ends in .csv or .sgt. From a spreadsheet save CSV, and from NumPy use h5py",
      source.file.string(),
      std::filesystem::is_empty(source.file) ? "empty" : "of no known format");
}

}  // namespace recon
