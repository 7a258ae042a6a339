#pragma once

#include <optional>

#include "io/images/png.hpp"
#include "recon/scan/maps.hpp"

namespace recon {

/// The maps with axes and colour bars, and the truth on the same scales if there is one. A volume
/// is cut in three planes through the object.
Picture draw_figure(const Maps& maps, const std::optional<Truth>& truth);

}  // namespace recon
