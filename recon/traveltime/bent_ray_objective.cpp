#include "recon/traveltime/bent_ray_objective.hpp"

#include "recon/optimize/distributed_operator.hpp"

namespace recon {
namespace {

constexpr int most_steps = 10;

/// Steps end when one changes the image by less than this share of its size.
constexpr double tolerance = 0.02;

/// The regulariser may trade this much misfit for a plainer image.
constexpr double allowed_rise = 1.01;

/// What Fresnel kernels leave of the model's error that the straight rays' weight allowed for.
constexpr double fresnel_error_share = 0.5;

/// Of a full step. One that would have to be shorter is not taken.
constexpr float shortest_stride = 0.25F;

PathKernel kernel_for(const RaySet& rays, const Plan& plan) {
  if (plan.rays.model != fresnel_model) return {};
  return {plan.refraction->wavelength, ray_statistics(rays).longest};
}

RadialFilter gaussian(const Grid& grid, double deviation) {
  return {grid, [=](double squared) { return std::exp(-0.5 * deviation * deviation * squared); }};
}

}  // namespace

RefractedSolver::RefractedSolver(const Measurements& measurements, const Grid& grid,
                                 const Plan& plan, std::string method, const RayGroups& bundles)
    : rays_(measurements.rays),
      grid_(grid),
      settings_(plan.rays),
      method_(std::move(method)),
      bundles_(bundles),
      reference_speed_(measurements.reference_speed),
      kernel_(kernel_for(measurements.rays, plan)),
      smooth_(gaussian(grid, plan.refraction->smoothing)),
      finder_(plan.device, measurements.rays, plan.refraction->lattice, plan.field_bytes) {}

Solution RefractedSolver::refine(Solution straight, const Array<float>& delays,
                                 const Array<float>& weights, SolverOptions options) {
  Solution best = std::move(straight);
  Fit fit = retrace(best.image, delays, weights);
  std::vector<double> misfits{fit.misfit};
  const auto progress = options.progress;
  const int steps = settings_.steps.value_or(most_steps);
  if (kernel_.wavelength > 0) {
    options.most_weight =
        fresnel_error_share * std::min(options.most_weight, best.convergence.weight);
  }
  float stride = 1;
  for (int step = 0; step < steps; ++step) {
    // Each step is taken to leave two thirds of the way that remains.
    options.progress = [&](double part) { progress(1 - std::pow(2.0 / 3, step + part)); };
    options.start = &best.image;
    // A truer model only lessens the model's error.
    options.most_weight = std::min(options.most_weight, best.convergence.weight);
    Solution next = solve(without_detours(delays), weights, options);

    const double limit = allowed_rise * std::ranges::min(misfits);
    const auto try_stride = [&](float share) {
      for_each(finder_.device(), next.image.size(),
               Mix{share, 1 - share, best.image.data(), next.image.data()});
      fit = retrace(next.image, delays, weights);
    };
    // Paths that overshoot once would do so again, so a stride stays short.
    try_stride(stride);
    for (; fit.misfit > limit && stride > shortest_stride; stride /= 2) try_stride(0.5F);
    if (!(fit.misfit <= limit)) {
      fit = retrace(best.image, delays, weights);
      break;
    }
    misfits.push_back(fit.misfit);
    std::swap(best, next);
    if (change(std::move(next.image), best.image, weights) < tolerance && !settings_.steps) break;
  }
  best.convergence.refracted_misfit = std::move(misfits);
  best.convergence.failed_rays = fit.failed_rays;
  return best;
}

Solution RefractedSolver::solve(const Array<float>& data, const Array<float>& weights,
                                const SolverOptions& options) const {
  return recon::solve(method_, {*matrix_, grid_, data, weights, bundles_}, options);
}

Array<float> RefractedSolver::without_detours(const Array<float>& delays) const {
  Array<float> data = delays.clone();
  finder_.add_detours(-1 / reference_speed_, data);
  return data;
}

RefractedSolver::Fit RefractedSolver::retrace(const Array<float>& image, const Array<float>& delays,
                                              const Array<float>& weights) {
  matrix_.reset();  // the fields take its memory
  finder_.trace(smooth_(image.device(), image.data()), grid_, reference_speed_);
  matrix_ = shared(path_operator(finder_, grid_, kernel_, settings_.storage), rays_);

  const Array<float> data = without_detours(delays);
  Array<float> projection(data.device(), data.size());
  matrix_->apply(image, projection);
  const auto sums =
      matrix_->fetch_sum_over_rows(SumMisfit{data.data(), weights.data(), projection.data()});
  return {sums[0] > 0 ? sums[1] / sums[0] : 0,
          Index(matrix_->fetch_sum_over_rows(finder_.failures(weights.data()))[0])};
}

double RefractedSolver::change(Array<float> from, const Array<float>& to,
                               const Array<float>& weights) const {
  Array<float> coverage(to.device(), to.size());
  matrix_->apply_adjoint(weights, coverage);
  const auto sums =
      fetch_sum(to.device(), to.size(),
                MeasureChange{to.data(), coverage.data(), float(reference_speed_), from.data()});
  // Ranks on unlike devices may round differently, and must stop together.
  return rays_.team->total(sums[0] > 0 ? std::sqrt(sums[0] / sums[1]) : 0) / rays_.team->size();
}

}  // namespace recon
