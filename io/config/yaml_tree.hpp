#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <string>

namespace recon {

/// The file's one document; InputError names the line at which it stops being YAML.
YAML::Node load_yaml(const std::filesystem::path& file);

/// A copy in which a key such as "grid.size" has the value that --set gave it.
YAML::Node with_override(const YAML::Node& root, const std::string& key, const std::string& value);

}  // namespace recon
