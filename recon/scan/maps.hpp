#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/geometry/vec3.hpp"

namespace recon {

/// Voxel centres in world coordinates. Spacing may vary, as between the slices of a stack.
struct Axes {
  int dimensions = 2;
  std::array<std::vector<double>, 3> centres;  ///< along x, y and z; in 2D, z is {0}

  [[nodiscard]] Extent size() const {
    return {int(centres[0].size()), int(centres[1].size()), int(centres[2].size())};
  }

  /// (ny, nx) or (nz, ny, nx).
  [[nodiscard]] std::vector<Index> shape() const {
    const Extent n = size();
    return dimensions == 2 ? std::vector<Index>{n.y, n.x} : std::vector<Index>{n.z, n.y, n.x};
  }
};

/// A reconstruction, or the phantom that it is compared with. In memory x runs fastest.
struct Maps {
  Axes axes;
  double reference_speed = 0;      ///< m/s, of the medium around the maps
  std::vector<float> sound_speed;  ///< m/s
  std::vector<float> attenuation;  ///< dB/(cm·MHz) above the reference medium; may be empty
};

/// Labels below this are not scored: 0 is the reference medium and 1 is skin.
inline constexpr int first_scored_label = 2;

struct Truth {
  Maps maps;  ///< with a reference speed of 0 when the scan states none
  std::vector<std::uint16_t> labels;
};

}  // namespace recon
