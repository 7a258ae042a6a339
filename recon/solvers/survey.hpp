#pragma once

#include "recon/solvers/solver.hpp"

namespace recon {

/// A problem's own scales. Weights and steps are stated in these, so that they depend on neither
/// the units, nor the voxel size, nor the number of rays.
struct Survey {
  Array<float> lengths;    ///< of each row
  Array<float> coverage;   ///< of each voxel: its length of ray, by squared weight
  Array<float> curvature;  ///< of each voxel: AᵀW²A·1

  double rows = 0;               ///< that have a weight and meet the grid
  double weight = 0;             ///< of a row, on average
  double length = 0;             ///< of a ray, on average
  double signal = 0;             ///< the data's mean size, outliers limited
  double density = 0;            ///< weighted length of ray per volume, where the rays are
  double typical_curvature = 0;  ///< likewise

  explicit Survey(const LinearProblem& problem);
};

}  // namespace recon
