#pragma once

#include "io/arrays/array_file.hpp"
#include "io/inputs/parts.hpp"

namespace recon {

/// A file or folder whose format is not known yet.
struct InputFile {
  std::filesystem::path file;
  ArrayFormat format = ArrayFormat::none;
  std::shared_ptr<const ArrayFile> arrays;  ///< null unless it is HDF5 or MAT
  const Input* input = nullptr;             ///< which names it

  /// Whether its name ends like this, such as ".csv", in any case.
  [[nodiscard]] bool ends_in(std::string_view ending) const;
  [[nodiscard]] bool is_text_table() const;
};

/// The parts that it holds, by the first format that knows it; InputError when none does.
Parts read_format(const InputFile& source);

/// A text file of nothing but numbers, in rows and columns; null for a ray table or any other file.
SharedArray read_numbers(const InputFile& source);

/// InputError when the file is of a later version than this release knows.
void require_known_version(const hdf5::File& file);

/// Those of a scan file that is open already.
Parts native_parts(const hdf5::File& file);

}  // namespace recon
