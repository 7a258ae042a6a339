#pragma once

#include <vector>

#include "kernels/waves/lattice.hpp"
#include "recon/waves/material.hpp"

namespace recon {

/// α(f) = α(frequency)·(f/frequency)^power, with the dispersion that causality demands of it.
struct AbsorptionLaw {
  double frequency = 1e6;  ///< Hz
  double power = 1;        ///< from 0 to 2
};

/// An object on a WaveGrid, in surroundings that do not absorb.
struct Medium {
  Material around;
  AbsorptionLaw law;
  /// The cells that the arrays hold; see WaveGrid::cells_around. Outside them lies `around`.
  waves::Block block{};
  std::vector<float> sound_speed;  ///< m/s
  std::vector<float> attenuation;  ///< dB/(cm·MHz); may be empty
  std::vector<float> density;      ///< kg/m³; may be empty
  /// In cells, from the nearest surface of gas, and negative inside it; may be empty. The pressure
  /// vanishes on that surface.
  std::vector<float> gas_distance;
};

}  // namespace recon
