#pragma once

#include "io/config/setting.hpp"
#include "recon/geometry/scan_geometry.hpp"

namespace recon {

/// The section `array` of a simulation, built or read. Its `width` and `height` are the caller's.
ScanGeometry read_array(const Setting& array);

}  // namespace recon
