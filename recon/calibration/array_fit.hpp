#pragma once

#include "recon/calibration/element_fit.hpp"

namespace recon {

enum class Positions {
  nominal,       ///< not fitted, or no different
  undetermined,  ///< the rays cannot tell them from delays, so they stay nominal
  corrected,
};

/// What times through water say of the array.
struct ArrayFit {
  ElementTerms delays;  ///< s; the constant is time zero
  double speed = 0;     ///< m/s, as stated or else as fitted
  Positions positions = Positions::nominal;
  double displacement = 0;  ///< m, RMS of the corrections
  double uncertainty = 0;   ///< m, RMS, of one coordinate
};

/// The links whose time is within half of that at `speed`, with those times.
LinkValues plausible_times(std::span<const Link> links, std::span<const float> times, double speed);

/// Fits time = length / speed + the emitter's delay + the receiver's. `speed` is a first guess
/// unless it `is_stated`.
ArrayFit calibrate_delays(const ScanGeometry& geometry, const LinkValues& times, double speed,
                          bool is_stated);

/// Goes on to fit the positions too, and moves the elements if that is both possible and needed.
/// The array as a whole neither shifts nor turns.
void calibrate_positions(ScanGeometry& geometry, const LinkValues& times, ArrayFit& calibration);

}  // namespace recon
