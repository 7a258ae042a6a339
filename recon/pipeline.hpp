#pragma once

#include <future>

#include "recon/core/stopwatch.hpp"
#include "recon/metrics/limits.hpp"
#include "recon/settings.hpp"
#include "recon/traveltime/inversion.hpp"
#include "recon/traveltime/measure.hpp"
#include "recon/traveltime/scan_matrix.hpp"

namespace recon {

/// A scan, checked and ready to solve.
struct Problem {
  Layout layout;
  Measurements measurements;
  Findings findings;
  Grid grid;
  std::optional<Truth> truth;  ///< only if the maps can be scored against it
  Picks picks;                 ///< without the readings, which are in `measurements` now
  Calibration calibration;
  Grid whole = grid;  ///< to solve on: it holds all rays, and the maps are cut from it
};

struct Result {
  Problem problem;
  Inversion inversion;  ///< its sound speed and attenuation have moved to `maps`
  Maps maps;
  Misfit misfit;
  std::optional<Metrics> metrics;
  std::vector<std::string> missed_limits;
};

/// Where the settings leave the device open, each of several ranks gets a GPU of its own.
Context context_for(const Settings& settings, const Observer& observer = {},
                    Communicator& communicator = single_process());

/// Everything short of solving. Whatever is wrong with a scan is refused or warned of here.
Problem prepare(const Scan& scan, const Settings& settings, const Context& context = {});

/// InputError when there are limits and the problem has nothing to check them against.
void require_validation_possible(const Problem& problem, const Limits& limits,
                                 const std::string& scan_name);

/// The main job: scan in, maps out, scored if the scan holds a truth. Of several ranks, only the
/// root's result has them.
Result reconstruct(const Scan& scan, const Settings& settings, const Limits& limits,
                   Stopwatch& stopwatch, const Observer& observer = {},
                   Communicator& communicator = single_process());

/// The system matrix of the rays that the main job would solve along.
ScanMatrix scan_matrix(const Scan& scan, const Settings& settings, const Observer& observer = {});

/// Starts the GPU, if the job is likely to use one, so that this overlaps reading the scan. Keep
/// the future until the job is done. A failure is left for the job to meet and report.
[[nodiscard]] std::future<void> start_device_early(const Context& context, double scan_bytes);

}  // namespace recon
