#pragma once

#include "io/config/setting.hpp"
#include "io/maps/map_file.hpp"

namespace recon {

/// A path, or a section that says where the parts of a map are. `key` is the setting's own, for
/// messages, and `main` the part that a lone `name` stands for.
MapSource read_map_source(const Setting& setting, const std::string& key, MapContent main,
                          const GivenArrays& given = {});

/// A list of 2 or 3 lengths.
Point read_position(const Setting& list);

/// One positive length, or a list of 2 or 3. A missing z takes y's.
Point read_sizes(const Setting& setting);

}  // namespace recon
