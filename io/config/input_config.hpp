#pragma once

#include "io/config/setting.hpp"
#include "io/inputs/input.hpp"

namespace recon {

/// A path, or a section that says where the parts of a scan are.
/// `default_file` serves where the section has no `file`.
Input read_input(const Setting& setting, const std::filesystem::path& default_file = {});

/// That setting as the YAML that follows `input: `.
std::string input_config(const Input& input);

}  // namespace recon
