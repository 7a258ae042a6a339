#pragma once

#include <array>
#include <span>

#include "io/figure/plot.hpp"
#include "recon/scan/maps.hpp"

// Cuts through maps, for the figure and the report.

namespace recon {

/// What all panels share: the part of the world they show and the point they cut through.
struct View {
  std::array<Range, 3> spans;
  std::vector<std::array<int, 2>> planes;  ///< the axes that run across and up
  Point focus;
  double pixel = 0;  ///< m
  bool in_metres = false;

  [[nodiscard]] double shown(double metres) const { return in_metres ? metres : 1e3 * metres; }
  [[nodiscard]] const char* unit() const { return in_metres ? "m" : "mm"; }
  [[nodiscard]] Scale scale(int axis) const;
};

View choose_view(const Maps& maps);

inline int normal_of(std::array<int, 2> plane) { return 3 - plane[0] - plane[1]; }

/// The plane at each of these places along its normal, with the nearest voxel at each pixel.
std::vector<Panel> cut(const Axes& axes, const std::vector<float>& values, float outside,
                       const View& view, std::array<int, 2> plane,
                       const std::vector<double>& places);

/// Leaves out each panel's extremes, so that a few wild voxels do not flatten the rest.
Range colour_range(std::span<const PanelRow> rows);

/// For a colour bar, such as "Sound speed (m/s)".
inline std::string label_of(const Field& field) {
  return title_of(field.name) + " (" + field.unit + ")";
}

/// A quantity that is zero outside the object starts from black.
inline Colormap colormap_of(const Field& field) {
  return field.outside == 0 ? Colormap::heat : Colormap::sequential;
}

}  // namespace recon
