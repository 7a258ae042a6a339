#pragma once

#include <string>
#include <vector>

#include "kernels/geometry/grid.hpp"
#include "kernels/runtime/device.hpp"
#include "recon/core/observer.hpp"
#include "recon/optimize/convergence.hpp"
#include "recon/settings.hpp"
#include "recon/traveltime/measurements.hpp"

namespace recon {

/// Maps hold grid.voxels() values per slice, x fastest; residuals are laid out like the delays.
struct Inversion {
  Grid grid;
  Device device;
  std::string storage;                   ///< the one used: never "auto"
  std::vector<float> sound_speed;        ///< m/s
  std::vector<float> attenuation;        ///< dB/(cm·MHz); empty without losses
  std::vector<float> coverage;           ///< m of ray per voxel
  std::vector<float> residual;           ///< s, measured minus modelled
  std::vector<Convergence> convergence;  ///< of the sound speed, one per slice
  double setup_seconds = 0;
  double solve_seconds = 0;
};

/// Measurements to maps: builds the ray operator once and solves every slice with it.
Inversion invert(const Measurements& measurements, const Grid& grid, const Settings& settings,
                 const Observer& observer = {});

}  // namespace recon
