#pragma once

#include <cstdint>
#include <vector>

namespace recon {

/// How the solve for one image went.
struct Convergence {
  double weight = 0;   ///< as SolverOptions::weight takes it
  double penalty = 0;  ///< the factor of the regulariser in the featuresive, which the weight sets
  double threshold = 0;  ///< of the robust loss, in the data's unit; 0 for least squares

  bool converged = true;          ///< false when it gave up at the limit on iterations
  std::vector<double> residual;   ///< RMS after each iteration, in the data's unit
  std::vector<double> objective;  ///< after each iteration
};

}  // namespace recon
