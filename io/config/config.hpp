#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/config/setting.hpp"
#include "io/inputs/input.hpp"
#include "recon/metrics/limits.hpp"
#include "recon/settings.hpp"
#include "recon/traveltime/inversion.hpp"

namespace recon {

/// The config of the main job, which the other commands that read a scan share.
struct Config {
  std::filesystem::path file;  ///< the config itself; may be empty
  Input input;
  std::vector<std::filesystem::path> outputs;  ///< the result, in one format or several
  std::filesystem::path figure;                ///< may be empty
  std::filesystem::path report;                ///< may be empty
  Settings settings;
  Limits limits;
};

enum class Outputs { results, results_or_none, one_hdf5 };

/// `wanted` is what `output` has to name.
Config read_config(const Setting& root, Outputs wanted = Outputs::results);

/// The `output` of a command that writes one HDF5 file.
std::filesystem::path read_hdf5_output(const Setting& setting);

/// Only the keys of such a config that say how to compute.
Settings read_settings(const Setting& root);

/// Only `device` and `memory_limit`.
void read_resources(const Setting& root, Settings& settings);

/// Only the `validate` section of such a config.
Limits read_limits(const Setting& root);

/// The config as text, with the grid, the storage and the device that were chosen. Paths are as
/// given; Provenance takes their folders off.
std::string resolved_config(const Config& config, const Inversion& inversion);

}  // namespace recon
