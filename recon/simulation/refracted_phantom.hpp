#pragma once

#include <optional>

#include "recon/core/context.hpp"
#include "recon/simulation/phantom.hpp"

namespace recon {

struct BentRaySettings {
  std::optional<double> spacing;  ///< m; unset: half that of the reconstruction's default grid
};

/// What first arrivals through a phantom gather, for each measurement of a scan.
struct RefractedIntegrals {
  std::vector<float> delay;  ///< s, against the medium
  std::vector<float> loss;   ///< dB/MHz
};

RefractedIntegrals refracted_integrals(const Phantom& phantom, const Layout& layout,
                                       double medium_speed, const BentRaySettings& settings,
                                       const Context& context);

}  // namespace recon
