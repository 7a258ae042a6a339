#pragma once

#include "recon/geometry/ray_set.hpp"

namespace recon {

/// value = constant + slope · trend, along rays through the reference medium alone.
struct WaterLine {
  double constant = 0;
  double slope = 0;
  double error = INFINITY;  ///< the constant's standard error
  double scatter = 0;       ///< of single rays
};

/// The same values fitted without and with a slope by the length, and each also with a layer.
struct WaterLines {
  WaterLine level, sloped, level_in_layer, sloped_in_layer;
};

/// The rays that pass furthest from the middle of the array, as far in as their times lie on one
/// line. They cross either water alone, or a smooth outer layer of the object that only imitates
/// it.
class WaterRays {
 public:
  WaterRays() = default;
  /// The line may miss by `tolerance`.
  WaterRays(const RaySet& rays, std::span<const double> times, double tolerance);

  /// `trend` is a function of the length, or null for no slope. With `layer`, the fit allows for
  /// a uniform ball that encloses the rays: if that moves the constant, they are not in water.
  [[nodiscard]] WaterLine fit(std::span<const double> values, double (*trend)(double),
                              bool layer = false) const;
  [[nodiscard]] WaterLines lines(std::span<const double> values) const;

  [[nodiscard]] const std::vector<Index>& rows() const { return rows_; }

 private:
  std::vector<Index> rows_;  ///< among the rays, outermost first
  std::vector<double> lengths_;
  std::vector<double> chords_;  ///< through that ball
};

inline double by_length(double length) { return length; }

}  // namespace recon
