#pragma once

#include <vector>

#include "recon/scan/layout.hpp"
#include "recon/scan/maps.hpp"

namespace recon {

struct Ellipsoid {
  Point center;
  Point radii;
  Point angles;            ///< radians, turned about x, then y, then z
  double sound_speed = 0;  ///< m/s
  double attenuation = 0;  ///< dB/(cm·MHz) above the medium
  int label = first_scored_label;
};

/// Ellipsoids in a uniform medium. Where they overlap, the later one holds. A 2D scan sees the
/// section at z = 0.
class Phantom {
 public:
  Phantom(std::vector<Ellipsoid> bodies, double medium_speed);

  struct Integrals {
    double delay = 0;  ///< s, against the medium
    double loss = 0;   ///< dB/MHz
  };

  /// Exact, along the straight line.
  [[nodiscard]] Integrals integrate(Point from, Point to) const;

  /// The values at the points of `axes`.
  [[nodiscard]] Truth sample(Axes axes) const;

  [[nodiscard]] Box bounds() const;
  [[nodiscard]] bool attenuates() const;

 private:
  struct Chord {
    double enter;
    double leave;
    const Ellipsoid* body;
  };

  /// The parts of from + t · step inside each body, for any t, in the bodies' order.
  void find_chords(Point from, Point step, std::vector<Chord>& chords) const;

  std::vector<Ellipsoid> bodies_;
  std::vector<Pose> to_unit_ball_;  ///< for each body; scaled, so not rigid
  double medium_speed_;
};

}  // namespace recon
