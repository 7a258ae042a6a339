#pragma once

#include <array>

#include "recon/rays/ray_settings.hpp"

namespace recon {

struct SolverSettings {
  std::string method = "tv";                    ///< one of solver_names()
  std::optional<int> iterations;                ///< unset: until the image settles
  std::optional<double> weight;                 ///< dimensionless; unset: chosen from the data
  std::optional<std::array<double, 2>> bounds;  ///< sound speed, m/s
};

struct TravelTimeSettings {
  RaySettings rays;
  SolverSettings solver;
};

}  // namespace recon
