#pragma once

#include "recon/optimize/solver.hpp"

namespace recon {

/// A problem's own scales. Weights and steps are stated in these, so that they depend on neither
/// the units, nor the voxel size, nor the number of rows.
struct ProblemScales {
  Array<float> lengths;    ///< of each row
  Array<float> coverage;   ///< of each voxel: its sum of entries
  Array<float> curvature;  ///< of each voxel: AᵀW²A·1

  double rows = 0;    ///< that have a weight and meet the grid
  double length = 0;  ///< of a row, on average
  double signal = 0;  ///< the data's mean size, outliers limited
  /// Of the rows that carry the signal. Rows that miss the features are often far more precise, and
  /// must not set the scales.
  double weight = 0;
  double density = 0;  ///< sum of entries per volume where the rows are, times that weight squared
  double typical_curvature = 0;

  explicit ProblemScales(const LinearProblem& problem);
};

}  // namespace recon
