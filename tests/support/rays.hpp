#pragma once

#include <random>

#include "kernels/geometry/grid.hpp"
#include "recon/geometry/ray_set.hpp"

namespace recon::testing {

inline void add_ray(RaySet& rays, Point from, Point to) {
  const auto first = std::int32_t(rays.points.size());
  rays.points.insert(rays.points.end(), {from, to});
  rays.ends.push_back({first, first + 1});
}

inline std::vector<float> random_values(std::mt19937& random, Index count) {
  std::normal_distribution<float> normal;
  std::vector<float> values(count);
  for (float& value : values) value = normal(random);
  return values;
}

/// An off-centre grid of unequal voxels, up to `longest` a side.
inline Grid random_grid(std::mt19937& random, int dimensions, int longest) {
  std::uniform_real_distribution<double> unit;
  Grid grid{.dimensions = dimensions};
  for (int axis = 0; axis < dimensions; ++axis) {
    grid.size.at(axis) = 1 + int(random() % longest);
    grid.spacing.at(axis) = 1e-3 * (0.5 + unit(random));
    grid.center.at(axis) = 0.02 * (unit(random) - 0.5);
  }
  return grid;
}

/// Rays between random elements in and around the grid, with repeats and reversals.
inline RaySet random_rays(std::mt19937& random, const Grid& grid, int elements, int count) {
  std::uniform_real_distribution<double> around(-0.7, 0.7);
  RaySet rays{.dimensions = grid.dimensions};
  for (int i = 0; i < elements; ++i) {
    const Point offset{around(random), around(random), grid.dimensions == 3 ? around(random) : 0};
    rays.points.push_back(grid.center + offset * grid.lengths());
  }
  while (rays.size() < count) {
    const RayEnds ends{int(random() % elements), int(random() % elements)};
    if (ends.from != ends.to) rays.ends.push_back(ends);
  }
  return rays;
}

}  // namespace recon::testing
