#pragma once

#include "recon/traveltime/inversion.hpp"

namespace recon {

/// `invert` by settings.team: a stack is shared out by slices, any other scan by emitters.
/// Every rank passes the whole scan's measurements and the leader gets the result. The others
/// give up their measurements, to make room for the solve.
Inversion invert_together(Measurements& measurements, const Grid& grid, const Settings& settings,
                          const Observer& observer = {});

/// settings.device or, where that leaves the choice open, a GPU of this rank's own.
std::string own_device(const Settings& settings);

}  // namespace recon
