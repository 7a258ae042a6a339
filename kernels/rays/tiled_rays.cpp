#include "kernels/rays/tiled_rays.hpp"

#include "kernels/rays/tiled_setup.hpp"
#include "kernels/runtime/launch.hpp"
#include "kernels/runtime/primitives.hpp"

namespace recon {

TiledRays::TiledRays(const Tracer& rays, const Tiling& tiles, RayGroups rows, Index paths_per_chunk)
    : tracer(rays),
      tiling(tiles),
      distinct(std::move(rows)),
      chunk_paths(paths_per_chunk),
      paths(distinct.ends.device(), distinct.ends.size()),
      weights(device(), paths.size()),
      placements(device(), tiling.placements()) {
  constexpr Index grain = 256;
  auto offsets = Array<Index>::zeros(device(), paths.size() + 1);
  for_each(device(), paths.size(),
           TracePaths{tracer, tiling, paths.data(), weights.data(), offsets.data()}, grain);
  segments = Array<Segment>(device(), counts_to_offsets(offsets));

  Array<std::uint32_t> keys(device(), segments.size());
  for_each(device(), paths.size(),
           CutPaths{tracer, tiling, paths.data(), offsets.data(), keys.data(), segments.data()},
           grain);

  Array<Index> chunk_starts(device(), chunks() + 1);
  for_each(device(), chunk_starts.size(),
           FindChunks{offsets.data(), paths.size(), chunk_paths, chunk_starts.data()});
  sort_by_key(keys, segments, chunk_starts.to_host());

  Array<Index> starts(device(), chunks() * tiling.tiles);
  for_each(device(), starts.size(),
           FindRuns{keys.data(), chunk_starts.data(), tiling.tiles, starts.data()});
  run_starts = starts.to_host();
  run_starts.push_back(segments.size());
}

Tiling tiling_for([[maybe_unused]] Device device, const Tracer& tracer) {
  TileRequest request = cpu_tile_request();
  if constexpr (RECON_HAS_CUDA) {
    if (device.is_cuda()) request = cuda::tile_request(device.index, tracer.grid.dimensions);
  }
  return {tracer.grid, tracer.traits().voxels, request};
}

std::unique_ptr<Products> tiled_products(const Tracer& tracer, RayGroups rays) {
  if constexpr (RECON_HAS_CUDA) {
    if (rays.ends.device().is_cuda()) return cuda::tiled_products(tracer, std::move(rays));
  }
  return cpu_tiled_products(tracer, std::move(rays));
}

}  // namespace recon
