#pragma once

#include "recon/calibration/calibration.hpp"
#include "recon/core/context.hpp"
#include "recon/picking/pick_plan.hpp"

namespace recon {

struct CalibratedPicks {
  Picks picks;
  Calibration calibration;
};

/// Whether the scan has signals, and no times that come before them.
bool needs_picking(const Scan& scan);

/// The front end of every job. Picks the signals if the scan needs that or `anew` is set, and
/// calibrates the picks or the scan's own times.
CalibratedPicks pick_and_calibrate(const Scan& scan, const PickSettings& settings,
                                   const Context& context = {}, bool anew = false);

/// The steps that follow pick_traces, and need the picks of the whole scan.
CalibratedPicks interpret_picks(const Scan& scan, const PickPlan& plan,
                                std::vector<TracePick> picks, const Observer& observer = {});

/// A scan without signals that reconstructs to the same maps as `scan`.
Scan picked_scan(const Scan& scan, const CalibratedPicks& found);

}  // namespace recon
