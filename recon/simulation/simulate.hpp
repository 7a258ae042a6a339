#pragma once

#include "recon/core/context.hpp"
#include "recon/scan/scan.hpp"
#include "recon/simulation/simulation.hpp"

namespace recon {

/// A scan of a phantom by straight rays, bent rays or waves, with the phantom as the truth. The
/// same settings give the same bits on any number of threads. Ranks share the shots of waves, and
/// each returns the whole scan.
Scan simulate(const Simulation& simulation, const Context& context = {});

}  // namespace recon
