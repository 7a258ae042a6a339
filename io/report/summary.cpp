#include "io/report/summary.hpp"

#include <fmt/core.h>

#include "io/hdf5/hdf5.hpp"
#include "io/hdf5/slabs.hpp"
#include "io/text/lower_case.hpp"
#include "io/text/units.hpp"
#include "recon/traveltime/inversion_plan.hpp"

namespace recon {
namespace {

std::string length(double metres) { return format_quantity(Quantity::length, metres); }
std::string time(double seconds) { return format_quantity(Quantity::time, seconds); }

std::string describe_scan(const Problem& problem) {
  const ScanGeometry& geometry = problem.layout.geometry();
  std::string text =
      fmt::format("{} times, {} emitters, {} receivers", grouped(problem.findings.used),
                  geometry.emitters.size(), geometry.receivers.size());
  if (geometry.positions() > 1) {
    text +=
        fmt::format(", {} {}", geometry.positions(), geometry.poses.empty() ? "slices" : "poses");
  }
  const std::string dead = name_elements(problem.findings.dead, geometry);
  return dead.empty() ? text : text + "; without " + dead;
}

std::string describe_array(const ScanGeometry& geometry) {
  Box box;
  for (const Point point : geometry.emitters) box.include(point);
  for (const Point point : geometry.receivers) box.include(point);
  std::string spans;
  for (int axis = 0; axis < geometry.dimensions; ++axis) {
    spans += fmt::format("{}{} from {:.6g} to {:.6g} m", axis > 0 ? ", " : "", "xyz"[axis],
                         box.low[axis], box.high[axis]);
  }
  return summary_line("Elements", fmt::format("{} emitters, {} receivers", geometry.emitters.size(),
                                              geometry.receivers.size())) +
         summary_line("", spans) + summary_line("Shape", hdf5::to_string(geometry.shape()));
}

/// Nothing for an array that is absent.
std::string describe_values(const char* heading, const std::vector<float>& values,
                            const char* unit) {
  if (values.empty()) return "";
  Index finite = 0;
  float low = HUGE_VALF;
  float high = -HUGE_VALF;
  for (const float value : values) {
    if (!std::isfinite(value)) continue;
    ++finite;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  const std::string range =
      finite > 0 ? fmt::format(", from {:.4g} to {:.4g} {}", low, high, unit) : "";
  return summary_line(heading, fmt::format("{} of {} finite{}", grouped(finite),
                                           grouped(std::ssize(values)), range));
}

std::string describe_traces(const char* heading, const TraceSource* source) {
  if (source == nullptr) return "";
  const TraceFormat format = source->format();
  return summary_line(
      heading,
      fmt::format("{} traces of {} samples at {}, from {}", grouped(source->traces()),
                  format.samples, format_quantity(Quantity::frequency, format.sampling_rate),
                  time(format.start_time)));
}

std::string describe_grid(const Grid& grid, Index slices) {
  std::string size;
  std::string spacing;
  bool even = true;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const char* const times = axis > 0 ? " × " : "";
    size += times + std::to_string(grid.size[axis]);
    spacing += times + length(grid.spacing[axis]);
    even = even && grid.spacing[axis] == grid.spacing.x;
  }
  return fmt::format("{} voxels of {}{}", size, even ? length(grid.spacing.x) : spacing,
                     slices > 1 ? " in each slice" : "");
}

std::string describe_rays(const RaySettings& rays, const Inversion& inversion) {
  std::string text = fmt::format("{}, {}", rays.model, inversion.storage);
  if (!rays.refracts()) return text;
  std::size_t steps = 0;
  Index failed = 0;
  for (const SliceHistory& slice : inversion.slices) {
    steps = std::max(steps, slice.refracted_misfit.size() - 1);
    failed += slice.failed_rays;
  }
  return fmt::format("{}; {}{} Gauss-Newton step{}, {} rays failed", text,
                     inversion.slices.size() > 1 ? "up to " : "", steps, steps == 1 ? "" : "s",
                     grouped(failed));
}

std::string describe_solver(const SolverSettings& solver, const std::vector<SliceHistory>& slices) {
  double weight = 0;
  std::size_t iterations = 0;
  for (const SliceHistory& slice : slices) {
    weight = std::max(weight, slice.convergence.weight);
    iterations = std::max(iterations, slice.convergence.residual.size());
  }
  return fmt::format("{0}, {1}{2} iterations, weight {1}{3:.3g}", solver.method,
                     slices.size() > 1 ? "up to " : "", iterations, weight);
}

std::string describe_misfit(const Misfit& misfit) {
  return fmt::format(
      "{} RMS, {} median{}", time(misfit.rms), time(misfit.median),
      std::isnan(misfit.chi_squared) ? "" : fmt::format(", χ² {:.3g} a ray", misfit.chi_squared));
}

std::string printed(std::string unit) {
  if (const auto space = unit.find(' '); space != std::string::npos) unit.replace(space, 1, "·");
  return unit;
}

std::string describe_ranges(const Maps& maps) {
  std::string text;
  for (const Field& field : maps.fields) {
    float low = HUGE_VALF;
    float high = -HUGE_VALF;
    const float* const values = field.values.data();
#pragma omp parallel for simd reduction(min : low) reduction(max : high)
    for (std::size_t at = 0; at < field.values.size(); ++at)
      low = std::min(low, values[at]), high = std::max(high, values[at]);
    text += summary_line(text.empty() ? "Range" : "",
                         fmt::format("{} {:.5g} to {:.5g} {}", lower_case(title_of(field.name)),
                                     low, high, printed(field.unit)));
  }
  return text;
}

std::string describe_metrics(const MapMetrics& metrics) {
  std::string text =
      summary_line(title_of(metrics.name), fmt::format("RMSE {:.3f} {}, SSIM {:.3f}", metrics.rmse,
                                                       printed(metrics.unit), metrics.ssim));
  text += summary_line("", fmt::format("{:>5} {:>10} {:>10} {:>10} {:>7}", "label", "truth", "bias",
                                       "deviation", "CNR"));
  for (const RegionMetrics& region : metrics.regions) {
    text +=
        summary_line("", fmt::format("{:>5} {:>10.5g} {:>+10.3g} {:>10.3g} {:>7.2f}", region.label,
                                     region.truth, region.bias(), region.deviation, region.cnr));
  }
  return text;
}

}  // namespace

std::string summary_line(std::string_view heading, std::string_view facts) {
  return fmt::format("{:<13}{}\n", heading, facts);
}

std::string grouped(Index number) {
  return number < 1000 ? std::to_string(number)
                       : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string summarize(const Scan& scan) {
  const Readings& readings = scan.readings;
  std::string text = summary_line("Input", scan.name) + describe_array(scan.geometry) +
                     describe_values("Times", readings.tof, "s") +
                     describe_values("Delays", readings.delay, "s") +
                     describe_values("Water times", readings.reference_tof, "s") +
                     describe_values("Sigmas", readings.sigma, "s") +
                     describe_values("Losses", readings.loss, "dB") +
                     describe_traces("Signals", scan.signals.object.get()) +
                     describe_traces("Water shot", scan.signals.water.get());
  if (scan.temperature)
    text += summary_line("Temperature", fmt::format("{:.4g} °C", *scan.temperature));
  if (scan.truth) text += summary_line("Truth", hdf5::to_string(scan.truth->maps.axes.shape()));
  return text;
}

std::string summarize(const InversionPlan& plan) {
  return summary_line("Device",
                      fmt::format("{} ({})", to_string(plan.device), describe(plan.device))) +
         summary_line("Rays", fmt::format("{}, {}", plan.rays.model, plan.rays.storage)) +
         summary_line("Memory", fmt::format("about {:.1f} MB for the solve, of {:.0f} MB",
                                            double(plan.bytes) / 1e6,
                                            double(free_memory(plan.device)) / 1e6));
}

std::string summarize(const Problem& problem) {
  const Reference& reference = problem.findings.reference;
  return summarize(problem.picks, problem.calibration, problem.layout.geometry()) +
         summary_line("Scan", describe_scan(problem)) +
         summary_line("Reference",
                      fmt::format("{:.6g} m/s, {}", reference.speed, reference.source)) +
         summary_line("Grid", describe_grid(problem.grid, problem.layout.slices()));
}

std::string summarize(const Result& result, const Settings& settings) {
  const Inversion& inversion = result.inversion;
  const int ranks = inversion.ranks;
  return summarize(result.problem) +
         summary_line("Device", fmt::format("{} ({}){}", to_string(inversion.device),
                                            describe(inversion.device),
                                            ranks > 1 ? fmt::format(", {} ranks", ranks) : "")) +
         summary_line("Rays", describe_rays(settings.rays, inversion)) +
         summary_line("Solver", describe_solver(settings.solver, inversion.slices)) +
         summary_line("Residual", describe_misfit(result.misfit)) + describe_ranges(result.maps) +
         (result.metrics ? summarize(*result.metrics) : "");
}

std::string summarize(const Metrics& metrics) {
  std::string text;
  for (const MapMetrics& map : metrics) text += describe_metrics(map);
  if (const double share = metrics.at(0).unreached; share >= 0.001)
    text += summary_line(
        "Unreached",
        fmt::format("{:.1f}% of the scored points lie where no ray passes", 100 * share));
  return text;
}

std::string summarize(const Stopwatch& stopwatch) {
  std::string stages;
  double total = 0;
  for (const auto& [name, seconds] : stopwatch.stages()) {
    stages += fmt::format("{}{} {:.3f}", stages.empty() ? "" : ", ", name, seconds);
    total += seconds;
  }
  return summary_line("Time", fmt::format("{:.3f} s: {}", total, stages));
}

}  // namespace recon
