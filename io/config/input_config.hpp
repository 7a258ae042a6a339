#pragma once

#include "io/config/setting.hpp"
#include "io/inputs/input.hpp"

namespace recon {

/// A path, or a section that says where the parts of a scan are.
Input read_input(const Setting& setting);

/// That setting as the YAML that follows `input: `, for a config in `folder`.
std::string input_config(const Input& input, const std::filesystem::path& folder);

}  // namespace recon
