#pragma once

#include <memory>

#include "kernels/rays/models.hpp"
#include "kernels/rays/ray_groups.hpp"
#include "kernels/rays/tiling.hpp"
#include "kernels/sparse/sparse.hpp"

namespace recon {

/// Paths cut into segments. Consecutive paths form chunks; a run is one chunk's segments in one
/// tile, longest first, so that threads side by side have equal work.
struct TiledRays {
  Tracer tracer;
  Tiling tiling;
  RayGroups distinct;
  Index chunk_paths;
  Array<Path> paths;
  Array<float> weights;  ///< of the paths
  Array<Segment> segments;
  std::vector<Index> run_starts;  ///< at chunk·tiles + tile, and the total
  Array<Placement> placements;

  TiledRays(const Tracer& rays, const Tiling& tiles, RayGroups rows, Index paths_per_chunk);

  [[nodiscard]] Device device() const { return paths.device(); }
  [[nodiscard]] Index chunks() const { return ceil_div(paths.size(), chunk_paths); }
};

/// Products that store no matrix: they work out each footprint as they need it. `rays` groups the
/// rows that are equal, in an order that keeps neighbours together.
std::unique_ptr<Products> tiled_products(const Tracer& tracer, RayGroups rays);

/// The tiles that those products use on a device.
Tiling tiling_for(Device device, const Tracer& tracer);

TileRequest cpu_tile_request();
std::unique_ptr<Products> cpu_tiled_products(const Tracer& tracer, RayGroups rays);

namespace cuda {
TileRequest tile_request(int device, int dimensions);
std::unique_ptr<Products> tiled_products(const Tracer& tracer, RayGroups rays);
}  // namespace cuda

}  // namespace recon
