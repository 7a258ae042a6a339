#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/rays/ray_ends.hpp"
#include "recon/geometry/box.hpp"

namespace recon {

struct RayStatistics {
  Box box;
  double mean_length = 0;
  double longest = 0;
  bool reciprocal = false;  ///< whether most places that send also receive, as in a ring
};

/// Rays in world coordinates. Ray i is row i of the system matrix.
struct RaySet {
  int dimensions = 2;
  std::vector<Point> points;
  std::vector<RayEnds> ends;
  std::optional<RayStatistics> whole;  ///< of the set that these were taken from, if any

  [[nodiscard]] Index size() const { return std::ssize(ends); }
  [[nodiscard]] Point from(Index ray) const { return points[ends[ray].from]; }
  [[nodiscard]] Point to(Index ray) const { return points[ends[ray].to]; }
  [[nodiscard]] double length(Index ray) const { return norm(to(ray) - from(ray)); }
};

/// The places of a set's points, in spatial order, and what happens at each.
struct Places {
  std::vector<std::int32_t> of_point;
  std::vector<std::uint8_t> sends;
  std::vector<std::uint8_t> receives;

  explicit Places(const RaySet& rays);
};

/// Of the whole set, also for a part of it. There must be at least one ray.
RayStatistics ray_statistics(const RaySet& rays);

/// Some of the rays, which keep the statistics of the whole set.
RaySet part_of(const RaySet& rays, std::span<const std::int32_t> rows);

}  // namespace recon
