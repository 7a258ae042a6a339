#pragma once

#include <future>
#include <optional>

#include "recon/calibration/pick_and_calibrate.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/metrics/limits.hpp"
#include "recon/scan/scan.hpp"
#include "recon/traveltime/inversion.hpp"
#include "recon/traveltime/measure.hpp"

namespace recon {

/// A scan, checked and ready to solve.
struct Problem {
  Layout layout;
  Measurements measurements;
  Findings findings;
  Grid grid;
  std::optional<Truth> truth;  ///< only if the maps can be scored against it
  PickReport picking;
};

/// How far the modelled times are from the measured ones, in seconds.
struct Misfit {
  double rms = 0;
  double median = 0;  ///< of the absolute values
};

struct Result {
  Problem problem;
  Inversion inversion;  ///< its sound speed and attenuation have moved to `maps`
  Maps maps;
  Misfit misfit;
  std::optional<Metrics> metrics;
  std::vector<std::string> missed_limits;
};

/// Everything short of solving. Whatever is wrong with a scan is refused or warned of here.
Problem prepare(Scan scan, const Settings& settings, const Observer& observer = {});

/// InputError when there are limits and the problem has nothing to check them against.
void require_validation_possible(const Problem& problem, const Limits& limits,
                                 const std::string& scan_name);

/// The main job: scan in, maps out, scored if the scan holds a truth. In a team, only the leader's
/// result has them.
Result reconstruct(Scan scan, const Settings& settings, const Limits& limits, Stopwatch& stopwatch,
                   const Observer& observer = {});

/// Starts the GPU, if the job is likely to use one, so that this overlaps reading the scan. Keep
/// the future until the job is done. A failure is left for the job to meet and report.
[[nodiscard]] std::future<void> start_device_early(const Settings& settings, double scan_bytes);

}  // namespace recon
