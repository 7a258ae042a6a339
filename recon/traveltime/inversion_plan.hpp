#pragma once

#include "kernels/geometry/grid.hpp"
#include "kernels/runtime/device.hpp"
#include "recon/geometry/ray_set.hpp"
#include "recon/rays/refraction_scales.hpp"
#include "recon/settings.hpp"

namespace recon {

/// Where and how an inversion will run, settled before any large array is taken.
struct Plan {
  Device device;
  RaySettings rays;       ///< its storage is never "auto"
  std::size_t bytes = 0;  ///< the estimated peak on the device
  std::optional<RefractionScales> refraction;
  double field_bytes = 0;     ///< for a batch of travel-time fields
  bool side_by_side = false;  ///< whether each thread solves slices of its own
};

/// As choose_device, but refuses OpenCL, on which only the imaging module runs.
Device engine_device(std::string_view name, double estimated_cpu_seconds);

/// InputError, with the estimate, when the inversion cannot fit.
Plan plan_inversion(const Measurements& measurements, const Grid& grid, const Settings& settings);

/// As plan_inversion, for tracing bent paths `times` times and projecting along them.
Plan plan_paths(const Measurements& measurements, const Grid& grid, Index times,
                const std::string& device);

/// As plan_inversion, for tracing the matrix and no more.
Plan plan_matrix(const RaySet& rays, const Grid& grid, const Settings& settings);

}  // namespace recon
