#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace recon {

/// Units, axes and attributes that a config supplies, or that override those in the file.
struct Notes {
  std::string units;
  std::vector<std::string> axes;          ///< in the order that MATLAB or NumPy shows
  std::map<std::string, double> numbers;  ///< in place of attributes, such as `frequency`
};

/// Where a config finds one part of a scan.
struct Mapping {
  std::filesystem::path file;  ///< empty: the input's own
  std::string name;            ///< of the array; empty: where the file's format keeps that part
  std::vector<double> values;  ///< in place of a file, in our unit
  Notes notes;
};

/// What a config's `input` says: a file or folder, parts that come from elsewhere, or both.
struct Input {
  std::filesystem::path file;
  std::filesystem::path geometry;        ///< a file that gives the emitters and receivers
  std::map<std::string, Mapping> parts;  ///< by their keys

  /// The file that has the measurements, which messages call the scan by.
  [[nodiscard]] std::filesystem::path name() const;
  /// All that it names, and `config`.
  [[nodiscard]] std::vector<std::filesystem::path> files(const std::filesystem::path& config) const;
};

}  // namespace recon
