#pragma once

#include <string_view>

#include "recon/scan/layout.hpp"
#include "recon/scan/scan.hpp"

// Each throws an InputError that names the likely unit when numbers cannot be in SI units.

namespace recon {

/// `implied` must be within a few times `expected` or, if that is 0, a speed of sound or of radar.
void check_implied_speed(const Scan& scan, const Layout& layout, std::string_view dataset,
                         double implied, double expected);

/// Delays must be of the order of the travel times at most.
void check_delays(const Scan& scan, const Layout& layout, double speed);

/// Sigma, and the period of the losses' frequency, must be well below the time to cross the array.
void check_sigma_and_frequency(const Scan& scan, const Readings& readings, double typical_sigma,
                               double crossing_time);

/// The lowest and the highest speed allowed must come within a few times the reference speed.
void check_bounds(std::array<double, 2> bounds, double speed);

}  // namespace recon
