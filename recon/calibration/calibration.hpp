#pragma once

#include <optional>

#include "kernels/runtime/device.hpp"
#include "recon/calibration/array_fit.hpp"
#include "recon/calibration/faults.hpp"
#include "recon/picking/cycle_skips.hpp"
#include "recon/scan/reference_medium.hpp"

namespace recon {

/// Every correction of a scan.
struct Calibration {
  std::optional<ArrayFit> array;  ///< from a water shot, or from the rays that stand in for one
  std::vector<Point> emitters;    ///< the positions, if they were corrected
  std::vector<Point> receivers;
  ElementTerms offsets;             ///< s, taken off times that have no water shot
  Faults faults;                    ///< dead elements and polarities, from the signals
  std::optional<Reference> medium;  ///< unset: as the scan's times show it

  [[nodiscard]] ScanGeometry applied_to(ScanGeometry geometry) const {
    if (!emitters.empty()) geometry.emitters = emitters, geometry.receivers = receivers;
    return geometry;
  }
};

/// A scan's calibrated times and losses, and how picking them went.
struct Picks {
  std::optional<Readings> readings;  ///< unset: the scan's own stand
  Device device;
  Index traces = 0;  ///< of the object; 0 when the scan came with times
  Index picked = 0;
  double frequency = 0;  ///< Hz
  SkipCounts skips;
  std::vector<float> onset;  ///< s, of each of the object's traces

  [[nodiscard]] const Readings& readings_of(const Scan& scan) const {
    return readings ? *readings : scan.readings;
  }
};

}  // namespace recon
