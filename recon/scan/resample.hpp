#pragma once

#include <optional>
#include <span>
#include <vector>

#include "recon/scan/maps.hpp"

namespace recon {

/// Values on the ascending axes `from`, interpolated linearly onto `to`; beyond the outermost
/// centres `outside`, or without it the nearest value.
std::vector<float> resample(std::span<const float> values, const Axes& from, const Axes& to,
                            std::optional<double> outside = {});

}  // namespace recon
