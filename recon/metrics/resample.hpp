#pragma once

#include <span>
#include <vector>

#include "recon/scan/maps.hpp"

namespace recon {

/// Values on the ascending axes `from`, interpolated linearly onto `to`; `outside` beyond the
/// outermost centres.
std::vector<float> resample(std::span<const float> values, const Axes& from, const Axes& to,
                            double outside);

}  // namespace recon
