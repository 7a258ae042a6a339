#pragma once

#include <span>

#include "recon/optimize/solver.hpp"
#include "recon/traveltime/traveltime_settings.hpp"

// Between physical quantities and the solvers, which know none.

namespace recon {

/// One slice's measured values on the device, as a solver takes them.
struct WeightedData {
  Array<float> measured;  ///< NaN where the slice lacks the ray
  Array<float> data;
  Array<float> weights;
  double unit_sigma = 0;  ///< of a row of weight 1; 0 when there is none

  WeightedData() = default;

  /// `sigma` may be empty.
  WeightedData(LinearOperator& matrix, std::span<const float> values, std::span<const float> sigma);
};

/// Options for solving for the slowness difference from the reference.
SolverOptions slowness_options(const SolverSettings& settings, double reference_speed);

/// Options for solving for the attenuation above the reference medium, which is never negative.
SolverOptions attenuation_options(const SolverSettings& settings, double loss_scatter);

/// In place, from the slowness difference to m/s.
void to_sound_speed(Array<float>& image, const SolverSettings& settings, double reference_speed);

/// In place, from dB/(m·MHz) to dB/(cm·MHz).
void to_attenuation(Array<float>& image);

}  // namespace recon
