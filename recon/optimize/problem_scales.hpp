#pragma once

#include "recon/optimize/solver.hpp"

namespace recon {

/// A problem's own scales. Weights and steps are stated in these, so that they depend on neither
/// the units, nor the voxel size, nor the number of rays.
struct ProblemScales {
  Array<float> lengths;    ///< of each row
  Array<float> coverage;   ///< of each voxel: its length of ray
  Array<float> curvature;  ///< of each voxel: AᵀW²A·1

  double rows = 0;    ///< that have a weight and meet the grid
  double length = 0;  ///< of a ray, on average
  double signal = 0;  ///< the data's mean size, outliers limited
  /// Of the rows that carry the signal. Rays that miss the object are often far more precise, and
  /// must not set the scales.
  double weight = 0;
  double density = 0;  ///< length of ray per volume where the rays are, times that weight squared
  double typical_curvature = 0;

  explicit ProblemScales(const LinearProblem& problem);
};

}  // namespace recon
