#pragma once

#include <array>
#include <optional>

#include "kernels/signals/types.hpp"

namespace recon {

inline constexpr std::array picker_names{"combined", "correlation", "envelope",
                                         "aic",      "stereo",      "first_break"};

/// What calibration may change. Each is applied only where the data clearly call for it.
struct Corrections {
  bool time_zero = true;  ///< also a change of trigger since the water shot
  bool delays = true;     ///< of single elements
  bool gains = true;      ///< of single elements, and a change since the water shot
  bool positions = true;
  bool speed = true;     ///< off: the stated speed is beyond doubt, so the array's size may change
  bool elements = true;  ///< leaving out those that are not where the scan says
};

/// What is left unset is worked out from the signals.
struct PickSettings {
  Picker picker = Picker::combined;

  // The steps, in the order they run.
  bool average = true;         ///< repeated pairs
  bool matched_filter = true;  ///< if the scan has a coded excitation
  bool band_pass = true;
  bool calibrate = true;  ///< positions, and every correction of a scan of times
  bool repair = true;     ///< cycle skips
  bool pool_losses = true;

  std::optional<std::array<double, 2>> band;  ///< Hz
  std::optional<double> max_delay;            ///< s, either way
  std::optional<double> blank;                ///< s; earlier samples are ignored
  std::optional<double> time_zero;  ///< s, of the onset at no distance; without water shot
  double threshold = 0.3;           ///< of the largest envelope, for a first arrival
  int stereo_rows = 3;              ///< receivers that share a stereo window
  Corrections corrections;
};

}  // namespace recon
