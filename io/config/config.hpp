#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/config/setting.hpp"
#include "recon/inversion.hpp"
#include "recon/metrics/limits.hpp"
#include "recon/settings.hpp"

namespace recon {

/// The config of the main job, which the other commands that read a scan share.
struct Config {
  std::filesystem::path file;  ///< the config itself; may be empty
  std::filesystem::path input;
  std::filesystem::path output;
  std::filesystem::path figure;  ///< may be empty
  Settings settings;
  Limits limits;
};

Config read_config(const Setting& root);

/// Only the `validate` section of such a config.
Limits read_limits(const Setting& root);

/// A config that repeats the run when saved beside its output, with the grid, the storage and the
/// device that were chosen.
std::string resolved_config(const Config& config, const Inversion& inversion);

}  // namespace recon
