#pragma once

#include <optional>

#include "recon/simulation/noise.hpp"
#include "recon/simulation/phantom_settings.hpp"
#include "recon/simulation/refracted_phantom.hpp"
#include "recon/simulation/scanner.hpp"

namespace recon {

struct WaveSettings {
  std::optional<double> spacing;  ///< m; unset: from the pulse and the phantom
  std::optional<int> dimensions;  ///< unset: 2 for a flat array. With 3, its waves leave its plane
  std::optional<double> margin;   ///< m beyond the elements; unset: all that an echo can come from
  double element_width = 0;       ///< m
  double element_height = 0;      ///< m
  double attenuation_power = 1;
  std::vector<double> pulse;  ///< at the scanner's sampling rate; empty: its Gaussian pulse
  std::vector<double> snapshot_times;  ///< s
  int snapshot_emitter = 0;
};

struct Simulation {
  ScanGeometry geometry;
  PhantomSettings phantom;
  Noise noise;
  double medium_speed = 1500;           ///< m/s
  double frequency = 2.5e6;             ///< Hz
  std::optional<Scanner> scanner;       ///< set: signals in place of times and losses
  std::optional<BentRaySettings> bent;  ///< unset: straight rays
  std::optional<WaveSettings> waves;    ///< set: no rays, but signals from the wave equation
  double medium_density = 1000;         ///< kg/m³

  [[nodiscard]] Material medium() const { return {medium_speed, 0, medium_density}; }
};

}  // namespace recon
