#pragma once

#include <vector>

#include "recon/geometry/ray_set.hpp"

namespace recon {

/// What the solve needs from a scan: rays and what was measured along them.
/// The slices of a stack share the rays, and the values hold one run of rays.size() per slice, with
/// NaN where a slice lacks the ray. Any other scan is one slice.
struct Measurements {
  RaySet rays;                ///< between distinct points, measured in some slice, in file order
  std::vector<Index> origin;  ///< each ray's place among one slice's measurements in the scan
  Index slices = 1;
  double reference_speed = 0;  ///< m/s
  double frequency = 0;        ///< Hz, the centre of the pulse; 0 when unknown
  std::vector<float> delay;    ///< s, against the reference medium
  std::vector<float> sigma;    ///< s, positive wherever the delay is finite; empty when unknown
  std::vector<float> loss;     ///< dB/MHz, against the reference medium; empty when unknown
  Index first_slice = 0;       ///< where these are one rank's share of a stack
  double loss_scatter = 0;     ///< as in Readings
};

}  // namespace recon
