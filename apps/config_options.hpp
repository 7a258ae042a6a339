#pragma once

#include <string>
#include <vector>

#include "apps/command.hpp"
#include "io/config/setting.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {

/// The options of every command that reads a config.
struct ConfigOptions {
  std::string file;
  std::vector<std::string> overrides;
  std::string device;

  void declare(Arguments& arguments) {
    arguments.optional("-c,--config", &file, "YAML file; paths are relative to its folder");
    arguments.optional("--set", &overrides, "key.sub=value, laid over the config; may be repeated");
  }

  void declare_device(Arguments& arguments) {
    arguments.optional("--device", &device, "auto, cpu or cuda[:N], in place of the config's");
  }

  [[nodiscard]] Setting load() const {
    if (file.empty() && overrides.empty())
      throw InputError("name a config with --config; see --help");
    std::vector<std::string> all = overrides;
    if (!device.empty()) all.push_back("device=" + device);
    return Setting::load(file, all);
  }
};

}  // namespace recon
