#pragma once

#include <array>

#include "io/output_file.hpp"
#include "recon/pipeline.hpp"

namespace recon {

/// A finished job, as its outputs show it.
struct JobRecord {
  const Result& result;
  std::string config;  ///< resolved
  std::string scan_name;
  std::string summary;
  std::vector<std::string> warnings;
};

/// Returns the paths that it wrote.
using Writer = std::function<std::vector<std::filesystem::path>(const JobRecord&)>;

/// Keeps a job's outputs apart from its inputs and from one another.
class Claims {
 public:
  explicit Claims(std::vector<std::filesystem::path> inputs) : in_use_(std::move(inputs)) {}

  OutputFile claim(const std::filesystem::path& path, Recogniser is_own = is_own_hdf5_or_png);

 private:
  std::vector<std::filesystem::path> in_use_;
};

struct ResultFormat {
  std::array<std::string_view, 2> endings;
  const char* library = nullptr;
  /// Checks all that can be checked before the solve. Null in a build without the library.
  Writer (*prepare)(const std::filesystem::path& path, const Scan& scan, Claims& claims) = nullptr;
};

extern const ResultFormat hdf5_result;

/// By the name's ending. HDF5 takes any that promises no other format; for those, null.
const ResultFormat* result_format(const std::filesystem::path& path);

/// Such as ".h5, .nii.gz or .dcm", for a message.
std::string result_endings();

/// One of a result's maps, for a format that holds only one.
struct NamedMap {
  const Axes& axes;
  const std::vector<float>& values;
  const char* name;
  const char* unit;

  /// The mean distance between centres. A lone layer is as thick as the finest other axis.
  [[nodiscard]] double spacing(int axis) const;
};

/// Has `write` put the sound speed at `path`, and any attenuation beside it, with "_attenuation"
/// before the ending.
Writer file_per_map(const std::filesystem::path& path, const Scan& scan, Claims& claims,
                    Recogniser is_own,
                    std::function<void(const OutputFile&, const NamedMap&)> write);

}  // namespace recon
