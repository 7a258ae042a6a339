#pragma once

#include <functional>
#include <optional>
#include <string>

#include "kernels/geometry/grid.hpp"
#include "kernels/solvers/common.hpp"
#include "recon/optimize/convergence.hpp"
#include "recon/optimize/linear_operator.hpp"

namespace recon {

/// A·x ≈ data, for an image x on a grid. The entries of A are lengths, none negative.
struct LinearProblem {
  LinearOperator& matrix;
  Grid grid;
  const Array<float>& data;
  const Array<float>& weights;  ///< inverse standard deviations, typically 1; 0 drops a row
  const RayGroups& bundles;     ///< of neighbouring rays, which share the errors of the model
};

struct SolverOptions {
  std::optional<int> iterations;  ///< unset: until the image settles
  std::optional<double> weight;   ///< dimensionless; unset: chosen from the data
  Bounds bounds;
  double negligible = 0;  ///< a value of the image so faint that its projection is never an outlier
  double most_weight = 1;  ///< that errors of the model may call for; noise may call for more
  double slack = 1;        ///< above 1, an image counts as settled sooner
  const Array<float>* start = nullptr;  ///< null: zero
  std::function<void(double fraction)> progress = [](double) {};
};

struct Solution {
  Array<float> image;
  Convergence convergence;
};

std::vector<std::string> solver_names();

Solution solve(std::string_view method, const LinearProblem& problem, const SolverOptions& options);

}  // namespace recon
