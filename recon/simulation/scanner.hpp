#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "recon/scan/scan.hpp"

namespace recon {

/// What is wrong with a simulated scanner. It is the same in both shots.
struct ScannerFaults {
  // Numbers of elements. Where emitters and receivers differ, they are of receivers.
  std::vector<int> dead;
  std::vector<int> reversed;
  std::vector<int> noisy;    ///< ten times the noise
  std::vector<int> clipped;  ///< at a tenth of the amplitude

  // Standard deviations between elements.
  double gain = 0;          ///< of the logarithm
  double delay = 0;         ///< s, drawn apart for sending and receiving
  double displacement = 0;  ///< m, of the distance from the stated position
  double offset = 0;        ///< counts

  double crosstalk = 0;  ///< counts, RMS, for the first four periods
};

/// A scanner that records Gaussian pulses as 16-bit counts.
struct Scanner {
  std::optional<double> sampling_rate;  ///< Hz; unset: four samples a period
  std::optional<int> samples;           ///< unset: enough for the longest ray
  double bandwidth = 0.6;               ///< at half amplitude, relative to the frequency
  double noise = 10;                    ///< counts, RMS; across the array a pulse has 3000
  bool water_shot = true;
  std::optional<double> temperature;  ///< °C; these two set the water's speed
  std::optional<double> water_shot_temperature;
  ScannerFaults faults;
};

/// The array as it was built, rather than as it was drawn.
ScanGeometry displaced(ScanGeometry geometry, double displacement, std::uint64_t seed);

/// Signals that are computed as they are read, from the times and losses of the two shots.
Signals record_signals(const Scanner& scanner, const ScanGeometry& geometry, Readings object,
                       Readings water, std::uint64_t seed);

}  // namespace recon
