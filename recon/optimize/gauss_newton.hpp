#pragma once

#include "recon/optimize/objective.hpp"

namespace recon {

struct GaussNewton {
  std::string method;        ///< for each linear problem; one of solver_names()
  std::optional<int> steps;  ///< unset: until the image converges
  double scale = 1;          ///< brings the image near 1, so that its squares stay in range

  /// Improves `solution` by damped Gauss-Newton steps, and leaves the objective at it. No step is
  /// kept that fits worse. Returns the objective's value at the start and after each step.
  std::vector<double> improve(Objective& objective, Solution& solution,
                              SolverOptions options) const;
};

}  // namespace recon
