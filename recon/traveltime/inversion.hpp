#pragma once

#include "kernels/geometry/grid.hpp"
#include "recon/core/context.hpp"
#include "recon/optimize/convergence.hpp"
#include "recon/traveltime/measurements.hpp"
#include "recon/traveltime/traveltime_settings.hpp"

namespace recon {

/// How the solve for one slice's sound speed went.
struct SliceHistory {
  Convergence convergence;  ///< with a model that refracts, of the last Gauss-Newton step
  std::vector<double>
      refracted_misfit;  ///< s, mean size: of the straight image and after each step
  Index failed_rays = 0;
  bool stayed_straight = false;  ///< because bent rays fitted worse
};

/// Maps hold grid.voxels() values per slice, x fastest; residuals are laid out like the delays.
struct Inversion {
  Grid grid;
  Device device;
  int ranks = 1;
  std::string storage;             ///< the one used: never "auto"
  std::vector<float> sound_speed;  ///< m/s
  std::vector<float> attenuation;  ///< dB/(cm·MHz); empty without losses
  std::vector<float> coverage;     ///< m of ray per voxel
  std::vector<float> residual;     ///< s, measured minus modelled
  std::vector<SliceHistory> slices;
  double setup_seconds = 0;
  double solve_seconds = 0;
};

/// Measurements to maps: builds the ray operator once and solves every slice with it. The
/// context's other ranks hold the other rays.
Inversion invert(const Measurements& measurements, const Grid& grid,
                 const TravelTimeSettings& settings, const Context& context = {});

/// How far the modelled times are from the measured ones, in seconds.
struct Misfit {
  double rms = 0;
  double median = 0;         ///< of the absolute values
  double chi_squared = NAN;  ///< the mean of (residual / sigma)², if sigma is known
};

Misfit measure_misfit(const std::vector<float>& residual, const std::vector<float>& sigma);

}  // namespace recon
