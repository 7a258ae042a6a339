#include "recon/scan/layout.hpp"

#include <limits>
#include <numeric>

#include "kernels/runtime/error.hpp"
#include "kernels/runtime/large_vector.hpp"

namespace recon {
namespace {

// Both are shares of the array's size. The first admits the scatter of a calibrated ring's
// heights, the second the rounding of positions to float32.
constexpr double plane_thickness = 5e-3;
constexpr double same_place = 1e-6;

}  // namespace

Layout::Layout(ScanGeometry geometry, int grid_dimensions)
    : geometry_(std::move(geometry)),
      per_position_(geometry_.per_position()),
      slots_(per_position_ * std::max<Index>(1, std::ssize(geometry_.poses))),
      slice_order_(std::max<std::size_t>(1, geometry_.slice_z.size())) {
  place_elements();
  find_plane(grid_dimensions);
  std::iota(slice_order_.begin(), slice_order_.end(), 0);
  std::ranges::sort(slice_order_, {}, [&](Index slice) { return geometry_.slice_z[slice]; });
}

void Layout::place_elements() {
  const std::vector<Pose> poses = geometry_.poses.empty() ? std::vector<Pose>(1) : geometry_.poses;
  const Index elements = std::ssize(geometry_.emitters) + std::ssize(geometry_.receivers);
  if (elements * std::ssize(poses) > std::numeric_limits<std::int32_t>::max()) {
    throw InputError("/geometry: {} elements in {} poses are too many; split the scan", elements,
                     poses.size());
  }
  points_per_pose_ = std::int32_t(elements);
  for (const Pose& pose : poses) {
    for (const Point point : geometry_.emitters) points_.push_back(pose(point));
    for (const Point point : geometry_.receivers) points_.push_back(pose(point));
  }
  for (const Point point : points_) box_.include(point);
  coincident_ = same_place * box_.longest();
}

void Layout::find_plane(int grid_dimensions) {
  for (int axis = 0; axis < 3; ++axis) {
    if (box_.lengths()[axis] <= plane_thickness * box_.longest()) flat_axis_ = axis;
  }
  const bool stack = !geometry_.slice_z.empty();
  if (stack && flat_axis_ != 2) {
    throw InputError(
        "/geometry/slice_z needs elements at one height, but theirs span {:g} m; "
        "give the movement as /geometry/poses",
        box_.lengths().z);
  }
  if (grid_dimensions == 3 && geometry_.dimensions == 3 && !stack) flat_axis_ = -1;
  if (grid_dimensions != 0 && grid_dimensions != dimensions()) {
    throw InputError("grid: the scan is solved in {0}D, so give {0} numbers in each list, not {1}",
                     dimensions(), grid_dimensions);
  }
}

RaySet Layout::rays(std::span<const Index> chosen) const {
  RaySet found{dimensions(), points_, large_vector<RayEnds>(chosen.size())};
  for (Point& point : found.points) point = flatten(point);
#pragma omp parallel for if (chosen.size() > 65536)
  for (std::size_t ray = 0; ray < chosen.size(); ++ray) found.ends[ray] = ends(chosen[ray]);
  return found;
}

Axes Layout::axes(const Grid& grid) const {
  Axes axes{map_dimensions()};
  for (int axis = 0, solved = 0; axis < 3; ++axis) {
    if (axis == flat_axis_) continue;
    for (int i = 0; i < grid.size[solved]; ++i) {
      axes.centres[axis].push_back(grid.coordinate(solved, i));
    }
    ++solved;
  }
  if (!geometry_.slice_z.empty()) {
    for (const Index slice : slice_order_) axes.centres[2].push_back(geometry_.slice_z[slice]);
  } else if (flat_axis_ >= 0) {
    axes.centres[flat_axis_] = {axes.dimensions == 2 ? 0 : box_.middle()[flat_axis_]};
  }
  return axes;
}

std::vector<Index> flagged(std::span<const std::uint8_t> flags) {
  const auto count = std::ranges::count_if(flags, [](std::uint8_t flag) { return flag != 0; });
  // The spare place lets the loop store without a branch.
  std::vector<Index> places = large_vector<Index>(count + 1);
  for (Index i = 0, next = 0; i < std::ssize(flags); ++i) {
    places[next] = i;
    next += Index(flags[i] != 0);
  }
  places.pop_back();
  return places;
}

}  // namespace recon
