#pragma once

#include "recon/core/context.hpp"
#include "recon/rays/refraction_scales.hpp"
#include "recon/traveltime/measurements.hpp"
#include "recon/traveltime/traveltime_settings.hpp"

namespace recon {

/// Where and how an inversion will run, converged before any large array is taken.
struct InversionPlan {
  Device device;
  RaySettings rays;       ///< its storage is never "auto"
  std::size_t bytes = 0;  ///< the estimated peak on the device
  std::optional<RefractionScales> refraction;
  double field_bytes = 0;     ///< for a batch of travel-time fields
  bool side_by_side = false;  ///< whether each thread solves slices of its own
};

/// InputError, with the estimate, when the inversion cannot fit.
InversionPlan plan_inversion(const Measurements& measurements, const Grid& grid,
                             const TravelTimeSettings& settings, const Context& context);

}  // namespace recon
