#pragma once

#include <optional>

#include "recon/scan/layout.hpp"
#include "recon/waves/wave_grid.hpp"

namespace recon {

/// The coordinates that waves are simulated in. In 3D they are the world's, and in 2D those of the
/// array's plane. As for rays, a flat array that is level lies at z = 0, or at its slice's height.
class WaveFrame {
 public:
  /// InputError for 2 dimensions unless the array is flat.
  WaveFrame(const Layout& layout, std::optional<int> dimensions);

  [[nodiscard]] int dimensions() const { return dimensions_; }

  [[nodiscard]] Point from_world(Point point) const;
  [[nodiscard]] Point to_world(Point point, Index position) const;

  /// An element of the array, as it stands in one pose or slice.
  [[nodiscard]] Element placed(const Element& element, Index position) const;

  /// The world's coordinates of some cells, in the first position.
  [[nodiscard]] Axes axes(const Grid& grid, const waves::Block& cells) const;

 private:
  [[nodiscard]] bool is_level() const {
    return layout_.dimensions() == 2 && layout_.plane_axes()[1] == 1;
  }

  const Layout& layout_;
  int dimensions_;
};

}  // namespace recon
