#include "recon/rays/bundles.hpp"

#include "recon/geometry/spatial_order.hpp"

namespace recon {

Neighbourhoods::Neighbourhoods(const RaySet& rays) {
  const RayStatistics statistics = ray_statistics(rays);
  const double side = bundle_width * statistics.mean_length;
  std::vector<Point> cubes = rays.points;
  for (Point& cube : cubes) {
    for (int axis = 0; axis < 3; ++axis) {
      // Counted from the array's own corner, so that moving the array changes nothing.
      cube.at(axis) = std::floor((cube[axis] - statistics.box.low[axis]) / side);
    }
  }
  of_point = spatial_ranks(cubes);
  reciprocal = statistics.reciprocal;
}

RayGroups bundle_rays(Device device, const RaySet& rays) {
  const Neighbourhoods cubes(rays);
  return {Array<RayEnds>(device, rays.ends), Array<std::int32_t>(device, cubes.of_point),
          cubes.reciprocal};
}

}  // namespace recon
