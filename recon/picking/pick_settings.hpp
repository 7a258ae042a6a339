#pragma once

#include <array>
#include <optional>

#include "kernels/signals/types.hpp"

namespace recon {

inline constexpr std::array picker_names{"combined", "correlation", "envelope", "aic", "stereo"};

/// What is left unset is worked out from the signals.
struct PickSettings {
  Picker picker = Picker::combined;

  // The steps, in the order they run.
  bool average = true;         ///< repeated pairs
  bool matched_filter = true;  ///< if the scan has a coded excitation
  bool band_pass = true;
  bool calibrate = true;  ///< positions, from the water shot
  bool repair = true;     ///< cycle skips
  bool pool_losses = true;

  std::optional<std::array<double, 2>> band;  ///< Hz
  std::optional<double> max_delay;            ///< s, either way
  std::optional<double> blank;                ///< s; earlier samples are ignored
  std::optional<double> time_zero;  ///< s, of the onset at no distance; without water shot
  double threshold = 0.3;           ///< of the largest envelope, for a first arrival
  int stereo_rows = 3;              ///< receivers that share a stereo window
};

}  // namespace recon
