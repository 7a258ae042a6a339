#include "recon/inversion.hpp"

#include <chrono>

#include "kernels/cpu/large_vector.hpp"
#include "kernels/solvers/maps.hpp"
#include "recon/plan.hpp"
#include "recon/quantities.hpp"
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
        solver_(plan.device, measurements.rays, result.grid, plan.rays, settings_.method) {}

  void solve_sound_speed(Index slice) {
    const double reference = measurements_.reference_speed;
    const WeightedData delays(*matrix_, part(measurements_.delay, slice),
                              part(measurements_.sigma, slice));
    Solution solution =
        solve_for("sound speed", slice, delays, slowness_options(settings_, reference));

    Array<float> per_row(matrix_->device(), matrix_->rows());
    matrix_->apply(solution.image, per_row);
    for_each(per_row.device(), per_row.size(), Residual{delays.measured.data(), per_row.data()});
    per_row.download(part(result_.residual, slice));

    to_sound_speed(solution.image, settings_, reference);
    solution.image.download(part(result_.sound_speed, slice));
    result_.convergence.push_back(std::move(solution.convergence));

    for_each(per_row.device(), per_row.size(), MarkUsed{delays.weights.data(), per_row.data()});
    matrix_->apply_adjoint(per_row, solution.image);
    solution.image.download(part(result_.coverage, slice));
  }

  void solve_attenuation(Index slice) {
    const WeightedData losses(*matrix_, part(measurements_.loss, slice), {});
    Solution solution = solve_for("attenuation", slice, losses,
                                  attenuation_options(settings_, measurements_.loss_scatter));
    to_attenuation(solution.image);
    solution.image.download(part(result_.attenuation, slice));
  }

 private:
  template <class Vector>
  auto part(Vector& values, Index slice) const -> decltype(std::span(values)) {
    const std::size_t size = values.size() / measurements_.slices;
    return std::span(values).subspan(slice * size, size);
  }

  Solution solve_for(std::string_view stage, Index slice, const WeightedData& rows,
                     SolverOptions options) {
    options.progress = [&](double fraction) {
      observer_.progress(stage, (double(slice) + fraction) / double(measurements_.slices));
    };
    Solution solution = solver_.solve(rows.data, rows.weights, options);
    if (solution.convergence.residual.empty() && settings_.iterations != 0) {
      observer_.warn(
          fmt::format("{}: no measured ray of slice {} meets the grid, so its map is the "
                      "reference; check grid.center and grid.size",
                      stage, measurements_.first_slice + slice));
    }
    if (!solution.convergence.settled) {
      observer_.warn(fmt::format(
          "{}: slice {} was still changing after {} iterations; set solver.iterations "
          "to run longer",
          stage, measurements_.first_slice + slice, solution.convergence.residual.size()));
    }
    return solution;
  }

  const Measurements& measurements_;
  const SolverSettings& settings_;
  const Observer& observer_;
  Inversion& result_;
  StraightSolver solver_;
  LinearOperator* matrix_ = &solver_.matrix();
};

}  // namespace

Inversion invert(const Measurements& measurements, const Grid& grid, const Settings& settings,
                 const Observer& observer) {
  const Index slices = measurements.slices;
  const bool has_loss = !measurements.loss.empty();
  const Plan plan = plan_inversion(measurements.rays, grid, slices * (has_loss ? 2 : 1), settings);
  if (settings.solver.method == "sart" && settings.solver.weight.value_or(0) > 0) {
    observer.warn("solver.weight has no effect on sart, which only solver.iterations regularises");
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
  for (Index slice = 0; slice < slices; ++slice) inverter.solve_sound_speed(slice);
  for (Index slice = 0; has_loss && slice < slices; ++slice) inverter.solve_attenuation(slice);

  result.setup_seconds = std::chrono::duration<double>(traced - start).count();
  result.solve_seconds = std::chrono::duration<double>(Clock::now() - traced).count();
  return result;
}

}  // namespace recon
