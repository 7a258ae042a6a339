#include "recon/geometry/default_grid.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/runtime/error.hpp"
#include "recon/core/statistics.hpp"

namespace recon {
namespace {

constexpr int longest_side = 32767;
constexpr double most_voxels = std::numeric_limits<std::int32_t>::max();

/// The nearest of 1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6 and 8 times a power of ten.
double round_spacing(double spacing) {
  const double decade = std::pow(10.0, std::floor(std::log10(spacing)));
  constexpr std::array steps{1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0};
  const auto distance = [&](double step) { return std::abs(std::log(step * decade / spacing)); };
  return decade * *std::ranges::min_element(steps, {}, distance);
}

/// A few voxels for each ray; regularisation settles the rest.
double spacing_for_density(int dimensions, double rays, Point lengths) {
  const double widest = std::max({lengths.x, lengths.y, lengths.z});
  double box = 1;
  for (int axis = 0; axis < dimensions; ++axis) box *= std::max(lengths[axis], widest / 16);
  const double voxels = (dimensions == 2 ? 2.0 : 4.0) * rays;
  const double spacing = std::pow(box / voxels, 1.0 / dimensions);
  const auto [fewest, most] = dimensions == 2 ? std::pair{64, 512} : std::pair{32, 256};
  return round_spacing(std::clamp(spacing, widest / most, widest / fewest));
}

}  // namespace

Grid choose_grid(const RaySet& rays, const GridSettings& settings) {
  if (rays.size() == 0) throw InputError("there are no rays to lay a grid around");
  return choose_grid(rays.dimensions, ray_statistics(rays).box, double(rays.size()), settings);
}

Box with_room_to_bend(const RaySet& rays) {
  constexpr double most_sag =
      0.15;  // of a path's length; a speed that triples across it gives this
  Box box = ray_statistics(rays).box;
  const Box tight = box;
  const double near = 0.01 * box.longest();
  for (const Index ray : spread_indices(rays.size(), 65536)) {
    // Round arrays have only short rays along their sides.
    if (rays.length(ray) < 0.25 * tight.longest()) continue;
    for (int axis = 0; axis < rays.dimensions; ++axis) {
      const auto [low, high] = std::minmax({rays.from(ray)[axis], rays.to(ray)[axis]});
      const double sag = most_sag * rays.length(ray);
      if (high < tight.low[axis] + near) box.low.at(axis) = std::min(box.low[axis], low - sag);
      if (low > tight.high[axis] - near) box.high.at(axis) = std::max(box.high[axis], high + sag);
    }
  }
  return box;
}

Grid extended(Grid grid, const Box& box, double rays) {
  constexpr double most_per_default_voxel = 16;
  Grid whole = grid;
  double voxels = 1;
  Box both;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    // Calibration moves elements this far out of a grid that was laid around their nominal places.
    const double slack = 0.01 * box.longest();
    const double step = grid.spacing[axis];
    const auto more = [&](double gap) { return gap > slack ? std::ceil(gap / step) : 0; };
    const double below = more(grid.corner()[axis] - box.low[axis]);
    const double above = more(box.high[axis] - grid.corner()[axis] - grid.lengths()[axis]);
    const double count = grid.size[axis] + below + above;
    voxels *= count > longest_side ? INFINITY : count;
    whole.size.at(axis) = int(std::min<double>(count, longest_side));
    whole.center.at(axis) += (above - below) / 2 * step;
    both.low.at(axis) = whole.center[axis] - count / 2 * step;
    both.high.at(axis) = whole.center[axis] + count / 2 * step;
  }
  if (voxels <= 2 * double(grid.voxels())) return whole;
  const Grid usual = choose_grid(grid.dimensions, box, rays, {});
  if (voxels <= most_per_default_voxel * double(usual.voxels())) return whole;
  return choose_grid(grid.dimensions, both, rays, {.spacing = 0.5 * usual.spacing});
}

Grid choose_grid(int dimensions, const Box& box, double rays, const GridSettings& settings) {
  Grid grid{.dimensions = dimensions};
  Point lengths;
  for (int axis = 0; axis < dimensions; ++axis) {
    const double middle = settings.center.value_or(box.middle())[axis];
    grid.center.at(axis) = middle;
    lengths.at(axis) = 2 * std::max(box.high[axis] - middle, middle - box.low[axis]);
  }

  double even = spacing_for_density(dimensions, rays, lengths);
  if (settings.size) {
    even = 0;
    for (int axis = 0; axis < dimensions; ++axis) {
      even = std::max(even, lengths[axis] / (*settings.size)[axis]);
    }
  }
  double voxels = 1;
  for (int axis = 0; axis < dimensions; ++axis) {
    const double spacing = settings.spacing ? (*settings.spacing)[axis] : even;
    const double count = settings.size ? (*settings.size)[axis]
                                       : std::max(1.0, std::ceil(lengths[axis] / spacing - 1e-6));
    voxels *= count;
    if (!(spacing > 0) || count < 1) throw InputError("grid: size and spacing must be positive");
    if (count > longest_side || voxels > most_voxels) {
      throw InputError(
          "grid: {:.0f} voxels of {:g} m along {} make too large a grid (at most {} a side and "
          "{:.0f} in all); raise grid.spacing, which is in metres, or lower grid.size",
          count, spacing, "xyz"[axis], longest_side, most_voxels);
    }
    grid.spacing.at(axis) = spacing;
    grid.size.at(axis) = static_cast<int>(count);
  }
  return grid;
}

}  // namespace recon
