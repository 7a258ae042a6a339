#pragma once

#include <filesystem>

#include "io/arrays/stored_array.hpp"

namespace recon {

/// A file of named arrays: HDF5 or MAT. In the latter, names are as MATLAB writes them, such as
/// `times`, `scan.times`, `modules(3).positions` or `shots{2}.times`.
class ArrayFile {
 public:
  virtual ~ArrayFile() = default;

  /// Null when there is none of that name. It stays valid without this object.
  [[nodiscard]] virtual SharedArray find(const std::string& name) const = 0;
  [[nodiscard]] virtual std::vector<std::string> names() const = 0;
};

enum class ArrayFormat { none, hdf5, mat5, mat73 };

/// By its content; InputError when the file cannot be read at all.
ArrayFormat array_format(const std::filesystem::path& path);

/// InputError when it is neither HDF5 nor MAT.
std::shared_ptr<const ArrayFile> open_arrays(const std::filesystem::path& path);
std::shared_ptr<const ArrayFile> arrays_in(const hdf5::File& file);
std::shared_ptr<const ArrayFile> open_mat73(const std::filesystem::path& path);

SharedArray dataset_array(const hdf5::Dataset& dataset, bool from_matlab);
[[noreturn]] void refuse_matlab_object(const std::string& where);

/// As ArrayFile::find, with an InputError that lists what there is in place of null.
SharedArray require_array(const ArrayFile& file, const std::filesystem::path& path,
                          const std::string& name);

/// Such as "it holds a, b, c", for a message.
std::string describe_contents(const ArrayFile& file);

}  // namespace recon
