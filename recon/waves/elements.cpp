#include "recon/waves/elements.hpp"

#include <array>

#include "kernels/geometry/interpolate.hpp"
#include "kernels/runtime/error.hpp"
#include "kernels/waves/lattice.hpp"
#include "recon/waves/windowed_sinc.hpp"

namespace recon {
namespace {

// Hicks's choice for four cells a wavelength, where it errs by 0.1%.
constexpr int radius = 4;
constexpr double window_shape = 6.31;

/// Of the largest weight. Those below it, in the corners of a footprint, are not worth their time.
constexpr double least_weight = 1e-6;

/// Points from −1/2 to 1/2 of equal weight: two of Gauss and Legendre to each cell of a side.
std::vector<double> quadrature(double cells) {
  if (cells == 0) return {0};
  const int parts = int(std::ceil(cells));
  std::vector<double> points;
  for (int part = 0; part < parts; ++part) {
    for (const double sign : {-1, 1})
      points.push_back((part + 0.5 + sign / std::sqrt(12.0)) / parts - 0.5);
  }
  return points;
}

/// Adds the weights of one point, at a place in cells, to an array of a block's cells.
void add_point(Point place, int dimensions, const waves::Block& block, std::vector<double>& sums) {
  std::array<std::array<double, 2 * radius>, 3> weights{{{}, {}, {1}}};
  Extent first;
  for (int axis = 0; axis < dimensions; ++axis) {
    first.at(axis) = int(std::floor(place[axis])) + 1 - radius;
    for (int i = 0; i < 2 * radius; ++i)
      weights[axis][i] = windowed_sinc(first[axis] + i - place[axis], radius, window_shape);
  }
  for (int z = 0; z < (dimensions == 3 ? 2 * radius : 1); ++z) {
    for (int y = 0; y < 2 * radius; ++y) {
      double* const row = &sums[block.index(first + Extent{0, y, z})];
      for (int x = 0; x < 2 * radius; ++x) row[x] += weights[0][x] * weights[1][y] * weights[2][z];
    }
  }
}

}  // namespace

std::vector<Tap> footprint(const Element& element, const Grid& grid) {
  const Element in_cells{(element.position - first_centre(grid)) / grid.spacing,
                         element.width / grid.spacing, element.height / grid.spacing};
  Box face;
  in_cells.include_face_in(face);
  waves::Block block{{}, {1, 1, 1}};
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    if (!(face.low[axis] >= radius && face.high[axis] < grid.size[axis] - radius))
      throw Error("an element lies outside the grid of the waves");
    block.low.at(axis) = int(face.low[axis]) + 1 - radius;
    block.size.at(axis) = int(face.high[axis]) + 1 + radius - block.low[axis];
  }

  std::vector<double> sums(volume(block.size));
  const std::vector<double> across = quadrature(norm(in_cells.width));
  const std::vector<double> up = quadrature(norm(in_cells.height));
  for (const double u : across) {
    for (const double v : up) {
      add_point(in_cells.position + u * in_cells.width + v * in_cells.height, grid.dimensions,
                block, sums);
    }
  }

  std::vector<Tap> taps;
  const double least = least_weight * std::ranges::max(sums);
  for (Index i = 0; i < std::ssize(sums); ++i) {
    if (std::abs(sums[i]) > least)
      taps.push_back({block.cell(i), float(sums[i] / double(across.size() * up.size()))});
  }
  return taps;
}

}  // namespace recon
