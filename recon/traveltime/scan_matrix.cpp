#include "recon/traveltime/scan_matrix.hpp"

#include <limits>

#include "kernels/runtime/error.hpp"
#include "kernels/runtime/large_vector.hpp"
#include "recon/calibration/pick_and_calibrate.hpp"
#include "recon/geometry/default_grid.hpp"
#include "recon/scan/layout.hpp"
#include "recon/traveltime/inversion_plan.hpp"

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

ScanMatrix scan_matrix(Scan scan, const Settings& settings) {
  if (needs_picking(scan)) pick_and_calibrate(scan, settings.picking, settings.device);
  const Layout layout(std::move(scan.geometry), settings.grid.dimensions);
  ScanMatrix matrix{.measurement = finite_measurements(scan.readings, layout)};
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

  const Grid grid = choose_grid(layout.rays(flagged(in_any_slice)), settings.grid);
  if (grid.voxels() * layout.slices() > std::numeric_limits<std::int32_t>::max()) {
    throw InputError("grid: the stack has too many voxels for 32-bit columns; raise grid.spacing");
  }
  matrix.axes = layout.axes(grid);
  const RaySet rays = layout.rays(slots);
  matrix.csr =
      system_matrix(plan_matrix(rays, grid, settings).device, rays, grid, settings.rays.model);
  if (layout.slices() > 1) spread_over_slices(matrix, layout, grid.voxels());
  return matrix;
}

}  // namespace recon
