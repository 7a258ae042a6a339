#include "recon/geometry/default_grid.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/runtime/error.hpp"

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
double spacing_for_density(const RaySet& rays, Point lengths) {
  const double widest = std::max({lengths.x, lengths.y, lengths.z});
  double box = 1;
  for (int axis = 0; axis < rays.dimensions; ++axis) box *= std::max(lengths[axis], widest / 16);
  const double voxels = (rays.dimensions == 2 ? 2.0 : 4.0) * double(rays.size());
  const double spacing = std::pow(box / voxels, 1.0 / rays.dimensions);
  const auto [fewest, most] = rays.dimensions == 2 ? std::pair{64, 512} : std::pair{32, 256};
  return round_spacing(std::clamp(spacing, widest / most, widest / fewest));
}

}  // namespace

Grid choose_grid(const RaySet& rays, const GridSettings& settings) {
  if (rays.size() == 0) throw InputError("there are no rays to lay a grid around");
  const Box box = ray_statistics(rays).box;
  Grid grid{.dimensions = rays.dimensions};
  Point lengths;
  for (int axis = 0; axis < rays.dimensions; ++axis) {
    const double middle = settings.center.value_or(box.middle())[axis];
    grid.center.at(axis) = middle;
    lengths.at(axis) = 2 * std::max(box.high[axis] - middle, middle - box.low[axis]);
  }

  double even = spacing_for_density(rays, lengths);
  if (settings.size) {
    even = 0;
    for (int axis = 0; axis < rays.dimensions; ++axis) {
      even = std::max(even, lengths[axis] / (*settings.size)[axis]);
    }
  }
  double voxels = 1;
  for (int axis = 0; axis < rays.dimensions; ++axis) {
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
