#pragma once

#include <cstdint>
#include <vector>

namespace recon {

/// How the solve for one map of one slice went.
struct Convergence {
  double weight = 0;     ///< as SolverSettings::weight takes it
  double penalty = 0;    ///< the factor of the regulariser in the objective, which the weight sets
  double threshold = 0;  ///< of the robust loss, in the data's unit; 0 for least squares
  bool settled = true;   ///< false when it gave up at the limit on iterations
  std::vector<double> residual;   ///< RMS after each iteration, in the data's unit
  std::vector<double> objective;  ///< after each iteration

  // With a model that refracts; the above is then of the last Gauss-Newton step.
  std::vector<double>
      refracted_misfit;  ///< s, mean size: of the straight image and after each step
  std::int64_t failed_rays = 0;
};

}  // namespace recon
