#pragma once

#include "kernels/refraction/radial_filter.hpp"
#include "recon/optimize/solver.hpp"
#include "recon/rays/path_operator.hpp"
#include "recon/traveltime/inversion_plan.hpp"

namespace recon {

/// Solves along paths that depend on the image, by Gauss-Newton steps: trace, solve, and again.
class RefractedSolver {
 public:
  RefractedSolver(const Measurements& measurements, const Grid& grid, const Plan& plan,
                  std::string method, const RayGroups& bundles);

  /// Improves a straight-ray solution for the slowness, and leaves the paths at those of the
  /// result. No step is kept that fits the delays worse along its own paths.
  [[nodiscard]] Solution refine(Solution straight, const Array<float>& delays,
                                const Array<float>& weights, SolverOptions options);

  /// Along the present paths.
  [[nodiscard]] Solution solve(const Array<float>& data, const Array<float>& weights,
                               const SolverOptions& options) const;
  [[nodiscard]] LinearOperator& matrix() const { return *matrix_; }

  /// What is left of the delays for matrix() to explain, once the paths' detours are paid for.
  [[nodiscard]] Array<float> without_detours(const Array<float>& delays) const;

 private:
  struct Fit {
    double misfit;  ///< s, the weighted mean size of the residuals
    Index failed_rays;
  };

  /// Moves the paths to those through `image`.
  Fit retrace(const Array<float>& image, const Array<float>& delays, const Array<float>& weights);

  /// From one image to another, relative to its size, where the rays are.
  [[nodiscard]] double change(Array<float> from, const Array<float>& to,
                              const Array<float>& weights) const;

  const RaySet& rays_;
  Grid grid_;
  RaySettings settings_;
  std::string method_;
  const RayGroups& bundles_;
  double reference_speed_;
  PathKernel kernel_;
  RadialFilter smooth_;
  PathFinder finder_;
  std::unique_ptr<LinearOperator> matrix_;
};

}  // namespace recon
