#pragma once

#include <optional>
#include <span>

#include "kernels/geometry/interpolate.hpp"
#include "recon/geometry/box.hpp"
#include "recon/waves/elements.hpp"
#include "recon/waves/stencil.hpp"

namespace recon {

/// Square cells, the outer ones of which absorb, and the differences taken on them.
struct WaveGrid {
  Grid cells;
  Stencil stencil;
  double phase_error = 0;  ///< radians that the pulse gathers on the longest path

  [[nodiscard]] double spacing() const { return cells.spacing.x; }
  [[nodiscard]] waves::Lattice lattice() const { return {cells.dimensions, cells.size}; }

  /// A position in cells from the centre of the first.
  [[nodiscard]] Point place(Point point) const {
    Point place = (point - first_centre(cells)) / cells.spacing;
    if (cells.dimensions == 2) place.z = 0;
    return place;
  }

  /// The cells of the grid within `margin` cells of a box, widened to whole Packs along x.
  [[nodiscard]] waves::Block cells_around(const Box& box, int margin) const;
};

/// What a grid must hold.
struct WaveScene {
  int dimensions = 2;
  std::span<const Element> elements;
  Box object;                     ///< may be empty
  double slowest = 1500;          ///< m/s, of all that waves travel in
  std::optional<double> spacing;  ///< m; unset: from the pulse
};

/// Cells by which an object spreads when it is put on a grid.
inline constexpr int filter_radius = 8;

/// Radians on the longest path, or 0.7% of the field, that a default grid allows.
inline constexpr double phase_tolerance = 0.007;

/// InputError when the spacing that was asked for cannot carry the pulse, or the grid is too large.
WaveGrid plan_wave_grid(const WaveScene& scene, const Pulse& pulse);

}  // namespace recon
