#pragma once

#include "recon/waves/relaxation.hpp"
#include "recon/waves/wave_grid.hpp"

namespace recon {

/// A medium in the terms of kernels/waves/step.hpp, with the longest time step that is stable.
struct Coefficients {
  double time_step = 0;  ///< s
  double fastest = 0;    ///< cells a step, of any wave in the band
  float courant2_around = 0;
  Relaxation relaxation;
  // On the medium's block. All but the first may be empty.
  std::vector<float> courant2;
  std::vector<float> potential;
  std::vector<float> loss;
  std::vector<float> pressure_scale;  ///< √(ρ/ρ₀), which turns the field into pressure
};

/// InputError when the medium absorbs more than relaxation can stand for.
Coefficients discretise(Medium medium, const WaveGrid& grid, const Pulse& pulse);

}  // namespace recon
