#pragma once

#include "io/config/setting.hpp"
#include "recon/picking/pick_settings.hpp"

namespace recon {

/// The section `picking`.
PickSettings read_picking(const Setting& section);

/// That section as YAML.
std::string picking_config(const PickSettings& settings);

}  // namespace recon
