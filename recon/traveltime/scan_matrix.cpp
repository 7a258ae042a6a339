#include "recon/traveltime/scan_matrix.hpp"

#include <limits>

#include "kernels/runtime/large_vector.hpp"
#include "recon/rays/ray_cost.hpp"
#include "recon/scan/scanner_grid.hpp"

namespace recon {
namespace {

std::vector<Index> finite_measurements(const Readings& readings, const Layout& layout) {
  const std::vector<float>& times = readings.delay.empty() ? readings.tof : readings.delay;
  std::vector<std::uint8_t> finite = large_vector<std::uint8_t>(times.size());
#pragma omp parallel for
  for (Index at = 0; at < std::ssize(times); ++at) {
    finite[at] = std::uint8_t(std::isfinite(times[at]) && layout.length(at % layout.slots()) > 0);
  }
  return flagged(finite);
}

/// Moves each row of a stack to the columns of its slice.
void spread_over_slices(ScanMatrix& matrix, const Layout& layout, Index voxels_per_slice) {
  std::vector<std::int32_t> offset(layout.slices());
  for (Index rank = 0; rank < layout.slices(); ++rank) {
    offset[layout.scan_slice(rank)] = std::int32_t(rank * voxels_per_slice);
  }
  HostMatrix& csr = matrix.csr;
#pragma omp parallel for
  for (Index row = 0; row < std::ssize(matrix.measurement); ++row) {
    const std::int32_t shift = offset[matrix.measurement[row] / layout.slots()];
    for (Index entry = csr.indptr[row]; entry < csr.indptr[row + 1]; ++entry)
      csr.indices[entry] += shift;
  }
}

}  // namespace

HostMatrix export_matrix(const RaySet& rays, const Grid& grid, const RaySettings& settings,
                         const Context& context) {
  if (settings.refracts()) {
    throw InputError(
        "rays.model: the matrix of {} rays depends on the image, so there is none to export; "
        "use joseph, siddon or bresenham",
        settings.model);
  }
  const RayCost cost(cpu, rays, grid, settings.model);
  const Device device = context.device_for(cpu_seconds(cost, 4));
  context.require_bytes(device, (device.is_cpu() ? 2 : 1) * cost.csr_bytes(), "raise grid.spacing");
  return system_matrix(device, rays, grid, settings.model);
}

ScanMatrix scan_matrix(const Scan& scan, const Readings& readings, const Layout& layout,
                       const GridSettings& grid_settings, const RaySettings& rays,
                       const Context& context) {
  ScanMatrix matrix{.measurement = finite_measurements(readings, layout)};
  if (matrix.measurement.empty()) {
    throw InputError("{} holds no finite time between two distinct elements; check it", scan.name);
  }
  std::vector<Index> slots = matrix.measurement;
  std::vector<std::uint8_t> in_any_slice(layout.slots());
  for (Index& slot : slots) {
    slot %= layout.slots();
    in_any_slice[slot] = 1;
    matrix.pairs.push_back(layout.pair(slot));
  }

  const Grid grid = scanner_grid(scan.geometry, layout.rays(flagged(in_any_slice)), grid_settings);
  if (grid.voxels() * layout.slices() > std::numeric_limits<std::int32_t>::max()) {
    throw InputError("grid: the stack has too many voxels for 32-bit columns; raise grid.spacing");
  }
  matrix.axes = layout.axes(grid);
  matrix.csr = export_matrix(layout.rays(slots), grid, rays, context);
  if (layout.slices() > 1) spread_over_slices(matrix, layout, grid.voxels());
  return matrix;
}

}  // namespace recon
