#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/geometry/grid.hpp"
#include "recon/geometry/ray_set.hpp"
#include "recon/geometry/scan_geometry.hpp"
#include "recon/scan/maps.hpp"

namespace recon {

/// A scan's geometry laid out in the world, as slices that share one set of slots. A slot is one
/// pair in one pose, and slot i of the scan's slice s is its measurement s · slots() + i.
///
/// Elements that lie in a plane normal to an axis are solved in 2D, along the other two axes.
class Layout {
 public:
  /// `grid_dimensions` is GridSettings::dimensions: 3 keeps a plane of 3D positions in 3D.
  explicit Layout(ScanGeometry geometry, int grid_dimensions = 0);

  [[nodiscard]] const ScanGeometry& geometry() const { return geometry_; }
  /// Of the solve.
  [[nodiscard]] int dimensions() const { return flat_axis_ < 0 ? 3 : 2; }
  /// Of the maps: a stack, and a plane normal to x or y, make a volume.
  [[nodiscard]] int map_dimensions() const {
    return flat_axis_ == 2 && geometry_.slice_z.empty() ? 2 : 3;
  }
  /// The world's axes that a 2D solve runs along.
  [[nodiscard]] std::array<int, 2> plane_axes() const {
    return {flat_axis_ == 0 ? 1 : 0, flat_axis_ == 2 ? 1 : 2};
  }
  [[nodiscard]] const Box& box() const { return box_; }

  [[nodiscard]] Index slots() const { return slots_; }
  [[nodiscard]] Index slices() const { return std::ssize(slice_order_); }
  /// The scan's number for the slice that is `rank`-th from the bottom.
  [[nodiscard]] Index scan_slice(Index rank) const { return slice_order_[rank]; }

  [[nodiscard]] Pair pair(Index slot) const { return geometry_.pair(slot % per_position_); }
  [[nodiscard]] Point position(std::int32_t end) const { return points_[end]; }

  [[nodiscard]] RayEnds ends(Index slot) const {
    const Pair elements = pair(slot);
    const auto first = std::int32_t(slot / per_position_) * points_per_pose_;
    return {first + elements.emitter,
            first + std::int32_t(geometry_.emitters.size()) + elements.receiver};
  }

  /// In the world; 0 when the two elements are at one place, as far as the solve can tell.
  [[nodiscard]] double length(RayEnds ray) const {
    const Point step = points_[ray.to] - points_[ray.from];
    const Point seen = flatten(step);
    return dot(seen, seen) > coincident_ * coincident_ ? norm(step) : 0;
  }
  [[nodiscard]] double length(Index slot) const { return length(ends(slot)); }

  /// The rays of these slots, in the solve's coordinates.
  [[nodiscard]] RaySet rays(std::span<const Index> chosen) const;

  /// The world coordinates of maps solved on `grid`.
  [[nodiscard]] Axes axes(const Grid& grid) const;

 private:
  void place_elements();
  void find_plane(int grid_dimensions);
  [[nodiscard]] Point flatten(Point p) const {
    if (flat_axis_ < 0) return p;
    return {p[plane_axes()[0]], p[plane_axes()[1]], 0};
  }

  ScanGeometry geometry_;
  Index per_position_;
  Index slots_;
  std::int32_t points_per_pose_ = 0;
  std::vector<Point> points_;  ///< for each pose, the emitters and then the receivers
  std::vector<Index> slice_order_;
  Box box_;
  double coincident_ = 0;
  int flat_axis_ = -1;
};

/// The places of the flags that are set, ascending.
std::vector<Index> flagged(std::span<const std::uint8_t> flags);

}  // namespace recon
