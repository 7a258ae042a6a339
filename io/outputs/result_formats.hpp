#pragma once

#include <array>

#include "io/outputs/output_file.hpp"
#include "recon/pipeline.hpp"

namespace recon {

/// A finished job, as its outputs show it.
struct JobRecord {
  const Result& result;
  std::string config;  ///< resolved
  std::string scan_name;
  std::string summary;
  std::vector<std::string> warnings;
  Observer observer;  ///< for what the writers have to say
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

/// What is known of the maps before the solve.
struct Forecast {
  std::vector<double> slice_z;
  std::vector<std::string> maps;  ///< the names of those that may come beside the main one
  std::string main_map = "sound_speed";
};

struct ResultFormat {
  std::array<std::string_view, 2> endings;
  const char* library = nullptr;
  /// Checks all that can be checked before the solve. Null in a build without the library.
  Writer (*prepare)(const std::filesystem::path& path, const Forecast&, Claims&) = nullptr;
};

extern const ResultFormat hdf5_result;

/// By the name's ending. HDF5 takes any that promises no other format; for those, null.
const ResultFormat* result_format(const std::filesystem::path& path);

/// Why this build cannot write a result of that name; empty if it can.
std::string obstacle_to_writing(const std::filesystem::path& path);

/// One of a result's maps, for a format that holds only one.
struct NamedMap {
  const Axes& axes;  ///< a 2D map is one slice at the height of the elements
  const std::vector<float>& values;
  std::string name;  ///< in words, such as "sound speed"
  std::string unit;
  int number;  ///< among the maps, from 1

  /// The mean distance between centres. A lone layer is as thick as the finest other axis.
  [[nodiscard]] double spacing(int axis) const;
};

struct MapFormat {
  /// Whether recon wrote what is at the path, as a map whose name begins like this.
  bool (*holds)(const std::filesystem::path& path, std::string_view name);
  std::function<void(const OutputFile&, const NamedMap&)> write;
};

/// Puts the main map at `path`, and each other beside it, with such as "_attenuation" before the
/// ending. Without an attenuation, that of an earlier run is removed unless it was edited.
Writer file_per_map(const std::filesystem::path& path, const Forecast& forecast, Claims& claims,
                    const MapFormat& format);

}  // namespace recon
