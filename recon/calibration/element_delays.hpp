#pragma once

#include "recon/calibration/element_fit.hpp"
#include "recon/core/observer.hpp"

namespace recon {

/// The delays of single channels in times without a water shot, as far as they can be told from an
/// object; none if it finds none. Warns of them. What all elements share is left to
/// find_time_offset.
ElementTerms find_element_delays(const std::vector<float>& tof, const ScanGeometry& geometry,
                                 const Observer& observer);

}  // namespace recon
