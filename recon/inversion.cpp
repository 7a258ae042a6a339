#include "recon/inversion.hpp"

#include <chrono>

#include "kernels/cpu/large_vector.hpp"
#include "kernels/solvers/maps.hpp"
#include "recon/plan.hpp"
#include "recon/quantities.hpp"
#include "recon/refraction/refracted_solver.hpp"
#include "recon/solvers/method.hpp"
#include "recon/straight_solver.hpp"

namespace recon {
namespace {

/// Solves slice after slice with the operator and the bundles that they share.
class Inverter {
 public:
  Inverter(const Measurements& measurements, const Settings& settings, const Plan& plan,
           const Observer& observer, Inversion& result)
      : measurements_(measurements),
        settings_(settings.solver),
        observer_(observer),
        result_(result),
        straight_(plan.device, measurements.rays, result.grid, plan.rays.straight(),
                  settings_.method) {
    if (plan.refraction) {
      refracted_ = std::make_unique<RefractedSolver>(measurements, result.grid, plan,
                                                     settings_.method, straight_.bundles());
    }
  }

  void solve_sound_speed(Index slice) {
    const double reference = measurements_.reference_speed;
    WeightedData delays(straight_.matrix(), part(measurements_.delay, slice),
                        part(measurements_.sigma, slice));
    const SolverOptions options = slowness_options(settings_, reference);
    Solution solution =
        straight_.solve(delays.data, delays.weights, with_progress("sound speed", slice, options));
    if (refracted_) {
      solution = refracted_->refine(std::move(solution), delays.data, delays.weights,
                                    with_progress("refraction", slice, options));
      delays.measured = refracted_->without_detours(delays.measured);
    }
    review("sound speed", slice, solution.convergence);

    Array<float> per_row(matrix().device(), matrix().rows());
    matrix().apply(solution.image, per_row);
    for_each(per_row.device(), per_row.size(), Residual{delays.measured.data(), per_row.data()});
    per_row.download(part(result_.residual, slice));

    to_sound_speed(solution.image, settings_, reference);
    solution.image.download(part(result_.sound_speed, slice));
    result_.convergence.push_back(std::move(solution.convergence));

    for_each(per_row.device(), per_row.size(), MarkUsed{delays.weights.data(), per_row.data()});
    matrix().apply_adjoint(per_row, solution.image);
    // A Fresnel kernel has faint negative lobes.
    for_each(per_row.device(), solution.image.size(), Confine{{.lower = 0}, solution.image.data()});
    solution.image.download(part(result_.coverage, slice));
  }

  /// Along the paths that the slice's sound speed left.
  void solve_attenuation(Index slice) {
    const WeightedData losses(matrix(), part(measurements_.loss, slice), {});
    const SolverOptions options = with_progress(
        "attenuation", slice, attenuation_options(settings_, measurements_.loss_scatter));
    Solution solution = refracted_ ? refracted_->solve(losses.data, losses.weights, options)
                                   : straight_.solve(losses.data, losses.weights, options);
    review("attenuation", slice, solution.convergence);
    to_attenuation(solution.image);
    solution.image.download(part(result_.attenuation, slice));
  }

 private:
  template <class Vector>
  auto part(Vector& values, Index slice) const -> decltype(std::span(values)) {
    const std::size_t size = values.size() / measurements_.slices;
    return std::span(values).subspan(slice * size, size);
  }

  [[nodiscard]] LinearOperator& matrix() const {
    return refracted_ ? refracted_->matrix() : straight_.matrix();
  }

  /// The slices of a stack go through the stages one by one, so they count as one stage.
  [[nodiscard]] SolverOptions with_progress(std::string_view stage, Index slice,
                                            SolverOptions options) const {
    options.progress = [this, stage, slice](double fraction) {
      const auto slices = double(measurements_.slices);
      slices > 1 ? observer_.progress("slices", double(slice) / slices)
                 : observer_.progress(stage, fraction);
    };
    return options;
  }

  void review(std::string_view stage, Index slice, const Convergence& convergence) const {
    // A slice without times was warned of when the scan was prepared.
    const auto is_missing = [](float delay) { return std::isnan(delay); };
    if (convergence.residual.empty() && settings_.iterations != 0 &&
        !std::ranges::all_of(part(measurements_.delay, slice), is_missing)) {
      observer_.warn(
          fmt::format("{}: no measured ray of slice {} meets the grid, so its map is the "
                      "reference; check grid.center and grid.size",
                      stage, measurements_.first_slice + slice));
    }
    if (!convergence.settled) {
      observer_.warn(
          fmt::format("{}: slice {} was still changing after {} iterations; set solver.iterations "
                      "to run longer",
                      stage, measurements_.first_slice + slice, convergence.residual.size()));
    }
    if (convergence.failed_rays > 0) {
      observer_.warn(failure_warning(convergence.failed_rays, measurements_.first_slice + slice));
    }
  }

  const Measurements& measurements_;
  const SolverSettings& settings_;
  const Observer& observer_;
  Inversion& result_;
  StraightSolver straight_;
  std::unique_ptr<RefractedSolver> refracted_;
};

}  // namespace

Inversion invert(const Measurements& measurements, const Grid& grid, const Settings& settings,
                 const Observer& observer) {
  const Index slices = measurements.slices;
  const bool has_loss = !measurements.loss.empty();
  const Plan plan = plan_inversion(measurements, grid, slices * (has_loss ? 2 : 1), settings);
  const Method& method = solver_method(settings.solver.method);
  if (method.weight_for_scatter == nullptr && settings.solver.weight.value_or(0) > 0) {
    observer.warn(
        fmt::format("solver.weight has no effect on {}, which only solver.iterations regularises",
                    method.name));
  }

  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  observer.progress("tracing rays", 0);
  Inversion result{.grid = grid, .device = plan.device, .storage = plan.rays.storage};
  Inverter inverter(measurements, settings, plan, observer, result);
  const auto traced = Clock::now();

  result.sound_speed = large_vector<float>(slices * grid.voxels());
  result.coverage = large_vector<float>(slices * grid.voxels());
  result.attenuation = large_vector<float>(has_loss ? slices * grid.voxels() : 0);
  result.residual = large_vector<float>(measurements.delay.size());
  for (Index slice = 0; slice < slices; ++slice) {
    inverter.solve_sound_speed(slice);
    if (has_loss) inverter.solve_attenuation(slice);
  }

  result.setup_seconds = std::chrono::duration<double>(traced - start).count();
  result.solve_seconds = std::chrono::duration<double>(Clock::now() - traced).count();
  return result;
}

}  // namespace recon
