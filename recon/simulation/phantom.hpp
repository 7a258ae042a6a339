#pragma once

#include <optional>
#include <vector>

#include "recon/scan/layout.hpp"
#include "recon/simulation/voxel_map.hpp"

namespace recon {

struct Ellipsoid {
  Point center;
  Point radii;
  Point angles;            ///< radians, turned about x, then y, then z
  double sound_speed = 0;  ///< m/s
  double attenuation = 0;  ///< dB/(cm·MHz) above the medium
  int label = first_scored_label;
  std::optional<double> density;  ///< kg/m³; unset: the medium's
};

/// Ellipsoids over a map of voxels, in a uniform medium. Where they overlap, the later one holds.
/// A 2D scan sees the section at z = 0.
class Phantom {
 public:
  Phantom(std::vector<Ellipsoid> bodies, const Material& around, std::optional<VoxelMap> map = {});

  struct Integrals {
    double delay = 0;  ///< s, against the medium
    double loss = 0;   ///< dB/MHz
  };

  /// Exact, along the straight line.
  [[nodiscard]] Integrals integrate(Point from, Point to) const;

  /// Lists the materials along that line.
  void cross(Point from, Point to, std::vector<Stretch>& stretches) const;

  /// The values at the points of `axes`.
  [[nodiscard]] Truth sample(Axes axes) const;

  [[nodiscard]] const Material& around() const { return around_; }
  [[nodiscard]] const std::optional<VoxelMap>& map() const { return map_; }

  /// Of all that differs from the medium. A 2D map has no end along z.
  [[nodiscard]] Box bounds() const;
  /// m/s, in all but gas.
  [[nodiscard]] double slowest() const;
  [[nodiscard]] bool attenuates() const;
  [[nodiscard]] bool varies_in_density() const;

 private:
  /// Calls visit(end, tissue) for each part of from + t·step in turn, from t = 0 to 1.
  template <class Visit>
  void walk(Point from, Point step, const Visit& visit) const;

  std::vector<Ellipsoid> bodies_;
  std::vector<Pose> to_unit_ball_;  ///< for each body; scaled, so not rigid
  std::vector<Tissue> tissues_;     ///< for each body
  Material around_;
  std::optional<VoxelMap> map_;
};

/// The box with each endless side cut off at that of `limits`.
Box with_ends(Box box, const Box& limits);

}  // namespace recon
