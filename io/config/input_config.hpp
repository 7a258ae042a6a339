#pragma once

#include "io/config/setting.hpp"
#include "io/inputs/parts.hpp"

namespace recon {

/// A path, or a section that says where the parts of a scan are.
/// `default_file` serves where the section has no `file`.
Input read_input(const Setting& setting, const std::filesystem::path& default_file = {});

/// One part of such a section: the name of an array, a section that finds it, or its values.
Mapping read_mapping(const Setting& setting, const PartKind& kind);

/// Only the keys `file`, `name`, `axes` and `units` of a section that may have others.
Mapping read_array_keys(const Setting& section, const PartKind& kind);

/// That setting as the YAML that follows `input: `.
std::string input_config(const Input& input);

}  // namespace recon
