#pragma once

#include <optional>
#include <string>
#include <vector>

#include "recon/metrics/metrics.hpp"

namespace recon {

/// What a reconstruction of a phantom must achieve. All but the last are of the sound speed.
struct Limits {
  std::optional<double> max_rmse;  ///< m/s
  std::optional<double> min_ssim;
  std::optional<double> max_bias;              ///< m/s, either way, in every region
  std::optional<double> min_cnr;               ///< in every region
  std::optional<double> max_attenuation_rmse;  ///< dB/(cm·MHz)

  friend bool operator==(const Limits&, const Limits&) = default;
  [[nodiscard]] bool any() const { return *this != Limits{}; }
};

/// One sentence for each limit that is missed. A metric that is absent or NaN misses its limit.
std::vector<std::string> missed_limits(const Limits& limits, const Metrics& metrics);

}  // namespace recon
