#include "recon/pipeline.hpp"

#include "kernels/runtime/error.hpp"
#include "recon/calibration/element_delays.hpp"
#include "recon/calibration/time_offset.hpp"
#include "recon/core/statistics.hpp"
#include "recon/geometry/coverage.hpp"
#include "recon/geometry/default_grid.hpp"
#include "recon/scan/unit_checks.hpp"
#include "recon/traveltime/distributed_inversion.hpp"
#include "recon/traveltime/inversion_plan.hpp"

namespace recon {
namespace {

Maps take_maps(Inversion& inversion, const Problem& problem) {
  return {problem.layout.axes(inversion.grid), problem.measurements.reference_speed,
          std::move(inversion.sound_speed), std::move(inversion.attenuation)};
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

}  // namespace

Problem prepare(Scan scan, const Settings& settings, const Observer& observer) {
  PickReport picking =
      pick_and_calibrate(scan, settings.picking, settings.device, observer, *settings.team);
  picking.onset = std::vector<float>();
  Layout layout(std::move(scan.geometry), settings.grid.dimensions);
  if (settings.picking.calibrate) remove_element_delays(scan.readings, layout.geometry(), observer);
  remove_time_offset(scan, layout, observer);
  auto [measurements, findings] =
      measure(scan, layout, observer, picking.faults.having(fault_dead));
  if (picking.traces > 0) findings.reference.source = picking.speed_source;
  check_bounds(settings.solver, measurements.reference_speed);
  const Grid grid = choose_grid(measurements.rays, settings.grid);
  check_coverage(measurements.rays, grid, observer);
  if (scan.truth) {
    if (const char* obstacle = obstacle_to_scoring(*scan.truth, layout.map_dimensions())) {
      observer.warn(fmt::format("{}, so nothing is scored", obstacle));
      scan.truth.reset();
    }
  }
  return {std::move(layout),     std::move(measurements), std::move(findings), grid,
          std::move(scan.truth), std::move(picking)};
}

void require_validation_possible(const Problem& problem, const Limits& limits,
                                 const std::string& scan_name) {
  if (limits.any() && !problem.truth) {
    throw InputError("{}: `validate` needs a /truth to score against; add one or drop the limits",
                     scan_name);
  }
  if (limits.max_attenuation_rmse && problem.truth &&
      (problem.measurements.loss.empty() || problem.truth->maps.attenuation.empty())) {
    throw InputError(
        "{}: validate.max_attenuation_rmse needs /loss and /truth/attenuation; add them or drop "
        "the limit",
        scan_name);
  }
}

Result reconstruct(Scan scan, const Settings& settings, const Limits& limits, Stopwatch& stopwatch,
                   const Observer& observer) {
  const std::string name = scan.name;
  const bool leads = settings.team->is_root();
  Result result{prepare(std::move(scan), settings, leads ? observer : Observer{})};
  Problem& problem = result.problem;
  require_validation_possible(problem, limits, name);
  stopwatch.lap("prepare");

  result.inversion = invert_together(problem.measurements, problem.grid, settings, observer);
  if (!leads) return result;
  result.maps = take_maps(result.inversion, problem);
  stopwatch.lap("solve");
  // What remains is choosing a device, and waiting for a GPU to start.
  const double working = result.inversion.setup_seconds + result.inversion.solve_seconds;
  stopwatch.split_off("device", stopwatch.stages().back().seconds - working);
  stopwatch.split_off("set-up", result.inversion.setup_seconds);

  result.misfit = measure_misfit(result.inversion.residual);
  if (problem.truth) {
    result.metrics = compare(*problem.truth, result.maps);
    result.missed_limits = missed_limits(limits, *result.metrics);
  }
  stopwatch.lap("metrics");
  return result;
}

std::future<void> start_device_early(const Settings& settings, double scan_bytes) {
  // A scan of 100 kB holds some ten thousand rays, which keep a CPU busy for about 0.4 s.
  constexpr double cpu_seconds_per_byte = 4e-6;
  return std::async(std::launch::async, [name = settings.device, scan_bytes] {
    free_memory(engine_device(name, cpu_seconds_per_byte * scan_bytes));
  });
}

}  // namespace recon
