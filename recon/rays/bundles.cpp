#include "recon/rays/bundles.hpp"

#include "recon/geometry/spatial_order.hpp"

namespace recon {

RayGroups bundle_rays(Device device, const RaySet& rays) {
  const RayStatistics statistics = ray_statistics(rays);
  const double side = bundle_width * statistics.mean_length;
  std::vector<Point> cubes = rays.points;
  for (Point& cube : cubes) {
    for (int axis = 0; axis < 3; ++axis) {
      // Counted from the array's own corner, so that moving the array changes nothing.
      cube.at(axis) = std::floor((cube[axis] - statistics.low[axis]) / side);
    }
  }
  return {Array<RayEnds>(device, rays.ends), Array<std::int32_t>(device, spatial_ranks(cubes)),
          true};
}

}  // namespace recon
