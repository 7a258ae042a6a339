#include "recon/geometry/coverage.hpp"

#include <array>

#include "kernels/rays/path.hpp"
#include "kernels/runtime/error.hpp"
#include "recon/core/statistics.hpp"

namespace recon {
namespace {

constexpr int cells_per_side = 12;
constexpr int points_per_ray = 24;
constexpr double least_crossing_degrees = 12;  // a full ring has 45, boreholes about 25

/// The sum of u·uᵀ over the directions u of the rays in one cell.
struct Directions {
  std::array<Point, 3> moments{};
  double count = 0;

  void add(Point u) {
    for (int axis = 0; axis < 3; ++axis) moments[axis] = moments[axis] + u[axis] * u;
    ++count;
  }

  /// The mean of sin² of the angle between two of the rays.
  [[nodiscard]] double spread() const {
    double aligned = 0;
    for (const Point row : moments) aligned += dot(row, row);
    return std::max(0.0, 1 - aligned / (count * count));
  }
};

/// The typical angle between rays that pass the same place. Looking at places, and not at the scan
/// as a whole, also finds out a single fan, whose rays point every way yet never cross.
double crossing_degrees(const RaySet& rays, const std::vector<Index>& sample, const Box& box) {
  std::vector<Directions> cells(cells_per_side * cells_per_side * cells_per_side);
  std::vector<int> visits;
  for (const Index ray : sample) {
    const Point step = rays.to(ray) - rays.from(ray);
    for (int k = 0; k < points_per_ray; ++k) {
      const Point place = rays.from(ray) + (k + 0.5) / points_per_ray * step - box.low;
      int cell = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const int along = int(cells_per_side * place[axis] / box.longest());
        cell = cell * cells_per_side + std::clamp(along, 0, cells_per_side - 1);
      }
      cells[cell].add(1 / norm(step) * step);
      visits.push_back(cell);
    }
  }
  std::vector<double> spreads;
  spreads.reserve(visits.size());
  for (const int cell : visits) spreads.push_back(cells[cell].spread());
  return std::asin(std::sqrt(median(spreads))) * 180 / std::numbers::pi;
}

/// Whether the rays run along the elements instead of between them, so that the middle of a
/// typical ray lies beside another element.
bool is_one_sided(const RaySet& rays, const std::vector<Index>& sample) {
  constexpr double thinnest = 0.1;  // of the rays' length
  constexpr std::size_t fewest_rays = 8;

  const auto to_nearest = [&](Point point, bool but_itself) {
    double gap = INFINITY;
    for (const Index ray : sample) {
      for (const Point end : {rays.from(ray), rays.to(ray)}) {
        if (!but_itself || end != point) gap = std::min(gap, dot(end - point, end - point));
      }
    }
    return std::sqrt(gap);
  };
  std::vector<double> gaps;
  for (const Index i : spread_indices(std::ssize(sample), 15)) {
    const Index ray = sample[i];
    const double beside = std::min(thinnest * rays.length(ray), to_nearest(rays.to(ray), true));
    gaps.push_back(to_nearest(0.5 * (rays.from(ray) + rays.to(ray)), false) / beside);
  }
  return sample.size() >= fewest_rays && median(gaps) < 1;
}

}  // namespace

void check_coverage(const RaySet& rays, const Grid& grid, const Observer& observer) {
  const std::vector<Index> sample = spread_indices(rays.size(), 4096);
  const Box box = ray_statistics(rays).box;
  if (std::min(grid.spacing.x, grid.spacing.y) > 1.5 * box.longest()) {
    throw InputError(
        "grid.spacing: one voxel of {:g} m is larger than the array, {:.3g} m; a bare number is in "
        "metres, so write the unit, as in `1 mm`",
        grid.spacing.x, box.longest());
  }
  const auto hits = [&](Index ray) { return clip(grid, rays.from(ray), rays.to(ray)).length > 0; };
  if (std::ranges::none_of(sample, hits) && sample_where(rays.size(), hits).empty()) {
    throw InputError(
        "grid.center: no ray crosses the grid; the rays lie around ({:.3g}, {:.3g}, {:.3g}) m",
        box.middle().x, box.middle().y, box.middle().z);
  }
  if (is_one_sided(rays, sample)) {
    throw InputError(
        "the elements lie along one line or surface, so no ray crosses anything between them; "
        "transmission tomography needs elements on both sides of the object");
  }
  if (const double angle = crossing_degrees(rays, sample, box); angle < least_crossing_degrees) {
    observer.warn(fmt::format(
        "poor coverage: the rays are almost parallel wherever they pass ({:.0f}° apart), so "
        "features will be smeared along them; add views from other directions",
        angle));
  }
}

}  // namespace recon
