#pragma once

#include "recon/traveltime/inversion.hpp"

namespace recon {

/// `invert` by all of the context's ranks: a stack is shared out by slices, any other scan by
/// emitters. Every rank passes the whole scan's measurements, and the root rank gets the result.
/// The others give up their measurements, to make room for the solve.
Inversion invert_travel_times(Measurements& measurements, const Grid& grid,
                              const TravelTimeSettings& settings, const Context& context);

}  // namespace recon
