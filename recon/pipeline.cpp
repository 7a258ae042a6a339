#include "recon/pipeline.hpp"

#include "recon/calibration/pick_and_calibrate.hpp"
#include "recon/geometry/coverage.hpp"
#include "recon/scan/resample.hpp"
#include "recon/scan/scanner_grid.hpp"
#include "recon/scan/unit_checks.hpp"
#include "recon/traveltime/distributed_inversion.hpp"

namespace recon {

namespace {

std::optional<Truth> truth_to_score(const Scan& scan, const Layout& layout,
                                    const Observer& observer) {
  const char* const obstacle =
      scan.truth ? obstacle_to_scoring(*scan.truth, layout.map_dimensions()) : nullptr;
  if (obstacle == nullptr) return scan.truth;
  observer.warn(fmt::format("{}, so nothing is scored", obstacle));
  return {};
}

Maps take_maps(Inversion& inversion, const Problem& problem) {
  Maps maps{problem.layout.axes(problem.grid)};
  if (problem.whole.size != problem.grid.size || problem.whole.spacing != problem.grid.spacing) {
    for (auto* values : {&inversion.sound_speed, &inversion.attenuation, &inversion.coverage}) {
      if (!values->empty())
        *values = resample(*values, problem.layout.axes(problem.whole), maps.axes);
    }
    const auto share = float(problem.grid.voxel_volume() / problem.whole.voxel_volume());
    for (float& metres : inversion.coverage) metres *= share;
    inversion.grid = problem.grid;
  }
  maps.add(
      sound_speed_field(problem.measurements.reference_speed, std::move(inversion.sound_speed)));
  maps.add(attenuation_field(std::move(inversion.attenuation)));
  return maps;
}

void lap_solve(Stopwatch& stopwatch, const Inversion& inversion) {
  stopwatch.lap("solve");
  // What remains is choosing a device, and waiting for a GPU to start.
  const double working = inversion.setup_seconds + inversion.solve_seconds;
  stopwatch.split_off("device", stopwatch.stages().back().seconds - working);
  stopwatch.split_off("set-up", inversion.setup_seconds);
}

}  // namespace

Context context_for(const Settings& settings, const Observer& observer,
                    Communicator& communicator) {
  Context context{settings.device, settings.memory_limit, &communicator, observer};
  if (communicator.size() > 1 && (settings.device == "auto" || settings.device == "cuda")) {
    const std::vector<Device> gpus = devices(Backend::cuda);
    if (gpus.empty()) return context;
    const Device gpu = gpus[communicator.local_rank() % gpus.size()];
    if (settings.device == "cuda" || probe(gpu).empty()) context.device = to_string(gpu);
  }
  return context;
}

Problem prepare(const Scan& scan, const Settings& settings, const Context& context) {
  auto [picks, calibration] = pick_and_calibrate(scan, settings.picking, context);
  Layout layout(calibration.applied_to(scan.geometry), settings.grid.dimensions);
  auto [measurements, findings] = measure(scan, picks, calibration, layout, context.observer);
  if (settings.solver.bounds) check_bounds(*settings.solver.bounds, measurements.reference_speed);
  const RaySet& rays = measurements.rays;
  const Grid grid = scanner_grid(scan.geometry, rays, settings.grid);
  check_coverage(rays, grid, context.observer);

  const Grid whole =
      extended(grid, settings.rays.refracts() ? with_room_to_bend(rays) : ray_statistics(rays).box,
               double(rays.size()));
  std::optional<Truth> truth = truth_to_score(scan, layout, context.observer);

  picks.readings.reset();
  picks.onset = std::vector<float>();
  return {std::move(layout), std::move(measurements), std::move(findings),    grid,
          std::move(truth),  std::move(picks),        std::move(calibration), whole};
}

void require_validation_possible(const Problem& problem, const Limits& limits,
                                 const std::string& scan_name) {
  if (limits.any() && !problem.truth) {
    throw InputError("{}: `validate` needs a /truth to score against; add one or drop the limits",
                     scan_name);
  }
  if (limits.max_attenuation_rmse && problem.truth &&
      (problem.measurements.loss.empty() || problem.truth->maps["attenuation"].empty())) {
    throw InputError(
        "{}: validate.max_attenuation_rmse needs /loss and /truth/attenuation; add them or drop "
        "the limit",
        scan_name);
  }
}

Result reconstruct(const Scan& scan, const Settings& settings, const Limits& limits,
                   Stopwatch& stopwatch, const Observer& observer, Communicator& communicator) {
  const Context context = context_for(settings, observer, communicator);
  Result result{prepare(scan, settings, context.reporting_once())};
  Problem& problem = result.problem;
  require_validation_possible(problem, limits, scan.name);
  stopwatch.lap("prepare");

  result.inversion =
      invert_travel_times(problem.measurements, problem.whole, settings.traveltime(), context);
  if (!communicator.is_root()) return result;
  result.maps = take_maps(result.inversion, problem);
  lap_solve(stopwatch, result.inversion);

  result.misfit = measure_misfit(result.inversion.residual, problem.measurements.sigma);
  if (problem.truth) {
    result.metrics = compare(*problem.truth, result.maps, result.inversion.coverage);
    result.missed_limits = missed_limits(limits, *result.metrics);
  }
  stopwatch.lap("metrics");
  return result;
}

ScanMatrix scan_matrix(const Scan& scan, const Settings& settings, const Observer& observer) {
  const Context context = context_for(settings, observer);
  const auto [picks, calibration] = pick_and_calibrate(scan, settings.picking, context);
  const Layout layout(calibration.applied_to(scan.geometry), settings.grid.dimensions);
  return scan_matrix(scan, picks.readings_of(scan), layout, settings.grid, settings.rays, context);
}

std::future<void> start_device_early(const Context& context, double scan_bytes) {
  // A scan of 100 kB holds some ten thousand rays, which keep a CPU busy for about 0.4 s.
  constexpr double cpu_seconds_per_byte = 4e-6;
  return std::async(std::launch::async, [context, scan_bytes] {
    free_memory(context.device_for(cpu_seconds_per_byte * scan_bytes));
  });
}

}  // namespace recon
