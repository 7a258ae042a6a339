#pragma once

#include <optional>

#include "kernels/runtime/device.hpp"
#include "recon/calibration/faults.hpp"
#include "recon/core/observer.hpp"
#include "recon/picking/pick_settings.hpp"
#include "recon/scan/reference_medium.hpp"

namespace recon {

/// A number for each pair: a constant, its emitter's part and its receiver's.
struct ElementTerms {
  double constant = 0;
  std::vector<double> emitters;  ///< both empty when no element has a part
  std::vector<double> receivers;

  [[nodiscard]] double operator()(Pair pair) const {
    return constant + (emitters.empty() ? 0 : emitters[pair.emitter] + receivers[pair.receiver]);
  }
};

/// Every correction of a scan.
struct Calibration {
  /// In s. The constant is time zero: when a pulse's onset would come over no distance. A water
  /// shot cancels these delays pair by pair; without one, they are taken off the times.
  ElementTerms delays;
  ElementTerms losses;              ///< dB, the negative gains; fitted only without a water shot
  double trigger_shift = 0;         ///< s, later than in the water shot
  double gain_shift = 0;            ///< dB, weaker than in the water shot
  std::optional<Reference> medium;  ///< unset: as the scan states it, or as its times show it
  std::vector<Point> emitters;      ///< the positions, if they were corrected
  std::vector<Point> receivers;
  double displacement = 0;  ///< m, RMS of those corrections
  double uncertainty = 0;   ///< m, RMS, of one coordinate; infinite if the rays cannot place them
  Faults faults;

  [[nodiscard]] ScanGeometry applied_to(ScanGeometry geometry) const {
    if (emitters.empty()) return geometry;
    if (geometry.nominal_emitters.empty()) {
      geometry.nominal_emitters = geometry.emitters;
      geometry.nominal_receivers = geometry.receivers;
    }
    geometry.emitters = emitters;
    geometry.receivers = receivers;
    return geometry;
  }
};

/// A scan's calibrated times and losses, and how picking them went.
struct Picks {
  std::optional<Readings> readings;  ///< unset: the scan's own stand
  Device device;
  Picker picker = Picker::combined;
  Index traces = 0;  ///< of the object; 0 when the scan came with times
  Index picked = 0;
  Index repaired = 0;        ///< moved by whole periods
  double frequency = 0;      ///< Hz
  std::vector<float> onset;  ///< s, of each of the object's traces

  [[nodiscard]] const Readings& readings_of(const Scan& scan) const {
    return readings ? *readings : scan.readings;
  }
};

/// Calibrates a scan of /tof. Returns its corrected readings, or nothing where they stand.
std::optional<Readings> calibrate_times(const Scan& scan, const PickSettings& settings,
                                        Calibration& calibration, const Observer& observer);

/// Calibrates picks, whose times count to the onset, and refers `delays` and the picks' losses to
/// water. Returns whether the losses can be. InputError when nothing fixes time zero.
bool calibrate_picks(const Scan& scan, const PickSettings& settings, std::vector<float>& delays,
                     std::span<TracePick> picks, Calibration& calibration,
                     const Observer& observer);

}  // namespace recon
