#pragma once

#include <vector>

#include "kernels/rays/ray_ends.hpp"
#include "kernels/vec3.hpp"

namespace recon {

/// Rays in world coordinates. Ray i is row i of the system matrix.
struct RaySet {
  int dimensions = 2;
  std::vector<Point> points;
  std::vector<RayEnds> ends;

  [[nodiscard]] Index size() const { return std::ssize(ends); }
  [[nodiscard]] Point from(Index ray) const { return points[ends[ray].from]; }
  [[nodiscard]] Point to(Index ray) const { return points[ends[ray].to]; }
  [[nodiscard]] double length(Index ray) const { return norm(to(ray) - from(ray)); }
};

struct RayStatistics {
  Point low;  ///< corner of the box around the rays
  Point high;
  double mean_length = 0;
};

/// There must be at least one ray.
RayStatistics ray_statistics(const RaySet& rays);

}  // namespace recon
