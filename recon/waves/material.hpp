#pragma once

#include <complex>
#include <numbers>

namespace recon {

/// A fluid, at the pulse's centre frequency.
struct Material {
  double sound_speed = 1500;  ///< m/s
  double attenuation = 0;     ///< dB/(cm·MHz)
  double density = 1000;      ///< kg/m³

  friend bool operator==(const Material&, const Material&) = default;

  /// α/ω in s/m of 1 dB/(cm·MHz).
  static constexpr double slowness_per_attenuation =
      100 * std::numbers::ln10 / 20 / (2 * std::numbers::pi * 1e6);

  /// k/ω in s/m, for waves exp(i(ωt − kx)).
  [[nodiscard]] std::complex<double> slowness() const {
    return {1 / sound_speed, -attenuation * slowness_per_attenuation};
  }

  /// Whether so little sound enters it from `liquid` that its surface is taken to be free of
  /// pressure. Air has 1/800 of water's density, and an inflated lung 1/4.
  [[nodiscard]] bool is_gas_in(const Material& liquid) const {
    return density < liquid.density / 20;
  }
};

/// A part of a line in one material. It starts where the one before it ends.
struct Stretch {
  double end;  ///< as a share of the line; the last is 1
  Material material;
};

}  // namespace recon
