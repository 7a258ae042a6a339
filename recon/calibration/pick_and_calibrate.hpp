#pragma once

#include <optional>
#include <string>

#include "kernels/runtime/device.hpp"
#include "recon/calibration/array_fit.hpp"
#include "recon/calibration/faults.hpp"
#include "recon/core/communicator.hpp"
#include "recon/core/observer.hpp"
#include "recon/picking/cycle_skips.hpp"
#include "recon/picking/pick_plan.hpp"

namespace recon {

/// What picking and calibrating brought to light.
struct PickReport {
  Device device;
  Index traces = 0;  ///< of the object; 0 when the scan came with times
  Index picked = 0;
  double frequency = 0;      ///< Hz
  std::string speed_source;  ///< as in Reference
  Faults faults;
  SkipCounts skips;
  std::optional<Calibration> calibration;
  std::vector<float> onset;  ///< s, of each of the object's traces
};

/// Whether the scan has signals, and no times that come before them.
bool needs_picking(const Scan& scan);

/// Replaces a scan's signals by delays, sigmas and losses. With a water shot, of signals or of
/// times, it also corrects the positions. Any other scan is left alone.
PickReport pick_and_calibrate(Scan& scan, const PickSettings& settings, const std::string& device,
                              const Observer& observer = {}, Communicator& team = single_process());

/// The same when asked for by name: signals then go before any times, and a scan with nothing to
/// pick or calibrate with is refused.
PickReport pick_anew(Scan& scan, const PickSettings& settings, const std::string& device,
                     const Observer& observer = {});

/// The steps that follow pick_traces, and need the picks of the whole scan.
PickReport interpret_picks(Scan& scan, const PickPlan& plan, std::vector<TracePick> picks,
                           const Observer& observer = {});

}  // namespace recon
