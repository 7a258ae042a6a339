#pragma once

#include "kernels/rays/ray_groups.hpp"
#include "kernels/refraction/paths.hpp"
#include "recon/geometry/ray_set.hpp"

namespace recon {

/// The bytes of travel-time fields to work with: enough to keep the device busy, if that takes no
/// more than half of what is `left`.
double field_bytes(Device device, const Grid& lattice, const RaySet& rays, double left);

/// Of one CPU thread, for all fields once.
double field_seconds(const RaySet& rays, const Grid& lattice);

std::string failure_warning(Index rays, Index slice);

/// Finds the paths of first arrivals. A ray, its repeats and its reverse share one path.
class PathFinder {
 public:
  /// Sources are taken in batches whose fields fit in `field_bytes`.
  PathFinder(Device device, const RaySet& rays, const Grid& lattice, double field_bytes);

  /// Renews the paths for an image of the slowness above the reference's, which holds around it.
  void trace(const Array<float>& image, const Grid& grid, double reference_speed);

  /// Adds to each ray's value `factor` times the metres by which its path exceeds the straight
  /// line.
  void add_detours(double factor, Array<float>& values) const;

  /// Each ray's delay as the fields have it. Where a path creeps along a sharp edge, this is truer
  /// than the integral along it.
  [[nodiscard]] Array<float> first_arrivals(double reference_speed) const;

  /// A body for summing over the rays. `weights` is on the device, or null.
  [[nodiscard]] CountFailures failures(const float* weights) const {
    return {knots_.data(), groups_.group_of_row.data(), weights};
  }

  /// One for each of groups(); straight until traced.
  [[nodiscard]] Paths paths() const {
    return {lattice_, points_.data(), groups_.ends.data(), knots_.data()};
  }
  [[nodiscard]] const RayGroups& groups() const { return groups_; }
  [[nodiscard]] Device device() const { return points_.device(); }

 private:
  PathFinder(Device device, const RaySet& rays, const Grid& lattice, double field_bytes,
             const std::vector<std::int32_t>& ranks);

  Grid lattice_;
  Index batch_;
  Array<Point> points_;
  RayGroups groups_;
  Array<Knots> knots_;
  std::vector<Place> sources_;
  Array<SourcedRay> by_source_;
  std::vector<Index> first_of_source_;  ///< into by_source_, and its size
};

}  // namespace recon
