#pragma once

#include <filesystem>

#include "io/arrays/stored_array.hpp"
#include "recon/scan/maps.hpp"

namespace recon {

/// One array of a map, with what its file says about its place.
struct Volume {
  std::string where;  ///< to begin a message with
  Extent size;
  std::vector<float> values;  ///< with x fastest
  Axes axes;                  ///< ascending; without centres when the file states no spacing
  bool placed = false;        ///< whether those are coordinates of a scanner
};

/// How the values of one axis of a volume are stored.
struct StoredAxis {
  Index length = 1;
  Index stride = 0;
  bool descends = false;
};

/// From values as they are stored along x, y and z. Its axes are left empty.
Volume arranged(std::string where, const std::vector<float>& stored,
                const std::array<StoredAxis, 3>& axes);

/// Evenly spaced, from `first` on. A volume of one slice is 2D.
Axes even_axes(Extent size, Point spacing, Point first = {});

/// By the ending of its name.
bool is_nifti(const std::filesystem::path& path);

/// Each axis of the voxels is taken along the nearest axis of the world.
Volume read_nifti(const std::filesystem::path& path);

}  // namespace recon
