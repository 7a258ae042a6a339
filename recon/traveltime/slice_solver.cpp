#include "recon/traveltime/slice_solver.hpp"

#include "kernels/solvers/conversions.hpp"
#include "recon/optimize/gauss_newton.hpp"

namespace recon {

SliceSolver::SliceSolver(const Measurements& measurements, Index slice,
                         const SolverSettings& settings, const InversionPlan& plan,
                         const StraightSolver& straight, Communicator& communicator,
                         Inversion& result)
    : measurements_(measurements),
      slice_(slice),
      settings_(settings),
      straight_(straight),
      result_(result),
      has_fresnel_kernels_(plan.rays.model == fresnel_model),
      steps_(plan.rays.steps),
      delays_(straight.matrix(), part(measurements.delay), part(measurements.sigma)) {
  if (plan.refraction)
    bent_.emplace(measurements, delays_, result.grid, plan, straight.bundles(), communicator);
}

SliceHistory SliceSolver::solve_sound_speed(const Progress& progress) {
  const double reference = measurements_.reference_speed;
  SolverOptions options = slowness_options(settings_, reference);
  options.progress = std::bind_front(progress, "sound speed");
  Solution solution = straight_.solve(delays_.data, delays_.weights, options);
  SliceHistory history;
  if (bent_) {
    // What Fresnel kernels leave of the model's error that the straight rays' weight allowed for.
    constexpr double fresnel_error_share = 0.5;
    if (has_fresnel_kernels_)
      options.most_weight =
          fresnel_error_share * std::min(options.most_weight, solution.convergence.weight);
    options.progress = std::bind_front(progress, "refraction");
    history.refracted_misfit =
        GaussNewton{settings_.method, steps_, reference}.improve(*bent_, solution, options);
    history.failed_rays = bent_->failed_rays();
    delays_.measured = bent_->without_detours(delays_.measured);
  }
  store_residual(solution.image, delays_.measured);
  store_coverage(delays_.weights);
  to_sound_speed(solution.image, settings_, reference);
  solution.image.download(part(result_.sound_speed));
  history.convergence = std::move(solution.convergence);
  return history;
}

Convergence SliceSolver::solve_attenuation(const Progress& progress) {
  delays_ = WeightedData();  // the losses take their memory
  const WeightedData losses(matrix(), part(measurements_.loss), {});
  SolverOptions options = attenuation_options(settings_, measurements_.loss_scatter);
  options.progress = std::bind_front(progress, "attenuation");
  Solution solution =
      bent_ ? solve(settings_.method,
                    {matrix(), result_.grid, losses.data, losses.weights, straight_.bundles()},
                    options)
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
