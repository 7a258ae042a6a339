#pragma once

#include "recon/geometry/default_grid.hpp"
#include "recon/picking/pick_settings.hpp"
#include "recon/traveltime/traveltime_settings.hpp"

namespace recon {

/// The options of every stage.
struct Settings {
  std::string device = "auto";
  std::optional<std::size_t> memory_limit;  ///< bytes; unset: what the device has free
  PickSettings picking;
  GridSettings grid;
  RaySettings rays;
  SolverSettings solver;

  [[nodiscard]] TravelTimeSettings traveltime() const { return {rays, solver}; }
};

}  // namespace recon
