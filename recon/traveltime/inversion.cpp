#include "recon/traveltime/inversion.hpp"

#include <atomic>
#include <chrono>
#include <thread>

#include "kernels/runtime/large_vector.hpp"
#include "kernels/runtime/tasks.hpp"
#include "kernels/solvers/conversions.hpp"
#include "recon/core/statistics.hpp"
#include "recon/optimize/gauss_newton.hpp"
#include "recon/optimize/method.hpp"
#include "recon/rays/straight_solver.hpp"
#include "recon/traveltime/bent_ray_objective.hpp"
#include "recon/traveltime/inversion_plan.hpp"

namespace recon {
namespace {

using Progress = decltype(Observer::progress);

/// Solves one slice, with the straight rays that all slices share, into its part of the result.
class SliceSolver {
 public:
  SliceSolver(const Measurements& measurements, Index slice, const SolverSettings& settings,
              const InversionPlan& plan, const StraightSolver& straight, Communicator& communicator,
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
      bent_ = std::make_unique<BentRayObjective>(measurements, delays_, result.grid, plan,
                                                 straight.bundles(), communicator);
  }

  SliceHistory solve_sound_speed(const Progress& progress) {
    const double reference = measurements_.reference_speed;
    SolverOptions options = slowness_options(settings_, reference);
    options.sigma = delays_.unit_sigma;
    options.progress = std::bind_front(progress, "sound speed");
    Solution solution = straight_.solve(delays_.data, delays_.weights, options);
    SliceHistory history;
    if (bent_) {
      options.progress = std::bind_front(progress, "refraction");
      refract(solution, options, history);
    }
    store_residual(solution.image, delays_.measured);
    store_coverage(delays_.weights);
    to_sound_speed(solution.image, settings_, reference);
    solution.image.download(part(result_.sound_speed));
    history.convergence = std::move(solution.convergence);
    return history;
  }

  /// Along the paths that the sound speed left.
  Convergence solve_attenuation(const Progress& progress) {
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

 private:
  /// Bends the rays, but keeps the straight image if it explains the delays clearly better. Picks
  /// of a later, stronger pulse do not obey Fermat's principle, and bent rays then fit them badly.
  void refract(Solution& solution, SolverOptions options, SliceHistory& history) {
    // What Fresnel kernels leave of the model's error that the straight rays' weight allowed for.
    constexpr double fresnel_error_share = 0.5;
    // Paths gather in a fast spot, which then grows ever faster and smaller. Straight rays
    // understate a contrast, but not by more than this.
    constexpr double most_gain = 2;
    // A Fresnel kernel is smoother than a ray, and so fits less of the same delays.
    const double clearly_worse = has_fresnel_kernels_ ? 1.33 : 1.12;
    const double reference = measurements_.reference_speed;
    const double fastest =
        1 / (1 / reference + std::min(0.0F, std::ranges::min(solution.image.to_host())));
    if (!settings_.bounds)
      options.bounds.lower =
          std::max(options.bounds.lower,
                   float(1 / (reference + most_gain * (fastest - reference)) - 1 / reference));
    if (has_fresnel_kernels_)
      options.earlier_weight = fresnel_error_share * solution.convergence.weight;

    const auto misfit_of = [&](const Array<float>* image) {
      auto projection = Array<float>::zeros(delays_.data.device(), delays_.data.size());
      if (image != nullptr) straight_.matrix().apply(*image, projection);
      const auto sums = straight_.matrix().fetch_sum_over_rows(
          SumMisfit{delays_.data.data(), delays_.weights.data(), projection.data()});
      return sums[1] / sums[0];
    };
    // Of the delays. Below this, the paths are only less exact than the data.
    constexpr double harmless_share = 0.05;
    const double limit =
        std::max(clearly_worse * misfit_of(&solution.image), harmless_share * misfit_of(nullptr));
    Solution bent{solution.image.clone(), solution.convergence};
    history.refracted_misfit =
        GaussNewton{settings_.method, steps_, reference}.improve(*bent_, bent, options);
    if (history.refracted_misfit.back() > limit) {
      history.stayed_straight = true;
      return bent_.reset();
    }
    solution = std::move(bent);
    history.failed_rays = bent_->failed_rays();
    delays_.measured = bent_->without_detours(delays_.measured);
  }

  template <class Vector>
  auto part(Vector& values) const -> decltype(std::span(values)) {
    const std::size_t size = values.size() / measurements_.slices;
    return std::span(values).subspan(slice_ * size, size);
  }

  [[nodiscard]] LinearOperator& matrix() const {
    return bent_ ? bent_->matrix() : straight_.matrix();
  }

  void store_residual(const Array<float>& image, const Array<float>& measured) {
    Array<float> residual(image.device(), measured.size());
    matrix().apply(image, residual);
    for_each(image.device(), residual.size(), Residual{measured.data(), residual.data()});
    residual.download(part(result_.residual));
  }

  void store_coverage(const Array<float>& weights) {
    const Device device = weights.device();
    Array<float> used(device, weights.size());
    Array<float> coverage(device, matrix().columns());
    for_each(device, used.size(), MarkUsed{weights.data(), used.data()});
    matrix().apply_adjoint(used, coverage);
    // A Fresnel kernel has faint negative lobes.
    for_each(device, coverage.size(), Confine{{.lower = 0}, coverage.data()});
    coverage.download(part(result_.coverage));
  }

  const Measurements& measurements_;
  Index slice_;
  const SolverSettings& settings_;
  const StraightSolver& straight_;
  Inversion& result_;
  bool has_fresnel_kernels_;
  std::optional<int> steps_;
  WeightedData delays_;
  std::unique_ptr<BentRayObjective> bent_;
};

struct Cancelled : std::exception {};

/// Runs solve(slice, progress) for every slice. The observer hears only from the calling thread,
/// and of a stack as one stage.
void for_each_slice(Index slices, bool side_by_side, const Observer& observer,
                    const std::function<void(Index, const Progress&)>& solve) {
  if (slices == 1) return solve(0, observer.progress);
  std::atomic<Index> done = 0;
  std::atomic_flag cancelled;
  const Progress progress = [&, caller = std::this_thread::get_id()](std::string_view, double) {
    if (cancelled.test()) throw Cancelled();
    if (std::this_thread::get_id() == caller)
      observer.progress("slices", double(done) / double(slices));
  };
  const auto task = [&](Index slice) {
    try {
      solve(slice, progress);
      ++done;
    } catch (const Cancelled&) {
      return;  // the slice that failed says why
    } catch (...) {
      cancelled.test_and_set();
      throw;
    }
  };
  if (side_by_side) return run_tasks(slices, task);
  for (Index slice = 0; slice < slices; ++slice) task(slice);
}

void review(std::string_view stage, Index slice, const Convergence& convergence,
            const Measurements& measurements, const SolverSettings& settings,
            const Observer& observer) {
  const Index number = measurements.first_slice + slice;
  const auto delays = std::span(measurements.delay)
                          .subspan(slice * measurements.rays.size(), measurements.rays.size());
  // A slice without times was warned of when the scan was prepared.
  if (convergence.residual.empty() && settings.iterations != 0 &&
      !std::ranges::all_of(delays, [](float delay) { return std::isnan(delay); })) {
    observer.warn(
        fmt::format("{}: no measured ray of slice {} meets the grid, so its map is the "
                    "reference; check grid.center and grid.size",
                    stage, number));
  }
  if (!convergence.converged) {
    observer.warn(
        fmt::format("{}: slice {} was still changing after {} iterations; set solver.iterations "
                    "to run longer",
                    stage, number, convergence.residual.size()));
  }
}

}  // namespace

Inversion invert(const Measurements& measurements, const Grid& grid,
                 const TravelTimeSettings& settings, const Context& context) {
  const Observer& observer = context.observer;
  const Index slices = measurements.slices;
  const bool has_loss = !measurements.loss.empty();
  const InversionPlan plan = plan_inversion(measurements, grid, settings, context);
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
  const StraightSolver straight(plan.device, measurements.rays, grid, plan.rays.straight(),
                                settings.solver.method, *context.communicator);
  const auto traced = Clock::now();

  result.sound_speed = large_vector<float>(slices * grid.voxels());
  result.coverage = large_vector<float>(slices * grid.voxels());
  result.attenuation = large_vector<float>(has_loss ? slices * grid.voxels() : 0);
  result.residual = large_vector<float>(measurements.delay.size());
  result.slices.resize(slices);
  std::vector<Convergence> of_attenuation(has_loss ? slices : 0);
  for_each_slice(slices, plan.side_by_side, observer, [&](Index slice, const Progress& progress) {
    SliceSolver solver(measurements, slice, settings.solver, plan, straight, *context.communicator,
                       result);
    result.slices[slice] = solver.solve_sound_speed(progress);
    if (has_loss) of_attenuation[slice] = solver.solve_attenuation(progress);
  });
  for (Index slice = 0; slice < slices; ++slice) {
    const SliceHistory& history = result.slices[slice];
    review("sound speed", slice, history.convergence, measurements, settings.solver, observer);
    if (history.failed_rays > 0)
      observer.warn(failure_warning(history.failed_rays, measurements.first_slice + slice));
    if (history.stayed_straight)
      observer.warn(
          fmt::format("{} rays fit the times of slice {} worse than straight ones, so its maps are "
                      "those of straight rays; the times may not be first arrivals",
                      settings.rays.model, measurements.first_slice + slice));
    if (has_loss)
      review("attenuation", slice, of_attenuation[slice], measurements, settings.solver, observer);
  }

  result.setup_seconds = std::chrono::duration<double>(traced - start).count();
  result.solve_seconds = std::chrono::duration<double>(Clock::now() - traced).count();
  return result;
}

Misfit measure_misfit(const std::vector<float>& residual, const std::vector<float>& sigma) {
  double squares = 0;
  double chi_squared = 0;
  Index count = 0;
#pragma omp parallel for simd reduction(+ : squares, chi_squared, count)
  for (Index at = 0; at < std::ssize(residual); ++at) {
    const float value = residual[at];
    squares += std::isnan(value) ? 0 : double(value) * value;
    if (!sigma.empty()) chi_squared += std::isnan(value) ? 0 : std::pow(value / sigma[at], 2.0F);
    count += Index(!std::isnan(value));
  }
  std::vector<double> sizes;
  const auto measured = [&](Index at) { return !std::isnan(residual[at]); };
  for (const Index at : sample_where(std::ssize(residual), measured)) {
    sizes.push_back(std::abs(residual[at]));
  }
  return {std::sqrt(squares / double(count)), median(sizes),
          sigma.empty() ? NAN : chi_squared / double(count)};
}

}  // namespace recon
