#pragma once

#include <optional>

#include "io/arrays/array_file.hpp"
#include "io/inputs/parts.hpp"
#include "recon/scan/maps.hpp"

namespace recon {

/// Arrays in memory, which hold the parts that name no file. May be null.
using GivenArrays = std::shared_ptr<const ArrayFile>;

/// Where a config finds a map: a result, a scan's truth, NIfTI, a Stride model or plain arrays.
struct MapSource {
  std::string key;  ///< in the config, such as "phantom.map"
  std::filesystem::path file;
  std::map<std::string, Mapping> parts;  ///< by the keys of map_parts()
  std::optional<Point> spacing;          ///< in place of the file's
  std::optional<Point> center;
  GivenArrays given;

  [[nodiscard]] std::vector<std::filesystem::path> files() const;
};

/// sound_speed, attenuation, density and labels.
std::span<const PartKind> map_parts();

struct StoredMap {
  Truth voxels;         ///< its labels may be empty
  bool placed = false;  ///< false: only its spacing is known
  std::optional<double> reference_speed;
};

enum class MapContent { sound_speed, labels };

/// `wanted` is the part that must be there. With the speed come the other parts that are named, or
/// that lie beside it under their usual names.
StoredMap read_map(const MapSource& source, MapContent wanted = MapContent::sound_speed);

}  // namespace recon
