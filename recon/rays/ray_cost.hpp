#pragma once

#include <string_view>

#include "kernels/geometry/grid.hpp"
#include "kernels/runtime/device.hpp"
#include "recon/geometry/ray_set.hpp"

namespace recon {

/// What projecting along a set of rays takes in time and memory, scaled up from a sample of them.
struct RayCost {
  Device device;
  int dimensions = 2;
  double rows = 0;
  double voxels = 0;
  double steps = 0;  ///< slabs passed
  double entries = 0;
  double segments = 0;  ///< one for each tile that a ray passes
  double staged_cells = 0;

  RayCost(Device on, const RaySet& rays, const Grid& grid, std::string_view model);

  [[nodiscard]] double csr_bytes() const { return 8 * entries + 16 * rows; }

  /// The peak of the operator and a solver over it. `storage` is "matrix" or "on_the_fly".
  [[nodiscard]] double bytes(std::string_view storage) const;

  /// What each further thread adds that solves with the same operator.
  [[nodiscard]] double bytes_per_thread() const;

  /// The same peak along bent paths whose kernel has this many bands. Their operator and a batch
  /// of travel-time fields take turns.
  [[nodiscard]] double path_bytes(int bands, const Grid& lattice, double field_bytes,
                                  std::string_view storage) const;

  [[nodiscard]] bool matrix_is_faster() const;
};

/// For so many pairs of products, and other work that would take one thread so long.
double cpu_seconds(const RayCost& cost, double pairs, double other_work = 0);

}  // namespace recon
