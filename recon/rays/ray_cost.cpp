#include "recon/rays/ray_cost.hpp"

#include "kernels/rays/rows.hpp"
#include "kernels/rays/tiled_rays.hpp"
#include "kernels/refraction/paths.hpp"
#include "kernels/runtime/tasks.hpp"
#include "recon/core/statistics.hpp"
#include "recon/optimize/solver.hpp"
#include "recon/rays/ray_operator.hpp"

namespace recon {

/// The coarser levels have an eighth of the entries and a quarter of the rows, and so on down.
constexpr double with_coarser_levels = 1.2;

RayCost::RayCost(Device on, const RaySet& rays, const Grid& grid, std::string_view model)
    : device(on),
      dimensions(grid.dimensions),
      rows(double(rays.size())),
      voxels(double(grid.voxels())) {
  const Tracer tracer{straight_model_index(model), grid, rays.points.data(), rays.ends.data()};
  const Tiling tiling = tiling_for(device, tracer);
  staged_cells = double(tiling.staged_cells());
  const std::vector<Index> sample = spread_indices(rays.size(), 1000);
  const double each = rows / double(sample.size());
  tracer.with_model([&]<class Model>(Model) {
    for (const Index ray : sample) {
      const Path path = tracer.trace<Model>(rays.ends[ray]);
      steps += each * step_count(path);
      for (int step = 0; step < step_count(path); ++step) {
        visit_entries<Model>(path, step, grid.size, [&](int, float) { entries += each; });
      }
      tiling.cut<Model>(path, [&](int, int, int) { segments += each; });
    }
  });
}

double RayCost::bytes(std::string_view storage) const {
  // The solver's arrays are taken after the operator's temporaries go.
  const double solving = solver_bytes(rows, voxels);
  if (storage == "matrix") {
    const double transposing =
        device.is_cuda() ? 16 * std::min(entries, double(default_block_entries)) : entries;
    return with_coarser_levels * 2 * csr_bytes() + 8 * voxels + std::max(transposing, solving);
  }
  const double sorting = 4 * segments + 24 * rows;
  return with_coarser_levels * (8 * segments + 64 * rows + 8 * staged_cells) +
         std::max(sorting, solving);
}

double RayCost::bytes_per_thread() const {
  return solver_bytes(rows, voxels) +
         with_coarser_levels * (4 * rows + 8 * staged_cells + 8 * segments);
}

double RayCost::path_bytes(int bands, const Grid& lattice, double field_bytes,
                           std::string_view storage) const {
  constexpr double segments_per_path = 6;
  const double cuts = (segments_per_path + 2 * bands - 3) * rows;
  RayCost bent = *this;
  bent.entries += cuts * entries / std::max(steps, 1.0);
  bent.rows += cuts;
  bent.segments += cuts;
  bent.staged_cells *= bands;
  const double paths = (sizeof(Knots) + 40 + 8.0 * bands) * rows + 16 * voxels;
  return paths + std::max(bent.bytes(storage), field_bytes + 4 * double(lattice.voxels()));
}

bool RayCost::matrix_is_faster() const {
  const bool staging_dominates = entries < 16 * voxels;
  // A CPU reads stored entries faster than it works out a footprint that holds few of them.
  const bool footprints_dominate =
      device.is_cpu() && entries < (dimensions == 2 ? 1.75 : 3) * steps;
  // In 2D that gain is small, and filling gigabytes takes as long as it saves.
  const bool repays_filling = dimensions == 3 || entries < 6e7;
  return staging_dominates || (footprints_dominate && repays_filling);
}

double cpu_seconds(const RayCost& cost, double pairs, double other_work) {
  constexpr double seconds_per_entry = 1e-9;
  const double work = other_work + pairs * (cost.entries + 20 * cost.voxels) * seconds_per_entry;
  return work / std::min(thread_count(), 8);
}

}  // namespace recon
