#pragma once

#include <filesystem>

#include "io/config/setting.hpp"
#include "recon/settings.hpp"
#include "recon/simulation/simulate.hpp"

namespace recon {

class ArrayFile;

/// The config of `recon simulate`, with its array and phantom built or read.
struct SimulationConfig {
  std::filesystem::path output;
  std::vector<std::filesystem::path> files;  ///< that were read, and the config itself
  Settings resources;                        ///< only its device and memory limit
  Simulation simulation;
};

SimulationConfig read_simulation_config(const Setting& root);

/// All of such a config but its `output`. `given` holds the parts of a map that name no file.
SimulationConfig read_simulation(const Setting& root,
                                 const std::shared_ptr<const ArrayFile>& given = {});

}  // namespace recon
