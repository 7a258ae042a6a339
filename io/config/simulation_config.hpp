#pragma once

#include <filesystem>

#include "io/config/setting.hpp"
#include "io/inputs/input.hpp"
#include "recon/simulation/simulate.hpp"

namespace recon {

/// The config of `recon simulate`, with its array built or read.
struct SimulationConfig {
  std::filesystem::path output;
  Input array;  ///< empty for a built-in array
  Simulation simulation;
};

SimulationConfig read_simulation_config(const Setting& root);

/// All of such a config but its `output`.
Simulation read_simulation(const Setting& root);

}  // namespace recon
