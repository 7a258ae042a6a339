#include "recon/traveltime/inversion.hpp"

#include <atomic>
#include <chrono>
#include <thread>

#include "kernels/runtime/large_vector.hpp"
#include "kernels/runtime/tasks.hpp"
#include "recon/core/statistics.hpp"
#include "recon/optimize/method.hpp"
#include "recon/traveltime/inversion_plan.hpp"
#include "recon/traveltime/slice_solver.hpp"

namespace recon {
namespace {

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
    if (has_loss)
      review("attenuation", slice, of_attenuation[slice], measurements, settings.solver, observer);
  }

  result.setup_seconds = std::chrono::duration<double>(traced - start).count();
  result.solve_seconds = std::chrono::duration<double>(Clock::now() - traced).count();
  return result;
}

Misfit measure_misfit(const std::vector<float>& residual) {
  double squares = 0;
  Index count = 0;
#pragma omp parallel for simd reduction(+ : squares, count)
  for (Index at = 0; at < std::ssize(residual); ++at) {
    const float value = residual[at];
    squares += std::isnan(value) ? 0 : double(value) * value;
    count += Index(!std::isnan(value));
  }
  std::vector<double> sizes;
  const auto measured = [&](Index at) { return !std::isnan(residual[at]); };
  for (const Index at : sample_where(std::ssize(residual), measured)) {
    sizes.push_back(std::abs(residual[at]));
  }
  return {std::sqrt(squares / double(count)), median(sizes)};
}

}  // namespace recon
