#pragma once

#include "io/config/setting.hpp"
#include "io/maps/map_file.hpp"
#include "recon/simulation/simulation.hpp"

namespace recon {

/// Sets the simulation's phantom from the section `phantom`. A map also sets the medium's speed and
/// density, unless the config does. Returns the files that were read.
std::vector<std::filesystem::path> read_phantom(const Setting& root, Simulation& simulation,
                                                const GivenArrays& given);

}  // namespace recon
