#pragma once

#include <optional>
#include <string>
#include <vector>

#include "recon/geometry/scan_geometry.hpp"
#include "recon/scan/maps.hpp"
#include "recon/scan/trace_source.hpp"

namespace recon {

/// What was measured. Each array is empty or has the geometry's shape; NaN means not measured.
struct Readings {
  std::vector<float> tof;            ///< s
  std::vector<float> delay;          ///< s, against the reference medium; comes before tof
  std::vector<float> reference_tof;  ///< s, in the water shot
  std::vector<float> sigma;          ///< s
  std::vector<float> loss;           ///< dB, against the reference medium
  double loss_frequency = 0;         ///< Hz, the centre of the pulse; 0 when unknown
  double loss_scatter = 0;  ///< the losses' error that neighbouring rays share, relative to them
};

/// Where messages say that the speed of the reference medium is stated.
inline constexpr const char* speed_place =
    "/reference/sound_speed (input.reference.sound_speed in a config)";

/// A scan as its file states it, in SI units. Readers check its shapes, and `measure` its values.
/// No stage changes it: each takes it by const reference and returns what it found.
struct Scan {
  std::string name = "scan";                         ///< what messages call it
  std::string unit_place = "the `units` attribute";  ///< where messages say that a unit is stated
  ScanGeometry geometry;
  bool states_length_unit = false;  ///< so that its size, however odd, is no slip
  Readings readings;
  Signals signals;                              ///< picked when the readings hold no times
  std::optional<double> reference_speed;        ///< m/s
  std::optional<double> temperature;            ///< °C, of the water around the object
  std::optional<double> reference_temperature;  ///< °C, in the water shot
  std::optional<Truth> truth;
  std::optional<Snapshots> snapshots;  ///< written, but never read
};

}  // namespace recon
