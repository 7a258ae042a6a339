#include "recon/optimize/problem_scales.hpp"

namespace recon {
namespace {

/// The voxels that make a block which several rows pass. In a smaller one, a row would meet only
/// itself, and the density would grow as the voxels shrink.
Extent shared_block(const Grid& grid, double rows, double length) {
  constexpr double rows_per_block = 8;
  const double side = length * std::pow(rows_per_block / rows, 1.0 / (grid.dimensions - 1));
  Extent block{1, 1, 1};
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    block.at(axis) = int(std::clamp(side / grid.spacing[axis], 1.0, double(grid.size[axis])));
  }
  return block;
}

}  // namespace

ProblemScales::ProblemScales(const LinearProblem& problem)
    : lengths(problem.matrix.device(), problem.matrix.rows()),
      coverage(lengths.device(), problem.matrix.columns()),
      curvature(lengths.device(), problem.matrix.columns()) {
  LinearOperator& matrix = problem.matrix;
  const Device device = matrix.device();
  for_each(device, coverage.size(), Fill{1, coverage.data()});
  matrix.apply(coverage, lengths);

  constexpr double outlier_factor = 10;
  Array<float> marks(device, matrix.rows());
  Array<float> loads(device, matrix.rows());
  signal = INFINITY;
  for (int pass = 0; pass < 3; ++pass) {
    const auto sums = matrix.fetch_sum_over_rows(
        SumRowScales{problem.data.data(), problem.weights.data(), lengths.data(),
                     float(outlier_factor * signal), marks.data(), loads.data()});
    rows = sums[0];
    if (rows == 0) return;
    length = sums[1] / rows;
    signal = sums[2] / rows;
    weight = sums[3] / sums[2];
  }
  if (signal == 0) signal = weight = 1;  // any scale will do for data that are all zero
  matrix.apply_adjoint(loads, curvature);
  matrix.apply_adjoint(marks, coverage);
  const Grid& grid = problem.grid;
  const BlockSumAndSquare by_block{coverage.data(), grid.size, shared_block(grid, rows, length)};
  const auto sums = fetch_sum(device, volume(by_block.blocks), by_block);
  density =
      weight * weight * sums[1] / sums[0] / (grid.voxel_volume() * double(volume(by_block.block)));
  typical_curvature = density * grid.voxel_volume() * length;
}

}  // namespace recon
