#include "recon/traveltime/slice_solver.hpp"

#include "kernels/solvers/conversions.hpp"
#include "recon/traveltime/quantities.hpp"

namespace recon {

SliceSolver::SliceSolver(const Measurements& measurements, Index slice,
                         const SolverSettings& settings, const Plan& plan,
                         const StraightSolver& straight, Inversion& result)
    : measurements_(measurements),
      slice_(slice),
      settings_(settings),
      straight_(straight),
      result_(result) {
  if (plan.refraction) {
    refracted_.emplace(measurements, result.grid, plan, settings.method, straight.bundles());
  }
}

Convergence SliceSolver::solve_sound_speed(const Progress& progress) {
  const double reference = measurements_.reference_speed;
  WeightedData delays(straight_.matrix(), part(measurements_.delay), part(measurements_.sigma));
  SolverOptions options = slowness_options(settings_, reference);
  options.progress = std::bind_front(progress, "sound speed");
  Solution solution = straight_.solve(delays.data, delays.weights, options);
  if (refracted_) {
    options.progress = std::bind_front(progress, "refraction");
    solution = refracted_->refine(std::move(solution), delays.data, delays.weights, options);
    delays.measured = refracted_->without_detours(delays.measured);
  }
  store_residual(solution.image, delays.measured);
  store_coverage(delays.weights);
  to_sound_speed(solution.image, settings_, reference);
  solution.image.download(part(result_.sound_speed));
  return std::move(solution.convergence);
}

Convergence SliceSolver::solve_attenuation(const Progress& progress) {
  const WeightedData losses(matrix(), part(measurements_.loss), {});
  SolverOptions options = attenuation_options(settings_, measurements_.loss_scatter);
  options.progress = std::bind_front(progress, "attenuation");
  Solution solution = refracted_ ? refracted_->solve(losses.data, losses.weights, options)
                                 : straight_.solve(losses.data, losses.weights, options);
  to_attenuation(solution.image);
  solution.image.download(part(result_.attenuation));
  return std::move(solution.convergence);
}

void SliceSolver::store_residual(const Array<float>& image, const Array<float>& measured) {
  Array<float> residual(image.device(), measured.size());
  matrix().apply(image, residual);
  for_each(image.device(), residual.size(), Residual{measured.data(), residual.data()});
  residual.download(part(result_.residual));
}

void SliceSolver::store_coverage(const Array<float>& weights) {
  const Device device = weights.device();
  Array<float> used(device, weights.size());
  Array<float> coverage(device, matrix().columns());
  for_each(device, used.size(), MarkUsed{weights.data(), used.data()});
  matrix().apply_adjoint(used, coverage);
  // A Fresnel kernel has faint negative lobes.
  for_each(device, coverage.size(), Confine{{.lower = 0}, coverage.data()});
  coverage.download(part(result_.coverage));
}

}  // namespace recon
